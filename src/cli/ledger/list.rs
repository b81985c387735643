//! `hooksleuth ledger list`

use anyhow::Result;
use clap::Args;

use super::Open;
use crate::cli::filters::Filters;
use crate::cli::output::{self, Format};
use crate::cli::words::words;
use crate::decision::{Operation, Reason, State};
use crate::report::ledger as report;
use crate::time::Calendar;

/// List operations and their states
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth ledger list --state uncertain,held \\
    --target erp.example.com/hooks")]
pub struct Arguments {
    /// Only operations in these states
    #[arg(long, value_name = "STATE,…", value_delimiter = ',', value_parser = words::<State>())]
    state: Vec<State>,
    /// Only those that are in their state for this reason
    #[arg(long, value_name = "REASON,…", value_delimiter = ',', hide_possible_values = true, value_parser = words::<Reason>())]
    reason: Vec<Reason>,
    /// Only this target, by name or URL
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    #[arg(long, default_value = "table", value_parser = output::formats(output::ROWS))]
    format: Format,
    #[command(flatten)]
    filters: Filters,
}

impl Arguments {
    pub fn run(self, open: &mut Open) -> Result<()> {
        let wanted = |operation: &Operation| {
            (self.state.is_empty() || self.state.contains(&operation.state()))
                && (self.reason.is_empty()
                    || operation.standing.reason.is_some_and(|reason| self.reason.contains(&reason)))
        };
        let (operations, targets) = open.select(self.target.as_deref(), &self.filters, &Calendar::default(), wanted)?;
        match self.format.or_json(open.session) {
            Format::Json => output::print(|out| report::write_json(out, &operations, &targets)),
            Format::Csv => output::print(|out| report::write_csv(out, &operations, &targets)),
            format => output::print_page(format, &report::page(&operations, &targets)),
        }
    }
}
