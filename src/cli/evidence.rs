//! The arguments that name evidence and select from it, and the reading of that evidence.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use jiff::tz::TimeZone;

use super::output::say;
use super::session::Session;
use super::{Exit, usage};
use crate::capture::{self, Bare, Effect, LogFormat, Mapping, Problem, Registration};
use crate::forensics::Case;
use crate::identity::{self, Diagnose, Evidence, Filter, Fingerprint, Fingerprinter, KeyTemplate};
use crate::intake::{self, Intake, Keep};
use crate::ledger::{Access, Ledger};
use crate::receiver::Receiver;
use crate::shelf::{Bodies, Shelf};
use crate::text::{count, shell_word};
use crate::time::{Calendar, DateOrder, Time};

#[derive(Args, Default)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Only this resource, such as an order's id
    #[arg(long, value_name = "ID")]
    pub resource: Vec<String>,
    /// Only this topic; * stands for any text
    #[arg(long)]
    topic: Vec<String>,
    /// Only this webhook
    #[arg(long, value_name = "ID", alias = "webhook")]
    registration: Vec<String>,
    /// Only what was sent here
    #[arg(long, value_name = "URL")]
    receiver: Vec<String>,
    /// Only this shop or account
    #[arg(long)]
    source: Vec<String>,
    /// Only this provider. It is also taken to have sent any payload that has no headers
    #[arg(long, value_name = "NAME")]
    provider: Vec<String>,
    /// Only what arrived at this time or later
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only what arrived by the end of this time or day
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
}

impl Filters {
    pub fn resolve(&self, session: &Session, calendar: &Calendar) -> Result<Filter> {
        self.provider.iter().try_for_each(|name| session.provider(name).map(drop))?;
        let parse = |text: &String| calendar.parse(text).map_err(usage);
        let end = |text: &String| {
            let (start, resolution) = parse(text)?;
            let whole_day = !text.contains(':') && text.parse::<f64>().is_err();
            let length = if whole_day { Duration::from_secs(86_400) } else { resolution.step() };
            anyhow::Ok(start.plus(length.saturating_sub(Duration::from_micros(1))))
        };
        Ok(Filter {
            resources: self.resource.clone(),
            topics: self.topic.clone(),
            registrations: self.registration.clone(),
            receivers: self.receiver.iter().map(|url| Receiver::new(url)).collect(),
            sources: self.source.clone(),
            providers: self.provider.clone(),
            since: self.since.as_ref().map(parse).transpose()?.map(|(start, _)| start),
            until: self.until.as_ref().map(end).transpose()?,
        })
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// The column or JSON path that holds a field, such as body=raw_json; repeatable
    #[arg(long = "map", value_name = "FIELD=COLUMN")]
    mappings: Vec<Mapping>,
    /// A file with the log_format directive of an nginx log
    #[arg(long, value_name = "FILE")]
    log_format: Option<PathBuf>,
    /// The zone of times that name none, such as Europe/Berlin or +02:00 [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = zone, allow_hyphen_values = true)]
    tz: Option<Zone>,
    /// How to read dates such as 01/02/2027
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
}

#[derive(Clone)]
struct Zone(String, TimeZone);

fn zone(name: &str) -> Result<Zone, &'static str> {
    let zone = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name);
    zone.map(|zone| Zone(name.to_owned(), zone)).map_err(|_| "write a zone like Europe/Berlin, UTC or +02:00")
}

impl Reading {
    pub fn calendar(&self) -> Calendar {
        Calendar { zone: self.tz.as_ref().map_or(TimeZone::UTC, |zone| zone.1.clone()), order: self.date_order }
    }

    fn options(&self) -> Result<capture::Options> {
        let read = |path: &PathBuf| {
            let layout = crate::text::read(path)?.parse::<LogFormat>().map_err(anyhow::Error::msg)?;
            anyhow::Ok(layout.into())
        };
        let log_format = self
            .log_format
            .as_ref()
            .map(|path| read(path).with_context(|| format!("cannot use the log format {}", path.display())));
        Ok(capture::Options {
            calendar: self.calendar(),
            mappings: self.mappings.clone(),
            log_format: log_format.transpose()?,
            ..capture::Options::default()
        })
    }

    /// A table that is only partly read would make effects look missing, so any problem is an error.
    pub fn effects(&self, path: &Path) -> Result<Vec<Effect>> {
        let captured =
            capture::read(&[path.to_owned()], &capture::Options { effects: true, ..self.options()? }, |_, _| ());
        anyhow::ensure!(
            report(&captured.problems, &captured.notices) == Exit::Done,
            "the table of effects could not be read"
        );
        Ok(captured.effects)
    }

    fn as_given(&self) -> String {
        let mappings = self.mappings.iter().map(|mapping| format!(" --map {}", shell_word(&mapping.text)));
        let layout =
            self.log_format.iter().map(|path| format!(" --log-format {}", shell_word(&path.to_string_lossy())));
        let zone = self.tz.iter().map(|zone| format!(" --tz {}", shell_word(&zone.0)));
        let order = self.date_order.iter().map(|order| format!(" --date-order {order:?}").to_lowercase());
        mappings.chain(layout).chain(zone).chain(order).collect()
    }
}

/// Tells of what could not be read.
fn report(problems: &[Problem], notices: &[String]) -> Exit {
    const SHOWN: usize = 20;
    notices.iter().take(SHOWN).for_each(|notice| say("note", notice));
    problems.iter().take(SHOWN).for_each(|problem| say("error", &problem.to_string()));
    if problems.len() > SHOWN {
        say("error", &format!("and {} more", count(problems.len() - SHOWN, "problem")));
    }
    if problems.is_empty() { Exit::Done } else { Exit::Error }
}

#[derive(Args)]
pub struct Input {
    /// Files, folders, or - for standard input. With none, the ledger is read
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// One operation key for every change, such as 'ship:{resource}'
    #[arg(long, value_name = "TEMPLATE")]
    pub key: Option<KeyTemplate>,
    #[command(flatten)]
    pub filters: Filters,
    #[command(flatten)]
    pub reading: Reading,
}

/// Which requests a command needs, beyond their fingerprints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// Not even the bodies' SHA-256.
    Identities,
    Fingerprints,
    SelectedBodies,
    AllBodies,
}

pub struct Loaded {
    pub session: Session,
    pub evidence: Evidence,
    pub filter: Filter,
    listed: Vec<Registration>,
    arguments: String,
    /// `Error` if some of the input could not be read.
    pub exit: Exit,
}

/// Where the requests of loaded evidence are.
pub enum Store {
    Files(Shelf),
    Ledger(Ledger),
}

impl Store {
    pub fn with_bodies<T>(&mut self, work: impl FnOnce(&mut dyn Bodies) -> Result<T>) -> Result<T> {
        match self {
            Store::Files(shelf) => work(shelf),
            Store::Ledger(ledger) => ledger.transaction(Access::Read, |ledger| work(ledger)),
        }
    }
}

impl Input {
    pub fn filter(&self, session: &Session) -> Result<Filter> {
        self.filters.resolve(session, &self.reading.calendar())
    }

    /// Reads the paths. The exit is `Error` if some of them could not be read.
    pub fn read(&self, session: &Session, mut fingerprinter: Fingerprinter, keep: Keep) -> Result<(Intake, Exit)> {
        let mut options = self.reading.options()?;
        if let [name] = &self.filters.provider[..] {
            let provider = session.provider(name)?;
            fingerprinter.fallback = Some(provider);
            options.bare = if provider.batch.as_ref().is_some_and(|batch| batch.to_string() == "*") {
                Bare::Batches
            } else {
                Bare::Payloads
            };
        }
        let intake = Intake::read(&self.paths, &options, &fingerprinter, keep)?;
        let exit = report(&intake.problems, &intake.notices);
        if let Some(mapping) = self.reading.mappings.iter().find(|mapping| !mapping.found.load(Ordering::Relaxed)) {
            return Err(usage(format!("--map {}: no record has such a column; check its spelling", mapping.text)));
        }
        Ok((intake, exit))
    }

    /// The ledger's deliveries: all of them, or with `--resource`, those of that resource.
    pub fn read_ledger(
        &self,
        ledger: &mut Ledger,
        session: &Session,
        fingerprinter: &Fingerprinter,
    ) -> Result<Vec<Fingerprint>> {
        ledger.transaction(Access::Read, |ledger| {
            let mut deliveries = match &self.filters.resource[..] {
                [] => ledger.all_deliveries(&session.providers)?,
                resources => ledger.deliveries_about(&session.providers, resources)?,
            };
            if !session.keys.secrets.is_empty() {
                intake::reexamine(&mut deliveries, ledger, fingerprinter, &session.tokens)?;
            }
            Ok(deliveries)
        })
    }

    pub fn load(&self, mut session: Session, needs: Needs, diagnose: Diagnose) -> Result<(Loaded, Store)> {
        session.use_key(self.key.as_ref());
        let filter = self.filter(&session)?;
        let mut fingerprinter = session.fingerprinter();
        (fingerprinter.reveal, fingerprinter.diagnose) = (session.reveal, diagnose);
        let (mut evidence, mut store, listed, exit) = if self.paths.is_empty() {
            let mut ledger = session.required_ledger()?;
            let mut evidence = Evidence::new(self.read_ledger(&mut ledger, &session, &fingerprinter)?);
            if !filter.resources.is_empty() {
                ledger.transaction(Access::Read, |ledger| ledger.number(&mut evidence.deliveries))?;
            }
            let listed = ledger.transaction(Access::Read, Ledger::registrations)?;
            (evidence, Store::Ledger(ledger), listed, Exit::Done)
        } else {
            let about = Filter { resources: filter.resources.clone(), ..Filter::default() };
            let keep = match needs {
                Needs::Identities | Needs::Fingerprints => Keep::Nothing,
                Needs::SelectedBodies => Keep::Selected(&about),
                Needs::AllBodies => Keep::All,
            };
            if needs == Needs::Identities && session.rules.is_empty() {
                fingerprinter.hash_body = identity::BodyHash::xxh3;
            }
            let (intake, exit) = self.read(&session, fingerprinter, keep)?;
            anyhow::ensure!(
                exit == Exit::Done
                    || intake.captures.iter().any(|capture| !capture.is_empty())
                    || !intake.registrations.is_empty(),
                Unread
            );
            (
                Evidence::new(identity::merge(Vec::new(), intake.captures, Time::default())),
                Store::Files(intake.shelf),
                intake.registrations,
                exit,
            )
        };
        store.with_bodies(|bodies| evidence.complete_rulings(&session.rules, bodies))?;
        let paths = self.paths.iter().map(|path| format!(" {}", shell_word(&path.to_string_lossy())));
        let paths = if self.paths.len() > 4 { " PATH…".to_owned() } else { paths.collect() };
        let key = self.key.iter().map(|key| format!(" --key {}", shell_word(&key.to_string()))).collect::<String>();
        let arguments = format!("{paths}{}{key}{}", self.reading.as_given(), session.options()).trim_start().to_owned();
        Ok((Loaded { session, evidence, filter, listed, arguments, exit }, store))
    }
}

/// A verdict on no evidence would only mislead.
#[derive(Debug, thiserror::Error)]
#[error("nothing could be read")]
struct Unread;

impl Loaded {
    pub fn case(&self) -> Case<'_> {
        Case::new(&self.evidence, &self.session.rules, &self.filter).with(&self.listed, &self.arguments)
    }

    pub fn selected(&self) -> Vec<usize> {
        (0..self.evidence.deliveries.len()).filter(|at| self.filter.selects(&self.evidence.deliveries[*at])).collect()
    }

    /// An error in the input wins over a failed check, which may be due to it.
    pub fn finish(self, failed: bool) -> Exit {
        let exit = if self.exit == Exit::Done && failed { Exit::CheckFailed } else { self.exit };
        // The process is about to end, and freeing a million fingerprints one by one takes a while.
        std::mem::forget(self);
        exit
    }
}
