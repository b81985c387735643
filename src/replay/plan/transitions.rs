//! Follows each resource through the lifecycle, and ignores the changes that break it.

use anyhow::Result;

use super::Work;
use crate::ledger::{Carried, Earlier, Entry, Event, Ordering, Reason};

#[derive(PartialEq, Eq)]
pub(super) enum Judged {
    Unjudged,
    Legal,
    Illegal(String),
}

impl<'a> Work<'a> {
    /// Follows the resource through the lifecycle, one change at a time.
    pub(super) fn judge_transition(
        &mut self,
        change: usize,
        entry: &Entry,
        own: &[i64],
        planned: bool,
    ) -> Result<Judged> {
        let lifecycle = self.planner.rules.lifecycle.as_ref().filter(|lifecycle| lifecycle.current.is_none());
        let (Some(lifecycle), Some(status)) = (lifecycle, &entry.status) else {
            return Ok(Judged::Unjudged);
        };
        if !self.statuses.contains_key(&entry.lane) {
            // What is only queued is judged again in its turn, except by a listener.
            let last = if self.first_id == 1 {
                None
            } else {
                self.ledger.last_status(self.target, entry.lane, !self.planner.live)?
            };
            self.statuses.insert(entry.lane, last);
        }
        // The target may have acted on a change that the lifecycle does not allow, and moved on from there.
        let before = Some(change).filter(|change| *change > self.history_of(*change).start).map(|change| change - 1);
        let acknowledged = before.filter(|before| self.earlier(*before) == Some(Earlier::Accepted));
        let moved_to = acknowledged.and_then(|before| self.evidence.ruling(before)?.status.as_ref());
        let last = self.statuses.entry(entry.lane).or_default();
        let is_newest = last.as_ref().is_none_or(|(position, _)| *position < entry.position);
        let mut own = own.iter().map(|id| &self.operations[id]);
        // A filter may have let a newer change pass one that was queued.
        let passed = !is_newest
            && !self.planner.live
            && own.clone().any(|operation| operation.state().is_sendable() && !operation.decided);
        let went_out = !passed && own.any(|operation| operation.attempts > 0 || operation.standing.taken);
        // An old snapshot is held for a person instead.
        let is_past =
            !is_newest && ((planned && !passed) || (entry.ordering == Ordering::Snapshot && !self.planner.live));
        let follows = is_newest && moved_to.is_some_and(|from| lifecycle.allows(from, status));
        match last {
            _ if is_past => return Ok(Judged::Unjudged),
            Some((_, from)) if !went_out && !lifecycle.allows(from, status) && !follows => {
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
