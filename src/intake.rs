//! Turns files, or a ledger, into fingerprints.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use foldhash::HashMap;
use itertools::Itertools;

use crate::capture::{self, Problem, Registration};
use crate::delivery::{Delivery, Request, Stated};
use crate::identity::{self, Filter, Fingerprint, Fingerprinter};
use crate::ledger::Ledger;
use crate::parallel;
use crate::provider::{Harmless, Tokens};
use crate::shelf::{Bodies, Packer, Shelf, Slot};

/// Which requests are put on the shelf. The others are dropped once fingerprinted.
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
    pub shelf: Shelf,
    pub registrations: Vec<Registration>,
    pub problems: Vec<Problem>,
    pub notices: Vec<String>,
}

impl Intake {
    pub fn read(
        paths: &[PathBuf],
        options: &capture::Options,
        fingerprinter: &Fingerprinter,
        keep: Keep,
    ) -> Result<Intake> {
        let (shelf, mut pile) = (Shelf::default(), Pile::default());
        // Room that is never written to costs no memory, and growing would need the list twice over.
        let bytes: u64 = paths.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
        let _ = pile.records.try_reserve((bytes >> 10).min(1 << 21) as usize);
        let pile = Mutex::new(pile);
        let captured = capture::read(paths, options, |number, deliveries| {
            let (mut fingerprints, block) = take_batch(deliveries, fingerprinter.clone(), keep);
            if !block.is_empty() {
                let block = shelf.put(block)?;
                fingerprints.iter_mut().filter_map(|d| d.slot.as_mut()).for_each(|slot| slot.block = block);
            }
            let length = fingerprints.len();
            pile.lock().unwrap_or_else(PoisonError::into_inner).add(number, fingerprints);
            std::io::Result::Ok(length)
        });
        let batches = captured.batches.into_iter().map(|(capture, length)| length.map(|length| (capture, length)));
        let batches = batches.try_collect().context("cannot write a temporary file; free some space, or set TMPDIR")?;
        let captures = pile.into_inner().unwrap_or_else(PoisonError::into_inner).into_captures(batches);
        Ok(Intake {
            captures,
            shelf,
            registrations: captured.registrations,
            problems: captured.problems,
            notices: captured.notices,
        })
    }

    /// Merges the captures with their `known` relatives, and stores what is new. Returns them
    /// all, and how many were new. Call it inside a plan.
    pub fn store(
        known: Vec<Fingerprint>,
        captures: Vec<Vec<Fingerprint>>,
        shelf: &Shelf,
        ledger: &mut Ledger,
    ) -> Result<(Vec<Fingerprint>, usize)> {
        let mut deliveries = identity::merge(known, captures, ledger.latest_arrival()?);
        let added = ledger.store(&mut deliveries, |block| Ok(shelf.packed(block)?))?;
        Ok((deliveries, added))
    }
}

/// Batches finish in any order, and are piled up in the order written.
#[derive(Default)]
struct Pile {
    records: Vec<Fingerprint>,
    next: usize,
    early: HashMap<usize, Vec<Fingerprint>>,
}

impl Pile {
    fn add(&mut self, number: usize, batch: Vec<Fingerprint>) {
        self.early.insert(number, batch);
        while let Some(batch) = self.early.remove(&self.next) {
            self.records.extend(batch);
            self.next += 1;
        }
    }

    /// Takes each batch's capture and length.
    fn into_captures(self, batches: Vec<(usize, usize)>) -> Vec<Vec<Fingerprint>> {
        let Some(last @ 1..) = batches.iter().map(|(capture, _)| *capture).max() else { return vec![self.records] };
        let (mut captures, mut records) = (vec![Vec::new(); last + 1], self.records.into_iter());
        batches.into_iter().for_each(|(capture, length)| captures[capture].extend(records.by_ref().take(length)));
        captures
    }
}

/// Fingerprints a batch, and packs the requests to keep. Their slots still lack the block's number.
fn take_batch(
    mut deliveries: Vec<Delivery>,
    mut fingerprinter: Fingerprinter,
    keep: Keep,
) -> (Vec<Fingerprint>, Packer) {
    let (mut block, mut harmless) = (Packer::default(), Harmless::default());
    let mut fingerprints = fingerprinter.take_all(&mut deliveries);
    for (fingerprint, mut delivery) in fingerprints.iter_mut().zip(deliveries) {
        // One that may yet adopt a source or topic must be judged by the rules again.
        let unsettled = fingerprint.ruling.is_some() && (fingerprint.lacks_source() || fingerprint.lacks_topic());
        let wanted = match keep {
            Keep::Nothing => false,
            Keep::Selected(filter) => filter.selects(fingerprint),
            Keep::All => true,
            Keep::ForLedger(tokens, filter) => {
                tokens.mask(fingerprint.provider, &mut delivery.request, &mut harmless);
                filter.selects(fingerprint)
            }
        };
        if wanted || unsettled {
            fingerprint.slot = Some(Slot { block: -1, index: block.add(Some(&delivery.request)) });
        }
    }
    (fingerprints, block)
}

/// Judges stored deliveries again under this run's secrets and rules, where their requests remain.
pub fn reexamine(
    deliveries: &mut [Fingerprint],
    ledger: &mut Ledger,
    fingerprinter: &Fingerprinter,
    tokens: &Tokens,
) -> Result<()> {
    const AT_ONCE: usize = 2048;
    for chunk in deliveries.chunks_mut(AT_ONCE) {
        let requests: Vec<Option<Request>> = chunk.iter().map(|d| ledger.request(d.slot)).collect::<Result<_>>()?;
        let mut work =
            chunk.iter_mut().zip(requests).filter_map(|(d, request)| Some((d, Some(request?)))).collect_vec();
        let examine = |batch: &mut [(&mut Fingerprint, Option<Request>)]| {
            let mut fingerprinter = fingerprinter.clone();
            for (d, request) in batch {
                let mut request = request.take().unwrap_or_default();
                tokens.restore(d.provider, &mut request, fingerprinter.keys);
                let stated = Stated {
                    provider: Some(d.provider.name.clone()),
                    registration: d.registration.clone(),
                    event: d.event.clone(),
                    topic: d.topic.clone(),
                };
                let again = fingerprinter.take(&mut Delivery {
                    request,
                    arrival: d.arrival,
                    answer: d.answer,
                    stated: Some(stated.into()),
                    ..Delivery::default()
                });
                // A signature that covers a masked part of the URL can no longer be checked.
                let keeps_verdict = fingerprinter.keys.secrets.is_empty()
                    || again.signature.digest != d.signature.digest
                    || (d.signature.verdict.matched()
                        && d.receiver.as_str().contains(crate::mask::HIDDEN)
                        && d.provider.signature_expires());
                if !keeps_verdict {
                    (d.signature, d.body, d.body_hash) = (again.signature, again.body, again.body_hash);
                }
                d.ruling = again.ruling.filter(|_| again.source == d.source);
            }
        };
        parallel::map(work.chunks_mut(64).collect(), examine);
    }
    Ok(())
}
