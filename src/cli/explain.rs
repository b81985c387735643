//! `hooksleuth explain`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValuesParser;
use itertools::Itertools;
use strum::VariantNames;

use super::Exit;
use super::effects::AsOf;
use super::evidence::{Input, Loaded, Needs, Store};
use super::output::{self, Format};
use super::session::Session;
use crate::forensics::{Finding, Kind, Verdict};
use crate::identity::Diagnose;
use crate::ledger::{Access, Ledger};
use crate::report::explain::WithTimeline;
use crate::report::trail::Trail;
use crate::report::{self, Page, timeline};

/// Say what repeated, what was lost, and what to do
///
/// With --resource, also that resource's timeline: each delivery, why it came and what it changed.
#[derive(Args)]
#[command(after_help = "\
Examples:
  hooksleuth explain wc-logs/
  hooksleuth explain capture.jsonl --resource 18452
  hooksleuth explain capture.jsonl --effects shipments.csv \\
    --format html > postmortem.html")]
pub struct Arguments {
    /// A table of what was really done (shipments, charges, refunds), to check against the operations
    #[arg(long, value_name = "FILE")]
    effects: Option<PathBuf>,
    #[command(flatten)]
    effects_as_of: AsOf,
    #[command(flatten)]
    fail_on: FailOn,
    #[arg(long, default_value = "table", value_parser = output::formats(&["table", "json", "markdown", "html"]))]
    format: Format,
    #[command(flatten)]
    input: Input,
}

#[derive(Args)]
pub struct FailOn {
    /// Exit with 3 on a finding of these kinds; `any` is every kind but the two notes
    #[arg(long, value_name = "KIND,…", value_delimiter = ',', hide_possible_values = true, value_parser = PossibleValuesParser::new(Kind::VARIANTS.iter().copied().chain(["any"])))]
    fail_on: Vec<String>,
}

impl FailOn {
    pub fn is_met(&self, findings: &[Finding]) -> bool {
        let named = |finding: &Finding, name: &String| {
            *name == finding.kind.to_string() || (name == "any" && !finding.kind.is_note())
        };
        findings.iter().any(|finding| self.fail_on.iter().any(|name| named(finding, name)))
    }
}

impl Arguments {
    pub fn run(self, mut session: Session) -> Result<Exit> {
        let (format, reveal) = (self.format.or_json(&session), session.reveal);
        let has_timeline = !self.input.filters.resource.is_empty();
        let needs = if has_timeline || format == Format::Html { Needs::SelectedBodies } else { Needs::Identities };
        let effects = self.effects_as_of.read(self.effects.as_deref(), &self.input.reading)?;
        self.effects_as_of.pin(effects.as_ref(), &mut session);
        let (loaded, mut store) = self.input.load(session, needs, Diagnose::Samples)?;
        let mut case = loaded.case();
        case.effects = effects.as_ref();
        let verdict = Verdict::of(&case);

        let (mut moments, mut trails) = (Vec::new(), Vec::new());
        if has_timeline {
            moments = store.with_bodies(|bodies| timeline::moments(&case, &loaded.selected(), bodies, reveal))?;
            trails = trails_of(&loaded, &mut store)?;
        }
        let mut extra = Page::default();
        if format != Format::Json {
            timeline::add_to(&mut extra, &moments);
            trails.iter().for_each(|trail| trail.add_to(&mut extra));
        }
        match format {
            Format::Json if has_timeline => {
                let operations = trails.iter().map(Trail::json).collect();
                output::print_json(&WithTimeline {
                    verdict: report::explain::json(&verdict),
                    timeline: &moments,
                    operations,
                })?;
            }
            Format::Json => output::print_json(&report::explain::json(&verdict))?,
            Format::Html => {
                let html = store.with_bodies(|bodies| report::html::render(&case, &verdict, extra, bodies, reveal))?;
                output::print(|out| writeln!(out, "{html}"))?;
            }
            _ => output::print_page(
                format,
                &Page(report::explain::page(&verdict).0.into_iter().chain(extra.0).collect()),
            )?,
        }
        drop((moments, case));
        Ok(loaded.finish(self.fail_on.is_met(&verdict.findings)))
    }
}

/// What the ledger did about the resource, if the evidence is the ledger or one is named.
fn trails_of(loaded: &Loaded, store: &mut Store) -> Result<Vec<Trail>> {
    let (session, filter) = (&loaded.session, &loaded.filter);
    let read = |ledger: &mut Ledger| {
        let stored = ledger.deliveries_about(&session.providers, &filter.resources)?;
        let scopes =
            loaded.selected().into_iter().map(|at| loaded.evidence.deliveries[at].scope()).unique().collect_vec();
        let rows = stored.iter().filter(|d| scopes.contains(&d.scope())).filter_map(|d| d.row);
        let ids = ledger.carriers(rows)?.into_iter().map(|(.., carried)| carried.operation).sorted_unstable().dedup();
        let targets = ledger.targets()?;
        let trail = |(ledger, operation): (&mut Ledger, crate::ledger::Operation)| {
            let target = &targets[&operation.target];
            Trail::steps(ledger, operation, target)
        };
        ledger.operations(ids)?.into_iter().map(|operation| trail((ledger, operation))).collect()
    };
    match store {
        Store::Ledger(ledger) => ledger.transaction(Access::Read, read),
        Store::Files(_) if session.named_ledger().is_none() => Ok(Vec::new()),
        Store::Files(_) => {
            session.existing_ledger()?.map_or(Ok(Vec::new()), |mut ledger| ledger.transaction(Access::Read, read))
        }
    }
}
