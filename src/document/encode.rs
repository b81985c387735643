//! Writes a document the way some language's JSON encoder would.

use std::io::Write;

use super::{Kind, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    #[default]
    Compact,
    /// `", "` and `": "`, as Python and the databases print it.
    Spaced,
    Indented(usize),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub layout: Layout,
    /// `\/`, as PHP writes it.
    pub slashes: bool,
    /// `\u00e9`, as PHP and Python write it.
    pub ascii: bool,
    /// `\u003c`, as Go and Rails write it.
    pub html: bool,
    /// `\u2028` and `\u2029`.
    pub separators: bool,
    pub upper_hex: bool,
    /// Members in the order of their names, as Go writes a map.
    pub sorted: bool,
}

impl Style {
    pub fn encode(self, value: Value) -> Vec<u8> {
        let mut out = Vec::with_capacity(value.raw().len() + 64);
        self.value(value, 0, &mut out);
        out
    }

    fn value(self, value: Value, depth: usize, out: &mut Vec<u8>) {
        let brackets = match value.kind() {
            Kind::Object => b"{}",
            Kind::Array => b"[]",
            Kind::String => return self.string(value.bytes(), out),
            _ => return out.extend_from_slice(value.bytes()),
        };
        out.push(brackets[0]);
        let mut empty = true;
        let mut children: smallvec::SmallVec<[Value; 16]> = value.children().collect();
        if self.sorted {
            children.sort_by_key(|child| child.key());
        }
        for child in children {
            if !std::mem::take(&mut empty) {
                out.extend_from_slice(if self.layout == Layout::Spaced { b", " } else { b"," });
            }
            self.indent(depth + 1, out);
            if value.kind() == Kind::Object {
                self.string(child.key(), out);
                out.extend_from_slice(if self.layout == Layout::Compact { b":" } else { b": " });
            }
            self.value(child, depth + 1, out);
        }
        if !empty {
            self.indent(depth, out);
        }
        out.push(brackets[1]);
    }

    fn indent(self, depth: usize, out: &mut Vec<u8>) {
        if let Layout::Indented(width) = self.layout {
            out.push(b'\n');
            out.resize(out.len() + depth * width, b' ');
        }
    }

    pub fn string(self, text: &[u8], out: &mut Vec<u8>) {
        let plain = text.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        out.push(b'"');
        out.extend_from_slice(&text[..plain]);
        for c in crate::text::lossy(&text[plain..]).chars() {
            let escaped = match c {
                '"' | '\\' => Some(c as u8),
                '/' if self.slashes => Some(b'/'),
                '\n' => Some(b'n'),
                '\r' => Some(b'r'),
                '\t' => Some(b't'),
                '\u{8}' => Some(b'b'),
                '\u{c}' => Some(b'f'),
                _ => None,
            };
            let coded = c < ' '
                || (self.ascii && !c.is_ascii())
                || (self.html && matches!(c, '<' | '>' | '&'))
                || (self.separators && matches!(c, '\u{2028}' | '\u{2029}'));
            if let Some(letter) = escaped {
                out.extend_from_slice(&[b'\\', letter]);
            } else if coded {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    let _ = if self.upper_hex { write!(out, "\\u{unit:04X}") } else { write!(out, "\\u{unit:04x}") };
                }
            } else if c.is_ascii() {
                out.push(c as u8);
            } else {
                out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
        out.push(b'"');
    }
}
