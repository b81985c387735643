//! Finds the deliveries of other resources that a finding about some resources can rest on.

use anyhow::Result;
use foldhash::HashSet;
use itertools::Itertools;

use super::Ledger;
use super::database::{Row, cells, word};
use super::delivery_row::read_elements;
use super::hashes::{ORDERS_ARE_LISTED, order_hash};
use crate::delivery::{Fidelity, Text, Witness};
use crate::identity::{Fingerprint, Role};
use crate::provider::{Providers, Verdict};

impl Ledger {
    /// As [`Ledger::deliveries_about`], and with them the other payments for their orders, and a live event of each
    /// receiver that got one of them as a test event.
    pub fn deliveries_bearing_on(&mut self, providers: &Providers, resources: &[String]) -> Result<Vec<Fingerprint>> {
        let mut found = self.deliveries_about(providers, resources)?;
        let orders: HashSet<Text> = found.iter().flat_map(Fingerprint::paid_orders).cloned().collect();
        let mut rows = self.rows_paying(&orders)?;
        for test in found.iter().filter(|d| d.test).unique_by(|d| (&d.provider.name, &d.receiver)) {
            rows.extend(self.live_row_beside(test)?);
        }
        let known: HashSet<i64> = found.iter().filter_map(|d| d.row).collect();
        let others = self.deliveries(providers, rows.into_iter().filter(|row| !known.contains(row)))?;
        // Which copy of a change counts depends on the rest of its resource.
        let subjects = others.iter().flat_map(Fingerprint::each_element).map(|d| d.subject()).collect();
        found.extend(self.deliveries_of_subjects(providers, &subjects)?);
        found.sort_by_key(|d| d.row);
        found.dedup_by_key(|d| d.row);
        Ok(found)
    }

    /// The rows of the deliveries that have a payment for one of these orders.
    fn rows_paying(&mut self, orders: &HashSet<Text>) -> Result<Vec<i64>> {
        if orders.is_empty() {
            return Ok(Vec::new());
        }
        if !self.rows_listed([ORDERS_ARE_LISTED].into_iter())?.is_empty() {
            return self.rows_listed(orders.iter().map(|order| order_hash(order)));
        }
        let mut rows = Vec::new();
        let sql = "SELECT id, payment_order, elements FROM deliveries
            WHERE payment_order IS NOT NULL OR elements IS NOT NULL";
        self.database.query(sql, &[], &mut |row| {
            let (id, own) = (row.next::<i64>()?, row.next::<Option<Text>>()?);
            let elements = read_elements(row.optional_text()?)?;
            let of_elements = elements.iter().filter_map(|element| Some(&element.payment.as_ref()?.order));
            if own.iter().chain(of_elements).any(|order| orders.contains(order)) {
                rows.push(id);
            }
            Ok(())
        })?;
        Ok(rows)
    }

    /// The row of a live event that arrived, whole, where this test event did.
    fn live_row_beside(&mut self, test: &Fingerprint) -> Result<Option<i64>> {
        let sql = "SELECT origin, body, witness FROM origins
            WHERE provider = ?1 AND receiver = ?2 AND test = ?3 AND role = ?4 AND signature <> ?5 ORDER BY origin";
        let (provider, receiver) = (test.provider.name.as_str(), test.receiver.as_str());
        let read = |row: &mut Row| {
            let (origin, body, witness): (i64, Fidelity, Witness) = (row.next()?, row.word()?, row.word()?);
            Ok(if body.is_whole() && !witness.is_listed() { Some(origin) } else { None })
        };
        let wanted = cells![provider, receiver, false, word(Role::Event), word(Verdict::Invalid)];
        for origin in self.database.all(sql, &wanted, read)?.into_iter().flatten() {
            let row = self.database.one("SELECT id FROM deliveries WHERE origin = ?1 LIMIT 1", &cells![origin])?;
            if row.is_some() {
                return Ok(row);
            }
        }
        Ok(None)
    }
}
