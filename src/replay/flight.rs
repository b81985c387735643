//! One attempt, from its claim to its result.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use smallvec::SmallVec;

use super::{AttemptResult, Destination, Policy, Shell, command};
use crate::decision::{Operation, Outcome, RunId};
use crate::delivery::Request;
use crate::identity::{Fingerprint, Lifecycle};
use crate::ledger::Ledger;
use crate::provider::Provider;

/// Those that one request sends: one, or the elements of a batch.
pub type Operations = SmallVec<[Operation; 1]>;

/// What the engine must remember of an attempt, to record its result.
pub struct Claim {
    pub provider: &'static Provider,
    pub operations: Operations,
    pub run: RunId,
    /// [`Ledger::rewrites`] when it was made.
    pub rewrites: u64,
    pub was_released: bool,
}

/// An attempt that starts once its claim is on disk.
pub struct Prepared {
    pub claim: Claim,
    pub delivery: Fingerprint,
    pub request: Request,
}

/// Ties a task's result to its claim, which stays with the engine.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Ticket(pub u64);

/// What a task tells the engine that started it.
pub enum TaskReport {
    Attempt(Ticket, AttemptResult),
    Probe { is_up: bool },
}

pub struct Finished {
    pub claim: Claim,
    pub attempt: AttemptResult,
}

impl Prepared {
    pub fn start(self, ledger: &Ledger, policy: Policy) -> (Claim, BoxFuture<'static, AttemptResult>) {
        let Prepared { claim, delivery, request } = self;
        let variables = || command::variables(&claim.operations, &delivery);
        let mut question = None;
        if let (Some(lifecycle), Some(status)) = (policy.lifecycle, &claim.operations[0].status)
            && let Some(command) = lifecycle.command()
        {
            let shell = Shell { command: command.into(), timeout: policy.timeout, folder: lifecycle.folder.clone() };
            let (variables, body, lifecycle, status) =
                (variables(), request.body.clone(), lifecycle.clone(), status.clone());
            question = Some(async move { refusal(shell.ask(&variables, body).await, &lifecycle, &status) });
        }
        let attempt = match policy.target.destination.clone() {
            Destination::Http(endpoint) => async move { endpoint.send(request).await }.boxed(),
            Destination::Command(shell) => {
                let (variables, lock) = (variables(), ledger.command_lock(&claim.operations[0]));
                async move { shell.apply(&variables, request.body, &lock).await }.boxed()
            }
            Destination::Local => async { AttemptResult::applied_locally() }.boxed(),
        };
        let Some(question) = question else { return (claim, attempt) };
        let attempt_unless_refused = async move {
            match question.await {
                Some(refusal) => refusal,
                None => attempt.await,
            }
        };
        (claim, attempt_unless_refused.boxed())
    }
}

/// Why nothing is sent, given what the system of record said of the resource.
fn refusal(current: Result<String, String>, lifecycle: &Lifecycle, status: &str) -> Option<AttemptResult> {
    let later = |why: &str| {
        AttemptResult::new(Outcome::Retryable, format!("not sent, since the lifecycle's current command {why}"))
    };
    match current {
        Ok(current) if current.is_empty() => Some(later("printed no status")),
        Ok(current) if lifecycle.allows(&current, status) => None,
        Ok(current) => Some(AttemptResult {
            outcome: None,
            ..AttemptResult::new(Outcome::Terminal, format!("{current} to {status}"))
        }),
        Err(why) => Some(later(&format!("failed: {why}"))),
    }
}
