//! Loads the evidence that the arguments name, from files or from the ledger.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Exit;
use super::filters::Filters;
use super::output::say;
use super::reading::{Reading, report, report_other};
use super::session::Session;
use crate::capture::{Bare, Registration};
use crate::fixture::Payloads;
use crate::forensics::Case;
use crate::identity::{self, Diagnose, Evidence, Filter, Fingerprint, Fingerprinter, KeyTemplate};
use crate::intake::{Intake, Keep};
use crate::ledger::Ledger;
use crate::report::fingerprint::Listing;
use crate::workspace::evidence::{LedgerReading, LoadedEvidence, Store, Wanted};

#[derive(Args)]
pub struct EvidenceOptions {
    /// Files, folders, or - for standard input. With none, the ledger is read
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// One operation key for every change, such as 'ship:{resource}'
    #[arg(long, value_name = "TEMPLATE")]
    pub key: Option<KeyTemplate>,
    #[command(flatten)]
    pub filters: Filters,
    #[command(flatten)]
    pub reading: Reading,
    /// The bare payloads among the paths, once they have been taken as fixtures.
    #[arg(skip)]
    pub payloads: Option<Payloads>,
}

/// Which requests a command needs, beyond their fingerprints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// None, and not the bodies' SHA-256 either, which is slow to work out.
    Identities,
    Fingerprints,
    SelectedBodies,
    /// As `SelectedBodies`, for findings, which can rest on deliveries of resources that are not selected.
    Findings,
    /// As `Findings`, and every delivery of a ledger is read, whichever resources are selected.
    WholeLedger,
    AllBodies,
}

/// Who tells the user what the files lack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gaps {
    /// They are noted as the files are read.
    Noted,
    /// The command gives them with its result.
    InResult,
}

pub struct LoadedInputs {
    pub session: Session,
    pub evidence: Evidence,
    pub filter: Filter,
    listed: Vec<Registration>,
    /// Says what input is missing, could not be read or joined nothing.
    unused: Vec<String>,
    /// `Error` if some of the input could not be read.
    pub exit: Exit,
}

impl EvidenceOptions {
    pub fn filter(&self, session: &Session) -> Result<Filter> {
        self.filters.resolve(session, &self.reading.calendar())
    }

    /// Reads the paths. The exit is `Error` if some of them could not be read.
    pub fn read(&self, session: &Session, fingerprinter: Fingerprinter, keep: Keep) -> Result<(Intake, Exit)> {
        self.read_paths(session, fingerprinter, keep, Gaps::Noted)
    }

    fn read_paths(
        &self,
        session: &Session,
        mut fingerprinter: Fingerprinter,
        keep: Keep,
        gaps: Gaps,
    ) -> Result<(Intake, Exit)> {
        let mut options = self.reading.options()?;
        if let [name] = &self.filters.provider[..] {
            let provider = session.provider(name)?;
            fingerprinter.fallback = Some(provider);
            options.bare = if provider.sends_bare_lists() { Bare::Batches } else { Bare::Payloads };
        }
        let paths = self.payloads.as_ref().map_or(&self.paths, |payloads| &payloads.captures);
        let mut intake = Intake::read(paths, &options, &fingerprinter, keep, &self.filter(session)?.receivers)?;
        super::misplaced::explain(&mut intake.problems, paths, &self.reading);
        if let Some(payloads) = &self.payloads {
            intake.captures.push(payloads.spool_requests(fingerprinter, &intake.spool)?);
        }
        report_other(&intake.other);
        let gaps = if gaps == Gaps::Noted { &intake.gaps[..] } else { &[] };
        let exit = report(&intake.problems, &[gaps, &intake.notices].concat());
        for doubt in identity::doubts_about_secrets(&intake.captures, &session.keys) {
            say("warning", &doubt);
        }
        self.reading.check_columns()?;
        Ok((intake, exit))
    }

    /// As [`EvidenceOptions::load`], for a command that gives findings.
    pub fn load_case(&self, session: Session, needs: Needs, diagnose: Diagnose) -> Result<(LoadedInputs, Store)> {
        let (loaded, mut store) = self.load(session, needs, diagnose, Gaps::InResult)?;
        let loaded = loaded.with_details(&mut store)?;
        let is_part_of_a_ledger =
            matches!(store, Store::Ledger(_)) && !loaded.filter.resources.is_empty() && needs != Needs::WholeLedger;
        // A few resources are enough to show that a webhook has a fault. They do not show which of two webhooks to
        // keep, or when an outage began.
        if is_part_of_a_ledger && loaded.case().has_finding_about_a_webhook() {
            drop(store);
            return self.load_case(loaded.session, Needs::WholeLedger, diagnose);
        }
        Ok((loaded, store))
    }

    pub fn load(
        &self,
        mut session: Session,
        needs: Needs,
        diagnose: Diagnose,
        gaps: Gaps,
    ) -> Result<(LoadedInputs, Store)> {
        session.use_key(self.key.as_ref());
        let filter = self.filter(&session)?;
        let mut fingerprinter = session.fingerprinter();
        fingerprinter.reveal = session.reveal;
        fingerprinter.diagnose = diagnose;
        let mut unused = Vec::new();
        fingerprinter.reads_details = needs != Needs::Fingerprints;
        let (loaded, exit) = if self.paths.is_empty() && self.payloads.is_none() {
            let mut ledger = session.required_ledger()?;
            let wanted = match needs {
                Needs::WholeLedger => Wanted::All,
                // Any change may share a key with a selected one.
                Needs::Findings if session.rules.spans_resources() => Wanted::All,
                Needs::Findings => Wanted::BearingOn(&filter.resources),
                _ => Wanted::About(&filter.resources),
            };
            let stored = read_ledger(&mut ledger, wanted, &filter, &session, &fingerprinter)?;
            (LoadedEvidence::from_ledger(ledger, stored, &session.rules)?, Exit::Done)
        } else {
            let about = Filter { resources: filter.resources.clone(), ..Filter::default() };
            let keep = match needs {
                Needs::Identities | Needs::Fingerprints => Keep::Nothing,
                Needs::SelectedBodies | Needs::Findings | Needs::WholeLedger => Keep::Selected(&about),
                Needs::AllBodies => Keep::All,
            };
            if needs == Needs::Identities && session.rules.is_empty() {
                fingerprinter.hash_body = identity::BodyHash::xxh3;
            }

            let (intake, exit) = self.read_paths(&session, fingerprinter, keep, gaps)?;
            // A verdict on no evidence would only mislead.
            anyhow::ensure!(
                exit == Exit::Done
                    || intake.captures.iter().any(|capture| !capture.is_empty())
                    || !intake.registrations.is_empty(),
                "nothing could be read"
            );
            unused = intake.unused();
            (LoadedEvidence::from_files(intake, &session.rules)?, exit)
        };
        Ok((
            LoadedInputs { session, evidence: loaded.evidence, filter, listed: loaded.registrations, unused, exit },
            loaded.store,
        ))
    }
}

/// Reads the ledger's deliveries, and says what other traffic was left out.
pub fn read_ledger(
    ledger: &mut Ledger,
    wanted: Wanted,
    filter: &Filter,
    session: &Session,
    fingerprinter: &Fingerprinter,
) -> Result<Vec<Fingerprint>> {
    let reader = LedgerReading { providers: &session.providers, fingerprinter, tokens: &session.tokens, filter };
    let (deliveries, other) = reader.read(ledger, wanted)?;
    report_other(&other);
    Ok(deliveries)
}

impl LoadedInputs {
    pub fn case(&self) -> Case<'_> {
        let mut case = Case::new(&self.evidence, &self.session.rules, &self.filter);
        case.providers = Some(&self.session.providers);
        case.unused = &self.unused;
        case.has_secret = !self.session.keys.secrets.is_empty();
        case.with(&self.listed, self.session.invocation())
    }

    /// For a command that speaks of changes, and not of requests: each element of a batch is one.
    pub fn by_element(mut self, store: &mut Store) -> Result<LoadedInputs> {
        self.evidence = self.evidence.by_element();
        store.with_bodies(|bodies| self.evidence.complete_rulings(&self.session.rules, bodies))?;
        Ok(self)
    }

    /// As [`LoadedInputs::by_element`], with the details that a ledger does not store.
    fn with_details(self, store: &mut Store) -> Result<LoadedInputs> {
        let mut loaded = self.by_element(store)?;
        if matches!(store, Store::Ledger(_)) {
            store.with_bodies(|bodies| identity::Details::recall_all(&mut loaded.evidence.deliveries, bodies))?;
        }
        Ok(loaded)
    }

    /// For a command that has a row for each request, and shows keys, which only a batch's elements have.
    pub fn listing(&self, store: &mut Store) -> Result<Listing<'_>> {
        let mut elements = self.evidence.elements();
        if let Some(elements) = &mut elements {
            store.with_bodies(|bodies| elements.complete_rulings(&self.session.rules, bodies))?;
        }
        Ok(Listing { evidence: &self.evidence, elements, filter: &self.filter })
    }

    pub fn selected(&self) -> Vec<usize> {
        (0..self.evidence.deliveries.len()).filter(|at| self.filter.selects(&self.evidence.deliveries[*at])).collect()
    }

    /// An error in the input wins over a failed check, which may be due to it.
    pub fn finish(self, failed: bool) -> Exit {
        let exit = if self.exit == Exit::Done && failed { Exit::CheckFailed } else { self.exit };
        // The process is about to end, and freeing a million fingerprints one by one takes a while.
        std::mem::forget(self);
        exit
    }
}
