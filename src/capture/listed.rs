//! What evidence holds besides deliveries.

use std::hash::{BuildHasher, Hash};

use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use crate::delivery::{Place, Text};
use crate::time::Time;

/// An entry of a provider's list of webhooks. Some lists hold secrets, which are never read.
#[derive(Clone, Debug)]
pub struct Registration {
    pub provider: Text,
    pub id: Text,
    pub name: Option<Text>,
    pub url: String,
    /// `*` stands for any text.
    pub topics: Vec<Text>,
    /// `None` where the list has lost the column that would say.
    pub active: Option<bool>,
    /// `None` if it is active, or its list says no more than that it is not.
    pub off: Option<SwitchedOff>,
    /// The host of the shop that listed it.
    pub source: Option<Text>,
    /// Registrations of different scopes, such as live and test, never get the same event. Several scopes are separated
    /// by line feeds.
    pub scope: Text,
    /// Its filter, where it gets only some events of its topics, or some of their fields.
    pub narrowing: Option<Text>,
    pub failures: Option<u32>,
    /// The latest time at which it is known to have been as listed: when it was pulled, or else when any entry of its
    /// list was last changed.
    pub known_at: Option<Time>,
    pub list: ListId,
    pub place: Place,
}

/// Equal for entries that are known to have held at one time, since just the same lists show them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ListId(pub u64);

impl ListId {
    /// Another build may give another id. That is safe to store, since unequal ids only make a finding less sure.
    pub fn of(content: impl Hash) -> ListId {
        ListId(Xxh3DefaultBuilder::new().hash_one(content))
    }
}

impl Registration {
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.scope.split('\n')
    }

    pub fn shares_scope(&self, other: &Registration) -> bool {
        self.scopes().any(|own| other.scopes().any(|theirs| own == theirs))
    }

    pub fn shop(&self) -> Option<&str> {
        self.source.as_deref().map(crate::receiver::bare_source)
    }
}

/// What a list says of a registration that is not sending.
#[derive(Clone, Debug)]
pub struct SwitchedOff {
    /// The list's own word, such as `paused` or `disabled`.
    pub status: Text,
    /// When the registration was last changed, and so the latest that it can have stopped.
    pub by: Option<Time>,
}

#[derive(Clone, Debug, Default)]
pub struct Effect {
    /// An operation's key, or an event id.
    pub key: Option<Text>,
    pub resource: Option<Text>,
    pub external_id: Option<Text>,
    pub at: Option<Time>,
    /// `Some(false)` for a pending or failed row, which still shows what period the table covers. `None` for a status
    /// that could mean either, such as "processing" or "cancelled".
    pub done: Option<bool>,
    /// Not done, but it may yet be.
    pub pending: bool,
}

/// A delivery that a provider's queue has made.
#[derive(Clone, Debug)]
pub struct QueueRow {
    pub provider: &'static str,
    /// Rows run in the order of their ids.
    pub id: u64,
    pub registration: Text,
    /// `None` where the row is about something that has no id.
    pub resource: Option<Text>,
    pub time: QueueTime,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueueTime {
    /// The second in which the attempt ended.
    Ended(Time),
    /// When the attempt was scheduled. It may have been made later.
    Due(Time),
}

impl QueueTime {
    pub fn at(self) -> Time {
        let (QueueTime::Ended(time) | QueueTime::Due(time)) = self;
        time
    }
}
