//! Runs, and their claims on operations.

use anyhow::Result;
use itertools::Itertools;

use super::database::cells;
use super::{Access, Event, Lane, Ledger, Operation, RunId, TargetId};

impl Ledger {
    /// This process's run, which is started if need be. Call it inside a plan.
    pub fn start_run(&mut self) -> Result<RunId> {
        if let Some(run) = self.run {
            return Ok(run);
        }
        self.ensure_in_service()?;
        let run = RunId((uuid::Uuid::new_v4().as_u64_pair().1 >> 1) as i64);
        self.database.start_run(run)?;
        Ok(*self.run.insert(run))
    }

    pub fn run(&self) -> Option<RunId> {
        self.run
    }

    fn dead_runs(&mut self, runs: impl Iterator<Item = RunId>) -> Result<Vec<RunId>> {
        let mut dead = Vec::new();
        for run in runs.unique().filter(|run| Some(*run) != self.run) {
            if !self.database.is_alive(run)? {
                dead.push(run);
            }
        }
        Ok(dead)
    }

    fn dead_claims(&mut self) -> Result<Vec<i64>> {
        let claims: Vec<(i64, RunId)> =
            self.database.all("SELECT operation, run FROM claims", &[], |row| Ok((row.next()?, row.next()?)))?;
        let dead = self.dead_runs(claims.iter().map(|(_, run)| *run))?;
        Ok(claims.into_iter().filter(|(_, run)| dead.contains(run)).map(|(operation, _)| operation).collect())
    }

    /// Makes the claims of dead runs uncertain, and returns those operations. Call it inside a plan.
    pub fn recover(&mut self) -> Result<Vec<Operation>> {
        let claims = self.dead_claims()?;
        let mut operations = self.operations(claims.into_iter())?;
        for operation in &mut operations {
            self.apply(operation, Event::RunDied, None)?;
            self.database.run("DELETE FROM claims WHERE operation = ?1", &cells![operation.id])?;
        }
        Ok(operations)
    }

    /// The same, in a transaction of its own that writes only if there is something to recover.
    pub fn recover_if_needed(&mut self) -> Result<Vec<Operation>> {
        match self.transaction(Access::Read, Ledger::dead_claims)?.is_empty() {
            true => Ok(Vec::new()),
            false => self.transaction(Access::Plan, Ledger::recover),
        }
    }

    /// Each resource with something to send, and its first operation's id.
    pub fn queued_lanes(&mut self, target: TargetId) -> Result<Vec<(Lane, i64)>> {
        let sql = "SELECT lane, min(id) FROM operations WHERE target = ?1 AND queued = 1 GROUP BY lane";
        self.database.all(sql, &cells![target], |row| Ok((row.next()?, row.next()?)))
    }

    pub fn queued_deliveries(&mut self, target: TargetId) -> Result<Vec<i64>> {
        let sql = "SELECT delivery FROM operations WHERE target = ?1 AND queued = 1";
        self.database.all(sql, &cells![target], |row| row.next())
    }

    /// Drops a release that a run which has ended did not use.
    pub fn withdraw_if_dead(&mut self, operation: &mut Operation) -> Result<()> {
        if !self.dead_runs(operation.standing.released_by.into_iter())?.is_empty() {
            self.apply(operation, Event::Withdraw, None)?;
        }
        Ok(())
    }

    pub fn claim(&mut self, operation: &mut Operation, run: RunId) -> Result<()> {
        anyhow::ensure!(
            self.apply(operation, Event::Claim, None)?,
            "{} cannot be claimed while {}",
            operation.key,
            operation.state()
        );
        self.database.run(
            "INSERT INTO claims VALUES (?1, ?2, ?3, ?4)",
            &cells![operation.target, operation.entry.lane, operation.id, run],
        )
    }

    /// Ends a claim. `lane` is the one that it was claimed in.
    pub fn settle(&mut self, operation: &mut Operation, lane: Lane, event: Event, note: &str) -> Result<()> {
        self.apply(operation, event, Some(note))?;
        self.database.run("DELETE FROM claims WHERE target = ?1 AND lane = ?2", &cells![operation.target, lane])
    }
}
