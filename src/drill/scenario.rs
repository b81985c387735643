//! The scenarios, and what to say when one fails.

use super::Property;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter, clap::ValueEnum)]
#[strum(serialize_all = "kebab-case")]
pub enum Scenario {
    SameRequest,
    NewEnvelope,
    ConcurrentCopies,
    TwinEvents,
    LaterChange,
    SharedDeliveryId,
    ReversedOrder,
    BadSignature,
    DownstreamSlow,
    #[strum(serialize = "downstream-429")]
    #[value(name = "downstream-429")]
    Downstream429,
    #[strum(serialize = "downstream-500")]
    #[value(name = "downstream-500")]
    Downstream500,
    KillBeforeEffect,
    KillAfterEffect,
}

impl Scenario {
    pub fn sends(self) -> &'static str {
        match self {
            Scenario::SameRequest => "one request, and then the same bytes again",
            Scenario::NewEnvelope => "one change, and then the same change as a second webhook would send it",
            Scenario::ConcurrentCopies => "eight copies of one request at the same instant",
            Scenario::TwinEvents => "two different events that your rules make one operation",
            Scenario::LaterChange => "a change, and then a later real change to the same resource",
            Scenario::SharedDeliveryId => "two real changes to one resource, under one delivery id",
            Scenario::ReversedOrder => "a change, and then an older change to the same resource",
            Scenario::BadSignature => "a change with a wrong signature, and then with the right one",
            Scenario::DownstreamSlow => "a change, and a repeat while the downstream call was still open",
            Scenario::Downstream429 => "a change whose first downstream call got 429, repeated until acknowledged",
            Scenario::Downstream500 => "a change whose first downstream call got 500, repeated until acknowledged",
            Scenario::KillBeforeEffect => {
                "a change, a kill before its downstream call took effect, and a repeat if it was unanswered"
            }
            Scenario::KillAfterEffect => "a change, a kill after its downstream call took effect, and a repeat",
        }
    }

    pub fn fix(self, broke: Property) -> &'static str {
        use Scenario::*;
        match (self, broke) {
            (SameRequest, Property::Safety) => {
                "record each change before acting on it, and skip one that is on record."
            }
            (NewEnvelope, Property::Safety) => {
                "dedupe on the event id or the content. A delivery id or a signature names the envelope, not the change."
            }
            (ConcurrentCopies | DownstreamSlow, Property::Safety) => {
                "claim the change in one atomic step, such as an insert under a unique constraint. Checking and then acting is a race."
            }
            (TwinEvents, Property::Safety) => "dedupe on the operation's key, which the two events share.",
            (BadSignature, Property::Safety) => {
                "verify the signature over the raw bytes before anything else, and answer 401."
            }
            (Downstream429 | Downstream500 | KillBeforeEffect | KillAfterEffect, Property::Safety) => {
                "send an Idempotency-Key, derived from the operation, with the downstream call, so that repeating it is harmless."
            }
            (_, Property::Safety) => "make each change cause one effect, whatever came before it.",
            (LaterChange | ReversedOrder, Property::Liveness) => {
                "do not dedupe on the resource's id alone: one order changes many times."
            }
            (SharedDeliveryId, Property::Liveness) => {
                "do not dedupe on the delivery id, or on the resource's id: different changes share both."
            }
            (BadSignature, Property::Liveness) => "record a change as seen only after its signature has been verified.",
            (DownstreamSlow | Downstream429 | Downstream500, Property::Liveness) => {
                "when the downstream call fails, give the claim back and answer 5xx, or keep the work and try again yourself."
            }
            (KillBeforeEffect | KillAfterEffect, Property::Liveness) => {
                "keep unfinished work on disk and take it up after a restart. A claim is not proof that the work was done."
            }
            (_, Property::Liveness) => {
                "make sure that the receiver acts on this topic, has the secret of --sign-with, and that --probe or --downstream sees it. If it works in the background, raise --settle."
            }
        }
    }
}
