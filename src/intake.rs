//! Turns files, or a ledger, into fingerprints.

use std::path::PathBuf;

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
        let shelf = Shelf::default();
        let captured = capture::read(paths, options, |deliveries| {
            let (mut fingerprints, block) = take_batch(deliveries, fingerprinter.clone(), keep);
            if !block.is_empty() {
                let block = shelf.put(block)?;
                fingerprints.iter_mut().filter_map(|d| d.slot.as_mut()).for_each(|slot| slot.block = block);
            }
            std::io::Result::Ok(fingerprints)
        });
        let mut captures: Vec<Vec<Fingerprint>> = Vec::new();
        for (capture, batch) in captured.batches {
            captures.resize_with(captures.len().max(capture + 1), Vec::new);
            captures[capture].extend(batch.context("cannot write a temporary file; free some space, or set TMPDIR")?);
        }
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
                    (d.signature, d.body, d.body_sha256) = (again.signature, again.body, again.body_sha256);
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
