//! The ledger's memory of deliveries: their fingerprints, and their requests.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::database::{Cell, Row, cells, damaged, placeholders, word};
use super::{Ledger, Operation};
use crate::delivery::{Answer, Arrival, Place, Request, Spot, Text};
use crate::identity::{BodyHash, Filter, Fingerprint, Payment, Role, Sameness, Signature};
use crate::provider::Providers;
use crate::receiver::Receiver;
use crate::shelf::{Bodies, Slot};
use crate::time::{Resolution, Time};

const COLUMNS: usize = 42;
/// How much of a resource's past `listen` consults, so that a busy resource costs no more.
const RECENT: usize = 64;

impl Ledger {
    pub fn all_deliveries(&mut self, providers: &Providers) -> Result<Vec<Fingerprint>> {
        let mut reader = Reader::new(providers);
        self.database.all("SELECT * FROM deliveries ORDER BY id", &[], |row| reader.read(row))
    }

    pub fn deliveries(&mut self, providers: &Providers, rows: impl Iterator<Item = i64>) -> Result<Vec<Fingerprint>> {
        let mut found = Found::new(providers);
        found.add(self, "SELECT * FROM deliveries WHERE id = ?1", rows.map(|row| cells![row].into()))?;
        Ok(found.into_vec())
    }

    pub fn delivery_of(&mut self, operation: &Operation, providers: &Providers) -> Result<Fingerprint> {
        let (mut reader, row) = (Reader::new(providers), cells![operation.entry.delivery]);
        self.database
            .all("SELECT * FROM deliveries WHERE id = ?1", &row, |row| reader.read(row))?
            .pop()
            .ok_or_else(damaged)
    }

    /// Keeps the operations whose delivery the filter selects.
    pub fn retain_selected(
        &mut self,
        operations: &mut Vec<Operation>,
        filter: &Filter,
        providers: &Providers,
    ) -> Result<()> {
        if !filter.is_empty() {
            operations.retain(|operation| filter.selects_resource(operation.entry.resource.as_deref()));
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

    /// Everything about these resources, in the order written.
    pub fn deliveries_about(&mut self, providers: &Providers, resources: &[String]) -> Result<Vec<Fingerprint>> {
        let mut found = Found::new(providers);
        found.add_subjects(self, resources.iter().map(Text::from).collect())?;
        let changes = found.rows.values().filter_map(change_hash).collect_vec();
        found.add_changes(self, changes)?;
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
        let signatures = given.clone().filter_map(|d| d.signature.digest).unique();
        found.add(
            self,
            "SELECT * FROM deliveries WHERE signature_hash = ?1",
            signatures.map(|hash| cells![hash].into()),
        )?;
        found.add_changes(self, given.clone().filter_map(change_hash).collect())?;
        // A record without its body finds its resource only through the others.
        let subjects = given.map(Fingerprint::subject).chain(found.rows.values().map(Fingerprint::subject)).collect();
        found.add_subjects(self, subjects)?;
        Ok(found.into_vec())
    }

    /// As much of the past as deciding on requests that have just arrived takes.
    pub fn recent_relatives(&mut self, providers: &Providers, arrived: &[Fingerprint]) -> Result<Vec<Fingerprint>> {
        let mut found = Found::new(providers);
        let events = || arrived.iter().filter(|d| d.role == Role::Event);
        let same_change = "SELECT * FROM deliveries WHERE change_hash = ?1 ORDER BY id LIMIT 8";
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
            .map(|rest| format!("SELECT * FROM deliveries WHERE subject = ?1 AND {rest} LIMIT {RECENT}"))
        });
        found.add(self, &QUERIES[0], timed())?;
        found.add(self, &QUERIES[1], timed())?;
        let untimed =
            || subjects.iter().filter(|(_, modified)| modified.is_none()).map(|(subject, _)| subject.as_str());
        found.add(self, &QUERIES[2], untimed().map(|subject| cells![subject].into()))?;
        found.add(self, &QUERIES[0], untimed().map(|subject| cells![subject, i64::MAX].into()))?;
        // A resend may be of a request from before the recent past.
        if found.rows.len() >= RECENT {
            let identical = "SELECT * FROM deliveries WHERE signature_hash = ?1 ORDER BY id DESC LIMIT 8";
            found.add(self, identical, unnamed().filter_map(|d| Some(cells![d.signature.digest?].into())))?;
        }
        Ok(found.into_vec())
    }

    /// Numbers some of the stored deliveries, which are in order, as they stand among all.
    pub fn number(&mut self, deliveries: &mut [Fingerprint]) -> Result<()> {
        let between = "SELECT count(*) FROM deliveries WHERE sorted_at >= ?1 AND sorted_at < ?2";
        let tied = "SELECT count(*) FROM deliveries WHERE sorted_at = ?1 AND id > ?2 AND id <= ?3";
        let (mut time, mut earlier, mut row, mut ties) = (Time(i64::MIN), 0, 0, 0);
        for d in deliveries {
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
        static INSERT: LazyLock<String> =
            LazyLock::new(|| format!("INSERT INTO deliveries VALUES ({})", placeholders(COLUMNS)));
        let (first_row, first_block) = (self.database.next_id("deliveries")?, self.database.next_id("blocks")?);
        let (mut next_row, mut blocks, now) = (first_row, HashMap::default(), Time::now());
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
                Some(row) => self.database.run("DELETE FROM deliveries WHERE id = ?1", &cells![row])?,
                None => (d.row, next_row) = (Some(next_row), next_row + 1),
            }
            self.database.run(&INSERT, &write(d, &d.subject(), now))?;
        }
        Ok((next_row - first_row) as usize)
    }
}

impl Bodies for Ledger {
    fn request(&mut self, slot: Option<Slot>) -> Result<Option<Request>> {
        let Some(slot) = slot else { return Ok(None) };
        self.cache.request(slot, || self.database.one("SELECT requests FROM blocks WHERE id = ?1", &cells![slot.block]))
    }
}

fn change_hash(d: &Fingerprint) -> Option<u64> {
    match d.sameness {
        Sameness::Event(hash) | Sameness::Request(Some(hash)) => Some(hash),
        _ => None,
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
        self.add(ledger, "SELECT * FROM deliveries WHERE subject = ?1", sets)
    }

    fn add_changes(&mut self, ledger: &mut Ledger, hashes: Vec<u64>) -> Result<()> {
        let sets = hashes.into_iter().unique().map(|hash| cells![hash].into());
        self.add(ledger, "SELECT * FROM deliveries WHERE change_hash = ?1", sets)
    }

    fn into_vec(self) -> Vec<Fingerprint> {
        self.rows.into_values().collect()
    }
}

fn write<'a>(d: &'a Fingerprint, subject: &'a str, now: Time) -> [Cell<'a>; COLUMNS] {
    let sameness = match d.sameness {
        Sameness::Event(_) => "event",
        Sameness::Snapshot => "snapshot",
        Sameness::Request(_) => "request",
        Sameness::Opaque => "opaque",
    };
    let (line, record) = match d.place.spot {
        Spot::Whole => (None, None),
        Spot::Line(line) => (Some(line), None),
        Spot::Record(record) => (None, Some(record)),
    };
    cells![
        d.row,
        subject,
        d.order,
        d.provider.name.as_str(),
        word(d.role),
        d.source.as_deref(),
        d.test,
        d.registration.as_deref(),
        d.receiver.as_str(),
        d.delivery.as_deref(),
        d.event.as_deref(),
        d.topic.as_deref(),
        d.kind.as_deref(),
        d.resource.as_deref(),
        d.modified,
        sameness,
        change_hash(d),
        d.content,
        word(d.body),
        d.body_sha256().map(|hash| &hash[..]),
        word(d.signature.verdict),
        d.signature.secret.as_deref(),
        d.signature.cause.map(word),
        d.signature.digest,
        d.marked_retry,
        d.payment.as_ref().map(|payment| payment.order.as_str()),
        d.payment.as_ref().and_then(|payment| payment.amount.as_deref()),
        d.at(),
        d.arrival.map(|arrival| arrival.resolution as i64),
        d.arrival.map(|arrival| arrival.at_end),
        d.answer.status,
        d.answer.retry_after,
        d.answer.duration.map(|duration| duration.as_micros() as u64),
        d.answer.failure.map(word),
        word(d.witness),
        &*d.place.file,
        line,
        record,
        d.ambiguous,
        d.slot.map(|slot| slot.block),
        d.slot.map(|slot| slot.index),
        now,
    ]
}

struct Reader<'p> {
    providers: &'p Providers,
    /// Shared by the rows of one file.
    file: Arc<str>,
}

impl<'p> Reader<'p> {
    fn new(providers: &'p Providers) -> Reader<'p> {
        Reader { providers, file: Arc::default() }
    }

    /// The fields are read in the order of the columns.
    fn read(&mut self, row: &mut Row) -> Result<Fingerprint> {
        let (id, _subject, order) = (row.next()?, row.cell(), row.next()?);
        Ok(Fingerprint {
            provider: self.providers.find_or_blank(row.text()?),
            role: row.word()?,
            source: row.next()?,
            test: row.next()?,
            registration: row.next()?,
            receiver: Receiver::stored(row.next()?),
            delivery: row.next()?,
            event: row.next()?,
            topic: row.next()?,
            kind: row.next()?,
            resource: row.next()?,
            modified: row.next()?,
            sameness: match (row.text()?, row.next()?) {
                ("event", Some(hash)) => Sameness::Event(hash),
                ("snapshot", _) => Sameness::Snapshot,
                ("request", hash) => Sameness::Request(hash),
                ("opaque", _) => Sameness::Opaque,
                _ => return Err(damaged()),
            },
            content: row.next()?,
            body: row.word()?,
            body_hash: if let Cell::Blob(hash) = row.cell() {
                hash.try_into().ok().map(BodyHash::Sha256)
            } else {
                None
            },
            signature: Signature {
                verdict: row.word()?,
                secret: row.next()?,
                cause: row.optional_word()?,
                digest: row.next()?,
            },
            marked_retry: row.next()?,
            payment: match (row.next()?, row.next()?) {
                (Some(order), amount) => Some(Payment { order, amount }.into()),
                (None, _) => None,
            },
            arrival: match (row.next()?, row.next::<Option<u32>>()?, row.next()?) {
                (Some(at), Some(resolution), Some(at_end)) => Some(Arrival {
                    at,
                    resolution: Resolution::from_repr(resolution as u8).ok_or_else(damaged)?,
                    at_end,
                }),
                _ => None,
            },
            answer: Answer {
                status: row.next()?,
                retry_after: row.next()?,
                duration: row.next::<Option<u64>>()?.map(Duration::from_micros),
                failure: row.optional_word()?,
            },
            witness: row.word()?,
            place: {
                let file = row.text()?;
                if *self.file != *file {
                    self.file = file.into();
                }
                let (line, record): (Option<u32>, Option<u32>) = (row.next()?, row.next()?);
                Place {
                    file: self.file.clone(),
                    spot: line.map(Spot::Line).or(record.map(Spot::Record)).unwrap_or_default(),
                }
            },
            ambiguous: row.next()?,
            slot: row.next::<Option<i64>>()?.zip(row.next()?).map(|(block, index)| Slot { block, index }),
            n: 0,
            order,
            row: Some(id),
            ruling: None,
            given: None,
            improved: false,
        })
    }
}
