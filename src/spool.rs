//! Requests packed into compressed blocks, in a temporary file or in a ledger.
//!
//! Bodies of one provider resemble each other, so a block is a small part of their summed size.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use bytes::Bytes;
use serde::{Deserialize, Serialize, Serializer};
use tempfile::SpooledTempFile;
use zstd::bulk::Compressor;
use zstd::zstd_safe::CParameter;

use crate::delivery::{Fidelity, Headers, Request};

const CACHE_BYTES: usize = 32 << 20;
const USUAL_BYTES: usize = 300 << 10;

/// Where a request is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub block: i64,
    pub index: u32,
}

impl Slot {
    /// A spool numbers its blocks below zero and a ledger above, so the two can be told apart.
    pub fn is_in_spool(self) -> bool {
        self.block < 0
    }
}

/// Somewhere that requests can be had from.
pub trait Bodies {
    /// `None` for a request that was never kept, or was pruned.
    fn request(&mut self, slot: Option<Slot>) -> anyhow::Result<Option<Request>>;
}

/// A request in a block. Postcard writes fields by position, and ledgers since format 1 hold these, so
/// neither they nor their order may change without a new format.
#[derive(Serialize, Deserialize)]
struct SpooledRequest<'a> {
    method: &'a str,
    url: &'a str,
    /// Names and values, run together.
    headers: &'a str,
    header_lengths: Cow<'a, [(u32, u32)]>,
    partial_headers: bool,
    #[serde(serialize_with = "as_bytes")]
    body: &'a [u8],
    /// A place in [`FIDELITIES`].
    fidelity: u8,
    compressed: Option<Bytes>,
}

const FIDELITIES: [Fidelity; 4] = [Fidelity::Exact, Fidelity::Rewritten, Fidelity::Truncated, Fidelity::Absent];

/// Otherwise serde would write them one by one.
fn as_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

impl SpooledRequest<'_> {
    fn of(request: &Request) -> SpooledRequest<'_> {
        let (headers, lengths) = request.headers.packed();
        SpooledRequest {
            method: &request.method,
            url: &request.url,
            headers,
            header_lengths: lengths.into(),
            partial_headers: request.partial_headers,
            body: &request.body,
            fidelity: FIDELITIES.iter().position(|known| *known == request.fidelity).expect("all are listed") as u8,
            compressed: request.compressed.clone(),
        }
    }

    fn request(self) -> io::Result<Request> {
        Ok(Request {
            method: self.method.into(),
            url: self.url.into(),
            headers: Headers::from_packed(self.headers.into(), self.header_lengths.into_owned()),
            partial_headers: self.partial_headers,
            body: Bytes::copy_from_slice(self.body),
            fidelity: *FIDELITIES.get(usize::from(self.fidelity)).ok_or(io::ErrorKind::InvalidData)?,
            compressed: self.compressed,
        })
    }
}

/// A block being filled: zstd around records, each after its length.
#[derive(Default)]
pub struct Packer {
    bytes: Vec<u8>,
    count: u32,
}

impl Packer {
    /// Adds a request, or the gap that a pruned one leaves, and returns its index.
    pub fn add(&mut self, request: Option<&Request>) -> u32 {
        let start = self.bytes.len();
        // Room that is never written to costs nothing, and growing would copy the block many times.
        self.bytes.reserve(USUAL_BYTES.saturating_sub(start));
        self.bytes.extend([0; 4]);
        if let Some(request) = request {
            postcard::to_io(&SpooledRequest::of(request), &mut self.bytes).expect("writing to memory cannot fail");
        }
        let length = (self.bytes.len() - start - 4) as u32;
        self.bytes[start..start + 4].copy_from_slice(&length.to_le_bytes());
        self.count += 1;
        self.count - 1
    }

    pub fn finish(self) -> io::Result<Vec<u8>> {
        thread_local! {
            static COMPRESSOR: std::cell::RefCell<Compressor<'static>> = compressor().expect("valid settings").into();
        }
        COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(&self.bytes))
    }
}

/// On JSON, longer matches and a smaller table are both faster and smaller than level 1 as it comes.
fn compressor() -> io::Result<Compressor<'static>> {
    let mut compressor = Compressor::new(1)?;
    compressor.set_parameter(CParameter::MinMatch(7))?;
    compressor.set_parameter(CParameter::HashLog(13))?;
    Ok(compressor)
}

pub struct Block {
    bytes: Vec<u8>,
    records: Vec<Range<usize>>,
}

impl Block {
    pub fn open(packed: &[u8]) -> io::Result<Block> {
        let size = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten();
        let size = size.filter(|size| *size < 1 << 30).ok_or(io::ErrorKind::InvalidData)?;
        let bytes = zstd::bulk::decompress(packed, size as usize)?;
        let (mut records, mut at) = (Vec::new(), 0);
        while let Some(length) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
            let start = at + 4;
            at = start + u32::from_le_bytes(*length) as usize;
            records.push(start..at);
        }
        Ok(Block { bytes, records })
    }

    pub fn indexes(&self) -> Range<u32> {
        0..self.records.len() as u32
    }

    pub fn request(&self, index: u32) -> io::Result<Option<Request>> {
        let record = self.records.get(index as usize).and_then(|range| self.bytes.get(range.clone()));
        match record.ok_or(io::ErrorKind::InvalidData)? {
            [] => Ok(None),
            record => postcard::from_bytes::<SpooledRequest>(record).map_err(io::Error::other)?.request().map(Some),
        }
    }
}

/// The blocks opened last. Requests are mostly wanted in the order in which they were packed.
#[derive(Default)]
pub struct Cache {
    /// Newest first, each with how many requests it has given.
    blocks: VecDeque<(i64, Block, usize)>,
    bytes: usize,
}

impl Cache {
    pub fn request(
        &mut self,
        slot: Slot,
        fetch: impl FnOnce() -> anyhow::Result<Option<Vec<u8>>>,
    ) -> anyhow::Result<Option<Request>> {
        if let Some((_, block, given)) = self.blocks.iter_mut().find(|(id, ..)| *id == slot.block) {
            *given += 1;
            return Ok(block.request(slot.index)?);
        }
        let Some(packed) = fetch()? else { return Ok(None) };
        // One that was read right through is seldom wanted again, and its memory is still warm.
        if let Some(spent) = self.blocks.iter().position(|(_, block, given)| *given == block.records.len()) {
            self.evict(spent);
        }
        while self.bytes > CACHE_BYTES || self.blocks.len() > 256 {
            self.evict(self.blocks.len() - 1);
        }
        let block = Block::open(&packed)?;
        let request = block.request(slot.index)?;
        self.bytes += block.bytes.len();
        self.blocks.push_front((slot.block, block, 1));
        Ok(request)
    }

    fn evict(&mut self, at: usize) {
        self.bytes -= self.blocks.remove(at).map_or(0, |(_, block, _)| block.bytes.len());
    }
}

/// Blocks in a file that has no name, and so is gone with the process.
pub struct RequestSpool {
    file: Mutex<(SpooledTempFile, Vec<Range<u64>>)>,
    cache: Cache,
}

impl Default for RequestSpool {
    fn default() -> RequestSpool {
        RequestSpool { file: Mutex::new((SpooledTempFile::new(8 << 20), Vec::new())), cache: Cache::default() }
    }
}

impl RequestSpool {
    pub fn put(&self, block: Packer) -> io::Result<i64> {
        let packed = block.finish()?;
        let (file, blocks) = &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(&packed)?;
        blocks.push(start..start + packed.len() as u64);
        Ok(-(blocks.len() as i64))
    }

    pub fn packed(&self, block: i64) -> io::Result<Vec<u8>> {
        let (file, blocks) = &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let range = blocks.get(!block as usize).ok_or(io::ErrorKind::NotFound)?;
        let mut packed = vec![0; (range.end - range.start) as usize];
        file.seek(SeekFrom::Start(range.start))?;
        file.read_exact(&mut packed)?;
        Ok(packed)
    }
}

impl Bodies for RequestSpool {
    fn request(&mut self, slot: Option<Slot>) -> anyhow::Result<Option<Request>> {
        let Some(slot) = slot else { return Ok(None) };
        let mut cache = std::mem::take(&mut self.cache);
        let request = cache.request(slot, || Ok(Some(self.packed(slot.block)?)));
        self.cache = cache;
        request
    }
}
