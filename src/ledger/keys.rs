//! Finds operations by key, also by the keys that other rules would give them.

use anyhow::Result;
use itertools::Itertools;

use super::database::{Row, cells, damaged};
use super::{Ledger, Operation, TargetId};
use crate::delivery::Text;
use crate::identity::{KeyTemplate, Rules};

impl Ledger {
    /// In every target and scope.
    pub fn operations_keyed(&mut self, key: &str) -> Result<Vec<Operation>> {
        let key = &*self.key_typed(key)?;
        let sql = "SELECT * FROM operations WHERE key = ?1
            UNION SELECT o.* FROM aliases a JOIN operations o ON o.id = a.operation WHERE a.key = ?1 ORDER BY 1";
        let found = self.database.all(sql, &cells![key], Operation::read)?;
        let (own, aliased): (Vec<_>, Vec<_>) = found.into_iter().partition(|operation| operation.key == key);
        Ok(if own.is_empty() { aliased } else { own })
    }

    /// The operations of a target that have these keys, or would have them under `rules`.
    pub fn find_keys<'k>(
        &mut self,
        target: TargetId,
        rules: &'k str,
        keys: impl Iterator<Item = &'k str>,
    ) -> Result<Vec<(Text, Operation)>> {
        let sql = "SELECT key, o.* FROM operations o WHERE key = ?1 AND target = ?2
            UNION ALL SELECT a.key, o.* FROM aliases a JOIN operations o ON o.id = a.operation
            WHERE a.key = ?1 AND a.target = ?2 AND a.rules = ?3";
        let (mut found, mut sets) = (Vec::new(), keys.map(|key| cells![key, target, rules].into()));
        self.database.query_many(sql, &mut sets, &mut |row| {
            found.push((row.next()?, Operation::read(row)?));
            Ok(())
        })?;
        Ok(found)
    }

    pub fn aliases_of(&mut self, operation: i64) -> Result<Vec<Text>> {
        self.database.all("SELECT key FROM aliases WHERE operation = ?1", &cells![operation], |row| row.next())
    }

    pub fn add_alias(&mut self, operation: &Operation, rules: &str, key: &str) -> Result<()> {
        let alias = cells![key, operation.target, operation.scope.as_str(), rules, operation.id];
        self.database.run("INSERT INTO aliases VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING", &alias)
    }

    /// The last operation whose key under `rules` is known.
    pub fn ruled_up_to(&mut self, target: TargetId, rules: &str) -> Result<i64> {
        let sql = "SELECT last_operation FROM rulings WHERE target = ?1 AND rules = ?2";
        Ok(self.database.one(sql, &cells![target, rules])?.unwrap_or_default())
    }

    pub fn set_ruled_up_to(&mut self, target: TargetId, rules: &Rules, digest: &str, operation: i64) -> Result<()> {
        let shared = serde_json::to_string(&rules.shared_keys().map(ToString::to_string).collect_vec())?;
        let sql =
            "INSERT INTO rulings VALUES (?1, ?2, ?3, ?4) ON CONFLICT (target, rules) DO UPDATE SET last_operation = ?4";
        self.database.run(sql, &cells![target, digest, shared.as_str(), operation])
    }

    /// The templates that span resources, of the target's other rules.
    pub fn other_shared_keys(&mut self, target: TargetId, rules: &str) -> Result<Vec<KeyTemplate>> {
        let sql = "SELECT shared_keys FROM rulings WHERE target = ?1 AND rules <> ?2";
        let read = |row: &mut Row| serde_json::from_str::<Vec<KeyTemplate>>(row.text()?).map_err(|_| damaged());
        Ok(self.database.all(sql, &cells![target, rules], read)?.into_iter().flatten().unique().collect())
    }
}
