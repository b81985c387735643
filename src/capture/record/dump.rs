//! What WooCommerce logs of one attempt. Its bodies are unescaped, so it is read by its known order of fields.

use std::time::Duration;

use memchr::memmem;

use crate::capture::chunk::ParsedChunk;
use crate::capture::{copied, frame};
use crate::delivery::{Arrival, Delivery, Failure, Fidelity, Spot, Witness};

pub const MARK: &[u8] = b"[Webhook Delivery] => Array";
const NOT_LOGGED: &[u8] = b"Webhook body is not logged";

pub fn is_dump(text: &[u8]) -> bool {
    memmem::find(&text[..text.len().min(256)], MARK).is_some()
}

/// The name and value of `[name] => value`.
fn field(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let line = line.strip_prefix(b"[")?;
    let (name, rest) = line.split_at(memchr::memchr(b']', line)?);
    Some((name, rest.strip_prefix(b"] =>")?.trim_ascii()))
}

/// Reads one dump, from a log file or from the `message` column of the log table.
pub fn read(text: &[u8], arrival: Option<Arrival>, spot: Spot, chunk: &mut ParsedChunk) {
    let mut delivery = Delivery { arrival, witness: Witness::Sender, ..Delivery::default() };
    let (request, answer) = (&mut delivery.request, &mut delivery.answer);
    let (mut in_headers, mut in_response) = (false, false);
    for written in frame::split_lines(text) {
        let plain = copied::plain(written);
        let Some((name, value)) = field(plain.trim_ascii()) else { continue };
        let text = || String::from_utf8_lossy(value);
        match (name, in_response) {
            // The receiver's body comes last and unescaped, so it may imitate any field.
            (b"Body", true) => break,
            (b"Code", true) => answer.status = text().parse().ok(),
            (b"Message", true) if answer.status.is_none() => answer.failure = Some(Failure::from_message(&text())),
            (b"retry-after", true) => answer.retry_after = true,
            (b"location" | b"Location", true) => delivery.stated.get_or_insert_default().redirect = Some(text().into()),
            (_, true) => {}
            (b"Body", _) => {
                in_headers = false;
                if !value.starts_with(NOT_LOGGED) {
                    // A line whose start was changed in copying may have been changed anywhere.
                    let (body, fidelity) = match written.strip_prefix(b"[Body] => ") {
                        Some(body) => (body.trim_ascii(), Fidelity::Exact),
                        None if *plain == *written => (value, Fidelity::Exact),
                        None => (value, Fidelity::Rewritten),
                    };
                    (request.body, request.fidelity) = (crate::text::unslash(body).into(), fidelity);
                }
            }
            _ if in_headers => request.headers.push(&String::from_utf8_lossy(name), &text()),
            // This time is only to the minute, so it is used only if the entry was copied without its first line.
            (b"Date", _) if arrival.is_none() => {
                let time = chunk.options.calendar.parse(&text()).ok();
                delivery.arrival = time.map(|(at, resolution)| Arrival { at, resolution, at_end: true });
            }
            (b"URL", _) => request.url = text().into_owned(),
            (b"Method", _) => request.method = text().into(),
            (b"Duration", _) => answer.duration = text().parse().ok().and_then(|s| Duration::try_from_secs_f64(s).ok()),
            (b"Headers", _) => in_headers = true,
            (b"Response", _) => in_response = true,
            _ => {}
        }
    }
    if answer.is_known() {
        chunk.deliver(spot, delivery);
    } else {
        chunk.problem(spot, "the entry is cut off before its response; download the log again, or delete the entry");
    }
}
