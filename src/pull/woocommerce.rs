//! WooCommerce's REST API, which has the webhooks and the current state of each resource.

use std::cmp::Reverse;
use std::time::UNIX_EPOCH;

use foldhash::HashSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::api::{Access, Api, ApiResponse, Auth, Call, Remedies};
use super::file::{self, Output, PulledRecord};
use super::states::{self, InferredHistory, Subscription};
use super::{Pull, PullError, Webhook, WebhookState, Window, oauth, retry};
use crate::text::{self, list};
use crate::time::{MINUTE, SECOND, Time};

pub const BLIND_SPOTS: &[&str] = &[
    "The states that a resource passed through, and which of them arrived: only the current one is known.",
    "What was deleted for good, restored from the trash, or changed in a product's variation.",
    "Changes that leave date_modified as it was: with posts storage, those to an order's address or meta data.",
];

const REMEDIES: Remedies = Remedies {
    wrong_key: "it must be CONSUMER_KEY:CONSUMER_SECRET, from WooCommerce > Settings > Advanced > REST API, or \
                LOGIN:APPLICATION_PASSWORD",
    forbidden: "give it Read access, and an administrator or shop manager as its user",
    not_found: "check the shop's address, and that WooCommerce is active there",
};

const PAGE: usize = 100;

/// Only under the first two does WooCommerce look at a consumer key. Which works depends on the web server.
const ROOTS: [&str; 3] = ["/wp-json", "/index.php/wp-json", "/index.php"];

struct ResourceKind {
    /// The noun in its topics, such as `order`.
    name: &'static str,
    route: &'static str,
    has_trash: bool,
    has_date_filter: bool,
}

const KINDS: [ResourceKind; 4] = [
    ResourceKind { name: "order", route: "orders", has_trash: true, has_date_filter: true },
    ResourceKind { name: "product", route: "products", has_trash: true, has_date_filter: true },
    ResourceKind { name: "coupon", route: "coupons", has_trash: false, has_date_filter: true },
    ResourceKind { name: "customer", route: "customers", has_trash: false, has_date_filter: false },
];

impl ResourceKind {
    fn shows(&self, topic: &str) -> bool {
        match topic.strip_prefix(self.name) {
            Some(".created" | ".updated") => true,
            Some(".deleted") => self.has_trash,
            _ => false,
        }
    }
}

fn can_show(topic: &str) -> bool {
    KINDS.iter().any(|kind| kind.shows(topic))
}

#[derive(Deserialize, Serialize)]
struct Hook {
    id: u64,
    name: Option<String>,
    status: String,
    topic: String,
    delivery_url: String,
    date_created_gmt: Option<String>,
    date_modified_gmt: Option<String>,
    #[serde(rename = "_links", skip_deserializing)]
    links: Value,
}

impl Hook {
    fn state(&self) -> WebhookState {
        match self.status.as_str() {
            "paused" => WebhookState::Paused,
            status => WebhookState::active_if(status == "active"),
        }
    }

    fn subscription(&self) -> Subscription {
        let (url, webhook) = (Some(self.delivery_url.clone()), Some(self.id.to_string()));
        Subscription { topic: self.topic.clone(), url, webhook, fields: Vec::new() }
    }

    /// Whether it was paused before the outage, while another webhook sends its receiver the same topics.
    fn was_retired(&self, others: &[Hook], window: Window) -> bool {
        let is_idle = |hook: &Hook| {
            let changed = hook.date_modified_gmt.as_deref().and_then(Time::parse);
            hook.state() == WebhookState::Paused && changed.is_none_or(|at| window.began_after(at))
        };
        let route = |hook: &Hook| (hook.subscription().receiver(), hook.topic.split('.').next().map(str::to_owned));
        let stands_in = |other: &Hook| !is_idle(other) && !other.topic.ends_with(".deleted") && can_show(&other.topic);
        is_idle(self) && others.iter().any(|other| stands_in(other) && route(other) == route(self))
    }
}

#[derive(Deserialize)]
struct Resource {
    id: u64,
    status: Option<String>,
    #[serde(default, deserialize_with = "file::optional_time")]
    date_created_gmt: Option<Time>,
    #[serde(default, deserialize_with = "file::optional_time")]
    date_modified_gmt: Option<Time>,
}

impl Resource {
    fn history(&self, kind: &ResourceKind, window: Window) -> InferredHistory {
        let topic = |event: &str| format!("{}.{event}", kind.name);
        let created = self.date_created_gmt.unwrap_or_default();
        let (mut fired, mut undone) = (Vec::new(), Vec::new());
        if !window.began_after(created) {
            fired.push(topic("created"));
        }
        fired.push(topic("updated"));
        if self.status.as_deref() == Some("trash") {
            undone = fired.clone();
            fired.push(topic("deleted"));
        }
        InferredHistory { created, modified: self.date_modified_gmt.unwrap_or(created), fired, undone }
    }
}

fn consumer(token: &str) -> Option<(&str, &str)> {
    token.split_once(':').filter(|(key, _)| key.starts_with("ck_"))
}

pub fn access(pull: &Pull) -> Result<Access, PullError> {
    let place = pull.api.or(pull.place).ok_or_else(|| PullError::usage("name the shop: https://shop.example.com"))?;
    let base = super::address(place.split("/wp-json").next().unwrap_or(place))?;
    let token = pull.token()?;
    let name = &pull.credential.name;
    if !token.contains(':') {
        return Err(PullError::usage(format!("{name} has no colon in it; {}", REMEDIES.wrong_key)));
    }
    if consumer(token).is_none() && !super::is_tamper_proof(&base) {
        return Err(PullError::usage("an application password needs HTTPS; over HTTP, use a consumer key"));
    }
    if let Some(topic) = pull.topics.iter().find(|topic| !can_show(topic)) {
        return Err(PullError::usage(format!("no state shows the topic {topic}; write one like order.updated")));
    }
    Ok(Access { base, auth: Auth::None, remedies: &REMEDIES })
}

pub async fn pull(pull: &Pull<'_>, api: &mut Api<'_>, output: &mut Output) -> Result<(), PullError> {
    let shop = ShopApi::find(pull, api).await?;
    let subscriptions = subscriptions(&shop.webhooks(api, output).await?, pull, output);
    for kind in KINDS.iter().filter(|kind| subscriptions.iter().any(|own| kind.shows(&own.topic))) {
        let mut seen = HashSet::default();
        for call in shop.lists(kind, pull.window) {
            let mut pager = OffsetPager::default();
            api.pages(call, async |page| {
                let bodies = page.json::<Vec<&RawValue>>()?;
                let mut ids = Vec::new();
                for body in bodies {
                    let resource: Resource = page.element(body)?;
                    ids.push(resource.id);
                    if seen.insert(resource.id) {
                        shop.write(kind, &resource, body.get(), &subscriptions, pull.window, output)?;
                    }
                }
                Ok(pager.next(&ids, page.number("x-wp-total")).map(|offset| page.call.clone().with("offset", offset)))
            })
            .await?;
        }
    }
    Ok(())
}

fn subscriptions(hooks: &[Hook], pull: &Pull, output: &mut Output) -> Vec<Subscription> {
    let (shown, unseen): (Vec<_>, Vec<_>) = hooks.iter().partition(|hook| can_show(&hook.topic));
    if !unseen.is_empty() {
        let topics = list(unseen.iter().map(|hook| &hook.topic).unique());
        output.gap(format!("No current state shows what was sent on {topics}."));
    }
    if shown.is_empty() && pull.topics.is_empty() {
        output.gap("No webhook says what the receiver takes, so orders are on order.updated; --topic chooses.".into());
        return states::choose(Vec::new(), &["order.updated".to_owned()]);
    }
    let in_use = shown.into_iter().filter(|hook| !hook.was_retired(hooks, pull.window));
    let best_first = in_use.sorted_by_key(|hook| (hook.state(), Reverse(hook.id)));
    states::choose(best_first.map(Hook::subscription).collect(), pull.topics)
}

struct ShopApi {
    /// As the shop names itself in a delivery, with a last slash.
    source: String,
    root: &'static str,
    /// When the pull began, by the shop's clock.
    began: Time,
}

impl ShopApi {
    /// Finds the shop's own address, and the path and the kind of login that its server lets through.
    async fn find(pull: &Pull<'_>, api: &mut Api<'_>) -> Result<ShopApi, PullError> {
        let index = Call::new("settings", "/").with("rest_route", "/").with("_fields", "home");
        let named = match api.get(index).await {
            Ok(index) => index.json::<Value>().ok().and_then(|index| Some(index["home"].as_str()?.to_owned())),
            Err(error @ (PullError::Unreachable { .. } | PullError::GaveUp { .. } | PullError::LongWait { .. })) => {
                return Err(error);
            }
            // Many shops close their index to strangers.
            Err(_) => None,
        };
        // With `--api`, the address that is asked is not the shop's own.
        let given = if pull.api.is_some() { pull.place } else { None };
        let home = named.as_deref().or(given).unwrap_or(api.access.base.as_str()).trim_end_matches('/');
        let mut shop = ShopApi { source: format!("{home}/"), root: "", began: Time::now() };
        let logins = logins(pull.token()?, api.access.base.scheme(), home);
        let mut refusals = Vec::new();
        'roots: for root in ROOTS {
            shop.root = root;
            for login in &logins {
                api.access.auth = login.clone();
                match api.get(shop.call("webhooks").with("per_page", 1)).await {
                    Ok(answer) => return Ok(ShopApi { began: server_time(&answer), ..shop }),
                    Err(error @ PullError::WrongKey { .. }) => refusals.push(error),
                    Err(
                        error @ (PullError::WebPage { .. } | PullError::Redirect { .. } | PullError::NotFound { .. }),
                    ) => {
                        refusals.push(error);
                        continue 'roots;
                    }
                    Err(error) => return Err(error),
                }
            }
            // WordPress is there, and has refused each login.
            return Err(refusals.pop().expect("there is always a login"));
        }
        Err(refusals.swap_remove(0))
    }

    /// With `rest_route`, it works with plain permalinks too.
    fn call(&self, route: &'static str) -> Call {
        let path =
            if self.root.ends_with("wp-json") { format!("{}/wc/v3/{route}", self.root) } else { self.root.into() };
        let call = Call::new(route, path).with("rest_route", format!("/wc/v3/{route}"));
        call.with("per_page", PAGE).with("orderby", "id").with("order", "asc")
    }

    async fn webhooks(&self, api: &Api<'_>, output: &mut Output) -> Result<Vec<Hook>, PullError> {
        let mut hooks = Vec::<Hook>::new();
        let mut number = 1;
        api.pages(self.call("webhooks"), async |page| {
            let listed: Vec<Hook> = page.json()?;
            let goes_on = page.number("x-wp-totalpages").map_or(listed.len() == PAGE, |pages| number < pages);
            hooks.extend(listed);
            number += 1;
            Ok(if goes_on { Some(page.call.clone().with("page", number)) } else { None })
        })
        .await?;
        for hook in &mut hooks {
            hook.delivery_url = crate::mask::without_password(&hook.delivery_url).into_owned();
            hook.links = json!({ "self": [{ "href": format!("{}wp-json/wc/v3/webhooks/{}", self.source, hook.id) }] });
            let webhook = Webhook { id: hook.id.to_string(), url: hook.delivery_url.clone(), state: hook.state() };
            output.webhook(webhook, hook)?;
        }
        Ok(hooks)
    }

    /// The lists that together hold every resource that changed.
    fn lists(&self, kind: &ResourceKind, window: Window) -> Vec<Call> {
        if !kind.has_date_filter {
            return vec![self.call(kind.route).with("role", "all")];
        }
        // The bound is exclusive, and with a zone in it the shop finds nothing.
        let changed = |since: Time| {
            let after = since.minus(SECOND);
            let call = self.call(kind.route).with("dates_are_gmt", true);
            call.with("modified_after", format!("{}T{}", after.date(), after.clock()))
        };
        let mut lists = vec![changed(window.since)];
        if kind.has_trash {
            lists.push(changed(window.since).with("status", "trash"));
        }
        // What was changed or restored meanwhile may have joined a page that was already read.
        lists.push(changed(window.since.max(self.began.minus(MINUTE))));
        lists
    }

    fn write(
        &self,
        kind: &ResourceKind,
        resource: &Resource,
        body: &str,
        subscriptions: &[Subscription],
        window: Window,
        output: &mut Output,
    ) -> Result<(), PullError> {
        let history = resource.history(kind, window);
        for (number, (to, witness)) in history.records(subscriptions, window).enumerate() {
            let event = to.topic.rsplit('.').next().unwrap_or_default();
            let deletion = format!(r#"{{"id":{}}}"#, resource.id);
            let body = if event == "deleted" { &deletion } else { body };
            let delivery = to.delivery_id(&self.source, &format!("{} {body}", history.modified)).simple().to_string();
            let mut headers = vec![
                ("User-Agent", "WooCommerce/0 Hookshot (hooksleuth)"),
                ("Content-Type", "application/json"),
                ("X-WC-Webhook-Source", &self.source),
                ("X-WC-Webhook-Topic", &to.topic),
                ("X-WC-Webhook-Resource", kind.name),
                ("X-WC-Webhook-Event", event),
            ];
            headers.extend(to.webhook.as_deref().map(|id| ("X-WC-Webhook-ID", id)));
            headers.push(("X-WC-Webhook-Delivery-ID", &delivery));
            let record = PulledRecord::new(history.modified, witness);
            output.record(&PulledRecord { url: to.url.as_deref(), headers, body: Some(body), ..record })?;
            if number == 0 {
                output.count(kind.name);
            }
        }
        Ok(())
    }
}

fn server_time(answer: &ApiResponse) -> Time {
    Time::default().plus(retry::server_time(&answer.headers).duration_since(UNIX_EPOCH).unwrap_or_default())
}

/// The ways to log in, in the order to try them. None puts a secret in a URL, where a log would keep it.
fn logins(token: &str, scheme: &str, home: &str) -> Vec<Auth> {
    let basic = Auth::Header("authorization", format!("Basic {}", text::to_base64(token.as_bytes())));
    let Some((key, secret)) = consumer(token) else { return vec![basic] };
    let signed_as = |scheme: &str| {
        let home = format!("{scheme}://{}", crate::receiver::bare_source(home));
        Auth::Signed(oauth::Consumer { key: key.to_owned(), secret: secret.to_owned(), home })
    };
    // A server may drop the header, and behind a proxy WordPress may be wrong about the scheme.
    match scheme {
        "https" => vec![basic, signed_as("https"), signed_as("http")],
        _ => vec![signed_as("http"), signed_as("https")],
    }
}

/// Pages by offset through a list in the order of ids, which may lose rows meanwhile. Each page overlaps
/// the one before; if it does not, rows have moved up past its start, and the pager steps back for them.
#[derive(Default)]
struct OffsetPager {
    offset: usize,
    /// Every row up to this id has been seen.
    covered: Option<u64>,
    must_overlap: bool,
}

impl OffsetPager {
    /// The offset of the next page, given this page's ids and the length of the list.
    fn next(&mut self, ids: &[u64], total: Option<usize>) -> Option<usize> {
        let overlaps = ids.first().is_some_and(|first| Some(*first) <= self.covered);
        if self.must_overlap && self.offset > 0 && !overlaps {
            self.offset = self.offset.saturating_sub(PAGE - 1);
            return Some(self.offset);
        }
        self.covered = self.covered.max(ids.last().copied());
        // Rows that the key may not read are dropped after counting, so a short page need not be the last.
        if total.map_or(ids.len() < PAGE, |total| self.offset + PAGE >= total) {
            return None;
        }
        self.must_overlap = ids.len() > 1;
        self.offset += if self.must_overlap { ids.len() - 1 } else { PAGE };
        Some(self.offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_row_is_skipped_however_the_list_changes() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut rows = (0..random.u64(..700)).map(|id| id * 2).collect_vec();
            let (before, hidden) = (rows.clone(), [u64::MAX, 14, 6][random.usize(..3)]);
            let is_readable = |id: &u64| id % hidden != 2;
            let (mut pager, mut offset, mut seen, mut pages) = (OffsetPager::default(), Some(0), HashSet::default(), 0);
            while let Some(start) = offset {
                let page = rows.iter().copied().skip(start).take(PAGE).filter(is_readable).collect_vec();
                offset = pager.next(&page, Some(rows.len()));
                seen.extend(page);
                let lost = if pages < 5 { [0, 2, 40][random.usize(..3)] } else { 0 };
                rows.retain(|_| random.usize(..100) >= lost);
                rows.extend((0..random.usize(..3)).map(|_| random.u64(..700) * 2 + 1));
                rows = rows.into_iter().sorted().dedup().collect();
                pages += 1;
                assert!(pages < 100, "seed {seed}");
            }
            let mut stayed = before.iter().filter(|id| is_readable(id) && rows.contains(id));
            assert_eq!(stayed.find(|id| !seen.contains(*id)), None, "seed {seed}");
        }
    }
}
