//! One request seen twice is one delivery: pairs the records of different captures one to one.

mod absorb;
mod pairing;
mod redefine;
mod ties;

use foldhash::HashMap;
use itertools::Itertools;

use super::Fingerprint;
use crate::time::Time;
use absorb::absorb;
use pairing::{PairingPass, Round, TOLERANCE};
pub use redefine::{align_identities, redefine};

/// Merges each capture into `known`, which is itself one capture. Records keep the order written.
/// A capture without times goes after `latest`.
pub fn merge(mut known: Vec<Fingerprint>, mut captures: Vec<Vec<Fingerprint>>, latest: Time) -> Vec<Fingerprint> {
    align_identities(&mut known, &mut captures);
    let mut pool = Pool { unindexed: (0..known.len()).collect(), records: known, latest, ..Pool::default() };
    for capture in captures {
        pool.add(capture);
    }
    pool.records
}

/// The records of all the captures that have been merged so far.
#[derive(Default)]
struct Pool {
    records: Vec<Fingerprint>,
    /// The records that have each [`PairingPass::key`], as a linked list. The value is its newest link's index in
    /// `links`.
    chains: HashMap<u64, u32>,
    links: Vec<IndexLink>,
    /// The records that were added or changed since the index was last brought up to date.
    unindexed: Vec<usize>,
    /// The latest time so far, after which a capture with no times is placed.
    latest: Time,
}

#[derive(Clone, Copy)]
struct IndexLink {
    record: u32,
    /// The index in `links` of the one before it with the same key.
    previous: Option<u32>,
}

impl Pool {
    fn add(&mut self, mut capture: Vec<Fingerprint>) {
        let mut partners = if self.records.is_empty() { vec![None; capture.len()] } else { self.pair(&mut capture) };
        ties::settle(&mut self.records, &mut capture, &mut partners);
        let known = |(record, partner): (&Fingerprint, &Option<usize>)| {
            record.at().or(partner.map(|at| self.records[at].order))
        };
        let first_known = capture.iter().zip(&partners).find_map(known);
        // A record with no time takes that of the one written before it.
        let mut before = first_known.map_or(self.latest, |time| Time(time.0 - 1));
        let first_new = self.records.len();
        let mut partners = partners.into_iter();
        capture.retain_mut(|record| {
            record.order = if record.arrival.is_some() { record.order } else { before };
            let partner = partners.next().flatten();
            if let Some(at) = partner {
                absorb(&mut self.records[at], record);
                self.unindexed.push(at);
            }
            before = partner.map_or(record.order, |at| self.records[at].order);
            self.latest = self.latest.max(before);
            partner.is_none()
        });
        if self.records.is_empty() {
            self.records = capture;
        } else {
            self.records.append(&mut capture);
        }
        self.unindexed.extend(first_new..self.records.len());
    }

    /// How far a capture's clock is ahead, in microseconds, if most of its signed requests agree.
    fn offset(&self, capture: &[Fingerprint]) -> Option<i64> {
        let offset = |record: &Fingerprint| {
            let mut keys = [PairingPass::SignatureAndDelivery, PairingPass::Signature]
                .into_iter()
                .filter_map(|pass| pass.key(record));
            let twin = self.links[*keys.find_map(|key| self.chains.get(&key))? as usize].record;
            Some((twin, record.at()?.0 - self.records[twin as usize].at()?.0))
        };
        // Identical requests find the same twin, and must not vote twice.
        let offsets = capture.iter().filter_map(offset).unique_by(|(twin, _)| *twin);
        let offsets = offsets.map(|(_, offset)| offset).sorted_unstable().collect_vec();
        let median = *offsets.get(offsets.len() / 2)?;
        let agreeing = offsets.iter().filter(|offset| Time(**offset).distance(Time(median)) <= TOLERANCE).count();
        if agreeing > 1 && agreeing * 2 > offsets.len() { Some(median) } else { None }
    }

    /// For each record of the capture, the index of the known record of the same request, if there is one.
    fn pair(&mut self, capture: &mut [Fingerprint]) -> Vec<Option<usize>> {
        for at in self.unindexed.drain(..) {
            for key in PairingPass::ALL.iter().filter_map(|pass| pass.key(&self.records[at])) {
                let previous = self.chains.insert(key, self.links.len() as u32);
                self.links.push(IndexLink { record: at as u32, previous });
            }
        }
        let mut round = Round::new(&self.records, capture, self.offset(capture));
        for pass in PairingPass::ALL {
            let open = (0..capture.len()).filter(|at| round.partners[*at].is_none());
            let keyed = open
                .filter_map(|at| Some((*self.chains.get(&pass.key(&capture[at])?)?, at)))
                .sorted_unstable()
                .collect_vec();
            for bucket in keyed.chunk_by(|a, b| a.0 == b.0) {
                let chain = std::iter::successors(Some(self.links[bucket[0].0 as usize]), |link| {
                    Some(self.links[link.previous? as usize])
                });
                let old = chain
                    .map(|link| link.record as usize)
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
