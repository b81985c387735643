//! What has happened between a delivery and a target. Facts are only ever added.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use smallvec::SmallVec;
use strum::{Display, EnumString, IntoStaticStr, VariantNames};

use super::{Certainty, DeliveryId, FactId, Key, Reason, RunId, State};
use crate::delivery::{Answer, Failure, Text};
use crate::time::Time;

#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub id: FactId,
    pub delivery: DeliveryId,
    pub at: Time,
    pub kind: FactKind,
    /// The particulars, such as the status of an answer, or a person's reasons.
    pub note: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FactKind {
    /// A run selected and admitted the delivery for the target.
    Offer(Offer),
    /// A run could not verify or sign the delivery. That stands until it is offered again.
    Unsendable(Reason),
    /// A run claimed the delivery and began to send it under this key. This is on disk before the first byte leaves.
    Attempt(Key, RunId),
    /// How the attempt ended, with the external id if the target gave one.
    Result(Outcome, Option<Text>),
    /// The system of record refused the change after the claim, and nothing was sent.
    Declined,
    /// The run ended with the attempt in flight.
    RunDied,
    /// The delivery was older than `--max-age`, so it was not sent.
    Expired,
    /// What a table of effects said. A later such fact about the delivery replaces this one.
    Effect(Listed),
    /// A person's finding, with the external id if they gave one.
    Resolve(Resolution, Option<Text>),
    /// A person found that the target has not had this delivery, which voids its receipts up to this certainty.
    Overrule(Certainty),
    /// The delivery may be sent once more, although it was held, had failed or was already sent.
    Release(Release),
    /// Cancels a release that was not used, as when its run ends.
    Withdraw,
    /// A receipt from evidence that the ledger does not hold. Only the upgrade of a format 1 ledger records one.
    Receipt(Certainty),
    /// A line of a format 1 ledger's history, kept only to be shown: its name, and the state that it led to.
    Remark(Text, State),
}

/// How a delivery came to be offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Offer {
    Replayed,
    /// By a replay with both --since and --until, which vouch that the target missed that period.
    Bounded,
    /// As a test event, to a target that also gets live ones.
    AmongLive,
    /// By `listen`, as it arrived. Without `listen`, the receiver would have got it anyway.
    Arrived,
    /// As `Arrived`, and `listen` has taken over the retries that the provider would have made.
    ArrivedWithRetries,
}

impl Offer {
    pub fn is_arrival(self) -> bool {
        matches!(self, Offer::Arrived | Offer::ArrivedWithRetries)
    }
}

/// What an attempt came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Retryable,
    Terminal,
    Uncertain,
    Accepted,
    Succeeded,
}

impl Outcome {
    pub fn of_status(status: u16, retry_after: bool) -> Outcome {
        match status {
            200..=299 => Outcome::Accepted,
            408 | 409 | 421 | 425 | 429 => Outcome::Retryable,
            503 if retry_after => Outcome::Retryable,
            // nginx writes 499 when the sender hung up while the receiver was at work.
            499 => Outcome::Uncertain,
            // 302 and 303 are left uncertain: a receiver may send them after doing the work, as after a form.
            301 | 307 | 308 | 400..500 => Outcome::Terminal,
            _ => Outcome::Uncertain,
        }
    }

    /// The outcome that an attempt would have if it got this captured answer.
    pub fn of_answer(answer: &Answer) -> Option<Outcome> {
        match (answer.status, answer.known_failure()) {
            _ if answer.is_belied() => Some(Outcome::Uncertain),
            (Some(status), _) => Some(Outcome::of_status(status, answer.retry_after)),
            (None, Some(Failure::Unreachable | Failure::Unprocessed)) => Some(Outcome::Retryable),
            (None, failure) => failure.map(|_| Outcome::Uncertain),
        }
    }

    /// How sure it is that the target took the request. `None` if it surely did not.
    pub fn certainty(self) -> Option<Certainty> {
        match self {
            Outcome::Retryable | Outcome::Terminal => None,
            Outcome::Uncertain => Some(Certainty::Uncertain),
            Outcome::Accepted => Some(Certainty::Accepted),
            Outcome::Succeeded => Some(Certainty::Succeeded),
        }
    }
}

/// What a table of effects said of a delivery.
#[derive(Clone, Debug, PartialEq)]
pub enum Listed {
    /// The table has a row for the change. This is the row's external id.
    Found(Option<Text>),
    /// A row may or may not be this change's.
    Unclear,
    /// The table covers the time of the change, and has no row for it.
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Resolution {
    /// The effect exists.
    Done,
    /// The effect does not exist, so the change may be sent.
    Absent,
    /// The change is never to be sent, whether or not the effect exists.
    Abandoned,
}

/// Permission for one more attempt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Release {
    /// The only run that may use the release. `None` lets any run.
    pub run: Option<RunId>,
    /// The target had accepted the change. Resending says that the target lost it, so its receipts stop counting.
    pub lost: bool,
    /// The change may go although the target has had a newer state of its resource.
    pub may_turn_back: bool,
    /// The resend relies on the target to skip an `Idempotency-Key` whose work it has done.
    pub deduped: bool,
}

impl Release {
    /// The retry that a provider would have made, if `listen` had not answered it.
    pub const RETRY: Release = Release { run: None, lost: false, may_turn_back: false, deduped: true };
}

/// One target's facts, by delivery. The map keeps deliveries in the order added, which is how they are mostly read.
#[derive(Clone, Debug, Default)]
pub struct Facts(IndexMap<DeliveryId, SmallVec<[Fact; 1]>, RandomState>);

impl Facts {
    /// A delivery's facts must be added oldest first.
    pub fn add(&mut self, fact: Fact) {
        self.0.entry(fact.delivery).or_default().push(fact);
    }

    pub fn about(&self, delivery: DeliveryId) -> &[Fact] {
        self.0.get(&delivery).map_or(&[], |facts| facts)
    }

    pub fn all(&self) -> impl Iterator<Item = &Fact> {
        self.0.values().flatten()
    }

    pub fn reserve(&mut self, deliveries: usize) {
        self.0.reserve(deliveries);
    }

    /// The last offer of a delivery, or the later finding that it cannot be sent.
    pub fn admission(&self, delivery: DeliveryId) -> Option<&Fact> {
        self.about(delivery).iter().rfind(|fact| matches!(fact.kind, FactKind::Offer(_) | FactKind::Unsendable(_)))
    }

    /// What the newest table of effects said of a delivery, unless a person has overruled it.
    pub fn listed(&self, delivery: DeliveryId) -> Option<&Listed> {
        for fact in self.about(delivery).iter().rev() {
            match &fact.kind {
                FactKind::Effect(listed) => return Some(listed),
                FactKind::Overrule(_) => return None,
                _ => {}
            }
        }
        None
    }
}
