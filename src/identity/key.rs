//! Templates for operation keys. Values are escaped, so that different values never make the same key.

use std::fmt::{self, Write};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Fingerprint;
use crate::delivery::Text;
use crate::mask;
use crate::template::{FieldBytes, Location, Placeholder, Segment, Template, Variable, View};

/// Longer values go in as a hash, so that a key fits any database's index.
const MAX_VALUE: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct KeyTemplate(Template);

impl FromStr for KeyTemplate {
    type Err = String;

    fn from_str(text: &str) -> Result<KeyTemplate, String> {
        let template: Template = text.parse()?;
        if template.fields().next().is_none() {
            return Err(format!(
                "the key {text:?} names no field, so every change would share it; add one, such as {{resource}}"
            ));
        }
        if text.contains('%') {
            return Err(format!("the key {text:?} holds a %, which is kept for escaping values"));
        }
        template.fields().try_for_each(|field| check_location(&field.location))?;
        Ok(KeyTemplate(template))
    }
}

/// Refuses the places that exist only while a request is being signed or a batch is being read.
pub fn check_location(location: &Location) -> Result<(), String> {
    match location {
        Location::Param(_) | Location::Item(_) | Location::Variable(Variable::Timestamp | Variable::SortedForm) => {
            Err(format!("{{{location}}} can be used only in a provider's definition"))
        }
        _ => Ok(()),
    }
}

impl TryFrom<String> for KeyTemplate {
    type Error = String;

    fn try_from(text: String) -> Result<KeyTemplate, String> {
        text.parse()
    }
}

impl fmt::Display for KeyTemplate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A value from the fingerprint, or from the request where that is at hand.
pub fn look_up<'a>(fingerprint: &'a Fingerprint, view: Option<View<'a>>, location: &Location) -> FieldBytes<'a> {
    let text = |text: Option<&'a str>| text.map(|text| text.as_bytes().into());
    let owned = |text: Option<String>| text.map(|text| text.into_bytes().into());
    let Location::Variable(variable) = location else { return view?.get(location) };
    match variable {
        Variable::Provider => Some(fingerprint.provider.name.as_bytes().into()),
        Variable::Source => text(fingerprint.source.as_deref()),
        Variable::Registration => text(fingerprint.registration.as_deref()),
        Variable::Receiver => Some(fingerprint.receiver.as_str().as_bytes().into()),
        Variable::Delivery => text(fingerprint.delivery.as_deref()),
        Variable::Event => text(fingerprint.event.as_deref()),
        Variable::Topic => text(fingerprint.topic.as_deref()),
        Variable::Resource => text(fingerprint.resource.as_deref()),
        Variable::BodySha256 => owned(fingerprint.own_sha256().map(hex::encode)),
        Variable::ReceivedAt => owned(fingerprint.at().map(|at| at.to_string())),
        Variable::ResponseStatus => owned(fingerprint.answer.status.map(|status| status.to_string())),
        Variable::Signature => Some(<&str>::from(fingerprint.signature.verdict).as_bytes().into()),
        Variable::Secret => text(fingerprint.signature.secret.as_deref()),
        _ => view?.get(location),
    }
}

/// Whether the fingerprint alone has this value.
pub fn is_in_fingerprint(location: &Location) -> bool {
    matches!(location, Location::Variable(variable) if !matches!(variable, Variable::Body | Variable::Method | Variable::Url))
}

impl KeyTemplate {
    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        self.0.fields().map(|field| &field.location)
    }

    pub fn needs_request(&self) -> bool {
        !self.locations().all(is_in_fingerprint)
    }

    /// Whether it can give changes of different resources the same key.
    pub fn spans_resources(&self) -> bool {
        !self.locations().any(|location| matches!(location, Location::Variable(Variable::Resource | Variable::Event)))
    }

    /// The key, or the field that is missing or blank.
    pub fn render<'t>(&'t self, fingerprint: &Fingerprint, view: Option<View>) -> Result<Text, &'t Placeholder> {
        self.join(|field| value(field, fingerprint, view))
    }

    /// The key that this template gives a delivery whose body is gone. The values from the body are read back out of
    /// `key`, which the template `old` made while the body was there.
    pub fn render_from_key(&self, fingerprint: &Fingerprint, old: &KeyTemplate, key: &str) -> Option<Text> {
        let values = old.values(key)?;
        let known = |field: &Placeholder| Some(values.iter().find(|(old, _)| *old == field)?.1.clone().into());
        let read = |field: &Placeholder| {
            if is_in_fingerprint(&field.location) { value(field, fingerprint, None) } else { known(field) }
        };
        self.join(read).ok()
    }

    /// Whether this template could have made the key.
    pub fn fits(&self, key: &str) -> bool {
        self.values(key).is_some()
    }

    fn join<'t, 'v>(&'t self, value: impl Fn(&Placeholder) -> FieldBytes<'v>) -> Result<Text, &'t Placeholder> {
        let (mut key, parts) = (Text::default(), self.0.parts());
        for (at, part) in parts.iter().enumerate() {
            match part {
                Segment::Literal(text) => key.push_str(text),
                Segment::Field(field) => {
                    escape(&value(field).ok_or(field)?, end_of_value(parts.get(at + 1)), &mut key);
                    if matches!(parts.get(at + 1), Some(Segment::Field(_))) {
                        key.push(':');
                    }
                }
            }
        }
        Ok(key)
    }

    /// Undoes [`KeyTemplate::join`].
    fn values(&self, key: &str) -> Option<Vec<(&Placeholder, Vec<u8>)>> {
        let (mut rest, mut values, parts) = (key.as_bytes(), Vec::new(), self.0.parts());
        for (at, part) in parts.iter().enumerate() {
            match part {
                Segment::Literal(text) => rest = rest.strip_prefix(text.as_bytes())?,
                Segment::Field(field) => {
                    let (end, mut length) = (end_of_value(parts.get(at + 1)), 0);
                    while let Some(byte) = rest.get(length).filter(|byte| **byte != end) {
                        length += if *byte == b'%' { 3 } else { 1 };
                    }
                    let (escaped, after) = rest.split_at_checked(length)?;
                    values.push((field, percent_encoding::percent_decode(escaped).collect()));
                    let is_parted = matches!(parts.get(at + 1), Some(Segment::Field(_)));
                    rest = if is_parted { after.strip_prefix(b":")? } else { after };
                }
            }
        }
        if rest.is_empty() { Some(values) } else { None }
    }
}

/// The byte that ends a value in a key: the first of the text that follows it, or else a colon. Inside the value that
/// byte is escaped.
fn end_of_value(next: Option<&Segment>) -> u8 {
    if let Some(Segment::Literal(text)) = next { text.as_bytes()[0] } else { b':' }
}

/// A field's value as it goes into a key.
fn value<'a>(field: &Placeholder, fingerprint: &'a Fingerprint, view: Option<View<'a>>) -> FieldBytes<'a> {
    let value = field.read_filled(|location| look_up(fingerprint, view, location))?;
    let is_hashed = is_private(&field.location) || value.len() > MAX_VALUE;
    Some(if is_hashed { hash(&value).into_bytes().into() } else { value })
}

/// Keys are shown and stored, so customer data and credentials go into them as a hash.
fn is_private(location: &Location) -> bool {
    match location {
        Location::Body(path) => {
            let is_id = path.steps().last().is_some_and(|last| last == "id" || last.ends_with("_id"));
            mask::is_personal(path.steps()) && !is_id
        }
        Location::Header(name) | Location::Query(name) => mask::is_credential(name),
        Location::Variable(variable) => matches!(variable, Variable::Body | Variable::Url),
        _ => false,
    }
}

fn hash(value: &[u8]) -> String {
    use sha2::Digest;
    hex::encode(&sha2::Sha256::digest(value)[..16])
}

/// Appends `value` to `key`, percent-encoding `end` and every byte that is not plain.
pub(super) fn escape(value: &[u8], end: u8, key: &mut Text) {
    let is_plain =
        |byte: u8| byte != end && (byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'/'));
    for run in value.chunk_by(|a, b| is_plain(*a) && is_plain(*b)) {
        if is_plain(run[0]) {
            key.push_str(&crate::text::lossy(run));
        } else {
            let _ = write!(key, "%{:02X}", run[0]);
        }
    }
}
