//! The ledger: what was received, which operations it asks for, and what became of each.
//!
//! States and statements are written once. `sqlite` and `postgres` supply connections and locks.

mod carried;
mod claims;
mod command_lock;
mod copy;
mod database;
mod deliveries;
mod delivery_row;
mod fronts;
mod heeded;
mod keys;
mod operations;
mod postgres;
mod prune;
mod registrations;
mod schema;
mod sqlite;
mod state;
mod targets;
mod typed;

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

pub use carried::Carried;
pub use command_lock::CommandLock;
pub use database::Access;
pub use fronts::{Front, Reach, Turn};
pub use heeded::Earlier;
pub use operations::{Entry, Lane, Operation, Ordering, Step};
pub use prune::Pruned;
pub use state::{Event, Outcome, Reason, Resolution, RunId, Standing, State};
pub use targets::{TargetId, TargetNames, is_same_target};

use crate::shelf::Cache;
use database::Database;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    File(PathBuf),
    Postgres(String),
    /// A database's address in some other form. As a file's name it would start an empty ledger.
    Unsupported,
    /// Gone when the process ends.
    Throwaway,
}

impl From<PathBuf> for Location {
    fn from(path: PathBuf) -> Location {
        match path.to_str() {
            Some(url) if url.starts_with("postgres://") || url.starts_with("postgresql://") => {
                Location::Postgres(url.into())
            }
            Some(text) if ["://", "dbname=", "password="].iter().any(|mark| text.contains(mark)) => {
                Location::Unsupported
            }
            _ => Location::File(path),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Location::File(path) => path.display().fmt(f),
            Location::Postgres(url) => f.write_str(&postgres::without_password(url)),
            Location::Unsupported => f.write_str("that was named"),
            Location::Throwaway => f.write_str("a throwaway ledger"),
        }
    }
}

pub struct Ledger {
    database: Box<dyn Database>,
    location: Location,
    cache: Cache,
    /// `user@host`, for the history.
    actor: String,
    run: Option<RunId>,
}

impl Ledger {
    /// Opens a ledger, and creates it if there is none. `patience` is how long to wait for a lock.
    pub fn open(location: &Location, patience: Duration) -> Result<Ledger> {
        Ledger::connect(location, patience, true).map(|ledger| ledger.expect("it was just created"))
    }

    /// Creates nothing.
    pub fn open_existing(location: &Location, patience: Duration) -> Result<Option<Ledger>> {
        Ledger::connect(location, patience, false)
    }

    fn connect(location: &Location, patience: Duration, create: bool) -> Result<Option<Ledger>> {
        let open = || {
            let mut database: Box<dyn Database> = match location {
                Location::File(path) if !create && !path.try_exists()? => return Ok(None),
                Location::File(path) => Box::new(sqlite::Sqlite::open(path, patience)?),
                Location::Unsupported => anyhow::bail!("name a file, or write postgres://USER@HOST/DATABASE"),
                Location::Throwaway => Box::new(sqlite::Sqlite::throwaway()?),
                Location::Postgres(url) => Box::new(postgres::Postgres::connect(url, patience)?),
            };
            anyhow::Ok(schema::bring_up_to_date(&mut *database, create)?.then_some(database))
        };
        let database = open().with_context(|| format!("cannot open the ledger {location}"))?;
        let (cache, actor) = Default::default();
        Ok(database.map(|database| Ledger { database, location: location.clone(), cache, actor, run: None }))
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Runs `work` as one transaction, which is on disk by the time that this returns.
    pub fn transaction<T>(&mut self, access: Access, work: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
        self.attempt(access, true, work)
    }

    /// Runs `work`, and undoes it.
    pub fn rehearse<T>(&mut self, work: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
        self.attempt(Access::Plan, false, work)
    }

    fn attempt<T>(&mut self, access: Access, keep: bool, work: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
        let done = self
            .database
            .begin(access)
            .and_then(|()| work(self))
            .and_then(|value| if keep { self.database.commit().map(|()| value) } else { Ok(value) });
        if !keep || done.is_err() {
            self.database.rollback();
            // The numbers of undone blocks will be given out again.
            self.cache = Cache::default();
        }
        done.map_err(|error| match error.is::<database::Fault>() {
            true => error.context(format!("cannot use the ledger {}", self.location)),
            false => error,
        })
    }

    /// Replaces a connection that was lost. The run that it held is over.
    pub fn reconnect(&mut self) -> Result<()> {
        if self.is_disconnected() {
            self.run = None;
            self.database.reconnect().with_context(|| format!("cannot reach the ledger {}", self.location))?;
        }
        Ok(())
    }

    pub fn is_disconnected(&self) -> bool {
        self.database.is_disconnected()
    }
}
