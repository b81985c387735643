//! Builds a delivery from a record's fields.

use std::time::Duration;

use itertools::Itertools;

use super::field::Field;
use super::mapper::{Origin, Record};
use crate::capture::format::http;
use crate::capture::harvest::Harvest;
use crate::capture::{Options, body};
use crate::delivery::{Answer, Arrival, Delivery, Failure, Fidelity, Headers, Place, Request, Spot, Stated, Text};
use crate::document::{Document, Kind, Style, Value};
use crate::text;
use crate::time::TimeError;

/// `time` is that of the log entry around the record, for one that has none itself.
pub fn read(record: &Record, time: Option<&[u8]>, spot: Spot, harvest: &mut Harvest) {
    match delivery(record, time, harvest.place(spot), harvest.options) {
        Ok(delivery) => harvest.deliver(spot, delivery),
        Err(cause) => harvest.problem(spot, cause),
    }
}

fn delivery(record: &Record, time: Option<&[u8]>, place: Place, options: &Options) -> Result<Delivery, String> {
    let text = |field| record.text(field).map(Text::from);
    let topic = text(Field::Topic).map(|topic| [topic].into_iter().chain(text(Field::Action)).join(".").into());
    let stated = Stated {
        provider: record.provider.map(Text::from).or_else(|| text(Field::Provider)),
        registration: text(Field::Registration),
        event: text(Field::Event),
        topic,
    };
    let says_something =
        [&stated.provider, &stated.registration, &stated.event, &stated.topic].iter().any(|id| id.is_some());
    let witness = record.witness.or_else(|| text(Field::Witness)?.parse().ok());
    Ok(Delivery {
        request: request(record)?,
        arrival: arrival(record, time, options).map_err(|error| error.to_string())?,
        answer: answer(record)?,
        witness: witness.unwrap_or_default(),
        stated: says_something.then(|| stated.into()),
        place,
    })
}

pub fn arrival(record: &Record, outer: Option<&[u8]>, options: &Options) -> Result<Option<Arrival>, TimeError> {
    let Some(time) = record.bytes(Field::Time).or(outer) else { return Ok(None) };
    let mut time = String::from_utf8_lossy(time);
    if let Some(date) = record.date.filter(|_| time.find(':').is_some_and(|at| at <= 2)).and_then(Value::text) {
        time = format!("{date} {time}").into();
    }
    let (at, resolution) = options.calendar.parse(&time)?;
    let nginx = record.origin == Origin::AccessLog
        || record.get(Field::DurationS).is_some_and(|took| took.key() == b"request_time");
    Ok(Some(Arrival { at, resolution, at_end: nginx || record.bytes(Field::TimeIsEnd) == Some(b"true") }))
}

fn request(record: &Record) -> Result<Request, String> {
    let base64 = |text: &[u8]| {
        let unwrapped = || text.iter().copied().filter(|b| !b.is_ascii_whitespace()).collect_vec();
        text::from_base64(text)
            .or_else(|| text::from_base64(&unwrapped()))
            .ok_or("the body is not valid base64; export the record again")
    };
    let raw = record.bytes(Field::RawBase64).map(base64).transpose()?;
    if let Some(request) = raw.as_deref().and_then(http::request) {
        return Ok(request);
    }
    let mut headers = record.get(Field::Headers).map(headers).transpose()?.unwrap_or_default();
    for (name, value) in &record.flat_headers {
        headers.push(name, &String::from_utf8_lossy(value.bytes()));
    }
    let partial_headers = record.get(Field::Headers).is_none() || headers.is_empty();
    let flagged = matches!(record.bytes(Field::IsBase64), Some(b"true" | b"1" | b"t"));
    let encoded = record.get(Field::BodyBase64).or(record.get(Field::Body).filter(|_| flagged));
    // Elastic's schema wraps the text, and Node writes a Buffer as a list of bytes.
    let written = record.get(Field::Body).map(|body| {
        body.get("content")
            .filter(|_| body.children().all(|own| matches!(own.key(), b"content" | b"bytes")))
            .unwrap_or(body)
    });
    let buffer =
        written.filter(|body| body.get("type").is_some_and(|kind| kind.bytes() == b"Buffer")).and_then(|body| {
            body.get("data")?.children().map(|byte| byte.text()?.parse().ok()).collect::<Option<Vec<u8>>>()
        });
    let (mut body, mut fidelity) = match (raw.or(buffer), encoded, written) {
        (Some(body), ..) => (body, Fidelity::Exact),
        (_, Some(encoded), _) => (base64(encoded.bytes())?, Fidelity::Exact),
        (.., Some(parsed)) if parsed.is_container() => (rebuild(parsed, &headers), Fidelity::Rewritten),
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
    let line_ends_in_doubt = || text::contains(&body, "\r\n") && headers.get("content-length").is_none();
    if from_database && (body::is_database_json(&body) || line_ends_in_doubt()) {
        fidelity = Fidelity::Rewritten;
    }
    fidelity = fidelity.max(record.text(Field::BodyState).and_then(|state| state.parse().ok()).unwrap_or(fidelity));

    let line = record.text(Field::RequestLine).unwrap_or_default();
    let mut line = line.split(' ');
    let (line_method, line_target) = (line.next().unwrap_or_default(), line.next().unwrap_or_default());
    let mut method = Text::from(record.text(Field::Method).unwrap_or(line_method.into()));
    method.make_ascii_uppercase();
    let mut target = record.text(Field::Url).filter(|_| line_target.is_empty()).unwrap_or(line_target.into());
    if let Some(query) = record.get(Field::Query).map(query).filter(|query| !query.is_empty() && !target.contains('?'))
    {
        target = format!("{target}?{query}").into();
    }
    let url = absolute_url(&target, record.text(Field::Host).as_deref(), &headers);
    Ok(Request { method, url, headers, partial_headers, body: body.into(), fidelity, compressed: None })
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
    for (name, value) in members(value) {
        form.append_pair(&String::from_utf8_lossy(name), &String::from_utf8_lossy(value));
    }
    form.finish()
}

/// The names and values of `{name: value}`, `{name: [values]}`, `[[name, value]]`, `[{name, value}]`,
/// `["name: value"]` or Node's `[name, value, name, value]`.
fn members(value: Value<'_>) -> Vec<(&[u8], &[u8])> {
    let mut pairs = Vec::with_capacity(16);
    let mut children = value.children();
    while let Some(child) = children.next() {
        let (name, value) = match (value.kind(), child.kind()) {
            (Kind::Object, _) => (Some(child.key()), Some(child)),
            (_, Kind::Array) => (child.get("0").and_then(Value::scalar), child.get("1")),
            (_, Kind::Object) => (child.get("name").or(child.get("key")).and_then(Value::scalar), child.get("value")),
            _ => match memchr::memchr(b':', child.bytes()).filter(|at| *at > 0) {
                Some(at) => {
                    pairs.push((&child.bytes()[..at], &child.bytes()[at + 1..]));
                    continue;
                }
                None => (child.scalar(), children.next()),
            },
        };
        if let (Some(name), Some(value)) = (name, value) {
            pairs.extend([value].into_iter().chain(value.children()).filter_map(|value| Some((name, value.scalar()?))));
        }
    }
    pairs
}

pub fn headers(value: Value) -> Result<Headers, String> {
    let unreadable =
        || "the headers are not a JSON object, a list of pairs or \"Name: value\" lines; mend the record".to_owned();
    let mut headers = Headers::with_capacity(value.bytes().len().min(4096));
    let mut push = |name: &[u8], value: &[u8]| match (str::from_utf8(name), str::from_utf8(value)) {
        // PHP and Rack spell X-Name as HTTP_X_NAME, and WordPress as x_name.
        (Ok(name), Ok(value)) if name.contains('_') && !name.contains('-') => {
            headers.push(&name.trim_start_matches("HTTP_").replace('_', "-"), value);
        }
        (Ok(name), Ok(value)) if !name.starts_with(':') => headers.push(name, value),
        (Ok(name), Err(_)) => headers.push(name, &String::from_utf8_lossy(value)),
        _ => {}
    };
    match value.bytes().trim_ascii() {
        _ if value.is_container() => members(value).into_iter().for_each(|(name, value)| push(name, value)),
        text @ [b'{' | b'[', ..] => {
            return self::headers(Document::json(text).map_err(|_| unreadable())?.root());
        }
        text => {
            for line in text.split(|b| *b == b'\n').filter(|line| !line.trim_ascii().is_empty()) {
                let colon = memchr::memchr(b':', line).ok_or_else(unreadable)?;
                push(line[..colon].trim_ascii(), &line[colon + 1..]);
            }
        }
    }
    Ok(headers)
}

/// Completes a path with the host that the provider addressed.
pub fn absolute_url(target: &str, host: Option<&str>, headers: &Headers) -> String {
    let host = headers.get("host").or(host);
    let Some(host) = host.filter(|_| target.starts_with('/')) else { return target.to_owned() };
    // Providers send over TLS, even where the capture is from behind the proxy that ended it.
    let plain = host.contains(':') && !host.ends_with(":443");
    let scheme = headers.get("x-forwarded-proto").unwrap_or(if plain { "http" } else { "https" });
    format!("{scheme}://{host}{target}")
}

/// The URL with its host replaced by the Host header, where there is one.
pub fn with_host_header(url: &str, headers: &Headers) -> String {
    match (url.split_once("://"), headers.get("host")) {
        (Some((scheme, rest)), Some(host)) => {
            format!("{scheme}://{host}{}", &rest[rest.find(['/', '?']).unwrap_or(rest.len())..])
        }
        _ => url.to_owned(),
    }
}

/// A number as people and spreadsheets write it.
pub fn number(text: &[u8]) -> Option<f64> {
    let text = str::from_utf8(text).ok()?.trim();
    text.parse().ok().or_else(|| {
        let text = text.trim_end_matches("ms").replace([' ', '\'', '\u{a0}', '\u{202f}'], "");
        let decimal_comma = text.rfind(',').is_some_and(|at| text.len() - at != 4 && !text[at..].contains('.'));
        if decimal_comma { text.replace('.', "").replace(',', ".") } else { text.replace(',', "") }.parse().ok()
    })
}

/// The JSON object that `text` holds in base64, where every object starts with an `e`.
pub fn object_in_base64(text: &[u8]) -> Option<Vec<u8>> {
    text.starts_with(b"e").then(|| text::from_base64(text))?.filter(|json| Document::json(json).is_ok())
}

/// An id as it was before a spreadsheet showed it as #18452, 18,452 or 18452.0.
pub fn whole_number(id: &str) -> Text {
    let id = id.trim_start_matches('#');
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    let whole = id
        .rsplit_once(['.', ','])
        .filter(|(_, fraction)| matches!(*fraction, "0" | "00"))
        .map_or(id, |(whole, _)| whole);
    let groups = whole.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']).collect_vec();
    let grouped = groups.iter().all(|group| is_digits(group))
        && groups[1..].iter().all(|group| group.len() == 3)
        && (groups.len() == 1 || groups[0].len() <= 3);
    if grouped { groups.into_iter().collect() } else { id.into() }
}

pub fn status(text: &[u8]) -> Option<u16> {
    let code = number(text.trim_ascii().split(|b| *b == b' ').next()?)?;
    ((100.0..600.0).contains(&code) && code.fract() == 0.0).then_some(code as u16)
}

/// The ways that programs write "nothing".
fn is_blank(text: &[u8]) -> bool {
    ["", "-", "0", "f", "false", "no", "none", "null", "nil", "{}", "[]"]
        .iter()
        .any(|blank| blank.as_bytes().eq_ignore_ascii_case(text.trim_ascii()))
}

fn answer(record: &Record) -> Result<Answer, String> {
    let units = [(Field::DurationMs, 1e-3), (Field::DurationS, 1.0), (Field::DurationNs, 1e-9)];
    let seconds = units.iter().find_map(|(field, unit)| Some(number(record.bytes(*field)?)? * unit));
    let written = record.bytes(Field::Status).filter(|text| *text != b"-");
    let status = written.and_then(status);
    let error = record.get(Field::Error).filter(|error| !is_blank(error.bytes()));
    let mut failure = error.map(|error| Failure::from_message(&String::from_utf8_lossy(error.bytes())));
    match written {
        // Beside a status, an error is the receiver's own message, unless the sender gave up waiting.
        _ if status.is_some() => failure = failure.filter(|_| error.is_some_and(|error| error.bytes() == b"timeout")),
        Some(text) if number(text).is_some_and(|code| code <= 0.0) => failure = failure.or(Some(Failure::Reset)),
        Some(text)
            if failure.is_none()
                && ["timeout", "timed out", "reset", "refused", "fail", "error"]
                    .iter()
                    .any(|word| text::contains(&text.to_ascii_lowercase(), word)) =>
        {
            failure = Some(Failure::from_message(&String::from_utf8_lossy(text)));
        }
        Some(text) if failure.is_none() && !is_blank(text) => {
            let text: String = String::from_utf8_lossy(text).chars().take(20).collect();
            return Err(format!("{text:?} is not an HTTP status; write a number such as 200, or leave it out"));
        }
        _ => {}
    }
    let response_headers = record.get(Field::ResponseHeaders).and_then(|value| headers(value).ok());
    Ok(Answer {
        status,
        failure,
        retry_after: response_headers.is_some_and(|headers| headers.get("retry-after").is_some()),
        duration: seconds
            .filter(|seconds| (0.0..1e7).contains(seconds))
            .map(|seconds| Duration::from_micros((seconds * 1e6).round() as u64)),
    })
}
