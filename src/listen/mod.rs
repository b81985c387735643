//! A gateway that verifies, stores, acknowledges, and then forwards.
//!
//! Tasks on the runtime read and verify requests. One thread, the ledger writer, owns the ledger: it
//! stores whatever has arrived in one transaction, and only then are those requests answered.

mod forwarder;
mod health;
mod ledger_writer;
mod message;
mod metrics;
mod reconciler;
mod refusals;
mod rest;
mod seats;
mod server;
mod settings;
mod store;
mod upkeep;

use std::net::TcpListener;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;
use tokio::sync::{oneshot, watch};

pub use ledger_writer::Configuration;
pub use message::{Handling, HandlingLog, RouteLabel};
pub use settings::{ForwardTarget, HEALTH_PATH, METRICS_PATH, Route, Settings, is_same_path};

use crate::ledger::{Ledger, TransactionMode};
use crate::replay::Signals;
use ledger_writer::{LedgerWriter, Links};
#[cfg(unix)]
use message::Message;
use metrics::Metrics;
use refusals::RefusalCounter;
use server::HttpServer;

/// How long a database may be silent, beyond any wait for a lock, before it counts as lost.
const LONGEST_SILENCE: Duration = Duration::from_secs(15);

/// Serves until SIGTERM or SIGINT. `patience` is how long the ledger waits for a lock.
pub fn serve(
    listener: TcpListener,
    ledger: &mut Ledger,
    patience: Duration,
    settings: &'static Settings,
    configuration: &mut dyn Configuration,
    log: HandlingLog,
) -> Result<()> {
    // One core is left to the ledger writer.
    let workers = std::thread::available_parallelism().map_or(1, |cores| cores.get().saturating_sub(1).clamp(1, 8));
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build()?;
    let (sender, inbox) = mpsc::channel();
    listener.set_nonblocking(true)?;
    let (listener, signals) = runtime.block_on(async {
        #[cfg(unix)]
        reload_at_hangup(sender.clone())?;
        std::io::Result::Ok((tokio::net::TcpListener::from_std(listener)?, Signals::listen()?))
    })?;
    let (stop, stopped) = oneshot::channel();
    runtime.spawn(signals.handle(move || stop.send(()).unwrap_or_default()));

    let refusals = ledger.transaction(TransactionMode::Read, |ledger| RefusalCounter::resume(ledger, settings))?;
    let (metrics, refusals) = (Arc::new(Metrics::default()), Arc::new(refusals));
    let counter = metrics.clone();
    let log: HandlingLog = Arc::new(move |label, decision| {
        counter.count(label, &decision);
        log(label, decision);
    });
    let (publisher, current) = watch::channel(settings);
    let links = Links { runtime: runtime.handle().clone(), sender: sender.clone(), log: log.clone(), publisher };
    let writer = LedgerWriter::start(ledger, patience + LONGEST_SILENCE, configuration, links, refusals.clone())?;
    reconciler::start(writer.location(), patience, current.clone(), &log);
    runtime.spawn(HttpServer::new(current, sender, log, metrics, refusals).serve(listener, stopped));
    writer.work(&inbox)
}

#[cfg(unix)]
fn reload_at_hangup(writer: mpsc::Sender<Message>) -> std::io::Result<()> {
    let mut hangups = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())?;
    tokio::spawn(async move { while hangups.recv().await.is_some() && writer.send(Message::Reload).is_ok() {} });
    Ok(())
}
