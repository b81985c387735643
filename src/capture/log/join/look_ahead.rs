//! Keeps entries waiting until the log shows whether its only path so far is the receiver's.
//!
//! A payload that was logged with no address goes to the only path that gets POSTs. But a server logs a request when it
//! ends, so at the first payload that path may be a shop's cart, with the webhook's own line still to come.

use super::Joiner;
use super::matching::is_to_a_hook;
use crate::capture::chunk::ParsedChunk;
use crate::capture::log::draft::{ANSWERED_WITHIN, RequestDraft};
use crate::capture::senders::Senders;

const MAX_WAITING: usize = 4_096;

#[derive(Default)]
pub enum LookAhead {
    #[default]
    NotNeededYet,
    Waiting(Vec<RequestDraft>),
    Done,
}

impl Joiner {
    pub fn add(&mut self, new: RequestDraft, chunk: &mut ParsedChunk) {
        let senders = &*chunk.options.senders;
        if matches!(self.look_ahead, LookAhead::NotNeededYet) && self.may_guess_a_path(&new, senders) {
            self.look_ahead = LookAhead::Waiting(Vec::new());
        }
        let LookAhead::Waiting(waiting) = &mut self.look_ahead else { return self.join(new, chunk) };
        let only_path = self.first_path.as_deref().or_else(|| waiting.first()?.posted_to());
        let shows_a_hook = new.posted_to().is_some_and(|path| only_path.is_some_and(|only| only != path))
            && is_to_a_hook(&new, senders);
        let is_overdue =
            waiting.len() >= MAX_WAITING || waiting.first().is_some_and(|first| !first.is_near(&new, ANSWERED_WITHIN));
        waiting.push(new);
        if shows_a_hook {
            self.note_several_paths(senders);
        }
        if shows_a_hook || is_overdue {
            self.join_waiting(chunk);
        }
    }

    pub(super) fn join_waiting(&mut self, chunk: &mut ParsedChunk) {
        if let LookAhead::Waiting(waiting) = std::mem::replace(&mut self.look_ahead, LookAhead::Done) {
            waiting.into_iter().for_each(|entry| self.join(entry, chunk));
        }
    }

    /// The latest entry that is waiting, or else the latest open request.
    pub(super) fn latest(&self) -> Option<&RequestDraft> {
        match &self.look_ahead {
            LookAhead::Waiting(waiting) => {
                let latest = waiting.iter().rfind(|entry| !entry.is_only_an_error());
                latest.filter(|entry| !entry.delivery().answer.is_known())
            }
            _ => self.open.back(),
        }
    }

    /// Whether a delivery with no address is about to meet a POST to a path that nothing shows to be a hook.
    fn may_guess_a_path(&self, new: &RequestDraft, senders: &dyn Senders) -> bool {
        let lacks_address = |draft: &RequestDraft| draft.part.stands_alone && draft.path().is_none();
        let is_unsure = |draft: &RequestDraft| draft.posted_to().is_some() && !is_to_a_hook(draft, senders);
        if self.several_paths || new.is_finished {
            return false;
        }
        if lacks_address(new) {
            self.open.iter().any(|draft| draft.has_request_id() && is_unsure(draft))
        } else {
            self.open.iter().any(lacks_address) && is_unsure(new)
        }
    }
}
