//! The first half of a turn: records the results that have come in, and says what is to be tried again.

use std::time::Duration;

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;

use super::{Engine, Notice, Work};
use crate::decision::{FactKind, Operation, Outcome, Release, State};
use crate::ledger::Ledger;
use crate::replay::flight::Finished;
use crate::replay::queue::rank;
use crate::replay::{pace, retry};
use crate::time::Time;

/// After so many attempts an operation counts as needing a person, although its retries go on.
const FAILING: u32 = 5;

impl Engine<'_> {
    pub(super) fn settle(&mut self, ledger: &mut Ledger, results: &[Finished], work: &mut Work) -> Result<()> {
        let is_rewritten = |finished: &&Finished| finished.claim.rewrites != ledger.rewrites();
        let rewritten = results.iter().filter(is_rewritten).flat_map(|finished| &finished.claim.operations);
        let ids = rewritten.map(|operation| operation.id).collect_vec();
        let current = ledger.operations(ids.into_iter())?.into_iter().map(|operation| (operation.id, operation));
        let mut current: HashMap<_, _> = current.collect();
        let rewrites = ledger.rewrites();
        for finished in results {
            let lane = finished.claim.operations[0].lane;
            self.queue.end_flight(lane);
            // It overtook failing operations of its lane, and those still have to be retried.
            if self.reach.has_yielded(lane) {
                self.queue.add(lane, rank(&finished.claim.operations[0]));
            }
            // Its run lost the ledger, so it is uncertain by now, and no longer ours to settle.
            if finished.claim.run != work.run {
                self.queue.add(lane, rank(&finished.claim.operations[0]));
                continue;
            }
            let (attempt, now) = (&finished.attempt, Time::now());
            if let Some(wait) = attempt.retry_after {
                ledger.pause(self.target, now.plus(wait))?;
                self.pause_read_at = None;
                self.pace.paused_until = self.pace.paused_until.max(self.clock.now().plus(wait));
            }
            for claimed in &finished.claim.operations {
                let cached = if finished.claim.rewrites == rewrites {
                    Some(claimed.clone())
                } else {
                    current.remove(&claimed.id)
                };
                match cached.filter(|cached| cached.delivery == claimed.delivery) {
                    Some(operation) => self.settle_one(ledger, operation, finished, now, work)?,
                    None => {
                        ledger.record(
                            self.target,
                            claimed.delivery,
                            attempt.fact_kind(),
                            Some(attempt.detail.as_str().into()),
                        )?;
                        work.unsettled.push(claimed.clone());
                        work.notices.push(Notice { operation: claimed.clone(), attempt: Some(attempt.clone()) });
                    }
                }
            }
        }
        self.review(ledger, work)
    }

    fn settle_one(
        &mut self,
        ledger: &mut Ledger,
        mut operation: Operation,
        finished: &Finished,
        now: Time,
        work: &mut Work,
    ) -> Result<()> {
        let (attempt, was_awaited) = (&finished.attempt, operation.awaited);
        let has_failed = attempt.outcome.is_some_and(|outcome| outcome < Outcome::Accepted);
        let is_owed = has_failed && self.policy.owes_retry(ledger, &operation, finished.claim.provider)?;
        let is_refused = attempt.outcome == Some(Outcome::Terminal);
        // To a provider that retries, no refusal is final.
        let kind = if is_owed && is_refused { FactKind::Result(Outcome::Retryable, None) } else { attempt.fact_kind() };
        let backoff = self.backoff(&operation, attempt.outcome, is_owed);
        let wait = attempt.retry_after.max(backoff);
        operation.not_before = wait.map(|wait| now.plus(wait));
        ledger.advance(&mut operation, kind, Some(attempt.detail.as_str().into()))?;
        let is_retried = (is_owed || backoff.is_some()) && operation.state() == State::Uncertain;
        if is_retried {
            let deduped = Release { run: Some(work.run), deduped: true, ..Release::default() };
            let (release, why) = if is_owed { (Release::RETRY, retry::NOTE) } else { (deduped, "--idempotent-target") };
            ledger.advance(&mut operation, FactKind::Release(release), Some(why.into()))?;
        }
        self.start_waiting(&operation, wait, is_refused);
        // Deciding a resource again is costly, and mostly changes nothing: the rest of a queue was decided
        // as though its head would succeed. A failure matters if the rest was decided while this attempt was
        // in flight, or if a release is involved. So does any result out of the queue's order.
        let is_unfinished = !operation.state().is_done();
        let is_out_of_turn = self.reach.has_passed(operation.lane) || finished.claim.operations.len() > 1;
        if (is_unfinished && (was_awaited || finished.claim.was_released || is_retried))
            || is_out_of_turn
            || self.policy.asks_system_of_record()
        {
            work.unsettled.push(operation.clone());
        }
        self.planned.settled(&operation);
        self.enqueue(&operation);
        work.notices.push(Notice { operation, attempt: Some(attempt.clone()) });
        Ok(())
    }

    /// An operation that the target refuses, or that alone keeps failing, must not hold up its resource for
    /// days. The later ones go ahead only just after it has failed, or one could overtake it as an outage ends.
    fn start_waiting(&mut self, operation: &Operation, wait: Option<Duration>, is_refused: bool) {
        let wait = match wait {
            Some(wait) if operation.standing.queued => wait,
            _ => return self.waits.end(operation),
        };
        let fails_alone = operation.standing.attempts >= FAILING && self.waits.is_singled_out(operation);
        let yields = self.policy.limits.persistent && (is_refused || fails_alone);
        self.waits.begin(operation, self.clock.now().plus(wait), yields);
        if yields {
            self.reach.step_over(operation);
        }
    }

    /// How long to wait before the next attempt, if this run is to make one.
    fn backoff(&mut self, operation: &Operation, outcome: Option<Outcome>, is_owed: bool) -> Option<Duration> {
        let limits = self.policy.limits;
        let may_repeat = match outcome {
            _ if is_owed => true,
            Some(Outcome::Retryable) => operation.standing.taken.is_none() || self.policy.idempotent,
            Some(Outcome::Uncertain) => self.policy.idempotent,
            _ => false,
        };
        if !may_repeat || limits.persistent {
            self.budgets.remove(&operation.delivery);
            let attempt = operation.standing.attempts + 1;
            return if may_repeat { Some(pace::backoff(attempt, fastrand::f64())) } else { None };
        }
        let left = self.budgets.entry(operation.delivery).or_insert(limits.max_attempts);
        *left = left.saturating_sub(1);
        if *left > 0 { Some(pace::backoff(limits.max_attempts - *left, fastrand::f64())) } else { None }
    }
}
