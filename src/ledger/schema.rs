//! The ledger's format, and the way from each released format to the next.

use anyhow::{Result, bail};

use super::Ledger;
use super::database::TransactionMode;

const FORMAT: i64 = 3;

/// Every table that holds something to keep, for `ledger copy`.
pub const TABLES: [&str; 17] = [
    "blocks",
    "origins",
    "deliveries",
    "hashes",
    "recent_hashes",
    "periods",
    "registrations",
    "targets",
    "addresses",
    "same_as",
    "rules",
    "rules_given",
    "facts",
    "keys",
    "conclusions",
    "senders",
    "refusals",
];

impl Ledger {
    /// Says whether there is a ledger now. A migration is one transaction, so one that fails changes nothing.
    pub(super) fn bring_up_to_date(&mut self, create: bool) -> Result<bool> {
        let format = self.format()?;
        if format == 0 && !create {
            return Ok(false);
        }
        self.database.prepare()?;
        if format < FORMAT {
            let begun = self.database.begin(TransactionMode::Plan, "SELECT CAST(1 AS BIGINT)", &mut |_| Ok(()));
            let done = begun.and_then(|()| self.migrate()).and_then(|()| self.database.commit());
            done.inspect_err(|_| self.database.rollback())?;
        }
        Ok(true)
    }

    fn migrate(&mut self) -> Result<()> {
        // Another process may have done it while this one waited for the lock.
        let format = self.format()?;
        if (1..FORMAT).contains(&format) && self.database.has_runs()? {
            bail!("a run of an older release is sending from it; stop that, so that the ledger can be upgraded");
        }
        if format < 1 {
            self.database.migrate(include_str!("schema.sql"), 1)?;
        }
        if format < 2 {
            self.database.migrate(include_str!("format-2.sql"), 2)?;
        }
        if format < 3 {
            self.database.migrate(include_str!("format-3.sql"), 3)?;
        }
        if format == 1 {
            self.migrate_from_format_1()?;
        }
        Ok(())
    }

    fn format(&mut self) -> Result<i64> {
        match self.database.version()? {
            format @ 0..=FORMAT => Ok(format),
            format => bail!(
                "a newer release wrote it (format {format}; this one reads up to {FORMAT}). It was not changed; upgrade hooksleuth"
            ),
        }
    }
}
