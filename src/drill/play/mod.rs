//! Plays one scenario, on one topic or on several at once.

mod downstream_faults;
mod kills;
mod pairs;
mod races;
mod repeats;
mod sequences;
mod states;
mod steps;

use std::time::{Duration, Instant};

use super::calibration::{Calibration, Profile};
use super::downstream::Fault;
use super::result::{Property, ScenarioResult};
use super::rig::Rig;
use super::scenario::Scenario;
use super::tried::Tried;
use steps::{EarlyEnd, Play, StepResult, skip};

pub struct Played<'a> {
    pub tried: Tried<'a>,
    /// A clean delivery did not do what it did in calibration.
    pub is_unexpected: bool,
}

/// `group` has a fixture of each topic to play.
pub async fn play<'a>(
    scenario: Scenario,
    group: &[&Profile<'a>],
    calibration: &Calibration<'a>,
    rig: &mut Rig,
) -> anyhow::Result<Played<'a>> {
    let started = Instant::now();
    let mut play = Play::new(scenario, group, calibration, rig);
    let mut played = play.run().await;
    if !matches!(played, Err(EarlyEnd::Error(_) | EarlyEnd::Skipped(_))) && play.rig.has_died().await {
        let fix = "catch the error that ends the process, such as a broken unique constraint, and answer the request.";
        played = Err(EarlyEnd::Failed(play.failure(Property::Liveness, "the receiver stopped listening", fix)));
        play.rig.kill().await;
        play.rig.start().await?;
        play.rig.meter.read_afresh().await?;
    }
    if let Some(downstream) = &play.rig.downstream {
        downstream.behave();
    }
    if matches!(played, Err(EarlyEnd::Failed(_) | EarlyEnd::Unexpected(_))) {
        // What a broken receiver still has in hand must not count against the next scenario.
        play.rig.meter.stragglers(Duration::ZERO).await?;
    }
    let is_unexpected = matches!(played, Err(EarlyEnd::Unexpected(_)));
    let result = match played {
        Ok(()) => ScenarioResult::Passed,
        Err(EarlyEnd::Skipped(why)) => ScenarioResult::Skipped(why),
        Err(EarlyEnd::Failed(failure) | EarlyEnd::Unexpected(failure)) => ScenarioResult::Failed(failure),
        Err(EarlyEnd::Error(error)) => return Err(error),
    };
    let partner = play.partner.or(play.subject.setup.after.map(|prelude| prelude.fixture));
    let tried =
        Tried { partner, gaps: play.gaps, ..Tried::new(scenario, play.subject.fixture, result, started.elapsed()) };
    Ok(Played { tried, is_unexpected })
}

impl Play<'_, '_> {
    async fn run(&mut self) -> StepResult {
        // A change of state can be judged without an effect.
        let needs_effect = !matches!(self.scenario, Scenario::SameRequest | Scenario::ReversedOrder)
            || self.rig.options.state.is_none();
        if needs_effect && !self.subject.is_active() {
            return Err(skip(&self.subject.why_inactive()));
        }
        match self.scenario {
            Scenario::Calibration => unreachable!("it is not played"),
            Scenario::SameRequest => self.same_request().await,
            Scenario::NewEnvelope => self.new_envelope().await,
            Scenario::ConcurrentCopies => self.concurrent_copies().await,
            Scenario::TwinEvents => self.twin_events().await,
            Scenario::BadSignature => self.bad_signature().await,
            Scenario::LaterChange => self.later_change().await,
            Scenario::LateRepeat => self.late_repeat().await,
            Scenario::SharedDeliveryId => self.shared_delivery_id().await,
            Scenario::ReversedOrder => self.reversed_order().await,
            Scenario::DownstreamSlow => self.downstream_slow().await,
            Scenario::Downstream429 => self.downstream_refuses(429).await,
            Scenario::Downstream500 => self.downstream_refuses(500).await,
            Scenario::RestartBeforeRepeat => self.restart_before_repeat().await,
            Scenario::KillDuringWork => self.kill_during_work().await,
            Scenario::KillBeforeEffect => self.kill_in_call(Fault::HangBeforeEffect).await,
            Scenario::KillAfterEffect => self.kill_in_call(Fault::HangAfterEffect).await,
        }
    }
}
