//! Limits on how much evidence is read, which keep time and memory bounded whatever a file holds.

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// Records that one command keeps in memory.
const MAX_RECORDS: u64 = 10_000_000;
/// Records in one line or document. The limits on density also apply only beyond this many records.
pub const MAX_AT_ONCE: usize = 250_000;
/// The bodies of one line or document, once their own gzip is off.
pub const MAX_BODIES_AT_ONCE: usize = 256 << 20;
/// The fewest bytes that a record takes on average when compressed. A real one has a time or an id of its own, which
/// compression cannot remove.
const MIN_PACKED_BYTES: u64 = 4;
const MIN_REQUEST_BYTES: u64 = 32;
/// Records of one file that could not be read, after which the rest of it is not tried.
const MAX_UNREADABLE: usize = 100_000;
/// MySQL's limit, the highest among the usual databases.
pub const MAX_COLUMNS: usize = 4096;
pub const MAX_ZIP_ENTRIES: usize = 1_000_000;

#[derive(Debug, thiserror::Error)]
pub enum Exceeded {
    #[error("the evidence passes the limit of {MAX_RECORDS} records; give it a period at a time")]
    Records,
    #[error(
        "the evidence passes the limit of {MAX_AT_ONCE} records, which only records of a real size may \
         ({MIN_REQUEST_BYTES} bytes a request, {MIN_PACKED_BYTES} when packed); if it is sound, unpack or split it"
    )]
    Density,
    #[error("it passes the limit of {MAX_UNREADABLE} records that cannot be read, so the rest was not tried")]
    Unreadable,
}

impl Exceeded {
    pub fn of(error: &io::Error) -> Option<&Exceeded> {
        error.get_ref()?.downcast_ref()
    }
}

pub fn too_many_columns() -> String {
    format!("a row is wider than the limit of {MAX_COLUMNS} columns; export only those that are needed")
}

/// What one command has read so far.
#[derive(Default)]
pub struct Usage {
    pub packed_bytes: AtomicU64,
    pub bytes: AtomicU64,
    /// Deliveries, registrations, effects and problems: all that stays in memory.
    pub records: AtomicU64,
    pub requests: AtomicU64,
}

impl Usage {
    pub fn check(&self) -> Result<(), Exceeded> {
        let too_dense = |records: &AtomicU64, bytes: &AtomicU64, each: u64| {
            records.load(Relaxed) > (bytes.load(Relaxed) / each).max(MAX_AT_ONCE as u64)
        };
        if self.records.load(Relaxed) > MAX_RECORDS {
            Err(Exceeded::Records)
        } else if too_dense(&self.records, &self.packed_bytes, MIN_PACKED_BYTES)
            || too_dense(&self.requests, &self.bytes, MIN_REQUEST_BYTES)
        {
            Err(Exceeded::Density)
        } else {
            Ok(())
        }
    }
}

/// A file's content, which ends in an error once a limit is passed.
pub struct Limited<'a> {
    pub inner: &'a mut dyn Read,
    pub usage: &'a Usage,
    pub unreadable: &'a AtomicUsize,
}

impl Read for Limited<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.usage.check().map_err(io::Error::other)?;
        if self.unreadable.load(Relaxed) > MAX_UNREADABLE {
            return Err(io::Error::other(Exceeded::Unreadable));
        }
        let length = self.inner.read(buffer)?;
        self.usage.bytes.fetch_add(length as u64, Relaxed);
        Ok(length)
    }
}
