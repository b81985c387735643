//! The changes that a drill takes as its patterns.

use itertools::Itertools;

use crate::delivery::{Request, Text};
use crate::fixture::edit::scalars;
use crate::identity::{Fingerprint, Rules, quick_hash};
use crate::provider::Providers;

pub struct Fixture {
    pub fingerprint: Fingerprint,
    pub request: Request,
    /// A hash of the statuses in its body, by which a receiver mostly decides what to do.
    pub(super) statuses: u64,
}

/// Changes of one topic that are not sent, for one reason.
pub struct LeftOut {
    pub topic: Option<Text>,
    pub changes: usize,
    pub why: String,
}

pub struct Fixtures<'a> {
    pub providers: &'a Providers,
    pub rules: &'a Rules,
    /// In the order of the evidence.
    pub all: Vec<Fixture>,
    pub left_out: Vec<LeftOut>,
}

impl PartialEq for Fixture {
    fn eq(&self, other: &Fixture) -> bool {
        self.id() == other.id()
    }
}

impl Fixture {
    pub fn new(fingerprint: Fingerprint, request: Request) -> Fixture {
        let statuses = fingerprint.provider.with_payload(&request, |view| {
            let is_status = |key: &[u8]| key.ends_with(b"status") || key == b"state";
            let values = view.body.into_iter().flat_map(scalars).filter(|value| is_status(value.key()));
            quick_hash(values.map(|value| value.bytes()).unique().collect_vec())
        });
        Fixture { fingerprint, request, statuses }
    }

    /// The number of its delivery in the evidence, which no other fixture has.
    pub(super) fn id(&self) -> u32 {
        self.fingerprint.n
    }

    pub fn topic(&self) -> Option<&str> {
        self.fingerprint.topic.as_deref()
    }

    /// The topic's noun and its verb, such as `orders` and `paid`.
    pub(super) fn noun_and_verb(&self) -> (&str, &str) {
        let topic = self.topic().unwrap_or_default();
        topic.rsplit_once(['.', '/']).or_else(|| topic.rsplit_once('_')).unwrap_or((topic, ""))
    }

    pub fn has_topic_of(&self, other: &Fixture) -> bool {
        self.fingerprint.provider == other.fingerprint.provider && self.topic() == other.topic()
    }

    /// Its file, and its place there.
    pub fn name(&self) -> String {
        self.fingerprint.place.to_string()
    }
}
