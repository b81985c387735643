//! The literals in an entry, each of which may be headers, a body, or a whole record.

use super::label::{self, ValueLabel};
use super::reader::{EntryReader, line_end};
use crate::capture::body;
use crate::capture::frame::Step;
use crate::capture::literal::{self, Literal, Wholeness};
use crate::capture::options::Bare;
use crate::capture::record::part::{Context, Wording};
use crate::capture::record::walk::Walk;
use crate::capture::record::{chatter, content, headers, logged};
use crate::delivery::{Fidelity, Request};
use crate::document::{self, Document, Kind};
use crate::text;

impl EntryReader<'_, '_> {
    /// Reads the literals of an entry, of which the first starts at `opening`.
    pub fn values(&mut self, text: &[u8], mut opening: usize, context: Context) -> Step {
        // Nothing is passed on until the entry is known to be whole, since it would be read again.
        let (mut found, mut from, mut end) = (Vec::new(), 0, line_end(text, opening));
        let taken = loop {
            let quote = text[..opening].last().filter(|byte| b"\"'".contains(byte) && opening > from);
            let escaped = quote.is_some() && matches!(text[opening..], [_, b'\\', ..]);
            opening -= usize::from(escaped);
            let literal = literal::parse(&text[opening..]);
            let (stop, is_broken) = (opening + literal.length.max(1), literal.state == Wholeness::Broken);
            if is_broken && stop >= text.len() && !self.is_last {
                return Step::More;
            }
            let is_quoted = text[opening + 1..stop].trim_ascii_start().first().is_some_and(|b| b"\"'{[(".contains(b));
            found.push((&text[from..opening], &text[opening..stop], literal));
            if is_broken && stop > end {
                // The line at which it broke may be the next entry.
                break if stop >= text.len() {
                    stop
                } else {
                    memchr::memrchr(b'\n', &text[..stop]).map_or(stop, |at| at + 1)
                };
            }
            if stop > end {
                end = line_end(text, stop);
            }
            match literal::start(&text[stop..end]) {
                Some(next) if !(is_broken && is_quoted) && found.len() < 64 => (from, opening) = (stop, stop + next),
                _ => break text.len().min(end + 1),
            }
        };
        let (mut told, mut is_outgoing) = (false, false);
        for (words, written, literal) in &found {
            let label = label::of(words).or(self.memory.label.take());
            is_outgoing |= label == Some(ValueLabel::Outgoing);
            told |= self.value(written, literal, label, context);
        }
        self.memory.has_requests |= told;
        // An event's id is looked for in the words, and in small values such as a logger's context. A large value may
        // be a payload, whose ids do not count.
        let is_small = found.iter().all(|(_, written, _)| written.len() < 300 && !written.contains(&b'\n'));
        let named = if is_small && !is_outgoing { &text[..end.min(taken)] } else { context.words };
        if !told && !logged::mention(named, context, self.log, self.chunk) {
            self.note_failure(&text[..taken], context);
            self.chunk.found.log_lines += 1;
        }
        if told && self.log.awaiting_body().is_none() {
            self.memory.stamp_lasts = 0;
        }
        Step::Took(taken)
    }

    /// Reads one literal. Returns whether it told of a request.
    fn value(&mut self, written: &[u8], literal: &Literal, label: Option<ValueLabel>, context: Context) -> bool {
        if label == Some(ValueLabel::Outgoing) {
            return false;
        }
        let document = Document::json(&literal.json).ok();
        let root = document.as_ref().map(Document::root);
        let fidelity = if literal.state == Wholeness::Whole { Fidelity::Rewritten } else { Fidelity::Truncated };
        let senders = &*self.chunk.options.senders;
        let awaiting = if self.memory.in_answer { None } else { self.log.awaiting_body() };
        let follows_headers = awaiting.is_some_and(|request| !request.headers.is_empty());
        let is_alone = context.words.trim_ascii().is_empty();
        let is_next_record = root.is_some_and(|root| chatter::is_log_line(root) || root.get("headers").is_some());
        let is_awaited = (label == Some(ValueLabel::Body) && awaiting.is_some())
            || (label.is_none() && follows_headers && is_alone && !is_next_record && self.memory.has_requests);
        // A line that starts in the middle of a record.
        let is_fragment =
            context.words.trim_ascii_end().ends_with(b"\":") && !context.words.trim_ascii().starts_with(b"\"");
        let is_whole = literal.state != Wholeness::Broken && !is_fragment;
        let (Some(root), true) = (root, is_whole) else {
            let partial = root.filter(|root| root.is_container());
            if (is_awaited && follows_headers) || self.looks_like_a_delivery(written, partial, context) {
                self.damaged(written, context.spot);
                return true;
            }
            return false;
        };
        if root.kind() == Kind::String {
            self.body(root.bytes(), fidelity, context);
            return true;
        }
        if root.children().next().is_none() {
            return false;
        }
        let is_claimed = label.is_none()
            && !is_next_record
            && root.kind() == Kind::Object
            && awaiting.is_some_and(|request| self.claims(request, literal, context));
        let are_headers = label == Some(ValueLabel::Headers) || (!is_awaited && content::are_only_headers(root));
        if are_headers
            && root.get("headers").is_none()
            && let Ok(headers) = headers::read(root)
        {
            return self.headers(headers, label, context);
        }
        if is_awaited || is_claimed || senders.of_payload(root).is_some() {
            self.body(&literal.json, fidelity, context);
            return true;
        }
        // What follows "Body:" is the sender's, however much it looks like a record.
        let is_senders = label == Some(ValueLabel::Body) && context.words.trim_ascii_end().ends_with(b":");
        let mut walk = Walk::new(self.chunk, self.log, context);
        if *literal.json != *written {
            walk.fidelity = fidelity;
        }
        if !is_senders && (if is_alone { walk.entry(root) } else { walk.logged(root) }) {
            return true;
        }
        let is_body = (label == Some(ValueLabel::Body) && !self.memory.in_answer)
            || logged::passes_for_payload(root, context, self.chunk);
        if is_body {
            self.body(&literal.json, fidelity, context);
        }
        is_body
    }

    /// Whether a value with no label is the body that a provider's headers wait for. A program may log something
    /// else first, so it must be logged as they were, or with no words, or be about as long as they say.
    fn claims(&self, request: &Request, literal: &Literal, context: Context) -> bool {
        let is_logged_alike = Wording::of(context.words) == self.memory.wording_of_headers
            || context.words.trim_ascii_end().ends_with(b"]");
        let is_as_long =
            body::declared_length(request).is_some_and(|sent| sent.abs_diff(literal.json.len()) <= sent / 4);
        (is_logged_alike || is_as_long) && self.chunk.options.senders.recognise(&request.headers)
    }

    pub fn looks_like_a_delivery(&self, written: &[u8], partial: Option<document::Value>, context: Context) -> bool {
        let (options, senders) = (self.chunk.options, &self.chunk.options.senders);
        let is_json_line = context.words.is_empty() && written.starts_with(b"{\"");
        is_json_line
            || ["eaders\"", "eaders'", "eaders=", "\"POST\"", "[TRUNCATED]"]
                .iter()
                .any(|sign| text::contains(written, sign))
            || label::of(context.words) == Some(ValueLabel::Headers)
            || senders.mention(written).is_some()
            || partial.is_some_and(|partial| {
                senders.of_payload(partial).is_some()
                    || (partial.children().next().is_some()
                        && options.bare != Bare::Refuse
                        && logged::tells_of_arrival(context.words))
            })
    }
}
