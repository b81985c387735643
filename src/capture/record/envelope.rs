//! What collectors and queues put around a record, which envelopes.toml describes as data.

use std::sync::LazyLock;

use foldhash::HashSet;
use serde::Deserialize;

use super::path::{at, has};
use crate::delivery::Headers;
use crate::document::Value;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Envelope {
    pub name: String,
    has: Vec<String>,
    each: Option<String>,
    lines: Option<String>,
    message: Option<String>,
    time: Option<String>,
    /// Where a queue keeps the headers that came with its message.
    attributes: Option<String>,
    #[serde(default)]
    pub base64: bool,
    /// Text that lacks a line end goes on in the next envelope.
    #[serde(default)]
    pub splits_long_lines: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Envelopes {
    pub wrappers: Vec<String>,
    pub shape_wrappers: Vec<String>,
    envelope: Vec<Envelope>,
}

pub static ENVELOPES: LazyLock<Envelopes> =
    LazyLock::new(|| toml::from_str(include_str!("envelopes.toml")).expect("the tests open every envelope"));

pub fn find(value: Value) -> Option<&'static Envelope> {
    // A quick test that rules out most log lines: the names with which the envelopes' first paths begin.
    static FIRST_STEPS: LazyLock<HashSet<&[u8]>> = LazyLock::new(|| {
        let paths = ENVELOPES.envelope.iter().flat_map(|envelope| envelope.has[0].split('|'));
        paths.filter_map(|path| path.split(['.', '=']).next()).map(str::as_bytes).collect()
    });
    if !value.children().any(|child| FIRST_STEPS.contains(child.key())) {
        return None;
    }
    ENVELOPES.envelope.iter().find(|envelope| envelope.has.iter().all(|sign| has(value, sign)))
}

impl Envelope {
    pub fn items<'d>(&self, value: Value<'d>) -> Vec<Value<'d>> {
        match &self.each {
            Some(path) => {
                crate::document::Path::from(&**path).all(value).into_iter().flat_map(Value::children).collect()
            }
            None => vec![value],
        }
    }

    pub fn lines<'d>(&self, item: Value<'d>) -> Option<Value<'d>> {
        at(item, self.lines.as_ref()?)
    }

    pub fn message<'d>(&self, item: Value<'d>) -> Option<Value<'d>> {
        at(item, self.message.as_ref()?)
    }

    pub fn time<'d>(&self, item: Value<'d>) -> Option<&'d [u8]> {
        at(item, self.time.as_ref()?)?.scalar()
    }

    pub fn headers(&self, item: Value) -> Headers {
        let attributes = self.attributes.as_ref().and_then(|path| at(item, path));
        let pairs = attributes.into_iter().flat_map(Value::children).filter_map(|attribute| {
            Some((attribute.name(), at(attribute, "StringValue|stringValue|Value").unwrap_or(attribute).text()?))
        });
        pairs.collect()
    }
}
