//! Text that comes in pieces, each with the place and time of its envelope.

use std::collections::VecDeque;

use super::reader::{EntryReader, Memory};
use crate::capture::chunk::ParsedChunk;
use crate::capture::copied;
use crate::capture::frame::{self, MAX_RECORD, Step};
use crate::capture::record::part::{Context, Framing, LogReader, Tag, ToldSoFar};
use crate::delivery::{Spot, Text};

/// Where a piece starts, and what its envelope said.
struct Mark {
    offset: usize,
    spot: Spot,
    time: Option<Text>,
    tag: Option<Tag>,
    is_error: bool,
}

#[derive(Default)]
pub struct TextStream {
    buffer: Vec<u8>,
    marks: VecDeque<Mark>,
    /// An unfinished entry is tried again only when it has doubled, so that a long one is not read over and over.
    retry_at: usize,
    pub memory: Memory,
}

impl TextStream {
    pub fn is_unfinished(&self) -> bool {
        !self.buffer.is_empty()
    }

    /// Whether no line so far bears on the next.
    pub fn is_at_rest(&self) -> bool {
        let Memory { has_requests, is_abandoned, label, block, .. } = &self.memory;
        !self.is_unfinished() && !has_requests && !is_abandoned && label.is_none() && block.is_none()
    }

    pub fn push(&mut self, text: &[u8], framing: Framing, context: Context) {
        let (spot, time, tag) = (context.spot, context.time.map(Text::from_utf8_lossy), context.tag.cloned());
        self.marks.push_back(Mark { offset: self.buffer.len(), spot, time, tag, is_error: context.is_error });
        self.buffer.extend_from_slice(&copied::plain(text));
        if framing != Framing::Stream && !text.ends_with(b"\n") {
            self.buffer.push(b'\n');
        }
    }

    /// Reads the entries that are complete. With `last`, no more text will come, so it reads them all.
    pub fn read(
        &mut self,
        framing: Framing,
        depth: usize,
        last: bool,
        log: &mut dyn LogReader,
        chunk: &mut ParsedChunk,
    ) {
        let gives_up = last || self.buffer.len() >= MAX_RECORD;
        if self.buffer.len() < self.retry_at && !gives_up {
            return;
        }
        let whole_lines = memchr::memrchr(b'\n', &self.buffer).map_or(0, |at| at + 1);
        let text = &self.buffer[..if gives_up { self.buffer.len() } else { whole_lines }];
        let mut reader = EntryReader {
            memory: &mut self.memory,
            log,
            chunk,
            framing,
            is_last: gives_up,
            entry_start: ToldSoFar::default(),
        };
        reader.start_entry();
        let mut done = 0;
        while done < text.len() && !reader.chunk.is_full() {
            while self.marks.get(1).is_some_and(|next| next.offset <= done) {
                self.marks.pop_front();
            }
            let mark = &mut self.marks[0];
            let (time, tag) = (mark.time.as_ref().map(Text::as_bytes), mark.tag.as_ref());
            let context = Context { spot: mark.spot, time, tag, words: &[], depth, is_error: mark.is_error };
            let Step::Took(length) = reader.step(&text[done..], context) else { break };
            reader.end_entry(&text[done..done + length], mark.spot);
            // Only the file's own lines are counted. Those inside an envelope have its place.
            if let (Spot::Line(line), 0) = (&mut mark.spot, depth) {
                *line = line.saturating_add(frame::newlines(&text[done..done + length]));
            }
            done += length;
        }
        if last {
            let time = self.marks.back().and_then(|mark| mark.time.as_ref()).map(Text::as_bytes);
            reader.end_block(Context { time, depth, ..Context::default() });
        }
        if reader.chunk.is_full() {
            done = self.buffer.len();
        }
        self.buffer.drain(..done);
        self.marks.iter_mut().for_each(|mark| mark.offset = mark.offset.saturating_sub(done));
        if self.buffer.is_empty() {
            self.marks.clear();
        }
        self.retry_at = 2 * self.buffer.len();
    }
}
