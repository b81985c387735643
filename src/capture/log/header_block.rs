//! Headers that a log shows apart from the rest of their request.

use super::label::ValueLabel;
use super::reader::EntryReader;
use crate::capture::record::part::{Context, Wording};
use crate::capture::record::{content, logged};
use crate::delivery::{Delivery, Headers, MAX_HEADERS, Request, Spot};

impl EntryReader<'_, '_> {
    pub fn add_header(&mut self, line: &[u8], name: &str, value: &str, context: Context) {
        let starts_again = |(headers, _): &(Headers, Spot)| {
            headers.get(name).is_some() && !["cookie", "via", "x-forwarded-for"].contains(&&*name.to_ascii_lowercase())
                || headers.iter().nth(MAX_HEADERS).is_some()
        };
        if self.memory.block.as_ref().is_some_and(starts_again) {
            self.end_block(context);
        }
        self.memory.block.get_or_insert_with(|| (Headers::default(), context.spot)).0.push(name, value);
        self.memory.block_text.extend(line.iter().chain(b"\n"));
    }

    pub fn end_block(&mut self, outer: Context) {
        let Some((headers, spot)) = self.memory.block.take() else { return };
        let (stamp, label) = (self.memory.current_stamp(), self.memory.label.take());
        let time = outer.time.or(stamp.as_deref());
        let lines = headers.iter().count();
        if !self.headers(headers, label, Context { spot, time, words: b"headers", ..outer }) {
            self.chunk.found.log_lines += lines;
        }
        let text = std::mem::take(&mut self.memory.block_text);
        self.end_entry(&text, spot);
    }

    /// Passes headers on as a part of a request. Returns false if they are an answer's, or do not look like headers.
    pub fn headers(&mut self, headers: Headers, label: Option<ValueLabel>, context: Context) -> bool {
        let is_recognised = self.chunk.options.senders.recognise(&headers);
        let has = |names: &[&str]| names.iter().any(|name| headers.get(name).is_some());
        let are_of_an_answer =
            has(&["server", "date", "x-powered-by", "etag", "set-cookie"]) && !has(&["user-agent", "host"]);
        if label == Some(ValueLabel::Outgoing) || (!is_recognised && (are_of_an_answer || self.memory.in_answer)) {
            self.memory.in_answer = true;
            return false;
        }
        if !is_recognised && !content::are_telling(&headers) {
            return false;
        }
        self.memory.in_answer = false;
        self.memory.has_requests = true;
        self.memory.wording_of_headers = Wording::of(context.words);
        let partial_headers = !has(&["user-agent"]);
        let request = Request { headers, partial_headers, ..Request::default() };
        logged::part(Delivery { request, ..Delivery::default() }, is_recognised, context, self.log, self.chunk);
        true
    }
}
