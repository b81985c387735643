//! The retries that `listen` owes a receiver, since it has told the provider to make none.

use anyhow::Result;

use super::{Destination, Policy};
use crate::decision::{FactKind, Operation, Release, TargetId};
use crate::ledger::Ledger;
use crate::provider::{Provider, Retries};
use crate::time::Time;

pub const NOTE: &str = "as its provider would";

impl Policy<'_> {
    /// Whether the provider would still be trying, and nothing says that the work must happen once. The
    /// promise is a fact about the delivery, so it binds whichever run sends the operation.
    pub(super) fn owes_retry(&self, ledger: &mut Ledger, operation: &Operation, provider: &Provider) -> Result<bool> {
        if !self.can_retry() || operation.key.declared || provider.sending.retries != Retries::Automatic {
            return Ok(false);
        }
        let promised = ledger.retries_promised_at(operation)?;
        Ok(promised.is_some_and(|at| Time::now() < at.plus(provider.sending.retry_period)))
    }

    /// A command is the user's word that the work must happen once.
    pub fn can_retry(&self) -> bool {
        matches!(self.target.destination, Destination::Http(_))
    }

    /// The operations that a dead run had in flight, and that are owed a retry.
    pub fn orphans(&self, ledger: &mut Ledger, target: TargetId) -> Result<Vec<Operation>> {
        let mut owed = Vec::new();
        for operation in ledger.left_by_dead_runs(target)? {
            let provider = ledger.delivery_of(&operation, self.providers)?.provider;
            if self.owes_retry(ledger, &operation, provider)? {
                owed.push(operation);
            }
        }
        let parted = ledger.parted(&owed)?;
        owed.retain(|operation| !parted.contains(&operation.id));
        Ok(owed)
    }

    pub fn retry_orphans(&self, ledger: &mut Ledger, target: TargetId) -> Result<()> {
        let orphans = self.orphans(ledger, target)?;
        let mut review = self.review(ledger, target, &orphans)?;
        for orphan in orphans {
            review.record(orphan.delivery, FactKind::Release(Release::RETRY), Some(NOTE.into()), Time::now());
        }
        review.save(ledger).map(drop)
    }
}
