//! The cache of the decision: a row for each operation, so that senders and people need not work it out.

use anyhow::Result;
use itertools::Itertools;

use super::Ledger;
use super::database::{Cell, Row, Update, cells, word};
use super::facts::{read_release, release_word};
use crate::decision::{DeliveryId, Fact, FactKind, Key, Operation, OperationId, RunId, Scope, Standing, TargetId};
use crate::delivery::Text;
use crate::identity::Position;
use crate::time::Time;

const COLUMNS: usize = 29;

/// A target's operations that go no further without a person.
const STUCK: &str =
    "FROM conclusions WHERE target = ?1 AND (state = 'uncertain' OR state = 'held' OR state = 'terminal_failed')";

pub(super) fn read(row: &mut Row) -> Result<Operation> {
    let mut operation = Operation {
        id: row.next()?,
        target: row.next()?,
        key: Key { scope: Scope(row.text()?.into()), text: row.next()?, declared: row.next()? },
        resource: row.next()?,
        topic: row.next()?,
        status: row.next()?,
        delivery: DeliveryId { row: row.next()?, element: row.next()? },
        lane: row.next()?,
        position: Position { modified: row.next()?, arrived: row.next()?, written: row.next()? },
        planned_at: row.next()?,
        withholds: row.next()?,
        standing: Standing {
            state: row.word()?,
            reason: row.optional_word()?,
            detail: row.next()?,
            taken: row.optional_word()?,
            release: match (row.optional_text()?, row.next()?) {
                (Some(words), run) => Some(read_release(words, run)),
                (None, _) => None,
            },
            claimed_by: row.next()?,
            attempts: row.next()?,
            sent_at: row.next()?,
            external_id: row.next()?,
            queued: false,
        },
        awaited: row.next()?,
        not_before: row.next()?,
    };
    operation.standing.queued = row.next()?;
    Ok(operation)
}

/// The columns that an attempt does not change.
fn fixed_cells(operation: &Operation) -> [Cell<'_>; 16] {
    let Operation { key, delivery, position, .. } = operation;
    cells![
        operation.id,
        operation.target,
        key.scope.as_str(),
        key.text.as_str(),
        key.declared,
        operation.resource.as_deref(),
        operation.topic.as_deref(),
        operation.status.as_deref(),
        delivery.row,
        delivery.element,
        operation.lane,
        position.modified,
        position.arrived,
        position.written,
        operation.planned_at,
        operation.withholds,
    ]
}

const STANDING: Update = Update {
    table: "conclusions",
    columns: &[
        "state",
        "reason",
        "detail",
        "taken",
        "release",
        "released_by",
        "claimed_by",
        "attempts",
        "sent_at",
        "external_id",
        "awaited",
        "not_before",
        "queued",
    ],
};

fn standing_cells(operation: &Operation) -> [Cell<'_>; 13] {
    let standing = &operation.standing;
    cells![
        word(standing.state),
        standing.reason.map(word),
        standing.detail.as_deref(),
        standing.taken.map(word),
        standing.release.map(release_word),
        standing.release.and_then(|release| release.run),
        standing.claimed_by,
        standing.attempts,
        standing.sent_at,
        standing.external_id.as_deref(),
        operation.awaited,
        operation.not_before,
        standing.queued,
    ]
}

impl Ledger {
    pub(super) fn add_operations(&mut self, operations: &[&Operation]) -> Result<()> {
        for operations in operations.chunks(256) {
            let mut rows = Vec::with_capacity(operations.len() * COLUMNS);
            for operation in operations {
                rows.extend(fixed_cells(operation));
                rows.extend(standing_cells(operation));
            }
            self.database.insert("conclusions", COLUMNS, &rows)?;
        }
        Ok(())
    }

    pub(super) fn remove_operation(&mut self, id: OperationId) -> Result<()> {
        self.database.run("DELETE FROM conclusions WHERE id = ?1", &cells![id])
    }

    /// Records a fact and moves the one operation that it is about, without deciding its group again.
    /// That is enough for an attempt on the head of a queue, and for its result.
    pub fn advance(&mut self, operation: &mut Operation, kind: FactKind, note: Option<Text>) -> Result<()> {
        let fact = self.record(operation.target, operation.delivery, kind, note)?;
        self.apply(operation, &fact)
    }

    /// The same for the attempt that sends these in one request. Their facts share a time, which shows that later.
    pub fn claim(&mut self, operations: &mut [Operation], run: RunId) -> Result<()> {
        let at = Time::now();
        // Oldest first, whatever their order in the batch, so that none seems to have been sent over a newer one.
        for operation in operations.iter_mut().sorted_by_key(|operation| operation.position) {
            let (delivery, kind) = (operation.delivery, FactKind::Attempt(operation.key.clone(), run));
            let fact =
                self.add_fact(operation.target, Fact { id: self.next_fact(), delivery, at, kind, note: None })?;
            self.apply(operation, &fact)?;
        }
        Ok(())
    }

    fn apply(&mut self, operation: &mut Operation, fact: &Fact) -> Result<()> {
        let was_queued = operation.standing.queued;
        operation.standing.apply(fact);
        operation.awaited = false;
        let cells = standing_cells(operation);
        // `queued` is the last column.
        let changed = if was_queued == operation.standing.queued { cells.len() - 1 } else { cells.len() };
        self.database.update(&STANDING, operation.id.0, &cells, changed)
    }

    /// Oldest first. With no resources named, those of any.
    pub fn find_operations(
        &mut self,
        target: Option<TargetId>,
        resources: &[String],
        wanted: impl Fn(&Operation) -> bool,
    ) -> Result<Vec<Operation>> {
        let (low, high) = target.map_or((0, i64::MAX), |target| (target.0, target.0));
        let (mut found, resources) = (Vec::new(), self.resources_typed(resources)?);
        let mut take = |row: &mut Row| read(row).map(|operation| found.extend(Some(operation).filter(&wanted)));
        if resources.is_empty() {
            let sql = "SELECT * FROM conclusions WHERE target + 0 BETWEEN ?1 AND ?2 ORDER BY id";
            self.database.query(sql, &cells![low, high], &mut take)?;
        } else {
            let sql = "SELECT * FROM conclusions WHERE resource = ?1 AND target BETWEEN ?2 AND ?3";
            let mut sets = resources.iter().unique().map(|resource| cells![resource.as_str(), low, high].into());
            self.database.query_many(sql, &mut sets, &mut take)?;
            found.sort_unstable_by_key(|operation| operation.id);
        }
        Ok(found)
    }

    pub fn operations(&mut self, ids: impl Iterator<Item = OperationId>) -> Result<Vec<Operation>> {
        let (mut found, mut sets) = (Vec::new(), ids.map(|id| cells![id].into()));
        self.database.query_many("SELECT * FROM conclusions WHERE id = ?1", &mut sets, &mut |row| {
            read(row).map(|operation| found.push(operation))
        })?;
        Ok(found)
    }

    /// In every target and scope.
    pub fn operations_keyed(&mut self, key: &str) -> Result<Vec<Operation>> {
        self.database.all("SELECT * FROM conclusions WHERE key = ?1 ORDER BY id", &cells![key], read)
    }

    /// The delivery of a resource's newest operation that is not ignored.
    pub(super) fn newest_delivery(&mut self, target: TargetId, resource: &str) -> Result<Option<i64>> {
        let sql = "SELECT delivery FROM conclusions WHERE resource = ?1 AND target = ?2 AND state <> 'ignored'
            ORDER BY modified DESC, arrived DESC, written DESC LIMIT 1";
        self.database.one(sql, &cells![resource, target])
    }

    /// The rows of the deliveries that a target's queued operations would send.
    pub fn queued_deliveries(&mut self, target: TargetId) -> Result<Vec<i64>> {
        let sql = "SELECT delivery FROM conclusions WHERE target = ?1 AND queued = 1";
        self.database.all(sql, &cells![target], |row| row.next())
    }

    /// The same for all operations that are neither done nor ignored.
    pub fn open_deliveries(&mut self, target: TargetId) -> Result<Vec<i64>> {
        let mut rows = self.queued_deliveries(target)?;
        rows.extend(self.database.all(&format!("SELECT delivery {STUCK}"), &cells![target], |row| row.next::<i64>())?);
        Ok(rows)
    }
}
