//! `hooksleuth ledger reconcile`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{ArgGroup, Args};
use itertools::Itertools;

use super::Open;
use crate::cli::effects::AsOf;
use crate::cli::filters::Filters;
use crate::cli::output::{self, OutputFormat};
use crate::cli::reading::Reading;
use crate::cli::{Exit, usage};
use crate::decision::{Operation, State};
use crate::ledger::TransactionMode;
use crate::receiver::Receiver;
use crate::replay::Shell;
use crate::report::reconcile as report;
use crate::report::settled;
use crate::text::list;
use crate::time;
use crate::workspace::find::{self, MatchingOperations};
use crate::workspace::settle;

/// Settle uncertain operations by asking the system that would have done the work
///
/// Operations that it cannot settle stay uncertain.
#[derive(Args)]
#[command(group = ArgGroup::new("oracle").required(true), after_help = "\
Examples:
  hooksleuth ledger reconcile \\
    --exec './find-shipment.sh \"$HOOKSLEUTH_RESOURCE\"'
  hooksleuth ledger reconcile --effects shipments.csv")]
pub struct Arguments {
    /// Only these resources, such as orders' numbers, or these keys
    id: Vec<String>,
    /// A shell command, run for each, that prints `done [ID]` or `absent`
    #[arg(long, value_name = "COMMAND", group = "oracle")]
    exec: Option<String>,
    /// A table of what was really done
    #[arg(long, value_name = "FILE", group = "oracle")]
    effects: Option<PathBuf>,
    #[command(flatten)]
    effects_as_of: AsOf,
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

impl Arguments {
    pub fn run(self, open: &mut Open) -> Result<Exit> {
        let filter = self.filters.resolve(open.session, &self.reading.calendar())?;
        let named: Vec<Operation> = open.ledger.transaction(TransactionMode::Read, |ledger| {
            let found =
                self.id.iter().map(|id| find::named(ledger, &open.session.providers, id).map(MatchingOperations::all));
            found.flatten_ok().collect()
        })?;
        let (uncertain, targets) = open.select(self.target.as_deref(), &filter, |operation| {
            operation.state() == State::Uncertain
                && (self.id.is_empty() || named.iter().any(|named| named.id == operation.id))
        })?;
        let Open { ledger, session } = open;
        let involved = uncertain.iter().map(|operation| &targets[&operation.target]).unique();
        let involved = involved.unique_by(|name| Receiver::stored((*name).clone())).collect_vec();
        // One table or command answers for one target: production's warehouse knows nothing of what staging did.
        if involved.len() > 1 {
            return Err(usage(format!(
                "{} have uncertain operations, and one answer cannot serve both; choose with --target",
                list(involved)
            )));
        }
        let effects = self.effects_as_of.read(self.effects.as_deref(), &self.reading)?;
        let providers = &session.providers;
        let reconciled = match effects.zip(self.effects) {
            Some((table, path)) => settle::by_table(
                ledger,
                providers,
                &uncertain,
                &table,
                &format!("reconcile --effects {}", path.display()),
            )?,
            None => {
                let shell = Shell {
                    command: self.exec.as_deref().unwrap_or_default().into(),
                    timeout: self.timeout,
                    folder: None,
                };
                uncertain
                    .iter()
                    .map(|operation| settle::by_command(ledger, providers, operation, &shell))
                    .try_collect()?
            }
        };
        if session.json {
            return output::print_json(&report::json(&reconciled)).map(|()| Exit::Done);
        }
        let mut page = report::page(&reconciled);
        let outlets = open.outlets(reconciled.iter().map(|one| &one.operation))?;
        if !outlets.is_empty() {
            page.item(settled::on_their_way("what is absent".to_owned(), &outlets, open.session.invocation()));
        }
        output::print_page(OutputFormat::Table, &page)?;
        Ok(Exit::Done)
    }
}
