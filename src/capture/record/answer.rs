//! What a record says the receiver did with a request.

use super::headers;
use super::mapper::Record;
use super::numbers::{is_blank, number, status};
use crate::capture::field::Field;
use crate::delivery::{Answer, Failure, Text};
use crate::text;
use std::time::Duration;

/// The failure, if a sender's description of an attempt says that no answer came. The status cannot tell: GitHub lists
/// a connection that failed as 502.
pub fn unanswered(word: &str) -> Option<Failure> {
    let quotes_an_answer = word.to_ascii_lowercase().contains("http response");
    Some(Failure::from_message(word)).filter(|failure| *failure != Failure::Reset && !quotes_an_answer)
}

pub fn read(record: &Record) -> Result<Answer, String> {
    let units = [(Field::DurationMs, 1e-3), (Field::DurationS, 1.0), (Field::DurationNs, 1e-9)];
    let seconds = units.iter().find_map(|(field, unit)| Some(number(record.bytes(*field)?)? * unit));
    let written = record.bytes(Field::Status).filter(|text| *text != b"-");
    let unanswered = record.text(Field::SenderError).and_then(|word| unanswered(&word));
    let status = if unanswered.is_some() { None } else { written.and_then(status) };
    let error = record.get(Field::Error).or(record.get(Field::SenderError)).filter(|error| !is_blank(error.bytes()));
    let mut failure = error.map(|error| {
        let message = String::from_utf8_lossy(error.bytes());
        // `export` writes a failure by its name.
        message.parse().unwrap_or_else(|_| Failure::from_message(&message))
    });
    match written {
        _ if unanswered.is_some() => failure = unanswered,
        // Beside a status, an error is the receiver's own message, unless it is one of these two names.
        _ if status.is_some() && error.is_some_and(|error| matches!(error.bytes(), b"timeout" | b"errored")) => {}
        _ if status.is_some() => failure = None,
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
    let response_headers = record.get(Field::ResponseHeaders).and_then(|value| headers::read(value).ok());
    Ok(Answer {
        status,
        failure,
        retry_after: response_headers.is_some_and(|headers| headers.get("retry-after").is_some()),
        duration: seconds
            .filter(|seconds| (0.0..1e7).contains(seconds))
            .map(|seconds| Duration::from_micros((seconds * 1e6).round() as u64)),
    })
}

pub fn location(record: &Record) -> Option<Text> {
    Some(headers::read(record.get(Field::ResponseHeaders)?).ok()?.get("location")?.into())
}
