//! Which field a value is, going by its content alone.

use super::headers;
use crate::capture::address::METHODS;
use crate::capture::field::Field;
use crate::delivery::Headers;
use crate::document::{self, Document, Value};
use crate::text;
use crate::time::Time;

pub fn field(value: Value) -> Option<Field> {
    let text = value.bytes().trim_ascii();
    let word = || String::from_utf8_lossy(text);
    match text {
        _ if value.is_container() => Some(if are_headers(value) { Field::Headers } else { Field::Body }),
        [b'{' | b'[', ..] => Some(Document::json(text).ok().and_then(|json| field(json.root())).unwrap_or(Field::Body)),
        [0x1f, 0x8b, ..] => Some(Field::Body),
        [b'e', b'y' | b'w', ..] if object_in_base64(text).is_some() => Some(Field::Body),
        _ if text.starts_with(b"/") || text.starts_with(b"http://") || text.starts_with(b"https://") => {
            Some(Field::Url)
        }
        _ if document::is_form(text) && !text.contains(&b' ') && !text.ends_with(b"=") => Some(Field::Body),
        _ if METHODS.iter().any(|method| method.as_bytes() == text) => Some(Field::Method),
        [b'0'..=b'9', ..] if text.contains(&b':') && Time::parse(&word()).is_some() => Some(Field::Time),
        _ if headers::read(value).is_ok_and(|headers| headers.get("content-type").is_some()) => Some(Field::Headers),
        _ => None,
    }
}

fn are_headers(value: Value) -> bool {
    headers::read(value).is_ok_and(|headers| are_telling(&headers))
}

/// Whether any of them has a name that only a header would have, such as `Content-Type` or `X-…`.
pub fn are_telling(headers: &Headers) -> bool {
    headers.iter().any(|(name, _)| {
        let name = name.to_ascii_lowercase();
        ["content-type", "user-agent", "content-length"].contains(&name.as_str())
            || (name.contains('-') && (name.starts_with("x-") || name.ends_with("-signature")))
    })
}

/// Whether the value is headers and nothing else. A record may have headers among its own members, as smee's has.
pub fn are_only_headers(value: Value) -> bool {
    let is_hyphenated = |child: &Value| child.key().contains(&b'-') || child.key().starts_with(b"HTTP_");
    let is_mostly_hyphenated = value.children().filter(is_hyphenated).count() * 3 > value.children().count();
    value.get("body").is_none() && (is_mostly_hyphenated || value.get("0").is_some()) && are_headers(value)
}

/// The JSON object that `text` holds in base64, where every object starts with an `e`.
pub fn object_in_base64(text: &[u8]) -> Option<Vec<u8>> {
    if !text.starts_with(b"e") {
        return None;
    }
    text::from_base64(text).filter(|json| Document::json(json).is_ok())
}
