//! A ledger in PostgreSQL. A run's life is an advisory lock of its session.

mod arrays;
mod keywords;
mod settings;
mod tls;
mod unsent;

use std::time::Duration;

use anyhow::{Result, bail};
use foldhash::HashMap;
use futures_util::{StreamExt, TryStreamExt, future, stream};
use itertools::Itertools;
use tokio::runtime::Runtime;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Statement};

pub use settings::without_password;

use super::database::{Cell, Database, DatabaseFault, EachRow, Row, TransactionMode, Update, cells};
use crate::decision::RunId;
use arrays::{Arrays, BinaryParameter};
use settings::ConnectionSettings;
use unsent::{Unsent, Write};

/// The advisory lock that a transaction which writes holds.
const PLAN_LOCK: &str = "1212896076, 1";
/// A writer whose connection has stalled keeps all others out, until the server ends its session for idling so long.
/// A large plan is worked out between its statements.
const IDLE: &str = "idle_in_transaction_session_timeout";
const IDLE_IN_A_TURN: &str = "15s";
const IDLE_IN_A_PLAN: &str = "2min";
/// Apart from the wait for the lock.
const LONGEST_TURN: Duration = Duration::from_secs(60);
/// Statements sent without waiting for the ones before.
const PIPELINE: usize = 256;
/// The most sets of parameters that one query is given.
const SETS_AT_ONCE: usize = 4096;
const POOLER: &str = "its connections change server between transactions, as behind PgBouncer in transaction mode. \
    A run's lock would pass to other clients, and a live run would look dead; connect directly, or use session mode";

pub struct Postgres {
    runtime: Runtime,
    settings: ConnectionSettings,
    patience: Duration,
    client: Client,
    /// The server process that holds this run's lock.
    backend: i32,
    /// The run whose lock this connection, or the last one, took.
    run: Option<RunId>,
    statements: HashMap<String, Statement>,
    writes: HashMap<Write, Statement>,
    unsent: Unsent,
    lost: bool,
    /// How long the server may take over anything, before it counts as lost.
    longest_answer: Duration,
}

enum Trouble {
    Error(tokio_postgres::Error),
    Silence,
}

impl From<tokio_postgres::Error> for Trouble {
    fn from(error: tokio_postgres::Error) -> Trouble {
        Trouble::Error(error)
    }
}

fn new_runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

impl Postgres {
    pub fn connect(url: &str, patience: Duration) -> Result<Postgres> {
        let settings = ConnectionSettings::new(url)?;
        let runtime = new_runtime()?;
        let (client, backend) = runtime.block_on(session(&settings, patience))?;
        let (statements, writes, unsent) = Default::default();
        Ok(Postgres {
            runtime,
            settings,
            patience,
            client,
            backend,
            run: None,
            statements,
            writes,
            unsent,
            lost: false,
            longest_answer: Duration::MAX,
        })
    }

    fn wait<T>(&self, answer: impl Future<Output = T>) -> Result<T, Trouble> {
        let in_time = async { tokio::time::timeout(self.longest_answer, answer).await };
        self.runtime.block_on(in_time).map_err(|_| Trouble::Silence)
    }

    fn ask<T>(&self, answer: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T, Trouble> {
        Ok(self.wait(answer)??)
    }

    fn check<T>(&mut self, result: Result<T, Trouble>) -> Result<T> {
        result.map_err(|trouble| match trouble {
            Trouble::Error(error) => {
                self.lost |= error.as_db_error().is_none_or(|error| matches!(error.severity(), "FATAL" | "PANIC"));
                fault(error)
            }
            Trouble::Silence => {
                self.lost = true;
                DatabaseFault(format!("it gave no answer within {}", crate::time::spoken(self.longest_answer))).into()
            }
        })
    }

    fn statement(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        let prepared = self.ask(self.client.prepare(&sql.replace('?', "$")));
        let statement = self.check(prepared)?;
        self.statements.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    /// The statement that takes the rows of a write as arrays.
    fn array_statement(&mut self, write: Write) -> Result<Statement> {
        if let Some(statement) = self.writes.get(&write) {
            return Ok(statement.clone());
        }
        let mut given = |columns: &str, table: &str| {
            let select = self.statement(&format!("SELECT {columns} FROM {table}"))?;
            anyhow::Ok(arrays::given(select.columns().iter().map(|column| column.type_())))
        };
        let sql = match write {
            Write::Insert { table } => format!("INSERT INTO {table} SELECT * FROM {}", given("*", table)?),
            Write::Update { table, columns } => {
                let settings = columns.iter().zip(2..).map(|(column, at)| format!("{column} = given.p{at}")).join(", ");
                let given = given(&format!("id, {}", columns.join(", ")), table)?;
                format!("UPDATE {table} SET {settings} FROM {given} WHERE id = given.p1")
            }
        };
        let statement = self.statement(&sql)?;
        self.writes.insert(write, statement.clone());
        Ok(statement)
    }

    fn write<'c>(&mut self, write: Write, rows: impl Iterator<Item = &'c [Cell<'c>]>) -> Result<()> {
        let statement = self.array_statement(write)?;
        rows.for_each(|row| self.unsent.add_row(write, &statement, row));
        if self.unsent.is_large() { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let unsent = self.unsent.take();
        let sent = stream::iter(&unsent).map(|(statement, parameters)| self.client.execute_raw(statement, parameters));
        let done = self.ask(sent.buffered(PIPELINE).try_for_each(|_| async { Ok(()) }));
        self.check(done)
    }

    fn read_rows(&mut self, statement: &Statement, parameters: Vec<BinaryParameter>, each: EachRow) -> Result<()> {
        self.flush()?;
        let read = || {
            let answer = self.ask(self.client.query_raw(statement, parameters))?;
            let mut answer = std::pin::pin!(answer.ready_chunks(PIPELINE));
            // `each` runs outside the runtime, since it may write to another PostgreSQL ledger.
            while let Some(rows) = self.wait(answer.next())? {
                for row in rows {
                    let row = row?;
                    if let Err(error) = each(&mut Row(read_cells(&row)?.iter())) {
                        return Ok(Err(error));
                    }
                }
            }
            Ok(Ok(()))
        };
        let done = read();
        self.check(done)?
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.flush()?;
        let done = self.ask(self.client.batch_execute(sql));
        self.check(done)
    }

    fn number(&mut self, sql: &str, cells: &[Cell]) -> Result<Option<i64>> {
        (self as &mut dyn Database).one(sql, cells)
    }
}

async fn session(settings: &ConnectionSettings, patience: Duration) -> Result<(Client, i32)> {
    let connect = async || settings.connect().await.map_err(fault);
    let backend = async |client: &Client| {
        anyhow::Ok(client.query_typed_one("SELECT pg_backend_pid()", &[]).await.map_err(fault)?.get::<_, i32>(0))
    };
    let client = connect().await?;
    let own = backend(&client).await?;
    // A pooler hands the idle server to whoever begins a transaction next.
    if let Ok(other) = connect().await {
        let probe = async {
            other.batch_execute("BEGIN").await.map_err(fault)?;
            let shared = backend(&other).await? == own || backend(&client).await? != own;
            other.batch_execute("ROLLBACK").await.map_err(fault)?;
            anyhow::Ok(shared)
        };
        if tokio::time::timeout(Duration::from_secs(5), probe).await.unwrap_or(Ok(false))? {
            bail!(POOLER);
        }
    }
    // The keepalives let the server notice a machine that vanished, and free its run's lock. Plans are held to
    // index lookups, since they are kept, and one that suits a new ledger would scan a large one.
    let setup = format!(
        "SET search_path = hooksleuth; SET lock_timeout = {}; SET {IDLE} = '{IDLE_IN_A_TURN}';
         SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
         SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
         SET jit = off;
         SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'",
        patience.as_millis().clamp(1, i32::MAX as u128)
    );
    client.batch_execute(&setup).await.map_err(fault)?;
    Ok((client, own))
}

fn fault(error: tokio_postgres::Error) -> anyhow::Error {
    let message = match error.as_db_error() {
        Some(error) if *error.code() == SqlState::LOCK_NOT_AVAILABLE => {
            "another process keeps it locked; let that one finish, or raise --lock-timeout".to_owned()
        }
        Some(error) => error.message().to_owned(),
        None => format!("{:#}", anyhow::Error::from(error)),
    };
    if message.contains("does not support TLS") {
        return DatabaseFault(format!(
            "{message}; to send the password and the deliveries in plain text, set sslmode=disable"
        ))
        .into();
    }
    DatabaseFault(message).into()
}

impl Database for Postgres {
    fn begin(&mut self, access: TransactionMode, sql: &str, each: EachRow) -> Result<()> {
        let (statement, is_read) = (self.statement(sql)?, access == TransactionMode::Read);
        let write = |idle: &str| {
            format!(
                "BEGIN ISOLATION LEVEL READ COMMITTED; {idle} SELECT pg_backend_pid(), pg_advisory_xact_lock({PLAN_LOCK})"
            )
        };
        let begin = match access {
            TransactionMode::Read => format!("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL {IDLE} = 0"),
            TransactionMode::Plan | TransactionMode::Load => write(&format!("SET LOCAL {IDLE} = '{IDLE_IN_A_PLAN}';")),
            TransactionMode::Work => {
                // From its first turn on, a run has claims that others may be waiting for.
                self.longest_answer = self.longest_answer.min(self.patience.saturating_add(LONGEST_TURN));
                write("")
            }
        };
        // They are sent in this order, and the server runs the query only once it has the lock.
        let both = self.wait(future::join(self.client.simple_query(&begin), self.client.query(&statement, &[])));
        let (begun, rows) = self.check(both)?;
        let backend = self.check(begun.map_err(Trouble::Error))?.into_iter().find_map(|message| match message {
            tokio_postgres::SimpleQueryMessage::Row(row) => row.get(0)?.parse().ok(),
            _ => None,
        });
        if !is_read && backend != Some(self.backend) {
            return Err(DatabaseFault(POOLER.to_owned()).into());
        }
        let rows = self.check(rows.map_err(Trouble::Error))?;
        rows.iter().try_for_each(|row| each(&mut Row(read_cells(row).map_err(fault)?.iter())))
    }

    fn commit(&mut self) -> Result<()> {
        // It travels with the writes. If one of them fails, the server rolls back instead, and that failure is returned.
        self.run("COMMIT", &[])?;
        self.flush()
    }

    fn rollback(&mut self) {
        self.unsent = Unsent::default();
        if !self.lost {
            let _ = self.script("ROLLBACK");
        }
    }

    fn run(&mut self, sql: &str, cells: &[Cell]) -> Result<()> {
        let statement = self.statement(sql)?;
        self.unsent.add_statement(statement, cells);
        let has_blob = cells.iter().any(|cell| matches!(cell, Cell::Blob(_)));
        if has_blob || self.unsent.is_large() { self.flush() } else { Ok(()) }
    }

    fn insert(&mut self, table: &'static str, width: usize, cells: &[Cell]) -> Result<()> {
        self.write(Write::Insert { table }, cells.chunks_exact(width))
    }

    fn update(&mut self, &Update { table, columns }: &Update, id: i64, cells: &[Cell], _: usize) -> Result<()> {
        let row = [&cells![id], cells].concat();
        self.write(Write::Update { table, columns }, [&row[..]].into_iter())
    }

    fn query_many(&mut self, sql: &str, sets: &mut dyn Iterator<Item = Vec<Cell>>, each: EachRow) -> Result<()> {
        for sets in &sets.chunks(SETS_AT_ONCE) {
            let (sets, statement) = (sets.collect_vec(), self.statement(sql)?);
            if let [cells] = &sets[..] {
                self.read_rows(&statement, cells.iter().map(BinaryParameter::of).collect(), each)?;
                continue;
            }
            let (mut arrays, statement) =
                (Arrays::default(), self.statement(&arrays::for_each_row(sql, statement.params()))?);
            sets.iter().for_each(|cells| arrays.push(cells));
            self.read_rows(&statement, arrays.0, each)?;
        }
        Ok(())
    }

    fn execute(&mut self, sql: &str) -> Result<()> {
        self.script(sql)
    }

    fn version(&mut self) -> Result<i64> {
        let tables = "SELECT count(*) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE n.nspname = 'hooksleuth' AND c.relname LIKE ?1";
        if self.number(tables, &cells!["%"])? == Some(0) {
            return Ok(0);
        }
        if self.number(tables, &cells!["format"])? == Some(0) {
            bail!("its schema hooksleuth holds other tables. It was not changed; use another database");
        }
        Ok(self.number("SELECT max(version) FROM hooksleuth.format", &[])?.unwrap_or_default())
    }

    fn prepare(&mut self) -> Result<()> {
        Ok(())
    }

    fn migrate(&mut self, statements: &str, version: i64) -> Result<()> {
        // An owner of the schema need not be allowed to create one.
        if self.number("SELECT count(*) FROM pg_namespace WHERE nspname = 'hooksleuth'", &[])? == Some(0) {
            self.script("CREATE SCHEMA hooksleuth")?;
        }
        let statements = statements
            .replace(" INTEGER", " BIGINT")
            .replace(" TEXT", " TEXT COLLATE \"C\"")
            .replace(" BLOB", " BYTEA")
            .replace(" WITHOUT ROWID", "")
            .replace("{received_at}", "to_timestamp(received_at / 1e6)")
            .replace("{body_sha256}", "encode(body_sha256, 'hex')");
        // Blocks are compressed already, so the server need not try.
        self.script(&format!(
            "CREATE TABLE IF NOT EXISTS hooksleuth.format (version BIGINT PRIMARY KEY); SET search_path = hooksleuth;
             {statements}; ALTER TABLE blocks ALTER requests SET STORAGE EXTERNAL; INSERT INTO format VALUES ({version})"
        ))
    }

    fn start_run(&mut self, run: RunId) -> Result<()> {
        self.run = Some(run);
        self.script(&format!("SELECT pg_advisory_lock({})", run.0))
    }

    fn is_alive(&mut self, run: RunId) -> Result<bool> {
        let free = self.number("SELECT pg_try_advisory_xact_lock_shared(?1)::int::bigint", &cells![run])?;
        Ok(free == Some(0))
    }

    fn has_runs(&mut self) -> Result<bool> {
        let sql = "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database
            WHERE locktype = 'advisory' AND granted AND pid <> pg_backend_pid() AND datname = current_database()";
        Ok(self.number(sql, &[])? != Some(0))
    }

    fn compact(&mut self) -> Result<()> {
        self.script("VACUUM FULL blocks")
    }

    fn stand_guard(&mut self, longest_answer: Duration) -> Result<()> {
        self.longest_answer = longest_answer;
        Ok(())
    }

    fn is_disconnected(&self) -> bool {
        self.lost || self.client.is_closed()
    }

    fn reconnect(&mut self) -> Result<()> {
        // This closes a connection that still waits for an answer, and so frees the locks that it holds.
        std::mem::replace(&mut self.runtime, new_runtime()?).shutdown_background();
        let connected = self.wait(session(&self.settings, self.patience));
        (self.client, self.backend) = self.check(connected)??;
        (self.statements, self.writes) = Default::default();
        self.lost = false;
        // Behind a frozen proxy the old session lives on, and its run's claims would stay in flight for ever.
        if let Some(run) = self.run {
            let sql =
                "SELECT pg_terminate_backend(pid)::int::bigint FROM pg_locks WHERE locktype = 'advisory' AND granted
                AND mode = 'ExclusiveLock' AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = ?1";
            // A role may be forbidden to do this.
            let _ = self.number(sql, &cells![run]);
        }
        Ok(())
    }
}

fn read_cells(row: &tokio_postgres::Row) -> Result<Vec<Cell<'_>>, tokio_postgres::Error> {
    (0..row.len()).map(|column| read_cell(row, column)).collect()
}

fn read_cell(row: &tokio_postgres::Row, column: usize) -> Result<Cell<'_>, tokio_postgres::Error> {
    Ok(match *row.columns()[column].type_() {
        Type::BYTEA => row.try_get::<_, Option<&[u8]>>(column)?.into(),
        Type::TEXT => row.try_get::<_, Option<&str>>(column)?.into(),
        _ => row.try_get::<_, Option<i64>>(column)?.into(),
    })
}
