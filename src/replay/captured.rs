//! Captured answers are earlier attempts, which the target has already had.

use super::{Target, outcome};
use crate::delivery::Witness;
use crate::identity::Fingerprint;
use crate::ledger::Outcome;

/// What the evidence shows of an operation at one target, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Earlier {
    /// A receiver that may be this one took it, or may have.
    Maybe,
    Here(Outcome),
}

pub fn earlier(d: &Fingerprint, target: &Target) -> Option<Earlier> {
    if matches!(d.witness, Witness::EventList | Witness::Listener) {
        return None;
    }
    let receiver = d.receiver.clone().masked();
    let named = target.same_as.contains(&receiver);
    // A request seen arriving, with no answer on record, may have been acted on. On loopback such a
    // capture is a developer's fixture, made to be sent.
    let arrived = (named || target.is_beyond_loopback()).then_some(Outcome::Uncertain).filter(|_| receiver.is_known());
    let outcome = outcome::of_answer(&d.answer).or(arrived).filter(|outcome| *outcome >= Outcome::Uncertain)?;
    if named || target.receiver() == Some(&receiver) {
        Some(Earlier::Here(outcome))
    } else {
        target.receiver().filter(|own| receiver.may_be(own)).map(|_| Earlier::Maybe)
    }
}
