//! `hooksleuth ledger copy`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::Open;
use crate::cli::output::{self, say};
use crate::ledger::{Copied, LedgerLocation};
use crate::text::count;

/// Copy the whole ledger, with its states and history, to an empty one, and retire this one
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth ledger copy --to postgres://ops@db.example.com/webhooks")]
pub struct Arguments {
    /// A SQLite file or a postgres:// URL
    #[arg(long, value_name = "FILE|URL")]
    to: PathBuf,
}

impl Arguments {
    pub fn run(self, open: &mut Open) -> Result<()> {
        let location = LedgerLocation::from(self.to);
        let Copied { deliveries, operations } = open.ledger.copy_to(&location, open.session.lock_timeout())?;
        say(
            "note",
            &format!("{} is retired: it can be read, but stores and sends nothing more", open.ledger.location()),
        );
        if open.session.json {
            output::print_json(&json!({ "deliveries": deliveries, "operations": operations }))
        } else {
            output::print(|out| {
                writeln!(
                    out,
                    "Copied {} and {} to {location}.",
                    count(deliveries, "delivery"),
                    count(operations, "operation")
                )
            })
        }
    }
}
