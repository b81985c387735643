//! The ledger's memory of deliveries: their fingerprints, and their requests.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::{Itertools, izip};

use super::database::{Row, cells, damaged, word};
use super::delivery_row::{COLUMNS, DeliveryReader, own_cells, select, stored_elements};
use super::{Ledger, id_of};
use crate::decision::Operation;
use crate::delivery::Request;
use crate::identity::{Filter, Fingerprint, Flow, Role};
use crate::provider::Providers;
use crate::receiver::Receiver;
use crate::spool::{Bodies, Slot};
use crate::time::Time;

/// A little over an hour, in microseconds. Ledgers count their deliveries by it.
const PERIOD: i64 = 1 << 32;

/// What storing some deliveries added.
pub struct Added {
    deliveries: usize,
    /// By the number that each block had before, the one that it has in the ledger.
    blocks: HashMap<i64, i64>,
}

struct NextIds {
    row: i64,
    block: i64,
    origin: i64,
}

impl Ledger {
    pub fn all_deliveries(&mut self, providers: &Providers) -> Result<Vec<Fingerprint>> {
        let mut reader = DeliveryReader::new(providers);
        self.database.all(select!("ORDER BY id"), &[], |row| reader.read(row))
    }

    /// The delivery that an operation sends, or the element of one.
    pub fn delivery_of(&mut self, operation: &Operation, providers: &Providers) -> Result<Fingerprint> {
        let found = self.deliveries(providers, [operation.delivery.row].into_iter())?;
        let mut changes = found.into_iter().flat_map(Fingerprint::into_elements);
        changes.find(|d| id_of(d) == operation.delivery).ok_or_else(damaged)
    }

    /// Keeps the operations whose delivery the filter selects.
    pub fn retain_selected(
        &mut self,
        operations: &mut Vec<Operation>,
        filter: &Filter,
        providers: &Providers,
    ) -> Result<()> {
        if !filter.is_empty() {
            let deliveries = self.deliveries(providers, operations.iter().map(|operation| operation.delivery.row))?;
            let changes = deliveries.into_iter().flat_map(Fingerprint::into_elements);
            let selected: HashSet<_> = changes.filter(|d| filter.selects(d)).map(|d| id_of(&d)).collect();
            operations.retain(|operation| selected.contains(&operation.delivery));
        }
        Ok(())
    }

    pub fn next_delivery_row(&mut self) -> Result<i64> {
        self.database.next_id("deliveries")
    }

    pub fn latest_arrival(&mut self) -> Result<Time> {
        Ok(self.database.one("SELECT max(sorted_at) FROM deliveries", &[])?.unwrap_or_default())
    }

    /// Which providers and topics the stored deliveries show to have gone where.
    pub fn flows(&mut self) -> Result<Vec<Flow>> {
        let sql = "SELECT DISTINCT provider, topic, receiver, witness FROM origins WHERE role = ?1";
        self.database.all(sql, &cells![word(Role::Event)], |row| {
            let (provider, topic) = (row.next()?, row.next()?);
            Ok(Flow { provider, topic, receiver: Receiver::stored(row.next()?), witness: row.word()? })
        })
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

    /// Stores the deliveries that are new or improved. `packed` gives the block that such a delivery's slot names,
    /// and the slot is changed to the ledger's.
    pub fn store(
        &mut self,
        deliveries: &mut [Fingerprint],
        mut packed: impl FnMut(i64) -> Result<Vec<u8>>,
    ) -> Result<Added> {
        self.ensure_in_service()?;
        let NextIds { row: first_row, block: first_block, origin: first_origin } = self.next_ids()?;
        let (mut next_row, mut blocks, mut written) = (first_row, HashMap::default(), Vec::new());
        for d in deliveries.iter_mut().filter(|d| d.row.is_none() || d.improved) {
            if let Some(slot) = d.slot.as_mut().filter(|slot| slot.is_in_spool()) {
                let next = first_block + blocks.len() as i64;
                let block = *blocks.entry(slot.block).or_insert(next);
                if block == next {
                    self.database.insert("blocks", 2, &cells![block, &packed(slot.block)?[..]])?;
                }
                slot.block = block;
            }
            match d.row {
                Some(row) => self.remove_delivery(row, d)?,
                None => (d.row, next_row) = (Some(next_row), next_row + 1),
            }
            written.push(&*d);
        }
        if first_row == 1 && !written.is_empty() {
            self.begin_hashes()?;
        }
        self.add_deliveries(&written, first_origin)?;
        Ok(Added { deliveries: (next_row - first_row) as usize, blocks })
    }

    /// As [`Ledger::store`], for requests in the spool that the ledger has borrowed. Returns how many were new.
    pub fn store_spooled(&mut self, deliveries: &mut [Fingerprint]) -> Result<usize> {
        let spool = self.spool.clone().unwrap_or_default();
        let added = self.store(deliveries, |block| Ok(spool.packed(block)?))?;
        self.known.spooled_blocks.extend(added.blocks.into_iter().map(|(spooled, stored)| (stored, spooled)));
        Ok(added.deliveries)
    }

    fn next_ids(&mut self) -> Result<NextIds> {
        let sql =
            "SELECT (SELECT max(id) FROM deliveries), (SELECT max(id) FROM blocks), (SELECT max(origin) FROM origins)";
        let after = |row: &mut Row| anyhow::Ok(row.next::<Option<i64>>()?.unwrap_or_default() + 1);
        let read = |row: &mut Row| Ok(NextIds { row: after(row)?, block: after(row)?, origin: after(row)? });
        self.database.all(sql, &[], read)?.pop().ok_or_else(damaged)
    }

    fn remove_delivery(&mut self, row: i64, improved: &Fingerprint) -> Result<()> {
        // The keys of a pruned delivery could not be worked out again.
        if improved.slot.is_some() || !improved.body.is_whole() {
            self.forget_keys(row)?;
        }
        let uncount = "UPDATE periods SET deliveries = deliveries - 1 WHERE start =
            (SELECT max(start) FROM periods WHERE start <= (SELECT sorted_at FROM deliveries WHERE id = ?1))";
        self.database.run(uncount, &cells![row])?;
        self.remove_hashes(row, improved)?;
        self.database.run("DELETE FROM deliveries WHERE id = ?1", &cells![row])
    }

    fn add_deliveries(&mut self, deliveries: &[&Fingerprint], first_origin: i64) -> Result<()> {
        let (origins, now) = (self.store_origins(deliveries, first_origin)?, Time::now());
        for (deliveries, origins) in deliveries.chunks(256).zip(origins.chunks(256)) {
            let subjects = deliveries.iter().map(|d| d.subject()).collect_vec();
            let elements = deliveries.iter().map(|d| stored_elements(d)).collect_vec();
            let rows = izip!(deliveries, origins, &subjects, &elements)
                .map(|(d, origin, subject, elements)| own_cells(d, *origin, subject, elements.as_deref(), now));
            self.database.insert("deliveries", COLUMNS, rows.collect_vec().as_flattened())?;
        }
        self.add_hashes(deliveries)?;
        let count = "INSERT INTO periods VALUES (?1, ?2) ON CONFLICT (start) DO UPDATE SET deliveries = periods.deliveries + ?2";
        let mut periods = deliveries.iter().map(|d| period(d.order)).dedup_with_count();
        periods.try_for_each(|(added, start)| self.database.run(count, &cells![start, added as u64]))
    }
}

fn period(time: Time) -> Time {
    Time(time.0 - time.0.rem_euclid(PERIOD))
}

impl Bodies for Ledger {
    fn request(&mut self, slot: Option<Slot>) -> Result<Option<Request>> {
        let Some(slot) = slot else { return Ok(None) };
        let spooled = if slot.is_in_spool() { Some(&slot.block) } else { self.known.spooled_blocks.get(&slot.block) };
        self.known.blocks.request(slot, || match (&self.spool, spooled) {
            (Some(spool), Some(block)) => Ok(Some(spool.packed(*block)?)),
            _ => self.database.one("SELECT requests FROM blocks WHERE id = ?1", &cells![slot.block]),
        })
    }
}
