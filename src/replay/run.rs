//! One run of `replay`: select and release operations, then send them or rehearse doing so.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use foldhash::HashSet;
use itertools::Itertools;

use super::{
    Destination, Engine, Finished, Notice, Plan, Planner, Policy, Resend, Signals, Stop, Summary, Verdict, consult,
    queue,
};
use crate::identity::{Effects, Evidence, Fingerprint};
use crate::intake::Intake;
use crate::ledger::{Access, Event, Lane, Ledger, Operation, Outcome, Reach, Reason, Resolution, State, Turn};
use crate::shelf::Shelf;
use crate::time::Time;

/// How often the claims of other runs are checked for ones whose run has died.
const RECOVERY: Duration = Duration::from_millis(250);

/// What a run is about.
#[derive(Clone)]
pub enum Selection<'a> {
    Captures(Vec<Vec<Fingerprint>>, &'a Shelf),
    /// The ledger's own deliveries, already read.
    Stored(Vec<Fingerprint>),
    /// What earlier runs planned for the target.
    Resume,
}

impl Selection<'_> {
    pub fn deliveries(&self) -> impl Iterator<Item = &Fingerprint> {
        let captures = match self {
            Selection::Captures(captures, _) => captures.as_slice(),
            Selection::Stored(deliveries) => std::slice::from_ref(deliveries),
            Selection::Resume => &[],
        };
        captures.iter().flatten()
    }
}

pub struct Replay<'a> {
    pub planner: Planner<'a>,
    pub policy: Policy<'a>,
    pub resend: &'a [Resend],
    /// Narrows `resend`.
    pub reasons: &'a [Reason],
    /// Forget a Retry-After that an earlier run got.
    pub unpause: bool,
    /// Hears of the first Ctrl-C, with how many attempts are in flight.
    pub interrupted: fn(usize),
}

enum Message {
    Finished(Box<Finished>),
    Interrupt,
}

impl Replay<'_> {
    /// What a run would do if the target took everything. The ledger is left as it is.
    pub fn rehearse(&self, ledger: &mut Ledger, selection: Selection) -> Result<Summary> {
        ledger.rehearse(|ledger| self.apply_locally(ledger, selection))
    }

    /// `progress` hears of each operation that changes, and first of how many are queued.
    pub fn run(
        &self,
        ledger: &mut Ledger,
        selection: Selection,
        progress: &mut dyn FnMut(usize, &[Notice]),
    ) -> Result<Summary> {
        let access = match &selection {
            Selection::Captures(captures, _) => Access::to_store(captures.iter().map(Vec::len).sum()),
            _ => Access::Plan,
        };
        let asks = self.policy.asks_system_of_record();
        if matches!(self.policy.target.destination, Destination::Local) && !asks {
            return ledger.transaction(access, |ledger| self.apply_locally(ledger, selection));
        }
        let (mut plan, mut summary, evidence) = ledger.transaction(access, |ledger| self.prepare(ledger, selection))?;
        let mut evidence = evidence.filter(|_| asks);
        let queued = plan.operations.iter().filter(|operation| operation.standing.is_queued()).count();
        while lanes(&plan).next().is_some() {
            let mut declined = false;
            summary.stop = self.send(ledger, &plan, &mut |notices| {
                progress(queued, notices);
                for Notice { operation, attempt } in notices {
                    declined |= attempt.is_some() && operation.state() == State::Ignored;
                    summary.note(operation, attempt.as_ref().and_then(|attempt| attempt.outcome));
                }
            })?;
            // A change that the system of record declined may have kept a key, or a turn, from another.
            let Some(evidence) = evidence.as_mut().filter(|_| declined && summary.stop.is_none()) else { break };
            plan = ledger.transaction(Access::Plan, |ledger| {
                let first_new = ledger.next_delivery_row()?;
                self.planner.plan(ledger, evidence, first_new)
            })?;
            plan.operations.retain(|operation| !summary.attempted.contains(&operation.id));
        }
        // Other runs may have done some of the work, and this one's unused releases end with it.
        let open = summary.open_operations().collect_vec();
        if !open.is_empty() {
            ledger.transaction(Access::Plan, |ledger| {
                for mut operation in ledger.operations(open.into_iter())? {
                    if operation.standing.released_by == ledger.run() {
                        ledger.apply(&mut operation, Event::Withdraw, None)?;
                    }
                    summary.note(&operation, None);
                }
                Ok(())
            })?;
        }
        Ok(summary)
    }

    fn prepare(&self, ledger: &mut Ledger, selection: Selection) -> Result<(Plan, Summary, Option<Evidence>)> {
        ledger.ensure_in_service()?;
        ledger.recover()?;
        if self.unpause
            && let Some(target) = ledger.find_target(&self.policy.target.name)?
        {
            ledger.unpause(target)?;
        }
        let first_new = ledger.next_delivery_row()?;
        let deliveries = match selection {
            Selection::Captures(captures, shelf) => {
                let known = self.planner.relatives(ledger, captures.iter().flatten())?;
                Some(Intake::store(known, captures, shelf, ledger)?.0)
            }
            Selection::Stored(deliveries) => Some(deliveries),
            Selection::Resume => None,
        };
        let mut evidence = deliveries.map(Evidence::new);
        let mut plan = match &mut evidence {
            Some(evidence) => self.planner.plan(ledger, evidence, first_new)?,
            None => self.planned_earlier(ledger)?,
        };
        if let Some(effects) = self.planner.effects {
            if plan.effects_unmatched && !plan.operations.is_empty() {
                bail!("nothing was sent: {}", effects.why_unjoined());
            }
            self.settle_absent(ledger, effects, &mut plan.operations)?;
        }
        self.release(ledger, &mut plan.operations)?;
        let summary = Summary::new(ledger, &plan, evidence.as_ref(), &self.planner)?;
        Ok((plan, summary, evidence))
    }

    /// Queues the uncertain operations that the table shows not to have been done.
    fn settle_absent(&self, ledger: &mut Ledger, effects: &Effects, operations: &mut [Operation]) -> Result<()> {
        let mut uncertain =
            operations.iter_mut().filter(|operation| operation.state() == State::Uncertain).collect_vec();
        let asked = uncertain.iter().map(|operation| (**operation).clone()).collect_vec();
        for (operation, verdict) in
            uncertain.iter_mut().zip(consult(effects, ledger, &asked, self.policy.providers, self.planner.rules)?)
        {
            if verdict == Verdict::Absent {
                ledger.apply(
                    operation,
                    Event::Resolve(Resolution::Absent),
                    Some("the table of effects has no row for it"),
                )?;
            }
        }
        Ok(())
    }

    fn planned_earlier(&self, ledger: &mut Ledger) -> Result<Plan> {
        self.planner.review_queue(ledger)?;
        let Some(target) = ledger.find_target(&self.policy.target.name)? else {
            return Ok(Plan::default());
        };
        let mut operations = ledger.find_operations(Some(target), &self.planner.filter.resources, |_| true)?;
        ledger.retain_selected(&mut operations, self.planner.filter, self.planner.providers)?;
        for operation in &mut operations {
            // Whether this run's secrets serve is found out just before the attempt.
            if let Some(reason @ (Reason::Unverified | Reason::Invalid | Reason::CannotSign)) =
                operation.standing.reason
                && operation.state() == State::Held
                && self.policy.trust.may_cure(reason)
            {
                ledger.apply(operation, Event::Requeue, None)?;
            }
        }
        Ok(Plan { target, operations, ..Plan::default() })
    }

    /// With no filter, what earlier runs left in a resource's queue goes too, and keeps its order.
    fn reach(&self, plan: &Plan) -> Reach {
        if self.planner.filter.is_empty() { Reach::default() } else { Reach::only(&plan.operations) }
    }

    /// Takes each resource's queue in order, as though every attempt were accepted.
    fn apply_locally(&self, ledger: &mut Ledger, selection: Selection) -> Result<Summary> {
        let (plan, mut summary, _) = self.prepare(ledger, selection)?;
        let (now, mut reach) = (Time::now(), self.reach(&plan));
        let paused = ledger.paused_until(plan.target)?.filter(|until| self.policy.limits.is_too_long(*until, now));
        if let Some(until) = paused.filter(|_| lanes(&plan).next().is_some()) {
            summary.stop = Some(Stop::Paused(until));
            return Ok(summary);
        }
        for lanes in &lanes(&plan).map(|(lane, _)| lane).chunks(256) {
            let mut open = lanes.collect_vec();
            while !open.is_empty() {
                let turns =
                    ledger.fronts(plan.target, &open, &mut reach, self.policy.idempotent, self.policy.providers)?;
                for (lane, turn) in std::mem::take(&mut open).into_iter().zip(turns) {
                    let Turn::Next(mut front) = turn else {
                        open.extend(matches!(turn, Turn::Again).then_some(lane));
                        continue;
                    };
                    let sent = self.policy.would_send(ledger, &mut front, now)?;
                    if sent {
                        ledger.apply(&mut front.operation, Event::Claim, None)?;
                        let applied = Event::Finish(Outcome::Accepted);
                        ledger.apply(&mut front.operation, applied, Some("applied to the ledger"))?;
                    }
                    summary.note(&front.operation, sent.then_some(Outcome::Accepted));
                    if front.next.is_some() {
                        reach.resume_at(&front.operation);
                        open.push(lane);
                    }
                }
            }
        }
        Ok(summary)
    }

    fn send(&self, ledger: &mut Ledger, plan: &Plan, tell: &mut dyn FnMut(&[Notice])) -> Result<Option<Stop>> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let (sender, inbox) = mpsc::channel();
        let (signals, interrupt) = (runtime.block_on(async { Signals::listen() })?, sender.clone());
        runtime.spawn(signals.handle(move || drop(interrupt.send(Message::Interrupt))));
        let mut engine = Engine::new(self.policy, plan.target, runtime.handle().clone(), move |finished| {
            drop(sender.send(Message::Finished(finished.into())))
        });
        engine.reach = self.reach(plan);
        lanes(plan).for_each(|(lane, rank)| engine.add(lane, rank));

        let (mut failure, mut checked) = (None, Instant::now());
        loop {
            // After a failure, one last try at recording is made when nothing is left in flight.
            if failure.is_none() || engine.in_flight() == 0 {
                match self.turn(ledger, &mut engine, &mut checked) {
                    Ok(notices) => tell(&notices),
                    Err(error) if failure.is_none() => {
                        engine.interrupt();
                        failure = Some(error);
                    }
                    Err(_) => {}
                }
            }
            let wait = match engine.due() {
                Some(due) => Duration::from_micros((due.0 - Time::now().0).max(0) as u64),
                None if engine.in_flight() == 0 => break,
                None => Duration::MAX,
            };
            for message in inbox.recv_timeout(wait).into_iter().chain(inbox.try_iter()) {
                match message {
                    Message::Finished(finished) => engine.receive(*finished),
                    Message::Interrupt => {
                        (self.interrupted)(engine.in_flight());
                        engine.interrupt();
                    }
                }
            }
        }
        match failure {
            Some(error) if engine.has_results() => {
                Err(error.context("the run stopped, and what was in flight will show as uncertain"))
            }
            Some(error) => Err(error.context("the run stopped; nothing was sent unrecorded")),
            None => Ok(engine.stop()),
        }
    }

    /// A turn, made again on a new connection if the old one is lost.
    fn turn(&self, ledger: &mut Ledger, engine: &mut Engine, checked: &mut Instant) -> Result<Vec<Notice>> {
        const RECONNECTING: Duration = Duration::from_secs(30);
        let started = Instant::now();
        loop {
            let turn = ledger.reconnect().and_then(|()| {
                let check = checked.elapsed() > RECOVERY;
                let recovered = if check { ledger.recover_if_needed()? } else { Vec::new() };
                *checked = if check { Instant::now() } else { *checked };
                let recovered = recovered.into_iter().map(|operation| Notice { operation, attempt: None });
                let mut notices = engine.turn(ledger, Access::Work, |_| Ok(Vec::new()))?;
                notices.extend(recovered);
                Ok(notices)
            });
            if turn.is_ok() || !ledger.is_disconnected() || started.elapsed() > RECONNECTING {
                return turn;
            }
            std::thread::sleep(RECOVERY);
        }
    }
}

fn lanes(plan: &Plan) -> impl Iterator<Item = (Lane, i64)> {
    let mut seen = HashSet::default();
    let queued = plan.operations.iter().filter(|operation| operation.standing.is_queued());
    queued.map(|operation| (operation.entry.lane, queue::rank(operation))).filter(move |(lane, _)| seen.insert(*lane))
}
