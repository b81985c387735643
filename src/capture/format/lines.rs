//! Files that are read a line at a time: JSON Lines, and logs of any kind.

use std::io::{self, Read};

use crate::capture::chunk::{ParsedChunk, Sink};
use crate::capture::frame::{self, Reader};
use crate::capture::log::{Chunks, Log};
use crate::capture::options::Options;
use crate::capture::record::{chatter, envelope, walk};
use crate::delivery::Spot;
use crate::document::Document;
use crate::text;

type Parse = fn(&[u8], u32, &mut Log, &mut ParsedChunk);

/// Recognises one JSON value a line. A line that is no record is an error, unless the file is a log.
pub fn recognise_json(head: &[u8], options: &Options) -> Option<Reader> {
    let lines = frame::first_lines(head);
    let first = lines.clone().next()?;
    // The lines of a printed array or object may be whole values too.
    let opens_document = matches!(first, [b'[' | b'{'] | [b'[' | b'{', .., b'[' | b'{' | b','])
        || first.strip_prefix(b"[").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"{"));
    let at_margin =
        |line: &&[u8]| line.as_ptr() == head.as_ptr() || head[line.as_ptr().addr() - head.as_ptr().addr() - 1] == b'\n';
    // If the first line only opens a value, whole lines after it show that it was cut short, unless they are elements.
    let listed =
        lines.clone().skip(1).any(|line| line.ends_with(b",") || line.starts_with(b"]")) || !first.starts_with(b"{\"");
    let whole = lines.clone().filter(at_margin).filter(|line| line.starts_with(b"{"));
    let whole: Vec<_> = whole.filter_map(|line| Document::json(line).ok()).collect();
    if (opens_document && listed) || whole.is_empty() {
        return None;
    }
    let is_logged = |line: &Document| chatter::is_log_line(line.root()) || envelope::find(line.root()).is_some();
    let is_native = first.starts_with(b"{") && whole[0].root().get("received_at").is_some();
    let is_json = |line: &[u8]| line.starts_with(b"{") || (text::contains(line, "\":") && !text::contains(line, " {"));
    let is_log = whole.iter().any(is_logged) || (is_native && chatter::is_among(head));
    if options.effects || (!is_log && (is_native || lines.clone().all(is_json))) {
        return Some(reader(records));
    }
    if first.starts_with(b"{") { Some(reader(entries)) } else { None }
}

/// Recognises a log by the requests in its first lines, before it can be taken for a table without a header.
pub fn recognise_requests(head: &[u8], options: &Options) -> Option<Reader> {
    let reader = recognise_text(head, options)?;
    let lines = frame::first_lines(head);
    let has_tabs = lines.clone().all(|line| line.contains(&b'\t')) && !lines.clone().next()?.ends_with(b"}");
    // `"":` marks JSON in a quoted CSV cell, where each quote is doubled.
    if has_tabs || text::contains(&head[..head.len().min(frame::CHUNK)], "\"\":") {
        return None;
    }
    let (mut trial, mut log) = (ParsedChunk::new(options, ""), Log::default());
    entries(&head[..head.len().min(frame::CHUNK)], 1, &mut log, &mut trial);
    log.finish(&mut trial);
    if !trial.found.deliveries.is_empty() { Some(reader) } else { None }
}

pub fn recognise_text(head: &[u8], options: &Options) -> Option<Reader> {
    // A stray NUL makes no text binary.
    let nuls = |length: usize| memchr::memchr_iter(0, &head[..head.len().min(length)]).count();
    let is_binary = nuls(16) > 0 || nuls(4096) > 8;
    if is_binary || options.effects {
        return None;
    }
    Some(Box::new(|input, sink| {
        // Notes and code quote requests and ids, but are no record of them.
        const WRITTEN: &str =
            "md rst html htm js mjs cjs jsx ts tsx py rb go rs java kt cs ex exs sh sql yml yaml toml";
        let extension = sink.path.extension().unwrap_or_default();
        if !sink.named && WRITTEN.split(' ').any(|written| extension == written) {
            return Ok(());
        }
        read(input, sink, entries)
    }))
}

fn reader(parse: Parse) -> Reader {
    Box::new(move |input, sink| read(input, sink, parse))
}

fn read(input: &mut dyn Read, sink: &mut Sink, parse: Parse) -> io::Result<()> {
    // Each piece is parsed only after the start of the next was seen, since a logger's lines there may be about it.
    let (mut chunks, mut waiting) = (Chunks::in_order(), None);
    let read = frame::each_piece(input, sink, frame::after_last_line, |piece, first, sink| {
        if chatter::is_among(&piece[..piece.len().min(frame::LOOKAHEAD)]) {
            chunks.expect_entries();
        }
        let job = move |log: &mut Log, chunk: &mut ParsedChunk| parse(&piece, first, log, chunk);
        if let Some(earlier) = waiting.replace(job) {
            chunks.read(sink, earlier);
        }
    });
    if let Some(last) = waiting {
        chunks.read(sink, last);
    }
    chunks.finish(sink);
    read
}

fn records(piece: &[u8], first: u32, log: &mut Log, chunk: &mut ParsedChunk) {
    for (line, number) in frame::split_lines(piece).zip(first..=u32::MAX) {
        match line.first() {
            None => {}
            _ if chunk.is_full() => return,
            Some(b'{' | b'[') => walk::read_json(line, Spot::Line(number), log, chunk),
            _ => chunk.stray(Spot::Line(number), "the line is not JSON; remove it, or put each record on one line"),
        }
    }
}

fn entries(piece: &[u8], first: u32, log: &mut Log, chunk: &mut ParsedChunk) {
    log.lines(piece, first, chunk);
}
