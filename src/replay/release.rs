//! What a run puts back in the queue, by a person's word or because the way to it may have cleared.

use anyhow::Result;
use itertools::Itertools;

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
            ask_again(ledger, operations)?;
        }
        Ok(())
    }
}

/// The system of record may have declined a change only because an earlier one had not reached it.
fn ask_again(ledger: &mut Ledger, operations: &mut [Operation]) -> Result<()> {
    let with_status = operations.iter_mut().filter(|operation| operation.entry.status.is_some());
    for mut lane in with_status.into_group_map_by(|operation| operation.entry.lane).into_values() {
        lane.sort_by_key(|operation| operation.entry.position);
        let newest_taken = lane.iter().rposition(|operation| operation.standing.taken);
        let (mut unsettled, mut last_sent) = (false, None);
        for (at, operation) in lane.into_iter().enumerate() {
            let declined = operation.standing.reason == Some(Reason::Lifecycle) && operation.sent_at.is_some();
            if declined && Some(at) > newest_taken && (unsettled || last_sent > operation.sent_at) {
                ledger.apply(operation, Event::Requeue, None)?;
            } else if operation.state() != State::Ignored {
                unsettled |= !operation.state().is_done() || operation.decided;
                last_sent = last_sent.max(operation.sent_at);
            }
        }
    }
    Ok(())
}
