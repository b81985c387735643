//! Finds a record's fields by their names. Tables, JSON and access logs all come through here.

use std::borrow::Cow;
use std::sync::atomic::Ordering;

use strum::EnumCount;

use super::envelope::ENVELOPES;
use super::{content, numbers, path};
use crate::capture::field::{self, Field, MappedTo};
use crate::capture::options::Options;
use crate::delivery::Witness;
use crate::document::{Kind, Value};

/// Where the value is, if a field is written as an object: a time by MongoDB, Firestore or protobuf, a URL by Elastic.
const IN_OBJECTS: [(Field, &str); 2] =
    [(Field::Time, "$date.$numberLong|$date|_seconds|seconds"), (Field::Url, "full|original|path")];
const RESPONSES: [&str; 3] = ["res", "resp", "response"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Json,
    /// A value in a log's text.
    Message,
    Table,
    AccessLog,
}

pub struct Record<'d> {
    /// The best candidate for each field, with its rank: the lower, the better.
    slots: [Option<(u8, Value<'d>)>; Field::COUNT],
    /// Headers that stand as fields of their own.
    pub flat_headers: Vec<(String, Value<'d>)>,
    /// The day, where the time is in a column of its own.
    pub date: Option<Value<'d>>,
    pub origin: Origin,
    pub witness: Option<Witness>,
    pub provider: Option<&'static str>,
}

impl<'d> Record<'d> {
    pub fn empty(origin: Origin) -> Record<'d> {
        let slots = [None; Field::COUNT];
        Record { slots, flat_headers: Vec::new(), date: None, origin, witness: None, provider: None }
    }

    pub fn generic(value: Value<'d>, origin: Origin, options: &Options) -> Record<'d> {
        let mut record = Record::empty(origin);
        record.apply_mappings(value, options);
        record.collect(value, 0);
        record
    }

    pub fn apply_mappings(&mut self, value: Value<'d>, options: &Options) {
        for mapping in &options.mappings {
            let Some(found) = field::column(value, &mapping.column) else { continue };
            if !mapping.found.load(Ordering::Relaxed) {
                mapping.found.store(true, Ordering::Relaxed);
            }
            match &mapping.target {
                MappedTo::Field(field) => self.offer(*field, 0, found),
                MappedTo::Header(header) => self.flat_headers.push((header.clone(), found)),
            }
        }
    }

    fn collect(&mut self, object: Value<'d>, depth: usize) {
        let mut others = Vec::new();
        for child in object.children() {
            let name = field::normal(unprefixed(child.key()));
            let meanings = field::meanings(&name);
            for &(field, rank) in meanings.iter().filter(|(field, _)| fits(*field, child)) {
                self.offer(field, rank, child);
            }
            if child.kind() == Kind::Object
                && let [(field, rank), ..] = meanings
                && let Some((_, paths)) = IN_OBJECTS.iter().find(|(known, _)| known == field)
                && let Some(inner) = path::at(child, paths)
            {
                self.offer(*field, *rank, inner);
            }
            if name == "date" {
                self.date = Some(child);
            }
            if meanings.is_empty() || name == "request" {
                others.push((name, child));
            }
        }
        for (name, child) in others.iter().filter(|(_, child)| child.kind() == Kind::Object) {
            if RESPONSES.contains(&name.as_str()) {
                let mut response = Record::empty(self.origin);
                response.collect(*child, usize::MAX);
                for (from, to) in [
                    (Field::Status, Field::Status),
                    (Field::Headers, Field::ResponseHeaders),
                    (Field::DurationMs, Field::DurationMs),
                ] {
                    if let Some(value) = response.get(from) {
                        self.offer(to, 1, value);
                    }
                }
            } else if depth < 3
                && self.get(Field::Headers).is_none()
                && ENVELOPES.wrappers.iter().any(|wrapper| wrapper == name)
            {
                let mut inner = Record::empty(self.origin);
                inner.collect(*child, depth + 1);
                // A payload has objects of these names too, but no headers in them.
                if inner.has_headers() || (inner.get(Field::Method).is_some() && name != "data") {
                    self.absorb(inner);
                }
            }
        }
        if self.get(Field::Headers).is_none() {
            let signed = others.iter().any(|(name, _)| name == "webhooksignature");
            let spelled = others.iter().filter_map(|(_, child)| Some((header_name(&child.name(), signed)?, *child)));
            self.flat_headers
                .extend(spelled.filter(|(_, value)| value.scalar().is_some_and(|text| !matches!(text, b"" | b"-"))));
        }
    }

    fn absorb(&mut self, inner: Record<'d>) {
        for (own, other) in self.slots.iter_mut().zip(inner.slots) {
            *own = own.filter(|(rank, _)| other.is_none_or(|(better, _)| *rank < better)).or(other);
        }
        self.flat_headers.extend(inner.flat_headers);
    }

    pub fn offer(&mut self, field: Field, rank: u8, value: Value<'d>) {
        let slot = &mut self.slots[field as usize];
        if value.kind() != Kind::Null && slot.is_none_or(|(best, _)| rank < best) {
            *slot = Some((rank, value));
        }
    }

    pub fn get(&self, field: Field) -> Option<Value<'d>> {
        self.slots[field as usize].map(|(_, value)| value)
    }

    pub fn bytes(&self, field: Field) -> Option<&'d [u8]> {
        self.get(field)?.scalar().map(<[u8]>::trim_ascii).filter(|text| !text.is_empty())
    }

    pub fn text(&self, field: Field) -> Option<Cow<'d, str>> {
        self.bytes(field).map(crate::text::lossy)
    }

    pub fn uses(&self, value: Value) -> bool {
        self.slots.iter().flatten().any(|(_, used)| used.key().as_ptr() == value.key().as_ptr())
    }

    pub fn has_headers(&self) -> bool {
        self.get(Field::Headers).is_some() || !self.flat_headers.is_empty()
    }

    pub fn has_body(&self) -> bool {
        self.get(Field::Body).or(self.get(Field::BodyBase64)).is_some()
    }

    pub fn is_delivery(&self) -> bool {
        let addressed = [Field::Url, Field::Method, Field::RequestLine].iter().any(|field| self.get(*field).is_some());
        // One field that looks like a header, such as a customer's user agent, makes no request.
        let flat = self
            .flat_headers
            .iter()
            .any(|(name, _)| addressed || !name.eq_ignore_ascii_case("user-agent") && !name.starts_with("content-"));
        let is_body = |(rank, body): (u8, Value)| {
            rank == 0 || body.key().eq_ignore_ascii_case(b"body") || content::field(body) == Some(Field::Body)
        };
        self.get(Field::Headers).or(self.get(Field::BodyBase64)).is_some()
            || flat
            || (addressed && self.has_body())
            || self.slots[Field::Body as usize].is_some_and(is_body)
    }

    pub fn has_only_body(&self) -> bool {
        !self.has_headers() && [Field::Time, Field::Url, Field::Status].iter().all(|field| self.get(*field).is_none())
    }

    /// Whether its "body" is just words, since some loggers call their message `body`.
    pub fn is_only_text(&self) -> bool {
        let is_text = |body| content::field(body) != Some(Field::Body);
        !self.has_headers() && self.get(Field::Url).is_none() && self.get(Field::Body).is_some_and(is_text)
    }

    /// Whether the record may itself be a payload, since some payloads have a member called `payload` or `body`.
    pub fn may_be_payload(&self) -> bool {
        let is_plain = |body: Value| body.is_container() || content::field(body).is_none();
        let is_bare = self.origin == Origin::Json && !self.has_headers() && self.get(Field::Method).is_none();
        is_bare && self.get(Field::Body).is_some_and(is_plain)
    }
}

/// Makes `method` of `http.request.method`, which flat loggers write where others nest.
pub fn unprefixed(name: &[u8]) -> &[u8] {
    let name = name.strip_prefix(b"http.").unwrap_or(name);
    ["req.", "request.", "res."].iter().find_map(|prefix| name.strip_prefix(prefix.as_bytes())).unwrap_or(name)
}

/// Whether a value can be this field, for names that mean different things in different places.
fn fits(field: Field, value: Value) -> bool {
    let text = value.bytes();
    match field {
        Field::Headers | Field::ResponseHeaders | Field::Body | Field::Query | Field::Error => true,
        _ if value.is_container() => false,
        Field::Status => {
            numbers::status(text).is_some()
                || (value.key().len() > b"status".len() && (text == b"0" || value.key().starts_with(b"response")))
        }
        Field::RequestLine => crate::text::contains(text, " HTTP/"),
        Field::DurationS => numbers::number(text).is_some_and(|seconds| seconds < 30_000.0),
        Field::Time => text.len() > 7 || numbers::number(text).is_none_or(|number| number >= 30_000.0),
        _ => true,
    }
}

/// The header that a field's name spells, if it spells one.
fn header_name(name: &str, standard_webhooks: bool) -> Option<String> {
    const OWN_PREFIXES: [&str; 4] = ["http-", "headers.", "header.", "header-"];
    const STARTS: [&str; 9] = [
        "x-",
        "svix-",
        "paypal-transmission-",
        "paypal-cert",
        "paypal-auth",
        "square-retry",
        "square-subscription-id",
        "i-twilio-",
        "shopify-hmac",
    ];
    const WHOLE: [&str; 11] = [
        "user-agent",
        "content-type",
        "content-length",
        "content-encoding",
        "stripe-signature",
        "paddle-signature",
        "linear-signature",
        "linear-delivery",
        "asaas-access-token",
        "hmacsignature",
        "square-environment",
    ];
    let name = name.trim().to_ascii_lowercase().replace(['_', ' '], "-");
    if name == "useragent" {
        return Some("user-agent".to_owned());
    }
    if let Some(header) = OWN_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix)) {
        return if header != "version" { Some(header.to_owned()) } else { None };
    }
    // By itself, a column called webhook_id is more likely the application's own.
    let standard =
        standard_webhooks && ["webhook-id", "webhook-timestamp", "webhook-signature"].contains(&name.as_str());
    if standard || WHOLE.contains(&name.as_str()) || STARTS.iter().any(|start| name.starts_with(start)) {
        Some(name)
    } else {
        None
    }
}
