//! The built-in providers, and those that a configuration adds.

use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use super::Provider;
use crate::template::View;

macro_rules! definitions {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("definitions/", $name, ".toml")))),*]
    };
}

/// In the order tried. GitLab signs as Standard Webhooks does, and Meta as GitHub does, so each of
/// the narrower ones comes first.
const DEFINITIONS: &[(&str, &str)] = definitions![
    "woocommerce",
    "stripe",
    "github",
    "shopify",
    "gitlab",
    "svix",
    "standard-webhooks",
    "slack",
    "paddle",
    "square",
    "paypal",
    "razorpay",
    "sendgrid",
    "twilio",
    "zoom",
    "hubspot",
    "linear",
    "discord",
    "lemonsqueezy",
    "surecart",
    "asaas",
    "adyen",
    "adyen-platform",
    "mailgun",
    "meta",
    "paysera",
    "mollie",
];

/// Parsed on first use, since parsing them all takes longer than a small investigation.
static BUILT_IN: [OnceLock<Provider>; DEFINITIONS.len()] = [const { OnceLock::new() }; _];
static UNKNOWN: LazyLock<Provider> = LazyLock::new(|| Provider::named("unknown"));

fn built_in(index: usize) -> &'static Provider {
    let parse = || toml::from_str(DEFINITIONS[index].1).expect("a test parses every definition");
    BUILT_IN[index].get_or_init(parse)
}

#[derive(Default)]
pub struct Providers {
    configured: &'static [Provider],
    undefined: Mutex<Vec<&'static Provider>>,
}

impl Providers {
    pub fn new(configured: Vec<Provider>) -> Providers {
        Providers { configured: configured.leak(), undefined: Mutex::default() }
    }

    pub fn unknown() -> &'static Provider {
        &UNKNOWN
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let configured = self.configured.iter().map(|provider| provider.name.as_str());
        configured.chain(DEFINITIONS.iter().map(|(name, _)| *name)).chain(["unknown"])
    }

    pub fn find(&self, name: &str) -> Option<&'static Provider> {
        let mut others = self.configured.iter().chain([Providers::unknown()]);
        others
            .find(|provider| provider.name.eq_ignore_ascii_case(name))
            .or_else(|| DEFINITIONS.iter().position(|(known, _)| known.eq_ignore_ascii_case(name)).map(built_in))
    }

    /// For a name from a ledger, whose definition may be in a configuration not given this time.
    pub fn find_or_blank(&self, name: &str) -> &'static Provider {
        self.find(name).unwrap_or_else(|| {
            let mut undefined = self.undefined.lock().unwrap_or_else(PoisonError::into_inner);
            undefined.iter().copied().find(|provider| provider.name == name).unwrap_or_else(|| {
                let blank = Box::leak(Box::new(Provider::named(name)));
                undefined.push(blank);
                blank
            })
        })
    }

    pub fn recognise(&self, view: View) -> Option<&'static Provider> {
        self.all().find(|provider| provider.recognises(view))
    }

    /// In the order tried.
    pub(super) fn all(&self) -> impl Iterator<Item = &'static Provider> + use<> {
        self.configured.iter().chain((0..DEFINITIONS.len()).map(built_in))
    }

    /// The same definitions, for a user that cannot borrow these.
    pub fn share(&self) -> Providers {
        Providers { configured: self.configured, undefined: Mutex::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_is_registered_and_parses_under_its_own_name() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/src/provider/definitions");
        assert_eq!(std::fs::read_dir(folder).unwrap().count(), DEFINITIONS.len());
        for (index, (name, _)) in DEFINITIONS.iter().enumerate() {
            assert_eq!(built_in(index).name, *name);
        }
    }
}
