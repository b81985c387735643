//! Two registrations send one topic to one receiver.

mod candidates;
mod describe;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use itertools::Itertools;

use super::{Pair, grouped};
use crate::capture::Registration;
use crate::forensics::routes::{covers, overlap};
use crate::forensics::{Case, Confidence, Finding, Proof, Relation};
use crate::identity::{Fingerprint, Role, Sameness};
use crate::receiver::Receiver;
use crate::time::MINUTE;
use candidates::candidates;
use describe::describe;

/// Registrations that duplicate each other, and what shows it.
#[derive(Default)]
struct Twins<'a> {
    /// Empty where the provider does not name its registrations.
    ids: BTreeSet<&'a str>,
    topics: BTreeSet<&'a str>,
    /// Copies of one change.
    copies: Vec<Pair<'a>>,
    proof: Option<Proof>,
    /// Deliveries of two of them within a minute, and whether the two took turns.
    together: Option<(Pair<'a>, bool)>,
    /// How surely a list shows it, and what leaves a doubt.
    listed: Option<(Confidence, &'static str)>,
}

/// Provider, receiver and source.
type Place<'a> = (&'a str, Receiver, Option<&'a str>);

#[derive(Default)]
struct Found<'a>(BTreeMap<Place<'a>, Sets<'a>>);

/// The twins of one place.
#[derive(Default)]
struct Sets<'a> {
    /// `None` for a set that has joined another.
    all: Vec<Option<Twins<'a>>>,
    /// Each id's set. The registrations that have no id share one.
    of: HashMap<Option<&'a str>, usize>,
}

impl<'a> Sets<'a> {
    /// Moves the smaller set into the larger, and returns that.
    fn join(&mut self, a: usize, b: usize) -> usize {
        let size = |at: usize| self.all[at].as_ref().map_or(0, |twins| twins.ids.len());
        let (kept, gone) = if size(a) >= size(b) { (a, b) } else { (b, a) };
        let other = self.all[gone].take().unwrap_or_default();
        self.of.extend(other.ids.iter().map(|id| (Some(*id), kept)));
        let twins = self.all[kept].get_or_insert_default();
        twins.ids.extend(other.ids);
        twins.topics.extend(other.topics);
        twins.copies.extend(other.copies);
        (twins.proof, twins.together, twins.listed) =
            (twins.proof.or(other.proof), twins.together.or(other.together), twins.listed.or(other.listed));
        kept
    }
}

impl<'a> Found<'a> {
    /// The set that holds either id, which joins two sets if there are two.
    fn twins(&mut self, place: Place<'a>, ids: Option<[&'a str; 2]>) -> &mut Twins<'a> {
        let sets = self.0.entry(place).or_default();
        let keys = ids.map_or([None; 2], |ids| ids.map(Some));
        let at = match keys.map(|key| sets.of.get(&key).copied()) {
            [Some(a), Some(b)] if a != b => sets.join(a, b),
            [Some(at), _] | [_, Some(at)] => at,
            [None, None] => {
                sets.all.push(None);
                sets.all.len() - 1
            }
        };
        sets.of.extend(keys.map(|key| (key, at)));
        let twins = sets.all[at].get_or_insert_default();
        twins.ids.extend(ids.into_iter().flatten());
        twins
    }

    fn of_pair(&mut self, (earlier, later): Pair<'a>) -> &mut Twins<'a> {
        let ids = earlier.registration.as_deref().zip(later.registration.as_deref()).map(<[_; 2]>::from);
        let twins = self.twins((&later.provider.name, later.receiver.clone(), later.sender().source), ids);
        twins.topics.extend(later.topic.as_deref());
        twins
    }
}

pub fn detect(case: &Case) -> Vec<Finding> {
    let (mut found, together) = case.side_by_side(|| by_copies(case), || active_together(case));
    named_copies(case).into_iter().for_each(|pair| found.of_pair(pair).copies.push(pair));
    for (pair, took_turns) in together {
        let twins = found.of_pair(pair);
        let known = twins.together.into_iter().chain([(pair, took_turns)]);
        twins.together = known.max_by_key(|(pair, sure)| (*sure, std::cmp::Reverse(pair.0.n)));
    }
    in_lists(case, &mut found);
    found
        .0
        .iter()
        .flat_map(|(place, sets)| sets.all.iter().flatten().map(move |twins| describe(case, place, twins)))
        .collect()
}

fn by_copies<'a>(case: &Case<'a>) -> Found<'a> {
    let mut found = Found::default();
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
        // Where the modified time stands still, one late copy may also be such a save.
        if lagging && copies.len() == 1 && !still_sending() {
            continue;
        }
        for (earlier, later, proof) in copies {
            let twins = found.of_pair((earlier, later));
            twins.copies.push((earlier, later));
            twins.proof = twins.proof.into_iter().chain([proof]).min();
        }
    }
    found
}

/// Entries with no body are copies where two registrations send one resource on one topic at once.
pub fn named_copies<'a>(case: &Case<'a>) -> Vec<Pair<'a>> {
    /// How many entries of one resource are kept waiting for their copy.
    const WAITING: usize = 64;
    let (mut waiting, mut copies) = (HashMap::<_, Vec<&Fingerprint>>::default(), Vec::new());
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
    // Two that bear the signatures of one state are one change, and are found as such.
    copies.retain(|(a, b)| (a.is_opaque() || b.is_opaque()) && (case.filter.selects(a) || case.filter.selects(b)));
    copies
}

/// Where no change can be matched, as in a log without bodies, two that take turns are both active.
/// Gives a delivery of each, and whether they took several turns.
fn active_together<'a>(case: &Case<'a>) -> Vec<(Pair<'a>, bool)> {
    #[derive(Default)]
    struct Stream<'a> {
        last: Option<&'a Fingerprint>,
        counts: BTreeMap<&'a str, usize>,
        /// For each two registrations: the first time that one followed the other, and how often.
        turns: BTreeMap<[&'a str; 2], (Pair<'a>, usize)>,
    }
    let mut streams = HashMap::<_, Stream>::default();
    for (at, d) in case.evidence.deliveries.iter().enumerate() {
        // With event ids at hand, sharing none shows that two registrations differ.
        let telling = matches!(d.role, Role::Event | Role::ApiError)
            && !matches!(d.sameness, Sameness::Event(_))
            && !case.evidence.is_forged(at);
        let (Some(id), Some(topic), true) = (d.registration.as_deref(), d.topic.as_deref(), telling && !d.is_listed())
        else {
            continue;
        };
        let stream = streams.entry((d.provider.name.as_str(), d.shop(), d.test, topic, &d.receiver)).or_default();
        *stream.counts.entry(id).or_default() += 1;
        let before = stream.last.replace(d).filter(|before| before.gap(d).is_none_or(|gap| gap <= MINUTE));
        if let Some((before, other)) =
            before.and_then(|before| Some((before, before.registration.as_deref().filter(|other| *other != id)?)))
            && (case.filter.selects(before) || case.filter.selects(d))
        {
            stream.turns.entry([id.min(other), id.max(other)]).or_insert(((before, d), 0)).1 += 1;
        }
    }
    let mut together = Vec::new();
    for stream in streams.into_values().sorted_by_key(|stream| stream.last.map(|d| d.n)) {
        for (ids, (pair, turns)) in stream.turns {
            // One run of each, with bodies that show no change in common, is a replacement.
            let several_each = ids.iter().all(|id| stream.counts[id] > 1);
            let shown_apart =
                pair.0.body.is_whole() && pair.1.body.is_whole() && (several_each || pair.0.gap(pair.1).is_none());
            let failing = pair.0.role == Role::ApiError || pair.1.role == Role::ApiError;
            if turns > 1 || !shown_apart || failing {
                together.push((pair, turns > 1));
            }
        }
    }
    together
}

fn in_lists<'a>(case: &Case<'a>, found: &mut Found<'a>) {
    let active = case
        .listed
        .iter()
        .filter(|entry| entry.active != Some(false))
        .unique_by(|entry| (&entry.provider, &entry.id, &entry.source, &entry.url));
    // A list's receivers are masked, and those of traffic may be revealed.
    let mut by_receiver =
        found.0.keys().cloned().into_group_map_by(|(provider, at, _)| (*provider, at.clone().masked()));
    for ((provider, receiver), entries) in grouped(active, |entry| (entry.provider.as_str(), Receiver::new(&entry.url)))
    {
        let places = by_receiver.remove(&(provider, receiver.clone())).unwrap_or_default();
        let mut places = places.into_iter().into_group_map_by(|(.., source)| *source);
        let selects = |entry: &Registration| {
            case.filter.selects_route(provider, entry.source.as_deref(), Some(&entry.id), &receiver)
        };
        for [a, b] in candidates(&entries, selects) {
            // The hook of `acme` gets the events of `acme/site`, but a shop in a subfolder is another shop.
            let within = |a: &str, b: &str| {
                a == b || a.strip_prefix(b).is_some_and(|rest| rest.starts_with('/') && !b.contains('.'))
            };
            let other_source = a.shop().zip(b.shop()).is_some_and(|(a, b)| !within(a, b) && !within(b, a));
            if other_source || !a.shares_scope(b) || a.id == b.id || !(selects(a) || selects(b)) {
                continue;
            }
            let (shared, wanted) = (overlap(&a.topics, &b.topics), &case.filter.topics);
            let is_wanted = |topic: &&str| {
                wanted.is_empty() || wanted.iter().any(|wanted| covers(wanted, topic) || covers(topic, wanted))
            };
            if !shared.iter().any(is_wanted) {
                continue;
            }
            let place = match a.shop() {
                Some(shop) => [None, Some(shop)]
                    .iter()
                    .filter_map(|source| places.get(source))
                    .flatten()
                    .exactly_one()
                    .ok()
                    .cloned(),
                None => places.values().flatten().exactly_one().ok().cloned(),
            };
            let place = place.unwrap_or_else(|| (provider, receiver.clone(), a.shop()));
            if !found.0.contains_key(&place) {
                places.entry(place.2).or_default().push(place.clone());
            }
            let twins = found.twins(place, Some([a.id.as_str(), b.id.as_str()]));
            twins.topics.extend(shared);
            twins.listed = twins.listed.into_iter().chain([sureness(a, b)]).min();
        }
    }
}

fn sureness(a: &Registration, b: &Registration) -> (Confidence, &'static str) {
    if a.narrowing.is_some() && b.narrowing.is_some() && a.narrowing != b.narrowing {
        (
            Confidence::Unknown,
            "Each has a filter of its own, so they may never get the same event. Their traffic would settle it.",
        )
    } else if a.active.is_none() || b.active.is_none() {
        (Confidence::Likely, "The list does not say whether they are active. Its status column would settle it.")
    } else if a.place.file != b.place.file && (a.source.is_none() || b.source.is_none()) {
        (Confidence::Likely, "They are in two lists that do not name their source, so they may be of two shops.")
    } else {
        (Confidence::Proven, "")
    }
}
