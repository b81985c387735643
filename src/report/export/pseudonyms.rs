//! Replaces the values in a body that may be about a customer. Equal values stay equal.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashSet;
use sha2::{Digest, Sha256};

use super::place::BodyPlace;
use crate::document::{Document, Kind, Path, Style, Value};
use crate::mask;
use crate::text;

pub struct Pseudonyms {
    /// Secret, or a guessed name could be tested against its pseudonym.
    pub key: [u8; 32],
}

/// What the provider and the rules read in one body.
struct Needed<'p> {
    /// By where each starts.
    values: HashSet<usize>,
    names: HashSet<&'p [u8]>,
}

impl Pseudonyms {
    fn digest(&self, value: &[u8]) -> u64 {
        let digest = Sha256::new_with_prefix(self.key).chain_update(value).finalize();
        u64::from_be_bytes(digest[..8].try_into().expect("eight bytes"))
    }

    pub fn text(&self, value: &[u8]) -> String {
        let name = || format!("x{:011x}", self.digest(value) >> 20);
        match value {
            _ if value.contains(&b'@') => name() + "@example.invalid",
            // No country has this code.
            [b'+', ..] => format!("+999{:012}", self.digest(value) % 10_u64.pow(12)),
            // A sender may write one id as a number here and as a string there.
            [_, ..] if value.iter().all(u8::is_ascii_digit) => self.number(value),
            _ => name(),
        }
    }

    /// What fitted 32 bits still does, and the rest is still exact as a double.
    fn number(&self, value: &[u8]) -> String {
        let least = 10_u64.pow(if value.len() <= 9 { 8 } else { 14 });
        (least + self.digest(value) % (9 * least)).to_string()
    }

    /// For a value that must stay, as far as it can.
    pub fn without_contacts<'t>(&self, text: &'t str) -> Cow<'t, str> {
        mask::replace_contacts(text, |_, value| Some(self.text(value.as_bytes())))
    }

    /// `needed` are the paths that the provider and the rules read. They stay, unless personal by name or by value.
    pub fn body(&self, body: &[u8], document: Option<&Document>, needed: &[Path]) -> Vec<u8> {
        let Some(document) = document else {
            return if body.is_empty() { Vec::new() } else { self.text(body).into() };
        };
        let root = document.root();
        let needed = Needed {
            values: needed.iter().flat_map(|path| path.all(root)).map(|value| value.range().start).collect(),
            names: needed.iter().flat_map(Path::steps).map(|step| step.as_bytes()).collect(),
        };
        thread_local! {
            static TOP: RefCell<BodyPlace> = BodyPlace::root().into();
        }
        TOP.with_borrow_mut(|top| {
            if top.is_full() {
                *top = BodyPlace::root();
            }
            let mut rewriter = BodyRewriter { pseudonyms: self, needed, out: Vec::with_capacity(body.len()) };
            if document.is_form() {
                return rewriter.form(root, top);
            }
            rewriter.write(root, top);
            rewriter.out
        })
    }
}

/// Writes one body again.
struct BodyRewriter<'w> {
    pseudonyms: &'w Pseudonyms,
    needed: Needed<'w>,
    out: Vec<u8>,
}

impl BodyRewriter<'_> {
    fn form(&self, root: Value, top: &BodyPlace) -> Vec<u8> {
        let mut form = form_urlencoded::Serializer::new(String::new());
        for value in root.children() {
            let (name, place) = self.member(value, top);
            let replacement = self.replacement(value, &place);
            form.append_pair(&text::lossy(&name), &replacement.map_or(text::lossy(value.bytes()), Cow::Owned));
        }
        form.finish().into()
    }

    /// The name that a member of an object is to be written with, and its place under that name.
    fn member<'d>(&self, value: Value<'d>, parent: &BodyPlace) -> (Cow<'d, [u8]>, Rc<BodyPlace>) {
        let place = parent.member(value.key());
        if place.has_field_name || self.needed.names.contains(value.key()) {
            return (value.key().into(), place);
        }
        let name = self.pseudonyms.text(value.key()).into_bytes();
        let place = parent.member(&name);
        (name.into(), place)
    }

    fn replacement(&self, value: Value, place: &BodyPlace) -> Option<String> {
        let pseudonyms = self.pseudonyms;
        let text = value.text()?;
        if value.kind() == Kind::Bool || place.field.is_plain(&text) {
            return None;
        }
        if self.needed.values.contains(&value.range().start) && !mask::may_name_a_person(&place.path, &text) {
            let hidden = pseudonyms.without_contacts(&text);
            return if *hidden == *text { None } else { Some(hidden.into_owned()) };
        }
        Some(match value.kind() {
            Kind::Number if text.bytes().all(|b| b.is_ascii_digit()) => pseudonyms.number(text.as_bytes()),
            // 1.50 and 1.5 are one value.
            Kind::Number => pseudonyms.number(text.parse::<f64>().unwrap_or_default().to_string().as_bytes()),
            _ => pseudonyms.text(value.bytes()),
        })
    }

    fn write(&mut self, value: Value, place: &BodyPlace) {
        let brackets = match (value.kind(), self.replacement(value, place)) {
            (Kind::Object, _) => b"{}",
            (Kind::Array, _) => b"[]",
            (Kind::String, Some(text)) => return Style::default().string(text.as_bytes(), &mut self.out),
            (_, Some(number)) => return self.out.extend_from_slice(number.as_bytes()),
            (_, None) => return self.out.extend_from_slice(value.raw()),
        };
        self.out.push(brackets[0]);
        for (position, child) in value.children().enumerate() {
            if position > 0 {
                self.out.push(b',');
            }
            if value.kind() == Kind::Object {
                let (name, inner) = self.member(child, place);
                self.out.push(b'"');
                self.out.extend_from_slice(&name);
                self.out.extend_from_slice(b"\":");
                self.write(child, &inner);
            } else {
                self.write(child, &place.member(b"0"));
            }
        }
        self.out.push(brackets[1]);
    }
}
