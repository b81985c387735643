//! `hooksleuth listen`

use std::io::{self, BufWriter, IsTerminal, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;

use super::output::say;
use super::rules::Remembered;
use super::session::Session;
use super::target::Sending;
use super::{Exit, secrets, usage};
use crate::delivery::MAX_BODY;
use crate::identity::{Filter, KeyTemplate};
use crate::listen::{self, Decision, Log, Settings};
use crate::report;
use crate::time::Time;

/// Receive webhooks: verify, store, acknowledge, and forward each operation once
///
/// With no target it only captures. It speaks plain HTTP: TLS is a proxy's job.
/// GET /healthz counts the operations that need a person.
#[derive(Args)]
#[command(after_help = "\
Example:
  hooksleuth listen --secret env:WC_SECRET --to http://127.0.0.1:3000/hooks")]
pub struct Arguments {
    /// The address to listen on
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8080")]
    bind: String,
    /// One operation key for every change, such as 'ship:{resource}'
    #[arg(long, value_name = "TEMPLATE")]
    key: Option<KeyTemplate>,
    /// Refuse requests from any other provider; repeatable
    #[arg(long, value_name = "NAME")]
    provider: Vec<String>,
    /// Answer 413 to a larger body
    #[arg(long, value_name = "BYTES", default_value_t = MAX_BODY as u64, value_parser = clap::value_parser!(u64).range(1..=MAX_BODY as u64))]
    max_body: u64,
    #[command(flatten)]
    remembered: Remembered,
    #[command(flatten)]
    sending: Sending,
}

impl Arguments {
    pub fn run(self, mut session: Session) -> Result<Exit> {
        session.use_key(self.key.as_ref());
        // A provider gives up on an answer within seconds.
        session.patience.get_or_insert(Duration::from_secs(4));
        let forwards = self.sending.to.is_some() || self.sending.exec.is_some();
        if forwards && session.keys.secrets.is_empty() && !self.sending.trust_unverified {
            return Err(usage(
                "without a secret, anyone's request would be forwarded; pass --secret, or --trust-unverified if that is what you want",
            ));
        }
        self.provider.iter().try_for_each(|name| session.provider(name).map(drop))?;
        secrets::check_signing(&session, &self.provider)?;
        secrets::require_providers(&session, &self.provider)?;
        let (resolved, mut ledger) = (self.sending.resolve(&[])?, session.open_ledger()?);
        let gives_rules = self.remembered.resolve(&mut session, &resolved.target, forwards.then_some(&mut ledger))?;
        // The server's tasks need these for as long as the process lives.
        let (session, resolved) = (&*Box::leak(Box::new(session)), &*Box::leak(Box::new(resolved)));
        let filter = Box::leak(Box::new(Filter { providers: self.provider, ..Filter::default() }));
        let mut policy = self.sending.policy(resolved, session);
        policy.limits.persistent = true;
        let settings = Settings {
            providers: &session.providers,
            rules: &session.rules,
            gives_rules,
            trust: policy.trust,
            filter,
            max_body: self.max_body as usize,
            forward: forwards.then_some(policy),
        };

        let listener = TcpListener::bind(&self.bind).with_context(|| format!("cannot listen on {}", self.bind))?;
        allow_many_connections(&listener);
        if forwards {
            let sender = super::sender::of(session, true);
            ledger
                .transaction(crate::ledger::Access::Plan, |ledger| ledger.announce(&resolved.target.name, &sender))?;
        }
        let address = listener.local_addr()?;
        let job =
            if forwards { format!("forwarding to {}", resolved.target.name) } else { "capturing only".to_owned() };
        let (log, written) = log_to_stdout(session.json || !io::stdout().is_terminal());
        let served = listen::serve(listener, &mut ledger, settings, log, || {
            say("note", &format!("listening on http://{address}, {job}"))
        });
        // Whatever reads the log may have stopped reading.
        let _ = written.recv_timeout(Duration::from_secs(2));
        served.map(|()| Exit::Done)
    }
}

fn allow_many_connections(listener: &TcpListener) {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        let wanted = limit.maximum.map_or(8192, |most| most.min(8192));
        if limit.current.is_some_and(|current| current < wanted) {
            let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
        }
        let _ = rustix::net::listen(listener, 4096);
    }
}

/// Writes on a thread of its own, so that a reader who stalls costs log lines and not deliveries.
/// The receiver is closed once everything is written.
fn log_to_stdout(as_json: bool) -> (Log, mpsc::Receiver<()>) {
    let (sender, lines) = mpsc::sync_channel::<(Time, Decision)>(16_384);
    let (done, written) = mpsc::channel();
    let dropped = Arc::new(AtomicUsize::new(0));
    let missed = dropped.clone();
    std::thread::spawn(move || {
        let write = if as_json { report::listen::write_json } else { report::listen::write_text };
        let mut out = BufWriter::with_capacity(64 << 10, io::stdout());
        while let Ok(first) = lines.recv() {
            let gap = Some(missed.swap(0, Ordering::Relaxed))
                .filter(|count| *count > 0)
                .map(|count| (Time::now(), Decision::Trouble(format!("{count} log lines were dropped"))));
            let _ = gap
                .into_iter()
                .chain([first])
                .chain(lines.try_iter())
                .try_for_each(|(at, decision)| write(&mut out, at, &decision))
                .and_then(|()| out.flush());
            // Under load, one write then takes many lines.
            std::thread::sleep(Duration::from_millis(5));
        }
        drop(done);
    });
    let log = move |decision| {
        if sender.try_send((Time::now(), decision)).is_err() {
            dropped.fetch_add(1, Ordering::Relaxed);
        }
    };
    (Arc::new(log), written)
}
