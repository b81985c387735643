//! Doubts the answers that were given by order, where payloads and answers do not come out even.
//!
//! A request that is refused may log no payload, and one that hangs logs no answer. Either shifts the pairing of the
//! requests that were under way beside it. With one of each the count is even again, and only the work on a request that
//! seems to have been refused gives that away.

use super::{DESCRIBED_WITHIN, Joiner, began_within};
use crate::capture::chunk::ParsedChunk;
use crate::capture::log::draft::RequestDraft;
use crate::capture::log::spans;
use crate::delivery::{Answer, Headers};

impl Joiner {
    /// Takes each answered request, and acts on a server's line that no payload waited for. A request that was worked on
    /// has logged its payload, so the line may be that of a recent one, which took another's failure for its own.
    pub(super) fn note_spare_answer(&mut self, line: &RequestDraft) {
        let answer = line.delivery().answer;
        let is_spare =
            line.wordings.len() == 1 && !line.is_paired_by_order && !line.has_body() && !line.has_request_id();
        if !is_spare || !(answer.acknowledged() || answer.leaves_doubt()) {
            return;
        }
        for draft in &mut self.answered {
            let own = draft.delivery().answer;
            let has_failed = own.is_known() && !own.acknowledged() && (answer.acknowledged() || !own.leaves_doubt());
            if has_failed && draft.is_paired_by_order && draft.path() == line.path() && may_be_under_way(line, draft) {
                draft.rival_answer = Some(answer);
            }
        }
    }

    /// Takes each answered request, and doubts a refusal of one whose work ended in the same words as a success.
    pub(super) fn note_work_before_refusal(&mut self, draft: &mut RequestDraft) {
        if draft.has_error || draft.last_mention.is_none() {
            return;
        }
        if draft.delivery().answer.acknowledged() {
            self.words_of_success = draft.last_mention;
        } else if is_refused_by_order(draft) && draft.last_mention == self.words_of_success {
            draft.rival_answer = Some(Answer::default());
        }
    }

    /// Takes an entry that names an event again, and doubts the refusal of a request that is thus still being worked on.
    pub(super) fn note_work_after_refusal(&mut self, mention: &RequestDraft) {
        if mention.event.is_none() || mention.has_error || mention.noted_answer.is_some() {
            return;
        }
        let Some(draft) = self.latest_of(|draft| draft.event == mention.event) else { return };
        if draft.has_error || !is_refused_by_order(draft) {
            return;
        }
        draft.rival_answer = Some(Answer::default());
        // Its own answer is still to come, and would go to one of these.
        let wording = draft.part.wording;
        for waiting in self.open.iter_mut().filter(|waiting| waiting.part.wording == wording) {
            waiting.rival_answer = Some(Answer::default());
        }
    }
}

fn is_refused_by_order(draft: &RequestDraft) -> bool {
    draft.is_paired_by_order && draft.is_refusal()
}

/// Whether the request of a server's line may have begun by the time that `payload` was logged.
fn may_be_under_way(line: &RequestDraft, payload: &RequestDraft) -> bool {
    let began_later = spans::start(line).zip(spans::fine_time(payload)).is_some_and(|(start, logged)| start > logged);
    payload.is_near(line, began_within(line)) && !began_later
}

/// Whether `line`, which goes to the `latest` request, may as well be the answer to an `earlier` one that still waits.
pub(super) fn is_contested(earlier: &RequestDraft, latest: &RequestDraft, line: &RequestDraft) -> bool {
    let waited = |draft: &RequestDraft| Some(draft.time()?.distance(line.time()?));
    let is_near = match (waited(earlier), waited(latest)) {
        (Some(long), Some(short)) => long <= 4 * short + DESCRIBED_WITHIN,
        // With no times to go by, only the first answer that passes it by is in doubt.
        _ => earlier.overlapping.is_empty(),
    };
    // An error or a noted answer shows how the earlier one ended.
    let has_ended = earlier.has_error || earlier.noted_answer.is_some();
    earlier.part.wording == latest.part.wording && may_be_under_way(line, earlier) && is_near && !has_ended
}

/// Takes a request that never got an answer. Each answer that passed it by may have been that of the request before,
/// which would leave a later one with none.
pub(super) fn note_missing_answer(unanswered: &mut RequestDraft) {
    for later in unanswered.overlapping.iter_mut().take_while(|later| later.was_contested) {
        later.rival_answer = Some(Answer::default());
    }
}

/// Takes its answer from a request that may have had another.
pub(super) fn apply(draft: &mut RequestDraft, chunk: &mut ParsedChunk) {
    let own = draft.delivery().answer;
    let Some(rival) = draft.rival_answer.filter(|_| own.is_known() && draft.noted_answer.is_none()) else { return };
    chunk.overlap(draft.part.spot, [own, rival].into_iter().filter(Answer::is_known));
    draft.return_borrowed(&Headers::default());
    draft.part.delivery.answer = Answer::default();
}
