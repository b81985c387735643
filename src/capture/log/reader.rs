//! What the readers of each kind of entry share.

use super::label::ValueLabel;
use crate::capture::chunk::ParsedChunk;
use crate::capture::copied;
use crate::capture::record::logged;
use crate::capture::record::part::{Context, Framing, LogReader, ToldSoFar, Wording};
use crate::delivery::{Fidelity, Headers, Spot};

/// How a log has written the bodies whose length is known.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum BodyStyle {
    #[default]
    Unknown,
    AsSent,
    /// Parsed and printed again, so that a declared length says nothing of where one ends.
    Reprinted,
}

/// What earlier lines mean for the next.
#[derive(Default)]
pub struct Memory {
    /// The start of the last line that had a time.
    pub stamp: Vec<u8>,
    /// For how many more lines that time holds.
    pub stamp_lasts: u8,
    /// Some line has had a time.
    pub is_timed: bool,
    /// Some line has had a collector's prefix.
    pub has_prefixes: bool,
    pub bodies: BodyStyle,
    /// The first JSON body whose request showed all its headers and no length, and how many parts came before it.
    pub first_unsized: Option<(Spot, u64)>,
    /// A gap was reported, saying that the rest of the text may be a sender's body.
    pub is_doubted: bool,
    /// The same was reported as an error, and the rest of the text is not read.
    pub is_abandoned: bool,
    /// A label on a line of its own.
    pub label: Option<ValueLabel>,
    /// Lines of `Name: value`, with the place of the first.
    pub block: Option<(Headers, Spot)>,
    /// The lines of `block` as written.
    pub block_text: Vec<u8>,
    /// The wording of the entry that had the latest headers.
    pub wording_of_headers: Wording,
    /// The lines are those of a Python traceback.
    pub in_traceback: bool,
    /// The lines are those of an answer, whose headers and body a dashboard shows just like the request's.
    pub in_answer: bool,
    /// Whether lines of text have told of requests.
    pub has_requests: bool,
    /// The log has whole records, so that a line of plain words need not be parsed unless it names an event.
    pub skims: bool,
}

/// Reads the entries of one piece of text. Its methods are spread over a file for each kind of entry.
pub struct EntryReader<'r, 'o> {
    pub memory: &'r mut Memory,
    pub log: &'r mut dyn LogReader,
    pub chunk: &'r mut ParsedChunk<'o>,
    pub framing: Framing,
    /// No more text will come.
    pub is_last: bool,
    pub entry_start: ToldSoFar,
}

pub fn line_end(text: &[u8], from: usize) -> usize {
    memchr::memchr(b'\n', &text[from..]).map_or(text.len(), |at| from + at)
}

impl Memory {
    /// The line whose time holds for an entry that has none.
    pub fn current_stamp(&self) -> Option<Vec<u8>> {
        if self.stamp_lasts > 0 { Some(self.stamp.clone()) } else { None }
    }
}

impl EntryReader<'_, '_> {
    pub fn start_entry(&mut self) {
        self.entry_start = ToldSoFar { parts: self.log.parts(), deliveries: self.chunk.found.deliveries.len() };
    }

    /// Ends the current entry, and records `text` as the source of the parts and deliveries found since it began.
    pub fn end_entry(&mut self, text: &[u8], spot: Spot) {
        self.log.note_entry(text, spot, self.entry_start, self.chunk);
        self.start_entry();
    }

    pub fn body(&mut self, body: &[u8], fidelity: Fidelity, context: Context) {
        self.memory.has_requests = true;
        logged::payload(body, fidelity, Headers::default(), context, self.log, self.chunk);
    }

    pub fn damaged(&mut self, written: &[u8], spot: Spot) {
        let cause = if copied::has_curly_quotes(written) {
            "the logged request has curly quotes, as a word processor writes them; copy it again as plain text"
        } else {
            "the logged request is cut off or is not valid JSON; mend or remove the entry"
        };
        self.chunk.problem(spot, cause);
    }
}
