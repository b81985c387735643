//! Undoes what a terminal, a web page or an old editor does to the text that is copied from it.

use std::borrow::Cow;
use std::io::{self, Read};
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

use super::pattern::compile;

pub const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

/// The text without colour codes, and with ordinary spaces where no-break ones only lay it out.
/// Each line stays a line, and no valid JSON string is changed, since it may hold a signed body.
pub fn plain(text: &[u8]) -> Cow<'_, [u8]> {
    static COLOURS: LazyLock<Regex> = LazyLock::new(|| compile(r"\x1b\[[0-9;]*m"));
    if memchr::memchr2(0x1b, 0xa0, text).is_none() {
        return text.into();
    }
    let text = COLOURS.replace_all(text, b"");
    if memmem::find(&text, NO_BREAK_SPACE).is_none() {
        return text;
    }
    let mut spaced = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        if memmem::find(line, NO_BREAK_SPACE).is_some() {
            push_with_spaces(line, &mut spaced);
        } else {
            spaced.extend_from_slice(line);
        }
    }
    spaced.into()
}

fn push_with_spaces(line: &[u8], out: &mut Vec<u8>) {
    // In a line that has ordinary spaces too, a single no-break space after a word was typed, as in "10 €", and stays.
    let has_ordinary_spaces = line.trim_ascii().contains(&b' ');
    let (mut rest, mut open_quote, mut previous, mut in_json) = (line, None, b' ', false);
    while let [byte, after @ ..] = rest {
        let mut length = 1;
        if let Some(after) = rest.strip_prefix(NO_BREAK_SPACE) {
            let is_run = after.starts_with(b" ") || after.starts_with(NO_BREAK_SPACE);
            let is_typed = has_ordinary_spaces && previous.is_ascii_alphanumeric() && !is_run;
            if open_quote.is_none() && !is_typed {
                out.push(b' ');
                (rest, previous) = (after, b' ');
                continue;
            }
        }
        match (*byte, open_quote) {
            // JSON starts here. Forget any stray quote before it, or its strings would be taken for what lies between
            // them.
            (b'{', _) if !in_json && after.trim_ascii_start().starts_with(b"\"") => {
                open_quote = None;
                in_json = true;
            }
            (b'\\', Some(_)) => length = rest.len().min(2),
            (b'"', None) => open_quote = Some(b'"'),
            // An apostrophe opens nothing, but Python's b'…' does.
            (b'\'', None) if previous == b'b' || !previous.is_ascii_alphanumeric() => open_quote = Some(b'\''),
            (byte, Some(quote)) if byte == quote => open_quote = None,
            _ => {}
        }
        out.extend_from_slice(&rest[..length]);
        (rest, previous) = (&rest[length..], *byte);
    }
}

/// Whether a word processor has replaced the quotes of a value.
pub fn has_curly_quotes(text: &[u8]) -> bool {
    static QUOTE: LazyLock<Regex> = LazyLock::new(|| compile(r"[{\[,:] ?\xe2\x80[\x98\x99\x9c\x9d]"));
    QUOTE.is_match(text)
}

/// Whether each line ends in a carriage return alone.
pub fn has_only_returns(head: &[u8]) -> bool {
    memchr::memchr(b'\n', head).is_none() && memchr::memchr(b'\r', head).is_some()
}

/// Gives a line feed for each carriage return.
pub struct LineFeeds<R>(pub R);

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        for byte in buffer[..length].iter_mut().filter(|byte| **byte == b'\r') {
            *byte = b'\n';
        }
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_layout_is_changed() {
        for (copied, expected) in [
            ("\x1b[32mINFO\x1b[0m~POST~/in~200", "INFO POST /in 200"),
            ("~ ~ [price] =>~10~€", "    [price] => 10~€"),
            ("it's~ {'a':~'b~ c'}", "it's  {'a': 'b~ c'}"),
            (r#"5" {"a":~"\"~ {","b":"~"}"#, r#"5" {"a": "\"~ {","b":"~"}"#),
        ] {
            let [copied, expected] = [copied, expected].map(|text| text.replace('~', "\u{a0}"));
            assert_eq!(String::from_utf8_lossy(&plain(copied.as_bytes())), expected);
        }
    }
}
