//! How a table is written: its delimiter, quoting, escapes, and the names of its columns.

use std::borrow::Cow;
use std::io::Read;

use csv::ByteRecord;
use itertools::Itertools;

use crate::capture::field;
use crate::capture::limits::MAX_COLUMNS;
use crate::capture::options::Options;
use crate::capture::record::{guess, queue};
use crate::document::Document;

pub const DELIMITERS: [u8; 4] = [b'\t', b',', b';', b'|'];
const SAMPLE_ROWS: usize = 40;

pub struct Dialect {
    pub delimiter: u8,
    quoting: bool,
    /// Cells hold `\n`, `\t` and `\\`, as `mysql -B` and psql's text format write them.
    escapes: bool,
    pub columns: Vec<Vec<u8>>,
    /// The names as they were written.
    pub header: Vec<Vec<u8>>,
    /// The rows before the first record: titles, and the header.
    pub skip: usize,
}

impl Dialect {
    /// The ways that the head could be a table, each with its first rows.
    pub fn candidates<'a>(head: &'a [u8], options: &'a Options) -> impl Iterator<Item = (Dialect, Vec<ByteRecord>)> {
        DELIMITERS.into_iter().filter_map(move |delimiter| {
            let quoted_cell = |start: u8| memchr::memmem::find(head, &[start, b'"']).is_some();
            let quoting = delimiter != b'\t' || quoted_cell(b'\t') || head.starts_with(b"\"");
            let mut dialect =
                Dialect { delimiter, quoting, escapes: false, columns: Vec::new(), header: Vec::new(), skip: 0 };
            let mut rows =
                dialect.reader(head).into_byte_records().map_while(Result::ok).take(SAMPLE_ROWS).collect_vec();
            rows.truncate(rows.iter().position(|row| row.len() > MAX_COLUMNS).unwrap_or(rows.len()));
            let header = header_row(&rows, options);
            dialect.skip = header.map_or(0, |at| at + 1);
            dialect.columns = match header {
                Some(at) => rows[at].iter().map(|name| name.trim_ascii().to_vec()).collect(),
                None => {
                    let first = rows.first()?;
                    let numbers = || (1..=first.len()).map(|number| number.to_string().into()).collect();
                    queue::unwritten_header(first).unwrap_or_else(numbers)
                }
            };
            dialect.header = dialect.columns.clone();
            field::number_columns(&mut dialect.columns, &options.mappings);
            rows.drain(..dialect.skip);
            dialect.escapes = dialect.reads_better_unescaped(&rows);
            let sample = rows.iter().map(|row| dialect.document(row)).collect_vec();
            if !sample.first().is_some_and(|row| queue::is_row(row.root())) {
                guess::name_columns(&mut dialect.columns, &sample, options);
            }
            if dialect.columns.len() > 1 || (header.is_some() && delimiter == b'|') {
                Some((dialect, rows))
            } else {
                None
            }
        })
    }

    pub fn reader<R: Read>(&self, input: R) -> csv::Reader<R> {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(self.delimiter).quoting(self.quoting).has_headers(false).flexible(true);
        if !self.quoting {
            // `mysql -B` and the like leave a carriage return inside a cell as it is, so only a line feed ends a row.
            builder.terminator(csv::Terminator::Any(b'\n'));
        }
        builder.buffer_capacity(64 << 10).from_reader(input)
    }

    /// Whether the cells hold backslash escapes. The delimiter alone does not tell, since a spreadsheet keeps the
    /// escapes of a `mysql -B` file when it saves that as CSV.
    fn reads_better_unescaped(&self, rows: &[ByteRecord]) -> bool {
        let sound = |cell: &[u8]| cell.starts_with(b"Array\n") || Document::json(cell).is_ok();
        let cells = || rows.iter().flatten().filter(|cell| cell.contains(&b'\\'));
        let as_is = cells().filter(|cell| sound(cell)).count();
        let unescaped = cells().filter(|cell| sound(&unescape(cell))).count();
        unescaped > as_is || (unescaped == as_is && !self.quoting)
    }

    pub fn document(&self, row: &ByteRecord) -> Document<'static> {
        let cells = self.columns.iter().zip(row).enumerate().map(|(index, (name, cell))| {
            let ends_the_line = index + 1 == row.len() && !self.quoting;
            (name, if ends_the_line { cell.strip_suffix(b"\r").unwrap_or(cell) } else { cell })
        });
        Document::from_cells(cells.map(|(name, cell)| {
            if matches!(cell, b"" | b"NULL" | b"\\N") {
                return (name, None);
            }
            let cell = if self.escapes { unescape(cell) } else { cell.into() };
            let binary = cell.strip_prefix(b"\\x").or_else(|| cell.strip_prefix(b"0x"));
            (name, Some(binary.and_then(|digits| hex::decode(digits).ok()).map_or(cell, Cow::Owned)))
        }))
    }
}

/// Finds the header: among the first rows that hold only names, the one with the most known names, then the fullest.
fn header_row(rows: &[ByteRecord], options: &Options) -> Option<usize> {
    let is_name = |cell: &[u8]| cell.len() <= 80 && !cell.contains(&b'{') && !cell[0].is_ascii_digit();
    let width = rows.iter().map(ByteRecord::len).counts().into_iter().max_by_key(|&(width, rows)| (rows, width))?.0;
    let scored = rows.iter().take(15).enumerate().filter_map(|(at, row)| {
        let names = row.iter().map(<[u8]>::trim_ascii).filter(|cell| !cell.is_empty()).collect_vec();
        let known = names.iter().filter(|name| field::is_known_name(name, &options.mappings)).count();
        let fits = names.iter().all(|name| is_name(name)) && (known > 1 || names.len() * 2 > width);
        if fits && (known > 0 || names.len() > 1) { Some(((known, names.len()), std::cmp::Reverse(at))) } else { None }
    });
    scored.max().map(|(_, at)| at.0)
}

fn unescape(cell: &[u8]) -> Cow<'_, [u8]> {
    if !cell.contains(&b'\\') {
        return cell.into();
    }
    let mut plain = Vec::with_capacity(cell.len());
    let mut bytes = cell.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        let letter = bytes.next_if(|letter| byte == b'\\' && b"\\ntr0".contains(letter));
        plain.push(match letter {
            Some(b'n') => b'\n',
            Some(b't') => b'\t',
            Some(b'r') => b'\r',
            Some(b'0') => 0,
            _ => byte,
        });
    }
    plain.into()
}
