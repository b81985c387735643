//! Finds the request that an error or a noted answer is about.

use super::{Joiner, MAX_OPEN, TAGGED_WITHIN};
use crate::capture::chunk::ParsedChunk;
use crate::capture::log::draft::{ANSWERED_WITHIN, RequestDraft};
use crate::capture::record::failure::Subject;
use crate::text;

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

    /// Puts an error on the request whose id it was logged with, or else on the one that its words point to.
    pub(super) fn place_error(&mut self, entry: &RequestDraft) {
        let is_recent = |draft: &RequestDraft| draft.is_near(entry, ANSWERED_WITHIN) && !draft.contradicts(entry);
        let found = match &entry.part.subject {
            Some(Subject::Resource(id)) if !entry.has_request_id() => {
                self.latest_of(|draft| is_recent(draft) && text::contains(&draft.request().body, id))
            }
            Some(Subject::Webhook) if !entry.has_request_id() => {
                self.open.iter_mut().rfind(|draft| is_recent(draft) && (draft.has_body() || draft.event.is_some()))
            }
            _ => self.latest_of(|draft| draft.shares_an_id(entry) && draft.is_near(entry, TAGGED_WITHIN)),
        };
        if let Some(draft) = found {
            draft.take_notes(entry);
        }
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
