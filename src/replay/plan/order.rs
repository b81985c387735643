//! Keeps a target from being turned back, or left behind, where only the evidence shows the danger.
//! The order among operations alone is judged just before each attempt.

use std::ops::Range;

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::Work;
use crate::delivery::Text;
use crate::identity::{Fingerprint, Keyed, Sameness};
use crate::ledger::{Earlier, Event, Ordering, Reason, State};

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
            !self.shows_taken(change)
                && self.own(change).iter().any(|id| self.operations[id].standing.reason == Some(Reason::Lifecycle))
        };
        if own.0 == Ordering::Sync && !newer.any(|newer| self.stream_of(newer) == own && !declined(newer)) {
            self.apply(id, Event::Requeue, None)?;
        }
        Ok(())
    }

    pub(super) fn keep_order(&mut self) -> Result<()> {
        for history in self.evidence.histories.iter().filter(|history| history.len() > 1) {
            if history.clone().any(|change| self.shows_taken(change)) {
                self.stop_older(history.clone())?;
            }
            self.stop_turning_back(history.clone())?;
            if self.first_id > 1 {
                self.find_overtaken(history.clone())?;
            }
        }
        Ok(())
    }

    fn shows_taken(&self, change: usize) -> bool {
        self.earlier(change) > Some(Earlier::Nearby) || self.effected.contains(&change)
    }

    /// A person may have found that the answer meant nothing.
    fn has_answered(&mut self, change: usize) -> Result<bool> {
        Ok(self.shows_taken(change) && self.operation_of(change)?.is_none_or(|id| self.operations[&id].standing.taken))
    }

    /// The target may have had a newer change that no operation sends, such as one that a filter leaves out.
    fn stop_older(&mut self, history: Range<usize>) -> Result<()> {
        // For each stream: whether the target surely had one.
        let mut had = HashMap::<u64, bool>::default();
        for change in history.rev() {
            let own = self.own(change);
            if own.iter().all(|id| self.operations[id].state() == State::Ignored) && self.has_answered(change)? {
                *had.entry(self.stream_of(change).1).or_default() |= self.earlier(change) != Some(Earlier::Uncertain);
            }
            for id in own {
                let operation = &self.operations[&id];
                let event = match (operation.entry.ordering, had.get(&operation.entry.stream)) {
                    _ if !operation.state().is_sendable() => continue,
                    (Ordering::Sync, Some(true)) => Event::Ignore(Reason::Superseded),
                    (Ordering::Snapshot | Ordering::Sync, Some(_)) if !self.planner.listening => {
                        Event::Hold(Reason::OlderSnapshot)
                    }
                    _ => continue,
                };
                self.apply(id, event, None)?;
            }
        }
        Ok(())
    }

    /// A newer status of any topic that the target has had, from which the lifecycle has no way back.
    fn stop_turning_back(&mut self, history: Range<usize>) -> Result<()> {
        let lifecycle = self.planner.rules.lifecycle.as_ref().filter(|_| !self.planner.listening);
        let Some(lifecycle) = lifecycle.filter(|lifecycle| lifecycle.current.is_none()) else { return Ok(()) };
        let mut had = None::<&Text>;
        for change in history.rev() {
            let Some(status) = self.evidence.ruling(change).and_then(|ruling| ruling.status.as_ref()) else { continue };
            let own = self.own(change);
            if let Some(had) = had.filter(|had| !lifecycle.allows(had, status)) {
                for id in own {
                    let operation = &self.operations[&id];
                    if operation.state().is_sendable() && operation.entry.ordering != Ordering::Sync {
                        self.apply(id, Event::Hold(Reason::OlderSnapshot), Some(&format!("{had} to {status}")))?;
                    }
                }
            } else if own.iter().any(|id| self.operations[id].standing.taken) || self.has_answered(change)? {
                had = had.or(Some(status));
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
