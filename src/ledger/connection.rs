//! An open ledger, and its transactions. The other files of this folder add what can be asked of it.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result};
use foldhash::HashMap;

use super::database::{Database, DatabaseFault, TransactionMode, cells, damaged};
use super::location::LedgerLocation;
use super::{postgres, sqlite};
use crate::decision::RunId;
use crate::spool::{Cache, RequestSpool};

/// One for the process, since a plan names its run and may be made before the ledger is created.
static FIRST_RUN: LazyLock<RunId> = LazyLock::new(new_run);

fn new_run() -> RunId {
    RunId((uuid::Uuid::new_v4().as_u64_pair().1 >> 1) as i64)
}

pub struct Ledger {
    pub(super) database: Box<dyn Database>,
    pub(super) location: LedgerLocation,
    pub(super) known: KnownRows,
    /// Holds the requests of deliveries that are planned for, and not stored yet.
    pub(super) spool: Option<Arc<RequestSpool>>,
    /// This process's run, and whether it has started.
    pub(super) run: RunId,
    pub(super) is_running: bool,
    pub(super) progress: LedgerProgress,
    /// How often this process has found that another one wrote.
    foreign_writes: u64,
    /// How often this process has decided a group of changes afresh.
    pub(super) reviews: u64,
}

/// What this process remembers of rows, so that it need not read or write them again.
#[derive(Default)]
pub(super) struct KnownRows {
    pub blocks: Cache,
    /// For each block that was stored from the borrowed spool, its number there.
    pub spooled_blocks: HashMap<i64, i64>,
    /// The number of each origin that this process has stored, by its encoded cells.
    pub origins: HashMap<Vec<u8>, i64>,
}

/// As of the transaction that is under way, or the last one.
#[derive(Clone, Copy, Default)]
pub(super) struct LedgerProgress {
    /// The number of the last fact.
    pub facts: i64,
    revision: Revision,
    /// It was copied to another ledger, or is being copied from one. See `copy.rs`.
    pub is_out_of_service: bool,
}

/// Changes with every transaction that writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revision(i64);

impl Ledger {
    /// Opens a ledger, and creates it if there is none. `patience` is how long to wait for a lock.
    pub fn open(location: &LedgerLocation, patience: Duration) -> Result<Ledger> {
        Ledger::connect(location, patience, true).map(|ledger| ledger.expect("it was just created"))
    }

    /// Creates nothing.
    pub fn open_existing(location: &LedgerLocation, patience: Duration) -> Result<Option<Ledger>> {
        Ledger::connect(location, patience, false)
    }

    fn connect(location: &LedgerLocation, patience: Duration, create: bool) -> Result<Option<Ledger>> {
        let open = || {
            let database: Box<dyn Database> = match location {
                LedgerLocation::File(path) if !create && !path.try_exists()? => return Ok(None),
                LedgerLocation::File(path) => Box::new(sqlite::Sqlite::open(path, patience)?),
                LedgerLocation::Unsupported => anyhow::bail!("name a file, or write postgres://USER@HOST/DATABASE"),
                LedgerLocation::Throwaway => Box::new(sqlite::Sqlite::throwaway()?),
                LedgerLocation::Postgres(url) => Box::new(postgres::Postgres::connect(url, patience)?),
            };
            let mut ledger = Ledger {
                database,
                location: location.clone(),
                known: KnownRows::default(),
                spool: None,
                run: *FIRST_RUN,
                is_running: false,
                progress: LedgerProgress::default(),
                foreign_writes: 0,
                reviews: 0,
            };
            anyhow::Ok(ledger.bring_up_to_date(create)?.then_some(ledger))
        };
        open().with_context(|| format!("cannot open the ledger {location}"))
    }

    pub fn location(&self) -> &LedgerLocation {
        &self.location
    }

    /// Runs `work` as one transaction, which is on disk by the time that this returns.
    pub fn transaction<T>(
        &mut self,
        access: TransactionMode,
        work: impl FnOnce(&mut Ledger) -> Result<T>,
    ) -> Result<T> {
        let done = self.begin(access).and_then(|()| {
            let value = work(self)?;
            if access != TransactionMode::Read {
                self.save_progress()?;
            }
            self.database.commit().map(|()| value)
        });
        if done.is_err() {
            self.database.rollback();
            // The numbers of undone rows will be given out again.
            self.known = KnownRows::default();
            self.foreign_writes += 1;
        }
        done.map_err(|error| match error.is::<DatabaseFault>() {
            true => error.context(format!("cannot use the ledger {}", self.location)),
            false => error,
        })
    }

    fn begin(&mut self, access: TransactionMode) -> Result<()> {
        let sql = "SELECT facts, revision, (SELECT count(*) FROM addresses WHERE target IN (0, -1)) FROM progress";
        let mut progress = None;
        self.database.begin(access, sql, &mut |row| {
            let (facts, revision) = (row.next()?, Revision(row.next()?));
            progress = Some(LedgerProgress { facts, revision, is_out_of_service: row.next()? });
            Ok(())
        })?;
        let progress = progress.ok_or_else(damaged)?;
        self.foreign_writes += u64::from(progress.revision != self.progress.revision);
        self.progress = progress;
        Ok(())
    }

    pub(super) fn save_progress(&mut self) -> Result<()> {
        self.progress.revision.0 += 1;
        let LedgerProgress { facts, revision, .. } = self.progress;
        self.database.run("UPDATE progress SET facts = ?1, revision = ?2", &cells![facts, revision.0])
    }

    pub fn revision(&self) -> Revision {
        self.progress.revision
    }

    /// Stays the same for as long as no other process writes.
    pub fn foreign_writes(&self) -> u64 {
        self.foreign_writes
    }

    /// Stays the same for as long as operations change only by this process's own attempts.
    pub fn rewrites(&self) -> u64 {
        self.foreign_writes + self.reviews
    }

    /// Lets the ledger read requests from this spool, for deliveries that it plans with before it stores them.
    pub fn borrow_spool(&mut self, spool: Arc<RequestSpool>) {
        self.spool = Some(spool);
        self.known.spooled_blocks.clear();
    }

    /// Replaces a connection that was lost. The run that it held is over.
    pub fn reconnect(&mut self) -> Result<()> {
        if self.is_disconnected() {
            (self.run, self.is_running) = (new_run(), false);
            // A server that has taken over from another may lack its last rows.
            self.known = KnownRows::default();
            self.database.reconnect().with_context(|| format!("cannot reach the ledger {}", self.location))?;
        }
        Ok(())
    }

    pub fn is_disconnected(&self) -> bool {
        self.database.is_disconnected()
    }
}
