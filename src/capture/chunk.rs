//! A file is cut into chunks, each parsed on any thread. This is what a chunk is parsed into.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::body;
use super::limits::{MAX_AT_ONCE, MAX_BODIES_AT_ONCE, Usage};
use super::listed::{Effect, QueueRow, Registration};
use super::options::Options;
use super::pages::ListPage;
use crate::delivery::{Answer, Delivery, Place, Request, Spot, Witness};
use crate::text;

/// Input that could not be read.
#[derive(Clone, Debug)]
pub struct Problem {
    pub place: Place,
    /// What is wrong, and then what to do.
    pub cause: String,
    /// The input may never have been meant as evidence. See [`ParsedChunk::stray`].
    pub stray: bool,
    /// As much of the request as could be read. If that shows it to be other traffic, the problem is no error.
    pub request: Option<Box<Request>>,
}

impl std::error::Error for Problem {}

impl Problem {
    pub(super) fn with(mut self, remedy: &str) -> Problem {
        self.cause = format!("{}; {remedy}", self.cause);
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.cause)
    }
}

/// What was read from a chunk, or from several.
#[derive(Default)]
pub struct Found {
    pub deliveries: Vec<Delivery>,
    pub registrations: Vec<Registration>,
    pub effects: Vec<Effect>,
    pub queue: Vec<QueueRow>,
    /// Rows of a queue, including those that tell of no delivery.
    pub queue_rows_seen: usize,
    pub problems: Vec<Problem>,
    pub notices: Vec<String>,
    pub pages: Vec<ListPage>,
    /// What the evidence lacks, a sentence each.
    pub gaps: Vec<String>,
    /// Lines in which an application logged something other than a request.
    pub log_lines: usize,
    body_bytes: usize,
}

impl Found {
    pub(super) fn append(&mut self, later: Found) {
        self.deliveries.extend(later.deliveries);
        self.registrations.extend(later.registrations);
        self.effects.extend(later.effects);
        self.queue.extend(later.queue);
        self.queue_rows_seen += later.queue_rows_seen;
        self.problems.extend(later.problems);
        self.notices.extend(later.notices);
        self.pages.extend(later.pages);
        self.gaps.extend(later.gaps);
        self.log_lines += later.log_lines;
    }

    /// How many records were recognised, sound or not.
    pub(super) fn recognised(&self) -> usize {
        let damaged = self.problems.iter().filter(|problem| !problem.stray).count();
        self.deliveries.len() + self.registrations.len() + self.effects.len() + self.queue_rows_seen + damaged
    }
}

/// One chunk of a file, which a reader fills as it parses.
pub struct ParsedChunk<'o> {
    pub options: &'o Options,
    pub file: Arc<str>,
    pub found: Found,
}

impl<'o> ParsedChunk<'o> {
    /// Each chunk has its own copy of the file's name, so that threads share no reference count.
    pub fn new(options: &'o Options, file: &str) -> ParsedChunk<'o> {
        ParsedChunk { options, file: file.into(), found: Found::default() }
    }

    pub fn place(&self, spot: Spot) -> Place {
        Place { file: self.file.clone(), spot }
    }

    pub fn deliver(&mut self, spot: Spot, mut delivery: Delivery) {
        if self.is_full() {
            return;
        }
        match body::settle(&mut delivery.request) {
            Ok(()) => {
                self.found.body_bytes += delivery.request.body.len();
                self.found.deliveries.push(Delivery { place: self.place(spot), ..delivery });
            }
            Err(cause) => {
                self.problem(spot, cause);
                if delivery.witness == Witness::Receiver && delivery.stated.is_none() {
                    self.concerns(delivery.request);
                }
            }
        }
    }

    /// Attaches a request to the last problem, so that the problem can be dropped if the request is other traffic.
    pub fn concerns(&mut self, mut request: Request) {
        // A small body is kept, since a provider may be recognised by it.
        if request.body.len() > 64 << 10 {
            request.body = Default::default();
        }
        if request.method.is_empty() {
            request.method = "POST".into();
        }
        let telling = !request.url.is_empty() && body::head_is_within_limits(&request);
        if telling && let Some(problem) = self.found.problems.last_mut() {
            problem.request = Some(Request { compressed: None, ..request }.into());
        }
    }

    pub fn records(&self) -> usize {
        self.found.deliveries.len()
            + self.found.registrations.len()
            + self.found.effects.len()
            + self.found.queue.len()
            + self.found.problems.len()
    }

    /// Whether the chunk has passed a limit. A reader must then stop, and `finish` reports it.
    pub fn is_full(&self) -> bool {
        self.records() > MAX_AT_ONCE || self.found.body_bytes > MAX_BODIES_AT_ONCE
    }

    pub fn finish(&mut self) {
        if self.is_full() {
            let cause = format!(
                "one line or document passes the limit of {MAX_AT_ONCE} records or {} MiB of bodies; split it",
                MAX_BODIES_AT_ONCE >> 20
            );
            let (place, stray) = (self.place(Spot::Whole), self.found.recognised() == 0);
            self.found.problems = vec![Problem { place, cause, stray, request: None }];
            self.found.deliveries = Vec::new();
        }
    }

    pub fn problem(&mut self, spot: Spot, cause: impl ToString) {
        self.found.problems.push(Problem {
            place: self.place(spot),
            cause: cause.to_string(),
            stray: false,
            request: None,
        });
    }

    /// Reports input that is no record at all. That is an error only if the file has records too, or was named.
    pub fn stray(&mut self, spot: Spot, cause: impl ToString) {
        self.found.problems.push(Problem {
            place: self.place(spot),
            cause: cause.to_string(),
            stray: true,
            request: None,
        });
    }

    pub fn notice(&mut self, text: &str) {
        self.found.notices.push(format!("{}: {text}", self.file));
    }

    /// Records a gap in the evidence, so that no all-clear can be given.
    pub fn omission(&mut self, text: &str) {
        self.found.gaps.push(format!("Something is missing from {}: {text}.", self.file));
    }

    /// Records a gap: the work on an event may have failed, and its delivery is too far back to be marked so.
    pub fn unplaced_error(&mut self, spot: Spot, event: &str) {
        let place = self.place(spot);
        self.found
            .gaps
            .push(format!("The error at {place} is about {event}, which came earlier; its work may not be done."));
    }

    /// Records a gap: these answers are given to no request, since the log does not show which is whose.
    pub fn overlap(&mut self, spot: Spot, answers: impl Iterator<Item = Answer>) {
        let (place, answers) = (self.place(spot), text::list(answers.map(|answer| answer.to_string()).unique()));
        self.found.gaps.push(format!(
            "Requests overlap at {place}, and the log does not say which of them got which answer ({answers})."
        ));
    }
}

pub type ParseJob = Box<dyn FnOnce(&mut ParsedChunk) + Send>;

/// Takes a file's chunks, which may be parsed on any thread.
pub struct Sink<'s> {
    pub options: &'s Options,
    pub file: &'s str,
    /// The file's real path. The bytes there may be compressed, and for a zip's entry no such file exists.
    pub path: &'s Path,
    /// The user named the file itself, and not just a folder that holds it.
    pub named: bool,
    pub usage: &'s Usage,
    pub emit: &'s mut dyn FnMut(ParseJob),
}

impl<'s> Sink<'s> {
    /// For a chunk that must be parsed on this thread, and then goes to [`Sink::pass_on`].
    pub fn new_chunk(&self) -> ParsedChunk<'s> {
        ParsedChunk::new(self.options, self.file)
    }

    pub fn pass_on(&mut self, chunk: ParsedChunk) {
        let found = chunk.found;
        self.submit(move |chunk| chunk.found = found);
    }

    /// Whether the limits allow more to be read. Only a reader that bypasses the stream, as SQLite's does, need ask.
    pub fn may_go_on(&self) -> bool {
        self.usage.check().is_ok()
    }

    pub fn stray(&mut self, spot: Spot, cause: impl ToString) {
        let cause = cause.to_string();
        self.submit(move |chunk| chunk.stray(spot, cause));
    }

    pub fn submit(&mut self, job: impl FnOnce(&mut ParsedChunk) + Send + 'static) {
        (self.emit)(Box::new(job));
    }

    pub fn problem(&mut self, spot: Spot, cause: impl ToString) {
        let cause = cause.to_string();
        self.submit(move |chunk| chunk.problem(spot, cause));
    }
}
