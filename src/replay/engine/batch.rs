//! Chooses the elements of a batch that go in one request with the head of a queue.

use anyhow::Result;

use super::Engine;
use crate::decision::Operation;
use crate::identity::Fingerprint;
use crate::ledger::Ledger;
use crate::replay::Destination;
use crate::replay::flight::Operations;
use crate::time::Time;

impl Engine<'_> {
    pub(super) fn with_its_batch(&self, ledger: &mut Ledger, head: Operation, d: &Fingerprint) -> Result<Operations> {
        if head.delivery.element == 0 || self.is_asked_about(&head) {
            return Ok([head].into());
        }
        let own_run = ledger.own_run();
        let is_ours = |other: &Operation| {
            let run = other.standing.release.and_then(|release| release.run);
            other.standing.is_waiting() && self.reach.includes(other) && run.is_none_or(|run| run == own_run)
        };
        let mut batch: Operations = ledger.batch_of(&head)?.into();
        batch.retain(|other| is_ours(other) && self.can_go_together(&head, other));
        if head.standing.taken.is_some() {
            return Ok(batch);
        }
        let overtaking = ledger.overtaking(&head, &batch)?;
        if overtaking.is_empty() {
            return Ok(batch);
        }
        // What cannot be signed in parts goes in the order that its provider chose.
        let in_order: Operations = batch.iter().filter(|other| !overtaking.contains(&other.id)).cloned().collect();
        Ok(if self.policy.request(ledger, d, &in_order, Time::now())?.is_ok() { in_order } else { batch })
    }

    /// The system of record is asked about each operation alone.
    fn is_asked_about(&self, operation: &Operation) -> bool {
        self.policy.asks_system_of_record() && operation.status.is_some()
    }

    fn can_go_together(&self, head: &Operation, other: &Operation) -> bool {
        if other.lane != head.lane || self.is_asked_about(other) {
            return false;
        }
        // A command's variables name one key. Only a ledger of format 1 gave one to several elements.
        if matches!(self.policy.target.destination, Destination::Command(_)) && other.key != head.key {
            return false;
        }
        // What the target may have had goes with the same others as before, and so under the same Idempotency-Key.
        match (head.standing.taken, other.standing.taken) {
            (Some(_), Some(_)) => head.standing.sent_at == other.standing.sent_at,
            (None, None) => true,
            _ => false,
        }
    }
}
