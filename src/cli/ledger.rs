//! `hooksleuth ledger`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{ArgGroup, Args, Subcommand};
use itertools::Itertools;
use serde_json::json;

use super::evidence::{Filters, Reading};
use super::output::{self, Format, say};
use super::session::Session;
use super::target::target_name;
use super::{Exit, usage};
use crate::ledger::{Access, Event, Ledger, Location, Operation, Reason, Resolution, State};
use crate::replay::{self, Shell, Verdict};
use crate::report::ledger::{self as report, TargetNames, Trail};
use crate::report::{Page, escape};
use crate::text::{count, list};
use crate::time::{self, Calendar, Time};

/// See and settle operations
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth ledger list --state uncertain")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    List(List),
    Show(Show),
    Resolve(Resolve),
    Reconcile(Reconcile),
    Prune(Prune),
    Copy(Copy),
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<Exit> {
        let Some(mut ledger) = session.existing_ledger()? else {
            let missing = format!("there is no ledger at {} yet", session.ledger_location()?);
            return if matches!(self.command, Command::List(_)) {
                Ok(Exit::Done).inspect(|_| say("note", &missing))
            } else {
                Err(anyhow::anyhow!(missing))
            };
        };
        ledger.recover_if_needed()?;
        let targets = ledger.transaction(Access::Read, Ledger::targets)?.into_iter().collect();
        let mut open = Open { ledger, targets, session };
        match self.command {
            Command::List(command) => command.run(&mut open),
            Command::Show(command) => command.run(&mut open),
            Command::Resolve(command) => command.run(&mut open),
            Command::Reconcile(command) => return command.run(&mut open),
            Command::Prune(command) => command.run(&mut open),
            Command::Copy(command) => command.run(&mut open),
        }
        .map(|()| Exit::Done)
    }
}

struct Open<'a> {
    ledger: Ledger,
    targets: TargetNames,
    session: &'a Session,
}

impl Open<'_> {
    fn select(
        &mut self,
        target: Option<&str>,
        filters: &Filters,
        calendar: &Calendar,
        wanted: impl Fn(&Operation) -> bool,
    ) -> Result<Vec<Operation>> {
        let (filter, providers) = (filters.resolve(self.session, calendar)?, &self.session.providers);
        let target = target.map(target_name).map(|name| {
            let known = self.targets.iter().find(|(_, known)| **known == name).map(|(id, _)| *id);
            known.ok_or_else(|| {
                usage(format!("the ledger has no target {name}; it has {}", list(self.targets.values().sorted())))
            })
        });
        let target = target.transpose()?;
        let (operations, targets) = self.ledger.transaction(Access::Read, |ledger| {
            let mut operations = ledger.all_operations(target)?;
            operations.retain(wanted);
            ledger.retain_selected(&mut operations, &filter, providers)?;
            Ok((operations, ledger.targets()?))
        })?;
        self.targets.extend(targets);
        Ok(operations)
    }
}

/// Names one operation.
#[derive(Args)]
struct Key {
    /// The operation's key, as `ledger list` shows it
    key: String,
    /// The target, where several have this key
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// The provider, `live` or `test`, or the source, where several have this key
    #[arg(long, value_name = "WORD", alias = "source")]
    scope: Vec<String>,
}

impl Key {
    fn find(&self, ledger: &mut Ledger) -> Result<(Vec<Operation>, TargetNames)> {
        let (mut found, targets): (_, TargetNames) =
            (ledger.operations_keyed(&self.key)?, ledger.targets()?.into_iter().collect());
        let in_scope = |operation: &Operation| {
            self.scope.iter().all(|word| operation.scope.splitn(3, ' ').contains(crate::receiver::bare_source(word)))
        };
        found.retain(|operation| {
            in_scope(operation)
                && self.target.as_deref().is_none_or(|name| targets[&operation.target] == target_name(name))
        });
        if found.is_empty() {
            bail!("the ledger has no such operation as {}; `hooksleuth ledger list` shows the keys", self.key);
        }
        Ok((found, targets))
    }
}

/// List operations and their states
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth ledger list --state uncertain,held --target erp.example.com/hooks")]
struct List {
    /// Only operations in these states
    #[arg(long, value_name = "STATE,…", value_delimiter = ',')]
    state: Vec<State>,
    /// Only those that are in their state for this reason
    #[arg(long, value_name = "REASON,…", value_delimiter = ',', hide_possible_values = true)]
    reason: Vec<Reason>,
    /// Only this target, by name or URL
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    #[arg(long, default_value = "table", value_parser = output::formats(output::ROWS))]
    format: Format,
    #[command(flatten)]
    filters: Filters,
}

impl List {
    fn run(self, open: &mut Open) -> Result<()> {
        let wanted = |operation: &Operation| {
            (self.state.is_empty() || self.state.contains(&operation.state()))
                && (self.reason.is_empty()
                    || operation.standing.reason.is_some_and(|reason| self.reason.contains(&reason)))
        };
        let operations = open.select(self.target.as_deref(), &self.filters, &Calendar::default(), wanted)?;
        match self.format.or_json(open.session) {
            Format::Json => output::print(|out| report::write_json(out, &operations, &open.targets)),
            Format::Csv => output::print(|out| report::write_csv(out, &operations, &open.targets)),
            format => output::print_page(format, &report::page(&operations, &open.targets)),
        }
    }
}

/// Show an operation's trail: its deliveries, attempts and decisions, and its external id
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth ledger show shipment:create:18452")]
struct Show {
    #[command(flatten)]
    key: Key,
    #[arg(long, default_value = "table", value_parser = output::formats(output::DOCUMENT))]
    format: Format,
}

impl Show {
    fn run(self, Open { ledger, session, .. }: &mut Open) -> Result<()> {
        let trails: Vec<Trail> = ledger.transaction(Access::Read, |ledger| {
            let (found, targets) = self.key.find(ledger)?;
            let trail = |operation: Operation| {
                let target = &targets[&operation.target];
                Trail::whole(ledger, operation, target, &session.providers, session.reveal)
            };
            found.into_iter().map(trail).collect()
        })?;
        let mut page = Page::default();
        match self.format.or_json(session) {
            Format::Json => trails.iter().try_for_each(|trail| output::print_json(&trail.json())),
            format => {
                trails.iter().for_each(|trail| trail.add_to(&mut page));
                output::print_page(format, &page)
            }
        }
    }
}

/// Record what you found out about an operation
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth ledger resolve shipment:create:18452 --as done --note 'label is in the WMS'")]
struct Resolve {
    #[command(flatten)]
    key: Key,
    #[arg(long = "as", value_name = "RESULT")]
    resolution: Resolution,
    /// How you know. It is kept with your name and the time
    #[arg(long, value_name = "TEXT")]
    note: String,
    /// The id of what was done, such as the shipment's
    #[arg(long, value_name = "ID")]
    external_id: Option<String>,
}

impl Resolve {
    fn run(self, Open { ledger, session, .. }: &mut Open) -> Result<()> {
        let (operation, targets) = ledger.transaction(Access::Plan, |ledger| {
            let (found, targets) = self.key.find(ledger)?;
            let mut operation = found.into_iter().exactly_one().map_err(|several| {
                let places =
                    several.map(|operation| format!("{} ({})", targets[&operation.target], operation.scope.trim_end()));
                usage(format!(
                    "several operations have this key: at {}. Choose one with --target or --scope",
                    list(places)
                ))
            })?;
            let kept = operation.external_id.take().filter(|_| self.resolution != Resolution::Absent);
            operation.external_id = self.external_id.as_deref().map(Into::into).or(kept);
            if !ledger.apply(
                &mut operation,
                Event::Resolve(self.resolution),
                Some(&format!("{}: {}", self.resolution, self.note)),
            )? {
                let why = if operation.state() == State::Processing {
                    "a run is sending it at this moment"
                } else {
                    "the target has taken it"
                };
                bail!("{} cannot be resolved as {}: {why}", operation.key, self.resolution);
            }
            Ok((operation, targets))
        })?;
        match session.json {
            true => output::print_json(&report::row(&operation, &targets[&operation.target])),
            false => output::print(|out| {
                writeln!(
                    out,
                    "{} is now {}.{}",
                    operation.key,
                    operation.state(),
                    if operation.state().is_sendable() { " The next replay sends it." } else { "" }
                )
            }),
        }
    }
}

/// Settle uncertain operations by asking the system that would have done the work
///
/// Operations that it cannot settle stay uncertain.
#[derive(Args)]
#[command(group = ArgGroup::new("oracle").required(true), after_help = "\
Examples:
  hooksleuth ledger reconcile --exec './find-shipment.sh \"$HOOKSLEUTH_RESOURCE\"'
  hooksleuth ledger reconcile --effects shipments.csv")]
struct Reconcile {
    /// A shell command, run for each, that prints `done [ID]` or `absent`
    #[arg(long, value_name = "COMMAND", group = "oracle")]
    exec: Option<String>,
    /// A table of what was really done
    #[arg(long, value_name = "FILE", group = "oracle")]
    effects: Option<PathBuf>,
    /// The target that the answers are about, where several have uncertain operations
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// How long the command may take
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = time::duration)]
    timeout: Duration,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    reading: Reading,
}

impl Reconcile {
    fn run(self, open: &mut Open) -> Result<Exit> {
        let mut uncertain =
            open.select(self.target.as_deref(), &self.filters, &self.reading.calendar(), |operation| {
                operation.state() == State::Uncertain
            })?;
        let Open { ledger, targets, session } = open;
        let involved = uncertain.iter().map(|operation| &targets[&operation.target]).unique().collect_vec();
        // Production's warehouse knows nothing of what staging did.
        if involved.len() > 1 {
            return Err(usage(format!(
                "{} have uncertain operations, and one answer cannot serve both; choose with --target",
                list(involved)
            )));
        }
        let effects = self.effects.as_ref().map(|path| self.reading.effects(path)).transpose()?;
        let consulted = effects
            .map(|effects| {
                ledger.transaction(Access::Read, |ledger| {
                    replay::consult(&effects, ledger, &uncertain, &session.providers)
                })
            })
            .transpose()?;
        let shell = Shell { command: self.exec.as_deref().unwrap_or_default().into(), timeout: self.timeout };
        let note = self
            .effects
            .as_ref()
            .map_or("reconcile --exec".to_owned(), |path| format!("reconcile --effects {}", path.display()));
        let mut verdicts = Vec::new();
        for (at, operation) in uncertain.iter_mut().enumerate() {
            let verdict = match &consulted {
                Some(consulted) => consulted[at].clone(),
                None => replay::ask(&shell, ledger, operation, &session.providers)?,
            };
            verdicts.push(verdict.record(ledger, operation, &note)?);
        }
        let words = verdicts.iter().map(|verdict| match verdict {
            Verdict::Done(id) => ("done", id.as_deref().unwrap_or_default()),
            Verdict::Absent => ("absent", "the next replay sends it"),
            Verdict::Unknown(why) => ("unknown", why.as_str()),
        });
        let number = |wanted| words.clone().filter(|(word, _)| *word == wanted).count();
        if session.json {
            let results = uncertain.iter().zip(words.clone()).map(|(operation, (word, _))| json!({ "key": operation.key, "answer": word, "state": operation.state().to_string(), "external_id": operation.external_id }));
            output::print_json(
                &json!({ "done": number("done"), "absent": number("absent"), "unknown": number("unknown"), "operations": results.collect_vec() }),
            )?;
        } else {
            output::print(|out| {
                uncertain.iter().zip(words.clone()).try_for_each(|(operation, (word, more))| {
                    writeln!(out, "{}", format!("{word:8}{}  {}", operation.key, escape::terminal(more)).trim_end())
                })?;
                writeln!(
                    out,
                    "{}: {} done, {} absent, {} still uncertain.",
                    count(uncertain.len(), "uncertain operation"),
                    number("done"),
                    number("absent"),
                    number("unknown")
                )
            })?;
        }
        Ok(Exit::Done)
    }
}

/// Erase old bodies and headers, and keep the keys, hashes and times that dedupe needs
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth ledger prune --older-than 90d")]
struct Prune {
    /// By the time of arrival, or of import where that is not known
    #[arg(long, value_name = "DURATION", value_parser = time::duration)]
    older_than: Duration,
}

impl Prune {
    fn run(self, open: &mut Open) -> Result<()> {
        let pruned = open.ledger.prune(Time::now().minus(self.older_than))?;
        let kept = if pruned.kept == 0 {
            String::new()
        } else {
            format!(" Kept {}, which unsettled operations would send.", pruned.kept)
        };
        match open.session.json {
            true => output::print_json(&json!({ "erased": pruned.erased, "kept": pruned.kept })),
            false => output::print(|out| writeln!(out, "Erased {}.{kept}", count(pruned.erased, "request"))),
        }
    }
}

/// Copy the whole ledger, with its states and history, to an empty one
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth ledger copy --to postgres://ops@db.example.com/webhooks")]
struct Copy {
    /// A SQLite file or a postgres:// URL
    #[arg(long, value_name = "FILE|URL")]
    to: PathBuf,
}

impl Copy {
    fn run(self, open: &mut Open) -> Result<()> {
        let location = Location::from(self.to);
        let (deliveries, operations) =
            open.ledger.copy_to(&mut Ledger::open(&location, open.session.lock_timeout())?)?;
        say("note", "use only the new ledger from now on: neither learns what the other sends");
        match open.session.json {
            true => output::print_json(&json!({ "deliveries": deliveries, "operations": operations })),
            false => output::print(|out| {
                writeln!(
                    out,
                    "Copied {} and {} to {location}.",
                    count(deliveries, "delivery"),
                    count(operations, "operation")
                )
            }),
        }
    }
}
