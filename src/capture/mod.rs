//! Reads evidence: a reader per format, yielding deliveries, registrations or effects.
//!
//! One thread cuts each file into chunks, and a pool parses them. A chunk's deliveries go
//! straight to the caller's function, so bodies never pile up in memory.

mod address;
mod body;
mod chunk;
mod container;
mod copied;
mod field;
mod format;
mod frame;
mod gather;
mod http;
mod layout;
mod limits;
mod listed;
mod literal;
mod log;
mod options;
mod pages;
mod pattern;
mod record;
mod remedy;
mod senders;
mod shell;
mod stamp;
mod walk;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

pub use address::absolute_url;
pub use body::inflate;
pub use chunk::Problem;
pub use field::{DoneWhen, Mapping};
pub use gather::Captured;
pub use layout::LogFormat;
pub use listed::{Effect, ListId, QueueRow, QueueTime, Registration, SwitchedOff};
pub use options::{Bare, Options};
pub use pattern::Pattern;
pub use record::answer::unanswered;
pub use record::chatter::is_chatter;
pub use record::shape::is_placeholder_of;
pub use senders::{Mention, Senders};

use crate::delivery::{Delivery, Place, Spot, Witness};
use chunk::{ParseJob, ParsedChunk, Sink};
use gather::{DigestedChunk, gather};
use limits::{Limited, Usage};
use walk::{EvidenceFile, Input};

/// What the caller made of a chunk, and how many of its deliveries it keeps in memory.
#[derive(Default)]
pub struct Digested<T> {
    pub value: T,
    pub kept: usize,
}

/// A chunk that waits to be parsed.
struct Task {
    input: usize,
    order: usize,
    file: Arc<str>,
    /// How many bytes were read since the task before it.
    bytes: u64,
    /// How many records of its file could not be read.
    unreadable: Arc<AtomicUsize>,
    job: ParseJob,
}

/// Reads the files, and calls `digest` on any thread with each chunk's number, from 0 in the order written, and its
/// deliveries. It fails only if the evidence as a whole passes a limit, and then none of it may be used.
pub fn read<T: Send>(
    paths: &[PathBuf],
    options: &Options,
    digest: impl Fn(usize, Vec<Delivery>) -> Digested<T> + Sync,
) -> Result<Captured<T>, Problem> {
    let parsed = Mutex::new(Vec::new());
    let usage = Usage::default();
    let run = |Task { input, order, file, unreadable, job, .. }| {
        let mut chunk = ParsedChunk::new(options, &file);
        job(&mut chunk);
        chunk.finish();
        let deliveries = std::mem::take(&mut chunk.found.deliveries);
        let reported = deliveries.iter().filter(|delivery| delivery.witness != Witness::Receiver).count();
        let count = deliveries.len();
        let Digested { value: digested, kept } = digest(order, deliveries);
        usage.requests.fetch_add(kept as u64, Ordering::Relaxed);
        usage.records.fetch_add((kept + chunk.records()) as u64, Ordering::Relaxed);
        let failed = chunk.found.problems.iter().filter(|problem| problem.request.is_none()).count();
        unreadable.fetch_add(failed, Ordering::Relaxed);
        let done = DigestedChunk { input, order, deliveries: count, reported, digested, found: chunk.found };
        parsed.lock().unwrap_or_else(PoisonError::into_inner).push(done);
    };
    let (mut inputs, mut problems) = (Vec::<Input>::new(), Vec::new());
    let files = walk::files(paths, &mut problems);
    let mut produce = |spawn: &mut dyn FnMut(Task)| inputs = cut_into_tasks(&files, options, &usage, spawn);
    // Starting the pool takes longer than reading a small file.
    if files.iter().map(|file| file.size).fold(0, u64::saturating_add) < 2 * frame::CHUNK as u64 {
        produce(&mut |task| run(task));
    } else {
        run_in_pool(produce, &run);
    }
    if let (Err(exceeded), Some(last)) = (usage.check(), inputs.last()) {
        let place = Place { file: last.name.clone(), spot: Spot::Whole };
        return Err(Problem { place, cause: exceeded.to_string(), stray: false, request: None });
    }
    let mut parsed = parsed.into_inner().unwrap_or_else(PoisonError::into_inner);
    parsed.sort_unstable_by_key(|chunk| chunk.order);
    Ok(gather(&inputs, parsed, problems, options))
}

/// Reads the files in order, and gives `spawn` a task for each chunk. Returns the inputs that the tasks refer to.
fn cut_into_tasks(files: &[EvidenceFile], options: &Options, usage: &Usage, spawn: &mut dyn FnMut(Task)) -> Vec<Input> {
    let mut inputs = Vec::new();
    let (mut order, mut emitted) = (0, 0);
    for file in files {
        container::open(file, &usage.packed_bytes, &mut |input, stream| {
            if usage.check().is_err() {
                return;
            }
            let unreadable = Arc::new(AtomicUsize::new(0));
            let mut emit = |job| {
                let read = usage.bytes.load(Ordering::Relaxed);
                let bytes = read - std::mem::replace(&mut emitted, read);
                let (file, unreadable) = (input.name.clone(), unreadable.clone());
                spawn(Task { input: inputs.len(), order, file, bytes, unreadable, job });
                order += 1;
            };
            let sink =
                &mut Sink { options, file: &input.name, path: &input.real, named: input.named, usage, emit: &mut emit };
            match stream {
                Ok(inner) => format::read(Ok(&mut Limited { inner, usage, unreadable: &unreadable }), sink),
                Err(error) => format::read(Err(error), sink),
            }
            inputs.push(input);
        });
    }
    inputs
}

/// Calls `produce` on this thread, and runs the tasks that it makes in the pool.
fn run_in_pool(produce: impl FnOnce(&mut dyn FnMut(Task)), run: &(impl Fn(Task) + Sync)) {
    let running = &AtomicUsize::new(0);
    let backlog = 4 * rayon::current_num_threads();
    rayon::in_place_scope(|scope| {
        produce(&mut |task| {
            // When the pool falls behind, this thread runs the task instead of reading further ahead. It also runs each
            // very long record itself, so that only one is in memory at a time.
            if running.load(Ordering::Relaxed) >= backlog || task.bytes > frame::LARGEST_READ as u64 {
                return run(task);
            }
            running.fetch_add(1, Ordering::Relaxed);
            scope.spawn(move |_| {
                run(task);
                running.fetch_sub(1, Ordering::Relaxed);
            });
        });
    });
}
