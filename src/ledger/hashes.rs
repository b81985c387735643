//! Lists deliveries under the hashes of their signatures, changes, paid orders and occasions, by which their
//! relatives are found.
//!
//! Hashes are random, so each one that is added to a large table changes a page of its own. A listener would write
//! more such pages than all others together. So new hashes gather in a small table, and move on together.

use anyhow::Result;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Ledger;
use super::database::cells;
use crate::identity::Fingerprint;

/// After so many deliveries the small table is emptied. It has a few pages by then.
const GATHERED: i64 = 1024;

/// A ledger that has listed paid orders and occasions from the start has its first delivery under this hash. In any
/// other, only a scan finds them all.
pub const LISTS_ARE_COMPLETE: u64 = 1;

/// What a delivery is listed under.
fn listings(d: &Fingerprint) -> impl Iterator<Item = u64> {
    let occasions = d.occasions().iter().map(|occasion| occasion.id);
    hashes(d).chain(d.paid_orders().map(|order| order_hash(order))).chain(occasions)
}

/// What a delivery has in common with its relatives.
pub fn hashes(d: &Fingerprint) -> impl Iterator<Item = u64> {
    let batch = if d.elements.is_empty() { Vec::new() } else { d.clone().into_elements().into_vec() };
    let subjects = batch.into_iter().map(|element| subject_hash(&element.subject()));
    d.signature.digest.into_iter().chain(change_hash(d)).chain(subjects)
}

pub fn change_hash(d: &Fingerprint) -> Option<u64> {
    d.sameness.id()
}

pub fn subject_hash(subject: &str) -> u64 {
    xxh3_64_with_seed(subject.as_bytes(), 1)
}

pub fn order_hash(order: &str) -> u64 {
    xxh3_64_with_seed(order.as_bytes(), 2)
}

impl Ledger {
    /// Call it as the ledger stores its first delivery.
    pub(super) fn begin_hashes(&mut self) -> Result<()> {
        self.database.insert("hashes", 2, &cells![LISTS_ARE_COMPLETE, 1i64])
    }

    /// The rows that are listed under these hashes.
    pub(super) fn rows_listed(&mut self, hashes: impl Iterator<Item = u64>) -> Result<Vec<i64>> {
        let sql = "SELECT owner FROM hashes WHERE hash = ?1 UNION ALL SELECT owner FROM recent_hashes WHERE hash = ?1";
        let (mut rows, mut sets) = (Vec::new(), hashes.map(|hash| cells![hash].into()));
        self.database.query_many(sql, &mut sets, &mut |row| row.next().map(|id| rows.push(id)))?;
        Ok(rows)
    }

    pub(super) fn add_hashes(&mut self, deliveries: &[&Fingerprint]) -> Result<()> {
        let listed = deliveries.iter().flat_map(|d| listings(d).map(|hash| (hash.cast_signed(), d.row)));
        let listed = listed.sorted_unstable().dedup().flat_map(|(hash, row)| cells![hash, row]).collect_vec();
        if !deliveries.iter().filter_map(|d| d.row).any(|row| row % GATHERED == 0) {
            return self.database.insert("recent_hashes", 2, &listed);
        }
        self.database.run("INSERT INTO hashes SELECT * FROM recent_hashes", &[])?;
        self.database.run("DELETE FROM recent_hashes", &[])?;
        self.database.insert("hashes", 2, &listed)
    }

    /// Takes a stored delivery off the lists, before `improved` replaces it.
    pub(super) fn remove_hashes(&mut self, row: i64, improved: &Fingerprint) -> Result<()> {
        for table in ["hashes", "recent_hashes"] {
            let stored = format!(
                "DELETE FROM {table} WHERE owner = ?1 AND hash IN (SELECT signature_hash FROM deliveries WHERE id = ?1
                    UNION SELECT change_hash FROM deliveries WHERE id = ?1)"
            );
            self.database.run(&stored, &cells![row])?;
            let one = format!("DELETE FROM {table} WHERE owner = ?1 AND hash = ?2");
            listings(improved).try_for_each(|hash| self.database.run(&one, &cells![row, hash]))?;
        }
        Ok(())
    }
}
