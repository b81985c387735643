//! States of one resource that date from one second, where nothing shows which is the newer.

use foldhash::HashMap;
use itertools::Itertools;

use super::shared::{Pair, both, cite, grouped, opening, route, subject};
use crate::forensics::{Case, Confidence, Finding, FindingKind};
use crate::identity::{Fingerprint, Sameness};
use crate::text::{count, list};
use crate::time::SECOND;

/// How many of the states before it in its second a state is compared with.
const NEAREST: usize = 8;

pub fn detect(case: &Case) -> Vec<Finding> {
    let mut pairs = with_bodies(case);
    pairs.extend(without_bodies(case));
    pairs.retain(|(a, b)| case.filter.selects(a) || case.filter.selects(b));
    pairs.sort_by_key(|(earlier, _)| earlier.n);
    let finding = |((_, has_bodies), pairs): ((_, bool), Vec<Pair>)| {
        let (earlier, later) = pairs[0];
        let topics = list([earlier, later].into_iter().filter_map(|d| d.topic.as_ref()).unique());
        let (about, why) = if has_bodies {
            (format!("for {} ", subject(later)), "Nothing here shows which is the newer.")
        } else {
            (
                String::new(),
                "Without bodies, nothing shows whether they are about one resource, or which was handled last.",
            )
        };
        Finding::new(FindingKind::OrderAmbiguous, Confidence::Unknown, both(&pairs))
            .says(format!(
                "{} got {} of states from one second, first {about}{}, on {topics}.",
                opening(&later.receiver),
                count(pairs.len(), "pair"),
                cite(pairs[0])
            ))
            .says(format!("{why} A receiver that applies each as it comes may end with the older."))
            .next(format!(
                "make the receiver fetch the current state from {}, since these times cannot order them.",
                later.provider.title()
            ))
    };
    grouped(pairs.into_iter(), |(_, later)| (route(later), later.body.is_whole())).map(finding).collect()
}

fn with_bodies<'a>(case: &Case<'a>) -> Vec<Pair<'a>> {
    let evidence = case.evidence;
    let is_state = |d: &&Fingerprint| {
        matches!(d.sameness, Sameness::Event(_)) && d.modified.is_some() && d.carries_state() && !d.is_listed()
    };
    let mut pairs = Vec::new();
    for history in evidence.histories.iter().filter(|history| history.len() > 1) {
        let states = history.clone().map(|change| &evidence.deliveries[evidence.best(change)]).filter(is_state);
        let states = states.sorted_by_key(|d| (&d.receiver, d.modified, d.n)).collect_vec();
        for second in states.chunk_by(|a, b| (&a.receiver, a.modified) == (&b.receiver, b.modified)) {
            pairs.extend(unordered(second));
        }
    }
    pairs
}

/// Two states of this second that may each be the newest, if there are such. Only the newest matters, since the
/// receiver must end with it.
fn unordered<'a>(second: &[&'a Fingerprint]) -> Option<Pair<'a>> {
    let second = &second[second.len().saturating_sub(NEAREST)..];
    let may_be_last =
        |d: &&Fingerprint| !second.iter().any(|other| d.order_within_second(other).is_some_and(|order| order.is_lt()));
    second.iter().copied().filter(may_be_last).unique_by(|d| d.content).next_tuple()
}

/// Events of which only the id and topic are known, and that reached a receiver together.
fn without_bodies<'a>(case: &Case<'a>) -> Vec<Pair<'a>> {
    let mut last = HashMap::<_, &Fingerprint>::default();
    let mut pairs = Vec::new();
    let is_bare =
        |d: &&Fingerprint| matches!(d.sameness, Sameness::Event(_)) && d.resource.is_none() && !d.body.is_whole();
    for d in case.evidence.deliveries.iter().filter(is_bare).filter(|d| !d.is_listed()) {
        let is_state = |topic: &&str| d.provider.is_state_topic(topic);
        let Some((kind, _)) = d.topic.as_deref().filter(is_state).and_then(|topic| topic.rsplit_once(['.', '/']))
        else {
            continue;
        };
        // Two of one topic are mostly about two resources.
        if let Some(before) = last.insert((route(d), kind), d)
            && before.topic != d.topic
            && before.gap(d).is_some_and(|gap| gap < SECOND)
        {
            pairs.push((before, d));
        }
    }
    pairs
}
