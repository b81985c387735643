//! The places that operations are applied to.

use super::Ledger;
use super::database::cells;
use crate::decision::TargetId;
use crate::delivery::Text;
use crate::provider::Providers;
use crate::receiver::Receiver;
use crate::time::Time;
use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;

pub type TargetNames = HashMap<TargetId, Text>;

pub fn is_same_target(a: &str, b: &str) -> bool {
    a == b || Receiver::stored(a.into()) == Receiver::stored(b.into())
}

impl Ledger {
    pub fn targets(&mut self) -> Result<TargetNames> {
        let rows = self.database.all("SELECT id, name FROM targets", &[], |row| Ok((row.next()?, row.next()?)))?;
        // A name may have been stored when less of a URL was masked.
        Ok(rows.into_iter().map(|(id, name)| (id, Receiver::stored(name).as_str().into())).collect())
    }

    /// Oldest first. A ledger can hold one receiver under several spellings, as several targets.
    pub fn targets_named(&mut self, name: &str) -> Result<Vec<TargetId>> {
        let named = self.targets()?.into_iter().filter(|(_, known)| is_same_target(known, name));
        Ok(named.map(|(id, _)| id).sorted_by_key(|id| id.0).collect())
    }

    /// Under every spelling of a name, new work goes to the oldest target.
    pub fn find_target(&mut self, name: &str) -> Result<Option<TargetId>> {
        Ok(self.targets_named(name)?.first().copied())
    }

    /// The receivers that a target with a name of its own has had.
    pub fn addresses(&mut self, target: TargetId) -> Result<Vec<Receiver>> {
        let sql = "SELECT receiver FROM addresses WHERE target = ?1";
        self.database.all(sql, &cells![target], |row| Ok(Receiver::stored(row.next()?)))
    }

    /// Whether some operation's scope starts so.
    pub fn has_scope(&mut self, target: TargetId, start: &str) -> Result<bool> {
        let sql = "SELECT id FROM conclusions WHERE target + 0 = ?1 AND substr(scope, 1, length(?2)) = ?2 LIMIT 1";
        Ok(self.database.one::<i64>(sql, &cells![target, start])?.is_some())
    }

    /// A provider that the target has operations of, and that only another run's configuration defines.
    pub fn undefined_provider(&mut self, target: TargetId, providers: &Providers) -> Result<Option<Text>> {
        for name in self.database.all("SELECT DISTINCT provider FROM origins", &[], |row| row.next::<Text>())? {
            let is_defined = providers.find(&name).is_some() || name == Providers::unknown().name;
            if !is_defined && self.has_scope(target, &format!("{name} "))? {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// The time before which the target asked, with Retry-After, not to be sent anything.
    pub fn paused_until(&mut self, target: TargetId) -> Result<Option<Time>> {
        self.database.one("SELECT paused_until FROM targets WHERE id = ?1", &cells![target])
    }

    pub fn pause(&mut self, target: TargetId, until: Time) -> Result<()> {
        let sql = "UPDATE targets SET paused_until = ?2 WHERE id = ?1 AND coalesce(paused_until, 0) < ?2";
        self.database.run(sql, &cells![target, until])
    }

    pub fn unpause(&mut self, target: TargetId) -> Result<()> {
        self.database.run("UPDATE targets SET paused_until = NULL WHERE id = ?1", &cells![target])?;
        let sql = "UPDATE conclusions SET not_before = NULL WHERE target + 0 = ?1 AND not_before IS NOT NULL";
        self.database.run(sql, &cells![target])
    }
}
