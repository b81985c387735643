//! Finds the ids and keys that a user typed as reports show them, with an alias for each contact.

use anyhow::Result;
use itertools::Itertools;

use super::Ledger;
use super::database::cells;
use crate::delivery::Text;
use crate::mask;

impl Ledger {
    /// The typed ids, and those that they stand for.
    pub fn resources_typed(&mut self, typed: &[String]) -> Result<Vec<Text>> {
        self.with_originals("SELECT DISTINCT subject FROM deliveries", typed)
    }

    /// The rows of these resources' deliveries.
    pub fn rows_about(&mut self, resources: &[Text]) -> Result<Vec<i64>> {
        let (mut rows, mut sets) = (Vec::new(), resources.iter().unique().map(|id| cells![id.as_str()].into()));
        let sql = "SELECT id FROM deliveries WHERE subject = ?1";
        self.database.query_many(sql, &mut sets, &mut |row| row.next().map(|id| rows.push(id)))?;
        Ok(rows)
    }

    /// The key that was typed, or the one that it stands for.
    pub fn key_typed(&mut self, typed: &str) -> Result<Text> {
        let sql = "SELECT key FROM conclusions UNION SELECT key FROM keys WHERE key IS NOT NULL";
        Ok(self.with_originals(sql, &[typed.to_owned()])?.pop().unwrap_or_default())
    }

    /// An alias is a hash, so only a scan finds its original.
    fn with_originals(&mut self, sql: &str, typed: &[String]) -> Result<Vec<Text>> {
        let mut found: Vec<Text> = typed.iter().map(Text::from).collect();
        if typed.iter().any(|typed| mask::holds_alias(typed)) {
            self.database.query(sql, &[], &mut |row| {
                let stored: Text = row.next()?;
                if typed.iter().any(|typed| mask::is_shown_as(&stored, typed)) {
                    found.push(stored);
                }
                Ok(())
            })?;
        }
        Ok(found)
    }
}
