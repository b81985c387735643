//! Decides what is customer data or a credential, and hides it.

use std::borrow::Cow;

use itertools::Itertools;
use sha2::{Digest, Sha256};
use smallvec::SmallVec;

use crate::time::Time;

pub const HIDDEN: &str = "***";

/// Hides a value, yet keeps different values apart.
pub fn stand_in(value: &[u8]) -> String {
    let digest = Sha256::new_with_prefix("hooksleuth mask\n").chain_update(value).finalize();
    format!("{HIDDEN}{}", hex::encode(&digest[..6]))
}

pub fn is_stand_in(value: &str) -> bool {
    value.starts_with(HIDDEN)
}

/// The words of a field's name, in any convention.
fn words(name: &str) -> impl Iterator<Item = &[u8]> {
    let parts = name.as_bytes().split(|b| b.is_ascii() && !b.is_ascii_alphanumeric());
    parts.flat_map(|part| part.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())))
}

/// `known` is in lower case. Inlined, the search becomes a few comparisons with constants.
#[inline(always)]
fn is_one_of(word: &[u8], known: &[&str]) -> bool {
    let initial = word.first().map(u8::to_ascii_lowercase);
    known
        .iter()
        .map(|known| known.as_bytes())
        .any(|known| known.first().copied() == initial && word.eq_ignore_ascii_case(known))
}

/// Whether a header or query parameter of this name grants access.
pub fn is_credential(name: &str) -> bool {
    const MARKS: [&str; 11] =
        ["auth", "token", "secret", "passw", "cookie", "apikey", "api-key", "api_key", "session", "credential", "jwt"];
    let name = name.to_ascii_lowercase();
    let marked = MARKS.iter().any(|mark| name.contains(mark))
        || name.ends_with("key")
        || matches!(name.as_str(), "code" | "sig" | "signature" | "hash" | "hmac" | "pass" | "pwd");
    marked && !name.contains("idempotency") && !name.starts_with("paypal-auth")
}

/// Whether a field is known to hold something about a person, or a key to their order.
pub fn is_personal<S: AsRef<str>>(path: &[S]) -> bool {
    const MARKS: [&str; 24] = [
        "email",
        "mail",
        "phone",
        "mobile",
        "address",
        "ip",
        "name",
        "username",
        "note",
        "notes",
        "billing",
        "street",
        "city",
        "postcode",
        "zip",
        "password",
        "secret",
        "token",
        "iban",
        "cpf",
        "ssn",
        "passport",
        "birth",
        "recipient",
    ];
    path.iter().map(AsRef::as_ref).any(|step| {
        matches!(step, "shipping" | "order_key" | "payment_url" | "From" | "To" | "from" | "to")
            || words(step).any(|word| is_one_of(word, &MARKS))
    })
}

/// Whether a field holds an id, a status, an amount or a time. Free text and fields that are not
/// known count as customer data.
pub fn is_plain<S: AsRef<str>>(path: &[S], value: &str) -> bool {
    const OF_THINGS: [&str; 22] = [
        "parent",
        "product",
        "variation",
        "variant",
        "order",
        "event",
        "method",
        "instance",
        "transaction",
        "request",
        "payment",
        "charge",
        "invoice",
        "subscription",
        "refund",
        "item",
        "rate",
        "webhook",
        "notification",
        "customer",
        "api",
        "location",
    ];
    const WORDS: [&str; 14] = [
        "status",
        "type",
        "object",
        "action",
        "event",
        "mode",
        "currency",
        "sku",
        "version",
        "invoice",
        "intent",
        "charge",
        "subscription",
        "state",
    ];
    const NUMBERS: [&str; 9] =
        ["total", "subtotal", "tax", "amount", "price", "quantity", "refunded", "count", "webhooks"];
    const TIMES: [&str; 8] = ["created", "modified", "updated", "timestamp", "at", "gmt", "paid", "completed"];
    if matches!(value, "" | "true" | "false" | "null" | "{…}" | "[…]") {
        return true;
    }
    if value.len() > 64 || !value.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-.:/+".contains(&b)) {
        return false;
    }
    let mut names = path.iter().map(AsRef::as_ref).filter(|step| step.parse::<usize>().is_err());
    let words: SmallVec<[_; 4]> = words(names.next_back().unwrap_or_default()).collect();
    // Anyone can put anything under these.
    let is_custom =
        names.any(|step| ["meta", "custom", "user", "buyer", "payer"].iter().any(|start| step.starts_with(start)));
    let fits = match words[..] {
        [only] if is_one_of(only, &["id"]) => true,
        _ if is_custom => false,
        [thing, last] if is_one_of(last, &["id", "ids"]) => {
            is_one_of(thing, &OF_THINGS) || is_one_of(thing, &["related"])
        }
        [_, thing, last] if is_one_of(thing, &["api"]) && is_one_of(last, &["id"]) => true,
        [.., last] if is_one_of(last, &NUMBERS) => value.parse::<f64>().is_ok(),
        [.., last] if is_one_of(last, &TIMES) => value.parse::<f64>().is_ok() || Time::parse(value).is_some(),
        [.., last] => is_one_of(last, &WORDS),
        [] => false,
    };
    fits && !is_personal(path)
}

/// Whether a member's name is a field name, as opposed to data used as a key.
pub fn is_field_name(name: &str) -> bool {
    let digits = name.bytes().filter(u8::is_ascii_digit).count();
    name.len() <= 64 && digits <= 5 && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-$[]".contains(&b))
}

/// A dotted path for a report.
pub fn path(steps: &[String]) -> String {
    steps.iter().map(|step| if is_field_name(step) { step } else { HIDDEN }).join(".")
}

/// Passes every value of a URL's query through `hide`.
pub fn query(query: &str, hide: impl Fn(&str, &str) -> Option<String>) -> String {
    let parameter = |pair| match str::split_once(pair, '=') {
        Some((name, value)) => hide(name, value).map(|hidden| format!("{name}={hidden}")),
        None => hide("", pair),
    };
    query.split('&').map(|pair| parameter(pair).map_or(Cow::from(pair), Cow::from)).join("&")
}

/// A URL or receiver without its password, tokens and long query values.
pub fn url(url: &str) -> Cow<'_, str> {
    let url = without_password(url);
    let host_end = url.find("://").map_or(0, |at| at + 3);
    let host_end = url[host_end..].find(['/', '?']).map_or(url.len(), |at| at + host_end);
    let (host, rest) = url.split_at(host_end);
    let (path, parameters) = rest.split_once('?').map_or((rest, None), |(p, q)| (p, Some(q)));
    if parameters.is_none() && !path.split('/').any(is_token) {
        return url;
    }
    let segment = |segment: &str| match is_token(segment) {
        true => stand_in(segment.as_bytes()),
        false => segment.to_owned(),
    };
    let mut masked = format!("{host}{}", path.split('/').map(segment).join("/"));
    if let Some(parameters) = parameters {
        masked.push('?');
        masked.push_str(&query(parameters, |name, value| {
            // A small number or a plain word names a tenant or a route; anything else may be a key.
            let short = (value.len() <= 6 && value.bytes().all(|b| b.is_ascii_alphanumeric()))
                || (value.len() <= 24 && value.bytes().all(|b| b.is_ascii_lowercase() || b"_-".contains(&b)));
            let shown = is_stand_in(value) || (short && !is_credential(name) && !is_personal(&[name]));
            (!shown).then(|| stand_in(value.as_bytes()))
        }));
    }
    masked.into()
}

pub fn without_password(url: &str) -> Cow<'_, str> {
    let start = url.find("://").map_or(0, |at| at + 3);
    let authority = url[start..].split(['/', '?']).next().unwrap_or_default();
    match authority.rfind('@') {
        Some(at) => format!("{}{}", &url[..start], &url[start + at + 1..]).into(),
        None => url.into(),
    }
}

/// Services such as Slack, Zapier and n8n make the path itself the credential.
fn is_token(segment: &str) -> bool {
    segment.len() >= 20 && segment.bytes().filter(u8::is_ascii_digit).count() >= 3
        || segment.len() >= 20 && segment.bytes().filter(u8::is_ascii_uppercase).count() >= 5
        || segment.contains('@')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_keeps_its_route_and_loses_its_credentials() {
        let masked = url("https://ann:pw@erp.example/in/8f14e45fceea167a5a36dedd?tenant=21&token=abc");
        assert!(masked.starts_with("https://erp.example/in/***"), "{masked}");
        assert!(masked.contains("?tenant=21&token=***") && !masked.contains("abc"), "{masked}");
        assert_eq!(url(&masked), masked);
    }

    #[test]
    fn only_known_harmless_fields_are_plain() {
        assert!(is_plain(&["line_items", "0", "total"], "34.00"));
        assert!(is_plain(&["date_modified_gmt"], "2027-01-02T09:47:45"));
        assert!(!is_plain(&["billing", "state"], "BY"));
        assert!(!is_plain(&["order_key"], "wc_order_abc"));
        assert!(!is_plain(&["gift_for"], "Ann"));
        assert!(!is_plain(&["status"], "call Ann first"));
    }
}
