//! Settles uncertain operations by asking the system that would have the effect.

use anyhow::Result;

use super::{Shell, command};
use crate::delivery::Text;
use crate::ledger::{Access, Event, Ledger, Operation, Resolution};
use crate::provider::Providers;
use crate::shelf::Bodies;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// With its external id, if that is known.
    Done(Option<Text>),
    Absent,
    /// Why nothing changes.
    Unknown(String),
}

impl Verdict {
    /// Records it, unless the operation has changed since it was asked about.
    pub fn record(self, ledger: &mut Ledger, operation: &mut Operation, note: &str) -> Result<Verdict> {
        let (resolution, external_id) = match &self {
            Verdict::Done(id) => (Resolution::Done, id.clone()),
            Verdict::Absent => (Resolution::Absent, None),
            Verdict::Unknown(_) => return Ok(self),
        };
        ledger.transaction(Access::Plan, |ledger| {
            if ledger.operations([operation.id].into_iter())?.first() != Some(operation) {
                return Ok(Verdict::Unknown("another run changed it meanwhile".to_owned()));
            }
            operation.external_id = external_id;
            ledger.apply(operation, Event::Resolve(resolution), Some(note))?;
            Ok(self)
        })
    }
}

/// Runs the command for one operation, with its body on stdin. It answers `done [ID]` or `absent`.
pub fn ask(shell: &Shell, ledger: &mut Ledger, operation: &Operation, providers: &Providers) -> Result<Verdict> {
    let (request, delivery) = ledger.transaction(Access::Read, |ledger| {
        let delivery = ledger.delivery_of(operation, providers)?;
        Ok((ledger.request(delivery.slot)?, delivery))
    })?;
    // Looked at first: a process that ends while the question is asked may have done the work after the answer.
    let at_work = ledger.command_lock(operation).objection()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let answer =
        runtime.block_on(shell.ask(&command::variables(operation, &delivery), request.unwrap_or_default().body));
    Ok(match answer.as_deref().map(|line| line.split_once(char::is_whitespace).unwrap_or((line, ""))) {
        Ok(("done", id)) => Verdict::Done(Some(id.trim().into()).filter(|id: &Text| !id.is_empty())),
        Ok(("absent", "")) => at_work.map_or(Verdict::Absent, Verdict::Unknown),
        Ok(_) => Verdict::Unknown("the command answered neither \"done\" nor \"absent\"".to_owned()),
        Err(why) => Verdict::Unknown(why.clone()),
    })
}
