//! Tells by the times of a log which requests may own a payload that was logged with no address.
//!
//! A server's line with a duration shows when its request was under way. A payload belongs to one of the requests
//! that were under way when it was logged, so it has an answer only if they all got the same.

use std::time::Duration;

use itertools::Itertools;

use super::draft::{RequestDraft, common_headers};
use crate::capture::chunk::ParsedChunk;
use crate::delivery::{Answer, Headers, Text};
use crate::time::Time;

/// How far the rounding of two times and a duration may move them against each other, in microseconds.
const ROUNDING: i64 = 1_000;
/// How many microseconds a request may seem to overlap the one before it, although they ran one after the other.
const LEEWAY: i64 = 5_000;
/// A server starts its clock a little after a request comes, and logs a little after it has answered.
pub const CLOCK_SLACK: Duration = Duration::from_millis(100);
/// How many of the answers that follow a payload may be its own.
const REACH: usize = 256;

/// A request that nothing but its time ties to a payload.
struct RequestSpan {
    /// The number of its server's line, in the order written.
    order: u64,
    start: Time,
    path: Option<Text>,
    answer: Answer,
    headers: Headers,
    event: Option<Text>,
    /// The number of the only payload logged since the previous answer. `None` if another request may own that too.
    in_turn_with: Option<u64>,
    /// It may own a payload that was left with no answer, so it vouches for no other.
    is_disputed: bool,
}

#[derive(Default)]
pub struct Spans(Vec<RequestSpan>);

/// The draft's time, if it is to the millisecond or finer. Whole seconds cannot show whether requests overlap.
pub fn fine_time(draft: &RequestDraft) -> Option<Time> {
    let arrival = draft.delivery().arrival?;
    if arrival.resolution.step() <= Duration::from_millis(1) { Some(arrival.at) } else { None }
}

/// The earliest time at which the request of this server's line can have logged anything.
pub fn start(line: &RequestDraft) -> Option<Time> {
    let took = i64::try_from(line.delivery().answer.duration?.as_micros()).ok()?;
    Some(Time(fine_time(line)?.0.saturating_sub(took).saturating_sub(ROUNDING)))
}

impl Spans {
    /// Records the span of a server's line. `sole` is the number of the payload that waits for it, if just one does.
    pub fn note(&mut self, line: &RequestDraft, sole: Option<u64>) {
        let Some(start) = start(line) else { return };
        let in_turn_with = sole.filter(|payload| self.0.last().is_none_or(|last| last.order < *payload));
        self.0.push(RequestSpan {
            order: line.order,
            start,
            in_turn_with,
            path: line.path().map(Text::from),
            answer: line.delivery().answer,
            headers: line.request().headers.clone(),
            event: line.event.clone(),
            is_disputed: false,
        });
    }

    /// Removes from each draft any answer or headers that may be another request's. `drafts` are in the order written.
    pub fn apply(&mut self, drafts: &mut [RequestDraft], chunk: &mut ParsedChunk) {
        // Each run of consecutive payloads that lose their answers, the latest run first: its first place, and the
        // answers.
        let (mut stretches, mut is_in_stretch) = (Vec::new(), false);
        for draft in drafts.iter_mut().rev().filter(|draft| draft.is_loose) {
            let (own, after) = (draft.delivery().answer, self.0.partition_point(|span| span.order < draft.order));
            let own_event = if draft.borrowed.event { None } else { draft.event.as_ref() };
            let may_own = |span: &&mut RequestSpan| {
                let leeway = if span.in_turn_with.is_some_and(|own| own != draft.order) { LEEWAY } else { 0 };
                Some(Time(span.start.0 + leeway)) <= draft.time()
                    && draft.path().is_none_or(|path| span.path.as_deref() == Some(path))
                    && own_event.zip(span.event.as_ref()).is_none_or(|(own, named)| own == named)
            };
            let mut owners = self.0[after..].iter_mut().take(REACH).filter(may_own).collect_vec();
            if owners.len() > 1 {
                owners.iter_mut().for_each(|span| span.in_turn_with = None);
            }
            let is_left_out = !own.is_known() && draft.noted_answer.is_none();
            let is_disputed = is_left_out || owners.iter().any(|span| span.is_disputed);
            owners.iter_mut().for_each(|span| span.is_disputed |= is_disputed);
            if !own.is_known() {
                continue;
            }
            if is_disputed {
                draft.return_borrowed(&Headers::default());
            } else if owners.len() > 1 {
                draft.return_borrowed(&common_headers(owners.iter().map(|span| &span.headers)));
            }
            let is_unknown = is_disputed || owners.iter().any(|span| span.answer.status != own.status);
            if is_unknown {
                let continued = if is_in_stretch { stretches.pop() } else { None };
                let mut answers: Vec<Answer> = continued.map(|(_, answers)| answers).unwrap_or_default();
                answers.extend(owners.iter().map(|span| span.answer).chain([own]));
                stretches.push((draft.part.spot, answers));
                draft.part.delivery.answer = Answer::default();
            }
            is_in_stretch = is_unknown;
        }
        for (spot, answers) in stretches.into_iter().rev() {
            chunk.overlap(spot, answers.into_iter().sorted_by_key(|answer| answer.status));
        }
    }

    /// Drops what came before the oldest draft that is still to be handed over.
    pub fn forget_before(&mut self, order: u64) {
        self.0.drain(..self.0.partition_point(|span| span.order < order));
    }
}
