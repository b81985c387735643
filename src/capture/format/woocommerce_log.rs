//! WooCommerce's delivery log: a time, and then a PHP `print_r` dump, for each attempt.

use std::borrow::Cow;

use memchr::memmem;

use crate::capture::chunk::ParsedChunk;
use crate::capture::frame::{self, Reader};
use crate::capture::options::Options;
use crate::capture::record::dump::{self, MARK};
use crate::capture::{copied, stamp};
use crate::delivery::{Arrival, Spot};

pub fn recognise(head: &[u8], _: &Options) -> Option<Reader> {
    let head = &*plain_but_bodies(head);
    let first = memmem::find_iter(head, MARK).find_map(|mark| entry_start(head, mark))?;
    // A quote or a tab before the dump shows an export of the log's table, which the table reader takes.
    let opening = frame::first_lines(&head[first..]).next()?;
    if opening.iter().any(|byte| b"\"\t".contains(byte)) {
        return None;
    }
    let cut = |text: &[u8]| memmem::rfind_iter(text, MARK).find_map(|mark| entry_start(text, mark));
    Some(Box::new(move |input, sink| frame::pieces(input, sink, cut, parse)))
}

/// Undoes what copying did to the text. The lines of bodies are left for `dump::read`, which must know if they changed.
fn plain_but_bodies(text: &[u8]) -> Cow<'_, [u8]> {
    if let Cow::Borrowed(_) = copied::plain(text) {
        return text.into();
    }
    let lines = text.split_inclusive(|byte| *byte == b'\n');
    let plain = lines.map(|line| if crate::text::contains(line, "[Body]") { line.into() } else { copied::plain(line) });
    plain.collect::<Vec<_>>().concat().into()
}

/// The start of the entry around `mark`: its `… INFO Array` line, or what is left if that was not copied.
fn entry_start(text: &[u8], mark: usize) -> Option<usize> {
    let line_start = |end: usize| memchr::memrchr(b'\n', &text[..end]).map_or(0, |at| at + 1);
    let before = text[..mark].trim_ascii_end();
    if before.is_empty() {
        return Some(0);
    }
    // A real mark starts its line. In the middle of one, it is text in some body.
    memchr::memchr(b'\n', &text[before.len()..mark])?;
    let opening = before.strip_suffix(b"(")?.trim_ascii_end();
    if opening.ends_with(b"Array") {
        return Some(line_start(opening.len()));
    }
    let start = opening.len() + memchr::memrchr(b'\n', &before[opening.len()..]).map_or(0, |at| at + 1);
    if opening.is_empty() || start > opening.len() { Some(start) } else { None }
}

fn parse(piece: &[u8], mut line: u32, chunk: &mut ParsedChunk) {
    let piece = &*plain_but_bodies(piece);
    let starts = memmem::find_iter(piece, MARK).filter_map(|mark| entry_start(piece, mark));
    let mut done = 0;
    for end in starts.chain([piece.len()]) {
        let (entry, spot) = (&piece[done.min(end)..end], Spot::Line(line));
        line = line.saturating_add(frame::newlines(entry));
        done = end;
        if dump::is_dump(entry) {
            let first_line = frame::split_lines(entry).next().unwrap_or_default();
            let time = first_line.strip_suffix(b" INFO Array").unwrap_or(first_line);
            match stamp::read(time, &chunk.options.calendar) {
                Ok(time) => {
                    let arrival = time.map(|(at, resolution)| Arrival { at, resolution, at_end: true });
                    dump::read(entry, arrival, spot, chunk);
                }
                Err(error) => chunk.problem(spot, error),
            }
        } else if memmem::find(entry, b"] => ").is_some() {
            chunk.problem(spot, "the log starts in the middle of an entry; delete the lines before the first time");
        }
    }
}
