//! Which elements of a batch can go in one request.

use anyhow::Result;
use foldhash::HashSet;
use itertools::Itertools;

use super::database::cells;
use super::{Ledger, operations};
use crate::decision::{FactKind, Operation, OperationId};

impl Ledger {
    /// The queued operations that send elements of one batch, in the order of the elements.
    pub fn batch_of(&mut self, head: &Operation) -> Result<Vec<Operation>> {
        let sql = "SELECT * FROM conclusions WHERE delivery = ?1 AND element > 0 AND target + 0 = ?2 AND queued + 0 = 1
            ORDER BY element";
        self.database.all(sql, &cells![head.delivery.row, head.target], operations::read)
    }

    /// The elements that would pass an older change of their resource, which waits behind `head` in the same queue and
    /// is not among them.
    pub fn overtaking(&mut self, head: &Operation, elements: &[Operation]) -> Result<HashSet<OperationId>> {
        let sql = "SELECT * FROM conclusions WHERE resource = ?1 AND target = ?2 AND lane + 0 = ?3 AND queued + 0 = 1
            AND modified BETWEEN ?4 AND ?5";
        let resources = elements.iter().filter(|element| element.resource.is_some());
        let newest = resources.sorted_by_key(|element| element.position).rev().unique_by(|element| &element.resource);
        let mut sets = newest.map(|Operation { resource, position, .. }| {
            cells![resource.as_deref(), head.target, head.lane, head.position.modified, position.modified].into()
        });
        let (own, mut others) = (elements.iter().map(|element| element.id).collect::<HashSet<_>>(), Vec::new());
        self.database.query_many(sql, &mut sets, &mut |row| {
            let other = operations::read(row)?;
            if other.position > head.position && !own.contains(&other.id) {
                others.push(other);
            }
            Ok(())
        })?;
        let oldest = others.iter().into_grouping_map_by(|other| &other.resource).min_by_key(|_, other| other.position);
        let overtakes =
            |element: &&Operation| oldest.get(&element.resource).is_some_and(|other| other.position < element.position);
        Ok(elements.iter().filter(overtakes).map(|element| element.id).collect())
    }

    /// The elements that went in a request with some other which is not among them now. A request's Idempotency-Key is
    /// made from all its elements, so a target could not tell that these are a repeat.
    pub fn parted(&mut self, operations: &[Operation]) -> Result<HashSet<OperationId>> {
        let sent = operations.iter().filter(|sent| sent.delivery.element > 0 && sent.standing.taken.is_some());
        let requests = sent.into_group_map_by(|sent| (sent.delivery.row, &sent.key.scope, sent.standing.sent_at));
        let mut parted = HashSet::default();
        for ((row, scope, sent_at), present) in requests {
            let mut sent_together = 0;
            self.each_fact([row].into_iter(), |entry| {
                let is_of_scope = matches!(&entry.fact.kind, FactKind::Attempt(key, _) if key.scope == *scope);
                if is_of_scope && entry.target == present[0].target && Some(entry.fact.at) == sent_at {
                    sent_together += 1;
                }
            })?;
            if sent_together > present.len() {
                parted.extend(present.iter().map(|operation| operation.id));
            }
        }
        Ok(parted)
    }
}
