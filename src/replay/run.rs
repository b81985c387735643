//! Drives the engine until a run's queue is empty, or the run has to stop.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Engine, Notice, PlannedQueues, Policy, Signals, Stop, TaskReport};
use crate::decision::{Operation, TargetId};
use crate::ledger::{Ledger, Reach};

/// How often the claims of other runs are checked for ones whose run has died.
const RECOVERY: Duration = Duration::from_millis(250);
/// How long a run waits for another before it says so.
const SILENT_WAIT: Duration = Duration::from_secs(3);

pub struct Run<'a> {
    pub policy: Policy<'a>,
    pub target: TargetId,
    pub reach: Reach,
    pub planned: PlannedQueues<'a>,
    pub explain_delay: fn(Delay),
}

/// Why a run goes on although it sends nothing.
pub enum Delay {
    /// After the first Ctrl-C.
    Interrupted {
        in_flight: usize,
    },
    OtherRun,
}

enum Wakeup {
    Report(TaskReport),
    Interrupt,
}

impl Run<'_> {
    /// Sends the queues of these operations. `tell` hears of each operation that changes.
    pub fn send<'o>(
        self,
        ledger: &mut Ledger,
        operations: impl Iterator<Item = &'o Operation>,
        tell: &mut dyn FnMut(Vec<Notice>),
    ) -> Result<Option<Stop>> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let (sender, inbox) = mpsc::channel();
        let (signals, interrupt) = (runtime.block_on(async { Signals::listen() })?, sender.clone());
        runtime.spawn(signals.handle(move || drop(interrupt.send(Wakeup::Interrupt))));
        let mut engine = Engine::new(self.policy, self.target, runtime.handle().clone(), move |report| {
            drop(sender.send(Wakeup::Report(report)))
        });
        (engine.reach, engine.planned) = (self.reach, self.planned);
        operations.for_each(|operation| engine.enqueue(operation));

        let (mut failure, mut checked) = (None, Instant::now());
        // `None` once the wait for another run has been explained.
        let mut last_busy = Some(Instant::now());
        loop {
            // After a failure, one last try at recording is made when nothing is left in flight.
            if failure.is_none() || engine.in_flight() == 0 {
                match turn(ledger, &mut engine, &mut checked) {
                    Ok(notices) => tell(notices),
                    Err(error) if failure.is_none() => {
                        engine.interrupt();
                        failure = Some(error);
                    }
                    Err(_) => {}
                }
            }
            if engine.in_flight() > 0 || !engine.awaits_other_run {
                last_busy = last_busy.and(Some(Instant::now()));
            } else if last_busy.take_if(|since| since.elapsed() > SILENT_WAIT).is_some() {
                (self.explain_delay)(Delay::OtherRun);
            }
            let wait = match engine.due_in() {
                Some(wait) => wait,
                None if engine.in_flight() == 0 => break,
                None => Duration::MAX,
            };
            for message in inbox.recv_timeout(wait).into_iter().chain(inbox.try_iter()) {
                match message {
                    Wakeup::Report(report) => engine.receive(report),
                    Wakeup::Interrupt => {
                        (self.explain_delay)(Delay::Interrupted { in_flight: engine.in_flight() });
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
}

/// A turn, made again on a new connection if the old one is lost.
fn turn(ledger: &mut Ledger, engine: &mut Engine, checked: &mut Instant) -> Result<Vec<Notice>> {
    const RECONNECTING: Duration = Duration::from_secs(30);
    let started = Instant::now();
    loop {
        let turn = ledger.reconnect().and_then(|()| {
            let mut recovered = Vec::new();
            if checked.elapsed() > RECOVERY {
                recovered = ledger.recover_if_needed()?;
                *checked = Instant::now();
            }
            let mut notices = engine.turn(ledger, |_| Ok(Vec::new()))?;
            notices.extend(recovered.into_iter().map(|operation| Notice { operation, attempt: None }));
            Ok(notices)
        });
        if turn.is_ok() || !ledger.is_disconnected() || started.elapsed() > RECONNECTING {
            return turn;
        }
        std::thread::sleep(RECOVERY);
    }
}
