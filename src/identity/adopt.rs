//! Fills in a delivery's missing source, topic or resource from similar deliveries, where those all agree on it.

use foldhash::{HashMap, HashSet};

use super::fingerprint::quick_hash;
use super::{Fingerprint, Role, Sameness};
use crate::provider::Verdict;

/// One measure of likeness: deliveries with equal hashes are alike. `None` for a delivery that it does not apply to.
type LikenessHash = fn(&Fingerprint) -> Option<u64>;

const EVENT: LikenessHash =
    |d| if matches!(d.sameness, Sameness::Event(_)) { Some(quick_hash(d.sameness)) } else { None };
const CONTENT: LikenessHash =
    |d| if d.body.is_whole() && EVENT(d).is_none() { Some(quick_hash((d.content, d.modified))) } else { None };
const REGISTRATION: LikenessHash =
    |d| if d.provider.snapshots.is_some() { Some(quick_hash((d.registration.as_ref()?, d.shop()))) } else { None };
const RESOURCE: LikenessHash =
    |d| if d.sameness == Sameness::Snapshot { d.resource.as_ref().map(quick_hash) } else { None };
const RECEIVER: LikenessHash = |d| Some(quick_hash(&d.receiver));
const PROVIDER: LikenessHash = |_| Some(0);

/// Something that a delivery may lack, such as its topic, and how to fill it in.
struct MissingField {
    /// Whether a delivery lacks it.
    is_missing: fn(&Fingerprint) -> bool,
    /// A hash of the value in a delivery that has it, to tell whether such deliveries agree.
    value: fn(&Fingerprint) -> Option<u64>,
    /// Copies the value from the second delivery to the first.
    fill: fn(&mut Fingerprint, &Fingerprint),
    /// Where to look for the value, the closest likeness first. The first that finds any delivery with it decides.
    relatives: &'static [LikenessHash],
}

/// Whether the deliveries that are alike agree on the value. `first` is the index of the one to copy it from.
enum Donors {
    Agree { value: u64, first: usize },
    Disagree,
}

const MISSING_FIELDS: [MissingField; 3] = [
    // An event with no body has only its id. A copy with the body gives its resource, and the rest.
    MissingField {
        is_missing: |d| !d.body.is_whole() && EVENT(d).is_some() && d.resource.is_none(),
        value: |d| {
            if !d.body.is_whole() {
                return None;
            }
            Some(quick_hash((d.shop(), d.test, &d.topic, &d.resource, d.distinguishing_content())))
        },
        fill: |d, from| {
            let narrower = |own: &str| from.topic.as_ref().is_none_or(|topic| topic.starts_with(own));
            if d.topic.as_deref().is_none_or(narrower) {
                (d.topic, d.kind, d.resource) = (from.topic.clone(), from.kind.clone(), from.resource.clone());
                (d.source, d.test, d.modified) = (from.source.clone(), from.test, from.modified);
                d.content = from.distinguishing_content().unwrap_or(d.content);
            }
        },
        relatives: &[
            |d| Some(quick_hash((EVENT(d)?, &d.topic, d.delivery.as_ref()?))),
            |d| EVENT(d).map(|event| quick_hash((event, &d.topic))),
            EVENT,
        ],
    },
    MissingField {
        is_missing: Fingerprint::lacks_source,
        value: |d| d.shop().map(quick_hash),
        fill: |d, from| d.source = from.source.clone(),
        relatives: &[EVENT, RECEIVER, PROVIDER],
    },
    MissingField {
        is_missing: Fingerprint::lacks_topic,
        value: |d| d.topic.as_ref().map(quick_hash),
        fill: |d, from| (d.topic, d.kind) = (from.topic.clone(), from.kind.clone()),
        relatives: &[EVENT, REGISTRATION, CONTENT, RESOURCE],
    },
];

/// Fills in what it can, and returns the indexes of the deliveries that it cannot because similar ones disagree. A
/// delivery that is filled in loses its ruling, since the rules judged it without that value.
pub fn adopt(deliveries: &mut [Fingerprint]) -> HashSet<usize> {
    let mut undecided = HashSet::default();
    for field in &MISSING_FIELDS {
        let mut open: Vec<usize> = (0..deliveries.len()).filter(|at| (field.is_missing)(&deliveries[*at])).collect();
        for likeness in field.relatives {
            if open.is_empty() {
                break;
            }
            let key = |d: &Fingerprint| likeness(d).map(|like| quick_hash((&d.provider.name, like)));
            let mut fitting: HashMap<u64, Donors> = HashMap::default();
            let donors = deliveries
                .iter()
                .enumerate()
                .filter(|(_, d)| d.role == Role::Event && d.signature.verdict != Verdict::Invalid);
            for (at, donor) in donors {
                if let (Some(key), Some(value)) = (key(donor), (field.value)(donor)) {
                    let donors = fitting.entry(key).or_insert(Donors::Agree { value, first: at });
                    if matches!(donors, Donors::Agree { value: agreed, .. } if *agreed != value) {
                        *donors = Donors::Disagree;
                    }
                }
            }
            open.retain(|&at| match key(&deliveries[at]).and_then(|key| fitting.get(&key)) {
                Some(Donors::Agree { first, .. }) => {
                    let donor = deliveries[*first].clone();
                    (field.fill)(&mut deliveries[at], &donor);
                    deliveries[at].ruling = None;
                    false
                }
                Some(Donors::Disagree) => {
                    undecided.insert(at);
                    false
                }
                None => true,
            });
        }
    }
    undecided
}
