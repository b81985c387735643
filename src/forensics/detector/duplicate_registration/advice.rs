//! Says which of a set of twins to remove, and what that would lose.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::reach::Reach;
use super::traffic::{Traffic, TwinTraffic};
use super::twins::{SharedRoute, Twins};
use crate::delivery::Answer;
use crate::forensics::detector::shared::both;
use crate::forensics::outage::QUEUED;
use crate::forensics::routes::covers;
use crate::forensics::{Case, Confidence, Proof};
use crate::provider::Provider;
use crate::text::{count, list, plural};

/// A twin counts as refused if none of this many of its latest answers is a success.
const LATEST_ANSWERS: usize = 3;

pub fn next_step(
    case: &Case,
    route: &SharedRoute,
    twins: &Twins,
    confidence: Confidence,
    ids: &[&str],
    traffic: &Traffic,
) -> String {
    if confidence == Confidence::Unknown {
        return "compare their filters and owners before you remove either.".to_owned();
    }
    forwarder_advice(twins)
        .or_else(|| installation_advice(twins))
        .unwrap_or_else(|| removal_advice(case, route, twins, ids, traffic))
}

fn forwarder_advice(twins: &Twins) -> Option<String> {
    let forwarder = twins.copies.first()?.1.provider.details.forwarder.as_ref()?;
    if twins.proof == Some(Proof::Forwarded) { Some(format!("{}.", forwarder.once)) } else { None }
}

/// An app acts for the installation that a delivery names, so another's copy cannot stand in for its own.
fn installation_advice(twins: &Twins) -> Option<String> {
    let differ = twins.copies.iter().copied().filter(|(a, b)| a.installation() != b.installation());
    let differ = differ.filter(|(a, b)| a.body.is_whole() && b.body.is_whole()).collect_vec();
    let installations = both(&differ).filter_map(|d| d.installation()).unique().collect_vec();
    if installations.is_empty() {
        return None;
    }
    Some(format!(
        "do not simply remove one: an app's copy names its own installation ({}), and that app would lose its events. Give each a URL of its own, or make the receiver act once for each event id.",
        list(installations)
    ))
}

/// By a delivery if there is one, since a list only names its provider.
fn provider_of(case: &Case, route: &SharedRoute, twins: &Twins, traffic: &Traffic) -> Option<&'static Provider> {
    let example = traffic.values().find_map(|sent| sent.deliveries.first()).map(|at| &case.evidence.deliveries[*at]);
    let provider = example.or(twins.copies.first().map(|pair| pair.0)).map(|d| d.provider);
    provider.or_else(|| case.providers?.find(route.provider))
}

/// Which to remove, and what removing it would lose.
fn removal_advice(case: &Case, route: &SharedRoute, twins: &Twins, ids: &[&str], traffic: &Traffic) -> String {
    let deliveries = &case.evidence.deliveries;
    let provider = provider_of(case, route, twins, traffic);
    let stop = if provider.is_none_or(|provider| provider.sending.can_pause) { "pause" } else { "delete" };
    let unlisted = provider.and_then(|provider| provider.sending.unlisted.as_ref());
    let unlisted = unlisted.map(|unlisted| format!(" That list leaves out {unlisted}.")).unwrap_or_default();
    let settings = provider
        .and_then(|provider| provider.sending.settings.as_ref())
        .map(|settings| format!(" in {settings}"))
        .unwrap_or_default();
    let entry = |id: &str| case.entry(route.provider, route.source, id);
    let recent = RecentChanges::of(case, twins, traffic);
    let listed_topics = ids.iter().filter_map(|id| entry(id)).flat_map(|entry| &entry.topics).counts();
    let topics_covered = |id: &str| {
        let is_covered = |topic: &str| entry(id).is_some_and(|own| own.topics.iter().any(|own| covers(own, topic)));
        listed_topics.iter().filter(|(topic, _)| is_covered(topic)).map(|(_, times)| times).sum::<usize>()
    };
    let reaches = ids.iter().map(|id| (*id, Reach::of(case, entry(id), &traffic[id]))).collect::<BTreeMap<_, _>>();
    let is_refused = |id: &str| {
        let answers = traffic[id].deliveries.iter().rev().map(|at| deliveries[*at].answer).filter(Answer::is_known);
        let latest = answers.take(LATEST_ANSWERS).collect_vec();
        !latest.is_empty() && !latest.iter().any(Answer::acknowledged)
    };
    // Keep the one that is active, reaches furthest, covers the most topics, is not refused and sent the most changes, in
    // that order. Of equals, the last is the newest, and most likely the one that was meant to stay.
    let Some(keep) = ids.iter().copied().max_by_key(|id| {
        (
            entry(id).is_none_or(|entry| entry.active != Some(false)),
            reaches[id].breadth(),
            topics_covered(id),
            !is_refused(id),
            recent.by_twin[*id].len(),
        )
    }) else {
        return format!(
            "remove one of the two{settings}. Pass the provider's list of webhooks to learn which, and what it would lose.{unlisted}"
        );
    };
    let named = |id: &str| {
        format!(
            "{id}{}",
            entry(id).and_then(|entry| entry.name.as_ref()).map(|name| format!(" \"{name}\"")).unwrap_or_default()
        )
    };
    let remove = ids.iter().copied().filter(|id| *id != keep).collect_vec();
    let which = format!("{} {}", plural(remove.len(), "webhook"), list(remove.iter().map(|id| named(id))));
    // Either may have been changed, switched off or deleted between two lists.
    if !ids.iter().filter_map(|id| entry(id)).tuple_windows().all(|(a, b)| case.are_listed_together(a, b)) {
        return format!(
            "in today's list, make sure that webhook {keep} is on and sends all that the receiver needs, and only then {stop} {which}{settings}."
        );
    }
    if remove.iter().all(|id| entry(id).is_some_and(|entry| entry.active == Some(false))) {
        let sends_on = |id: &&str| {
            let off = entry(id).and_then(|entry| entry.off.as_ref()?.by);
            let last = traffic[id].deliveries.last().and_then(|at| deliveries[*at].at());
            off.zip(last).is_some_and(|(off, last)| last > off.plus(QUEUED))
        };
        if remove.iter().any(sends_on) {
            return format!(
                "the list shows {which} switched off, yet the log shows later deliveries. If the list is current, delete it{settings}, and look for a copy of the shop that still sends."
            );
        }
        return format!("nothing more to pause: the list shows {which} switched off. Check what the repeats did.");
    }
    if !remove.iter().all(|id| reaches[keep].covers(&reaches[id])) {
        return format!(
            "they may differ in sources or filters. Make sure that webhook {keep} sends all that the receiver needs, and only then {stop} {which}{settings}."
        );
    }
    if is_refused(keep) && !remove.iter().all(|id| is_refused(id)) {
        return format!(
            "webhook {keep} sends more, but the receiver does not acknowledge it. Mend that, make sure that it sends all that the receiver needs, and only then {stop} {which}{settings}."
        );
    }
    let topics_of = |id: &str| -> BTreeSet<&str> {
        match entry(id) {
            Some(entry) => entry.topics.iter().map(|topic| topic.as_str()).collect(),
            None => traffic[id].topics.clone(),
        }
    };
    let kept = topics_of(keep);
    let uncovered = remove
        .iter()
        .flat_map(|id| topics_of(id))
        .filter(|topic| !kept.iter().any(|own| covers(own, topic)))
        .unique()
        .collect_vec();
    let loss = if uncovered.is_empty() {
        loss(case, twins, traffic, &recent, keep)
    } else {
        format!("First add {} to webhook {keep}, which does not send that.", list(uncovered))
    };
    format!("{stop} {which}{settings}. {loss}")
}

/// The changes that each twin has carried since they were first seen together.
struct RecentChanges<'a> {
    /// The index in the evidence at which that period begins.
    since: usize,
    /// By registration id: the indexes of the changes, in order.
    by_twin: BTreeMap<&'a str, Vec<usize>>,
}

impl<'a> RecentChanges<'a> {
    fn of(case: &Case, twins: &Twins, traffic: &Traffic<'a>) -> RecentChanges<'a> {
        let first_copy = twins.copies.iter().map(|pair| pair.0.n).min();
        let since = first_copy.or(twins.together.map(|seen| seen.pair.0.n)).unwrap_or_default();
        let since = case.evidence.deliveries.partition_point(|d| d.n < since);
        let changes = |sent: &TwinTraffic| {
            let recent = sent.deliveries.iter().filter(|at| **at >= since);
            recent.filter_map(|at| case.evidence.change_of(*at)).sorted().dedup().collect_vec()
        };
        RecentChanges { since, by_twin: traffic.iter().map(|(id, sent)| (*id, changes(sent))).collect() }
    }
}

/// A sentence on what is lost if only `keep` stays, where it sends every topic that the others do.
fn loss(case: &Case, twins: &Twins, traffic: &Traffic, recent: &RecentChanges, keep: &str) -> String {
    let all = recent.by_twin.values().kmerge().dedup().collect_vec();
    let countable = all.iter().all(|change| case.evidence.is_countable(**change));
    match all.len() - recent.by_twin[keep].len() {
        _ if all.is_empty() => format!("Webhook {keep} covers the same topics."),
        _ if !countable => format!("Webhook {keep} sends the same topic; make sure that the receiver has its secret."),
        0 if twins.copies.iter().any(|(a, b)| a.body.is_whole() && b.body.is_whole() && a.content != b.content) => {
            format!(
                "Webhook {keep} carried every change, but their bodies differ: first check that it has what the receiver needs."
            )
        }
        0 if traffic.values().any(|sent| sent.deliveries.first().is_some_and(|at| *at < recent.since)) => {
            format!("Webhook {keep} carried every change since, so nothing is lost.")
        }
        0 => format!("Webhook {keep} carried every change, so nothing is lost."),
        missed => {
            format!("Webhook {keep} missed {} that the other carried, so check it first.", count(missed, "change"))
        }
    }
}
