//! The arguments that say where operations go and how, which `replay` and `listen` share.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::session::{self, Session};
use super::usage;
use crate::ledger::LOCAL;
use crate::mask;
use crate::receiver::Receiver;
use crate::replay::{Destination, Endpoint, HttpOptions, Limits, Policy, Shell, Target, Trust};
use crate::secret::Secret;
use crate::time::{self, MINUTE};

#[derive(Args, Clone)]
pub struct Http {
    /// A header to add, such as 'Authorization: Bearer …', or 'NAME: env:VARIABLE'; repeatable
    #[arg(short = 'H', long = "header", value_name = "NAME: VALUE")]
    pub headers: Vec<String>,
    /// Trust only the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE", aliases = ["cacert", "ca"])]
    ca_cert: Option<PathBuf>,
    /// How long one attempt may take
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = time::duration)]
    pub timeout: Duration,
}

/// No message quotes a value, which may be a credential.
pub fn headers(lines: &[String]) -> Result<HeaderMap> {
    let one = |line: &String| {
        let (name, value) = line.split_once(':').map(|(name, value)| (name.trim(), value.trim())).unwrap_or_default();
        let name = HeaderName::try_from(name).map_err(|_| usage("write each -H as 'Name: value'"))?;
        if value == mask::HIDDEN {
            return Err(usage(format!("the value of the header {name} is masked; put the real one back")));
        }
        let value = if value.starts_with("env:") {
            HeaderValue::from_bytes(session::secret(value)?.expose())
        } else {
            HeaderValue::from_str(value)
        };
        let value = value
            .map_err(|_| usage(format!("the value of the header {name} holds a line break or a control character")))?;
        Ok((name, value))
    };
    lines.iter().map(one).collect()
}

impl Http {
    pub fn endpoint(&self, url: &str, external_id: Option<&str>) -> Result<Endpoint> {
        if !url.contains("://")
            || url::Url::parse(url).is_ok_and(|url| !url.scheme().starts_with("http"))
            || url::Url::parse(url).is_err()
        {
            return Err(usage("write --to as a whole URL, like https://erp.example.com/hooks"));
        }
        if url.contains(mask::HIDDEN) {
            return Err(usage("a credential in --to is masked with ***; put the real one back"));
        }
        if self.timeout.is_zero() {
            return Err(usage("--timeout must be more than zero"));
        }
        // `data.id`, `$.data.id` and `/data/id` all say the same.
        let external_id = external_id.map(|path| path.trim_start_matches('$').replace('/', ".").into());
        Endpoint::new(
            url,
            HttpOptions {
                headers: headers(&self.headers)?,
                timeout: self.timeout,
                authority: self.ca_cert.as_deref(),
                external_id,
            },
        )
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Target")]
pub struct TargetOptions {
    /// Send each operation to this URL
    #[arg(long, value_name = "URL", conflicts_with = "exec")]
    pub to: Option<String>,
    /// Run this shell command for each operation, with the body on stdin and HOOKSLEUTH_* variables
    #[arg(long, value_name = "COMMAND", requires = "target")]
    pub exec: Option<String>,
    /// The folder in which --exec runs
    #[arg(long, value_name = "FOLDER", requires = "exec")]
    exec_dir: Option<PathBuf>,
    /// The target's name in the ledger: needed with --exec, and for a URL that changes
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// Sign with the target's own secret: env:NAME or file:PATH
    #[arg(long, value_name = "SOURCE")]
    pub sign_with: Option<String>,
    /// Also send what is unsigned or cannot be verified; never what is invalid
    #[arg(long)]
    pub trust_unverified: bool,
    /// The target dedupes by itself, so an attempt whose result is unknown may be made again
    #[arg(long)]
    idempotent_target: bool,
    /// Statuses after which the target has surely not done the work, so that it is tried again
    #[arg(long, value_name = "STATUS,…", value_delimiter = ',', requires = "to", value_parser = clap::value_parser!(u16).range(300..=599))]
    retry_on: Vec<u16>,
    /// Where the answer's JSON has the id of what was done, such as data.id
    #[arg(long, value_name = "PATH", requires = "to")]
    external_id: Option<String>,
    #[command(flatten)]
    http: Http,
    /// How many resources are sent for at once
    #[arg(long, value_name = "N", default_value = "4", value_parser = clap::value_parser!(u16).range(1..=1024))]
    concurrency: u16,
    /// At most this many attempts a second
    #[arg(long, value_name = "N", value_parser = rate)]
    rate: Option<f64>,
    /// Fail an operation whose delivery is older than this
    #[arg(long, value_name = "DURATION", value_parser = time::duration)]
    max_age: Option<Duration>,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let (number, unit) = text.split_once('/').unwrap_or((text, "s"));
    let seconds = [("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0)].into_iter().find(|(name, _)| *name == unit);
    let rate = number.parse::<f64>().ok().zip(seconds).map(|(number, (_, seconds))| number / seconds);
    rate.filter(|rate| (1e-6..=1e9).contains(rate)).ok_or("write a number above zero, such as 5 or 30/m")
}

/// A target, and the secret to sign for it with.
pub struct Resolved {
    pub target: Target,
    sign_with: Option<Secret>,
    retry_on: Vec<u16>,
}

impl TargetOptions {
    pub fn resolve(&self, same_as: &[String]) -> Result<Resolved> {
        let (destination, name) = match (&self.to, &self.exec, self.target.as_deref()) {
            (Some(_), _, Some("local" | "")) | (_, Some(_), Some("local" | "")) => {
                return Err(usage("choose another --target name: `local` is the ledger's own"));
            }
            // The shell would exit with 0, and so every operation would count as done.
            (_, Some(command), _) if command.trim().is_empty() => {
                return Err(usage("--exec is empty; is a variable unset?"));
            }
            (Some(url), _, name) => {
                let endpoint = self.http.endpoint(url, self.external_id.as_deref())?;
                let name = name.map_or_else(|| endpoint.receiver().to_string(), target_name);
                (Destination::Http(endpoint), name)
            }
            (None, Some(command), Some(name)) => {
                if let Some(folder) = self.exec_dir.as_ref().filter(|folder| !folder.is_dir()) {
                    return Err(usage(format!("--exec-dir {}: there is no such folder", folder.display())));
                }
                let (command, folder) = (command.as_str().into(), self.exec_dir.as_deref().map(Into::into));
                (Destination::Command(Shell { command, timeout: self.http.timeout, folder }), target_name(name))
            }
            (None, _, None | Some("local")) => (Destination::Local, LOCAL.to_owned()),
            // Otherwise the operations would be applied to the ledger alone, and count as done for the real target.
            (None, None, Some(_)) => {
                return Err(usage(
                    "--target names a target, but does not say how to reach it; add --to URL or --exec COMMAND",
                ));
            }
        };
        let target = Target { name, destination, same_as: same_as.iter().map(|url| Receiver::new(url)).collect() };
        Ok(Resolved {
            target,
            retry_on: self.retry_on.clone(),
            sign_with: self.sign_with.as_deref().map(session::secret).transpose()?,
        })
    }

    /// As for `replay`, with its default limits on attempts and waiting.
    pub fn policy<'a>(&self, resolved: &'a Resolved, session: &'a Session) -> Policy<'a> {
        Policy {
            target: &resolved.target,
            providers: &session.providers,
            trust: Trust {
                keys: &session.keys,
                tokens: &session.tokens,
                sign_with: resolved.sign_with.as_ref(),
                unverified: self.trust_unverified,
            },
            limits: Limits {
                concurrency: self.concurrency.into(),
                rate: self.rate,
                max_attempts: 3,
                max_wait: MINUTE,
                max_age: self.max_age,
                persistent: false,
            },
            lifecycle: session.rules.lifecycle.as_ref(),
            timeout: self.http.timeout,
            idempotent: self.idempotent_target,
            retry_on: &resolved.retry_on,
            hold_expired: false,
            applies_captured_answers: true,
        }
    }
}

/// A target may be named by its URL, in any spelling.
pub fn target_name(name: &str) -> String {
    if name.contains("://") { Receiver::new(name).to_string() } else { name.to_owned() }
}
