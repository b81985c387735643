//! Cuts a stream into pieces that end where a record ends, in bounded memory.

use std::io::{self, Read};

use super::chunk::{ParsedChunk, Sink};
use crate::delivery::{Delivery, Spot};

/// Small enough to stay in a core's cache, large enough to compress well in the ledger.
pub const CHUNK: usize = 256 << 10;
/// How far past a chunk's end a reader looks for a logger's lines, which may be about the records before them.
pub const LOOKAHEAD: usize = 16 << 10;
/// Room for the largest body written out in hex or with escapes.
pub const MAX_RECORD: usize = 128 << 20;
/// The most that is read at once in search of a long record's end.
pub const LARGEST_READ: usize = 8 << 20;

pub type Reader = Box<dyn FnOnce(&mut dyn Read, &mut Sink) -> io::Result<()>>;

pub fn too_long() -> String {
    format!("a record is longer than the limit of {} MiB; remove it, or split the file", MAX_RECORD >> 20)
}

/// Reads up to `more` bytes onto the end of `buffer`, and says whether the stream is over.
pub fn fill(input: &mut dyn Read, buffer: &mut Vec<u8>, more: usize) -> io::Result<bool> {
    buffer.reserve(more);
    Ok(input.take(more as u64).read_to_end(buffer)? < more)
}

pub fn newlines(bytes: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', bytes).count() as u32
}

/// Sends `parse` each piece with the number of its first line. `cut` finds the last boundary.
pub fn pieces(
    input: &mut dyn Read,
    sink: &mut Sink,
    cut: impl Fn(&[u8]) -> Option<usize>,
    parse: impl Fn(&[u8], u32, &mut ParsedChunk) + Clone + Send + 'static,
) -> io::Result<()> {
    each_piece(input, sink, cut, |piece, first, sink| {
        let parse = parse.clone();
        sink.submit(move |chunk| parse(&piece, first, chunk));
    })
}

pub fn after_last_line(buffer: &[u8]) -> Option<usize> {
    memchr::memrchr(b'\n', buffer).map(|at| at + 1)
}

/// Calls `take` on this thread, with each piece and the number of its first line.
pub fn each_piece(
    input: &mut dyn Read,
    sink: &mut Sink,
    cut: impl Fn(&[u8]) -> Option<usize>,
    mut take: impl FnMut(Vec<u8>, u32, &mut Sink),
) -> io::Result<()> {
    let (mut buffer, mut line, mut skipping) = (Vec::new(), 1u32, false);
    loop {
        let more = buffer.len().clamp(CHUNK, LARGEST_READ);
        let filled = fill(input, &mut buffer, more);
        if skipping {
            let end = memchr::memchr(b'\n', &buffer);
            buffer.drain(..end.unwrap_or(buffer.len()));
            skipping = end.is_none();
        }
        let end = if matches!(filled, Ok(true)) { Some(buffer.len()) } else { cut(&buffer) };
        match end.filter(|end| *end > 0) {
            Some(end) => {
                let mut rest = Vec::with_capacity(buffer.len() - end + CHUNK);
                rest.extend_from_slice(&buffer[end..]);
                buffer.truncate(end);
                let (piece, first) = (std::mem::replace(&mut buffer, rest), line);
                line = line.saturating_add(newlines(&piece));
                take(piece, first, sink);
            }
            None if buffer.len() >= MAX_RECORD => {
                sink.problem(Spot::Line(line), too_long());
                line = line.saturating_add(newlines(&buffer));
                buffer = Vec::new();
                skipping = true;
            }
            None => {}
        }
        if filled? {
            return Ok(());
        }
    }
}

/// Sends `parse` each line that is not blank.
pub fn lines(
    input: &mut dyn Read,
    sink: &mut Sink,
    parse: impl Fn(&[u8], Spot, &mut ParsedChunk) + Clone + Send + 'static,
) -> io::Result<()> {
    pieces(input, sink, after_last_line, move |piece, first, chunk| {
        for (line, number) in split_lines(piece).zip(first..=u32::MAX) {
            if !line.is_empty() && !chunk.is_full() {
                parse(line, Spot::Line(number), chunk);
            }
        }
    })
}

/// Lines without the white space around them.
pub fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    split(text, b'\n')
}

pub fn split(text: &[u8], line_end: u8) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(line_end, text)
        .chain([text.len()])
        .map(move |end| text[std::mem::replace(&mut start, end + 1)..end].trim_ascii())
}

pub fn first_lines(head: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let lines = split_lines(head).filter(|line| !line.is_empty()).take(20);
    lines.collect::<Vec<_>>().into_iter()
}

/// What one step through a format without separators found.
pub enum Step {
    /// The record goes on past the end of the buffer.
    More,
    /// This many bytes were consumed.
    Took(usize),
}

pub type Outcomes = Vec<(Spot, Result<Delivery, String>)>;

/// Reads a format that must be parsed to find where a record ends. `step` gets the unread bytes, whether the input ends
/// with them, and their place. The newest result is kept back, so that `step` can still add an answer to it.
pub fn steps(
    input: &mut dyn Read,
    sink: &mut Sink,
    mut step: impl FnMut(&[u8], bool, Spot, &mut Outcomes) -> Step,
) -> io::Result<()> {
    let mut send = |outcomes: Outcomes| {
        sink.submit(move |chunk| {
            for (spot, outcome) in outcomes {
                match outcome {
                    Ok(delivery) => chunk.deliver(spot, delivery),
                    Err(cause) => chunk.problem(spot, cause),
                }
            }
        });
    };
    let (mut buffer, mut outcomes, mut line) = (Vec::new(), Outcomes::new(), 1u32);
    loop {
        let more = buffer.len().clamp(CHUNK, LARGEST_READ);
        let filled = fill(input, &mut buffer, more);
        let (last, mut rest) = (matches!(filled, Ok(true)), &buffer[..]);
        while !rest.is_empty() {
            let blank = rest.len() - rest.trim_ascii_start().len();
            let step = if blank > 0 { Step::Took(blank) } else { step(rest, last, Spot::Line(line), &mut outcomes) };
            let Step::Took(length) = step else { break };
            line = line.saturating_add(newlines(&rest[..length]));
            rest = &rest[length..];
        }
        if rest.len() >= MAX_RECORD {
            outcomes.push((Spot::Line(line), Err(too_long())));
        }
        if rest.len() >= MAX_RECORD || !matches!(filled, Ok(false)) {
            send(outcomes);
            return filled.map(drop);
        }
        buffer.drain(..buffer.len() - rest.len());
        let open = outcomes.pop();
        send(std::mem::replace(&mut outcomes, open.into_iter().collect()));
    }
}
