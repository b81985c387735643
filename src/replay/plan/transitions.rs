//! Follows each resource through the lifecycle, and ignores the changes that break it.

use anyhow::Result;

use super::Work;
use crate::ledger::{Carried, Entry, Event, Ordering, Reason};

#[derive(PartialEq, Eq)]
pub(super) enum Judged {
    Unjudged,
    Legal,
    Illegal(String),
}

impl<'a> Work<'a> {
    /// Follows the resource through the lifecycle, one change at a time.
    pub(super) fn judge_transition(&mut self, entry: &Entry, own: &[i64], planned: bool) -> Result<Judged> {
        let lifecycle = self.planner.rules.lifecycle.as_ref().filter(|lifecycle| lifecycle.current.is_none());
        let (Some(lifecycle), Some(status)) = (lifecycle, &entry.status) else {
            return Ok(Judged::Unjudged);
        };
        if !self.statuses.contains_key(&entry.lane) {
            let last = if self.first_id == 1 { None } else { self.ledger.last_status(self.target, entry.lane)? };
            self.statuses.insert(entry.lane, last);
        }
        let last = self.statuses.entry(entry.lane).or_default();
        let is_newest = last.as_ref().is_none_or(|(position, _)| *position < entry.position);
        let went_out = own
            .iter()
            .map(|id| &self.operations[id])
            .any(|operation| operation.attempts > 0 || operation.standing.taken);
        // An old snapshot is held for a person instead.
        let is_past = !is_newest && (planned || (entry.ordering == Ordering::Snapshot && !self.planner.live));
        match last {
            _ if is_past => return Ok(Judged::Unjudged),
            Some((_, from)) if !went_out && !lifecycle.allows(from, status) => {
                return Ok(Judged::Illegal(format!("{from} to {status}")));
            }
            _ if is_newest => *last = Some((entry.position, status.clone())),
            _ => {}
        }
        Ok(Judged::Legal)
    }

    pub(super) fn ignore_transition(
        &mut self,
        change: usize,
        entry: Entry,
        own: Vec<i64>,
        note: &str,
    ) -> Result<Carried> {
        let id = match own.first() {
            Some(id) => *id,
            None => {
                let key = self.free_key(change)?;
                self.create(change, key, entry)?
            }
        };
        self.apply(id, Event::Ignore(Reason::Lifecycle), Some(note))?;
        Ok(Carried { operation: id, folded: false })
    }
}
