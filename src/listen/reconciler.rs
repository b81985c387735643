//! Settles uncertain operations with the user's command, as `ledger reconcile --exec` would.
//!
//! It has a thread and a connection of its own, so a slow command delays no request.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use foldhash::HashMap;
use tokio::sync::watch;

use super::message::{Handling, HandlingLog};
use super::settings::{ForwardTarget, Settings};
use crate::decision::{Operation, OperationId, State};
use crate::ledger::{Ledger, LedgerLocation, TransactionMode};
use crate::replay::{Notice, Shell};
use crate::time::{MINUTE, SECOND, Time};
use crate::workspace::settle;

const LONGEST_WAIT: Duration = MINUTE.saturating_mul(15);

struct Reconciler {
    location: LedgerLocation,
    patience: Duration,
    ledger: Option<Ledger>,
    /// For each operation that the command could not settle, when it was asked, and the wait until the next time.
    asked: HashMap<OperationId, (Instant, Duration)>,
}

pub fn start(
    location: LedgerLocation,
    patience: Duration,
    settings: watch::Receiver<&'static Settings>,
    log: &HandlingLog,
) {
    // The log ends when the listener lets go of it, whatever this thread is doing.
    let log = Arc::downgrade(log);
    let mut reconciler = Reconciler { location, patience, ledger: None, asked: HashMap::default() };
    std::thread::spawn(move || {
        while log.strong_count() > 0 {
            let current: &'static Settings = *settings.borrow();
            for forward in &current.forwards {
                let Some(shell) = &forward.reconcile else { continue };
                let tell = |decision| {
                    if let Some(log) = log.upgrade() {
                        log(Some(&forward.label), decision);
                    }
                };
                if let Err(error) = reconciler.settle(forward, shell, &tell) {
                    reconciler.ledger = None;
                    tell(Handling::Trouble(format!("cannot reconcile: {error:#}")));
                }
            }
            reconciler.asked.retain(|_, (at, _)| at.elapsed() < 2 * LONGEST_WAIT);
            std::thread::sleep(SECOND);
        }
    });
}

impl Reconciler {
    fn settle(&mut self, forward: &ForwardTarget, shell: &Shell, tell: &dyn Fn(Handling)) -> Result<()> {
        if self.ledger.is_none() {
            self.ledger = Ledger::open_existing(&self.location, self.patience)?;
        }
        let (ledger, policy) = (self.ledger.as_mut().context("the ledger is gone")?, forward.policy);
        let unsettled =
            ledger.transaction(TransactionMode::Read, |ledger| match ledger.find_target(&policy.target.name)? {
                Some(target) => ledger.unsettled(target),
                None => Ok(Vec::new()),
            })?;
        for operation in unsettled.iter().filter(|operation| is_at_rest(operation, policy.timeout)) {
            let earlier = self.asked.get(&operation.id).copied();
            if earlier.is_some_and(|(at, wait)| at.elapsed() < wait) {
                continue;
            }
            // Also after an answer, so that a target which always fails is not tried in a tight loop.
            let wait = earlier.map_or(5 * SECOND, |(_, wait)| (wait * 2).min(LONGEST_WAIT));
            self.asked.insert(operation.id, (Instant::now(), wait));
            settle::by_command(ledger, policy.providers, operation, shell)?;
            let now =
                ledger.transaction(TransactionMode::Read, |ledger| ledger.operations([operation.id].into_iter()))?;
            for operation in now.into_iter().filter(|operation| operation.state() != State::Uncertain) {
                tell(Handling::Changed(Notice { operation, attempt: None }.into()));
            }
        }
        Ok(())
    }
}

/// A receiver can still be at work after its answer has timed out, and would then be found not to have done it.
fn is_at_rest(operation: &Operation, timeout: Duration) -> bool {
    operation.standing.sent_at.is_none_or(|sent| sent.plus(2 * timeout) < Time::now())
}
