//! WooCommerce's delivery log: a time, and then a PHP `print_r` dump, for each attempt.

use std::time::Duration;

use memchr::memmem;

use super::Reader;
use crate::capture::harvest::Harvest;
use crate::capture::{Options, frame};
use crate::delivery::{Arrival, Delivery, Failure, Fidelity, Spot, Witness};

const MARK: &[u8] = b"[Webhook Delivery] => Array";
const NOT_LOGGED: &[u8] = b"Webhook body is not logged";

pub fn recognise(head: &[u8], _: &Options) -> Option<Reader> {
    let first = memmem::find_iter(head, MARK).find_map(|mark| entry_start(head, mark))?;
    // In a table of log rows, something else precedes the time.
    head[first].is_ascii_digit().then_some(())?;
    let cut = |text: &[u8]| memmem::rfind_iter(text, MARK).find_map(|mark| entry_start(text, mark));
    Some(Box::new(move |input, sink| frame::pieces(input, sink, cut, parse)))
}

/// The start of the `… INFO Array` line that opens the dump around `mark`.
fn entry_start(text: &[u8], mark: usize) -> Option<usize> {
    let opening = text[..mark].trim_ascii_end().strip_suffix(b"(")?.trim_ascii_end();
    let time = opening.strip_suffix(b" INFO Array")?;
    Some(memchr::memrchr(b'\n', time).map_or(0, |at| at + 1))
}

fn parse(piece: &[u8], mut line: u32, harvest: &mut Harvest) {
    let starts = memmem::find_iter(piece, MARK).filter_map(|mark| entry_start(piece, mark));
    let mut done = 0;
    for end in starts.chain([piece.len()]) {
        let (entry, spot) = (&piece[done.min(end)..end], Spot::Line(line));
        line = line.saturating_add(frame::newlines(entry));
        done = end;
        match memmem::find(entry, b" INFO Array").filter(|_| is_dump(entry)) {
            Some(at) => match harvest.options.calendar.parse(&String::from_utf8_lossy(&entry[..at])) {
                Ok((at, resolution)) => dump(entry, Some(Arrival { at, resolution, at_end: true }), spot, harvest),
                Err(error) => harvest.problem(spot, error),
            },
            None if memmem::find(entry, b"] => ").is_some() => {
                harvest
                    .problem(spot, "the log starts in the middle of an entry; delete the lines before the first time");
            }
            None => {}
        }
    }
}

pub fn is_dump(text: &[u8]) -> bool {
    memmem::find(&text[..text.len().min(256)], MARK).is_some()
}

/// Reads one dump, from a log file or from the `message` column of the log table.
pub fn dump(text: &[u8], arrival: Option<Arrival>, spot: Spot, harvest: &mut Harvest) {
    let mut delivery = Delivery { arrival, witness: Witness::Sender, ..Delivery::default() };
    let (request, answer) = (&mut delivery.request, &mut delivery.answer);
    let (mut in_headers, mut in_response) = (false, false);
    for line in frame::split_lines(text) {
        let field = line.strip_prefix(b"[").and_then(|line| line.split_at_checked(memchr::memchr(b']', line)?));
        let Some((name, value)) = field.and_then(|(name, rest)| Some((name, rest.strip_prefix(b"] =>")?.trim_ascii())))
        else {
            continue;
        };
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
                    (request.body, request.fidelity) = (crate::text::unslash(value).into(), Fidelity::Exact);
                }
            }
            _ if in_headers => request.headers.push(&String::from_utf8_lossy(name), &text()),
            (b"URL", _) => request.url = text().into_owned(),
            (b"Method", _) => request.method = text().into(),
            (b"Duration", _) => answer.duration = text().parse().ok().and_then(|s| Duration::try_from_secs_f64(s).ok()),
            (b"Headers", _) => in_headers = true,
            (b"Response", _) => in_response = true,
            _ => {}
        }
    }
    match answer.is_known() {
        true => harvest.deliver(spot, delivery),
        false => harvest
            .problem(spot, "the entry is cut off before its response; download the log again, or delete the entry"),
    }
}
