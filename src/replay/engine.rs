//! Claims operations, starts their attempts, and records the results.
//!
//! Each turn is one transaction: it stores the results that have come in, and claims as many
//! operations as there is room for. Only when that is on disk do the new attempts start. Many
//! attempts thus share one sync, and none is ever made unrecorded.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use tokio::runtime::Handle;

use super::pace::{self, Pace, Stop};
use super::queue::{Queue, rank};
use super::{Attempt, Destination, Policy, Shell, command};
use crate::delivery::Request;
use crate::identity::Fingerprint;
use crate::ledger::{Access, Event, Front, Lane, Ledger, Operation, Outcome, Reach, RunId, State, TargetId, Turn};
use crate::time::Time;

/// How often a resource that another run is sending for is looked at again.
const POLL: Duration = Duration::from_millis(25);

pub struct Finished {
    operation: Operation,
    run: RunId,
    attempt: Attempt,
}

/// An operation changed, and the change is on disk.
pub struct Notice {
    pub operation: Operation,
    /// `None` where it was held, ignored or recovered instead of being sent.
    pub attempt: Option<Attempt>,
}

struct Claimed {
    operation: Operation,
    delivery: Fingerprint,
    request: Request,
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
    /// Attempts left in this run, for operations that have failed in it.
    budgets: HashMap<i64, u32>,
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
        let (reach, queue, results, budgets, abandoned) = Default::default();
        let (report, pace) = (Arc::new(report), Pace::new(policy.limits));
        Engine {
            policy,
            target,
            runtime,
            report,
            reach,
            queue,
            pace,
            open: 0,
            results,
            budgets,
            abandoned,
            paused_until: None,
            interrupted: false,
        }
    }

    pub fn add(&mut self, lane: Lane, operation: i64) {
        if !self.abandoned.contains(&lane) {
            self.queue.add(lane, operation);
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
        let waiting = self.paused_until.map(Stop::Paused);
        self.interrupted
            .then_some(Stop::Interrupted)
            .or(self.pace.stop(Time::now()))
            .or(waiting.filter(|_| self.queue.due().is_none()))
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
        let has_room =
            self.in_flight() < self.pace.width() && !self.interrupted && self.pace.stop(Time::now()).is_none();
        self.queue.due().filter(|_| has_room).map(|due| due.max(self.pace.opens_at()))
    }

    /// `admit` may add operations in the same transaction, and returns those to send. If the turn
    /// fails, no attempt starts, and the results are kept for the next.
    pub fn turn(
        &mut self,
        ledger: &mut Ledger,
        access: Access,
        admit: impl FnOnce(&mut Ledger) -> Result<Vec<(Lane, i64)>>,
    ) -> Result<Vec<Notice>> {
        let (mut notices, mut claimed, mut taken) = (Vec::new(), Vec::new(), Vec::new());
        let access = if ledger.run().is_none() { Access::Plan } else { access };
        let done = ledger.transaction(access, |ledger| {
            let run = ledger.start_run()?;
            admit(ledger)?.into_iter().for_each(|(lane, operation)| self.add(lane, operation));
            for at in 0..self.results.len() {
                notices.extend(self.settle(ledger, at, run)?);
            }
            self.claim(ledger, run, &mut claimed, &mut taken, &mut notices).map(|()| run)
        });
        let run = done.inspect_err(|_| {
            for (operation, lane) in taken {
                self.queue.leave(lane);
                self.queue.add(lane, operation);
            }
        })?;
        self.open = self.open + claimed.len() - self.results.len();
        self.results.clear();
        claimed.into_iter().for_each(|claimed| self.start(ledger, claimed, run));
        Ok(notices)
    }

    fn settle(&mut self, ledger: &mut Ledger, at: usize, run: RunId) -> Result<Option<Notice>> {
        let finished = &self.results[at];
        let (mut operation, attempt, limits) =
            (finished.operation.clone(), finished.attempt.clone(), self.policy.limits);
        let lane = operation.entry.lane;
        self.queue.land(lane);
        // Its run lost the ledger, so it is uncertain by now, and no longer ours to settle.
        if finished.run != run {
            self.queue.add(lane, rank(&operation));
            return Ok(None);
        }
        let now = Time::now();
        let again = match attempt.outcome {
            Some(Outcome::Retryable) => !operation.standing.taken || self.policy.idempotent,
            Some(Outcome::Uncertain) => self.policy.idempotent,
            _ => false,
        };
        let mut left = 0;
        if again {
            let budget = self.budgets.entry(operation.id).or_insert(limits.max_attempts);
            *budget = budget.saturating_sub(u32::from(!limits.persistent));
            left = *budget;
        }
        if left == 0 && !again || limits.persistent {
            self.budgets.remove(&operation.id);
        }
        let tried = if limits.persistent { operation.attempts } else { limits.max_attempts - left };
        let backoff = (left > 0).then(|| pace::backoff(tried, fastrand::f64()));
        operation.not_before = attempt.retry_after.max(backoff).map(|wait| now.plus(wait));
        if let Some(wait) = attempt.retry_after {
            ledger.pause(self.target, now.plus(wait))?;
        }
        operation.external_id = attempt.external_id.clone().or(operation.external_id);
        ledger.settle(&mut operation, lane, attempt.outcome.map_or(Event::Decline, Event::Finish), &attempt.detail)?;
        if left > 0 && operation.state() == State::Uncertain {
            ledger.apply(&mut operation, Event::Release(run), Some("--idempotent-target"))?;
        }
        if operation.standing.is_queued() {
            self.queue.add(lane, rank(&operation));
        }
        Ok(Some(Notice { operation, attempt: Some(attempt) }))
    }

    fn claim(
        &mut self,
        ledger: &mut Ledger,
        run: RunId,
        claimed: &mut Vec<Claimed>,
        taken: &mut Vec<(i64, Lane)>,
        notices: &mut Vec<Notice>,
    ) -> Result<()> {
        if self.interrupted || self.queue.due().is_none() {
            return Ok(());
        }
        self.pace.paused_until = self.pace.paused_until.max(ledger.paused_until(self.target)?.unwrap_or_default());
        let (now, mut round) = (Time::now(), Vec::<(i64, Lane)>::new());
        while self.pace.opens_at() <= now && self.pace.stop(now).is_none() {
            let room = self.pace.width().saturating_sub(self.in_flight() + claimed.len()).min(self.pace.at_once());
            while round.len() < room
                && let Some((first, lane)) = self.queue.take(now)
            {
                taken.push((first, lane));
                // After a turn that failed, the queue can hold a lane twice.
                round.extend(round.iter().all(|(_, other)| *other != lane).then_some((first, lane)));
            }
            if round.is_empty() {
                break;
            }
            let lanes = round.iter().map(|(_, lane)| *lane).collect_vec();
            let turns =
                ledger.fronts(self.target, &lanes, &mut self.reach, self.policy.idempotent, self.policy.providers)?;
            for ((first, lane), turn) in std::mem::take(&mut round).into_iter().zip(turns) {
                match turn {
                    Turn::Empty => self.queue.leave(lane),
                    Turn::Busy => self.queue.defer(lane, first, now.plus(POLL)),
                    Turn::Again => round.push((first, lane)),
                    Turn::Next(front) if self.puts_off(&front.operation, now) => {}
                    Turn::Next(mut front) => match self.policy.ready(ledger, &mut front, now)? {
                        Some(request) => claimed.push(self.claim_one(ledger, *front, request, run, now)?),
                        None => {
                            notices.push(Notice { operation: front.operation, attempt: None });
                            round.push((first, lane));
                        }
                    },
                }
            }
        }
        Ok(())
    }

    /// Whether an operation has to wait, or to be left for another run.
    fn puts_off(&mut self, operation: &Operation, now: Time) -> bool {
        let (lane, limits) = (operation.entry.lane, self.policy.limits);
        let wait = operation.not_before.filter(|until| *until > now);
        let too_long = wait.filter(|until| limits.is_too_long(*until, now));
        if self.budgets.get(&operation.id) == Some(&0) || too_long.is_some() {
            self.paused_until = self.paused_until.max(too_long);
            self.abandoned.insert(lane);
            self.queue.leave(lane);
            return true;
        }
        wait.inspect(|until| self.queue.defer(lane, rank(operation), *until)).is_some()
    }

    fn claim_one(
        &mut self,
        ledger: &mut Ledger,
        front: Front,
        request: Request,
        run: RunId,
        now: Time,
    ) -> Result<Claimed> {
        let Front { mut operation, delivery, next, .. } = front;
        // A person's release is for one attempt.
        if operation.standing.released_by.is_some()
            && !(self.policy.idempotent && operation.state() == State::Uncertain)
        {
            self.budgets.insert(operation.id, 1);
        }
        ledger.claim(&mut operation, run)?;
        self.queue.fly(operation.entry.lane, next);
        self.pace.start(now);
        Ok(Claimed { operation, delivery, request })
    }

    fn start(&self, ledger: &Ledger, Claimed { operation, delivery, request }: Claimed, run: RunId) {
        let (destination, report) = (self.policy.target.destination.clone(), self.report.clone());
        let lock = matches!(destination, Destination::Command(_)).then(|| ledger.command_lock(&operation));
        let system_of_record =
            self.policy.lifecycle.filter(|_| operation.entry.status.is_some()).and_then(|lifecycle| {
                Some((
                    lifecycle.clone(),
                    Shell { command: lifecycle.current.as_deref()?.into(), timeout: self.policy.timeout },
                ))
            });
        self.runtime.spawn(async move {
            let variables = || command::variables(&operation, &delivery);
            let refusal = match (&system_of_record, &operation.entry.status) {
                (Some((lifecycle, shell)), Some(status)) => match shell.ask(&variables(), request.body.clone()).await {
                    Ok(current) if current.is_empty() => Some(Attempt::new(
                        Outcome::Retryable,
                        "not sent, since the lifecycle's current command printed no status",
                    )),
                    Ok(current) if lifecycle.allows(&current, status) => None,
                    Ok(current) => Some(Attempt {
                        outcome: None,
                        ..Attempt::new(Outcome::Terminal, format!("{current} to {status}"))
                    }),
                    Err(why) => Some(Attempt::new(
                        Outcome::Retryable,
                        format!("not sent, since the lifecycle's current command failed: {why}"),
                    )),
                },
                _ => None,
            };
            let attempt = match (refusal, destination) {
                (Some(refusal), _) => refusal,
                (None, Destination::Http(endpoint)) => endpoint.send(request).await,
                (None, Destination::Command(shell)) => {
                    shell.apply(&variables(), request.body, &lock.expect("the target is a command")).await
                }
                (None, Destination::Local) => Attempt::new(Outcome::Accepted, "applied to the ledger"),
            };
            report(Finished { operation, run, attempt });
        });
    }
}
