//! What a run sends once more, by a person's word.

use super::{Plan, Replay};
use crate::decision::{Certainty, Event, Operation, Reason, Release, RunId, State};
use crate::time::Time;

/// A group of operations that a person may release for one attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Resend {
    Failed,
    Uncertain,
    Held,
    Accepted,
}

impl Resend {
    pub fn of(state: State) -> Option<Resend> {
        match state {
            State::TerminalFailed => Some(Resend::Failed),
            State::Uncertain => Some(Resend::Uncertain),
            State::Held => Some(Resend::Held),
            State::Accepted => Some(Resend::Accepted),
            _ => None,
        }
    }
}

impl Replay<'_> {
    pub(super) fn release(&self, plan: &mut Plan, run: RunId) {
        let now = Time::now();
        for member in plan.members.clone() {
            let operation = &plan.review.conclusions.operations[member];
            let standing = &operation.standing;
            let may_turn_back = standing.reason == Some(Reason::OlderSnapshot);
            let deduped = self.policy.idempotent && standing.state == State::Uncertain;
            let (note, deduped) = match self.group_named(operation) {
                _ if standing.queued => continue,
                Some(group) => (
                    format!("--resend {group}"),
                    deduped && !self.policy.is_too_old(operation, plan.review.payload(member), now),
                ),
                None if deduped
                    && !may_turn_back
                    && !self.policy.is_too_old(operation, plan.review.payload(member), now) =>
                {
                    ("--idempotent-target".to_owned(), true)
                }
                None => continue,
            };
            let lost = standing.taken >= Some(Certainty::Accepted);
            let release = Release { run: Some(run), lost, may_turn_back, deduped };
            plan.review.record(operation.delivery, Event::Release(release), Some(note.into()), now);
        }
    }

    /// The operation's group, if `--resend` and `--reason` name it.
    fn group_named(&self, operation: &Operation) -> Option<Resend> {
        let reason = operation.standing.reason;
        let group = Resend::of(operation.state()).filter(|group| self.resend.contains(group))?;
        if !self.reasons.is_empty() {
            return reason.is_some_and(|reason| self.reasons.contains(&reason)).then_some(group);
        }
        // Releasing this overrules the check that stopped it, which takes more than retrying the unknown.
        (reason != Some(Reason::OlderSnapshot) || self.resend.contains(&Resend::Held)).then_some(group)
    }
}
