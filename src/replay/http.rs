//! Sends one request, once, and says what is known of its result.

use std::error::Error;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use bytes::Bytes;
use itertools::Itertools;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, Response, Url};

use super::outcome::{self, AttemptResult};
use super::words;
use crate::decision::Outcome;
use crate::delivery::{Failure, Request, Text};
use crate::document::{self, Document};
use crate::mask;
use crate::receiver::Receiver;
use crate::{time, tls};

const MAX_ANSWER: usize = 1 << 20;

/// They belong to the connection, or to the hop, on which the request was captured.
const NOT_SENT: [&str; 17] = [
    "connection",
    "keep-alive",
    "proxy-connection",
    "proxy-authenticate",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "expect",
    "host",
    "content-length",
    "cookie",
    "authorization",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-forwarded-port",
];

#[derive(Default)]
pub struct HttpOptions<'a> {
    pub headers: HeaderMap,
    pub timeout: Duration,
    pub authority: Option<&'a Path>,
    /// Where in the answer's JSON the external id is.
    pub external_id: Option<document::Path>,
}

#[derive(Clone)]
pub struct Endpoint(Arc<Inner>);

struct Inner {
    client: Client,
    /// As the user wrote it, which is what schemes that sign the URL need.
    text: String,
    url: Url,
    receiver: Receiver,
    headers: HeaderMap,
    timeout: Duration,
    external_id: Option<document::Path>,
}

impl Endpoint {
    pub fn new(text: &str, options: HttpOptions) -> Result<Endpoint> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("the URL must be whole, like https://erp.example.com/hooks")?;
        let receiver = Receiver::new(url.as_str());
        let mut builder = Client::builder()
            // A retry or redirect inside the library would be an attempt that the ledger never sees.
            .retry(reqwest::retry::never())
            .redirect(reqwest::redirect::Policy::none())
            .http1_only()
            .http1_title_case_headers()
            // Shorter than the whole, so that a failure to connect is known to be one.
            .connect_timeout((options.timeout / 2).min(Duration::from_secs(10)))
            .timeout(options.timeout)
            // A server that closes an idle connection as we write looks like one that crashed.
            .pool_idle_timeout(Duration::from_secs(1));
        if receiver.is_loopback() {
            builder = builder.no_proxy();
        }
        let builder = tls::trusting(builder, &url, options.authority)?;
        let HttpOptions { headers, timeout, external_id, .. } = options;
        let (client, text) = (builder.build()?, mask::without_password(text).into_owned());
        Ok(Endpoint(Inner { client, text, url, receiver, headers, timeout, external_id }.into()))
    }

    pub fn receiver(&self) -> &Receiver {
        &self.0.receiver
    }

    pub fn url(&self) -> &str {
        &self.0.text
    }

    /// `request.url` is this endpoint's, perhaps with more parameters.
    pub async fn send(&self, request: Request) -> AttemptResult {
        self.send_as(request, reqwest::Body::from).await
    }

    /// `stream` decides when the bytes of the body go out.
    pub async fn send_as(&self, request: Request, stream: impl FnOnce(Bytes) -> reqwest::Body) -> AttemptResult {
        let inner = &*self.0;
        let mut url = inner.url.clone();
        if request.url != inner.text {
            url.set_query(Some(request.query()));
        }
        let mut headers = wire_headers(&request);
        if inner.external_id.is_some() {
            headers.remove(header::ACCEPT_ENCODING);
        }
        headers.extend(inner.headers.clone());
        let method = Method::from_bytes(request.method.as_bytes()).unwrap_or(Method::POST);
        let masked = request.headers.iter().filter(|(_, value)| *value == mask::HIDDEN).map(|(name, _)| name);
        let lacking =
            masked.filter(|name| !headers.contains_key(*name) && !name.eq_ignore_ascii_case("cookie")).join(", ");
        let body = request.compressed.as_ref().unwrap_or(&request.body).clone();
        match inner.client.request(method, url).headers(headers).body(stream(body)).send().await {
            Ok(response) => {
                let (mut attempt, refusal) = self.judge(response).await;
                if matches!(attempt.status, Some(401 | 403)) && !lacking.is_empty() {
                    attempt.detail =
                        format!("{}; the ledger keeps {lacking} masked, so add it with -H", attempt.detail);
                }
                attempt.saying(refusal.and_then(|text| words::of(&text, &request.body, &self.credentials(&request))))
            }
            Err(error) => AttemptResult { failure: Some(kind_of(&error)), ..self.failure(&error) },
        }
    }

    /// The status that a HEAD gets, if any. It asks for no work, so it puts nothing in doubt.
    pub async fn probe(&self) -> Option<u16> {
        let inner = &*self.0;
        let request = inner.client.head(inner.url.clone()).headers(inner.headers.clone());
        let answer = request.timeout(inner.timeout.min(Duration::from_secs(5))).send().await;
        answer.ok().map(|answer| answer.status().as_u16())
    }

    /// Those that went with a request, which its answer may echo.
    fn credentials(&self, request: &Request) -> Vec<String> {
        let Inner { url, headers, .. } = &*self.0;
        let is_secret = |name: &str| mask::is_credential(name) || name.to_ascii_lowercase().contains("signature");
        let given = headers.values().filter_map(|value| value.to_str().ok());
        let captured = request.headers.iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| value);
        // A scheme such as `Bearer` is no part of the credential.
        let in_headers = given.chain(captured).filter_map(|value| value.split(' ').next_back());
        let shown = mask::url(url.as_str());
        let in_url = url.as_str().split(['/', '?', '&', '=', ':', '@']).filter(|part| !shown.contains(part));
        let in_url = in_url.map(|part| percent_encoding::percent_decode_str(part).decode_utf8_lossy().into_owned());
        in_headers.map(str::to_owned).chain(in_url).collect()
    }

    /// With the text of the answer, if it is a failure.
    async fn judge(&self, mut response: Response) -> (AttemptResult, Option<String>) {
        let status = response.status().as_u16();
        let text = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let wait = text(header::RETRY_AFTER);
        let outcome = Outcome::of_status(status, wait.is_some());
        let retry_after = wait.and_then(|wait| outcome::retry_after(wait, text(header::DATE), SystemTime::now()));
        // Once a status has come, a failure to read the rest undoes nothing.
        let mut body = Vec::new();
        while let Ok(Some(chunk)) = response.chunk().await {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_ANSWER {
                break;
            }
        }
        let path = if outcome == Outcome::Accepted { self.0.external_id.as_ref() } else { None };
        let external_id =
            path.and_then(|path| Some(Text::from(path.first(Document::json(&body).ok()?.root())?.text()?)));
        let external_id = external_id.filter(|id| !id.is_empty());
        let outcome = if external_id.is_some() { Outcome::Succeeded } else { outcome };
        let may_go_again = outcome < Outcome::Accepted && outcome != Outcome::Terminal;
        let retry_after = if may_go_again { retry_after } else { None };
        let refusal = if outcome < Outcome::Accepted { Some(readable(response.headers(), &body)) } else { None };
        let attempt = AttemptResult::new(outcome, format!("HTTP {status}"));
        (AttemptResult { status: Some(status), external_id, retry_after, ..attempt }, refusal)
    }

    fn failure(&self, error: &reqwest::Error) -> AttemptResult {
        let causes = std::iter::successors(error.source(), |cause| (*cause).source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        // A connect timeout is both, so this is asked before whether it is a timeout.
        if error.is_connect() && cause.contains("certificate") {
            AttemptResult::new(Outcome::Terminal, format!("{cause}; for a private CA, pass --ca-cert"))
        } else if error.is_connect() || error.is_builder() {
            AttemptResult::new(Outcome::Retryable, format!("never connected: {cause}"))
        } else if error.is_timeout() {
            AttemptResult::new(Outcome::Uncertain, format!("no answer within {}", time::spoken(self.0.timeout)))
        } else {
            AttemptResult::new(Outcome::Uncertain, format!("the connection broke: {cause}"))
        }
    }
}

/// The start of an answer as text. A captured `Accept-Encoding` is sent on, so it may be compressed.
fn readable(headers: &HeaderMap, body: &[u8]) -> String {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let plain: Box<dyn Read> = match text(header::CONTENT_ENCODING) {
        None | Some("identity") => Box::new(body),
        Some("gzip") => Box::new(flate2::read::GzDecoder::new(body)),
        Some("deflate") => Box::new(flate2::read::ZlibDecoder::new(body)),
        Some(_) => return String::new(),
    };
    let mut start = Vec::new();
    // What came before a break is still worth reading.
    let _ = plain.take(64 << 10).read_to_end(&mut start);
    let label = text(header::CONTENT_TYPE).and_then(|kind| kind.split_once("charset="));
    let encoding = label.and_then(|(_, label)| encoding_rs::Encoding::for_label(label.trim_matches('"').as_bytes()));
    encoding.unwrap_or(encoding_rs::UTF_8).decode(&start).0.into_owned()
}

fn kind_of(error: &reqwest::Error) -> Failure {
    if error.is_connect() {
        Failure::Unreachable
    } else if error.is_timeout() {
        Failure::Timeout
    } else {
        Failure::Reset
    }
}

fn wire_headers(request: &Request) -> HeaderMap {
    let connection = request.headers.get("connection").unwrap_or_default();
    let is_hop = |name: &HeaderName| {
        NOT_SENT.contains(&name.as_str())
            || connection.split(',').any(|named| named.trim().eq_ignore_ascii_case(name.as_str()))
    };
    // The client copies the headers several times, which allocates nothing where they share one buffer.
    let (text, _) = request.headers.packed();
    let shared = Bytes::copy_from_slice(text.as_bytes());
    let sound = request.headers.iter().filter(|(_, value)| *value != mask::HIDDEN).filter_map(|(name, value)| {
        let start = value.as_ptr().addr() - text.as_ptr().addr();
        // This refuses a line break in a captured value, which must never become a header of its own.
        let value = HeaderValue::from_maybe_shared(shared.slice(start..start + value.len())).ok()?;
        Some((HeaderName::try_from(name).ok()?, value))
    });
    let mut headers = HeaderMap::with_capacity(16);
    headers.extend(sound.filter(|(name, _)| !is_hop(name)));
    if request.compressed.is_some() {
        headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    }
    headers
}
