//! Sends a large transaction's pages to the disk while it is still being written, so that its commit waits for few.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use super::database::Cell;

const PAUSE: Duration = Duration::from_millis(20);
const BYTES_AT_ONCE: usize = 8 << 20;

pub struct EarlySync {
    /// The thread goes on until this is dropped.
    running: mpsc::Sender<()>,
    thread: JoinHandle<io::Result<()>>,
    /// About how many bytes SQLite holds that the file does not.
    unwritten: usize,
}

impl EarlySync {
    pub fn start(path: &Path) -> io::Result<EarlySync> {
        // It is never closed, since that would drop the locks that SQLite holds on the same file.
        let file: &File = Box::leak(File::options().write(true).open(path)?.into());
        let (running, stopped) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            while stopped.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                file.sync_data()?;
            }
            Ok(())
        });
        Ok(EarlySync { running, thread, unwritten: 0 })
    }

    /// Takes note of rows that were added, and says whether SQLite should write out its pages now. By itself it
    /// would keep them until its cache is full, and there would be nothing to sync.
    pub fn is_due_after(&mut self, added: &[Cell]) -> bool {
        let size = |cell: &Cell| if let Cell::Blob(bytes) = cell { bytes.len() } else { size_of::<i64>() };
        self.unwritten += added.iter().map(size).sum::<usize>();
        let is_due = self.unwritten > BYTES_AT_ONCE;
        if is_due {
            self.unwritten = 0;
        }
        is_due
    }

    /// A failure must stop the commit. Some systems report a failed write only once, so SQLite might not hear of it.
    pub fn stop(self) -> io::Result<()> {
        drop(self.running);
        self.thread.join().expect("syncing does not panic")
    }
}
