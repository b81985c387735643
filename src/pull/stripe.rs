//! Stripe's events, and what can be told of their delivery to each endpoint.

use foldhash::HashMap;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::api::{Access, Api, ApiResponse, Auth, Call, Remedies};
use super::file::{self, Output, PulledRecord};
use super::{Pull, PullError, Webhook, WebhookState, digest};
use crate::delivery::{Fidelity, Witness};
use crate::document::glob;
use crate::time::{Time, TimeResolution};

pub const BLIND_SPOTS: &[&str] = &[
    "The receiver's answers: an undelivered event may have failed after the work was done.",
    "Events from a time when an endpoint was off that is on again now: Stripe lists them as delivered.",
    "Retries still to come: Stripe tries a live event for 3 days, so the receiver must know an event's id again.",
];

const REMEDIES: Remedies = Remedies {
    wrong_key: "it must be a secret or restricted API key (sk_… or rk_…), not an endpoint's signing secret",
    forbidden: "give it Read access to Events and Webhook Endpoints, and for a platform to Accounts",
    not_found: "check --api",
};

/// The v2 API answers nothing without a version.
const V2: &str = "2026-12-16.endive";

#[derive(Deserialize)]
struct List<'a> {
    #[serde(borrow)]
    data: Vec<&'a RawValue>,
    #[serde(default)]
    has_more: bool,
    next_page_url: Option<String>,
}

/// A v1 endpoint or a v2 destination.
#[derive(Deserialize)]
struct Endpoint {
    id: String,
    url: Option<String>,
    webhook_endpoint: Option<Address>,
    enabled_events: Vec<String>,
    status: String,
    #[serde(default)]
    livemode: bool,
    /// Unix time in v1, and a date in v2.
    #[serde(default)]
    created: Value,
    #[serde(alias = "snapshot_api_version")]
    api_version: Option<String>,
    application: Option<String>,
    events_from: Option<Vec<String>>,
    event_payload: Option<String>,
}

#[derive(Deserialize)]
struct Address {
    url: Option<String>,
}

impl Endpoint {
    /// `None` for a cloud's event bus.
    fn url(&self) -> Option<&str> {
        self.url.as_deref().or(self.webhook_endpoint.as_ref().and_then(|address| address.url.as_deref()))
    }

    fn is_thin(&self) -> bool {
        self.event_payload.as_deref() == Some("thin")
    }

    fn hears(&self, connected: bool) -> bool {
        match &self.events_from {
            Some(scopes) => scopes.iter().any(|scope| scope.ends_with("self") != connected),
            None => self.application.is_some() == connected,
        }
    }

    fn takes(&self, topic: &str) -> bool {
        self.enabled_events.iter().any(|pattern| glob(pattern.as_bytes(), topic.as_bytes()))
    }

    fn existed_at(&self, time: Time) -> bool {
        let created = self.created.as_i64().map(Time::from_unix).or_else(|| Time::parse(self.created.as_str()?));
        created.is_none_or(|created| created <= time)
    }
}

#[derive(Deserialize)]
struct Event {
    id: String,
    created: i64,
    #[serde(rename = "type")]
    topic: String,
    #[serde(default)]
    pending_webhooks: usize,
    account: Option<String>,
    api_version: Option<String>,
}

/// What Stripe says of an event, for all its endpoints together.
#[derive(Clone, Copy)]
struct EventProgress {
    /// It is in the list of those that are pending or have failed.
    undelivered: bool,
    pending: usize,
}

impl EventProgress {
    /// What follows for one of the `tried` endpoints that it may have gone to.
    fn for_endpoint(self, is_enabled: bool, tried: usize) -> Witness {
        match self {
            // Stripe may count endpoints that are not listed, and then those may be the pending ones.
            EventProgress { undelivered: true, pending } if pending.max(1) == tried => Witness::ListedUndelivered,
            EventProgress { undelivered: true, .. } => Witness::ListedUndeliveredSomewhere,
            // Stripe does not try an endpoint that is off, and then counts nothing as pending.
            _ if !is_enabled => Witness::ListedWhileOff,
            EventProgress { pending: 0, .. } => Witness::ListedDelivered,
            _ => Witness::ListedUnsure,
        }
    }
}

pub fn access(pull: &Pull) -> Result<Access, PullError> {
    if pull.place.is_some() {
        return Err(PullError::usage("for Stripe the key names the account; a connected one goes in --account"));
    }
    if let Some(account) = pull.accounts.iter().find(|id| !id.starts_with("acct_") || !super::is_name(id)) {
        return Err(PullError::usage(format!("--account takes an id like acct_1A2b, not {account:.5}…")));
    }
    let base = super::address(pull.api.unwrap_or("api.stripe.com"))?;
    Ok(Access { base, auth: Auth::bearer(pull.token()?), remedies: &REMEDIES })
}

pub async fn pull(pull: &Pull<'_>, api: &Api<'_>, output: &mut Output) -> Result<(), PullError> {
    let endpoints = endpoints(api, output).await?;
    pull.check_retention(30, "Stripe keeps events", output);
    let mut accounts = pull.accounts.to_vec();
    if accounts.is_empty() && endpoints.iter().any(|endpoint| endpoint.hears(true)) {
        let listed = each(api, Call::new("connected accounts", "/v1/accounts"), |page, account| {
            accounts.push(page.element::<Named>(account)?.id);
            Ok(())
        });
        optional(listed.await, "The key cannot list connected accounts; name each with --account.", output)?;
    }
    // Events are listed twice, all and then the undelivered. A fixed end makes both lists cover the same time.
    let until = pull.window.until.unwrap_or_else(Time::now).min(Time::now());
    for account in std::iter::once(None).chain(accounts.iter().map(|id| Some(id.as_str()))) {
        let hearing = endpoints.iter().filter(|endpoint| endpoint.hears(account.is_some()));
        let (thin, whole): (Vec<_>, Vec<_>) = hearing.partition(|endpoint| endpoint.is_thin());
        let events = Events { api, account, since: pull.window.first_second(), until };
        events.snapshots(&whole, output).await?;
        if !thin.is_empty() {
            events.thin(&thin, output).await?;
        }
    }
    Ok(())
}

#[derive(Deserialize)]
struct Named {
    id: String,
}

/// Reads each element of a v1 or v2 list.
async fn each(
    api: &Api<'_>,
    call: Call,
    mut read: impl FnMut(&ApiResponse, &RawValue) -> Result<(), PullError>,
) -> Result<(), PullError> {
    api.pages(call.with("limit", 100), async |page| {
        let list: List = page.json()?;
        list.data.iter().try_for_each(|element| read(page, element))?;
        match list.data.last() {
            Some(last) if list.has_more => {
                Ok(Some(page.call.clone().with("starting_after", page.element::<Named>(last)?.id)))
            }
            _ => Ok(list.next_page_url.map(|link| page.call.following(&link))),
        }
    })
    .await
}

/// A list that a restricted key may not reach leaves a gap, and does not fail the pull.
fn optional(listed: Result<(), PullError>, gap: &str, output: &mut Output) -> Result<(), PullError> {
    match listed {
        Err(PullError::Forbidden { .. } | PullError::NotFound { .. } | PullError::Refused { status: 400, .. }) => {
            output.gap(gap.to_owned());
            Ok(())
        }
        listed => listed,
    }
}

async fn endpoints(api: &Api<'_>, output: &mut Output) -> Result<Vec<Endpoint>, PullError> {
    let mut endpoints = Vec::<Endpoint>::new();
    let mut add = |page: &ApiResponse, endpoint: &RawValue| {
        endpoints.push(page.element(endpoint)?);
        Ok(())
    };
    each(api, Call::new("webhook endpoints", "/v1/webhook_endpoints"), &mut add).await?;
    let destinations = Call::new("event destinations", "/v2/core/event_destinations").header("stripe-version", V2);
    let listed = each(api, destinations.with("include[0]", "webhook_endpoint.url"), &mut add).await;
    optional(listed, "The key cannot list v2 event destinations, so they and their thin events are missing.", output)?;
    let endpoints = endpoints.into_iter().unique_by(|endpoint| endpoint.id.clone()).collect_vec();
    for endpoint in &endpoints {
        let Some(url) = endpoint.url().map(crate::mask::without_password) else { continue };
        let Endpoint { id, enabled_events, status, livemode, application, .. } = endpoint;
        let listed = json!({ "id": id, "url": url, "enabled_events": enabled_events, "status": status,
            "livemode": livemode, "application": application });
        let state = WebhookState::active_if(status == "enabled");
        output.webhook(Webhook { id: id.clone(), url: url.into_owned(), state }, &listed)?;
    }
    Ok(endpoints)
}

/// The events of the key's own account, or of a connected one.
struct Events<'a> {
    api: &'a Api<'a>,
    account: Option<&'a str>,
    since: Time,
    until: Time,
}

impl Events<'_> {
    fn call(&self, path: &str, account_header: &'static str) -> Call {
        let call = Call::new("events", path);
        if let Some(id) = self.account { call.header(account_header, id) } else { call }
    }

    async fn snapshots(&self, endpoints: &[&Endpoint], output: &mut Output) -> Result<(), PullError> {
        let all = self.call("/v1/events", "stripe-account");
        let all = all.with("created[gte]", self.since.unix()).with("created[lte]", self.until.unix());
        // For each undelivered event, whether it was still pending.
        let mut undelivered = HashMap::default();
        each(self.api, all.clone().with("delivery_success", false), |page, body| {
            let event: Event = page.element(body)?;
            undelivered.insert(digest(&event.id), event.pending_webhooks > 0);
            Ok(())
        })
        .await?;
        each(self.api, all, |page, body| {
            let event: Event = page.element(body)?;
            let pending = event.pending_webhooks;
            // One that stopped pending between the two lists was delivered meanwhile.
            let undelivered =
                undelivered.get(&digest(&event.id)).is_some_and(|was_pending| !was_pending || pending > 0);
            self.snapshot(&event, body.get(), EventProgress { undelivered, pending }, endpoints, output)
        })
        .await
    }

    fn snapshot(
        &self,
        event: &Event,
        body: &str,
        progress: EventProgress,
        endpoints: &[&Endpoint],
        output: &mut Output,
    ) -> Result<(), PullError> {
        let at = Time::from_unix(event.created);
        let mut body = file::compact(body);
        // A delivery names the connected account, and that is the event's scope.
        if let (Some(account), None) = (self.account, &event.account) {
            body.insert_str(body.len() - 1, &format!(r#","account":{}"#, json!(account)));
        }
        let takers = endpoints.iter().filter(|endpoint| endpoint.takes(&event.topic)).collect_vec();
        let tried = takers.iter().filter(|endpoint| endpoint.existed_at(at)).count();
        let mut witnesses = Vec::new();
        for endpoint in takers.iter().filter(|endpoint| endpoint.url().is_some()) {
            // A newer endpoint may have replaced one at the same address.
            let witness = if endpoint.existed_at(at) {
                progress.for_endpoint(endpoint.status == "enabled", tried)
            } else {
                Witness::ListedBeforeWebhook
            };
            if witness != Witness::ListedDelivered
                && let (Some(wanted), Some(got)) = (&endpoint.api_version, &event.api_version)
                && wanted != got
            {
                let id = &endpoint.id;
                output
                    .gap(format!("{id} takes API version {wanted}, but Stripe lists its events in the form of {got}."));
            }
            write(at, &body, Some(endpoint), witness, output)?;
            witnesses.push(witness);
        }
        if witnesses.is_empty() {
            write(at, &body, None, Witness::ListedUnsure, output)?;
        }
        output.count(if witnesses.contains(&Witness::ListedUndelivered) {
            "undelivered event"
        } else if witnesses.iter().any(|witness| *witness != Witness::ListedDelivered) {
            "possibly undelivered event"
        } else if witnesses.is_empty() {
            "unsubscribed event"
        } else {
            "delivered event"
        });
        Ok(())
    }

    /// The v2 list says nothing of delivery.
    async fn thin(&self, endpoints: &[&Endpoint], output: &mut Output) -> Result<(), PullError> {
        let [since, until] = [self.since, self.until].map(|time| time.written(TimeResolution::Second));
        let call = self.call("/v2/core/events", "stripe-context").header("stripe-version", V2);
        each(self.api, call.with("created[gte]", since).with("created[lte]", until), |page, event| {
            let mut event: Map<String, Value> = page.element(event)?;
            // Only the retrieved event has these; the notification does not.
            event.retain(|name, _| !matches!(name.as_str(), "data" | "changes"));
            let event = Value::Object(event);
            let at = event["created"].as_str().and_then(Time::parse).unwrap_or(self.since);
            let topic = event["type"].as_str().unwrap_or_default();
            let takers = endpoints.iter().filter(|endpoint| endpoint.takes(topic) && endpoint.url().is_some());
            for (number, endpoint) in takers.enumerate() {
                write(at, &event.to_string(), Some(endpoint), Witness::ListedUnsure, output)?;
                if number == 0 {
                    output.count("thin event");
                }
            }
            Ok(())
        })
        .await
    }
}

fn write(at: Time, body: &str, to: Option<&Endpoint>, witness: Witness, output: &mut Output) -> Result<(), PullError> {
    let url = to.and_then(Endpoint::url).map(crate::mask::without_password);
    output.record(&PulledRecord {
        url: url.as_deref(),
        headers: vec![
            ("User-Agent", "Stripe/1.0 (+https://stripe.com/docs/webhooks)"),
            ("Content-Type", "application/json; charset=utf-8"),
        ],
        body: Some(body),
        body_state: Some(Fidelity::Rewritten),
        stated_registration: to.map(|endpoint| endpoint.id.as_str()),
        ..PulledRecord::new(at, witness)
    })
}
