//! CSV and TSV: exports of a database table, also after a spreadsheet has saved them.

use std::io::{self, Read};
use std::sync::Arc;

use csv::ByteRecord;

use super::dialect::{DELIMITERS, Dialect};
use crate::capture::chunk::{ParsedChunk, Sink};
use crate::capture::field;
use crate::capture::frame::{self, CHUNK, MAX_RECORD, Reader};
use crate::capture::limits::{MAX_COLUMNS, too_many_columns};
use crate::capture::log::{Chunks, Log};
use crate::capture::options::Options;
use crate::capture::record::walk;
use crate::delivery::Spot;
use crate::document::MAX_VALUES;

/// Recognises a table by two or more known names in its header. No log has that, so this is tried before the log
/// reader.
pub fn recognise_by_header(head: &[u8], options: &Options) -> Option<Reader> {
    find(head, options, |dialect| dialect.skip > 0 && known_names(dialect, options) > 1)
}

fn known_names(dialect: &Dialect, options: &Options) -> usize {
    dialect.header.iter().filter(|name| field::is_known_name(name, &options.mappings)).count()
}

/// Gives a reader for the first dialect that `may_be` accepts, and under which the first rows are records.
fn find(head: &[u8], options: &Options, may_be: impl Fn(&Dialect) -> bool) -> Option<Reader> {
    let (dialect, _) =
        Dialect::candidates(head, options).filter(|(dialect, _)| may_be(dialect)).find(|(dialect, rows)| {
            let (mut trial, mut log) = (ParsedChunk::new(options, ""), Log::default());
            for row in rows.iter().filter(|row| row.len() == dialect.columns.len()) {
                walk::read_row(dialect.document(row).root(), Spot::Whole, &mut log, &mut trial);
            }
            log.finish(&mut trial);
            // A collector's export may start with nothing but chatter.
            trial.found.recognised() > 0
                || (known_names(dialect, options) > 1 && (rows.is_empty() || trial.found.log_lines > 0))
        })?;
    Some(Box::new(move |input, sink| read(input, sink, Arc::new(dialect))))
}

pub fn recognise(head: &[u8], options: &Options) -> Option<Reader> {
    // A single column is a table only if the lines below its title are values, and not prose.
    let holds_values =
        || frame::first_lines(head).skip(1).all(|line| !line[0].is_ascii_alphabetic() || !line.contains(&b' '));
    if let Some(reader) = find(head, options, |dialect| dialect.columns.len() > 1 || options.effects || holds_values())
    {
        return Some(reader);
    }
    let first = frame::first_lines(head).next()?;
    if first.contains(&b'{')
        || DELIMITERS.iter().all(|delimiter| memchr::memchr_iter(*delimiter, first).count() < MAX_COLUMNS)
    {
        return None;
    }
    Some(Box::new(|_, sink| {
        sink.stray(Spot::Line(1), too_many_columns());
        Ok(())
    }))
}

/// Ends the input where a row passes a limit, since the parser holds a whole row before it returns it.
struct RowLimit<'r> {
    inner: &'r mut dyn Read,
    delimiter: u8,
    bytes: usize,
    delimiters: usize,
}

impl RowLimit<'_> {
    fn passed(&self) -> Option<String> {
        if self.bytes >= MAX_RECORD {
            return Some(frame::too_long());
        }
        // The commas of a body in a quoted cell are counted too.
        if self.delimiters > MAX_COLUMNS + MAX_VALUES { Some(too_many_columns()) } else { None }
    }
}

impl Read for RowLimit<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.passed().is_some() {
            return Ok(0);
        }
        let length = self.inner.read(buffer)?;
        self.bytes += length;
        self.delimiters += memchr::memchr_iter(self.delimiter, &buffer[..length]).count();
        Ok(length)
    }
}

fn read(input: &mut dyn Read, sink: &mut Sink, dialect: Arc<Dialect>) -> io::Result<()> {
    let mut reader = dialect.reader(RowLimit { inner: input, delimiter: dialect.delimiter, bytes: 0, delimiters: 0 });
    let (mut rows, mut size, mut skip) = (Vec::new(), 0, dialect.skip);
    let (mut row, mut chunks) = (ByteRecord::new(), Chunks::in_order());
    loop {
        // One stray quote would otherwise take the rest of the file into memory.
        let limit = reader.get_mut();
        (limit.bytes, limit.delimiters) = (0, 0);
        let more = reader.read_byte_record(&mut row);
        let mut passed = reader.get_ref().passed();
        if passed.is_none() && row.len() > MAX_COLUMNS {
            passed = Some(too_many_columns());
        }
        let going_on = matches!(more, Ok(true)) && passed.is_none();
        if going_on && skip > 0 {
            skip -= 1;
        } else if going_on {
            size += row.as_slice().len() + row.len() * size_of::<usize>();
            let next = ByteRecord::with_capacity(row.as_slice().len().min(CHUNK) + 64, row.len());
            rows.push(std::mem::replace(&mut row, next));
        }
        if size >= CHUNK || !going_on {
            let (rows, dialect) = (std::mem::take(&mut rows), dialect.clone());
            size = 0;
            chunks.read(sink, move |log, chunk| {
                log.oldest_first(rows.iter()).for_each(|row| read_row(row, &dialect, log, chunk))
            });
        }
        if let Some(cause) = passed {
            sink.problem(spot(&row), cause);
        }
        if !going_on {
            chunks.finish(sink);
            return match more.map_err(csv::Error::into_kind) {
                Err(csv::ErrorKind::Io(error)) => Err(error),
                // Rows of bytes, of any width, can fail in no other way.
                _ => Ok(()),
            };
        }
    }
}

fn spot(row: &ByteRecord) -> Spot {
    row.position().map_or(Spot::Whole, |position| Spot::Line(position.line() as u32))
}

fn read_row(row: &ByteRecord, dialect: &Dialect, log: &mut Log, chunk: &mut ParsedChunk) {
    let mut filled = row.iter().map(<[u8]>::trim_ascii).enumerate().filter(|(_, cell)| !cell.is_empty());
    let width = dialect.columns.len();
    let repeats_header =
        row.iter().zip(&dialect.columns).filter(|(cell, name)| cell.trim_ascii() == &name[..]).count() * 2 > width;
    match (filled.next(), filled.next_back()) {
        (None, _) => {}
        _ if repeats_header => {}
        // psql ends with "(13 rows)", and people add a line of their own.
        (Some((0, first)), None) if width > 2 && !first[0].is_ascii_digit() && !first.contains(&b'{') => {}
        (_, last) if row.len() < width || last.is_some_and(|(at, _)| at >= width) => {
            let cause = format!(
                "the row has {} cells, and the table {width} columns; look for a stray quote or a row cut short",
                row.len()
            );
            chunk.problem(spot(row), cause);
        }
        _ => walk::read_row(dialect.document(row).root(), spot(row), log, chunk),
    }
}
