//! Sends a large transaction's pages to the disk while it is still being written, so that its commit waits for few.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

const PAUSE: Duration = Duration::from_millis(20);

pub struct EarlySync {
    /// The thread goes on until this is dropped.
    running: mpsc::Sender<()>,
    thread: JoinHandle<io::Result<()>>,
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
        Ok(EarlySync { running, thread })
    }

    /// A failure must stop the commit. Some systems report a failed write only once, so SQLite might not hear of it.
    pub fn stop(self) -> io::Result<()> {
        drop(self.running);
        self.thread.join().expect("syncing does not panic")
    }
}
