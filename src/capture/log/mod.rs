//! Reads what applications log and people paste.
//!
//! Text is split into *entries*, each a line or the lines of one value. What an entry says of a request is a *part*:
//! its headers, its body, its event's id, or a *server's line*, which has its address and answer. The [`Joiner`] puts
//! the parts of one request together in a *draft*, which becomes a delivery. The *sender* is whoever made the request,
//! and may have put text that looks like entries in its body.

mod draft;
mod entry;
mod header_block;
mod indented;
mod join;
mod label;
mod logfmt;
mod order;
mod passed_over;
mod quotes;
mod reader;
mod spans;
mod stream;
mod text_body;
mod turns;
mod values;

use std::collections::VecDeque;
use std::sync::mpsc;

use itertools::Either;

use super::chunk::{Found, ParsedChunk, Sink};
use super::record::part::{Context, Framing, LogReader, Part, Tag, ToldSoFar};
use super::record::{chatter, failure, logged};
use super::{copied, frame, pattern, stamp};
use crate::delivery::{Fidelity, Headers, Request, Spot};
use draft::RequestDraft;
use join::Joiner;
use order::Trend;
use quotes::Quotes;
use stream::TextStream;

/// How many envelopes and prefixes may be around a text.
const MAX_DEPTH: usize = 8;

#[derive(Default)]
pub struct Log {
    /// The text at each depth of envelopes and prefixes. A stream is taken out of its slot while it is read.
    streams: [Option<Box<TextStream>>; MAX_DEPTH],
    joiner: Joiner,
    quotes: Quotes,
    parts: u64,
    /// Set in a log that reads one chunk ahead on another thread: the parts, which the file's own log joins later.
    unjoined: Option<Vec<RequestDraft>>,
    has_whole_records: bool,
    /// A logger's lines are about to come among finished records, and may name their events.
    expects_entries: bool,
    /// Something in the latest chunk has shown that how an entry is read may depend on those before it.
    needs_order: bool,
    /// Whether the first entries' times rise or fall. Set only if the file could be read from its end.
    trend: Option<Trend>,
    /// Each chunk is read from its end.
    is_reversed: bool,
}

impl Log {
    pub fn finish(&mut self, chunk: &mut ParsedChunk) {
        for depth in 0..MAX_DEPTH {
            if let Some(mut stream) = self.streams[depth].take() {
                stream.read(Framing::Stream, depth, true, self, chunk);
            }
        }
        self.joiner.finish(chunk);
    }

    fn finish_into(&mut self, sink: &mut Sink) {
        let mut chunk = sink.new_chunk();
        self.finish(&mut chunk);
        sink.pass_on(chunk);
    }

    /// The rows or records of a chunk, in the order in which to read them.
    pub fn oldest_first<I: DoubleEndedIterator>(&mut self, records: I) -> Either<std::iter::Rev<I>, I> {
        if self.is_reversed {
            return Either::Left(records.rev());
        }
        if self.unjoined.is_none() && self.is_untouched() {
            self.trend.get_or_insert_default();
        }
        Either::Right(records)
    }

    /// Reads a chunk of a log's own text, whose first line has the number `first`.
    pub fn lines(&mut self, text: &[u8], first: u32, chunk: &mut ParsedChunk) {
        if self.is_reversed {
            let lines: Vec<_> = text.split(|byte| *byte == b'\n').zip(first..=u32::MAX).collect();
            for (line, number) in lines.into_iter().rev().filter(|(line, _)| !line.is_empty()) {
                self.text(line, Framing::Line, Context::at(Spot::Line(number)), chunk);
            }
            return;
        }
        // A log can be read backwards only if each entry is one line, since an entry's own lines are never reversed.
        let stands_alone = |line: &[u8]| matches!(line, [] | [b'{', .., b'}']) || stamp::shows(line);
        if first == 1 && self.is_untouched() {
            let head = || frame::split_lines(text).take(200);
            if head().all(stands_alone) {
                self.trend.get_or_insert_default();
            }
            let mut before_requests =
                head().map(copied::plain).take_while(|line| pattern::request_line(line).is_none());
            if before_requests.any(|line| chatter::is_banner(&line)) {
                self.joiner.turns.note_start();
            }
        }
        self.text(text, Framing::Stream, Context::at(Spot::Line(first)), chunk);
    }

    /// Whether it has been given nothing yet, so that it can still start again from the other end.
    fn is_untouched(&self) -> bool {
        self.streams.iter().all(Option::is_none) && self.joiner.is_unused()
    }

    /// Whether nothing so far bears on how the next chunk is read.
    fn is_at_rest(&self) -> bool {
        self.streams.iter().flatten().all(|stream| stream.is_at_rest())
            && self.joiner.awaiting_body().is_none()
            && !self.quotes.hold_json()
    }

    fn take(&mut self, draft: RequestDraft, chunk: &mut ParsedChunk) {
        let body = &draft.request().body;
        if !body.is_empty()
            && let Some((spot, parts)) = self.quotes.note_body(body, chunk.options)
        {
            let place = chunk.place(draft.part.spot);
            let cause = format!(
                "the body at {place} quotes this entry, so its sender may have written it, and no answer from here on \
                 counts; remove the text that the program printed, or else the quote"
            );
            chunk.problem(spot, cause);
            self.doubt_from(parts);
        }
        self.needs_order |= self.quotes.hold_json();
        self.parts += 1;
        match &mut self.unjoined {
            Some(unjoined) => unjoined.push(draft),
            None => self.joiner.add(draft, chunk),
        }
    }

    /// Moves the chunk's deliveries, from index `from` on, to the joiner. Records of whole deliveries go straight to
    /// the chunk, but a log's entries may have more to say of them.
    fn take_records(&mut self, from: usize, chunk: &mut ParsedChunk) {
        if chunk.found.deliveries.len() <= from || chunk.is_full() {
            return;
        }
        self.has_whole_records = true;
        for delivery in chunk.found.deliveries.split_off(from) {
            let (event, spot) = (chunk.options.senders.event(&delivery), delivery.place.spot);
            let part = Part::new(delivery, true, Context::at(spot));
            self.take(RequestDraft { is_finished: true, ..RequestDraft::new(part, event) }, chunk);
        }
    }

    /// Reads a chunk. Its records are left in it unless an entry has told of a request, or may yet.
    fn read(&mut self, job: &impl Fn(&mut Log, &mut ParsedChunk), chunk: &mut ParsedChunk) {
        job(self, chunk);
        if self.parts > 0 || self.expects_entries {
            self.take_records(0, chunk);
        }
    }

    /// Merges a chunk that was read ahead, or reads it again if the chunks before it could change the result.
    fn take_turn(&mut self, ReadAhead { job, log, found }: ReadAhead, sink: &mut Sink) {
        let mut chunk = sink.new_chunk();
        self.needs_order = false;
        if self.is_at_rest() && log.is_at_rest() && !log.needs_order {
            chunk.found = found;
            self.quotes.append(log.quotes, self.parts);
            self.parts += log.parts;
            log.unjoined.into_iter().flatten().for_each(|draft| self.joiner.add(draft, &mut chunk));
        } else {
            self.read(&job, &mut chunk);
        }
        self.joiner.deliver(&mut chunk);
        sink.pass_on(chunk);
    }
}

impl LogReader for Log {
    fn text(&mut self, text: &[u8], framing: Framing, context: Context, chunk: &mut ParsedChunk) {
        let Some(slot) = self.streams.get_mut(context.depth) else {
            return chunk
                .stray(context.spot, format!("it is wrapped more than {MAX_DEPTH} times over; unwrap it first"));
        };
        let mut stream = slot.take().unwrap_or_default();
        self.needs_order |= context.depth > 0 && framing != Framing::Message;
        let options = chunk.options;
        if let (Some(trend), Some(time)) = (&mut self.trend, context.time) {
            trend.note_written(context.spot, time, &options.calendar);
        }
        stream.memory.skims = self.unjoined.is_some() && options.mappings.is_empty() && options.patterns.is_empty();
        stream.push(text, framing, context);
        stream.read(framing, context.depth, framing == Framing::Message, self, chunk);
        self.streams[context.depth] = Some(stream);
    }

    fn part(&mut self, part: Part, chunk: &mut ParsedChunk) {
        self.take_records(0, chunk);
        if let (Some(trend), Some(arrival)) = (&mut self.trend, part.delivery.arrival) {
            trend.note(part.spot, arrival.at);
        }
        let request = &part.delivery.request;
        let is_whole = part.stands_alone && !request.partial_headers;
        self.has_whole_records |= is_whole;
        self.needs_order |= !is_whole && part.stands_alone && (request.url.is_empty() || part.tag.is_some());
        // The next entry may be its body.
        self.needs_order |= request.fidelity == Fidelity::Absent && !part.delivery.answer.is_known();
        let event = chunk.options.senders.event(&part.delivery);
        self.take(RequestDraft::new(part, event), chunk);
    }

    fn error(&mut self, entry: &[u8], context: Context, chunk: &mut ParsedChunk) {
        let follows_a_request = self.parts > 0 || self.expects_entries;
        if !follows_a_request {
            return;
        }
        let subject = failure::subject(context.words, entry);
        let points_to_one = matches!(context.tag, Some(Tag::Request(_))) || subject.is_some();
        if !points_to_one {
            return;
        }
        let nothing = logged::bare(&[], Fidelity::Absent, Headers::default());
        if let Some(part) = logged::timed(nothing, false, Context { is_error: true, ..context }, chunk) {
            self.take_records(0, chunk);
            self.take(RequestDraft::new(Part { subject, ..part }, None), chunk);
        }
    }

    fn note_entry(&mut self, text: &[u8], spot: Spot, before: ToldSoFar, chunk: &mut ParsedChunk) {
        // Among a log's text, a finished record may be forged like any entry.
        self.take_records(before.deliveries, chunk);
        if self.parts > before.parts {
            self.quotes.note_entry(text, spot, before.parts);
        }
    }

    fn parts(&self) -> u64 {
        self.parts
    }

    fn doubt_from(&mut self, parts: u64) {
        self.needs_order = true;
        self.joiner.doubt_from(parts);
    }

    fn awaiting_body(&self) -> Option<&Request> {
        self.joiner.awaiting_body()
    }

    fn is_quoted(&self, line: &[u8], part: &[u8]) -> bool {
        self.quotes.hold(line, part)
    }

    fn is_reversed(&self) -> bool {
        self.is_reversed
    }

    fn is_unfinished(&self, depth: usize) -> bool {
        self.streams.get(depth).and_then(Option::as_ref).is_some_and(|stream| stream.is_unfinished())
    }
}

/// How many chunks of a newest-first file are kept in memory, to be read from the last.
const MAX_HELD: usize = 512;

type LogJob = Box<dyn Fn(&mut Log, &mut ParsedChunk) + Send>;

/// A chunk that another thread has read as if nothing came before it.
pub struct ReadAhead {
    job: LogJob,
    log: Log,
    found: Found,
}

/// The chunks of one file, and how they must be read.
pub enum Chunks {
    /// One after another, since an entry may depend on those before it. While a log's records are whole, its next
    /// chunks are read ahead, and only joined in order.
    InOrder(Box<Log>, VecDeque<mpsc::Receiver<ReadAhead>>),
    /// Each by itself on any thread, since the file has shown that it is no log.
    Apart,
    /// From the last, since the file has its latest entry first.
    Reversed(Vec<LogJob>),
}

impl Chunks {
    pub fn in_order() -> Chunks {
        Chunks::InOrder(Box::default(), VecDeque::new())
    }

    /// Says that a logger's lines are in the next chunk or the one after it, so that the records there are joined.
    pub fn expect_entries(&mut self) {
        if let Chunks::Apart = self {
            *self = Chunks::in_order();
        }
        if let Chunks::InOrder(log, _) = self {
            log.expects_entries = true;
        }
    }

    pub fn read(&mut self, sink: &mut Sink, job: impl Fn(&mut Log, &mut ParsedChunk) + Send + 'static) {
        match self {
            Chunks::Apart => sink.submit(move |chunk| {
                let mut log = Log { joiner: Joiner::of_a_part(), ..Log::default() };
                log.read(&job, chunk);
                log.finish(chunk);
            }),
            Chunks::Reversed(held) => {
                held.push(Box::new(job));
                if held.len() > MAX_HELD && read_reversed(std::mem::take(held), sink) {
                    let cause = "it has its latest entry first, and is too long to join them all; sort it oldest first";
                    sink.submit(|chunk| chunk.omission(cause));
                }
            }
            Chunks::InOrder(log, ahead) if log.has_whole_records && log.is_at_rest() && !log.needs_order => {
                let (sender, receiver) = mpsc::sync_channel(1);
                ahead.push_back(receiver);
                let expects_entries = log.expects_entries || log.parts > 0;
                sink.submit(move |chunk| {
                    let mut log = Log { unjoined: Some(Vec::new()), expects_entries, ..Log::default() };
                    log.read(&job, chunk);
                    let _ = sender.send(ReadAhead { job: Box::new(job), log, found: std::mem::take(&mut chunk.found) });
                });
                take_turns(log, ahead, 4 * rayon::current_num_threads(), sink);
            }
            Chunks::InOrder(log, ahead) => {
                take_turns(log, ahead, 0, sink);
                log.needs_order = false;
                let mut chunk = sink.new_chunk();
                log.read(&job, &mut chunk);
                if log.trend.take().is_some_and(|trend| trend.is_newest_first()) {
                    *self = Chunks::Reversed(vec![Box::new(job)]);
                    return;
                }
                // Records that are no log's go straight to the chunk.
                let has_records = chunk.found.recognised() > 0;
                log.has_whole_records |= has_records;
                if has_records && log.is_untouched() {
                    *self = Chunks::Apart;
                } else {
                    log.joiner.deliver(&mut chunk);
                }
                sink.pass_on(chunk);
            }
        }
    }

    pub fn finish(self, sink: &mut Sink) {
        match self {
            Chunks::InOrder(mut log, mut ahead) => {
                take_turns(&mut log, &mut ahead, 0, sink);
                log.finish_into(sink);
            }
            Chunks::Apart => {}
            Chunks::Reversed(held) => {
                read_reversed(held, sink);
            }
        }
    }
}

/// Merges, in order, the chunks that have been read ahead. It waits for them while more than `most` are under way.
fn take_turns(log: &mut Log, ahead: &mut VecDeque<mpsc::Receiver<ReadAhead>>, most: usize, sink: &mut Sink) {
    while let Some(next) = ahead.front()
        && let Some(read) = if ahead.len() > most { next.recv().ok() } else { next.try_recv().ok() }
    {
        ahead.pop_front();
        log.take_turn(read, sink);
    }
}

/// Reads the chunks from the last to the first. Returns whether any request was joined from several entries.
fn read_reversed(jobs: Vec<LogJob>, sink: &mut Sink) -> bool {
    let mut log = Log { is_reversed: true, ..Log::default() };
    for job in jobs.into_iter().rev() {
        let mut chunk = sink.new_chunk();
        log.read(&job, &mut chunk);
        log.joiner.deliver(&mut chunk);
        sink.pass_on(chunk);
    }
    log.finish_into(sink);
    log.joiner.has_joined
}
