//! The listener's log.

use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use crate::listen::{Handling, HandlingLog, RouteLabel};
use crate::report;
use crate::time::Time;

/// Writes on a thread of its own, so that a reader who stalls costs log lines and not deliveries.
/// The receiver is closed once everything is written.
pub fn to_stdout(as_json: bool) -> (HandlingLog, mpsc::Receiver<()>) {
    let (sender, lines) = mpsc::sync_channel::<(Time, RouteLabel, Handling)>(16_384);
    let (done, written) = mpsc::channel();
    let dropped = Arc::new(AtomicUsize::new(0));
    let missed = dropped.clone();
    std::thread::spawn(move || {
        let write = if as_json { report::listen::write_json } else { report::listen::write_text };
        let mut out = BufWriter::with_capacity(64 << 10, io::stdout());
        while let Ok(first) = lines.recv() {
            let gap = match missed.swap(0, Ordering::Relaxed) {
                0 => None,
                count => Some((Time::now(), None, Handling::Trouble(format!("{count} log lines were dropped")))),
            };
            let _ = gap
                .into_iter()
                .chain([first])
                .chain(lines.try_iter())
                .try_for_each(|(at, route, decision)| write(&mut out, at, route, &decision))
                .and_then(|()| out.flush());
            // The pause lets lines gather, so that under load one write takes many.
            std::thread::sleep(Duration::from_millis(5));
        }
        drop(done);
    });
    let log = move |route, decision| {
        if sender.try_send((Time::now(), route, decision)).is_err() {
            dropped.fetch_add(1, Ordering::Relaxed);
        }
    };
    (Arc::new(log), written)
}
