//! The ledger's memory of deliveries: their fingerprints, and their requests.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::database::{Cell, cells, damaged, word};
use super::delivery_row::{COLUMNS, Reader, change_hash, origin_cells, own_cells};
use super::{Ledger, Operation};
use crate::delivery::{Request, Text, Witness};
use crate::identity::{Filter, Fingerprint, Flow, Role, Sameness};
use crate::provider::Providers;
use crate::receiver::Receiver;
use crate::shelf::{Bodies, Slot};
use crate::time::Time;

/// A little over an hour, in microseconds. Ledgers count their deliveries by it.
const PERIOD: i64 = 1 << 32;
/// How much of a resource's past `listen` consults, so that a busy resource costs no more.
const RECENT: usize = 64;

macro_rules! select {
    (by hash $rest:literal) => {
        select!("JOIN hashes ON owner = id WHERE hash = ?1 ", $rest)
    };
    ($($rest:literal),+) => {
        concat!("SELECT d.*, o.* FROM deliveries d JOIN origins o ON o.origin = d.origin ", $($rest),+)
    };
}

impl Ledger {
    pub fn all_deliveries(&mut self, providers: &Providers) -> Result<Vec<Fingerprint>> {
        let mut reader = Reader::new(providers);
        self.database.all(select!("ORDER BY id"), &[], |row| reader.read(row))
    }

    pub fn deliveries(&mut self, providers: &Providers, rows: impl Iterator<Item = i64>) -> Result<Vec<Fingerprint>> {
        let mut found = Found::new(providers);
        found.add(self, select!("WHERE id = ?1"), rows.map(|row| cells![row].into()))?;
        Ok(found.into_vec())
    }

    pub fn delivery_of(&mut self, operation: &Operation, providers: &Providers) -> Result<Fingerprint> {
        let (mut reader, row) = (Reader::new(providers), cells![operation.entry.delivery]);
        self.database.all(select!("WHERE id = ?1"), &row, |row| reader.read(row))?.pop().ok_or_else(damaged)
    }

    /// Keeps the operations whose delivery the filter selects.
    pub fn retain_selected(
        &mut self,
        operations: &mut Vec<Operation>,
        filter: &Filter,
        providers: &Providers,
    ) -> Result<()> {
        if !filter.is_empty() {
            let deliveries = self.deliveries(providers, operations.iter().map(|operation| operation.entry.delivery))?;
            let selected: HashSet<_> = deliveries.iter().filter(|d| filter.selects(d)).map(|d| d.row).collect();
            operations.retain(|operation| selected.contains(&Some(operation.entry.delivery)));
        }
        Ok(())
    }

    pub fn next_delivery_row(&mut self) -> Result<i64> {
        self.database.next_id("deliveries")
    }

    pub fn latest_arrival(&mut self) -> Result<Time> {
        Ok(self.database.one("SELECT max(sorted_at) FROM deliveries", &[])?.unwrap_or_default())
    }

    /// Where the deliveries went that did not come through `listen`.
    pub fn captured_receivers(&mut self) -> Result<Vec<Receiver>> {
        let sql = "SELECT DISTINCT receiver FROM origins WHERE witness <> ?1";
        self.database.all(sql, &cells![word(Witness::Listener)], |row| Ok(Receiver::stored(row.next()?)))
    }

    /// Which providers and topics the stored deliveries show to have gone where.
    pub fn flows(&mut self) -> Result<Vec<Flow>> {
        let sql = "SELECT DISTINCT provider, topic, receiver, witness FROM origins WHERE role = ?1";
        self.database.all(sql, &cells![word(Role::Event)], |row| {
            let (provider, topic) = (row.next()?, row.next()?);
            Ok(Flow { provider, topic, receiver: Receiver::stored(row.next()?), witness: row.word()? })
        })
    }

    /// Everything about these resources, in the order written.
    pub fn deliveries_about(&mut self, providers: &Providers, resources: &[String]) -> Result<Vec<Fingerprint>> {
        let mut found = Found::new(providers);
        let resources = self.resources_typed(resources)?;
        found.add_subjects(self, resources)?;
        let changes = found.rows.values().filter_map(change_hash).collect_vec();
        found.add_hashes(self, changes)?;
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
        let mut found = Found::new(providers);
        found.add_hashes(self, given.clone().flat_map(hashes).collect())?;
        // A record without its body finds its resource only through the others.
        let subjects = given.map(Fingerprint::subject).chain(found.rows.values().map(Fingerprint::subject)).collect();
        found.add_subjects(self, subjects)?;
        Ok(found.into_vec())
    }

    /// As much of the past as deciding on requests that have just arrived takes.
    pub fn recent_relatives(&mut self, providers: &Providers, arrived: &[Fingerprint]) -> Result<Vec<Fingerprint>> {
        let mut found = Found::new(providers);
        let events = || arrived.iter().filter(|d| d.role == Role::Event);
        let same_change = select!(by hash "ORDER BY owner LIMIT 8");
        found.add(self, same_change, events().filter_map(change_hash).unique().map(|hash| cells![hash].into()))?;
        let unnamed = || events().filter(|d| !matches!(d.sameness, Sameness::Event(_)));
        let subjects = unnamed().map(|d| (d.subject(), d.modified)).unique().collect_vec();
        let timed =
            || subjects.iter().filter_map(|(subject, modified)| Some(cells![subject.as_str(), (*modified)?].into()));
        static QUERIES: LazyLock<[String; 3]> = LazyLock::new(|| {
            [
                "modified <= ?2 ORDER BY modified DESC, id DESC",
                "modified > ?2 ORDER BY modified, id",
                "modified IS NULL ORDER BY id DESC",
            ]
            .map(|rest| format!("{} AND {rest} LIMIT {RECENT}", select!("WHERE subject = ?1")))
        });
        found.add(self, &QUERIES[0], timed())?;
        found.add(self, &QUERIES[1], timed())?;
        let untimed =
            || subjects.iter().filter(|(_, modified)| modified.is_none()).map(|(subject, _)| subject.as_str());
        found.add(self, &QUERIES[2], untimed().map(|subject| cells![subject].into()))?;
        found.add(self, &QUERIES[0], untimed().map(|subject| cells![subject, i64::MAX].into()))?;
        // A resend may be of a request from before the recent past.
        if found.rows.len() >= RECENT {
            let identical = select!(by hash "ORDER BY owner DESC LIMIT 8");
            found.add(self, identical, unnamed().filter_map(|d| Some(cells![d.signature.digest?].into())))?;
        }
        Ok(found.into_vec())
    }

    /// Numbers some of the stored deliveries, which are in order, as they stand among all.
    pub fn number(&mut self, deliveries: &mut [Fingerprint]) -> Result<()> {
        let before = "SELECT CAST(coalesce(sum(deliveries), 0) AS BIGINT) FROM periods WHERE start < ?1";
        let between = "SELECT count(*) FROM deliveries WHERE sorted_at >= ?1 AND sorted_at < ?2";
        let tied = "SELECT count(*) FROM deliveries WHERE sorted_at = ?1 AND id > ?2 AND id <= ?3";
        let (mut time, mut earlier, mut row, mut ties) = (Time(i64::MIN), 0, 0, 0);
        for d in deliveries {
            if period(d.order) > time {
                time = period(d.order);
                (earlier, row, ties) = (self.database.one::<u32>(before, &cells![time])?.unwrap_or_default(), 0, 0);
            }
            if d.order != time {
                earlier += self.database.one::<u32>(between, &cells![time, d.order])?.unwrap_or_default();
                (time, row, ties) = (d.order, 0, 0);
            }
            ties += self.database.one::<u32>(tied, &cells![time, row, d.row])?.unwrap_or_default();
            row = d.row.unwrap_or_default();
            d.n = earlier + ties;
        }
        Ok(())
    }

    /// Stores the deliveries that are new or improved, and returns how many were new. `packed`
    /// gives the block that such a delivery's slot names, and the slot is changed to the ledger's.
    pub fn store(
        &mut self,
        deliveries: &mut [Fingerprint],
        mut packed: impl FnMut(i64) -> Result<Vec<u8>>,
    ) -> Result<usize> {
        self.ensure_in_service()?;
        let (first_row, first_block) = (self.database.next_id("deliveries")?, self.database.next_id("blocks")?);
        let (mut next_row, mut blocks, mut written) = (first_row, HashMap::default(), Vec::new());
        for d in deliveries.iter_mut().filter(|d| d.row.is_none() || d.improved) {
            if let Some(slot) = d.slot.as_mut().filter(|slot| slot.is_on_shelf()) {
                let next = first_block + blocks.len() as i64;
                let block = *blocks.entry(slot.block).or_insert(next);
                if block == next {
                    self.database
                        .run("INSERT INTO blocks VALUES (?1, ?2)", &cells![block, &packed(slot.block)?[..]])?;
                }
                slot.block = block;
            }
            match d.row {
                Some(row) => self.remove_delivery(row)?,
                None => (d.row, next_row) = (Some(next_row), next_row + 1),
            }
            written.push(&*d);
        }
        self.add_deliveries(&written)?;
        Ok((next_row - first_row) as usize)
    }

    fn remove_delivery(&mut self, row: i64) -> Result<()> {
        let uncount = "UPDATE periods SET deliveries = deliveries - 1 WHERE start =
            (SELECT max(start) FROM periods WHERE start <= (SELECT sorted_at FROM deliveries WHERE id = ?1))";
        self.database.run(uncount, &cells![row])?;
        let unlist = "DELETE FROM hashes WHERE owner = ?1 AND hash IN
            (SELECT signature_hash FROM deliveries WHERE id = ?1 UNION SELECT change_hash FROM deliveries WHERE id = ?1)";
        self.database.run(unlist, &cells![row])?;
        self.database.run("DELETE FROM deliveries WHERE id = ?1", &cells![row])
    }

    fn add_deliveries(&mut self, deliveries: &[&Fingerprint]) -> Result<()> {
        let first_origin = self.database.one::<i64>("SELECT max(origin) FROM origins", &[])?.unwrap_or_default() + 1;
        let (mut origins, now) = (HashMap::default(), Time::now());
        let (mut origin, mut last) = (0, None);
        for deliveries in deliveries.chunks(256) {
            let subjects = deliveries.iter().map(|d| d.subject()).collect_vec();
            let mut rows = Vec::with_capacity(deliveries.len() * COLUMNS);
            for (d, subject) in deliveries.iter().zip(&subjects) {
                let next = first_origin + origins.len() as i64;
                let shared = origin_cells(d);
                // Most are like the one before, and comparing is quicker than hashing.
                if last.as_ref().is_none_or(|last| *last != shared) {
                    (origin, last) = (*origins.entry(shared).or_insert(next), Some(shared));
                }
                if origin == next {
                    let row = [&cells![origin][..], &shared].concat();
                    self.database.insert("origins", row.len(), &row)?;
                }
                rows.extend(own_cells(d, origin, subject, now));
            }
            self.database.insert("deliveries", COLUMNS, &rows)?;
        }
        let listed = deliveries.iter().flat_map(|d| hashes(d).map(|hash| (hash.cast_signed(), d.row)));
        let listed = listed.sorted_unstable().dedup().flat_map(|(hash, row)| cells![hash, row]).collect_vec();
        self.database.insert("hashes", 2, &listed)?;
        let count = "INSERT INTO periods VALUES (?1, ?2) ON CONFLICT (start) DO UPDATE SET deliveries = periods.deliveries + ?2";
        let mut periods = deliveries.iter().map(|d| period(d.order)).dedup_with_count();
        periods.try_for_each(|(added, start)| self.database.run(count, &cells![start, added as u64]))
    }
}

fn hashes(d: &Fingerprint) -> impl Iterator<Item = u64> {
    d.signature.digest.into_iter().chain(change_hash(d))
}

fn period(time: Time) -> Time {
    Time(time.0 - time.0.rem_euclid(PERIOD))
}

impl Bodies for Ledger {
    fn request(&mut self, slot: Option<Slot>) -> Result<Option<Request>> {
        let Some(slot) = slot else { return Ok(None) };
        self.cache.request(slot, || self.database.one("SELECT requests FROM blocks WHERE id = ?1", &cells![slot.block]))
    }
}

/// Rows from several queries, each once.
struct Found<'p> {
    reader: Reader<'p>,
    rows: BTreeMap<i64, Fingerprint>,
}

impl<'p> Found<'p> {
    fn new(providers: &'p Providers) -> Found<'p> {
        Found { reader: Reader::new(providers), rows: BTreeMap::new() }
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
        let sets = hashes.into_iter().unique().map(|hash| cells![hash].into());
        self.add(ledger, select!(by hash ""), sets)
    }

    fn into_vec(self) -> Vec<Fingerprint> {
        self.rows.into_values().collect()
    }
}
