//! Builds a document from JSON text.

use jiter::{Jiter, JiterError, Peek};
use serde::Deserialize;

use super::nodes::{ByteRange, Document, Kind, Node};

pub const MAX_NESTING: usize = 200;
/// A value takes 32 bytes here, however few it takes in the text.
pub const MAX_VALUES: usize = 4_000_000;

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("{} at byte {}", .0.error_type, .0.index + 1)]
    Syntax(JiterError),
    #[error("it is nested deeper than the limit of {MAX_NESTING} levels")]
    TooDeep,
    #[error("it holds more than the limit of {MAX_VALUES} values")]
    TooWide,
    #[error("a string has a broken escape")]
    Escape,
}

impl From<JiterError> for ParseError {
    fn from(error: JiterError) -> Self {
        ParseError::Syntax(error)
    }
}

impl<'a> Document<'a> {
    pub fn json(source: &'a [u8]) -> Result<Document<'a>, ParseError> {
        let nodes = Vec::with_capacity((source.len() / 16).clamp(8, 1024));
        let mut document = Document { source, decoded: Vec::new(), nodes };
        let mut jiter = Jiter::new(source);
        let peek = jiter.peek()?;
        document.value(&mut jiter, peek, ByteRange::default(), 0)?;
        jiter.finish()?;
        Ok(document)
    }

    #[inline(always)]
    fn value(&mut self, jiter: &mut Jiter<'a>, peek: Peek, key: ByteRange, depth: usize) -> Result<(), ParseError> {
        let (index, start) = (self.nodes.len(), jiter.current_index() as u32);
        if index >= MAX_VALUES {
            return Err(ParseError::TooWide);
        }
        let mut text = None;
        let kind = match peek {
            Peek::String => {
                text = Some(self.string(jiter)?);
                Kind::String
            }
            Peek::Object | Peek::Array => {
                let kind = if peek == Peek::Object { Kind::Object } else { Kind::Array };
                self.nodes.push(Node { key, text: key, raw: key, next: 0, kind });
                self.members(jiter, kind, depth + 1)?;
                let raw = ByteRange(start, jiter.current_index() as u32);
                self.nodes[index] = Node { key, text: raw, raw, next: self.nodes.len() as u32, kind };
                return Ok(());
            }
            Peek::Null => jiter.known_null().map(|()| Kind::Null)?,
            Peek::True | Peek::False => jiter.known_bool(peek).map(|_| Kind::Bool)?,
            _ => jiter.known_number_bytes(peek).map(|_| Kind::Number)?,
        };
        let raw = ByteRange(start, jiter.current_index() as u32);
        self.nodes.push(Node { key, text: text.unwrap_or(raw), raw, next: index as u32 + 1, kind });
        Ok(())
    }

    fn members(&mut self, jiter: &mut Jiter<'a>, kind: Kind, depth: usize) -> Result<(), ParseError> {
        if depth > MAX_NESTING {
            return Err(ParseError::TooDeep);
        }
        if kind == Kind::Array {
            let mut element = jiter.known_array()?;
            while let Some(peek) = element {
                self.value(jiter, peek, ByteRange::default(), depth)?;
                element = jiter.array_step()?;
            }
        } else {
            let mut member = jiter.known_object()?.map(|key| self.locate(key.as_bytes()));
            while let Some(key) = member {
                let peek = jiter.peek()?;
                self.value(jiter, peek, key, depth)?;
                member = jiter.next_key()?.map(|key| self.locate(key.as_bytes()));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn string(&mut self, jiter: &mut Jiter<'a>) -> Result<ByteRange, ParseError> {
        match jiter.known_str() {
            Ok(text) => Ok(self.locate(text.as_bytes())),
            Err(_) => self.binary_string(jiter),
        }
    }

    /// nginx writes a binary body into its JSON log as it is.
    #[cold]
    fn binary_string(&mut self, jiter: &mut Jiter<'a>) -> Result<ByteRange, ParseError> {
        let start = jiter.current_index();
        jiter.known_bytes()?;
        let mut quoted = serde_json::Deserializer::from_slice(jiter.slice_to_current(start));
        let bytes = bytes::Bytes::deserialize(&mut quoted).map_err(|_| ParseError::Escape)?;
        Ok(self.keep(&bytes))
    }

    /// Text without escapes is a slice of the source, and needs no copy.
    #[inline]
    fn locate(&mut self, text: &[u8]) -> ByteRange {
        let start = text.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr());
        if start < self.source.len() { ByteRange(start as u32, (start + text.len()) as u32) } else { self.keep(text) }
    }
}
