//! What a way of deduplicating would have done to the evidence, at each receiver.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::Case;
use crate::delivery::{Failure, Text};
use crate::identity::{Fingerprint, KeyTemplate};
use crate::receiver::Receiver;

pub struct Trial<'a> {
    pub key: KeyTemplate,
    /// How long the receiver remembers a key.
    pub ttl: Option<Duration>,
    pub receivers: BTreeMap<&'a Receiver, Score>,
}

#[derive(Clone, Copy, Default)]
pub struct Score {
    pub repeats_passed: usize,
    pub changes_dropped: usize,
    /// Deliveries that lack a field of the key, and so are never stopped.
    pub without_key: usize,
    /// Deliveries taken as stopped, although no times show whether the key had expired.
    pub without_time: usize,
    /// A repeat that passed, after the delivery that it repeats.
    pub repeat: Option<(u32, u32)>,
    /// A real change that was dropped, after the delivery that took its key.
    pub dropped: Option<(u32, u32)>,
}

impl Trial<'_> {
    pub fn total(&self) -> Score {
        self.receivers.values().fold(Score::default(), |sum, score| Score {
            repeats_passed: sum.repeats_passed + score.repeats_passed,
            changes_dropped: sum.changes_dropped + score.changes_dropped,
            without_key: sum.without_key + score.without_key,
            without_time: sum.without_time + score.without_time,
            repeat: sum.repeat.or(score.repeat),
            dropped: sum.dropped.or(score.dropped),
        })
    }

    pub fn passes(&self) -> bool {
        let total = self.total();
        total.repeats_passed + total.changes_dropped + total.without_key + total.without_time == 0
    }
}

/// The deliveries that reached a receiver, each with the operation that it is of.
pub struct Trials<'a> {
    pub arrivals: Vec<(&'a Fingerprint, usize)>,
    /// Deliveries whose change is not known, and which are left out.
    pub unjudged: usize,
    pub repeats: usize,
    /// Some resource changed more than once, so a key could be caught dropping a change.
    pub has_updates: bool,
}

impl<'a> Trials<'a> {
    pub fn new(case: &Case<'a>) -> Trials<'a> {
        let evidence = case.evidence;
        let mut operation_of: Vec<usize> = (0..evidence.changes.len()).collect();
        for operation in evidence.declared_operations() {
            operation.changes.iter().for_each(|change| operation_of[*change] = operation.changes[0]);
        }
        let arrived =
            case.deliveries().filter(|(_, d)| !d.is_listed() && d.answer.failure != Some(Failure::Unreachable));
        let (judged, unjudged): (Vec<_>, Vec<_>) = arrived
            .filter_map(|(at, d)| Some((d, evidence.change_of(at)?)))
            .partition(|(_, change)| evidence.is_countable(*change));
        let arrivals: Vec<_> = judged.into_iter().map(|(d, change)| (d, operation_of[change])).collect();
        let distinct = arrivals.iter().map(|(d, operation)| (&d.receiver, operation)).collect::<HashSet<_>>().len();
        let has_updates = evidence.histories.iter().any(|history| history.len() > 1);
        Trials { repeats: arrivals.len() - distinct, arrivals, unjudged: unjudged.len(), has_updates }
    }

    /// The best key that lets no repeat through and drops no change. Keys that are known to fail elsewhere, such as the
    /// id of a resource or of a delivery, count only if this evidence could have caught them out.
    pub fn recommend<'t>(&self, trials: &'t [Trial<'a>]) -> Option<&'t Trial<'a>> {
        let tested = |trial: &&Trial| match trial.key.to_string().as_str() {
            // With an expiry, it passes only by how the changes happen to be spaced.
            "{resource}" => self.has_updates && trial.ttl.is_none(),
            "{delivery}" | "{body_sha256}" => self.has_updates && self.repeats > 0,
            _ => true,
        };
        let passing = trials.iter().filter(|trial| trial.passes() && !self.arrivals.is_empty()).filter(tested);
        // An event id first, then the user's own keys, which come last; and no expiry if possible.
        passing.max_by_key(|trial| (trial.ttl.is_none(), trial.key.to_string() == "{event}"))
    }

    /// Plays the arrivals through a receiver that dedupes on `key`. `keys` has its value for each arrival. As with
    /// Redis SETNX, a repeat does not renew a key.
    pub fn run(&self, key: KeyTemplate, ttl: Option<Duration>, keys: impl Iterator<Item = Option<Text>>) -> Trial<'a> {
        let mut receivers = BTreeMap::<_, Score>::new();
        let (mut taken, mut passed) = (HashMap::<_, &Fingerprint>::default(), HashMap::default());
        let mut stopped = Vec::new();
        for (&(d, operation), key) in self.arrivals.iter().zip(keys) {
            let score = receivers.entry(&d.receiver).or_default();
            score.without_key += usize::from(key.is_none());
            if let Some(key) = key {
                let entry = taken.entry((&d.receiver, key));
                if let Entry::Occupied(occupied) = &entry
                    && let holder = occupied.get()
                    && ttl.zip(holder.gap(d)).is_none_or(|(ttl, gap)| gap < ttl)
                {
                    score.without_time += usize::from(ttl.is_some() && holder.gap(d).is_none());
                    stopped.push((d, operation, holder.n));
                    continue;
                }
                entry.insert_entry(d);
            }
            match passed.entry((&d.receiver, operation)) {
                Entry::Vacant(entry) => {
                    entry.insert(d);
                }
                Entry::Occupied(first) => {
                    score.repeats_passed += 1;
                    score.repeat.get_or_insert((first.get().n, d.n));
                }
            }
        }
        for (d, operation, holder) in stopped {
            if passed.insert((&d.receiver, operation), d).is_none() {
                let score = receivers.entry(&d.receiver).or_default();
                score.changes_dropped += 1;
                score.dropped.get_or_insert((holder, d.n));
            }
        }
        Trial { key, ttl, receivers }
    }
}
