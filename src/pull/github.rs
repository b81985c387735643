//! GitHub's record of a repository's or an organisation's deliveries.
//!
//! The list has no payloads, and each costs a request. So all hooks are listed first, and then only
//! the payloads that a replay needs are fetched.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use super::api::{Access, Api, ApiResponse, Auth, Call, Remedies};
use super::file::{self, Output, PulledRecord};
use super::line_file::LineFile;
use super::{Pull, PullError, Webhook, WebhookState, Window, digest};
use crate::capture;
use crate::delivery::{Failure, Fidelity, Witness};
use crate::mask::without_password;
use crate::time::Time;

pub const BLIND_SPOTS: &[&str] = &[
    "Events from a time when a hook was off: GitHub keeps no delivery of them.",
    "The hooks of GitHub Apps, and those that an OAuth app made.",
];

const REMEDIES: Remedies = Remedies {
    wrong_key: "it must be a token that has not expired, such as `gh auth token` prints",
    forbidden: "give it Read access to Webhooks, or the scope read:repo_hook or admin:org_hook",
    not_found: "check the name. GitHub also answers so to a token without Read access to Webhooks, or without the \
                scope read:repo_hook or admin:org_hook",
};

/// GitHub allows 100 at once, but 900 a minute.
const AT_ONCE: usize = 8;

#[derive(Deserialize)]
struct Hook {
    id: u64,
    active: bool,
    events: Vec<String>,
    config: Config,
}

#[derive(Deserialize)]
struct Config {
    #[serde(default)]
    url: String,
}

#[derive(Deserialize, Serialize)]
struct Attempt {
    id: u64,
    /// Names the event: every hook and every redelivery shares it.
    guid: String,
    #[serde(deserialize_with = "file::time")]
    delivered_at: Time,
    #[serde(default)]
    redelivery: bool,
    duration: Option<f64>,
    #[serde(default)]
    status: String,
    status_code: Option<u16>,
    event: String,
    action: Option<String>,
}

impl Attempt {
    /// GitHub makes up a status code, such as 502, where no answer came.
    fn answer(&self) -> Result<u16, Failure> {
        match (self.status_code, capture::unanswered(&self.status)) {
            (Some(status @ 200..400), _) | (Some(status @ 400..600), None) => Ok(status),
            (_, failure) => Err(failure.unwrap_or(Failure::Reset)),
        }
    }

    fn succeeded(&self) -> bool {
        matches!(self.answer(), Ok(200..300))
    }
}

#[derive(Deserialize)]
struct Detail<'a> {
    url: Option<String>,
    #[serde(borrow)]
    request: Sent<'a>,
}

#[derive(Deserialize)]
struct Sent<'a> {
    headers: Option<BTreeMap<String, String>>,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

/// Which attempts bear on the outage, and so have their payloads fetched.
struct NeededPayloads {
    window: Window,
    /// Events that failed or were redelivered in the window.
    troubled: HashSet<u128>,
    /// For each kind of event, when the first one failed.
    first_failure: HashMap<String, Time>,
}

impl NeededPayloads {
    fn note(&mut self, attempt: &Attempt) {
        let at = attempt.delivered_at;
        if self.window.holds(at) && (attempt.redelivery || !attempt.succeeded()) {
            self.troubled.insert(digest(&attempt.guid));
        }
        if self.window.holds(at) && !attempt.succeeded() {
            let first = self.first_failure.entry(attempt.event.clone()).or_insert(at);
            *first = at.min(*first);
        }
    }

    /// A later success is needed too: only its payload shows that it has outdated what failed.
    fn includes(&self, attempt: &Attempt) -> bool {
        let follows_failure = self.first_failure.get(&attempt.event).is_some_and(|at| *at <= attempt.delivered_at);
        self.troubled.contains(&digest(&attempt.guid)) || (attempt.succeeded() && follows_failure)
    }
}

/// `/repos/acme/app/hooks` or `/orgs/acme/hooks`.
fn hooks_path(pull: &Pull) -> Result<String, PullError> {
    let place = pull.place.unwrap_or_default();
    let name = place.trim_start_matches("https://github.com/").trim_end_matches('/').trim_end_matches(".git");
    match name.split_once('/') {
        Some((owner, repository)) if super::is_name(owner) && super::is_name(repository) => {
            Ok(format!("/repos/{name}/hooks"))
        }
        None if super::is_name(name) => Ok(format!("/orgs/{name}/hooks")),
        _ => Err(PullError::usage("name a repository as OWNER/NAME, or an organisation; another server goes in --api")),
    }
}

pub fn access(pull: &Pull) -> Result<Access, PullError> {
    hooks_path(pull)?;
    let base = super::address(pull.api.unwrap_or("api.github.com"))?;
    Ok(Access { base, auth: Auth::bearer(pull.token()?), remedies: &REMEDIES })
}

fn call(what: &'static str, path: String) -> Call {
    Call::new(what, path).header("x-github-api-version", "2022-11-28")
}

pub async fn pull(pull: &Pull<'_>, api: &Api<'_>, output: &mut Output) -> Result<(), PullError> {
    let path = &hooks_path(pull)?;
    let window = pull.window;
    let hooks = &hooks(api, path, output).await?;
    pull.check_retention(3, "GitHub keeps deliveries", output);
    let mut needed = NeededPayloads { window, troubled: HashSet::default(), first_failure: HashMap::default() };
    let mut listed = LineFile::new()?;
    for (number, hook) in hooks.iter().enumerate() {
        // The list is newest first, and is read back as far as the first attempt at each of these.
        let mut redelivered = HashSet::default();
        api.pages(call("deliveries", format!("{path}/{}/deliveries", hook.id)).with("per_page", 100), async |page| {
            let attempts: Vec<Attempt> = page.json()?;
            for attempt in &attempts {
                needed.note(attempt);
                listed.add(&(number, attempt))?;
                if !attempt.redelivery {
                    redelivered.remove(&digest(&attempt.guid));
                } else if window.holds(attempt.delivered_at) {
                    redelivered.insert(digest(&attempt.guid));
                }
            }
            let is_past = attempts.last().is_some_and(|oldest| window.began_after(oldest.delivered_at));
            Ok(if is_past && redelivered.is_empty() { None } else { page.linked() })
        })
        .await?;
    }

    let needed = &needed;
    let mut listed = listed.finish()?;
    let fetch = async |listed: std::io::Result<(usize, Attempt)>| {
        let (number, attempt) = listed?;
        let hook = &hooks[number];
        if !needed.includes(&attempt) {
            return Ok((hook, attempt, None));
        }
        match api.get(call("payloads", format!("{path}/{}/deliveries/{}", hook.id, attempt.id))).await {
            Ok(detail) => Ok((hook, attempt, Some(detail))),
            // It has expired since it was listed.
            Err(PullError::NotFound { .. }) => Ok((hook, attempt, None)),
            Err(error) => Err(error),
        }
    };
    let mut fetched = std::pin::pin!(stream::iter(listed.values_from(0)?).map(fetch).buffered(AT_ONCE));
    while let Some((hook, attempt, detail)) = fetched.try_next().await? {
        if window.holds(attempt.delivered_at) || needed.includes(&attempt) {
            write(hook, &attempt, detail.as_ref(), output)?;
        }
    }
    Ok(())
}

async fn hooks(api: &Api<'_>, path: &str, output: &mut Output) -> Result<Vec<Hook>, PullError> {
    let mut hooks = Vec::<Hook>::new();
    api.pages(call("hooks", path.to_owned()).with("per_page", 100), async |page| {
        hooks.extend(page.json::<Vec<Hook>>()?);
        Ok(page.linked())
    })
    .await?;
    for Hook { id, active, events, config } in &hooks {
        let url = without_password(&config.url);
        let listed = json!({ "id": id, "active": active, "events": events, "config": { "url": url }, "url": format!("{path}/{id}") });
        let state = WebhookState::active_if(*active);
        output.webhook(Webhook { id: id.to_string(), url: url.into_owned(), state }, &listed)?;
    }
    Ok(hooks)
}

fn write(hook: &Hook, attempt: &Attempt, detail: Option<&ApiResponse>, output: &mut Output) -> Result<(), PullError> {
    let detail: Option<Detail> = detail.map(ApiResponse::json).transpose()?;
    let url = detail.as_ref().and_then(|detail| detail.url.as_deref()).filter(|url| !url.is_empty());
    let (url, id) = (without_password(url.unwrap_or(&hook.config.url)), hook.id.to_string());
    let topic = itertools::join([&attempt.event].into_iter().chain(&attempt.action), ".");
    let record = PulledRecord {
        url: Some(&url),
        duration_ms: attempt.duration.map(|seconds| seconds * 1e3),
        provider: Some("github"),
        stated_registration: Some(&id),
        stated_event: Some(&attempt.guid),
        stated_topic: Some(&topic),
        ..PulledRecord::new(attempt.delivered_at, Witness::Sender).answered(attempt.answer())
    };
    output.count(if attempt.succeeded() { "successful delivery" } else { "failed delivery" });
    let Some(Sent { headers, payload: Some(payload) }) = detail.as_ref().map(|detail| &detail.request) else {
        if !attempt.succeeded() {
            output.gap("GitHub no longer has the payloads of some failed deliveries.".to_owned());
        }
        let mut headers = vec![("X-GitHub-Delivery", attempt.guid.as_str()), ("X-GitHub-Hook-ID", &id)];
        // With no body to give the action, this header would hide it from the topic.
        if attempt.action.is_none() {
            headers.push(("X-GitHub-Event", &attempt.event));
        }
        return output.record(&PulledRecord { headers, ..record });
    };
    let is_kept = |name: &str| !["authorization", "content-length"].contains(&name.to_lowercase().as_str());
    let headers = headers.iter().flatten().map(|(name, value)| (name.as_str(), value.as_str()));
    let headers: Vec<_> = headers.filter(|(name, _)| is_kept(name)).collect();
    let mut body = file::compact(payload.get());
    if headers.iter().any(|(name, value)| name.eq_ignore_ascii_case("content-type") && value.contains("urlencoded")) {
        body = form_urlencoded::Serializer::new(String::new()).append_pair("payload", &body).finish();
    }
    output.record(&PulledRecord { headers, body: Some(&body), body_state: Some(Fidelity::Rewritten), ..record })
}
