//! `hooksleuth pull`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use jiff::tz::TimeZone;

use super::output::{self, OutputFormat, say};
use super::route_table::PlacedRoute;
use super::session::{self, Session};
use super::{Exit, reading, usage};
use crate::delivery::Text;
use crate::invocation::{Invocation, OptionValue};
use crate::listen::is_same_path;
use crate::pull::{Pull, PullError, PullProgress, Pulled, Service, Window};
use crate::receiver::Receiver;
use crate::report::pull::PullReport;
use crate::time::{self, Calendar, Time};

/// Ask the provider what an outage missed, and keep its answer as evidence
///
/// It only reads. The file has the provider's webhooks, and its events or deliveries, or else the
/// current state of each resource that changed. It is sealed, so that `replay` may sign what it holds.
#[derive(Args)]
#[command(after_help = "\
Examples:
  hooksleuth pull woocommerce https://shop.example.com --auth env:WC_KEY \\
    --since 2027-01-02T09:00Z --logs wc-logs/ -o outage.jsonl
  hooksleuth pull stripe --auth env:STRIPE_KEY --since 6h -o outage.jsonl
  hooksleuth pull github acme/app --auth env:GH_TOKEN --since 2d -o outage.jsonl")]
pub struct Arguments {
    provider: Service,
    /// The shop's address, GitHub's OWNER/REPOSITORY or organisation, or Svix's application
    #[arg(value_name = "WHERE")]
    place: Option<String>,
    /// The API key, as env:NAME or file:PATH. For WooCommerce, KEY:SECRET or LOGIN:APPLICATION_PASSWORD
    #[arg(long, value_name = "SOURCE")]
    auth: String,
    /// When the outage began: a time, or how long ago, such as 3h
    #[arg(long, value_name = "TIME")]
    since: String,
    /// When it ended [default: it has not]
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = reading::zone, allow_hyphen_values = true)]
    tz: Option<TimeZone>,
    /// The file to write. It may replace only an earlier pull
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Evidence of what did arrive, to name in the replay that is printed; repeatable
    #[arg(long, value_name = "PATH")]
    logs: Vec<PathBuf>,
    /// Write states on this topic only, even if no webhook is listed for it; repeatable
    #[arg(long)]
    topic: Vec<String>,
    /// A connected Stripe account; repeatable [default: all, if an endpoint takes their events]
    #[arg(long, value_name = "ID")]
    account: Vec<String>,
    /// Another address of the API, such as that of a GitHub Enterprise Server
    #[arg(long, value_name = "URL")]
    api: Option<String>,
    /// Trust this certificate authority for the API, in place of the system's
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// The longest wait for a rate limit to sit out
    #[arg(long, value_name = "DURATION", default_value = "61m", value_parser = time::duration)]
    max_wait: Duration,
    #[arg(long, default_value = "table", value_parser = output::formats(output::DOCUMENT))]
    format: OutputFormat,
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<Exit> {
        if let Some(path) = self.logs.iter().find(|path| !path.exists()) {
            return Err(usage(format!("--logs {}: there is no such file or folder", path.display())));
        }
        if self.place.as_deref() == Some(OptionValue::PLACE) {
            return Err(usage("put the shop's address, or GitHub's OWNER/REPOSITORY, in place of WHERE"));
        }
        let pull = Pull {
            service: self.provider,
            place: self.place.as_deref(),
            api: self.api.as_deref(),
            credential: &session::secret(&self.auth)?,
            authority: self.ca_cert.as_deref(),
            window: self.window()?,
            topics: &self.topic,
            accounts: &self.account,
            max_wait: self.max_wait,
            output: &self.output,
        };
        let listeners = Listeners::find(session)?;
        let pulled = with_progress(&pull).map_err(|error| match error {
            PullError::Usage(message) => usage(message),
            error => error.into(),
        })?;
        let report = PullReport { pull: &pull, pulled: &pulled, replays: self.replays(&pulled, &listeners, session) };
        match self.format.or_json(session) {
            OutputFormat::Json => output::print_json(&report.json())?,
            format => output::print_page(format, &report.page())?,
        }
        Ok(Exit::Done)
    }

    fn window(&self) -> Result<Window> {
        let (calendar, now) = (Calendar { zone: self.tz.clone().unwrap_or(TimeZone::UTC), order: None }, Time::now());
        let until = self.until.as_ref().map(|text| calendar.end_of(text, now)).transpose();
        Ok(Window { since: calendar.start_of(&self.since, now).map_err(usage)?, until: until.map_err(usage)? })
    }

    /// A dry run for each receiver that may be owed something.
    fn replays(&self, pulled: &Pulled, listeners: &Listeners, session: &Session) -> Vec<Invocation> {
        // These are about the API. As filters, the times would hide an order that changed again later.
        let own = ["--since", "--until", "--topic", "--ca-cert", "--max-wait"];
        let mut replay = own.into_iter().fold(session.invocation().for_command("replay"), Invocation::without);
        replay = replay.with_each("paths", [&self.output].into_iter().chain(&self.logs));
        if session.keys.secrets.is_empty() {
            replay = replay.with("--secret", OptionValue::webhook_secret());
        }
        let listed = pulled.contents.webhooks.iter().map(|webhook| Receiver::new(&webhook.url));
        let has_others = listed.unique().count() > 1;
        let owed = pulled.contents.owed.iter().map(Option::as_deref);
        let reachable = owed.filter(|url| url.is_none_or(|url| url.starts_with("http")));
        let command = |url: Option<&str>| {
            let Some(url) = url else { return replay.clone().with("--to", OptionValue::address_of("the receiver")) };
            match listeners.bypass(url, replay.clone().with("--receiver", url)) {
                Some(bypassing) => bypassing,
                None if has_others => replay.clone().with("--receiver", url).with("--to", url),
                None => replay.clone().with("--to", url),
            }
        };
        reachable.unique_by(|url| url.map(Receiver::new)).map(|url| command(url).with_flag("--dry-run")).collect()
    }
}

/// What shows that a provider's URL may lead to `listen`. A replay must go around that: `listen` takes each request for
/// one that has just come, and so would let an older state go over a newer one.
struct Listeners<'s> {
    routes: &'s [PlacedRoute],
    /// Where a running `listen` forwards to, by the ledger that the user named.
    targets: Vec<Text>,
}

impl Listeners<'_> {
    fn find(session: &Session) -> Result<Listeners<'_>> {
        let mut targets = Vec::new();
        if session.named_ledger().is_some()
            && let Some(mut ledger) = session.existing_ledger()?
        {
            for name in ledger.targets()?.into_values() {
                if ledger.senders(&name)?.is_listening {
                    targets.push(name);
                }
            }
        }
        Ok(Listeners { routes: &session.routes, targets })
    }

    /// The replay, aimed at what stands behind `listen`. `None` if nothing says that `url` leads there.
    fn bypass(&self, url: &str, replay: Invocation) -> Option<Invocation> {
        let receiver = Receiver::new(url);
        let has_route = self.routes.iter().any(|route| is_same_path(&route.table.path, receiver.path()));
        let is_target = self.targets.iter().any(|target| Receiver::stored(target.clone()) == receiver);
        if is_target || (!has_route && self.targets.is_empty()) {
            return None;
        }
        let hint = format!(
            "In the command, URL stands for the receiver itself. If {receiver} leads to `listen`, write the route's own \
             `to`, and add its --target and --ledger: `listen` would let an older state go over a newer one."
        );
        Some(replay.with("--to", OptionValue::incomplete("URL", hint)))
    }
}

/// The spinner draws only on a terminal. A long wait is also said where there is none.
fn with_progress(pull: &Pull) -> Result<Pulled, PullError> {
    let style = ProgressStyle::with_template("{spinner} {pos} answers  {wide_msg}").expect("a valid template");
    let bar = ProgressBar::new_spinner().with_style(style);
    bar.enable_steady_tick(Duration::from_millis(200));
    let pulled = pull.run(&|progress| match progress {
        PullProgress::Answered(what) => {
            bar.inc(1);
            bar.set_message(format!("reading {what}"));
        }
        PullProgress::Waiting { length, cause } => {
            let waiting = format!("waiting {} after {cause}", time::spoken(length));
            if length >= Duration::from_secs(5) {
                bar.suspend(|| say("note", &waiting));
            }
            bar.set_message(waiting);
        }
    });
    bar.finish_and_clear();
    pulled
}
