//! Headers in each shape that loggers give them.

use crate::capture::literal;
use crate::delivery::Headers;
use crate::document::{Document, Kind, Value};
use crate::text;

/// Visits the names and values of `{name: value}`, `{name: [values]}`, `[[name, value]]`, `[{name, value}]`,
/// `["name: value"]` or Node's `[name, value, name, value]`.
pub fn each_member(value: Value, mut visit: impl FnMut(&[u8], &[u8])) {
    let mut children = value.children();
    while let Some(child) = children.next() {
        let (name, value) = match (value.kind(), child.kind()) {
            (Kind::Object, _) => (Some(child.key()), Some(child)),
            (_, Kind::Array) => (child.get("0").and_then(Value::scalar), child.get("1")),
            (_, Kind::Object) => (child.get("name").or(child.get("key")).and_then(Value::scalar), child.get("value")),
            _ => match memchr::memchr(b':', child.bytes()).filter(|at| *at > 0) {
                Some(at) => {
                    visit(&child.bytes()[..at], &child.bytes()[at + 1..]);
                    continue;
                }
                None => (child.scalar(), children.next()),
            },
        };
        let (Some(name), Some(value)) = (name, value) else { continue };
        match value.scalar() {
            Some(text) => visit(name, text),
            None => value.children().filter_map(Value::scalar).for_each(|text| visit(name, text)),
        }
    }
}

pub fn read(value: Value) -> Result<Headers, String> {
    let unreadable =
        || "the headers are not a JSON object, a list of pairs or \"Name: value\" lines; mend the record".to_owned();
    let mut headers = Headers::with_capacity(value.bytes().len().min(4096));
    let mut push = |name: &[u8], value: &[u8]| {
        let (name, value) = (text::lossy(name), text::lossy(value));
        // PHP and Rack spell X-Name as HTTP_X_NAME, and WordPress as x_name.
        if !name.bytes().any(|b| b == b'-') && name.contains('_') {
            headers.push(&name.trim_start_matches("HTTP_").replace('_', "-"), &value);
        } else if !name.starts_with(':') {
            headers.push(&name, &value);
        }
    };
    match value.bytes().trim_ascii() {
        _ if value.is_container() => each_member(value, push),
        text => {
            if let Some(json) = Document::json(text).ok().filter(|json| json.root().is_container()) {
                return read(json.root());
            }
            if let Some(literal) = literal::whole(text) {
                return read(Document::json(&literal.json).map_err(|_| unreadable())?.root());
            }
            if matches!(text, [b'{' | b'[', ..]) {
                return Err(unreadable());
            }
            for line in text.split(|b| *b == b'\n').filter(|line| !line.trim_ascii().is_empty()) {
                let colon = memchr::memchr(b':', line).ok_or_else(unreadable)?;
                push(line[..colon].trim_ascii(), &line[colon + 1..]);
            }
        }
    }
    Ok(headers)
}
