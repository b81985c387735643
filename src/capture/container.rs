//! Opens a file, and takes off gzip, zstd and zip.

use std::cell::Cell;
use std::io::{self, Cursor, Read};
use std::sync::atomic::{AtomicU64, Ordering};

use itertools::Itertools;

use super::limits::MAX_ZIP_ENTRIES;
use super::walk::{self, EvidenceFile, Input};

const MAX_LAYERS: usize = 3;
/// A file may inflate to this many times its size, or to `ALWAYS_ALLOWED`, whichever is more.
const MAX_RATIO: u64 = 400;
const ALWAYS_ALLOWED: u64 = 512 << 20;

pub type OpenedInput<'a> = io::Result<&'a mut dyn Read>;

/// Calls `each` once for a plain file, and once for each entry of a zip. `total` counts the bytes read from all files.
pub fn open(file: &EvidenceFile, total: &AtomicU64, each: &mut dyn FnMut(Input, OpenedInput)) {
    let raw: io::Result<Box<dyn Read>> = match &file.path {
        Some(path) => std::fs::File::open(path).map(|file| Box::new(file) as _),
        None => Ok(Box::new(io::stdin().lock())),
    };
    let budget = Budget::default();
    let opened = raw.and_then(|raw| {
        let mut raw = Metered { inner: Totalled { inner: raw, total }, counter: &budget.read, budget: &budget };
        unpack(&file.input, &mut raw, 0, &budget, each)
    });
    if let Err(error) = opened {
        each(file.input.clone(), Err(error));
    }
}

fn unpack(
    input: &Input,
    stream: &mut dyn Read,
    layer: usize,
    budget: &Budget,
    each: &mut dyn FnMut(Input, OpenedInput),
) -> io::Result<()> {
    let mut magic = Vec::new();
    stream.take(4).read_to_end(&mut magic)?;
    let mut stream = Cursor::new(magic.clone()).chain(stream);
    let mut inflate = |input: &Input, inner: &mut dyn Read| {
        if layer == MAX_LAYERS {
            let cause = format!("it is packed more than {MAX_LAYERS} times over; unpack it first");
            return Err(io::Error::other(cause));
        }
        unpack(input, &mut Metered { inner, counter: &budget.inflated, budget }, layer + 1, budget, each)
    };
    match magic[..] {
        [0x1f, 0x8b, ..] => inflate(input, &mut flate2::read::MultiGzDecoder::new(stream)),
        [0x28, 0xb5, 0x2f, 0xfd] => inflate(input, &mut zstd::Decoder::new(stream)?),
        [b'P', b'K', 3, 4] => {
            // A zip's index is at its end, and the stream may be a pipe.
            let mut copy = tempfile::spooled_tempfile(16 << 20);
            io::copy(&mut stream, &mut copy)?;
            let mut zip = zip::ZipArchive::new(copy)?;
            if zip.len() > MAX_ZIP_ENTRIES {
                return Err(io::Error::other(format!("it holds more than the limit of {MAX_ZIP_ENTRIES} files")));
            }
            let names: Vec<String> =
                (0..zip.len()).map(|at| Ok(zip.by_index_raw(at)?.name()?.into())).collect::<io::Result<_>>()?;
            if names.iter().any(|name| name == "[Content_Types].xml" || name == "META-INF/manifest.xml") {
                each(input.clone(), Ok(&mut &b"\0 an office document"[..]));
                return Ok(());
            }
            let visible = |name: &str| !name.ends_with('/') && !name.split('/').any(|part| part.starts_with('.'));
            let entries = names.iter().enumerate().filter(|(_, name)| visible(name));
            let entries = entries.sorted_by(|(_, a), (_, b)| {
                let (a, b) = (a.rsplit_once('/').unwrap_or(("", a)), b.rsplit_once('/').unwrap_or(("", b)));
                natord::compare(a.0, b.0).then_with(|| walk::reading_order(a.1, b.1))
            });
            let alone = entries.len() == 1;
            for (index, name) in entries {
                let entry = Input {
                    name: format!("{}/{name}", input.name).into(),
                    real: input.real.join(name.trim_start_matches('/')),
                    named: input.named && alone,
                };
                inflate(&entry, &mut zip.by_index(index)?)?;
            }
            Ok(())
        }
        _ => {
            each(input.clone(), Ok(&mut stream));
            Ok(())
        }
    }
}

#[derive(Default)]
struct Budget {
    read: Cell<u64>,
    inflated: Cell<u64>,
}

struct Totalled<'t, R> {
    inner: R,
    total: &'t AtomicU64,
}

impl<R: Read> Read for Totalled<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.total.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}

struct Metered<'b, R> {
    inner: R,
    counter: &'b Cell<u64>,
    budget: &'b Budget,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.budget.inflated.get() > ALWAYS_ALLOWED.max(self.budget.read.get() * MAX_RATIO) {
            let cause =
                format!("it inflates past the limit of {MAX_RATIO} times its size; if it is sound, unpack it first");
            return Err(io::Error::other(cause));
        }
        let length = self.inner.read(buffer)?;
        self.counter.update(|total| total + length as u64);
        Ok(length)
    }
}
