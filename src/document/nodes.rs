//! A document's nodes, and the handle by which its values are read.

use std::borrow::Cow;
use std::ops::Range;

use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

/// Offsets into the source; past its end they continue into the decoded text.
#[derive(Clone, Copy, Default)]
pub(super) struct ByteRange(pub u32, pub u32);

pub(super) struct Node {
    pub key: ByteRange,
    pub text: ByteRange,
    pub raw: ByteRange,
    /// The first node that is not inside this one.
    pub next: u32,
    pub kind: Kind,
}

pub struct Document<'a> {
    pub(super) source: &'a [u8],
    pub(super) decoded: Vec<u8>,
    pub(super) nodes: Vec<Node>,
}

impl<'a> Document<'a> {
    /// A flat object of text values, such as a table's row.
    pub fn from_pairs<K: AsRef<[u8]>, V: AsRef<[u8]>>(pairs: impl IntoIterator<Item = (K, V)>) -> Document<'a> {
        Document::from_cells(pairs.into_iter().map(|(key, value)| (key, Some(value))))
    }

    /// The same, where some may be null.
    pub fn from_cells<K: AsRef<[u8]>, V: AsRef<[u8]>>(pairs: impl IntoIterator<Item = (K, Option<V>)>) -> Document<'a> {
        let mut document = Document { source: &[], decoded: Vec::new(), nodes: Vec::new() };
        let none = ByteRange::default();
        document.nodes.push(Node { key: none, text: none, raw: none, next: 0, kind: Kind::Object });
        for (key, value) in pairs {
            let (kind, text) = value.as_ref().map_or((Kind::Null, &[][..]), |text| (Kind::String, text.as_ref()));
            let (key, text) = (document.keep(key.as_ref()), document.keep(text));
            let next = document.nodes.len() as u32 + 1;
            document.nodes.push(Node { key, text, raw: text, next, kind });
        }
        document.nodes[0].next = document.nodes.len() as u32;
        document
    }

    pub fn root(&self) -> Value<'_> {
        Value { document: self, index: 0 }
    }

    pub fn is_form(&self) -> bool {
        self.source.is_empty()
    }

    pub(super) fn keep(&mut self, text: &[u8]) -> ByteRange {
        let start = self.source.len() + self.decoded.len();
        // Decoded text is never longer than its source, so this allocates once.
        self.decoded.reserve(self.source.len().saturating_sub(self.decoded.len()));
        self.decoded.extend_from_slice(text);
        ByteRange(start as u32, (start + text.len()) as u32)
    }

    #[inline]
    fn slice(&self, ByteRange(start, end): ByteRange) -> &[u8] {
        let (start, end) = (start as usize, end as usize);
        match start.checked_sub(self.source.len()) {
            None => &self.source[start..end],
            Some(start) => &self.decoded[start..end - self.source.len()],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Value<'d> {
    document: &'d Document<'d>,
    index: u32,
}

impl<'d> Value<'d> {
    #[inline]
    fn node(self) -> &'d Node {
        &self.document.nodes[self.index as usize]
    }

    pub fn kind(self) -> Kind {
        self.node().kind
    }

    pub fn is_container(self) -> bool {
        matches!(self.kind(), Kind::Array | Kind::Object)
    }

    /// Its name in the object that holds it.
    #[inline]
    pub fn key(self) -> &'d [u8] {
        self.document.slice(self.node().key)
    }

    /// Most keys are told apart by their length, which is at hand.
    #[inline]
    fn has_key(self, key: &str) -> bool {
        let ByteRange(start, end) = self.node().key;
        (end - start) as usize == key.len() && self.key() == key.as_bytes()
    }

    pub fn name(self) -> Cow<'d, str> {
        text::lossy(self.key())
    }

    /// A string without its quotes and escapes; anything else as written.
    #[inline]
    pub fn bytes(self) -> &'d [u8] {
        self.document.slice(self.node().text)
    }

    /// The value exactly as written.
    pub fn raw(self) -> &'d [u8] {
        self.document.slice(self.node().raw)
    }

    /// Where [`Value::raw`] lies in a JSON source.
    pub fn range(self) -> Range<usize> {
        let ByteRange(start, end) = self.node().raw;
        start as usize..end as usize
    }

    /// The bytes of a string, number or boolean.
    pub fn scalar(self) -> Option<&'d [u8]> {
        if matches!(self.kind(), Kind::String | Kind::Number | Kind::Bool) { Some(self.bytes()) } else { None }
    }

    pub fn text(self) -> Option<Cow<'d, str>> {
        self.scalar().map(text::lossy)
    }

    pub fn children(self) -> impl Iterator<Item = Value<'d>> + Clone {
        let (mut index, end) = (self.index + 1, self.node().next);
        std::iter::from_fn(move || {
            if index >= end {
                return None;
            }
            let child = Value { document: self.document, index };
            index = child.node().next;
            Some(child)
        })
    }

    /// A member by name, or an element by number.
    pub fn get(self, step: &str) -> Option<Value<'d>> {
        match self.kind() {
            Kind::Object => self.children().find(|child| child.has_key(step)),
            Kind::Array => self.children().nth(step.parse().ok()?),
            _ => None,
        }
    }

    /// The value at a dotted path.
    pub fn at(self, path: &str) -> Option<Value<'d>> {
        path.split('.').try_fold(self, Value::get)
    }
}
