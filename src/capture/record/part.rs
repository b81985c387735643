//! What one entry of a log says of a request, and what takes such parts.

use std::sync::LazyLock;

use regex::bytes::Regex;
use xxhash_rust::xxh3::Xxh3Default;

use super::failure::{Subject, opening_words, tells_of_an_error, tells_of_failed_work};
use crate::capture::chunk::ParsedChunk;
use crate::capture::pattern::compile;
use crate::delivery::{Delivery, Request, Spot, Text};

/// What the entry or envelope around a value says.
#[derive(Clone, Copy, Default)]
pub struct Context<'c> {
    pub spot: Spot,
    /// A time, or the start of a line that may hold one.
    pub time: Option<&'c [u8]>,
    pub tag: Option<&'c Tag>,
    /// The words that came with the value.
    pub words: &'c [u8],
    /// How many envelopes are around it.
    pub depth: usize,
    /// The record around it has the level of an error.
    pub is_error: bool,
}

impl Context<'_> {
    pub fn at(spot: Spot) -> Context<'static> {
        Context { spot, ..Context::default() }
    }
}

/// What the lines of one request share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tag {
    Request(Text),
    /// A thread or process, which serves one request at a time.
    Worker(Text),
}

/// Equal for the lines that one statement of a program logs, whatever their ids, numbers and times.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wording(u64);

impl Wording {
    pub fn of(text: &[u8]) -> Wording {
        const VARYING: [&[u8]; 21] = [
            b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec", b"Mon",
            b"Tue", b"Wed", b"Thu", b"Fri", b"Sat", b"Sun", b"AM", b"PM",
        ];
        let words = text.split(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte));
        let mut hash = Xxh3Default::new();
        // Structured loggers name a statement in snake case, while an id has digits or capitals.
        let is_name = |word: &[u8]| word.iter().all(|byte| byte.is_ascii_lowercase() || *byte == b'_');
        for word in
            words.filter(|word| (word.iter().all(u8::is_ascii_alphabetic) || is_name(word)) && !VARYING.contains(word))
        {
            hash.update(word);
        }
        Wording(hash.digest())
    }
}

#[derive(Clone)]
pub struct Part {
    pub delivery: Delivery,
    pub spot: Spot,
    pub tag: Option<Tag>,
    pub wording: Wording,
    /// It shows a request even if nothing joins it.
    pub stands_alone: bool,
    /// Its words say that the request has just come.
    pub says_arrived: bool,
    /// It was logged as an error.
    pub is_error: bool,
    /// Its words say that some work failed, whatever its level.
    pub says_failed: bool,
    /// Set for an error that shows nothing of a request.
    pub subject: Option<Box<Subject>>,
}

impl Part {
    pub fn new(delivery: Delivery, stands_alone: bool, context: Context) -> Part {
        static ARRIVAL: LazyLock<Regex> =
            LazyLock::new(|| compile(r"(?i)receiv|incoming|arriv|\bgot\b|body|param|request"));
        let says_arrived = ARRIVAL.is_match(opening_words(context.words));
        let is_error = context.is_error || tells_of_an_error(context.words);
        let (spot, tag, wording) = (context.spot, context.tag.cloned(), Wording::of(context.words));
        let says_failed = tells_of_failed_work(context.words);
        Part { delivery, spot, tag, wording, stands_alone, says_arrived, is_error, says_failed, subject: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    /// A whole message: no entry continues in the next text.
    Message,
    Line,
    /// It has its own line ends, and may stop in the middle of a line.
    Stream,
}

/// How much the entries so far have told.
#[derive(Clone, Copy, Default)]
pub struct ToldSoFar {
    pub parts: u64,
    /// How many deliveries the chunk holds.
    pub deliveries: usize,
}

/// Takes the text and the parts of requests that records hold.
pub trait LogReader {
    fn text(&mut self, text: &[u8], framing: Framing, context: Context, chunk: &mut ParsedChunk);
    fn part(&mut self, part: Part, chunk: &mut ParsedChunk);
    /// Takes an entry that tells of an error and shows nothing of a request, but may share an id with one.
    fn error(&mut self, _entry: &[u8], _context: Context, _chunk: &mut ParsedChunk) {}
    /// The request that a body would now belong to.
    fn awaiting_body(&self) -> Option<&Request>;
    /// Whether the line shows text from a string of a recent body, with this part of the line inside it.
    fn is_quoted(&self, _line: &[u8], _part: &[u8]) -> bool {
        false
    }
    /// Takes the text of the entry just read.
    fn note_entry(&mut self, _text: &[u8], _spot: Spot, _before: ToldSoFar, _chunk: &mut ParsedChunk) {}
    /// How many parts it has been given.
    fn parts(&self) -> u64 {
        0
    }
    /// Notes that a sender may have forged every part after the first `parts`.
    fn doubt_from(&mut self, _parts: u64) {}
    /// Whether the file has its latest entry first, so that a list is read from its end.
    fn is_reversed(&self) -> bool {
        false
    }
    /// Whether text given at this depth has stopped in the middle of a value.
    fn is_unfinished(&self, depth: usize) -> bool;
}

/// A [`LogReader`] that only counts what it is given, for testing whether something is a record.
#[derive(Default)]
pub struct Tally(pub usize);

impl LogReader for Tally {
    fn text(&mut self, _: &[u8], framing: Framing, _: Context, _: &mut ParsedChunk) {
        self.0 += usize::from(framing != Framing::Message);
    }

    fn part(&mut self, _: Part, _: &mut ParsedChunk) {
        self.0 += 1;
    }

    fn awaiting_body(&self) -> Option<&Request> {
        None
    }

    fn is_unfinished(&self, _: usize) -> bool {
        false
    }
}
