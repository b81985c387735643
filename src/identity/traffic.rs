//! Tells deliveries from the rest of an application's traffic, such as logins and health checks.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;

use super::{Fingerprint, Role};
use crate::delivery::{Fidelity, Request, Text, Witness};
use crate::provider::Providers;
use crate::receiver::Receiver;
use crate::text::{count, list};

/// How many different paths get a count of their own. An access log may hold millions.
const COUNTED_PATHS: usize = 1000;

/// What a record looks like by itself, before the paths of the other records are taken into account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Appearance {
    Delivery,
    /// A POST that no provider recognises. Its path decides.
    Post,
    /// JSON with no request around it. In a log of whole requests it is one more log line.
    Payload,
    Other,
}

impl Appearance {
    /// `recognised` is false for a provider that only `--provider` names.
    pub fn of(d: &Fingerprint, request: &Request, recognised: bool, selected: &[Receiver]) -> Appearance {
        if recognised || is_vouched_for(d, selected) {
            Appearance::Delivery
        } else if request.method != "POST" {
            Appearance::Other
        } else if d.provider == Providers::unknown() || d.receiver.is_known() {
            Appearance::Post
        } else if request.headers.is_empty() && is_bare(d) {
            Appearance::Payload
        } else {
            Appearance::Delivery
        }
    }

    /// Like `of`, for a ledger's row, which does not record the method.
    pub fn of_stored(d: &Fingerprint, selected: &[Receiver]) -> Appearance {
        if d.provider != Providers::unknown() || is_vouched_for(d, selected) {
            Appearance::Delivery
        } else if d.role == Role::Other {
            Appearance::Other
        } else {
            Appearance::Post
        }
    }
}

/// Whether `listen` took the request, a provider's own records hold it, or the user asked for its receiver.
fn is_vouched_for(d: &Fingerprint, selected: &[Receiver]) -> bool {
    d.witness != Witness::Receiver || (!selected.is_empty() && selected.contains(&d.receiver.clone().masked()))
}

/// Whether the evidence holds JSON, and nothing to show that it was ever a request.
pub fn is_bare(d: &Fingerprint) -> bool {
    d.body == Fidelity::Rewritten
        && d.witness == Witness::Receiver
        && !d.receiver.is_known()
        && !d.answer.is_known()
        && d.signature.digest.is_none()
}

/// The paths in the evidence, by which a POST that no provider recognises is judged.
#[derive(Default)]
pub struct Paths {
    of_deliveries: foldhash::HashSet<Text>,
    first: Option<Text>,
    several: bool,
}

impl Paths {
    pub fn note(&mut self, path: &str, appearance: Appearance) {
        if appearance == Appearance::Delivery && !self.of_deliveries.contains(path) {
            self.of_deliveries.insert(path.into());
        }
        if appearance != Appearance::Payload {
            self.several |= *self.first.get_or_insert_with(|| path.into()) != path;
        }
    }

    pub fn takes_deliveries(&self, path: &str) -> bool {
        !self.several || self.of_deliveries.contains(path) || names_a_hook(path)
    }
}

pub fn names_a_hook(path: &str) -> bool {
    // Sign-ins have callbacks too. Those are no webhooks, and their requests hold a password or a token.
    const SIGN_IN: [&str; 9] = ["auth", "oauth", "oidc", "openid", "saml", "sso", "login", "signin", "session"];
    let path = path.to_ascii_lowercase();
    let words = || path.split(|letter: char| !letter.is_ascii_alphabetic());
    let ends_in = |end| words().any(|word| word.strip_suffix('s').unwrap_or(word).ends_with(end));
    let is_callback = ends_in("callback") && !words().any(|word| SIGN_IN.contains(&word));
    path.contains("webhook") || ends_in("hook") || words().any(|word| word == "wh") || is_callback
}

/// What was left out of the evidence.
#[derive(Debug, Default)]
pub struct OtherTraffic {
    requests: usize,
    by_path: BTreeMap<Text, usize>,
    pub log_lines: usize,
}

impl OtherTraffic {
    pub fn add(&mut self, path: &str, requests: usize) {
        self.requests += requests;
        if self.by_path.len() < COUNTED_PATHS || self.by_path.contains_key(path) {
            *self.by_path.entry(path.into()).or_default() += requests;
        }
    }

    pub fn merge(&mut self, other: OtherTraffic) {
        let total = self.requests + other.requests;
        other.by_path.iter().for_each(|(path, requests)| self.add(path, *requests));
        self.requests = total;
        self.log_lines += other.log_lines;
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.by_path.keys().map(Text::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.requests + self.log_lines == 0
    }
}

impl fmt::Display for OtherTraffic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let log_lines = count(self.log_lines, "log line");
        if self.requests == 0 {
            return write!(f, "left out {log_lines} with no request");
        }
        let busiest = self.by_path.iter().sorted_by_key(|(_, requests)| std::cmp::Reverse(**requests));
        let paths = busiest.map(|(path, _)| match path.as_str() {
            "" => "no known path".to_owned(),
            path if path.chars().count() > 60 => path.chars().take(60).chain(['…']).collect(),
            path => path.to_owned(),
        });
        f.write_str("left out ")?;
        if self.log_lines > 0 {
            write!(f, "{log_lines}, and ")?;
        }
        let requests = count(self.requests, "request");
        write!(f, "{requests} of other traffic, to {}; --receiver URL takes one in", list(paths))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_is_named_by_a_word_and_a_sign_in_is_none() {
        for path in ["/hooks/pay", "/api/stripeWebhookHandler", "/pay_callback.php", "/v1/payHook", "/auth/webhook"] {
            assert!(names_a_hook(path), "{path}");
        }
        for path in ["", "/api/login", "/shop/hookah", "/api/auth/callback/credentials", "/oauth2/callback"] {
            assert!(!names_a_hook(path), "{path}");
        }
    }
}
