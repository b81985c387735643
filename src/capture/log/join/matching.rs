//! Finds the open requests that an entry may belong to.

use itertools::Itertools;

use super::{DESCRIBED_WITHIN, Joiner, began_within};
use crate::capture::log::draft::{ANSWERED_WITHIN, RequestDraft};
use crate::capture::log::spans;
use crate::capture::record::part::Tag;
use crate::capture::senders::Senders;

impl Joiner {
    /// The open requests that `new` may belong to, as indexes into `open`, the likeliest last.
    pub(super) fn candidates(&mut self, new: &RequestDraft, senders: &dyn Senders) -> Vec<usize> {
        let is_answer = new.delivery().answer.is_known();
        let may_take_payloads = self.may_take_payloads(new, senders);
        // An answer with no body may be to any waiting request, unless it names an event that one of them shows too.
        let is_anyones = is_answer
            && !new.has_body()
            && (new.event.is_none() || !self.open.iter().any(|draft| draft.shares_an_id(new)));
        let tagged = self.tagged(new);
        let mut candidates = match tagged {
            Some(at) => vec![at],
            None if is_anyones && new.event.is_none() => self.waiting_for(new, may_take_payloads, senders),
            None if is_anyones && let Some(payloads) = self.payloads_waiting_for(new, may_take_payloads, senders) => {
                payloads
            }
            None => match self.described_by(new, senders) {
                None if is_answer && !new.has_body() && !new.has_headers() => {
                    self.waiting_for(new, may_take_payloads, senders)
                }
                described => described.into_iter().collect(),
            },
        };
        if is_anyones && tagged.is_none() && may_take_payloads {
            self.narrow_by_time(&mut candidates, new);
        }
        let is_placed_by_order = |at: &usize| self.open[*at].path().is_none() && !self.open[*at].has_request_id();
        if is_answer && !new.has_body() && may_take_payloads && candidates.last().is_none_or(is_placed_by_order) {
            self.turns.note_answer(new, !candidates.is_empty());
        }
        candidates
    }

    /// Narrows the candidates to the oldest payload that was logged while the request of `line` was under way, since
    /// later answers are likelier to fit the others. [`spans::Spans`] takes the answer back if the choice matters.
    /// Payloads that were all logged before the request began are no candidates.
    fn narrow_by_time(&mut self, candidates: &mut Vec<usize>, line: &RequestDraft) {
        let Some(start) = spans::start(line) else { return };
        if candidates.iter().any(|at| !self.open[*at].is_loose || self.open[*at].shares_an_id(line)) {
            return;
        }
        let oldest = candidates.iter().copied().find(|at| self.open[*at].time() >= Some(start));
        self.spans.note(line, candidates.iter().exactly_one().ok().map(|at| self.open[*at].order));
        if let Some(oldest) = oldest {
            *candidates = vec![oldest];
            self.clocks_agree = true;
        } else if self.clocks_agree {
            candidates.retain(|at| self.open[*at].time() >= Some(start.minus(spans::CLOCK_SLACK)));
        }
    }

    fn tagged(&self, new: &RequestDraft) -> Option<usize> {
        let Some(Tag::Request(_)) = &new.part.tag else { return None };
        self.open.iter().rposition(|draft| draft.part.tag == new.part.tag && !draft.contradicts(new))
    }

    /// The request that headers, a body or an id belong to: the one of that event, or else the latest.
    fn described_by(&self, new: &RequestDraft, senders: &dyn Senders) -> Option<usize> {
        let is_stranger = |draft: &RequestDraft| {
            self.only_ran_beside(draft, new, senders) || self.only_ran_beside(new, draft, senders)
        };
        let fits = |draft: &RequestDraft| {
            !draft.contradicts(new) && !draft.is_repeated_by(new) && draft.is_open_to(new) && !is_stranger(draft)
        };
        let related =
            self.open.iter().rposition(|draft| draft.shares_an_id(new) && draft.is_near(new, ANSWERED_WITHIN));
        let latest = || self.open.iter().rposition(|draft| draft.request().method != "GET" && !is_stranger(draft));
        let latest = || latest().filter(|at| self.open[*at].is_near(new, DESCRIBED_WITHIN));
        // An id that is merely mentioned may be any event's, so it is never put on a request that has a body already.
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

    /// Whether `request` is other traffic that was under way when `entry` named an event. The logger gives that
    /// request's own lines its id, and `entry` has none.
    fn only_ran_beside(&self, request: &RequestDraft, entry: &RequestDraft, senders: &dyn Senders) -> bool {
        let may_be_receiver =
            || request.posted_to().is_some() && (!self.several_paths || is_to_a_hook(request, senders));
        request.has_request_id()
            && request.path().is_some()
            && entry.event.is_some()
            && entry.path().is_none()
            && !entry.has_request_id()
            && !request.shares_an_id(entry)
            && !may_be_receiver()
    }

    /// The requests that an answer may be to, the likeliest last.
    fn waiting_for(&self, answer: &RequestDraft, may_take_payloads: bool, senders: &dyn Senders) -> Vec<usize> {
        let limit = began_within(answer);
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

    /// The waiting requests that have a body, if there are any. An answer that names an event may be to any of them,
    /// since some payloads, such as GitHub's, do not hold their event's id.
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
        let Some(path) = new.posted_to() else { return false };
        if !self.several_paths && *self.first_path.get_or_insert_with(|| path.into()) != path {
            self.note_several_paths(senders);
        }
        !self.several_paths || is_to_a_hook(new, senders)
    }

    pub(super) fn note_several_paths(&mut self, senders: &dyn Senders) {
        self.several_paths = true;
        self.turns.keep_paths(|path| senders.names_a_hook(path));
    }
}

/// Whether a provider recognises the request's headers, or its path is named like a hook.
pub(super) fn is_to_a_hook(draft: &RequestDraft, senders: &dyn Senders) -> bool {
    let headers = &draft.request().headers;
    (!headers.is_empty() && senders.recognise(headers)) || draft.path().is_some_and(|path| senders.names_a_hook(path))
}
