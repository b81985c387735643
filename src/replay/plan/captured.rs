//! Captured answers are earlier attempts, which the target has already had.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::{Work, row};
use crate::delivery::Witness;
use crate::identity::{Fingerprint, Join, Subject};
use crate::ledger::{Carried, Event, Outcome, Reason, State, TargetId};
use crate::provider::Verdict;
use crate::receiver::Receiver;
use crate::replay::{Target, outcome};

/// What the evidence shows of an operation at one target, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Earlier {
    /// A receiver that may be this one took it, or may have.
    Maybe,
    Here(Outcome),
}

fn earlier(d: &Fingerprint, target: &Target) -> Option<Earlier> {
    if matches!(d.witness, Witness::EventList | Witness::Listener) {
        return None;
    }
    let receiver = d.receiver.clone().masked();
    let named = target.same_as.contains(&receiver);
    // A request seen arriving, with no answer on record, may have been acted on. On loopback such a
    // capture is a developer's fixture, made to be sent.
    let arrived = (named || target.is_beyond_loopback()).then_some(Outcome::Uncertain).filter(|_| receiver.is_known());
    let outcome = outcome::of_answer(&d.answer).or(arrived).filter(|outcome| *outcome >= Outcome::Uncertain)?;
    if named || target.receiver() == Some(&receiver) {
        Some(Earlier::Here(outcome))
    } else {
        target.receiver().filter(|own| receiver.may_be(own)).map(|_| Earlier::Maybe)
    }
}

impl<'a> Work<'a> {
    /// The strongest sign that the target has had a change already.
    pub(super) fn earlier(&self, change: usize) -> Option<Earlier> {
        self.answers(change).map(|(earlier, _)| earlier).max()
    }

    pub(super) fn answers(&self, change: usize) -> impl Iterator<Item = (Earlier, &'a Fingerprint)> {
        let (evidence, planner) = (self.evidence, self.planner);
        let sound =
            evidence.copies(change).filter(|d| d.signature.verdict != Verdict::Invalid).map(|d| d.content).next();
        // What a forgery was answered says nothing of the real change, unless it said the same.
        let copies = evidence.copies(change).filter(move |d| {
            planner.captured_answers
                && (d.signature.verdict != Verdict::Invalid || sound.is_none_or(|content| content == d.content))
        });
        copies.filter_map(|d| Some((earlier(d, planner.target)?, d)))
    }

    /// A URL with a new token is a new target to the ledger, but most likely the same receiver.
    pub(super) fn find_taken_nearby(&mut self, mut carriers: Vec<(i64, TargetId, Carried)>) -> Result<()> {
        let Some(own) = self.planner.target.receiver().filter(|_| !carriers.is_empty()) else { return Ok(()) };
        let targets = self.ledger.targets()?.into_iter();
        let nearby: HashMap<_, _> =
            targets.filter(|(_, name)| Receiver::stored(name.clone()).differs_at_most_in_query(own)).collect();
        carriers.retain(|(_, target, _)| nearby.contains_key(target));
        let operations = self.ledger.operations(carriers.iter().map(|(.., carried)| carried.operation).unique())?;
        let taken: HashSet<_> =
            operations.iter().filter(|operation| operation.standing.taken).map(|operation| operation.id).collect();
        carriers.retain(|(.., carried)| taken.contains(&carried.operation));
        self.taken_nearby = carriers.into_iter().map(|(row, target, _)| (row, nearby[&target].clone())).collect();
        Ok(())
    }

    /// Applies captured answers and the table of effects. Every change of an operation counts,
    /// whether the filters select it or not.
    pub(super) fn heed_evidence(&mut self) -> Result<()> {
        let evidence = self.evidence;
        let mut changes_of = HashMap::<i64, Vec<usize>>::default();
        for change in (0..evidence.changes.len()).filter(|change| self.earlier(*change).is_some()) {
            let by_key = || {
                let scope = evidence.first(change).scope();
                self.keyed
                    .get(evidence.declared_key(change)?)?
                    .iter()
                    .copied()
                    .find(|id| self.operations[id].scope == scope)
            };
            if let Some(id) = self.assigned[change].map(|carried| carried.operation).or_else(by_key) {
                changes_of.entry(id).or_default().push(change);
            }
        }
        let changes_of = changes_of.into_iter().sorted_unstable().collect_vec();
        for (id, changes) in &changes_of {
            // Once a person has settled it, only what they cannot have known counts.
            let decided = self.operations[id].decided || self.operations[id].attempts > 0;
            let answers = changes.iter().flat_map(|change| self.answers(*change));
            let is_news = |d: &Fingerprint| !decided || row(d) >= self.first_new || d.improved;
            match answers
                .filter(|(earlier, d)| {
                    is_news(d) || (!self.operations[id].decided && *earlier == Earlier::Here(Outcome::Accepted))
                })
                .max_by_key(|(earlier, _)| *earlier)
            {
                Some((Earlier::Here(outcome), d)) => {
                    let note = if d.answer.is_known() {
                        format!("answered {} in {}", d.answer, d.place)
                    } else {
                        format!("no answer on record in {}", d.place)
                    };
                    self.apply(*id, Event::Witness(outcome, Reason::CapturedAnswer), Some(&note))?;
                }
                Some((Earlier::Maybe, d))
                    if self.operations[id].state().is_sendable()
                        || self.operations[id].standing.reason.is_some_and(Reason::is_curable) =>
                {
                    self.apply(*id, Event::Hold(Reason::MaybeThisReceiver), Some(d.receiver.as_str()))?;
                }
                _ => {}
            }
        }
        if self.planner.effects.is_empty() {
            return Ok(());
        }
        let operations = evidence.operations(false);
        let subjects: Vec<Subject> = evidence.subjects(&operations, self.planner.rules);
        let join = Join::new(&subjects, self.planner.effects);
        self.effects_unmatched = !join.is_joined();
        for (at, found) in operations.iter().enumerate() {
            let Some(id) =
                found.changes.iter().find_map(|change| self.assigned[*change]).map(|carried| carried.operation)
            else {
                continue;
            };
            let operation = self.operations.get_mut(&id).expect("it was loaded");
            match join.effects[at].first() {
                _ if join.unclear[at] && operation.state().is_sendable() && !operation.decided => {
                    self.apply(id, Event::Hold(Reason::EffectUnclear), None)?
                }
                Some(effect)
                    if !join.unclear[at]
                        && operation.state() != State::Succeeded
                        && operation.state() != State::Processing =>
                {
                    operation.external_id = effect.external_id.clone();
                    self.apply(id, Event::Witness(Outcome::Succeeded, Reason::Effects), None)?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
