//! JSON documents of any size: arrays, pages and HAR files.
//!
//! A small document is read whole. In a large one, the elements of its list are parsed and dropped as they are read, so
//! that only the JSON around the list stays in memory.

use std::io::{self, Read};

use crate::capture::chunk::Sink;
use crate::capture::frame::{self, CHUNK, LOOKAHEAD, MAX_RECORD, Reader};
use crate::capture::limits::Exceeded;
use crate::capture::literal::{self, Wholeness};
use crate::capture::log::Chunks;
use crate::capture::options::{Bare, Options};
use crate::capture::record::{chatter, walk};
use crate::delivery::Spot;
use crate::document::MAX_VALUES;

pub fn recognise(head: &[u8], options: &Options) -> Option<Reader> {
    let (first, rest) = head.trim_ascii_start().split_first()?;
    let second = rest.trim_ascii_start().first();
    if !matches!((first, second), (b'{', Some(b'"' | b'}')) | (b'[', Some(b'{' | b'[' | b']'))) {
        return None;
    }
    // A log or a paste may start with a value too.
    let text = head.trim_ascii_start();
    let value = literal::parse(text);
    let is_json = *value.json == text[..value.length];
    let is_followed = !matches!(
        text[value.length..].trim_ascii_start(),
        [] | [b'{', ..] | [b'[', b'{' | b']' | b'\n' | b'\r' | b' ', ..]
    );
    if value.state != Wholeness::Broken && (!is_json || is_followed) && !options.effects {
        return None;
    }
    Some(Box::new(|input, sink| {
        let mut chunks = Chunks::in_order();
        let read = read(input, sink, &mut chunks);
        chunks.finish(sink);
        read
    }))
}

/// The array of records in the current document.
struct List {
    depth: usize,
    /// The place in the buffer just after its opening bracket.
    start: usize,
    /// Where each whole element still in the buffer ends, at its comma.
    commas: Vec<usize>,
}

#[derive(Default)]
struct Scanner {
    buffer: Vec<u8>,
    at: usize,
    depth: usize,
    in_string: bool,
    list: Option<List>,
    /// How many elements of the current document's list have been emitted.
    records: u32,
    line: u32,
}

fn read(input: &mut dyn Read, sink: &mut Sink, chunks: &mut Chunks) -> io::Result<()> {
    let mut scanner = Scanner { line: 1, ..Scanner::default() };
    loop {
        let seen = scanner.buffer.len().saturating_sub(LOOKAHEAD);
        let filled = frame::fill(input, &mut scanner.buffer, CHUNK);
        if chatter::names_a_level(&scanner.buffer[seen..]) {
            chunks.expect_entries();
        }
        let mut documents = Vec::new();
        while let Some(end) = scanner.scan() {
            documents.push(scanner.take(end));
        }
        let last = !matches!(filled, Ok(false));
        chunks.read(sink, move |log, chunk| {
            for (text, spot, before) in log.oldest_first(documents.iter()) {
                walk::read_document(text, *spot, *before, log, chunk);
            }
        });
        if last || (scanner.buffer.len() > CHUNK && sink.options.bare != Bare::Batches) {
            scanner.give_up_elements(if last { 0 } else { LOOKAHEAD }, sink, chunks);
        }
        let spot = Spot::Line(scanner.line);
        if scanner.buffer.len() > MAX_RECORD {
            sink.problem(spot, frame::too_long());
            return Ok(());
        }
        if scanner.list.as_ref().is_some_and(|list| list.commas.len() >= MAX_VALUES) {
            sink.problem(spot, format!("a list holds more than the limit of {MAX_VALUES} values; split it"));
            return Ok(());
        }
        if last {
            match scanner.buffer.trim_ascii() {
                [] => {}
                _ if filled.as_ref().is_err_and(|error| Exceeded::of(error).is_some()) => {}
                _ if scanner.depth == 0 => sink.problem(spot, "the text after the JSON is not JSON; remove it"),
                _ => {
                    let spot = if scanner.list.is_some() { Spot::Record(scanner.records + 1) } else { spot };
                    sink.problem(spot, "the JSON is cut off; download or export it again");
                }
            }
            return filled.map(drop);
        }
    }
}

impl Scanner {
    /// Scans on, and returns where the current document ends, if that is in the buffer.
    fn scan(&mut self) -> Option<usize> {
        while self.at < self.buffer.len() {
            if self.in_string {
                let rest = &self.buffer[self.at..];
                let Some(found) = memchr::memchr3(b'"', b'\\', b'\n', rest) else {
                    self.at = self.buffer.len();
                    break;
                };
                self.at += found + if rest[found] == b'\\' { 2 } else { 1 };
                self.in_string = rest[found] == b'\\';
                // No string spans lines, so a record of JSON Lines that was cut short ends here.
                if rest[found] == b'\n' && self.list.is_none() {
                    return Some(self.at);
                }
                continue;
            }
            let byte = self.buffer[self.at];
            self.at += 1;
            match byte {
                b'"' => self.in_string = true,
                b'{' | b'[' => {
                    self.depth += 1;
                    if byte == b'[' && self.list.is_none() && self.opens_list() {
                        self.list = Some(List { depth: self.depth, start: self.at, commas: Vec::new() });
                    }
                }
                b'}' | b']' => {
                    self.list.take_if(|list| list.depth == self.depth);
                    self.depth = self.depth.saturating_sub(1);
                    if self.depth == 0 {
                        return Some(self.at);
                    }
                }
                b',' => {
                    if let Some(list) = self.list.as_mut().filter(|list| list.depth == self.depth) {
                        list.commas.push(self.at - 1);
                    }
                }
                _ => {}
            }
        }
        None
    }

    fn opens_list(&self) -> bool {
        let key = || {
            let before = self.buffer[..self.at - 1].trim_ascii_end().strip_suffix(b":")?;
            before.trim_ascii_end().strip_suffix(b"\"")?.rsplit(|b| *b == b'"').next()
        };
        match self.depth {
            1 => true,
            2 => key().is_some_and(walk::is_list_name),
            3 => matches!(key(), Some(b"entries")),
            _ => false,
        }
    }

    fn take(&mut self, end: usize) -> (Vec<u8>, Spot, u32) {
        let text: Vec<u8> = self.buffer.drain(..end).collect();
        let blank = text.len() - text.trim_ascii_start().len();
        let (spot, records) = (Spot::Line(self.line + frame::newlines(&text[..blank])), self.records);
        let (buffer, line) = (std::mem::take(&mut self.buffer), self.line.saturating_add(frame::newlines(&text)));
        *self = Scanner { buffer, line, ..Scanner::default() };
        (text, spot, records)
    }

    /// Passes the list's whole elements on to be parsed, and drops them from the buffer. Those that end in the last
    /// `kept` bytes stay.
    fn give_up_elements(&mut self, kept: usize, sink: &mut Sink, chunks: &mut Chunks) {
        let Some(list) = &mut self.list else { return };
        let count = list.commas.partition_point(|comma| comma + kept < self.buffer.len());
        let commas: Vec<usize> = list.commas.drain(..count).collect();
        let Some(&end) = commas.last() else { return };
        let (start, first) = (list.start, self.records);
        let text: Vec<u8> = self.buffer.drain(start..=end).collect();
        list.commas.iter_mut().for_each(|comma| *comma -= text.len());
        self.at -= text.len();
        self.records = self.records.saturating_add(commas.len() as u32);
        chunks.read(sink, move |log, chunk| {
            for at in log.oldest_first(0..commas.len()) {
                let from = if at == 0 { 0 } else { commas[at - 1] - start + 1 };
                let spot = Spot::Record(first.saturating_add(at as u32 + 1));
                walk::read_json(&text[from..commas[at] - start], spot, log, chunk);
            }
        });
    }
}
