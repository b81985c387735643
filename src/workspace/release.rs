//! Which operations are sent once more when a person asks, for `replay --resend` and `ledger retry` alike.

use crate::decision::{Certainty, Operation, Reason, Release, RunId, State};

/// A group of operations that a person may release for one attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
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

/// The groups that a person named.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub states: &'a [Resend],
    /// If any are given, only operations with one of these reasons are meant.
    pub reasons: &'a [Reason],
}

impl Asked<'_> {
    /// The operation's group, if it was named and the operation is not queued already.
    pub fn group(self, operation: &Operation) -> Option<Resend> {
        let (group, reason) = (Resend::of(operation.state())?, operation.standing.reason);
        let is_named = if self.reasons.is_empty() {
            // Sending an older state over a newer one must be asked for by its reason, or as held. Asking for what is
            // uncertain is not enough.
            reason != Some(Reason::OlderSnapshot) || self.states.contains(&Resend::Held)
        } else {
            reason.is_some_and(|reason| self.reasons.contains(&reason))
        };
        if is_named && self.states.contains(&group) && !operation.standing.queued { Some(group) } else { None }
    }
}

/// Permission for one attempt, which overrules whatever has stopped the operation.
pub fn release_for(operation: &Operation, run: Option<RunId>) -> Release {
    let standing = &operation.standing;
    let (lost, may_turn_back) =
        (standing.taken >= Some(Certainty::Accepted), standing.reason == Some(Reason::OlderSnapshot));
    Release { run, lost, may_turn_back, deduped: false }
}
