//! Gives a fixture ids that the receiver has never seen, each in the form of the one it replaces.

use foldhash::HashMap;

use super::fixtures::{Fixtures, Sample};
use crate::delivery::{Delivery, Request};
use crate::document::{Document, Kind, Value};
use crate::identity::{Fingerprint, Fingerprinter, Keyed};
use crate::provider::Keys;
use crate::template::{Choices, Location, View};

/// One scenario's new ids, so that its samples agree on them.
pub struct Mint<'a> {
    fixtures: &'a Fixtures<'a>,
    fresh: HashMap<String, String>,
    /// The receiver needs the fixture's own resource to exist.
    keep_ids: bool,
}

fn fresh_like(id: &str) -> String {
    let (prefix, rest) = id.split_at(id.rfind(['_', '/']).map_or(0, |at| at + 1));
    let random = |letters: &[u8], length: usize| {
        (0..length).map(|_| char::from(letters[fastrand::usize(..letters.len())])).collect::<String>()
    };
    let rest = match rest {
        _ if uuid::Uuid::parse_str(rest).is_ok() && rest.contains('-') => uuid::Uuid::new_v4().to_string(),
        // Short numbers stay within a 32-bit column.
        _ if rest.bytes().all(|b| b.is_ascii_digit()) && rest.len() <= 10 => {
            fastrand::u32(100_000_000..2_000_000_000).to_string()
        }
        _ if rest.bytes().all(|b| b.is_ascii_digit()) => {
            format!("{}{}", &rest[..1], random(b"0123456789", rest.len() - 1))
        }
        _ if rest.bytes().all(|b| b.is_ascii_hexdigit()) => random(b"0123456789abcdef", rest.len().max(12)),
        _ => random(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", rest.len().max(12)),
    };
    format!("{prefix}{rest}")
}

impl<'a> Mint<'a> {
    pub fn new(fixtures: &'a Fixtures, keep_ids: bool) -> Mint<'a> {
        Mint { fixtures, fresh: HashMap::default(), keep_ids }
    }

    /// The sample as a new change to a new resource, in an envelope of its own.
    pub fn issue(&mut self, sample: &Sample) -> Request {
        let (d, mut request) = (&sample.fingerprint, sample.request.clone());
        d.provider.complete_headers(&mut request, d.names());
        request.compressed = None;
        request.headers.remove("content-length");
        renew(&mut request, d, &d.provider.identity.delivery, d.delivery.as_deref());
        if self.keep_ids {
            return request;
        }
        renew(&mut request, d, &d.provider.identity.event, d.event.as_deref());
        if let Some(resource) = &d.resource {
            let fresh = self.fresh.entry(resource.to_string()).or_insert_with(|| fresh_like(resource));
            let id = d.provider.with_payload(&request, |view| d.provider.identity.resource_in(view).id);
            replace(&mut request, d, id, resource, fresh);
        }
        // A key may rest on another id, such as the invoice's.
        let key = |d: &Fingerprint| {
            d.ruling.as_ref().map(|ruling| ruling.keyed.clone()).filter(|keyed| matches!(keyed, Keyed::Key(_)))
        };
        for location in self
            .fixtures
            .rules
            .key_locations()
            .filter(|location| matches!(location, Location::Body(_) | Location::Header(_)))
        {
            let old = d.provider.with_payload(&request, |view| {
                view.get(location).map(|value| String::from_utf8_lossy(&value).into_owned())
            });
            if let Some(old) = old.filter(|_| key(d).is_some() && key(&self.fingerprint(&request)) == key(d)) {
                let fresh = self.fresh.entry(old.clone()).or_insert_with(|| fresh_like(&old));
                edit(&mut request, d, |request| _ = location.write(request, fresh));
            }
        }
        request
    }

    pub fn fingerprint(&self, request: &Request) -> Fingerprint {
        let keys = Keys::default();
        Fingerprinter::new(self.fixtures.providers, &keys, self.fixtures.rules)
            .take(&mut Delivery { request: request.clone(), ..Delivery::default() })
    }

    /// The same change, as a second registration would send it.
    pub fn new_envelope(&self, request: &Request) -> Request {
        let (d, mut request) = (self.fingerprint(request), request.clone());
        renew(&mut request, &d, &d.provider.identity.delivery, d.delivery.as_deref());
        renew(&mut request, &d, &d.provider.identity.registration, d.registration.as_deref());
        request
    }

    /// Another event that says the same.
    pub fn twin(&self, request: &Request) -> Request {
        let (d, mut request) = (self.fingerprint(request), request.clone());
        renew(&mut request, &d, &d.provider.identity.delivery, d.delivery.as_deref());
        renew(&mut request, &d, &d.provider.identity.event, d.event.as_deref());
        request
    }

    /// Puts a request under the webhook and delivery id of another.
    pub fn share_delivery_id(&self, request: &mut Request, other: &Request) {
        let (d, other) = (self.fingerprint(request), self.fingerprint(other));
        let ids = &d.provider.identity;
        for (choices, old, new) in
            [(&ids.delivery, &d.delivery, &other.delivery), (&ids.registration, &d.registration, &other.registration)]
        {
            if let Some((old, new)) = old.as_ref().zip(new.as_ref()) {
                replace(request, &d, choices, old, new);
            }
        }
    }
}

fn renew(request: &mut Request, d: &Fingerprint, choices: &Choices, id: Option<&str>) {
    id.into_iter().for_each(|id| replace(request, d, choices, id, &fresh_like(id)));
}

/// Changes the payload, also where the provider wraps it in a form.
fn edit(request: &mut Request, d: &Fingerprint, change: impl FnOnce(&mut Request)) {
    let wrapped = d.provider.unwrap(View::new(request, Document::body(&request.body).as_ref()));
    let Some(payload) = wrapped else { return change(request) };
    let outer = std::mem::replace(&mut request.body, payload.into());
    change(request);
    let payload = std::mem::replace(&mut request.body, outer);
    d.provider.wrap(request, &payload);
}

/// Replaces an id where the provider keeps it and, unless it is short enough to be a quantity,
/// wherever else the body repeats it.
fn replace(request: &mut Request, d: &Fingerprint, choices: &Choices, old: &str, new: &str) {
    let swapped = |text: &[u8]| {
        let start = str::from_utf8(text).ok()?.strip_suffix(old)?;
        (start.is_empty() || start.ends_with('/')).then(|| format!("{start}{new}"))
    };
    edit(request, d, |request| {
        for location in choices.locations().map(|location| d.provider.in_body(location, 0)) {
            let value = View::new(request, Document::body(&request.body).as_ref())
                .get(&location)
                .and_then(|value| swapped(&value));
            value.into_iter().for_each(|value| _ = location.write(request, &value));
        }
        let body = request.body.clone();
        let in_body = choices.locations().any(|location| !matches!(location, Location::Header(_)));
        let Some(document) = Document::json(&body).ok().filter(|_| old.len() > 3 && in_body) else {
            return;
        };
        let (mut out, mut done) = (Vec::new(), 0);
        for value in scalars(document.root()).into_iter().filter(|value| swapped(value.bytes()).is_some()) {
            let is_amount = value.kind() == Kind::Number && !value.name().ends_with("id") && value.key() != b"number";
            let end = value.range().end - usize::from(value.kind() == Kind::String);
            if !is_amount && body[..end].ends_with(old.as_bytes()) {
                out.extend_from_slice(&body[done..end - old.len()]);
                out.extend_from_slice(new.as_bytes());
                done = end;
            }
        }
        request.body = [&out, &body[done..]].concat().into();
    });
}

fn scalars(value: Value<'_>) -> Vec<Value<'_>> {
    if value.is_container() { value.children().flat_map(scalars).collect() } else { vec![value] }
}
