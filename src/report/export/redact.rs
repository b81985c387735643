//! Makes a request fit to commit: no customer data, no credentials, and a test signature.

use std::collections::BTreeMap;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::pseudonyms::Pseudonyms;
use crate::delivery::{Fidelity, Request};
use crate::document::{Document, Path};
use crate::forensics::{Case, Proof, Relation};
use crate::identity::Fingerprint;
use crate::mask;
use crate::provider::{Keys, Provider, Stamp, Verdict};
use crate::secret::Secret;
use crate::template::{Location, View};
use crate::time::Time;

pub struct Redactor<'a> {
    case: &'a Case<'a>,
    keys: &'a Keys,
    pseudonyms: Pseudonyms,
    /// By provider: the places in a body that must survive.
    needed: BTreeMap<&'a str, Vec<Path>>,
    /// By the name of the original secret, and the provider: the secret that replaces it.
    pub secrets: BTreeMap<(&'a str, &'a str), Secret>,
}

impl<'a> Redactor<'a> {
    pub fn new(case: &'a Case<'a>, selected: &[usize], keys: &'a Keys) -> Redactor<'a> {
        let deliveries = &case.evidence.deliveries;
        // The same evidence always gives the same pseudonyms, and nobody without it can make them.
        let key = deliveries
            .iter()
            .fold(Sha256::new(), |key, d| key.chain_update(d.body_sha256().unwrap_or(&[0; 32])))
            .finalize()
            .into();
        let mut redactor =
            Redactor { case, keys, pseudonyms: Pseudonyms { key }, needed: BTreeMap::new(), secrets: BTreeMap::new() };
        let mut originals = keys.secrets.iter().map(|secret| secret.name.as_str()).collect_vec();
        for &at in selected {
            let provider = deliveries[at].provider;
            redactor.needed.entry(&provider.name).or_insert_with(|| body_paths(provider, case));
            if !provider.can_sign() {
                continue;
            }
            let Some(original) = redactor.original(at) else { continue };
            if !originals.contains(&original) {
                originals.push(original);
            }
            let number = originals.iter().position(|name| *name == original).unwrap_or_default() + 1;
            let secret = || {
                Secret::new(
                    format!("TEST_SECRET_{number}"),
                    provider.test_secret(&format!("hooksleuth-test-secret-{number}")),
                )
            };
            redactor.secrets.entry((original, &provider.name)).or_insert_with(secret);
        }
        redactor
    }

    /// The name of the secret that signed a delivery, unless its signature is to stay wrong.
    fn original(&self, at: usize) -> Option<&'a str> {
        let signature = &self.case.evidence.deliveries[at].signature;
        match (signature.verdict, self.case.relations[at]) {
            (Verdict::Unchecked, Relation::OtherRegistration(_, Proof::TwoSignatures)) => {
                Some("a second secret that was not given")
            }
            (Verdict::Unchecked | Verdict::Sealed, _) => Some("a secret that was not given"),
            _ => signature.secret.as_deref(),
        }
    }

    pub fn redact(&self, at: usize, request: &mut Request) {
        let d = &self.case.evidence.deliveries[at];
        let (provider, needed) = (d.provider, &self.needed[d.provider.name.as_str()]);
        let original = request.clone();
        let document = Document::body(&original.body);
        let view = View::new(&original, document.as_ref());

        request.compressed = None;
        request.headers = original
            .headers
            .iter()
            .filter_map(|(name, value)| Some((name, self.header(provider, name, value)?)))
            .collect();
        request.url = self.url(d, &original);
        request.body = self.pseudonyms.body(&original.body, document.as_ref(), needed).into();
        if let Some(payload) = provider.unwrap(view) {
            provider.wrap(request, &self.pseudonyms.body(&payload, Document::body(&payload).as_ref(), needed));
        }

        let (params, signed_at) = (&self.keys.params, provider.signed_at(view).or(d.at()).unwrap_or(Time(0)));
        let secret = self.original(at).and_then(|name| self.secrets.get(&(name, provider.name.as_str())));
        let signed = match secret {
            // Equal signatures are all that shows two absent bodies to be equal.
            _ if d.signature.verdict == Verdict::Unsigned
                || (request.fidelity == Fidelity::Absent && d.signature.digest.is_some()) =>
            {
                Ok(())
            }
            Some(secret) => provider.sign(request, Stamp { secret, params, at: signed_at }),
            None => provider.forge(request, params, signed_at),
        };
        // Only the provider could sign the new body, and the old signature must not look forged.
        if signed.is_err() && d.signature.verdict != Verdict::Invalid {
            request.fidelity = request.fidelity.max(Fidelity::Rewritten);
        }
    }

    fn url(&self, d: &Fingerprint, request: &Request) -> String {
        // A stand-in is a plain hash, against which a guess could be tested.
        let masked = mask::url(&request.url);
        let mut pieces = masked.split(mask::HIDDEN);
        let start = pieces.next().unwrap_or_default().to_owned();
        let url =
            pieces.map(|piece| piece.split_at_checked(12).unwrap_or((piece, ""))).fold(start, |url, (hash, rest)| {
                format!("{url}{}{}{rest}", mask::HIDDEN, self.pseudonyms.text(hash.as_bytes()))
            });
        let Some((base, _)) = url.split_once('?') else { return url };
        let masked = url[base.len() + 1..].split('&').zip(request.query().split('&'));
        // The message's own parameters are written afresh, and must still be found.
        let is_signature = |name: &str| d.provider.own_query.iter().any(|own| own == name) && name != "data";
        let mut query =
            masked.map(
                |(masked, original)| {
                    if original.split('=').next().is_some_and(is_signature) { original } else { masked }
                },
            );
        format!("{base}?{}", query.join("&"))
    }

    /// Headers that the provider's definition or the rules name stay; all others go.
    fn header(&self, provider: &Provider, name: &str, value: &str) -> Option<String> {
        let is_named = |location: &Location| location.is_header(name);
        let own = provider.locations().chain(provider.signature_locations()).any(is_named);
        let lower = name.to_ascii_lowercase();
        let descriptive = ["-resource", "-event", "-version"].iter().any(|end| lower.ends_with(end))
            && mask::is_plain(&["type"], value);
        if provider.is_credential_header(name) {
            if own { Some(mask::HIDDEN.to_owned()) } else { None }
        } else if own || descriptive || lower == "content-type" {
            // Stripe may quote the end of the secret.
            let value =
                value.split(',').filter(|item| !item.starts_with("secret=") && !item.starts_with("payload=")).join(",");
            Some(self.pseudonyms.without_contacts(&value).into_owned())
        } else if !self.case.rules.locations().any(is_named) {
            None
        } else if mask::is_personal(&[name]) {
            Some(self.pseudonyms.text(value.as_bytes()))
        } else {
            Some(self.pseudonyms.without_contacts(value).into_owned())
        }
    }
}

fn body_paths(provider: &Provider, case: &Case) -> Vec<Path> {
    let path = |location: &Location| match (location, &provider.batch) {
        (Location::Body(path), _) => Some(path.clone()),
        (Location::Item(path), Some(batch)) => Some(format!("{batch}.{path}").into()),
        _ => None,
    };
    provider.locations().chain(case.rules.locations()).filter_map(path).collect()
}
