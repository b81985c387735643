//! Tests someone's receiver for idempotency: learns what each fixture does when it is sent cleanly, and holds the
//! receiver to that when changes repeat, race, arrive reversed or meet a crash.

mod calibration;
mod downstream;
mod fixtures;
mod held;
mod meter;
mod mint;
mod play;
mod process;
mod rig;
mod scenario;
mod succession;

use std::time::{Duration, Instant};

use anyhow::Result;

pub use calibration::Profile;
pub use fixtures::{Fixture, Fixtures, LeftOut};
pub use rig::Options;
pub use scenario::Scenario;

use crate::delivery::Text;
use crate::replay::Signals;
use crate::text::count;
use calibration::Calibration;
use meter::Care;
use play::Played;
use rig::Rig;

/// How long effects that nothing calls for are looked out for, beyond the usual wait.
const STRAGGLING: Duration = Duration::from_secs(2);

/// What a drill found.
#[derive(Default)]
pub struct Drilled<'a> {
    pub profiles: Vec<Profile<'a>>,
    pub tried: Vec<Tried<'a>>,
    /// There was a `--state`, so more than the number of effects could be judged.
    pub sees_state: bool,
}

/// One scenario, on one topic.
pub struct Tried<'a> {
    pub scenario: Scenario,
    /// The fixture that the result is about.
    pub fixture: &'a Fixture,
    /// The other change, in a scenario that has two.
    pub partner: Option<&'a Fixture>,
    pub result: Outcome,
    pub took: Duration,
}

#[derive(Clone)]
pub enum Outcome {
    Passed,
    Failed(Failure),
    /// With the reason.
    Skipped(String),
}

#[derive(Clone)]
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

pub enum Progress<'a> {
    Trying(Scenario, Option<&'a Text>),
    /// The receiver is slower than it first seemed.
    StartingOver,
}

impl Outcome {
    pub fn failure(&self) -> Option<&Failure> {
        if let Outcome::Failed(failure) = self { Some(failure) } else { None }
    }

    pub fn is_skipped(&self) -> bool {
        matches!(self, Outcome::Skipped(_))
    }
}

pub fn run<'a>(
    fixtures: &'a Fixtures<'a>,
    options: Options,
    scenarios: &[Scenario],
    progress: &dyn Fn(Progress),
) -> Result<Drilled<'a>> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?.block_on(async {
        let mut signals = Signals::listen()?;
        let mut rig = Rig::new(options).await?;
        let all = async {
            rig.start().await?;
            loop {
                if let Some(drilled) = attempt(fixtures, &mut rig, scenarios, progress).await? {
                    return Ok(drilled);
                }
                progress(Progress::StartingOver);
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

/// Effects carry no name, so every verdict rests on having waited long enough. A brisk attempt returns `None` at the
/// first sign that it did not. A patient one always gives a verdict.
async fn attempt<'a>(
    fixtures: &'a Fixtures<'a>,
    rig: &mut Rig,
    scenarios: &[Scenario],
    progress: &dyn Fn(Progress),
) -> Result<Option<Drilled<'a>>> {
    let is_brisk = rig.meter.care == Care::Brisk;
    progress(Progress::Trying(Scenario::Calibration, None));
    let Some(calibration) = Calibration::learn(fixtures, rig).await? else { return Ok(None) };
    let mut tried = calibration.verdicts();
    tried.retain(|tried| scenarios.contains(&Scenario::Calibration) || tried.result.failure().is_some());
    let calibrated = tried.len();
    for &scenario in scenarios.iter().filter(|scenario| **scenario != Scenario::Calibration) {
        for lead in calibration.leads() {
            progress(Progress::Trying(scenario, lead.fixture.topic()));
            let started = Instant::now();
            if tried.iter().any(|tried| tried.result.failure().is_some()) && rig.has_died().await {
                let result =
                    Outcome::Skipped("the receiver has stopped; with --start the drill would start it again".into());
                tried.push(Tried { scenario, fixture: lead.fixture, partner: None, result, took: Duration::ZERO });
                continue;
            }
            let Played { fixture, partner, mut result, is_unexpected } =
                play::play(scenario, lead, &calibration, rig).await?;
            if is_unexpected && is_brisk {
                return Ok(None);
            }
            // An extra effect may have been left over from before. Each such failure must show again, if it can.
            if is_brisk && result.failure().is_some_and(|failure| failure.broke == Property::Safety) {
                // Leftovers could fail the second try too. The long wait for them is made once for each scenario.
                let is_first =
                    !tried.iter().any(|tried| tried.scenario == scenario && tried.result.failure().is_some());
                if is_first && rig.meter.stragglers(STRAGGLING).await? > 0 {
                    return Ok(None);
                }
                if !scenario.depends_on_luck() {
                    let again = play::play(scenario, lead, &calibration, rig).await?;
                    if again.is_unexpected || again.result.failure().is_none() {
                        return Ok(None);
                    }
                }
            }
            // Waiting after each scenario keeps its late effects from counting against the next.
            if !is_brisk && !result.is_skipped() {
                let late = rig.meter.stragglers(STRAGGLING).await?;
                if late > 0 && result.failure().is_none() {
                    let seen = format!("{} after all that was due had come", count(late as usize, "more effect"));
                    result = Outcome::Failed(Failure { broke: Property::Safety, seen, fix: scenario::STRAGGLERS });
                }
            }
            tried.push(Tried { scenario, fixture, partner, result, took: started.elapsed() });
        }
    }
    let has_played = tried[calibrated..].iter().any(|tried| !tried.result.is_skipped());
    if is_brisk && has_played && rig.meter.stragglers(STRAGGLING).await? > 0 {
        return Ok(None);
    }
    Ok(Some(Drilled { profiles: calibration.profiles, tried, sees_state: rig.options.state.is_some() }))
}
