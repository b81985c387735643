//! Tells the changes of one resource apart, for a provider that sends its whole state at each save, with no event id.
//!
//! This takes the likeliest reading of the evidence. `doubts` says where another is possible.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Fingerprint;

use super::fingerprint::quick_hash;
use crate::time::MINUTE;

/// How many changes of equal content and modified time a copy is compared with.
const SEARCH: usize = 64;
/// How many of the webhooks that carried a change are searched for one that is ahead.
const WEBHOOKS: usize = 16;

#[derive(Default)]
pub struct SnapshotGrouper<'a> {
    /// By topic: the newest change, and its first delivery.
    newest: HashMap<u64, (usize, &'a Fingerprint)>,
    /// By topic, content and modified time: the changes that have such deliveries, oldest first.
    alike: HashMap<u64, Vec<CopyCounts<'a>>>,
    /// By topic and webhook: the newest change that the webhook has sent, and the delivery that carried it.
    last_sent: HashMap<u64, (usize, &'a Fingerprint)>,
    /// By registration, delivery id and content: the change of the last such request.
    requests: HashMap<u64, usize>,
    /// The newest change on a topic that undoes another, such as a deletion.
    toggled: Option<usize>,
}

/// One change's deliveries of one modified time, counted by registration.
struct CopyCounts<'a> {
    change: usize,
    /// The first few registrations, each with its last delivery.
    webhooks: SmallVec<[(&'a Fingerprint, u32); 2]>,
    /// The counts of the registrations that `webhooks` has no room for, by a hash of each.
    others: HashMap<u64, u32>,
}

impl<'a> CopyCounts<'a> {
    fn count(&self, d: &Fingerprint, webhook: u64) -> u32 {
        let same = self.webhooks.iter().filter(|(other, _)| !other.other_registration(d));
        same.map(|(_, count)| count).chain(self.others.get(&webhook)).sum()
    }

    /// Whether another registration has sent a copy that this one has yet to send.
    fn awaits(&self, d: &Fingerprint, webhook: u64) -> bool {
        let own = self.count(d, webhook);
        self.webhooks.iter().any(|(other, count)| *count > own && other.gap(d).is_none_or(|gap| gap <= MINUTE))
    }

    fn add(&mut self, d: &'a Fingerprint, webhook: u64) {
        if let Some(own) = self.webhooks.iter_mut().find(|(other, _)| !other.other_registration(d)) {
            *own = (d, own.1 + 1);
        } else if self.webhooks.len() < WEBHOOKS {
            self.webhooks.push((d, 1));
        } else {
            *self.others.entry(webhook).or_default() += 1;
        }
    }
}

impl<'a> SnapshotGrouper<'a> {
    pub fn clear(&mut self) {
        reset(&mut self.newest);
        reset(&mut self.alike);
        reset(&mut self.last_sent);
        reset(&mut self.requests);
        self.toggled = None;
    }

    /// Returns the earlier change that `d` belongs to. `None` means that it begins a new one, which gets the index
    /// `next`. Call it with the deliveries in order of modified time, and then of arrival.
    pub fn place(&mut self, d: &'a Fingerprint, next: usize) -> Option<usize> {
        let topic = quick_hash(&d.topic);
        let webhook =
            quick_hash((topic, &d.registration, if d.registration.is_none() { Some(&d.receiver) } else { None }));
        let request = quick_hash((webhook, &d.delivery, d.content, d.modified));
        let alike = self.alike.entry(quick_hash((topic, d.content, d.modified))).or_default();
        let last_sent = self.last_sent.get(&webhook).copied();
        let is_toggle = d.is_toggle();
        let was_undone = |change: usize| is_toggle && self.toggled > Some(change);

        // First, it may be one webhook's copy of a change that another has sent. A webhook sends in order, so the
        // changes from its last one on are tried before those that it skipped.
        let (behind, ahead) =
            alike.split_at(alike.partition_point(|copies| Some(copies.change) < last_sent.map(|(change, _)| change)));
        let overtaken = behind.iter().rev().take(SEARCH).filter(|copies| copies.count(d, webhook) == 0);
        let twin = ahead.iter().take(SEARCH).chain(overtaken).find(|copies| copies.awaits(d, webhook));
        // Second, it may be a save that changed nothing.
        let unchanged = || {
            let (change, first) = *self.newest.get(&topic)?;
            if first.content == d.content && !was_undone(change) { Some(change) } else { None }
        };
        // Third, it may be an earlier request that was sent again.
        let resent = || {
            let change = *self.requests.get(&request)?;
            // A newer change under the same delivery id came in between, so this is a return to that state within one
            // second, and no resend.
            let came_between = last_sent.is_some_and(|(newer, other)| newer > change && other.delivery == d.delivery);
            if came_between || was_undone(change) { None } else { Some(change) }
        };
        let joined = twin.map(|copies| copies.change).or_else(unchanged).or_else(resent);

        let change = joined.unwrap_or(next);
        if joined.is_none() {
            self.newest.insert(topic, (change, d));
            if is_toggle {
                self.toggled = Some(change);
            }
        }
        let at = alike.binary_search_by_key(&change, |copies| copies.change).unwrap_or_else(|at| {
            alike.insert(at, CopyCounts { change, webhooks: SmallVec::new(), others: HashMap::default() });
            at
        });
        alike[at].add(d, webhook);
        if last_sent.is_none_or(|(newest, last)| newest < change || (newest == change && last.delivery.is_none())) {
            self.last_sent.insert(webhook, (change, d));
        }
        self.requests.insert(request, change);
        joined
    }
}

/// Empties a map for the next resource. After one busy resource, clearing in place would be slow.
pub(super) fn reset<K, V>(map: &mut HashMap<K, V>) {
    if map.capacity() > 64 {
        *map = HashMap::default();
    }
    map.clear();
}
