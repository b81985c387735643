//! Runs, and their claims on operations.

use anyhow::Result;
use itertools::Itertools;

use super::{Ledger, TransactionMode, operations};
use crate::decision::{FactKind, Operation, RunId};

impl Ledger {
    /// This process's run, which is started if need be. Call it inside a transaction that writes.
    pub fn start_run(&mut self) -> Result<RunId> {
        if !self.is_running {
            self.ensure_in_service()?;
            self.database.start_run(self.run)?;
            self.is_running = true;
        }
        Ok(self.run)
    }

    /// The run that this process has, or would start.
    pub fn own_run(&self) -> RunId {
        self.run
    }

    pub fn dead_runs(&mut self, runs: impl Iterator<Item = RunId>) -> Result<Vec<RunId>> {
        let mut dead = Vec::new();
        for run in runs.unique().filter(|run| *run != self.run) {
            if !self.database.is_alive(run)? {
                dead.push(run);
            }
        }
        Ok(dead)
    }

    fn dead_claims(&mut self) -> Result<Vec<Operation>> {
        let mut claimed =
            self.database.all("SELECT * FROM conclusions WHERE claimed_by IS NOT NULL", &[], operations::read)?;
        let dead = self.dead_runs(claimed.iter().filter_map(|operation| operation.standing.claimed_by))?;
        claimed.retain(|operation| operation.standing.claimed_by.is_some_and(|run| dead.contains(&run)));
        Ok(claimed)
    }

    /// Makes the claims of dead runs uncertain, and returns those operations. Call it inside a plan.
    /// No other operation changes, since an attempt in flight already counted as uncertain for them.
    pub fn recover(&mut self) -> Result<Vec<Operation>> {
        let mut operations = self.dead_claims()?;
        for operation in &mut operations {
            self.advance(operation, FactKind::RunDied, None)?;
        }
        Ok(operations)
    }

    /// The same, in a transaction of its own that writes only if there is something to recover.
    pub fn recover_if_needed(&mut self) -> Result<Vec<Operation>> {
        if self.transaction(TransactionMode::Read, Ledger::dead_claims)?.is_empty() {
            return Ok(Vec::new());
        }
        self.transaction(TransactionMode::Plan, Ledger::recover)
    }
}
