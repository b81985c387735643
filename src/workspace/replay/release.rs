//! Releases the operations that `--resend` or `--idempotent-target` asks to send once more.

use super::plan::Released;
use super::{Plan, Replay};
use crate::decision::{FactKind, Release, RunId, State};
use crate::time::Time;
use crate::workspace::release::{Asked, release_for};

impl Replay<'_> {
    pub(super) fn release(&self, plan: &mut Plan, run: RunId, shown: Option<&Released>) {
        let (now, asked) = (Time::now(), Asked { states: self.resend, reasons: self.reasons });
        for member in plan.members.clone() {
            let operation = &plan.review.conclusions.operations[member];
            let standing = &operation.standing;
            // A person's yes covers only what the plan showed. Another run may since have sent this, or made it
            // uncertain.
            let is_approved = shown.is_none_or(|shown| shown.get(&operation.key) == Some(standing));
            if standing.queued || !is_approved {
                continue;
            }
            let release = release_for(operation, Some(run));
            let group = asked.group(operation);
            // Part of a batch goes under a new Idempotency-Key, so the target cannot dedupe it. Only `--resend` allows
            // that.
            let is_named_element = group.is_some() && operation.delivery.element > 0;
            let deduped = self.policy.idempotent
                && !is_named_element
                && standing.state == State::Uncertain
                && !self.policy.is_too_old(operation, plan.review.payload(member), now);
            let note = match group {
                Some(group) => format!("--resend {group}"),
                None if deduped && !release.may_turn_back => "--idempotent-target".to_owned(),
                None => continue,
            };
            let release = Release { deduped, ..release };
            plan.released.insert(operation.key.clone(), standing.clone());
            plan.review.record(operation.delivery, FactKind::Release(release), Some(note.into()), now);
        }
    }
}
