//! Finds the deliveries of other resources that a finding about some resources can rest on.

use anyhow::Result;
use foldhash::HashSet;
use itertools::Itertools;

use super::Ledger;
use super::database::{Row, cells, word};
use super::delivery_row::{DeliveryReader, read_elements, select};
use super::hashes::{LISTS_ARE_COMPLETE, order_hash};
use crate::delivery::{Fidelity, Text, Witness};
use crate::identity::{Details, Fingerprint, Role};
use crate::provider::{Providers, Verdict};
use crate::receiver::bare_source;
use crate::time::MINUTE;

/// How many of a webhook's deliveries are read on each side of one that failed. It is switched off long before.
const LONGEST_RUN: i64 = 128;

impl Ledger {
    /// As [`Ledger::deliveries_about`], and with them:
    ///
    /// - the other payments for their orders;
    /// - the other events that tell of the same occasion, such as a checkout's invoice;
    /// - the deliveries around them that have the same delivery id;
    /// - for a test event, a live one that its receiver got;
    /// - for an invalid signature, a valid one of its sender;
    /// - for a failure, the failures in a row that it is one of, since those can switch a webhook off.
    pub fn deliveries_bearing_on(&mut self, providers: &Providers, resources: &[String]) -> Result<Vec<Fingerprint>> {
        let mut found = self.deliveries_about(providers, resources)?;
        let mut others = self.resources_linked_to(providers, &found)?;
        let mut rows = Vec::new();
        for test in found.iter().filter(|d| d.test).unique_by(|d| (&d.provider.name, &d.receiver)) {
            rows.extend(self.live_row_beside(test)?);
        }
        for invalid in found.iter().filter(|d| d.signature.verdict == Verdict::Invalid).unique_by(|d| d.sender()) {
            rows.extend(self.valid_row_beside(invalid)?);
        }
        others.extend(self.deliveries(providers, rows.into_iter())?);
        let mut in_a_run = HashSet::default();
        for failed in found.iter().filter(|d| counts_against_webhook(d)) {
            if in_a_run.insert(failed.row) {
                let run = self.run_around(providers, failed)?;
                in_a_run.extend(run.iter().map(|d| d.row));
                others.extend(run);
            }
        }
        found.extend(others);
        found.sort_by_key(|d| d.row);
        found.dedup_by_key(|d| d.row);
        Ok(found)
    }

    /// The deliveries that share an order, an occasion or a delivery id with these. Which copy of a change counts
    /// depends on the rest of its resource, so that comes too.
    fn resources_linked_to(&mut self, providers: &Providers, found: &[Fingerprint]) -> Result<Vec<Fingerprint>> {
        let mut rows = self.rows_paying(&found.iter().flat_map(Fingerprint::paid_orders).cloned().collect())?;
        rows.extend(self.rows_sharing_an_occasion(found)?);
        rows.extend(self.rows_sharing_a_delivery_id(found)?);
        let known: HashSet<i64> = found.iter().filter_map(|d| d.row).collect();
        let linked = self.deliveries(providers, rows.into_iter().filter(|row| !known.contains(row)))?;
        let subjects = linked.iter().flat_map(Fingerprint::each_element).map(|d| d.subject()).collect();
        self.deliveries_of_subjects(providers, &subjects)
    }

    fn has_complete_lists(&mut self) -> Result<bool> {
        Ok(!self.rows_listed([LISTS_ARE_COMPLETE].into_iter())?.is_empty())
    }

    /// The rows of the deliveries that may tell of an occasion that one of these tells of.
    fn rows_sharing_an_occasion(&mut self, found: &[Fingerprint]) -> Result<Vec<i64>> {
        let mut telling = found.iter().filter(|d| !d.provider.details.occasions.is_empty()).cloned().collect_vec();
        Details::recall_all(&mut telling, self)?;
        telling.retain(|d| !d.occasions().is_empty());
        if telling.is_empty() {
            return Ok(Vec::new());
        }
        if self.has_complete_lists()? {
            let occasions = telling.iter().flat_map(Fingerprint::occasions);
            return self.rows_listed(occasions.map(|occasion| occasion.id).unique());
        }
        let sql = "SELECT id FROM deliveries WHERE origin IN (SELECT origin FROM origins WHERE provider = ?1)";
        let mut rows = Vec::new();
        for provider in telling.iter().map(|d| d.provider.name.as_str()).unique() {
            rows.extend(self.database.all(sql, &cells![provider], |row| row.next::<i64>())?);
        }
        Ok(rows)
    }

    /// The rows that have the delivery id of one of these, and came within a minute of it. A sender that repeats ids
    /// makes them from the time, as WooCommerce does from the second.
    fn rows_sharing_a_delivery_id(&mut self, found: &[Fingerprint]) -> Result<Vec<i64>> {
        let ids: HashSet<&Text> = found.iter().filter_map(|d| d.delivery.as_ref()).collect();
        let times = found.iter().filter(|d| d.delivery.is_some()).map(|d| d.order).sorted_unstable();
        let periods = times.map(|time| (time.minus(MINUTE), time.plus(MINUTE)));
        let periods = periods.coalesce(|a, b| if b.0 <= a.1 { Ok((a.0, b.1)) } else { Err((a, b)) });
        let sql = "SELECT id, delivery FROM deliveries WHERE sorted_at >= ?1 AND sorted_at <= ?2";
        let mut rows = Vec::new();
        self.database.query_many(sql, &mut periods.map(|(start, end)| cells![start, end].into()), &mut |row| {
            let (number, id) = (row.next::<i64>()?, row.next::<Option<Text>>()?);
            if id.is_some_and(|id| ids.contains(&id)) {
                rows.push(number);
            }
            Ok(())
        })?;
        Ok(rows)
    }

    /// The rows of the deliveries that have a payment for one of these orders.
    fn rows_paying(&mut self, orders: &HashSet<Text>) -> Result<Vec<i64>> {
        if orders.is_empty() {
            return Ok(Vec::new());
        }
        if self.has_complete_lists()? {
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
        let origins = self.database.all(sql, &wanted, read)?;
        self.row_from(origins.into_iter().flatten())
    }

    /// The row of a delivery with a valid signature, from the sender of this one.
    fn valid_row_beside(&mut self, invalid: &Fingerprint) -> Result<Option<i64>> {
        let sql = "SELECT origin, source, registration FROM origins
            WHERE provider = ?1 AND receiver = ?2 AND signature = ?3 ORDER BY origin";
        let sender = invalid.sender();
        let read = |row: &mut Row| {
            let (origin, source, registration): (i64, Option<Text>, Option<Text>) =
                (row.next()?, row.next()?, row.next()?);
            let is_same = registration.as_deref() == sender.registration
                && (sender.source.is_none() || source.as_deref().map(bare_source) == sender.source);
            Ok(if is_same { Some(origin) } else { None })
        };
        let wanted = cells![sender.provider, sender.receiver.as_str(), word(Verdict::Valid)];
        let origins = self.database.all(sql, &wanted, read)?;
        self.row_from(origins.into_iter().flatten())
    }

    /// The row of any one delivery that has one of these origins.
    fn row_from(&mut self, origins: impl Iterator<Item = i64>) -> Result<Option<i64>> {
        for origin in origins {
            let row = self.database.one("SELECT id FROM deliveries WHERE origin = ?1 LIMIT 1", &cells![origin])?;
            if row.is_some() {
                return Ok(row);
            }
        }
        Ok(None)
    }

    /// The failures of a webhook before and after this one, and on each side the success that ends them.
    fn run_around(&mut self, providers: &Providers, failed: &Fingerprint) -> Result<Vec<Fingerprint>> {
        let before = select!(
            "WHERE sorted_at <= ?1 AND (sorted_at < ?1 OR id < ?2) AND provider = ?3 AND registration = ?4 ",
            "ORDER BY sorted_at DESC, id DESC LIMIT ?5"
        );
        let after = select!(
            "WHERE sorted_at >= ?1 AND (sorted_at > ?1 OR id > ?2) AND provider = ?3 AND registration = ?4 ",
            "ORDER BY sorted_at, id LIMIT ?5"
        );
        let (sender, mut reader, mut run) = (failed.sender(), DeliveryReader::new(providers), Vec::new());
        let wanted = cells![failed.order, failed.row, sender.provider, sender.registration, LONGEST_RUN];
        for sql in [before, after] {
            let nearest = self.database.all(sql, &wanted, |row| reader.read(row))?.into_iter();
            let answered = nearest.filter(|d| d.sender() == sender && d.answer.is_known() && d.role == Role::Event);
            run.extend(answered.take_while_inclusive(counts_against_webhook));
        }
        Ok(run)
    }
}

/// Whether it is a failure that its provider counts towards switching its webhook off.
fn counts_against_webhook(d: &Fingerprint) -> bool {
    let sending = &d.provider.sending;
    sending.disables_after.is_some() && d.registration.is_some() && sending.failed(&d.answer)
}
