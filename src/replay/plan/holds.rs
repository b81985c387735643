//! The reasons to hold an operation that show while planning.

use anyhow::Result;
use itertools::Itertools;

use super::{Doubled, Work, row};
use crate::delivery::Witness;
use crate::identity::{Doubt, Keyed};
use crate::ledger::{Entry, Event, Reason};
use crate::provider::Verdict;

impl<'a> Work<'a> {
    /// Why sending might do harm, where the evidence cannot tell.
    pub(super) fn hold(
        &mut self,
        change: usize,
        entry: &Entry,
        own: &[i64],
        keyed: &Keyed,
    ) -> Result<Option<(Reason, String)>> {
        let (evidence, planner) = (self.evidence, self.planner);
        let at = self.member(change, entry.delivery).unwrap_or(evidence.changes[change].first());
        let d = &evidence.deliveries[at];
        let declared = matches!(keyed, Keyed::Key(_));
        let doubt = evidence.changes[change].doubt.or_else(|| self.may_repeat(change, at).then_some(Doubt::Return));
        let doubt = doubt.filter(|doubt| !declared || *doubt == Doubt::Scope).or(self.doubts.get(&change).copied());
        let doubt = doubt.or(self.is_taken_without_source(change, keyed).then_some(Doubt::Unnamed));
        let is_queued = own.iter().any(|id| self.operations[id].standing.is_queued());
        // A run that bounded the outage may have queued it already.
        let only_listed = evidence.copies(change).all(|d| d.witness == Witness::EventList) && !is_queued;
        let nearby = self.sibling_with(change, keyed)?.map(|name| format!("sent to {name}"));
        let held = |reason, detail: &str| Ok(Some((reason, detail.to_owned())));
        match (keyed, doubt) {
            _ if !planner.live && (!d.body.is_whole() || d.slot.is_none()) => {
                held(Reason::NoBody, if d.body.is_whole() { "pruned" } else { d.body.into() })
            }
            (Keyed::Missing(field), _) => held(Reason::MissingKey, field),
            _ if declared && self.may_be_pruned(change, d)? => held(Reason::Pruned, ""),
            _ if nearby.is_some() => Ok(nearby.map(|other| (Reason::MaybeThisReceiver, other))),
            _ if planner.live || (planner.listening && is_queued) => Ok(None),
            _ if d.test && self.live_providers.contains(d.provider.name.as_str()) => held(Reason::TestEvent, ""),
            (_, Some(doubt)) => held(Reason::Undecided, doubt.explain()),
            _ if only_listed && planner.target.is_beyond_loopback() && !planner.filter.is_bounded_in_time() => {
                held(Reason::EventListOnly, "")
            }
            _ => Ok(None),
        }
    }

    /// A forgery must neither keep a key from the real change, nor supersede it.
    pub(super) fn hold_discredited(&mut self) -> Result<()> {
        let evidence = self.evidence;
        for d in
            evidence.deliveries.iter().filter(|d| d.given == Some(Verdict::Invalid) && !d.signature.verdict.matched())
        {
            let Some(operation) = self.carried.get(&row(d)).map(|carried| &self.operations[&carried.operation]) else {
                continue;
            };
            let (id, waits) =
                (operation.id, operation.state().is_sendable() || operation.standing.reason == Some(Reason::Invalid));
            if waits && !operation.standing.taken && operation.entry.delivery == row(d) && !self.planner.trust.admits(d)
            {
                self.apply(id, Event::Hold(Reason::Invalid), None)?;
                self.discredited.insert(id);
            }
        }
        Ok(())
    }

    /// The one of a change's deliveries that has this row.
    pub(super) fn member(&self, change: usize, delivery: i64) -> Option<usize> {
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
}
