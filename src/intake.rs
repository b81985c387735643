//! Turns files, or a ledger, into fingerprints.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use itertools::Itertools;
use rayon::prelude::*;

use crate::capture::{self, Problem, Registration};
use crate::delivery::{Delivery, Request, Stated};
use crate::identity::{self, Filter, Fingerprint, Fingerprinter};
use crate::ledger::Ledger;
use crate::provider::{Providers, Tokens};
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
        let (shelf, pile) = (Shelf::default(), Mutex::new(Vec::new()));
        // Room that is never written to costs no memory, and growing would need the list twice over.
        let bytes: u64 = paths.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
        let _ = pile.lock().map(|mut pile| pile.try_reserve((bytes >> 10).min(1 << 21) as usize));
        let captured = capture::read(paths, options, |deliveries| {
            let (mut fingerprints, block) = take_batch(deliveries, fingerprinter.clone(), keep);
            if !block.is_empty() {
                let block = shelf.put(block)?;
                fingerprints.iter_mut().filter_map(|d| d.slot.as_mut()).for_each(|slot| slot.block = block);
            }
            let mut pile = pile.lock().unwrap_or_else(PoisonError::into_inner);
            let start = pile.len();
            pile.extend(fingerprints);
            std::io::Result::Ok(start..pile.len())
        });
        let batches = captured.batches.into_iter().map(|(capture, batch)| batch.map(|batch| (capture, batch)));
        let batches = batches.try_collect().context("cannot write a temporary file; free some space, or set TMPDIR")?;
        let captures = into_captures(pile.into_inner().unwrap_or_else(PoisonError::into_inner), batches);
        Ok(Intake {
            captures,
            shelf,
            registrations: captured.registrations,
            problems: captured.problems,
            notices: captured.notices,
        })
    }

    /// Merges the captures with their relatives in the ledger, and stores what is new. Returns them
    /// all, and how many were new. Call it inside a plan.
    pub fn store(
        captures: Vec<Vec<Fingerprint>>,
        shelf: &Shelf,
        ledger: &mut Ledger,
        providers: &Providers,
    ) -> Result<(Vec<Fingerprint>, usize)> {
        let known = ledger.relatives(providers, captures.iter().flatten())?;
        let mut deliveries = identity::merge(known, captures, ledger.latest_arrival()?);
        let added = ledger.store(&mut deliveries, |block| Ok(shelf.packed(block)?))?;
        Ok((deliveries, added))
    }
}

/// Puts batches, which were piled up as they finished, back into the order written, without a copy.
fn into_captures(mut pile: Vec<Fingerprint>, mut batches: Vec<(usize, Range<usize>)>) -> Vec<Vec<Fingerprint>> {
    batches.sort_by_key(|(capture, _)| *capture);
    batches.iter().flat_map(|(_, batch)| batch.clone()).zip(0..).for_each(|(at, n)| pile[at].n = n);
    for at in 0..pile.len() {
        while pile[at].n as usize != at {
            let home = pile[at].n as usize;
            pile.swap(at, home);
        }
    }
    let length = |batches: &[(usize, Range<usize>)]| batches.iter().map(|(_, batch)| batch.len()).sum::<usize>();
    let later = batches.chunk_by(|a, b| a.0 == b.0).skip(1).map(length).collect_vec();
    let mut captures = later.iter().rev().map(|length| pile.split_off(pile.len() - length)).collect_vec();
    captures.push(pile);
    captures.reverse();
    captures
}

/// Fingerprints a batch, and packs the requests to keep. Their slots still lack the block's number.
pub fn take_batch(
    deliveries: Vec<Delivery>,
    mut fingerprinter: Fingerprinter,
    keep: Keep,
) -> (Vec<Fingerprint>, Packer) {
    let mut block = Packer::default();
    let fingerprints = deliveries.into_iter().map(|mut delivery| {
        let mut fingerprint = fingerprinter.take(&mut delivery);
        // One that may yet adopt a source or topic must be judged by the rules again.
        let unsettled = fingerprint.ruling.is_some() && (fingerprint.lacks_source() || fingerprint.lacks_topic());
        let wanted = match keep {
            Keep::Nothing => false,
            Keep::Selected(filter) => filter.selects(&fingerprint),
            Keep::All => true,
            Keep::ForLedger(tokens, filter) => {
                tokens.mask(fingerprint.provider, &mut delivery.request);
                filter.selects(&fingerprint)
            }
        };
        if wanted || unsettled {
            fingerprint.slot = Some(Slot { block: -1, index: block.add(Some(&delivery.request)) });
        }
        fingerprint
    });
    (fingerprints.collect(), block)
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
        match work.len() > 64 {
            true => work.par_chunks_mut(64).for_each(examine),
            false => examine(&mut work),
        }
    }
    Ok(())
}
