//! `hooksleuth fingerprint`

use anyhow::Result;
use clap::Args;

use super::Exit;
use super::evidence::{EvidenceOptions, Gaps, Needs};
use super::output::{self, OutputFormat};
use super::session::Session;
use crate::identity::Diagnose;
use crate::report::fingerprint;

/// List each delivery with its webhook, delivery, event, resource and operation identity
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth fingerprint wc-logs/ --resource 18452 --secret env:WC_SECRET")]
pub struct Arguments {
    #[arg(long, default_value = "table", value_parser = output::formats(output::ROWS))]
    format: OutputFormat,
    #[command(flatten)]
    input: EvidenceOptions,
}

impl Arguments {
    pub fn run(self, session: Session) -> Result<Exit> {
        let format = self.format.or_json(&session);
        let (loaded, mut store) = self.input.load(session, Needs::Fingerprints, Diagnose::Never, Gaps::Noted)?;
        let (listing, selected) = (loaded.listing(&mut store)?, loaded.selected());
        match format {
            OutputFormat::Json => output::print(|out| fingerprint::write_json(out, &listing, &selected))?,
            OutputFormat::Csv => output::print(|out| fingerprint::write_csv(out, &listing, &selected))?,
            _ => output::print_page(format, &fingerprint::page(&listing, &selected))?,
        }
        Ok(loaded.finish(false))
    }
}
