//! The little that the ledger asks of a database.

use std::str::FromStr;
use std::time::Duration;

use anyhow::Result;

use crate::decision::{FactId, Lane, OperationId, RulesId, RunId, TargetId};
use crate::delivery::Text;
use crate::shared_text::SharedText;
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransactionMode {
    Read,
    /// Arrivals, claims and results, in many small commits. Like every write, it waits for the one before.
    Work,
    Plan,
    /// A plan that adds a great many rows.
    Load,
}

impl TransactionMode {
    pub fn to_store(deliveries: usize) -> TransactionMode {
        if deliveries > 5000 { TransactionMode::Load } else { TransactionMode::Plan }
    }
}

/// The database failed, as opposed to the work that was being done in it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DatabaseFault(pub String);

pub type EachRow<'a> = &'a mut dyn FnMut(&mut Row) -> Result<()>;

/// Columns that are set together, in a table whose key is `id`.
pub struct Update {
    pub table: &'static str,
    pub columns: &'static [&'static str],
}

/// Statements number their parameters `?1`, `?2` and so on.
pub trait Database: Send {
    /// Begins a transaction with a query, which a server answers in the same round trip.
    fn begin(&mut self, access: TransactionMode, sql: &str, each: EachRow) -> Result<()>;
    fn commit(&mut self) -> Result<()>;
    fn rollback(&mut self);
    /// May be held back until the next query or the commit, which then reports its failure.
    fn run(&mut self, sql: &str, cells: &[Cell]) -> Result<()>;
    /// Adds rows of `width` cells each. It may be held back too.
    fn insert(&mut self, table: &'static str, width: usize, cells: &[Cell]) -> Result<()>;
    /// Sets the columns of `update` in the row with this id. Past the first `changed`, the cells are as the row has
    /// them already. It may be held back too.
    fn update(&mut self, update: &Update, id: i64, cells: &[Cell], changed: usize) -> Result<()>;
    /// One query for many sets of parameters. The rows of each set follow those of the set before.
    fn query_many(&mut self, sql: &str, sets: &mut dyn Iterator<Item = Vec<Cell>>, each: EachRow) -> Result<()>;

    fn query(&mut self, sql: &str, cells: &[Cell], each: EachRow) -> Result<()> {
        self.query_many(sql, &mut [cells.to_vec()].into_iter(), each)
    }

    /// A statement that changes the tables themselves.
    fn execute(&mut self, sql: &str) -> Result<()>;

    /// 0 for an empty database; an error for one that is not a ledger.
    fn version(&mut self) -> Result<i64>;
    /// Called once the version is known to be ours, before anything is written.
    fn prepare(&mut self) -> Result<()>;
    fn migrate(&mut self, statements: &str, version: i64) -> Result<()>;

    /// Takes a lock that lasts as long as the process, or its connection. Called inside a plan.
    fn start_run(&mut self, run: RunId) -> Result<()>;
    fn is_alive(&mut self, run: RunId) -> Result<bool>;

    /// Whether any run is alive.
    fn has_runs(&mut self) -> Result<bool>;
    /// Makes deleted bytes leave the disk.
    fn compact(&mut self) -> Result<()>;

    /// For a process that acknowledges what it stores, and runs for months.
    fn stand_guard(&mut self, longest_answer: Duration) -> Result<()>;

    /// Empties a write-ahead log that has grown, and says whether a reader prevents that.
    fn trim_log(&mut self) -> Result<bool> {
        Ok(false)
    }

    fn is_disconnected(&self) -> bool {
        false
    }

    fn reconnect(&mut self) -> Result<()> {
        Ok(())
    }
}

impl dyn Database {
    pub fn all<T>(&mut self, sql: &str, cells: &[Cell], mut read: impl FnMut(&mut Row) -> Result<T>) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.query(sql, cells, &mut |row| read(row).map(|value| rows.push(value)))?;
        Ok(rows)
    }

    /// The first column of the first row.
    pub fn one<T: FromCell>(&mut self, sql: &str, cells: &[Cell]) -> Result<Option<T>> {
        Ok(self.all(sql, cells, |row| row.next::<Option<T>>())?.into_iter().next().flatten())
    }

    /// Sound only inside a plan, where nobody else adds rows.
    pub fn next_id(&mut self, table: &str) -> Result<i64> {
        Ok(self.one::<i64>(&format!("SELECT max(id) FROM {table}"), &[])?.unwrap_or_default() + 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Cell<'a> {
    Null,
    Integer(i64),
    Text(&'a str),
    Blob(&'a [u8]),
}

/// The parameters of a statement.
macro_rules! cells {
    ($($value:expr),* $(,)?) => { [$($crate::ledger::database::Cell::from($value)),*] };
}
pub(super) use cells;

macro_rules! integer_cells {
    ($($kind:ty: $write:expr, $read:expr;)*) => {$(
        impl From<$kind> for Cell<'_> {
            fn from(value: $kind) -> Self {
                Cell::Integer($write(value))
            }
        }

        impl FromCell for $kind {
            fn from_cell(cell: Cell) -> Option<Self> {
                if let Cell::Integer(number) = cell { Some($read(number)) } else { None }
            }
        }
    )*};
}

integer_cells! {
    i64: |value| value, |number| number;
    u64: u64::cast_signed, i64::cast_unsigned;
    u32: i64::from, |number| number as u32;
    u16: i64::from, |number| number as u16;
    bool: i64::from, |number| number != 0;
    Time: |time: Time| time.0, Time;
    RunId: |run: RunId| run.0, RunId;
    Lane: |lane: Lane| lane.0, Lane;
    TargetId: |target: TargetId| target.0, TargetId;
    FactId: |fact: FactId| fact.0, FactId;
    OperationId: |operation: OperationId| operation.0, OperationId;
    RulesId: |rules: RulesId| rules.0, RulesId;
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Cell::Text(text)
    }
}

impl<'a> From<&'a [u8]> for Cell<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Cell::Blob(bytes)
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Cell::Null, Into::into)
    }
}

/// An enum, by its name.
pub fn word(value: impl Into<&'static str>) -> &'static str {
    value.into()
}

pub trait FromCell: Sized {
    fn from_cell(cell: Cell) -> Option<Self>;
}

impl FromCell for Text {
    fn from_cell(cell: Cell) -> Option<Self> {
        if let Cell::Text(text) = cell { Some(text.into()) } else { None }
    }
}

impl FromCell for SharedText {
    fn from_cell(cell: Cell) -> Option<Self> {
        if let Cell::Text(text) = cell { Some(text.into()) } else { None }
    }
}

impl FromCell for Vec<u8> {
    fn from_cell(cell: Cell) -> Option<Self> {
        if let Cell::Blob(bytes) = cell { Some(bytes.into()) } else { None }
    }
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: Cell) -> Option<Self> {
        if let Cell::Null = cell { Some(None) } else { T::from_cell(cell).map(Some) }
    }
}

/// Read from left to right.
pub struct Row<'a>(pub std::slice::Iter<'a, Cell<'a>>);

pub fn damaged() -> anyhow::Error {
    DatabaseFault("a row is damaged; restore the ledger from a backup".into()).into()
}

impl<'a> Row<'a> {
    pub fn cell(&mut self) -> Cell<'a> {
        self.0.next().copied().unwrap_or(Cell::Null)
    }

    pub fn next<T: FromCell>(&mut self) -> Result<T> {
        T::from_cell(self.cell()).ok_or_else(damaged)
    }

    pub fn text(&mut self) -> Result<&'a str> {
        self.optional_text()?.ok_or_else(damaged)
    }

    pub fn optional_text(&mut self) -> Result<Option<&'a str>> {
        match self.cell() {
            Cell::Null => Ok(None),
            Cell::Text(text) => Ok(Some(text)),
            _ => Err(damaged()),
        }
    }

    pub fn word<T: FromStr>(&mut self) -> Result<T> {
        self.optional_word()?.ok_or_else(damaged)
    }

    pub fn optional_word<T: FromStr>(&mut self) -> Result<Option<T>> {
        self.optional_text()?.map(|text| text.parse().map_err(|_| damaged())).transpose()
    }
}
