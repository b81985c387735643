//! Whether a resource surely came back to a state, or two deliveries may tell of one visit to it.
//!
//! Grouping takes the likeliest reading of the evidence at hand. Where a file starts or ends in the
//! middle of a resource's history, a lagging webhook's copy or a late resend reads as a return. This
//! uses only what no further evidence can overturn: modified times, and each webhook's own order.

use foldhash::HashMap;
use itertools::Itertools;

use super::{Evidence, Fingerprint, Sameness};
use crate::time::{MINUTE, SECOND};

/// How many changes to the same state, on each side of one, it could be mistaken for.
const NEAREST: usize = 16;

#[derive(Default)]
pub struct Returns<'a> {
    /// Sets of changes of one resource, topic and content, oldest first.
    states: Vec<Vec<usize>>,
    /// For each of those changes, its set and its place in it.
    visits: HashMap<usize, (usize, usize)>,
    /// The deliveries of their resources, each resource's by modified time and then by arrival.
    line: Vec<Snapshot<'a>>,
    /// Each delivery's place in `line`.
    places: HashMap<usize, usize>,
}

struct Snapshot<'a> {
    d: &'a Fingerprint,
    /// It was held up or sent again, so its arrival does not say when it was first sent.
    late: bool,
}

impl Snapshot<'_> {
    fn surely_precedes(&self, next: &Snapshot) -> bool {
        // Records of one second in two files stand in the order in which the files were read.
        let tied = self.d.arrival.is_some() && self.d.order == next.d.order && self.d.place.file != next.d.place.file;
        self.d.modified < next.d.modified || !(next.late || tied || self.d.other_registration(next.d))
    }
}

impl<'a> Returns<'a> {
    pub fn of(evidence: &'a Evidence) -> Returns<'a> {
        let mut returns = Returns::default();
        for history in evidence.histories.iter().filter(|history| history.len() > 1) {
            let snapshots = history.clone().filter(|change| {
                let d = evidence.first(*change);
                d.sameness == Sameness::Snapshot && !d.is_toggle()
            });
            let state = |change: &usize| (&evidence.first(*change).topic, evidence.first(*change).content);
            let known = returns.states.len();
            for changes in snapshots.clone().into_group_map_by(state).into_values().filter(|all| all.len() > 1) {
                returns
                    .visits
                    .extend(changes.iter().zip(0..).map(|(change, at)| (*change, (returns.states.len(), at))));
                returns.states.push(changes);
            }
            if returns.states.len() > known {
                returns.add_line(evidence, snapshots.flat_map(|change| evidence.changes[change].members()));
            }
        }
        returns
    }

    fn add_line(&mut self, evidence: &'a Evidence, members: impl Iterator<Item = usize>) {
        let (mut newest, mut seconds) = (HashMap::default(), HashMap::default());
        let by_arrival = members.sorted_unstable().map(|at| {
            let d = &evidence.deliveries[at];
            let newest = newest.entry((&d.topic, &d.registration)).or_insert(d.modified);
            *newest = d.modified.max(*newest);
            // A delivery id is of one second.
            let first: &Fingerprint = seconds.entry((&d.registration, &d.delivery)).or_insert(d);
            let id_is_old = d.delivery.is_some() && first.gap(d).is_some_and(|gap| gap > 2 * SECOND);
            (at, Snapshot { d, late: id_is_old || d.modified < *newest })
        });
        for (at, snapshot) in by_arrival.sorted_by_key(|(_, snapshot)| snapshot.d.modified) {
            self.places.insert(at, self.line.len());
            self.line.push(snapshot);
        }
    }

    /// The nearest other changes that brought the resource to the same state.
    pub fn alike(&self, change: usize) -> impl Iterator<Item = usize> {
        let (changes, at) = self.visits.get(&change).map_or((&[][..], 0), |&(set, at)| (&self.states[set][..], at));
        let near = changes.iter().take(at + NEAREST + 1).skip(at.saturating_sub(NEAREST));
        near.copied().filter(move |other| *other != change)
    }

    /// Whether a delivery is surely of another visit to the state than `sent`, which is one of `copies`.
    pub fn is_apart(&self, at: usize, sent: usize, mut copies: impl Iterator<Item = usize>) -> bool {
        // Copies may have been paired wrongly, but only with ones that came at about the same time.
        let [own, other] = [at, sent].map(|at| &self.line[self.places[&at]]);
        let long_after = sent < at && !own.late && !other.late && is_long(own.d, other.d);
        self.has_state_between(sent, at) || (long_after && copies.any(|copy| self.has_state_between(copy, at)))
    }

    fn has_state_between(&self, a: usize, b: usize) -> bool {
        let (a, b) = (self.places[&a], self.places[&b]);
        let [first, between @ .., last] = &self.line[a.min(b)..=a.max(b)] else { return false };
        let mut others =
            between.iter().filter(|other| other.d.content != first.d.content && other.d.topic == first.d.topic);
        others.any(|other| first.surely_precedes(other) && other.surely_precedes(last))
    }
}

/// Longer than one webhook lags behind another.
fn is_long(a: &Fingerprint, b: &Fingerprint) -> bool {
    a.gap(b).is_some_and(|gap| gap > MINUTE)
}
