//! Whether two records, of different captures, are of one request.

use crate::delivery::{Fidelity, Witness};
use crate::identity::fingerprint::quick_hash;
use crate::identity::{Fingerprint, Sameness};
use crate::provider::Verdict;
use crate::time::{MINUTE, SECOND, Time};
use foldhash::HashMap;
use itertools::Itertools;
use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

/// How far two clocks may disagree about records that only look alike.
pub const TOLERANCE: Duration = Duration::from_secs(5);
/// How many records on each side of a time are tried as its partner.
const NEIGHBOURS: usize = 16;

/// Records are paired in passes, each by something that both must share. The strongest comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PairingPass {
    Everything,
    SignatureAndDelivery,
    Signature,
    Event,
    Content,
}

impl PairingPass {
    pub const ALL: [PairingPass; 5] = [
        PairingPass::Everything,
        PairingPass::SignatureAndDelivery,
        PairingPass::Signature,
        PairingPass::Event,
        PairingPass::Content,
    ];

    pub fn key(self, record: &Fingerprint) -> Option<u64> {
        let digest = record.signature.digest;
        let shared = match (self, record.sameness) {
            (PairingPass::Everything, _) => {
                let ids = (&record.registration, &record.delivery, &record.event, &record.receiver);
                quick_hash((digest, ids, record.content, record.modified, record.at(), record.answer.duration))
            }
            (PairingPass::SignatureAndDelivery, _) => quick_hash((digest?, record.delivery.as_ref()?)),
            (PairingPass::Signature, _) => digest?,
            (PairingPass::Event, Sameness::Event(event)) => event,
            (PairingPass::Content, Sameness::Snapshot) => quick_hash((record.content, record.modified)),
            // An event's id and time may have been in headers that one record has lost.
            (PairingPass::Content, _) if record.body.is_whole() => record.content,
            _ => return None,
        };
        Some(quick_hash((self, &record.provider.name, shared)))
    }
}

/// The pairing of one new capture with all before it.
pub struct Round<'a> {
    old: &'a [Fingerprint],
    new: &'a [Fingerprint],
    /// For each new record, the old one that it was paired with.
    pub partners: Vec<Option<usize>>,
    /// The old records that have a partner.
    pub taken: foldhash::HashSet<usize>,
    /// Some pair has exactly the same time in both captures, so their clocks agree.
    same_clock: bool,
    /// How many microseconds the new capture's clock is ahead, if that is known.
    offset: Option<i64>,
    /// The new records that may or may not be of the same request as an old one.
    pub ambiguous: Vec<usize>,
    /// Snapshots by resource and delivery id, each with whether it is of the new capture. It is built on first use.
    by_delivery_id: Option<HashMap<u64, Vec<(&'a Fingerprint, bool)>>>,
}

impl<'a> Round<'a> {
    pub fn new(old: &'a [Fingerprint], new: &'a [Fingerprint], offset: Option<i64>) -> Round<'a> {
        let (partners, (taken, ambiguous)) = (vec![None; new.len()], Default::default());
        Round { old, new, partners, taken, same_clock: false, offset, ambiguous, by_delivery_id: None }
    }

    /// Pairs new and old records that share the key of this pass: first by the nearest time, then those with no time.
    pub fn pair(&mut self, pass: PairingPass, new: &[usize], old: &[usize]) {
        let (olds, news) = (self.old, self.new);
        let mut timed: BTreeSet<(Time, usize)> = old.iter().filter_map(|&at| Some((olds[at].at()?, at))).collect();
        // The limit widens in stages, so that a record with no true partner cannot take its neighbour's.
        for limit in [Duration::from_millis(100), 2 * SECOND, Duration::MAX] {
            for &at in new {
                let (Some(time), None) = (news[at].at(), self.partners[at]) else {
                    continue;
                };
                let around =
                    timed.range((time, 0)..).take(NEIGHBOURS).chain(timed.range(..(time, 0)).rev().take(NEIGHBOURS));
                let near = around
                    .copied()
                    .filter(|(other, _)| other.distance(time) <= limit)
                    .sorted_by_key(|(other, _)| other.distance(time));
                if let Some(found) = near.into_iter().find(|(_, other)| self.same_request(pass, *other, at)) {
                    timed.remove(&found);
                    self.join(found.1, at);
                }
            }
        }
        let new = new.iter().copied().filter(|at| self.partners[*at].is_none()).collect_vec();
        let mut old: BTreeSet<usize> = old.iter().copied().filter(|at| !self.taken.contains(at)).collect();
        // With no times to go by, equal content pairs off only if both sides have equally many.
        let decidable = pass <= PairingPass::Signature || new.len() == old.len();
        for at in new {
            let untimed = |other: &usize| olds[*other].arrival.is_none() || news[at].arrival.is_none();
            let found = old
                .iter()
                .copied()
                .take(4 * NEIGHBOURS)
                .filter(untimed)
                .find(|other| facts_agree(pass, &olds[*other], &news[at]));
            match found {
                Some(other) if may_be_two(&olds[other], &news[at]) => self.ambiguous.push(at),
                Some(other) if decidable || either_is_listed(&olds[other], &news[at]) => {
                    old.remove(&other);
                    self.join(other, at);
                }
                Some(_) => self.ambiguous.push(at),
                None => {}
            }
        }
    }

    fn join(&mut self, old: usize, new: usize) {
        self.same_clock |= self.new[new].gap(&self.old[old]) == Some(Duration::ZERO);
        self.partners[new] = Some(old);
        self.taken.insert(old);
    }

    /// Whether two timed records are of one request. Where that cannot be told, it marks the new one as ambiguous.
    fn same_request(&mut self, pass: PairingPass, old: usize, at: usize) -> bool {
        let (old, new) = (&self.old[old], &self.new[at]);
        let gap = new.gap(old).unwrap_or_default();
        if !facts_agree(pass, old, new) {
            return false;
        }
        if pass == PairingPass::Everything || either_is_listed(old, new) {
            return true;
        }
        let durations = [old, new].map(|record| record.answer.duration);
        // A sender writes each request to its log once, so two of its records are of one request only if they are
        // copies of one entry.
        if (old.witness, new.witness) == (Witness::Sender, Witness::Sender) {
            return gap.is_zero() && (durations[0] == durations[1] || durations.contains(&None));
        }
        let blur =
            [old, new].iter().filter_map(|record| Some(record.arrival?.resolution.step())).max().unwrap_or_default();
        let tolerance = TOLERANCE + blur + durations.into_iter().flatten().max().unwrap_or_default();
        let corrected =
            self.offset.zip(new.at()).zip(old.at()).map(|((offset, new), old)| Time(new.0 - offset).distance(old));
        if gap > tolerance && corrected.is_none_or(|gap| gap > tolerance) {
            // A gap this large is put down to a wrong clock only for a signed request that both sender and receiver
            // logged. Between two logs of the same side, it may as well be a resend.
            let answers_differ =
                old.answer.is_known() && new.answer.is_known() && old.answer.status != new.answer.status;
            let signed = pass <= PairingPass::Signature;
            if answers_differ || !signed || old.witness == new.witness || self.offset.is_some() {
                // The gap is about a whole number of half hours, as between two time zones.
                let other_zone =
                    gap < 15 * 60 * MINUTE && (gap + TOLERANCE).as_secs() % 1_800 <= 2 * TOLERANCE.as_secs();
                let in_doubt = (signed || other_zone) && !answers_differ && !self.same_clock && self.offset.is_none();
                if in_doubt {
                    self.ambiguous.push(at);
                }
                return false;
            }
        }
        let parted = old.witness == new.witness && !gap.is_zero() && self.changed_between(old, new);
        if parted && !self.same_clock {
            self.ambiguous.push(at);
        }
        !parted
    }

    /// Whether another state of the resource came between two identical requests. States A, B and A within one second
    /// make such requests, and only B shows that they are two.
    fn changed_between(&mut self, old: &Fingerprint, new: &Fingerprint) -> bool {
        let key = |record: &Fingerprint| quick_hash((&record.resource, &record.delivery));
        if old.sameness != Sameness::Snapshot {
            return false;
        }
        let all = self.old.iter().map(|record| (record, false)).chain(self.new.iter().map(|record| (record, true)));
        let by_delivery_id = self.by_delivery_id.get_or_insert_with(|| {
            let mut by_delivery_id = HashMap::<_, Vec<_>>::default();
            all.filter(|(record, _)| record.sameness == Sameness::Snapshot)
                .for_each(|entry| by_delivery_id.entry(key(entry.0)).or_default().push(entry));
            by_delivery_id
        });
        let others = by_delivery_id
            .get(&key(old))
            .into_iter()
            .flatten()
            .take(256)
            .filter(|(other, _)| other.content != old.content);
        let (early, late) = (old.at().min(new.at()), old.at().max(new.at()));
        others.clone().filter(|(other, _)| early < other.at() && other.at() < late).any(|(between, is_new)| {
            // If the other capture has B too, on the same side of its A, then there is one A and the clocks merely
            // differ.
            let (own, opposite) = if *is_new { (new, old) } else { (old, new) };
            !others.clone().any(|(twin, twin_is_new)| {
                twin_is_new != is_new
                    && twin.content == between.content
                    && (twin.at() < opposite.at()) == (between.at() < own.at())
            })
        })
    }
}

/// Whether two requests with no id and no time come from different files, and so may be two, as they would be if both
/// files were read together. A path that ends in the other names the same file.
fn may_be_two(a: &Fingerprint, b: &Fingerprint) -> bool {
    let is_bare = |d: &Fingerprint| d.sameness == Sameness::Request(None) && d.arrival.is_none();
    let [first, second] = [a, b].map(|d| Path::new(d.place.file.trim_start_matches("./")));
    is_bare(a) && is_bare(b) && !first.ends_with(second) && !second.ends_with(first)
}

fn either_is_listed(a: &Fingerprint, b: &Fingerprint) -> bool {
    a.is_listed() || b.is_listed()
}

/// Whether nothing that both records state contradicts their being of one request.
fn facts_agree(pass: PairingPass, a: &Fingerprint, b: &Fingerprint) -> bool {
    fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
        a.is_none() || b.is_none() || a == b
    }
    if (a.must_keep_witness() || b.must_keep_witness()) && (a.witness != b.witness || a.receiver != b.receiver) {
        return false;
    }
    let exact = |record: &Fingerprint| if record.body == Fidelity::Exact { record.body_hash } else { None };
    let whole = a.body.is_whole() && b.body.is_whole();
    let hop = |record: &Fingerprint| !record.receiver.is_public();
    let named = a.registration.is_some() && b.registration.is_some();
    let receivers = a.receiver == b.receiver
        || a.receiver.may_be(&b.receiver)
        || b.receiver.may_be(&a.receiver)
        || ((hop(a) || hop(b)) && (named || pass <= PairingPass::Signature));
    let forged = [a, b].iter().any(|record| record.signature.verdict == Verdict::Invalid);
    let event = |record: &Fingerprint| if let Sameness::Event(id) = record.sameness { Some(id) } else { None };
    // For requests with no id, different answers show two requests. Statuses from 499 up do not count, since a proxy
    // that gives up writes its own.
    let answer = |record: &Fingerprint| record.answer.status.filter(|status| *status < 499);
    (a.sameness != Sameness::Request(None) || b.sameness != a.sameness || agree(answer(a), answer(b)))
        && agree(a.signature.digest, b.signature.digest)
        && agree(a.delivery.as_ref(), b.delivery.as_ref())
        && agree(a.registration.as_ref(), b.registration.as_ref())
        && agree(a.event.as_ref(), b.event.as_ref())
        && (pass != PairingPass::Content || (agree(a.modified, b.modified) && agree(event(a), event(b))))
        && agree(a.shop(), b.shop())
        && agree(a.resource.as_ref(), b.resource.as_ref())
        && agree(exact(a), exact(b))
        && (agree(a.topic.as_ref(), b.topic.as_ref()) || (!whole && a.event.is_some()))
        && receivers
        && (pass <= PairingPass::Signature || !forged)
}
