//! Works out whether a log has each payload before its answer, or after it.
//!
//! A payload with no address and a server's line with no payload share nothing but their places in the log. Most
//! programs log the payload first, and the joiner pairs them so. One that answers first and works later has them the
//! other way round, so that reading is kept here too, until the log has shown which is right.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashSet;
use itertools::Itertools;

use super::draft::{ANSWERED_WITHIN, EarlierAnswer, RequestDraft, common_headers};
use super::spans::CLOCK_SLACK;
use crate::capture::chunk::ParsedChunk;
use crate::delivery::{Answer, Arrival, Headers, Spot};

const MAX_UNCLAIMED: usize = 64;
/// Once the times of this many payloads agree, the order is settled before the log ends.
const ENOUGH_TIMES: usize = 20;

const STARTS_WITH_AN_ANSWER: &str = "the log starts and ends with an answer, so it does not show whether each belongs \
    to the payload before it or after it; remove the answer whose payload was cut off";
const ENDS_WITH_A_PAYLOAD: &str = "the log starts and ends with a payload, so it does not show whether each belongs \
    to the answer before it or after it; move the payload that has no answer to a file of its own";
const CUT_OR_REVERSED: &str = "the log starts with an answer and ends with a payload, so it does not show whether \
    each answer belongs to the payload before it or after it; export it with times, or if it was cut, remove the \
    first answer and the last payload";
const MAY_BE_CUT: &str = "the log starts with a payload, and may have been cut there, so it does not show whether \
    each answer belongs to the payload before it or after it; export it with times, or from the line in which the \
    server says that it is listening";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    PayloadFirst,
    AnswerFirst,
    /// The log does not show its order. These are the place and text of the error.
    Unknown(Spot, &'static str),
    /// The log looks whole with each payload first, but so would one with answers first that is cut at both ends.
    /// Nothing need be wrong with it, so this is reported as a gap, not an error.
    Unproven(Spot),
}

/// A server's line that no payload has followed yet.
struct Unclaimed {
    line: RequestDraft,
    /// The joiner gave it to the payload before it, and so has no draft of it.
    was_joined: bool,
}

/// A payload that no server's line has followed yet.
struct Unfollowed {
    spot: Spot,
    arrival: Option<Arrival>,
    since_answer: Option<Duration>,
}

/// What the log has shown of its order.
#[derive(Default)]
struct Signs {
    payloads: usize,
    /// The payloads that were logged with headers, or in words such as "received".
    on_arrival: usize,
    /// The payloads, other than the first, with no unclaimed answer before them.
    unpreceded: usize,
    /// The payloads whose time is far nearer the next answer's than the previous one's, or within the next request.
    near_next: usize,
    /// The payloads whose time is far nearer the previous answer's. That alone proves little: it also happens with
    /// payloads first, if a sender waits for each slow answer before it sends again.
    near_last: usize,
    /// Those of `near_last` that were logged before the next request can have begun.
    before_next_began: usize,
    /// The server says that it has started before it answers anything, so nothing was cut off the log's start.
    shows_start: bool,
    /// Some request was answered before the first payload, so the log was not cut just before that.
    starts_with_traffic: bool,
    first_payload: Option<Spot>,
    /// The line that came before the first payload.
    leading_answer: Option<RequestDraft>,
    trailing_payload: Option<Unfollowed>,
}

#[derive(Default)]
pub struct Turns {
    order: Option<Order>,
    signs: Signs,
    unclaimed: VecDeque<Unclaimed>,
    /// Answers that have waited together and differ, so that no payload can tell which is its own.
    rivals: Vec<Answer>,
    /// If answers come first: the joiner's drafts that are only the answer to a later payload.
    claimed: HashSet<u64>,
    /// If answers come first: lines that the joiner gave to a payload, though they have none.
    left_over: Vec<RequestDraft>,
    /// Some payload has followed a refusal and no other answer.
    logs_refused_payloads: bool,
    has_said_unknown: bool,
}

fn status(draft: &RequestDraft) -> Option<u16> {
    draft.delivery().answer.status
}

fn earlier_status(draft: &RequestDraft) -> Option<u16> {
    draft.earlier_answer.as_ref()?.status()
}

/// Whether the status that the program noted for an event shows which of the lines around it is its own.
fn agrees_only_with_next_line(draft: &RequestDraft) -> bool {
    let noted = draft.noted_answer.and_then(|noted| noted.status);
    noted.is_some() && noted == status(draft) && earlier_status(draft).is_some_and(|before| Some(before) != noted)
}

impl Turns {
    /// Assumes that payloads come first. It is for a chunk from the middle of a log, whose ends show nothing.
    pub fn payload_first() -> Turns {
        Turns { order: Some(Order::PayloadFirst), ..Turns::default() }
    }

    pub fn note_start(&mut self) {
        self.signs.shows_start = true;
    }

    /// Notes that a server has logged an answer, to any request at all.
    pub fn note_traffic(&mut self) {
        self.signs.starts_with_traffic |= self.signs.payloads == 0;
    }

    /// Takes a server's line that only its place can tie to a payload.
    pub fn note_answer(&mut self, line: &RequestDraft, was_joined: bool) {
        if self.order == Some(Order::PayloadFirst) {
            return;
        }
        if let Some(payload) = self.signs.trailing_payload.take() {
            self.signs.compare_times(&payload, line);
            self.give_up_on(RequestDraft::is_refusal);
        } else if self.unclaimed.back().is_some_and(|Unclaimed { line: last, .. }| {
            // A proxy has logged the same request.
            last.part.wording != line.part.wording && status(last) == status(line) && last.path() == line.path()
        }) {
            return;
        }
        if self.unclaimed.len() == MAX_UNCLAIMED {
            let oldest = self.unclaimed[0].line.order;
            self.give_up_on(|line| line.order == oldest);
        }
        self.unclaimed.push_back(Unclaimed { line: line.clone(), was_joined });
    }

    /// Drops the lines that turn out to be other traffic.
    pub fn keep_paths(&mut self, is_hook: impl Fn(&str) -> bool) {
        self.give_up_on(|line| !line.path().is_some_and(&is_hook));
        self.signs.leading_answer.take_if(|line| !line.path().is_some_and(&is_hook));
    }

    /// Takes a payload or an event's id that was logged with no address, and gives it the answer before it.
    pub fn note_payload(&mut self, payload: &mut RequestDraft) {
        if self.order == Some(Order::PayloadFirst) {
            return;
        }
        self.give_up_on(|line| !line.is_near(payload, ANSWERED_WITHIN) || line.contradicts(payload));
        if self.unclaimed.iter().all(|unclaimed| unclaimed.line.is_refusal()) {
            self.logs_refused_payloads |= !self.unclaimed.is_empty();
        } else if !self.logs_refused_payloads {
            self.give_up_on(RequestDraft::is_refusal);
        }
        let waiting = self.unclaimed.iter().map(|unclaimed| unclaimed.line.delivery().answer);
        let answers = self.rivals.iter().copied().chain(waiting).unique_by(|answer| answer.status).collect_vec();
        self.rivals = if answers.len() > 1 && !self.unclaimed.is_empty() { answers } else { Vec::new() };
        let last_time = self.unclaimed.back().and_then(|unclaimed| unclaimed.line.time());
        let claimed = self.unclaimed.pop_front();
        if let Some(Unclaimed { line, was_joined: false }) = &claimed {
            self.claimed.insert(line.order);
        }
        let (line, signs) = (claimed.map(|claimed| claimed.line), &mut self.signs);
        if signs.payloads == 0 {
            signs.first_payload = Some(payload.part.spot);
            signs.leading_answer = line.clone();
        } else if line.is_none() {
            signs.unpreceded += 1;
        }
        signs.payloads += 1;
        signs.on_arrival += usize::from(payload.part.says_arrived || payload.has_headers());
        let arrival = payload.delivery().arrival;
        let since_answer = last_time.zip(payload.time()).map(|(a, b)| a.distance(b));
        signs.trailing_payload = Some(Unfollowed { spot: payload.part.spot, arrival, since_answer });
        let (line, has_own_headers) = (line.map(|line| line.part.delivery), payload.has_headers());
        payload.earlier_answer =
            Some(Box::new(EarlierAnswer { line, rivals: self.rivals.clone(), arrival, has_own_headers }));
        if self.unclaimed.is_empty() {
            self.rivals.clear();
        }
    }

    fn give_up_on(&mut self, has_no_payload: impl Fn(&RequestDraft) -> bool) {
        self.unclaimed.retain(|Unclaimed { line, was_joined }| {
            let is_given_up = has_no_payload(line);
            if is_given_up && *was_joined {
                self.left_over.push(line.clone());
            }
            !is_given_up
        });
        if self.unclaimed.is_empty() {
            self.rivals.clear();
        }
    }

    /// Whether requests must be kept back, since their answers depend on how the log goes on.
    pub fn is_undecided(&self) -> bool {
        let Signs { payloads, near_next, before_next_began, .. } = self.signs;
        let is_timed = near_next.max(before_next_began) >= ENOUGH_TIMES && self.signs.by_times().is_some();
        self.order.is_none() && payloads > 0 && !is_timed
    }

    /// Gives the drafts their answers by the order that the log has shown. `is_last` says that it has ended.
    pub fn apply(&mut self, drafts: &mut Vec<RequestDraft>, is_last: bool, chunk: &mut ParsedChunk) {
        if self.signs.payloads == 0 {
            return;
        }
        if is_last {
            self.give_up_on(|_| true);
        }
        let left_over = std::mem::take(&mut self.left_over);
        match *self.order.get_or_insert_with(|| self.signs.order(is_last)) {
            Order::PayloadFirst => self.claimed.clear(),
            Order::AnswerFirst => {
                drafts.retain(|draft| !self.claimed.remove(&draft.order));
                drafts.iter_mut().for_each(|draft| take_earlier_answer(draft, chunk));
                drafts.extend(left_over);
            }
            Order::Unknown(spot, cause) => {
                self.claimed.clear();
                let conflicts = |draft: &RequestDraft| {
                    earlier_status(draft).zip(status(draft)).is_some_and(|(before, after)| before != after)
                };
                if !self.has_said_unknown && drafts.iter().any(conflicts) {
                    chunk.problem(spot, cause);
                    self.has_said_unknown = true;
                } else if !self.has_said_unknown && cause == CUT_OR_REVERSED {
                    // The answers agree, but the last payload may or may not have had one.
                    let place = chunk.place(spot);
                    chunk.found.gaps.push(format!("At {place}, {cause}."));
                }
                if self.has_said_unknown {
                    drop_answers(drafts, |before, after| before != after);
                }
            }
            Order::Unproven(_) if drafts.iter().any(agrees_only_with_next_line) => {
                self.order = Some(Order::PayloadFirst);
                self.claimed.clear();
            }
            Order::Unproven(spot) => {
                self.claimed.clear();
                let is_success = |status: Option<u16>| matches!(status, Some(200..300));
                let matters = |before, after| before != after && !(is_success(before) && is_success(after));
                let conflicts = |draft: &RequestDraft| {
                    let before = earlier_status(draft);
                    before.is_some() && status(draft).is_some() && matters(before, status(draft))
                };
                if !self.has_said_unknown && drafts.iter().any(conflicts) {
                    let place = chunk.place(spot);
                    chunk.found.gaps.push(format!("At {place}, {MAY_BE_CUT}."));
                    self.has_said_unknown = true;
                }
                if self.has_said_unknown {
                    drop_answers(drafts, matters);
                }
            }
        }
    }
}

/// Removes the answer of each payload for which the statuses of the lines before and after it `differ`.
fn drop_answers(drafts: &mut [RequestDraft], differ: impl Fn(Option<u16>, Option<u16>) -> bool) {
    for draft in drafts {
        let Some(earlier) = draft.earlier_answer.take() else { continue };
        if differ(earlier.status(), status(draft)) {
            let before = earlier.line.map(|line| line.request.headers).unwrap_or_default();
            draft.return_borrowed(&common_headers([&before, &draft.request().headers].into_iter()));
            draft.part.delivery.answer = Answer::default();
            // A noted success goes too, since the server's line would have outranked it.
            draft.noted_answer.take_if(|noted| noted.acknowledged());
        }
    }
}

/// Replaces what the joiner took from the line after a payload with what the line before it says.
fn take_earlier_answer(draft: &mut RequestDraft, chunk: &mut ParsedChunk) {
    let Some(earlier) = draft.earlier_answer.take() else { return };
    draft.rival_answer = None;
    let delivery = &mut draft.part.delivery;
    (delivery.answer, delivery.arrival) = (Answer::default(), earlier.arrival);
    if !earlier.has_own_headers {
        delivery.request.headers = Headers::default();
    }
    let Some(line) = earlier.line else { return };
    (delivery.request.method, delivery.request.url) = (line.request.method, line.request.url);
    if !earlier.rivals.is_empty() {
        chunk.overlap(draft.part.spot, earlier.rivals.into_iter());
    } else {
        (delivery.answer, delivery.arrival) = (line.answer, line.arrival.or(earlier.arrival));
        if !earlier.has_own_headers {
            delivery.request.headers = line.request.headers;
            delivery.request.partial_headers = line.request.partial_headers;
        }
    }
}

impl Signs {
    fn compare_times(&mut self, payload: &Unfollowed, next: &RequestDraft) {
        let Some((logged, answered)) = payload.arrival.zip(next.delivery().arrival) else { return };
        let until_next = if answered.at > logged.at { answered.at.distance(logged.at) } else { Duration::ZERO };
        let (step, took) = (logged.resolution.step().max(answered.resolution.step()), next.delivery().answer.duration);
        let Some(since_last) = payload.since_answer else {
            let is_within_next = took.is_some_and(|took| until_next <= took + step);
            self.near_next += usize::from(is_within_next && step <= CLOCK_SLACK);
            return;
        };
        if since_last > 4 * until_next + step {
            self.near_next += 1;
        } else if until_next > 4 * since_last + step {
            match took {
                Some(took) if until_next <= took + step + CLOCK_SLACK => self.near_next += 1,
                _ => {
                    self.near_last += 1;
                    self.before_next_began += usize::from(took.is_some() || until_next > ANSWERED_WITHIN);
                }
            }
        }
    }

    fn by_times(&self) -> Option<Order> {
        if self.near_next > 3 * self.near_last {
            Some(Order::PayloadFirst)
        } else if self.near_last > 3 * self.near_next && self.before_next_began > self.unpreceded {
            Some(Order::AnswerFirst)
        } else {
            None
        }
    }

    fn order(&self, has_ended: bool) -> Order {
        if let Some(order) = self.by_times() {
            return order;
        }
        // Where answers come first, nearly every payload has one before it.
        if self.unpreceded * 10 > self.payloads {
            return Order::PayloadFirst;
        }
        let is_on_arrival = self.on_arrival * 2 > self.payloads;
        // A log that has each payload first, and is cut at both ends, starts with an answer and ends with a payload too.
        let seems_whole = self.shows_start || self.near_last > 3 * self.near_next;
        let trailing_payload = if has_ended { self.trailing_payload.as_ref() } else { None };
        match (&self.leading_answer, trailing_payload) {
            (Some(answer), Some(_)) if is_on_arrival && self.payloads > 1 => {
                Order::Unknown(answer.part.spot, CUT_OR_REVERSED)
            }
            _ if is_on_arrival => Order::PayloadFirst,
            (Some(_), Some(_)) if seems_whole => Order::AnswerFirst,
            (Some(answer), Some(_)) => Order::Unknown(answer.part.spot, CUT_OR_REVERSED),
            (Some(answer), None) if !answer.is_refusal() => Order::Unknown(answer.part.spot, STARTS_WITH_AN_ANSWER),
            (None, Some(payload)) => Order::Unknown(payload.spot, ENDS_WITH_A_PAYLOAD),
            (None, None) if !seems_whole && !self.starts_with_traffic => {
                self.first_payload.map_or(Order::PayloadFirst, Order::Unproven)
            }
            _ => Order::PayloadFirst,
        }
    }
}
