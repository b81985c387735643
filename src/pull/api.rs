//! The one loop that pages, retries and waits, for every provider.
//!
//! Each request's address is the base and a path of our own. Of a link to the next page only the
//! query is used, and no redirect is followed, so a credential reaches no other host.

use std::cell::Cell;
use std::error::Error;
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashMap;
use itertools::Itertools;
use reqwest::Client;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::Instant;
use url::Url;

use super::retry::{self, RetryCause};
use super::{Pull, PullError, PullProgress, oauth};
use crate::time::{self, Time};
use crate::tls;

const MAX_ANSWER: usize = 128 << 20;

/// Where an API is, and how to get in.
pub struct Access {
    pub base: Url,
    pub auth: Auth,
    pub remedies: &'static Remedies,
}

#[derive(Clone)]
pub enum Auth {
    None,
    Header(&'static str, String),
    Signed(oauth::Consumer),
}

impl Auth {
    pub fn bearer(token: &str) -> Auth {
        Auth::Header("authorization", format!("Bearer {token}"))
    }
}

/// What to do about each refusal.
pub struct Remedies {
    pub wrong_key: &'static str,
    pub forbidden: &'static str,
    pub not_found: &'static str,
}

/// A GET.
#[derive(Clone)]
pub struct Call {
    /// Such as `orders`, for progress and errors.
    what: &'static str,
    path: String,
    query: Vec<(String, String)>,
    headers: Vec<(&'static str, String)>,
}

impl Call {
    pub fn new(what: &'static str, path: impl Into<String>) -> Call {
        Call { what, path: path.into(), query: Vec::new(), headers: Vec::new() }
    }

    /// With this parameter in place of any of its name.
    pub fn with(mut self, name: &str, value: impl ToString) -> Call {
        self.query.retain(|(other, _)| other != name);
        self.query.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Call {
        self.headers.push((name, value.into()));
        self
    }

    /// The page that a link names.
    pub fn following(&self, link: &str) -> Call {
        let query = link.split_once('?').unwrap_or_default().1;
        Call { query: form_urlencoded::parse(query.as_bytes()).into_owned().collect(), ..self.clone() }
    }
}

pub struct ApiResponse {
    pub call: Call,
    status: u16,
    pub headers: HeaderMap,
    body: Bytes,
}

impl ApiResponse {
    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T, PullError> {
        self.parse(&self.body)
    }

    /// One element of a list that was kept as written.
    pub fn element<'a, T: Deserialize<'a>>(&self, raw: &'a RawValue) -> Result<T, PullError> {
        self.parse(raw.get().as_bytes())
    }

    fn parse<'a, T: Deserialize<'a>>(&self, text: &'a [u8]) -> Result<T, PullError> {
        serde_json::from_slice(text).map_err(|error| {
            // serde quotes a value of the wrong type, which may be a customer's.
            let cause = error.to_string().split('"').step_by(2).join("…");
            PullError::Malformed { what: self.call.what, cause }
        })
    }

    pub fn number(&self, header: &str) -> Option<usize> {
        retry::header(&self.headers, header)?.parse().ok()
    }

    /// The page that the `Link` header calls next.
    pub fn linked(&self) -> Option<Call> {
        let headers = self.headers.get_all("link").into_iter().filter_map(|value| value.to_str().ok());
        let mut links = headers.flat_map(|header| header.split('<')).filter_map(|link| link.split_once('>'));
        let (link, _) = links.find(|(_, parameters)| parameters.replace('"', "").contains("rel=next"))?;
        Some(self.call.following(link))
    }

    fn is_web_page(&self) -> bool {
        self.body.trim_ascii_start().starts_with(b"<")
    }

    /// What the API says is wrong, wherever it puts that.
    fn message(&self) -> String {
        let body: serde_json::Value = self.json().unwrap_or_default();
        let places = ["/error/message", "/message", "/detail", "/errors"];
        places.into_iter().find_map(|place| body.pointer(place)?.as_str()).unwrap_or_default().to_owned()
    }
}

pub struct Api<'a> {
    pub access: Access,
    client: Client,
    pull: &'a Pull<'a>,
    progress: &'a dyn Fn(PullProgress),
    /// A wait that one request was told of holds for all.
    paused_until: Cell<Instant>,
    has_answered: Cell<bool>,
}

impl<'a> Api<'a> {
    pub fn new(access: Access, pull: &'a Pull, progress: &'a dyn Fn(PullProgress)) -> Result<Api<'a>, PullError> {
        let is_plain = access.base.scheme() == "http";
        let mut builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("hooksleuth/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(10))
            .timeout(Duration::from_secs(120));
        // A proxy would read a credential that travels without TLS.
        if is_plain || super::is_loopback(&access.base) {
            builder = builder.no_proxy();
        }
        let builder = tls::trusting(builder, &access.base, pull.authority)
            .map_err(|error| PullError::usage(format!("{error:#}")))?;
        let unusable = |error| PullError::Unreachable { host: access.base.authority().into(), cause: cause(&error) };
        let client = builder.build().map_err(unusable)?;
        Ok(Api { access, client, pull, progress, paused_until: Instant::now().into(), has_answered: false.into() })
    }

    /// Gives `read` each page, and goes on with the call that it returns.
    pub async fn pages(
        &self,
        first: Call,
        mut read: impl AsyncFnMut(&ApiResponse) -> Result<Option<Call>, PullError>,
    ) -> Result<(), PullError> {
        const MAX_VISITS: u32 = 10;
        let mut next = Some(first);
        let mut previous = Bytes::new();
        let mut visits = HashMap::<u64, u32>::default();
        while let Some(call) = next {
            let visits = visits.entry(crate::identity::quick_hash(&call.query)).or_default();
            *visits += 1;
            let page = self.get(call).await?;
            if *visits > MAX_VISITS || (page.body == previous && page.body.trim_ascii() != b"[]") {
                return Err(PullError::Stuck(page.call.what));
            }
            next = read(&page).await?;
            previous = page.body;
        }
        Ok(())
    }

    pub async fn get(&self, call: Call) -> Result<ApiResponse, PullError> {
        let mut tries = 0;
        loop {
            while self.paused_until.get() > Instant::now() {
                tokio::time::sleep_until(self.paused_until.get()).await;
            }
            tries += 1;
            let (trouble, wait, cause) = match self.exchange(&call).await {
                Ok(answer) => match RetryCause::of(answer.status, &answer.headers, &answer.body) {
                    Some(trouble) => {
                        let wait = retry::wait_after(answer.status, &answer.headers, tries);
                        (trouble, wait, format!("HTTP {}", answer.status))
                    }
                    None => return self.judge(answer),
                },
                // A server that was never there is a wrong address, which waiting does not mend.
                Err(error) if error.is_builder() || (error.is_connect() && !self.has_answered.get()) => {
                    return Err(PullError::Unreachable { host: self.host(), cause: cause(&error) });
                }
                Err(error) => (RetryCause::Failed, retry::back_off(tries), cause(&error)),
            };
            if tries >= trouble.most_tries() {
                return Err(PullError::GaveUp { place: self.place(&call), tries, cause });
            }
            self.pause(wait, &cause)?;
        }
    }

    fn pause(&self, length: Duration, cause: &str) -> Result<(), PullError> {
        let now = Instant::now();
        if length > self.pull.max_wait {
            return Err(PullError::LongWait { host: self.host(), wait: time::spoken(length) });
        }
        if self.paused_until.get() <= now {
            (self.progress)(PullProgress::Waiting { length, cause });
        }
        self.paused_until.set(self.paused_until.get().max(now + length));
        Ok(())
    }

    async fn exchange(&self, call: &Call) -> reqwest::Result<ApiResponse> {
        let mut url = self.access.base.clone();
        url.set_path(&format!("{}{}", url.path().trim_end_matches('/'), call.path));
        let mut query = call.query.clone();
        if let Auth::Signed(consumer) = &self.access.auth {
            consumer.sign(&call.path, &mut query, Time::now(), &uuid::Uuid::new_v4().simple().to_string());
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let mut request = self.client.get(url).header("accept", "application/json");
        if let Auth::Header(name, value) = &self.access.auth {
            request = request.header(*name, value);
        }
        for (name, value) in &call.headers {
            request = request.header(*name, value);
        }
        let mut response = request.send().await?;
        self.has_answered.set(true);
        let mut body = Vec::new();
        while body.len() <= MAX_ANSWER
            && let Some(chunk) = response.chunk().await?
        {
            body.extend_from_slice(&chunk);
        }
        let body = Bytes::from(body);
        // A PHP file that was saved with a byte order mark puts it before every answer.
        let body = body.slice_ref(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body));
        let (status, headers) = (response.status().as_u16(), std::mem::take(response.headers_mut()));
        Ok(ApiResponse { call: call.clone(), status, headers, body })
    }

    fn judge(&self, answer: ApiResponse) -> Result<ApiResponse, PullError> {
        let (what, place, status) = (answer.call.what, self.place(&answer.call), answer.status);
        let (credential, remedies) = (self.pull.credential.name.to_string(), self.access.remedies);
        Err(match status {
            _ if answer.body.len() > MAX_ANSWER => {
                PullError::Malformed { what, cause: format!("it is larger than {} MiB", MAX_ANSWER >> 20) }
            }
            300..=399 => {
                let location = retry::header(&answer.headers, "location").unwrap_or("nowhere");
                let target = crate::mask::without_password(location.split('?').next().unwrap_or_default());
                PullError::Redirect { place, target: self.without_credential(&target) }
            }
            _ if answer.is_web_page() => PullError::WebPage { place, status },
            200..300 => {
                (self.progress)(PullProgress::Answered(what));
                return Ok(answer);
            }
            // WooCommerce answers 401 to a key that is right, but may only write.
            401 if !answer.message().contains("permission") => {
                PullError::WrongKey { host: self.host(), credential, remedy: remedies.wrong_key }
            }
            401 | 403 => PullError::Forbidden { what, credential, remedy: remedies.forbidden },
            404 => PullError::NotFound { what, place, remedy: remedies.not_found },
            _ => {
                let said = self.without_credential(&answer.message());
                let message = if said.is_empty() { said } else { format!(": {said:.300}") };
                PullError::Refused { place, status, message }
            }
        })
    }

    fn without_credential(&self, text: &str) -> String {
        let credential = String::from_utf8_lossy(self.pull.credential.expose());
        let sent = if let Auth::Header(_, value) = &self.access.auth { value.rsplit(' ').next() } else { None };
        let parts = credential.trim().split(':').chain(sent).filter(|part| !part.is_empty());
        parts.fold(text.to_owned(), |text, part| text.replace(part, crate::mask::HIDDEN))
    }

    fn host(&self) -> String {
        self.access.base.authority().to_owned()
    }

    fn place(&self, call: &Call) -> String {
        format!("{}{}", self.access.base.as_str().trim_end_matches('/'), call.path)
    }
}

/// The innermost cause, since the outer ones quote the URL.
fn cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| (*cause).source());
    match causes.last().map(ToString::to_string).unwrap_or_default() {
        cause if cause.contains("certificate") => format!("{cause}; for a private CA, pass --ca-cert"),
        cause => cause,
    }
}
