//! The drill's hold on a receiver: it sends to it, counts its effects, and restarts it.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use bytes::Bytes;

use super::downstream::Downstream;
use super::process::Process;
use crate::delivery::Request;
use crate::identity::Fingerprint;
use crate::provider::{Keys, Stamp};
use crate::replay::{self, Endpoint, Shell};
use crate::secret::Secret;
use crate::time::Time;

/// How long an effect that is due is waited for, beyond --settle; and the same after a fault.
pub const PATIENCE: Duration = Duration::from_secs(1);
pub const PATIENCE_AFTER_FAULT: Duration = Duration::from_secs(6);
const NOTICEABLE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    Usual,
    /// The receiver may be backing off.
    AfterFault,
}

pub struct Options {
    pub endpoint: Endpoint,
    pub secret: Secret,
    pub keys: Keys,
    pub probe: Option<Shell>,
    pub downstream: Option<SocketAddr>,
    pub start: Option<Shell>,
    pub reset: Option<Shell>,
    /// How long a receiver may go on working after it has answered.
    pub settle: Duration,
}

pub struct Rig {
    pub options: Options,
    pub downstream: Option<Downstream>,
    process: Option<Process>,
    /// The count when the scenario began.
    baseline: u64,
    /// How much longer than --settle this receiver is given for effects that should not come.
    lag: Duration,
}

impl Rig {
    pub async fn new(options: Options) -> Result<Rig> {
        let downstream = match options.downstream {
            Some(address) => Some(Downstream::start(address).await?),
            None => None,
        };
        let url = url::Url::parse(options.endpoint.url())?;
        let address = (
            url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned(),
            url.port_or_known_default().unwrap_or_default(),
        );
        let process = options.start.clone().map(|shell| Process { shell, address, child: None });
        Ok(Rig { options, downstream, process, baseline: 0, lag: Duration::ZERO })
    }

    pub fn can_restart(&self) -> bool {
        self.process.is_some()
    }

    pub async fn start(&mut self) -> Result<()> {
        match &mut self.process {
            Some(process) => process.start().await,
            None => Ok(()),
        }
    }

    pub async fn kill(&mut self) {
        if let Some(process) = &mut self.process {
            process.kill().await;
        }
    }

    /// Readies the receiver for a scenario, whose effects are then counted from zero.
    pub async fn begin(&mut self) -> Result<()> {
        if let Some(reset) = &self.options.reset {
            reset.ask(&Vec::new(), Bytes::new()).await.map_err(|why| anyhow!("--reset failed: {why}"))?;
        }
        if let Some(downstream) = &self.downstream {
            let mut state = downstream.state();
            (state.fault, state.latency) = (None, Duration::ZERO);
            // With the ids kept, the same keys will come again.
            state.keys.retain(|_, _| self.options.reset.is_none());
        }
        self.baseline = 0;
        self.baseline = self.effects().await?;
        Ok(())
    }

    async fn effects(&self) -> Result<u64> {
        let total = match (&self.options.probe, &self.downstream) {
            (Some(probe), _) => {
                let line =
                    probe.ask(&Vec::new(), Bytes::new()).await.map_err(|why| anyhow!("--probe failed: {why}"))?;
                let number = line.split_whitespace().next().and_then(|word| word.parse().ok());
                number.context("--probe must print the number of effects so far, and nothing before it")?
            }
            (None, downstream) => downstream.as_ref().map_or(0, |downstream| downstream.state().effects),
        };
        total.checked_sub(self.baseline).context(
            "the count of effects went down during a scenario; --probe must count something that outlives a restart",
        )
    }

    /// Waits for the effects expected, and then for any that should not come.
    pub async fn settled(&mut self, expected: u64, wait: Wait) -> Result<u64> {
        let (started, settle) = (Instant::now(), self.options.settle);
        let patience = settle + if wait == Wait::AfterFault { PATIENCE_AFTER_FAULT } else { PATIENCE };
        let mut waited = Duration::ZERO;
        while self.effects().await? < expected && waited < patience {
            tokio::time::sleep(Duration::from_millis(30)).await;
            waited = started.elapsed();
        }
        // A receiver that is seen to work well after its answer may do the same with a repeat.
        if wait == Wait::Usual && ((settle / 2).max(NOTICEABLE)..patience).contains(&waited) {
            self.lag = self.lag.max(2 * waited).max(PATIENCE);
        }
        tokio::time::sleep(settle + self.lag).await;
        self.effects().await
    }

    pub fn sign(&self, mut request: Request, d: &Fingerprint, at: Time, genuine: bool) -> Result<Request> {
        let Options { endpoint, secret, keys, .. } = &self.options;
        replay::address(&mut request, d, endpoint);
        match genuine {
            true => d.provider.sign(&mut request, Stamp { secret, params: &keys.params, at })?,
            false => d.provider.forge(&mut request, &keys.params, at)?,
        }
        Ok(request)
    }

    /// Goes on in the background until it is awaited.
    pub fn send(&self, request: &Request) -> impl Future<Output = Answer> + use<> {
        let (endpoint, request) = (self.options.endpoint.clone(), request.clone());
        let task = tokio::spawn(async move { endpoint.send(request).await });
        async move {
            match task.await {
                Ok(attempt) => Answer { status: attempt.status, detail: attempt.detail },
                Err(error) => Answer { status: None, detail: error.to_string() },
            }
        }
    }
}

pub struct Answer {
    pub status: Option<u16>,
    pub detail: String,
}

impl Answer {
    pub fn acknowledged(&self) -> bool {
        matches!(self.status, Some(200..300))
    }
}
