//! Tests someone's receiver for idempotency, with real captures as its fixtures.

mod downstream;
mod fixtures;
mod mint;
mod process;
mod rig;
mod scenario;
mod script;

use std::time::{Duration, Instant};

pub use fixtures::Fixtures;
pub use rig::Options;
pub use scenario::Scenario;

use crate::replay::Signals;
use rig::Rig;

pub struct Tried {
    pub scenario: Scenario,
    pub result: Outcome,
    pub took: Duration,
}

pub enum Outcome {
    Passed,
    Failed(Failure),
    /// With the reason.
    Skipped(String),
}

pub struct Failure {
    pub broke: Property,
    pub seen: String,
    pub fix: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Property {
    /// Something happened that must not.
    Safety,
    /// Something that must happen did not.
    Liveness,
}

/// `progress` hears of each scenario as it starts.
pub fn run(
    fixtures: &Fixtures,
    options: Options,
    scenarios: &[Scenario],
    progress: &dyn Fn(Scenario),
) -> anyhow::Result<Vec<Tried>> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?.block_on(async {
        let mut signals = Signals::listen()?;
        let mut rig = Rig::new(options).await?;
        let all = async {
            rig.start().await?;
            let mut tried = Vec::new();
            for &scenario in scenarios {
                progress(scenario);
                let started = Instant::now();
                let result = script::play(scenario, fixtures, &mut rig).await?;
                tried.push(Tried { scenario, result, took: started.elapsed() });
            }
            anyhow::Ok(tried)
        };
        let tried = tokio::select! {
            tried = all => tried,
            () = signals.next() => Err(anyhow::anyhow!("the drill was interrupted")),
        };
        rig.kill().await;
        tried
    })
}
