//! One pass through calibration and the scenarios.
//!
//! Effects carry no name, so every verdict rests on having waited long enough. A brisk pass gives up at the first sign
//! that it did not, and a patient one follows it. A patient pass always gives a verdict.

use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;

use super::calibration::{Calibration, Profile};
use super::fixtures::Fixtures;
use super::meter::Care;
use super::play::{self, Played};
use super::result::{Property, ScenarioResult, Violation};
use super::rig::Rig;
use super::scenario::{STRAGGLERS, Scenario};
use super::tried::Tried;
use crate::text::count;

/// How long effects that nothing calls for are looked out for, beyond the usual wait.
const STRAGGLING: Duration = Duration::from_secs(2);
/// The most topics that are played at once. More would share too few kills, and take long to tell apart on a failure.
const GROUP: usize = 4;

/// What a drill found.
#[derive(Default)]
pub struct Drilled<'a> {
    pub profiles: Vec<Profile<'a>>,
    pub tried: Vec<Tried<'a>>,
    /// There was a `--state`, so more than the number of effects could be judged.
    pub sees_state: bool,
}

pub enum DrillProgress<'a> {
    Trying(Scenario, Vec<&'a str>),
    /// The receiver is slower than it first seemed.
    StartingOver,
}

/// Ends a pass early.
enum Interruption {
    WaitedTooLittle,
    Error(anyhow::Error),
}

impl From<anyhow::Error> for Interruption {
    fn from(error: anyhow::Error) -> Interruption {
        Interruption::Error(error)
    }
}

struct Pass<'a, 'p> {
    calibration: &'p Calibration<'a>,
    rig: &'p mut Rig,
    progress: &'p dyn Fn(DrillProgress),
    /// The scenarios that have failed on some topic.
    failed: Vec<Scenario>,
    /// When the first scenario that was not skipped ended.
    first_played: Option<Instant>,
}

/// `None` if the pass was brisk, and did not wait long enough.
pub async fn run<'a>(
    fixtures: &'a Fixtures<'a>,
    rig: &mut Rig,
    scenarios: &[Scenario],
    progress: &dyn Fn(DrillProgress),
) -> Result<Option<Drilled<'a>>> {
    progress(DrillProgress::Trying(Scenario::Calibration, Vec::new()));
    let Some(calibration) = Calibration::learn(fixtures, rig).await? else { return Ok(None) };
    let mut tried = calibration.verdicts();
    tried.retain(|tried| scenarios.contains(&Scenario::Calibration) || tried.has_failed());
    let failed = tried.iter().filter(|tried| tried.has_failed()).map(|tried| tried.scenario).collect();
    let mut pass = Pass { calibration: &calibration, rig, progress, failed, first_played: None };
    match pass.play_all(scenarios).await {
        Ok(played) => tried.extend(played),
        Err(Interruption::WaitedTooLittle) => return Ok(None),
        Err(Interruption::Error(error)) => return Err(error),
    }
    Ok(Some(Drilled { profiles: calibration.profiles, tried, sees_state: rig.options.state.is_some() }))
}

impl<'a, 'p> Pass<'a, 'p> {
    fn is_brisk(&self) -> bool {
        self.rig.meter.care == Care::Brisk
    }

    async fn play_all(&mut self, scenarios: &[Scenario]) -> Result<Vec<Tried<'a>>, Interruption> {
        let leads = self.calibration.leads();
        let mut all = Vec::new();
        for &scenario in scenarios.iter().filter(|scenario| **scenario != Scenario::Calibration) {
            // A kill would wipe out a late effect that the receiver has planned only in its memory.
            if let Some(played) = self.first_played
                && scenario.kills()
                && self.rig.can_restart()
                && played.elapsed() < STRAGGLING
            {
                self.rule_out_stragglers(STRAGGLING.saturating_sub(played.elapsed())).await?;
            }
            // A `--reset` for one topic would undo another's work.
            let can_group = scenario.can_play_topics_together() && !self.rig.keeps_ids();
            let (grouped, single): (Vec<_>, Vec<_>) = leads.iter().partition(|lead| can_group && lead.is_active());
            let mut tried = Vec::new();
            for group in grouped.chunks(GROUP).chain(single.chunks(1)) {
                tried.extend(self.play_group(scenario, group).await?);
            }
            tried.sort_by_key(|tried| leads.iter().position(|lead| lead.fixture.has_topic_of(tried.fixture)));
            all.extend(tried);
        }
        if self.first_played.is_some() {
            self.rule_out_stragglers(STRAGGLING).await?;
        }
        Ok(all)
    }

    /// Topics that are played at once share their waits and restarts. Only their sum of effects is seen, so if that is
    /// wrong, each is played alone to find whose fault it is.
    async fn play_group(&mut self, scenario: Scenario, group: &[&Profile<'a>]) -> Result<Vec<Tried<'a>>, Interruption> {
        if let [lead] = group {
            return Ok(vec![self.play_alone(scenario, lead).await?]);
        }
        let together = self.play(scenario, group).await?;
        if matches!(together.result, ScenarioResult::Passed) {
            let took = together.took / group.len() as u32;
            return Ok(group
                .iter()
                .map(|lead| Tried {
                    gaps: together.gaps.clone(),
                    ..Tried::new(scenario, lead.fixture, ScenarioResult::Passed, took)
                })
                .collect());
        }
        let mut each = Vec::new();
        for lead in group {
            if together.has_failed() && self.rig.has_died().await {
                each.push(after_death(scenario, lead));
            } else {
                each.push(self.play_alone(scenario, lead).await?);
            }
        }
        if together.has_failed() && !each.iter().any(Tried::has_failed) {
            if self.is_brisk() && !scenario.depends_on_luck() && !self.rig.has_died().await {
                return Err(Interruption::WaitedTooLittle);
            }
            self.failed.push(scenario);
            let alongside = group[1..].iter().map(|lead| lead.fixture).collect_vec();
            each[0] = Tried { alongside, ..together };
        }
        Ok(each)
    }

    async fn play_alone(&mut self, scenario: Scenario, lead: &Profile<'a>) -> Result<Tried<'a>, Interruption> {
        if !self.failed.is_empty() && self.rig.has_died().await {
            return Ok(after_death(scenario, lead));
        }
        let tried = self.play(scenario, &[lead]).await?;
        let Some(failure) = tried.result.failure() else { return Ok(tried) };
        // An extra effect may have been left over from before, so such a failure must show again, if it can.
        if self.is_brisk() && failure.broke == Property::Safety {
            // Leftovers could fail the second try too. The long wait for them is made once for each scenario.
            if !self.failed.contains(&scenario) {
                self.rule_out_stragglers(STRAGGLING).await?;
            }
            if !scenario.depends_on_luck() && !self.play(scenario, &[lead]).await?.has_failed() {
                return Err(Interruption::WaitedTooLittle);
            }
        }
        self.failed.push(scenario);
        Ok(tried)
    }

    async fn play(&mut self, scenario: Scenario, group: &[&Profile<'a>]) -> Result<Tried<'a>, Interruption> {
        (self.progress)(DrillProgress::Trying(
            scenario,
            group.iter().filter_map(|lead| lead.fixture.topic()).collect(),
        ));
        let Played { mut tried, is_unexpected } = play::play(scenario, group, self.calibration, self.rig).await?;
        if is_unexpected && self.is_brisk() {
            return Err(Interruption::WaitedTooLittle);
        }
        if tried.result.is_skipped() {
            return Ok(tried);
        }
        self.first_played.get_or_insert_with(Instant::now);
        // Waiting after each scenario keeps its late effects from counting against the next.
        if !self.is_brisk() {
            let late = self.rig.meter.stragglers(STRAGGLING).await?;
            if late > 0 && !tried.has_failed() {
                let seen = format!("{} after all that was due had come", count(late as usize, "more effect"));
                tried.result = ScenarioResult::Failed(Violation { broke: Property::Safety, seen, fix: STRAGGLERS });
            }
        }
        Ok(tried)
    }

    /// A patient pass has watched after each scenario already.
    async fn rule_out_stragglers(&mut self, watch: Duration) -> Result<(), Interruption> {
        if self.is_brisk() && self.rig.meter.stragglers(watch).await? > 0 {
            return Err(Interruption::WaitedTooLittle);
        }
        Ok(())
    }
}

fn after_death<'a>(scenario: Scenario, lead: &Profile<'a>) -> Tried<'a> {
    let why = "the receiver has stopped; with --start the drill would start it again";
    Tried::new(scenario, lead.fixture, ScenarioResult::Skipped(why.into()), Duration::ZERO)
}
