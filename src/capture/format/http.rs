//! Raw HTTP: requests one after another, each perhaps followed by its response.

use crate::capture::frame::{self, Outcomes, Reader, Step};
use crate::capture::http::{Start, message, next_start, start_line};
use crate::capture::options::Options;
use crate::delivery::{Arrival, Delivery, Spot};
use crate::time::{Time, TimeResolution};

pub fn recognise(head: &[u8], _: &Options) -> Option<Reader> {
    match start_line(head.trim_ascii_start())? {
        Start::Request { .. } => Some(Box::new(|input, sink| frame::steps(input, sink, step))),
        Start::Response { .. } => None,
    }
}

fn step(text: &[u8], last: bool, spot: Spot, outcomes: &mut Outcomes) -> Step {
    // Editors drop the blank line that ends the last answer's headers.
    let mended = |cause| {
        if !last || !text.starts_with(b"HTTP/") {
            return Err(cause);
        }
        match message(&[text.trim_ascii_end(), b"\r\n\r\n"].concat(), true) {
            Ok(Some((response, status, length))) if length >= text.len() => Ok(Some((response, status, text.len()))),
            _ => Err(cause),
        }
    };
    match message(text, last).or_else(mended) {
        Ok(None) => Step::More,
        Ok(Some((request, None, length))) => {
            outcomes.push((spot, Ok(Delivery { request, ..Delivery::default() })));
            Step::Took(length)
        }
        Ok(Some((response, Some(status), length))) => {
            if status >= 200
                && let Some((_, Ok(delivery))) = outcomes.last_mut()
            {
                delivery.answer.status = Some(status);
                delivery.answer.retry_after = response.headers.get("retry-after").is_some();
                let at = response.headers.get("date").and_then(Time::parse);
                delivery.arrival = at.map(|at| Arrival { at, resolution: TimeResolution::Second, at_end: true });
            }
            Step::Took(length)
        }
        Err(cause) => {
            let after_line = memchr::memchr(b'\n', text).unwrap_or(text.len());
            let end = next_start(&text[after_line..]).map(|at| at + after_line);
            if end.is_none() && !last {
                return Step::More;
            }
            outcomes.push((spot, Err(cause)));
            Step::Took(end.unwrap_or(text.len()))
        }
    }
}
