//! The ledger's rows of operations: one for each target and key, with its history.

use std::sync::LazyLock;

use anyhow::Result;
use itertools::Itertools;
use strum::{EnumString, IntoStaticStr};

use super::database::{Cell, Row, cells, placeholders, word};
use super::{Event, Ledger, Outcome, Standing, State, TargetId};
use crate::delivery::Text;
use crate::identity::Position;
use crate::time::Time;

/// A target's operations that go no further without a person.
const STUCK: &str =
    "FROM operations WHERE target = ?1 AND (state = 'uncertain' OR state = 'held' OR state = 'terminal_failed')";

/// A resource, as a hash. Its operations go one at a time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane(pub i64);

/// What a newer operation of the same stream means for this one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Ordering {
    #[default]
    Free,
    /// Once a newer one is taken, this would turn the resource back.
    Snapshot,
    /// A newer one replaces it.
    Sync,
}

/// What an operation sends, and its place among others. Later evidence can move it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub resource: Option<Text>,
    /// The row of the delivery to send.
    pub delivery: i64,
    pub lane: Lane,
    /// The topic, as a hash.
    pub stream: u64,
    pub ordering: Ordering,
    /// Its status in the lifecycle.
    pub status: Option<Text>,
    pub position: Position,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Operation {
    pub id: i64,
    pub target: TargetId,
    pub scope: Text,
    pub key: Text,
    pub entry: Entry,
    pub planned_at: Time,
    pub standing: Standing,
    /// The particulars of its state, such as the last answer.
    pub detail: Option<Text>,
    /// A person has released or settled it.
    pub decided: bool,
    pub attempts: u32,
    pub(super) steps: u32,
    pub sent_at: Option<Time>,
    pub not_before: Option<Time>,
    pub external_id: Option<Text>,
}

/// One line of an operation's history.
#[derive(Clone, Debug)]
pub struct Step {
    pub at: Time,
    pub actor: Text,
    pub event: Text,
    pub state: State,
    pub note: Option<Text>,
}

impl Operation {
    pub fn new(id: i64, target: TargetId, scope: Text, key: Text, entry: Entry) -> Operation {
        Operation { id, target, scope, key, entry, planned_at: Time::now(), ..Operation::default() }
    }

    pub fn state(&self) -> State {
        self.standing.state
    }

    pub(super) fn read(row: &mut Row) -> Result<Operation> {
        let operation = Operation {
            id: row.next()?,
            target: row.next()?,
            scope: row.next()?,
            key: row.next()?,
            entry: Entry {
                resource: row.next()?,
                delivery: row.next()?,
                lane: row.next()?,
                stream: row.next()?,
                ordering: row.word()?,
                status: row.next()?,
                position: Position { modified: row.next()?, arrived: row.next()?, written: row.next()? },
            },
            planned_at: row.next()?,
            standing: Standing {
                state: row.word()?,
                reason: row.optional_word()?,
                taken: row.next()?,
                released_by: row.next()?,
            },
            detail: row.next()?,
            decided: row.next()?,
            attempts: row.next()?,
            steps: row.next()?,
            sent_at: row.next()?,
            not_before: row.next()?,
            external_id: row.next()?,
        };
        let _queued = row.cell();
        Ok(operation)
    }

    fn entry_cells(&self) -> [Cell<'_>; 9] {
        let (entry, position) = (&self.entry, self.entry.position);
        cells![
            entry.resource.as_deref(),
            entry.delivery,
            entry.lane,
            entry.stream,
            word(entry.ordering),
            entry.status.as_deref(),
            position.modified,
            position.arrived,
            position.written,
        ]
    }

    fn standing_cells(&self) -> [Cell<'_>; 12] {
        let standing = self.standing;
        cells![
            word(standing.state),
            standing.reason.map(word),
            standing.taken,
            standing.released_by,
            self.detail.as_deref(),
            self.decided,
            self.attempts,
            self.steps,
            self.sent_at,
            self.not_before,
            self.external_id.as_deref(),
            standing.is_queued(),
        ]
    }
}

impl Ledger {
    pub fn next_operation_id(&mut self) -> Result<i64> {
        self.database.next_id("operations")
    }

    pub fn add_operation(&mut self, operation: &Operation) -> Result<()> {
        static INSERT: LazyLock<String> =
            LazyLock::new(|| format!("INSERT INTO operations VALUES ({})", placeholders(26)));
        let names = cells![operation.id, operation.target, operation.scope.as_str(), operation.key.as_str()];
        self.database.run(
            &INSERT,
            &[&names[..], &operation.entry_cells(), &cells![operation.planned_at], &operation.standing_cells()]
                .concat(),
        )
    }

    pub fn move_operation(&mut self, operation: &mut Operation, entry: Entry) -> Result<()> {
        if operation.entry == entry {
            return Ok(());
        }
        operation.entry = entry;
        let sql =
            "UPDATE operations SET resource = ?1, delivery = ?2, lane = ?3, stream = ?4, ordering = ?5, status = ?6,
            modified = ?7, arrived = ?8, written = ?9 WHERE id = ?10";
        self.database.run(sql, &[&operation.entry_cells()[..], &cells![operation.id]].concat())
    }

    /// Changes an operation's state and adds the step to its history. Says whether the event can
    /// happen in the state that it was in; if not, nothing is written.
    pub fn apply(&mut self, operation: &mut Operation, event: Event, note: Option<&str>) -> Result<bool> {
        let Some(standing) = operation
            .standing
            .after(event)
            .filter(|next| *next != operation.standing || matches!(event, Event::Resolve(_)))
        else {
            return Ok(false);
        };
        let (now, was_queued) = (Time::now(), operation.standing.is_queued());
        match event {
            Event::Claim => (operation.attempts, operation.sent_at) = (operation.attempts + 1, Some(now)),
            Event::Decline => operation.attempts -= 1,
            Event::Resolve(_) => (operation.decided, operation.not_before) = (true, None),
            Event::Release(_) => operation.decided = true,
            _ => {}
        }
        let reworded =
            standing.reason != operation.standing.reason && (standing.state != State::Uncertain || note.is_some());
        if standing.state != operation.standing.state || reworded {
            operation.detail = note.map(Text::from);
        }
        operation.standing = standing;
        operation.steps += 1;
        // Leaving `queued` out where it stays the same spares the queue's index.
        const SET: &str =
            "UPDATE operations SET state = ?2, reason = ?3, taken = ?4, released_by = ?5, detail = ?6, decided = ?7,
            attempts = ?8, steps = ?9, sent_at = ?10, not_before = ?11, external_id = ?12";
        static UPDATES: LazyLock<[String; 2]> =
            LazyLock::new(|| ["", ", queued = ?13"].map(|queued| format!("{SET}{queued} WHERE id = ?1")));
        let moved = usize::from(was_queued != standing.is_queued());
        self.database
            .run(&UPDATES[moved], &[&cells![operation.id][..], &operation.standing_cells()[..11 + moved]].concat())?;

        if self.actor.is_empty() {
            self.actor =
                format!("{}@{}", whoami::username().unwrap_or_default(), whoami::hostname().unwrap_or_default());
        }
        let note = note.or(standing
            .reason
            .filter(|_| matches!(event, Event::Hold(_) | Event::Ignore(_)))
            .map(|reason| reason.explain()));
        let step =
            cells![operation.id, operation.steps, now, self.actor.as_str(), name(event), word(standing.state), note];
        self.database.run("INSERT INTO history VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)", &step)?;
        Ok(true)
    }

    pub fn history(&mut self, operation: i64) -> Result<Vec<Step>> {
        let sql = "SELECT at, actor, event, state, note FROM history WHERE operation = ?1 ORDER BY step";
        self.database.all(sql, &cells![operation], |row| {
            Ok(Step { at: row.next()?, actor: row.next()?, event: row.next()?, state: row.word()?, note: row.next()? })
        })
    }

    /// Oldest first. With no resources named, those of any.
    pub fn find_operations(
        &mut self,
        target: Option<TargetId>,
        resources: &[String],
        wanted: impl Fn(&Operation) -> bool,
    ) -> Result<Vec<Operation>> {
        let (low, high) = target.map_or((0, i64::MAX), |target| (target.0, target.0));
        let resources = self.resources_typed(resources)?;
        let about = if resources.is_empty() {
            String::new()
        } else {
            format!("resource IN ({}) AND", vec!["?"; resources.len()].join(","))
        };
        let sql = format!("SELECT * FROM operations WHERE {about} target + 0 BETWEEN ? AND ? ORDER BY id");
        let cells = resources.iter().map(|resource| Cell::Text(resource)).chain(cells![low, high]).collect_vec();
        let mut found = Vec::new();
        self.database.query(&sql, &cells, &mut |row| {
            Operation::read(row).map(|operation| found.extend(Some(operation).filter(&wanted)))
        })?;
        Ok(found)
    }

    pub fn operations_after(&mut self, target: TargetId, id: i64) -> Result<Vec<Operation>> {
        let sql = "SELECT * FROM operations WHERE id > ?1 AND target + 0 = ?2 ORDER BY id";
        self.database.all(sql, &cells![id, target], Operation::read)
    }

    pub fn operations(&mut self, ids: impl Iterator<Item = i64>) -> Result<Vec<Operation>> {
        let mut found = Vec::new();
        let mut sets = ids.map(|id| cells![id].into());
        self.database.query_many("SELECT * FROM operations WHERE id = ?1", &mut sets, &mut |row| {
            Operation::read(row).map(|operation| found.push(operation))
        })?;
        Ok(found)
    }

    /// The newest status in the lifecycle that a target has had, or unless `taken_only`, will get.
    pub fn last_status(&mut self, target: TargetId, lane: Lane, taken_only: bool) -> Result<Option<(Position, Text)>> {
        let sql = "SELECT modified, arrived, written, status FROM operations
            WHERE target = ?1 AND lane = ?2 AND status IS NOT NULL AND state <> 'ignored' AND taken >= ?3
            ORDER BY modified DESC, arrived DESC, written DESC LIMIT 1";
        let read = |row: &mut Row| {
            Ok((Position { modified: row.next()?, arrived: row.next()?, written: row.next()? }, row.next()?))
        };
        Ok(self.database.all(sql, &cells![target, lane, taken_only], read)?.pop())
    }

    /// The newest of a resource's operations that have a status and are not ignored, newest first.
    pub fn latest_with_status(&mut self, target: TargetId, lane: Lane) -> Result<Vec<Operation>> {
        let sql =
            "SELECT * FROM operations WHERE target = ?1 AND lane = ?2 AND status IS NOT NULL AND state <> 'ignored'
            ORDER BY modified DESC, arrived DESC, written DESC LIMIT 64";
        self.database.all(sql, &cells![target, lane], Operation::read)
    }

    pub fn count_stuck(&mut self, target: TargetId) -> Result<Vec<(State, u32)>> {
        let sql = format!("SELECT state, count(*) {STUCK} GROUP BY state");
        self.database.all(&sql, &cells![target], |row| Ok((row.word()?, row.next()?)))
    }

    pub fn stuck_deliveries(&mut self, target: TargetId) -> Result<Vec<i64>> {
        self.database.all(&format!("SELECT delivery {STUCK}"), &cells![target], |row| row.next())
    }
}

fn name(event: Event) -> &'static str {
    match event {
        Event::Claim => "attempt",
        Event::Finish(_) | Event::Decline => "result",
        Event::RunDied => "run died",
        Event::Hold(_) => "hold",
        Event::Ignore(_) => "ignore",
        Event::Expire => "expire",
        Event::Requeue => "requeue",
        Event::Release(_) => "release",
        Event::Withdraw => "release unused",
        Event::Witness(Outcome::Succeeded, _) => "effect found",
        Event::Witness(..) => "captured",
        Event::Retract => "retract",
        Event::Resolve(_) => "resolve",
    }
}
