//! The ledger's format, and the way from each released format to the next.

use anyhow::{Result, bail};

use super::database::{Access, Database};

/// Append only: ledgers of every released version exist.
const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];

/// Every table that holds something to keep, for `ledger copy`.
pub const TABLES: [&str; 14] = [
    "blocks",
    "origins",
    "deliveries",
    "hashes",
    "periods",
    "registrations",
    "targets",
    "addresses",
    "operations",
    "carried",
    "heeded",
    "history",
    "aliases",
    "rulings",
];

/// Says whether there is a ledger now.
pub fn bring_up_to_date(database: &mut dyn Database, create: bool) -> Result<bool> {
    let version = known_version(database)?;
    if version == 0 && !create {
        return Ok(false);
    }
    database.prepare()?;
    if version < MIGRATIONS.len() {
        database.begin(Access::Plan)?;
        // Another process may have done it while this one waited for the lock.
        let migrated = known_version(database).and_then(|version| {
            let mut steps = MIGRATIONS.iter().zip(1..).skip(version);
            steps.try_for_each(|(statements, version)| database.migrate(statements, version))?;
            database.commit()
        });
        migrated.inspect_err(|_| database.rollback())?;
    }
    Ok(true)
}

fn known_version(database: &mut dyn Database) -> Result<usize> {
    match database.version()? {
        version if (0..=MIGRATIONS.len() as i64).contains(&version) => Ok(version as usize),
        version => bail!(
            "a newer release wrote it (format {version}; this one reads up to {}). It was not changed; upgrade hooksleuth",
            MIGRATIONS.len()
        ),
    }
}
