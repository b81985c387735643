//! `hooksleuth drill`

use std::io::{IsTerminal, stderr};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use clap::{ArgGroup, Args, ValueEnum};
use itertools::Itertools;
use strum::IntoEnumIterator;

use super::evidence::{EvidenceOptions, Gaps, Needs};
use super::output::{self, OutputFormat, say};
use super::session::{self, Session};
use super::target::Http;
use super::{Exit, usage};
use crate::drill::{self, DrillProgress, Drilled, Fixtures, Scenario, Tried};
use crate::fixture::Sample;
use crate::identity::Diagnose;
use crate::replay::{Endpoint, Shell};
use crate::report::{self, drill::DrillReport};
use crate::text::list;
use crate::time;

/// Test a receiver for idempotency, with payloads or captures as its fixtures
///
/// It learns what each fixture does when it is sent once, and holds the receiver to that. It exits with 3 on a failure, when nothing ran, or
/// when a required scenario was skipped.
#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.required_unless_present("sample").help("Payloads or captures to take as fixtures: files or folders")))]
#[command(group = ArgGroup::new("effects").required(true).multiple(true), after_help = "\
Examples:
  hooksleuth drill --sample stripe --to http://127.0.0.1:3000/hooks \\
    --sign-with env:TEST_SECRET --probe 'wc -l < shipments.txt'
  hooksleuth drill incident.jsonl --to http://127.0.0.1:3000/hooks \\
    --sign-with env:TEST_SECRET \\
    --downstream 127.0.0.1:4000 --start 'npm start' --report-junit drill.xml")]
pub struct Arguments {
    /// Use built-in payloads, of woocommerce, stripe, github, shopify, standard-webhooks or svix; repeatable
    #[arg(long, value_name = "PROVIDER[:TOPIC]")]
    sample: Vec<Sample>,
    /// The receiver under test
    #[arg(long, value_name = "URL")]
    to: String,
    /// The receiver's secret: env:NAME or file:PATH
    #[arg(long, value_name = "SOURCE")]
    sign_with: String,
    /// A shell command that prints the number of effects so far
    #[arg(long, value_name = "COMMAND", group = "effects")]
    probe: Option<String>,
    /// Stand in, at this address, for the API that the receiver calls, and count the calls
    #[arg(long, value_name = "IP:PORT", group = "effects")]
    downstream: Option<SocketAddr>,
    /// A shell command that runs the receiver in the foreground, so that it can be killed
    #[arg(long, value_name = "COMMAND")]
    start: Option<String>,
    /// A shell command to run before each scenario. The fixtures then keep their ids
    #[arg(long, value_name = "COMMAND")]
    reset: Option<String>,
    /// A shell command that prints the state of the resource in $HOOKSLEUTH_RESOURCE
    #[arg(long, value_name = "COMMAND")]
    state: Option<String>,
    /// The least time to wait for work after an answer. Calibration adds what it shows to be needed
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = time::duration)]
    settle: Duration,
    /// Run only these scenarios
    #[arg(long, value_name = "SCENARIO,…", value_delimiter = ',')]
    only: Vec<Scenario>,
    /// Fail if one of these runs on no topic; `all` is every scenario
    #[arg(long, value_name = "SCENARIO,…", value_delimiter = ',', hide_possible_values = true, value_parser = PossibleValuesParser::new(Scenario::iter().filter_map(|scenario| scenario.to_possible_value()).chain(["all".into()])))]
    require: Vec<String>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    report_junit: Option<PathBuf>,
    /// Allow a receiver beyond loopback, where the effects will be real
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    http: Http,
    #[arg(long, default_value = "table", value_parser = output::formats(output::DOCUMENT))]
    format: OutputFormat,
    #[command(flatten)]
    input: EvidenceOptions,
}

impl Arguments {
    pub fn run(mut self, mut session: Session) -> Result<Exit> {
        // A development server that serves one connection at a time would wait on an idle one, and hear no other.
        self.http.headers.insert(0, "Connection: close".to_owned());
        let format = self.format.or_json(&session);
        let endpoint = self.http.endpoint(&self.to, None)?;
        if !endpoint.receiver().is_loopback() && !self.yes {
            return Err(usage(format!(
                "{} is beyond loopback, and the drill makes up orders and payments; pass --yes if it is a test system",
                endpoint.receiver()
            )));
        }
        // The drill trusts its fixtures.
        session.keys.secrets.clear();
        let options = self.drill_options(endpoint, &session)?;
        self.input.take_fixtures(&session, &self.sample, Some(&self.sign_with))?;
        let (loaded, mut store) = self.input.load(session, Needs::SelectedBodies, Diagnose::Never, Gaps::Noted)?;
        anyhow::ensure!(
            loaded.exit == Exit::Done,
            "the drill did not run, since some of its fixtures could not be read"
        );
        let Session { providers, rules, .. } = &loaded.session;
        let required =
            |scenario: &Scenario| self.require.iter().any(|name| name == "all" || *name == scenario.to_string());
        let scenarios = Scenario::iter()
            .filter(|scenario| {
                self.only.is_empty() || self.only.contains(scenario) || self.require.contains(&scenario.to_string())
            })
            .collect_vec();
        let fixtures = store.with_bodies(|bodies| {
            Fixtures::choose(&loaded.evidence, &loaded.filter, bodies, providers, rules, &options)
        })?;
        let drilled = if fixtures.all.is_empty() {
            say("error", &report::drill::nothing_to_send(&fixtures));
            Drilled::default()
        } else {
            drill::run(&fixtures, options, &scenarios, &progress)?
        };
        let report =
            DrillReport { drilled: &drilled, left_out: &fixtures.left_out, invocation: loaded.session.invocation() };
        if let Some(path) = &self.report_junit {
            std::fs::write(path, report.junit()?).with_context(|| format!("cannot write {}", path.display()))?;
        }
        match format {
            OutputFormat::Json => output::print_json(&report.json())?,
            _ if fixtures.all.is_empty() => {}
            _ => output::print_page(format, &report.page())?,
        }
        let ran =
            drilled.tried.iter().filter(|tried| !tried.result.is_skipped()).map(|tried| tried.scenario).collect_vec();
        let wanting = scenarios.iter().filter(|scenario| required(scenario) && !ran.contains(scenario)).collect_vec();
        if !wanting.is_empty() && !fixtures.all.is_empty() {
            say("error", &format!("required, but skipped: {}", wanting.iter().join(", ")));
        }
        let failed = drilled.tried.iter().any(Tried::has_failed);
        Ok(if failed || ran.is_empty() || !wanting.is_empty() { Exit::CheckFailed } else { Exit::Done })
    }

    fn drill_options(&self, endpoint: Endpoint, session: &Session) -> Result<drill::DrillOptions> {
        let shell = |command: &Option<String>| {
            command.as_deref().map(|command| Shell {
                command: command.into(),
                timeout: self.http.timeout,
                folder: None,
            })
        };
        Ok(drill::DrillOptions {
            endpoint,
            secret: session::secret(&self.sign_with)?,
            keys: session.keys.clone(),
            probe: shell(&self.probe),
            downstream: self.downstream,
            start: shell(&self.start),
            reset: shell(&self.reset),
            state: shell(&self.state),
            settle: self.settle,
        })
    }
}

fn progress(progress: DrillProgress) {
    match progress {
        DrillProgress::Trying(..) if !stderr().is_terminal() => {}
        DrillProgress::Trying(scenario, topics) if topics.is_empty() => say("trying", &scenario.to_string()),
        DrillProgress::Trying(scenario, topics) => say("trying", &format!("{scenario} on {}", list(topics))),
        DrillProgress::StartingOver => {
            say("note", "effects differ from calibration, so the drill starts over more slowly")
        }
    }
}
