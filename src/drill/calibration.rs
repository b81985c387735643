//! Learns what each fixture does when it is sent once and nothing goes wrong.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::dating::{self, Dated};
use super::fixtures::{Fixture, Fixtures};
use super::meter::{Care, Movement};
use super::mint::{Fresh, Mint, MintedChange, parents_with_ids};
use super::result::{Property, ScenarioResult, Violation};
use super::rig::{RequestKind, Rig, TimedAnswer};
use super::scenario::{DEDUPED_ON_PARENT, DROPS_OLDER, ONLY_ONCE, Scenario};
use super::succession::{self, Precedence};
use super::tried::Tried;
use super::writes::DownstreamWrite;
use crate::text::{count, list};
use crate::time::{self, SECOND};

/// How much longer an effect is waited for while there has been none at all.
const FIRST_EFFECT: Duration = Duration::from_secs(6);

/// What one fixture does.
#[derive(Clone)]
pub struct Profile<'a> {
    pub fixture: &'a Fixture,
    pub effects: u64,
    /// From the request to its answer or its last effect, whichever is later.
    pub took: Duration,
    pub(super) answer: TimedAnswer,
    /// Its calls to `--downstream`.
    pub(super) calls: Vec<DownstreamWrite>,
    pub(super) setup: Setup<'a>,
}

/// What it takes for a fixture to have its effects.
#[derive(Clone, Copy)]
pub(super) struct Setup<'a> {
    pub fresh: Fresh,
    /// The receiver must have had this earlier change to the resource.
    pub after: Option<Prelude<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Prelude<'a> {
    pub fixture: &'a Fixture,
    pub effects: u64,
}

pub struct Calibration<'a> {
    pub fixtures: &'a Fixtures<'a>,
    pub profiles: Vec<Profile<'a>>,
    /// The survey saw an effect, which the profiles may not have shown again.
    has_seen_effect: bool,
    /// The fixtures after whose very first delivery the count had moved, and how far it moved in all.
    first_prompt: Vec<&'a Fixture>,
    first_effects: u64,
    /// The fixtures that have an effect on a new resource only if they are dated late enough.
    dropped_as_older: Vec<&'a Fixture>,
    waited: Duration,
    took: Duration,
}

impl<'a> Setup<'a> {
    fn alone(fresh: Fresh) -> Setup<'a> {
        Setup { fresh, after: None }
    }

    /// The fixture as a new change, and the change that must go before it.
    pub fn issue(self, fixture: &'a Fixture, mint: &mut Mint<'a>) -> (Option<MintedChange<'a>>, MintedChange<'a>) {
        let Some(prelude) = self.after else { return (None, mint.issue(fixture, self.fresh)) };
        let older = mint.issue(prelude.fixture, self.fresh);
        let mut newer = mint.issue_next(fixture, self.fresh);
        newer.date_after(&older);
        (Some(older), newer)
    }
}

impl Profile<'_> {
    pub fn is_active(&self) -> bool {
        self.effects > 0 && self.answer.acknowledged()
    }

    pub fn status(&self) -> Option<u16> {
        self.answer.status
    }

    /// The earlier change without which it has no effect.
    pub fn after(&self) -> Option<&Fixture> {
        self.setup.after.map(|prelude| prelude.fixture)
    }

    /// A new event on a new resource did nothing until its parents, such as the customer, were new too.
    fn is_deduped_on_parent(&self) -> bool {
        self.setup.fresh == Fresh::Everything
    }

    /// Why no repeat of it could show anything.
    pub fn why_inactive(&self) -> String {
        if self.answer.acknowledged() {
            "a clean delivery has no effect to count, so a repeat would show nothing".to_owned()
        } else {
            format!("the receiver did not take a clean delivery ({})", self.answer.detail)
        }
    }

    /// A receiver may refuse a topic that it does not want. It may not break on one, or act and then refuse.
    fn is_faulty(&self) -> bool {
        !self.answer.acknowledged() && (self.effects > 0 || !matches!(self.answer.status, Some(400..500)))
    }
}

impl<'a> Calibration<'a> {
    /// `None` if effects came too late to say whose they were.
    pub async fn learn(fixtures: &'a Fixtures<'a>, rig: &mut Rig) -> Result<Option<Calibration<'a>>> {
        let started = Instant::now();
        let mut calibration = Calibration {
            fixtures,
            profiles: Vec::new(),
            has_seen_effect: false,
            first_prompt: Vec::new(),
            first_effects: 0,
            dropped_as_older: Vec::new(),
            waited: Duration::ZERO,
            took: Duration::ZERO,
        };
        let (usual, others) = if rig.keeps_ids() {
            (Fresh::Envelope, &[][..])
        } else {
            (Fresh::Resource, &[Fresh::AllButParents, Fresh::Everything, Fresh::Event][..])
        };
        rig.meter.read_afresh().await?;
        let known_lag = rig.meter.lag.max(calibration.survey(usual, others, rig).await?);
        for fixture in &fixtures.all {
            let profile = calibration.measure(fixture, Setup::alone(usual), rig).await?;
            calibration.profiles.push(profile);
        }
        if !rig.keeps_ids() {
            let dated = |profile: &Profile<'a>| Dated { fixture: profile.fixture, is_active: profile.is_active() };
            let dated = calibration.profiles.iter().map(dated).collect_vec();
            calibration.dropped_as_older = dating::dropped_as_older(fixtures, &dated, rig).await?;
        }
        calibration.try_after_earlier_changes(rig).await?;
        calibration.try_other_ids(others, rig).await?;
        let (profiles, meter) = (&calibration.profiles, &mut rig.meter);
        // Where effects come late, one that seemed to have none may only have been slower than the rest.
        if !meter.lag.is_zero() && profiles.iter().any(|profile| profile.effects == 0) {
            let late = meter.stragglers(SECOND).await?;
            if late > 0 && meter.care == Care::Brisk {
                return Ok(None);
            }
            ensure!(
                late == 0,
                "effects still come {} after their requests; pass a longer --settle, or count only what the receiver does for a webhook",
                time::spoken(meter.quiet())
            );
        }
        if meter.care == Care::Brisk {
            meter.lag =
                profiles.iter().map(|profile| profile.took - profile.answer.took).fold(known_lag, Duration::max);
        }
        calibration.took = started.elapsed();
        Ok(Some(calibration))
    }

    /// Sends everything once, to learn how late effects can be. That takes one long wait, and not one for each
    /// fixture. It also gets out of the way what happens only the first time, such as a new customer's row.
    ///
    /// Returns a lag that the receiver surely has. The meter is left with a more generous one, to measure with.
    async fn survey(&mut self, usual: Fresh, others: &[Fresh], rig: &mut Rig) -> Result<Duration> {
        let (started, before) = (Instant::now(), rig.meter.total);
        let mut movement = Movement::since(started);
        let Some(prompt) = self.send_all(usual, &mut movement, rig).await? else {
            self.has_seen_effect = movement.last != started;
            return Ok(Duration::ZERO);
        };
        let sending = started.elapsed();
        if !rig.keeps_ids() {
            self.first_prompt = prompt.clone();
            self.first_effects = rig.meter.total - before;
        }
        let all_prompt = self.fixtures.all.iter().all(|fixture| prompt.iter().any(|other| fixture.has_topic_of(other)));
        let horizon = rig.meter.horizon() + if all_prompt { Duration::ZERO } else { 2 * SECOND };
        let mut sure_lag = Duration::ZERO;
        if rig.meter.await_movement(horizon, &mut movement).await? {
            // A worker that polls has just had its turn, so what is sent now waits the longest that anything can.
            let prompt = self.send_all(usual, &mut movement, rig).await?.unwrap_or_default();
            let mut again = Movement::since(Instant::now());
            if prompt.is_empty() {
                rig.meter.await_movement(horizon + FIRST_EFFECT, &mut again).await?;
            }
            rig.meter.watch(horizon, &mut again).await?;
            sure_lag = again.longest_pause;
        } else if movement.last == started {
            for (&fresh, fixture) in others.iter().cartesian_product(&self.fixtures.all) {
                rig.deliver(&Mint::new(self.fixtures).issue(fixture, fresh), RequestKind::First).await?;
            }
            let quiet = if rig.meter.follow(&mut movement).await? { rig.meter.horizon() } else { FIRST_EFFECT };
            rig.meter.watch(quiet, &mut movement).await?;
        }
        self.waited = started.elapsed();
        self.has_seen_effect = movement.last != started;
        if movement.is_late {
            // A late effect may be that of the first request, with prompt ones in between.
            rig.meter.lag = rig.meter.lag.max(movement.longest_pause.max(sure_lag) + sending.min(SECOND));
        }
        Ok(sure_lag)
    }

    /// Returns the fixtures after whose answer the count had moved, or `None` if the receiver took none.
    async fn send_all(&self, fresh: Fresh, movement: &mut Movement, rig: &mut Rig) -> Result<Option<Vec<&'a Fixture>>> {
        let mut prompt = Vec::new();
        let mut is_taken = false;
        for fixture in &self.fixtures.all {
            rig.reset().await?;
            let answer = rig.deliver(&Mint::new(self.fixtures).issue(fixture, fresh), RequestKind::First).await?;
            ensure!(
                answer.status.is_some() || is_taken || !answer.detail.starts_with("never connected"),
                "nothing answers at {} ({}); start the receiver, or pass --start COMMAND",
                rig.options.endpoint.receiver(),
                answer.detail
            );
            is_taken |= answer.acknowledged();
            if rig.meter.follow(movement).await? {
                prompt.push(fixture);
            }
        }
        Ok(if is_taken { Some(prompt) } else { None })
    }

    async fn measure(&self, fixture: &'a Fixture, setup: Setup<'a>, rig: &mut Rig) -> Result<Profile<'a>> {
        rig.reset().await?;
        let (prelude, change) = setup.issue(fixture, &mut Mint::new(self.fixtures));
        if let Some(prelude) = prelude {
            rig.deliver(&prelude, RequestKind::First).await?;
            rig.meter.stragglers(Duration::ZERO).await?;
        }
        let effects_before = rig.meter.total;
        let calls_before = rig.calls().len();
        let mut answer = rig.deliver(&change, RequestKind::First).await?;
        // The probe itself may have had the database locked.
        if !matches!(answer.status, Some(200..500)) && rig.meter.read().await? == effects_before {
            answer = rig.deliver(&change, RequestKind::Repeat).await?;
        }
        let answered = Instant::now();
        let mut movement = Movement::since(answered);
        rig.meter.watch(rig.meter.quiet(), &mut movement).await?;
        let lag = if movement.is_late { movement.last - answered } else { Duration::ZERO };
        rig.meter.lag = rig.meter.lag.max(lag);
        let effects = rig.meter.total - effects_before;
        let calls = rig.calls().split_off(calls_before);
        Ok(Profile { fixture, effects, took: answer.took + lag, answer, calls, setup })
    }

    fn inactive(&self) -> Vec<usize> {
        self.profiles.iter().positions(|profile| profile.effects == 0 && !self.is_dropped_as_older(profile)).collect()
    }

    fn is_dropped_as_older(&self, profile: &Profile) -> bool {
        self.dropped_as_older.contains(&profile.fixture)
    }

    /// Whether it had an effect when it was first sent, and has had none since.
    fn has_acted_only_once(&self, profile: &Profile) -> bool {
        // Where effects come after their answers, the first one may have been another fixture's.
        let is_prompt = self.profiles.iter().all(|profile| profile.took == profile.answer.took);
        let has_lost_effects = self.first_effects > self.profiles.iter().map(|profile| profile.effects).sum();
        let has_acted = self.first_prompt.contains(&profile.fixture);
        profile.effects == 0 && profile.answer.acknowledged() && has_acted && is_prompt && has_lost_effects
    }

    /// A refund may do nothing for an order that the receiver does not know.
    async fn try_after_earlier_changes(&mut self, rig: &mut Rig) -> Result<()> {
        for at in self.inactive() {
            let fixture = self.profiles[at].fixture;
            let earlier = self.before(fixture, rig.keeps_ids());
            let Some((older, _)) = earlier.min_by_key(|(older, order)| (older.effects == 0, *order)) else { continue };
            let after = Some(Prelude { fixture: older.fixture, effects: older.effects });
            let profile = self.measure(fixture, Setup { after, ..older.setup }, rig).await?;
            if profile.is_active() || (profile.answer.acknowledged() && self.profiles[at].is_faulty()) {
                self.profiles[at] = profile;
            }
        }
        Ok(())
    }

    /// Gives each fixture that has shown no effect the first of these `ways` in which it has one.
    async fn try_other_ids(&mut self, ways: &[Fresh], rig: &mut Rig) -> Result<()> {
        let tries = self.inactive().into_iter().cartesian_product(ways.iter().copied()).collect_vec();
        // Usually none of these tries has an effect, and one shared wait shows that.
        for &(at, fresh) in &tries {
            rig.deliver(&Mint::new(self.fixtures).issue(self.profiles[at].fixture, fresh), RequestKind::First).await?;
        }
        if tries.is_empty() || rig.meter.stragglers(Duration::ZERO).await? == 0 {
            return Ok(());
        }
        for (at, fresh) in tries {
            if self.profiles[at].effects == 0 {
                let profile = self.measure(self.profiles[at].fixture, Setup::alone(fresh), rig).await?;
                if profile.is_active() {
                    self.profiles[at] = profile;
                }
            }
        }
        Ok(())
    }

    /// The fixtures that can begin the history of this one's resource.
    pub fn before(&self, newer: &Fixture, keeps_ids: bool) -> impl Iterator<Item = (&Profile<'a>, Precedence)> {
        let can_begin = |older: &&Profile| {
            older.answer.acknowledged() && older.setup.after.is_none() && older.setup.fresh != Fresh::Event
        };
        let ordered = self
            .profiles
            .iter()
            .filter(can_begin)
            .filter_map(move |older| Some((older, succession::order(older.fixture, newer, self.fixtures.rules)?)));
        // A plausible pair is about two resources, and making them one takes a change of id.
        ordered.filter(move |(_, order)| !keeps_ids || *order != Precedence::Plausible)
    }

    pub fn of_topic(&self, fixture: &Fixture) -> impl Iterator<Item = &Profile<'a>> {
        self.profiles.iter().filter(move |profile| profile.fixture.has_topic_of(fixture))
    }

    /// For each topic, its lead: the fixture that has the most effects, and so stands for the topic in scenarios.
    pub fn leads(&self) -> Vec<&Profile<'a>> {
        let topics = self.profiles.iter().map(|profile| profile.fixture);
        let topics = topics.unique_by(|fixture| (&fixture.fingerprint.provider.name, fixture.topic()));
        let best = |profile: &&Profile| (!profile.is_active(), Reverse(profile.effects), profile.setup.after.is_some());
        topics.filter_map(|topic| self.of_topic(topic).min_by_key(best)).collect()
    }

    /// The result of calibration itself, for each topic.
    pub fn verdicts(&self) -> Vec<Tried<'a>> {
        let leads = self.leads();
        let took = self.took / leads.len().max(1) as u32;
        let tried = |profile: &Profile<'a>, result| Tried::new(Scenario::Calibration, profile.fixture, result, took);
        let failed = |seen, fix| ScenarioResult::Failed(Violation { broke: Property::Liveness, seen, fix });
        let is_silent = self.profiles.iter().all(|profile| profile.effects == 0);
        let verdict = |(at, lead): (usize, &Profile<'a>)| {
            if is_silent && at == 0 {
                let (seen, fix) = self.silence();
                return tried(lead, failed(seen, fix));
            }
            if let Some(dropped) = self.of_topic(lead.fixture).find(|profile| profile.is_deduped_on_parent()) {
                let parents = list(parents_with_ids(dropped.fixture));
                let seen = format!(
                    "no effect from a new change that shares its {parents} with an earlier one. When it shares no id, it has {}",
                    dropped.effects
                );
                return tried(dropped, failed(seen, DEDUPED_ON_PARENT));
            }
            if let Some(dropped) = self.of_topic(lead.fixture).find(|profile| self.is_dropped_as_older(profile)) {
                let seen = "no effect from a change to a new resource that is older than a change to another. With a later time, it has one";
                return tried(dropped, failed(seen.to_owned(), DROPS_OLDER));
            }
            if let Some(dropped) =
                self.of_topic(lead.fixture).find(|profile| self.has_acted_only_once(profile) && !is_silent)
            {
                let seen =
                    "an effect when it was first sent, but none when it was sent again as a change to a new resource";
                return tried(dropped, failed(seen.to_owned(), ONLY_ONCE));
            }
            match self.of_topic(lead.fixture).find(|profile| profile.is_faulty() && !is_silent) {
                Some(faulty) => {
                    let effects = count(faulty.effects as usize, "effect");
                    let seen = format!("{effects}, and no acknowledgement. The answer: {}", faulty.answer.detail);
                    let fix = "answer 2xx once the change is safely recorded, also on a topic that is ignored. If the receiver needs the fixture's own resource to exist, pass --reset.";
                    tried(faulty, failed(seen, fix))
                }
                None if lead.is_active() => tried(lead, ScenarioResult::Passed),
                None => tried(lead, ScenarioResult::Skipped(lead.why_inactive())),
            }
        };
        leads.into_iter().enumerate().map(verdict).collect()
    }

    /// What was seen, and what to do, when no profile has an effect.
    fn silence(&self) -> (String, &'static str) {
        let answers = self.profiles.iter().map(|profile| &profile.answer.detail).unique().take(3).join(", ");
        if self.has_seen_effect {
            let seen = format!(
                "an effect when the fixtures were first sent, but none when they were sent again as new changes. The answers: {answers}"
            );
            return (seen, ONLY_ONCE);
        }
        if self.profiles.iter().any(|profile| profile.answer.acknowledged()) {
            let seen =
                format!("no fixture had any effect within {}. The answers: {answers}", time::spoken(self.waited));
            return (seen, Scenario::Calibration.fix(Property::Liveness));
        }
        let fix = if self.profiles.iter().all(Profile::is_faulty) {
            "see the receiver's log. It may have another secret than that of --sign-with, or need the fixture's own resource to exist, which --reset allows."
        } else {
            "make sure that --to has the receiver's path, and that --sign-with is the secret that it checks with."
        };
        (format!("no fixture was taken, and none had any effect. The answers: {answers}"), fix)
    }
}
