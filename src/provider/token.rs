//! Keeps credentials that travel in a request out of the ledger, and puts them back for sending.

use std::sync::{Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use super::algorithm::Algorithm;
use super::{Keys, Provider};
use crate::delivery::{Request, Text};
use crate::mask;
use crate::template::Location;

/// Bounds what a flood of distinct tokens can make a listener remember.
const MAX_TOKENS: usize = 1024;

/// The credentials that this process has masked, by their stand-ins.
#[derive(Default)]
pub struct Tokens(Mutex<HashMap<String, String>>);

/// Header names already found to hold no credential. A batch repeats the same few.
#[derive(Default)]
pub struct Harmless(HashSet<(&'static str, Text)>);

impl Harmless {
    fn has(&mut self, provider: &'static Provider, name: &str) -> bool {
        let header = (provider.name.as_str(), name.into());
        self.0.contains(&header) || (!provider.is_credential_header(name) && self.0.insert(header))
    }
}

impl Provider {
    fn is_token_header(&self, name: &str) -> bool {
        self.schemes.iter().any(|scheme| {
            scheme.algorithm == Algorithm::Token
                && matches!(&scheme.carrier.location, Location::Header(own) if own.eq_ignore_ascii_case(name))
        })
    }

    pub fn is_credential_header(&self, name: &str) -> bool {
        let named = |location: &Location| matches!(location, Location::Header(own) if own.eq_ignore_ascii_case(name));
        self.is_token_header(name)
            || (mask::is_credential(name) && !self.signature_locations().chain(self.locations()).any(named))
    }
}

impl Tokens {
    /// Leaves the request fit to be stored.
    pub fn mask(&self, provider: &'static Provider, request: &mut Request, harmless: &mut Harmless) {
        if request.url.contains(['@', '?']) {
            let url = mask::without_password(&request.url);
            request.url = match url.split_once('?') {
                Some((base, query)) => {
                    let hide = |name: &str, value: &str| mask::is_credential(name).then(|| self.hide(value));
                    format!("{base}?{}", mask::query(query, hide))
                }
                None => url.into_owned(),
            };
        }
        if !request.headers.iter().all(|(name, _)| harmless.has(provider, name)) {
            let masked = request.headers.iter().map(|(name, value)| match provider.is_credential_header(name) {
                true => (name, self.hide(value)),
                false => (name, value.to_owned()),
            });
            request.headers = masked.collect();
        }
    }

    fn hide(&self, value: &str) -> String {
        if mask::is_stand_in(value) {
            return value.to_owned();
        }
        let stand_in = mask::stand_in(value.as_bytes());
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() < MAX_TOKENS {
            known.insert(stand_in.clone(), value.to_owned());
        }
        stand_in
    }

    /// Puts back what this process or the given secrets know, and drops the other masked headers.
    /// Returns the name of the provider's own token header if it stays unknown.
    pub fn restore(&self, provider: &Provider, request: &mut Request, keys: &Keys) -> Option<String> {
        if !request.url.contains(mask::HIDDEN) && !request.headers.iter().any(|(_, value)| mask::is_stand_in(value)) {
            return None;
        }
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let original = |value: &str| {
            let mut secrets = keys.secrets.iter().map(|secret| secret.expose());
            let given = secrets.find(|secret| mask::stand_in(secret) == value);
            given.map(|secret| String::from_utf8_lossy(secret).into_owned()).or_else(|| known.get(value).cloned())
        };
        if let Some((base, query)) = request.url.split_once('?') {
            request.url = format!("{base}?{}", mask::query(query, |_, value| original(value)));
        }
        let mut unknown = None;
        let restored = request.headers.iter().filter_map(|(name, value)| {
            let value = if mask::is_stand_in(value) { original(value) } else { Some(value.to_owned()) };
            if value.is_none() && provider.is_token_header(name) {
                unknown = Some(name.to_owned());
                return Some((name, mask::HIDDEN.to_owned()));
            }
            Some((name, value?))
        });
        request.headers = restored.collect();
        unknown
    }
}
