//! What is to be sent, worked out from the facts by one pure function.
//!
//! The ledger stores facts, which are only ever added. Everything else is a conclusion: a change's
//! key, what is folded, held or ignored, and which payload goes next. Conclusions are cached but
//! never patched, so nothing needs a rule to undo it. There is no I/O here, and no clock.

mod fact;
mod group;
mod ids;
mod keys;
mod lifecycle;
mod next;
mod operation;
mod order;
mod record;
mod repeats;
mod standing;
mod state;
#[cfg(test)]
mod tests;

use std::ops::Range;

use compact_str::format_compact;
use foldhash::HashSet;

pub use fact::{Fact, FactKind, Facts, Listed, Offer, Outcome, Release, Resolution};
pub use group::{Assurance, Caution, ChangeCopy, Group, GroupChange, Keying, Receipt};
pub use ids::{DeliveryId, FactId, Key, Lane, OperationId, RulesId, RunId, Scope, TargetId};
pub use operation::{Conclusions, Doubled, Operation, StandsFor};
pub use standing::{OLD_SIGNATURE, Obstacle, Standing};
pub use state::{Certainty, Reason, State};

use crate::identity::Lifecycle;
use keys::KeyRole;
use lifecycle::Objection;
use next::Assessment;
use order::Newer;
use record::ChangeRecord;
use repeats::PayloadChoice;

/// Works out which operations a group of changes makes at a target, and where each stands.
pub fn decide(target: TargetId, group: &Group, facts: &Facts, lifecycle: Option<&Lifecycle>) -> Conclusions {
    let records: Vec<ChangeRecord> = group.changes.iter().map(|change| ChangeRecord::of(change, facts)).collect();
    let mut objections = vec![Objection::None; records.len()];
    if let Some(lifecycle) = lifecycle {
        for history in group.histories.iter().cloned() {
            let (changes, records) = (&group.changes[history.clone()], &records[history.clone()]);
            lifecycle::judge(lifecycle, changes, records, &mut objections[history]);
        }
    }
    let roles = keys::assign_roles(group, &records, &objections);
    let payloads = repeats::choose(group, &records, &|change| {
        let is_allowed = !matches!(objections[change], Objection::Refused(_));
        let record = &records[change];
        is_allowed && !roles[change].is_folded && !record.sendable.is_empty() && !record.standing.is_abandoned()
    });
    let steps = StepResults { target, group, records: &records, objections, roles, payloads };

    let mut conclusions = Conclusions { stands_for: vec![StandsFor::Nothing; records.len()], ..Conclusions::default() };
    conclusions.operations.reserve(records.len());
    for history in &group.histories {
        steps.conclude(history.clone(), &mut conclusions);
    }
    for (change, role) in steps.roles.iter().enumerate() {
        let Some(StandsFor::Own(operation)) =
            role.representative.map(|representative| conclusions.stands_for[representative])
        else {
            continue;
        };
        conclusions.sharers.push((operation, change));
        if role.is_folded {
            conclusions.stands_for[change] = StandsFor::Folded(operation);
        }
    }
    conclusions.sharers.sort_unstable();
    conclusions
}

/// How sure it is that a target has had a change. An abandoned change with no receipt counts as [`Certainty::Nearby`],
/// the weakest.
pub fn receipt(change: &GroupChange, facts: &Facts) -> Option<Certainty> {
    let record = ChangeRecord::of(change, facts);
    match record.certainty() {
        None if record.standing.is_abandoned() => Some(Certainty::Nearby),
        certainty => certainty,
    }
}

/// The results of the four steps. Each list has one entry for each change of the group.
struct StepResults<'a> {
    target: TargetId,
    group: &'a Group,
    records: &'a [ChangeRecord<'a>],
    objections: Vec<Objection>,
    roles: Vec<KeyRole>,
    payloads: Vec<PayloadChoice>,
}

impl StepResults<'_> {
    /// Adds one resource's operations to `conclusions`. It goes from the newest change back, since whether a change may
    /// be sent depends on the newer ones.
    fn conclude(&self, history: Range<usize>, conclusions: &mut Conclusions) {
        let (changes, records) = (&self.group.changes[history.clone()], &self.records[history.clone()]);
        let overtaken = order::overtaken(changes, records);
        let used: HashSet<&str> = records.iter().filter_map(|record| Some(&*record.last_attempt?.key.text)).collect();
        let (mut newer, mut found) = (Newer::default(), smallvec::SmallVec::<[_; 1]>::new());
        for at in history.clone().rev() {
            let assessment = Assessment {
                change: &self.group.changes[at],
                record: &self.records[at],
                objection: &self.objections[at],
                role: &self.roles[at],
                payload: self.payloads[at],
                overtaken: overtaken.iter().find(|overtaken| history.start + overtaken.change == at),
                newer: &newer,
            };
            let operation = assessment.standing().map(|standing| self.operation(&assessment, standing, &used));
            if let Some(doubled) = doubled(&assessment) {
                conclusions.doubled.push(doubled);
            }
            newer.add(&self.group.changes[at], &self.records[at], operation.as_ref().map(|found| &found.standing));
            if let Some(operation) = operation {
                found.push((at, operation));
            }
        }
        for (at, operation) in found.into_iter().rev() {
            conclusions.sends.push(at);
            conclusions.stands_for[at] = StandsFor::Own(conclusions.operations.len());
            conclusions.operations.push(operation);
        }
    }

    fn operation(&self, assessment: &Assessment, standing: Standing, used_keys: &HashSet<&str>) -> Operation {
        let change = assessment.change;
        let first = assessment.record.first_fact.expect("an offer or an attempt makes an operation");
        Operation {
            id: OperationId(first.id.0),
            target: self.target,
            key: key(assessment, &standing, used_keys),
            resource: change.resource.clone(),
            topic: change.topic.clone(),
            status: change.status.clone(),
            delivery: assessment.payload.delivery,
            lane: change.lane,
            position: change.position,
            planned_at: first.at,
            awaited: standing.claimed_by.is_some(),
            standing,
            withholds: assessment.role.withholds,
            not_before: None,
        }
    }
}

/// The key that a change was sent under, or will be. `used` has the key of the last attempt of each of the resource's
/// changes.
fn key(assessment: &Assessment, standing: &Standing, used: &HashSet<&str>) -> Key {
    let (change, record) = (assessment.change, assessment.record);
    let new = |text, declared| Key { scope: change.scope.clone(), text, declared };
    if let Some(attempt) = record.taken_attempts.last() {
        return match assessment.overtaken {
            // This state is sent again because an older one overtook it. It needs a new key, or a target that dedupes
            // would pass over it and keep the older state.
            Some(overtaken) if standing.queued => {
                Key { text: format_compact!("{}+after-{}", attempt.key.text, overtaken.by.0), ..attempt.key.clone() }
            }
            _ => attempt.key.clone(),
        };
    }
    let has_own_key = !matches!(standing.reason, Some(Reason::Folded | Reason::Lifecycle));
    if has_own_key && let Some(text) = change.declared_key() {
        return new(text.clone(), true);
    }
    if let Some(attempt) = record.last_attempt.filter(|attempt| !attempt.key.declared) {
        return attempt.key.clone();
    }
    // After new evidence has regrouped the deliveries, another change may already have gone under this one's default
    // key.
    let mut text = change.default_key.clone();
    let mut variant = 1;
    while used.contains(text.as_str()) {
        variant += 1;
        text = format_compact!("{}+{variant}", change.default_key);
    }
    new(text, false)
}

/// Whether later evidence shows that a change which was sent was a repeat, or may have been.
fn doubled(assessment: &Assessment) -> Option<Doubled> {
    let record = assessment.record;
    let last = record.taken_attempts.last().filter(|attempt| !attempt.forced && !record.found_absent)?;
    if let Some(keys) = record.doubled_keys() {
        return Some(Doubled::Surely(keys.into_iter().map(|key| key.text.clone()).collect()));
    }
    Some(Doubled::Maybe(last.key.text.clone(), assessment.payload.doubt?))
}
