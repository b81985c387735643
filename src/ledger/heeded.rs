//! Which captured answers have been applied to an operation. Each counts once, so that it cannot
//! overrule a person who settled the operation knowing of it.

use anyhow::Result;
use foldhash::HashMap;
use strum::{EnumString, IntoStaticStr};

use super::Ledger;
use super::database::{cells, word};

/// What a captured answer shows of an operation at one target, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Earlier {
    /// A receiver that may be this one took it, or may have.
    Nearby,
    Uncertain,
    Accepted,
}

/// By the delivery's row.
type Heeded = HashMap<i64, Earlier>;

impl Ledger {
    pub fn heeded(&mut self, operations: impl Iterator<Item = i64>) -> Result<HashMap<i64, Heeded>> {
        let (mut found, mut sets) = (HashMap::<i64, Heeded>::default(), operations.map(|id| cells![id].into()));
        self.database.query_many("SELECT * FROM heeded WHERE operation = ?1", &mut sets, &mut |row| {
            found.entry(row.next()?).or_default().insert(row.next()?, row.word()?);
            Ok(())
        })?;
        Ok(found)
    }

    pub fn heed(&mut self, operation: i64, delivery: i64, earlier: Earlier) -> Result<()> {
        let sql = "INSERT INTO heeded VALUES (?1, ?2, ?3) ON CONFLICT (operation, delivery) DO UPDATE SET answer = ?3";
        self.database.run(sql, &cells![operation, delivery, word(earlier)])
    }

    pub fn unheed(&mut self, operation: i64, delivery: i64) -> Result<()> {
        self.database.run("DELETE FROM heeded WHERE operation = ?1 AND delivery = ?2", &cells![operation, delivery])
    }
}
