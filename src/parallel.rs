//! Work on every core, unless there is so little that starting the threads would take longer.

use rayon::prelude::*;

/// A single piece is done on this thread.
pub fn map<T: Send, R: Send>(pieces: Vec<T>, work: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
    match pieces.len() {
        0 | 1 => pieces.into_iter().map(work).collect(),
        _ => pieces.into_par_iter().with_max_len(1).map(work).collect(),
    }
}

/// Fewer things than this are copied or freed before a thread has started.
const MANY: usize = 4096;

/// For work that is slight for each item, such as copying it.
pub fn each<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < MANY { items.iter().map(work).collect() } else { items.par_iter().map(work).collect() }
}

/// Frees a long list on another core, while this one goes on.
pub fn discard<T: Send + 'static>(items: Vec<T>) {
    if items.len() >= MANY {
        rayon::spawn(move || drop(items));
    }
}
