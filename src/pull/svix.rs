//! A Svix application's messages, and the attempts at each endpoint, which come without payloads.

use foldhash::{HashMap, HashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::api::{Access, Api, Auth, Call, Remedies};
use super::file::{self, Output, PulledRecord};
use super::line_file::LineFile;
use super::{Pull, PullError, Webhook, WebhookState, digest};
use crate::capture;
use crate::delivery::{Failure, Fidelity, Witness};
use crate::time::{SECOND, Time};

pub const BLIND_SPOTS: &[&str] = &[
    "What an endpoint's transformation made of a payload, and its custom headers.",
    "Retries still to come: Svix tries for about 28 hours, so the receiver must know a svix-id again.",
];

const REMEDIES: Remedies = Remedies {
    wrong_key: "it must be the sender's API key, not an endpoint's signing secret",
    forbidden: "use a key of the application's own environment",
    not_found: "check the application's id, and that the key is of its environment",
};

const REGIONS: [&str; 5] = ["eu", "us", "ca", "au", "in"];

#[derive(Deserialize)]
struct List<T> {
    data: Vec<T>,
    iterator: Option<String>,
    done: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Endpoint {
    id: String,
    url: String,
    description: Option<String>,
    #[serde(default)]
    disabled: bool,
    event_types: Option<Vec<String>>,
    /// What older servers call the event types.
    filter_types: Option<Vec<String>>,
    channels: Option<Vec<String>>,
    #[serde(default, deserialize_with = "file::optional_time")]
    created_at: Option<Time>,
}

impl Endpoint {
    fn takes(&self, message: &Message) -> bool {
        let admits = |wanted: Option<&Vec<String>>, offered: &[String]| {
            wanted.is_none_or(|wanted| wanted.is_empty() || offered.iter().any(|name| wanted.contains(name)))
        };
        admits(self.event_types.as_ref().or(self.filter_types.as_ref()), std::slice::from_ref(&message.event_type))
            && admits(self.channels.as_ref(), message.channels.as_deref().unwrap_or_default())
    }
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    id: String,
    event_type: String,
    #[serde(deserialize_with = "file::time")]
    timestamp: Time,
    channels: Option<Vec<String>>,
    #[serde(deserialize_with = "on_one_line")]
    payload: Box<RawValue>,
}

fn on_one_line<'de, D: Deserializer<'de>>(json: D) -> Result<Box<RawValue>, D::Error> {
    RawValue::from_string(file::compact(Box::<RawValue>::deserialize(json)?.get())).map_err(serde::de::Error::custom)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attempt {
    msg_id: String,
    url: Option<String>,
    #[serde(deserialize_with = "file::time")]
    timestamp: Time,
    status: u8,
    response_status_code: i32,
    response_duration_ms: Option<f64>,
    response: Option<String>,
}

impl Attempt {
    const SUCCESS: u8 = 0;
    const FAILED: u8 = 2;

    /// `None` for one that is pending, on its way or cancelled.
    fn answer(&self) -> Option<Result<u16, Failure>> {
        match (self.status, u16::try_from(self.response_status_code)) {
            (Attempt::SUCCESS | Attempt::FAILED, Ok(status @ 100..600)) => Some(Ok(status)),
            (Attempt::FAILED, _) => Some(Err(Failure::from_message(self.response.as_deref().unwrap_or_default()))),
            _ => None,
        }
    }
}

fn application<'a>(pull: &Pull<'a>) -> Result<&'a str, PullError> {
    pull.place
        .filter(|id| super::is_name(id))
        .ok_or_else(|| PullError::usage("name the application: app_2a…, or its uid"))
}

pub fn access(pull: &Pull) -> Result<Access, PullError> {
    application(pull)?;
    // A key ends in its region.
    let token = pull.token()?;
    let region = token.rsplit('.').next().filter(|region| REGIONS.contains(region));
    let own = region.map_or("api.svix.com".to_owned(), |region| format!("api.{region}.svix.com"));
    Ok(Access { base: super::address(pull.api.unwrap_or(&own))?, auth: Auth::bearer(token), remedies: &REMEDIES })
}

async fn each<T: DeserializeOwned>(
    api: &Api<'_>,
    call: Call,
    mut read: impl FnMut(T) -> Result<(), PullError>,
) -> Result<(), PullError> {
    api.pages(call.with("limit", 250), async |page| {
        let list: List<T> = page.json()?;
        list.data.into_iter().try_for_each(&mut read)?;
        Ok(if list.done { None } else { list.iterator.map(|iterator| page.call.clone().with("iterator", iterator)) })
    })
    .await
}

pub async fn pull(pull: &Pull<'_>, api: &Api<'_>, output: &mut Output) -> Result<(), PullError> {
    let root = format!("/api/v1/app/{}", application(pull)?);
    let window = pull.window;
    let mut endpoints = Vec::new();
    each(api, Call::new("endpoints", format!("{root}/endpoint")), |mut endpoint: Endpoint| {
        endpoint.url = crate::mask::without_password(&endpoint.url).into_owned();
        let state = WebhookState::active_if(!endpoint.disabled);
        output.webhook(Webhook { id: endpoint.id.clone(), url: endpoint.url.clone(), state }, &endpoint)?;
        endpoints.push(endpoint);
        Ok(())
    })
    .await?;
    pull.check_retention(90, "Svix keeps payloads", output);

    let after = window.since.minus(SECOND);
    let mut messages = LineFile::new()?;
    let mut places = HashMap::default();
    let listed = Call::new("messages", format!("{root}/msg")).with("with_content", true).with("after", after);
    each(api, listed, |message: Message| {
        if window.holds(message.timestamp) {
            places.insert(digest(&message.id), messages.add(&message)?);
            output.count("message");
        }
        Ok(())
    })
    .await?;

    let mut messages = messages.finish()?;
    for endpoint in &endpoints {
        let mut attempted = HashSet::default();
        let attempts = Call::new("attempts", format!("{root}/attempt/endpoint/{}", endpoint.id));
        // Without expanded statuses, a cancelled attempt is called a success.
        each(api, attempts.with("after", after).with("expanded_statuses", true), |attempt: Attempt| {
            let Some(&place) = places.get(&digest(&attempt.msg_id)) else { return Ok(()) };
            attempted.insert(place);
            let witness = if attempt.answer().is_some() { Witness::Sender } else { Witness::ListedUnsure };
            let url = attempt.url.as_deref().map(crate::mask::without_password);
            let mut record = PulledRecord { url: url.as_deref(), ..PulledRecord::new(attempt.timestamp, witness) };
            if let Some(answer) = attempt.answer() {
                record = PulledRecord { duration_ms: attempt.response_duration_ms, ..record.answered(answer) };
            }
            if attempt.status == Attempt::FAILED {
                output.count("failed attempt");
            }
            let message = messages.values_from(place)?.next().expect("a message was put there")?;
            write(&message, endpoint, record, output)
        })
        .await?;
        for message in messages.values_from::<Message>(0)? {
            let message = message?;
            if endpoint.takes(&message) && !attempted.contains(&places[&digest(&message.id)]) {
                // A newer endpoint may have replaced one at the same address.
                let is_newer = endpoint.created_at.is_some_and(|created| created > message.timestamp);
                let witness = if is_newer { Witness::ListedUnsure } else { Witness::ListedUndelivered };
                write(&message, endpoint, PulledRecord::new(message.timestamp, witness), output)?;
            }
        }
    }
    Ok(())
}

fn write(message: &Message, endpoint: &Endpoint, record: PulledRecord, output: &mut Output) -> Result<(), PullError> {
    let payload = message.payload.get();
    let headers =
        vec![("User-Agent", "Svix-Webhooks/1"), ("Content-Type", "application/json"), ("svix-id", &message.id)];
    let record = PulledRecord {
        url: record.url.or(Some(&endpoint.url)),
        headers,
        stated_registration: Some(&endpoint.id),
        stated_topic: Some(&message.event_type),
        ..record
    };
    if capture::is_placeholder_of("svix", payload.as_bytes()) {
        output.gap("Svix no longer has the payloads of some messages.".to_owned());
        return output.record(&record);
    }
    output.record(&PulledRecord { body: Some(payload), body_state: Some(Fidelity::Rewritten), ..record })
}
