//! `hooksleuth registrations`

use anyhow::Result;
use clap::Args;

use super::evidence::{EvidenceOptions, Needs};
use super::fail_on::FailOn;
use super::output::{self, OutputFormat};
use super::session::Session;
use super::{Exit, usage};
use crate::forensics::{self, FindingKind};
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
    format: OutputFormat,
    #[command(flatten)]
    input: EvidenceOptions,
}

impl Arguments {
    pub fn run(self, session: Session) -> Result<Exit> {
        if let Some(kind) = self.fail_on.kinds().find(|kind| *kind != FindingKind::DuplicateRegistration) {
            return Err(usage(format!("registrations does not look for {kind}; use `explain --fail-on {kind}`")));
        }
        let (format, reveal) = (self.format.or_json(&session), session.reveal);
        let (loaded, _) = self.input.load_case(session, Needs::Identities, Diagnose::Never)?;
        let case = loaded.case();
        let (routes, findings) = (forensics::routes(&case, reveal), case.duplicate_registrations());
        let gaps = case.gaps();
        match format {
            OutputFormat::Json => output::print_json(&registrations::json(&routes, &findings, &gaps))?,
            OutputFormat::Csv => {
                output::print(|out| registrations::write_csv(out, &routes))?;
                gaps.iter().for_each(|gap| output::say("note", gap));
            }
            _ => {
                let check = case.checks().into_iter().find(|check| check.kind == FindingKind::DuplicateRegistration);
                let lacks = check.and_then(|check| Some(check.lacks?.describe()));
                output::print_page(format, &registrations::page(&routes, &findings, &gaps, lacks))?;
            }
        }
        let failed = self.fail_on.fails(&case, &findings, &gaps);
        Ok(loaded.finish(failed))
    }
}
