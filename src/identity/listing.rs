//! Records that come from a provider's API, as events or current states, and so show no request.

use super::Fingerprint;
use crate::delivery::Witness;
use crate::provider::Verdict;

/// What a provider says of an event's delivery to the record's own receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reported {
    Delivered,
    Undelivered,
    Unsure,
}

/// Why the receiver might act twice, or wrongly, on a pulled state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateDoubt {
    EarlierTopic,
    UndoneTopic,
    OlderResource,
    AfterOutage,
}

impl StateDoubt {
    pub fn explain(self) -> &'static str {
        match self {
            StateDoubt::EarlierTopic => "a later topic has fired, and the receiver may act on this state for each",
            StateDoubt::UndoneTopic => "the resource has since been cancelled or put in the trash",
            StateDoubt::OlderResource => "the receiver may have acted on an earlier state of this resource",
            StateDoubt::AfterOutage => "this state dates from after the outage, so it may have arrived",
        }
    }
}

impl Witness {
    /// Whether the record is a resource's current state, which stands for the changes that were missed.
    pub fn is_state(self) -> bool {
        use Witness::*;
        matches!(self, State | StateOfOlderResource | StateAfterOutage | StateOnEarlierTopic | StateOnUndoneTopic)
    }
}

impl Fingerprint {
    /// Whether it comes from a provider's list of events or states, and so shows no request.
    pub fn is_listed(&self) -> bool {
        self.witness.is_listed()
    }

    /// Whether it is a resource's current state, which stands for the changes that were missed.
    pub fn is_state(&self) -> bool {
        self.witness.is_state()
    }

    /// Whether `pull` wrote it.
    pub fn is_pulled(&self) -> bool {
        self.signature.verdict == Verdict::Sealed || (self.is_listed() && self.witness != Witness::EventList)
    }

    pub fn state_doubt(&self) -> Option<StateDoubt> {
        match self.witness {
            Witness::StateOnEarlierTopic => Some(StateDoubt::EarlierTopic),
            Witness::StateOnUndoneTopic => Some(StateDoubt::UndoneTopic),
            Witness::StateOfOlderResource => Some(StateDoubt::OlderResource),
            Witness::StateAfterOutage => Some(StateDoubt::AfterOutage),
            _ => None,
        }
    }

    pub fn reported(&self) -> Option<Reported> {
        match self.witness {
            Witness::ListedDelivered => Some(Reported::Delivered),
            Witness::ListedUndelivered => Some(Reported::Undelivered),
            _ => self.why_unsure().map(|_| Reported::Unsure),
        }
    }

    /// Why the provider's list does not show whether the receiver has had it.
    pub fn why_unsure(&self) -> Option<&'static str> {
        Some(match self.witness {
            Witness::ListedUnsure => "the provider does not say whether it was delivered",
            Witness::ListedWhileOff => "the endpoint is off, and the provider lists what it never tried as delivered",
            Witness::ListedBeforeWebhook => {
                "the endpoint is newer than the event, and may have replaced one that had it"
            }
            Witness::ListedUndeliveredSomewhere => {
                "the provider cannot say to which of its endpoints it was not delivered"
            }
            _ => return None,
        })
    }

    /// Whether it must not be merged with a record of another witness, because its own witness decides whether it is
    /// sent.
    pub(super) fn must_keep_witness(&self) -> bool {
        self.is_state() || self.reported().is_some()
    }
}
