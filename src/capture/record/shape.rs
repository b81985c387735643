//! The record shapes of particular services, which shapes.toml describes as data.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::envelope::ENVELOPES;
use super::mapper::{Origin, Record};
use super::path::{at, has};
use super::{registration, state};
use crate::capture::chunk::ParsedChunk;
use crate::capture::field::Field;
use crate::capture::remedy::READABLE;
use crate::delivery::{Spot, Witness};
use crate::document::{Kind, Value};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    pub name: String,
    /// Paths that a record of this shape has, each perhaps as `path=value`.
    has: Vec<String>,
    provider: Option<String>,
    pub witness: Option<Witness>,
    /// For each field, paths parted by `|` to try in turn. `.` is the record itself.
    #[serde(default)]
    fields: BTreeMap<Field, String>,
    /// Headers that stand as members, each with its path.
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// How many records a full page holds, where the list does not say whether it goes on.
    #[serde(default)]
    page_sizes: Vec<usize>,
    /// What the service gives in place of a body that it does not have, written without spaces.
    #[serde(default)]
    placeholders: Vec<String>,
    registration: Option<registration::RegistrationShape>,
    state: Option<state::StateShape>,
    /// Why records of this shape are not read.
    refuse: Option<String>,
}

static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct ShapeFile {
        shape: Vec<Shape>,
    }
    toml::from_str::<ShapeFile>(include_str!("shapes.toml")).expect("the tests read every shape").shape
});

/// Whether this is what a provider's API gives in place of a body that it no longer has.
pub fn is_placeholder_of(provider: &str, body: &[u8]) -> bool {
    SHAPES.iter().any(|shape| shape.provider.as_deref() == Some(provider) && shape.is_placeholder(body))
}

/// The shape of a record, or of the one object that a logger wrapped.
pub fn find(value: Value<'_>) -> Option<(&'static Shape, Value<'_>)> {
    // `received_at` marks our own format and most tables. No service uses that name, so no shape need be tried.
    if value.get("received_at").is_some() {
        return None;
    }
    let wrapped = ENVELOPES.shape_wrappers.iter().filter_map(|name| value.get(name));
    [value].into_iter().chain(wrapped).filter(|value| value.kind() == Kind::Object).find_map(|value| {
        SHAPES.iter().find(|shape| shape.state.is_none() && shape.fits(value)).map(|shape| (shape, value))
    })
}

/// The shape of an element in a saved list of resources.
pub fn find_state(value: Value) -> Option<&'static state::StateShape> {
    SHAPES.iter().find(|shape| shape.state.is_some() && shape.fits(value))?.state.as_ref()
}

impl Shape {
    fn fits(&self, value: Value) -> bool {
        self.has.iter().all(|sign| has(value, sign))
    }

    pub fn is_full_page(&self, length: usize) -> bool {
        match self.page_sizes[..] {
            [] => self.registration.is_some() && [10, 20, 30, 100].contains(&length),
            _ => self.page_sizes.contains(&length),
        }
    }

    /// What a list of these holds.
    pub fn plural(&self) -> &'static str {
        if self.registration.is_some() { "registrations" } else { "deliveries" }
    }

    /// Returns the record, if the shape is that of a request. A registration or a refusal goes straight to `chunk`.
    pub fn read<'d>(
        &'static self,
        value: Value<'d>,
        origin: Origin,
        spot: Spot,
        chunk: &mut ParsedChunk,
    ) -> Option<Record<'d>> {
        if let Some(reason) = &self.refuse {
            chunk.stray(Spot::Whole, format!("this is {}, which is not read: {reason}. {READABLE}", self.name));
            return None;
        }
        if let Some(shape) = &self.registration {
            shape.read(value, self.provider.as_deref().unwrap_or_default(), spot, chunk);
            return None;
        }
        let mut record = Record::empty(origin);
        (record.witness, record.provider) = (self.witness, self.provider.as_deref());
        record.apply_mappings(value, chunk.options);
        for (field, paths) in &self.fields {
            if let Some(found) =
                at(value, paths).filter(|found| *field != Field::Body || !self.is_placeholder(found.bytes()))
            {
                record.offer(*field, 1, found);
            }
        }
        record
            .flat_headers
            .extend(self.headers.iter().filter_map(|(name, path)| Some((name.clone(), at(value, path)?))));
        Some(record)
    }

    fn is_placeholder(&self, body: &[u8]) -> bool {
        let unspaced = || body.iter().copied().filter(|byte| !byte.is_ascii_whitespace());
        self.placeholders.iter().any(|placeholder| unspaced().eq(placeholder.bytes()))
    }
}
