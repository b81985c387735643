//! What a run puts back in the queue, by a person's word or because the way to it may have cleared.

use anyhow::Result;

use super::Replay;
use crate::ledger::{Event, Ledger, Operation, Reason, State};

/// A group of operations that a person may release for one attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, clap::ValueEnum)]
#[strum(serialize_all = "lowercase")]
pub enum Resend {
    Failed,
    Uncertain,
    Held,
    Accepted,
}

impl Resend {
    pub fn of(state: State) -> Option<Resend> {
        match state {
            State::TerminalFailed => Some(Resend::Failed),
            State::Uncertain => Some(Resend::Uncertain),
            State::Held => Some(Resend::Held),
            State::Accepted => Some(Resend::Accepted),
            _ => None,
        }
    }
}

impl Replay<'_> {
    pub(super) fn release(&self, ledger: &mut Ledger, operations: &mut [Operation]) -> Result<()> {
        for operation in operations.iter_mut() {
            ledger.withdraw_if_dead(operation)?;
            let reason = operation.standing.reason;
            let group = Resend::of(operation.state()).filter(|group| self.resend.contains(group));
            let named = reason.is_some_and(|reason| self.reasons.contains(&reason));
            // Releasing this overrules the check that stopped it, which takes more than retrying the unknown.
            let turns_back = reason == Some(Reason::OlderSnapshot);
            let all = self.reasons.is_empty() && (!turns_back || self.resend.contains(&Resend::Held));
            let note = match group.filter(|_| named || all) {
                Some(group) => format!("--resend {group}"),
                None if self.policy.idempotent && operation.state() == State::Uncertain && !turns_back => {
                    "--idempotent-target".to_owned()
                }
                None => continue,
            };
            let run = ledger.start_run()?;
            ledger.apply(operation, Event::Release(run), Some(&note))?;
        }
        if self.policy.asks_system_of_record() {
            operations.iter_mut().try_for_each(|operation| ask_again(ledger, operation))?;
        }
        Ok(())
    }
}

/// The system of record may have declined a change only because an earlier one had not reached it.
fn ask_again(ledger: &mut Ledger, declined: &mut Operation) -> Result<()> {
    if declined.standing.reason != Some(Reason::Lifecycle) || declined.sent_at.is_none() {
        return Ok(());
    }
    let (newer, older): (Vec<_>, Vec<_>) = ledger
        .latest_with_status(declined.target, declined.entry.lane)?
        .into_iter()
        .partition(|other| other.entry.position > declined.entry.position);
    let was_unsettled =
        |other: &Operation| !other.state().is_done() || other.decided || other.sent_at > declined.sent_at;
    if older.iter().any(was_unsettled) && !newer.iter().any(|other| other.standing.taken) {
        ledger.apply(declined, Event::Requeue, None)?;
    }
    Ok(())
}
