//! What a running listener asks of the ledger, and notes in it.

use std::time::Duration;

use anyhow::Result;

use super::backlog::{FAILING, STUCK};
use super::database::{cells, word};
use super::{LOCAL, Ledger, Pile, operations};
use crate::decision::{Lane, Offer, Operation, OperationId, State, TargetId};
use crate::delivery::{Text, Witness};
use crate::identity::Role;
use crate::receiver::Receiver;
use crate::time::Time;

/// A target's operations that have not gone through.
#[derive(Clone, Copy, Default)]
pub struct Census {
    pub queued: u32,
    pub oldest_queued: Option<Time>,
    /// Queued, and counted as needing a person all the same.
    pub failing: u32,
    pub uncertain: u32,
    pub held: u32,
    pub failed: u32,
    /// Their keys keep back a change of other content.
    pub withholding: u32,
}

impl Census {
    pub fn needs_person(&self) -> u32 {
        self.uncertain + self.held + self.failed + self.failing
    }
}

/// A queue that no run is sending.
#[derive(Clone)]
pub struct Stranded {
    pub target: Text,
    /// That of one of its operations.
    pub provider: Text,
    pub queued: u32,
}

/// Requests that claimed to be a provider's, and were refused for their signature.
#[derive(Clone)]
pub struct Refusals {
    pub route: Text,
    pub provider: Text,
    pub requests: u32,
    pub first: Time,
    pub last: Time,
}

impl Refusals {
    /// How long they matter. Forgeries are refused too and nobody settles those, so refusals must lapse by themselves.
    pub const LAPSE: Duration = Duration::from_secs(7 * 86_400);
}

/// The last request, other than a ping, that a listener took from one sender at one address.
pub struct LastTaken {
    pub provider: Text,
    pub receiver: Receiver,
    pub source: Option<Text>,
    pub registration: Option<Text>,
    pub at: Time,
}

impl Ledger {
    /// From now on every transaction fails if the ledger's file is gone, or its server takes too long.
    pub fn stand_guard(&mut self, longest_answer: Duration) -> Result<()> {
        self.database.stand_guard(longest_answer)
    }

    /// Outside any transaction. Says whether a reader keeps the write-ahead log from being emptied.
    pub fn trim_log(&mut self) -> Result<bool> {
        self.database.trim_log()
    }

    /// Writes a megabyte, or removes it. A smaller write can succeed on a disk that has no room for requests.
    pub fn set_ballast(&mut self, is_wanted: bool) -> Result<()> {
        if !is_wanted {
            return self.database.run("DELETE FROM ballast", &[]);
        }
        let bytes: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(1 << 20).collect();
        self.database.run("INSERT INTO ballast VALUES (?1)", &cells![&bytes[..]])
    }

    /// The targets that no run is sending to.
    fn unattended(&mut self) -> Result<Vec<(TargetId, Text)>> {
        let mut unattended = Vec::new();
        for (id, target) in self.targets()? {
            let senders = self.senders(&target)?;
            if target != LOCAL && !senders.is_listening && !senders.is_replaying {
                unattended.push((id, target));
            }
        }
        Ok(unattended)
    }

    /// What is uncertain, held or failed at the targets that no run is sending to, such as a route's old URL.
    pub fn left_behind(&mut self) -> Result<Census> {
        let mut sum = Census::default();
        for (id, _) in self.unattended()? {
            let census = self.census(id)?;
            sum.uncertain += census.uncertain;
            sum.held += census.held;
            sum.failed += census.failed;
        }
        Ok(sum)
    }

    pub fn stranded(&mut self) -> Result<Vec<Stranded>> {
        let mut stranded = Vec::new();
        for (id, target) in self.unattended()? {
            let sql = "SELECT provider FROM deliveries JOIN origins USING (origin)
                WHERE id = (SELECT delivery FROM conclusions WHERE target = ?1 AND queued = 1 LIMIT 1)";
            if let Some(provider) = self.database.one(sql, &cells![id])? {
                stranded.push(Stranded { target, provider, queued: self.size_of(id, Pile::Queued)? as u32 });
            }
        }
        Ok(stranded)
    }

    pub fn census(&mut self, target: TargetId) -> Result<Census> {
        let oldest_queued = self.top_of(target, Pile::Queued, 1)?.pop().map(|oldest| oldest.planned_at);
        let mut census = Census { oldest_queued, ..Census::default() };
        for (pile, size) in self.piles(target)? {
            *match pile {
                Pile::Stuck(State::Uncertain, _) => &mut census.uncertain,
                Pile::Stuck(State::Held, _) => &mut census.held,
                Pile::Stuck(..) => &mut census.failed,
                Pile::Failing => &mut census.failing,
                Pile::Queued => &mut census.queued,
                Pile::Withholding => &mut census.withholding,
            } += size as u32;
        }
        Ok(census)
    }

    /// The resources with something to send, each with its oldest operation, from the first one past `after`.
    pub fn queued_lanes(
        &mut self,
        target: TargetId,
        after: OperationId,
        most: u32,
    ) -> Result<Vec<(Lane, OperationId)>> {
        let sql = "SELECT lane, min(id) FROM conclusions WHERE target = ?1 AND queued = 1
            GROUP BY lane HAVING min(id) > ?2 ORDER BY min(id) LIMIT ?3";
        self.database.all(sql, &cells![target, after, most], |row| Ok((row.next()?, row.next()?)))
    }

    /// The resources whose long wait a person has cut short.
    pub fn hastened_lanes(&mut self, target: TargetId) -> Result<Vec<Lane>> {
        let sql = format!(
            "SELECT lane FROM conclusions WHERE {FAILING} AND (not_before IS NULL OR release NOT LIKE 'deduped%')"
        );
        self.database.all(&sql, &cells![target], |row| row.next())
    }

    /// The rows from `first` to `last` that some operation may still have to send.
    pub(super) fn open_deliveries_among(&mut self, target: TargetId, first: i64, last: i64) -> Result<Vec<i64>> {
        let among = "SELECT delivery FROM conclusions WHERE delivery + 0 BETWEEN ?2 AND ?3 AND";
        let sql = format!("{among} target = ?1 AND queued = 1 UNION ALL {among} {STUCK}");
        self.database.all(&sql, &cells![target, first, last], |row| row.next())
    }

    /// The operations with an unknown result that are not going to be retried.
    pub fn unsettled(&mut self, target: TargetId) -> Result<Vec<Operation>> {
        self.unsettled_where("", target)
    }

    pub fn left_by_dead_runs(&mut self, target: TargetId) -> Result<Vec<Operation>> {
        self.unsettled_where("AND reason = 'run-died' AND release IS NULL AND declared = 0", target)
    }

    fn unsettled_where(&mut self, condition: &str, target: TargetId) -> Result<Vec<Operation>> {
        let sql = format!("SELECT * FROM conclusions WHERE {STUCK} AND state = 'uncertain' {condition}");
        self.database.all(&sql, &cells![target], operations::read)
    }

    /// When the operation's delivery reached a listener that took over the provider's retries.
    pub fn retries_promised_at(&mut self, operation: &Operation) -> Result<Option<Time>> {
        let sql = "SELECT at FROM facts
            WHERE delivery = ?1 AND element = ?2 AND target = ?3 AND event = 'offer' AND manner = ?4";
        let delivery = operation.delivery;
        self.database
            .one(sql, &cells![delivery.row, delivery.element, operation.target, word(Offer::ArrivedWithRetries)])
    }

    /// They are summed by the hour, so that whoever sends forgeries cannot fill the ledger.
    pub fn add_refusals(&mut self, refusals: &Refusals) -> Result<()> {
        let Refusals { route, provider, requests, first, last } = refusals;
        let sql = "INSERT INTO refusals VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (route, provider, hour)
            DO UPDATE SET requests = refusals.requests + ?4, last_at = ?6";
        self.database.run(sql, &cells![route.as_str(), provider.as_str(), last.unix() / 3600, *requests, *first, *last])
    }

    /// When something that `pull` fetched from this provider last came into the ledger.
    pub fn last_pull_stored(&mut self, provider: &str) -> Result<Option<Time>> {
        let sql = "SELECT max(origin) FROM origins WHERE provider = ?1 AND signature = 'sealed'";
        let Some(origin) = self.database.one::<i64>(sql, &cells![provider])? else { return Ok(None) };
        self.database
            .one("SELECT stored_at FROM deliveries WHERE origin = ?1 ORDER BY id DESC LIMIT 1", &cells![origin])
    }

    pub fn verified_sources(&mut self, provider: &str) -> Result<Vec<Text>> {
        let sql =
            "SELECT DISTINCT source FROM origins WHERE provider = ?1 AND signature = 'valid' AND source IS NOT NULL";
        self.database.all(sql, &cells![provider], |row| row.next())
    }

    pub fn last_taken(&mut self, since: Time) -> Result<Vec<LastTaken>> {
        let sql = "SELECT provider, receiver, source, registration, max(sorted_at)
            FROM deliveries JOIN origins USING (origin)
            WHERE sorted_at >= ?1 AND witness = ?2 AND role <> ?3 GROUP BY provider, receiver, source, registration";
        self.database.all(sql, &cells![since, word(Witness::Listener), word(Role::Ping)], |row| {
            let (provider, receiver) = (row.next()?, Receiver::stored(row.next()?));
            Ok(LastTaken { provider, receiver, source: row.next()?, registration: row.next()?, at: row.next()? })
        })
    }

    /// By the hour, oldest first.
    pub fn refusals(&mut self, since: Time) -> Result<Vec<Refusals>> {
        let sql =
            "SELECT route, provider, requests, first_at, last_at FROM refusals WHERE last_at >= ?1 ORDER BY first_at";
        self.database.all(sql, &cells![since], |row| {
            let (route, provider, requests) = (row.next()?, row.next()?, row.next()?);
            Ok(Refusals { route, provider, requests, first: row.next()?, last: row.next()? })
        })
    }
}
