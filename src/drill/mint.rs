//! Makes of a fixture a change that the receiver has never seen.

use foldhash::HashMap;
use itertools::Itertools;

use super::fixtures::{Fixture, Fixtures};
use super::parents::Parents;
use crate::delivery::{Delivery, Request, Stated};
use crate::document::{Kind, Value};
use crate::fixture::edit::{self, fresh_like};
use crate::identity::{Evidence, Fingerprint, Fingerprinter, Keyed};
use crate::provider::{Keys, Provider, ResourceFields};
use crate::template::{Choices, Location};
use crate::time::Time;

/// Which of a fixture's ids are made fresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fresh {
    /// The event's and the resource's, and those that the rules make a key of.
    Resource,
    /// Every id but those of the resource's parents, for a receiver that goes by the payment of a checkout or the like.
    AllButParents,
    /// Every id. A receiver that needs this goes by a parent, such as the customer.
    Everything,
    /// The event's alone, for a receiver that acts on one resource only, such as the main branch.
    Event,
    /// The envelope's alone, since `--reset` makes the receiver forget.
    Envelope,
}

/// A fixture as it is sent, not yet signed.
#[derive(Clone)]
pub struct MintedChange<'a> {
    pub fixture: &'a Fixture,
    pub request: Request,
    /// The id of its resource, as it is sent.
    pub resource: Option<String>,
    /// Each id that was replaced, and its replacement.
    renewed: Vec<[String; 2]>,
}

/// The new ids of one resource's changes, so that they agree on them.
pub struct Mint<'a> {
    fixtures: &'a Fixtures<'a>,
    fresh: HashMap<String, String>,
    /// The resource of the first change, which the later ones share.
    resource: Option<String>,
}

impl<'a> MintedChange<'a> {
    pub fn as_captured(fixture: &'a Fixture) -> MintedChange<'a> {
        let d = &fixture.fingerprint;
        let mut request = fixture.request.clone();
        d.provider.complete_headers(&mut request, d.names());
        request.compressed = None;
        request.headers.remove("content-length");
        MintedChange { fixture, request, resource: None, renewed: Vec::new() }
    }

    fn provider(&self) -> &'static Provider {
        self.fixture.fingerprint.provider
    }

    fn renew(&mut self, choices: &Choices) {
        let provider = self.provider();
        self.renewed.extend(edit::replace_id(&mut self.request, provider, choices, fresh_like));
    }

    /// Text about this change with the fixture's own ids put back, so that it compares with text about another.
    pub fn without_fresh_ids(&self, text: &str) -> String {
        self.renewed.iter().rev().fold(text.to_owned(), |text, [old, new]| text.replace(new, old))
    }

    /// The request of a later attempt: its counters have moved, as Stripe's `pending_webhooks` does.
    pub fn repeated(&self) -> Request {
        let provider = self.provider();
        let mut request = self.request.clone();
        let counters: Vec<_> = provider.with_payload(&request, |view| {
            let volatile =
                view.body.into_iter().flat_map(|body| provider.volatile.ignore.iter().map(move |p| p.all(body)));
            volatile.flatten().filter(|value| value.kind() == Kind::Number).map(Value::range).collect()
        });
        edit::rewrite(&mut request, provider, |value| {
            // Larger numbers are ids and times.
            let count: u8 = value.text()?.parse().ok()?;
            if counters.contains(&value.range()) { Some((u16::from(count) + 1).to_string()) } else { None }
        });
        for header in provider.identity.attempt.locations().filter(|at| matches!(at, Location::Header(_))) {
            let earlier: u8 = edit::read(&request, provider, header).and_then(|n| n.parse().ok()).unwrap_or(0);
            header.write(&mut request, &(u16::from(earlier) + 1).to_string());
        }
        request
    }

    /// The same change, as a second registration would send it.
    pub fn in_new_envelope(&self) -> MintedChange<'a> {
        let ids = &self.provider().identity;
        let mut other = self.clone();
        other.renew(&ids.delivery);
        other.renew(&ids.registration);
        other
    }

    /// Another event that says the same.
    pub fn twin(&self) -> MintedChange<'a> {
        let ids = &self.provider().identity;
        let mut other = self.clone();
        other.renew(&ids.delivery);
        other.renew(&ids.event);
        other
    }

    /// Puts it under the webhook and delivery id of another.
    pub fn share_delivery_id(&mut self, other: &Fingerprint) {
        let provider = self.provider();
        let ids = &provider.identity;
        for (choices, id) in
            [(&ids.delivery, other.delivery.as_deref()), (&ids.registration, other.registration.as_deref())]
        {
            if let Some(id) = id {
                edit::replace_id(&mut self.request, provider, choices, |_| id.to_string());
            }
        }
    }

    /// Replaces each of its modified times by what `new` returns for its location and its value.
    pub fn redate(&mut self, new: impl Fn(&Location, &str) -> Option<String>) {
        let provider = self.provider();
        for location in time_locations(self.fixture) {
            if let Some(time) = edit::read(&self.request, provider, &location).and_then(|own| new(&location, &own)) {
                edit::write(&mut self.request, provider, &location, &time);
            }
        }
    }

    /// Makes each of its modified times later than the other's, so that a receiver can tell which is newer.
    pub fn date_after(&mut self, older: &MintedChange) {
        let provider = self.provider();
        self.redate(|location, own| {
            let other = edit::read(&older.request, provider, location)?;
            let is_later = Time::parse(own).map(Time::unix) > Time::parse(&other).map(Time::unix);
            if is_later { None } else { edit::add_minutes(&other, 1) }
        });
    }
}

/// Where this request keeps the id and modified time of its resource.
fn fields(request: &Request, provider: &'static Provider) -> ResourceFields<'static> {
    provider.with_payload(request, |view| provider.identity.resource_in(provider.at_first_item(view)))
}

/// Where a receiver may look to tell which of two changes is newer: the provider's own modified time first.
pub fn time_locations(fixture: &Fixture) -> Vec<Location> {
    fn collect(value: Value, path: &str, depth: usize, found: &mut Vec<Location>) {
        if value.kind() != Kind::Object {
            return;
        }
        for child in value.children() {
            let (name, path) = (child.name(), format!("{path}.{}", child.name()));
            if matches!(&*name, "updated_at" | "updatedAt" | "updated") || name.starts_with("date_modified") {
                found.push(Location::Body(path.into()));
            } else if depth > 0 {
                collect(child, &path, depth - 1, found);
            }
        }
    }
    let provider = fixture.fingerprint.provider;
    let mut found =
        fields(&fixture.request, provider).modified.locations().map(|at| provider.in_body(at, 0)).collect_vec();
    provider
        .with_payload(&fixture.request, |view| view.body.into_iter().for_each(|body| collect(body, "", 2, &mut found)));
    found.into_iter().unique().collect()
}

/// Whether a value names something, by its field's name or by a form such as `pi_3MtwBw`.
fn is_id(value: Value) -> bool {
    let (name, text) = (value.name(), value.text().unwrap_or_default());
    if name.to_ascii_lowercase().ends_with("email") {
        return text.contains('@');
    }
    let is_word = text.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
    let has_prefix = text.split_once('_').is_some_and(|(prefix, rest)| prefix.len() <= 5 && rest.len() >= 3);
    let is_named = edit::is_id_name(&name) || name.ends_with("token") || name.ends_with("_key");
    // A constant such as `past_due` or `PAST_DUE` has no digit, and is all in one case.
    let is_mixed_case = text.contains(char::is_uppercase) && text.contains(char::is_lowercase);
    let is_random = text.bytes().any(|b| b.is_ascii_digit()) || (has_prefix && is_mixed_case);
    (is_named || has_prefix) && is_word && is_random && text != "0"
}

/// The parents, such as `customer`, that this fixture has an id of.
pub fn parents_with_ids(fixture: &Fixture) -> Vec<&'static str> {
    fixture.fingerprint.provider.with_payload(&fixture.request, |view| {
        let Some(body) = view.body else { return Vec::new() };
        let ids = edit::scalars(body).into_iter().filter(|value| is_id(*value)).map(Value::range).collect_vec();
        let values = Parents::of(fixture).values_in(body).into_iter();
        values.filter(|value| ids.contains(&value.range)).map(|value| value.noun).unique().collect()
    })
}

impl<'a> Mint<'a> {
    pub fn new(fixtures: &'a Fixtures<'a>) -> Mint<'a> {
        Mint { fixtures, fresh: HashMap::default(), resource: None }
    }

    fn fresh_for(&mut self, old: &str) -> String {
        self.fresh.entry(old.to_owned()).or_insert_with(|| fresh_like(old)).clone()
    }

    /// The fixture as a new change, in an envelope of its own.
    pub fn issue(&mut self, fixture: &'a Fixture, fresh: Fresh) -> MintedChange<'a> {
        let mut change = MintedChange::as_captured(fixture);
        let (d, provider) = (&fixture.fingerprint, change.provider());
        let ids = &provider.identity;
        change.renew(&ids.delivery);
        if matches!(fresh, Fresh::Resource | Fresh::AllButParents | Fresh::Everything) {
            let resource = fields(&change.request, provider).id;
            for [old, new] in edit::replace_id(&mut change.request, provider, resource, |old| self.fresh_for(old)) {
                edit::replace_mentions(&mut change.request, provider, &old, &new);
            }
            self.renew_key(&mut change);
        }
        if matches!(fresh, Fresh::AllButParents | Fresh::Everything) {
            self.renew_other_ids(&mut change, fresh);
        }
        // Where the resource's id stands in the event's place, as in a classic Mollie webhook, it is fresh already.
        if fresh != Fresh::Envelope && d.event.is_some() {
            change.renew(&ids.event);
        }
        if self.resource.is_none() {
            self.resource = d.resource.as_deref().map(|old| self.fresh.get(old).map_or(old, String::as_str).to_owned());
        }
        change.resource.clone_from(&self.resource);
        change.renewed.extend(self.fresh.iter().sorted().map(|(old, new)| [old.clone(), new.clone()]));
        change
    }

    /// The fixture as a change to the resource of the first that was issued.
    pub fn issue_next(&mut self, fixture: &'a Fixture, fresh: Fresh) -> MintedChange<'a> {
        if let Some((own, shared)) = fixture.fingerprint.resource.as_ref().zip(self.resource.clone()) {
            self.fresh.insert(own.to_string(), shared);
        }
        self.issue(fixture, fresh)
    }

    fn renew_other_ids(&mut self, change: &mut MintedChange, fresh: Fresh) {
        let (fixture, provider) = (change.fixture, change.provider());
        let kept = provider.with_payload(&change.request, |view| match view.body {
            Some(body) if fresh == Fresh::AllButParents => Parents::of(fixture).values_in(body),
            _ => Vec::new(),
        });
        edit::rewrite(&mut change.request, provider, |value| {
            let old = value.text()?;
            let is_kept = kept.iter().any(|parent| parent.range == value.range())
                || fixture.fingerprint.source.as_deref() == Some(&*old);
            let is_fresh = self.fresh.values().any(|new| *new == old);
            if is_id(value) && !is_kept && !is_fresh { Some(self.fresh_for(&old)) } else { None }
        });
    }

    /// A key may rest on another id than the resource's, such as the invoice's.
    fn renew_key(&mut self, change: &mut MintedChange) {
        let key = |d: &Fingerprint| {
            d.ruling.as_ref().map(|ruling| ruling.keyed.clone()).filter(|keyed| matches!(keyed, Keyed::Key(_)))
        };
        let (provider, rules) = (change.provider(), self.fixtures.rules);
        let Some(original) = key(&change.fixture.fingerprint) else { return };
        for location in rules.key_locations().filter(|at| matches!(at, Location::Body(_) | Location::Header(_))) {
            if let Some(old) = edit::read(&change.request, provider, location)
                && key(&self.fingerprint(change)).as_ref() == Some(&original)
            {
                edit::write(&mut change.request, provider, location, &self.fresh_for(&old));
            }
        }
    }

    pub fn fingerprint(&self, change: &MintedChange) -> Fingerprint {
        let (d, keys) = (&change.fixture.fingerprint, Keys::default());
        let stated = Stated {
            provider: Some(d.provider.name.clone()),
            topic: d.topic.as_deref().map(Into::into),
            ..Stated::default()
        };
        let mut delivery =
            Delivery { request: change.request.clone(), stated: Some(stated.into()), ..Delivery::default() };
        Fingerprinter::new(self.fixtures.providers, &keys, self.fixtures.rules).take(&mut delivery)
    }

    /// Whether two changes are one operation, by the same rules as everywhere else.
    pub fn are_one_operation(&self, changes: [&MintedChange; 2]) -> bool {
        Evidence::new(changes.iter().map(|change| self.fingerprint(change)).collect()).operations().len() == 1
    }
}
