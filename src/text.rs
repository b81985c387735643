//! Small tools for text that every layer needs.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};

/// Removes a byte order mark and turns UTF-16 into UTF-8. All other bytes pass untouched.
pub fn decode(input: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

/// A small text file, such as a configuration.
pub fn read(path: &std::path::Path) -> std::io::Result<String> {
    std::io::read_to_string(decode(std::fs::File::open(path)?).take(16 << 20))
}

/// As `String::from_utf8_lossy`, which takes several times as long over ASCII.
#[inline]
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

pub fn to_base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

pub fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    STANDARD_PAD_INDIFFERENT.decode(text).ok()
}

pub fn replace(bytes: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(bytes.len());
    let mut done = 0;
    for at in memchr::memmem::find_iter(bytes, from) {
        out.extend_from_slice(&bytes[done..at]);
        out.extend_from_slice(to);
        done = at + from.len();
    }
    out.extend_from_slice(&bytes[done..]);
    out
}

/// Undoes PHP's `addslashes`, which puts a backslash before each quote and backslash.
pub fn unslash(text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    let mut bytes = text.iter();
    while let Some(byte) = bytes.next() {
        plain.push(*if *byte == b'\\' { bytes.next().unwrap_or(byte) } else { byte });
    }
    plain
}

pub fn contains(bytes: &[u8], part: &str) -> bool {
    memchr::memmem::find(bytes, part.as_bytes()).is_some()
}

/// `1 delivery`, `2 deliveries`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {}", plural(number, noun))
}

pub fn plural(number: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if number == 1 => noun.to_owned(),
        Some(stem) if !stem.ends_with(['a', 'e']) => format!("{stem}ies"),
        _ => format!("{noun}s"),
    }
}

/// `1, 2 and 3`. A long list ends in `and 40 more`.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let mut first = Vec::new();
    for item in items.by_ref().take(LISTED + 1) {
        first.push(item.to_string());
    }
    join_list(first, items.count())
}

/// How many items a long list names. A list with only one more is given whole, which is shorter than `and 1 more`.
const LISTED: usize = 5;

/// The part of [`list`] that need not be compiled again for each caller.
fn join_list(mut shown: Vec<String>, others: usize) -> String {
    if others > 0 {
        shown[LISTED] = format!("{} more", others + 1);
    }
    match shown.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => String::new(),
    }
}

pub fn capitalise(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_uppercase().chain(letters).collect()).unwrap_or_default()
}

/// One word of a POSIX shell command, safe to paste.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-./:=@,+%".contains(c);
    if !text.is_empty() && text.chars().all(plain) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''")).into()
    }
}
