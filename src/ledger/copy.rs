//! Copies a whole ledger into an empty one, in either database.

use anyhow::{Result, bail};

use super::database::placeholders;
use super::schema::TABLES;
use super::{Access, Ledger};

impl Ledger {
    /// Returns the numbers of deliveries and of operations copied.
    pub fn copy_to(&mut self, other: &mut Ledger) -> Result<(usize, usize)> {
        // Checked before any lock is taken, since the two may be one ledger under two names.
        other.transaction(Access::Read, Ledger::ensure_empty)?;
        self.transaction(Access::Plan, |from| {
            from.recover()?;
            if from.database.has_runs()? {
                bail!(
                    "a run is sending from {}; stop it or let it finish, so that no result is left behind",
                    from.location
                );
            }
            other.transaction(Access::Plan, |to| {
                to.ensure_empty()?;
                for table in TABLES {
                    let mut insert = None;
                    from.database.query(&format!("SELECT * FROM {table}"), &[], &mut |row| {
                        let cells = row.0.as_slice();
                        let insert = insert.get_or_insert_with(|| {
                            format!("INSERT INTO {table} VALUES ({})", placeholders(cells.len()))
                        });
                        to.database.run(insert, cells)
                    })?;
                }
                let mut count = |table| anyhow::Ok(to.database.next_id(table)? as usize - 1);
                Ok((count("deliveries")?, count("operations")?))
            })
        })
    }

    fn ensure_empty(&mut self) -> Result<()> {
        if self.database.next_id("deliveries")? > 1 || self.database.next_id("targets")? > 1 {
            bail!("{} is already in use, and two histories cannot be merged; copy to an empty ledger", self.location);
        }
        Ok(())
    }
}
