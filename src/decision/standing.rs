//! Where an operation stands, and how its own attempts and a person's decisions move it.

use super::{Certainty, Fact, FactKind, Outcome, Reason, Release, Resolution, RunId, State};
use crate::delivery::Text;
use crate::time::Time;

/// The detail of the only [`Reason::CannotSign`] that a person can overrule.
pub const OLD_SIGNATURE: &str =
    "its signature's time is too old for a receiver to accept, and no given secret renews it";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    pub state: State,
    pub reason: Option<Reason>,
    /// The particulars of its state, such as the last answer.
    pub detail: Option<Text>,
    /// How sure it is that the target took it. An attempt in flight does not count yet.
    pub taken: Option<Certainty>,
    /// It has a place in its resource's queue, or is in flight.
    pub queued: bool,
    pub release: Option<Release>,
    /// The run that has it in flight.
    pub claimed_by: Option<RunId>,
    pub attempts: u32,
    pub sent_at: Option<Time>,
    pub external_id: Option<Text>,
}

/// Why an operation does not go.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    pub reason: Reason,
    pub detail: Option<Text>,
}

impl Obstacle {
    pub fn new(reason: Reason, detail: impl Into<Text>) -> Obstacle {
        Obstacle { reason, detail: Some(detail.into()) }
    }
}

impl From<Reason> for Obstacle {
    fn from(reason: Reason) -> Obstacle {
        Obstacle { reason, detail: None }
    }
}

impl Standing {
    /// Moves the standing on by one fact. The decision applies each of a change's facts in turn. The sending engine
    /// also applies an attempt and its result directly, where those cannot affect any other operation.
    pub fn apply(&mut self, fact: &Fact) {
        match &fact.kind {
            FactKind::Attempt(_, run) => {
                if self.release.take().is_some_and(|release| release.lost) {
                    self.taken = None;
                }
                // A second claim with no result in between: two operations turned out to be one change, and the first
                // never got its result.
                if self.claimed_by.replace(*run).is_some() {
                    self.taken = self.taken.max(Some(Certainty::Uncertain));
                }
                self.attempts += 1;
                self.sent_at = Some(fact.at);
                self.set(State::Processing, None, None);
            }
            FactKind::Result(outcome, external_id) => {
                self.external_id = external_id.clone().or(self.external_id.take());
                self.finish(*outcome, Reason::Attempt, fact);
            }
            FactKind::RunDied => self.finish(Outcome::Uncertain, Reason::RunDied, fact),
            FactKind::Expired => self.finish(Outcome::Terminal, Reason::MaxAge, fact),
            FactKind::Declined => {
                self.attempts = self.attempts.saturating_sub(1);
                self.finish(Outcome::Retryable, Reason::Attempt, fact);
            }
            FactKind::Resolve(resolution, external_id) => self.resolve(*resolution, external_id, fact),
            FactKind::Release(release) => {
                self.release = Some(*release);
                self.queued = true;
            }
            FactKind::Withdraw => {
                self.release = None;
                self.queued = self.state.is_sendable() || self.claimed_by.is_some();
            }
            // The provider, or someone at its dashboard, has sent again what the target refused.
            FactKind::Offer(offer) if offer.is_arrival() && self.state == State::TerminalFailed => {
                self.set(State::Received, None, None);
            }
            _ => {}
        }
    }

    fn finish(&mut self, outcome: Outcome, reason: Reason, fact: &Fact) {
        self.claimed_by = None;
        // A refusal now says nothing about an earlier attempt whose result is unknown.
        self.taken = self.taken.max(outcome.certainty());
        let state = match self.taken {
            Some(certainty) => certainty.state(),
            None if outcome == Outcome::Retryable => State::RetryableFailed,
            None => State::TerminalFailed,
        };
        self.set(state, Some(reason), fact.note.clone());
    }

    fn resolve(&mut self, resolution: Resolution, external_id: &Option<Text>, fact: &Fact) {
        self.release = None;
        self.external_id = external_id.clone().or(self.external_id.take());
        let (state, reason) = match resolution {
            Resolution::Done => {
                self.taken = Some(Certainty::Succeeded);
                (State::Succeeded, Reason::Resolved)
            }
            Resolution::Absent => {
                (self.taken, self.external_id) = (None, None);
                (State::Received, Reason::Resolved)
            }
            Resolution::Abandoned => (State::Ignored, Reason::Abandoned),
        };
        self.set(state, Some(reason), fact.note.clone());
    }

    pub(super) fn set(&mut self, state: State, reason: Option<Reason>, detail: Option<Text>) {
        (self.state, self.reason, self.detail) = (state, reason, detail);
        self.queued = state.is_sendable() || state == State::Processing;
    }

    /// Takes it out of the queue. An uncertain operation stays uncertain whatever `state` says, and only gains the
    /// reason.
    pub(super) fn stop(&mut self, state: State, obstacle: Obstacle) {
        if self.taken == Some(Certainty::Uncertain) {
            let detail = obstacle.detail.or(self.detail.take());
            self.set(State::Uncertain, Some(obstacle.reason), detail);
        } else {
            self.set(state, Some(obstacle.reason), obstacle.detail);
        }
    }

    /// How sure it is that the target has had it, counting an attempt in flight.
    pub fn may_be_taken(&self) -> Option<Certainty> {
        self.taken.max(self.claimed_by.map(|_| Certainty::Uncertain))
    }

    /// Whether it is to go again only because the target can tell a repeat by its Idempotency-Key.
    pub fn relies_on_dedupe(&self) -> bool {
        self.taken.is_some() && self.release.is_some_and(|release| release.deduped)
    }

    pub fn is_abandoned(&self) -> bool {
        self.reason == Some(Reason::Abandoned)
    }

    /// Whether it is in the queue, and not in flight.
    pub fn is_waiting(&self) -> bool {
        self.queued && self.claimed_by.is_none()
    }
}
