//! Brings a captured body to its signed form, and judges how much of it the evidence kept.

use std::io::Read;

use crate::delivery::{Fidelity, MAX_BODY, MAX_HEADER_BYTES, MAX_HEADERS, Request};
use crate::document::{Document, Kind, Layout, MAX_VALUES, Style, Value};
use crate::text;

pub fn too_large() -> String {
    format!("the body is larger than the limit of {} MiB; remove the record", MAX_BODY >> 20)
}

pub fn too_many_headers() -> String {
    let size = MAX_HEADER_BYTES >> 10;
    format!("the URL or headers pass the limit of {MAX_HEADERS} lines or {size} KiB; remove the record")
}

pub fn head_is_within_limits(request: &Request) -> bool {
    request.headers.within_limits() && request.url.len() <= MAX_HEADER_BYTES
}

pub fn settle(request: &mut Request) -> Result<(), String> {
    if !head_is_within_limits(request) {
        return Err(too_many_headers());
    }
    if request.method.is_empty() {
        request.method = "POST".into();
    }
    inflate(request, MAX_BODY)?;
    if Document::has_too_many_values(&request.body) {
        return Err(format!("the body holds more than the limit of {MAX_VALUES} values; remove the record"));
    }
    let length = declared_length(request);
    if request.body.is_empty() {
        let none_sent = length.map_or(request.method == "GET", |length| length == 0);
        if none_sent || length.is_some() {
            request.fidelity = if none_sent { Fidelity::Exact } else { Fidelity::Absent };
        }
    } else if request.fidelity.is_whole() {
        request.fidelity = fidelity(request, length);
    }
    Ok(())
}

/// Takes gzip off a body, and refuses one that is larger than `limit` with or without it.
pub fn inflate(request: &mut Request, limit: usize) -> Result<(), String> {
    // Several tools inflate a body and keep its headers, so only the magic bytes count.
    let declared_gzip = request.headers.get("content-encoding").is_some_and(|name| name.contains("gzip"));
    if request.body.starts_with(&[0x1f, 0x8b]) {
        let mut plain = Vec::new();
        let mut inflater = flate2::read::MultiGzDecoder::new(&request.body[..]).take(limit as u64 + 1);
        if inflater.read_to_end(&mut plain).is_err() {
            request.fidelity = Fidelity::Truncated;
        }
        request.compressed = Some(std::mem::replace(&mut request.body, plain.into()));
    }
    if declared_gzip || request.compressed.is_some() {
        request.headers.remove("content-encoding");
        request.headers.remove("content-length");
    }
    if request.body.len() > limit { Err(too_large()) } else { Ok(()) }
}

pub fn declared_length(request: &Request) -> Option<usize> {
    let length = request.headers.get("content-length")?.parse().ok()?;
    if request.headers.get("transfer-encoding").is_some() { None } else { Some(length) }
}

fn fidelity(request: &mut Request, length: Option<usize>) -> Fidelity {
    let body = &request.body.clone();
    match length {
        Some(length) if length == body.len() => request.fidelity,
        Some(length) => match line_ends(body).find(|body| body.len() == length) {
            Some(original) => {
                request.body = original.into();
                request.fidelity
            }
            None if body.len() > length || request.fidelity == Fidelity::Rewritten => Fidelity::Rewritten,
            None if Document::json(body).is_ok() => Fidelity::Rewritten,
            None => Fidelity::Truncated,
        },
        None => match body.trim_ascii() {
            text if text.ends_with(b"[TRUNCATED]") => Fidelity::Truncated,
            [b'{', .., last] if *last != b'}' => Fidelity::Truncated,
            [b'[', b'{', .., last] if *last != b']' => Fidelity::Truncated,
            _ => request.fidelity,
        },
    }
}

/// The body as it may have been before an editor changed the file's line ends.
pub fn line_ends(body: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let unix = text::replace(body, b"\r\n", b"\n");
    let windows = text::replace(&unix, b"\n", b"\r\n");
    [unix, windows].into_iter()
}

/// Whether the JSON is spelled as PostgreSQL's jsonb and MySQL's JSON type print it: spaced, with keys sorted by
/// length. Such a body is probably not the bytes that were sent.
pub fn is_database_json(text: &[u8]) -> bool {
    fn sorted(value: Value) -> bool {
        let keys = value.children().map(|child| (child.key().len(), child.key()));
        (value.kind() != Kind::Object || keys.is_sorted()) && value.children().all(sorted)
    }
    let first_colon = memchr::memmem::find(text, b"\":");
    first_colon.is_some_and(|at| text.get(at + 2) == Some(&b' '))
        && Document::json(text).is_ok_and(|document| {
            let style = Style { layout: Layout::Spaced, ..Style::default() };
            sorted(document.root()) && style.encode(document.root()) == text
        })
}
