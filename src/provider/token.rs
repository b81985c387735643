//! Keeps credentials that travel in a request out of the ledger, and puts them back for sending.

use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use super::algorithm::Algorithm;
use super::{Keys, Provider};
use crate::delivery::{Request, Text};
use crate::mask;
use crate::template::Location;

/// Bounds what a flood of distinct tokens or header names can make a listener remember.
const MAX_REMEMBERED: usize = 1024;

/// The credentials that this process has masked, by their stand-ins.
#[derive(Default)]
pub struct Tokens(Mutex<HashMap<String, String>>);

/// Whether a header can be stored as it is. Requests repeat the same few names, so each thread remembers them.
fn is_harmless(provider: &'static Provider, name: &str) -> bool {
    thread_local! {
        static HARMLESS: RefCell<HashSet<(*const Provider, Text)>> = RefCell::default();
    }
    let header = (std::ptr::from_ref(provider), name.into());
    HARMLESS.with_borrow_mut(|harmless| {
        if harmless.contains(&header) {
            return true;
        }
        if provider.is_credential_header(name) || holds_url(name) {
            return false;
        }
        if harmless.len() < MAX_REMEMBERED {
            harmless.insert(header);
        }
        true
    })
}

/// A proxy may repeat the request's URL, token and all.
fn holds_url(header: &str) -> bool {
    ["referer", "x-original-url", "x-original-uri", "x-forwarded-uri", "x-rewrite-url", "x-envoy-original-path"]
        .iter()
        .any(|name| header.eq_ignore_ascii_case(name))
}

fn map_query(url: &str, replace: impl Fn(&str, &str) -> Option<String>) -> String {
    url.split_once('?')
        .map_or_else(|| url.to_owned(), |(base, query)| format!("{base}?{}", mask::query(query, replace)))
}

impl Provider {
    pub fn is_token_header(&self, name: &str) -> bool {
        self.schemes
            .iter()
            .any(|scheme| scheme.algorithm == Algorithm::Token && scheme.carrier.location.is_header(name))
    }

    pub fn is_credential_header(&self, name: &str) -> bool {
        let named = |location: &Location| location.is_header(name);
        self.is_token_header(name)
            || (mask::is_credential(name) && !self.signature_locations().chain(self.locations()).any(named))
    }
}

impl Tokens {
    /// Leaves the request fit to be stored.
    pub fn mask(&self, provider: &'static Provider, request: &mut Request) {
        let mask_url = |url: &str| {
            map_query(&mask::without_password(url), |name, value| {
                if mask::is_credential(name) { Some(self.hide(value)) } else { None }
            })
        };
        if request.url.contains(['@', '?']) {
            request.url = mask_url(&request.url);
        }
        if !request.headers.iter().all(|(name, _)| is_harmless(provider, name)) {
            let masked = request.headers.iter().map(|(name, value)| match name {
                _ if provider.is_credential_header(name) => (name, self.hide(value)),
                _ if holds_url(name) => (name, mask_url(value)),
                _ => (name, value.to_owned()),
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
        if known.len() < MAX_REMEMBERED {
            known.insert(stand_in.clone(), value.to_owned());
        }
        stand_in
    }

    /// Puts back what this process or the given secrets know, and drops the other masked headers.
    /// Returns the names of those that stay unknown. The provider's own token stays, as a bare mask.
    pub fn restore(&self, provider: &Provider, request: &mut Request, keys: &Keys) -> Vec<String> {
        let is_masked = |(name, value)| mask::is_stand_in(value) || (holds_url(name) && value.contains(mask::HIDDEN));
        if !request.url.contains(mask::HIDDEN) && !request.headers.iter().any(is_masked) {
            return Vec::new();
        }
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let original = |value: &str| {
            let mut secrets = keys.serving(provider).map(|secret| secret.expose());
            let given = secrets.find(|secret| mask::stand_in(secret) == value);
            given.map(|secret| String::from_utf8_lossy(secret).into_owned()).or_else(|| known.get(value).cloned())
        };
        let restore_url = |url: &str| map_query(url, |_, value| original(value));
        request.url = restore_url(&request.url);
        let mut unknown = Vec::new();
        let restored = request.headers.iter().filter_map(|(name, value)| {
            let value = match value {
                _ if mask::is_stand_in(value) => original(value),
                _ if holds_url(name) => Some(restore_url(value)),
                _ => Some(value.to_owned()),
            };
            if let Some(value) = value {
                return Some((name, value));
            }
            unknown.push(name.to_owned());
            if provider.is_token_header(name) { Some((name, mask::HIDDEN.to_owned())) } else { None }
        });
        request.headers = restored.collect();
        unknown
    }
}
