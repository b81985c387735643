//! What a table of effects says of uncertain operations.

use anyhow::Result;
use foldhash::HashSet;
use itertools::Itertools;

use crate::capture::Effect;
use crate::decision::{Certainty, FactKind, Operation, Resolution, TargetId};
use crate::delivery::Text;
use crate::identity::{Effects, Fingerprint, Join, JoinSubject, MARGIN};
use crate::ledger::{Ledger, Review, id_of};
use crate::time::Time;

/// How many settled operations are looked for in a table, to learn how its rows name them.
const SAMPLE: usize = 16;

/// What a system of record says of an uncertain operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LookupResult {
    /// The work was done. This is its external id, if that is known.
    Done(Option<Text>),
    Absent,
    /// The operation stays uncertain, for this reason.
    Unknown(String),
}

/// The names and times by which an operation's row is looked for in a table.
struct RowClues {
    /// Its key, its keys under other rules, and the ids of its events.
    names: Vec<Text>,
    resources: Vec<Text>,
    /// Its key comes from a rule, and is not a default key.
    declared: bool,
    /// Each attempt that the target may have acted on. `None` for one of unknown time.
    attempts: Vec<Option<AttemptSpan>>,
}

#[derive(Clone, Copy)]
pub struct AttemptSpan {
    pub began: Time,
    pub ended: Time,
}

impl AttemptSpan {
    pub fn of(d: &Fingerprint) -> Option<AttemptSpan> {
        let (began, latest) = d.arrival?.start(&d.answer);
        Some(AttemptSpan { began, ended: latest.plus(d.answer.duration.unwrap_or_default()) })
    }
}

impl RowClues {
    fn of(review: &Review, operation: usize) -> RowClues {
        let changes = review.conclusions.changes_of(operation);
        let deliveries = changes.clone().flat_map(|change| review.copies(change)).collect_vec();
        let mut attempts = Vec::new();
        for d in &deliveries {
            attempts.extend(own_attempts(review, d).into_iter().map(Some));
        }
        for change in changes.clone() {
            for (d, copy) in review.copies(change).cartesian_product(&review.group.changes[change].copies) {
                let has_receipt =
                    copy.answer.iter().chain(&copy.elsewhere).any(|receipt| receipt.certainty > Certainty::Nearby);
                if copy.id == id_of(d) && has_receipt {
                    // The time of an attempt that was made under another target's name is not known here.
                    attempts.push(if copy.elsewhere.is_none() { AttemptSpan::of(d) } else { None });
                }
            }
        }
        if attempts.is_empty() {
            attempts.push(AttemptSpan::of(review.payload(operation)));
        }
        let (key, own) =
            (&review.conclusions.operations[operation].key, &review.group.changes[review.conclusions.sends[operation]]);
        let keys = [&key.text]
            .into_iter()
            .chain(own.declared_key())
            .cloned()
            .chain(keys_tried(review, operation).map(Text::from));
        let orders = deliveries.iter().filter_map(|d| Some(d.payment.as_ref()?.order.clone()));
        RowClues {
            names: keys.chain(deliveries.iter().filter_map(|d| d.event.clone())).collect(),
            resources: deliveries.iter().filter_map(|d| d.resource.clone()).chain(orders).collect(),
            declared: key.declared || own.declared_key().is_some(),
            attempts,
        }
    }
}

/// This ledger's attempts with a delivery, less those that are known to have done nothing.
fn own_attempts(review: &Review, d: &Fingerprint) -> Vec<AttemptSpan> {
    let (mut spans, mut began) = (Vec::new(), None);
    for fact in review.facts.about(id_of(d)) {
        match &fact.kind {
            FactKind::Attempt(..) => began = Some(fact.at),
            FactKind::Result(outcome, _) if outcome.certainty().is_none() => {}
            FactKind::Result(..) | FactKind::RunDied => {
                if let Some(began) = began {
                    spans.push(AttemptSpan { began, ended: fact.at });
                }
            }
            FactKind::Resolve(Resolution::Absent, _) => spans.clear(),
            _ => {}
        }
    }
    spans
}

/// Every key that the operation has been sent under.
pub fn keys_tried(review: &Review, operation: usize) -> impl Iterator<Item = &str> {
    let copies = review.conclusions.changes_of(operation).flat_map(|change| review.copies(change));
    copies.flat_map(|d| review.facts.about(id_of(d))).filter_map(|fact| match &fact.kind {
        FactKind::Attempt(key, _) => Some(key.text.as_str()),
        _ => None,
    })
}

fn names(effect: &Effect) -> impl Iterator<Item = &str> {
    [&effect.key, &effect.resource].into_iter().flatten().map(Text::as_str)
}

/// A sample of the operations that the target took and that the table has rows for. They show that the table is about
/// this target and how its rows name operations, without which a missing row means nothing.
pub fn known_to_table(ledger: &mut Ledger, table: &Effects, target: TargetId) -> Result<Vec<Operation>> {
    let listed: HashSet<_> = table.rows.iter().flat_map(names).collect();
    let is_listed = |operation: &Operation| {
        let key = operation.key.text.as_str();
        let mut names = key.rsplit(':').take(1).chain([key]).chain(operation.resource.as_deref());
        operation.standing.taken.is_some() && names.any(|name| listed.contains(name))
    };
    let mut found = ledger.find_operations(Some(target), &[], is_listed)?;
    if found.is_empty() {
        // The table may know them by names that only their bodies have, such as order numbers.
        found = ledger.find_operations(Some(target), &[], |operation| operation.state().is_done())?;
        found.sort_by_key(|operation| std::cmp::Reverse(operation.id));
    }
    found.truncate(SAMPLE);
    Ok(found)
}

/// What a table of effects says of each of the review's `uncertain` operations.
pub fn consult(table: &Effects, ledger: &Ledger, review: &Review, uncertain: &[usize]) -> Result<Vec<LookupResult>> {
    if uncertain.is_empty() {
        return Ok(Vec::new());
    }
    let (effects, operations) = (&table.rows, &review.conclusions.operations);
    // A row may be the effect of any operation that the target took.
    let taken = operations.iter().positions(|operation| operation.standing.taken.is_some()).collect_vec();
    let related = taken.iter().map(|at| &operations[*at]).collect_vec();
    let all_clues = taken.iter().map(|at| RowClues::of(review, *at)).collect_vec();
    let has_rules = review.profile.rules.rules.declares_keys() || all_clues.iter().any(|clues| clues.declared);
    let subjects = related.iter().zip(&all_clues).map(|(operation, clues)| JoinSubject {
        names: clues.names.iter().map(Text::as_str).collect(),
        resource: if !has_rules || clues.declared { operation.resource.as_deref() } else { None },
        other_ids: clues.resources.iter().map(Text::as_str).collect(),
        scope: operation.key.scope.as_str().to_owned(),
        at: clues.attempts.iter().flatten().map(|attempt| attempt.began).min(),
        declared: clues.declared,
    });
    let subjects = subjects.collect_vec();
    let join = Join::strict(&subjects, table);
    let pending: HashSet<_> = effects.iter().filter(|effect| effect.pending).flat_map(names).collect();
    let doubled = related.iter().zip(&join.effects).filter(|(_, effects)| effects.len() > 1);
    // The lane alone does not identify a resource, since the resources of batches share one lane.
    let doubled: HashSet<_> = doubled.map(|(operation, _)| (operation.lane, &operation.resource)).collect();
    // A table keyed by a rule says nothing of changes that no rule matches, unless it also has event ids as keys. A key
    // with no colon is taken for one.
    let names_events = effects.iter().flat_map(|effect| &effect.key).any(|key| !key.contains(':'));
    let unknown = |why: &str| LookupResult::Unknown(why.to_owned());
    let finding = |place: &usize| {
        let (at, operation) = (taken.partition_point(|other| other < place), &operations[*place]);
        let (subject, clues) = (&subjects[at], &all_clues[at]);
        if join.unclear[at] {
            return unknown("its resource has rows, but nothing says that they are this operation's");
        }
        match join.effects[at].first() {
            Some(effect) => LookupResult::Done(effect.external_id.clone()),
            None if doubled.contains(&(operation.lane, &operation.resource)) => {
                unknown("another operation of its resource has a row too many, which may be this one's")
            }
            None if clues.names.iter().chain(&clues.resources).any(|name| pending.contains(name.as_str())) => {
                unknown("its row is still pending")
            }
            None if !join.can_name(subject) || (has_rules && !clues.declared && !names_events) => {
                unknown("the file does not say which operation each row is for; add a column of keys")
            }
            None => by_coverage(table, &clues.attempts),
        }
    };
    let mut findings = uncertain.iter().map(finding).collect_vec();
    for (finding, operation) in
        findings.iter_mut().zip(uncertain).filter(|(finding, _)| **finding == LookupResult::Absent)
    {
        if let Some(why) = ledger.command_lock(&operations[*operation]).objection()? {
            *finding = LookupResult::Unknown(why);
        }
    }
    Ok(findings)
}

/// For an operation that has no row: it is absent only if the table covers the time of each attempt.
fn by_coverage(table: &Effects, attempts: &[Option<AttemptSpan>]) -> LookupResult {
    let Some(attempts) = attempts.iter().copied().collect::<Option<Vec<AttemptSpan>>>() else {
        return LookupResult::Unknown(
            "the file has no row for it, but the time when it was sent is not known".to_owned(),
        );
    };
    match attempts.iter().filter(|attempt| !table.outlasts(attempt.began, attempt.ended)).map(|span| span.ended).max() {
        None => LookupResult::Absent,
        Some(ended) => LookupResult::Unknown(format!(
            "the file has no row for it, and does not cover the time when it was sent. Export it after {}, and say when with --effects-as-of",
            ended.plus(MARGIN).spoken()
        )),
    }
}
