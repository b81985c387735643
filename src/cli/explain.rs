//! `hooksleuth explain`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use itertools::Itertools;

use super::Exit;
use super::effects::AsOf;
use super::evidence::{EvidenceOptions, LoadedInputs, Needs};
use super::fail_on::FailOn;
use super::output::{self, OutputFormat};
use super::session::Session;
use crate::forensics::{CaseVerdict, Followed, Handover, Incident};
use crate::identity::{self, Diagnose, Evidence, Fingerprint};
use crate::ledger::{Ledger, TransactionMode};
use crate::report::explain::{Postmortem, WithTimeline};
use crate::report::{self, Page, timeline};
use crate::spool::Bodies;
use crate::workspace::evidence::Store;
use crate::workspace::follow::{Depth, Follower};
use crate::workspace::trail::{self, Trail};

/// Say what repeated, what was lost, and what to do
///
/// On a ledger, also what the target made of each change. With --resource, also that resource's timeline: each delivery, why it came and what it changed.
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
    /// markdown and html are a postmortem; csv lists the affected orders
    #[arg(long, default_value = "table", value_parser = output::formats(&["table", "json", "markdown", "html", "csv"]))]
    format: OutputFormat,
    #[command(flatten)]
    input: EvidenceOptions,
}

impl Arguments {
    pub fn run(self, mut session: Session) -> Result<Exit> {
        let (format, reveal) = (self.format.or_json(&session), session.reveal);
        let has_timeline = !self.input.filters.resource.is_empty();
        let effects = self.effects_as_of.read(self.effects.as_deref(), &self.input.reading)?;
        self.effects_as_of.pin(effects.as_ref(), &mut session);
        let needs = if effects.is_some() && self.input.paths.is_empty() {
            // Whether a table joins shows only against every resource.
            Needs::WholeLedger
        } else if has_timeline || format == OutputFormat::Html {
            Needs::Findings
        } else {
            Needs::Identities
        };
        let (mut loaded, mut store) = self.input.load_case(session, needs, Diagnose::Samples)?;
        if matches!(store, Store::Ledger(_)) {
            store.with_bodies(|bodies| recall_urls(&mut loaded.evidence, bodies))?;
        }
        let effects = match &effects {
            Some(table) => {
                Some(store.with_bodies(|bodies| table.with_provider_ids(&loaded.evidence.deliveries, bodies))?)
            }
            None => None,
        };
        let is_postmortem = matches!(format, OutputFormat::Markdown | OutputFormat::Html | OutputFormat::Csv);
        let followed = follow(&loaded, &mut store, if is_postmortem { Depth::All } else { Depth::Unfinished })?;
        let mut case = loaded.case();
        case.effects = effects.as_deref();
        case.followed = followed.as_ref();
        let verdict = CaseVerdict::of(&case);
        let incident = match &followed {
            _ if !is_postmortem => None,
            Some(followed) => Incident::of(&case, &verdict.findings, &followed.handovers),
            None => Incident::of(&case, &verdict.findings, &handovers_of_files(&loaded)?),
        };
        let postmortem = Postmortem { verdict: &verdict, incident, zone: &self.input.reading.calendar().zone };

        let (mut moments, mut trails) = (Vec::new(), Vec::new());
        if has_timeline {
            moments = store.with_bodies(|bodies| timeline::moments(&case, &loaded.selected(), bodies, reveal))?;
            trails = trails_of(&loaded, &mut store)?;
        }
        let mut extra = Page::default();
        if format != OutputFormat::Json {
            timeline::add_to(&mut extra, &moments);
            trails.iter().for_each(|trail| report::trail::add_to(&mut extra, trail, reveal));
        }
        match format {
            OutputFormat::Json if has_timeline => {
                let operations = trails.iter().map(|trail| report::trail::json(trail, reveal)).collect();
                output::print_json(&WithTimeline {
                    verdict: report::explain::json(&verdict),
                    timeline: &moments,
                    operations,
                })?;
            }
            OutputFormat::Json => output::print_json(&report::explain::json(&verdict))?,
            OutputFormat::Html => {
                let html =
                    store.with_bodies(|bodies| report::html::render(&case, &postmortem, extra, bodies, reveal))?;
                output::print(|out| writeln!(out, "{html}"))?;
            }
            OutputFormat::Csv => print_affected(&postmortem)?,
            _ => output::print_page(format, &Page(postmortem.page().0.into_iter().chain(extra.0).collect()))?,
        }
        let failed = self.fail_on.fails(&case, &verdict.findings, &verdict.gaps);
        drop((moments, case));
        Ok(loaded.finish(failed))
    }
}

/// The affected resources as CSV, and on stderr what that list leaves out.
fn print_affected(postmortem: &Postmortem) -> Result<()> {
    let affected = postmortem.incident.as_ref().map_or(&[][..], |incident| &incident.affected);
    output::print(|out| report::incident::write_csv(out, affected, postmortem.zone))?;
    let omissions = postmortem.incident.iter().flat_map(report::incident::omissions);
    omissions.chain(postmortem.verdict.gaps.clone()).for_each(|omission| output::say("note", &omission));
    Ok(())
}

/// What the targets made of each change, if the evidence is a ledger.
fn follow(loaded: &LoadedInputs, store: &mut Store, depth: Depth) -> Result<Option<Followed>> {
    let Store::Ledger(ledger) = store else { return Ok(None) };
    ledger.transaction(TransactionMode::Read, |ledger| follower(loaded).follow(ledger, depth)).map(Some)
}

fn follower(loaded: &LoadedInputs) -> Follower<'_> {
    let LoadedInputs { evidence, filter, session, .. } = loaded;
    Follower { evidence, filter, providers: &session.providers, invocation: session.invocation() }
}

/// What a ledger that is named has sent of the evidence in files.
fn handovers_of_files(loaded: &LoadedInputs) -> Result<Vec<Handover>> {
    match named_ledger(&loaded.session)? {
        Some(mut ledger) => ledger.transaction(TransactionMode::Read, |ledger| follower(loaded).handovers(ledger)),
        None => Ok(Vec::new()),
    }
}

/// Files are judged on their own unless a ledger is named beside them.
fn named_ledger(session: &Session) -> Result<Option<Ledger>> {
    if session.named_ledger().is_some() { session.existing_ledger() } else { Ok(None) }
}

/// Restores how each URL was spelled, for the commands that findings print. A ledger has that only in the stored
/// request, so one request is read for each receiver and kind of answer.
fn recall_urls(evidence: &mut Evidence, bodies: &mut dyn Bodies) -> Result<()> {
    const MOST_READ: usize = 1000;
    let mut urls = foldhash::HashMap::<_, Option<_>>::default();
    for d in evidence.deliveries.iter_mut().rev() {
        let sort = (d.receiver.clone(), d.answer.acknowledged());
        if let Some(url) = urls.get(&sort) {
            d.url = url.clone();
        } else if urls.len() < MOST_READ {
            d.url = bodies.request(d.slot)?.map(|request| identity::address(d.provider, &request).as_str().into());
            urls.insert(sort, d.url.clone());
        }
    }
    Ok(())
}

/// What the ledger did about the resource, if the evidence is the ledger or one is named.
fn trails_of(loaded: &LoadedInputs, store: &mut Store) -> Result<Vec<Trail>> {
    let (session, filter) = (&loaded.session, &loaded.filter);
    let read = |ledger: &mut Ledger| {
        let stored = ledger.deliveries_about(&session.providers, &filter.resources)?;
        let mut stored = stored.into_iter().flat_map(Fingerprint::into_elements).collect_vec();
        // A batch also holds the changes of other resources.
        stored.retain(|d| d.element == 0 || filter.selects_resource(d));
        let scopes =
            loaded.selected().into_iter().map(|at| loaded.evidence.deliveries[at].scope()).unique().collect_vec();
        stored.retain(|d| scopes.contains(&d.scope()));
        trail::of_deliveries(ledger, &session.providers, &stored)
    };
    match store {
        Store::Ledger(ledger) => ledger.transaction(TransactionMode::Read, read),
        Store::Files(_) => {
            named_ledger(session)?.map_or(Ok(Vec::new()), |mut ledger| ledger.transaction(TransactionMode::Read, read))
        }
    }
}
