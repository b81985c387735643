//! Text that may look like entries and is none: a stack trace, and what a program prints of a sender's text.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::reader::{EntryReader, line_end};
use super::{label, logfmt};
use crate::capture::frame;
use crate::capture::literal::{self, Wholeness};
use crate::capture::options::Options;
use crate::capture::pattern::{self, compile};
use crate::capture::record::noted;
use crate::text;

impl EntryReader<'_, '_> {
    /// Whether the line is part of a stack trace. A trace shows source code and truncated variables, which may look
    /// like requests.
    pub fn is_in_stack_trace(&mut self, line: &[u8]) -> bool {
        static PHP_FRAME: LazyLock<Regex> = LazyLock::new(|| compile(r"^#\d+ (?:\S+\(\d+\)|\[internal function\]): "));
        let is_heading = line.ends_with(b"Traceback (most recent call last):")
            || (line.starts_with("╭".as_bytes()) && text::contains(line, " Traceback "));
        let goes_on = matches!(line, [] | [b' ' | b'\t' | b'>', ..]) || line.starts_with("│".as_bytes());
        self.memory.in_traceback = is_heading || (self.memory.in_traceback && goes_on);
        match line {
            _ if self.memory.in_traceback => true,
            // Loguru points at each variable, and a paste may lack the heading.
            [b' ', ..] => ["│ ", "└ "].iter().any(|mark| line.trim_ascii_start().starts_with(mark.as_bytes())),
            [b'#', ..] => PHP_FRAME.is_match(line),
            _ => false,
        }
    }
}

/// The length of the entry that `text` starts with, if a string in a recent body holds everything that the entry says
/// of a request. Holding only its start is not enough, or a sender could hide real entries by quoting how they start.
pub fn quoted_entry(
    text: &[u8],
    line: &[u8],
    options: &Options,
    holds: impl Fn(&[u8], &[u8]) -> bool,
) -> Option<usize> {
    let up_to = |at: usize| Some(text.len().min(line_end(text, at) + 1));
    // A line of JSON is all one value, so there is no need to parse it.
    if matches!(line, [b'{', .., b'}']) {
        return if holds(line, line) { up_to(0) } else { None };
    }
    if !holds(line, b"") || label::alone(line).is_some() {
        return None;
    }
    let is_quoted = |line: &[u8]| line.trim_ascii().is_empty() || holds(line, line);
    if label::header(line, false).is_some() {
        let lines = text.split_inclusive(|byte| *byte == b'\n');
        let block = lines.take_while(|line| label::header(line.trim_ascii_end(), true).is_some());
        return block.map(|line| if is_quoted(line) { Some(line.len()) } else { None }).sum();
    }
    let opening = literal::start(line);
    if let Some(opening) = opening {
        let literal = literal::parse(&text[opening..]);
        let stop = opening + literal.length;
        if stop > line.len() {
            let is_all_quoted = literal.state != Wholeness::Broken
                && holds(line, &line[opening..])
                && frame::split_lines(&text[..stop]).skip(1).all(is_quoted);
            return if is_all_quoted { up_to(stop) } else { None };
        }
    }
    let own = opening.unwrap_or(line.len());
    let given = options.patterns.iter().find_map(|pattern| pattern.find(line));
    let told = match given.or_else(|| pattern::request_line(line).filter(|found| found.start <= own)) {
        // A pattern may start at the end of the logger's own words.
        Some(found) => {
            let matched = &line[found.start..found.end];
            &matched[matched.iter().position(u8::is_ascii_alphanumeric).unwrap_or(0)..]
        }
        None => match logfmt::read(line, own).map(|pairs| pairs.start).or(opening) {
            Some(start) => &line[start..],
            None => noted::stretch(line, &*options.senders).unwrap_or(line),
        },
    };
    if holds(line, told) { up_to(0) } else { None }
}
