//! A line for each of the listener's decisions. None holds customer data.

use std::io::{self, Write};

use serde::Serialize;

use super::json;

use crate::document::Document;
use crate::listen::{Handling, RouteLabel};
use crate::mask;
use crate::replay::Notice;
use crate::time::Time;

#[derive(Default, Serialize)]
struct LogLine<'a> {
    at: Time,
    decision: &'static str,
    result: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    route: RouteLabel,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    registration: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delivery: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    topic: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attempts: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<String>,
}

fn line(at: Time, route: RouteLabel, decision: &Handling) -> LogLine<'_> {
    let blank = LogLine { at, route, ..LogLine::default() };
    match decision {
        // What an unverified request says of itself is anyone's text.
        Handling::Refused { provider, verdict } => LogLine {
            decision: "signature",
            result: "refused",
            provider: Some(&provider.name),
            signature: Some((*verdict).into()),
            ..blank
        },
        Handling::Rejected(why) => LogLine { decision: "request", result: "rejected", detail: Some(why), ..blank },
        Handling::Stored { delivery: d, reception, key, fields } => LogLine {
            decision: if reception.is_duplicate() { "duplicate" } else { "delivery" },
            result: (*reception).into(),
            provider: Some(&d.provider.name),
            registration: d.registration.as_deref(),
            delivery: d.delivery.as_deref(),
            event: d.event.as_deref(),
            topic: d.topic.as_deref(),
            resource: d.resource.as_deref(),
            signature: Some(d.signature.verdict.into()),
            key: key.as_deref(),
            fields: fields.iter().map(|path| mask::path(path)).collect(),
            ..blank
        },
        Handling::Changed(notice) => {
            let Notice { operation, attempt } = &**notice;
            LogLine {
                decision: if attempt.as_ref().is_some_and(|attempt| attempt.outcome.is_some()) {
                    "attempt"
                } else {
                    "transition"
                },
                result: operation.state().into(),
                resource: operation.resource.as_deref(),
                key: Some(&operation.key.text),
                reason: if attempt.is_none() { operation.standing.reason.map(Into::into) } else { None },
                detail: attempt
                    .as_ref()
                    .map(|attempt| attempt.detail.as_str())
                    .or(operation.standing.detail.as_deref()),
                attempts: Some(operation.standing.attempts),
                ..blank
            }
        }
        Handling::Target { down } => {
            LogLine { decision: "target", result: if *down { "paused" } else { "resumed" }, ..blank }
        }
        Handling::Challenged(provider) => {
            LogLine { decision: "challenge", result: "answered", provider: Some(&provider.name), ..blank }
        }
        Handling::Reloaded(Ok(())) => LogLine { decision: "reload", result: "applied", ..blank },
        Handling::Reloaded(Err(why)) => LogLine { decision: "reload", result: "refused", detail: Some(why), ..blank },
        Handling::Trouble(error) => LogLine { decision: "error", result: "failed", detail: Some(error), ..blank },
    }
}

pub fn write_json(out: &mut dyn Write, at: Time, route: RouteLabel, decision: &Handling) -> io::Result<()> {
    json::write_line(out, &line(at, route, decision))
}

/// The same fields as `name=value`, for a person watching.
pub fn write_text(out: &mut dyn Write, at: Time, route: RouteLabel, decision: &Handling) -> io::Result<()> {
    let line = line(at, route, decision);
    let mut text = Vec::new();
    json::write(&mut text, &line)?;
    write!(out, "{} {} {}", at.clock(), line.decision, line.result)?;
    for field in Document::json(&text).map_err(io::Error::other)?.root().children().skip(3) {
        let plain = field.bytes().iter().all(|b| b.is_ascii_graphic() && *b != b'"');
        write!(out, " {}={}", field.name(), String::from_utf8_lossy(if plain { field.bytes() } else { field.raw() }))?;
    }
    writeln!(out)
}
