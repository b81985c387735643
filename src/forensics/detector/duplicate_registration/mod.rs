//! Two registrations send one topic to one receiver.

mod advice;
mod candidates;
mod describe;
mod reach;
mod traffic;
mod twins;

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::shared::{Pair, grouped};
use crate::capture::Registration;
use crate::forensics::routes::{covers, shared_topics};
use crate::forensics::{Case, Confidence, Finding, Relation};
use crate::identity::{Fingerprint, Role, Sameness};
use crate::receiver::{Receiver, with_owners};
use crate::time::MINUTE;
use candidates::candidates;
use describe::describe;
use twins::{ListedTwins, SharedRoute, SideBySide, TwinSets};

pub fn detect(case: &Case) -> Vec<Finding> {
    let (mut found, together) = case.side_by_side(|| by_copies(case), || active_together(case));
    named_copies(case).into_iter().for_each(|pair| found.of_pair(pair).copies.push(pair));
    for seen in together {
        found.of_pair(seen.pair).add_together(Some(seen));
    }
    in_lists(case, &mut found);
    found.iter().map(|(route, twins)| describe(case, route, twins)).collect()
}

fn by_copies<'a>(case: &Case<'a>) -> TwinSets<'a> {
    let mut found = TwinSets::default();
    let copies = case.repeats().filter_map(|(earlier, later, relation)| match relation {
        Relation::OtherRegistration(_, proof) => Some((earlier, later, proof)),
        _ => None,
    });
    // One webhook may replace another and then send a save that changed nothing. That is no copy.
    let copies =
        copies.filter(|(earlier, later, _)| later.sameness != Sameness::Snapshot || earlier.modified == later.modified);
    let senders = |(earlier, later, _): &(&'a Fingerprint, &'a Fingerprint, _)| {
        let (a, b) = (earlier.sender(), later.sender());
        if a < b { (a, b) } else { (b, a) }
    };
    for (_, copies) in grouped(copies, senders) {
        let (earlier, later, _) = copies[0];
        let lagging = later.sameness == Sameness::Snapshot && earlier.gap(later).is_some_and(|gap| gap > MINUTE);
        let still_sending = || case.sent_by(earlier.sender()).last().copied() > case.index(later);
        // Even with an equal modified time, a single late copy may be such a save, unless the first webhook sends on.
        if lagging && copies.len() == 1 && !still_sending() {
            continue;
        }
        for (earlier, later, proof) in copies {
            let twins = found.of_pair((earlier, later));
            twins.copies.push((earlier, later));
            twins.add_proof(Some(proof));
        }
    }
    found
}

/// Entries with no body are copies where two registrations send one resource on one topic at once.
pub fn named_copies<'a>(case: &Case<'a>) -> Vec<Pair<'a>> {
    /// How many entries of one resource are kept waiting for their copy.
    const WAITING: usize = 64;
    let mut waiting = HashMap::<_, Vec<&Fingerprint>>::default();
    let mut copies = Vec::new();
    let is_named = |d: &&Fingerprint| {
        d.provider.snapshots.is_some() && d.resource.is_some() && d.registration.is_some() && !d.body.is_whole()
    };
    for d in case.evidence.deliveries.iter().filter(is_named) {
        let earlier = waiting.entry((&d.provider.name, d.shop(), &d.receiver, &d.topic, &d.resource)).or_default();
        earlier.retain(|other| other.gap(d).is_some_and(|gap| gap <= MINUTE));
        match earlier.iter().position(|other| other.other_registration(d)) {
            Some(at) => copies.push((earlier.remove(at), d)),
            None if earlier.len() < WAITING => earlier.push(d),
            None => {}
        }
    }
    // Two entries that both have a pulled state's signature are grouped as one change, and `by_copies` finds those.
    copies.retain(|(a, b)| (a.is_opaque() || b.is_opaque()) && (case.filter.selects(a) || case.filter.selects(b)));
    copies
}

/// Finds registrations that were sending one topic to one receiver at the same time. That shows twins even where no
/// change can be matched, as in a log without bodies.
fn active_together<'a>(case: &Case<'a>) -> Vec<SideBySide<'a>> {
    #[derive(Default)]
    struct Alternation<'a> {
        last: Option<&'a Fingerprint>,
        counts: BTreeMap<&'a str, usize>,
        /// For each two registrations: the first time that one followed the other, and how often.
        turns: BTreeMap<[&'a str; 2], (Pair<'a>, usize)>,
    }
    let mut streams = HashMap::<_, Alternation>::default();
    for (at, d) in case.evidence.deliveries.iter().enumerate() {
        // Deliveries with event ids are left out: twins would share an event, and be found by their copies.
        let is_usable = !d.is_listed()
            && matches!(d.role, Role::Event | Role::ApiError)
            && !matches!(d.sameness, Sameness::Event(_))
            && !case.evidence.is_forged(at);
        if !is_usable {
            continue;
        }
        let (Some(id), Some(topic)) = (d.registration.as_deref(), d.topic.as_deref()) else { continue };
        let stream = streams.entry((d.provider.name.as_str(), d.shop(), d.test, topic, &d.receiver)).or_default();
        *stream.counts.entry(id).or_default() += 1;
        if let Some(before) = stream.last.replace(d)
            && before.gap(d).is_none_or(|gap| gap <= MINUTE)
            && let Some(other) = before.registration.as_deref()
            && other != id
            && (case.filter.selects(before) || case.filter.selects(d))
        {
            stream.turns.entry([id.min(other), id.max(other)]).or_insert(((before, d), 0)).1 += 1;
        }
    }
    let mut together = Vec::new();
    for stream in streams.into_values().sorted_by_key(|stream| stream.last.map(|d| d.n)) {
        for (ids, (pair, turns)) in stream.turns {
            // If one sent and then the other, and their bodies show no change in common, the second replaced the first.
            let several_each = ids.iter().all(|id| stream.counts[id] > 1);
            let shown_apart =
                pair.0.body.is_whole() && pair.1.body.is_whole() && (several_each || pair.0.gap(pair.1).is_none());
            let failing = pair.0.role == Role::ApiError || pair.1.role == Role::ApiError;
            if turns > 1 || !shown_apart || failing {
                together.push(SideBySide { pair, took_turns: turns > 1 });
            }
        }
    }
    together
}

fn in_lists<'a>(case: &Case<'a>, found: &mut TwinSets<'a>) {
    let active = case
        .listed
        .iter()
        .filter(|entry| entry.active != Some(false))
        .unique_by(|entry| (&entry.provider, &entry.id, &entry.source, &entry.url, entry.list));
    // A list's receivers are masked, and those of traffic may be revealed.
    let mut by_receiver =
        found.routes().cloned().into_group_map_by(|route| (route.provider, route.receiver.clone().masked()));
    for ((provider, receiver), entries) in grouped(active, |entry| (entry.provider.as_str(), Receiver::new(&entry.url)))
    {
        let routes = by_receiver.remove(&(provider, receiver.clone())).unwrap_or_default();
        let mut routes = routes.into_iter().into_group_map_by(|route| route.source);
        let selects = |entry: &Registration| {
            case.filter.selects_route(provider, entry.source.as_deref(), Some(&entry.id), &receiver)
        };
        for [a, b] in candidates(&entries, selects) {
            let within = |a: &str, b: &str| with_owners(a).contains(&b);
            let other_source = a.shop().zip(b.shop()).is_some_and(|(a, b)| !within(a, b) && !within(b, a));
            let other_scope = !a.shares_scope(b) && !a.scope.is_empty() && !b.scope.is_empty();
            if other_source || other_scope || a.id == b.id || !(selects(a) || selects(b)) {
                continue;
            }
            let (shared, wanted) = (shared_topics(&a.topics, &b.topics), &case.filter.topics);
            let is_wanted = |topic: &&str| {
                wanted.is_empty() || wanted.iter().any(|wanted| covers(wanted, topic) || covers(topic, wanted))
            };
            if !shared.iter().any(is_wanted) {
                continue;
            }
            // An owner's hook has a twin only for the source that the other sends for.
            let source = a.shop().map(|shop| b.shop().filter(|other| within(other, shop)).unwrap_or(shop));
            let route = match source {
                Some(shop) => [None, Some(shop)]
                    .iter()
                    .filter_map(|source| routes.get(source))
                    .flatten()
                    .exactly_one()
                    .ok()
                    .cloned(),
                None => routes.values().flatten().exactly_one().ok().cloned(),
            };
            let route = route.unwrap_or_else(|| SharedRoute { provider, receiver: receiver.clone(), source });
            if !found.has(&route) {
                routes.entry(route.source).or_default().push(route.clone());
            }
            let twins = found.twins(route, Some([a.id.as_str(), b.id.as_str()]));
            twins.topics.extend(shared);
            twins.add_listing(Some(listing(case, a, b)));
        }
    }
}

fn listing(case: &Case, a: &Registration, b: &Registration) -> ListedTwins {
    let (confidence, doubt) = if a.narrowing.is_some() && b.narrowing.is_some() && a.narrowing != b.narrowing {
        (
            Confidence::Unknown,
            "Each has a filter of its own, so they may never get the same event. Their traffic would settle it.",
        )
    } else if !a.shares_scope(b) {
        (
            Confidence::Unknown,
            "One names no project or mode. If it is a group's, they are twins for that group's projects.",
        )
    } else if a.active.is_none() || b.active.is_none() {
        (Confidence::Likely, "The list does not say whether they are active. Its status column would settle it.")
    } else if !case.are_listed_together(a, b) {
        (Confidence::Likely, "They are not in the same lists, so they may be of different times or accounts.")
    } else {
        (Confidence::Proven, "")
    };
    ListedTwins { confidence, doubt }
}
