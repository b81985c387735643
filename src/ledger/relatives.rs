//! Finds the stored deliveries that belong with some others.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::Ledger;
use super::database::{Cell, cells};
use super::delivery_row::{DeliveryReader, select};
use super::hashes::{change_hash, hashes, subject_hash};
use crate::delivery::Text;
use crate::identity::{Fingerprint, Role, Sameness};
use crate::provider::Providers;
use crate::time::Time;

/// How many deliveries of one resource, or with one key, are read for a request that has just arrived.
pub(super) const RECENT: usize = 64;

/// The recent past of some resources.
pub(super) struct Recent {
    pub deliveries: Vec<Fingerprint>,
    /// The resources that have more, each with the oldest modified time that was read, if any was left out.
    pub busy: HashMap<Text, Option<Time>>,
}

impl Recent {
    /// Whether one of the deliveries is older than all that was read of its resource.
    pub fn is_behind(&self, arrived: &[Fingerprint]) -> bool {
        arrived
            .iter()
            .any(|d| d.modified.is_some() && self.busy.get(&d.subject()).is_some_and(|from| d.modified < *from))
    }
}

impl Ledger {
    pub fn deliveries(&mut self, providers: &Providers, rows: impl Iterator<Item = i64>) -> Result<Vec<Fingerprint>> {
        let mut found = FoundRows::new(providers);
        found.add_rows(self, rows)?;
        Ok(found.into_vec())
    }

    /// Everything about these resources, in the order written.
    pub fn deliveries_about(&mut self, providers: &Providers, resources: &[String]) -> Result<Vec<Fingerprint>> {
        let mut found = FoundRows::new(providers);
        let resources = self.resources_typed(resources)?;
        found.add_subjects(self, resources.clone())?;
        let changes = found.rows.values().filter_map(change_hash);
        let hashes = changes.chain(resources.iter().map(|resource| subject_hash(resource))).collect();
        found.add_hashes(self, hashes)?;
        Ok(found.into_vec())
    }

    /// The stored deliveries that could be one of `given`, or bear on which change one is.
    pub fn relatives<'a>(
        &mut self,
        providers: &Providers,
        given: impl Iterator<Item = &'a Fingerprint> + Clone,
    ) -> Result<Vec<Fingerprint>> {
        let stored = self.database.next_id("deliveries")? as usize - 1;
        if stored <= 2 * given.clone().count() {
            return self.all_deliveries(providers);
        }
        let mut found = FoundRows::new(providers);
        found.add_hashes(self, given.clone().flat_map(hashes).collect())?;
        found.add_redefined(self, given.clone())?;
        // A record without its body finds its resource only through the others.
        let subjects = given.map(Fingerprint::subject).chain(found.rows.values().map(Fingerprint::subject)).collect();
        found.add_subjects(self, subjects)?;
        Ok(found.into_vec())
    }

    /// Every delivery of these subjects, also the batches that have an element of one.
    pub(super) fn deliveries_of_subjects(
        &mut self,
        providers: &Providers,
        subjects: &HashSet<Text>,
    ) -> Result<Vec<Fingerprint>> {
        let mut found = FoundRows::new(providers);
        found.add_subjects(self, subjects.iter().cloned().collect())?;
        let changes = found.rows.values().filter_map(change_hash);
        let hashes = changes.chain(subjects.iter().map(|subject| subject_hash(subject))).collect();
        found.add_hashes(self, hashes)?;
        Ok(found.into_vec())
    }

    /// As [`Ledger::relatives`], but no more than the newest deliveries of any resource.
    pub(super) fn recent_relatives(&mut self, providers: &Providers, arrived: &[Fingerprint]) -> Result<Recent> {
        let mut found = FoundRows::new(providers);
        let events = || arrived.iter().filter(|d| d.role == Role::Event);
        let same_change = select!(by hash "ORDER BY owner LIMIT 8");
        found.add(self, same_change, events().filter_map(change_hash).unique().map(|hash| cells![hash].into()))?;
        let subjects = events()
            .map(Fingerprint::subject)
            .chain(found.rows.values().map(Fingerprint::subject))
            .unique()
            .collect_vec();
        let sets = || subjects.iter().map(|subject| cells![subject.as_str(), RECENT as i64].into());
        let mut newest = FoundRows::new(providers);
        newest.add(
            self,
            select!("WHERE subject = ?1 AND modified IS NOT NULL ORDER BY modified DESC, id DESC LIMIT ?2"),
            sets(),
        )?;
        newest.add(self, select!("WHERE subject = ?1 AND modified IS NULL ORDER BY id DESC LIMIT ?2"), sets())?;

        let mut busy = HashMap::<Text, Option<Time>>::default();
        if newest.rows.len() >= RECENT {
            for ((subject, _), read) in newest.rows.values().into_group_map_by(|d| (d.subject(), d.modified.is_some()))
            {
                if read.len() >= RECENT {
                    let from = busy.entry(subject).or_default();
                    *from = read.iter().filter_map(|d| d.modified).min().max(*from);
                }
            }
            // A resend may be of a request from before the recent past.
            let resent = events().filter(|d| busy.contains_key(&d.subject())).filter_map(|d| d.signature.digest);
            found.add(self, select!(by hash "ORDER BY owner DESC LIMIT 8"), resent.map(|hash| cells![hash].into()))?;
        }
        found.rows.append(&mut newest.rows);
        Ok(Recent { deliveries: found.into_vec(), busy })
    }
}

/// Rows from several queries, each once.
struct FoundRows<'p> {
    reader: DeliveryReader<'p>,
    rows: BTreeMap<i64, Fingerprint>,
}

impl<'p> FoundRows<'p> {
    fn new(providers: &'p Providers) -> FoundRows<'p> {
        FoundRows { reader: DeliveryReader::new(providers), rows: BTreeMap::new() }
    }

    fn add<'c>(&mut self, ledger: &mut Ledger, sql: &str, mut sets: impl Iterator<Item = Vec<Cell<'c>>>) -> Result<()> {
        ledger.database.query_many(sql, &mut sets, &mut |row| {
            let d = self.reader.read(row)?;
            self.rows.insert(d.row.unwrap_or_default(), d);
            Ok(())
        })
    }

    fn add_subjects(&mut self, ledger: &mut Ledger, subjects: Vec<Text>) -> Result<()> {
        let sets = subjects.iter().unique().map(|subject| cells![subject.as_str()].into());
        self.add(ledger, select!("WHERE subject = ?1"), sets)
    }

    fn add_hashes(&mut self, ledger: &mut Ledger, hashes: Vec<u64>) -> Result<()> {
        // A batch is listed under a hash for each of its elements, and must not be read once for each.
        let rows = ledger.rows_listed(hashes.into_iter().unique())?;
        self.add_rows(ledger, rows.into_iter())
    }

    fn add_rows(&mut self, ledger: &mut Ledger, rows: impl Iterator<Item = i64>) -> Result<()> {
        let unread = rows.filter(|row| !self.rows.contains_key(row)).sorted_unstable().dedup();
        self.add(ledger, select!("WHERE id = ?1"), unread.map(|row| cells![row].into()))
    }

    /// Requests with no event id, which an earlier definition may have filed under another subject.
    fn add_redefined<'a>(&mut self, ledger: &mut Ledger, given: impl Iterator<Item = &'a Fingerprint>) -> Result<()> {
        let unnamed =
            given.filter(|d| matches!(d.sameness, Sameness::Request(_)) && d.resource.is_some()).collect_vec();
        self.add_subjects(ledger, unnamed.iter().map(|d| d.content_subject()).collect())?;
        let requests = unnamed.iter().filter_map(|d| Some(cells![d.at()?, &d.body_sha256()?[..]].into()));
        self.add(ledger, select!("WHERE sorted_at = ?1 AND body_sha256 = ?2"), requests)
    }

    fn into_vec(self) -> Vec<Fingerprint> {
        self.rows.into_values().collect()
    }
}
