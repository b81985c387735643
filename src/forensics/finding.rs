//! One cause, named once, however many deliveries show it.

use itertools::Itertools;

use super::resources::by_kind;
use crate::delivery::Text;
use crate::identity::Fingerprint;
use crate::invocation::Invocation;

/// Worst first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum FindingKind {
    DoublePayment,
    DuplicateEffect,
    DuplicateRegistration,
    MissingEffect,
    DisabledWebhook,
    Lost,
    Failed,
    Uncertain,
    Held,
    Withheld,
    WrongEnvironment,
    BadSignature,
    ErrorPayload,
    Overlap,
    Retry,
    Redelivery,
    SameOperation,
    OutOfOrder,
    IllegalTransition,
    PingTrouble,
    NoOpUpdate,
    SharedDeliveryId,
    OrderAmbiguous,
}

impl FindingKind {
    /// Worth knowing, but not a problem.
    pub fn is_note(self) -> bool {
        self >= FindingKind::NoOpUpdate
    }

    /// It is about what a target made of a change, which only a ledger shows.
    pub fn is_at_target(self) -> bool {
        matches!(self, FindingKind::Failed | FindingKind::Uncertain | FindingKind::Held | FindingKind::Withheld)
    }

    /// It is a fault of a webhook or its receiver, so what it says rests on the traffic of every resource.
    pub fn is_about_a_webhook(self) -> bool {
        use FindingKind::*;
        matches!(
            self,
            DuplicateRegistration
                | DisabledWebhook
                | Lost
                | WrongEnvironment
                | BadSignature
                | ErrorPayload
                | PingTrouble
        )
    }

    /// Whether `--fail-on` with this kind fails on the other. A change that a target never acknowledged is lost too.
    pub fn covers(self, other: FindingKind) -> bool {
        self == other || (self == FindingKind::Lost && matches!(other, FindingKind::Failed | FindingKind::Uncertain))
    }

    pub fn title(self) -> String {
        match self {
            FindingKind::NoOpUpdate => "Saves that changed nothing".to_owned(),
            FindingKind::Lost => "Lost changes".to_owned(),
            FindingKind::Failed => "Failed at the target".to_owned(),
            FindingKind::Uncertain => "Uncertain at the target".to_owned(),
            FindingKind::Held => "Held for a person".to_owned(),
            FindingKind::Withheld => "Withheld changes".to_owned(),
            _ => crate::text::capitalise(&self.to_string().replace('-', " ")),
        }
    }
}

/// Surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Confidence {
    Proven,
    Likely,
    Unknown,
}

impl Confidence {
    pub fn proven_if(proven: bool) -> Confidence {
        if proven { Confidence::Proven } else { Confidence::Likely }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: FindingKind,
    pub confidence: Confidence,
    /// What happened, a sentence or two a line.
    pub summary: Vec<String>,
    pub next_step: String,
    /// The next step as a command, where one exists.
    pub command: Option<Invocation>,
    pub registrations: Vec<Text>,
    pub resources: Vec<Text>,
    /// The resources in words, if no one noun fits them all.
    pub(super) several_kinds: Option<String>,
    /// What shows it, in order.
    pub(super) cited: Vec<Citation>,
}

/// A delivery, or one element of a batch. The number alone is shared by all of a batch's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Citation {
    n: u32,
    element: u32,
}

impl Citation {
    pub fn of(d: &Fingerprint) -> Citation {
        Citation { n: d.n, element: d.element }
    }

    /// Its index among deliveries that are in order.
    pub fn find(self, deliveries: &[Fingerprint]) -> Option<usize> {
        // Delivery n is at index n - 1, unless batches were split up or only a part of a ledger was read.
        let at = (self.n as usize).wrapping_sub(1);
        if deliveries.get(at).map(Citation::of) == Some(self) {
            return Some(at);
        }
        deliveries.binary_search_by_key(&self, Citation::of).ok()
    }
}

impl Finding {
    pub fn new<'a>(
        kind: FindingKind,
        confidence: Confidence,
        cited: impl IntoIterator<Item = &'a Fingerprint>,
    ) -> Finding {
        Finding::citing(kind, confidence, cited.into_iter().collect())
    }

    /// The part of [`Finding::new`] that need not be compiled again for each caller.
    fn citing(kind: FindingKind, confidence: Confidence, mut cited: Vec<&Fingerprint>) -> Finding {
        cited.sort_by_cached_key(|d| Citation::of(d));
        let distinct = |pick: fn(&Fingerprint) -> Option<&str>| {
            let mut seen = foldhash::HashSet::default();
            cited.iter().filter_map(|d| pick(d)).dedup().filter(|id| seen.insert(*id)).map(Text::from).collect_vec()
        };
        let mut registrations = distinct(|d| d.registration.as_deref());
        registrations.sort_by(|a, b| natord::compare(a, b));
        let is_one_kind = cited.iter().filter(|d| d.resource.is_some()).map(|d| &d.kind).all_equal();
        Finding {
            kind,
            confidence,
            summary: Vec::new(),
            next_step: String::new(),
            command: None,
            registrations,
            resources: distinct(|d| d.resource.as_deref()),
            several_kinds: if is_one_kind { None } else { Some(by_kind(cited.iter().copied())) },
            cited: cited.iter().map(|d| Citation::of(d)).dedup().collect(),
        }
    }

    /// The numbers of the deliveries that show it.
    pub fn deliveries(&self) -> impl Iterator<Item = u32> {
        self.cited.iter().map(|cited| cited.n).dedup()
    }

    pub fn says(mut self, sentence: impl Into<String>) -> Finding {
        self.summary.push(sentence.into());
        self
    }

    pub fn says_if(self, condition: bool, sentence: impl Into<String>) -> Finding {
        if condition { self.says(sentence) } else { self }
    }

    /// Adds the sentence, if there is one.
    pub fn says_any(self, sentence: Option<impl Into<String>>) -> Finding {
        if let Some(sentence) = sentence { self.says(sentence) } else { self }
    }

    /// Sets the next step, in words that complete "Next: …".
    pub fn next(self, step: impl Into<String>) -> Finding {
        Finding { next_step: step.into(), ..self }
    }

    /// Sets the command that takes the next step.
    pub fn run(self, command: Invocation) -> Finding {
        Finding { command: Some(command), ..self }
    }
}
