//! Claims operations, starts their attempts, and records the results.
//!
//! Each turn is one transaction: it stores the results that have come in, and claims as many
//! operations as there is room for. Only when that is on disk do the new attempts start. Many
//! attempts thus share one sync, and none is ever made unrecorded.
//!
//! The engine decides nothing. It takes the front of each queue from the ledger's cache, and has the
//! decision made again wherever a result may bear on another operation.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use tokio::runtime::Handle;

use super::flight::{Claimed, Finished, Operations};
use super::pace::{self, Pace, Stop};
use super::queue::{Queue, rank};
use super::{Attempt, Policy};
use crate::decision::{DeliveryId, Event, Lane, Operation, Outcome, Release, RunId, State, TargetId};
use crate::ledger::{Access, Front, Ledger, Reach, Review, Turn};
use crate::time::Time;

/// How often a resource that another run is sending for is looked at again.
const POLL: Duration = Duration::from_millis(25);

/// An operation changed, and the change is on disk.
pub struct Notice {
    pub operation: Operation,
    /// `None` where it changed without being sent.
    pub attempt: Option<Attempt>,
}

/// What one turn has done so far.
struct Work {
    run: RunId,
    notices: Vec<Notice>,
    claimed: Vec<Claimed>,
    /// The lanes that it took from the queue, each with its rank.
    taken: Vec<(i64, Lane)>,
    /// The operations whose groups must be decided again.
    unsettled: Vec<Operation>,
}

pub struct Engine<'a> {
    policy: Policy<'a>,
    target: TargetId,
    runtime: Handle,
    report: Arc<dyn Fn(Finished) + Send + Sync>,
    pub reach: Reach,
    queue: Queue,
    pace: Pace,
    /// In flight, or back but not yet recorded.
    open: usize,
    results: Vec<Finished>,
    /// Attempts left in this run, for deliveries that have failed in it.
    budgets: HashMap<DeliveryId, u32>,
    /// Lanes that this run has given up on.
    abandoned: HashSet<Lane>,
    paused_until: Option<Time>,
    interrupted: bool,
}

impl<'a> Engine<'a> {
    /// `report` gets each result, on any thread, and must hand it to [`Engine::receive`].
    pub fn new(
        policy: Policy<'a>,
        target: TargetId,
        runtime: Handle,
        report: impl Fn(Finished) + Send + Sync + 'static,
    ) -> Engine<'a> {
        Engine {
            policy,
            target,
            runtime,
            report: Arc::new(report),
            reach: Reach::default(),
            queue: Queue::default(),
            pace: Pace::new(policy.limits),
            open: 0,
            results: Vec::new(),
            budgets: HashMap::default(),
            abandoned: HashSet::default(),
            paused_until: None,
            interrupted: false,
        }
    }

    /// Has the engine look at a lane. Lanes of lower rank go first.
    pub fn add(&mut self, lane: Lane, rank: i64) {
        if !self.abandoned.contains(&lane) {
            self.queue.add(lane, rank);
        }
    }

    pub fn enqueue(&mut self, operation: &Operation) {
        if operation.standing.queued && self.reach.includes(operation) {
            self.add(operation.lane, rank(operation));
        }
    }

    pub fn receive(&mut self, finished: Finished) {
        if let Some(outcome) = finished.attempt.outcome {
            self.pace.record(outcome, Time::now());
        }
        self.results.push(finished);
    }

    /// Nothing more is claimed. What is in flight finishes.
    pub fn interrupt(&mut self) {
        self.interrupted = true;
    }

    pub fn stop(&self) -> Option<Stop> {
        if self.interrupted {
            return Some(Stop::Interrupted);
        }
        let waiting = if self.queue.due().is_none() { self.paused_until } else { None };
        self.pace.stop(Time::now()).or(waiting.map(Stop::Paused))
    }

    pub fn is_down(&self) -> bool {
        self.pace.is_down()
    }

    pub fn in_flight(&self) -> usize {
        self.open - self.results.len()
    }

    pub fn has_results(&self) -> bool {
        !self.results.is_empty()
    }

    /// When another turn could claim something, if no result comes first.
    pub fn due(&self) -> Option<Time> {
        if self.in_flight() >= self.pace.width() || self.interrupted || self.pace.stop(Time::now()).is_some() {
            return None;
        }
        self.queue.due().map(|due| due.max(self.pace.opens_at()))
    }

    /// `admit` may add operations in the same transaction, and returns them. If the turn fails, no
    /// attempt starts, and the results are kept for the next.
    pub fn turn(
        &mut self,
        ledger: &mut Ledger,
        access: Access,
        admit: impl FnOnce(&mut Ledger) -> Result<Vec<Operation>>,
    ) -> Result<Vec<Notice>> {
        let (notices, claimed, taken, unsettled) = Default::default();
        let mut work = Work { run: ledger.own_run(), notices, claimed, taken, unsettled };
        let results = std::mem::take(&mut self.results);
        let done = ledger.transaction(access, |ledger| {
            ledger.start_run()?;
            self.settle(ledger, &results, &mut work)?;
            admit(ledger)?.iter().for_each(|operation| self.enqueue(operation));
            self.claim(ledger, self.open - results.len(), &mut work)
        });
        if let Err(error) = done {
            self.results = results;
            for (rank, lane) in work.taken {
                self.queue.leave(lane);
                self.queue.add(lane, rank);
            }
            return Err(error);
        }
        self.open = self.open + work.claimed.len() - results.len();
        for claimed in work.claimed {
            let (flight, report) = (claimed.start(ledger, self.policy), self.report.clone());
            self.runtime.spawn(async move { report(flight.await) });
        }
        Ok(work.notices)
    }

    fn settle(&mut self, ledger: &mut Ledger, results: &[Finished], work: &mut Work) -> Result<()> {
        let is_rewritten = |finished: &&Finished| finished.rewrites != ledger.rewrites();
        let rewritten = results.iter().filter(is_rewritten).flat_map(|finished| &finished.operations);
        let ids = rewritten.map(|operation| operation.id).collect_vec();
        let current = ledger.operations(ids.into_iter())?.into_iter().map(|operation| (operation.id, operation));
        let (mut current, rewrites) = (current.collect::<HashMap<_, _>>(), ledger.rewrites());
        for finished in results {
            let lane = finished.operations[0].lane;
            self.queue.land(lane);
            // Its run lost the ledger, so it is uncertain by now, and no longer ours to settle.
            if finished.run != work.run {
                self.queue.add(lane, rank(&finished.operations[0]));
                continue;
            }
            let (attempt, now) = (&finished.attempt, Time::now());
            if let Some(wait) = attempt.retry_after {
                ledger.pause(self.target, now.plus(wait))?;
            }
            for claimed in &finished.operations {
                let cached =
                    if finished.rewrites == rewrites { Some(claimed.clone()) } else { current.remove(&claimed.id) };
                match cached.filter(|cached| cached.delivery == claimed.delivery) {
                    Some(operation) => self.settle_one(ledger, operation, finished, now, work)?,
                    None => {
                        ledger.record(
                            self.target,
                            claimed.delivery,
                            attempt.event(),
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
        let backoff = self.backoff(&operation, attempt.outcome);
        operation.not_before = attempt.retry_after.max(backoff).map(|wait| now.plus(wait));
        ledger.advance(&mut operation, attempt.event(), Some(attempt.detail.as_str().into()))?;
        let is_retried = backoff.is_some() && operation.state() == State::Uncertain;
        if is_retried {
            let release = Release { run: Some(work.run), deduped: true, ..Release::default() };
            ledger.advance(&mut operation, Event::Release(release), Some("--idempotent-target".into()))?;
        }
        // A queue's front was taken for sent when the others were decided, so its success changes none of
        // them. Nor does its failure, unless it went by a person's word or they were decided meanwhile.
        let has_failed = !operation.state().is_done();
        let is_out_of_turn = self.reach.has_passed(operation.lane) || operation.delivery.element > 0;
        if (has_failed && (was_awaited || finished.was_released))
            || is_out_of_turn
            || self.policy.asks_system_of_record()
        {
            work.unsettled.push(operation.clone());
        }
        self.enqueue(&operation);
        work.notices.push(Notice { operation, attempt: Some(attempt.clone()) });
        Ok(())
    }

    /// How long to wait before the next attempt, if this run is to make one.
    fn backoff(&mut self, operation: &Operation, outcome: Option<Outcome>) -> Option<Duration> {
        let limits = self.policy.limits;
        let may_repeat = match outcome {
            Some(Outcome::Retryable) => operation.standing.taken.is_none() || self.policy.idempotent,
            Some(Outcome::Uncertain) => self.policy.idempotent,
            _ => false,
        };
        if !may_repeat || limits.persistent {
            self.budgets.remove(&operation.delivery);
            return may_repeat.then(|| pace::backoff(operation.standing.attempts, fastrand::f64()));
        }
        let left = self.budgets.entry(operation.delivery).or_insert(limits.max_attempts);
        *left = left.saturating_sub(1);
        (*left > 0).then(|| pace::backoff(limits.max_attempts - *left, fastrand::f64()))
    }

    /// Decides again the groups of the unsettled operations.
    fn review(&mut self, ledger: &mut Ledger, work: &mut Work) -> Result<()> {
        if work.unsettled.is_empty() {
            return Ok(());
        }
        let mut profile = ledger.profile_of(self.target)?;
        profile.heeds_answers = self.policy.heeds_answers;
        let mut review =
            Review::of_operations(ledger, profile, self.policy.providers, &std::mem::take(&mut work.unsettled))?;
        review.bury_dead_runs(ledger)?;
        for changed in review.save(ledger)? {
            let operation = review.conclusions.operations[changed].clone();
            self.enqueue(&operation);
            work.notices.push(Notice { operation, attempt: None });
        }
        Ok(())
    }

    fn claim(&mut self, ledger: &mut Ledger, in_flight: usize, work: &mut Work) -> Result<()> {
        if self.interrupted || self.queue.due().is_none() {
            return Ok(());
        }
        self.pace.paused_until = self.pace.paused_until.max(ledger.paused_until(self.target)?.unwrap_or_default());
        let (now, mut round) = (Time::now(), Vec::<(i64, Lane)>::new());
        while self.pace.opens_at() <= now && self.pace.stop(now).is_none() {
            let room = self.pace.width().saturating_sub(in_flight + work.claimed.len()).min(self.pace.at_once());
            while round.len() < room
                && let Some((rank, lane)) = self.queue.take(now)
            {
                work.taken.push((rank, lane));
                // After a turn that failed, the queue can hold a lane twice.
                if round.iter().all(|(_, other)| *other != lane) {
                    round.push((rank, lane));
                }
            }
            if round.is_empty() {
                break;
            }
            let lanes = round.iter().map(|(_, lane)| *lane).collect_vec();
            let turns = ledger.fronts(self.target, &lanes, &mut self.reach, self.policy.providers)?;
            for ((rank, lane), turn) in std::mem::take(&mut round).into_iter().zip(turns) {
                let again = match turn {
                    Turn::Next(front) => self.take_turn(ledger, *front, now, work)?,
                    Turn::Passed => true,
                    Turn::Busy => {
                        self.queue.defer(lane, rank, now.plus(POLL));
                        false
                    }
                    Turn::Empty => {
                        self.queue.leave(lane);
                        false
                    }
                };
                if again {
                    round.push((rank, lane));
                }
            }
            self.review(ledger, work)?;
        }
        Ok(())
    }

    /// Claims the front of a lane, or puts it off. Says whether it left the queue instead, so that the lane
    /// has a new front.
    fn take_turn(&mut self, ledger: &mut Ledger, front: Front, now: Time, work: &mut Work) -> Result<bool> {
        let Front { mut operation, delivery, next } = front;
        let (lane, release) = (operation.lane, operation.standing.release);
        if let Some(other) = release.and_then(|release| release.run).filter(|run| *run != work.run) {
            let is_alive = ledger.dead_runs([other].into_iter())?.is_empty();
            if is_alive {
                self.queue.defer(lane, rank(&operation), now.plus(POLL));
            } else {
                work.unsettled.push(operation);
            }
            return Ok(!is_alive);
        }
        if self.puts_off(&operation, now) {
            return Ok(false);
        }
        // A person's release is for this very operation, however old it is.
        if self.policy.is_too_old(&operation, &delivery, now) && release.is_none_or(|release| release.deduped) {
            ledger.advance(&mut operation, if release.is_some() { Event::Withdraw } else { Event::Expired }, None)?;
            work.notices.push(Notice { operation, attempt: None });
            return Ok(true);
        }
        let mut operations = self.with_its_batch(ledger, operation)?;
        let request = match self.policy.request(ledger, &delivery, &operations, now)? {
            Ok(request) => request,
            Err(obstacle) => {
                for operation in operations {
                    let unsendable = Event::Unsendable(obstacle.reason);
                    ledger.record(self.target, operation.delivery, unsendable, obstacle.detail.clone())?;
                    work.unsettled.push(operation);
                }
                return Ok(true);
            }
        };
        for operation in &mut operations {
            // A person's release is for one attempt.
            if operation.standing.release.is_some_and(|release| !release.deduped) {
                self.budgets.insert(operation.delivery, 1);
            }
            ledger.advance(operation, Event::Attempt(operation.key.clone(), work.run), None)?;
        }
        self.queue.fly(lane, next.map(|next| next.0));
        self.pace.start(now);
        let (run, rewrites, was_released) = (work.run, ledger.rewrites(), release.is_some());
        work.claimed.push(Claimed { operations, delivery, request, run, rewrites, was_released });
        Ok(false)
    }

    /// The operations that go in one request with this one. The system of record is asked about each alone.
    fn with_its_batch(&self, ledger: &mut Ledger, front: Operation) -> Result<Operations> {
        if front.delivery.element == 0 || (self.policy.asks_system_of_record() && front.status.is_some()) {
            return Ok([front].into());
        }
        let own_run = ledger.own_run();
        let is_ours = |other: &Operation| {
            let run = other.standing.release.and_then(|release| release.run);
            other.standing.is_waiting() && self.reach.includes(other) && run.is_none_or(|run| run == own_run)
        };
        let mut batch: Operations = ledger.batch_of(&front)?.into();
        // What the target may have had goes with the same elements as before, and so under the same key.
        let company = |operation: &Operation| operation.standing.taken.map(|_| operation.standing.attempts);
        batch.retain(|other| is_ours(other) && other.lane == front.lane && company(other) == company(&front));
        Ok(batch)
    }

    /// Whether an operation has to wait, or to be left for another run.
    fn puts_off(&mut self, operation: &Operation, now: Time) -> bool {
        let (lane, limits) = (operation.lane, self.policy.limits);
        let wait = operation.not_before.filter(|until| *until > now);
        let too_long = wait.filter(|until| limits.is_too_long(*until, now));
        if self.budgets.get(&operation.delivery) == Some(&0) || too_long.is_some() {
            self.paused_until = self.paused_until.max(too_long);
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
