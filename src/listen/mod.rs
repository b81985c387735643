//! A receiver that verifies, stores, acknowledges, and then forwards each operation once.
//!
//! Tasks on the runtime read and verify requests. One thread, the clerk, owns the ledger: it
//! stores whatever has arrived in one transaction, and only then are those requests answered.

mod clerk;
mod server;

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::mpsc;

use anyhow::Result;
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use crate::decision::State;
use crate::delivery::{Request, Text};
use crate::identity::{Filter, Fingerprint, Rules};
use crate::ledger::Ledger;
use crate::provider::{Provider, Providers, Verdict};
use crate::replay::{Finished, Notice, Policy, Signals, Trust};

#[derive(Clone, Copy)]
pub struct Settings {
    pub providers: &'static Providers,
    pub rules: &'static Rules,
    /// The listener gives the target these rules. Otherwise it goes by the target's last.
    pub gives_rules: bool,
    pub trust: Trust<'static>,
    /// Requests that it does not select are refused.
    pub filter: &'static Filter,
    pub max_body: usize,
    /// `None` to capture only.
    pub forward: Option<Policy<'static>>,
}

pub enum Decision {
    /// For its signature.
    Refused {
        provider: &'static Provider,
        verdict: Verdict,
    },
    /// Before its signature was looked at.
    Rejected(&'static str),
    Stored {
        delivery: Box<Fingerprint>,
        reception: Reception,
        key: Option<Text>,
        fields: Vec<Vec<String>>,
    },
    Changed(Box<Notice>),
    Target {
        down: bool,
    },
    Trouble(String),
}

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Reception {
    Captured,
    New,
    Repeat,
    /// Another change, which a rule's key keeps from being sent.
    Folded,
    NotAnEvent,
}

impl Reception {
    pub fn is_duplicate(self) -> bool {
        matches!(self, Reception::Repeat | Reception::Folded)
    }
}

/// Called on any thread. It must not block.
pub type Log = Arc<dyn Fn(Decision) + Send + Sync>;

struct Arrived {
    fingerprint: Fingerprint,
    /// With its credentials masked.
    request: Request,
    /// Dropped unanswered if it could not be stored.
    stored: oneshot::Sender<()>,
    _memory: OwnedSemaphorePermit,
}

struct Health {
    stuck: Vec<(State, u32)>,
    target_down: bool,
}

enum Message {
    Arrived(Box<Arrived>),
    Finished(Box<Finished>),
    Health(oneshot::Sender<Health>),
    /// No more requests will come.
    Closed,
}

/// Serves until SIGTERM or SIGINT. `ready` is called once requests can be taken.
pub fn serve(
    listener: TcpListener,
    ledger: &mut Ledger,
    settings: Settings,
    log: Log,
    ready: impl FnOnce(),
) -> Result<()> {
    // One core is left to the clerk.
    let workers = std::thread::available_parallelism().map_or(1, |cores| cores.get().saturating_sub(1).clamp(1, 8));
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build()?;
    let (sender, inbox) = mpsc::channel();
    let clerk = clerk::Clerk::start(ledger, settings, log.clone(), runtime.handle(), sender.clone())?;
    listener.set_nonblocking(true)?;
    let (listener, signals) = runtime
        .block_on(async { std::io::Result::Ok((tokio::net::TcpListener::from_std(listener)?, Signals::listen()?)) })?;
    let (stop, stopped) = oneshot::channel();
    runtime.spawn(signals.handle(move || stop.send(()).unwrap_or_default()));
    runtime.spawn(server::serve(listener, settings, sender, log, stopped));
    ready();
    clerk.work(&inbox)
}
