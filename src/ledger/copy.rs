//! Copies a whole ledger into an empty one, in either database.

use anyhow::{Result, bail};

use super::database::{cells, damaged};
use super::schema::TABLES;
use super::{Ledger, LedgerLocation, TransactionMode};
use crate::decision::TargetId;
use crate::delivery::Text;

/// No target has this id. Its one address is where the ledger was copied to.
const SUCCESSOR: TargetId = TargetId(0);

impl Ledger {
    /// Returns the numbers of deliveries and of operations copied. This ledger is retired, since neither
    /// would learn what the other sends.
    pub fn copy_to(&mut self, other: &mut Ledger) -> Result<(usize, usize)> {
        // Checked before any lock is taken, since the two may be one ledger under two names.
        other.transaction(TransactionMode::Read, Ledger::ensure_empty)?;
        self.transaction(TransactionMode::Plan, |from| {
            from.ensure_in_service()?;
            from.recover()?;
            if from.database.has_runs()? {
                bail!(
                    "a run is sending from {}; stop it or let it finish, so that no result is left behind",
                    from.location
                );
            }
            other.transaction(TransactionMode::Plan, |to| {
                to.ensure_empty()?;
                for table in TABLES {
                    from.database.query(&format!("SELECT * FROM {table}"), &[], &mut |row| {
                        let cells = row.0.as_slice();
                        to.database.insert(table, cells.len(), cells)
                    })?;
                }
                let successor = match &to.location {
                    LedgerLocation::File(path) => std::path::absolute(path)?.display().to_string(),
                    location => location.to_string(),
                };
                from.database.run("INSERT INTO addresses VALUES (?1, ?2)", &cells![SUCCESSOR, successor.as_str()])?;
                to.progress.facts = from.progress.facts;
                let mut count = |table| {
                    let rows: Option<u64> = from.database.one(&format!("SELECT count(*) FROM {table}"), &[])?;
                    anyhow::Ok(rows.unwrap_or_default() as usize)
                };
                Ok((count("deliveries")?, count("conclusions")?))
            })
        })
    }

    /// Fails for a ledger that a copy has retired. It may still be read and pruned.
    pub fn ensure_in_service(&mut self) -> Result<()> {
        if !self.progress.is_retired {
            return Ok(());
        }
        let successor = self.database.one("SELECT receiver FROM addresses WHERE target = ?1", &cells![SUCCESSOR])?;
        let successor: Text = successor.ok_or_else(damaged)?;
        bail!(
            "the ledger {} was copied to {successor}, and is retired so that nothing is sent from both; \
             name that one with --ledger or HOOKSLEUTH_LEDGER",
            self.location
        )
    }

    fn ensure_empty(&mut self) -> Result<()> {
        if self.database.next_id("deliveries")? > 1 || self.database.next_id("targets")? > 1 {
            bail!("{} is already in use, and two histories cannot be merged; copy to an empty ledger", self.location);
        }
        self.ensure_in_service()
    }
}
