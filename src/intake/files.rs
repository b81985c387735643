//! Reads files into fingerprints, and keeps the requests that will be needed again.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use foldhash::HashMap;
use itertools::Itertools;

use super::{lists, sift};
use crate::capture::{self, Digested, Problem, Registration};
use crate::delivery::Delivery;
use crate::identity::{Appearance, Clues, Filter, Fingerprint, Fingerprinter, OtherTraffic};
use crate::provider::{Tokens, Traces};
use crate::receiver::Receiver;
use crate::spool::{Packer, RequestSpool, Slot};

/// Which requests are put in the spool. The others are dropped once fingerprinted.
#[derive(Clone, Copy)]
pub enum Keep<'a> {
    Nothing,
    Selected(&'a Filter),
    All,
    /// With their credentials masked.
    ForLedger(&'a Tokens, &'a Filter),
}

#[derive(Default)]
pub struct Intake {
    pub captures: Vec<Vec<Fingerprint>>,
    pub spool: RequestSpool,
    pub registrations: Vec<Registration>,
    pub(super) clues: Clues,
    pub(super) queue_joined: bool,
    pub problems: Vec<Problem>,
    pub notices: Vec<String>,
    /// What the evidence is known to lack, a sentence each.
    pub gaps: Vec<String>,
    pub other: OtherTraffic,
}

impl Intake {
    /// Requests to the `selected` receivers are deliveries, whatever they look like.
    pub fn read(
        paths: &[PathBuf],
        options: &capture::Options,
        fingerprinter: &Fingerprinter,
        keep: Keep,
        selected: &[Receiver],
    ) -> Result<Intake> {
        let (spool, mut ordered) = (RequestSpool::default(), OrderedChunks::default());
        // Room that is never written to costs no memory, and growing would need the list twice over.
        let bytes: u64 = paths.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
        let _ = ordered.records.try_reserve((bytes >> 10).min(1 << 21) as usize);
        let ordered = Mutex::new(ordered);
        let senders = Arc::new(Traces::new(fingerprinter.providers, fingerprinter.fallback));
        let options = &capture::Options { senders, ..options.clone() };
        let mut captured = capture::read(paths, options, |number, deliveries| {
            let mut chunk = SiftedChunk::take(deliveries, fingerprinter.clone(), selected);
            let mut clues = Clues::default();
            for (d, delivery) in chunk.fingerprints.iter().zip(&chunk.deliveries) {
                clues.add_state(d, &delivery.request, fingerprinter.keys);
            }
            let spooled = chunk.spool_requests(keep, &spool);
            let SiftedChunk { fingerprints, appearances, other, .. } = chunk;
            ordered.lock().unwrap_or_else(PoisonError::into_inner).add(number, fingerprints, other);
            Digested { kept: appearances.len(), value: spooled.map(|()| (appearances, clues)) }
        })?;
        let (mut lengths, mut appearances) = (Vec::new(), Vec::new());
        let mut clues = Clues::default();
        clues.queue = captured.found.queue;
        for (capture, chunk) in captured.chunks {
            let (chunk, states) = chunk.context("cannot write a temporary file; free some space, or set TMPDIR")?;
            clues.extend(states);
            lengths.push((capture, chunk.len()));
            appearances.extend(chunk.into_iter().map(|appearance| (capture, appearance)));
        }
        appearances.sort_by_key(|(capture, _)| *capture);
        let appearances = appearances.into_iter().map(|(_, appearance)| appearance).collect_vec();
        let mut ordered = ordered.into_inner().unwrap_or_else(PoisonError::into_inner);
        let (mut other, problems) = (std::mem::take(&mut ordered.other), &mut captured.found.problems);
        other.log_lines += captured.found.log_lines;
        let mut captures = ordered.into_captures(lengths);
        sift::files(&mut captures, &appearances, problems, fingerprinter.clone(), selected, &mut other);
        captured.found.gaps.extend(lists::reconcile(&mut captured.found.registrations));
        let mut intake = Intake {
            captures,
            spool,
            registrations: captured.found.registrations,
            clues,
            queue_joined: false,
            problems: captured.found.problems,
            notices: captured.found.notices,
            gaps: captured.found.gaps,
            other,
        };
        intake.name_entries();
        Ok(intake)
    }

    /// Says what input is missing, could not be read or joined nothing.
    pub fn unused(&self) -> Vec<String> {
        let files = self.problems.iter().map(|problem| &problem.place.file).unique().collect_vec();
        let mut unused = Vec::new();
        if !files.is_empty() {
            unused.push(format!("Not all of {} could be read", crate::text::list(files)));
        }
        unused.extend(self.gaps.iter().map(|gap| gap.trim_end_matches('.').to_owned()));
        if let Some(queue) = self.unused_queue() {
            unused.push(queue);
        }
        unused
    }
}

/// Chunks finish in any order, and are put back in the order written.
#[derive(Default)]
struct OrderedChunks {
    records: Vec<Fingerprint>,
    next: usize,
    early: HashMap<usize, (Vec<Fingerprint>, OtherTraffic)>,
    other: OtherTraffic,
}

impl OrderedChunks {
    fn add(&mut self, number: usize, chunk: Vec<Fingerprint>, other: OtherTraffic) {
        self.early.insert(number, (chunk, other));
        while let Some((chunk, other)) = self.early.remove(&self.next) {
            self.records.extend(chunk);
            self.other.merge(other);
            self.next += 1;
        }
    }

    /// Takes each chunk's capture and length.
    fn into_captures(self, chunks: Vec<(usize, usize)>) -> Vec<Vec<Fingerprint>> {
        let Some(last @ 1..) = chunks.iter().map(|(capture, _)| *capture).max() else { return vec![self.records] };
        let (mut captures, mut records) = (vec![Vec::new(); last + 1], self.records.into_iter());
        chunks.into_iter().for_each(|(capture, length)| captures[capture].extend(records.by_ref().take(length)));
        captures
    }
}

/// The records of one chunk, less those that are surely other traffic. The three lists run in step.
struct SiftedChunk {
    deliveries: Vec<Delivery>,
    fingerprints: Vec<Fingerprint>,
    appearances: Vec<Appearance>,
    other: OtherTraffic,
}

impl SiftedChunk {
    fn take(mut deliveries: Vec<Delivery>, mut fingerprinter: Fingerprinter, selected: &[Receiver]) -> SiftedChunk {
        let (mut fingerprints, mut other) = (fingerprinter.take_all(&mut deliveries), OtherTraffic::default());
        let mut appearances = Vec::with_capacity(deliveries.len());
        for (d, delivery) in fingerprints.iter().zip(&deliveries) {
            let appearance = Appearance::of(d, &delivery.request, fingerprinter.recognises(d, delivery), selected);
            if appearance == Appearance::Other {
                other.add(d.receiver.path(), 1);
            }
            appearances.push(appearance);
        }
        drop_others(&mut deliveries, &appearances);
        drop_others(&mut fingerprints, &appearances);
        appearances.retain(|appearance| *appearance != Appearance::Other);
        SiftedChunk { deliveries, fingerprints, appearances, other }
    }

    /// A ledger stores whole blocks. So requests that may yet prove to be other traffic get a block for
    /// each path, and a login is never stored along with a delivery.
    fn spool_requests(&mut self, keep: Keep, spool: &RequestSpool) -> std::io::Result<()> {
        let mut groups = HashMap::<_, Vec<usize>>::default();
        for (at, (d, delivery)) in self.fingerprints.iter().zip(&mut self.deliveries).enumerate() {
            // A batch, and one that may yet adopt a source or topic, must be judged by the rules again.
            let unsettled = d.ruling.is_some() && (d.lacks_source() || d.lacks_topic() || !d.elements.is_empty());
            let wanted = match keep {
                Keep::Nothing => false,
                Keep::Selected(filter) => filter.selects(d),
                Keep::All => true,
                Keep::ForLedger(tokens, filter) => {
                    tokens.mask(d.provider, &mut delivery.request);
                    filter.selects(d)
                }
            };
            if wanted || unsettled {
                let appearance = self.appearances[at];
                let path = if appearance == Appearance::Post { d.receiver.path() } else { "" };
                groups.entry((appearance, path)).or_default().push(at);
            }
        }
        let groups = groups.into_values().sorted_unstable().collect_vec();
        for group in groups {
            let mut block = Packer::default();
            let indexes = group.iter().map(|at| block.add(Some(&self.deliveries[*at].request))).collect_vec();
            let block = spool.put(block)?;
            for (at, index) in group.into_iter().zip(indexes) {
                self.fingerprints[at].slot = Some(Slot { block, index });
            }
        }
        Ok(())
    }
}

fn drop_others<T>(records: &mut Vec<T>, appearances: &[Appearance]) {
    let mut appearances = appearances.iter();
    records.retain(|_| appearances.next() != Some(&Appearance::Other));
}
