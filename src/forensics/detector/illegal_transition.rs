//! A change breaks the configured lifecycle.

use itertools::Itertools;

use super::shared::subject;
use crate::forensics::{Case, Confidence, Finding, FindingKind};
use crate::text::{count, list};

pub fn detect(case: &Case) -> Vec<Finding> {
    let Some(lifecycle) = &case.rules.lifecycle else { return Vec::new() };
    let evidence = case.evidence;
    let mut broken = Vec::new();
    for history in &evidence.histories {
        let mut last = None;
        for change in history.clone() {
            let Some(status) = evidence.ruling(change).and_then(|ruling| ruling.status.as_ref()) else {
                continue;
            };
            match last {
                Some((before, from)) if !lifecycle.allows(from, status) => {
                    if case.is_selected(change) {
                        broken.push((evidence.first(before), evidence.first(change), format!("{from} to {status}")));
                    }
                }
                _ => last = Some((change, status.as_str())),
            }
        }
    }
    let Some((before, after, step)) = broken.iter().min_by_key(|(_, after, _)| after.n) else {
        return Vec::new();
    };
    let finding = Finding::new(
        FindingKind::IllegalTransition,
        Confidence::proven_if(broken.iter().any(|(before, after, _)| case.sees_all_between(before, after))),
        broken.iter().flat_map(|(before, after, _)| [*before, *after]),
    )
    .says(format!(
        "The lifecycle does not allow {}: {}.",
        count(broken.len(), "change"),
        list(broken.iter().map(|(.., step)| step).unique())
    ))
    .says(format!(
        "The first took {} from {step} (deliveries {} and {}). A step between them may be missing from the evidence.",
        subject(after),
        before.n,
        after.n
    ))
    .names_affected(after)
    .next(
        "check its status at the source. Replay records such a change as ignored; if it is sound, add it to `allow`.",
    );
    vec![finding]
}
