//! A table of effects has more rows than there are operations, or fewer.

use itertools::Itertools;

use super::{grouped, subject};
use crate::capture::Effect;
use crate::forensics::{Case, Confidence, Finding, Kind, Relation};
use crate::identity::{Fingerprint, Join, Operation};
use crate::text::{count, list};

/// The first step at which one became two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Registration,
    Delivery,
    Receiver,
    Downstream,
}

struct Row<'a> {
    operation: &'a Operation,
    copies: Vec<(usize, &'a Fingerprint)>,
    effects: &'a [&'a Effect],
    unclear: bool,
}

impl Row<'_> {
    fn name(&self) -> String {
        if self.operation.declared { self.operation.key.to_string() } else { subject(self.copies[0].1) }
    }
}

pub fn detect(case: &Case) -> Vec<Finding> {
    let (evidence, Some(effects)) = (case.evidence, case.effects) else { return Vec::new() };
    let mut operations = evidence.operations(false);
    operations.retain(|operation| evidence.is_countable(operation.changes[0]));
    let subjects = evidence.subjects(&operations, case.rules);
    let join = Join::new(&subjects, effects);
    let (mut doubled, mut missing) = (Vec::new(), Vec::new());
    for (at, operation) in operations.iter().enumerate() {
        let expected = operation.declared || !case.rules.declares_keys();
        let list = match join.effects[at].len() {
            _ if !expected || !operation.changes.iter().any(|change| case.is_selected(*change)) => {
                continue;
            }
            0 if subjects[at].at.is_some_and(|at| effects.covers(at))
                && (join.can_name(&subjects[at]) || !join.is_joined()) =>
            {
                &mut missing
            }
            0 | 1 => continue,
            _ => &mut doubled,
        };
        let copies = operation.changes.iter().flat_map(|change| evidence.changes[*change].members()).sorted_unstable();
        list.push(Row {
            operation,
            copies: copies.map(|at| (at, &evidence.deliveries[at])).collect(),
            effects: &join.effects[at],
            unclear: join.unclear[at],
        });
    }
    let doubled = grouped(doubled.into_iter(), |row| step(case, row)).map(|(step, rows)| duplicate(case, step, &rows));
    let has_others: foldhash::HashSet<_> = subjects
        .iter()
        .zip(&join.effects)
        .filter(|(_, effects)| !effects.is_empty())
        .map(|(subject, _)| subject.resource)
        .collect();
    // With no rules, an order that changed four times and shipped once is missing nothing.
    let sureness = |row: &Row| match row.operation.declared || join.is_keyed() {
        _ if row.unclear || !join.is_joined() => Confidence::Unknown,
        true => Confidence::Proven,
        false if has_others.contains(&row.copies[0].1.resource.as_deref()) => Confidence::Unknown,
        false => Confidence::Likely,
    };
    doubled
        .chain(grouped(missing.into_iter(), sureness).map(|(confidence, rows)| absent(case, confidence, &rows)))
        .collect()
}

fn step(case: &Case, row: &Row) -> Step {
    let relations = || row.copies.iter().map(|(at, _)| case.relations[*at]);
    if relations().any(|relation| matches!(relation, Relation::OtherRegistration(..))) {
        Step::Registration
    } else if relations().any(Relation::is_repeat) {
        Step::Delivery
    } else if row.operation.changes.len() > 1 || row.copies.len() > 1 {
        Step::Receiver
    } else {
        Step::Downstream
    }
}

fn cited<'a>(rows: &'a [Row]) -> impl Iterator<Item = &'a Fingerprint> {
    rows.iter().flat_map(|row| row.copies.iter().map(|(_, d)| *d))
}

fn duplicate(case: &Case, step: Step, rows: &[Row]) -> Finding {
    let row = &rows[0];
    let ids = row.effects.iter().filter_map(|effect| effect.external_id.as_ref()).collect_vec();
    let ids = if ids.is_empty() { String::new() } else { format!(": {}", list(ids)) };
    let deliveries = list(row.copies.iter().map(|(_, d)| d.n));
    let (cause, remedy) = match step {
        Step::Registration => (
            format!("One became two at the registration: two webhooks each sent it (deliveries {deliveries})."),
            "pause one of the two webhooks, as the duplicate registration says, and undo the extra effects.",
        ),
        Step::Delivery => (
            format!(
                "One became two at the delivery: one webhook sent it again (deliveries {deliveries}), and the receiver acted again."
            ),
            "make the receiver claim each operation before it acts, and undo the extra effects.",
        ),
        Step::Receiver => (
            format!(
                "One became two at the receiver: it acted on each of several changes or addresses that ask for one operation (deliveries {deliveries})."
            ),
            "make the receiver dedupe on the operation's key, and undo the extra effects.",
        ),
        Step::Downstream => (
            format!(
                "It was delivered once (delivery {deliveries}), so one became two downstream: in the receiver's own queue or its call to the next system."
            ),
            "send an idempotency key with that call, look for its retries in the receiver's log, and undo the extra effects.",
        ),
    };
    let declared = rows.iter().all(|row| row.operation.declared || row.effects[0].key.is_some());
    Finding::new(Kind::DuplicateEffect, Confidence::proven_if(declared && !row.unclear), cited(rows))
        .says(format!(
            "{} {} done more than once. For {} there are {}{ids}.",
            count(rows.len(), "operation"),
            super::was(rows.len()),
            row.name(),
            count(row.effects.len(), "effect")
        ))
        .says(cause)
        .says_if(
            (!declared && !case.rules.declares_keys())
                .then_some("This takes each change to ask for at most one effect; rules in --config would settle it."),
        )
        .names_affected(row.copies[0].1)
        .next(remedy)
}

fn absent(case: &Case, confidence: Confidence, rows: &[Row]) -> Finding {
    let acknowledged = rows.iter().filter(|row| row.copies.iter().any(|(_, d)| d.answer.acknowledged())).count();
    let finding = Finding::new(Kind::MissingEffect, confidence, cited(rows)).says(format!(
        "The table has no effect for {} within its period: {}.",
        count(rows.len(), "operation"),
        list(rows.iter().map(Row::name).unique())
    ));
    if confidence == Confidence::Unknown {
        return finding
            .says("Its rows may be these operations' effects all the same: their ids or statuses do not settle it.")
            .next("declare the operations in --config, and export each effect with its key, or with the resource's id as the provider sends it.");
    }
    let replay = case.command("replay").with("--to", "URL").with_flag("--dry-run");
    finding
        .says_if((acknowledged > 0).then(|| {
            format!("The receiver acknowledged {acknowledged} of them, so the work stopped in it or after it.")
        }))
        .says_if(
            (confidence == Confidence::Likely)
                .then_some("This takes each change to ask for an effect; rules in --config would settle it."),
        )
        .next("find why, and then see what a replay would send. It leaves alone whatever the table has:")
        .run(if acknowledged > 0 { replay.with("--resend", "accepted") } else { replay })
}
