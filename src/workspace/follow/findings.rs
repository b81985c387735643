//! A finding for each target and each way in which its operations are stuck.

use itertools::Itertools;

use super::handover::Traced;
use crate::forensics::{Confidence, Finding, FindingKind, Followed, SendProgress};
use crate::identity::Evidence;
use crate::invocation::Invocation;
use crate::text::{count, list, plural};

/// How many reasons a finding spells out. The rest are only counted.
const MOST_REASONS: usize = 5;

pub(super) fn of(traced: Vec<Traced>, evidence: &Evidence, invocation: &Invocation) -> Followed {
    let mut followed = Followed { has_operations: true, ..Followed::default() };
    let unfinished = traced.iter().filter(|one| !matches!(one.handover.progress, SendProgress::Taken(_)));
    let groups = unfinished.into_group_map_by(|one| (one.handover.progress, &one.handover.target.name));
    for ((progress, target), group) in groups.into_iter().sorted_by_key(|(key, _)| *key) {
        let (operations, subjects) = (count(operations(&group), "operation"), subjects(&group, evidence));
        match (progress, progress.kind()) {
            (_, Some(kind)) => followed.findings.push(finding(kind, &group, evidence, invocation)),
            (SendProgress::Queued, _) => {
                followed.gaps.push(format!("{target} has yet to answer for {operations} in the queue, of {subjects}."))
            }
            (SendProgress::Dropped, _) => followed.notes.push(format!(
                "Not sent to {target}, on purpose: {operations}, of {subjects}, because {}.",
                list(group.iter().map(|one| &one.handover.why).unique())
            )),
            _ => {}
        }
    }
    Followed { handovers: traced.into_iter().map(|one| one.handover).collect(), ..followed }
}

fn operations(group: &[&Traced]) -> usize {
    group.iter().unique_by(|one| one.operation.id).count()
}

/// `orders 35 and 37`, or the keys where no resource is known.
fn subjects(group: &[&Traced], evidence: &Evidence) -> String {
    let nouns = group.iter().map(|one| evidence.deliveries[one.handover.delivery].noun());
    let noun = nouns.into_iter().all_equal_value().unwrap_or("resource".to_owned());
    match group.iter().map(|one| one.handover.resource.as_ref()).collect::<Option<Vec<_>>>() {
        Some(ids) => {
            let ids = ids.into_iter().unique().sorted_by(|a, b| natord::compare(a, b)).collect_vec();
            format!("{} {}", plural(ids.len(), &noun), list(ids))
        }
        None => list(group.iter().map(|one| &one.operation.key.text).unique()),
    }
}

fn finding(kind: FindingKind, group: &[&Traced], evidence: &Evidence, invocation: &Invocation) -> Finding {
    let (target, operations) = (&group[0].handover.target.name, count(operations(group), "operation"));
    let cited = group.iter().map(|one| &evidence.deliveries[one.handover.delivery]);
    let mut finding = Finding::new(kind, Confidence::Proven, cited).says(match kind {
        FindingKind::Failed => format!("{target} has not taken {operations}."),
        FindingKind::Uncertain => format!("{target} may or may not have done {operations}."),
        FindingKind::Held => format!("A person must decide on {operations} for {target}."),
        _ => format!("{target} was not sent {}, as an earlier one has the same key.", count(group.len(), "change")),
    });
    finding.resources = group.iter().filter_map(|one| one.handover.resource.clone()).unique().collect();
    if kind == FindingKind::Withheld {
        finding = finding.says(format!("It lacks what changed in {}.", subjects(group, evidence)));
    } else {
        let by_reason = group.iter().copied().into_group_map_by(|one| &one.handover.why);
        let by_reason = by_reason.into_iter().sorted_by_key(|(why, same)| (std::cmp::Reverse(same.len()), *why));
        let others = by_reason.len().saturating_sub(MOST_REASONS);
        for (why, same) in by_reason.take(MOST_REASONS) {
            finding = finding.says(format!("For {}: {}.", subjects(&same, evidence), why.trim_end_matches('.')));
        }
        finding = finding.says_if(others > 0, format!("And {}.", count(others, "other reason")));
    }
    // These two commands give the steps that settle an operation.
    let at_target = |command| invocation.for_command(command).with("--target", target.as_str());
    match group.iter().map(|one| one.operation.key.text.as_str()).all_equal_value() {
        Ok(key) if kind == FindingKind::Withheld => {
            finding.next("see what changed, and enter it by hand:").run(at_target("ledger show").with("id", key))
        }
        Ok(key) => finding.next("see its history, and what to do:").run(at_target("ledger show").with("id", key)),
        Err(_) => finding.next("see what to do about each:").run(at_target("status").with_flag("--all")),
    }
}
