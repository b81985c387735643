//! Prunes a little at a time, for a listener, which must not hold the ledger for long.

use anyhow::Result;
use foldhash::HashSet;
use itertools::Itertools;

use super::Ledger;
use super::database::cells;
use crate::provider::Providers;
use crate::time::Time;

const ROWS_AT_ONCE: i64 = 5000;

impl Ledger {
    /// Erases the old requests of some rows, as [`Ledger::prune`] does. Returns the row to go on from, if any.
    pub fn prune_from(&mut self, first: i64, before: Time, providers: &Providers) -> Result<Option<i64>> {
        let last = first + ROWS_AT_ONCE - 1;
        let sql = "SELECT block, slot, id FROM deliveries
            WHERE id BETWEEN ?1 AND ?2 AND block IS NOT NULL AND coalesce(received_at, stored_at) < ?3";
        let mut old: Vec<(i64, u32, i64)> =
            self.database.all(sql, &cells![first, last, before], |row| Ok((row.next()?, row.next()?, row.next()?)))?;
        if !old.is_empty() {
            self.remember_keys(providers)?;
            for target in self.targets()?.into_keys() {
                let needed: HashSet<i64> = self.open_deliveries_among(target, first, last)?.into_iter().collect();
                old.retain(|(.., row)| !needed.contains(row));
            }
        }
        for (.., row) in &old {
            self.database.run("UPDATE deliveries SET block = NULL, slot = NULL WHERE id = ?1", &cells![*row])?;
        }
        for (block, slots) in old.into_iter().map(|(block, slot, _)| (block, slot)).into_group_map() {
            let slots: HashSet<u32> = slots.into_iter().collect();
            self.erase_in_block(block, |slot| slots.contains(&slot))?;
        }
        Ok((last + 1 < self.next_delivery_row()?).then_some(last + 1))
    }
}
