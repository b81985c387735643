//! `hooksleuth ledger resolve`

use anyhow::{Result, bail};
use clap::Args;
use itertools::Itertools;

use super::{Key, Open};
use crate::cli::output;
use crate::cli::usage;
use crate::ledger::{Access, Event, Resolution, State};
use crate::report::ledger as report;
use crate::text::list;

/// Record what you found out about an operation
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth ledger resolve shipment:create:18452 --as done \\
    --note 'label is in the WMS'")]
pub struct Arguments {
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

impl Arguments {
    pub fn run(self, Open { ledger, session, .. }: &mut Open) -> Result<()> {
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
            if self.resolution == Resolution::Absent
                && let Some(why) = ledger.command_lock(&operation).objection()?
            {
                bail!("{} cannot be resolved as absent yet: {why}. Let it end, and look again", operation.key);
            }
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
                    crate::report::escape::terminal(&operation.key),
                    operation.state(),
                    if operation.state().is_sendable() { " The next replay sends it." } else { "" }
                )
            }),
        }
    }
}
