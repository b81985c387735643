//! The second half of a turn: takes the head of each queue that is due, and claims it or puts it off.

use std::time::Duration;

use anyhow::Result;

use super::{Engine, Notice, Work};
use crate::decision::{FactKind, Lane, Operation, Release};
use crate::ledger::{Ledger, QueueHead, Turn};
use crate::replay::flight::{Claim, Prepared};
use crate::replay::queue::rank;
use crate::replay::waits::RetryWait;
use crate::time::Time;

/// How often a resource that another run is sending for is looked at again.
const POLL: Duration = Duration::from_millis(25);

impl Engine<'_> {
    pub(super) fn claim(&mut self, ledger: &mut Ledger, work: &mut Work) -> Result<()> {
        if self.interrupted || self.queue.due().is_none() {
            return Ok(());
        }
        self.apply_pause(ledger)?;
        let now = self.clock.now();
        // The lanes whose heads are read together, each with its rank.
        let mut round = Vec::new();
        while self.pace.opens_at() <= now && self.pace.stop(now).is_none() {
            let room = self.pace.width().saturating_sub(self.in_flight() + work.claimed.len()).min(self.pace.at_once());
            while round.len() < room
                && let Some((rank, lane)) = self.queue.take(now)
            {
                work.taken.push((rank, lane));
                round.push((rank, lane));
            }
            if round.is_empty() {
                break;
            }
            let turns = self.queue_heads(ledger, round.iter().map(|(_, lane)| *lane))?;
            for ((rank, lane), turn) in std::mem::take(&mut round).into_iter().zip(turns) {
                self.awaits_other_run = matches!(turn, Turn::Busy);
                let has_new_head = match turn {
                    Turn::Next(head) => self.claim_head(ledger, *head, now, work)?,
                    Turn::Passed => true,
                    Turn::Empty if self.reach.rewind(lane) => true,
                    Turn::Busy => {
                        self.reach.rewind(lane);
                        self.queue.defer(lane, rank, now.plus(POLL));
                        false
                    }
                    Turn::Empty => {
                        self.queue.leave(lane);
                        false
                    }
                };
                if has_new_head {
                    round.push((rank, lane));
                }
            }
            self.review(ledger, work)?;
        }
        Ok(())
    }

    /// A turn for each lane, from the plan where that still holds.
    fn queue_heads(&mut self, ledger: &mut Ledger, lanes: impl Iterator<Item = Lane>) -> Result<Vec<Turn>> {
        let (mut planned, mut unplanned) = (Vec::new(), Vec::new());
        for lane in lanes {
            let head = self.planned.take_head(lane, ledger.rewrites());
            let head = head.filter(|head| self.reach.includes(&head.operation));
            if head.is_none() {
                unplanned.push(lane);
            }
            planned.push(head.map(|head| Turn::Next(head.into())));
        }
        let mut read = ledger.queue_heads(self.target, &unplanned, &mut self.reach, self.policy.providers)?.into_iter();
        Ok(planned.into_iter().filter_map(|turn| turn.or_else(|| read.next())).collect())
    }

    /// Claims the head of a lane, or puts it off. Says whether it left the queue instead, so that the lane
    /// has a new head.
    fn claim_head(&mut self, ledger: &mut Ledger, head: QueueHead, now: Time, work: &mut Work) -> Result<bool> {
        let QueueHead { mut operation, delivery, next } = head;
        let (lane, release) = (operation.lane, operation.standing.release);
        if let Some(other) = release.and_then(|release| release.run).filter(|run| *run != work.run) {
            let is_alive = ledger.dead_runs([other].into_iter())?.is_empty();
            if is_alive {
                self.awaits_other_run = true;
                self.queue.defer(lane, rank(&operation), now.plus(POLL));
            } else {
                work.unsettled.push(operation);
            }
            return Ok(!is_alive);
        }
        let wait = self.wait_of(&operation, now);
        if let Some(wait) = wait
            && self.reach.has_yielded(lane)
        {
            if wait.yields {
                self.reach.step_over(&operation);
            } else {
                self.reach.rewind(lane);
            }
            return Ok(true);
        }
        if self.puts_off(&operation, wait.map(|wait| wait.until), now) {
            return Ok(false);
        }
        if release == Some(Release::RETRY) && !self.policy.can_retry() {
            ledger.advance(&mut operation, FactKind::Withdraw, None)?;
            work.notices.push(Notice { operation, attempt: None });
            return Ok(true);
        }
        // A person's release is for this very operation, however old it is.
        if self.policy.is_too_old(&operation, &delivery, Time::now()) && release.is_none_or(|release| release.deduped) {
            ledger.advance(
                &mut operation,
                if release.is_some() { FactKind::Withdraw } else { FactKind::Expired },
                None,
            )?;
            work.notices.push(Notice { operation, attempt: None });
            return Ok(true);
        }
        let mut operations = self.with_its_batch(ledger, operation, &delivery)?;
        if Engine::withdraw_parted(ledger, &mut operations, work)? {
            return Ok(true);
        }
        let request = match self.policy.request(ledger, &delivery, &operations, Time::now())? {
            Ok(request) => request,
            Err(obstacle) => {
                for operation in operations {
                    let unsendable = FactKind::Unsendable(obstacle.reason);
                    ledger.record(self.target, operation.delivery, unsendable, obstacle.detail.clone())?;
                    work.unsettled.push(operation);
                }
                return Ok(true);
            }
        };
        for operation in &operations {
            // A person's release is for one attempt.
            if operation.standing.release.is_some_and(|release| !release.deduped) {
                self.budgets.insert(operation.delivery, 1);
            }
        }
        ledger.claim(&mut operations, work.run)?;
        // It overtakes failing operations of its lane. They are decided again now, so that none turns the
        // resource back even if this run dies.
        if self.reach.has_yielded(lane) {
            work.unsettled.extend(operations.iter().cloned());
        }
        self.queue.start_flight(lane, next.map(|next| next.0));
        self.pace.start(now);
        let (run, rewrites, was_released) = (work.run, ledger.rewrites(), release.is_some());
        let claim = Claim { provider: delivery.provider, operations, run, rewrites, was_released };
        work.claimed.push(Prepared { claim, delivery, request });
        Ok(false)
    }

    /// Leaves uncertain the retries that the target could not dedupe, and says whether there were any.
    fn withdraw_parted(ledger: &mut Ledger, operations: &mut [Operation], work: &mut Work) -> Result<bool> {
        if !operations.iter().any(|operation| operation.standing.relies_on_dedupe()) {
            return Ok(false);
        }
        let (parted, mut found_any) = (ledger.parted(operations)?, false);
        for operation in operations.iter_mut().filter(|operation| parted.contains(&operation.id)) {
            if operation.standing.relies_on_dedupe() {
                let why = "only a part of its request could go again, under another Idempotency-Key";
                ledger.advance(operation, FactKind::Withdraw, Some(why.into()))?;
                work.notices.push(Notice { operation: operation.clone(), attempt: None });
                found_any = true;
            }
        }
        Ok(found_any)
    }

    /// `None` for an operation that is due.
    fn wait_of(&mut self, operation: &Operation, now: Time) -> Option<RetryWait> {
        let is_hastened = self.hastened.remove(&operation.lane);
        let stored = operation.not_before?;
        let wait = self.waits.of(operation).unwrap_or_else(|| {
            let until =
                if stored > Time::now() { self.clock.adopt(stored, self.policy.limits.longest_wait()) } else { now };
            self.waits.begin(operation, until, false)
        });
        if wait.until > now && !is_hastened { Some(wait) } else { None }
    }

    /// Whether an operation has to wait, or to be left for another run.
    fn puts_off(&mut self, operation: &Operation, wait: Option<Time>, now: Time) -> bool {
        let (lane, limits) = (operation.lane, self.policy.limits);
        let too_long = wait.filter(|until| limits.is_too_long(*until, now));
        if self.budgets.get(&operation.delivery) == Some(&0) || too_long.is_some() {
            self.abandoned_until = self.abandoned_until.max(too_long);
            self.abandoned.insert(lane);
            self.queue.leave(lane);
            return true;
        }
        if let Some(until) = wait {
            self.queue.defer(lane, rank(operation), until);
        }
        wait.is_some()
    }
}
