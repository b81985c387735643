//! What is first in each resource's queue, with all that deciding on it takes.
//!
//! Many queues are asked at once, since a round trip for each would bound a run by the database's
//! distance, however wide it is.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::database::cells;
use super::delivery_row::Reader;
use super::{Event, Lane, Ledger, Operation, RunId, State, TargetId};
use crate::identity::{Fingerprint, Position};
use crate::provider::Providers;
use crate::time::Time;

pub struct Front {
    pub operation: Operation,
    pub delivery: Fingerprint,
    /// The id of the operation after it.
    pub next: Option<i64>,
    /// A newer operation of its stream is taken or, in sync mode, on its way.
    pub overtaken: bool,
}

pub enum Turn {
    Empty,
    /// Another run is sending for this resource, or is about to.
    Busy,
    /// Its first operation has just left the queue, or was passed over.
    Again,
    Next(Box<Front>),
}

/// The queued operations that a run may take. By default, all.
#[derive(Default)]
pub struct Reach {
    only: Option<HashSet<i64>>,
    /// In each lane, the place up to which there is nothing for this run.
    passed: HashMap<Lane, Position>,
}

impl Reach {
    pub fn only(operations: &[Operation]) -> Reach {
        Reach { only: Some(operations.iter().map(|operation| operation.id).collect()), ..Reach::default() }
    }

    /// For a lane's first operation, once it has left the queue. Within a transaction, PostgreSQL keeps
    /// the index entries of all that have left, and would go through them again each time.
    pub fn resume_at(&mut self, operation: &Operation) {
        let position = operation.entry.position;
        // Another may have the same position.
        self.passed.insert(operation.entry.lane, Position { written: position.written - 1, ..position });
    }

    fn passes_over(&mut self, operation: &Operation) -> bool {
        let outside = self.only.as_ref().is_some_and(|only| !only.contains(&operation.id));
        self.passed.extend(outside.then_some((operation.entry.lane, operation.entry.position)));
        outside
    }
}

/// Without the plus signs, SQLite would search by the modified time alone.
const FRONT: &str = "SELECT p.*, d.*, o.*,
    (SELECT run FROM claims WHERE target = ?1 AND lane = ?2),
    (SELECT id FROM operations WHERE target = ?1 AND lane = ?2 AND queued = 1
        AND (modified, arrived, written) > (?3, ?4, ?5) ORDER BY modified, arrived, written LIMIT 1 OFFSET 1),
    CASE WHEN p.ordering <> 'free' THEN
        (SELECT id FROM operations WHERE ordering <> 'free' AND taken = 1 AND queued = 0
        AND target = ?1 AND lane = ?2 AND stream = p.stream
        AND (modified, arrived, written) > (+p.modified, +p.arrived, +p.written) LIMIT 1) END,
    CASE WHEN p.ordering <> 'free' AND p.state <> 'accepted' AND ?6 = CAST(1 AS BIGINT) THEN
        (SELECT id FROM operations WHERE ordering <> 'free' AND taken = 1 AND queued = 1
        AND target = ?1 AND lane = ?2 AND stream = p.stream
        AND (modified, arrived, written) > (+p.modified, +p.arrived, +p.written) LIMIT 1) END,
    CASE WHEN p.ordering = 'sync' THEN
        (SELECT id FROM operations WHERE ordering = 'sync' AND queued = 1
        AND target = ?1 AND lane = ?2 AND stream = p.stream
        AND (modified, arrived, written) > (+p.modified, +p.arrived, +p.written) LIMIT 1) END
    FROM (SELECT * FROM operations WHERE target = ?1 AND lane = ?2 AND queued = 1
        AND (modified, arrived, written) > (?3, ?4, ?5) ORDER BY modified, arrived, written LIMIT 1) p
    LEFT JOIN deliveries d ON d.id = p.delivery LEFT JOIN origins o ON o.origin = d.origin";

impl Ledger {
    /// A turn for each lane. No lane may be named twice. A newer operation that is to be sent again
    /// overtakes nothing, unless the target `dedupes`, and so would pass over it.
    pub fn fronts(
        &mut self,
        target: TargetId,
        lanes: &[Lane],
        reach: &mut Reach,
        dedupes: bool,
        providers: &Providers,
    ) -> Result<Vec<Turn>> {
        let (mut reader, mut found) = (Reader::new(providers), HashMap::default());
        let start = Position { modified: Time(i64::MIN), ..Position::default() };
        let mut sets = lanes.iter().map(|lane| {
            let after = reach.passed.get(lane).unwrap_or(&start);
            cells![target, *lane, after.modified, after.arrived, after.written, dedupes].into()
        });
        self.database.query_many(FRONT, &mut sets, &mut |row| {
            let (operation, delivery) = (Operation::read(row)?, reader.read(row)?);
            let (claimant, next) = (row.next::<Option<RunId>>()?, row.next()?);
            let overtaken = row.next::<Option<i64>>()?.or(row.next()?).or(row.next()?).is_some();
            let (lane, free) = (operation.entry.lane, claimant.is_none() && operation.state() != State::Processing);
            found.insert(lane, free.then(|| Box::new(Front { operation, delivery, next, overtaken })));
            Ok(())
        })?;
        let wanted = found.values().flatten().map(|front| (front.operation.id, front.operation.steps)).collect_vec();
        let contended = self.database.lock_unchanged(&wanted)?;
        let turn = |lane: &Lane| {
            let Some(front) = found.remove(lane) else { return Ok(Turn::Empty) };
            let Some(mut front) = front.filter(|front| !contended.contains(&front.operation.id)) else {
                return Ok(Turn::Busy);
            };
            Ok(match front.operation.standing.released_by.filter(|run| Some(*run) != self.run) {
                _ if reach.passes_over(&front.operation) => Turn::Again,
                None => Turn::Next(front),
                Some(run) if self.database.is_alive(run)? => Turn::Busy,
                Some(_) => self.apply(&mut front.operation, Event::Withdraw, None).map(|_| Turn::Again)?,
            })
        };
        lanes.iter().map(turn).collect()
    }
}
