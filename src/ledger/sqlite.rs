//! A ledger in a SQLite file. A run's life is a lock on a file beside it.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use foldhash::HashMap;
use itertools::Itertools;
use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql};
use smallvec::SmallVec;

use super::database::{Cell, Database, DatabaseFault, EachRow, Row, TransactionMode, Update, damaged};
use super::early_sync::EarlySync;
use crate::decision::RunId;

/// "HKSL", which tells a ledger from any other SQLite file.
const APPLICATION_ID: i64 = 0x484b_534c;
const NOT_A_LEDGER: &str = "it is not a hooksleuth ledger. It was not changed; choose another path with --ledger";

const LONGEST_PATIENCE: Duration = Duration::from_secs(86_400);

/// In pages.
const NEARLY_EMPTY: u32 = 64;

/// The size that the write-ahead log is cut back to, and that past which nothing more is written.
const USUAL_LOG: u64 = 64 << 20;
const LARGEST_LOG: u64 = 4 << 30;

pub struct Sqlite {
    connection: Connection,
    patience: Duration,
    /// `None` for a throwaway ledger.
    path: Option<PathBuf>,
    /// The folder of run locks.
    runs: Option<PathBuf>,
    lock: Option<(File, PathBuf)>,
    /// It has left the write-ahead log for this transaction.
    loading: bool,
    early_sync: Option<EarlySync>,
    /// In KiB, once set.
    cache: u32,
    /// The ledger and its write-ahead log, as they were when a listener began.
    guarded: Vec<(PathBuf, FileId)>,
    /// The text of each write that has been made.
    writes: HashMap<WriteShape, String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum WriteShape {
    Insert { table: &'static str, rows: usize },
    Update { table: &'static str, columns: usize },
}

impl Sqlite {
    pub fn open(path: &Path, patience: Duration) -> Result<Sqlite> {
        if path.is_dir() {
            bail!("it is a folder, not a hooksleuth ledger; name a file with --ledger");
        }
        if !path.exists() {
            path.parent().map(fs::create_dir_all).transpose()?;
            let mut options = File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            options.create(true).append(true).open(path)?;
        }
        // Two spellings of one path must find each other's locks.
        let path = path.canonicalize()?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&path, flags).map_err(fault)?;
        Sqlite::new(connection, patience, Some(path))
    }

    pub fn throwaway() -> Result<Sqlite> {
        Sqlite::new(Connection::open("").map_err(fault)?, Duration::ZERO, None)
    }

    fn new(connection: Connection, patience: Duration, path: Option<PathBuf>) -> Result<Sqlite> {
        connection.busy_timeout(patience.min(LONGEST_PATIENCE)).map_err(fault)?;
        // Otherwise a statement that could use a partial index is compiled again each time that it runs.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true).map_err(fault)?;
        connection.set_prepared_statement_cache_capacity(64);
        let (loading, early_sync, cache, guarded, writes) = Default::default();
        let runs = path.clone().map(|mut runs| {
            runs.as_mut_os_string().push("-runs");
            runs
        });
        Ok(Sqlite { connection, patience, path, runs, lock: None, loading, early_sync, cache, guarded, writes })
    }

    fn pages(&self) -> Result<u32> {
        self.connection.pragma_query_value(None, "page_count", |row| row.get(0)).map_err(fault)
    }

    fn end_load(&mut self) {
        self.early_sync = None;
        if std::mem::take(&mut self.loading) {
            // If this fails, whoever opens the ledger next does it.
            let _ = self.prepare();
        }
    }

    /// SQLite goes on writing to a file that has been removed, where no one will ever find it.
    fn check_files(&self) -> Result<()> {
        match self.guarded.iter().find(|(path, id)| file_id(path).as_ref() != Some(id)) {
            None => Ok(()),
            Some((path, _)) => Err(DatabaseFault(format!(
                "{} was removed or replaced; put the ledger back, and restart",
                path.display()
            ))
            .into()),
        }
    }

    fn log_size(&self) -> u64 {
        self.guarded.get(1).and_then(|(path, _)| fs::metadata(path).ok()).map_or(0, |log| log.len())
    }

    fn script(&self, sql: &str) -> Result<()> {
        self.connection.execute_batch(sql).map_err(fault)
    }
}

/// The device and the inode. Windows does not let an open file be removed.
type FileId = (u64, u64);

/// The file is not opened, since closing it would drop the locks that SQLite holds on it.
fn file_id(path: &Path) -> Option<FileId> {
    let _file = fs::metadata(path).ok()?;
    #[cfg(unix)]
    return Some((std::os::unix::fs::MetadataExt::dev(&_file), std::os::unix::fs::MetadataExt::ino(&_file)));
    #[cfg(not(unix))]
    Some((0, 0))
}

fn fault(error: rusqlite::Error) -> anyhow::Error {
    let message = match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => NOT_A_LEDGER.to_owned(),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            "another process keeps it locked; let that one finish, or raise --lock-timeout".to_owned()
        }
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => return disk_fault(error),
        _ => error.to_string(),
    };
    DatabaseFault(message).into()
}

fn disk_fault(error: impl std::fmt::Display) -> anyhow::Error {
    DatabaseFault(format!("{error}: the disk is full or failing; free some space and run the command again")).into()
}

fn execute<'c>(connection: &Connection, sql: &str, cells: impl IntoIterator<Item = &'c Cell<'c>>) -> Result<()> {
    let mut statement = connection.prepare_cached(sql).map_err(fault)?;
    statement.execute(rusqlite::params_from_iter(cells)).map(drop).map_err(fault)
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        match *self {
            Cell::Null => assign.assign_null(),
            Cell::Integer(number) => assign.assign_int(number),
            Cell::Text(text) => assign.assign_transient_text(text),
            Cell::Blob(bytes) => assign.assign_transient_blob(bytes),
        }
    }
}

fn read_cell(value: ValueRef) -> Result<Cell> {
    Ok(match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(number) => Cell::Integer(number),
        ValueRef::Text(text) => Cell::Text(str::from_utf8(text).map_err(|_| damaged())?),
        ValueRef::Blob(bytes) => Cell::Blob(bytes),
        ValueRef::Real(_) => return Err(damaged()),
    })
}

impl Database for Sqlite {
    fn begin(&mut self, access: TransactionMode, sql: &str, each: EachRow) -> Result<()> {
        if access != TransactionMode::Read && self.log_size() > LARGEST_LOG {
            return Err(DatabaseFault(
                "a reader has kept its write-ahead log growing to 4 GiB; end that reader".into(),
            )
            .into());
        }
        // The write-ahead log has each new page written twice. The other journal is as safe, but shuts
        // readers out, so it is for a ledger with next to nothing to read, that nobody else has open.
        if access == TransactionMode::Load
            && let Some(path) = &self.path
            && self.pages()? < NEARLY_EMPTY
            && self.script("PRAGMA journal_mode = DELETE").is_ok()
        {
            self.loading = true;
            self.early_sync = Some(EarlySync::start(path).map_err(disk_fault)?);
        }
        // Each commit walks SQLite's page cache, so the many small commits of sending get a small one.
        let cache = match access {
            // A listener alternates between the two kinds, and each change of size would empty the cache.
            _ if !self.guarded.is_empty() => 16 << 10,
            TransactionMode::Work => 2 << 10,
            _ => 32 << 10,
        };
        if access != TransactionMode::Read && std::mem::replace(&mut self.cache, cache) != cache {
            self.script(&format!("PRAGMA cache_size = -{cache}"))?;
        }
        self.run(if access == TransactionMode::Read { "BEGIN" } else { "BEGIN IMMEDIATE" }, &[])?;
        self.query(sql, &[], each)
    }

    fn commit(&mut self) -> Result<()> {
        if let Some(early_sync) = self.early_sync.take() {
            early_sync.stop().map_err(disk_fault)?;
        }
        self.run("COMMIT", &[])?;
        self.end_load();
        self.check_files()
    }

    fn rollback(&mut self) {
        // After a full disk, SQLite has already rolled back.
        let _ = self.script("ROLLBACK");
        self.end_load();
    }

    fn run(&mut self, sql: &str, cells: &[Cell]) -> Result<()> {
        execute(&self.connection, sql, cells)
    }

    fn insert(&mut self, table: &'static str, width: usize, cells: &[Cell]) -> Result<()> {
        // Many rows in one statement spare opening the table for each.
        const AT_ONCE: usize = 64;
        let many = cells.chunks_exact(AT_ONCE * width);
        for cells in many.clone().chain(many.remainder().chunks_exact(width)) {
            let rows = cells.len() / width;
            let sql = self.writes.entry(WriteShape::Insert { table, rows }).or_insert_with(|| {
                let row = format!("({})", vec!["?"; width].join(","));
                // A failure undoes the whole transaction, so the statement need keep no journal to undo itself.
                format!("INSERT OR FAIL INTO {table} VALUES {}", vec![row; rows].join(","))
            });
            execute(&self.connection, sql, cells)?;
        }
        if self.early_sync.as_mut().is_some_and(|early_sync| early_sync.is_due_after(cells)) {
            self.connection.cache_flush().map_err(fault)?;
        }
        Ok(())
    }

    fn update(&mut self, &Update { table, columns }: &Update, id: i64, cells: &[Cell], changed: usize) -> Result<()> {
        // An index is written again if one of its columns is set, even to the value that it has.
        let sql = self.writes.entry(WriteShape::Update { table, columns: changed }).or_insert_with(|| {
            let settings = columns[..changed].iter().map(|column| format!("{column} = ?")).join(", ");
            format!("UPDATE {table} SET {settings} WHERE id = ?")
        });
        execute(&self.connection, sql, cells[..changed].iter().chain([&Cell::Integer(id)]))
    }

    fn query_many(&mut self, sql: &str, sets: &mut dyn Iterator<Item = Vec<Cell>>, each: EachRow) -> Result<()> {
        let mut sets = sets.peekable();
        let Some(_) = sets.peek() else { return Ok(()) };
        let mut statement = self.connection.prepare_cached(sql).map_err(fault)?;
        let width = statement.column_count();
        for cells in sets {
            let mut rows = statement.query(rusqlite::params_from_iter(cells)).map_err(fault)?;
            while let Some(row) = rows.next().map_err(fault)? {
                let mut cells = SmallVec::<[Cell; 96]>::new();
                for column in 0..width {
                    cells.push(read_cell(row.get_ref_unwrap(column))?);
                }
                each(&mut Row(cells.iter()))?;
            }
        }
        Ok(())
    }

    fn execute(&mut self, sql: &str) -> Result<()> {
        self.script(sql)
    }

    fn version(&mut self) -> Result<i64> {
        let sql = "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
        match self.connection.query_row(sql, [], |row| <(i64, i64, i64)>::try_from(row)).map_err(fault)? {
            (APPLICATION_ID, version, _) | (0, version @ 0, 0) => Ok(version),
            _ => bail!(NOT_A_LEDGER),
        }
    }

    fn prepare(&mut self) -> Result<()> {
        // An empty file has nothing to roll back to, and a journal on disk would cost three syncs.
        if self.pages()? == 0 {
            // It fails if another process has just begun the ledger.
            let _ = self.script("PRAGMA journal_mode = MEMORY");
        }
        // SQLite does not wait for the lock that changing the journal mode takes.
        let deadline = Instant::now() + self.patience;
        while let Err(error) = self.connection.execute_batch("PRAGMA journal_mode = WAL") {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || Instant::now() > deadline {
                return Err(fault(error));
            }
            std::thread::sleep(Duration::from_millis(fastrand::u64(1..10)));
        }
        // With NORMAL, a power cut could undo a claim whose request has left. A statement that changes many
        // rows may keep a journal of its own, which need not be a file; a throwaway ledger is such a file.
        let temporary = if self.runs.is_some() { "MEMORY" } else { "FILE" };
        self.script(&format!(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = {temporary};
            PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = {USUAL_LOG}"
        ))
    }

    fn migrate(&mut self, statements: &str, version: i64) -> Result<()> {
        let statements = statements
            .replace("{received_at}", "strftime('%Y-%m-%dT%H:%M:%fZ', received_at / 1e6, 'unixepoch')")
            .replace("{body_sha256}", "nullif(lower(hex(body_sha256)), '')");
        self.script(&format!("{statements}; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {version}"))
    }

    fn start_run(&mut self, run: RunId) -> Result<()> {
        let Some(runs) = &self.runs else { return Ok(()) };
        let mut start = || {
            fs::create_dir_all(runs)?;
            for entry in fs::read_dir(runs)? {
                let path = entry?.path();
                if !is_locked(&path)? {
                    // Its run may be removing it at this moment.
                    let _ = fs::remove_file(path);
                }
            }
            let path = runs.join(run.0.to_string());
            let file = File::create(&path)?;
            file.lock()?;
            self.lock = Some((file, path));
            std::io::Result::Ok(())
        };
        start().map_err(|error| DatabaseFault(format!("cannot keep a lock in {}: {error}", runs.display())).into())
    }

    fn is_alive(&mut self, run: RunId) -> Result<bool> {
        Ok(self.runs.as_ref().map(|runs| is_locked(&runs.join(run.0.to_string()))).transpose()? == Some(true))
    }

    fn has_runs(&mut self) -> Result<bool> {
        let Some(runs) = self.runs.as_ref().filter(|runs| runs.exists()) else { return Ok(false) };
        Ok(fs::read_dir(runs)?.try_fold(false, |any, entry| is_locked(&entry?.path()).map(|locked| any || locked))?)
    }

    fn stand_guard(&mut self, _: Duration) -> Result<()> {
        // What is pruned must leave the disk, and a listener cannot stop for a VACUUM.
        self.script("PRAGMA secure_delete = ON")?;
        let path = self.connection.path().filter(|path| !path.is_empty());
        let paths = path.into_iter().flat_map(|path| [path.into(), format!("{path}-wal").into()]);
        self.guarded = paths.filter_map(|path: PathBuf| file_id(&path).map(|id| (path, id))).collect();
        Ok(())
    }

    fn trim_log(&mut self) -> Result<bool> {
        if self.log_size() > USUAL_LOG {
            // Long enough for a brief reader to end, and short enough for the requests that wait.
            self.connection.busy_timeout(Duration::from_millis(50)).map_err(fault)?;
            let trimmed = self.script("PRAGMA wal_checkpoint(TRUNCATE)");
            self.connection.busy_timeout(self.patience.min(LONGEST_PATIENCE)).map_err(fault)?;
            trimmed?;
        }
        Ok(self.log_size() > 4 * USUAL_LOG)
    }

    fn compact(&mut self) -> Result<()> {
        self.script("PRAGMA temp_store = FILE; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    }
}

fn is_locked(path: &Path) -> std::io::Result<bool> {
    match File::open(path).map(|file| file.try_lock_shared()) {
        Ok(Ok(())) => Ok(false),
        Ok(Err(TryLockError::WouldBlock)) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Ok(Err(TryLockError::Error(error))) | Err(error) => Err(error),
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        if let Some((_, path)) = &self.lock {
            let _ = fs::remove_file(path);
        }
    }
}
