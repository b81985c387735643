//! Joins what several entries of a log say of one request.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;
use itertools::Itertools;

use super::draft::{ANSWERED_WITHIN, RequestDraft, common_headers};
use super::spans::{self, Spans};
use super::turns::Turns;
use crate::capture::chunk::ParsedChunk;
use crate::capture::record::part::{Part, Tag, Wording};
use crate::capture::record::request;
use crate::capture::senders::Senders;
use crate::delivery::{Answer, Failure, Fidelity, Request, Text};
use crate::time::{MINUTE, Time};

/// Without a tag, the entries that describe a request lie this close together.
const DESCRIBED_WITHIN: Duration = Duration::from_secs(2);
/// With a tag, an answer is waited for this long.
const TAGGED_WITHIN: Duration = Duration::from_secs(600);
const MAX_OPEN: usize = 256;
const MAX_OPEN_BYTES: usize = 64 << 20;
/// After so many answers to later requests, one is taken to have had none. It waits longer where requests overlap.
const MAX_PASSED_BY: usize = 64;
const MAX_OVERLAPPING: usize = 4_096;
const MAX_ANSWERED: usize = 8;
/// How much is kept back until the log shows whether its answers come before their payloads.
const MAX_UNDECIDED: usize = 20_000;
const MAX_UNDECIDED_BYTES: usize = 32 << 20;

/// The first entry that showed an event or payload.
#[derive(Clone, Copy)]
struct Sighting {
    wording: Wording,
    is_answer: bool,
    /// Of the latest request.
    time: Option<Time>,
}

#[derive(Default)]
pub struct Joiner {
    /// Waiting for an answer, oldest first.
    open: VecDeque<RequestDraft>,
    /// Kept a little longer, since a proxy may log them too.
    answered: VecDeque<RequestDraft>,
    closed: Vec<RequestDraft>,
    /// A dashboard shows the answer above its request.
    early_answer: Option<Answer>,
    /// By event or payload.
    seen: HashMap<u64, Sighting>,
    first_path: Option<Text>,
    several_paths: bool,
    pub turns: Turns,
    spans: Spans,
    opened: u64,
    /// Some entry has given an answer.
    has_answers: bool,
    /// A sender may have written the parts from this one on, so no answer that depends on them counts.
    doubted_from: Option<u64>,
    /// Whether any entry has needed another.
    pub has_joined: bool,
}

impl Joiner {
    /// For one chunk from the middle of a log.
    pub fn of_a_part() -> Joiner {
        Joiner { turns: Turns::payload_first(), ..Joiner::default() }
    }

    pub fn is_unused(&self) -> bool {
        self.opened == 0
    }

    pub fn awaiting_body(&self) -> Option<&Request> {
        let latest = self.open.back().filter(|draft| draft.noted_answer.is_none());
        latest.filter(|draft| !draft.has_body() && draft.request().method != "GET").map(RequestDraft::request)
    }

    pub fn doubt_from(&mut self, part: u64) {
        self.doubted_from = Some(self.doubted_from.map_or(part, |earlier| earlier.min(part)));
    }

    pub fn add(&mut self, mut new: RequestDraft, chunk: &mut ParsedChunk) {
        let senders = &*chunk.options.senders;
        (new.order, new.latest) = (self.opened, self.opened);
        self.opened += 1;
        if new.is_finished {
            let names_it = |draft: &RequestDraft| {
                draft.is_only_an_id() && draft.event == new.event && draft.is_near(&new, ANSWERED_WITHIN)
            };
            if let Some(earlier) = self.open.iter().rposition(names_it).and_then(|at| self.open.remove(at)) {
                new.take_notes(&earlier);
                chunk.found.log_lines += earlier.wordings.len();
            }
            self.note(&new);
            return self.closed.push(new);
        }
        self.has_answers |= new.delivery().answer.is_known();
        if new.is_only_an_id() && new.delivery().answer.is_known() {
            new.noted_answer = Some(std::mem::take(&mut new.part.delivery.answer));
        }
        self.expire(&new);
        let is_answer = new.delivery().answer.is_known();
        if is_answer {
            self.turns.note_traffic();
        }
        let may_take_payloads = self.may_take_payloads(&new, senders);
        let is_only_an_answer = is_answer && !new.has_content();
        // Headers say no more of whose answer this is, unless they name an event that a waiting request shows too.
        let is_anyones = is_answer
            && !new.has_body()
            && (new.event.is_none() || !self.open.iter().any(|draft| draft.shares_an_id(&new)));
        let tagged = self.tagged(&new);
        let mut candidates = match tagged {
            Some(at) => vec![at],
            None if is_anyones && new.event.is_none() => self.waiting_for(&new, may_take_payloads, senders),
            None if is_anyones && let Some(payloads) = self.payloads_waiting_for(&new, may_take_payloads, senders) => {
                payloads
            }
            None => match self.described_by(&new) {
                None if is_answer && !new.has_body() && !new.has_headers() => {
                    self.waiting_for(&new, may_take_payloads, senders)
                }
                described => described.into_iter().collect(),
            },
        };
        if is_anyones && tagged.is_none() && may_take_payloads {
            self.narrow_by_time(&mut candidates, &new);
        }
        let is_placed_by_order = |at: &usize| self.open[*at].path().is_none() && !self.open[*at].has_request_id();
        if is_answer && !new.has_body() && may_take_payloads && candidates.last().is_none_or(is_placed_by_order) {
            self.turns.note_answer(&new, !candidates.is_empty());
        }
        let Some(at) = candidates.pop() else {
            if self.is_echo(&new) {
                self.place_notes(&new, chunk);
                chunk.found.log_lines += 1;
            } else if is_only_an_answer && new.path().is_none() {
                if new.time().is_none() && self.opened == 1 {
                    self.early_answer = Some(new.delivery().answer);
                }
                chunk.found.log_lines += 1;
            } else if is_answer {
                self.settle(new, chunk);
            } else if let Some(earlier) = self.answered.iter_mut().rfind(|earlier| names_event_of(&new, earlier)) {
                self.has_joined = true;
                earlier.absorb(new);
            } else {
                // Some programs log every arrival at the level of an error, so as to be sure of seeing it.
                if new.part.says_arrived && new.noted_answer.is_none() {
                    new.error = None;
                }
                if new.path().is_none() && new.has_content() && !new.has_request_id() {
                    self.turns.note_payload(&mut new);
                }
                new.is_loose =
                    new.path().is_none() && new.has_content() && !new.has_headers() && spans::fine_time(&new).is_some();
                self.open.push_back(new);
            }
            return;
        };
        self.has_joined = true;
        self.note(&new);
        self.open[at].absorb(new);
        if !is_answer {
            return;
        }
        new = self.open.remove(at).expect("it was just used");
        match candidates.pop().map(|rival| rival - usize::from(rival > at)) {
            Some(rival) => {
                let others = std::mem::take(&mut new.overlapping);
                self.open[rival].overlapping.extend(others.into_iter().chain([new]));
                let limit = if self.open[rival].shows_overlap() { MAX_OVERLAPPING } else { MAX_PASSED_BY };
                if self.open[rival].overlapping.len() > limit {
                    self.closed.extend(self.open.remove(rival));
                }
            }
            None => self.settle(new, chunk),
        }
    }

    /// Of the payloads that were logged while this request was under way, leaves the oldest, since a later answer is
    /// likelier to fit the others. [`Spans`] takes the answer back if it matters which it was.
    fn narrow_by_time(&mut self, candidates: &mut Vec<usize>, line: &RequestDraft) {
        let Some(start) = spans::start(line) else { return };
        if candidates.iter().any(|at| !self.open[*at].is_loose || self.open[*at].shares_an_id(line)) {
            return;
        }
        let oldest = candidates.iter().copied().find(|at| self.open[*at].time() >= Some(start));
        self.spans.note(line, candidates.iter().exactly_one().ok().map(|at| self.open[*at].order));
        if let Some(oldest) = oldest {
            *candidates = vec![oldest];
        }
    }

    fn tagged(&self, new: &RequestDraft) -> Option<usize> {
        let Some(Tag::Request(_)) = &new.part.tag else { return None };
        self.open.iter().rposition(|draft| draft.part.tag == new.part.tag && !draft.contradicts(new))
    }

    /// The request that headers, a body or an id belong to: the one of that event, or else the latest.
    fn described_by(&self, new: &RequestDraft) -> Option<usize> {
        let fits =
            |draft: &RequestDraft| !draft.contradicts(new) && !draft.is_repeated_by(new) && draft.is_open_to(new);
        let related =
            self.open.iter().rposition(|draft| draft.shares_an_id(new) && draft.is_near(new, ANSWERED_WITHIN));
        let latest = || self.open.iter().rposition(|draft| draft.request().method != "GET");
        let latest = || latest().filter(|at| self.open[*at].is_near(new, DESCRIBED_WITHIN));
        // An id in passing may be that of any event, so it is never put on a request that has its content.
        let is_mention = new.event.is_some() && !new.has_body() && !new.has_headers();
        let latest = || latest().filter(|at| !is_mention || !self.open[*at].has_body());
        let unanswered = |draft: &RequestDraft| draft.event == new.event && draft.noted_answer.is_none() && fits(draft);
        if new.noted_answer.is_some()
            && let Some(at) = self.open.iter().rposition(unanswered)
        {
            return Some(at);
        }
        // Several requests may start before the first of their bodies is logged.
        let lacks_it = |draft: &RequestDraft| {
            new.has_body() && draft.path().is_some() && !draft.has_content() && draft.is_near(new, DESCRIBED_WITHIN)
        };
        related
            .filter(|at| fits(&self.open[*at]))
            .or_else(|| latest().filter(|at| fits(&self.open[*at])))
            .or_else(|| self.open.iter().rposition(|draft| lacks_it(draft) && fits(draft)))
    }

    /// The requests that an answer may be to, the likeliest last.
    fn waiting_for(&self, answer: &RequestDraft, may_take_payloads: bool, senders: &dyn Senders) -> Vec<usize> {
        let took = answer.delivery().answer.duration;
        let limit = took.map_or(ANSWERED_WITHIN, |took| took + DESCRIBED_WITHIN);
        // Some other request's 200 must not hide a failure that the program has noted.
        let may_be_other =
            || answer.delivery().answer.acknowledged() && !answer.path().is_some_and(|path| senders.names_a_hook(path));
        let fits = |draft: &RequestDraft| {
            let has_failed = draft.noted_answer.is_some_and(|noted| !noted.acknowledged());
            let is_placed = draft.path().is_some()
                || ((answer.path().is_none() || may_take_payloads) && !(has_failed && may_be_other()));
            let is_another = answer.has_headers() && (draft.is_repeated_by(answer) || draft.request().method == "GET");
            is_placed && !is_another && draft.is_near(answer, limit) && !draft.contradicts(answer)
        };
        let mut waiting = self.open.iter().positions(fits).collect_vec();
        // Where an address has its bodies logged, a request whose body is still to come has not ended.
        if let Some(latest) = waiting.last().map(|at| &self.open[*at]).filter(|latest| !latest.has_content())
            && let Some(further) =
                waiting.iter().rposition(|at| self.open[*at].has_body() && self.open[*at].path() == latest.path())
        {
            waiting[further..].rotate_left(1);
        }
        waiting
    }

    /// A server's line may name an event that payloads do not show, as GitHub's do not. Any of them may be its own.
    fn payloads_waiting_for(
        &self,
        answer: &RequestDraft,
        may_take_payloads: bool,
        senders: &dyn Senders,
    ) -> Option<Vec<usize>> {
        let mut waiting = self.waiting_for(answer, may_take_payloads, senders);
        waiting.retain(|at| self.open[*at].has_body());
        if waiting.is_empty() { None } else { Some(waiting) }
    }

    /// Whether a payload that was logged with no address may have gone where this request did.
    fn may_take_payloads(&mut self, new: &RequestDraft, senders: &dyn Senders) -> bool {
        let (Some(path), "POST" | "") = (new.path(), &*new.request().method) else { return false };
        if !self.several_paths && *self.first_path.get_or_insert_with(|| path.into()) != path {
            self.several_paths = true;
            self.turns.keep_paths(|path| senders.names_a_hook(path));
        }
        let is_recognised = !new.request().headers.is_empty() && senders.recognise(&new.request().headers);
        !self.several_paths || is_recognised || senders.names_a_hook(path)
    }

    /// Remembers the entry, and gives the first that showed the same event or payload.
    fn note(&mut self, new: &RequestDraft) -> Option<Sighting> {
        let first = Sighting { wording: new.part.wording, is_answer: new.noted_answer.is_some(), time: new.time() };
        let known = self.seen.entry(new.identity()?).or_insert(first);
        let before = *known;
        if before.wording == new.part.wording {
            known.time = new.time();
        }
        Some(before)
    }

    /// A program names an event again as it works on it. Only the statement that first did so tells of an arrival.
    fn is_echo(&mut self, new: &RequestDraft) -> bool {
        let Some(Sighting { wording, is_answer, time }) = self.note(new) else { return false };
        // A log that has only answers words a failure and a success differently.
        if is_answer && new.noted_answer.is_some() {
            return false;
        }
        let is_recent = time.zip(new.time()).is_some_and(|(a, b)| a.distance(b) <= MINUTE);
        wording != new.part.wording && !new.has_headers() && new.path().is_none() && (!new.has_body() || is_recent)
    }

    /// Puts an error or a noted answer on the latest request of the event that it names.
    fn place_notes(&mut self, entry: &RequestDraft, chunk: &mut ParsedChunk) {
        let (Some(event), true) = (&entry.event, entry.error.is_some() || entry.noted_answer.is_some()) else { return };
        let recent = self.open.iter_mut().chain(&mut self.answered).chain(self.closed.iter_mut().rev().take(MAX_OPEN));
        match recent.filter(|draft| draft.event == entry.event).max_by_key(|draft| draft.order) {
            Some(draft) => draft.take_notes(entry),
            None if entry.error.is_none() && entry.noted_answer.is_some_and(|noted| !noted.leaves_doubt()) => {}
            None => chunk.logged_error(entry.part.spot, event, "which came earlier"),
        }
    }

    fn expire(&mut self, new: &RequestDraft) {
        let bytes = |open: &VecDeque<RequestDraft>| open.iter().map(|draft| draft.request().body.len()).sum::<usize>();
        while let Some(oldest) = self.open.front() {
            let limit = if oldest.part.tag.is_some() { TAGGED_WITHIN } else { ANSWERED_WITHIN };
            let is_full = self.open.len() >= MAX_OPEN || (new.has_body() && bytes(&self.open) > MAX_OPEN_BYTES);
            if oldest.is_near(new, limit) && !is_full {
                break;
            }
            self.closed.extend(self.open.pop_front());
        }
    }

    /// Takes a request that has its answer, and merges it with what a proxy, or a line with the same id, said of it.
    fn settle(&mut self, mut draft: RequestDraft, chunk: &mut ParsedChunk) {
        let status = |draft: &RequestDraft| draft.delivery().answer.status;
        drop_differences(&mut draft, chunk);
        let is_twin = |earlier: &RequestDraft| {
            let is_another_logger = !draft.wordings.iter().any(|wording| earlier.wordings.contains(wording));
            // A platform repeats the answer on each line of a request. Two records with content are two requests.
            let is_record = |draft: &RequestDraft| draft.has_body() || draft.has_headers();
            let has_same_id = draft.has_request_id()
                && earlier.part.tag == draft.part.tag
                && !(is_record(earlier) && is_record(&draft));
            (is_another_logger || has_same_id)
                && status(earlier) == status(&draft)
                && earlier.path().is_some_and(|path| draft.path() == Some(path))
                && (has_same_id || !(earlier.has_content() && draft.has_content()))
                && earlier.is_near(&draft, draft.delivery().answer.duration.unwrap_or_default() + DESCRIBED_WITHIN)
                && !earlier.contradicts(&draft)
        };
        match self.answered.iter().rposition(is_twin) {
            Some(at) => {
                self.has_joined = true;
                self.answered[at].absorb(draft);
            }
            None => self.answered.push_back(draft),
        }
        if self.answered.len() > MAX_ANSWERED {
            self.closed.extend(self.answered.pop_front());
        }
    }

    pub fn finish(&mut self, chunk: &mut ParsedChunk) {
        self.closed.extend(self.open.drain(..).chain(self.answered.drain(..)));
        self.deliver_closed(self.closed.len(), true, chunk);
    }

    /// Hands over the requests that nothing more can join or change. The latest stay, since an error may yet name one,
    /// or a body show that it was forged.
    pub fn deliver(&mut self, chunk: &mut ParsedChunk) {
        let bytes = self.closed.iter().map(|draft| draft.request().body.len()).sum::<usize>();
        if bytes > MAX_UNDECIDED_BYTES {
            self.deliver_closed(self.closed.len(), false, chunk);
        } else if !self.turns.is_undecided() || self.closed.len() > MAX_UNDECIDED {
            self.deliver_closed(self.closed.len().saturating_sub(MAX_OPEN), false, chunk);
        }
    }

    fn deliver_closed(&mut self, count: usize, is_last: bool, chunk: &mut ParsedChunk) {
        self.closed.sort_by_key(|draft| draft.order);
        let mut closed = Vec::with_capacity(count);
        for mut draft in self.closed.drain(..count) {
            if !draft.delivery().answer.is_known() && draft.shows_overlap() {
                drop_differences(&mut draft, chunk);
            }
            let (latest, overlapping) = (draft.latest, std::mem::take(&mut draft.overlapping));
            closed.extend(overlapping.into_iter().map(|other| RequestDraft { latest, ..other }));
            closed.push(draft);
        }
        closed.sort_by_key(|draft| draft.order);
        self.spans.apply(&mut closed, chunk);
        let kept = self.open.iter().chain(&self.answered).chain(&self.closed);
        self.spans.forget_before(kept.map(|draft| draft.order).min().unwrap_or(self.opened));
        self.turns.apply(&mut closed, is_last, chunk);
        closed.sort_by_key(|draft| draft.order);
        for draft in closed {
            let is_request = draft.path().is_some() && (draft.has_body() || draft.has_headers());
            let is_request = is_request || (draft.has_body() && draft.has_headers());
            let is_answered = draft.path().is_some() && draft.wordings.len() > 1 && draft.delivery().answer.is_known();
            if !draft.part.stands_alone && !is_request && !is_answered {
                chunk.found.log_lines += draft.wordings.len();
                continue;
            }
            let Part { mut delivery, spot, .. } = draft.part;
            if let (Some(answer), false) = (draft.noted_answer.or(self.early_answer.take()), delivery.answer.is_known())
            {
                delivery.answer = answer;
            }
            if self.doubted_from.is_some_and(|from| draft.latest >= from) {
                delivery.answer = Answer::default();
            }
            if let (Some(error), Some(event)) = (draft.error, &draft.event) {
                if delivery.answer.acknowledged() {
                    chunk.logged_error(error, event, &format!("which was answered {}", delivery.answer));
                } else if !delivery.answer.is_known() {
                    delivery.answer.failure = Some(Failure::Errored);
                }
            }
            if draft.is_finished {
                chunk.found.deliveries.push(delivery);
                continue;
            }
            // Whole requests with no answers at all may have been saved to be sent. These were not.
            if !delivery.answer.is_known() && (self.has_answers || delivery.request.fidelity == Fidelity::Absent) {
                delivery.answer.failure = Some(Failure::Unrecorded);
            }
            if draft.wordings.len() > 1 {
                request::complete(&mut delivery, &*chunk.options.senders);
            }
            chunk.deliver(spot, delivery);
        }
    }
}

/// Leaves requests that overlap with only what all their server's lines agree on.
fn drop_differences(draft: &mut RequestDraft, chunk: &mut ParsedChunk) {
    if draft.overlapping.is_empty() {
        return;
    }
    let common = common_headers(draft.overlapping.iter().chain([&*draft]).map(|draft| &draft.request().headers));
    draft.overlapping.iter_mut().for_each(|other| other.return_borrowed(&common));
    draft.return_borrowed(&common);
    let all = || draft.overlapping.iter().chain([&*draft]);
    let answers = || all().map(|draft| draft.delivery().answer);
    if !answers().map(|answer| answer.status).all_equal() && all().any(RequestDraft::has_content) {
        chunk.overlap(draft.part.spot, answers().filter(Answer::is_known));
        draft.overlapping.iter_mut().for_each(|other| other.part.delivery.answer = Answer::default());
        draft.part.delivery.answer = Answer::default();
    }
}

/// Whether a program that answers first and works later says here which event an answered request had.
fn names_event_of(entry: &RequestDraft, answered: &RequestDraft) -> bool {
    entry.event.is_some()
        && answered.event.is_none()
        && entry.has_request_id()
        && entry.has_headers()
        && entry.shares_an_id(answered)
        && entry.is_near(answered, ANSWERED_WITHIN)
        && !entry.contradicts(answered)
}
