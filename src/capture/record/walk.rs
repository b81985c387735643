//! Goes down through lists, pages and envelopes to each record.

use super::chatter::{self, is_log_line, may_be_log_line};
use super::envelope::{self, Envelope};
use super::mapper::{Origin, Record};
use super::part::{Context, Framing, LogReader, Tally};
use super::{dump, effect, guess, list, logged, outcome, queue, request, shape};
use crate::capture::address::METHODS;
use crate::capture::chunk::ParsedChunk;
use crate::capture::field::Field;
use crate::capture::limits::MAX_COLUMNS;
use crate::capture::options::Bare;
use crate::capture::remedy::{EFFECT_COLUMNS, READABLE};
use crate::capture::stamp;
use crate::delivery::{Arrival, Fidelity, Headers, Spot, Text, Witness};
use crate::document::{Document, Kind, ParseError, Value};
use crate::text;

pub use list::is_name as is_list_name;

pub fn read_json(text: &[u8], spot: Spot, log: &mut dyn LogReader, chunk: &mut ParsedChunk) {
    read_document(text, spot, 0, log, chunk);
}

/// `before` counts the elements of its list that were already read.
pub fn read_document(text: &[u8], spot: Spot, before: u32, log: &mut dyn LogReader, chunk: &mut ParsedChunk) {
    match Document::json(text) {
        Ok(document) => {
            let mut walk = Walk { number: before, ..Walk::new(chunk, log, Context::at(spot)) };
            if !walk.value(document.root(), Origin::Json) {
                walk.unknown(document.root());
            }
        }
        Err(error @ ParseError::TooWide) => chunk.problem(spot, format!("{error}; split or remove the record")),
        Err(error) => chunk.problem(spot, format!("not valid JSON: {error}; mend or remove the record")),
    }
}

pub fn read_row(row: Value, spot: Spot, log: &mut dyn LogReader, chunk: &mut ParsedChunk) {
    let mut walk = Walk::new(chunk, log, Context::at(spot));
    if !walk.record(row, Origin::Table) {
        walk.unknown(row);
    }
}

pub struct Walk<'w, 'o> {
    chunk: &'w mut ParsedChunk<'o>,
    log: &'w mut dyn LogReader,
    context: Context<'w>,
    /// The number, from 1, of the list element that was read last.
    number: u32,
    /// The best that a body in here can be.
    pub fidelity: Fidelity,
}

impl<'w, 'o> Walk<'w, 'o> {
    pub fn new(chunk: &'w mut ParsedChunk<'o>, log: &'w mut dyn LogReader, context: Context<'w>) -> Walk<'w, 'o> {
        Walk { chunk, log, context, number: 0, fidelity: Fidelity::Exact }
    }

    /// A value that stands alone in a log. Says whether it was dealt with.
    pub fn entry(&mut self, value: Value) -> bool {
        let is_list = value.kind() == Kind::Array;
        (!is_list || self.is_record(value.get("0"))) && self.value(value, Origin::Message)
    }

    /// A value that follows a logger's words. Says whether it was dealt with.
    pub fn logged(&mut self, value: Value) -> bool {
        value.kind() == Kind::Object
            && value.children().nth(MAX_COLUMNS).is_none()
            && self.record(value, Origin::Message)
    }

    /// Reads a record, or the records of a list or page. Says whether it was any of these.
    fn value(&mut self, value: Value, origin: Origin) -> bool {
        match value.kind() {
            Kind::Array if value.at("0.field").is_some() => {
                // CloudWatch Logs Insights gives each result as a list of fields.
                let pairs =
                    value.children().filter_map(|pair| Some((pair.get("field")?.bytes(), pair.get("value")?.bytes())));
                self.record(Document::from_pairs(pairs).root(), Origin::Json);
                true
            }
            Kind::Array if self.chunk.options.bare == Bare::Batches && !self.is_record(value.get("0")) => false,
            Kind::Array => self.bare_payload(value) || self.list(value, None, false),
            Kind::Object if value.raw().len() > MAX_COLUMNS && value.children().nth(MAX_COLUMNS).is_some() => {
                let cause = format!("the record has more than the limit of {MAX_COLUMNS} fields; remove it");
                self.chunk.stray(self.context.spot, cause);
                true
            }
            Kind::Object => self.record(value, origin) || self.page(value, false),
            _ => false,
        }
    }

    fn is_record(&self, value: Option<Value>) -> bool {
        let (mut trial, mut tally) = (ParsedChunk::new(self.chunk.options, ""), Tally::default());
        let is_read = |value| Walk::new(&mut trial, &mut tally, Context::default()).value(value, Origin::Json);
        value.is_some_and(is_read) && trial.records() + trial.found.pages.len() + tally.0 > 0
    }

    fn list(&mut self, list: Value, page: Option<Value>, goes_on: bool) -> bool {
        let (before, mut elements) = (self.number, list.children().collect::<Vec<_>>());
        let is_reversed =
            self.log.is_reversed() || self.is_newest_first(&elements, |element| envelope::find(element)?.time(element));
        let last = before.saturating_add(elements.len() as u32);
        if is_reversed {
            elements.reverse();
        }
        for (element, at) in elements.into_iter().zip(0..) {
            if self.chunk.is_full() {
                break;
            }
            self.number += 1;
            if !matches!(self.context.spot, Spot::Line(2..)) {
                self.context.spot = Spot::Record(if is_reversed { last - at } else { self.number });
            }
            if !self.state(element) && !self.value(element, Origin::Json) {
                self.unknown(element);
            }
        }
        list::note(list, last as usize, page, goes_on, self.chunk);
        true
    }

    /// Collectors answer a query with the latest line first, but an entry's lines must be read in order.
    fn is_newest_first<'d>(&self, items: &[Value<'d>], time: impl Fn(Value<'d>) -> Option<&'d [u8]>) -> bool {
        let at = |item: Option<&Value<'d>>| Some(stamp::read(time(*item?)?, &self.chunk.options.calendar).ok()??.0);
        at(items.first()).zip(at(items.last())).is_some_and(|(first, last)| first > last)
    }

    /// Reads a list's element as a resource's current state, if it is one. With `--provider` it is left to be a
    /// payload.
    fn state(&mut self, element: Value) -> bool {
        let options = self.chunk.options;
        if options.effects || options.bare != Bare::Refuse {
            return false;
        }
        let Some(shape) = shape::find_state(element) else { return false };
        shape.read(element, self.context.spot, self.chunk);
        true
    }

    fn page(&mut self, page: Value, goes_on: bool) -> bool {
        let mut lists = page.children().filter(|child| child.is_container() && list::is_name(child.key()));
        lists.any(|child| match child.kind() {
            Kind::Array if self.chunk.options.bare == Bare::Refuse || self.is_record(child.get("0")) => {
                // Many documents have a list called "requests"; ours show headers or a time.
                let foreign = child.children().next().is_some()
                    && !child.children().take(50).any(|element| self.is_evidence(element));
                !foreign && self.list(child, Some(page), goes_on || list::goes_on(page))
            }
            Kind::Object => self.page(child, goes_on || list::goes_on(page)),
            _ => false,
        })
    }

    fn is_evidence(&self, element: Value) -> bool {
        let record = Record::generic(element, Origin::Json, self.chunk.options);
        let only_a_body = record.is_delivery() && record.has_only_body() && envelope::find(element).is_none();
        !only_a_body && (self.is_record(Some(element)) || may_be_log_line(element))
    }

    fn open(&mut self, envelope: &Envelope, value: Value) {
        let mut items = envelope.items(value);
        if items.len() > 1 && self.is_newest_first(&items, |item| envelope.time(item)) {
            items.reverse();
        }
        for item in items {
            let time = envelope.time(item).or(self.context.time);
            let context = Context { time, depth: self.context.depth + 1, ..self.context };
            let mut inner = Walk::new(self.chunk, self.log, context);
            match (envelope.message(item), envelope.lines(item)) {
                (Some(message), _) => inner.queued(envelope, message, envelope.headers(item)),
                (_, Some(parsed)) if parsed.kind() == Kind::Object => {
                    if !inner.entry(parsed) {
                        self.chunk.found.log_lines += 1;
                    }
                }
                (_, Some(lines)) => {
                    // journald writes a message that has colours as a list of bytes.
                    let bytes: Option<Vec<u8>> = lines.children().map(|byte| byte.text()?.parse::<u8>().ok()).collect();
                    let text = match &bytes {
                        Some(bytes) if lines.is_container() => bytes,
                        _ => lines.bytes(),
                    };
                    // Other collectors copy Docker's names, but drop its line ends.
                    let is_split = envelope.splits_long_lines && (text.len() >= 8 << 10 || text.ends_with(b"\n"));
                    let framing = if is_split { Framing::Stream } else { Framing::Line };
                    self.log.text(text, framing, context, self.chunk);
                }
                (None, None) => self.chunk.found.log_lines += 1,
            }
        }
    }

    /// What is on a queue is a payload, unless the program put a whole request there.
    fn queued(&mut self, envelope: &Envelope, message: Value, mut headers: Headers) {
        let (spot, options) = (self.context.spot, self.chunk.options);
        let decoded = if envelope.base64 { text::from_base64(message.bytes()) } else { None };
        let body = decoded.unwrap_or_else(|| {
            if message.is_container() { logged::unindented(message) } else { message.bytes().to_vec() }
        });
        if !options.senders.recognise(&headers) {
            headers = Headers::default();
        }
        if headers.is_empty()
            && let Ok(document) = Document::json(&body)
        {
            let root = document.root();
            let wraps = envelope::find(root).is_some() || Record::generic(root, Origin::Json, options).has_headers();
            if wraps
                && self.context.depth < 8
                && options.senders.of_payload(root).is_none()
                && self.record(root, Origin::Json)
            {
                return;
            }
        }
        let mut delivery = logged::bare(&body, Fidelity::Rewritten, headers);
        logged::attribute(&mut delivery, Context { words: b"payload", ..self.context }, self.chunk);
        match request::arrival(&Record::empty(Origin::Json), self.context.time, options) {
            Ok(arrival) => self.chunk.deliver(spot, crate::delivery::Delivery { arrival, ..delivery }),
            Err(error) => self.chunk.problem(spot, format!("{error}, in the envelope of {}", envelope.name)),
        }
    }

    /// Delivers the value as a saved payload, if some provider recognises it. Returns whether it did.
    fn bare_payload(&mut self, value: Value) -> bool {
        let senders = &self.chunk.options.senders;
        let Some(provider) = senders.of_payload(value).or_else(|| senders.of_resource(value)) else { return false };
        self.deliver_bare(value, Some(provider));
        true
    }

    /// The body counts as rewritten, since only a signature could show that no editor or pretty-printer has touched it.
    fn deliver_bare(&mut self, value: Value, provider: Option<Text>) {
        let mut delivery = logged::bare(value.raw(), Fidelity::Rewritten, Headers::default());
        if provider.is_some() {
            delivery.stated.get_or_insert_default().provider = provider;
        }
        self.chunk.deliver(self.context.spot, delivery);
    }

    fn record(&mut self, value: Value, origin: Origin) -> bool {
        let (spot, options) = (self.context.spot, self.chunk.options);
        if options.effects {
            return effect::read(value, spot, self.chunk);
        }
        // No service or logger uses `received_at`, so our own format and most tables skip the search for an envelope.
        let is_native = value.get("received_at").is_some() && chatter::message(value).is_none();
        if !is_native && let Some(envelope) = envelope::find(value) {
            self.open(envelope, value);
            return true;
        }
        let is_log_line = !is_native && origin != Origin::Table && is_log_line(value);
        if is_log_line && options.mappings.is_empty() && chatter::is_only_words(value) && !dump_in(value) {
            return logged::words(value, None, self.context, self.log, self.chunk);
        }
        if queue::is_row(value) {
            queue::read(value, spot, self.chunk);
            return true;
        }
        let mut is_logged = is_log_line || (origin == Origin::Message && !is_native);
        match shape::find(value) {
            // In a log or a wrapper, an event shows an arrival, and is not an entry of a provider's list.
            Some((shape, inner))
                if shape.witness == Some(Witness::EventList)
                    && (is_logged || inner.range() != value.range())
                    && options.senders.of_payload(inner).is_some() =>
            {
                is_logged = true;
            }
            Some((shape, inner)) => {
                let Some(record) = shape.read(inner, origin, spot, self.chunk) else { return true };
                if (is_logged || self.context.depth > 0) && shape.witness.is_none() {
                    logged::record(&record, value, self.fidelity, self.context, self.log, self.chunk);
                } else if let Some(delivery) = request::build(&record, self.context.time, spot, self.chunk) {
                    self.chunk.deliver(spot, delivery);
                }
                return true;
            }
            None => {}
        }
        self.unshaped_record(value, origin, is_logged)
    }

    /// A record of no known shape, whose fields are told by their names. Says whether anything was made of it.
    fn unshaped_record(&mut self, value: Value, origin: Origin, is_logged: bool) -> bool {
        let (spot, options) = (self.context.spot, self.chunk.options);
        let mut record = Record::generic(value, origin, options);
        if !record.has_headers() && dump_in(value) {
            match request::arrival(&record, None, options) {
                Ok(arrival) => {
                    let arrival = arrival.map(|arrival| Arrival { at_end: true, ..arrival });
                    dump::read(chatter::message(value).unwrap_or_default(), arrival, spot, self.chunk);
                }
                Err(error) => self.chunk.problem(spot, error),
            }
            return true;
        }
        if origin != Origin::Table {
            guess::fill(&mut record, value);
        }
        let may_be_bare = origin == Origin::Json && !record.has_headers() && record.get(Field::Method).is_none();
        if !is_logged && may_be_bare && self.bare_payload(value) {
            return true;
        }
        let is_payload = options.bare != Bare::Refuse && record.may_be_payload();
        if !is_logged && !is_payload && self.stored(value, &record) {
            return true;
        }
        // A collector's export, with little more than a time and a message, is a log too.
        let has_message =
            chatter::message(value).is_some() && (origin == Origin::Table || options.bare == Bare::Refuse);
        let is_timed = record.get(Field::Time).is_some()
            && options.bare == Bare::Refuse
            && logged::payload_in(value, self.chunk).is_some();
        (is_logged || has_message || is_timed)
            && logged::line(record, value, self.fidelity, self.context, self.log, self.chunk)
    }

    /// A record that was kept on purpose, such as a table's row. Says whether it is of a delivery.
    fn stored(&mut self, value: Value, record: &Record) -> bool {
        let spot = self.context.spot;
        let mention = if record.has_headers() { None } else { logged::mention_in(value, self.chunk) };
        if !record.is_delivery() && (mention.is_none() || chatter::message(value).is_some()) {
            return false;
        }
        let Some(mut delivery) = request::build(record, self.context.time, spot, self.chunk) else { return true };
        if let Some(mention) = mention {
            logged::state(&mut delivery, &mention, Some(value));
        }
        let is_native =
            |child: Value| record.uses(child) || matches!(child.key(), b"error" | b"response_status" | b"duration_ms");
        let is_ruled = !self.chunk.options.done_when.is_empty() || record.get(Field::Outcome).is_some();
        let is_ruled = is_ruled || record.get(Field::Time).is_some_and(|time| outcome::is_time_of_outcome(time.key()));
        if (record.origin == Origin::Table || is_ruled || !value.children().all(is_native))
            && let Err(cause) = outcome::apply(value, record, &mut delivery.answer, self.chunk)
        {
            self.chunk.problem(spot, cause);
            self.chunk.concerns(delivery.request);
            return true;
        }
        self.chunk.deliver(spot, delivery);
        true
    }

    fn unknown(&mut self, value: Value) {
        let (spot, options) = (self.context.spot, self.chunk.options);
        if options.effects {
            self.chunk.stray(spot, format!("the record names no operation; {EFFECT_COLUMNS}"));
            return;
        }
        let takes_payloads = options.bare != Bare::Refuse && value.is_container() && !value.raw().is_empty();
        if is_log_line(value) || (!takes_payloads && may_be_log_line(value)) {
            self.chunk.found.log_lines += 1;
            return;
        }
        let record = Record::generic(value, Origin::Json, options);
        let addressed = record.get(Field::Method).and_then(|_| request::request(&record).ok());
        let addressed = addressed.filter(|request| !request.url.is_empty() && METHODS.contains(&&*request.method));
        if takes_payloads && addressed.is_none() {
            return self.deliver_bare(value, None);
        }
        if addressed.is_some() && record.get(Field::Status).is_some() {
            logged::record(&record, value, self.fidelity, self.context, self.log, self.chunk);
            return;
        }
        self.chunk.stray(spot, format!("the record has neither headers nor a body; {READABLE}"));
        if let Some(request) = addressed {
            self.chunk.concerns(request);
        }
    }
}

fn dump_in(value: Value) -> bool {
    chatter::message(value).is_some_and(dump::is_dump)
}
