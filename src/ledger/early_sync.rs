//! Sends a large transaction's pages to the disk while it is still being written, so that its commit waits for few.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

const PAUSE: Duration = Duration::from_millis(20);

/// Drop it only once the transaction has ended: closing a file drops the locks that SQLite holds on it.
pub struct EarlySync {
    _file: Arc<File>,
    /// The thread goes on until the sender is dropped.
    running: Option<(mpsc::Sender<()>, JoinHandle<io::Result<()>>)>,
}

impl EarlySync {
    pub fn start(path: &Path) -> io::Result<EarlySync> {
        let file = Arc::new(File::options().write(true).open(path)?);
        let ((sender, stopped), synced) = (mpsc::channel(), file.clone());
        let thread = std::thread::spawn(move || {
            while stopped.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                synced.sync_data()?;
            }
            Ok(())
        });
        Ok(EarlySync { _file: file, running: Some((sender, thread)) })
    }

    /// A failure must stop the commit. Some systems report a failed write only once, so SQLite might not hear of it.
    pub fn stop(&mut self) -> io::Result<()> {
        let Some((sender, thread)) = self.running.take() else { return Ok(()) };
        drop(sender);
        thread.join().expect("syncing does not panic")
    }
}
