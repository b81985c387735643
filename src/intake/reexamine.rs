//! Takes the fingerprints of a ledger's deliveries again.

use anyhow::Result;
use itertools::Itertools;

use crate::delivery::{Delivery, Request, Stated};
use crate::identity::{Fingerprint, Fingerprinter};
use crate::ledger::Ledger;
use crate::parallel;
use crate::provider::{Tokens, Verdict};
use crate::spool::Bodies;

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
        let examine = |share: &mut [(&mut Fingerprint, Option<Request>)]| {
            let mut fingerprinter = fingerprinter.clone();
            for (d, request) in share {
                let mut request = request.take().unwrap_or_default();
                tokens.restore(d.provider, &mut request, fingerprinter.keys);
                let stated = Stated {
                    provider: Some(d.provider.name.clone()),
                    registration: d.registration.as_deref().map(Into::into),
                    event: d.event.clone(),
                    topic: d.topic.as_deref().map(Into::into),
                    sealed: d.signature.verdict == Verdict::Sealed,
                    ..Stated::default()
                };
                let again = fingerprinter.take(&mut Delivery {
                    request,
                    arrival: d.arrival,
                    answer: d.answer,
                    stated: Some(stated.into()),
                    ..Delivery::default()
                });
                // A signature that covers a masked part of the URL can no longer be checked.
                let keeps_verdict = fingerprinter.keys.serving(d.provider).next().is_none()
                    || again.signature.digest != d.signature.digest
                    || (d.signature.verdict.matched()
                        && d.receiver.as_str().contains(crate::mask::HIDDEN)
                        && d.provider.signature_expires());
                if !keeps_verdict {
                    (d.signature, d.body, d.body_hash) = (again.signature, again.body, again.body_hash);
                }
                d.details = again.details;
                d.ruling = if again.source == d.source { again.ruling } else { None };
            }
        };
        parallel::map(work.chunks_mut(64).collect(), examine);
    }
    Ok(())
}
