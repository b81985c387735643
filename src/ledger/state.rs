//! An operation's states, and every way from one to another. Nothing here knows of storage.

use strum::{Display, EnumIter, EnumString, IntoStaticStr};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    EnumString,
    IntoStaticStr,
    clap::ValueEnum,
)]
#[strum(serialize_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum State {
    #[default]
    Received,
    Processing,
    Accepted,
    Succeeded,
    RetryableFailed,
    TerminalFailed,
    Uncertain,
    Held,
    Ignored,
}

impl State {
    pub fn is_done(self) -> bool {
        matches!(self, State::Accepted | State::Succeeded)
    }

    pub fn is_sendable(self) -> bool {
        matches!(self, State::Received | State::RetryableFailed)
    }

    pub fn needs_a_person(self) -> bool {
        matches!(self, State::Uncertain | State::Held)
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, IntoStaticStr, clap::ValueEnum,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    // Held.
    OlderSnapshot,
    MaybeThisReceiver,
    EventListOnly,
    Undecided,
    TestEvent,
    NoBody,
    MissingKey,
    Unverified,
    Invalid,
    CannotSign,
    EffectUnclear,
    Pruned,
    Overtaken,
    // Ignored.
    Lifecycle,
    Superseded,
    Folded,
    Abandoned,
    // Where a result came from.
    Attempt,
    CapturedAnswer,
    RunDied,
    MaxAge,
    Effects,
    Resolved,
}

impl Reason {
    /// Completes "held, because …", and likewise for the other states.
    pub fn explain(self) -> &'static str {
        match self {
            Reason::OlderSnapshot => "the target took, or may have taken, a newer state of the resource",
            Reason::MaybeThisReceiver => "a receiver that may be this one already took it",
            Reason::EventListOnly => "only the provider's event list has it, and that does not say whether it arrived",
            Reason::Undecided => "the evidence cannot tell a repeat from a new change",
            Reason::TestEvent => "it is a test event among live ones",
            Reason::NoBody => "its body is truncated or absent",
            Reason::MissingKey => "a field of its key is missing or blank",
            Reason::Unverified => "no given secret verifies it",
            Reason::Invalid => "a run that had secrets found its signature invalid",
            Reason::CannotSign => "it cannot be signed for this target",
            Reason::EffectUnclear => "the table of effects has a row that may or may not be its effect",
            Reason::Pruned => "the rules changed, and the body that would tell if its key is taken was pruned",
            Reason::Overtaken => "later evidence shows that the target got an older state after this one",
            Reason::Lifecycle => "the lifecycle does not allow it",
            Reason::Superseded => "a newer state replaces it",
            Reason::Folded => "another operation stands for it",
            Reason::Abandoned => "someone abandoned it",
            Reason::Attempt => "of the target's answer",
            Reason::CapturedAnswer => "of what the evidence shows this receiver answered",
            Reason::RunDied => "a run ended while it was in flight",
            Reason::MaxAge => "it is older than --max-age",
            Reason::Effects => "the table of effects has it",
            Reason::Resolved => "someone settled it",
        }
    }

    /// Whether better evidence or other options end the hold without a person's word.
    pub fn is_curable(self) -> bool {
        use Reason::*;
        matches!(self, EventListOnly | Undecided | NoBody | MissingKey | Unverified | Invalid | CannotSign | Pruned)
    }
}

/// What an attempt came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Retryable,
    Terminal,
    Uncertain,
    Accepted,
    Succeeded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, clap::ValueEnum)]
#[strum(serialize_all = "lowercase")]
pub enum Resolution {
    /// The effect exists: never send it again
    Done,
    /// The effect does not exist: the next replay sends it
    Absent,
    /// Never send it, whatever happened
    Abandoned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RunId(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Claim,
    Finish(Outcome),
    /// The system of record refused it after the claim and before any byte was sent.
    Decline,
    RunDied,
    Hold(Reason),
    Ignore(Reason),
    Expire,
    /// The cause of a hold, or of ignoring it, is gone.
    Requeue,
    /// One attempt is allowed, to this run only.
    Release(RunId),
    /// The run ended without using its release.
    Withdraw,
    /// The evidence shows an attempt that this ledger did not make.
    Witness(Outcome, Reason),
    /// The captured answer or effect that it rests on turns out to be another operation's.
    Retract,
    Resolve(Resolution),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    pub state: State,
    pub reason: Option<Reason>,
    /// The target took it, or may have.
    pub taken: bool,
    pub released_by: Option<RunId>,
}

impl Standing {
    /// Whether it has a place in its resource's queue.
    pub fn is_queued(self) -> bool {
        self.state.is_sendable() || self.state == State::Processing || self.released_by.is_some()
    }

    /// `None` where the event cannot happen in this state.
    pub fn after(self, event: Event) -> Option<Standing> {
        use State::*;
        let to = |state, reason, taken| Some(Standing { state, reason, taken, released_by: None });
        let waiting = self.is_queued() && self.state != Processing;
        let unsent = !self.taken && self.state != Processing;
        match (self.state, event) {
            // Someone who resends what was accepted is saying that the receiver lost it.
            (_, Event::Claim) if waiting => to(Processing, None, self.state == Uncertain),
            (Processing, Event::Finish(outcome)) => {
                let (state, taken) = match outcome {
                    Outcome::Succeeded => (Succeeded, true),
                    Outcome::Accepted => (Accepted, true),
                    // A refusal now says nothing about an earlier attempt whose result is unknown.
                    Outcome::Retryable if !self.taken => (RetryableFailed, false),
                    Outcome::Terminal if !self.taken => (TerminalFailed, false),
                    _ => (Uncertain, true),
                };
                to(state, Some(Reason::Attempt), taken)
            }
            (Processing, Event::Decline) if self.taken => to(Uncertain, Some(Reason::Attempt), true),
            (Processing, Event::Decline) => to(Ignored, Some(Reason::Lifecycle), false),
            (Processing, Event::RunDied) => to(Uncertain, Some(Reason::RunDied), true),
            (Processing, _) => None,

            // An unknown result stays visible, so such an operation only loses its release, and says why.
            (Uncertain, Event::Hold(reason) | Event::Ignore(reason @ Reason::Superseded)) if waiting => {
                to(Uncertain, Some(reason), true)
            }
            (_, Event::Hold(reason)) if waiting || self.state == Held => to(Held, Some(reason), self.taken),
            (TerminalFailed, Event::Hold(reason @ Reason::MaybeThisReceiver)) => to(Held, Some(reason), false),
            (_, Event::Ignore(_)) if waiting && self.taken => to(self.state, self.reason, true),
            (_, Event::Ignore(reason)) if unsent && self.reason != Some(Reason::Abandoned) => {
                to(Ignored, Some(reason), false)
            }
            (Received | RetryableFailed, Event::Expire) => to(TerminalFailed, Some(Reason::MaxAge), false),
            (Held | Ignored, Event::Requeue) if unsent && self.reason != Some(Reason::Abandoned) => {
                to(Received, None, false)
            }
            (Accepted | Uncertain | Held | TerminalFailed, Event::Release(run)) if !waiting => {
                Some(Standing { released_by: Some(run), ..self })
            }
            (_, Event::Withdraw) if self.released_by.is_some() => to(self.state, self.reason, self.taken),

            (Succeeded, Event::Witness(..)) => None,
            (_, Event::Witness(Outcome::Succeeded, reason)) => to(Succeeded, Some(reason), true),
            (Accepted | Ignored, Event::Witness(..)) => None,
            (_, Event::Witness(Outcome::Accepted, reason)) => to(Accepted, Some(reason), true),
            (_, Event::Witness(Outcome::Uncertain, reason)) if unsent => to(Uncertain, Some(reason), true),
            (_, Event::Retract) if matches!(self.reason, Some(Reason::CapturedAnswer | Reason::Effects)) => {
                to(Received, None, false)
            }

            (_, Event::Resolve(Resolution::Done)) => to(Succeeded, Some(Reason::Resolved), true),
            (_, Event::Resolve(Resolution::Absent)) => to(Received, Some(Reason::Resolved), false),
            (_, Event::Resolve(Resolution::Abandoned)) if !self.state.is_done() => {
                to(Ignored, Some(Reason::Abandoned), self.taken)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn events() -> Vec<Event> {
        use Outcome::*;
        let outcomes = [Retryable, Terminal, Uncertain, Accepted, Succeeded];
        let mut events = vec![
            Event::Claim,
            Event::Claim,
            Event::Claim,
            Event::Decline,
            Event::RunDied,
            Event::Hold(Reason::OlderSnapshot),
            Event::Ignore(Reason::Folded),
            Event::Expire,
            Event::Requeue,
            Event::Release(RunId(1)),
            Event::Withdraw,
            Event::Retract,
        ];
        events.extend(outcomes.map(Event::Finish));
        events.extend(outcomes.map(|outcome| Event::Witness(outcome, Reason::CapturedAnswer)));
        events.extend([Resolution::Done, Resolution::Absent, Resolution::Abandoned].map(Event::Resolve));
        events
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_history_of_events_breaks_the_promise(history in prop::collection::vec(prop::sample::select(events()), 0..60)) {
            let mut standing = Standing::default();
            // What an onlooker knows, kept apart from the standing under test.
            let (mut may_have_had_effect, mut permitted, mut unknown) = (false, false, false);
            for event in history {
                let Some(next) = standing.after(event) else {
                    prop_assert!(event != Event::Claim || !standing.state.is_sendable(), "what is sendable can be claimed");
                    continue;
                };
                match event {
                    Event::Claim => {
                        prop_assert!(!may_have_had_effect || permitted, "sent twice without a person's word");
                        (may_have_had_effect, permitted) = (unknown, false);
                    }
                    Event::Release(_) => permitted = true,
                    Event::Withdraw => permitted = false,
                    Event::RunDied | Event::Finish(Outcome::Uncertain) | Event::Witness(Outcome::Uncertain, _) => (may_have_had_effect, unknown) = (true, true),
                    Event::Finish(Outcome::Accepted | Outcome::Succeeded) | Event::Witness(..) | Event::Resolve(Resolution::Done) => (may_have_had_effect, unknown) = (true, false),
                    Event::Resolve(Resolution::Absent) | Event::Retract => (may_have_had_effect, unknown) = (false, false),
                    Event::Resolve(Resolution::Abandoned) => unknown = false,
                    _ => {}
                }
                prop_assert!(!unknown || matches!(next.state, State::Uncertain | State::Processing), "an unknown result was hidden");
                prop_assert!(next.reason.is_some() || !matches!(next.state, State::Held | State::Ignored), "dropped with no reason");
                standing = next;
            }
        }
    }
}
