//! One request seen twice is one delivery: pairs the records of different captures one to one.

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashMap;
use itertools::Itertools;

use super::fingerprint::quick_hash;
use super::{Fingerprint, Sameness};
use crate::delivery::{Answer, Failure, Fidelity, Witness};
use crate::provider::Verdict;
use crate::time::{MINUTE, SECOND, Time};

/// How far two clocks may disagree about records that only look alike.
const TOLERANCE: Duration = Duration::from_secs(5);
/// How many records on each side of a time are tried as its partner.
const NEIGHBOURS: usize = 16;

/// What two records must share, strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Pass {
    Everything,
    SignatureAndDelivery,
    Signature,
    Event,
    Content,
}

impl Pass {
    const ALL: [Pass; 5] = [Pass::Everything, Pass::SignatureAndDelivery, Pass::Signature, Pass::Event, Pass::Content];

    fn key(self, record: &Fingerprint) -> Option<u64> {
        let digest = record.signature.digest;
        let shared = match (self, record.sameness) {
            (Pass::Everything, _) => {
                let ids = (&record.registration, &record.delivery, &record.event, &record.receiver);
                quick_hash((digest, ids, record.content, record.modified, record.at(), record.answer.duration))
            }
            (Pass::SignatureAndDelivery, _) => quick_hash((digest?, record.delivery.as_ref()?)),
            (Pass::Signature, _) => digest?,
            (Pass::Event, Sameness::Event(event)) => event,
            (Pass::Content, Sameness::Snapshot | Sameness::Request(_)) => quick_hash((record.content, record.modified)),
            _ => return None,
        };
        Some(quick_hash((self, &record.provider.name, shared)))
    }
}

/// Merges each capture into `known`, which is itself one capture. Records keep the order written.
/// A capture without times goes after `latest`.
pub fn merge(known: Vec<Fingerprint>, captures: Vec<Vec<Fingerprint>>, latest: Time) -> Vec<Fingerprint> {
    let mut pool = Pool { unindexed: (0..known.len()).collect(), records: known, latest, ..Pool::default() };
    for capture in captures {
        pool.add(capture);
    }
    pool.records
}

#[derive(Default)]
struct Pool {
    records: Vec<Fingerprint>,
    /// For each key, the newest of a chain of `links`: a record, and the link before it.
    chains: HashMap<u64, u32>,
    links: Vec<(u32, Option<u32>)>,
    unindexed: Vec<usize>,
    latest: Time,
}

impl Pool {
    fn add(&mut self, mut capture: Vec<Fingerprint>) {
        let partners = if self.records.is_empty() { vec![None; capture.len()] } else { self.pair(&mut capture) };
        let known = |(record, partner): (&Fingerprint, &Option<usize>)| {
            record.at().or(partner.map(|at| self.records[at].order))
        };
        let first_known = capture.iter().zip(&partners).find_map(known);
        let mut before = first_known.map_or(self.latest, |time| Time(time.0 - 1));
        let first_new = self.records.len();
        let mut partners = partners.into_iter();
        capture.retain_mut(|record| {
            record.order = record.at().unwrap_or(before);
            let partner = partners.next().flatten();
            if let Some(at) = partner {
                absorb(&mut self.records[at], record);
                self.unindexed.push(at);
            }
            before = partner.map_or(record.order, |at| self.records[at].order);
            self.latest = self.latest.max(before);
            partner.is_none()
        });
        match self.records.is_empty() {
            true => self.records = capture,
            false => self.records.append(&mut capture),
        }
        self.unindexed.extend(first_new..self.records.len());
    }

    /// How far a capture's clock is ahead, in microseconds, if most of its signed requests agree.
    fn offset(&self, capture: &[Fingerprint]) -> Option<i64> {
        let offset = |record: &Fingerprint| {
            let (twin, _) = self.links[*self.chains.get(
                &Pass::SignatureAndDelivery
                    .key(record)
                    .filter(|key| self.chains.contains_key(key))
                    .or(Pass::Signature.key(record))?,
            )? as usize];
            Some(record.at()?.0 - self.records[twin as usize].at()?.0)
        };
        let offsets = capture.iter().filter_map(offset).sorted_unstable().collect_vec();
        let median = *offsets.get(offsets.len() / 2)?;
        let agreeing = offsets.iter().filter(|offset| Time(**offset).distance(Time(median)) <= TOLERANCE).count();
        (agreeing > 1 && agreeing * 2 > offsets.len()).then_some(median)
    }

    fn pair(&mut self, capture: &mut [Fingerprint]) -> Vec<Option<usize>> {
        for at in self.unindexed.drain(..) {
            for key in Pass::ALL.iter().filter_map(|pass| pass.key(&self.records[at])) {
                self.links.push((at as u32, self.chains.insert(key, self.links.len() as u32)));
            }
        }
        let mut round = Round {
            old: &self.records,
            new: capture,
            partners: vec![None; capture.len()],
            taken: foldhash::HashSet::default(),
            same_clock: false,
            offset: self.offset(capture),
            ambiguous: Vec::new(),
            seconds: None,
        };
        for pass in Pass::ALL {
            let open = (0..capture.len()).filter(|at| round.partners[*at].is_none());
            let keyed = open
                .filter_map(|at| Some((*self.chains.get(&pass.key(&capture[at])?)?, at)))
                .sorted_unstable()
                .collect_vec();
            for bucket in keyed.chunk_by(|a, b| a.0 == b.0) {
                let chain = std::iter::successors(Some(self.links[bucket[0].0 as usize]), |link| {
                    Some(self.links[link.1? as usize])
                });
                let old = chain
                    .map(|link| link.0 as usize)
                    .filter(|at| !round.taken.contains(at))
                    .sorted_unstable()
                    .dedup()
                    .collect_vec();
                round.pair(pass, &bucket.iter().map(|(_, at)| *at).collect_vec(), &old);
            }
        }
        let Round { partners, ambiguous, .. } = round;
        ambiguous.into_iter().for_each(|at| capture[at].ambiguous = partners[at].is_none());
        partners
    }
}

/// The pairing of one new capture with all before it.
struct Round<'a> {
    old: &'a [Fingerprint],
    new: &'a [Fingerprint],
    partners: Vec<Option<usize>>,
    taken: foldhash::HashSet<usize>,
    /// Some request has the same time in both.
    same_clock: bool,
    offset: Option<i64>,
    ambiguous: Vec<usize>,
    /// Snapshots by resource and delivery id, each with whether it is of the new capture.
    seconds: Option<HashMap<u64, Vec<(&'a Fingerprint, bool)>>>,
}

impl<'a> Round<'a> {
    fn pair(&mut self, pass: Pass, new: &[usize], old: &[usize]) {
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

fn is_listed(a: &Fingerprint, b: &Fingerprint) -> bool {
    a.witness == Witness::EventList || b.witness == Witness::EventList
}

fn facts_agree(pass: Pass, a: &Fingerprint, b: &Fingerprint) -> bool {
    fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
        a.is_none() || b.is_none() || a == b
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
    agree(a.signature.digest, b.signature.digest)
        && agree(a.delivery.as_ref(), b.delivery.as_ref())
        && agree(a.registration.as_ref(), b.registration.as_ref())
        && agree(a.event.as_ref(), b.event.as_ref())
        && agree(a.shop(), b.shop())
        && agree(a.resource.as_ref(), b.resource.as_ref())
        && agree(exact(a), exact(b))
        && (agree(a.topic.as_ref(), b.topic.as_ref()) || (!whole && a.event.is_some()))
        && receivers
        && (pass <= Pass::Signature || !forged)
}

/// Leaves `kept` with the facts of both.
fn absorb(kept: &mut Fingerprint, other: &Fingerprint) {
    let before = kept.clone();
    let quality = |record: &Fingerprint| {
        let gaps = [&record.source, &record.registration, &record.delivery, &record.topic]
            .iter()
            .filter(|id| id.is_none())
            .count();
        (record.body, record.witness == Witness::EventList, gaps, record.slot.is_none())
    };

    let other_is_better = quality(other) < quality(&before);
    let rest = if other_is_better { &before } else { other };
    if other_is_better {
        *kept = Fingerprint { row: before.row, order: before.order, ambiguous: before.ambiguous, ..other.clone() };
    }
    for (own, theirs) in [
        (&mut kept.source, &rest.source),
        (&mut kept.registration, &rest.registration),
        (&mut kept.delivery, &rest.delivery),
        (&mut kept.topic, &rest.topic),
        (&mut kept.kind, &rest.kind),
    ] {
        if own.is_none() && theirs.is_some() {
            *own = theirs.clone();
            kept.ruling = None;
        }
    }
    if rest.signature.verdict < kept.signature.verdict && (rest.body == kept.body || rest.signature.verdict.matched()) {
        kept.signature = rest.signature.clone();
    }
    kept.signature.digest = kept.signature.digest.or(rest.signature.digest);
    let reach = |record: &Fingerprint| {
        (record.receiver.is_public(), record.witness == Witness::Sender, record.receiver.as_str().len())
    };
    if rest.receiver.is_known() && (!kept.receiver.is_known() || reach(rest) > reach(kept)) {
        kept.receiver = rest.receiver.clone();
    }
    let timing = |record: &&Fingerprint| {
        (
            record.witness == Witness::EventList,
            record.arrival.map_or(u8::MAX, |a| a.resolution as u8 * 2 + u8::from(a.at_end)),
        )
    };
    let timed = std::cmp::min_by_key(&before, other, timing);
    kept.arrival = timed.arrival;
    kept.order = kept.at().unwrap_or(before.order);
    kept.answer = combine(timed.answer, if std::ptr::eq(timed, other) { before.answer } else { other.answer });
    kept.witness = match (before.witness, other.witness) {
        (Witness::Listener, _) | (_, Witness::Listener) => Witness::Listener,
        (a, b) => a.min(b),
    };
    kept.given = before.given;
    kept.improved = before.improved;
    let ruling = kept.ruling.take();
    kept.improved |= *kept != Fingerprint { ruling: None, ..before.clone() };
    kept.ruling = ruling.or_else(|| {
        other.ruling.clone().filter(|_| {
            quality(other) <= quality(kept) || kept.body_hash == other.body_hash && kept.topic == other.topic
        })
    });
    kept.given = before.given.into_iter().chain(other.given).min();
}

/// Where a proxy gave up and the receiver did not, the receiver still took the request.
fn combine(a: Answer, b: Answer) -> Answer {
    let (acknowledged, other) = if b.acknowledged() { (b, a) } else { (a, b) };
    let gave_up = acknowledged.acknowledged() && other.status.is_some() && !other.acknowledged();
    Answer {
        status: if acknowledged.acknowledged() { acknowledged.status } else { a.status.max(b.status) },
        retry_after: a.retry_after || b.retry_after,
        duration: a.duration.or(b.duration),
        failure: a.failure.or(b.failure).or(gave_up.then_some(Failure::Timeout)),
    }
}
