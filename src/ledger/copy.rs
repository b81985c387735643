//! Copies a whole ledger into an empty one, in either database.
//!
//! No commit spans two databases, and neither would learn what the other sends. So the copy is out of service until
//! its source has been retired. Wherever the work is cut off, at most one of them can send, and running it again ends it.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};

use super::database::{cells, damaged};
use super::schema::TABLES;
use super::{Ledger, LedgerLocation, TransactionMode};
use crate::decision::TargetId;
use crate::delivery::Text;

// No target has these ids, so their one address each can say something of the ledger itself.
/// Where it was copied to.
const SUCCESSOR: TargetId = TargetId(0);
/// The identity of the ledger that it is being copied from.
const PREDECESSOR: TargetId = TargetId(-1);
/// A random name of its own. A path would not do, since a file can be moved, and another begun in its place.
const IDENTITY: TargetId = TargetId(-2);

pub struct Copied {
    pub deliveries: usize,
    pub operations: usize,
}

impl Ledger {
    /// `patience` is how long to wait for the other ledger's lock.
    pub fn copy_to(&mut self, location: &LedgerLocation, patience: Duration) -> Result<Copied> {
        let other_name = name(location)?;
        let identity = self.transaction(TransactionMode::Plan, |from| {
            let identity = from.address_of(IDENTITY)?.unwrap_or_else(|| uuid::Uuid::new_v4().to_string().into());
            from.set_address(IDENTITY, Some(&identity))?;
            Ok(identity)
        })?;
        self.transaction(TransactionMode::Plan, |from| {
            if from.address_of(SUCCESSOR)?.as_ref() == Some(&other_name) {
                return Ok(());
            }
            from.ensure_in_service()?;
            from.recover()?;
            if from.database.has_runs()? {
                bail!(
                    "a run is sending from {}; stop it or let it finish, so that no result is left behind",
                    from.location
                );
            }
            // As text, the other ledger's fault is not taken for this one's.
            let filled = Ledger::open(location, patience).and_then(|mut to| to.fill_from(from, &identity));
            filled.map_err(|error| anyhow!("{error:#}"))?;
            from.set_address(SUCCESSOR, Some(&other_name))
        })?;
        let finish = |to: &mut Ledger| {
            if to.address_of(PREDECESSOR)?.as_ref() != Some(&identity) {
                bail!("{} is retired, and its copy to {location} was finished before", self.location);
            }
            to.set_address(PREDECESSOR, None)?;
            Ok(Copied { deliveries: to.count("deliveries")?, operations: to.count("conclusions")? })
        };
        let to = Ledger::open_existing(location, patience)?;
        let mut to = to.with_context(|| format!("{} is retired, and its copy {location} is gone", self.location))?;
        to.transaction(TransactionMode::Plan, finish)
    }

    fn fill_from(&mut self, from: &mut Ledger, identity: &Text) -> Result<()> {
        // Checked before any lock is taken, since the two may be one ledger under two names.
        self.transaction(TransactionMode::Read, |to| to.ensure_fillable(identity))?;
        // Committed by itself, so that a copy that fails does not pass for a ledger that has sent nothing.
        self.transaction(TransactionMode::Plan, |to| {
            to.ensure_fillable(identity)?;
            to.set_address(PREDECESSOR, Some(identity))
        })?;
        self.transaction(TransactionMode::Plan, |to| {
            to.ensure_fillable(identity)?;
            for table in TABLES {
                to.database.run(&format!("DELETE FROM {table}"), &[])?;
                from.database.query(&format!("SELECT * FROM {table}"), &[], &mut |row| {
                    let cells = row.0.as_slice();
                    to.database.insert(table, cells.len(), cells)
                })?;
            }
            to.progress.facts = from.progress.facts;
            to.set_address(IDENTITY, None)?;
            to.set_address(PREDECESSOR, Some(identity))
        })
    }

    /// Fails for a ledger that a copy has retired, or has not finished. It may still be read and pruned.
    pub fn ensure_in_service(&mut self) -> Result<()> {
        if !self.progress.is_out_of_service {
            return Ok(());
        }
        let location = self.location.clone();
        if self.address_of(PREDECESSOR)?.is_some() {
            bail!("the ledger {location} is an unfinished copy of another; run that one's `ledger copy` again");
        }
        let successor = self.address_of(SUCCESSOR)?.ok_or_else(damaged)?;
        bail!(
            "the ledger {location} was copied to {successor}, and is retired so that nothing is sent from both; \
             name that one with --ledger or HOOKSLEUTH_LEDGER"
        )
    }

    /// It must be empty, or hold only an earlier try at the same copy.
    fn ensure_fillable(&mut self, identity: &Text) -> Result<()> {
        if self.address_of(PREDECESSOR)?.as_ref() == Some(identity) {
            return Ok(());
        }
        self.ensure_in_service()?;
        if self.next_delivery_row()? > 1 || self.count("targets")? + self.count("registrations")? > 0 {
            bail!("{} is already in use, and two histories cannot be merged; copy to an empty ledger", self.location);
        }
        Ok(())
    }

    fn address_of(&mut self, id: TargetId) -> Result<Option<Text>> {
        self.database.one("SELECT receiver FROM addresses WHERE target = ?1", &cells![id])
    }

    fn set_address(&mut self, id: TargetId, address: Option<&Text>) -> Result<()> {
        self.database.run("DELETE FROM addresses WHERE target = ?1", &cells![id])?;
        match address {
            Some(address) => self.database.run("INSERT INTO addresses VALUES (?1, ?2)", &cells![id, address.as_str()]),
            None => Ok(()),
        }
    }

    fn count(&mut self, table: &str) -> Result<usize> {
        let rows: Option<u64> = self.database.one(&format!("SELECT count(*) FROM {table}"), &[])?;
        Ok(rows.unwrap_or_default() as usize)
    }
}

/// What one ledger calls another, from whatever folder it is opened later.
fn name(location: &LedgerLocation) -> Result<Text> {
    Ok(match location {
        LedgerLocation::File(path) => std::path::absolute(path)?.display().to_string().into(),
        location => location.to_string().into(),
    })
}
