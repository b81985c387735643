//! Log entries that have no body: which pulled state stands for one, and what is missing for the rest.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::delivery::Text;
use crate::identity::{Evidence, Fingerprint};
use crate::provider::{Provider, Providers};
use crate::time::Time;

/// For each entry that a pulled state stands for, the index of that state, among those that `may_stand` accepts.
///
/// The entry must be known to be about the state's resource and topic, and the state must have been pulled after it.
/// That a pull covers an entry's time is not enough, since it misses what was deleted for good, and changes that leave
/// the modified time alone.
pub(super) fn stand_ins(evidence: &Evidence, may_stand: impl Fn(usize) -> bool) -> HashMap<usize, usize> {
    let deliveries = || evidence.deliveries.iter().enumerate();
    let entries = deliveries().filter(|(_, d)| d.is_opaque() && d.resource.is_some()).collect_vec();
    if entries.is_empty() {
        return HashMap::default();
    }
    let subject = |d: &Fingerprint| (d.scope(), d.topic.clone(), d.resource.clone());
    // The evidence has states in the order in which they were pulled, so the last one is kept.
    let states = deliveries().filter(|(at, d)| d.is_state() && may_stand(*at));
    let latest: HashMap<_, _> = states.map(|(at, d)| (subject(d), at)).collect();
    let stand_in = |(at, entry): (usize, &Fingerprint)| {
        let state = *latest.get(&subject(entry))?;
        if evidence.deliveries[state].order >= entry.at()? { Some((at, state)) } else { None }
    };
    entries.into_iter().filter_map(stand_in).collect()
}

/// What is missing before a pulled record can be sent in place of a bodiless entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lack {
    Pull,
    /// There is a pull, and the rows that this query gives would tie the entry to it.
    Queue(&'static str),
    /// There is a pull, and nothing in it is known to be the entry's change.
    Match,
}

/// One provider's bodiless entries that are left unsent for the same reason.
pub struct Bodiless {
    pub provider: &'static Provider,
    pub lack: Lack,
    pub deliveries: usize,
    pub resources: Vec<Text>,
    pub period: Option<(Time, Time)>,
}

pub(super) fn group(evidence: &Evidence, entries: Vec<&Fingerprint>) -> Vec<Bodiless> {
    if entries.is_empty() {
        return Vec::new();
    }
    let pulled: HashSet<_> = evidence.deliveries.iter().filter(|d| d.is_pulled()).map(|d| &d.provider.name).collect();
    let has_queue = evidence.deliveries.iter().any(|d| d.is_opaque() && d.resource.is_some());
    let lack = |d: &Fingerprint| {
        let has_pull = pulled.contains(&d.provider.name) || (d.provider == Providers::unknown() && !pulled.is_empty());
        if !has_pull {
            return Lack::Pull;
        }
        match &d.provider.sending.queue_query {
            Some(query) if d.resource.is_none() && !has_queue => Lack::Queue(query),
            _ => Lack::Match,
        }
    };
    let groups = entries.into_iter().into_group_map_by(|d| (lack(d), &d.provider.name)).into_iter();
    let describe = |((lack, _), entries): (_, Vec<&Fingerprint>)| Bodiless {
        provider: entries[0].provider,
        lack,
        deliveries: entries.len(),
        resources: entries.iter().filter_map(|d| d.resource.clone()).unique().collect(),
        period: entries.iter().filter_map(|d| d.at()).minmax().into_option(),
    };
    groups.sorted_by_key(|(key, _)| *key).map(describe).collect()
}
