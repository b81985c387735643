//! Says how far one change has got at one target.

use std::sync::Arc;

use itertools::Itertools;

use crate::decision::{Fact, FactKind, Listed, Operation, Outcome, Reason, Resolution, StandsFor, State};
use crate::delivery::Witness;
use crate::forensics::{FailedAttempt, FollowedTarget, Handover, SendProgress};
use crate::identity::Fingerprint;
use crate::ledger::Review;

/// A change at a target, with the operation that stands for it.
pub struct Traced {
    pub handover: Handover,
    pub operation: Operation,
}

/// `at` is the index of the operation that stands for `change`, and `delivery` is the change's place in the evidence.
pub fn handover(review: &Review, change: usize, at: usize, delivery: usize, target: &Arc<FollowedTarget>) -> Handover {
    let operation = &review.conclusions.operations[at];
    let copies = review.conclusions.changes_of(at).flat_map(|change| &review.group.changes[change].copies);
    let facts = copies.flat_map(|copy| review.facts.about(copy.id)).sorted_by_key(|fact| fact.id).collect_vec();
    let is_folded = review.conclusions.stands_for[change] == StandsFor::Folded(at);
    let sent = &review.group.changes[review.conclusions.sends[at]];
    let differs = review.group.changes[change].content != sent.content;
    let failures = facts.iter().copied().filter_map(failed_attempt).collect_vec();
    let went_directly =
        |d: &Fingerprint| d.witness != Witness::Listener && d.answer.acknowledged() && target.is_owed(d);
    let was_tried = operation.standing.attempts > 0 || operation.standing.reason == Some(Reason::Resolved);
    let (progress, why) = match progress(operation, &facts, &target.name) {
        (SendProgress::Taken(at), why) if was_tried && !differs => (SendProgress::Taken(at), why),
        (progress, _)
            if (is_folded || matches!(progress, SendProgress::Taken(_)))
                && review.copies(change).any(went_directly) =>
        {
            (SendProgress::Taken(None), format!("{} acknowledged it", target.name))
        }
        _ if is_folded && differs && operation.withholds => (
            SendProgress::Withheld,
            format!("it has the key {} of another change, so it was not sent", operation.key.text),
        ),
        (SendProgress::Taken(_), _) => {
            (SendProgress::Skipped, format!("not sent, because {} was done", operation.key.text))
        }
        other => other,
    };
    Handover {
        delivery,
        resource: review.group.changes[change].resource.clone(),
        target: target.clone(),
        progress,
        why,
        was_accepted: matches!(progress, SendProgress::Taken(Some(_)))
            && operation.standing.reason == Some(Reason::Attempt),
        failures: if is_folded { Vec::new() } else { failures },
    }
}

fn failed_attempt(fact: &Fact) -> Option<FailedAttempt> {
    let answer = match fact.kind {
        FactKind::Result(outcome, _) if outcome < Outcome::Accepted => fact.note.clone().unwrap_or("no answer".into()),
        FactKind::RunDied => "no answer, as its run ended".into(),
        _ => return None,
    };
    Some(FailedAttempt { at: fact.at, answer })
}

fn progress(operation: &Operation, facts: &[&Fact], target: &str) -> (SendProgress, String) {
    let standing = &operation.standing;
    let progress = match (standing.state, standing.reason) {
        (State::RetryableFailed | State::TerminalFailed, _) => SendProgress::Failed,
        _ if standing.queued => return (SendProgress::Queued, format!("{target} has not had it yet")),
        (State::Accepted | State::Succeeded, reason) => return taken(reason, facts, target),
        (State::Uncertain, _) => SendProgress::Uncertain,
        (State::Held, _) => SendProgress::Held,
        (State::Ignored, Some(Reason::Superseded)) => SendProgress::Superseded,
        (State::Ignored, _) => SendProgress::Dropped,
        (State::Received | State::Processing, _) => SendProgress::Queued,
    };
    let why = match (standing.reason, &standing.detail) {
        (Some(Reason::Attempt) | None, Some(answer)) => answer.to_string(),
        (Some(Reason::CapturedAnswer), Some(answer)) => format!("in the evidence, {answer}"),
        (Some(reason), Some(detail)) => format!("{} ({detail})", reason.explain()),
        (Some(reason), None) => reason.explain().to_owned(),
        (None, None) => "no answer is on record".to_owned(),
    };
    (progress, why)
}

fn taken(reason: Option<Reason>, facts: &[&Fact], target: &str) -> (SendProgress, String) {
    let shows_done = |fact: &&&Fact| match fact.kind {
        FactKind::Result(outcome, _) => outcome >= Outcome::Accepted,
        FactKind::Resolve(Resolution::Done, _) | FactKind::Effect(Listed::Found(_)) => true,
        _ => false,
    };
    let why = match reason {
        Some(Reason::Effects) => "the table of effects has it".to_owned(),
        Some(Reason::Resolved) => "someone found that it was done".to_owned(),
        _ => format!("{target} accepted it"),
    };
    (SendProgress::Taken(facts.iter().rfind(shows_done).map(|fact| fact.at)), why)
}
