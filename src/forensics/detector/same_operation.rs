//! Different changes that ask for one business action.

use foldhash::HashMap;
use itertools::Itertools;

use super::{Pair, both, cite, grouped, subject};
use crate::forensics::{Case, Confidence, Finding, Kind};
use crate::identity::Sameness;
use crate::text::{count, list};

pub fn detect(case: &Case) -> Vec<Finding> {
    declared(case).into_iter().chain(twins(case)).collect()
}

fn declared(case: &Case) -> Option<Finding> {
    let evidence = case.evidence;
    let mut shared = if case.rules.declares_keys() { evidence.operations(true) } else { Vec::new() };
    shared.retain(|operation| {
        operation.changes.len() > 1 && operation.changes.iter().any(|change| case.is_selected(*change))
    });
    let example = shared.first()?;
    let changes = || example.changes.iter().map(|change| evidence.first(*change));
    let cited = shared.iter().flat_map(|operation| &operation.changes).map(|change| evidence.first(*change));
    Some(
        Finding::new(Kind::SameOperation, Confidence::Proven, cited)
            .says(format!("By your rules, {} asked for by more than one change.", format_args!("{} {}", count(shared.len(), "operation"), super::was(shared.len()))))
            .says(format!(
                "{} has {} (deliveries {}, on {}).",
                example.key,
                count(example.changes.len(), "change"),
                list(changes().map(|d| d.n)),
                list(changes().filter_map(|d| d.topic.as_ref()).unique())
            ))
            .next("make the receiver dedupe on that key, since no event id or body hash will. Replay sends only the oldest change."),
    )
}

/// Two events of one topic and resource, one straight after the other, that say the same.
fn twins(case: &Case) -> Vec<Finding> {
    let evidence = case.evidence;
    let mut pairs: Vec<Pair> = Vec::new();
    let several = evidence.histories.iter().filter(|history| history.len() > 1);
    for history in several.filter(|history| evidence.first(history.start).sameness != Sameness::Snapshot) {
        let mut last = HashMap::default();
        for change in history.clone() {
            let d = &evidence.deliveries[evidence.best(change)];
            let Some((before, earlier)) = last.insert(&d.topic, (change, d)) else { continue };
            let folded = evidence.declared_key(change).is_some()
                && evidence.declared_key(change) == evidence.declared_key(before);
            let alike = matches!(d.sameness, Sameness::Event(_))
                && d.body.is_whole()
                && earlier.body.is_whole()
                && earlier.content == d.content;
            if alike && !folded && (case.is_selected(change) || case.is_selected(before)) {
                pairs.push((earlier, d));
            }
        }
    }
    let finding = |(_, pairs): (_, Vec<Pair>)| {
        let (earlier, later) = pairs[0];
        Finding::new(Kind::SameOperation, Confidence::Likely, both(&pairs))
            .says(format!(
                "{} sent {} of events that have different ids and equal content, first for {} {}.",
                later.provider.title(),
                count(pairs.len(), "pair"),
                subject(later),
                cite(pairs[0])
            ))
            .says("Only you can say whether they mean one action, so replay sends both.")
            .names_affected(later)
            .next(
                "if they do, declare a key for that topic, such as \"fulfil:{resource}\", in --config. To see the two:",
            )
            .run(case.comparison(earlier, later))
    };
    grouped(pairs.into_iter(), |(_, later)| later.provider.name.as_str()).map(finding).collect()
}
