//! Tests someone's receiver for idempotency: learns what each fixture does when it is sent cleanly, and holds the
//! receiver to that when changes repeat, race, arrive reversed or meet a crash.

mod calibration;
mod choice;
mod dating;
mod downstream;
mod fixtures;
mod held_body;
mod meter;
mod mint;
mod parents;
mod pass;
mod play;
mod process;
mod result;
mod rig;
mod scenario;
mod succession;
mod tried;
mod writes;

use anyhow::Result;

pub use calibration::Profile;
pub use fixtures::{Fixture, Fixtures, LeftOut};
pub use pass::{DrillProgress, Drilled};
pub use result::{Property, ScenarioResult, Violation};
pub use rig::DrillOptions;
pub use scenario::Scenario;
pub use tried::Tried;

use crate::replay::Signals;
use rig::Rig;

pub fn run<'a>(
    fixtures: &'a Fixtures<'a>,
    options: DrillOptions,
    scenarios: &[Scenario],
    progress: &dyn Fn(DrillProgress),
) -> Result<Drilled<'a>> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?.block_on(async {
        let mut signals = Signals::listen()?;
        let mut rig = Rig::new(options).await?;
        rig.will_kill_in_calls = rig.downstream.is_some()
            && [Scenario::KillBeforeEffect, Scenario::KillAfterEffect].iter().all(|kill| scenarios.contains(kill));
        let all = async {
            rig.start().await?;
            loop {
                if let Some(drilled) = pass::run(fixtures, &mut rig, scenarios, progress).await? {
                    return Ok(drilled);
                }
                progress(DrillProgress::StartingOver);
                rig.meter.take_care().await?;
            }
        };
        let drilled = tokio::select! {
            drilled = all => drilled,
            () = signals.next() => Err(anyhow::anyhow!("the drill was interrupted")),
        };
        rig.kill().await;
        drilled
    })
}
