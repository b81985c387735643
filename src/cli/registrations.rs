//! `hooksleuth registrations`

use anyhow::Result;
use clap::Args;

use super::Exit;
use super::evidence::{Input, Needs};
use super::explain::FailOn;
use super::output::{self, Format};
use super::session::Session;
use crate::forensics;
use crate::identity::Diagnose;
use crate::report::registrations;

/// Show who sends what where, and which webhooks duplicate each other
///
/// It reads traffic, a provider's list of webhooks, or both.
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth registrations webhooks.json wc-logs/ \\
    --fail-on duplicate-registration")]
pub struct Arguments {
    #[command(flatten)]
    fail_on: FailOn,
    #[arg(long, default_value = "table", value_parser = output::formats(output::ROWS))]
    format: Format,
    #[command(flatten)]
    input: Input,
}

impl Arguments {
    pub fn run(self, session: Session) -> Result<Exit> {
        let (format, reveal) = (self.format.or_json(&session), session.reveal);
        let (loaded, _) = self.input.load(session, Needs::Identities, Diagnose::Never)?;
        let case = loaded.case();
        let (routes, findings) = (forensics::routes(&case, reveal), case.duplicate_registrations());
        match format {
            Format::Json => output::print_json(&registrations::json(&routes, &findings))?,
            Format::Csv => output::print(|out| registrations::write_csv(out, &routes))?,
            _ => output::print_page(format, &registrations::page(&routes, &findings))?,
        }
        Ok(loaded.finish(self.fail_on.is_met(&findings)))
    }
}
