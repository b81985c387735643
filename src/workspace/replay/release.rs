//! What a run sends once more, by a person's word.

use super::{Plan, Replay};
use crate::decision::{Event, Release, RunId, State};
use crate::time::Time;
use crate::workspace::release::{Asked, leave_for};

impl Replay<'_> {
    pub(super) fn release(&self, plan: &mut Plan, run: RunId) {
        let (now, asked) = (Time::now(), Asked { states: self.resend, reasons: self.reasons });
        for member in plan.members.clone() {
            let operation = &plan.review.conclusions.operations[member];
            let standing = &operation.standing;
            let leave = leave_for(operation, Some(run));
            let deduped = self.policy.idempotent && standing.state == State::Uncertain;
            let (note, deduped) = match asked.group(operation) {
                _ if standing.queued => continue,
                Some(group) => (
                    format!("--resend {group}"),
                    deduped && !self.policy.is_too_old(operation, plan.review.payload(member), now),
                ),
                None if deduped
                    && !leave.may_turn_back
                    && !self.policy.is_too_old(operation, plan.review.payload(member), now) =>
                {
                    ("--idempotent-target".to_owned(), true)
                }
                None => continue,
            };
            let release = Release { deduped, ..leave };
            plan.review.record(operation.delivery, Event::Release(release), Some(note.into()), now);
        }
    }
}
