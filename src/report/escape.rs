//! Makes text fit to print: it must not act as anything but text, nor overrun its room.

use std::borrow::Cow;

use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::mask;

/// Control characters, and those that reorder or hide what is shown.
pub fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Every format for people starts from this, so it is also where contacts get their aliases.
pub fn terminal(text: &str) -> Cow<'_, str> {
    let text = mask::shown(text);
    if text.bytes().all(|b| matches!(b, b' '..=b'~')) || !text.contains(is_unsafe) {
        return text;
    }
    text.chars().flat_map(|c| if is_unsafe(c) { c.escape_default().collect() } else { vec![c] }).collect()
}

pub fn markdown(text: &str) -> String {
    let text = terminal(text);
    let mut escaped = String::with_capacity(text.len() + 8);
    for (at, c) in text.char_indices() {
        let starts_link = (c == ':' && text[at..].starts_with("://")) || (c == '.' && text[..at].ends_with("www"));
        match c {
            // Some renderers know no backslash before these.
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            _ if starts_link || "\\`*_[]|#!~@$".contains(c) || (at == 0 && "+-=".contains(c)) => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A spreadsheet would run a cell that starts like a formula.
pub fn csv(text: &str) -> Cow<'_, str> {
    let text = terminal(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}").into() } else { text }
}

/// Goes before the HTML template's own escaping: no invisible characters, and no megabyte of one field.
pub fn for_html(text: &str) -> String {
    shorten(&terminal(text), 1000).into_owned()
}

/// Cuts out the middle, since the start and the end are what tell ids apart.
pub fn shorten(text: &str, width: usize) -> Cow<'_, str> {
    // Aliases come first, because an e-mail address that was cut in two would no longer be recognised as one.
    let text = mask::shown(text);
    if text.width() <= width {
        return text;
    }
    let start = fitting(text.chars(), width.saturating_sub(1) / 2);
    let end = fitting(text.chars().rev(), width / 2);
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}

/// As many of the first letters as fit in `room` columns.
fn fitting(letters: impl Iterator<Item = char>, room: usize) -> Vec<char> {
    let mut used = 0;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(0);
        used <= room
    };
    letters.take_while(fits).collect_vec()
}
