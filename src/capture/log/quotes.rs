//! Detects log entries that a sender forged. A program may print a string from a body as it is, such as a customer's
//! note, before or after the body itself. So the strings of the latest bodies are compared with the entries near them.

use std::collections::VecDeque;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::bytes::Regex;

use super::passed_over::quoted_entry;
use super::reader::line_end;
use crate::capture::copied;
use crate::capture::options::Options;
use crate::capture::pattern::compile;
use crate::delivery::{MAX_BODY, Spot};
use crate::document::{Document, Kind, Value};

/// For how many bodies a text is remembered, since requests are served side by side.
const BODIES: u64 = 8;
const MAX_EDGES: usize = 256;
const MAX_ENTRIES: usize = 256;
/// The most that a program adds to a line of a text that it prints.
const OWN_WORDS: usize = 1024;

/// The lines of one body's strings, without the space around them.
#[derive(Default)]
struct Quoted {
    body_number: u64,
    lines: HashSet<Vec<u8>>,
    /// The first and last line of each string, which may share a line of the log with the program's own words.
    edges: Vec<Vec<u8>>,
    has_json: bool,
}

/// An entry that told of a request, and that a later body may quote.
struct QuotableEntry {
    text: Vec<u8>,
    spot: Spot,
    /// How many parts and bodies came before it.
    parts: u64,
    bodies: u64,
}

#[derive(Default)]
pub struct Quotes {
    recent: VecDeque<Quoted>,
    entries: VecDeque<QuotableEntry>,
    bodies: u64,
}

/// Whether a string could pass for an entry. Most cannot, and are not kept.
fn could_be_an_entry(string: &[u8]) -> bool {
    static SIGNS: LazyLock<Regex> =
        LazyLock::new(|| compile(r"[\n\r{]|POST|\w=\S+ |\b[1-5]\d\d\b.* |[ :=>(][1-5]\d\d\W*$"));
    SIGNS.is_match(string)
}

impl Quoted {
    fn collect(&mut self, value: Value) {
        if value.is_container() {
            value.children().for_each(|child| self.collect(child));
        } else if value.kind() == Kind::String && could_be_an_entry(value.bytes()) {
            let string = copied::plain(value.bytes());
            let lines = string.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
            let mut lines = lines.filter(|line| !line.is_empty()).map(<[u8]>::to_vec);
            for line in lines.clone() {
                self.has_json |= matches!(line[..], [b'{', .., b'}']);
                self.lines.insert(line);
            }
            if self.edges.len() < MAX_EDGES {
                self.edges.extend(lines.next().into_iter().chain(lines.next_back()));
            }
        }
    }

    fn holds(&self, line: &[u8], part: &[u8]) -> bool {
        let has = |text: &[u8], wanted: &[u8]| memchr::memmem::find(text, wanted).is_some();
        let (line, part) = (line.trim_ascii(), part.trim_ascii());
        let covers =
            |edge: &Vec<u8>| (part.len()..=line.len()).contains(&edge.len()) && has(edge, part) && has(line, edge);
        self.lines.contains(line) || self.edges.iter().any(covers)
    }
}

impl Quotes {
    /// Remembers a body's strings. If one holds an earlier entry, returns that entry's place, and the number of the
    /// first part that may be forged.
    pub fn note_body(&mut self, body: &[u8], options: &Options) -> Option<(Spot, u64)> {
        self.bodies += 1;
        self.forget();
        let mut quoted = Quoted { body_number: self.bodies, ..Quoted::default() };
        quoted.collect(Document::body(body)?.root());
        let longest = quoted.lines.iter().map(Vec::len).max()?;
        let is_quoted = |QuotableEntry { text, .. }: &QuotableEntry| {
            let line = text[..line_end(text, 0)].trim_ascii_end();
            line.len() <= longest + OWN_WORDS
                && quoted_entry(text, line, options, |line, part| quoted.holds(line, part)).is_some()
        };
        let first = self.entries.iter().position(is_quoted);
        self.recent.push_back(quoted);
        let QuotableEntry { spot, parts, .. } = self.entries[first?];
        // The text may have started before the oldest entry that is remembered.
        Some((spot, if parts == self.entries[0].parts { 0 } else { parts }))
    }

    pub fn note_entry(&mut self, text: &[u8], spot: Spot, parts: u64) {
        self.entries.push_back(QuotableEntry { text: text.to_vec(), spot, parts, bodies: self.bodies });
        self.forget();
    }

    /// Adds what was noted of the next chunk. `parts` is how many parts came before that chunk.
    pub fn append(&mut self, later: Quotes, parts: u64) {
        let bodies = self.bodies;
        self.recent.extend(later.recent.into_iter().map(|q| Quoted { body_number: bodies + q.body_number, ..q }));
        self.entries.extend(later.entries.into_iter().map(|e| QuotableEntry {
            parts: parts + e.parts,
            bodies: bodies + e.bodies,
            ..e
        }));
        self.bodies += later.bodies;
        self.forget();
    }

    fn forget(&mut self) {
        self.recent.retain(|quoted| quoted.body_number + BODIES > self.bodies);
        while let Some(oldest) = self.entries.front()
            && (oldest.bodies + BODIES < self.bodies
                || self.entries.len() > MAX_ENTRIES
                || self.entries.iter().map(|entry| entry.text.len()).sum::<usize>() > MAX_BODY)
        {
            self.entries.pop_front();
        }
    }

    /// Whether `line` contains a whole line of a recent body's string, and `part` lies within that.
    pub fn hold(&self, line: &[u8], part: &[u8]) -> bool {
        self.recent.iter().any(|quoted| quoted.holds(line, part))
    }

    /// Whether a line of a string could pass for a record of a JSON log.
    pub fn hold_json(&self) -> bool {
        self.recent.iter().any(|quoted| quoted.has_json)
    }
}
