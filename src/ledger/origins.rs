//! The rows of what deliveries have in common.
//!
//! A listener stores a few deliveries at a time, for months. They share their origins all the same, or each question
//! about who sent what would read a row for every delivery.

use anyhow::Result;
use itertools::Itertools;

use super::Ledger;
use super::database::{Cell, cells};
use super::delivery_row::origin_cells;
use crate::identity::Fingerprint;

/// A listener forgets its origins when it has so many, and writes them again as they come.
const REMEMBERED: usize = 10_000;

impl Ledger {
    /// The origin of each delivery. Those that are new are stored, with numbers from `next` on.
    pub(super) fn store_origins(&mut self, deliveries: &[&Fingerprint], mut next: i64) -> Result<Vec<i64>> {
        if self.known.origins.len() > REMEMBERED {
            self.known.origins.clear();
        }
        let (mut origins, mut last) = (Vec::with_capacity(deliveries.len()), None);
        for d in deliveries {
            if d.is_batch() {
                // No delivery points at these. They let the origins alone show every topic that a receiver got.
                for topic in d.elements.iter().map(|element| element.topic.as_deref()).unique() {
                    self.store_origin(&origin_cells(d, topic), &mut next)?;
                }
            }
            let shared = origin_cells(d, d.topic.as_deref());
            // Most are like the one before, and comparing is quicker than looking up.
            if let Some((cells, origin)) = &last
                && *cells == shared
            {
                origins.push(*origin);
                continue;
            }
            let origin = self.store_origin(&shared, &mut next)?;
            origins.push(origin);
            last = Some((shared, origin));
        }
        Ok(origins)
    }

    /// The number of the origin with these cells. A new one takes `next`.
    fn store_origin(&mut self, shared: &[Cell], next: &mut i64) -> Result<i64> {
        let origin = *self.known.origins.entry(postcard::to_stdvec(shared)?).or_insert(*next);
        if origin == *next {
            let row = [&cells![origin][..], shared].concat();
            self.database.insert("origins", row.len(), &row)?;
            *next += 1;
        }
        Ok(origin)
    }
}
