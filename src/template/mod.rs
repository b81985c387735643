//! The one small language that providers and operation rules use to point into a request:
//! `{header.NAME}`, `{body.a.b.0}`, `{query.NAME}` and plain names such as `{resource}`.

mod condition;
mod field;
mod view;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

pub use condition::Condition;
pub use field::{FieldBytes, Location, Placeholder, Variable};
pub use view::View;

use crate::delivery::Text;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Literal(Text),
    Field(Placeholder),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Template {
    text: Text,
    parts: Vec<Segment>,
}

impl FromStr for Template {
    type Err = String;

    fn from_str(text: &str) -> Result<Template, String> {
        let mut parts = Vec::new();
        let mut rest = text;
        while !rest.is_empty() {
            let (literal, after) = rest.split_at(rest.find(['{', '}']).unwrap_or(rest.len()));
            if !literal.is_empty() {
                parts.push(Segment::Literal(literal.into()));
            }
            rest = after;
            if !after.is_empty() {
                let (field, after) = after
                    .strip_prefix('{')
                    .and_then(|open| open.split_once('}'))
                    .ok_or_else(|| format!("the braces in {text:?} do not pair up"))?;
                parts.push(Segment::Field(field.parse()?));
                rest = after;
            }
        }
        Ok(Template { text: text.into(), parts })
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Template, String> {
        text.parse()
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl serde::Serialize for Template {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl Template {
    pub fn parts(&self) -> &[Segment] {
        &self.parts
    }

    pub fn fields(&self) -> impl Iterator<Item = &Placeholder> {
        self.parts.iter().filter_map(|part| match part {
            Segment::Field(field) => Some(field),
            Segment::Literal(_) => None,
        })
    }

    /// The place that this template copies unchanged, if that is all it does.
    pub fn sole_location(&self) -> Option<&Location> {
        match self.parts.as_slice() {
            [Segment::Field(field)] if field.is_unfiltered() => Some(&field.location),
            _ => None,
        }
    }

    /// The pieces of the result in order, or the first field that is missing.
    pub fn pieces<'a>(
        &'a self,
        look_up: impl Fn(&Location) -> FieldBytes<'a>,
    ) -> Result<Vec<Cow<'a, [u8]>>, &'a Placeholder> {
        let piece = |part: &'a Segment| match part {
            Segment::Literal(text) => Ok(text.as_bytes().into()),
            Segment::Field(field) => field.read(&look_up).ok_or(field),
        };
        self.parts.iter().map(piece).collect()
    }

    /// The text, unless a field is missing or blank.
    pub fn render<'a>(&self, look_up: impl Fn(&Location) -> FieldBytes<'a>) -> Option<Text> {
        let mut text = Text::default();
        for part in &self.parts {
            match part {
                Segment::Literal(literal) => text.push_str(literal),
                Segment::Field(field) => text.push_str(&crate::text::lossy(&field.read_filled(&look_up)?)),
            }
        }
        Some(text)
    }
}

/// Templates to try in turn. In TOML, one string or a list of them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Choices(pub Vec<Template>);

impl TryFrom<toml::Value> for Choices {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Choices, String> {
        field::texts(value)?.iter().map(|text| text.parse()).collect::<Result<_, _>>().map(Choices)
    }
}

impl Choices {
    pub fn render<'a>(&self, look_up: impl Fn(&Location) -> FieldBytes<'a>) -> Option<Text> {
        self.0.iter().find_map(|template| template.render(&look_up))
    }

    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        self.0.iter().flat_map(Template::fields).map(|field| &field.location)
    }
}
