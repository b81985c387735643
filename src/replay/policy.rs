//! How a run sends, and the last checks that an operation passes before it goes.

use std::time::Duration;

use anyhow::Result;

use super::{Destination, Limits, Target, Trust, outgoing};
use crate::delivery::{Fidelity, Request};
use crate::identity::Lifecycle;
use crate::ledger::{Event, Front, Ledger, Operation, Ordering, Reason, State};
use crate::provider::Providers;
use crate::shelf::Bodies;
use crate::time::Time;

#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub target: &'a Target,
    pub providers: &'a Providers,
    pub trust: Trust<'a>,
    pub limits: Limits,
    pub lifecycle: Option<&'a Lifecycle>,
    /// For the lifecycle's `current` command.
    pub timeout: Duration,
    /// The target dedupes by itself, so an unknown result can be tried again.
    pub idempotent: bool,
    /// Hold a snapshot that is older than one already taken.
    pub hold_older: bool,
    /// Hold a request whose signed time the receiver would refuse.
    pub hold_expired: bool,
}

impl Policy<'_> {
    pub fn asks_system_of_record(&self) -> bool {
        self.lifecycle.is_some_and(|lifecycle| lifecycle.current.is_some())
    }

    /// Whether the lifecycle has no way back from a newer status, of any topic, that the target may have.
    /// The plan judges this for all but what is released.
    fn turns_back(&self, ledger: &mut Ledger, operation: &Operation) -> Result<bool> {
        let lifecycle = self.lifecycle.filter(|lifecycle| lifecycle.current.is_none());
        let Some((lifecycle, status)) = lifecycle.zip(operation.entry.status.as_ref()) else { return Ok(false) };
        let latest = ledger.latest_with_status(operation.target, operation.entry.lane)?;
        let stays = |newer: &&Operation| {
            let passed_over = self.idempotent && newer.state() == State::Uncertain;
            newer.standing.taken && (newer.standing.released_by.is_none() || passed_over)
        };
        let newer = latest.iter().take_while(|newer| newer.entry.position > operation.entry.position).filter(stays);
        let had = newer.filter_map(|newer| newer.entry.status.as_ref()).find(|had| lifecycle.names(had));
        Ok(had.is_some_and(|had| !lifecycle.allows(had, status)))
    }

    /// What to send. `None` if the operation was held or ignored instead.
    pub fn ready(&self, ledger: &mut Ledger, front: &mut Front, now: Time) -> Result<Option<Request>> {
        if self.turn_away(ledger, front, now)? {
            return Ok(None);
        }
        let Front { operation, delivery, .. } = front;
        let endpoint = if let Destination::Http(endpoint) = &self.target.destination { Some(endpoint) } else { None };
        let request = ledger.request(delivery.slot)?.ok_or((Reason::NoBody, "pruned".to_owned()));
        match request.and_then(|request| outgoing::prepare(request, delivery, operation, endpoint, self.trust)) {
            Ok(request) if self.hold_expired && endpoint.is_some() && delivery.provider.has_expired(&request, now) => {
                let detail = "its signature's time is too old for a receiver to accept, and no given secret renews it";
                ledger.apply(operation, Event::Hold(Reason::CannotSign), Some(detail)).map(|_| None)
            }
            Ok(request) => Ok(Some(request)),
            Err((reason, detail)) => ledger.apply(operation, Event::Hold(reason), Some(&detail)).map(|_| None),
        }
    }

    /// Whether [`Policy::ready`] would give a request. It reads the body only where signing can fail.
    pub fn would_send(&self, ledger: &mut Ledger, front: &mut Front, now: Time) -> Result<bool> {
        let is_signed_afresh = front.delivery.provider.signature_expires() || self.trust.sign_with.is_some();
        if is_signed_afresh && self.target.receiver().is_some() {
            return Ok(self.ready(ledger, front, now)?.is_some());
        }
        Ok(!self.turn_away(ledger, front, now)?)
    }

    /// The last checks, made just before each attempt. Says whether one took the operation off the queue.
    fn turn_away(&self, ledger: &mut Ledger, front: &mut Front, now: Time) -> Result<bool> {
        let Front { operation, delivery, overtaken, .. } = front;
        let released = operation.standing.released_by.is_some();
        let overruled = released && operation.standing.reason == Some(Reason::OlderSnapshot);
        let born = delivery.at().unwrap_or(operation.planned_at);
        let too_old = self.limits.max_age.is_some_and(|age| born.plus(age) < now);
        let event = match operation.entry.ordering {
            _ if delivery.body == Fidelity::Absent => Event::Hold(Reason::NoBody),
            Ordering::Sync if *overtaken => Event::Ignore(Reason::Superseded),
            Ordering::Snapshot if self.hold_older && !overruled && *overtaken => Event::Hold(Reason::OlderSnapshot),
            _ if self.hold_older && released && !overruled && self.turns_back(ledger, operation)? => {
                Event::Hold(Reason::OlderSnapshot)
            }
            _ if too_old && !released => Event::Expire,
            _ if too_old && self.idempotent && operation.state() == State::Uncertain => Event::Withdraw,
            _ => return Ok(false),
        };
        anyhow::ensure!(
            ledger.apply(operation, event, None)?,
            "{} cannot leave the queue while {}",
            operation.key,
            operation.state()
        );
        Ok(true)
    }
}
