//! `hooksleuth compare`

use anyhow::Result;
use clap::Args;

use super::evidence::{EvidenceOptions, Gaps, Needs};
use super::output::{self, OutputFormat};
use super::session::Session;
use super::{Exit, usage};
use crate::identity::Diagnose;
use crate::report::compare::Comparison;
use crate::text::count;

/// Show two deliveries side by side, how they relate, and the fields that differ
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth compare 7 8 wc-logs/")]
pub struct Arguments {
    /// A delivery's number, as `fingerprint` shows it
    a: u32,
    /// Another delivery's number
    b: u32,
    #[arg(long, default_value = "table", value_parser = output::formats(output::DOCUMENT))]
    format: OutputFormat,
    #[command(flatten)]
    input: EvidenceOptions,
}

impl Arguments {
    pub fn run(self, session: Session) -> Result<Exit> {
        let (format, reveal) = (self.format.or_json(&session), session.reveal);
        let (loaded, mut store) = self.input.load(session, Needs::AllBodies, Diagnose::Never, Gaps::Noted)?;
        let deliveries = &loaded.evidence.deliveries;
        let find = |n: u32| {
            let missing = |_| {
                usage(format!(
                    "there is no delivery {n}: the evidence has {}, numbered from 1",
                    count(deliveries.len(), "delivery")
                ))
            };
            deliveries.binary_search_by_key(&n, |d| d.n).map_err(missing)
        };
        let (case, listing) = (loaded.case(), loaded.listing(&mut store)?);
        let pair = [find(self.a)?, find(self.b)?];
        let comparison =
            store.with_bodies(|bodies| Comparison::new(&case, &listing, pair, bodies, &loaded.session.keys, reveal))?;
        match format {
            OutputFormat::Json => output::print_json(&comparison.json())?,
            _ => output::print_page(format, &comparison.page())?,
        }
        Ok(loaded.finish(false))
    }
}
