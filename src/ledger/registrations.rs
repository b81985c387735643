//! Imported lists of registrations. An entry replaces the stored one, unless that is known to be newer.

use anyhow::Result;
use foldhash::HashSet;
use itertools::Itertools;

use super::Ledger;
use super::database::{cells, damaged};
use crate::capture::{ListId, Registration, SwitchedOff};
use crate::delivery::{Place, Spot, Text};
use crate::mask;
use crate::time::Time;

impl Ledger {
    pub fn store_registrations<'a>(&mut self, registrations: &'a [Registration]) -> Result<()> {
        let webhook = |entry: &'a Registration| (&entry.provider, &entry.source, &entry.id);
        // Only one entry is kept of a webhook, so where those given disagree, it must not say whether that is active.
        let statuses = registrations.iter().filter_map(|entry| Some((webhook(entry), entry.active?))).unique();
        let disputed: HashSet<_> = statuses.map(|(webhook, _)| webhook).duplicates().collect();
        for entry in registrations {
            let is_disputed = disputed.contains(&webhook(entry));
            let (active, off) = if is_disputed { (None, None) } else { (entry.active, entry.off.as_ref()) };
            let source = entry.source.as_deref().unwrap_or_default();
            let key = cells![entry.provider.as_str(), source, entry.id.as_str()];
            let sql = "SELECT known_at FROM registrations WHERE provider = ?1 AND source = ?2 AND id = ?3";
            let stored = self.database.all(sql, &key, |row| row.next::<Option<Time>>())?.pop().flatten();
            if stored.zip(entry.known_at).is_some_and(|(stored, given)| stored > given) {
                continue;
            }
            self.database.run("DELETE FROM registrations WHERE provider = ?1 AND source = ?2 AND id = ?3", &key)?;
            let (url, topics) = (mask::url(&entry.url), serde_json::to_string(&entry.topics)?);
            let rest = cells![
                entry.name.as_deref(),
                &*url,
                topics.as_str(),
                active,
                entry.scope.as_str(),
                entry.narrowing.as_deref(),
                entry.failures,
                &*entry.place.file,
                off.map(|off| off.status.as_str()),
                off.and_then(|off| off.by),
                entry.known_at,
                entry.list.0,
            ];
            self.database.run(
                "INSERT INTO registrations VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)",
                &[&key[..], &rest].concat(),
            )?;
        }
        Ok(())
    }

    pub fn registrations(&mut self) -> Result<Vec<Registration>> {
        self.database.all("SELECT * FROM registrations ORDER BY provider, source, id", &[], |row| {
            let mut entry = Registration {
                provider: row.next()?,
                source: Some(row.next::<Text>()?).filter(|source| !source.is_empty()),
                id: row.next()?,
                name: row.next()?,
                url: row.text()?.to_owned(),
                topics: serde_json::from_str(row.text()?).map_err(|_| damaged())?,
                active: row.next()?,
                scope: row.next()?,
                narrowing: row.next()?,
                failures: row.next()?,
                place: Place { file: row.text()?.into(), spot: Spot::Whole },
                off: match (row.next()?, row.next()?) {
                    (Some(status), by) => Some(SwitchedOff { status, by }),
                    (None, _) => None,
                },
                known_at: row.next()?,
                list: ListId::default(),
            };
            entry.list = row.next::<Option<u64>>()?.map_or_else(|| ListId::of(&entry.place.file), ListId);
            Ok(entry)
        })
    }
}
