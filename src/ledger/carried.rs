//! Which operation stands for each delivery.

use super::Ledger;
use super::TargetId;
use super::database::cells;
use anyhow::Result;
use foldhash::HashMap;

/// The operation that stands for a delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Carried {
    pub operation: i64,
    /// By a rule's key, and not as a copy of the change that it sends.
    pub folded: bool,
}

impl Ledger {
    /// For each of these deliveries, the operations that stand for it, at any target.
    pub fn carriers(&mut self, rows: impl Iterator<Item = i64>) -> Result<Vec<(i64, TargetId, Carried)>> {
        let (mut found, mut sets) = (Vec::new(), rows.map(|row| cells![row].into()));
        self.database.query_many("SELECT * FROM carried WHERE delivery = ?1", &mut sets, &mut |row| {
            found.push((row.next()?, row.next()?, Carried { operation: row.next()?, folded: row.next()? }));
            Ok(())
        })?;
        Ok(found)
    }

    /// The deliveries that an operation stands for, each with whether a rule folded it in.
    pub fn carried_by(&mut self, operation: i64) -> Result<HashMap<i64, bool>> {
        let sql = "SELECT delivery, folded FROM carried WHERE operation = ?1";
        Ok(self.database.all(sql, &cells![operation], |row| Ok((row.next()?, row.next()?)))?.into_iter().collect())
    }

    pub fn carry(&mut self, target: TargetId, delivery: i64, carried: Carried) -> Result<()> {
        let sql = "INSERT INTO carried VALUES (?1, ?2, ?3, ?4) ON CONFLICT (delivery, target) DO UPDATE SET operation = ?3, folded = ?4";
        self.database.run(sql, &cells![delivery, target, carried.operation, carried.folded])
    }

    /// For an operation that is about to send another change than it did.
    pub fn fold_all(&mut self, operation: i64) -> Result<()> {
        self.database.run("UPDATE carried SET folded = 1 WHERE operation = ?1", &cells![operation])
    }
}
