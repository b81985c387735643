//! `hooksleuth ledger`

mod copy;
mod ids;
mod list;
mod open;
mod prune;
mod reconcile;
mod resolve;
mod retry;
mod show;

use anyhow::Result;
use clap::{Args, Subcommand};
use itertools::Itertools;

use super::output::say;
use super::session::Session;
use super::{Exit, usage};
use crate::decision::Operation;
use crate::invocation::Invocation;
use crate::ledger::{LOCAL, Ledger, TransactionMode};
use crate::report::steps;
use crate::text::list;
use crate::workspace::release::Resend;
use crate::workspace::settle;
use open::Open;
pub use open::targets_named;

/// See and settle operations
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth ledger list --state uncertain")]
pub struct Arguments {
    #[command(subcommand)]
    command: LedgerCommand,
}

#[derive(Subcommand)]
enum LedgerCommand {
    List(list::Arguments),
    Show(show::Arguments),
    Retry(retry::Arguments),
    Resolve(resolve::Arguments),
    Reconcile(Box<reconcile::Arguments>),
    Prune(prune::Arguments),
    Copy(copy::Arguments),
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<Exit> {
        let Some(mut ledger) = session.existing_ledger()? else {
            let missing = format!("there is no ledger at {} yet", session.ledger_location()?);
            if !matches!(self.command, LedgerCommand::List(_)) {
                anyhow::bail!(missing);
            }
            say("note", &missing);
            return Ok(Exit::Done);
        };
        settle::after_dead_runs(&mut ledger, &session.providers)?;
        if matches!(self.command, LedgerCommand::Retry(_) | LedgerCommand::Resolve(_) | LedgerCommand::Reconcile(_)) {
            ledger.transaction(TransactionMode::Read, Ledger::ensure_in_service)?;
        }
        let mut open = Open { ledger, session };
        match self.command {
            LedgerCommand::List(command) => command.run(&mut open),
            LedgerCommand::Show(command) => command.run(&mut open),
            LedgerCommand::Retry(command) => return command.run(&mut open),
            LedgerCommand::Resolve(command) => command.run(&mut open),
            LedgerCommand::Reconcile(command) => return command.run(&mut open),
            LedgerCommand::Prune(command) => command.run(&mut open),
            LedgerCommand::Copy(command) => command.run(&mut open),
        }
        .map(|()| Exit::Done)
    }
}

/// `--resend` with no target is about the ledger alone, which is not what anyone means where it has real ones.
pub fn refuse_resend_to_nowhere(ledger: &mut Ledger, resend: &[Resend], invocation: &Invocation) -> Result<()> {
    let (names, has_local_ones) = ledger.transaction(TransactionMode::Read, |ledger| {
        let (local, real): (Vec<_>, Vec<_>) =
            ledger.targets()?.into_iter().sorted().partition(|(_, name)| name == LOCAL);
        let is_named =
            |operation: &Operation| Resend::of(operation.state()).is_some_and(|group| resend.contains(&group));
        let has_local_ones = match local.first() {
            Some((local, _)) => !ledger.find_operations(Some(*local), &[], is_named)?.is_empty(),
            None => false,
        };
        Ok((real.into_iter().map(|(_, name)| name).collect_vec(), has_local_ones))
    })?;
    if names.is_empty() || has_local_ones || invocation.has("--target") {
        return Ok(());
    }
    Err(usage(format!(
        "--resend needs a target, and the ledger has {}. Add --to URL, or --target NAME and --exec COMMAND; `{}` says what is open at each",
        list(names),
        steps::on_ledger(invocation, "status")
    )))
}
