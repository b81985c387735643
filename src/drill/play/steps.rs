//! The steps that scenarios are made of: make changes, deliver them, and compare the count with what is due.

use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::drill::calibration::{Calibration, Profile};
use crate::drill::fixtures::Fixture;
use crate::drill::meter::{Movement, Wait};
use crate::drill::mint::{Mint, MintedChange};
use crate::drill::result::{Property, Violation};
use crate::drill::rig::{RequestKind, Rig, TimedAnswer};
use crate::drill::scenario::{Scenario, UNSTEADY};
use crate::text::count;
use crate::time::SECOND;

/// A handler that is quicker than this is over before a timer could aim at a part of it.
pub const QUICK: Duration = Duration::from_millis(20);

/// Ends a scenario early.
pub enum EarlyEnd {
    Skipped(String),
    Failed(Violation),
    /// A clean delivery did not do what it did in calibration.
    Unexpected(Violation),
    Error(anyhow::Error),
}

impl From<anyhow::Error> for EarlyEnd {
    fn from(error: anyhow::Error) -> EarlyEnd {
        EarlyEnd::Error(error)
    }
}

pub type StepResult<T = ()> = Result<T, EarlyEnd>;

pub fn skip(why: &str) -> EarlyEnd {
    EarlyEnd::Skipped(why.to_owned())
}

/// The effects of one clean delivery of each.
pub fn effects_of(profiles: &[&Profile]) -> u64 {
    profiles.iter().map(|profile| profile.effects).sum()
}

pub struct Play<'a, 'p> {
    pub scenario: Scenario,
    pub calibration: &'p Calibration<'a>,
    pub rig: &'p mut Rig,
    /// A fixture of each topic that is being played.
    pub group: &'p [&'p Profile<'a>],
    /// The fixture that a failure is about.
    pub subject: &'p Profile<'a>,
    pub partner: Option<&'a Fixture>,
    /// The count before the changes that are being judged.
    pub baseline: u64,
    /// What the count should be by now.
    pub due: u64,
    pub answers: Vec<String>,
    /// What could not be judged.
    pub gaps: Vec<String>,
    /// How much longer than one change the clean deliveries took together, since they waited for each other.
    queueing: Duration,
}

impl<'a, 'p> Play<'a, 'p> {
    pub fn new(
        scenario: Scenario,
        group: &'p [&'p Profile<'a>],
        calibration: &'p Calibration<'a>,
        rig: &'p mut Rig,
    ) -> Play<'a, 'p> {
        let total = rig.meter.total;
        Play {
            scenario,
            calibration,
            rig,
            group,
            subject: group[0],
            partner: None,
            baseline: total,
            due: total,
            answers: Vec::new(),
            gaps: Vec::new(),
            queueing: Duration::ZERO,
        }
    }

    pub fn mint(&self) -> Mint<'a> {
        Mint::new(self.calibration.fixtures)
    }

    /// Starts the count from zero, and the receiver afresh if there is a `--reset`, for a new change from each profile.
    pub async fn begin(&mut self, profiles: &[&Profile<'a>]) -> StepResult {
        if self.rig.keeps_ids() {
            self.rig.meter.read().await?;
            self.check_clean("before the next change was sent")?;
            self.rig.reset().await?;
            self.due = self.rig.meter.total;
        }
        if let Some(downstream) = &self.rig.downstream {
            downstream.state().writes.expect(profiles.iter().flat_map(|profile| &profile.calls));
        }
        self.baseline = self.due;
        self.answers.clear();
        Ok(())
    }

    /// A new change from each profile, to a resource of its own that is ready for it.
    pub async fn prepare_each(&mut self, profiles: &[&Profile<'a>]) -> StepResult<Vec<MintedChange<'a>>> {
        let all = &self.calibration.profiles;
        let earlier = profiles.iter().filter_map(|profile| profile.after());
        let earlier = earlier.filter_map(|fixture| all.iter().find(|profile| profile.fixture == fixture));
        self.begin(&earlier.chain(profiles.iter().copied()).collect_vec()).await?;
        let mut changes = Vec::new();
        for Profile { fixture, setup, .. } in profiles {
            let (prelude, change) = setup.issue(fixture, &mut self.mint());
            if let Some(prelude) = prelude {
                self.deliver_until_taken(&prelude, RequestKind::First, Wait::Usual).await?;
            }
            changes.push(change);
        }
        let preludes = profiles.iter().filter_map(|profile| profile.setup.after).collect_vec();
        if !preludes.is_empty() {
            self.await_clean(preludes.iter().map(|prelude| prelude.effects).sum()).await?;
            self.rig.meter.settle().await?;
            self.baseline = self.due;
            self.answers.clear();
        }
        Ok(changes)
    }

    /// A new change from the subject.
    pub async fn prepare(&mut self) -> StepResult<MintedChange<'a>> {
        Ok(self.prepare_each(&[self.subject]).await?.remove(0))
    }

    /// When this group's share of `budget` runs out. A try that depends on luck is repeated until then.
    pub fn deadline(&self, budget: Duration) -> Instant {
        let topics = self.calibration.leads().iter().filter(|lead| lead.is_active()).count();
        Instant::now() + budget * self.group.len() as u32 / topics as u32
    }

    /// How long this receiver may need to take up a connection.
    pub fn lead_time(&self) -> Duration {
        self.subject.answer.took.clamp(Duration::from_millis(3), Duration::from_millis(60))
    }

    pub fn failure(&self, broke: Property, seen: &str, fix: &'static str) -> Violation {
        let times = self.answers.iter().counts();
        let mut answers = self.answers.iter().unique().map(|answer| match times[answer] {
            1 => answer.clone(),
            times => format!("{answer} ({times} times)"),
        });
        let seen = if self.answers.is_empty() {
            seen.to_owned()
        } else {
            format!("{seen}. The answers: {}", answers.join(", "))
        };
        Violation { broke, seen, fix }
    }

    pub fn fail(&self, broke: Property, seen: &str) -> EarlyEnd {
        EarlyEnd::Failed(self.failure(broke, seen, self.scenario.fix(broke)))
    }

    /// Waits for an answer, and keeps it for the report. Says whether it is an acknowledgement.
    pub async fn await_answer(&mut self, answer: impl Future<Output = TimedAnswer>) -> bool {
        let answer = answer.await;
        self.answers.push(answer.detail.clone());
        answer.acknowledged()
    }

    pub fn send(
        &self,
        change: &MintedChange,
        kind: RequestKind,
    ) -> StepResult<impl Future<Output = TimedAnswer> + use<>> {
        Ok(self.rig.send(self.rig.options.sign(change, kind)?))
    }

    /// Says whether it was acknowledged.
    pub async fn deliver(&mut self, change: &MintedChange<'_>, kind: RequestKind) -> StepResult<bool> {
        let answer = self.send(change, kind)?;
        Ok(self.await_answer(answer).await)
    }

    /// Repeats a request as a provider would, until it is acknowledged or the patience runs out.
    pub async fn deliver_until_taken(
        &mut self,
        change: &MintedChange<'_>,
        mut kind: RequestKind,
        wait: Wait,
    ) -> StepResult<bool> {
        let started = Instant::now();
        let mut pause = Duration::from_millis(50);
        while !self.deliver(change, kind).await? {
            if started.elapsed() > self.rig.meter.patience(wait) {
                self.rig.meter.never_recovered |= wait == Wait::AfterFault;
                return Ok(false);
            }
            tokio::time::sleep(pause).await;
            kind = RequestKind::Repeat;
            pause = (pause * 2).min(SECOND);
        }
        Ok(true)
    }

    /// How the latest count differs from what is due.
    fn discrepancy(&self, when: &str) -> Option<(Property, String)> {
        let total = self.rig.meter.total;
        if total == self.due {
            return None;
        }
        let broke = if total > self.due { Property::Safety } else { Property::Liveness };
        let (seen, due) = (total.saturating_sub(self.baseline), self.due - self.baseline);
        Some((broke, format!("{} {when}, where there should be {due}", count(seen as usize, "effect"))))
    }

    fn check(&self, when: &str) -> StepResult {
        self.discrepancy(when).map_or(Ok(()), |(broke, seen)| Err(self.fail(broke, &seen)))
    }

    pub fn check_clean(&self, when: &str) -> StepResult {
        self.discrepancy(when)
            .map_or(Ok(()), |(broke, seen)| Err(EarlyEnd::Unexpected(self.failure(broke, &seen, UNSTEADY))))
    }

    /// Waits for the effects of clean deliveries, which calibration has shown.
    async fn await_clean(&mut self, effects: u64) -> StepResult<Movement> {
        self.due += effects;
        let movement = self.rig.meter.reach(self.due, Wait::Usual).await?;
        self.check_clean("from a clean delivery")?;
        Ok(movement)
    }

    /// Delivers changes that the receiver has never seen, and waits until they are done.
    pub async fn deliver_new(&mut self, changes: &[MintedChange<'_>], effects: u64) -> StepResult {
        for change in changes {
            self.deliver_until_taken(change, RequestKind::First, Wait::Usual).await?;
        }
        let answered = Instant::now();
        let movement = self.await_clean(effects).await?;
        let meter = &mut self.rig.meter;
        let waited = movement.last.saturating_duration_since(answered);
        meter.lag = meter.lag.max(movement.longest_pause);
        self.queueing = waited.saturating_sub(meter.lag);
        if effects == 0 {
            meter.settle().await?;
        }
        Ok(())
    }

    /// Waits for so many more effects, and then for any that should not come.
    pub async fn expect(&mut self, effects: u64, wait: Wait, when: &str) -> StepResult {
        self.due += effects;
        if effects > 0 {
            self.rig.meter.reach(self.due, wait).await?;
        }
        tokio::time::sleep(self.queueing).await;
        self.rig.meter.settle().await?;
        self.check(when)
    }

    /// As `expect`, where an extra effect that is still to come may as well show in the next round.
    pub async fn expect_in_round(&mut self, effects: u64, wait: Wait, when: &str) -> StepResult {
        if self.rig.keeps_ids() || self.group.iter().any(|lead| lead.setup.after.is_some()) {
            return self.expect(effects, wait, when).await;
        }
        self.due += effects;
        self.rig.meter.reach(self.due, wait).await?;
        self.check(when)
    }
}
