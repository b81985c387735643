//! `hooksleuth import`

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::evidence::EvidenceOptions;
use super::output::{self, OutputFormat};
use super::session::Session;
use super::{Exit, usage};
use crate::identity::{Diagnose, RecordCounts};
use crate::intake::Keep;
use crate::ledger::TransactionMode;
use crate::text::count;
use crate::workspace;

/// Keep evidence in the ledger, for the other commands and for SQL
///
/// Importing a file again adds nothing, and an import that is killed leaves nothing half done.
/// Nothing is sent until `replay --from-ledger`.
#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.required(true).help("Files, folders, or - for standard input")), mut_arg("key", |key| key.hide(true)))]
#[command(after_help = "\
Example:
  hooksleuth import wc-logs/ access.log.gz --secret env:WC_SECRET")]
pub struct Arguments {
    #[arg(long, default_value = "table", value_parser = output::formats(&["table", "json"]))]
    format: OutputFormat,
    #[command(flatten)]
    input: EvidenceOptions,
}

impl Arguments {
    pub fn run(self, session: &Session) -> Result<Exit> {
        if self.input.key.is_some() {
            return Err(usage("import keeps deliveries, and no keys; pass --key to the command that reads them"));
        }
        let filter = self.input.filter(session)?;
        let mut fingerprinter = session.fingerprinter();
        fingerprinter.diagnose = Diagnose::Samples;
        let mut ledger = session.open_ledger()?;
        let (mut intake, exit) = self.input.read(session, fingerprinter, Keep::ForLedger(&session.tokens, &filter))?;
        ledger
            .transaction(TransactionMode::Read, |ledger| intake.name_with(ledger, &session.providers, &session.keys))?;
        if let Some(notice) = intake.unused_queue() {
            output::say("note", &notice);
        }
        intake.captures.iter_mut().for_each(|capture| capture.retain(|d| filter.selects(d)));
        let records = RecordCounts::of(intake.captures.iter().flatten());
        let read = records.total();
        let listed = intake.registrations.len();
        let added = workspace::evidence::import(&mut ledger, &session.providers, intake)?;
        match self.format.or_json(session) {
            OutputFormat::Json => output::print_json(
                &json!({ "deliveries": records.deliveries(), "pulled_states": records.pulled_states, "added": added, "known": read - added, "registrations": listed }),
            )?,
            _ => {
                let listed =
                    if listed == 0 { String::new() } else { format!(", and {}", count(listed, "registration")) };
                output::print(|out| {
                    writeln!(out, "Read {}{listed}: {added} new, {} already known.", records, read - added)
                })?;
            }
        }
        Ok(exit)
    }
}
