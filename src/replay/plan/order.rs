//! Keeps a target from being turned back, or left behind, where only the evidence shows the danger.
//! The order among operations alone is judged just before each attempt.

use std::ops::Range;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::Work;
use crate::delivery::Text;
use crate::identity::{Fingerprint, Keyed, Sameness};
use crate::ledger::{Earlier, Event, Operation, Ordering, Reason, State};

/// What a newer change means for this one, and which changes count as that.
pub(super) fn stream(d: &Fingerprint, keyed: &Keyed) -> (Ordering, u64) {
    let (ordering, stream) = match (keyed, d.sameness) {
        (Keyed::Sync(stream), _) => (Ordering::Sync, stream.as_str()),
        (_, Sameness::Snapshot) => (Ordering::Snapshot, d.topic.as_deref().unwrap_or_default()),
        _ => (Ordering::Free, ""),
    };
    (ordering, xxh3_64(stream.as_bytes()))
}

impl Work<'_> {
    fn stream_of(&self, change: usize) -> (Ordering, u64) {
        let keyed = self.evidence.ruling(change).map_or(&Keyed::Unmatched, |ruling| &ruling.keyed);
        stream(&self.evidence.deliveries[self.evidence.best(change)], keyed)
    }

    /// Later evidence can show that what superseded a change was a late copy of an older one, and
    /// the system of record can decline it.
    pub(super) fn revive_if_newest(&mut self, change: usize, id: i64) -> Result<()> {
        if self.operations[&id].standing.reason != Some(Reason::Superseded) || self.planner.live {
            return Ok(());
        }
        let (own, mut newer) = (self.stream_of(change), change + 1..self.history_of(change).end);
        let declined = |change| {
            self.shown(change) <= Some(Earlier::Nearby)
                && self.own(change).iter().any(|id| self.operations[id].standing.reason == Some(Reason::Lifecycle))
        };
        if own.0 == Ordering::Sync && !newer.any(|newer| self.stream_of(newer) == own && !declined(newer)) {
            self.apply(id, Event::Requeue, None)?;
        }
        Ok(())
    }

    pub(super) fn keep_order(&mut self) -> Result<()> {
        for history in self.evidence.histories.iter().filter(|history| history.len() > 1) {
            if history.clone().any(|change| self.shown(change).is_some()) {
                self.stop_older(history.clone())?;
            }
            self.stop_turning_back(history.clone())?;
            if self.first_id > 1 {
                self.find_overtaken(history.clone())?;
            }
        }
        Ok(())
    }

    /// How surely the answers or the effects show that the target has had a change.
    fn shown(&self, change: usize) -> Option<Earlier> {
        self.earlier(change).max(self.effected.contains(&change).then_some(Earlier::Accepted))
    }

    /// The same, unless a person has found that it meant nothing.
    fn still_shown(&mut self, change: usize) -> Result<Option<Earlier>> {
        let Some(shown) = self.shown(change) else { return Ok(None) };
        let operation = self.operation_of(change)?.map(|id| &self.operations[&id]);
        let stands = |operation: &Operation| match shown {
            Earlier::Nearby => !operation.decided,
            _ => operation.standing.taken,
        };
        Ok(operation.is_none_or(stands).then_some(shown))
    }

    /// Held only for a newer change, of which more may be known now.
    fn waits_on_newer(&self, change: usize, operation: &Operation) -> bool {
        operation.standing.reason == Some(Reason::MaybeThisReceiver)
            && !operation.decided
            && self.earlier(change).is_none()
    }

    /// With the newer one's own reason, one command releases both in order.
    fn hold_older(&mut self, id: i64, newer: Earlier, note: Option<&str>) -> Result<()> {
        let reason = if newer == Earlier::Nearby { Reason::MaybeThisReceiver } else { Reason::OlderSnapshot };
        let note = note.or((newer == Earlier::Nearby).then_some("it took a newer state"));
        self.apply(id, Event::Hold(reason), note)
    }

    /// The target may have had a newer change that no operation has sent, such as one that a filter leaves out.
    fn stop_older(&mut self, history: Range<usize>) -> Result<()> {
        // By stream: what only the evidence shows, and what an operation does.
        let (mut had, mut taken) = (HashMap::<u64, Option<Earlier>>::default(), HashSet::default());
        for change in history.rev() {
            let own = self.own(change);
            for id in own.iter().copied() {
                let operation = &self.operations[&id];
                let (stream, waits) = (operation.entry.stream, self.waits_on_newer(change, operation));
                let newer = had.get(&stream).copied().flatten();
                let newer = newer.max((waits && taken.contains(&stream)).then_some(Earlier::Accepted));
                taken.extend(operation.standing.taken.then_some(stream));
                match (operation.entry.ordering, newer.filter(|_| waits || operation.state().is_sendable())) {
                    (Ordering::Free, _) | (_, None) => {}
                    (Ordering::Sync, Some(Earlier::Accepted)) => {
                        self.apply(id, Event::Ignore(Reason::Superseded), None)?
                    }
                    (_, Some(newer)) if !self.planner.listening => self.hold_older(id, newer, None)?,
                    _ => {}
                }
            }
            let unsent = own.iter().all(|id| self.operations[id].state() == State::Ignored);
            let shown = self.still_shown(change)?.filter(|shown| unsent || *shown == Earlier::Nearby);
            let had = had.entry(self.stream_of(change).1).or_default();
            *had = shown.max(*had);
        }
        Ok(())
    }

    /// A newer status of any topic that the target has had, from which the lifecycle has no way back.
    fn stop_turning_back(&mut self, history: Range<usize>) -> Result<()> {
        let lifecycle = self.planner.rules.lifecycle.as_ref().filter(|_| !self.planner.listening);
        let Some(lifecycle) = lifecycle.filter(|lifecycle| lifecycle.current.is_none()) else { return Ok(()) };
        let mut had = None::<(&Text, Earlier)>;
        for change in history.rev() {
            let Some(status) = self.evidence.ruling(change).and_then(|ruling| ruling.status.as_ref()) else { continue };
            let own = self.own(change);
            if let Some((had, newer)) = had.filter(|(had, _)| !lifecycle.allows(had, status)) {
                for id in own {
                    let operation = &self.operations[&id];
                    let waits = operation.state().is_sendable() || self.waits_on_newer(change, operation);
                    if waits && operation.entry.ordering != Ordering::Sync {
                        self.hold_older(id, newer, Some(&format!("{had} to {status}")))?;
                    }
                }
            } else if had.is_none() && lifecycle.names(status) {
                let taken = own.iter().any(|id| self.operations[id].standing.taken).then_some(Earlier::Uncertain);
                had = self.still_shown(change)?.max(taken).map(|newer| (status, newer));
            }
        }
        Ok(())
    }

    /// Evidence that comes late can show that a snapshot was sent after a newer one, which has left
    /// the target behind. Sending the newer one again is for a person to decide.
    fn find_overtaken(&mut self, history: Range<usize>) -> Result<()> {
        let sent = history.flat_map(|change| self.own(change).into_iter().map(move |id| (change, id)));
        let snapshots = sent
            .map(|(change, id)| (change, &self.operations[&id]))
            .filter(|(_, operation)| operation.entry.ordering != Ordering::Free && operation.state() != State::Ignored);
        let mut found = Vec::new();
        for stream in snapshots.into_group_map_by(|(_, operation)| operation.entry.stream).into_values() {
            let newest =
                stream.iter().max_by_key(|(change, operation)| (*change, operation.standing.taken, operation.sent_at));
            let taken = stream.iter().filter(|(_, operation)| operation.standing.taken);
            if let (Some((change, newest)), Some((older, last))) =
                (newest, taken.max_by_key(|(_, operation)| operation.sent_at))
                && newest.standing.taken
                && last.sent_at > newest.sent_at
                && !last.decided
                && self.evidence.first(*older).content != self.evidence.first(*change).content
            {
                let key = Text::from(format!("{}+after-{}", newest.key, last.id));
                found.push((*change, key, newest.entry.clone(), last.key.clone()));
            }
        }
        for (change, key, entry, older) in found {
            if self.with_key(&key, change)?.is_empty() {
                let id = self.create(change, key, entry)?;
                self.apply(id, Event::Hold(Reason::Overtaken), Some(&format!("overtaken by {older}")))?;
            }
        }
        Ok(())
    }
}
