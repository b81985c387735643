//! Keeps text from acting as anything but text.

use std::borrow::Cow;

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
