//! An application's SQLite file, which is only ever read.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use itertools::Itertools;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use crate::capture::chunk::{ParsedChunk, Sink};
use crate::capture::frame::{CHUNK, Reader};
use crate::capture::log::{Chunks, Log};
use crate::capture::options::Options;
use crate::capture::record::{guess, walk};
use crate::capture::{field, remedy};
use crate::delivery::Spot;
use crate::document::Document;
use crate::text;

const MAGIC: &[u8] = b"SQLite format 3\0";
/// Where the file's header says that it uses a write-ahead log, and which program it belongs to.
const WRITE_VERSION: usize = 18;
const APPLICATION_ID: std::ops::Range<usize> = 68..72;
const SAMPLE_ROWS: usize = 40;

type SqliteRow = Vec<Option<Vec<u8>>>;

struct SqliteTable {
    name: String,
    columns: Vec<Vec<u8>>,
}

pub fn recognise(head: &[u8], _: &Options) -> Option<Reader> {
    if !head.starts_with(MAGIC) {
        return None;
    }
    let (is_ledger, uses_wal) = (head.get(APPLICATION_ID)? == b"HKSL", head[WRITE_VERSION] == 2);
    Some(Box::new(move |input, sink| {
        if is_ledger {
            sink.stray(Spot::Whole, "it is a ledger; name it with --ledger, and give no path");
            return Ok(());
        }
        // The file itself is opened where there is one, since its latest rows may be in a log beside it.
        let mut magic = [0; MAGIC.len()];
        let is_plain = sink.path.is_file() && File::open(sink.path)?.read_exact(&mut magic).is_ok() && magic == MAGIC;
        if is_plain {
            // The stream is still drained, since the limit on records grows with the bytes that were read.
            io::copy(input, &mut io::sink())?;
            return read(sink.path, uses_wal, sink).map_err(io::Error::other);
        }
        let mut copy = tempfile::NamedTempFile::new()?;
        io::copy(input, &mut copy)?;
        read(copy.path(), uses_wal, sink).map_err(io::Error::other)
    }))
}

fn open(path: &Path, uses_wal: bool) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let mut wal = path.as_os_str().to_owned();
    wal.push("-wal");
    // Even a read-only connection would create the missing write-ahead log, unless the file is opened as immutable.
    match url::Url::from_file_path(path) {
        Ok(url) if uses_wal && !Path::new(&wal).exists() => {
            Connection::open_with_flags(format!("{url}?immutable=1"), flags)
        }
        _ => Connection::open_with_flags(path, flags),
    }
}

fn read(path: &Path, uses_wal: bool, sink: &mut Sink) -> rusqlite::Result<()> {
    let database = open(path, uses_wal)?;
    let sql = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite_%' ORDER BY name";
    let names: Vec<String> = database.prepare(sql)?.query_map([], |row| row.get(0))?.try_collect()?;
    let is_wanted = |name: &&String| sink.options.tables.iter().any(|wanted| wanted.eq_ignore_ascii_case(name));
    let mut wanted = names.iter().filter(is_wanted).collect_vec();
    let is_chosen = !wanted.is_empty();
    if !is_chosen && !sink.options.tables.is_empty() && !sink.options.effects {
        let cause = format!("it has no table that --table names; it has {}", text::list(&names));
        // A folder may hold other databases.
        if sink.named {
            sink.problem(Spot::Whole, cause)
        } else {
            sink.stray(Spot::Whole, cause)
        }
        return Ok(());
    }
    if !is_chosen {
        wanted = names.iter().collect();
    }
    let mut tables: Vec<SqliteTable> =
        wanted.iter().filter_map(|name| fitting(&database, name, sink.options).transpose()).try_collect()?;
    match tables.len() {
        0 if sink.options.effects => sink.stray(Spot::Whole, remedy::EFFECT_COLUMNS),
        0 => {
            let tables = text::list(wanted);
            sink.stray(
                Spot::Whole,
                format!("no row has headers or a body in its tables ({tables}); {}", remedy::READABLE),
            );
        }
        1 => read_table(&database, tables.remove(0), sink)?,
        _ => {
            let tables = text::list(tables.iter().map(|table| &table.name));
            sink.problem(Spot::Whole, format!("the tables {tables} all fit; choose one with --table NAME"));
        }
    }
    Ok(())
}

/// Calls `each` with the rows of a table for as long as it returns true, and gives the names of the columns.
fn scan(database: &Connection, table: &str, mut each: impl FnMut(SqliteRow) -> bool) -> rusqlite::Result<Vec<Vec<u8>>> {
    let mut statement = database.prepare(&format!("SELECT * FROM \"{}\"", table.replace('"', "\"\"")))?;
    let columns = statement.column_names().map(Vec::from).collect_vec();
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let cell = |at| {
            row.get_ref(at).map(|cell| match cell {
                ValueRef::Null | ValueRef::Text([]) => None,
                ValueRef::Integer(number) => Some(number.to_string().into()),
                ValueRef::Real(number) => Some(number.to_string().into()),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(bytes.to_vec()),
            })
        };
        if !each((0..columns.len()).map(cell).try_collect()?) {
            break;
        }
    }
    Ok(columns)
}

fn document(columns: &[Vec<u8>], row: &SqliteRow) -> Document<'static> {
    Document::from_cells(columns.iter().zip(row).map(|(name, cell)| (name, cell.as_deref().map(Cow::from))))
}

/// The table, if its first rows are records.
fn fitting(database: &Connection, name: &str, options: &Options) -> rusqlite::Result<Option<SqliteTable>> {
    let mut rows = Vec::new();
    let mut columns = scan(database, name, |row| {
        rows.push(row);
        rows.len() < SAMPLE_ROWS
    })?;
    field::number_columns(&mut columns, &options.mappings);
    let sample = rows.iter().map(|row| document(&columns, row)).collect_vec();
    guess::name_columns(&mut columns, &sample, options);
    let (mut trial, mut log) = (ParsedChunk::new(options, ""), Log::default());
    rows.iter().for_each(|row| walk::read_row(document(&columns, row).root(), Spot::Whole, &mut log, &mut trial));
    log.finish(&mut trial);
    // A table of posts or comments has a column called body too.
    let is_prose = |d: &crate::delivery::Delivery| {
        d.request.headers.is_empty() && d.stated.is_none() && Document::body(&d.request.body).is_none()
    };
    let fits = trial.found.recognised() > trial.found.deliveries.iter().filter(|delivery| is_prose(delivery)).count();
    let is_chosen = options.tables.iter().any(|wanted| wanted.eq_ignore_ascii_case(name));
    let is_evidence = fits || (is_chosen && trial.found.recognised() > 0);
    Ok(if is_evidence { Some(SqliteTable { name: name.to_owned(), columns }) } else { None })
}

fn read_table(database: &Connection, table: SqliteTable, sink: &mut Sink) -> rusqlite::Result<()> {
    let (mut chunks, mut first) = (Chunks::in_order(), 1u32);
    let mut send = |rows: Vec<SqliteRow>| {
        let (columns, numbers) = (table.columns.clone(), first..first.saturating_add(rows.len() as u32));
        first = numbers.end;
        chunks.read(sink, move |log, chunk| {
            for (row, number) in log.oldest_first(rows.iter().zip(numbers.clone())) {
                walk::read_row(document(&columns, row).root(), Spot::Record(number), log, chunk);
            }
        });
        sink.may_go_on()
    };
    let (mut rows, mut size) = (Vec::new(), 0);
    scan(database, &table.name, |row| {
        size += row.iter().map(|cell| cell.as_ref().map_or(0, Vec::len) + size_of::<SqliteRow>()).sum::<usize>();
        rows.push(row);
        if size < CHUNK {
            return true;
        }
        size = 0;
        send(std::mem::take(&mut rows))
    })?;
    send(rows);
    chunks.finish(sink);
    Ok(())
}
