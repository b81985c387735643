//! A place in a literal, and the JSON written so far.

use crate::document::Style;

/// Deeper than any payload, and shallow enough for the stack.
const MAX_DEPTH: usize = 100;

/// The text is no literal. The cursor is left where parsing failed.
pub struct Broken;

pub type Read = Result<(), Broken>;

pub struct Cursor<'t> {
    pub text: &'t [u8],
    pub at: usize,
    pub out: Vec<u8>,
    pub abridged: bool,
    depth: usize,
}

/// A list or map that is being written. Its first member shows which.
pub struct Members {
    opening: usize,
    pub count: usize,
    is_map: bool,
    /// The length of the output after its last whole member.
    sound: usize,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t [u8]) -> Cursor<'t> {
        Cursor { text, at: 0, out: Vec::new(), abridged: false, depth: 0 }
    }

    pub fn rest(&self) -> &'t [u8] {
        &self.text[self.at..]
    }

    pub fn eat(&mut self, wanted: &str) -> bool {
        let found = self.rest().starts_with(wanted.as_bytes());
        if found {
            self.at += wanted.len();
        }
        found
    }

    pub fn expect(&mut self, wanted: &str) -> Read {
        if self.eat(wanted) { Ok(()) } else { Err(Broken) }
    }

    pub fn take_while(&mut self, fits: impl Fn(u8) -> bool) -> &'t [u8] {
        let rest = self.rest();
        let length = rest.iter().take_while(|byte| fits(**byte)).count();
        self.at += length;
        &rest[..length]
    }

    pub fn skip_space(&mut self) {
        // A web page indents with no-break spaces.
        while !self.take_while(|byte| byte.is_ascii_whitespace()).is_empty() || self.eat("\u{a0}") {}
    }

    pub fn string(&mut self, text: &[u8]) {
        Style::default().string(text, &mut self.out);
    }

    /// Text that had no quotes: a number if JSON would spell it so, and otherwise a string.
    pub fn unquoted(&mut self, text: &[u8]) {
        let mut json = jiter::Jiter::new(text);
        let is_number = matches!(text, [b'0'..=b'9' | b'-', ..]) && json.next_skip().is_ok() && json.finish().is_ok();
        if is_number { self.out.extend_from_slice(text) } else { self.string(text) }
    }

    pub fn left_out(&mut self) {
        self.abridged = true;
        self.out.extend_from_slice(b"null");
    }

    pub fn deeper(&mut self, read: impl FnOnce(&mut Self) -> Read) -> Read {
        if self.depth == MAX_DEPTH {
            return Err(Broken);
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Writes a container whose members `read` adds. It is closed even if they break off.
    pub fn container(&mut self, is_map: bool, read: impl FnOnce(&mut Self, &mut Members) -> Read) -> Read {
        let opening = self.out.len();
        let mut members = Members { opening, count: 0, is_map, sound: opening + 1 };
        self.out.push(b'[');
        let result = self.deeper(|cursor| read(cursor, &mut members));
        self.out.truncate(members.sound);
        self.out[opening] = if members.is_map { b'{' } else { b'[' };
        self.out.push(if members.is_map { b'}' } else { b']' });
        result
    }

    /// Writes one member. A first key of `0` makes the container a list, since PHP prints lists with their indexes.
    pub fn member(&mut self, of: &mut Members, key: Option<&[u8]>, value: impl FnOnce(&mut Self) -> Read) -> Read {
        if of.count == 0 {
            of.is_map = key.is_some_and(|key| key != b"0");
        } else {
            self.out.push(b',');
        }
        if of.is_map {
            self.string(key.ok_or(Broken)?);
            self.out.push(b':');
        }
        let start = self.out.len();
        let result = value(self);
        if result.is_ok() || matches!(self.out.get(start), Some(b'{' | b'[')) {
            of.count += 1;
            of.sound = self.out.len();
        }
        result
    }
}

impl Members {
    /// Where the container starts in the output, if it holds one value and no key.
    pub fn only_value(&self) -> Option<usize> {
        if self.count == 1 && !self.is_map { Some(self.opening) } else { None }
    }
}
