//! Files that hold pieces of requests, which another reader would take for records.

use super::Reader;
use crate::capture::{Options, frame};
use crate::delivery::Spot;
use crate::text;

const DRAWN: &str =
    "it is a table drawn for the screen, which changes the bodies; export it with psql --csv or mysql --batch";

pub fn recognise(head: &[u8], _: &Options) -> Option<Reader> {
    let mut lines = frame::first_lines(head).take(3);
    let is_ruler = |line: &[u8]| {
        let ruled = |start: &[u8], within| line.starts_with(start) && text::contains(line, within);
        ruled(b"-[ ", "RECORD") || ruled(b"***", " 1. row ") || ruled(b"--", "-+-") || line.starts_with(b"+--")
    };
    let cause = match lines.clone().next()? {
        _ if lines.any(is_ruler) => DRAWN,
        first if first.starts_with(b"log_format ") => "it is nginx's setting, not a log; pass it as --log-format",
        _ => return None,
    };
    Some(Box::new(move |_, sink| {
        sink.batch(move |harvest| harvest.stray(Spot::Whole, format!("{cause}. {}", super::READABLE)));
        Ok(())
    }))
}
