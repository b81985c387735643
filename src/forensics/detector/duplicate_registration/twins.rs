//! Sets of registrations that duplicate each other, built up a pair at a time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::forensics::detector::shared::Pair;
use crate::forensics::{Confidence, Proof};
use crate::receiver::Receiver;

/// Registrations that duplicate each other, and what shows it.
#[derive(Default)]
pub struct Twins<'a> {
    /// Empty where the provider does not name its registrations.
    pub ids: BTreeSet<&'a str>,
    pub topics: BTreeSet<&'a str>,
    /// Pairs of deliveries, one from each of two twins, that carry the same change.
    pub copies: Vec<Pair<'a>>,
    /// The strongest sign that those copies came from different registrations.
    pub proof: Option<Proof>,
    pub together: Option<SideBySide<'a>>,
    pub listed: Option<ListedTwins>,
}

/// Of each kind of sign, the strongest is kept.
impl<'a> Twins<'a> {
    pub fn add_proof(&mut self, proof: Option<Proof>) {
        self.proof = self.proof.into_iter().chain(proof).min();
    }

    pub fn add_together(&mut self, seen: Option<SideBySide<'a>>) {
        let all = self.together.into_iter().chain(seen);
        self.together = all.max_by_key(|seen| (seen.took_turns, Reverse(seen.pair.0.n)));
    }

    pub fn add_listing(&mut self, listed: Option<ListedTwins>) {
        self.listed = self.listed.into_iter().chain(listed).min();
    }
}

/// Deliveries of two registrations within a minute of each other.
#[derive(Clone, Copy)]
pub struct SideBySide<'a> {
    pub pair: Pair<'a>,
    /// The two alternated, so the second did not merely replace the first.
    pub took_turns: bool,
}

/// How surely a list of webhooks shows two to be twins. The surest sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ListedTwins {
    pub confidence: Confidence,
    /// A sentence on what the list leaves open.
    pub doubt: &'static str,
}

/// What all the twins of a set have in common.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SharedRoute<'a> {
    pub provider: &'a str,
    pub receiver: Receiver,
    pub source: Option<&'a str>,
}

#[derive(Default)]
pub struct TwinSets<'a>(BTreeMap<SharedRoute<'a>, Sets<'a>>);

/// The twins of one route.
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
        twins.add_proof(other.proof);
        twins.add_together(other.together);
        twins.add_listing(other.listed);
        kept
    }
}

impl<'a> TwinSets<'a> {
    pub fn routes(&self) -> impl Iterator<Item = &SharedRoute<'a>> {
        self.0.keys()
    }

    pub fn has(&self, route: &SharedRoute<'a>) -> bool {
        self.0.contains_key(route)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&SharedRoute<'a>, &Twins<'a>)> {
        self.0.iter().flat_map(|(route, sets)| sets.all.iter().flatten().map(move |twins| (route, twins)))
    }

    /// Makes two registrations twins, and returns their set. If each was in a set already, those are joined.
    pub fn twins(&mut self, route: SharedRoute<'a>, ids: Option<[&'a str; 2]>) -> &mut Twins<'a> {
        let sets = self.0.entry(route).or_default();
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

    /// As [`TwinSets::twins`], for the senders of two deliveries.
    pub fn of_pair(&mut self, (earlier, later): Pair<'a>) -> &mut Twins<'a> {
        let ids = earlier.registration.as_deref().zip(later.registration.as_deref()).map(<[_; 2]>::from);
        let twins = self.twins(
            SharedRoute {
                provider: &later.provider.name,
                receiver: later.receiver.clone(),
                source: later.sender().source,
            },
            ids,
        );
        twins.topics.extend(later.topic.as_deref());
        twins
    }
}
