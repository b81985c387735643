//! Reads a log's text an entry at a time. Whatever a value holds is passed over with it, so that nothing
//! in a body is ever taken for a line of the log.

use super::indented::{self, Indented};
use super::label::{self, ValueLabel};
use super::logfmt;
use super::passed_over::quoted_entry;
use super::reader::{EntryReader, line_end};
use crate::capture::copied::NO_BREAK_SPACE;
use crate::capture::field::{Field, MappedTo};
use crate::capture::frame::{self, Step};
use crate::capture::pattern::{self, Match};
use crate::capture::record::mapper::{Origin, Record};
use crate::capture::record::noted::{self, Written};
use crate::capture::record::part::{Context, Framing, Part, Wording};
use crate::capture::record::walk::Walk;
use crate::capture::record::{chatter, direction, failure, logged, request};
use crate::capture::{literal, stamp};
use crate::delivery::{Fidelity, Spot};
use crate::document::{self, Document};
use crate::text;

/// How many lines of other text may lie between a time and the request that it is for.
const TIME_LASTS: u8 = 4;

impl EntryReader<'_, '_> {
    /// Reads the entry at the start of `text`, which is whole lines.
    pub fn step(&mut self, text: &[u8], outer: Context) -> Step {
        let (options, end) = (self.chunk.options, line_end(text, 0));
        let (line, whole_line) = (text[..end].trim_ascii_end(), Step::Took(text.len().min(end + 1)));
        let is_at_rest = self.memory.label.is_none() && self.memory.block.is_none() && !self.memory.has_prefixes;
        let says_nothing = || chatter::is_surely_only_words(line) && options.senders.mention(line).is_none();
        if self.memory.is_abandoned || (self.memory.skims && is_at_rest && says_nothing()) {
            self.chunk.found.log_lines += 1;
            return whole_line;
        }
        if self.memory.block.is_none()
            && let Some(length) = quoted_entry(text, line, options, |line, part| self.log.is_quoted(line, part))
        {
            self.chunk.found.log_lines += frame::newlines(&text[..length]).max(1) as usize;
            return Step::Took(length);
        }
        if self.pass_inward(&text[..end], outer) {
            return whole_line;
        }
        if self.is_in_stack_trace(line) {
            self.end_block(outer);
            self.memory.stamp_lasts = self.memory.stamp_lasts.saturating_sub(1);
            self.chunk.found.log_lines += usize::from(!line.is_empty());
            return whole_line;
        }
        if let Some((name, value)) = label::header(line, self.memory.block.is_some()) {
            self.add_header(line, name, value, outer);
            return whole_line;
        }
        if let Some((start, (name, value))) = label::header_after_prefix(line) {
            self.add_header(line, name, value, outer);
            self.note_time(&line[..start]);
            return whole_line;
        }
        self.end_block(outer);
        let indented = line.len() - line.trim_ascii_start().len();
        if indented == line.len() {
            return whole_line;
        }
        let is_labelled = self.memory.label.is_some() || self.memory.has_requests || self.memory.stamp_lasts > 0;
        if line[indented] == b'{'
            && let Ok(document) = Document::json(line)
            && (!is_labelled || (self.memory.label.is_none() && chatter::is_log_line(document.root())))
        {
            self.memory.stamp_lasts = 0;
            if !Walk::new(self.chunk, self.log, outer).entry(document.root()) {
                self.chunk.found.log_lines += 1;
            }
            return whole_line;
        }
        let opening = literal::start(line);
        if opening.is_none()
            && let Some(step) = self.indented(text, line, outer)
        {
            return step;
        }
        let prefix = &line[..opening.unwrap_or(line.len())];
        self.note_time(prefix);
        let stamp = std::mem::take(&mut self.memory.stamp);
        let own_time = if self.memory.stamp_lasts > 0 { Some(&stamp[..]) } else { None };
        // The collector's time is preferred, since it has a zone. Syslog's, which starts with a month, has no year, and
        // so is not.
        let outer_time = outer.time.filter(|time| own_time.is_none() || time.first().is_some_and(u8::is_ascii_digit));
        let step = self.entry(text, line, opening, Context { time: outer_time.or(own_time), words: prefix, ..outer });
        self.memory.stamp = stamp;
        step
    }

    fn indented(&mut self, text: &[u8], line: &[u8], outer: Context) -> Option<Step> {
        let Indented::Record { json, length } = indented::read(text, line, self.is_last)? else {
            return Some(Step::More);
        };
        let document = Document::json(&json).ok()?;
        let time = if stamp::shows(line) { outer.time.or(Some(line)) } else { outer.time };
        let mut walk = Walk::new(self.chunk, self.log, Context { time, ..outer });
        walk.fidelity = Fidelity::Rewritten;
        if !walk.logged(document.root()) {
            self.chunk.found.log_lines += 1;
        }
        self.memory.stamp_lasts = 0;
        self.memory.label = None;
        Some(Step::Took(length))
    }

    fn note_time(&mut self, prefix: &[u8]) {
        if stamp::shows(prefix) {
            self.memory.stamp.clear();
            self.memory.stamp.extend(prefix.iter().take(stamp::REACH));
            self.memory.stamp_lasts = TIME_LASTS;
            self.memory.is_timed = true;
            self.memory.label = None;
            self.memory.in_answer = false;
        }
    }

    /// Takes a collector's prefix off the line, and has the rest read as a log of its own.
    fn pass_inward(&mut self, line: &[u8], outer: Context) -> bool {
        if self.framing == Framing::Message {
            return false;
        }
        let length = if line.starts_with(b"{") { None } else { pattern::prefix(line) };
        self.memory.has_prefixes |= length.is_some();
        // A line with no prefix still goes inward if a value is open there: some loggers' prefixes look like a
        // collector's, but are only on an entry's first line.
        if length.is_none() && !(self.memory.has_prefixes && self.log.is_unfinished(outer.depth + 1)) {
            return false;
        }
        let (prefix, rest) = line.split_at(length.unwrap_or(0));
        let time = if stamp::shows(prefix) { Some(prefix) } else { outer.time };
        self.log.text(rest, Framing::Line, Context { time, depth: outer.depth + 1, ..outer }, self.chunk);
        true
    }

    fn entry(&mut self, text: &[u8], line: &[u8], opening: Option<usize>, context: Context) -> Step {
        let options = self.chunk.options;
        let whole_line = Step::Took(text.len().min(line_end(text, line.len()) + 1));
        let body_start = label::body_start(context.words);
        // The logger's own words end at `own`. The rest of the line may be the sender's text.
        let own = body_start.unwrap_or(context.words.len());
        let given = options.patterns.iter().find_map(|pattern| pattern.find(line));
        let pairs = if given.is_none() { logfmt::read(line, own) } else { None };
        let own = pairs.as_ref().map_or(own, |pairs| own.min(pairs.start));
        let is_given = given.is_some();
        // A request line is often in quotes, where the no-break spaces of a web page are still in place.
        let spaced = memchr::memchr(0xa0, line).map(|_| text::replace(line, NO_BREAK_SPACE, b" "));
        let spaced = spaced.as_deref().unwrap_or(line);
        let found = given.or_else(|| pattern::request_line(spaced).filter(|found| found.start <= own));
        let may_tell = found.is_some() || pairs.is_some() || opening.is_some() || body_start.is_some();
        let mention = if may_tell { None } else { options.senders.mention(line) };
        let awaited = self.memory.label == Some(ValueLabel::Body) || document::is_form(line);
        if !may_tell && mention.is_none() && !(awaited && self.log.awaiting_body().is_some()) {
            self.note_failure(line, context);
            self.chatter(line, context.spot);
            return whole_line;
        }
        let tag = label::tag(&line[..own]);
        let context = Context { tag: tag.as_ref().or(context.tag), ..context };
        if let Some(found) = found {
            if !is_given && direction::names_a_client(&spaced[..found.start]) {
                self.chatter(line, context.spot);
                return whole_line;
            }
            self.request_line(if is_given { line } else { spaced }, &found, is_given, context);
            return whole_line;
        }
        if let Some(pairs) = pairs
            && self.pairs(line, &pairs, context)
        {
            return whole_line;
        }
        let body_start = if awaited && mention.is_none() { body_start.or(Some(0)) } else { body_start };
        if let Some(start) = body_start
            && let Some(step) = self.text_body(text, start, opening, context)
        {
            return step;
        }
        if let Some(opening) = opening {
            return self.values(text, opening, context);
        }
        if !logged::mention(line, context, self.log, self.chunk) {
            self.chatter(line, context.spot);
        }
        whole_line
    }

    /// Passes on an entry that shows no request, if its words say that something went wrong.
    pub fn note_failure(&mut self, entry: &[u8], context: Context) {
        if failure::tells_of_an_error(context.words) {
            let tag = label::tag(context.words);
            self.log.error(entry, Context { tag: tag.as_ref(), ..context }, self.chunk);
        } else if failure::tells_of_failed_work(context.words) {
            // Below the level of an error it may be about a side task, so the request's id alone does not count.
            self.log.error(entry, Context { tag: None, ..context }, self.chunk);
        }
    }

    fn chatter(&mut self, line: &[u8], spot: Spot) {
        self.memory.stamp_lasts = self.memory.stamp_lasts.saturating_sub(1);
        self.memory.label = label::alone(line);
        self.memory.in_answer |= self.memory.label == Some(ValueLabel::Outgoing);
        if line.first().is_some_and(u8::is_ascii_digit) && text::contains(line, "] \"POST /") {
            self.chunk.stray(spot, "the request line is cut off or fits no known layout; mend it, or give --pattern");
        } else {
            self.chunk.found.log_lines += 1;
        }
    }

    fn request_line(&mut self, line: &[u8], found: &Match, is_given: bool, context: Context) {
        let document = Document::from_pairs(found.fields.iter().map(|(_, text)| ("", text)));
        let mut record = Record::empty(Origin::Message);
        for ((target, _), value) in found.fields.iter().zip(document.root().children()) {
            match target {
                MappedTo::Field(field) => record.offer(*field, 0, value),
                MappedTo::Header(name) => record.flat_headers.push((name.clone(), value)),
            }
        }
        let is_answer = record.get(Field::Status).or(record.get(Field::Error)).is_some();
        let is_request = record.get(Field::Url).is_some() && record.get(Field::Method).is_some();
        // Rails writes the time after the request, as in `Started POST … at TIME`, and that outranks an earlier line's.
        let matched = &line[..found.end];
        let is_own = !stamp::shows(context.words) && matched.windows(4).any(|word| word == b" at ");
        let time = if is_own { Some(&matched[matched.len().saturating_sub(32)..]) } else { context.time };
        let Some(mut delivery) = request::build(&record, time, context.spot, self.chunk) else { return };
        if let Some(arrival) = &mut delivery.arrival {
            arrival.at_end |= is_answer;
        }
        // No event id is taken from a line with quotes. That is an access log's, where the sender wrote much of the
        // text.
        let senders = &*self.chunk.options.senders;
        if let (Some(status), None, "POST" | "") = (delivery.answer.status, &delivery.stated, &*delivery.request.method)
            && !line.contains(&b'"')
            && let Some(event) = noted::event_in(line, senders)
        {
            if noted::is_answer(status, Written::StatusInWords, &event, line, senders) {
                logged::state(&mut delivery, &event, None);
            } else if noted::is_failure(status) {
                logged::mention(line, context, self.log, self.chunk);
            }
        }
        if is_answer {
            self.memory.stamp_lasts = 0;
        }
        self.memory.in_answer =
            is_answer && !is_request && self.log.awaiting_body().is_none() && self.memory.has_requests;
        self.memory.label = None;
        self.memory.has_requests = true;
        let stands_alone = is_request || is_given || delivery.stated.is_some();
        let part = Part::new(delivery, stands_alone, context);
        self.log.part(Part { wording: Wording::of(found.pattern.as_bytes()), ..part }, self.chunk);
    }

    /// Reads a line's logfmt pairs. Returns whether they told of a request.
    fn pairs(&mut self, line: &[u8], pairs: &logfmt::Pairs, context: Context) -> bool {
        let Ok(document) = Document::json(&pairs.json) else { return false };
        if pairs.is_cut_off && self.looks_like_a_delivery(line, None, context) {
            self.damaged(line, context.spot);
            return true;
        }
        let context = Context { words: &line[..pairs.start], ..context };
        let mut walk = Walk::new(self.chunk, self.log, context);
        walk.fidelity = Fidelity::Rewritten;
        let told = walk.logged(document.root());
        self.memory.has_requests |= told;
        told
    }
}
