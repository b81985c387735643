//! Which deliveries are one change. Forensics, replay and `listen` all decide it here.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use foldhash::{HashMap, HashMapExt, HashSet};
use smallvec::{SmallVec, smallvec};

use super::fingerprint::quick_hash;
use super::snapshots::{SnapshotGrouper, reset};
use super::{Doubt, Fingerprint, Sameness};
use crate::parallel;
use crate::time::{MINUTE, Time};

/// About how many deliveries one thread groups at a time.
const PIECE: usize = 5000;

#[derive(Debug)]
pub struct Change {
    /// Indexes of its deliveries, oldest first.
    pub deliveries: SmallVec<[u32; 2]>,
    /// When it happened: its modified time, or that of the change before it.
    pub modified: Time,
    /// Why it may repeat an earlier change, or cannot be placed.
    pub doubt: Option<Doubt>,
    /// How many earlier changes of the resource would get the same default key. It is added to the key to keep them
    /// apart.
    pub occurrence: u32,
}

/// Where a change stands in its resource's history. "Older" always means this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub modified: Time,
    pub arrived: Time,
    /// Breaks ties: the delivery's row in the ledger, or else its number.
    pub written: i64,
}

impl Change {
    pub fn first(&self) -> usize {
        self.deliveries[0] as usize
    }

    pub fn members(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.deliveries.iter().map(|at| *at as usize)
    }
}

/// A delivery that is to be grouped. These sort by resource, then by modified time, then by arrival.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ungrouped {
    resource: u32,
    modified: Time,
    /// Its index among the deliveries.
    at: u32,
}

/// Compares deliveries by their resource. As a map's key, this reference takes a tenth of the room of the names.
struct ResourceOf<'a>(&'a Fingerprint);

impl ResourceOf<'_> {
    fn names(&self) -> impl Eq + Hash {
        let d = self.0;
        let subject = if d.resource.is_none() { Some(d.subject()) } else { None };
        (d.provider.name.as_str(), d.shop(), d.test, d.kind.as_deref(), d.resource.as_deref(), subject)
    }
}

impl PartialEq for ResourceOf<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.names() == other.names()
    }
}

impl Eq for ResourceOf<'_> {}

impl Hash for ResourceOf<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.names().hash(state);
    }
}

/// Groups the deliveries at `members`, which are in order of arrival. Returns the changes, and for
/// each resource the range of them that is its history, oldest first.
pub fn group(
    deliveries: &[Fingerprint],
    members: impl Iterator<Item = usize>,
    undecided: &HashSet<usize>,
) -> (Vec<Change>, Vec<Range<usize>>) {
    let mut numbers = HashMap::with_capacity(deliveries.len());
    let mut latest = Vec::new();
    let mut ordered: Vec<Ungrouped> = members
        .map(|at| {
            let d = &deliveries[at];
            let resource = *numbers.entry(ResourceOf(d)).or_insert(latest.len());
            if resource == latest.len() {
                latest.push(Time::default());
            }
            latest[resource] = latest[resource].max(d.modified.unwrap_or_default());
            // A delivery with no modified time, such as a deletion, goes after all that has arrived for its resource.
            Ungrouped { resource: resource as u32, modified: d.modified.unwrap_or(latest[resource]), at: at as u32 }
        })
        .collect();
    drop(numbers);
    ordered.sort_unstable();

    // Each thread gets whole resources.
    let mut pieces = Vec::new();
    let mut rest = &ordered[..];
    while !rest.is_empty() {
        let last = rest[rest.len().min(PIECE) - 1].resource;
        pieces.push(rest.split_off(..rest.partition_point(|member| member.resource <= last)).unwrap_or_default());
    }
    let (mut changes, mut histories) = (Vec::with_capacity(ordered.len()), Vec::new());
    for (own, ranges) in parallel::map(pieces, |piece| group_resources(deliveries, piece, undecided)) {
        histories.extend(ranges.into_iter().map(|range| range.start + changes.len()..range.end + changes.len()));
        changes.extend(own);
    }
    (changes, histories)
}

fn group_resources(
    deliveries: &[Fingerprint],
    ordered: &[Ungrouped],
    undecided: &HashSet<usize>,
) -> (Vec<Change>, Vec<Range<usize>>) {
    let (mut changes, mut histories) = (Vec::<Change>::with_capacity(ordered.len()), Vec::new());
    let doubt_about = |at: u32| if undecided.contains(&(at as usize)) { Some(Doubt::Scope) } else { None };
    let mut grouper = Grouper::default();
    for history in ordered.chunk_by(|a, b| a.resource == b.resource) {
        let start = changes.len();
        // Most resources have one delivery. It is a change without being looked at, which spares a cache miss.
        if let [Ungrouped { modified, at, .. }] = *history {
            let doubt = doubt_about(at);
            changes.push(Change { deliveries: smallvec![at], modified, doubt, occurrence: 0 });
            histories.push(start..start + 1);
            continue;
        }
        grouper.clear();
        for &Ungrouped { modified, at, .. } in history {
            let d = &deliveries[at as usize];
            match grouper.place(d, changes.len()) {
                Some(change) => changes[change].deliveries.push(at),
                None => {
                    let doubt = doubt_about(at);
                    let occurrence = grouper.count(d);
                    changes.push(Change { deliveries: smallvec![at], modified, doubt, occurrence });
                }
            }
        }
        histories.push(start..changes.len());
    }
    (changes, histories)
}

/// What is remembered while going through one resource's deliveries.
#[derive(Default)]
struct Grouper<'a> {
    /// Changes by a hash of the id that names them, such as an event id.
    named: HashMap<u64, usize>,
    /// For senders with neither event ids nor snapshots, by topic and content: the changes that another registration's
    /// copy could still join.
    requests: HashMap<u64, VecDeque<Paired<'a>>>,
    snapshots: SnapshotGrouper<'a>,
    occurrences: HashMap<u64, u32>,
}

/// Equal requests that have paired off as one change.
struct Paired<'a> {
    change: usize,
    first: &'a Fingerprint,
    /// The copies that name their registration. Those from a provider's list are left out, here and below.
    named: HashMap<&'a str, &'a Fingerprint>,
    /// The copies that name no registration.
    others: Vec<&'a Fingerprint>,
}

impl<'a> Paired<'a> {
    /// Whether `d` is a copy of this change: it came within a minute, through a registration that has not sent the
    /// change yet.
    fn awaits(&self, d: &Fingerprint) -> bool {
        let is_new = match d.registration.as_deref() {
            Some(id) => !self.named.contains_key(id),
            None => self.named.values().all(|copy| copy.other_registration(d)),
        };
        is_new
            && self.first.gap(d).is_none_or(|gap| gap <= MINUTE)
            && self.others.iter().all(|copy| copy.other_registration(d))
    }

    fn add(&mut self, d: &'a Fingerprint) {
        if d.is_listed() {
            return;
        }
        match d.registration.as_deref() {
            Some(id) => _ = self.named.insert(id, d),
            None => self.others.push(d),
        }
    }
}

impl<'a> Grouper<'a> {
    fn clear(&mut self) {
        reset(&mut self.named);
        reset(&mut self.requests);
        reset(&mut self.occurrences);
        self.snapshots.clear();
    }

    /// Counts the change that `d` begins, and returns how many earlier ones began with a delivery just like it.
    fn count(&mut self, d: &Fingerprint) -> u32 {
        let seen =
            self.occurrences.entry(quick_hash((&d.topic, d.sameness, d.content, d.modified, &d.delivery))).or_default();
        std::mem::replace(seen, *seen + 1)
    }

    /// Returns the earlier change that `d` belongs to. `None` means that it begins a new one, which gets the index
    /// `next`.
    fn place(&mut self, d: &'a Fingerprint, next: usize) -> Option<usize> {
        let name = match d.sameness {
            Sameness::Snapshot => return self.snapshots.place(d, next),
            Sameness::Event(id) | Sameness::Request(Some(id)) => Some(id),
            Sameness::Request(None) => None,
            // Without bodies, only an identical request is known to say the same.
            Sameness::Opaque => d.signature.digest.map(|digest| quick_hash((digest, &d.delivery, &d.registration))),
        };
        let topic = if d.provider.identity.change_spans_topics { None } else { d.topic.as_ref() };
        let name = name.map(|name| quick_hash((topic, name, d.distinguishing_content())));
        if let Some(change) = name.and_then(|name| self.named.get(&name)) {
            return Some(*change);
        }
        let joined = match d.sameness {
            Sameness::Request(_) => self.pair_off(d, next),
            _ => None,
        };
        if let Some(name) = name {
            self.named.insert(name, joined.unwrap_or(next));
        }
        joined
    }

    /// Equal bytes prove nothing, except that copies from different registrations pair off.
    fn pair_off(&mut self, d: &'a Fingerprint, next: usize) -> Option<usize> {
        const REMEMBERED: usize = 256;
        let earlier = self.requests.entry(quick_hash((&d.topic, d.content))).or_default();
        if let Some(partner) = earlier.iter_mut().find(|paired| paired.awaits(d)) {
            partner.add(d);
            return Some(partner.change);
        }
        if earlier.len() == REMEMBERED {
            earlier.pop_front();
        }
        let mut paired = Paired { change: next, first: d, named: HashMap::default(), others: Vec::new() };
        paired.add(d);
        earlier.push_back(paired);
        None
    }
}
