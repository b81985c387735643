//! Why each copy of a change came, given the copies before it.

use itertools::Itertools;

use super::Confidence;
use crate::delivery::{Failure, Forward, Witness};
use crate::identity::{Evidence, Fingerprint, Sameness};
use crate::provider::{Assumption, Retries, Verdict};
use crate::time::{self, MINUTE, SECOND};

/// How many of a change's latest senders to one receiver a copy is compared with.
const SENDERS: usize = 16;

/// Why a delivery came, given the earlier copies of its change. Each number is the index of the earlier copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    NotAChange,
    First,
    OtherReceiver(u32),
    OtherRegistration(u32, Proof),
    Retry(u32, Confidence),
    Redelivery(u32, Confidence),
    NoOp(u32),
}

/// What shows that two copies at one receiver came from two registrations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    Ids,
    TwoSecrets,
    /// The provider's forwarding tool passed one event on twice.
    Forwarded,
    /// The provider gives each registration's copy a delivery id of its own.
    PairedIds,
    /// The change came as two events, in forms that one registration does not send together.
    TwinEvents,
    /// No secret was given, but two signatures came at once.
    TwoSignatures,
}

impl Relation {
    /// How [`Relation::First`] is described.
    pub const NEW_CHANGE: &str = "a new change";

    pub fn earlier(self) -> Option<usize> {
        match self {
            Relation::NotAChange | Relation::First => None,
            Relation::OtherReceiver(at)
            | Relation::OtherRegistration(at, _)
            | Relation::Retry(at, _)
            | Relation::Redelivery(at, _)
            | Relation::NoOp(at) => Some(at as usize),
        }
    }

    /// Whether the same receiver had the change already.
    pub fn is_repeat(self) -> bool {
        self.earlier().is_some() && !matches!(self, Relation::OtherReceiver(_))
    }

    pub fn describe(self, evidence: &Evidence) -> String {
        let Some(earlier) = self.earlier().map(|at| &evidence.deliveries[at]) else {
            return if self == Relation::First { Relation::NEW_CHANGE } else { "not a change" }.to_owned();
        };
        let n = earlier.n;
        match self {
            Relation::OtherReceiver(_) => format!("the change of {n}, to another receiver"),
            Relation::OtherRegistration(..) => format!("a copy of {n} from another webhook"),
            Relation::Retry(_, Confidence::Unknown) | Relation::Redelivery(_, Confidence::Unknown) => {
                format!("a repeat of {n}; the evidence cannot tell why")
            }
            Relation::Retry(..) => format!("a retry of {n}, which {}", answer_in_words(earlier)),
            Relation::Redelivery(..) => format!("a redelivery of {n}"),
            _ => format!("the same content as {n}: a save that changed nothing"),
        }
    }
}

/// Completes "delivery 3 …".
pub fn answer_in_words(d: &Fingerprint) -> String {
    match (d.answer.status, d.answer.known_failure(), d.answer.duration) {
        (Some(status), _, Some(took)) if d.provider.sending.too_slow(&d.answer) => {
            format!("was answered {status} only after {}", time::spoken(took))
        }
        (Some(status), None, _) => format!("was answered {status}"),
        (Some(status), Some(Failure::Errored), _) => format!("was answered {status}, with an error in the log"),
        (None, Some(Failure::Errored), _) => "has an error in the log, and no answer on record".to_owned(),
        (_, Some(failure), _) => format!("got no answer ({failure})"),
        (None, None, _) => "has no answer on record".to_owned(),
    }
}

pub fn relate(evidence: &Evidence) -> Vec<Relation> {
    let deliveries = &evidence.deliveries;
    let mut relations = vec![Relation::NotAChange; deliveries.len()];
    // For the change and receiver at hand, each registration's latest copy.
    let mut latest: Vec<u32> = Vec::new();
    for change in &evidence.changes {
        change.deliveries.iter().for_each(|at| relations[*at as usize] = Relation::First);
        if change.deliveries.len() == 1 {
            continue;
        }
        let is_listed = |at: &u32| deliveries[*at as usize].is_listed();
        let arrived = change.deliveries.iter().copied().filter(|at| !is_listed(at));
        let first = arrived.clone().min();
        latest.clear();
        for at in arrived.sorted_unstable_by_key(|at| (&deliveries[*at as usize].receiver, *at)) {
            let d = &deliveries[at as usize];
            latest.retain(|earlier| deliveries[*earlier as usize].receiver == d.receiver);
            let here = || latest.iter().rev().map(|at| (*at, &deliveries[*at as usize]));
            let own = here()
                .filter(|(_, earlier)| proof(earlier, d).is_none())
                .min_by_key(|(_, earlier)| earlier.signature.secret != d.signature.secret);
            let other = here()
                .filter_map(|(at, earlier)| Some(Relation::OtherRegistration(at, proof(earlier, d)?)))
                .next_back();
            let elsewhere = first.filter(|first| *first < at).map(Relation::OtherReceiver);
            relations[at as usize] = own
                .map(|(at, earlier)| why_sent_again(at, earlier, d))
                .or(other)
                .or(elsewhere)
                .unwrap_or(Relation::First);
            // This copy replaces its own registration's last one, or else the oldest if the list is full.
            let oldest = if latest.len() == SENDERS { latest.first().copied() } else { None };
            let replaced = own.map(|(at, _)| at).or(oldest);
            latest.retain(|at| Some(*at) != replaced);
            latest.push(at);
        }
    }
    relations
}

/// What shows that two copies at one receiver came from different registrations, if anything does.
pub(super) fn proof(earlier: &Fingerprint, d: &Fingerprint) -> Option<Proof> {
    fn differ<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
        a.is_some() && b.is_some() && a != b
    }
    // A forwarding tool that gets an event once and has two answers for it serves two endpoints.
    let is_answered = earlier.forward.is_some() && earlier.answer.is_known();
    if d.forward == Some(Forward::Extra) && is_answered && earlier.gap(d).is_some_and(|gap| gap <= MINUTE) {
        return Some(Proof::Forwarded);
    }
    if earlier.registration.is_some() && d.registration.is_some() {
        return if earlier.registration == d.registration { None } else { Some(Proof::Ids) };
    }
    if d.provider.identity.delivery_per_registration && differ(&earlier.delivery, &d.delivery) {
        return Some(Proof::PairedIds);
    }
    if d.provider.identity.change_spans_topics && differ(&earlier.event, &d.event) {
        return Some(Proof::TwinEvents);
    }
    // Two secrets may also be one endpoint's old and new secret. But then the second copy is a retry, which follows a
    // failure and comes later.
    let failed =
        d.provider.sending.failed(&earlier.answer) || d.provider.sending.too_slow(&earlier.answer) || d.marked_retry;
    let within = |limit| earlier.gap(d).is_some_and(|gap| gap <= limit);
    if differ(&earlier.signature.secret, &d.signature.secret) {
        let at_once = within(2 * SECOND) || (!failed && (within(MINUTE) || earlier.gap(d).is_none()));
        return if at_once { Some(Proof::TwoSecrets) } else { None };
    }
    let unchecked = d.signature.verdict == Verdict::Unchecked && matches!(d.sameness, Sameness::Event(_));
    let has_two_signatures = differ(&earlier.signature.digest, &d.signature.digest);
    if unchecked && !failed && within(SECOND) && has_two_signatures { Some(Proof::TwoSignatures) } else { None }
}

/// Why one registration sent a change to one receiver again.
pub(super) fn why_sent_again(at: u32, earlier: &Fingerprint, d: &Fingerprint) -> Relation {
    let (provider, sending) = (d.provider, &d.provider.sending);
    if earlier.n == d.n {
        // One batch has it twice.
        return Relation::Redelivery(at, Confidence::Proven);
    }
    let sure = |confidence| if d.ambiguous { Confidence::Unknown } else { confidence };
    if provider.snapshots.is_some() {
        // Two saves in one second that change nothing make two identical requests.
        let apart = earlier.gap(d).is_some_and(|gap| gap > 2 * SECOND + d.answer.duration.unwrap_or_default());
        if !(apart && d.is_identical(earlier)) {
            return Relation::NoOp(at);
        }
        let confidence = if d.delivery.is_some() { sure(Confidence::Proven) } else { Confidence::Unknown };
        return Relation::Redelivery(at, confidence);
    }
    let by_status =
        sending.failed(&earlier.answer) && (provider.confirms(Assumption::Success) || !earlier.answer.acknowledged());
    let confirmed = provider.confirms(Assumption::Retries);
    match sending.retries {
        _ if d.marked_retry => Relation::Retry(at, Confidence::Proven),
        Retries::Never => Relation::Redelivery(at, sure(Confidence::proven_if(confirmed))),
        Retries::Automatic if by_status => Relation::Retry(at, sure(Confidence::proven_if(confirmed))),
        Retries::Automatic if sending.too_slow(&earlier.answer) => {
            Relation::Retry(at, sure(Confidence::proven_if(confirmed && provider.confirms(Assumption::Timeout))))
        }
        _ if sending.failed(&earlier.answer) => Relation::Retry(at, sure(Confidence::Likely)),
        // The answer may have been lost on its way back, which only the provider's own log shows.
        _ if earlier.answer.acknowledged() => {
            Relation::Redelivery(at, sure(Confidence::proven_if(earlier.witness == Witness::Sender)))
        }
        _ => Relation::Retry(at, Confidence::Unknown),
    }
}
