//! Claims operations, starts their attempts, and records the results.
//!
//! Each turn is one transaction: it stores the results that have come in, and claims as many
//! operations as there is room for. Only when that is on disk do the new attempts start. Many
//! attempts thus share one sync, and none is ever made unrecorded.
//!
//! The engine decides nothing. It takes the head of each queue from the ledger's cache, and has the
//! decision made again wherever a result may bear on another operation.

mod batch;
mod claim;
mod settle;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use tokio::runtime::Handle;

use super::circuit::{self, Sign};
use super::clock::{self, Clock};
use super::flight::{Claim, Finished, Prepared, TaskReport, Ticket};
use super::pace::{Pace, Stop};
use super::planned::PlannedQueues;
use super::queue::{Queue, rank};
use super::waits::Waits;
use super::{AttemptResult, Destination, Policy};
use crate::decision::{DeliveryId, Lane, Operation, Outcome, RunId, TargetId};
use crate::ledger::{Ledger, Reach, TransactionMode};
use crate::time::Time;

/// An operation changed, and the change is on disk.
pub struct Notice {
    pub operation: Operation,
    /// `None` where it changed without being sent.
    pub attempt: Option<AttemptResult>,
}

/// What one turn has done so far.
struct Work {
    run: RunId,
    notices: Vec<Notice>,
    claimed: Vec<Prepared>,
    /// The lanes that it took from the queue, each with its rank.
    taken: Vec<(i64, Lane)>,
    /// The operations whose groups must be decided again.
    unsettled: Vec<Operation>,
}

pub struct Engine<'a> {
    policy: Policy<'a>,
    target: TargetId,
    runtime: Handle,
    report: Arc<dyn Fn(TaskReport) + Send + Sync>,
    pub reach: Reach,
    pub planned: PlannedQueues<'a>,
    queue: Queue,
    /// The queue takes no new lanes for now. Whoever sets this must find them in the ledger later.
    pub is_full: bool,
    /// Every wait is on this clock.
    clock: Clock,
    pace: Pace,
    waits: Waits,
    /// Lanes whose head is to be tried now, although its wait is not over.
    hastened: HashSet<Lane>,
    /// The end of the target's Retry-After, as the ledger last had it.
    stored_pause: Option<Time>,
    /// [`Ledger::foreign_writes`] when that was read. `None` once this run has changed it.
    pause_read_at: Option<u64>,
    has_last_failed: bool,
    in_flight: HashMap<Ticket, Claim>,
    last_ticket: Ticket,
    /// Back, but not yet recorded.
    results: Vec<Finished>,
    /// Attempts left in this run, for deliveries that have failed in it.
    budgets: HashMap<DeliveryId, u32>,
    /// Lanes that this run has given up on.
    abandoned: HashSet<Lane>,
    /// The latest end of a wait that was too long for this run, so that its lane was given up on.
    abandoned_until: Option<Time>,
    interrupted: bool,
    /// The last lane that was looked at is one that another run is sending for.
    pub awaits_other_run: bool,
}

impl<'a> Engine<'a> {
    /// `report` gets each result, on any thread, and must hand it to [`Engine::receive`].
    pub fn new(
        policy: Policy<'a>,
        target: TargetId,
        runtime: Handle,
        report: impl Fn(TaskReport) + Send + Sync + 'static,
    ) -> Engine<'a> {
        Engine {
            policy,
            target,
            runtime,
            report: Arc::new(report),
            reach: Reach::default(),
            planned: PlannedQueues::default(),
            queue: Queue::default(),
            is_full: false,
            clock: Clock::start(),
            pace: Pace::new(policy.limits),
            waits: Waits::default(),
            hastened: HashSet::default(),
            stored_pause: None,
            pause_read_at: None,
            has_last_failed: false,
            in_flight: HashMap::default(),
            last_ticket: Ticket::default(),
            results: Vec::new(),
            budgets: HashMap::default(),
            abandoned: HashSet::default(),
            abandoned_until: None,
            interrupted: false,
            awaits_other_run: false,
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

    /// Makes a lane that is waiting due at once, since the provider or a person has sent it something.
    pub fn hasten(&mut self, lane: Lane) {
        if self.queue.wake(lane) {
            self.hastened.insert(lane);
        }
    }

    /// What is in flight finishes as it began.
    pub fn reconfigure(&mut self, policy: Policy<'a>) {
        self.policy = policy;
        self.pace.limits = policy.limits;
        self.interrupted = false;
    }

    pub fn receive(&mut self, report: TaskReport) {
        let mut finished = match report {
            TaskReport::Attempt(ticket, attempt) => {
                Finished { claim: self.in_flight.remove(&ticket).expect("each task reports once"), attempt }
            }
            TaskReport::Probe { is_up } => return self.probed(is_up),
        };
        self.policy.interpret(&mut finished.attempt);
        if let Some(outcome) = finished.attempt.outcome {
            self.has_last_failed = outcome < Outcome::Accepted;
            if self.policy.limits.persistent {
                self.judge_target(&finished);
            } else {
                self.pace.record(outcome);
            }
        }
        self.results.push(finished);
    }

    fn judge_target(&mut self, finished: &Finished) {
        if !self.has_last_failed {
            for lane in self.waits.after_success() {
                self.queue.wake(lane);
            }
        } else if self.waits.is_singled_out(&finished.claim.operations[0]) {
            return;
        }
        if let Some(sign) = Sign::of(&finished.attempt) {
            self.pace.circuit.record(sign, self.clock.now());
        }
    }

    fn probe_if_due(&mut self) {
        if self.interrupted || self.pace.probe_at().is_none_or(|at| at > self.clock.now()) {
            return;
        }
        // A command cannot be asked without running it.
        let Destination::Http(endpoint) = self.policy.target.destination.clone() else { return self.probed(true) };
        self.pace.circuit.start_probe();
        let report = self.report.clone();
        self.runtime.spawn(async move {
            report(TaskReport::Probe {
                is_up: endpoint.probe().await.is_some_and(|status| !circuit::is_outage(status)),
            })
        });
    }

    fn probed(&mut self, is_up: bool) {
        self.pace.circuit.probed(is_up, self.clock.now());
        if self.pace.circuit.is_resuming() && self.pace.circuit.prefers_newest() {
            self.queue.promote_newest();
        }
    }

    /// Nothing more is claimed. What is in flight finishes.
    pub fn interrupt(&mut self) {
        self.interrupted = true;
    }

    pub fn stop(&self) -> Option<Stop> {
        if self.interrupted {
            return Some(Stop::Interrupted);
        }
        let waiting = if self.queue.due().is_none() { self.abandoned_until } else { None };
        self.pace.stop(self.clock.now()).or(waiting.map(Stop::Paused))
    }

    pub fn is_down(&self) -> bool {
        let circuit = &self.pace.circuit;
        let is_unproven = circuit.is_resuming() && !self.queue.is_empty();
        circuit.is_paused() || is_unproven || self.pace.paused_until > self.clock.now()
    }

    /// The last attempt failed, and nothing has shown since that the queue can move.
    pub fn is_retrying(&self) -> bool {
        self.has_last_failed && !self.queue.is_empty()
    }

    pub fn ready_lanes(&self) -> usize {
        self.queue.ready()
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight.len()
    }

    pub fn has_results(&self) -> bool {
        !self.results.is_empty()
    }

    /// How long until another turn could claim something or probe, if no report comes first.
    pub fn due_in(&self) -> Option<Duration> {
        let now = self.clock.now();
        if self.interrupted || self.pace.stop(now).is_some() {
            return None;
        }
        let has_room = self.in_flight() < self.pace.width();
        let claim = if has_room { self.queue.due().map(|due| due.max(self.pace.opens_at())) } else { None };
        claim.or(self.pace.probe_at()).map(|at| clock::until(at, now))
    }

    /// Follows the target's Retry-After, which another run may have heard, or a person may have lifted.
    pub fn apply_pause(&mut self, ledger: &mut Ledger) -> Result<()> {
        if self.pause_read_at == Some(ledger.foreign_writes()) {
            return Ok(());
        }
        let stored = ledger.paused_until(self.target)?;
        self.pause_read_at = Some(ledger.foreign_writes());
        if std::mem::replace(&mut self.stored_pause, stored) != stored {
            let adopt = |end| self.clock.adopt(end, self.policy.limits.longest_wait());
            self.pace.paused_until = stored.map(adopt).unwrap_or_default();
        }
        Ok(())
    }

    /// `admit` may add operations in the same transaction, and returns them. If the turn fails, no
    /// attempt starts, and the results are kept for the next.
    pub fn turn(
        &mut self,
        ledger: &mut Ledger,
        admit: impl FnOnce(&mut Ledger) -> Result<Vec<Operation>>,
    ) -> Result<Vec<Notice>> {
        self.probe_if_due();
        let run = ledger.own_run();
        let mut work = Work { run, notices: Vec::new(), claimed: Vec::new(), taken: Vec::new(), unsettled: Vec::new() };
        let results = std::mem::take(&mut self.results);
        let done = ledger.transaction(TransactionMode::Work, |ledger| {
            ledger.start_run()?;
            self.settle(ledger, &results, &mut work)?;
            for operation in admit(ledger)?.iter().filter(|operation| operation.standing.is_waiting()) {
                self.hasten(operation.lane);
                if !self.is_full || self.queue.has(operation.lane) {
                    self.enqueue(operation);
                }
            }
            self.claim(ledger, &mut work)
        });
        if let Err(error) = done {
            self.results = results;
            for (rank, lane) in work.taken {
                self.reach.rewind(lane);
                self.queue.leave(lane);
                self.queue.add(lane, rank);
            }
            return Err(error);
        }
        for prepared in work.claimed {
            self.last_ticket.0 += 1;
            let (claim, attempt) = prepared.start(ledger, self.policy);
            let (ticket, report) = (self.last_ticket, self.report.clone());
            self.in_flight.insert(ticket, claim);
            self.runtime.spawn(async move { report(TaskReport::Attempt(ticket, attempt.await)) });
        }
        Ok(work.notices)
    }

    /// Decides again the groups of the unsettled operations.
    fn review(&mut self, ledger: &mut Ledger, work: &mut Work) -> Result<()> {
        if work.unsettled.is_empty() {
            return Ok(());
        }
        let mut review = self.policy.review(ledger, self.target, &std::mem::take(&mut work.unsettled))?;
        review.bury_dead_runs(ledger)?;
        for changed in review.save(ledger)? {
            let operation = review.conclusions.operations[changed].clone();
            self.enqueue(&operation);
            work.notices.push(Notice { operation, attempt: None });
        }
        Ok(())
    }
}
