//! `hooksleuth ledger show`

use anyhow::Result;
use clap::Args;

use super::{Key, Open};
use crate::cli::output::{self, Format};
use crate::ledger::{Access, Operation};
use crate::report::Page;
use crate::report::trail::Trail;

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
