//! Makes a stored request ready for its target: verified, addressed, and signed.

use itertools::Itertools;
use uuid::Uuid;

use super::{Endpoint, Trust};
use crate::decision::{Obstacle, Operation, Reason};
use crate::delivery::{Request, Text, Witness};
use crate::identity::Fingerprint;
use crate::mask;
use crate::provider::{Cause, Keys, Provider, Stamp, Verdict};
use crate::secret::Secret;
use crate::template::View;
use crate::time::Time;

/// Never to change: receivers remember the keys made with it.
const NAMESPACE: Uuid = Uuid::from_u128(0x6f1c_2b0e_8a54_4d3b_9c77_51e0_a3d4_b9f2);

/// Of one request's operations: one, or the elements of a batch.
pub fn idempotency_key(operations: &[Operation]) -> String {
    let keys = operations.iter().map(|operation| format!("{}\n{}", operation.key.scope.as_str(), operation.key.text));
    Uuid::new_v5(&NAMESPACE, keys.dedup().join("\n").as_bytes()).to_string()
}

/// A ledger of format 1 gave all of a batch's elements one key, and a part of a batch must not pass for the whole.
fn key_of_part(operations: &[Operation]) -> String {
    let name = format!("{} {}", idempotency_key(operations), elements(operations).join(" "));
    Uuid::new_v5(&NAMESPACE, name.as_bytes()).to_string()
}

fn elements(operations: &[Operation]) -> impl Iterator<Item = u32> {
    operations.iter().map(|operation| operation.delivery.element)
}

#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    /// The delivery of the first operation.
    pub delivery: &'a Fingerprint,
    pub operations: &'a [Operation],
    pub endpoint: Option<&'a Endpoint>,
}

/// What checking a request's signature just before sending has shown.
#[derive(Clone, Copy, Default)]
struct Verified<'k> {
    /// The secret that signed it, or the one that now has that secret's name.
    secret: Option<&'k Secret>,
    /// That secret has been given a new value since `listen` verified the request.
    is_rotated: bool,
}

/// The request to send, or why its operations must be held.
pub fn prepare(mut request: Request, outgoing: Outgoing, trust: Trust) -> Result<Request, Obstacle> {
    let Outgoing { delivery: d, operations, endpoint } = outgoing;
    let provider = d.provider;
    let lost = trust.tokens.restore(provider, &mut request, trust.keys);
    let verified = verify(&request, outgoing, trust)?;
    let is_new_batch = d.element > 0 && provider.narrow(&mut request, &elements(operations).collect_vec());
    let Some(endpoint) = endpoint else { return Ok(request) };

    address(&mut request, d, endpoint);
    // Masked headers are never sent, but they may explain a refusal.
    for name in &lost {
        request.headers.set(name, mask::HIDDEN);
    }
    if request.headers.get("idempotency-key").is_none() {
        let key = if is_new_batch { key_of_part(operations) } else { idempotency_key(operations) };
        request.headers.push("Idempotency-Key", &key);
    }
    if trust.sign_with.is_none()
        && let Some(header) = lost.iter().find(|name| provider.is_token_header(name))
    {
        return Err(cannot_sign(format!("the ledger keeps {header} masked; pass its value with --secret")));
    }
    let signer = choose_signer(d, is_new_batch, verified, trust)?;
    sign(request, provider, signer, verified, trust.keys)
}

/// Verifies the request again where the stored verdict is not enough, or where signing needs to know the secret.
fn verify<'k>(request: &Request, outgoing: Outgoing, trust: Trust<'k>) -> Result<Verified<'k>, Obstacle> {
    let (d, keys) = (outgoing.delivery, trust.keys);
    let (provider, verdict) = (d.provider, d.signature.verdict);
    let must_be_signed = (provider.signature_expires() || d.element > 0) && trust.sign_with.is_none();
    // The secret with which `listen` verified it may have been given a new value since.
    let may_be_rotated = d.witness == Witness::Listener && trust.sign_with.is_none() && outgoing.endpoint.is_some();
    // A signature that did not match is tried again, since the run that planned it may have had no secret.
    let needs_check = !verdict.matched() || must_be_signed || may_be_rotated;
    if verdict == Verdict::Sealed || !needs_check {
        return Ok(Verified::default());
    }
    let body = provider.signed_fields(&request.body);
    let check = provider.verify(View::new(request, body.as_ref()), keys, None, None);
    if !trust.admits_verdict(verdict.min(check.verdict)) {
        let reason = if check.verdict == Verdict::Invalid { Reason::Invalid } else { Reason::Unverified };
        return Err(Obstacle::new(reason, format!("its signature is {}", check.verdict)));
    }
    let named = || keys.secrets.iter().find(|secret| Some(&*secret.name) == d.signature.secret.as_deref());
    // This check is of the plain body, so it fails for a signature of the compressed one too.
    let is_plainly_signed = verdict.matched() && d.signature.cause != Some(Cause::Compressed);
    Ok(Verified {
        secret: check.secret.map(|index| &keys.secrets[index]).or_else(named),
        is_rotated: may_be_rotated && is_plainly_signed && check.verdict == Verdict::Invalid,
    })
}

/// The secret that must sign the request afresh, if one must.
fn choose_signer<'k>(
    d: &Fingerprint,
    is_new_batch: bool,
    verified: Verified<'k>,
    trust: Trust<'k>,
) -> Result<Option<&'k Secret>, Obstacle> {
    let (provider, verdict) = (d.provider, d.signature.verdict);
    if trust.sign_with.is_some() {
        return Ok(trust.sign_with);
    }
    if verdict == Verdict::Sealed {
        let sole = trust.keys.sole(provider);
        if sole.is_none() && (!trust.unverified || trust.keys.serving(provider).next().is_some()) {
            return Err(cannot_sign("the provider's API gave it no signature, and no one secret is the provider's"));
        }
        return Ok(sole);
    }
    let has_lost_its_signature = is_new_batch && verdict != Verdict::Unsigned && !provider.signs_each_element();
    if !has_lost_its_signature {
        return Ok(None);
    }
    if verified.secret.is_none() {
        return Err(cannot_sign("only some of its batch are due, and no given secret signs a new batch"));
    }
    Ok(verified.secret)
}

/// With no `signer`, the request keeps its signature, unless that expires or its secret has been rotated.
fn sign(
    mut request: Request,
    provider: &Provider,
    signer: Option<&Secret>,
    verified: Verified,
    keys: &Keys,
) -> Result<Request, Obstacle> {
    let stamp = |secret| Stamp { secret, params: &keys.params, at: Time::now() };
    let signed = match (signer, verified.secret) {
        (Some(secret), _) => {
            request.compressed = None;
            provider.sign(&mut request, stamp(secret))
        }
        (None, Some(secret)) if verified.is_rotated && !provider.signature_expires() => {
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
    signed.map(|()| request).map_err(|error| cannot_sign(error.to_string()))
}

fn cannot_sign(why: impl Into<Text>) -> Obstacle {
    Obstacle::new(Reason::CannotSign, why)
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
