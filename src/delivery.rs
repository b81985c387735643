//! One HTTP request as the evidence holds it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use crate::time::{Time, TimeResolution};

/// Short text, such as an id. It stays off the heap up to 24 bytes.
pub type Text = CompactString;

/// GitHub, the most generous provider, allows 25 MB.
pub const MAX_BODY: usize = 32 << 20;
pub const MAX_HEADERS: usize = 256;
pub const MAX_HEADER_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, Default)]
pub struct Delivery {
    pub request: Request,
    pub arrival: Option<Arrival>,
    pub answer: Answer,
    pub witness: Witness,
    pub place: Place,
    pub stated: Option<Box<Stated>>,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: Text,
    /// Absolute where the evidence names a host; empty where it has no path either.
    pub url: String,
    pub headers: Headers,
    /// The evidence keeps only some headers, so a missing one proves nothing.
    pub partial_headers: bool,
    /// Without chunking or gzip.
    pub body: Bytes,
    pub fidelity: Fidelity,
    /// The body as it travelled, kept only while it may be what was signed.
    pub compressed: Option<Bytes>,
}

impl Request {
    pub fn query(&self) -> &str {
        self.url.split_once('?').map_or("", |(_, query)| query)
    }
}

/// How far the evidence preserves a body, best first.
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
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Fidelity {
    Exact,
    Rewritten,
    Truncated,
    #[default]
    Absent,
}

impl Fidelity {
    pub fn is_whole(self) -> bool {
        self <= Fidelity::Rewritten
    }
}

/// Names and values in the order captured, in one allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Headers {
    text: String,
    lengths: Vec<(u32, u32)>,
}

impl Headers {
    pub fn with_capacity(bytes: usize) -> Headers {
        Headers { text: String::with_capacity(bytes), lengths: Vec::with_capacity(16) }
    }

    /// The names and values run together, and the length of each.
    pub fn packed(&self) -> (&str, &[(u32, u32)]) {
        (&self.text, &self.lengths)
    }

    pub fn from_packed(text: String, lengths: Vec<(u32, u32)>) -> Headers {
        Headers { text, lengths }
    }

    pub fn push(&mut self, name: &str, value: &str) {
        let value = value.trim_ascii();
        self.text.push_str(name);
        self.text.push_str(value);
        self.lengths.push((name.len() as u32, value.len() as u32));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.lengths.iter().scan(self.text.as_str(), |rest, &(name, value)| {
            let (name, after) = rest.split_at_checked(name as usize)?;
            let (value, after) = after.split_at_checked(value as usize)?;
            *rest = after;
            Some((name, value))
        })
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        let mut start = 0;
        self.lengths.iter().filter_map(move |&(name_length, value_length)| {
            let (at, middle) = (start, start + name_length as usize);
            start = middle + value_length as usize;
            let found = name_length as usize == name.len()
                && self.text.as_bytes().get(at..middle)?.eq_ignore_ascii_case(name.as_bytes());
            if found { self.text.get(middle..start) } else { None }
        })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    /// Replaces every header of this name with one, in the place of the first.
    pub fn set(&mut self, name: &str, value: &str) {
        let mut value = Some(value);
        let replaced = self.iter().filter_map(|(other, old)| {
            if other.eq_ignore_ascii_case(name) { Some((other, value.take()?)) } else { Some((other, old)) }
        });
        *self = replaced.collect();
        if let Some(value) = value {
            self.push(name, value);
        }
    }

    pub fn remove(&mut self, name: &str) {
        if self.get(name).is_some() {
            *self = self.iter().filter(|(other, _)| !other.eq_ignore_ascii_case(name)).collect();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lengths.is_empty()
    }

    pub fn within_limits(&self) -> bool {
        self.lengths.len() <= MAX_HEADERS && self.text.len() <= MAX_HEADER_BYTES
    }
}

impl<N: AsRef<str>, V: AsRef<str>> FromIterator<(N, V)> for Headers {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Headers {
        let mut headers = Headers::with_capacity(512);
        for (name, value) in pairs {
            headers.push(name.as_ref(), value.as_ref());
        }
        headers
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrival {
    pub at: Time,
    pub resolution: TimeResolution,
    /// Logs of nginx and WooCommerce note when a request ended, not when it began.
    pub at_end: bool,
}

impl Arrival {
    pub fn exactly(at: Time) -> Arrival {
        Arrival { at, resolution: TimeResolution::Fine, at_end: false }
    }

    /// The earliest and the latest time at which the request can have begun.
    pub fn start(self, answer: &Answer) -> (Time, Time) {
        let before = if self.at_end { answer.duration.unwrap_or_default() } else { Duration::ZERO };
        let earliest = self.at.minus(before);
        (earliest, earliest.plus(self.resolution.step()))
    }
}

/// What the receiver did with a request, as far as the evidence says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Answer {
    pub status: Option<u16>,
    pub retry_after: bool,
    pub duration: Option<Duration>,
    pub failure: Option<Failure>,
}

impl Answer {
    pub fn is_known(&self) -> bool {
        self.status.is_some() || self.known_failure().is_some()
    }

    pub fn known_failure(&self) -> Option<Failure> {
        self.failure.filter(|failure| *failure != Failure::Unrecorded)
    }

    pub fn acknowledged(&self) -> bool {
        matches!(self.status, Some(200..300))
    }

    /// The receiver answered with a success, and logged an error about the same request.
    pub fn is_belied(&self) -> bool {
        self.acknowledged() && self.failure == Some(Failure::Errored)
    }

    /// After a server error or a timeout, the work may still have been done.
    pub fn leaves_doubt(&self) -> bool {
        self.status.map_or(self.failure != Some(Failure::Unreachable), |status| status >= 499)
    }

    pub fn is_redirect(&self) -> bool {
        matches!(self.status, Some(300..400))
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.status, self.known_failure()) {
            (Some(status), _) => status.fmt(f),
            (None, Some(failure)) => failure.fmt(f),
            (None, None) => f.write_str("-"),
        }
    }
}

/// Why no answer came. The sender's own words are not kept, since they may quote the URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Failure {
    /// The request never reached the receiver.
    Unreachable,
    Timeout,
    /// The connection broke, or the evidence does not say what happened.
    Reset,
    /// The receiver's own table says that the work failed.
    Unprocessed,
    /// The receiver's own table says that the work is not done yet.
    Pending,
    /// The receiver logged an error about the event, and no answer or a success. Some of the work may have been done.
    Errored,
    /// The receiver's log shows that the request came, and not what became of it. It may well have succeeded.
    Unrecorded,
}

impl Failure {
    pub fn from_message(message: &str) -> Failure {
        const NEVER_CONNECTED: [&str; 12] = [
            "unreachable",
            "refused",
            "resolve",
            "enotfound",
            "no such host",
            "failed to connect",
            "couldn't connect",
            "could not connect",
            "certificate",
            "valid url",
            "no route",
            "blocked requests",
        ];
        let message = message.to_lowercase();
        if NEVER_CONNECTED.iter().any(|words| message.contains(words)) {
            Failure::Unreachable
        } else if ["timed out", "timeout", "timedout"].iter().any(|words| message.contains(words)) {
            Failure::Timeout
        } else {
            Failure::Reset
        }
    }
}

/// Who wrote the record.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, EnumString, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Witness {
    #[default]
    Receiver,
    Sender,
    /// `hooksleuth listen`, whose 200 says nothing about the receiver behind it.
    Listener,
    /// A provider's list of events, which does not say whether they were ever sent.
    EventList,
    /// An event that the provider says its receiver has acknowledged.
    ListedDelivered,
    /// An event that the provider says its receiver has not acknowledged.
    ListedUndelivered,
    /// An event of which the provider cannot say whether its receiver has acknowledged it.
    ListedUnsure,
    /// An event that the provider lists as delivered, although it does not try its receiver, which is switched off.
    ListedWhileOff,
    /// An event that is older than its receiver's webhook, which may have replaced another.
    ListedBeforeWebhook,
    /// An event that some receiver has not acknowledged, of several that take it.
    ListedUndeliveredSomewhere,
    /// A resource's current state, which stands for the changes that were missed. The resource's whole life
    /// lies in the outage, and this is the latest of the topics that its receiver takes.
    State,
    /// A state whose resource may predate the outage, so that the receiver may have acted on it.
    StateOfOlderResource,
    /// A state that dates from after the outage, and so may have arrived.
    StateAfterOutage,
    /// A state on a topic that must have fired, but that a later one has followed.
    StateOnEarlierTopic,
    /// A state on a topic that has been undone since, as a payment is by a cancellation.
    StateOnUndoneTopic,
}

impl Witness {
    /// Whether the record is of a provider's list of events or states, and so shows no request.
    pub fn is_listed(self) -> bool {
        !matches!(self, Witness::Receiver | Witness::Sender | Witness::Listener)
    }
}

/// What the evidence states outside the request, such as the columns of a delivery list.
#[derive(Clone, Debug, Default)]
pub struct Stated {
    pub provider: Option<Text>,
    pub registration: Option<Text>,
    pub event: Option<Text>,
    pub topic: Option<Text>,
    /// It comes from a pull whose seal matches. No field of a record can say this.
    pub sealed: bool,
    /// When the provider was asked.
    pub observed: Option<Time>,
    /// The `Location` of the answer.
    pub redirect: Option<Text>,
    pub forward: Option<Forward>,
}

/// What the log of a provider's forwarding tool says of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Forward {
    /// The tool got an event, and passed it on.
    First,
    /// It passed an event on without having got it again.
    Extra,
}

/// Where in the evidence something stands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub file: Arc<str>,
    pub spot: Spot,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spot {
    #[default]
    Whole,
    Line(u32),
    Record(u32),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.spot {
            Spot::Whole => f.write_str(&self.file),
            Spot::Line(line) => write!(f, "{}, line {line}", self.file),
            Spot::Record(record) => write!(f, "{}, record {record}", self.file),
        }
    }
}
