//! Builds a delivery from a record's fields.

use itertools::Itertools;

use super::content::object_in_base64;
use super::mapper::{Origin, Record};
use super::{answer, headers};
use crate::capture::address::absolute_url;
use crate::capture::chunk::ParsedChunk;
use crate::capture::field::Field;
use crate::capture::options::Options;
use crate::capture::senders::Senders;
use crate::capture::{body, http, literal, stamp};
use crate::delivery::{Arrival, Delivery, Fidelity, Headers, Place, Request, Spot, Stated, Text};
use crate::document::{Document, Kind, Style, Value};
use crate::text;
use crate::time::TimeError;

/// Builds a delivery, or reports why the record cannot be read. `time` is that of the log entry around the record, and
/// is used if the record has none.
pub fn build(record: &Record, time: Option<&[u8]>, spot: Spot, chunk: &mut ParsedChunk) -> Option<Delivery> {
    match delivery(record, time, chunk.place(spot), chunk.options) {
        Ok(delivery) => Some(delivery),
        Err(cause) => {
            chunk.problem(spot, cause);
            let names_provider = record.provider.is_some() || record.get(Field::Provider).is_some();
            if !names_provider && let Ok(request) = request(record) {
                chunk.concerns(request);
            }
            None
        }
    }
}

fn delivery(record: &Record, time: Option<&[u8]>, place: Place, options: &Options) -> Result<Delivery, String> {
    let text = |field| record.text(field).map(Text::from);
    let topic = text(Field::Topic).map(|topic| [topic].into_iter().chain(text(Field::Action)).join(".").into());
    let answer = answer::read(record)?;
    let stated = Stated {
        provider: record.provider.map(Text::from).or_else(|| text(Field::Provider)),
        registration: text(Field::Registration),
        event: text(Field::Event),
        topic,
        redirect: if answer.is_redirect() { answer::location(record) } else { None },
        ..Stated::default()
    };
    let says_something = [&stated.provider, &stated.registration, &stated.event, &stated.topic, &stated.redirect]
        .iter()
        .any(|id| id.is_some());
    let witness = record.witness.or_else(|| text(Field::Witness)?.parse().ok());
    Ok(Delivery {
        request: request(record)?,
        arrival: arrival(record, time, options).map_err(|error| error.to_string())?,
        answer,
        witness: witness.unwrap_or_default(),
        stated: if says_something { Some(stated.into()) } else { None },
        place,
    })
}

pub fn arrival(record: &Record, outer: Option<&[u8]>, options: &Options) -> Result<Option<Arrival>, TimeError> {
    let Some(time) = record.bytes(Field::Time) else {
        let time = outer.map(|time| stamp::read(time, &options.calendar)).transpose()?.flatten();
        return Ok(time.map(|(at, resolution)| Arrival { at, resolution, at_end: false }));
    };
    let mut time = text::lossy(time);
    let is_time_of_day = time.find(':').is_some_and(|at| at <= 2);
    if is_time_of_day && let Some(date) = record.date.and_then(Value::text) {
        time = format!("{date} {time}").into();
    }
    let (at, resolution) = options.calendar.parse(&time)?;
    let nginx = record.origin == Origin::AccessLog
        || record.get(Field::DurationS).is_some_and(|took| took.key() == b"request_time");
    Ok(Some(Arrival { at, resolution, at_end: nginx || record.bytes(Field::TimeIsEnd) == Some(b"true") }))
}

pub fn request(record: &Record) -> Result<Request, String> {
    let raw = record.bytes(Field::RawBase64).map(base64).transpose()?;
    if let Some(request) = raw.as_deref().and_then(http::request) {
        return Ok(request);
    }
    let mut headers = record.get(Field::Headers).map(headers::read).transpose()?.unwrap_or_default();
    for (name, value) in &record.flat_headers {
        headers.push(name, &String::from_utf8_lossy(value.bytes()));
    }
    let partial_headers = record.get(Field::Headers).is_none() || headers.is_empty();
    let (body, fidelity) = body_of(record, raw, &headers, partial_headers)?;

    let line = record.text(Field::RequestLine).unwrap_or_default();
    let mut line = line.split(' ');
    let (line_method, line_target) = (line.next().unwrap_or_default(), line.next().unwrap_or_default());
    let mut method = Text::from(record.text(Field::Method).unwrap_or(line_method.into()));
    method.make_ascii_uppercase();
    let mut target =
        if line_target.is_empty() { record.text(Field::Url).unwrap_or_default() } else { line_target.into() };
    if let Some(query) = record.get(Field::Query).map(query).filter(|query| !query.is_empty() && !target.contains('?'))
    {
        target = format!("{target}?{query}").into();
    }
    let url = absolute_url(&target, record.text(Field::Host).as_deref(), &headers);
    Ok(Request { method, url, headers, partial_headers, body: body.into(), fidelity, compressed: None })
}

/// `raw` is the record's raw bytes, where they are not a whole HTTP request.
fn body_of(
    record: &Record,
    raw: Option<Vec<u8>>,
    headers: &Headers,
    partial_headers: bool,
) -> Result<(Vec<u8>, Fidelity), String> {
    let flagged = matches!(record.bytes(Field::IsBase64), Some(b"true" | b"1" | b"t"));
    let encoded = record.get(Field::BodyBase64).or(if flagged { record.get(Field::Body) } else { None });
    // Elastic's schema wraps the text, and Node writes a Buffer as a list of bytes.
    let written = record.get(Field::Body).map(|body| {
        let is_wrapper = body.children().all(|own| matches!(own.key(), b"content" | b"bytes"));
        if is_wrapper { body.get("content").unwrap_or(body) } else { body }
    });
    let buffer =
        written.filter(|body| body.get("type").is_some_and(|kind| kind.bytes() == b"Buffer")).and_then(|body| {
            body.get("data")?.children().map(|byte| byte.text()?.parse::<u8>().ok()).collect::<Option<Vec<u8>>>()
        });
    let (mut body, mut fidelity) = match (raw.or(buffer), encoded, written) {
        (Some(body), ..) => (body, Fidelity::Exact),
        (_, Some(encoded), _) => (base64(encoded.bytes())?, Fidelity::Exact),
        (.., Some(parsed)) if parsed.is_container() => (rebuild(parsed, headers), Fidelity::Rewritten),
        (.., Some(body))
            if matches!(body.bytes(), b"[FILTERED]" | b"[REDACTED]" | b"[Redacted]" | b"[object Object]") =>
        {
            (Vec::new(), Fidelity::Absent)
        }
        // nginx logs a body that went to a temporary file as nothing.
        (.., Some(body)) if partial_headers && matches!(body.bytes(), b"" | b"-") => (Vec::new(), Fidelity::Absent),
        (.., Some(body)) => (body.bytes().to_vec(), Fidelity::Exact),
        (None, None, None) => (Vec::new(), Fidelity::Absent),
    };
    let from_database =
        record.origin == Origin::Table || record.get(Field::Headers).is_some_and(|h| h.kind() == Kind::String);
    // A column's name need not say that it is encoded.
    if from_database && let Some(decoded) = object_in_base64(&body) {
        body = decoded;
    }
    if matches!(record.origin, Origin::Table | Origin::Message)
        && let Some((json, state)) = printed(&body)
    {
        (body, fidelity) = (json, state);
    }
    let line_ends_in_doubt = || text::contains(&body, "\r\n") && headers.get("content-length").is_none();
    if from_database && (body::is_database_json(&body) || line_ends_in_doubt()) {
        fidelity = Fidelity::Rewritten;
    }
    fidelity = fidelity.max(record.text(Field::BodyState).and_then(|state| state.parse().ok()).unwrap_or(fidelity));
    Ok((body, fidelity))
}

fn base64(text: &[u8]) -> Result<Vec<u8>, &'static str> {
    let unwrapped = || text.iter().copied().filter(|b| !b.is_ascii_whitespace()).collect_vec();
    text::from_base64(text)
        .or_else(|| text::from_base64(&unwrapped()))
        .ok_or("the body is not valid base64; export the record again")
}

/// The JSON of a body that was stored as some language prints it.
fn printed(body: &[u8]) -> Option<(Vec<u8>, Fidelity)> {
    if body.starts_with(b"{\"") && !text::contains(&body[..body.len().min(80)], "\"=>") {
        return None;
    }
    let literal = literal::whole(body).filter(|literal| *literal.json != *body.trim_ascii())?;
    let fidelity = if literal.state == literal::Wholeness::Whole { Fidelity::Rewritten } else { Fidelity::Truncated };
    Some((Document::json(&literal.json).ok()?.root().bytes().to_vec(), fidelity))
}

/// Applies to a request what its headers say, where they came in another entry than its address or body.
pub fn complete(Delivery { request, stated, .. }: &mut Delivery, senders: &dyn Senders) {
    let provider = stated.as_ref().and_then(|stated| stated.provider.as_deref());
    if let Some(name) = request.headers.get("signature").and_then(|_| senders.signature_header(provider))
        && request.headers.get(&name).is_none()
    {
        let renamed = request.headers.iter().map(|(own, value)| (if own == "Signature" { &*name } else { own }, value));
        request.headers = renamed.collect();
    }
    request.url = absolute_url(&request.url, None, &request.headers);
    let is_form = request.headers.get("content-type").is_some_and(|kind| kind.contains("x-www-form-urlencoded"));
    let body = request.body.clone();
    if is_form && let Ok(parsed) = Document::json(&body) {
        request.body = rebuild(parsed.root(), &request.headers).into();
    }
}

/// The nearest thing to the body, for a record that holds it parsed.
fn rebuild(parsed: Value, headers: &Headers) -> Vec<u8> {
    let form = headers.get("content-type").is_some_and(|kind| kind.contains("x-www-form-urlencoded"));
    if form && !parsed.children().any(Value::is_container) {
        query(parsed).into()
    } else if parsed.raw().contains(&b'\n') {
        Style::default().encode(parsed)
    } else {
        parsed.raw().to_vec()
    }
}

fn query(value: Value) -> String {
    if !value.is_container() {
        let text = String::from_utf8_lossy(value.bytes());
        return if text.starts_with(['{', '[']) { String::new() } else { text.trim_start_matches('?').to_owned() };
    }
    let mut form = form_urlencoded::Serializer::new(String::new());
    headers::each_member(value, |name, value| _ = form.append_pair(&text::lossy(name), &text::lossy(value)));
    form.finish()
}
