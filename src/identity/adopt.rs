//! Evidence that lacks the source or the topic adopts the only one that fits.

use foldhash::{HashMap, HashSet};

use super::fingerprint::quick_hash;
use super::{Fingerprint, Role, Sameness};
use crate::provider::Verdict;

/// One way of finding a delivery's relatives.
type Likeness = fn(&Fingerprint) -> Option<u64>;

const EVENT: Likeness = |d| matches!(d.sameness, Sameness::Event(_)).then(|| quick_hash(d.sameness));
const CONTENT: Likeness = |d| (d.body.is_whole() && EVENT(d).is_none()).then(|| quick_hash((d.content, d.modified)));
const REGISTRATION: Likeness =
    |d| d.registration.as_ref().filter(|_| d.provider.snapshots.is_some()).map(|id| quick_hash((id, d.shop())));
const RESOURCE: Likeness = |d| d.resource.as_ref().filter(|_| d.sameness == Sameness::Snapshot).map(quick_hash);
const RECEIVER: Likeness = |d| Some(quick_hash(&d.receiver));
const PROVIDER: Likeness = |_| Some(0);

struct Gap {
    has: fn(&Fingerprint) -> bool,
    /// What would fill it, in a delivery that has no such gap.
    value: fn(&Fingerprint) -> Option<u64>,
    fill: fn(&mut Fingerprint, &Fingerprint),
    /// Closest first. The first that finds any relative decides.
    relatives: &'static [Likeness],
}

const GAPS: [Gap; 3] = [
    // Without its body, an event has only its id.
    Gap {
        has: |d| !d.body.is_whole() && EVENT(d).is_some() && d.resource.is_none(),
        value: |d| {
            d.body.is_whole().then(|| quick_hash((d.shop(), d.test, &d.topic, &d.resource, d.telling_content())))
        },
        fill: |d, from| {
            let narrower =
                |own: &crate::delivery::Text| from.topic.as_ref().is_none_or(|topic| topic.starts_with(own.as_str()));
            if d.topic.as_ref().is_none_or(narrower) {
                (d.topic, d.kind, d.resource) = (from.topic.clone(), from.kind.clone(), from.resource.clone());
                (d.source, d.test, d.modified) = (from.source.clone(), from.test, from.modified);
                d.content = from.telling_content().unwrap_or(d.content);
            }
        },
        relatives: &[
            |d| Some(quick_hash((EVENT(d)?, &d.topic, d.delivery.as_ref()?))),
            |d| EVENT(d).map(|event| quick_hash((event, &d.topic))),
            EVENT,
        ],
    },
    Gap {
        has: Fingerprint::lacks_source,
        value: |d| d.shop().map(quick_hash),
        fill: |d, from| d.source = from.source.clone(),
        relatives: &[EVENT, RECEIVER, PROVIDER],
    },
    Gap {
        has: Fingerprint::lacks_topic,
        value: |d| d.topic.as_ref().map(quick_hash),
        fill: |d, from| (d.topic, d.kind) = (from.topic.clone(), from.kind.clone()),
        relatives: &[EVENT, REGISTRATION, CONTENT, RESOURCE],
    },
];

/// Returns the deliveries that several would fit. One that adopts loses its ruling, which was made
/// without the fact.
pub fn adopt(deliveries: &mut [Fingerprint]) -> HashSet<usize> {
    let mut undecided = HashSet::default();
    for gap in &GAPS {
        let mut open: Vec<usize> = (0..deliveries.len()).filter(|at| (gap.has)(&deliveries[*at])).collect();
        for likeness in gap.relatives {
            if open.is_empty() {
                break;
            }
            let key = |d: &Fingerprint| likeness(d).map(|like| quick_hash((&d.provider.name, like)));
            let mut fitting: HashMap<u64, Option<(u64, usize)>> = HashMap::default();
            let donors = deliveries
                .iter()
                .enumerate()
                .filter(|(_, d)| d.role == Role::Event && d.signature.verdict != Verdict::Invalid);
            for (at, donor) in donors {
                if let (Some(key), Some(value)) = (key(donor), (gap.value)(donor)) {
                    fitting.entry(key).or_insert(Some((value, at))).take_if(|(first, _)| *first != value);
                }
            }
            open.retain(|&at| match key(&deliveries[at]).and_then(|key| fitting.get(&key)) {
                Some(Some((_, donor))) => {
                    let donor = deliveries[*donor].clone();
                    (gap.fill)(&mut deliveries[at], &donor);
                    deliveries[at].ruling = None;
                    false
                }
                Some(None) => {
                    undecided.insert(at);
                    false
                }
                None => true,
            });
        }
    }
    undecided
}
