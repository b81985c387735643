//! One JSON value a line, perhaps after a logger's own prefix.

use super::Reader;
use crate::capture::harvest::Harvest;
use crate::capture::{Options, frame, record};
use crate::delivery::Spot;
use crate::document::Document;

pub fn recognise(head: &[u8], options: &Options) -> Option<Reader> {
    let lines = frame::first_lines(head);
    let whole = |line: &[u8]| line.starts_with(b"{") && Document::json(line).is_ok();
    let first = lines.clone().next()?;
    // The lines of a printed array or object may be whole values too.
    let opens_document = matches!(first, [b'[' | b'{'] | [b'[' | b'{', .., b'[' | b'{' | b','])
        || first.strip_prefix(b"[").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"{"));
    let at_margin =
        |line: &&[u8]| line.as_ptr() == head.as_ptr() || head[line.as_ptr().addr() - head.as_ptr().addr() - 1] == b'\n';
    // Unless they are a list's elements, whole lines show that the first was merely cut short.
    let listed =
        lines.clone().skip(1).any(|line| line.ends_with(b",") || line.starts_with(b"]")) || !first.starts_with(b"{\"");
    if !(opens_document && listed) && lines.clone().filter(at_margin).any(whole) {
        let parse = if lines.clone().any(record::is_chatter) { logged } else { plain };
        return Some(Box::new(move |input, sink| frame::lines(input, sink, parse)));
    }
    if opens_document || first.starts_with(b"{") {
        return None;
    }
    let mut trial = Harvest::new(options, "");
    frame::split_lines(head).take(500).for_each(|line| prefixed(line, Spot::Whole, &mut trial));
    let is_table = first.contains(&b'\t') && lines.clone().all(|line| line.contains(&b'\t')) && !first.ends_with(b"}");
    (!trial.deliveries.is_empty() && !is_table).then_some(())?;
    Some(Box::new(|input, sink| frame::lines(input, sink, prefixed)))
}

fn plain(line: &[u8], spot: Spot, harvest: &mut Harvest) {
    match line.first() {
        Some(b'{' | b'[') => record::read_json(line, spot, harvest),
        _ => harvest.stray(spot, "the line is not JSON; remove it, or put each record on one line"),
    }
}

/// An application that logs JSON also prints banners and stack traces. A piece of a record is no such text.
fn logged(line: &[u8], spot: Spot, harvest: &mut Harvest) {
    if line.starts_with(b"{") || crate::text::contains(line, "\":") {
        plain(line, spot, harvest);
    } else {
        harvest.log_lines += 1;
    }
}

/// In an application's log or an event stream, most lines are about something else.
fn prefixed(line: &[u8], spot: Spot, harvest: &mut Harvest) {
    record::read_message(line, None, spot, harvest);
}
