//! The reasons to hold an operation that show while planning.

use anyhow::Result;
use itertools::Itertools;

use super::{Doubled, Work, keys, row};
use crate::delivery::{Text, Witness};
use crate::identity::{Doubt, Keyed};
use crate::ledger::{Entry, Event, Operation, Ordering, Reason, State};

/// How many copies of a change are searched for proof that another is not the same.
const COPIES: usize = 8;

impl<'a> Work<'a> {
    /// Why sending might do harm, where the evidence cannot tell.
    pub(super) fn hold(&mut self, change: usize, entry: &Entry, keyed: &Keyed) -> Result<Option<(Reason, String)>> {
        let (evidence, planner) = (self.evidence, self.planner);
        let at = self.member(change, entry.delivery).unwrap_or(evidence.changes[change].first());
        let d = &evidence.deliveries[at];
        let declared = matches!(keyed, Keyed::Key(_));
        let doubt = evidence.changes[change].doubt.or(self.echoed.contains(&change).then_some(Doubt::EqualToLater));
        let doubt = doubt.or_else(|| self.may_repeat(change, at).then_some(Doubt::Return));
        let doubt = doubt.filter(|doubt| !declared || *doubt == Doubt::Scope);
        // A run that bounded the outage may have queued it already.
        let only_listed = evidence.copies(change).all(|d| d.witness == Witness::EventList)
            && !self.own(change).iter().any(|id| self.operations[id].standing.is_queued());
        let nearby = evidence.copies(change).find_map(|d| self.taken_nearby.get(&row(d))).map(Text::to_string);
        let held = |reason, detail: &str| Ok(Some((reason, detail.to_owned())));
        match (keyed, doubt) {
            _ if !planner.live && (!d.body.is_whole() || d.slot.is_none()) => {
                held(Reason::NoBody, if d.body.is_whole() { "pruned" } else { d.body.into() })
            }
            (Keyed::Missing(field), _) => held(Reason::MissingKey, field),
            _ if declared && !self.with_key(&keys::pruned_marker(entry.lane).into(), change)?.is_empty() => {
                held(Reason::Pruned, "")
            }
            _ if nearby.is_some() => Ok(nearby.map(|other| (Reason::MaybeThisReceiver, other))),
            _ if planner.live => Ok(None),
            _ if d.test && self.live_providers.contains(d.provider.name.as_str()) => held(Reason::TestEvent, ""),
            (_, Some(doubt)) => held(Reason::Undecided, doubt.explain()),
            _ if only_listed && planner.target.is_beyond_loopback() && !planner.filter.is_bounded_in_time() => {
                held(Reason::EventListOnly, "")
            }
            _ => Ok(None),
        }
    }

    /// Of equal requests only the oldest goes unasked, and not even that if the target has had a later one.
    pub(super) fn find_echoed(&mut self) {
        let begun = |operation: &Operation| {
            operation.standing.taken || (operation.standing.is_queued() && operation.attempts > 0)
        };
        let had = |change: &usize| {
            self.earlier(*change).is_some() || self.own(*change).iter().any(|id| begun(&self.operations[id]))
        };
        let sets = self.evidence.equal_requests();
        self.echoed = sets.filter(|changes| changes[1..].iter().any(had)).map(|changes| changes[0]).collect();
    }

    /// Whether a delivery may be of the same change as one that the target has had, or will get.
    pub(super) fn may_repeat(&self, change: usize, at: usize) -> bool {
        self.returns.alike(change).any(|other| {
            let operations = self.own(other).into_iter().map(|id| &self.operations[&id]);
            let mut going = operations.filter(|operation| operation.standing.taken || operation.standing.is_queued());
            going.any(|operation| {
                self.member(other, operation.entry.delivery).is_some_and(|sent| {
                    !self.returns.is_apart(at, sent, self.evidence.changes[other].members().take(COPIES))
                })
            })
        })
    }

    /// The one of a change's deliveries that has this row.
    fn member(&self, change: usize, delivery: i64) -> Option<usize> {
        self.evidence.changes[change].members().find(|at| row(&self.evidence.deliveries[*at]) == delivery)
    }

    /// Evidence that comes late can show that what was sent was a repeat, or may have been.
    pub(super) fn note_if_doubled(&mut self, change: usize, own: &[i64]) {
        let own = own.iter().map(|id| &self.operations[id]);
        let sent = own.filter(|operation| operation.standing.taken && operation.attempts > 0).collect_vec();
        let doubt = self.evidence.changes[change].doubt.filter(|_| self.evidence.declared_key(change).is_none());
        match (&sent[..], doubt) {
            ([_, _, ..], _) => self.doubled.push(Doubled::Surely(sent.iter().map(|sent| sent.key.clone()).collect())),
            ([only], Some(doubt @ Doubt::ThereAndBack)) if !only.decided => {
                self.doubled.push(Doubled::Maybe(only.key.clone(), doubt))
            }
            _ => {}
        }
    }

    pub(super) fn set_hold(&mut self, id: i64, hold: Option<(Reason, String)>) -> Result<()> {
        hold.map_or(Ok(()), |(reason, detail)| {
            self.apply(id, Event::Hold(reason), Some(&*detail).filter(|detail| !detail.is_empty()))
        })
    }

    /// Evidence that comes late can show that a snapshot was sent after a newer one, which has left
    /// the target behind. Sending the newer one again is for a person to decide.
    pub(super) fn find_overtaken(&mut self) -> Result<()> {
        for history in self
            .evidence
            .histories
            .iter()
            .filter(|history| history.len() > 1 && self.first_id > 1)
            .cloned()
            .collect_vec()
        {
            let sent = history.flat_map(|change| self.own(change).into_iter().map(move |id| (change, id)));
            let snapshots = sent
                .map(|(change, id)| (change, &self.operations[&id]))
                .filter(|(_, operation)| operation.entry.ordering != Ordering::Free);
            let mut found = Vec::new();
            for stream in snapshots
                .filter(|(_, operation)| operation.state() != State::Ignored)
                .into_group_map_by(|(_, operation)| operation.entry.stream)
                .into_values()
            {
                let newest = stream
                    .iter()
                    .max_by_key(|(change, operation)| (*change, operation.standing.taken, operation.sent_at));
                let last_sent = stream
                    .iter()
                    .filter(|(_, operation)| operation.standing.taken)
                    .max_by_key(|(_, operation)| operation.sent_at);
                if let (Some((change, newest)), Some((older, last))) = (newest, last_sent)
                    && newest.standing.taken
                    && last.sent_at > newest.sent_at
                    && !last.decided
                    && self.evidence.first(*older).content != self.evidence.first(*change).content
                {
                    found.push((
                        *change,
                        Text::from(format!("{}+after-{}", newest.key, last.id)),
                        newest.entry.clone(),
                        last.key.clone(),
                    ));
                }
            }
            for (change, key, entry, older) in found {
                if self.with_key(&key, change)?.is_empty() {
                    let id = self.create(change, key, entry)?;
                    self.apply(id, Event::Hold(Reason::Overtaken), Some(&format!("overtaken by {older}")))?;
                }
            }
        }
        Ok(())
    }
}
