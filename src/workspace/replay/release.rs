//! What a run sends once more, by a person's word.

use super::plan::Released;
use super::{Plan, Replay};
use crate::decision::{Event, Release, RunId, State};
use crate::time::Time;
use crate::workspace::release::{Asked, leave_for};

impl Replay<'_> {
    pub(super) fn release(&self, plan: &mut Plan, run: RunId, shown: Option<&Released>) {
        let (now, asked) = (Time::now(), Asked { states: self.resend, reasons: self.reasons });
        for member in plan.members.clone() {
            let operation = &plan.review.conclusions.operations[member];
            let standing = &operation.standing;
            // A yes to a plan is for what it listed. Another run may have sent this since, or made it uncertain.
            let is_approved = shown.is_none_or(|shown| shown.get(&operation.key) == Some(standing));
            if standing.queued || !is_approved {
                continue;
            }
            let leave = leave_for(operation, Some(run));
            let group = asked.group(operation);
            // A part of a batch goes under a new Idempotency-Key, which only a person's word can allow.
            let is_named_element = group.is_some() && operation.delivery.element > 0;
            let deduped = self.policy.idempotent
                && !is_named_element
                && standing.state == State::Uncertain
                && !self.policy.is_too_old(operation, plan.review.payload(member), now);
            let note = match group {
                Some(group) => format!("--resend {group}"),
                None if deduped && !leave.may_turn_back => "--idempotent-target".to_owned(),
                None => continue,
            };
            let release = Release { deduped, ..leave };
            plan.released.insert(operation.key.clone(), standing.clone());
            plan.review.record(operation.delivery, Event::Release(release), Some(note.into()), now);
        }
    }
}
