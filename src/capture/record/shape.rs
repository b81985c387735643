//! The record shapes of particular services, which shapes.toml describes as data.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::field::{self, Field};
use super::mapper::{Origin, Record};
use super::{registration, request, state};
use crate::capture::format::READABLE;
use crate::capture::harvest::Harvest;
use crate::delivery::{Spot, Witness};
use crate::document::{Kind, Value};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    name: String,
    /// Paths that a record of this shape has, each perhaps as `path=value`.
    has: Vec<String>,
    provider: Option<String>,
    witness: Option<Witness>,
    /// For each field, paths parted by `|` to try in turn. `.` is the record itself.
    #[serde(default)]
    fields: BTreeMap<Field, String>,
    /// What the service gives in place of a body that it does not have, written without spaces.
    #[serde(default)]
    placeholders: Vec<String>,
    registration: Option<registration::Shape>,
    state: Option<state::Shape>,
    /// Why records of this shape are not read.
    refuse: Option<String>,
}

static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        shape: Vec<Shape>,
    }
    toml::from_str::<File>(include_str!("shapes.toml")).expect("the tests read every shape").shape
});

/// A member by its path. A table's column may be in any letter case.
pub fn at<'d>(value: Value<'d>, paths: &str) -> Option<Value<'d>> {
    let is_row = value.raw().is_empty();
    let one = |path: &str| match path {
        "." => Some(value),
        _ if is_row => value.children().find(|cell| field::normal(cell.key()) == field::normal(path.as_bytes())),
        _ => value.at(path),
    };
    paths.split('|').filter_map(one).find(|found| found.kind() != Kind::Null)
}

pub fn has(value: Value, sign: &str) -> bool {
    match sign.split_once('=') {
        Some((path, wanted)) => {
            at(value, path).is_some_and(|found| crate::document::glob(wanted.as_bytes(), found.bytes()))
        }
        None => at(value, sign).is_some_and(|found| !found.bytes().is_empty()),
    }
}

/// The shape of a record, or of the one object that a logger wrapped.
pub fn find(value: Value<'_>) -> Option<(&'static Shape, Value<'_>)> {
    // Our own format, and most tables: no service calls a field this.
    if value.get("received_at").is_some() {
        return None;
    }
    let wrapped = ["message", "event", "raw_event", "node"].into_iter().filter_map(|name| value.get(name));
    [value].into_iter().chain(wrapped).filter(|value| value.kind() == Kind::Object).find_map(|value| {
        SHAPES.iter().find(|shape| shape.state.is_none() && shape.fits(value)).map(|shape| (shape, value))
    })
}

/// The shape of an element in a saved list of resources.
pub fn find_state(value: Value) -> Option<&'static state::Shape> {
    SHAPES.iter().find(|shape| shape.state.is_some() && shape.fits(value))?.state.as_ref()
}

impl Shape {
    fn fits(&self, value: Value) -> bool {
        self.has.iter().all(|sign| has(value, sign))
    }

    pub fn read(&'static self, value: Value, origin: Origin, time: Option<&[u8]>, spot: Spot, harvest: &mut Harvest) {
        if let Some(reason) = &self.refuse {
            return harvest
                .stray(Spot::Whole, format!("this is {}, which is not read: {reason}. {READABLE}", self.name));
        }
        if let Some(shape) = &self.registration {
            return shape.read(value, self.provider.as_deref().unwrap_or_default(), spot, harvest);
        }
        let mut record = Record::empty(origin);
        (record.witness, record.provider) = (self.witness, self.provider.as_deref());
        record.apply_mappings(value, harvest.options);
        for (field, paths) in &self.fields {
            if let Some(found) = at(value, paths).filter(|found| *field != Field::Body || !self.is_placeholder(*found))
            {
                record.offer(*field, 1, found);
            }
        }
        request::read(&record, time, spot, harvest);
    }

    fn is_placeholder(&self, body: Value) -> bool {
        let unspaced = || body.bytes().iter().copied().filter(|byte| !byte.is_ascii_whitespace());
        self.placeholders.iter().any(|placeholder| unspaced().eq(placeholder.bytes()))
    }
}
