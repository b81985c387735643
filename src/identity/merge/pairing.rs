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

/// What two records must share, strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pass {
    Everything,
    SignatureAndDelivery,
    Signature,
    Event,
    Content,
}

impl Pass {
    pub const ALL: [Pass; 5] =
        [Pass::Everything, Pass::SignatureAndDelivery, Pass::Signature, Pass::Event, Pass::Content];

    pub fn key(self, record: &Fingerprint) -> Option<u64> {
        let digest = record.signature.digest;
        let shared = match (self, record.sameness) {
            (Pass::Everything, _) => {
                let ids = (&record.registration, &record.delivery, &record.event, &record.receiver);
                quick_hash((digest, ids, record.content, record.modified, record.at(), record.answer.duration))
            }
            (Pass::SignatureAndDelivery, _) => quick_hash((digest?, record.delivery.as_ref()?)),
            (Pass::Signature, _) => digest?,
            (Pass::Event, Sameness::Event(event)) => event,
            (Pass::Content, Sameness::Snapshot) => quick_hash((record.content, record.modified)),
            // An event's id and time may have been in headers that one record has lost.
            (Pass::Content, _) if record.body.is_whole() => record.content,
            _ => return None,
        };
        Some(quick_hash((self, &record.provider.name, shared)))
    }
}

/// The pairing of one new capture with all before it.
pub struct Round<'a> {
    old: &'a [Fingerprint],
    new: &'a [Fingerprint],
    pub partners: Vec<Option<usize>>,
    pub taken: foldhash::HashSet<usize>,
    /// Some request has the same time in both.
    same_clock: bool,
    offset: Option<i64>,
    pub ambiguous: Vec<usize>,
    /// Snapshots by resource and delivery id, each with whether it is of the new capture.
    seconds: Option<HashMap<u64, Vec<(&'a Fingerprint, bool)>>>,
}

impl<'a> Round<'a> {
    pub fn new(old: &'a [Fingerprint], new: &'a [Fingerprint], offset: Option<i64>) -> Round<'a> {
        let (partners, (taken, ambiguous)) = (vec![None; new.len()], Default::default());
        Round { old, new, partners, taken, same_clock: false, offset, ambiguous, seconds: None }
    }

    pub fn pair(&mut self, pass: Pass, new: &[usize], old: &[usize]) {
        let (olds, news) = (self.old, self.new);
        let mut timed: BTreeSet<(Time, usize)> = old.iter().filter_map(|&at| Some((olds[at].at()?, at))).collect();
        // The closest first, so that a record with no partner does not take its neighbour's.
        for limit in [Duration::from_millis(100), 2 * SECOND, Duration::MAX] {
            for &at in new {
                let Some(time) = news[at].at().filter(|_| self.partners[at].is_none()) else {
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
        let decidable = pass <= Pass::Signature || new.len() == old.len();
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
                Some(other) if decidable || is_listed(&olds[other], &news[at]) => {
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

    fn same_request(&mut self, pass: Pass, old: usize, at: usize) -> bool {
        let (old, new) = (&self.old[old], &self.new[at]);
        let gap = new.gap(old).unwrap_or_default();
        if !facts_agree(pass, old, new) {
            return false;
        }
        if pass == Pass::Everything || is_listed(old, new) {
            return true;
        }
        let durations = [old, new].map(|record| record.answer.duration);
        // A sender has one log, so two of its records are the same only if they read the same.
        if (old.witness, new.witness) == (Witness::Sender, Witness::Sender) {
            return gap.is_zero() && (durations[0] == durations[1] || durations.contains(&None));
        }
        let blur =
            [old, new].iter().filter_map(|record| Some(record.arrival?.resolution.step())).max().unwrap_or_default();
        let tolerance = TOLERANCE + blur + durations.into_iter().flatten().max().unwrap_or_default();
        let corrected =
            self.offset.zip(new.at()).zip(old.at()).map(|((offset, new), old)| Time(new.0 - offset).distance(old));
        if gap > tolerance && corrected.is_none_or(|gap| gap > tolerance) {
            // Far apart, two logs of one side show a resend as well as they show a wrong clock.
            let answers_differ =
                old.answer.is_known() && new.answer.is_known() && old.answer.status != new.answer.status;
            let signed = pass <= Pass::Signature;
            if answers_differ || !signed || old.witness == new.witness || self.offset.is_some() {
                let other_zone =
                    gap < 15 * 60 * MINUTE && (gap + TOLERANCE).as_secs() % 1_800 <= 2 * TOLERANCE.as_secs();
                let in_doubt = (signed || other_zone) && !answers_differ && !self.same_clock && self.offset.is_none();
                self.ambiguous.extend(in_doubt.then_some(at));
                return false;
            }
        }
        let parted = old.witness == new.witness && !gap.is_zero() && self.changed_between(old, new);
        self.ambiguous.extend((parted && !self.same_clock).then_some(at));
        !parted
    }

    /// A, B and A again within one second makes two identical requests, which B shows to be two.
    fn changed_between(&mut self, old: &Fingerprint, new: &Fingerprint) -> bool {
        let key = |record: &Fingerprint| quick_hash((&record.resource, &record.delivery));
        if old.sameness != Sameness::Snapshot {
            return false;
        }
        let all = self.old.iter().map(|record| (record, false)).chain(self.new.iter().map(|record| (record, true)));
        let seconds = self.seconds.get_or_insert_with(|| {
            let mut seconds = HashMap::<_, Vec<_>>::default();
            all.filter(|(record, _)| record.sameness == Sameness::Snapshot)
                .for_each(|entry| seconds.entry(key(entry.0)).or_default().push(entry));
            seconds
        });
        let others =
            seconds.get(&key(old)).into_iter().flatten().take(256).filter(|(other, _)| other.content != old.content);
        let (early, late) = (old.at().min(new.at()), old.at().max(new.at()));
        others.clone().filter(|(other, _)| early < other.at() && other.at() < late).any(|(between, is_new)| {
            // If the other capture has it on the same side, the clocks merely differ.
            let (own, opposite) = if *is_new { (new, old) } else { (old, new) };
            !others.clone().any(|(twin, twin_is_new)| {
                twin_is_new != is_new
                    && twin.content == between.content
                    && (twin.at() < opposite.at()) == (between.at() < own.at())
            })
        })
    }
}

/// Two files that each hold a request with no id and no time may be two requests, as they would be if they
/// were read together. One file may be named by a longer or a shorter path.
fn may_be_two(a: &Fingerprint, b: &Fingerprint) -> bool {
    let is_bare = |d: &Fingerprint| d.sameness == Sameness::Request(None) && d.arrival.is_none();
    let [first, second] = [a, b].map(|d| Path::new(d.place.file.trim_start_matches("./")));
    is_bare(a) && is_bare(b) && !first.ends_with(second) && !second.ends_with(first)
}

fn is_listed(a: &Fingerprint, b: &Fingerprint) -> bool {
    a.is_listed() || b.is_listed()
}

fn facts_agree(pass: Pass, a: &Fingerprint, b: &Fingerprint) -> bool {
    fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
        a.is_none() || b.is_none() || a == b
    }
    if (a.stands_alone() || b.stands_alone()) && (a.witness != b.witness || a.receiver != b.receiver) {
        return false;
    }
    let exact = |record: &Fingerprint| record.body_hash.filter(|_| record.body == Fidelity::Exact);
    let whole = a.body.is_whole() && b.body.is_whole();
    let hop = |record: &Fingerprint| !record.receiver.is_public();
    let named = a.registration.is_some() && b.registration.is_some();
    let receivers = a.receiver == b.receiver
        || a.receiver.may_be(&b.receiver)
        || b.receiver.may_be(&a.receiver)
        || ((hop(a) || hop(b)) && (named || pass <= Pass::Signature));
    let forged = [a, b].iter().any(|record| record.signature.verdict == Verdict::Invalid);
    let event = |record: &Fingerprint| Some(record.sameness).filter(|sameness| matches!(sameness, Sameness::Event(_)));
    // A proxy that gives up answers for itself. Otherwise two answers show two requests.
    let answer = |record: &Fingerprint| record.answer.status.filter(|status| *status < 499);
    (a.sameness != Sameness::Request(None) || b.sameness != a.sameness || agree(answer(a), answer(b)))
        && agree(a.signature.digest, b.signature.digest)
        && agree(a.delivery.as_ref(), b.delivery.as_ref())
        && agree(a.registration.as_ref(), b.registration.as_ref())
        && agree(a.event.as_ref(), b.event.as_ref())
        && (pass != Pass::Content || (agree(a.modified, b.modified) && agree(event(a), event(b))))
        && agree(a.shop(), b.shop())
        && agree(a.resource.as_ref(), b.resource.as_ref())
        && agree(exact(a), exact(b))
        && (agree(a.topic.as_ref(), b.topic.as_ref()) || (!whole && a.event.is_some()))
        && receivers
        && (pass <= Pass::Signature || !forged)
}
