//! Finds the end of a body that a log holds without quotes. The sender chose its text, so what looks like
//! the log's next entry may be part of it.

use super::label::{self, ValueLabel};
use super::reader::{BodyStyle, EntryReader, line_end};
use crate::capture::frame::Step;
use crate::capture::literal::{self, Literal, Wholeness};
use crate::capture::record::part::{Context, Framing};
use crate::capture::{body, stamp};
use crate::delivery::{Fidelity, MAX_BODY, Spot};
use crate::document::{self, Document, Kind, Layout, Style};

const UNBOUNDED: &str = "the body is plain text with no Content-Length, so the lines after it may be the sender's, and \
    are not read; see where it ends, and then put it in quotes or remove it";

/// What a logger prints when it has no body to show.
fn is_placeholder(body: &[u8]) -> bool {
    matches!(body, b"undefined" | b"null" | b"None" | b"[object Object]" | b"[FILTERED]")
}

/// The text of a body that is one quoted string.
fn unquoted(body: &[u8]) -> Option<Vec<u8>> {
    let literal = literal::parse(body);
    let json = Document::json(&literal.json).ok()?;
    let is_quoted =
        literal.length == body.len() && json.root().kind() == Kind::String && matches!(body, [.., b'"' | b'\'']);
    if is_quoted { Some(json.root().bytes().to_vec()) } else { None }
}

/// Whether a body of this length could hold the literal and a forged line, and is not just the literal indented.
fn leaves_room(literal: &Literal, length: usize) -> bool {
    const SHORTEST_ENTRY: usize = "\nPOST / 200".len();
    let indented = Style { layout: Layout::Indented(2), ..Style::default() };
    length >= literal.length + SHORTEST_ENTRY
        && !Document::json(&literal.json).is_ok_and(|json| indented.encode(json.root()).len() == length)
}

impl EntryReader<'_, '_> {
    /// Reads the body at `start`, unless it is a single literal. `opening` is where the line's first literal starts.
    pub fn text_body(&mut self, text: &[u8], start: usize, opening: Option<usize>, context: Context) -> Option<Step> {
        let label = if start == 0 { self.memory.label } else { label::of(&text[..start]) };
        let first_end = line_end(text, start);
        let first = text[start..first_end].trim_ascii();
        if label == Some(ValueLabel::Outgoing) || self.memory.in_answer || first.is_empty() {
            return None;
        }
        let awaiting = self.log.awaiting_body();
        let length = awaiting.and_then(body::declared_length);
        let is_chunked = awaiting.is_some_and(|request| request.headers.get("transfer-encoding").is_some());
        let lacks_length = length.is_none() && awaiting.is_some_and(|request| !request.headers.is_empty());
        // A log that shows the host shows every header, and so would show a length.
        let shows_host = awaiting
            .is_some_and(|request| ["host", ":authority"].iter().any(|name| request.headers.get(name).is_some()));
        let is_awaited = awaiting.is_some();
        let declared_end = length.filter(|length| (1..=MAX_BODY).contains(length)).map(|length| start + length);
        if declared_end.is_some_and(|end| end > text.len()) && !self.is_last {
            return Some(Step::More);
        }
        let declared_end = declared_end.filter(|end| matches!(text.get(*end..), Some([] | [b'\r' | b'\n', ..])));
        let is_form = document::is_form(first) && !first.contains(&b' ');
        let is_literal = opening.is_some_and(|opening| !is_form && opening < start + 48);
        let is_quoted = !is_literal && unquoted(first).is_some();
        if (is_literal || is_form) && self.framing != Framing::Message && self.memory.bodies != BodyStyle::Reprinted {
            if is_chunked {
                self.doubt_what_follows(context.spot);
            } else if lacks_length && shows_host {
                self.memory.first_unsized.get_or_insert((context.spot, self.log.parts()));
                self.doubt_the_unsized();
            }
        }
        let end = match declared_end {
            Some(end) if !is_literal || self.outlasts_its_literal(&text[start..end], context.spot) => end,
            None if is_literal && length.is_some() => {
                let logged = || literal::parse(&text[opening.unwrap_or(start)..]);
                if self.memory.bodies == BodyStyle::AsSent
                    && length.is_some_and(|length| leaves_room(&logged(), length))
                {
                    self.doubt_what_follows(context.spot);
                }
                self.memory.bodies = BodyStyle::Reprinted;
                return None;
            }
            _ if is_literal => return None,
            _ if is_form => first_end,
            _ if !is_awaited => return None,
            _ if is_quoted || is_placeholder(first) => first_end,
            _ => {
                let Some(end) = self.entry_end(text, first_end) else { return Some(Step::More) };
                let is_followed = !text[end..].trim_ascii_start().is_empty();
                if is_followed && lacks_length && self.memory.is_timed {
                    self.chunk.problem(context.spot, UNBOUNDED);
                    self.memory.is_abandoned = true;
                } else if is_followed {
                    self.doubt_what_follows(context.spot);
                }
                end
            }
        };
        let body = if declared_end == Some(end) { &text[start..end] } else { text[start..end].trim_ascii() };
        if !is_placeholder(body) {
            self.body(unquoted(body).as_deref().unwrap_or(body), Fidelity::Rewritten, context);
        }
        self.memory.label = None;
        Some(Step::Took(text.len().min(line_end(text, end) + 1)))
    }

    /// Whether a body goes on after the literal that it starts with. `declared` is as long as the body was
    /// said to be, and ends where a line does. That may be chance, if the log prints bodies shorter than they came.
    fn outlasts_its_literal(&mut self, declared: &[u8], spot: Spot) -> bool {
        let literal = literal::parse(declared);
        if self.memory.bodies == BodyStyle::Reprinted {
            return false;
        }
        if literal.state != Wholeness::Broken && declared[literal.length..].trim_ascii().is_empty() {
            self.memory.bodies = BodyStyle::AsSent;
            self.doubt_the_unsized();
            return false;
        }
        let is_json = *literal.json == declared[..literal.length];
        if self.memory.bodies == BodyStyle::Unknown && (!is_json || !leaves_room(&literal, declared.len())) {
            return false;
        }
        let place = self.chunk.place(spot);
        self.chunk
            .found
            .gaps
            .push(format!("By its length, the body at {place} holds what looks like more of the log."));
        true
    }

    /// Distrusts all from the first body with no length on, once other bodies show that the log prints them as they
    /// came.
    fn doubt_the_unsized(&mut self) {
        if let (BodyStyle::AsSent, Some((spot, parts))) = (self.memory.bodies, self.memory.first_unsized) {
            self.log.doubt_from(parts);
            self.doubt_what_follows(spot);
        }
    }

    /// Distrusts the answers in the rest of the log. The gap is reported only once.
    fn doubt_what_follows(&mut self, spot: Spot) {
        self.log.doubt_from(self.log.parts());
        if !std::mem::replace(&mut self.memory.is_doubted, true) {
            let place = self.chunk.place(spot);
            self.chunk.found.gaps.push(format!(
                "Nothing marks the end of the body at {place}, so its sender may have written the entries after it. \
                 Their answers do not count until that request is removed."
            ));
        }
    }

    /// Where the entry ends: before the next line with a time, or in a log without times, before the next empty line.
    /// `None` if more text must be read.
    fn entry_end(&self, text: &[u8], mut end: usize) -> Option<usize> {
        while end + 1 < text.len() {
            let next_end = line_end(text, end + 1);
            let line = &text[end + 1..next_end];
            let is_timed = stamp::shows(&line[..memchr::memchr(b'{', line).unwrap_or(line.len())]);
            let is_next = if self.memory.is_timed { is_timed } else { line.trim_ascii().is_empty() };
            if is_next && self.framing != Framing::Message {
                return Some(end);
            }
            end = next_end;
        }
        if self.is_last { Some(end) } else { None }
    }
}
