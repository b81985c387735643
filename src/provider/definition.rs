//! The shape of a provider's definition. docs/providers.md describes each key.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::algorithm::Encoding;
use super::details::DetailRules;
use super::dressing::Dressing;
use super::reply::ReplyRule;
use super::scheme::Scheme;
use crate::delivery::{Answer, Request, Text};
use crate::document::{self, Document, Path, Value, Volatile, glob};
use crate::invocation::{self, Invocation};
use crate::template::{Choices, Condition, Location, Placeholder, View};

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    pub name: Text,
    title: Option<Text>,
    #[serde(default)]
    pub(super) recognise: Vec<Condition>,
    /// What only its webhooks' bodies hold, by which one is known with no request around it.
    #[serde(default)]
    pub(super) payloads: Vec<Condition>,
    /// The same for bodies that its API gives too.
    #[serde(default)]
    pub(super) resources: Vec<Condition>,
    /// How its event ids look in a line of text.
    pub(super) mention: Option<MentionRule>,
    /// Where the real payload may be, for a sender that wraps it in a form or a query.
    #[serde(default, deserialize_with = "Placeholder::one_or_more")]
    wrapped: Vec<Placeholder>,
    /// The elements of a body that carries several events.
    pub batch: Option<Path>,
    /// The name of a list beside a batch's elements whose members are each about some of them.
    companions: Option<Text>,
    /// The topics of `payment` rules that take a payment back.
    #[serde(default)]
    pub reversals: Vec<Text>,
    /// The topics whose payload is the whole state of a resource, so that an old one would turn it back.
    #[serde(default = "usual_states")]
    states: Vec<Text>,
    /// The topics that `states` fits, but that carry no whole state.
    #[serde(default)]
    commands: Vec<Text>,
    /// Query parameters that belong to the message, and not to the receiver's address.
    #[serde(default)]
    pub own_query: Vec<Text>,
    #[serde(default)]
    pub unconfirmed: Vec<Assumption>,
    /// Headers that never vary, for `sign`.
    #[serde(default)]
    pub headers: BTreeMap<Text, Text>,
    #[serde(default)]
    pub identity: Identity,
    #[serde(default)]
    pub volatile: Volatile,
    /// Present when bodies are whole states of a resource, and no event id comes with them.
    pub snapshots: Option<Snapshots>,
    #[serde(default)]
    pub sending: Sending,
    #[serde(default)]
    pub details: DetailRules,
    #[serde(default, rename = "payment")]
    pub payments: Vec<PaymentRule>,
    #[serde(default, rename = "signature")]
    pub(super) schemes: Vec<Scheme>,
    #[serde(default, rename = "answer")]
    pub(super) replies: Vec<ReplyRule>,
    #[serde(default)]
    pub(super) fixture: Dressing,
}

fn usual_states() -> Vec<Text> {
    ["*.created", "*.updated", "*.deleted"].map(Text::from).into()
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MentionRule {
    /// A regular expression, whose first group is the id.
    #[serde(deserialize_with = "expression")]
    pub pattern: String,
    /// Others use such ids too, so the line or `--provider` must name this provider.
    #[serde(default)]
    pub if_named: bool,
}

/// Checked with the lighter regex engine, which starts faster: every run parses definitions, and few search logs.
fn expression<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let pattern = String::deserialize(deserializer)?;
    match regex_lite::Regex::new(&pattern).map_err(serde::de::Error::custom)?.captures_len() {
        2.. => Ok(pattern),
        _ => Err(serde::de::Error::custom("put the id in parentheses")),
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Identity {
    pub source: Choices,
    pub registration: Choices,
    pub delivery: Choices,
    pub event: Choices,
    /// For a provider of which only some requests have an event id.
    pub event_when: Condition,
    /// What makes two deliveries one change, where the event id alone does not.
    pub change: Option<Choices>,
    /// Two topics can tell of one change.
    pub change_spans_topics: bool,
    /// One event id can name a change to each of several resources.
    pub event_spans_resources: bool,
    /// Stays the same when one registration sends a request again.
    pub repeat: Choices,
    pub topic: Choices,
    kind: Choices,
    resource: Choices,
    /// Each other name that the resource goes by, such as the order number that a customer sees.
    pub number: Choices,
    /// For an event that sets one property of its resource, the name of that property.
    pub property: Choices,
    modified: Choices,
    /// The resource's status, which a plan shows.
    status: Choices,
    /// For payloads that keep their resource in different places. The first that fits is used.
    objects: Vec<Object>,
    /// The part of the body that says what happened, without the envelope.
    pub content: Option<Path>,
    /// Counts the attempts before this one.
    pub attempt: Choices,
    /// The provider's own word for why it sent the request again.
    pub retry_reason: Choices,
    pub test: Vec<Condition>,
    pub ping: Vec<Condition>,
    pub api_error: Vec<Condition>,
    /// Marks an entry of the provider's own log for which there was no registration, and so no request.
    pub unsent: Vec<Condition>,
    /// Each registration gives an event a delivery id of its own, and retries keep it.
    pub delivery_per_registration: bool,
}

/// One sort of resource. What it leaves out is taken from its [`Identity`].
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Object {
    #[serde(default)]
    when: Condition,
    id: Choices,
    kind: Option<Choices>,
    modified: Option<Choices>,
    status: Option<Choices>,
}

/// Where one payload has the facts about its resource.
pub struct ResourceFields<'a> {
    pub id: &'a Choices,
    pub kind: &'a Choices,
    pub modified: &'a Choices,
    pub status: &'a Choices,
}

impl Identity {
    pub fn resource_in(&self, view: View) -> ResourceFields<'_> {
        let look_up = |location: &Location| view.get(location);
        let object =
            self.objects.iter().find(|object| object.id.render(look_up).is_some() && object.when.holds(look_up));
        ResourceFields {
            id: object.map_or(&self.resource, |object| &object.id),
            kind: object.and_then(|object| object.kind.as_ref()).unwrap_or(&self.kind),
            modified: object.and_then(|object| object.modified.as_ref()).unwrap_or(&self.modified),
            status: object.and_then(|object| object.status.as_ref()).unwrap_or(&self.status),
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Snapshots {
    /// Topics that undo each other, so that equal bodies around one of them are two changes.
    pub toggles: Vec<Text>,
    /// When the resource was made.
    pub created: Choices,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sending {
    pub retries: Retries,
    /// Completes "it retries …".
    pub schedule: Option<Text>,
    /// For how long after an event it goes on retrying.
    #[serde(deserialize_with = "duration")]
    pub retry_period: Duration,
    /// How often it sends one change in all, before it gives up.
    pub attempts: Option<usize>,
    /// A sentence on what else it does when it gives up.
    pub after_last_attempt: Option<Text>,
    timeout: Option<u64>,
    /// The lowest and highest status that the provider takes for success.
    success: [u16; 2],
    /// Failures in a row after which the registration is switched off.
    pub disables_after: Option<usize>,
    /// The provider pings again until it gets exactly this status.
    pub pings_until: Option<u16>,
    /// What to check when it sends pings and no changes.
    pub when_silent: Option<Text>,
    /// A registration can be switched off without being deleted.
    pub can_pause: bool,
    /// The registrations that its list leaves out.
    pub unlisted: Option<Text>,
    /// A live registration also gets those test events that name a source.
    pub sources_test_on_live: bool,
    /// Where a person edits registrations.
    pub settings: Option<Text>,
    /// How to make the provider's own log keep bodies.
    pub log_bodies: Option<Text>,
    /// The SQL for the rows of its queue, which name the resources that its log does not.
    pub queue_query: Option<Text>,
    pub pull: Option<PullAdvice>,
}

/// What a printed `pull` of this provider needs.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PullAdvice {
    /// The environment variable for the API's key.
    pub variable: Text,
    /// Completes "Set the variable to …".
    pub holding: Text,
    /// What the command's `WHERE` stands for, if it takes one.
    pub place: Option<Text>,
}

impl PullAdvice {
    /// Gives a `pull` its provider, place and key. `site` is the source that deliveries name.
    pub fn command(&self, pull: Invocation, provider: &Provider, site: Option<&str>) -> Invocation {
        let mut pull = pull.with("provider", provider.name.as_str());
        if let Some(place) = &self.place {
            let site = site.filter(|site| site.starts_with("https://") || site.starts_with("http://"));
            let unknown = || invocation::OptionValue::place(place);
            pull = pull.with("place", site.map_or_else(unknown, |site| site.trim_end_matches('/').into()));
        }
        let key = format!("Set {} to {}.", self.variable, self.holding);
        pull.with("--auth", invocation::OptionValue::incomplete(format!("env:{}", self.variable), key))
    }
}

fn duration<'de, D: serde::Deserializer<'de>>(text: D) -> Result<Duration, D::Error> {
    crate::time::duration(&String::deserialize(text)?).map_err(serde::de::Error::custom)
}

impl Default for Sending {
    fn default() -> Self {
        Sending {
            retries: Retries::Unknown,
            schedule: None,
            retry_period: Duration::from_secs(3 * 86_400),
            attempts: None,
            after_last_attempt: None,
            timeout: None,
            success: [200, 299],
            disables_after: None,
            pings_until: None,
            when_silent: None,
            can_pause: true,
            unlisted: None,
            sources_test_on_live: false,
            settings: None,
            log_bodies: None,
            queue_query: None,
            pull: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Retries {
    Automatic,
    Never,
    Unknown,
}

/// A part of a definition that no primary source confirms. It never carries a proven finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Assumption {
    Retries,
    Timeout,
    Success,
    Resource,
    Modified,
    /// A rule by which an event is the one payment of an order.
    Payment,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PaymentRule {
    pub when: Condition,
    #[serde(default)]
    pub unless: Vec<Condition>,
    pub order: Choices,
    #[serde(default)]
    pub amount: Choices,
}

impl Sending {
    pub fn timeout(&self) -> Option<Duration> {
        self.timeout.map(Duration::from_secs)
    }

    /// Whether the provider counts this answer as a failure, leaving aside how long it took.
    pub fn failed(&self, answer: &Answer) -> bool {
        let success = self.success[0]..=self.success[1];
        (answer.known_failure().is_some() && !answer.is_belied())
            || answer.status.is_some_and(|status| !success.contains(&status))
    }

    pub fn too_slow(&self, answer: &Answer) -> bool {
        answer.duration.zip(self.timeout()).is_some_and(|(took, limit)| took > limit)
    }
}

impl PartialEq for Provider {
    fn eq(&self, other: &Provider) -> bool {
        self.name == other.name
    }
}

impl Provider {
    pub(super) fn named(name: &str) -> Provider {
        Provider { name: name.into(), ..Provider::default() }
    }

    pub fn title(&self) -> &str {
        self.title.as_ref().unwrap_or(&self.name)
    }

    /// Whether the provider adds this `name=value` to each request's query, so that it is no part of the receiver.
    pub fn adds_to_query(&self, pair: &str) -> bool {
        self.own_query.iter().any(|name| pair.split('=').next() == Some(name))
    }

    pub fn confirms(&self, assumption: Assumption) -> bool {
        !self.unconfirmed.contains(&assumption)
    }

    pub fn is_state_topic(&self, topic: &str) -> bool {
        let fits = |pattern: &Text| glob(pattern.as_bytes(), topic.as_bytes());
        self.states.iter().any(fits) && !self.commands.iter().any(fits)
    }

    /// Whether every request names its source, so that evidence without one has lost it.
    pub fn always_names_source(&self) -> bool {
        self.identity.source.locations().any(|location| matches!(location, Location::Header(_)))
    }

    pub(super) fn recognises(&self, view: View) -> bool {
        if self.recognise.is_empty() {
            return self.schemes.iter().any(|scheme| view.get(&scheme.carrier.location).is_some());
        }
        self.recognise.iter().any(|condition| condition.holds(|location| view.get(location)))
    }

    /// The payload inside a form field or query parameter, where this request has one.
    pub fn unwrap(&self, view: View) -> Option<Vec<u8>> {
        self.wrapping(view).map(|(_, payload)| payload)
    }

    fn wrapping(&self, view: View) -> Option<(&Placeholder, Vec<u8>)> {
        self.wrapped.iter().find_map(|field| {
            let inner = field.read(|location| view.get(location))?;
            let is_payload = inner.starts_with(b"{") || document::is_form(&inner);
            if is_payload { Some((field, inner.into_owned())) } else { None }
        })
    }

    /// Puts a payload back where [`Provider::unwrap`] found it.
    pub fn wrap(&self, request: &mut Request, payload: &[u8]) {
        let found = self.wrapping(View::new(request, Document::body(&request.body).as_ref()));
        if let Some(field) = found.map(|(field, _)| field).or(self.wrapped.first()) {
            let encoding = if field.is_unfiltered() { Encoding::Text } else { Encoding::Base64Url };
            field.location.write(request, &encoding.encode(payload));
        }
    }

    /// Calls `read` with the payload as this provider's templates see it.
    pub fn with_payload<T>(&self, request: &Request, read: impl FnOnce(View) -> T) -> T {
        let outer = Document::body(&request.body);
        let view = View::new(request, outer.as_ref());
        match self.unwrap(view) {
            Some(inner) => read(View::new(request, Document::body(&inner).as_ref())),
            None => read(view),
        }
    }

    pub fn items<'a>(&self, view: View<'a>) -> Vec<Value<'a>> {
        self.batch.as_ref().zip(view.body).map(|(path, body)| path.all(body)).unwrap_or_default()
    }

    /// The view with `{item.…}` reading the first element of a batch.
    pub fn at_first_item<'a>(&self, view: View<'a>) -> View<'a> {
        View { item: self.items(view).first().copied(), ..view }
    }

    /// Whether a batch is a JSON array with no object around it.
    pub fn sends_bare_lists(&self) -> bool {
        self.batch.as_ref().is_some_and(|batch| batch.to_string() == "*")
    }

    /// For each element of a batch, the body with that element alone. Empty unless there are several.
    pub fn each_alone(&self, root: Value) -> Vec<Vec<u8>> {
        let bodies = self.batch.as_ref().map(|batch| batch.each_alone(root)).unwrap_or_default();
        if bodies.len() < 2 { Vec::new() } else { bodies.into_iter().map(|body| self.tidied(body)).collect() }
    }

    fn tidied(&self, part: Vec<u8>) -> Vec<u8> {
        match (&self.batch, &self.companions) {
            (Some(batch), Some(companions)) => batch.tidied(part, companions),
            _ => part,
        }
    }

    /// Leaves in a batch only these of its elements, which are numbered from 1. Says whether it had others.
    pub fn narrow(&self, request: &mut Request, elements: &[u32]) -> bool {
        let body = request.body.clone();
        let mut had_others = false;
        let Some(batch) = &self.batch else { return false };
        let Ok(document) = Document::json(&body) else { return false };
        let narrowed = batch.keeping(document.root(), |element| {
            had_others |= !elements.contains(&element);
            elements.contains(&element)
        });
        if had_others {
            request.body = self.tidied(narrowed).into();
            request.compressed = None;
        }
        had_others
    }

    /// Every place that this definition reads to recognise and identify a request.
    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        let id = &self.identity;
        let choices = [
            &id.source,
            &id.registration,
            &id.delivery,
            &id.event,
            &id.repeat,
            &id.topic,
            &id.kind,
            &id.resource,
            &id.property,
            &id.modified,
            &id.attempt,
            &id.retry_reason,
        ];
        let of_payments = self.payments.iter().flat_map(|rule| [&rule.order, &rule.amount]);
        let of_objects =
            id.objects.iter().flat_map(|object| [&object.id].into_iter().chain(&object.kind).chain(&object.modified));
        let choices = choices.into_iter().chain(&id.change).chain(of_payments).chain(of_objects);
        let conditions = [&self.recognise, &id.test, &id.ping, &id.api_error, &id.unsent].into_iter().flatten();
        let conditions = conditions
            .chain([&id.event_when])
            .chain(id.objects.iter().map(|object| &object.when))
            .chain(self.payments.iter().flat_map(|rule| rule.unless.iter().chain([&rule.when])));
        choices.flat_map(Choices::locations).chain(conditions.flat_map(Condition::locations))
    }

    /// Every place that holds a signature, or an input to one.
    pub fn signature_locations(&self) -> impl Iterator<Item = &Location> {
        self.schemes.iter().flat_map(|scheme| scheme.locations().chain(scheme.inputs()).chain(scheme.when.locations()))
    }
}
