//! Loads evidence from files or from the ledger, and keeps it there.

use anyhow::Result;

use crate::capture::Registration;
use crate::identity::{self, Evidence, Filter, Fingerprint, Fingerprinter, OtherTraffic, Rules};
use crate::intake::{self, Intake};
use crate::ledger::{Ledger, Review, TransactionMode};
use crate::provider::{Providers, Tokens};
use crate::spool::{Bodies, RequestSpool};
use crate::time::Time;

/// Where the requests of loaded evidence are.
pub enum Store {
    Files(RequestSpool),
    Ledger(Ledger),
}

impl Store {
    pub fn with_bodies<T>(&mut self, work: impl FnOnce(&mut dyn Bodies) -> Result<T>) -> Result<T> {
        match self {
            Store::Files(spool) => work(spool),
            Store::Ledger(ledger) => ledger.transaction(TransactionMode::Read, |ledger| work(ledger)),
        }
    }
}

pub struct LoadedEvidence {
    pub evidence: Evidence,
    pub registrations: Vec<Registration>,
    pub store: Store,
}

impl LoadedEvidence {
    pub fn from_files(intake: Intake, rules: &Rules) -> Result<LoadedEvidence> {
        let evidence = Evidence::new(identity::merge(Vec::new(), intake.captures, Time::default()));
        LoadedEvidence { evidence, registrations: intake.registrations, store: Store::Files(intake.spool) }
            .judged(rules)
    }

    pub fn from_ledger(mut ledger: Ledger, stored: Vec<Fingerprint>, rules: &Rules) -> Result<LoadedEvidence> {
        let mut evidence = Evidence::new(stored);
        let registrations = ledger.transaction(TransactionMode::Read, |ledger| {
            // If only some of the ledger's deliveries were read, each must still have the number that it has among all.
            if ledger.next_delivery_row()? as usize - 1 != evidence.deliveries.len() {
                ledger.number(&mut evidence.deliveries)?;
            }
            ledger.registrations()
        })?;
        LoadedEvidence { evidence, registrations, store: Store::Ledger(ledger) }.judged(rules)
    }

    fn judged(mut self, rules: &Rules) -> Result<LoadedEvidence> {
        self.store.with_bodies(|bodies| self.evidence.complete_rulings(rules, bodies))?;
        Ok(self)
    }
}

/// Which of a ledger's deliveries are read.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    All,
    /// The deliveries of these resources. An empty list means all.
    About(&'a [String]),
    /// As `About`, and also other resources' deliveries that a finding about these can rest on.
    BearingOn(&'a [String]),
}

/// How a ledger's deliveries are read.
pub struct LedgerReading<'a> {
    pub providers: &'a Providers,
    pub fingerprinter: &'a Fingerprinter<'a>,
    pub tokens: &'a Tokens,
    pub filter: &'a Filter,
}

impl LedgerReading<'_> {
    /// Reads the deliveries, and sets other traffic apart. If this run has secrets, signatures are checked again.
    pub fn read(&self, ledger: &mut Ledger, wanted: Wanted) -> Result<(Vec<Fingerprint>, OtherTraffic)> {
        ledger.transaction(TransactionMode::Read, |ledger| {
            let mut deliveries = match wanted {
                Wanted::All | Wanted::About([]) | Wanted::BearingOn([]) => ledger.all_deliveries(self.providers)?,
                Wanted::About(resources) => ledger.deliveries_about(self.providers, resources)?,
                Wanted::BearingOn(resources) => ledger.deliveries_bearing_on(self.providers, resources)?,
            };
            let other = intake::sift_stored(&mut deliveries, ledger, &self.filter.receivers)?;
            if !self.fingerprinter.keys.secrets.is_empty() {
                intake::reexamine(&mut deliveries, ledger, self.fingerprinter, self.tokens)?;
                intake::name_stored(&mut deliveries, ledger, self.fingerprinter.keys)?;
            }
            Ok((deliveries, other))
        })
    }
}

/// Stores what was read, and returns how many deliveries were new.
pub fn import(ledger: &mut Ledger, providers: &Providers, intake: Intake) -> Result<usize> {
    let read = intake.captures.iter().map(Vec::len).sum();
    ledger.borrow_spool(intake.spool.into());
    ledger.transaction(TransactionMode::to_store(read), |ledger| {
        ledger.store_registrations(&intake.registrations)?;
        let known = ledger.relatives(providers, intake.captures.iter().flatten())?;
        let mut deliveries = identity::merge(known, intake.captures, ledger.latest_arrival()?);
        let added = ledger.store_spooled(&mut deliveries)?;
        // An answer in the new evidence may settle what a target still has open.
        for target in ledger.targets()?.into_keys() {
            let open: foldhash::HashSet<i64> = ledger.open_deliveries(target)?.into_iter().collect();
            let rows: Vec<i64> = deliveries.iter().filter_map(|d| d.row).filter(|row| open.contains(row)).collect();
            if !rows.is_empty() {
                let profile = ledger.profile_of(target)?;
                Review::around(ledger, profile, providers, rows.into_iter())?.save(ledger)?;
            }
        }
        // The process is about to end, and freeing a million fingerprints one by one takes a while.
        std::mem::forget(deliveries);
        Ok(added)
    })
}
