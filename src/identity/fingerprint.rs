//! A delivery's identities, body hash and signature verdict: all that is kept of it in memory.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};

use itertools::Either;
use sha2::{Digest, Sha256};
use smallvec::SmallVec;
use strum::{EnumString, IntoStaticStr};

use super::{Details, Ruling};
use crate::delivery::{Answer, Arrival, Fidelity, Forward, Place, Request, Text, Witness};
use crate::document::glob;
use crate::provider::{Cause, Names, Provider, Providers, Verdict};
use crate::receiver::{Receiver, bare_source};
use crate::shared_text::SharedText;
use crate::spool::Slot;
use crate::time::Time;

#[derive(Clone, Debug, PartialEq)]
pub struct Fingerprint {
    /// The delivery's number, from 1.
    pub n: u32,
    pub provider: &'static Provider,
    pub role: Role,
    pub source: Option<SharedText>,
    pub test: bool,
    pub registration: Option<SharedText>,
    pub receiver: Receiver,
    /// The URL as the request spelled it, if that differs from [`Receiver::url`]. It may hold a credential.
    pub url: Option<SharedText>,
    pub delivery: Option<Text>,
    pub event: Option<Text>,
    pub topic: Option<SharedText>,
    /// The kind of resource, which tells order 12 from product 12.
    pub kind: Option<SharedText>,
    pub resource: Option<Text>,
    /// The one property of its resource that it sets, for a provider whose events each carry one.
    pub property: Option<SharedText>,
    pub modified: Option<Time>,
    pub sameness: Sameness,
    /// A hash of what the body says, less its volatile parts.
    pub content: u64,
    pub body: Fidelity,
    pub body_hash: Option<BodyHash>,
    pub signature: Signature,
    /// The provider marks it as a later attempt.
    pub marked_retry: bool,
    /// The provider's own word for why it tried again.
    pub retry_reason: Option<Box<Text>>,
    pub payment: Option<Box<Payment>>,
    pub details: Option<Box<Details>>,
    /// For a batch, what tells each of its changes apart. Empty for a delivery that carries one.
    pub elements: Box<[Element]>,
    /// For an element of a batch, its place in the batch, from 1. Otherwise 0.
    pub element: u32,
    /// For an element, the SHA-256 of the body with that element alone. `body_hash` is that of the whole batch.
    pub element_sha256: Option<Box<[u8; 32]>>,
    /// `None` where no rules were applied.
    pub ruling: Option<Box<Ruling>>,

    pub arrival: Option<Arrival>,
    /// The time that deliveries are sorted by. It is the arrival, moved by microseconds to keep ties in order. With no
    /// arrival, it is that of the delivery written before; for a pulled state, when it was pulled.
    pub order: Time,
    pub answer: Answer,
    pub witness: Witness,
    /// `None` unless it came through the provider's forwarding tool, such as `stripe listen`.
    pub forward: Option<Forward>,
    pub place: Place,
    /// Another capture holds a request that may or may not be this one.
    pub ambiguous: bool,

    pub slot: Option<Slot>,
    /// Its row in a ledger.
    pub row: Option<i64>,
    /// The signature's verdict under this run's secrets. `None` if the delivery is not part of this run's input, and
    /// was only loaded from the ledger for context.
    pub given: Option<Verdict>,
    /// It has gained something that its row in the ledger lacks, so the row must be written again.
    pub improved: bool,
}

/// The identities of one element of a batch.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    pub source: Option<SharedText>,
    pub registration: Option<SharedText>,
    pub event: Option<Text>,
    pub topic: Option<SharedText>,
    pub kind: Option<SharedText>,
    pub resource: Option<Text>,
    pub property: Option<SharedText>,
    pub modified: Option<Time>,
    pub sameness: Sameness,
    pub content: u64,
    /// The hash of the body with this element alone. A ledger may lack it.
    pub sha256: Option<[u8; 32]>,
    pub marked_retry: bool,
    pub payment: Option<Box<Payment>>,
}

/// A hash of the body's bytes. One run uses one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BodyHash {
    Sha256([u8; 32]),
    /// Much faster, for a run that only compares bodies, and neither shows nor stores their hashes.
    Xxh3([u8; 16]),
}

impl BodyHash {
    pub fn sha256(body: &[u8]) -> BodyHash {
        BodyHash::Sha256(Sha256::digest(body).into())
    }

    pub fn xxh3(body: &[u8]) -> BodyHash {
        BodyHash::Xxh3(xxhash_rust::xxh3::xxh3_128(body).to_le_bytes())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Event,
    Ping,
    ApiError,
    /// The sender logged it, but had no registration to send it to.
    Unsent,
    /// Ordinary traffic in an access log.
    Other,
}

/// What decides whether two deliveries are one change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sameness {
    /// A hash of the event id, or of a batch's set of them.
    Event(u64),
    Snapshot,
    /// Each request is a change, unless it has an id that a resend repeats. This is the hash of that id.
    Request(Option<u64>),
    /// There is neither a whole body nor an event id to go by.
    Opaque,
}

impl Sameness {
    /// The hash of the id that names the change, if one does.
    pub fn id(self) -> Option<u64> {
        match self {
            Sameness::Event(hash) | Sameness::Request(Some(hash)) => Some(hash),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signature {
    pub verdict: Verdict,
    /// The name of the secret that matched.
    pub secret: Option<SharedText>,
    pub cause: Option<Cause>,
    pub digest: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Payment {
    pub order: Text,
    pub amount: Option<Text>,
}

/// A registration, as closely as the evidence can name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sender<'a> {
    pub provider: &'a str,
    pub source: Option<&'a str>,
    pub registration: Option<&'a str>,
    pub receiver: &'a Receiver,
}

/// A hash for use within this process. It is not stable between builds, so it must never be stored.
pub fn quick_hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

impl Fingerprint {
    pub fn body_sha256(&self) -> Option<&[u8; 32]> {
        if let Some(BodyHash::Sha256(hash)) = &self.body_hash { Some(hash) } else { None }
    }

    /// The SHA-256 of [`Fingerprint::own_part`] of its body.
    pub fn own_sha256(&self) -> Option<&[u8; 32]> {
        self.element_sha256.as_deref().or(self.body_sha256())
    }

    pub fn at(&self) -> Option<Time> {
        self.arrival.map(|arrival| arrival.at)
    }

    /// How far apart two deliveries arrived, if both times are known.
    pub fn gap(&self, other: &Fingerprint) -> Option<std::time::Duration> {
        Some(self.at()?.distance(other.at()?))
    }

    /// The receiver's URL, as the request spelled it. It may hold a credential.
    pub fn address(&self) -> String {
        self.url.as_deref().map_or_else(|| self.receiver.url(), str::to_owned)
    }

    pub fn shop(&self) -> Option<&str> {
        self.source.as_deref().map(bare_source)
    }

    /// Provider, mode and source: the space within which ids and keys are unique.
    pub fn scope(&self) -> String {
        self.scope_with(self.shop())
    }

    pub fn scope_with(&self, shop: Option<&str>) -> String {
        let mode = if self.test { "test" } else { "live" };
        [&self.provider.name, mode, shop.unwrap_or_default()].join(" ")
    }

    pub fn sender(&self) -> Sender<'_> {
        Sender {
            provider: &self.provider.name,
            source: if self.provider.always_names_source() { self.shop() } else { None },
            registration: self.registration.as_deref(),
            receiver: &self.receiver,
        }
    }

    pub fn names(&self) -> Names<'_> {
        Names {
            source: self.source.as_deref(),
            registration: self.registration.as_deref(),
            delivery: self.delivery.as_deref(),
            event: self.event.as_deref(),
            topic: self.topic.as_deref(),
        }
    }

    /// Whether the two came through different registrations, as far as ids and addresses show.
    pub fn other_registration(&self, other: &Fingerprint) -> bool {
        match (&self.registration, &other.registration) {
            (Some(mine), Some(theirs)) => mine != theirs,
            // `listen` may forward to the other's receiver, so their addresses differing proves nothing.
            _ if (self.witness == Witness::Listener) != (other.witness == Witness::Listener) => false,
            _ => self.receiver.is_known() && other.receiver.is_known() && self.receiver != other.receiver,
        }
    }

    /// Same registration, delivery id and bytes.
    pub fn is_identical(&self, other: &Fingerprint) -> bool {
        let same_bytes = match (self.body, other.body) {
            (Fidelity::Exact, Fidelity::Exact) => self.body_hash == other.body_hash,
            (a, b) if a.is_whole() && b.is_whole() => (self.content, self.modified) == (other.content, other.modified),
            _ => self.signature.digest.is_some() && self.signature.digest == other.signature.digest,
        };
        same_bytes && self.delivery == other.delivery && !self.other_registration(other)
    }

    /// A sort key that puts the best preserved and verified copy first.
    pub fn quality(&self) -> impl Ord + use<> {
        let verdict = self.signature.verdict;
        (
            verdict == Verdict::Invalid,
            self.body,
            self.slot.is_none(),
            self.is_listed(),
            !verdict.is_genuine(),
            self.registration.is_none(),
        )
    }

    /// Whether it gives the whole state of its resource, so that an older one must not follow it.
    pub fn carries_state(&self) -> bool {
        let is_state = |topic: &SharedText| self.provider.is_state_topic(topic);
        self.sameness == Sameness::Snapshot || (self.resource.is_some() && self.topic.as_ref().is_some_and(is_state))
    }

    /// Its content hash, where that is needed to tell changes apart: the provider gives several resources one event id
    /// (Shopify), and no resource is known.
    pub fn distinguishing_content(&self) -> Option<u64> {
        let is_shared = self.provider.identity.event_spans_resources && matches!(self.sameness, Sameness::Event(_));
        if is_shared && self.resource.is_none() { Some(self.content) } else { None }
    }

    /// Whether it carries several changes. Its own topic, resource and the like are then those of one element.
    pub fn is_batch(&self) -> bool {
        !self.elements.is_empty()
    }

    /// A fingerprint for each change that it carries: itself, or each element of a batch.
    pub fn into_elements(mut self) -> SmallVec<[Fingerprint; 1]> {
        let elements = std::mem::take(&mut self.elements);
        if elements.is_empty() {
            return [self].into();
        }
        // An element that was stored without its hash still needs one that no other element has.
        let by_place = |element: u32| {
            Some(Sha256::new_with_prefix(self.body_sha256()?).chain_update(element.to_le_bytes()).finalize().into())
        };
        let one = |(own, element): (Element, u32)| Fingerprint {
            source: own.source,
            registration: own.registration.or_else(|| self.registration.clone()),
            event: own.event,
            topic: own.topic,
            kind: own.kind,
            resource: own.resource,
            property: own.property,
            modified: own.modified,
            sameness: own.sameness,
            content: own.content,
            marked_retry: own.marked_retry,
            payment: own.payment,
            element,
            element_sha256: own.sha256.or_else(|| by_place(element)).map(Box::new),
            // Spacing the elements a microsecond apart keeps them in the batch's order.
            order: Time(self.order.0 + i64::from(element)),
            ruling: None,
            ..self.clone()
        };
        elements.into_iter().zip(1u32..).map(one).collect()
    }

    /// As [`Fingerprint::into_elements`], copying nothing unless it is a batch.
    pub fn each_element(&self) -> impl Iterator<Item = Cow<'_, Fingerprint>> {
        if !self.is_batch() {
            return Either::Left(std::iter::once(Cow::Borrowed(self)));
        }
        Either::Right(Box::new(self.clone().into_elements().into_iter().map(Cow::Owned)))
    }

    /// The orders that it, or any of its elements, has a payment for.
    pub fn paid_orders(&self) -> impl Iterator<Item = &Text> {
        let payments = self.payment.iter().chain(self.elements.iter().filter_map(|element| element.payment.as_ref()));
        payments.map(|payment| &payment.order)
    }

    /// For an element of a batch, cuts the batch's `request` down to that element. Otherwise returns it as it is.
    pub fn own_part(&self, mut request: Request) -> Request {
        if self.element > 0 {
            self.provider.narrow(&mut request, &[self.element]);
        }
        request
    }

    /// Whether its topic undoes another, as a deletion does a restore.
    pub fn is_toggle(&self) -> bool {
        let mut toggles = self.provider.snapshots.iter().flat_map(|snapshots| &snapshots.toggles);
        self.topic.as_ref().is_some_and(|topic| toggles.any(|toggle| glob(toggle.as_bytes(), topic.as_bytes())))
    }

    pub fn lacks_source(&self) -> bool {
        self.role == Role::Event && self.source.is_none() && self.provider.always_names_source()
    }

    pub fn lacks_topic(&self) -> bool {
        self.role == Role::Event && self.topic.is_none() && !self.provider.identity.topic.0.is_empty()
    }

    /// How many of its source, topic and event id the evidence has lost. An unknown provider counts as worse than all.
    pub fn lacking(&self) -> usize {
        let event = matches!(self.sameness, Sameness::Request(_)) && !self.provider.identity.event.0.is_empty();
        let lacks = [self.lacks_source(), self.lacks_topic(), event];
        if self.provider == Providers::unknown() {
            lacks.len() + 1
        } else {
            lacks.into_iter().filter(|lacks| *lacks).count()
        }
    }

    /// The text by which the ledger indexes it, and finds related deliveries: its resource's id, or else `#` and a
    /// hash.
    pub fn subject(&self) -> Text {
        match (&self.resource, self.sameness) {
            (Some(resource), _) => resource.clone(),
            (None, Sameness::Event(hash)) => compact_str::format_compact!("#{hash:016x}"),
            (None, Sameness::Opaque) => {
                let request = self.signature.digest.unwrap_or(self.order.0 as u64);
                compact_str::format_compact!("#{request:016x}")
            }
            (None, _) => self.content_subject(),
        }
    }

    /// The subject of a delivery that names neither a resource nor an event.
    pub fn content_subject(&self) -> Text {
        compact_str::format_compact!("#{:016x}", self.content)
    }

    /// `order`, or `resource` where the provider does not say.
    pub fn noun(&self) -> String {
        let (Some(kind), Some(_)) = (&self.kind, &self.resource) else { return "resource".to_owned() };
        let singular = kind.strip_suffix('s').filter(|stem| !stem.ends_with(['s', 'u'])).unwrap_or(kind);
        singular.replace(['_', '.'], " ").to_lowercase()
    }
}
