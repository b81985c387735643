//! `hooksleuth ledger show`

use anyhow::Result;
use clap::Args;

use super::{Key, Open};
use crate::cli::output::{self, Format};
use crate::ledger::Access;
use crate::report::{self, Page};
use crate::workspace::trail;

/// Show an operation's trail: its deliveries, attempts and decisions, and its external id
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth ledger show shipment:create:18452")]
pub struct Arguments {
    #[command(flatten)]
    key: Key,
    #[arg(long, default_value = "table", value_parser = output::formats(output::DOCUMENT))]
    format: Format,
}

impl Arguments {
    pub fn run(self, Open { ledger, session, .. }: &mut Open) -> Result<()> {
        let trails = ledger.transaction(Access::Read, |ledger| {
            let (found, _) = self.key.find(ledger, &session.providers)?;
            trail::of_operations(ledger, &session.providers, &found)
        })?;
        let mut page = Page::default();
        match self.format.or_json(session) {
            Format::Json => {
                trails.iter().try_for_each(|trail| output::print_json(&report::trail::json(trail, session.reveal)))
            }
            format => {
                trails.iter().for_each(|trail| report::trail::add_to(&mut page, trail, session.reveal));
                output::print_page(format, &page)
            }
        }
    }
}
