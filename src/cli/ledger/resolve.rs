//! `hooksleuth ledger resolve`

use anyhow::Result;
use clap::Args;
use itertools::Itertools;

use super::{Key, Open};
use crate::cli::output;
use crate::cli::usage;
use crate::cli::words::words;
use crate::decision::{Operation, Resolution};
use crate::ledger::Access;
use crate::report::ledger as report;
use crate::text::list;
use crate::workspace::settle::{self, Decision};

/// Record what you found out about an operation
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth ledger resolve shipment:create:18452 --as done \\
    --note 'label is in the WMS'")]
pub struct Arguments {
    #[command(flatten)]
    key: Key,
    /// done: the effect exists. absent: it does not, so the next replay may send it. abandoned: never send it
    #[arg(long = "as", value_name = "RESULT", value_parser = words::<Resolution>())]
    resolution: Resolution,
    /// How you know. It is kept with your name and the time
    #[arg(long, value_name = "TEXT")]
    note: String,
    /// The id of what was done, such as the shipment's
    #[arg(long, value_name = "ID")]
    external_id: Option<String>,
}

impl Arguments {
    pub fn run(self, Open { ledger, session, .. }: &mut Open) -> Result<()> {
        let (operations, targets) = ledger.transaction(Access::Plan, |ledger| {
            let (found, targets) = self.key.find(ledger, &session.providers)?;
            let places = found
                .iter()
                .map(|found| format!("{} ({})", targets[&found.target], found.key.scope.as_str().trim_end()));
            let places = places.unique().collect_vec();
            if places.len() > 1 {
                let places = list(places);
                return Err(usage(format!(
                    "several operations have this key: at {places}. Choose one with --target or --scope"
                )));
            }
            let decision =
                Decision { resolution: self.resolution, external_id: self.external_id.as_deref(), note: &self.note };
            Ok((settle::resolve(ledger, &session.providers, &found, decision)?, targets))
        })?;
        for operation in &operations {
            if session.json {
                output::print_json(&report::row(operation, &targets[&operation.target]))?;
            } else {
                output::print(|out| {
                    writeln!(out, "{} is now {}{}", operation.key.text, operation.state(), what_follows(operation))
                })?;
            }
        }
        Ok(())
    }
}

fn what_follows(operation: &Operation) -> String {
    match operation.standing.reason {
        _ if operation.standing.queued => ". The next replay sends it.".to_owned(),
        Some(reason) if !operation.state().is_done() => format!(", because {}.", reason.explain()),
        _ => ".".to_owned(),
    }
}
