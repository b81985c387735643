//! Plays one scenario on one topic. The steps are here, and the scenarios in the files beside this one.

mod faults;
mod repeats;
mod sequences;

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::calibration::{Calibration, Profile};
use super::downstream::Fault;
use super::fixtures::Fixture;
use super::meter::Wait;
use super::mint::{Change, Mint};
use super::rig::{Answer, Rig, Sending};
use super::scenario::UNSTEADY;
use super::{Failure, Outcome, Property, Scenario};
use crate::text::count;
use crate::time::SECOND;

pub struct Played<'a> {
    pub fixture: &'a Fixture,
    pub partner: Option<&'a Fixture>,
    pub result: Outcome,
    /// A clean delivery did not do what it did in calibration.
    pub is_unexpected: bool,
}

/// Ends a scenario early.
enum Stop {
    Skipped(String),
    Failed(Failure),
    Unexpected(Failure),
    Error(anyhow::Error),
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Stop {
        Stop::Error(error)
    }
}

type Step<T = ()> = Result<T, Stop>;

fn skip(why: &str) -> Stop {
    Stop::Skipped(why.to_owned())
}

struct Play<'a, 'p> {
    scenario: Scenario,
    calibration: &'p Calibration<'a>,
    rig: &'p mut Rig,
    subject: &'p Profile<'a>,
    partner: Option<&'a Fixture>,
    /// The count before the changes that are being judged.
    baseline: u64,
    /// What the count should be by now.
    due: u64,
    answers: Vec<String>,
}

pub async fn play<'a>(
    scenario: Scenario,
    lead: &Profile<'a>,
    calibration: &Calibration<'a>,
    rig: &mut Rig,
) -> anyhow::Result<Played<'a>> {
    let due = rig.meter.total;
    let mut play =
        Play { scenario, calibration, rig, subject: lead, partner: None, baseline: due, due, answers: Vec::new() };
    let mut played = play.run().await;
    if !matches!(played, Err(Stop::Error(_) | Stop::Skipped(_))) && play.rig.has_died().await {
        let fix = "catch the error that ends the process, such as a broken unique constraint, and answer the request.";
        played = Err(Stop::Failed(play.failure(Property::Liveness, "the receiver stopped listening", fix)));
        play.rig.kill().await;
        play.rig.start().await?;
        play.rig.meter.read_afresh().await?;
    }
    if let Some(downstream) = &play.rig.downstream {
        downstream.behave();
    }
    if matches!(played, Err(Stop::Failed(_) | Stop::Unexpected(_))) {
        // What a broken receiver still has in hand must not count against the next scenario.
        play.rig.meter.stragglers(Duration::ZERO).await?;
    }
    let is_unexpected = matches!(played, Err(Stop::Unexpected(_)));
    let result = match played {
        Ok(()) => Outcome::Passed,
        Err(Stop::Skipped(why)) => Outcome::Skipped(why),
        Err(Stop::Failed(failure) | Stop::Unexpected(failure)) => Outcome::Failed(failure),
        Err(Stop::Error(error)) => return Err(error),
    };
    let partner = play.partner.or(play.subject.setup.after.map(|prelude| prelude.fixture));
    Ok(Played { fixture: play.subject.fixture, partner, result, is_unexpected })
}

impl<'a> Play<'a, '_> {
    async fn run(&mut self) -> Step {
        // A change of state can be judged without an effect.
        let needs_effect = self.scenario != Scenario::ReversedOrder || self.rig.options.state.is_none();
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

    fn mint(&self) -> Mint<'a> {
        Mint::new(self.calibration.fixtures)
    }

    /// Starts the count from zero, and the receiver afresh if there is a `--reset`.
    async fn begin(&mut self) -> Step {
        if self.rig.keeps_ids() {
            self.rig.meter.read().await?;
            self.check_clean("before the next change was sent")?;
            self.rig.reset().await?;
            self.due = self.rig.meter.total;
        }
        self.baseline = self.due;
        self.answers.clear();
        Ok(())
    }

    /// New changes from the subject, each to a resource of its own that is ready for it.
    async fn prepare_many(&mut self, number: usize) -> Step<Vec<Change<'a>>> {
        self.begin().await?;
        let (Profile { fixture, setup, .. }, mut changes) = (self.subject, Vec::new());
        for _ in 0..number {
            let (prelude, change) = setup.issue(fixture, &mut self.mint());
            if let Some(prelude) = prelude {
                self.deliver_until_taken(&prelude, Sending::First, Wait::Usual).await?;
            }
            changes.push(change);
        }
        if let Some(prelude) = setup.after {
            self.await_clean(prelude.effects * number as u64).await?;
            self.rig.meter.settle().await?;
            self.baseline = self.due;
            self.answers.clear();
        }
        Ok(changes)
    }

    async fn prepare(&mut self) -> Step<Change<'a>> {
        Ok(self.prepare_many(1).await?.remove(0))
    }

    /// Repeats a try that depends on luck: three times, and more while this topic's share of `budget` lasts.
    fn has_time_for(&self, round: u32, started: Instant, budget: Duration) -> bool {
        let topics = self.calibration.leads().iter().filter(|lead| lead.is_active()).count();
        round < 3 || (round < 24 && started.elapsed() < budget / topics as u32)
    }

    /// How long this receiver may need to take up a connection.
    fn lead_time(&self) -> Duration {
        self.subject.answer.took.clamp(Duration::from_millis(3), Duration::from_millis(60))
    }

    fn failure(&self, broke: Property, seen: &str, fix: &'static str) -> Failure {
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
        Failure { broke, seen, fix }
    }

    fn fail(&self, broke: Property, seen: &str) -> Stop {
        Stop::Failed(self.failure(broke, seen, self.scenario.fix(broke)))
    }

    async fn hear(&mut self, answer: impl Future<Output = Answer>) -> bool {
        let answer = answer.await;
        self.answers.push(answer.detail.clone());
        answer.acknowledged()
    }

    fn send(&self, change: &Change, sending: Sending) -> Step<impl Future<Output = Answer> + use<>> {
        Ok(self.rig.send(self.rig.options.sign(change, sending)?))
    }

    /// Says whether it was acknowledged.
    async fn deliver(&mut self, change: &Change<'_>, sending: Sending) -> Step<bool> {
        let answer = self.send(change, sending)?;
        Ok(self.hear(answer).await)
    }

    /// Repeats a request as a provider would, until it is acknowledged or the patience runs out.
    async fn deliver_until_taken(&mut self, change: &Change<'_>, mut sending: Sending, wait: Wait) -> Step<bool> {
        let started = Instant::now();
        let mut pause = Duration::from_millis(50);
        while !self.deliver(change, sending).await? {
            if started.elapsed() > self.rig.meter.patience(wait) {
                self.rig.meter.never_recovered |= wait == Wait::AfterFault;
                return Ok(false);
            }
            tokio::time::sleep(pause).await;
            (sending, pause) = (Sending::Repeat, (pause * 2).min(SECOND));
        }
        Ok(true)
    }

    /// How the latest count differs from what is due.
    fn discrepancy(&self, when: &str) -> Option<(Property, String)> {
        let total = self.rig.meter.total;
        let broke = if total > self.due { Property::Safety } else { Property::Liveness };
        let (seen, due) = (total.saturating_sub(self.baseline), self.due - self.baseline);
        (total != self.due)
            .then(|| (broke, format!("{} {when}, where there should be {due}", count(seen as usize, "effect"))))
    }

    fn check(&self, when: &str) -> Step {
        self.discrepancy(when).map_or(Ok(()), |(broke, seen)| Err(self.fail(broke, &seen)))
    }

    fn check_clean(&self, when: &str) -> Step {
        self.discrepancy(when)
            .map_or(Ok(()), |(broke, seen)| Err(Stop::Unexpected(self.failure(broke, &seen, UNSTEADY))))
    }

    /// Waits for the effects of clean deliveries, which calibration has shown.
    async fn await_clean(&mut self, effects: u64) -> Step<Duration> {
        self.due += effects;
        let waited = self.rig.meter.reach(self.due, Wait::Usual).await?;
        self.check_clean("from a clean delivery")?;
        Ok(waited)
    }

    /// Delivers a change that the receiver has never seen, and waits until it is done.
    async fn first(&mut self, change: &Change<'_>, effects: u64) -> Step {
        self.deliver_until_taken(change, Sending::First, Wait::Usual).await?;
        let waited = self.await_clean(effects).await?;
        self.rig.meter.lag = self.rig.meter.lag.max(waited);
        if effects == 0 {
            self.rig.meter.settle().await?;
        }
        Ok(())
    }

    /// Waits for so many more effects, and then for any that should not come.
    async fn expect(&mut self, effects: u64, wait: Wait, when: &str) -> Step {
        self.due += effects;
        if effects > 0 {
            self.rig.meter.reach(self.due, wait).await?;
        }
        self.rig.meter.settle().await?;
        self.check(when)
    }

    /// As `expect`, where an extra effect that is still to come may as well show in the next round.
    async fn expect_in_round(&mut self, effects: u64, wait: Wait, when: &str) -> Step {
        if self.rig.keeps_ids() || self.subject.setup.after.is_some() {
            return self.expect(effects, wait, when).await;
        }
        self.due += effects;
        self.rig.meter.reach(self.due, wait).await?;
        self.check(when)
    }
}
