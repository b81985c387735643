//! Carries out a plan, or predicts its result.

use anyhow::Result;
use itertools::Itertools;

use super::plan::Storing;
use super::{Plan, Replay, Selection, Summary};
use crate::decision::{FactKind, Outcome};
use crate::ledger::{Ledger, Pile, TransactionMode};
use crate::parallel;
use crate::replay::{AttemptResult, Destination, Notice, PlannedQueues, Run, Stop};
use crate::time::Time;

/// A plan that was made on a read snapshot.
pub struct Rehearsal {
    plan: Plan,
    /// The result that a run would have if the target took everything.
    pub summary: Summary,
}

impl Replay<'_> {
    /// Plans without writing anything. The summary has the resource's status for the first `listed` operations.
    pub fn rehearse(&self, ledger: &mut Ledger, selection: Selection, listed: usize) -> Result<Rehearsal> {
        ledger.transaction(TransactionMode::Read, |ledger| {
            let plan = self.plan(ledger, selection, Storing::Later, None)?;
            let mut summary = Summary::new(ledger, &plan, self)?;
            summary.read_statuses(ledger, &plan, listed)?;
            let paused = if self.unpause { None } else { ledger.paused_until(plan.review.profile.id)? };
            match paused.filter(|until| self.policy.limits.is_too_long(*until, Time::now())) {
                Some(until) if plan.queued().next().is_some() => summary.stop = Some(Stop::Paused(until)),
                _ => summary.suppose_accepted(),
            }
            Ok(Rehearsal { plan, summary })
        })
    }

    /// Plans and sends. `progress` is called with the number of operations queued at the start, and those that have
    /// just changed.
    pub fn run(
        &self,
        ledger: &mut Ledger,
        selection: Selection,
        rehearsed: Option<Rehearsal>,
        progress: &mut dyn FnMut(usize, &[Notice]),
    ) -> Result<Summary> {
        let is_local =
            matches!(self.policy.target.destination, Destination::Local) && !self.policy.asks_system_of_record();
        let (plan, mut summary, queued_in_ledger) =
            ledger.transaction(TransactionMode::to_store(selection.to_store()), |ledger| {
                ledger.announce(&self.policy.target.name, &self.sender)?;
                let (mut plan, mut summary) = self.plan_and_store(ledger, selection, rehearsed)?;
                if is_local {
                    apply_locally(ledger, &mut plan, &mut summary);
                }
                plan.review.save(ledger)?;
                if self.unpause {
                    ledger.unpause(plan.review.profile.id)?;
                }
                let queued_in_ledger = ledger.size_of(plan.review.profile.id, Pile::Queued)?;
                Ok((plan, summary, queued_in_ledger))
            })?;
        let queued = plan.queued().count();
        if !is_local && queued > 0 {
            let (policy, target) = (self.policy, plan.review.profile.id);
            let mut planned = PlannedQueues::default();
            // Commands take their queues from the ledger: they are told what it has on the delivery, and running one
            // takes far longer than reading that.
            if queued == queued_in_ledger && !policy.runs_commands() {
                planned = PlannedQueues::new(plan.queued_with_deliveries(), ledger.rewrites());
            }
            let run =
                Run { policy, target, reach: plan.reach(self.filter), planned, explain_delay: self.explain_delay };
            summary.stop = run.send(ledger, plan.queued(), &mut |notices| {
                progress(queued, &notices);
                for Notice { operation, attempt } in notices {
                    summary.note(operation, attempt.and_then(|attempt| attempt.outcome));
                }
            })?;
            self.wind_up(ledger, &plan, &mut summary)?;
        }
        // The process is about to end, and freeing a large plan piece by piece takes a while.
        std::mem::forget(plan);
        Ok(summary)
    }

    /// Stores the new deliveries. A rehearsed plan is used unless the facts have moved since.
    fn plan_and_store(
        &self,
        ledger: &mut Ledger,
        selection: Selection,
        rehearsed: Option<Rehearsal>,
    ) -> Result<(Plan, Summary)> {
        let Rehearsal { mut plan, mut summary } = match rehearsed {
            Some(current) if current.plan.revision == ledger.revision() => current,
            outdated => {
                let shown = outdated.map(|outdated| outdated.plan.released);
                let plan = self.plan(ledger, selection, Storing::Now, shown.as_ref())?;
                let summary = Summary::new(ledger, &plan, self)?;
                return Ok((plan, summary));
            }
        };
        selection.discard();
        ledger.store_spooled(&mut plan.unstored)?;
        parallel::discard(std::mem::take(&mut plan.unstored));
        summary.forget_rehearsal(&plan);
        Ok((plan, summary))
    }

    /// Withdraws this run's unused releases, and updates the summary with what other runs have done meanwhile.
    fn wind_up(&self, ledger: &mut Ledger, plan: &Plan, summary: &mut Summary) -> Result<()> {
        let open =
            summary.operations.values().filter(|operation| !operation.state().is_done() || operation.standing.queued);
        let open = open.map(|operation| operation.id).collect_vec();
        if open.is_empty() {
            return Ok(());
        }
        ledger.transaction(TransactionMode::Plan, |ledger| {
            let (mut unused, own_run) = (ledger.operations(open.iter().copied())?, Some(ledger.own_run()));
            unused.retain(|operation| {
                operation.standing.is_waiting()
                    && operation.standing.release.is_some_and(|release| release.run == own_run)
            });
            if !unused.is_empty() {
                let mut review = self.policy.review(ledger, plan.review.profile.id, &unused)?;
                for operation in &unused {
                    review.record(operation.delivery, FactKind::Withdraw, None, Time::now());
                }
                review.save(ledger)?;
            }
            summary.refresh(&open, ledger.operations(open.iter().copied())?);
            Ok(())
        })
    }
}

/// For a local target: records each waiting operation as accepted, and sends nothing.
fn apply_locally(ledger: &Ledger, plan: &mut Plan, summary: &mut Summary) {
    let waiting = plan.queued().filter(|operation| operation.standing.is_waiting()).cloned().collect_vec();
    let (applied, now) = (AttemptResult::applied_locally(), Time::now());
    for operation in &waiting {
        plan.review.record(operation.delivery, FactKind::Attempt(operation.key.clone(), ledger.own_run()), None, now);
        plan.review.record(operation.delivery, applied.fact_kind(), Some(applied.detail.as_str().into()), now);
    }
    let applied: foldhash::HashSet<_> = waiting.iter().map(|operation| operation.id).collect();
    for operation in &plan.review.decide().operations {
        let outcome = if applied.contains(&operation.id) { Some(Outcome::Accepted) } else { None };
        summary.note(operation.clone(), outcome);
    }
}
