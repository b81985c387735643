//! Scenarios in which the receiver is killed. A restart is slow, so each kill meets as many changes as it can.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

use futures_util::future::{BoxFuture, join_all};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use itertools::Itertools;
use tokio::time::{sleep, sleep_until};

use super::steps::{Play, QUICK, StepResult, effects_of, skip};
use crate::delivery::Request;
use crate::drill::calibration::Profile;
use crate::drill::downstream::Fault;
use crate::drill::meter::Wait;
use crate::drill::rig::{RequestKind, TimedAnswer};
use crate::text::count;
use crate::time::{self, SECOND};

const USUAL_KILLS: usize = 12;
const MOST_KILLS: usize = 24;
/// What the usual number of kills may cost in the receiver's own time to start and to work.
const CHEAP: Duration = Duration::from_millis(2500);
/// How far into a drill kills are repeated, which lets a drill of a few topics end within 15 s.
const KILL_UNTIL: Duration = Duration::from_millis(10_500);

/// Fractions between 0 and 1 that are evenly spread however many are taken, by steps of the golden ratio.
fn phase(kill: usize) -> f64 {
    (0.9 + kill as f64 * 0.618_034).fract()
}

/// One topic in `kill-during-work`.
struct Aim<'a, 'p> {
    profile: &'p Profile<'a>,
    /// How long its work takes.
    span: Duration,
    kills: usize,
}

impl Aim<'_, '_> {
    fn is_quick(&self) -> bool {
        self.span < QUICK
    }

    /// How long its work goes on after the answer.
    fn lag(&self) -> Duration {
        self.profile.took - self.profile.answer.took
    }
}

/// What a kill met.
struct Killed {
    /// In the order of the requests. The last ones may not have been sent.
    answers: Vec<TimedAnswer>,
    /// From the first request to the kill.
    after: Duration,
}

impl<'a> Play<'a, '_> {
    fn require_restarts(&self) -> StepResult {
        if !self.rig.can_restart() {
            return Err(skip("needs --start"));
        }
        if self.rig.count_is_lost_on_restart {
            return Err(skip("the count of --probe does not outlive a restart"));
        }
        Ok(())
    }

    async fn start_again(&mut self) -> StepResult {
        self.rig.start().await?;
        let before = self.rig.meter.total;
        self.rig.count_is_lost_on_restart = self.rig.meter.read_afresh().await? < before;
        self.require_restarts()
    }

    pub(super) async fn restart_before_repeat(&mut self) -> StepResult {
        self.require_restarts()?;
        let changes = self.prepare_each(self.group).await?;
        self.deliver_new(&changes, effects_of(self.group)).await?;
        // Time to record the work as done, so that this is a restart and not a crash.
        sleep(self.rig.meter.quiet().min(SECOND) + self.slowest_answer()).await;
        self.rig.meter.read().await?;
        self.check_clean("from a clean delivery")?;
        let clean = self.states(&changes).await?;
        self.rig.kill().await;
        self.start_again().await?;
        for change in &changes {
            self.deliver_until_taken(change, RequestKind::Repeat, Wait::AfterFault).await?;
        }
        self.expect(0, Wait::Usual, "after the restart and the repeat").await?;
        self.expect_states(self.group, &changes, &clean).await
    }

    fn slowest_answer(&self) -> Duration {
        self.group.iter().map(|lead| lead.answer.took).max().unwrap_or_default()
    }

    pub(super) async fn kill_during_work(&mut self) -> StepResult {
        self.require_restarts()?;
        // Each kill is one chance at a short gap, so a drill that has been quick spends what it saved here.
        // Fewer will do where two more scenarios follow that kill at exactly the worst moments.
        let spare = KILL_UNTIL.saturating_sub(self.rig.began.elapsed());
        let (least_kills, cheap, spare) = if self.rig.will_kill_in_calls {
            (2, CHEAP / 2, spare.saturating_sub(2 * SECOND))
        } else {
            (2 + self.group.len(), CHEAP, spare)
        };
        let deadline = self.deadline(spare);
        let mut when = String::new();
        // A busy machine leaves no time to spare and spoils the aim, so kills that are cheap never go by the clock.
        let startups_before = self.rig.startups;
        let mut work = Duration::ZERO;
        let mut aims = self.group.iter().map(|profile| Aim { profile, span: profile.took, kills: 0 }).collect_vec();
        for kill in 0..MOST_KILLS * aims.len() {
            // A receiver that works on one change at a time is hit on only one topic, so they take turns at going first.
            aims.rotate_left(1);
            let (has_time, cost) = (Instant::now() < deadline, self.rig.startups - startups_before + work);
            let wanted = if cost < cheap { USUAL_KILLS } else { least_kills };
            let wanting = aims.iter().filter(|aim| has_time || aim.kills < wanted);
            let Some(is_quick) = wanting.min_by_key(|aim| aim.kills).map(Aim::is_quick) else { break };
            let mut alike = aims.iter_mut().filter(|aim| aim.is_quick() == is_quick).collect_vec();
            when = self.kill_once(&mut alike, kill).await?;
            work += alike[0].span;
        }
        self.expect(0, Wait::Usual, &when).await
    }

    /// Kills the receiver among changes of topics that are all quick, or all slow. Returns the kill in words.
    async fn kill_once(&mut self, aims: &mut [&mut Aim<'a, '_>], kill: usize) -> StepResult<String> {
        let is_quick = aims[0].is_quick();
        let per_topic = match aims.len() {
            _ if self.rig.keeps_ids() => 1,
            1 if is_quick => 8,
            _ => 4,
        };
        // Each change, as its topic and how long it will have been in work at the kill.
        let mut plan = Vec::new();
        for share in (1..=per_topic).rev() {
            for (topic, aim) in aims.iter().enumerate() {
                plan.push((topic, aim.span.mul_f64(phase(kill)) * share / per_topic));
            }
        }
        if !is_quick {
            plan.sort_by_key(|(_, age)| Reverse(*age));
        }
        let profiles = plan.iter().map(|(topic, _)| aims[*topic].profile).collect_vec();
        let changes = self.prepare_each(&profiles).await?;
        let requests = changes.iter().map(|change| self.rig.options.sign(change, RequestKind::First)).try_collect()?;
        let ages = plan.iter().map(|(_, age)| *age).collect_vec();
        let killed = if is_quick {
            self.kill_in_burst(requests, aims[0].span, phase(kill)).await
        } else {
            self.kill_at_ages(requests, &ages).await
        };

        let mut unanswered = changes[killed.answers.len()..].iter().collect_vec();
        for ((answer, change), (topic, _)) in killed.answers.into_iter().zip(&changes).zip(&plan) {
            if answer.acknowledged() {
                // Calibration timed one request, and a busy machine may have made that one slow.
                let aim = &mut aims[*topic];
                aim.span = aim.span.min(answer.took + aim.lag());
            } else {
                unanswered.push(change);
            }
            self.answers.push(if answer.status.is_some() { answer.detail } else { "none".to_owned() });
        }
        for aim in aims {
            aim.kills += 1;
        }
        self.start_again().await?;
        for change in unanswered {
            self.deliver_until_taken(change, RequestKind::Repeat, Wait::AfterFault).await?;
        }
        let when =
            format!("after a kill {} into the work on {}", time::spoken(killed.after), count(changes.len(), "change"));
        self.expect_in_round(effects_of(&profiles), Wait::AfterFault, &when).await?;
        Ok(when)
    }

    /// Sends each request so that it has its age at the kill. The oldest is first.
    async fn kill_at_ages(&mut self, requests: Vec<Request>, ages: &[Duration]) -> Killed {
        let sent = Instant::now();
        let mut open = Vec::new();
        let kill_at = sent + ages[0];
        for (request, age) in requests.into_iter().zip(ages) {
            sleep_until((kill_at - *age).into()).await;
            open.push(self.rig.send(request));
        }
        sleep_until(kill_at.into()).await;
        let after = sent.elapsed();
        self.rig.kill().await;
        Killed { answers: join_all(open).await, after }
    }

    /// For a handler too quick to aim at: sends the requests at once, and kills the receiver while it works them off.
    async fn kill_in_burst(&mut self, requests: Vec<Request>, mut span: Duration, phase: f64) -> Killed {
        let answers = self.rig.send_together(requests, self.lead_time()).await;
        let sent = Instant::now();
        let numbered = answers.into_iter().enumerate().map(|(at, answer)| answer.map(move |answer| (at, answer)));
        let mut open = numbered.collect::<FuturesUnordered<_>>();
        let mut answered = Vec::new();
        if open.len() > 1 {
            // The first answer shows that the receiver is at work on the rest, however busy the machine is. It also
            // shows how long one takes when its connection is open already.
            answered.extend(open.next().await);
            span = span.min(sent.elapsed());
        }
        // Tokio's timer counts whole milliseconds, so the thread sleeps. The requests go on in other threads.
        std::thread::sleep(span.mul_f64(phase));
        let after = sent.elapsed();
        self.rig.kill().await;
        answered.extend(open.collect::<Vec<_>>().await);
        answered.sort_by_key(|(at, _)| *at);
        Killed { answers: answered.into_iter().map(|(_, answer)| answer).collect(), after }
    }

    /// Kills the receiver while a downstream call of each topic hangs.
    pub(super) async fn kill_in_call(&mut self, fault: Fault) -> StepResult {
        let calls: Vec<_> = self.group.iter().map(|lead| self.calls_to_fail(lead)).try_collect()?;
        self.require_restarts()?;
        // First calls and last calls get kills of their own, so that one topic's loss cannot hide another's double.
        for place in 0..2 {
            let aims = self.group.iter().zip(&calls).filter_map(|(lead, calls)| Some((*lead, *calls.get(place)?)));
            let mut waiting: VecDeque<_> = aims.collect();
            while !waiting.is_empty() {
                self.kill_in_calls(fault, &mut waiting).await?;
            }
        }
        Ok(())
    }

    /// One kill. `waiting` has each topic with the number of its calls to spare, and keeps those that were not reached.
    async fn kill_in_calls(&mut self, fault: Fault, waiting: &mut VecDeque<(&Profile<'a>, u64)>) -> StepResult {
        let profiles = waiting.iter().map(|(profile, _)| *profile).collect_vec();
        let when = format!("after a kill in call {}", waiting[0].1 + 1);
        let changes = self.prepare_each(&profiles).await?;
        let mut open: Vec<BoxFuture<TimedAnswer>> = Vec::new();
        for change in &changes {
            let (profile, spared) = waiting[0];
            if open.is_empty() {
                open.push(self.run_into(change, fault, spared).await?.boxed());
            } else {
                // A receiver that works on one change at a time is stuck in the call that hangs already.
                let patience = 2 * profile.took + Duration::from_millis(100);
                let (answer, has_met) = self.try_to_run_into(change, fault, spared, patience).await?;
                open.push(answer.boxed());
                if !has_met {
                    break;
                }
            }
            waiting.pop_front();
            // Time for its other calls to come, and for a receiver that works after answering to have answered.
            sleep(Duration::from_millis(50) + profile.answer.took).await;
        }
        self.rig.kill().await;
        let answers = join_all(open).await;
        self.answers.extend(answers.iter().map(|answer| answer.detail.clone()));
        self.start_again().await?;
        let effects = effects_of(&profiles[..answers.len()]);
        for (change, answer) in changes.iter().zip(answers) {
            // A provider repeats only what was not acknowledged, but a repeat can always come.
            if !answer.acknowledged() || fault == Fault::HangAfterEffect {
                self.deliver_until_taken(change, RequestKind::Repeat, Wait::AfterFault).await?;
            }
        }
        self.expect(effects, Wait::AfterFault, &when).await
    }
}
