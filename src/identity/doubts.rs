//! Finds the changes that may really be one, which is where grouping could be wrong.
//!
//! Where a file starts or ends in the middle of a resource's history, a lagging webhook's copy or a
//! late resend reads as a return to an earlier state. So two changes to one state are look-alikes,
//! unless something that no further evidence can overturn shows another state between them.

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::{Change, Doubt, Fingerprint, LookAlikes, Sameness, quick_hash};
use crate::time::{MINUTE, SECOND};

/// How many earlier changes a change is compared with.
const NEAREST: usize = 16;
/// How many copies of a change are searched for proof that another is not the same.
const COPIES: usize = 8;

/// The look-alikes among one resource's changes.
pub fn within(deliveries: &[Fingerprint], changes: &[Change], history: Range<usize>) -> Vec<LookAlikes> {
    let first = |change: usize| &deliveries[changes[change].first()];
    let comparable =
        history.clone().filter(|at| matches!(first(*at).sameness, Sameness::Snapshot | Sameness::Request(_)));
    let mut by_content: SmallVec<[_; 8]> = comparable.map(|at| (first(at).content, &first(at).topic, at)).collect();
    by_content.sort_unstable();
    let (mut found, mut timeline) = (Vec::new(), None);
    for equal in by_content.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).filter(|equal| equal.len() > 1) {
        let equal = equal.iter().map(|(.., change)| *change).collect_vec();
        if first(equal[0]).sameness != Sameness::Snapshot {
            found.push(LookAlikes::new(Doubt::EqualBytes, equal));
            continue;
        }
        let timeline = timeline.get_or_insert_with(|| Timeline::of(deliveries, &changes[history.clone()]));
        for (place, &later) in equal.iter().enumerate() {
            for &earlier in &equal[place.saturating_sub(NEAREST)..place] {
                let (first, second) = (&changes[earlier], &changes[later]);
                let pairs = first.members().take(COPIES).cartesian_product(second.members().take(COPIES));
                let is_apart = |&(a, b): &(usize, usize)| timeline.are_apart((a, first), (b, second));
                if !pairs.clone().all(|pair| is_apart(&pair)) {
                    let apart = pairs.filter(is_apart).map(|(a, b)| [a, b]).collect();
                    found.push(LookAlikes { doubt: Doubt::Return, changes: smallvec![earlier, later], apart });
                }
            }
        }
    }
    found
}

/// Pairs of changes with equal bodies, where one was captured without some of the ids that the other has. The one with
/// more ids comes first. `best` has the delivery that stands for each change.
pub fn unnamed(best: &[&Fingerprint]) -> Vec<LookAlikes> {
    if best.iter().map(|d| d.lacking()).all_equal() {
        return Vec::new();
    }
    let mut by_likeness = HashMap::<u64, Vec<(usize, usize)>>::default();
    for (change, d) in best.iter().enumerate().filter(|(_, d)| d.body.is_whole()) {
        let modified = if d.sameness == Sameness::Snapshot { d.modified } else { None };
        for likeness in [quick_hash(d.body_hash), quick_hash((&d.provider.name, d.content, modified))] {
            by_likeness.entry(likeness).or_default().push((d.lacking(), change));
        }
    }
    let mut pairs = Vec::new();
    for mut alike in by_likeness.into_values() {
        alike.sort_unstable();
        for &(lacking, change) in &alike {
            let fuller = alike.iter().take(NEAREST).take_while(|(other, _)| *other < lacking);
            pairs.extend(fuller.map(|(_, fuller)| [*fuller, change]));
        }
    }
    pairs.into_iter().sorted_unstable().dedup().map(|pair| LookAlikes::new(Doubt::Unnamed, pair)).collect()
}

/// One resource's snapshots, by modified time and then by arrival.
struct Timeline<'a> {
    snapshots: Vec<Snapshot<'a>>,
    /// Each delivery's place in `snapshots`.
    places: HashMap<usize, usize>,
}

struct Snapshot<'a> {
    d: &'a Fingerprint,
    /// It was held up or sent again, so its arrival does not say when it was first sent.
    late: bool,
}

impl Snapshot<'_> {
    /// Whether this state is surely older than `next`, which is later on the timeline, whatever evidence may be added.
    fn surely_precedes(&self, next: &Snapshot) -> bool {
        // Two files' records of one second are in the order in which the files were read, which proves nothing.
        let tied = self.d.arrival.is_some() && self.d.order == next.d.order && self.d.place.file != next.d.place.file;
        self.d.modified < next.d.modified || !(next.late || tied || self.d.other_registration(next.d))
    }
}

impl<'a> Timeline<'a> {
    fn of(deliveries: &'a [Fingerprint], changes: &[Change]) -> Timeline<'a> {
        let (mut newest, mut first_with_id, mut requests) =
            (HashMap::default(), HashMap::default(), HashMap::default());
        let members =
            changes.iter().flat_map(Change::members).filter(|at| deliveries[*at].sameness == Sameness::Snapshot);
        let by_arrival = members.sorted_unstable().map(|at| {
            let d = &deliveries[at];
            let webhook = (&d.topic, &d.registration);
            let newest = newest.entry(webhook).or_insert(d.modified);
            *newest = d.modified.max(*newest);
            // WooCommerce gives one delivery id to all that a webhook sends in one second, so an id that was first seen
            // much earlier marks a resend.
            let first: &Fingerprint = first_with_id.entry((webhook, &d.delivery)).or_insert(d);
            let id_is_old = d.delivery.is_some() && first.gap(d).is_some_and(|gap| gap > 2 * SECOND);
            let identical = requests.insert((webhook, &d.delivery, d.content, d.modified), d);
            let may_be_resent = identical.is_some_and(|earlier| earlier.gap(d).is_none_or(|gap| gap > 2 * SECOND));
            (at, Snapshot { d, late: id_is_old || may_be_resent || d.ambiguous || d.modified < *newest })
        });
        let (places, snapshots): (Vec<_>, _) = by_arrival.sorted_by_key(|(_, snapshot)| snapshot.d.modified).unzip();
        Timeline { snapshots, places: places.into_iter().zip(0..).collect() }
    }

    /// Whether two deliveries of equal content, each given with its change, surely show that the resource was in that
    /// state twice.
    fn are_apart(&self, a: (usize, &Change), b: (usize, &Change)) -> bool {
        let ((early, change), (late, _)) = if a.0 < b.0 { (a, b) } else { (b, a) };
        let [first, second] = [early, late].map(|at| &self.snapshots[self.places[&at]]);
        // A deletion has no modified time, and the restore between two deletions comes through another webhook. So no
        // state between them is needed as proof.
        if first.d.is_toggle() {
            return !second.late;
        }
        // The other copies of the earlier change count as proof only if the later delivery came long after, since
        // grouping may have paired deliveries of about the same time wrongly.
        let long_after = !first.late && !second.late && first.d.gap(second.d).is_some_and(|gap| gap > MINUTE);
        self.has_state_between(early, late)
            || (long_after && change.members().take(COPIES).any(|copy| self.has_state_between(copy, late)))
    }

    /// Whether the resource was surely in another state between these two deliveries.
    fn has_state_between(&self, a: usize, b: usize) -> bool {
        /// At most this many of the states between them are tried.
        const SEARCH: usize = 256;
        let (a, b) = (self.places[&a], self.places[&b]);
        let [first, between @ .., last] = &self.snapshots[a.min(b)..=a.max(b)] else { return false };
        let is_other = |other: &&Snapshot| other.d.content != first.d.content && other.d.topic == first.d.topic;
        let mut others = between.iter().filter(is_other).take(SEARCH);
        others.any(|other| first.surely_precedes(other) && other.surely_precedes(last))
    }
}
