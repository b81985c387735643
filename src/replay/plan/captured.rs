//! Captured answers are earlier attempts, which the target has already had.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use super::{Work, row};
use crate::delivery::Witness;
use crate::identity::Fingerprint;
use crate::ledger::{Earlier, Event, Outcome, Reason, State};
use crate::provider::Verdict;
use crate::receiver::Receiver;
use crate::replay::{Target, outcome};

fn earlier(d: &Fingerprint, target: &Target, addresses: &[Receiver]) -> Option<Earlier> {
    if matches!(d.witness, Witness::EventList | Witness::Listener) {
        return None;
    }
    let receiver = d.receiver.clone().masked();
    let named = target.same_as.contains(&receiver);
    // A request seen arriving, with no answer on record, may have been acted on. On loopback such a
    // capture is a developer's fixture, made to be sent.
    let arrived = (named || target.is_beyond_loopback()).then_some(Outcome::Uncertain).filter(|_| receiver.is_known());
    let outcome = outcome::of_answer(&d.answer).or(arrived).filter(|outcome| *outcome >= Outcome::Uncertain)?;
    match outcome {
        _ if !target.is(&receiver) && !addresses.contains(&receiver) => {
            target.may_be(&receiver).then_some(Earlier::Nearby)
        }
        Outcome::Uncertain => Some(Earlier::Uncertain),
        _ => Some(Earlier::Accepted),
    }
}

impl<'a> Work<'a> {
    /// To a listener only a 2xx counts: after any other answer, the receiver would get a retry anyway.
    pub(super) fn answer(&self, d: &Fingerprint) -> Option<Earlier> {
        let planner = self.planner;
        let earlier = planner.captured_answers.then(|| earlier(d, planner.target, &self.addresses))?;
        let earlier = earlier.max(self.taken_elsewhere.get(&row(d)).map(|(earlier, _)| *earlier));
        earlier.filter(|earlier| !planner.listening || *earlier == Earlier::Accepted)
    }

    /// The strongest sign that the target has had a change already.
    pub(super) fn earlier(&self, change: usize) -> Option<Earlier> {
        self.answers(change).map(|(earlier, _)| earlier).max()
    }

    fn answers(&self, change: usize) -> impl Iterator<Item = (Earlier, &'a Fingerprint)> {
        let copies = self.evidence.copies(change);
        let sound = copies.clone().find(|d| d.signature.verdict != Verdict::Invalid);
        // What a forgery was answered says nothing of the real change, unless it said the same.
        copies
            .filter(move |d| {
                d.signature.verdict != Verdict::Invalid || sound.is_none_or(|sound| sound.content == d.content)
            })
            .filter_map(|d| Some((self.answer(d)?, d)))
    }

    /// Every change of an operation counts, whether the filters select it or not.
    pub(super) fn heed_answers(&mut self) -> Result<()> {
        let evidence = self.evidence;
        let answered = (0..evidence.changes.len()).filter(|change| self.earlier(*change).is_some()).collect_vec();
        self.look_up(answered.iter().filter_map(|change| evidence.declared_key(*change)).cloned().collect())?;
        let mut answers = BTreeMap::<i64, Vec<(Earlier, &Fingerprint)>>::new();
        for change in answered {
            if let Some(id) = self.operation_of(change)? {
                answers.entry(id).or_default().extend(self.answers(change));
            }
        }
        let heeded = self.ledger.heeded(answers.keys().copied().filter(|id| *id < self.first_id))?;
        for (id, mut answers) in answers {
            // An answer would change nothing now, and must still count later.
            if matches!(self.operations[&id].state(), State::Ignored | State::Processing) {
                continue;
            }
            answers.retain(|(earlier, d)| Some(earlier) > heeded.get(&id).and_then(|heeded| heeded.get(&row(d))));
            answers.iter().try_for_each(|(earlier, d)| self.ledger.heed(id, row(d), *earlier))?;
            let Some((earlier, d)) = answers.into_iter().max_by_key(|(earlier, _)| *earlier) else { continue };
            let sibling = self.taken_elsewhere.get(&row(d)).filter(|(there, _)| *there == earlier);
            let note = match (sibling, earlier) {
                (Some((_, name)), _) => format!("sent to {name}"),
                (_, Earlier::Nearby) => d.receiver.to_string(),
                _ if d.answer.is_known() => format!("answered {} in {}", d.answer, d.place),
                _ => format!("no answer on record in {}", d.place),
            };
            self.witness(id, earlier, Some(&note))?;
        }
        Ok(())
    }

    fn witness(&mut self, id: i64, earlier: Earlier, note: Option<&str>) -> Result<()> {
        let standing = self.operations[&id].standing;
        let event = match earlier {
            Earlier::Accepted => Event::Witness(Outcome::Accepted, Reason::CapturedAnswer),
            Earlier::Uncertain => Event::Witness(Outcome::Uncertain, Reason::CapturedAnswer),
            Earlier::Nearby
                if standing.state.is_sendable()
                    || standing.state == State::TerminalFailed
                    || standing.reason.is_some_and(Reason::is_curable) =>
            {
                Event::Hold(Reason::MaybeThisReceiver)
            }
            Earlier::Nearby => return Ok(()),
        };
        self.apply(id, event, note)
    }

    /// An operation may count as done by the answer to a change that a finer key has since parted from it.
    pub(super) fn retract_answers(&mut self) -> Result<()> {
        let evidence = self.evidence;
        let witnessed = |change: usize| {
            let operation = &self.operations[&self.assigned[change].filter(|carried| !carried.folded)?.operation];
            let open = operation.standing.reason == Some(Reason::CapturedAnswer) && !operation.decided;
            (open && evidence.copies(change).any(|d| self.planner.wants(d))).then_some((change, operation.id))
        };
        let witnessed = (0..evidence.changes.len()).filter_map(witnessed).collect_vec();
        let mut heeded = self.ledger.heeded(witnessed.iter().map(|(_, id)| *id))?;
        for (change, id) in witnessed {
            // What came of this ledger's own attempts was overwritten by the answer.
            let (mut left, mut lost) = ((self.operations[&id].attempts > 0).then_some(Earlier::Uncertain), None);
            for (delivery, earlier) in heeded.remove(&id).unwrap_or_default() {
                match self.change_of_row(delivery) {
                    Some(other) if other != change && self.operation_of(other)? != Some(id) => {
                        self.ledger.unheed(id, delivery)?;
                        lost = lost.max(Some(earlier));
                    }
                    _ => left = left.max(Some(earlier)),
                }
            }
            if lost > left {
                self.apply(id, Event::Retract, Some("the answer was to a change of another operation"))?;
                self.assign(change, false)?;
                left.map_or(Ok(()), |earlier| self.witness(id, earlier, None))?;
            }
        }
        Ok(())
    }
}
