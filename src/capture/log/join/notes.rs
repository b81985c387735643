//! Finds the request that an error or a noted answer is about.

use super::{Joiner, MAX_OPEN, TAGGED_WITHIN, began_within};
use crate::capture::chunk::ParsedChunk;
use crate::capture::log::draft::{ANSWERED_WITHIN, RequestDraft};
use crate::delivery::Text;
use crate::text;

const MAX_EARLY_ERRORS: usize = 32;

impl Joiner {
    /// Puts an error or a noted answer on the latest request of the event that it names.
    pub(super) fn place_notes(&mut self, entry: &RequestDraft, chunk: &mut ParsedChunk) {
        let Some(event) = &entry.event else { return };
        if !entry.has_error && entry.noted_answer.is_none() {
            return;
        }
        match self.latest_of(|draft| draft.event == entry.event) {
            Some(draft) => draft.take_notes(entry),
            None if !entry.has_error && entry.noted_answer.is_some_and(|noted| !noted.leaves_doubt()) => {}
            None => chunk.unplaced_error(entry.part.spot, event),
        }
    }

    /// Puts an error on the request that shares an id with it, or else on the one that its words point to.
    pub(super) fn place_error(&mut self, error: RequestDraft) {
        let is_recent = |draft: &RequestDraft| draft.is_near(&error, ANSWERED_WITHIN) && !draft.contradicts(&error);
        let holds_an_id = |draft: &RequestDraft| ids(&error).any(|id| text::contains(&draft.request().body, id));
        let is_its_request = |draft: &RequestDraft| {
            (draft.shares_an_id(&error) && error.has_request_id() && draft.is_near(&error, TAGGED_WITHIN))
                || is_named_in_headers(draft, &error)
                || (is_recent(draft) && holds_an_id(draft))
        };
        if let Some(draft) = self.latest_of(is_its_request) {
            draft.take_notes(&error);
            // After a failure, the error may as well be that of a retry.
            if !draft.delivery().answer.is_known() || draft.delivery().answer.acknowledged() {
                return;
            }
        } else if error.part.subject.as_ref().is_some_and(|subject| subject.is_a_webhook)
            && let Some(draft) = self.open.iter_mut().rfind(|draft| is_recent(draft) && draft.has_content())
        {
            return draft.take_notes(&error);
        }
        if self.early_errors.len() == MAX_EARLY_ERRORS {
            self.early_errors.pop_front();
        }
        self.early_errors.push_back(error);
    }

    /// Gives a request that has just ended the errors that came before its server's line showed its ids.
    pub(super) fn take_early_errors(&mut self, draft: &mut RequestDraft) {
        let limit = began_within(draft);
        self.early_errors.retain(|error| {
            let has_its_id = is_named_in_headers(draft, error) || (error.has_request_id() && draft.shares_an_id(error));
            let is_its_own = has_its_id && draft.is_near(error, limit);
            if is_its_own {
                draft.take_notes(error);
            }
            !is_its_own
        });
    }

    /// The latest of the recent requests that passes the test.
    pub(super) fn latest_of(&mut self, test: impl Fn(&RequestDraft) -> bool) -> Option<&mut RequestDraft> {
        // A request that overlapped another is kept inside that one.
        let latest_in = |draft: &RequestDraft| {
            let all = draft.overlapping.iter().rev().take(MAX_OPEN).chain([draft]);
            all.filter(|draft| test(draft)).map(|draft| draft.order).max()
        };
        let recent = self.open.iter_mut().chain(&mut self.answered).chain(self.closed.iter_mut().rev().take(MAX_OPEN));
        let (order, outer) =
            recent.filter_map(|draft| Some((latest_in(draft)?, draft))).max_by_key(|(order, _)| *order)?;
        if outer.order == order {
            Some(outer)
        } else {
            outer.overlapping.iter_mut().rfind(|draft| draft.order == order)
        }
    }
}

fn ids(error: &RequestDraft) -> impl Iterator<Item = &Text> {
    error.part.subject.iter().flat_map(|subject| &subject.ids)
}

fn is_named_in_headers(draft: &RequestDraft, error: &RequestDraft) -> bool {
    ids(error).any(|id| draft.request().headers.iter().any(|(_, value)| value == id))
}
