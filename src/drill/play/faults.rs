//! Scenarios in which the downstream API fails, or the receiver is killed.

use std::time::{Duration, Instant};

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use itertools::Itertools;
use tokio::time::sleep;

use super::{Play, Step, Stop, skip};
use crate::drill::Property;
use crate::drill::downstream::Fault;
use crate::drill::meter::Wait;
use crate::drill::mint::Change;
use crate::drill::rig::{Answer, Sending};
use crate::drill::scenario::UNSTEADY;
use crate::text::count;
use crate::time::{self, SECOND};

/// A kill cannot be timed within a handler that is quicker than this.
const TOO_QUICK: Duration = Duration::from_millis(20);

/// Fractions between 0 and 1 that are evenly spread however many are taken, by steps of the golden ratio.
fn phase(round: u32) -> f64 {
    (0.9 + f64::from(round) * 0.618_034).fract()
}

impl<'a> Play<'a, '_> {
    /// Which of a change's downstream calls are made to fail: the first, and the last, which finds the others done.
    fn calls_to_fail(&self) -> Step<Vec<u64>> {
        match self.subject.calls {
            _ if self.rig.downstream.is_none() => Err(skip("needs --downstream")),
            0 => Err(skip("it makes no call to --downstream")),
            calls => Ok([0, calls - 1].into_iter().dedup().collect()),
        }
    }

    /// Sends a change, and returns once the call that follows `spared` others has met the fault.
    async fn run_into(
        &mut self,
        fault: Fault,
        spared: u64,
    ) -> Step<(Change<'a>, impl Future<Output = Answer> + use<>)> {
        let downstream = self.rig.downstream.clone().ok_or_else(|| skip("needs --downstream"))?;
        let change = self.prepare().await?;
        downstream.plan(fault, spared);
        let (answer, sent) = (self.send(&change, Sending::First)?, Instant::now());
        while downstream.state().fault.is_some() {
            if sent.elapsed() > self.rig.meter.patience(Wait::Usual) + 2 * self.subject.took {
                self.hear(answer).await;
                return Err(Stop::Unexpected(self.failure(
                    Property::Liveness,
                    "the downstream call never came",
                    UNSTEADY,
                )));
            }
            sleep(Duration::from_millis(5)).await;
        }
        Ok((change, answer))
    }

    pub(super) async fn downstream_slow(&mut self) -> Step {
        self.calls_to_fail()?;
        // The long delay finds a client that gives up and calls again. Topics share their client, so one is enough.
        let first_to_call = self.calibration.leads().into_iter().find(|lead| lead.is_active() && lead.calls > 0);
        let is_first = first_to_call.is_some_and(|lead| std::ptr::eq(lead, self.subject));
        let delay = if is_first { 2 * SECOND } else { Duration::from_millis(300) + self.subject.took };
        let (change, first) = self.run_into(Fault::Slow(delay), 0).await?;
        let met = Instant::now();
        if !(self.deliver(&change, Sending::Repeat).await? | self.hear(first).await) {
            self.deliver_until_taken(&change, Sending::Repeat, Wait::AfterFault).await?;
        }
        // A receiver that works in the background is still in the slow call.
        sleep(delay.saturating_sub(met.elapsed())).await;
        self.expect(self.subject.effects, Wait::AfterFault, "in the end").await
    }

    pub(super) async fn downstream_refuses(&mut self, status: u16) -> Step {
        for spared in self.calls_to_fail()? {
            let (change, first) = self.run_into(Fault::Refuse(status), spared).await?;
            if !self.hear(first).await {
                self.deliver_until_taken(&change, Sending::Repeat, Wait::AfterFault).await?;
            }
            self.expect(self.subject.effects, Wait::AfterFault, &format!("after call {} was refused", spared + 1))
                .await?;
        }
        Ok(())
    }

    fn require_restarts(&self) -> Step {
        if !self.rig.can_restart() {
            return Err(skip("needs --start"));
        }
        if self.rig.count_is_lost_on_restart {
            return Err(skip("the count of --probe does not outlive a restart"));
        }
        Ok(())
    }

    async fn start_again(&mut self) -> Step {
        self.rig.start().await?;
        let before = self.rig.meter.total;
        self.rig.count_is_lost_on_restart = self.rig.meter.read_afresh().await? < before;
        self.require_restarts()
    }

    pub(super) async fn restart_before_repeat(&mut self) -> Step {
        self.require_restarts()?;
        let change = self.prepare().await?;
        self.first(&change, self.subject.effects).await?;
        // Time to record the work as done, so that this is a restart and not a crash.
        sleep(self.rig.meter.quiet().min(SECOND) + self.subject.answer.took).await;
        self.rig.meter.read().await?;
        self.check_clean("from a clean delivery")?;
        self.rig.kill().await;
        self.start_again().await?;
        self.deliver_until_taken(&change, Sending::Repeat, Wait::AfterFault).await?;
        self.expect(0, Wait::Usual, "after the restart and the repeat").await
    }

    /// A restart is slow, so each kill meets several changes, at different points of their work.
    pub(super) async fn kill_during_work(&mut self) -> Step {
        self.require_restarts()?;
        let (started, mut when) = (Instant::now(), String::new());
        let (mut span, mut round, mut misses) = (self.subject.took, 0, 0);
        let lag = self.subject.took - self.subject.answer.took;
        while self.has_time_for(round, started, SECOND * 5 / 2) {
            let is_quick = span < TOO_QUICK;
            let at_once = match is_quick {
                _ if self.rig.keeps_ids() => 1,
                true => 8,
                false => 4,
            };
            let changes = self.prepare_many(at_once).await?;
            let requests: Vec<_> =
                changes.iter().map(|change| self.rig.options.sign(change, Sending::First)).try_collect()?;
            let delay = span.mul_f64(phase(round + misses));
            let (mut open, mut answered, mut unanswered) = (FuturesUnordered::new(), Vec::new(), Vec::new());
            let mut sent = Instant::now();
            if is_quick {
                let answers = self.rig.send_together(requests, self.lead_time()).await;
                sent = Instant::now();
                open.extend(
                    changes
                        .iter()
                        .zip(answers)
                        .map(|(change, answer)| answer.map(move |answer| (change, answer)).boxed_local()),
                );
                // The first answer shows that the receiver is at work on the rest, however busy the machine is.
                if at_once > 1 {
                    answered.extend(open.next().await);
                }
                // Tokio's timer counts whole milliseconds. The requests go on in other threads.
                std::thread::sleep(if at_once > 1 { delay / 4 } else { delay });
            } else {
                for (change, request) in changes.iter().zip(requests) {
                    open.push(self.rig.send(request).map(move |answer| (change, answer)).boxed_local());
                    sleep(delay / at_once as u32).await;
                }
            }
            when =
                format!("after a kill {} into the work on {}", time::spoken(sent.elapsed()), count(at_once, "change"));
            self.rig.kill().await;
            answered.extend(open.collect::<Vec<_>>().await);
            for (change, answer) in answered {
                self.answers.push(if answer.status.is_some() { answer.detail.clone() } else { "none".to_owned() });
                if answer.acknowledged() {
                    // Calibration timed one request, and a busy machine may have made that one slow.
                    span = span.min(answer.took + lag);
                } else {
                    unanswered.push(change);
                }
            }
            // A kill that came after all the work has shown nothing. A receiver may always be that quick, though.
            if unanswered.is_empty() && lag.is_zero() && misses < 4 {
                misses += 1;
            } else {
                round += 1;
            }
            self.start_again().await?;
            for change in unanswered {
                self.deliver_until_taken(change, Sending::Repeat, Wait::AfterFault).await?;
            }
            self.expect_in_round(self.subject.effects * at_once as u64, Wait::AfterFault, &when).await?;
        }
        self.expect(0, Wait::Usual, &when).await
    }

    pub(super) async fn kill_in_call(&mut self, fault: Fault) -> Step {
        let calls = self.calls_to_fail()?;
        self.require_restarts()?;
        for spared in calls {
            let (change, first) = self.run_into(fault, spared).await?;
            // Time for a receiver that answers first and works afterwards to have answered.
            sleep(Duration::from_millis(50) + self.subject.answer.took).await;
            self.rig.kill().await;
            let is_taken = self.hear(first).await;
            self.start_again().await?;
            // A provider repeats only what was not acknowledged, but a repeat can always come.
            if !is_taken || fault == Fault::HangAfterEffect {
                self.deliver_until_taken(&change, Sending::Repeat, Wait::AfterFault).await?;
            }
            self.expect(self.subject.effects, Wait::AfterFault, &format!("after a kill in call {}", spared + 1))
                .await?;
        }
        Ok(())
    }
}
