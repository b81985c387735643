//! What each kind of finding needs of the evidence, and so how far the search for it ran.
//!
//! A detector that finds nothing has shown nothing, unless it had what it needs. The verdict and `--fail-on` both
//! ask here, and no detector gives an all-clear of its own.

use itertools::Itertools;
use strum::VariantArray;

use super::{Case, FindingKind};
use crate::identity::{Fingerprint, Role, Sameness};
use crate::provider::{Providers, Verdict};

/// Something that a check cannot run without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, VariantArray)]
pub enum Need {
    Table,
    Lifecycle,
    Secret,
    Operations,
    Deliveries,
    /// Requests, and not a provider's list of events.
    Arrivals,
    Answers,
    Bodies,
    /// Enough to tell which change a delivery carries.
    Identities,
    /// Enough to tell which registration sent it, or a list of them.
    Senders,
    Times,
    Headers,
    Signatures,
    /// Answers, or a list that says which registrations are off.
    Statuses,
}

impl Need {
    /// Completes "it takes …".
    pub fn describe(self) -> &'static str {
        match self {
            Need::Table => "a table in --effects",
            Need::Lifecycle => "a lifecycle in --config",
            Need::Secret => "a --secret",
            Need::Operations => "a ledger that has operations, and no paths",
            Need::Deliveries => "deliveries",
            Need::Arrivals => "a log of what arrived",
            Need::Answers | Need::Statuses => "a log with the receiver's answers",
            Need::Bodies => "deliveries with their bodies",
            Need::Identities => "bodies or ids that tell changes apart",
            Need::Senders => "deliveries with their headers, or the list of webhooks",
            Need::Times => "the times of arrival",
            Need::Headers => "the headers of a known provider",
            Need::Signatures => "signed deliveries with their exact bodies",
        }
    }

    /// Whether the user chooses to give it. Without it the check was not asked for, and is not missed.
    pub fn is_optional(self) -> bool {
        matches!(self, Need::Table | Need::Lifecycle | Need::Secret | Need::Operations)
    }
}

impl FindingKind {
    /// What a search for this kind needs. Optional needs come first, so that they are the ones reported as lacking.
    fn needs(self) -> &'static [Need] {
        use Need::*;
        match self {
            FindingKind::DuplicateEffect => &[Table, Deliveries],
            FindingKind::MissingEffect => &[Table, Deliveries, Bodies],
            FindingKind::IllegalTransition => &[Lifecycle, Deliveries, Bodies],
            FindingKind::BadSignature => &[Secret, Deliveries, Signatures],
            FindingKind::Failed | FindingKind::Uncertain | FindingKind::Held | FindingKind::Withheld => &[Operations],
            FindingKind::DuplicateRegistration => &[Senders],
            FindingKind::DisabledWebhook => &[Statuses],
            FindingKind::Lost => &[Deliveries, Answers],
            FindingKind::Overlap | FindingKind::Retry | FindingKind::Redelivery => {
                &[Deliveries, Arrivals, Identities, Times]
            }
            FindingKind::OutOfOrder | FindingKind::OrderAmbiguous => &[Deliveries, Arrivals, Bodies, Headers, Times],
            FindingKind::DoublePayment
            | FindingKind::WrongEnvironment
            | FindingKind::ErrorPayload
            | FindingKind::SameOperation
            | FindingKind::NoOpUpdate => &[Deliveries, Bodies],
            FindingKind::PingTrouble | FindingKind::SharedDeliveryId => &[Deliveries],
        }
    }

    /// What a search for it checks, in a word that several kinds may share.
    pub(super) fn subject(self) -> &'static str {
        match self {
            FindingKind::DuplicateEffect | FindingKind::MissingEffect => "effects",
            FindingKind::IllegalTransition => "the lifecycle",
            FindingKind::BadSignature => "signatures",
            FindingKind::Failed | FindingKind::Uncertain | FindingKind::Held | FindingKind::Withheld => "forwarding",
            FindingKind::DuplicateRegistration => "doubled webhooks",
            FindingKind::Lost | FindingKind::DisabledWebhook | FindingKind::PingTrouble => "losses",
            FindingKind::Overlap | FindingKind::Retry | FindingKind::Redelivery | FindingKind::SharedDeliveryId => {
                "repeats"
            }
            FindingKind::OutOfOrder | FindingKind::OrderAmbiguous => "order",
            FindingKind::DoublePayment
            | FindingKind::WrongEnvironment
            | FindingKind::ErrorPayload
            | FindingKind::SameOperation
            | FindingKind::NoOpUpdate => "content",
        }
    }
}

/// How much of the evidence a search could judge, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Extent {
    All,
    Some,
    None,
}

/// How far the search for one kind of finding ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DetectorCheck {
    pub kind: FindingKind,
    /// How much of the evidence it could judge.
    pub extent: Extent,
    /// The need that limited it most. `None` if it could judge everything.
    pub lacks: Option<Need>,
}

impl DetectorCheck {
    /// Whether it was to run, and could not judge everything.
    pub fn fell_short(&self) -> bool {
        self.lacks.is_some_and(|need| !need.is_optional())
    }
}

impl Case<'_> {
    /// One for each kind of finding.
    pub fn checks(&self) -> Vec<DetectorCheck> {
        let supplies: Vec<_> = Need::VARIANTS.iter().map(|need| self.supply(*need)).collect();
        let check = |kind: &FindingKind| {
            let supplied = kind.needs().iter().map(|need| (supplies[*need as usize], *need));
            let (extent, need) = supplied.rev().max_by_key(|(extent, _)| *extent).expect("each kind has a need");
            DetectorCheck { kind: *kind, extent, lacks: if extent == Extent::All { None } else { Some(need) } }
        };
        FindingKind::VARIANTS.iter().map(check).collect()
    }

    /// For how much of the evidence a need is met.
    fn supply(&self, need: Need) -> Extent {
        let given = |is_given: bool| if is_given { Extent::All } else { Extent::None };
        let has_statuses = || self.listed.iter().any(|entry| entry.active.is_some());
        match need {
            Need::Table => given(self.effects.is_some()),
            Need::Lifecycle => given(self.rules.lifecycle.is_some()),
            Need::Secret => given(self.has_secret || self.deliveries().any(|(_, d)| d.signature.verdict.matched())),
            Need::Operations => given(self.followed.is_some_and(|followed| followed.has_operations)),
            Need::Deliveries => given(self.deliveries().next().is_some()),
            Need::Arrivals => given(self.deliveries().any(|(_, d)| !d.is_listed())),
            Need::Answers => self.extent(|_, d| d.answer.is_known() || d.reported().is_some()),
            Need::Bodies => self.extent(|_, d| d.body.is_whole()),
            Need::Identities => self.extent(|at, d| self.is_identified(at, d)),
            Need::Senders if !self.listed.is_empty() => Extent::All,
            Need::Senders => self.extent(|at, d| d.registration.is_some() || self.is_identified(at, d)),
            Need::Times => self.extent(|_, d| d.arrival.is_some()).min(Extent::Some),
            Need::Headers => {
                self.extent(|_, d| d.provider != Providers::unknown() && d.lacking() == 0).min(Extent::Some)
            }
            Need::Signatures => self.extent(|_, d| d.signature.verdict <= Verdict::Invalid),
            Need::Statuses if has_statuses() => Extent::All,
            Need::Statuses => self.supply(Need::Answers),
        }
    }

    /// How many of the requests pass the test. A provider's lists count only where there is no request.
    fn extent(&self, test: impl Fn(usize, &Fingerprint) -> bool) -> Extent {
        let is_request = |d: &Fingerprint| d.role == Role::Event && !d.is_listed();
        let has_requests = self.deliveries().any(|(_, d)| is_request(d));
        let counted = self.deliveries().filter(|(_, d)| !has_requests || is_request(d));
        match counted.map(|(at, d)| test(at, d)).minmax().into_option() {
            Some((true, true)) => Extent::All,
            Some((false, true)) => Extent::Some,
            _ => Extent::None,
        }
    }

    fn is_identified(&self, at: usize, d: &Fingerprint) -> bool {
        // Without a body, a resend still shows by its signature and delivery id.
        let shows_resends = d.sameness != Sameness::Opaque || (d.signature.digest.is_some() && d.delivery.is_some());
        let is_doubted =
            self.evidence.change_of(at).is_some_and(|change| self.evidence.changes[change].doubt.is_some());
        shows_resends && !is_doubted
    }
}
