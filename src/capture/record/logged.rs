//! Makes parts of requests from what a log shows of them: a record, a payload, or an event's id.

use super::chatter::{self, is_log_line};
use super::direction;
use super::mapper::{Origin, Record};
use super::noted::{self, Written};
use super::numbers;
use super::part::{Context, Framing, LogReader, Part, Tag};
use super::path::at;
use super::request;
use crate::capture::address::METHODS;
use crate::capture::chunk::ParsedChunk;
use crate::capture::field::{self, Field};
use crate::capture::options::Bare;
use crate::capture::senders::{Mention, Senders};
use crate::capture::stamp;
use crate::delivery::{Arrival, Delivery, Fidelity, Headers, Request, Text};
use crate::document::{Document, Kind, Style, Value};
use crate::text;

pub fn part(
    delivery: Delivery,
    stands_alone: bool,
    context: Context,
    log: &mut dyn LogReader,
    chunk: &mut ParsedChunk,
) {
    if let Some(part) = timed(delivery, stands_alone, context, chunk) {
        log.part(part, chunk);
    }
}

/// Makes a part with the time of its entry. A bad time is reported, and gives `None`, only if the part stands alone.
pub fn timed(mut delivery: Delivery, stands_alone: bool, context: Context, chunk: &mut ParsedChunk) -> Option<Part> {
    match context.time.map(|time| stamp::read(time, &chunk.options.calendar)).transpose() {
        Ok(time) => delivery.arrival = time.flatten().map(|(at, resolution)| Arrival { at, resolution, at_end: false }),
        Err(error) if stands_alone => {
            chunk.problem(context.spot, error);
            return None;
        }
        Err(_) => {}
    }
    Some(Part::new(delivery, stands_alone, context))
}

pub fn tells_of_arrival(words: &[u8]) -> bool {
    let words = words[words.len().saturating_sub(120)..].to_ascii_lowercase();
    let signs = ["hook", "incoming", "receiv", "notification", "callback", "payload", "ipn"];
    signs.iter().any(|sign| text::contains(&words, sign))
}

/// Whether to take a value for a payload, although an API's answer or a logger's own context may look the same.
pub fn passes_for_payload(value: Value, context: Context, chunk: &ParsedChunk) -> bool {
    let (options, is_announced) = (chunk.options, tells_of_arrival(context.words));
    if options.bare == Bare::Refuse {
        return is_announced && options.senders.of_resource(value).is_some();
    }
    (is_announced || context.words.trim_ascii().is_empty() || value.children().nth(4).is_some())
        && !is_log_line(value)
        && options.senders.suits_named(value)
}

/// Names the provider of a body, and says whether it is a delivery even with no request around it.
pub fn attribute(delivery: &mut Delivery, context: Context, chunk: &ParsedChunk) -> bool {
    let (senders, body) = (&chunk.options.senders, delivery.request.body.clone());
    let Some(document) = Document::body(&body) else { return false };
    let payload = document.root();
    let provider = senders.of_payload(payload);
    let is_delivery = provider.is_some() || passes_for_payload(payload, context, chunk);
    if let Some(provider) = provider.or_else(|| senders.of_resource(payload)) {
        delivery.stated.get_or_insert_default().provider.get_or_insert(provider);
    }
    is_delivery || text::contains(&context.words.to_ascii_lowercase(), "webhook")
}

pub fn bare(body: &[u8], fidelity: Fidelity, headers: Headers) -> Delivery {
    let request =
        Request { headers, body: body.to_vec().into(), fidelity, partial_headers: true, ..Request::default() };
    Delivery { request, ..Delivery::default() }
}

pub fn payload(
    body: &[u8],
    fidelity: Fidelity,
    headers: Headers,
    context: Context,
    log: &mut dyn LogReader,
    chunk: &mut ParsedChunk,
) {
    let mut delivery = bare(body, fidelity, headers);
    let stands_alone = attribute(&mut delivery, context, chunk);
    part(delivery, stands_alone, context, log, chunk);
}

/// The JSON of a payload that stood in a larger document, without that document's indentation.
pub fn unindented(payload: Value) -> Vec<u8> {
    if payload.raw().contains(&b'\n') { Style::default().encode(payload) } else { payload.raw().to_vec() }
}

/// If the text names an event, passes that on as a part. Returns whether it did.
pub fn mention(text: &[u8], context: Context, log: &mut dyn LogReader, chunk: &mut ParsedChunk) -> bool {
    let Some(mention) = chunk.options.senders.mention(text) else { return false };
    let words = if context.words.is_empty() { text } else { context.words };
    named(&mention, None, Context { words, ..context }, log, chunk);
    true
}

/// Takes an entry that shows an event's id, in its words or as a member of `record`, and perhaps a status in its words.
fn named(event: &Mention, record: Option<Value>, context: Context, log: &mut dyn LogReader, chunk: &mut ParsedChunk) {
    let (senders, mut delivery) = (&*chunk.options.senders, bare(&[], Fidelity::Absent, Headers::default()));
    state(&mut delivery, event, record);
    let Some(mut part) = timed(delivery, true, context, chunk) else { return };
    if record.is_some() || noted::event_in(context.words, senders).is_some() {
        noted::weigh(&mut part, Written::StatusInWords, event, context.words, senders);
    }
    log.part(part, chunk);
}

/// The objects in which a logger puts what the program gave it beside the message.
fn details(line: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    const NAMES: [&str; 7] = ["context", "extra", "fields", "meta", "properties", "attributes", "http"];
    line.children().filter(move |member| {
        member.kind() == Kind::Object
            && NAMES.iter().any(|name| member.key().eq_ignore_ascii_case(name.as_bytes()))
            && chatter::message(line).is_some()
    })
}

/// An event whose id is a member of a log line, of its details or of its `event`, or is named by the error in it.
fn event_of(line: Value, chunk: &ParsedChunk) -> Option<Mention> {
    let event = line.get("event").filter(|event| event.kind() == Kind::Object && chatter::message(line).is_some());
    let in_error = || noted::event_in(chatter::error_text(line)?, &*chunk.options.senders);
    [line].into_iter().chain(details(line)).chain(event).find_map(|object| mention_in(object, chunk)).or_else(in_error)
}

/// An event whose id is one of a record's members.
pub fn mention_in(record: Value, chunk: &ParsedChunk) -> Option<Mention> {
    let may_be_id = |member: &Value| {
        let (name, text) = (member.key(), member.bytes());
        let ends_in = |end: &&str| name[name.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes());
        ["id", "delivery", "event"].iter().any(ends_in)
            && member.kind() == Kind::String
            && text.len() < 80
            && memchr::memchr2(b'_', b'-', text).is_some()
    };
    record.children().filter(may_be_id).find_map(|member| {
        let id = member.bytes().trim_ascii();
        let is_sender =
            |member: &Value| [&b"provider"[..], b"source"].iter().any(|name| member.key().eq_ignore_ascii_case(name));
        let sender =
            record.children().find(is_sender).and_then(Value::scalar).or(chatter::message(record)).unwrap_or_default();
        let text = [member.key(), b"=", id, b" ", &sender[..sender.len().min(200)]].concat();
        chunk.options.senders.mention(&text).filter(|mention| mention.event.as_bytes() == id)
    })
}

/// Gives a delivery the event that its record names, and that event's topic.
pub fn state(delivery: &mut Delivery, mention: &Mention, record: Option<Value>) {
    let stated = delivery.stated.get_or_insert_default();
    if !stated.provider.get_or_insert(mention.provider.clone()).eq_ignore_ascii_case(&mention.provider) {
        return;
    }
    stated.event.get_or_insert_with(|| mention.event.clone());
    let topic =
        ["event_type", "topic", "event_name", "type"].iter().find_map(|name| field::column(record?, name)?.text());
    stated.topic = stated.topic.take().or(topic.map(|topic| Text::from(topic.trim())));
}

/// A payload that its provider knows, under any name in a log line.
pub fn payload_in<'d>(line: Value<'d>, chunk: &ParsedChunk) -> Option<Value<'d>> {
    fn search<'d>(value: Value<'d>, depth: u8, chunk: &ParsedChunk) -> Option<Value<'d>> {
        let is_answer = |member: &Value| member.key().starts_with(b"res") || member.key().starts_with(b"err");
        let senders = &chunk.options.senders;
        value.children().filter(|member| !is_answer(member)).find_map(|member| match member.bytes() {
            _ if member.is_container() && senders.of_payload(member).is_some() => Some(member),
            _ if member.kind() == Kind::Object && depth < 2 => search(member, depth + 1, chunk),
            text @ [b'{', ..] if !member.is_container() && chatter::message(value) != Some(text) => {
                senders.of_payload(Document::json(text).ok()?.root()).map(|_| member)
            }
            _ => None,
        })
    }
    search(line, 0, chunk)
}

fn tag(line: Value) -> Option<Tag> {
    const NAMES: &str = "reqId|req.id|requestId|request_id|req_id|RequestId|context.request_id|extra.request_id";
    at(line, NAMES)?.text().map(|id| Tag::Request(id.into()))
}

fn wording<'c>(line: Value<'c>, context: Context<'c>) -> &'c [u8] {
    // structlog calls its message `event`, while after a logger's own words that may be an id or a topic.
    let is_statement = |text: &&[u8]| {
        context.words.is_empty() || text.contains(&b' ') || text.iter().all(|b| b.is_ascii_lowercase() || *b == b'_')
    };
    chatter::message(line).or_else(|| line.get("event")?.scalar().filter(is_statement)).unwrap_or(context.words)
}

/// Reads a line that a logger wrote as a record. Says whether it was dealt with.
pub fn line<'d>(
    mut record: Record<'d>,
    line: Value<'d>,
    fidelity: Fidelity,
    context: Context,
    log: &mut dyn LogReader,
    chunk: &mut ParsedChunk,
) -> bool {
    let (senders, has_headers) = (&chunk.options.senders, record.get(Field::Headers).is_some());
    let is_addressed = record.text(Field::Method).is_some_and(|method| METHODS.contains(&&*method.to_uppercase()));
    let in_words = || noted::event_in(wording(line, context), &**senders).is_some();
    let names_an_event = || event_of(line, chunk).is_some() || in_words();
    if !record.has_body() && record.get(Field::Status).is_none() {
        for details in details(line) {
            if !names_an_event() {
                break;
            }
            let inner = Record::generic(details, record.origin, chunk.options);
            for field in [Field::Status, Field::Url] {
                if let Some(value) = inner.get(field) {
                    record.offer(field, u8::MAX, value);
                }
            }
        }
    }
    let answers_an_event =
        !record.has_body() && record.bytes(Field::Status).and_then(numbers::status).is_some() && names_an_event();
    if !has_headers && !is_addressed && record.origin != Origin::Table {
        let wraps_a_body = record.is_delivery() && !record.may_be_payload();
        let may_be_payload = !wraps_a_body && !answers_an_event;
        if senders.of_payload(line).is_some() || (may_be_payload && passes_for_payload(line, context, chunk)) {
            payload(&unindented(line), fidelity.max(Fidelity::Rewritten), Headers::default(), context, log, chunk);
            return true;
        }
    }
    if record.is_only_text() {
        return words(line, record.bytes(Field::Body), context, log, chunk);
    }
    if !record.has_body()
        && let Some(payload) = payload_in(line, chunk)
    {
        record.offer(Field::Body, u8::MAX, payload);
    }
    let has = |field| record.get(field).is_some();
    let is_answer = has(Field::Status) && (has(Field::Url) || has(Field::RequestLine) || tag(line).is_some());
    let names_its_sender = || {
        let headers = record.flat_headers.iter().filter_map(|(name, value)| Some((name, value.text()?)));
        senders.recognise(&headers.collect())
    };
    let has_content = record.has_body() || (record.has_headers() && (record.is_delivery() || names_its_sender()));
    // A platform may put the request's address and status on each line that the program printed for it.
    // Such a message is read by itself, and so is one that may hold a payload.
    let is_apart = has(Field::Url) || has(Field::RequestLine) || wording(line, context).contains(&b'{');
    if is_apart && answers_an_event && !record.has_body() && event_of(line, chunk).is_none() {
        let was_read = words(line, None, context, log, chunk);
        if !was_read {
            mention(context.words, context, log, chunk);
        }
    }
    if has_content || is_answer || answers_an_event {
        self::record(&record, line, fidelity, context, log, chunk);
        return true;
    }
    if is_addressed && has(Field::Url) && tag(line).is_some() {
        self::record(&record, line, fidelity, context, log, chunk);
    }
    words(line, None, context, log, chunk)
}

pub fn record(
    record: &Record,
    line: Value,
    fidelity: Fidelity,
    context: Context,
    log: &mut dyn LogReader,
    chunk: &mut ParsedChunk,
) {
    let time = chatter::serilog_time(line).or(context.time);
    let Some(mut delivery) = request::build(record, time, context.spot, chunk) else { return };
    let tag = tag(line);
    let is_error = context.is_error || chatter::is_error(line);
    let mut context = Context { tag: tag.as_ref().or(context.tag), words: wording(line, context), is_error, ..context };
    // With a request id, the server's own line gives the answer, and `error` is only the program's word.
    if tag.is_some() && delivery.answer.status.is_none() && chatter::level(line).is_some() {
        delivery.answer.failure = None;
    }
    let (senders, request) = (&*chunk.options.senders, &delivery.request);
    let is_received =
        record.get(Field::Headers).is_some() || (!request.headers.is_empty() && senders.recognise(&request.headers));
    let is_note = !is_received && request.body.is_empty() && request.url.is_empty();
    let member = if request.partial_headers { event_of(line, chunk) } else { None };
    let in_words =
        if is_received || (tag.is_some() && !is_note) { None } else { noted::event_in(context.words, senders) };
    let event = member.as_ref().or(in_words.as_ref());
    let noted = if is_note { event } else { None };
    if let Some(status) = delivery.answer.status
        && !is_received
        && noted.is_none()
        && is_of_a_call(request, event.is_some(), context.words, senders)
    {
        context.is_error |= noted::is_failure(status);
        (delivery.answer, delivery.request.url, delivery.request.method) = Default::default();
    }
    let request = &mut delivery.request;
    // A string that was printed whole is whole, whatever was left out beside it.
    let is_parsed = record.get(Field::Body).is_some_and(Value::is_container);
    request.fidelity = request.fidelity.max(if is_parsed { fidelity } else { fidelity.min(Fidelity::Rewritten) });
    let is_request = METHODS.contains(&&*request.method) || senders.names_a_hook(&request.url);
    let mut stands_alone = is_received || (is_request && !request.url.is_empty() && delivery.answer.status.is_some());
    if delivery.request.partial_headers {
        let words = [context.words, b" payload"].concat();
        stands_alone |= attribute(&mut delivery, Context { words: &words, ..context }, chunk);
        if let Some(event) = member.as_ref().or(noted) {
            state(&mut delivery, event, Some(line));
            stands_alone = true;
        }
    }
    if is_received && let Some(event) = event_beside(&delivery, line, context.words, chunk) {
        state(&mut delivery, &event, Some(line));
    }
    let mut part = Part::new(delivery, stands_alone, context);
    if let Some(event) = noted {
        let written = match (part.delivery.answer.status, &member) {
            (None, _) => Written::StatusInWords,
            (_, None) => Written::StatusAsMember,
            _ => Written::AsMembers,
        };
        noted::weigh(&mut part, written, event, context.words, senders);
    }
    log.part(part, chunk);
}

/// The event that a line names beside a webhook's headers. A logger that is bound to a request writes those on each
/// line.
fn event_beside(delivery: &Delivery, line: Value, words: &[u8], chunk: &ParsedChunk) -> Option<Mention> {
    let (senders, request) = (&*chunk.options.senders, &delivery.request);
    if !request.body.is_empty() {
        return None;
    }
    let event = event_of(line, chunk).or_else(|| noted::event_in(words, senders))?;
    let is_webhook =
        senders.recognise(&request.headers) || (request.method == "POST" && senders.names_a_hook(&request.url));
    if is_webhook && senders.event(delivery).is_none() { Some(event) } else { None }
}

/// Whether an entry's status and address are, or may be, those of a call that the receiver made.
fn is_of_a_call(request: &Request, names_an_event: bool, words: &[u8], senders: &dyn Senders) -> bool {
    // A server logs its own path, while a client logs a whole URL.
    if request.url.starts_with('/') {
        return direction::names_a_client(words);
    }
    (names_an_event && request.body.is_empty() && !senders.names_a_hook(&request.url))
        || direction::tells_of_a_call(words)
}

/// Reads what a log line says in words, which is `text` or else its message. Says whether it was dealt with.
pub fn words(
    line: Value,
    text: Option<&[u8]>,
    outer: Context,
    log: &mut dyn LogReader,
    chunk: &mut ParsedChunk,
) -> bool {
    let text = text.or(chatter::message(line));
    let is_time =
        |member: &Value| field::meanings(&field::normal(member.key())).iter().any(|(field, _)| *field == Field::Time);
    let time = line.children().find(is_time).and_then(Value::scalar).or(chatter::serilog_time(line)).or(outer.time);
    let level = chatter::level(line);
    let is_error = outer.is_error || chatter::is_error(line);
    let tag = if is_error || log.awaiting_body().is_some() { tag(line) } else { None };
    let context = Context { time, tag: tag.as_ref().or(outer.tag), words: wording(line, outer), is_error, ..outer };
    // The braces of Serilog's template hold only names.
    let may_hold_payload = text.is_some_and(|text| text.contains(&b'{')) && line.get("@mt").is_none();
    if !may_hold_payload && let Some(event) = event_of(line, chunk) {
        named(&event, Some(line), context, log, chunk);
        return true;
    }
    if is_error && !may_hold_payload {
        log.error(line.raw(), context, chunk);
    }
    let Some(text) = text else { return false };
    if text.trim_ascii().is_empty() {
        chunk.found.log_lines += 1;
    }
    // With no level it is a collector's copy of one line, and the entry may go on in the next.
    let framing = if level.is_some() { Framing::Message } else { Framing::Line };
    log.text(text, framing, Context { depth: outer.depth + 1, words: &[], ..context }, chunk);
    true
}
