//! Joins what several entries of a log say of one request.

mod handover;
mod look_ahead;
mod matching;
mod miscounts;
mod notes;

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;
use itertools::Itertools;

use super::draft::{ANSWERED_WITHIN, RequestDraft, common_headers};
use super::spans::{self, Spans};
use super::turns::Turns;
use crate::capture::chunk::ParsedChunk;
use crate::capture::record::part::Wording;
use crate::delivery::{Answer, Request, Text};
use crate::time::{MINUTE, Time};
use look_ahead::LookAhead;

/// Without a tag, the entries that describe a request lie this close together.
const DESCRIBED_WITHIN: Duration = Duration::from_secs(2);
/// With a tag, an answer is waited for this long.
const TAGGED_WITHIN: Duration = Duration::from_secs(600);
const MAX_OPEN: usize = 256;
const MAX_OPEN_BYTES: usize = 64 << 20;
/// A request is taken to have had no answer once this many later ones have had theirs. Where requests overlap, the
/// limit is `MAX_OVERLAPPING`.
const MAX_PASSED_BY: usize = 64;
const MAX_OVERLAPPING: usize = 4_096;
const MAX_ANSWERED: usize = 8;

/// The first entry that showed an event or payload.
#[derive(Clone, Copy)]
struct Sighting {
    wording: Wording,
    is_answer: bool,
    /// When an entry with this wording last showed it.
    time: Option<Time>,
}

#[derive(Default)]
pub struct Joiner {
    /// The requests that wait for an answer, oldest first.
    open: VecDeque<RequestDraft>,
    /// The latest answered requests. They are kept a little longer, since a proxy may log them too.
    answered: VecDeque<RequestDraft>,
    closed: Vec<RequestDraft>,
    /// An answer that came before any request, as in a paste from a dashboard, which shows it on top.
    early_answer: Option<Answer>,
    /// Errors whose request may be yet to show its ids.
    early_errors: VecDeque<RequestDraft>,
    /// The first sighting of each event or payload, by [`RequestDraft::identity`].
    seen: HashMap<u64, Sighting>,
    first_path: Option<Text>,
    several_paths: bool,
    look_ahead: LookAhead,
    pub turns: Turns,
    spans: Spans,
    /// Some payload was logged while a request was under way, so payloads and server's lines share a clock.
    clocks_agree: bool,
    /// How the program last named the event of a request that then succeeded.
    words_of_success: Option<Wording>,
    /// How many entries have been added.
    opened: u64,
    /// Some entry has given an answer.
    has_answers: bool,
    /// A sender may have written the parts from this one on, so no answer that depends on them counts.
    doubted_from: Option<u64>,
    /// Some request was joined from several entries.
    pub has_joined: bool,
}

impl Joiner {
    /// A joiner for one chunk from the middle of a file, where payloads are assumed to come before their answers.
    pub fn of_a_part() -> Joiner {
        Joiner { turns: Turns::payload_first(), ..Joiner::default() }
    }

    pub fn is_unused(&self) -> bool {
        self.opened == 0
    }

    pub fn awaiting_body(&self) -> Option<&Request> {
        let latest = self.latest().filter(|draft| draft.noted_answer.is_none());
        latest.filter(|draft| !draft.has_body() && draft.request().method != "GET").map(RequestDraft::request)
    }

    pub fn doubt_from(&mut self, part: u64) {
        self.doubted_from = Some(self.doubted_from.map_or(part, |earlier| earlier.min(part)));
    }

    fn join(&mut self, mut new: RequestDraft, chunk: &mut ParsedChunk) {
        let senders = &*chunk.options.senders;
        (new.order, new.latest) = (self.opened, self.opened);
        self.opened += 1;
        if new.is_finished {
            return self.add_finished(new, chunk);
        }
        if new.is_only_an_error() {
            return self.place_error(new);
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
        let mut candidates = self.candidates(&new, senders);
        let Some(at) = candidates.pop() else { return self.add_unmatched(new, chunk) };
        self.has_joined = true;
        self.note(&new);
        if let Some(rival) = candidates.last().filter(|_| is_answer) {
            self.open[at].was_contested = miscounts::is_contested(&self.open[*rival], &self.open[at], &new);
        }
        self.open[at].absorb(new);
        if is_answer {
            self.close_answered(at, candidates.pop(), chunk);
        }
    }

    /// Takes a record that is a whole delivery, in place of a line just before it that only named its event.
    fn add_finished(&mut self, mut new: RequestDraft, chunk: &mut ParsedChunk) {
        let names_it = |draft: &RequestDraft| {
            draft.is_only_an_id() && draft.event == new.event && draft.is_near(&new, ANSWERED_WITHIN)
        };
        if let Some(earlier) = self.open.iter().rposition(names_it).and_then(|at| self.open.remove(at)) {
            new.take_notes(&earlier);
            chunk.found.log_lines += earlier.wordings.len();
        }
        self.take_early_errors(&mut new);
        self.note(&new);
        self.closed.push(new);
    }

    /// Takes an entry that belongs to no open request.
    fn add_unmatched(&mut self, mut new: RequestDraft, chunk: &mut ParsedChunk) {
        let is_answer = new.delivery().answer.is_known();
        if self.is_echo(&new) {
            self.place_notes(&new, chunk);
            self.note_work_after_refusal(&new);
            chunk.found.log_lines += 1;
        } else if is_answer && !new.has_content() && new.path().is_none() {
            if new.time().is_none() && self.opened == 1 {
                self.early_answer = Some(new.delivery().answer);
            }
            chunk.found.log_lines += 1;
        } else if is_answer {
            self.settle(new, chunk);
        } else if let Some(earlier) = self.answered.iter_mut().rfind(|earlier| follows_answer_of(&new, earlier)) {
            self.has_joined = true;
            earlier.absorb(new);
        } else {
            // Some programs log every arrival at the level of an error, so as to be sure of seeing it.
            if new.part.says_arrived && new.noted_answer.is_none() {
                new.has_error = false;
            }
            if new.path().is_none() && new.has_content() && !new.has_request_id() {
                self.turns.note_payload(&mut new);
            }
            new.is_loose =
                new.path().is_none() && new.has_content() && !new.has_headers() && spans::fine_time(&new).is_some();
            self.open.push_back(new);
        }
    }

    /// Ends the open request that has just been answered. If the answer may be to a `rival` too, the two wait together.
    fn close_answered(&mut self, at: usize, rival: Option<usize>, chunk: &mut ParsedChunk) {
        let mut answered = self.open.remove(at).expect("it was just used");
        let Some(rival) = rival else { return self.settle(answered, chunk) };
        let rival = if rival > at { rival - 1 } else { rival };
        let others = std::mem::take(&mut answered.overlapping);
        self.open[rival].overlapping.extend(others.into_iter().chain([answered]));
        let limit = if self.open[rival].shows_overlap() { MAX_OVERLAPPING } else { MAX_PASSED_BY };
        if self.open[rival].overlapping.len() > limit
            && let Some(given_up) = self.open.remove(rival)
        {
            self.closed.push(given_up);
        }
    }

    /// Records a sighting of the entry's event or payload, and returns the first sighting, which may be this one.
    fn note(&mut self, new: &RequestDraft) -> Option<Sighting> {
        let first = Sighting { wording: new.part.wording, is_answer: new.noted_answer.is_some(), time: new.time() };
        let known = self.seen.entry(new.identity()?).or_insert(first);
        let before = *known;
        if before.wording == new.part.wording {
            known.time = new.time();
        }
        Some(before)
    }

    /// Whether the entry only mentions again an event that has arrived, as a program does while it works. Only the log
    /// statement that first named an event marks an arrival.
    fn is_echo(&mut self, new: &RequestDraft) -> bool {
        let Some(Sighting { wording, is_answer, time }) = self.note(new) else { return false };
        // In a log of answers alone, a failure and a success have different wordings, yet each is a request.
        if is_answer && new.noted_answer.is_some() {
            return false;
        }
        let is_recent = time.zip(new.time()).is_some_and(|(a, b)| a.distance(b) <= MINUTE);
        wording != new.part.wording && !new.has_headers() && new.path().is_none() && (!new.has_body() || is_recent)
    }

    fn expire(&mut self, new: &RequestDraft) {
        let bytes = |open: &VecDeque<RequestDraft>| open.iter().map(|draft| draft.request().body.len()).sum::<usize>();
        while let Some(oldest) = self.open.front() {
            let limit = if oldest.part.tag.is_some() { TAGGED_WITHIN } else { ANSWERED_WITHIN };
            let is_full = self.open.len() >= MAX_OPEN || (new.has_body() && bytes(&self.open) > MAX_OPEN_BYTES);
            if oldest.is_near(new, limit) && !is_full {
                break;
            }
            self.closed.push(self.open.pop_front().expect("it was just looked at"));
        }
    }

    /// Takes a request that has its answer, and merges it with what a proxy, or a line with the same id, said of it.
    fn settle(&mut self, mut draft: RequestDraft, chunk: &mut ParsedChunk) {
        let status = |draft: &RequestDraft| draft.delivery().answer.status;
        drop_differences(&mut draft, chunk);
        self.take_early_errors(&mut draft);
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
            None => {
                self.note_spare_answer(&draft);
                self.note_work_before_refusal(&mut draft);
                self.answered.push_back(draft);
            }
        }
        if self.answered.len() > MAX_ANSWERED
            && let Some(oldest) = self.answered.pop_front()
        {
            self.closed.push(oldest);
        }
    }
}

/// How long before its answer a request's other entries can have been logged.
fn began_within(answered: &RequestDraft) -> Duration {
    answered.delivery().answer.duration.map_or(ANSWERED_WITHIN, |took| took + DESCRIBED_WITHIN)
}

/// Drops from overlapping requests the headers and answers on which their server's lines differ, since any line may be
/// any request's.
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

/// Whether `entry` names the event of a request that is already answered, or an error in it, as in a program that
/// answers first and works later.
fn follows_answer_of(entry: &RequestDraft, answered: &RequestDraft) -> bool {
    let names_its_event = entry.event.is_some() && answered.event.is_none();
    (names_its_event || (entry.has_error && entry.part.tag == answered.part.tag))
        && entry.has_request_id()
        && entry.has_headers()
        && entry.shares_an_id(answered)
        && entry.is_near(answered, ANSWERED_WITHIN)
        && !entry.contradicts(answered)
}
