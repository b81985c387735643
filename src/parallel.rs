//! Work on every core, unless there is so little that starting the threads would take longer.

use rayon::prelude::*;

/// A single piece is done on this thread.
pub fn map<T: Send, R: Send>(pieces: Vec<T>, work: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
    match pieces.len() {
        0 | 1 => pieces.into_iter().map(work).collect(),
        _ => pieces.into_par_iter().with_max_len(1).map(work).collect(),
    }
}
