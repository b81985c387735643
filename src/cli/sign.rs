//! `hooksleuth sign`

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use itertools::Itertools;
use serde_json::json;

use super::output::{self, OutputFormat, say};
use super::session::Session;
use super::{Exit, usage};
use crate::delivery::{Fidelity, MAX_BODY, Request};
use crate::mask;
use crate::provider::{Names, Provider, SignError, Stamp};
use crate::report::escape;
use crate::template::{Location, Variable};
use crate::time::Time;

/// Print the headers that a provider would send with a body
///
/// The body is signed exactly as it is, final newline included.
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth sign order.json --provider woocommerce --topic order.updated \\
    --secret env:WC_SECRET > headers.txt
  curl -H @headers.txt --data-binary @order.json http://localhost:3000/hooks")]
pub struct Arguments {
    /// The file that holds the body, or - for standard input
    #[arg(default_value = "-")]
    body: PathBuf,
    /// Whose scheme to sign with
    #[arg(long, value_name = "NAME")]
    provider: String,
    /// Where it will be sent, for schemes that sign the URL
    #[arg(long)]
    url: Option<String>,
    #[arg(long, default_value = "POST")]
    method: String,
    /// The time to sign [default: now]
    #[arg(long, value_name = "TIME", alias = "timestamp")]
    at: Option<String>,
    /// The topic, for providers that send it in a header [default: from the file's name]
    #[arg(long)]
    topic: Option<String>,
    /// The shop or account, likewise
    #[arg(long)]
    source: Option<String>,
    /// The event id, likewise [default: a new one]
    #[arg(long, value_name = "ID")]
    event: Option<String>,
    /// Another header, which may be one that is signed; repeatable
    #[arg(short = 'H', long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// `json` prints the whole request as a native capture
    #[arg(long, default_value = "table", value_parser = output::formats(&["table", "json"]))]
    format: OutputFormat,
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<Exit> {
        let provider = session.provider(&self.provider)?;
        let secret = session
            .keys
            .serving(provider)
            .next()
            .ok_or_else(|| usage("signing needs a secret; pass --secret env:NAME or file:PATH"))?;
        let at = self.at.as_deref().map(|text| {
            Time::parse(text).ok_or_else(|| usage("write --at like 2027-01-02T09:34:47Z, or as Unix time"))
        });
        let at = at.transpose()?.unwrap_or_else(Time::now);
        let body = self.read_body().with_context(|| format!("cannot read {}", self.body.display()))?;
        let headers = super::target::headers(&self.headers)?
            .iter()
            .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()))
            .collect();
        let url = self.url.clone().unwrap_or_default();
        let mut request = Request {
            method: self.method.to_uppercase().into(),
            url: url.clone(),
            headers,
            body: body.clone().into(),
            fidelity: Fidelity::Exact,
            ..Request::default()
        };
        self.dress(&mut request, provider, at);
        provider.sign(&mut request, Stamp { secret, params: &session.keys.params, at }).map_err(
            |error| match error {
                SignError::Missing(Location::Variable(Variable::Url) | Location::Query(_)) => {
                    usage(format!("{} signs the URL or its query; pass the whole of it with --url", provider.title()))
                }
                error => error.into(),
            },
        )?;

        let is_token = |name: &str, value: &str| {
            provider.is_credential_header(name) && value.as_bytes() == secret.expose() && !session.reveal
        };
        if request.headers.iter().any(|(name, value)| is_token(name, value)) {
            say("note", "this provider sends the secret itself, which is masked; --reveal prints it");
        }
        let headers = request
            .headers
            .iter()
            .map(|(name, value)| (name, if is_token(name, value) { mask::HIDDEN } else { value }))
            .collect_vec();
        if self.format.or_json(session) == OutputFormat::Json {
            return print_as_capture(&request, &headers, at).map(|()| Exit::Done);
        }
        if request.body != body || request.url != url {
            return Err(usage(format!(
                "{} signs inside the body or the URL, so headers are not enough; --json prints the whole request",
                provider.title()
            )));
        }
        output::print(|out| {
            headers.iter().try_for_each(|(name, value)| writeln!(out, "{name}: {}", escape::terminal(value)))
        })?;
        Ok(Exit::Done)
    }

    /// Adds the provider's headers, with made-up ids where the options give none.
    fn dress(&self, request: &mut Request, provider: &Provider, at: Time) {
        let [delivery, event] = [(); 2].map(|()| uuid::Uuid::new_v4().to_string());
        let name = |path: Option<&std::ffi::OsStr>| path.unwrap_or_default().to_string_lossy().into_owned();
        let (folder, stem) = (name(self.body.parent().and_then(Path::file_name)), name(self.body.file_stem()));
        let topic = self
            .topic
            .clone()
            .or_else(|| provider.with_payload(request, |view| provider.topic_in_name(&folder, &stem, view)));
        let names = Names {
            source: self.source.as_deref(),
            registration: provider.snapshots.as_ref().map(|_| "1"),
            delivery: Some(&delivery),
            event: self.event.as_deref().or(Some(&event)),
            topic: topic.as_deref(),
        };
        provider.dress(request, names, at);
        if provider.misses_topic_header(request) {
            say(
                "note",
                &format!("{} sends the topic in a header, which receivers demand; pass --topic", provider.title()),
            );
        }
    }

    fn read_body(&self) -> Result<Vec<u8>> {
        let input: Box<dyn Read> = if self.body.as_os_str() == "-" {
            Box::new(std::io::stdin())
        } else {
            Box::new(std::fs::File::open(&self.body)?)
        };
        let mut body = Vec::new();
        input.take(MAX_BODY as u64 + 1).read_to_end(&mut body)?;
        anyhow::ensure!(body.len() <= MAX_BODY, "it is larger than the limit of {} MiB", MAX_BODY >> 20);
        Ok(body)
    }
}

/// `headers` are the request's own, with any token masked.
fn print_as_capture(request: &Request, headers: &[(&str, &str)], at: Time) -> Result<()> {
    let mut record = json!({ "received_at": at, "method": request.method, "url": request.url, "headers": headers.iter().copied().collect::<std::collections::BTreeMap<_, _>>() });
    match str::from_utf8(&request.body) {
        Ok(text) => record["body"] = json!(text),
        Err(_) => record["body_base64"] = json!(crate::text::to_base64(&request.body)),
    }
    output::print(|out| crate::report::write_exact_json(out, &record).and_then(|()| writeln!(out)))
}
