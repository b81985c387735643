//! Makes a stored request ready for its target: verified, addressed, and signed.

use itertools::Itertools;
use uuid::Uuid;

use super::{Endpoint, Trust};
use crate::delivery::Request;
use crate::identity::Fingerprint;
use crate::ledger::{Operation, Reason};
use crate::mask;
use crate::provider::{Stamp, Verdict};
use crate::template::View;
use crate::time::Time;

/// Never to change: receivers remember the keys made with it.
const NAMESPACE: Uuid = Uuid::from_u128(0x6f1c_2b0e_8a54_4d3b_9c77_51e0_a3d4_b9f2);

pub fn idempotency_key(operation: &Operation) -> String {
    Uuid::new_v5(&NAMESPACE, format!("{}\n{}", operation.scope, operation.key).as_bytes()).to_string()
}

/// The request to send, or why the operation must be held.
pub fn prepare(
    mut request: Request,
    d: &Fingerprint,
    operation: &Operation,
    endpoint: Option<&Endpoint>,
    trust: Trust,
) -> Result<Request, (Reason, String)> {
    let (provider, keys) = (d.provider, trust.keys);
    let lost = trust.tokens.restore(provider, &mut request, keys);
    let lost_token = lost.iter().find(|name| provider.is_token_header(name));
    // It may have been planned by a run that had no secret.
    let mut matched = None;
    if !d.signature.verdict.matched() || (provider.signature_expires() && trust.sign_with.is_none()) {
        let body = provider.signed_fields(&request.body);
        let check = provider.verify(View::new(&request, body.as_ref()), keys, None, None);
        if !trust.admits_verdict(d.signature.verdict.min(check.verdict)) {
            let reason = if check.verdict == Verdict::Invalid { Reason::Invalid } else { Reason::Unverified };
            return Err((reason, format!("its signature is {}", check.verdict)));
        }
        let named = || keys.secrets.iter().find(|secret| Some(&secret.name) == d.signature.secret.as_ref());
        matched = check.secret.map(|index| &keys.secrets[index]).or_else(named);
    }
    let Some(endpoint) = endpoint else { return Ok(request) };

    address(&mut request, d, endpoint);
    // Masked headers are never sent, but they may explain a refusal.
    lost.iter().for_each(|name| request.headers.set(name, mask::HIDDEN));
    if request.headers.get("idempotency-key").is_none() {
        request.headers.push("Idempotency-Key", &idempotency_key(operation));
    }
    let stamp = |secret| Stamp { secret, params: &keys.params, at: Time::now() };
    let signed = match (trust.sign_with, matched, lost_token) {
        (Some(secret), ..) => {
            request.compressed = None;
            provider.sign(&mut request, stamp(secret))
        }
        (None, _, Some(header)) => {
            return Err((
                Reason::CannotSign,
                format!("the ledger keeps {header} masked; pass its value with --secret"),
            ));
        }
        (None, Some(secret), None) => provider.renew(&mut request, stamp(secret)),
        (None, None, None) => Ok(()),
    };
    signed.map(|()| request).map_err(|error| (Reason::CannotSign, error.to_string()))
}

/// Points a request at an endpoint, with the headers and parameters that belong to its message.
pub fn address(request: &mut Request, d: &Fingerprint, endpoint: &Endpoint) {
    let is_own = |pair: &&str| d.provider.own_query.iter().any(|name| pair.split('=').next() == Some(name));
    let own = request.query().split('&').filter(is_own).join("&");
    request.url = match endpoint.url() {
        url if own.is_empty() => url.to_owned(),
        url => format!("{url}{}{own}", if url.contains('?') { '&' } else { '?' }),
    };
    if request.partial_headers || request.headers.get("content-type").is_none() {
        d.provider.complete_headers(request, d.names());
    }
}
