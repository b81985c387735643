//! Shopify's REST Admin API, whose orders have the form of a webhook's body, as GraphQL's do not.

use std::collections::BTreeMap;

use foldhash::HashSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::api::{Access, Api, ApiResponse, Auth, Call, Remedies};
use super::file::{self, Output, PulledRecord};
use super::states::{self, InferredHistory, Subscription};
use super::{Pull, PullError, Webhook, WebhookState, Window};
use crate::text::list;
use crate::time::{Time, TimeResolution};

pub const BLIND_SPOTS: &[&str] = &[
    "The states that an order passed through, and which of them arrived: only the current one is known.",
    "Deleted orders, and without the scope read_all_orders, those made over 60 days ago.",
    "Subscriptions from shopify.app.toml or the store's settings; name their topics with --topic.",
];

const REMEDIES: Remedies = Remedies {
    wrong_key: "it must be an Admin API access token of this store that has not expired",
    forbidden: "give its app the scope read_orders",
    not_found: "check the store's name",
};

const VERSION: &str = "2026-10";

/// In the order in which they fire.
const TOPICS: [&str; 6] = [
    "orders/create",
    "orders/paid",
    "orders/partially_fulfilled",
    "orders/fulfilled",
    "orders/cancelled",
    "orders/updated",
];

#[derive(Deserialize)]
struct Hooks {
    webhooks: Vec<Hook>,
}

#[derive(Deserialize, Serialize)]
struct Hook {
    id: u64,
    address: String,
    topic: String,
    filter: Option<String>,
    format: Option<String>,
    fields: Option<Vec<String>>,
}

impl Hook {
    fn is_reproducible(&self) -> bool {
        self.filter.as_deref().is_none_or(str::is_empty) && self.format.as_deref() != Some("xml")
    }
}

#[derive(Deserialize)]
struct Orders<'a> {
    #[serde(borrow)]
    orders: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Order {
    id: u64,
    #[serde(deserialize_with = "file::time")]
    created_at: Time,
    #[serde(deserialize_with = "file::time")]
    updated_at: Time,
    #[serde(default, deserialize_with = "file::optional_time")]
    cancelled_at: Option<Time>,
    financial_status: Option<String>,
    fulfillment_status: Option<String>,
    #[serde(default)]
    test: bool,
}

impl Order {
    /// An order does not say when it was paid or fulfilled. For an older one that may have been
    /// before the window, and its state is held for that.
    fn history(&self, window: Window) -> InferredHistory {
        let has_fired = |topic: &&str| match *topic {
            "orders/create" => !window.began_after(self.created_at),
            "orders/paid" => matches!(self.financial_status.as_deref(), Some("paid" | "partially_refunded")),
            "orders/partially_fulfilled" => self.fulfillment_status.as_deref() == Some("partial"),
            "orders/fulfilled" => self.fulfillment_status.as_deref() == Some("fulfilled"),
            "orders/cancelled" => self.cancelled_at.is_some_and(|at| !window.began_after(at)),
            _ => true,
        };
        let fired = TOPICS.into_iter().filter(has_fired).map(str::to_owned).collect();
        let undone = TOPICS.into_iter().take_while(|topic| self.cancelled_at.is_some() && *topic != "orders/cancelled");
        InferredHistory {
            created: self.created_at,
            modified: self.updated_at,
            fired,
            undone: undone.map(str::to_owned).collect(),
        }
    }
}

/// `acme.myshopify.com`, which is how a delivery names the store.
fn domain(pull: &Pull) -> Result<String, PullError> {
    let unnamed = || PullError::usage("name the store as NAME.myshopify.com; another server goes in --api");
    match super::address(pull.place.ok_or_else(unnamed)?)?.host_str().unwrap_or_default() {
        name if super::is_name(name) && !name.contains('.') => Ok(format!("{name}.myshopify.com")),
        host if host.ends_with(".myshopify.com") => Ok(host.to_owned()),
        _ => Err(unnamed()),
    }
}

pub fn access(pull: &Pull) -> Result<Access, PullError> {
    if let Some(topic) = pull.topics.iter().find(|topic| !TOPICS.contains(&topic.as_str())) {
        return Err(PullError::usage(format!("no state shows the topic {topic}; use one of {}", TOPICS.join(", "))));
    }
    let base = super::address(pull.api.unwrap_or(&domain(pull)?))?;
    Ok(Access { base, auth: Auth::Header("x-shopify-access-token", pull.token()?.to_owned()), remedies: &REMEDIES })
}

fn call(what: &'static str) -> Call {
    Call::new(what, format!("/admin/api/{VERSION}/{what}.json")).with("limit", 250)
}

pub async fn pull(pull: &Pull<'_>, api: &Api<'_>, output: &mut Output) -> Result<(), PullError> {
    let domain = domain(pull)?;
    let window = pull.window;
    let subscriptions = subscriptions(pull, api, output).await?;
    pull.check_retention(60, "Without the scope read_all_orders, Shopify shows orders", output);
    let changed =
        call("orders").with("status", "any").with("updated_at_min", window.since.written(TimeResolution::Second));
    let mut seen = HashSet::default();
    api.pages(changed, async |page| {
        for body in page.json::<Orders>()?.orders {
            let order: Order = page.element(body)?;
            if !seen.insert(order.id) {
                continue;
            }
            let (id, triggered) = (order.id.to_string(), order.updated_at.to_string());
            for (number, (to, witness)) in order.history(window).records(&subscriptions, window).enumerate() {
                let body = narrowed(page, body, &to.fields)?;
                let delivery = to.delivery_id(&domain, &format!("{id} {triggered} {body}")).to_string();
                let headers = vec![
                    ("User-Agent", "Shopify-Captain-Hook"),
                    ("Content-Type", "application/json"),
                    ("X-Shopify-Topic", &to.topic),
                    ("X-Shopify-Shop-Domain", &domain),
                    ("X-Shopify-API-Version", VERSION),
                    ("X-Shopify-Webhook-Id", &delivery),
                    ("X-Shopify-Triggered-At", &triggered),
                    ("X-Shopify-Order-Id", &id),
                    ("X-Shopify-Test", if order.test { "true" } else { "false" }),
                ];
                let record = PulledRecord::new(order.updated_at, witness);
                output.record(&PulledRecord { url: to.url.as_deref(), headers, body: Some(&body), ..record })?;
                if number == 0 {
                    output.count("order");
                }
            }
        }
        Ok(page.linked())
    })
    .await
}

/// A subscription that names its fields must get no others.
fn narrowed(page: &ApiResponse, order: &RawValue, fields: &[String]) -> Result<String, PullError> {
    if fields.is_empty() {
        return Ok(order.get().to_owned());
    }
    let all: BTreeMap<String, &RawValue> = page.element(order)?;
    let mut kept =
        all.iter().filter(|(name, _)| fields.contains(name)).map(|(name, value)| format!("{name:?}:{value}"));
    Ok(format!("{{{}}}", kept.join(",")))
}

async fn subscriptions(pull: &Pull<'_>, api: &Api<'_>, output: &mut Output) -> Result<Vec<Subscription>, PullError> {
    let mut hooks = Vec::new();
    api.pages(call("webhooks"), async |page| {
        hooks.extend(page.json::<Hooks>()?.webhooks);
        Ok(page.linked())
    })
    .await?;
    for hook in &mut hooks {
        hook.address = crate::mask::without_password(&hook.address).into_owned();
        output.webhook(
            Webhook { id: hook.id.to_string(), url: hook.address.clone(), state: WebhookState::Active },
            hook,
        )?;
    }
    let (shown, unseen): (Vec<_>, Vec<_>) = hooks.into_iter().partition(|hook| TOPICS.contains(&hook.topic.as_str()));
    if !unseen.is_empty() {
        let topics = list(unseen.iter().map(|hook| &hook.topic).unique());
        output.gap(format!("No order's state shows what was sent on {topics}."));
    }
    if shown.is_empty() && pull.topics.is_empty() {
        output.gap(
            "No subscription says what the receiver takes, so orders are on orders/updated; --topic chooses.".into(),
        );
        return Ok(states::choose(Vec::new(), &["orders/updated".to_owned()]));
    }
    let (usable, unusable): (Vec<_>, Vec<_>) = shown.into_iter().partition(Hook::is_reproducible);
    for Hook { id, topic, .. } in unusable {
        output.gap(format!(
            "Subscription {id} has a filter or takes XML, so it is left out; --topic {topic} has all orders."
        ));
    }
    let subscription = |Hook { id, address, topic, fields, .. }| Subscription {
        topic,
        url: Some(address),
        webhook: Some(u64::to_string(&id)),
        fields: Option::unwrap_or_default(fields),
    };
    Ok(states::choose(usable.into_iter().map(subscription).collect(), pull.topics))
}
