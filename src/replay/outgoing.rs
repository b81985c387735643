//! Makes a stored request ready for its target: verified, addressed, and signed.

use itertools::Itertools;
use uuid::Uuid;

use super::{Endpoint, Trust};
use crate::decision::{Obstacle, Operation, Reason};
use crate::delivery::{Request, Witness};
use crate::identity::Fingerprint;
use crate::mask;
use crate::provider::{Cause, Stamp, Verdict};
use crate::template::View;
use crate::time::Time;

/// Never to change: receivers remember the keys made with it.
const NAMESPACE: Uuid = Uuid::from_u128(0x6f1c_2b0e_8a54_4d3b_9c77_51e0_a3d4_b9f2);

/// Of one request's operations: one, or the elements of a batch.
pub fn idempotency_key(operations: &[Operation]) -> String {
    let keys = operations.iter().map(|operation| format!("{}\n{}", operation.key.scope.as_str(), operation.key.text));
    Uuid::new_v5(&NAMESPACE, keys.dedup().join("\n").as_bytes()).to_string()
}

#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    /// The delivery of the first operation.
    pub delivery: &'a Fingerprint,
    pub operations: &'a [Operation],
    pub endpoint: Option<&'a Endpoint>,
}

/// The request to send, or why its operations must be held.
pub fn prepare(mut request: Request, outgoing: Outgoing, trust: Trust) -> Result<Request, Obstacle> {
    let Outgoing { delivery: d, operations, endpoint } = outgoing;
    let (provider, keys) = (d.provider, trust.keys);
    let lost = trust.tokens.restore(provider, &mut request, keys);
    let lost_token = lost.iter().find(|name| provider.is_token_header(name));
    // It may have been planned by a run that had no secret.
    let (verdict, mut matched) = (d.signature.verdict, None);
    let must_be_signed = (provider.signature_expires() || d.element > 0) && trust.sign_with.is_none();
    // The secret with which `listen` verified it may have been given a new value since.
    let may_be_rotated = d.witness == Witness::Listener && trust.sign_with.is_none() && endpoint.is_some();
    let mut is_rotated = false;
    if verdict != Verdict::Sealed && (!verdict.matched() || must_be_signed || may_be_rotated) {
        let body = provider.signed_fields(&request.body);
        let check = provider.verify(View::new(&request, body.as_ref()), keys, None, None);
        if !trust.admits_verdict(verdict.min(check.verdict)) {
            let reason = if check.verdict == Verdict::Invalid { Reason::Invalid } else { Reason::Unverified };
            return Err(Obstacle::new(reason, format!("its signature is {}", check.verdict)));
        }
        let named = || keys.secrets.iter().find(|secret| Some(&*secret.name) == d.signature.secret.as_deref());
        matched = check.secret.map(|index| &keys.secrets[index]).or_else(named);
        // This check is of the plain body, so it fails for a signature of the compressed one too.
        let is_plainly_signed = verdict.matched() && d.signature.cause != Some(Cause::Compressed);
        is_rotated = may_be_rotated && is_plainly_signed && check.verdict == Verdict::Invalid;
    }
    let elements = || operations.iter().map(|operation| operation.delivery.element).collect_vec();
    let is_new_batch = d.element > 0 && provider.narrow(&mut request, &elements());
    let Some(endpoint) = endpoint else { return Ok(request) };

    address(&mut request, d, endpoint);
    // Masked headers are never sent, but they may explain a refusal.
    lost.iter().for_each(|name| request.headers.set(name, mask::HIDDEN));
    if request.headers.get("idempotency-key").is_none() {
        let key = idempotency_key(operations);
        // A ledger of format 1 gave all of a batch's elements one key, and a part must not pass for the whole.
        let part = || Uuid::new_v5(&NAMESPACE, format!("{key} {}", elements().iter().join(" ")).as_bytes()).to_string();
        request.headers.push("Idempotency-Key", &if is_new_batch { part() } else { key.clone() });
    }
    let cannot_sign = |why: &str| Err(Obstacle::new(Reason::CannotSign, why));
    let has_lost_its_signature = is_new_batch && verdict != Verdict::Unsigned && !provider.signs_each_element();
    let signer = match (trust.sign_with, lost_token) {
        (Some(secret), _) => Some(secret),
        (None, Some(header)) => {
            return cannot_sign(&format!("the ledger keeps {header} masked; pass its value with --secret"));
        }
        (None, None) if verdict == Verdict::Sealed => match keys.sole(provider) {
            None if !trust.unverified || keys.serving(provider).next().is_some() => {
                return cannot_sign("the provider's API gave it no signature, and no one secret is the provider's");
            }
            secret => secret,
        },
        (None, None) if has_lost_its_signature => match matched {
            None => return cannot_sign("only some of its batch are due, and no given secret signs a new batch"),
            secret => secret,
        },
        (None, None) => None,
    };
    let stamp = |secret| Stamp { secret, params: &keys.params, at: Time::now() };
    let signed = match (signer, matched) {
        (Some(secret), _) => {
            request.compressed = None;
            provider.sign(&mut request, stamp(secret))
        }
        (None, Some(secret)) if is_rotated && !provider.signature_expires() => {
            let mut signed = Request { compressed: None, ..request.clone() };
            // What only the provider's private key can sign goes as it came.
            if provider.sign(&mut signed, stamp(secret)).is_ok() {
                request = signed;
            }
            Ok(())
        }
        (None, Some(secret)) => provider.renew(&mut request, stamp(secret)),
        (None, None) => Ok(()),
    };
    signed.map(|()| request).map_err(|error| Obstacle::new(Reason::CannotSign, error.to_string()))
}

/// Points a request at an endpoint, with the headers and parameters that belong to its message.
pub fn address(request: &mut Request, d: &Fingerprint, endpoint: &Endpoint) {
    let own = request.query().split('&').filter(|pair| d.provider.adds_to_query(pair)).join("&");
    request.url = match endpoint.url() {
        url if own.is_empty() => url.to_owned(),
        url => format!("{url}{}{own}", if url.contains('?') { '&' } else { '?' }),
    };
    if request.partial_headers || request.headers.get("content-type").is_none() {
        d.provider.complete_headers(request, d.names());
    }
}
