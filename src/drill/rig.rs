//! The drill's hold on a receiver: it sends to it, asks for its state, and restarts it.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use bytes::Bytes;
use tokio::sync::oneshot;

use super::downstream::Downstream;
use super::held_body::HeldBody;
use super::meter::Meter;
use super::mint::MintedChange;
use super::process::{self, Process};
use super::writes::{DownstreamWrite, Writes};
use crate::delivery::Request;
use crate::provider::{Keys, Stamp};
use crate::replay::{self, Endpoint, Shell};
use crate::secret::Secret;
use crate::time::{SECOND, Time};

/// Any server lets this many connections wait. If an earlier one stalls, the network or the machine is slow.
const LEAST_ROOM: usize = 5;

pub struct DrillOptions {
    pub endpoint: Endpoint,
    pub secret: Secret,
    pub keys: Keys,
    pub probe: Option<Shell>,
    pub downstream: Option<SocketAddr>,
    pub start: Option<Shell>,
    pub reset: Option<Shell>,
    pub state: Option<Shell>,
    /// The least time that a receiver is given to go on working after it has answered.
    pub settle: Duration,
}

pub struct Rig {
    pub options: DrillOptions,
    pub downstream: Option<Downstream>,
    pub meter: Meter,
    /// The receiver's host and port.
    address: (String, u16),
    process: Option<Process>,
    /// The count of effects was seen to start again with the receiver.
    pub count_is_lost_on_restart: bool,
    /// How many unfinished requests the receiver can have open, as far as is known.
    pub room: usize,
    /// `kill-before-effect` and `kill-after-effect` are both to be played.
    pub will_kill_in_calls: bool,
    pub began: Instant,
    /// The time spent so far on waiting for the receiver to start.
    pub startups: Duration,
}

/// Which of a provider's requests for one change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RequestKind {
    First,
    /// Signed later, with the fields that a provider changes between attempts changed.
    Repeat,
    Forged,
}

#[derive(Clone)]
pub struct TimedAnswer {
    pub status: Option<u16>,
    pub detail: String,
    pub took: Duration,
}

impl TimedAnswer {
    pub fn acknowledged(&self) -> bool {
        matches!(self.status, Some(200..300))
    }
}

impl DrillOptions {
    pub fn sign(&self, change: &MintedChange, kind: RequestKind) -> Result<Request> {
        let (d, params) = (&change.fixture.fingerprint, &self.keys.params);
        let mut request = if kind == RequestKind::Repeat { change.repeated() } else { change.request.clone() };
        replay::address(&mut request, d, &self.endpoint);
        // Most schemes sign whole seconds, and a repeat may follow within one.
        let at = if kind == RequestKind::First { Time::now().minus(SECOND) } else { Time::now() };
        match kind {
            RequestKind::Forged => d.provider.forge(&mut request, params, at)?,
            _ => d.provider.sign(&mut request, Stamp { secret: &self.secret, params, at })?,
        }
        Ok(request)
    }
}

impl Rig {
    pub async fn new(options: DrillOptions) -> Result<Rig> {
        let downstream = match options.downstream {
            Some(address) => Some(Downstream::start(address).await?),
            None => None,
        };
        let url = url::Url::parse(options.endpoint.url())?;
        let address = (
            url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned(),
            url.port_or_known_default().unwrap_or_default(),
        );
        let process = options.start.clone().map(|shell| Process { shell, address: address.clone(), child: None });
        let meter = Meter::new(options.probe.clone(), downstream.clone(), options.settle);
        Ok(Rig {
            options,
            downstream,
            meter,
            address,
            process,
            count_is_lost_on_restart: false,
            room: usize::MAX,
            will_kill_in_calls: false,
            began: Instant::now(),
            startups: Duration::ZERO,
        })
    }

    pub fn can_restart(&self) -> bool {
        self.process.is_some()
    }

    /// The receiver needs the fixtures' own resources to exist, and `--reset` makes it forget them.
    pub fn keeps_ids(&self) -> bool {
        self.options.reset.is_some()
    }

    pub async fn start(&mut self) -> Result<()> {
        if let Some(process) = &mut self.process {
            let asked = Instant::now();
            process.start().await?;
            self.startups += asked.elapsed();
        }
        Ok(())
    }

    pub async fn kill(&mut self) {
        if let Some(process) = &mut self.process {
            process.kill().await;
        }
    }

    /// Whether the receiver has ended by itself. Beyond loopback there may be a proxy between, which would hide that.
    pub async fn has_died(&self) -> bool {
        self.options.endpoint.receiver().is_loopback() && !process::is_listening(&self.address).await
    }

    /// Readies the receiver for a change that it has never seen.
    pub async fn reset(&mut self) -> Result<()> {
        if let Some(downstream) = &self.downstream {
            downstream.state().writes = Writes::default();
        }
        let Some(reset) = &self.options.reset else { return Ok(()) };
        reset.ask(&Vec::new(), Bytes::new()).await.map_err(|why| anyhow!("--reset failed: {why}"))?;
        if let Some(downstream) = &self.downstream {
            downstream.state().keys.clear();
        }
        self.meter.read_afresh().await.map(drop)
    }

    /// The calls to the stand-in that have taken effect since the last reset.
    pub fn calls(&self) -> Vec<DownstreamWrite> {
        self.downstream.as_ref().map_or_else(Vec::new, |downstream| downstream.state().writes.log.clone())
    }

    /// How many calls to the stand-in have only written again what was there.
    pub fn repeated_writes(&self) -> u64 {
        self.downstream.as_ref().map_or(0, |downstream| downstream.state().writes.repeated)
    }

    /// All that `--state` prints of a resource.
    pub async fn state(&self, resource: &str) -> Result<Option<String>> {
        let Some(shell) = &self.options.state else { return Ok(None) };
        // `cat` and `grep` exit with 1 where there is no such resource, which is a state too.
        let state = process::output(shell, Some(resource), &[0, 1]).await;
        state.map(Some).map_err(|why| anyhow!("--state failed: {why}"))
    }

    /// Goes on in the background until it is awaited.
    pub fn send(&self, request: Request) -> impl Future<Output = TimedAnswer> + use<> {
        self.send_as(request, reqwest::Body::from)
    }

    /// Sends requests so that they all become complete at the same instant. `lead` is the time that the receiver
    /// gets to take up their connections. Those that it has no room for are not sent, and have no answer in the list.
    pub async fn send_together(
        &mut self,
        requests: Vec<Request>,
        lead: Duration,
    ) -> Vec<impl Future<Output = TimedAnswer> + use<>> {
        let (mut answers, mut releases) = (Vec::new(), Vec::new());
        for request in requests.into_iter().take(self.room) {
            let (writing, written) = oneshot::channel();
            let (release, released) = oneshot::channel();
            answers.push(self.send_as(request, |body| reqwest::Body::wrap(HeldBody::new(body, writing, released))));
            releases.push(release);
            // A development server may take one connection at a time, and let as few as five wait. One more is
            // ignored, and tried again by the system only after a second.
            if tokio::time::timeout(SECOND / 2 + lead, written).await.is_err() && answers.len() > LEAST_ROOM {
                self.room = (answers.len() - 2).max(LEAST_ROOM);
                break;
            }
            // Even a server with many threads needs a moment to take a connection off that short list.
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        tokio::time::sleep(lead).await;
        drop(releases);
        answers
    }

    fn send_as<S>(&self, request: Request, stream: S) -> impl Future<Output = TimedAnswer> + use<S>
    where
        S: FnOnce(Bytes) -> reqwest::Body + Send + 'static,
    {
        let endpoint = self.options.endpoint.clone();
        let task = tokio::spawn(async move {
            let started = Instant::now();
            let attempt = endpoint.send_as(request, stream).await;
            TimedAnswer { status: attempt.status, detail: attempt.detail, took: started.elapsed() }
        });
        async move {
            task.await.unwrap_or_else(|error| TimedAnswer {
                status: None,
                detail: error.to_string(),
                took: Duration::ZERO,
            })
        }
    }

    pub async fn deliver(&self, change: &MintedChange<'_>, kind: RequestKind) -> Result<TimedAnswer> {
        Ok(self.send(self.options.sign(change, kind)?).await)
    }
}
