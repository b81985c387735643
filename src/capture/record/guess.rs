//! Recognises a field by its content, where its name says nothing.

use itertools::Itertools;

use super::field::{self, Field};
use super::mapper::{Origin, Record};
use super::{answer, headers, request};
use crate::capture::Options;
use crate::capture::format::http::METHODS;
use crate::document::{self, Document, Kind, Value};
use crate::time::Time;

pub fn field(value: Value) -> Option<Field> {
    let text = value.bytes().trim_ascii();
    let word = || String::from_utf8_lossy(text);
    match text {
        _ if value.is_container() => Some(if are_headers(value) { Field::Headers } else { Field::Body }),
        [b'{' | b'[', ..] => Some(Document::json(text).ok().and_then(|json| field(json.root())).unwrap_or(Field::Body)),
        [0x1f, 0x8b, ..] => Some(Field::Body),
        [b'e', b'y' | b'w', ..] if request::object_in_base64(text).is_some() => Some(Field::Body),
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
    let telling = |name: &str| {
        let name = name.to_ascii_lowercase();
        ["content-type", "user-agent", "content-length"].contains(&name.as_str())
            || (name.contains('-') && (name.starts_with("x-") || name.ends_with("-signature")))
    };
    headers::read(value).is_ok_and(|headers| headers.iter().any(|(name, _)| telling(name)))
}

/// A column about the answer, or about an error, holds JSON too.
fn is_of_the_answer(name: &[u8]) -> bool {
    let name = field::normal(name);
    ["resp", "result", "answer", "reply", "error", "exception", "context", "meta", "query", "param", "updated", "refer"]
        .iter()
        .any(|word| name.contains(word))
}

/// Completes a JSON record that shows headers under any name.
pub fn fill<'d>(record: &mut Record<'d>, object: Value<'d>) {
    // A record in the native format may lack any field, and is not searched for it.
    if record.get(Field::Headers).is_some() && (record.has_body() || object.children().all(|child| record.uses(child)))
    {
        return;
    }
    let unused = object.children().filter(|child| !record.uses(*child) && !is_of_the_answer(child.key()));
    let guesses = unused.filter_map(|child| Some((field(child)?, child))).collect_vec();
    if record.has_headers() || guesses.iter().any(|(field, _)| *field == Field::Headers) {
        // An object beside the headers may be anything; a string of JSON is a body.
        let candidates = guesses.iter().filter(|(field, _)| *field == Field::Body).count();
        for (field, value) in guesses {
            if field != Field::Body
                || (!record.has_body()
                    && candidates == 1
                    && (value.kind() == Kind::String
                        || value.key() == b"data"
                        || record.get(Field::Headers).is_none_or(|h| h.key() != b"headers")))
            {
                record.offer(field, u8::MAX, value);
            }
        }
    }
}

/// Gives the usual name to each column of a table that plainly holds a field which no name claims.
pub fn name_columns(columns: &mut [Vec<u8>], sample: &[Document], options: &Options) {
    if options.effects {
        return;
    }
    let records = sample.iter().map(|row| Record::generic(row.root(), Origin::Table, options)).collect_vec();
    let cells = |name: &[u8]| {
        sample.iter().filter_map(|row| row.root().children().find(|cell| cell.key() == name)).collect_vec()
    };
    let guesses = columns.iter().map(|name| {
        let cells = cells(name);
        let free = !is_of_the_answer(name)
            && !name.ends_with(b"message")
            && !cells.iter().any(|cell| records.iter().any(|record| record.uses(*cell)));
        let hinted = ["status", "code", "http", "resp", "result", "answer", "repl"]
            .iter()
            .any(|word| field::normal(name).contains(word));
        let is_status = hinted && cells.iter().all(|cell| answer::status(cell.bytes()).is_some());
        let (field, votes) =
            cells.iter().map(|cell| field(*cell)).counts().into_iter().max_by_key(|(field, votes)| (*votes, *field))?;
        if is_status { Some(Field::Status) } else { field.filter(|_| free && votes * 2 > cells.len()) }
    });
    let guesses = guesses.collect_vec();
    let shows_headers = guesses.contains(&Some(Field::Headers))
        || records.iter().any(|record| record.has_headers() || record.has_body());
    for field in guesses.iter().flatten().unique().filter(|_| shows_headers) {
        let claimed =
            records.iter().any(|record| record.get(*field).is_some() || (*field == Field::Body && record.has_body()));
        let mut candidates = guesses.iter().positions(|guess| *guess == Some(*field));
        // Of two columns that could be the body, neither is taken: --map must say.
        if let (Some(first), false) = (candidates.next(), claimed)
            && (*field == Field::Time || candidates.next().is_none())
        {
            columns[first] = <&str>::from(field).into();
        }
    }
}
