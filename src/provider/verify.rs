//! Judges a request's signature as of the time that it was received.

use strum::{Display, EnumString, IntoStaticStr};
use xxhash_rust::xxh3::xxh3_64;

use super::algorithm::Algorithm;
use super::scheme::{Params, Scheme};
use super::{Cause, Provider};
use crate::delivery::{Fidelity, Request};
use crate::secret::Secret;
use crate::template::{Location, Variable, View};
use crate::time::Time;

/// Best first, which decides between two records of one request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Valid,
    Stale,
    /// No signature shows it, but it is the provider's word: `pull` had it from the API, and sealed it.
    Sealed,
    Invalid,
    Unverifiable,
    Unchecked,
    #[default]
    Unsigned,
}

impl Verdict {
    pub fn matched(self) -> bool {
        self <= Verdict::Stale
    }

    /// Whether it is known to come from its provider.
    pub fn is_genuine(self) -> bool {
        self <= Verdict::Sealed
    }
}

#[derive(Clone, Debug, Default)]
pub struct Keys {
    pub secrets: Vec<Secret>,
    pub params: Params,
}

impl Keys {
    /// The secrets that may speak for a provider.
    pub fn serving<'k>(&'k self, provider: &'k Provider) -> impl Iterator<Item = &'k Secret> {
        self.secrets.iter().filter(|secret| secret.serves(&provider.name))
    }

    /// The provider's one secret, if it has just one. A sealed record has no signature by which to choose.
    pub fn sole<'k>(&'k self, provider: &'k Provider) -> Option<&'k Secret> {
        let mut serving = self.serving(provider);
        let first = serving.next()?;
        if serving.all(|other| other.expose() == first.expose()) { Some(first) } else { None }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Check {
    pub verdict: Verdict,
    /// The position of the secret that matched.
    pub secret: Option<usize>,
    pub cause: Option<Cause>,
    /// The match covers every byte of the body.
    pub proves_body: bool,
    /// A hash of the signature, by which two captures of one request find each other.
    pub digest: Option<u64>,
}

impl Provider {
    /// The request as a scheme sees it: once, or once for each element of a batch.
    pub(super) fn signed_parts<'a>(&self, scheme: &Scheme, view: View<'a>) -> Vec<View<'a>> {
        if !scheme.per_item() {
            return vec![view];
        }
        self.items(view).into_iter().map(|item| View { item: Some(item), ..view }).collect()
    }

    fn first_part<'a>(&self, view: View<'a>) -> View<'a> {
        if self.signs_each_element() { self.at_first_item(view) } else { View { item: None, ..view } }
    }

    pub(super) fn schemes_used(&self, view: View) -> Vec<&Scheme> {
        let view = self.first_part(view);
        self.schemes.iter().filter(|scheme| scheme.is_used(view)).collect()
    }

    /// `likely` is the secret to try first. It changes the time taken, never the result.
    pub fn verify(&self, view: View, keys: &Keys, arrived: Option<(Time, Time)>, likely: Option<usize>) -> Check {
        let first = self.first_part(view);
        let Some((strongest, text)) = self.schemes.iter().find_map(|s| Some((s, s.carried(first)?))) else {
            let is_expected = !self.schemes.is_empty() && keys.serving(self).next().is_some();
            let carriers_kept = !view.request.partial_headers && view.request.fidelity.is_whole();
            let cause = if is_expected && carriers_kept { Some(Cause::NoSignature) } else { None };
            return Check { cause, ..Check::default() };
        };
        let digest = if strongest.algorithm == Algorithm::Token { None } else { Some(xxh3_64(&text)) };
        let check = |verdict, cause| Check { verdict, cause, digest, ..Check::default() };
        if keys.serving(self).next().is_none() {
            return check(Verdict::Unchecked, None);
        }
        let used = self.schemes_used(view);
        // Where a request has several signatures, several secrets may match, and the order would decide which is named.
        let may_reorder = keys.secrets.len() > 1 && used.first().is_some_and(|scheme| scheme.texts(first).len() == 1);
        let likely = if may_reorder { likely } else { None };
        let others = (0..keys.secrets.len()).filter(|index| Some(*index) != likely);
        let mut missing = None;
        for index in likely.into_iter().chain(others).filter(|index| keys.secrets[*index].serves(&self.name)) {
            match self.matching(&used, view, keys.secrets[index].expose(), &keys.params) {
                Ok(Some(scheme)) => {
                    let stale = arrived.is_some_and(|arrived| scheme.is_stale(view, arrived));
                    let judged = if stale {
                        check(Verdict::Stale, Some(Cause::OutsideWindow))
                    } else {
                        check(Verdict::Valid, None)
                    };
                    return Check { secret: Some(index), proves_body: scheme.covers_body(), ..judged };
                }
                Ok(None) => {}
                Err(location) => missing = Some(location),
            }
        }
        let request = view.request;
        let well_formed = used.first().filter(|s| !s.signatures(first, s.encoding).is_empty());
        let Some(scheme) = well_formed else {
            return check(Verdict::Invalid, Some(Cause::Malformed));
        };
        let doubt = match (missing, request.fidelity) {
            (Some(Location::Param(_)), _) => Cause::MissingParam,
            (Some(Location::Variable(Variable::Url)), _) => Cause::MissingUrl,
            (Some(location), _) if request.partial_headers && location != scheme.carrier.location => {
                Cause::MissingHeader
            }
            (Some(_), Fidelity::Exact) => return check(Verdict::Invalid, Some(Cause::Malformed)),
            (_, Fidelity::Exact) => return check(Verdict::Invalid, None),
            _ if !scheme.needs_body() => return check(Verdict::Invalid, None),
            (_, Fidelity::Rewritten) => Cause::BodyRewritten,
            (_, Fidelity::Truncated) => Cause::BodyTruncated,
            (_, Fidelity::Absent) => Cause::BodyAbsent,
        };
        check(Verdict::Unverifiable, Some(doubt))
    }

    /// The strongest scheme that the secret can serve decides, so that a bad SHA-256 signature is
    /// not saved by a good SHA-1 one. A token is a secret of its own, and is always tried.
    pub(super) fn matching<'s>(
        &self,
        used: &[&'s Scheme],
        view: View,
        secret: &[u8],
        params: &Params,
    ) -> Result<Option<&'s Scheme>, Location> {
        let mut decided = false;
        for &scheme in used {
            if decided && scheme.algorithm != Algorithm::Token {
                continue;
            }
            let Some(key) = scheme.key.key(secret) else { continue };
            decided = true;
            if self.scheme_matches(scheme, view, &key, params)? {
                return Ok(Some(scheme));
            }
            if scheme.any_port {
                let request = Request { url: other_port(&view.request.url), ..view.request.clone() };
                if self.scheme_matches(scheme, View { request: &request, ..view }, &key, params)? {
                    return Ok(Some(scheme));
                }
            }
        }
        Ok(None)
    }

    pub(super) fn scheme_matches(
        &self,
        scheme: &Scheme,
        view: View,
        key: &[u8],
        params: &Params,
    ) -> Result<bool, Location> {
        let parts = self.signed_parts(scheme, view);
        parts
            .iter()
            .try_fold(!parts.is_empty(), |all, part| Ok(all && scheme.matches(*part, key, params, scheme.encoding)?))
    }

    /// The time that the request's signature names.
    pub fn signed_at(&self, view: View) -> Option<Time> {
        self.schemes.iter().find_map(|scheme| scheme.signed_at(view))
    }
}

/// Cuts a URL into its scheme, its host with the port, and the rest.
pub(super) fn url_parts(url: &str) -> (&str, &str, &str) {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let (authority, rest) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    (scheme, authority, rest)
}

/// The URL without its port, or with the default port where it has none.
pub(super) fn other_port(url: &str) -> String {
    let (scheme, authority, rest) = url_parts(url);
    match authority.rsplit_once(':') {
        Some((host, _)) => format!("{scheme}://{host}{rest}"),
        None => format!("{scheme}://{authority}:{}{rest}", if scheme == "http" { 80 } else { 443 }),
    }
}
