//! What is first in each resource's queue.
//!
//! Many queues are asked at once, since a round trip for each would bound a run by the database's
//! distance, however wide it is.

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::database::{cells, damaged};
use super::delivery_row::DeliveryReader;
use super::{Ledger, operations};
use crate::decision::{DeliveryId, Lane, Operation, OperationId, TargetId};
use crate::identity::{Fingerprint, Position};
use crate::provider::Providers;
use crate::time::Time;

pub struct QueueHead {
    pub operation: Operation,
    /// For a batch, the operation's element of it.
    pub delivery: Fingerprint,
    /// The operation after it.
    pub next: Option<OperationId>,
}

pub enum Turn {
    Empty,
    /// An operation of this resource is in flight.
    Busy,
    /// Its first operation is not for this run, and was passed over.
    Passed,
    Next(Box<QueueHead>),
}

/// The queued operations that a run may take. By default, all.
#[derive(Default)]
pub struct Reach {
    only: Option<HashSet<DeliveryId>>,
    /// In each lane, the place up to which there is nothing for this run.
    passed: HashMap<Lane, Position>,
    /// In each lane, the place up to which operations keep failing, and have let the later ones go ahead.
    yielded: HashMap<Lane, Position>,
}

impl Reach {
    /// The operations that send one of these deliveries.
    pub fn only(deliveries: HashSet<DeliveryId>) -> Reach {
        Reach { only: Some(deliveries), ..Reach::default() }
    }

    pub fn includes(&self, operation: &Operation) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&operation.delivery))
    }

    /// Whether the run has gone past an older operation of the lane.
    pub fn has_passed(&self, lane: Lane) -> bool {
        self.passed.contains_key(&lane) || self.has_yielded(lane)
    }

    pub fn has_yielded(&self, lane: Lane) -> bool {
        self.yielded.contains_key(&lane)
    }

    /// Makes the operation after this one the head of its lane, until [`Reach::rewind`].
    pub fn step_over(&mut self, operation: &Operation) {
        self.yielded.insert(operation.lane, operation.position);
    }

    /// Says whether anything had been stepped over.
    pub fn rewind(&mut self, lane: Lane) -> bool {
        self.yielded.remove(&lane).is_some()
    }
}

const HEAD: &str = "SELECT p.*, d.*, o.*,
    (SELECT id FROM conclusions WHERE target = ?1 AND lane = ?2 AND claimed_by IS NOT NULL LIMIT 1),
    (SELECT id FROM conclusions WHERE target = ?1 AND lane = ?2 AND queued = 1
        AND (modified, arrived, written) > (?3, ?4, ?5) ORDER BY modified, arrived, written LIMIT 1 OFFSET 1)
    FROM (SELECT * FROM conclusions WHERE target = ?1 AND lane = ?2 AND queued = 1
        AND (modified, arrived, written) > (?3, ?4, ?5) ORDER BY modified, arrived, written LIMIT 1) p
    LEFT JOIN deliveries d ON d.id = p.delivery LEFT JOIN origins o ON o.origin = d.origin";

impl Ledger {
    /// A turn for each lane. No lane may be named twice.
    pub fn queue_heads(
        &mut self,
        target: TargetId,
        lanes: &[Lane],
        reach: &mut Reach,
        providers: &Providers,
    ) -> Result<Vec<Turn>> {
        let (mut reader, mut found) = (DeliveryReader::new(providers), HashMap::default());
        let start = Position { modified: Time(i64::MIN), ..Position::default() };
        let mut sets = lanes.iter().map(|lane| {
            let after = reach.yielded.get(lane).or(reach.passed.get(lane)).unwrap_or(&start);
            cells![target, *lane, after.modified, after.arrived, after.written].into()
        });
        self.database.query_many(HEAD, &mut sets, &mut |row| {
            let (operation, stored) = (operations::read(row)?, reader.read(row)?.into_elements());
            let delivery = stored.into_iter().find(|d| d.element == operation.delivery.element).ok_or_else(damaged)?;
            let (in_flight, next) = (row.next::<Option<OperationId>>()?, row.next()?);
            let lane = operation.lane;
            let turn = if in_flight.is_some() {
                Turn::Busy
            } else {
                Turn::Next(QueueHead { operation, delivery, next }.into())
            };
            found.insert(lane, turn);
            Ok(())
        })?;
        let turn = |lane: &Lane| match found.remove(lane) {
            Some(Turn::Next(head)) if !reach.includes(&head.operation) => {
                reach.passed.insert(*lane, head.operation.position);
                Turn::Passed
            }
            turn => turn.unwrap_or(Turn::Empty),
        };
        Ok(lanes.iter().map(turn).collect())
    }
}
