//! Hands over closed requests as deliveries, with only the answers that the log can vouch for.

use super::{Joiner, MAX_OPEN, drop_differences, miscounts};
use crate::capture::chunk::ParsedChunk;
use crate::capture::log::draft::RequestDraft;
use crate::capture::record::part::Part;
use crate::capture::record::request;
use crate::delivery::{Answer, Failure, Fidelity};

/// How much is kept back until the log shows whether its answers come before their payloads.
const MAX_UNDECIDED: usize = 20_000;
const MAX_UNDECIDED_BYTES: usize = 32 << 20;

impl Joiner {
    pub fn finish(&mut self, chunk: &mut ParsedChunk) {
        self.join_waiting(chunk);
        self.closed.extend(self.open.drain(..).chain(self.answered.drain(..)));
        self.deliver_closed(self.closed.len(), true, chunk);
    }

    /// Hands over the requests that nothing more can join or change. The latest are kept back, since an error may yet
    /// name one, or a later body may show that one was forged.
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
            if !draft.delivery().answer.is_known() {
                if draft.shows_overlap() {
                    drop_differences(&mut draft, chunk);
                }
                miscounts::note_missing_answer(&mut draft);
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
        for mut draft in closed {
            miscounts::apply(&mut draft, chunk);
            self.deliver_one(draft, chunk);
        }
    }

    fn deliver_one(&mut self, draft: RequestDraft, chunk: &mut ParsedChunk) {
        // Any two of an address, a body and headers show a request.
        let is_request = (draft.path().is_some() && (draft.has_body() || draft.has_headers()))
            || (draft.has_body() && draft.has_headers());
        let is_answered = draft.path().is_some() && draft.wordings.len() > 1 && draft.delivery().answer.is_known();
        if !draft.part.stands_alone && !is_request && !is_answered {
            chunk.found.log_lines += draft.wordings.len();
            return;
        }
        let Part { mut delivery, spot, .. } = draft.part;
        let early_answer = self.early_answer.take();
        if !delivery.answer.is_known()
            && let Some(answer) = draft.noted_answer.or(early_answer)
        {
            delivery.answer = answer;
        }
        if self.doubted_from.is_some_and(|from| draft.latest >= from) {
            delivery.answer = Answer::default();
        }
        if draft.has_error && (delivery.answer.acknowledged() || !delivery.answer.is_known()) {
            delivery.answer.failure = Some(Failure::Errored);
        }
        if draft.is_finished {
            chunk.found.deliveries.push(delivery);
            return;
        }
        // A missing answer is marked as unrecorded, except for whole requests in a file with no answers at all: those
        // may have been saved in order to be sent, and never have arrived.
        if !delivery.answer.is_known() && (self.has_answers || delivery.request.fidelity == Fidelity::Absent) {
            delivery.answer.failure = Some(Failure::Unrecorded);
        }
        if draft.wordings.len() > 1 {
            request::complete(&mut delivery, &*chunk.options.senders);
        }
        chunk.deliver(spot, delivery);
    }
}
