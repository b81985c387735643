//! A fingerprint as the ledger holds it: a row of its own, and an origin that it shares with others.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::database::{Cell, FromCell, Row, cells, damaged, word};
use crate::delivery::{Answer, Arrival, Place, Spot, Text};
use crate::identity::{BodyHash, Element, Fingerprint, Payment, Sameness, Signature};
use crate::provider::Providers;
use crate::receiver::Receiver;
use crate::shared_text::SharedText;
use crate::spool::Slot;
use crate::time::{Time, TimeResolution};

pub const COLUMNS: usize = 21;

/// A query for deliveries, as [`DeliveryReader`] takes them.
macro_rules! select {
    (by hash $order:literal) => {
        select!(
            "JOIN (SELECT owner FROM hashes WHERE hash = ?1 UNION ALL SELECT owner FROM recent_hashes WHERE hash = ?1 ",
            $order,
            ") listed ON owner = id"
        )
    };
    ($($rest:literal),+) => {
        concat!("SELECT d.*, o.* FROM deliveries d JOIN origins o ON o.origin = d.origin ", $($rest),+)
    };
}
pub(super) use select;

fn sameness_word(sameness: Sameness) -> &'static str {
    match sameness {
        Sameness::Event(_) => "event",
        Sameness::Snapshot => "snapshot",
        Sameness::Request(_) => "request",
        Sameness::Opaque => "opaque",
    }
}

fn read_sameness(word: &str, hash: Option<u64>) -> Result<Sameness> {
    match (word, hash) {
        ("event", Some(hash)) => Ok(Sameness::Event(hash)),
        ("snapshot", _) => Ok(Sameness::Snapshot),
        ("request", hash) => Ok(Sameness::Request(hash)),
        ("opaque", _) => Ok(Sameness::Opaque),
        _ => Err(damaged()),
    }
}

/// An element of a batch, as JSON. The names of its fields are a released format.
#[derive(Serialize, Deserialize)]
struct StoredElement {
    source: Option<SharedText>,
    registration: Option<SharedText>,
    event: Option<Text>,
    topic: Option<SharedText>,
    kind: Option<SharedText>,
    resource: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    property: Option<SharedText>,
    modified: Option<i64>,
    sameness: Text,
    change_hash: Option<u64>,
    content: u64,
    sha256: Option<String>,
    #[serde(default)]
    marked_retry: bool,
    paid_order: Option<Text>,
    amount: Option<Text>,
}

pub fn stored_elements(d: &Fingerprint) -> Option<String> {
    let stored = |own: &Element| StoredElement {
        source: own.source.clone(),
        registration: own.registration.clone(),
        event: own.event.clone(),
        topic: own.topic.clone(),
        kind: own.kind.clone(),
        resource: own.resource.clone(),
        property: own.property.clone(),
        modified: own.modified.map(|time| time.0),
        sameness: sameness_word(own.sameness).into(),
        change_hash: own.sameness.id(),
        content: own.content,
        sha256: own.sha256.map(hex::encode),
        marked_retry: own.marked_retry,
        paid_order: own.payment.as_ref().map(|payment| payment.order.clone()),
        amount: own.payment.as_ref().and_then(|payment| payment.amount.clone()),
    };
    let elements: Vec<StoredElement> = d.elements.iter().map(stored).collect();
    (!elements.is_empty()).then(|| serde_json::to_string(&elements).expect("they are only texts and numbers"))
}

pub fn read_elements(json: Option<&str>) -> Result<Box<[Element]>> {
    let Some(json) = json else { return Ok(Box::default()) };
    let element = |stored: StoredElement| {
        Ok(Element {
            source: stored.source,
            registration: stored.registration,
            event: stored.event,
            topic: stored.topic,
            kind: stored.kind,
            resource: stored.resource,
            property: stored.property,
            modified: stored.modified.map(Time),
            sameness: read_sameness(&stored.sameness, stored.change_hash)?,
            content: stored.content,
            sha256: stored.sha256.map(hex::FromHex::from_hex).transpose().map_err(|_| damaged())?,
            marked_retry: stored.marked_retry,
            payment: stored.paid_order.map(|order| Payment { order, amount: stored.amount }.into()),
        })
    };
    serde_json::from_str::<Vec<StoredElement>>(json).map_err(|_| damaged())?.into_iter().map(element).collect()
}

pub fn own_cells<'a>(
    d: &'a Fingerprint,
    origin: i64,
    subject: &'a str,
    elements: Option<&'a str>,
    now: Time,
) -> [Cell<'a>; COLUMNS] {
    let (line, record) = match d.place.spot {
        Spot::Whole => (None, None),
        Spot::Line(line) => (Some(line), None),
        Spot::Record(record) => (None, Some(record)),
    };
    cells![
        origin,
        d.row,
        subject,
        d.order,
        d.delivery.as_deref(),
        d.event.as_deref(),
        d.modified,
        d.sameness.id(),
        d.content,
        d.body_sha256().map(|hash| &hash[..]),
        d.signature.digest,
        d.payment.as_ref().map(|payment| payment.order.as_str()),
        d.payment.as_ref().and_then(|payment| payment.amount.as_deref()),
        d.at(),
        d.answer.duration.map(|duration| duration.as_micros() as u64),
        line,
        record,
        d.slot.map(|slot| slot.block),
        d.slot.map(|slot| slot.index),
        now,
        elements,
    ]
}

/// All but the origin's number. `topic` is the delivery's, or that of one of its elements.
pub fn origin_cells<'a>(d: &'a Fingerprint, topic: Option<&'a str>) -> [Cell<'a>; 26] {
    cells![
        d.provider.name.as_str(),
        word(d.role),
        d.source.as_deref(),
        d.test,
        d.registration.as_deref(),
        d.receiver.as_str(),
        topic,
        d.kind.as_deref(),
        d.resource.is_some(),
        sameness_word(d.sameness),
        word(d.body),
        word(d.signature.verdict),
        d.signature.secret.as_deref(),
        d.signature.cause.map(word),
        d.marked_retry,
        d.arrival.map(|arrival| arrival.resolution as i64),
        d.arrival.map(|arrival| arrival.at_end),
        d.answer.status,
        d.answer.retry_after,
        d.answer.failure.map(word),
        word(d.witness),
        &*d.place.file,
        d.ambiguous,
        d.retry_reason.as_deref().map(Text::as_str),
        d.forward.map(word),
        d.property.as_deref(),
    ]
}

pub struct DeliveryReader<'p> {
    providers: &'p Providers,
    /// Shared by the rows of one file.
    file: Arc<str>,
    /// That of the last row, which most often is the next one's too.
    receiver: Receiver,
}

impl<'p> DeliveryReader<'p> {
    pub fn new(providers: &'p Providers) -> DeliveryReader<'p> {
        DeliveryReader { providers, file: Arc::default(), receiver: Receiver::default() }
    }

    /// A delivery's columns, and then its origin's, in the order of the tables.
    pub fn read(&mut self, row: &mut Row) -> Result<Fingerprint> {
        let (_origin, id, subject, order) = (row.cell(), row.next()?, row.next::<Text>()?, row.next()?);
        let (delivery, event, modified, change_hash) = (row.next()?, row.next()?, row.next()?, row.next()?);
        let (content, sha256, digest) = (row.next()?, row.next::<Option<[u8; 32]>>()?, row.next()?);
        let (paid_order, amount) = (row.next::<Option<Text>>()?, row.next()?);
        let (at, duration) = (row.next::<Option<Time>>()?, row.next::<Option<u64>>()?);
        let (line, record) = (row.next::<Option<u32>>()?, row.next::<Option<u32>>()?);
        let (block, index, _stored_at) = (row.next::<Option<i64>>()?, row.next()?, row.cell());
        let (elements, _origin) = (read_elements(row.optional_text()?)?, row.cell());
        Ok(Fingerprint {
            provider: self.providers.find_or_blank(row.text()?),
            role: row.word()?,
            source: row.next()?,
            test: row.next()?,
            registration: row.next()?,
            receiver: self.receiver(row.text()?),
            url: None,
            topic: row.next()?,
            kind: row.next()?,
            resource: row.next::<bool>()?.then_some(subject),
            sameness: read_sameness(row.text()?, change_hash)?,
            body: row.word()?,
            signature: Signature { verdict: row.word()?, secret: row.next()?, cause: row.optional_word()?, digest },
            marked_retry: row.next()?,
            arrival: match (at, row.next()?, row.next()?) {
                (Some(at), Some(resolution), Some(at_end)) => Some(Arrival { at, resolution, at_end }),
                _ => None,
            },
            answer: Answer {
                status: row.next()?,
                retry_after: row.next()?,
                failure: row.optional_word()?,
                duration: duration.map(Duration::from_micros),
            },
            witness: row.word()?,
            place: Place {
                file: self.file(row.text()?),
                spot: line.map(Spot::Line).or(record.map(Spot::Record)).unwrap_or_default(),
            },
            ambiguous: row.next()?,
            retry_reason: row.next::<Option<Text>>()?.map(Box::new),
            forward: row.optional_word()?,
            property: row.next()?,
            delivery,
            event,
            modified,
            content,
            order,
            body_hash: sha256.map(BodyHash::Sha256),
            payment: paid_order.map(|order| Payment { order, amount }.into()),
            slot: block.zip(index).map(|(block, index)| Slot { block, index }),
            details: None,
            elements,
            element: 0,
            element_sha256: None,
            row: Some(id),
            n: 0,
            ruling: None,
            given: None,
            improved: false,
        })
    }

    fn receiver(&mut self, text: &str) -> Receiver {
        if self.receiver.as_str() != text {
            self.receiver = Receiver::stored(text.into());
        }
        self.receiver.clone()
    }

    fn file(&mut self, name: &str) -> Arc<str> {
        if *self.file != *name {
            self.file = name.into();
        }
        self.file.clone()
    }
}

impl FromCell for [u8; 32] {
    fn from_cell(cell: Cell) -> Option<Self> {
        if let Cell::Blob(bytes) = cell { bytes.try_into().ok() } else { None }
    }
}

impl FromCell for TimeResolution {
    fn from_cell(cell: Cell) -> Option<Self> {
        TimeResolution::from_repr(u16::from_cell(cell)?.try_into().ok()?)
    }
}
