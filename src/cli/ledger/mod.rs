//! `hooksleuth ledger`

mod copy;
mod list;
mod prune;
mod reconcile;
mod resolve;
mod show;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use itertools::Itertools;

use super::filters::Filters;
use super::output::say;
use super::session::Session;
use super::target::target_name;
use super::{Exit, usage};
use crate::decision::Operation;
use crate::ledger::{Access, Ledger, TargetNames, is_same_target};
use crate::provider::Providers;
use crate::text::list;
use crate::time::Calendar;
use crate::workspace::settle;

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
    List(list::Arguments),
    Show(show::Arguments),
    Resolve(resolve::Arguments),
    Reconcile(reconcile::Arguments),
    Prune(prune::Arguments),
    Copy(copy::Arguments),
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
        if matches!(self.command, Command::Resolve(_) | Command::Reconcile(_)) {
            ledger.transaction(Access::Read, Ledger::ensure_in_service)?;
        }
        let mut open = Open { ledger, session };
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

pub struct Open<'a> {
    ledger: Ledger,
    session: &'a Session,
}

impl Open<'_> {
    fn select(
        &mut self,
        target: Option<&str>,
        filters: &Filters,
        calendar: &Calendar,
        wanted: impl Fn(&Operation) -> bool,
    ) -> Result<(Vec<Operation>, TargetNames)> {
        let (filter, providers) = (filters.resolve(self.session, calendar)?, &self.session.providers);
        self.ledger.transaction(Access::Read, |ledger| {
            let targets = ledger.targets()?;
            let mut operations = Vec::new();
            match target.map(target_name) {
                None => operations = ledger.find_operations(None, &filter.resources, wanted)?,
                Some(name) => {
                    let named = ledger.targets_named(&name)?;
                    if named.is_empty() {
                        let known = list(targets.values().sorted());
                        return Err(usage(format!("the ledger has no target {name}; it has {known}")));
                    }
                    for id in named {
                        operations.extend(ledger.find_operations(Some(id), &filter.resources, &wanted)?);
                    }
                }
            }
            ledger.retain_selected(&mut operations, &filter, providers)?;
            Ok((operations, targets))
        })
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
    fn find(&self, ledger: &mut Ledger, providers: &Providers) -> Result<(Vec<Operation>, TargetNames)> {
        let (mut found, targets) = (settle::find_keyed(ledger, providers, &self.key)?, ledger.targets()?);
        let in_scope = |operation: &Operation| {
            self.scope
                .iter()
                .all(|word| operation.key.scope.as_str().splitn(3, ' ').contains(crate::receiver::bare_source(word)))
        };
        found.retain(|operation| {
            in_scope(operation)
                && self
                    .target
                    .as_deref()
                    .is_none_or(|name| is_same_target(&targets[&operation.target], &target_name(name)))
        });
        if found.is_empty() {
            bail!("the ledger has no such operation as {}; `hooksleuth ledger list` shows the keys", self.key);
        }
        Ok((found, targets))
    }
}
