//! The rows of what deliveries have in common.
//!
//! A listener stores a few deliveries at a time, for months. They share their origins all the same, or each question
//! about who sent what would read a row for every delivery.

use anyhow::Result;

use super::Ledger;
use super::database::cells;
use super::delivery_row::origin_cells;
use crate::identity::Fingerprint;

/// A listener forgets its origins when it has so many, and writes them again as they come.
const REMEMBERED: usize = 10_000;

impl Ledger {
    /// The origin of each delivery. Those that are new are stored, with numbers from `next` on.
    pub(super) fn store_origins(&mut self, deliveries: &[&Fingerprint], mut next: i64) -> Result<Vec<i64>> {
        let known = &mut self.known.origins;
        if known.len() > REMEMBERED {
            known.clear();
        }
        let (mut origins, mut last) = (Vec::with_capacity(deliveries.len()), None);
        for d in deliveries {
            let shared = origin_cells(d);
            // Most are like the one before, and comparing is quicker than looking up.
            if let Some((cells, origin)) = &last
                && *cells == shared
            {
                origins.push(*origin);
                continue;
            }
            let origin = *known.entry(postcard::to_stdvec(&shared)?).or_insert(next);
            if origin == next {
                let row = [&cells![origin][..], &shared].concat();
                self.database.insert("origins", row.len(), &row)?;
                next += 1;
            }
            origins.push(origin);
            last = Some((shared, origin));
        }
        Ok(origins)
    }
}
