//! Scenarios in which the downstream API is slow, or fails.

use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::steps::{EarlyEnd, Play, StepResult, skip};
use crate::drill::calibration::Profile;
use crate::drill::downstream::Fault;
use crate::drill::meter::Wait;
use crate::drill::mint::MintedChange;
use crate::drill::result::Property;
use crate::drill::rig::{RequestKind, TimedAnswer};
use crate::drill::scenario::UNSTEADY;
use crate::time::SECOND;

impl<'a> Play<'a, '_> {
    /// Which of a change's downstream calls are made to fail, each as the number of calls before it: the first, and
    /// the last, which finds the others done.
    pub(super) fn calls_to_fail(&self, profile: &Profile) -> StepResult<Vec<u64>> {
        match profile.calls.len() as u64 {
            _ if self.rig.downstream.is_none() => Err(skip("needs --downstream")),
            0 => Err(skip("a clean delivery makes no call to --downstream")),
            1 => Ok(vec![0]),
            calls => Ok(vec![0, calls - 1]),
        }
    }

    /// Sends a change, and waits for the call that follows `spared` others to meet the fault. Says whether it did.
    pub(super) async fn try_to_run_into(
        &self,
        change: &MintedChange<'a>,
        fault: Fault,
        spared: u64,
        patience: Duration,
    ) -> StepResult<(impl Future<Output = TimedAnswer> + use<>, bool)> {
        let downstream = self.rig.downstream.as_ref().ok_or_else(|| skip("needs --downstream"))?;
        downstream.plan(fault, spared);
        let answer = self.send(change, RequestKind::First)?;
        let sent = Instant::now();
        while downstream.state().fault.is_some() && sent.elapsed() < patience {
            sleep(Duration::from_millis(5)).await;
        }
        let has_met = downstream.state().fault.take().is_none();
        Ok((answer, has_met))
    }

    /// As `try_to_run_into`, where nothing should keep the call from coming.
    pub(super) async fn run_into(
        &mut self,
        change: &MintedChange<'a>,
        fault: Fault,
        spared: u64,
    ) -> StepResult<impl Future<Output = TimedAnswer> + use<>> {
        let took = self.group.iter().map(|lead| lead.took).max().unwrap_or_default();
        let patience = self.rig.meter.patience(Wait::Usual) + 2 * took;
        let (answer, has_met) = self.try_to_run_into(change, fault, spared, patience).await?;
        if !has_met {
            self.await_answer(answer).await;
            return Err(EarlyEnd::Unexpected(self.failure(
                Property::Liveness,
                "the downstream call never came",
                UNSTEADY,
            )));
        }
        Ok(answer)
    }

    pub(super) async fn downstream_slow(&mut self) -> StepResult {
        self.calls_to_fail(self.subject)?;
        // The long delay finds a client that gives up and calls again. Topics share their client, so one is enough.
        let first_to_call =
            self.calibration.leads().into_iter().find(|lead| lead.is_active() && !lead.calls.is_empty());
        let is_first = first_to_call.is_some_and(|lead| lead.fixture == self.subject.fixture);
        let delay = if is_first { SECOND * 3 / 2 } else { Duration::from_millis(150) + self.subject.took };
        let change = self.prepare().await?;
        let first = self.run_into(&change, Fault::Slow(delay), 0).await?;
        let met = Instant::now();
        let is_repeat_taken = self.deliver(&change, RequestKind::Repeat).await?;
        let is_first_taken = self.await_answer(first).await;
        if !is_repeat_taken && !is_first_taken {
            self.deliver_until_taken(&change, RequestKind::Repeat, Wait::AfterFault).await?;
        }
        // A receiver that works in the background is still in the slow call.
        sleep(delay.saturating_sub(met.elapsed())).await;
        self.expect(self.subject.effects, Wait::AfterFault, "in the end").await
    }

    pub(super) async fn downstream_refuses(&mut self, status: u16) -> StepResult {
        for spared in self.calls_to_fail(self.subject)? {
            let change = self.prepare().await?;
            let first = self.run_into(&change, Fault::Refuse(status), spared).await?;
            if !self.await_answer(first).await {
                self.deliver_until_taken(&change, RequestKind::Repeat, Wait::AfterFault).await?;
            }
            self.expect(self.subject.effects, Wait::AfterFault, &format!("after call {} was refused", spared + 1))
                .await?;
        }
        Ok(())
    }
}
