//! Finds the one operation that stands for a change, or makes it.

use anyhow::Result;
use foldhash::HashSet;

use super::transitions::Judged;
use super::{Work, order, row};
use crate::identity::{Fingerprint, Keyed, Sameness};
use crate::ledger::{Carried, Earlier, Entry, Event, Operation, Ordering, Reason, Standing, State};
use crate::shelf::Bodies;

impl<'a> Work<'a> {
    pub(super) fn assign(&mut self, change: usize, may_have_split: bool) -> Result<()> {
        let (evidence, planner) = (self.evidence, self.planner);
        let carried = |d: &Fingerprint| self.carried.get(&row(d)).copied();
        let wanted = evidence.copies(change).any(|d| planner.wants(d));
        let was_copy = evidence.copies(change).any(|d| carried(d).is_some_and(|carried| !carried.folded));
        let admitted = |at: &usize| {
            let d = &evidence.deliveries[*at];
            planner.trust.admits(d) || (d.given.is_none() && carried(d).is_some())
        };
        // Of equally good copies, one that the filters select goes.
        let members = |selected| {
            evidence.changes[change]
                .members()
                .filter(move |at| planner.filter.selects(&evidence.deliveries[*at]) == selected)
        };
        let sendable = || members(true).chain(members(false)).filter(admitted);
        let Some(best) = evidence.best_of(sendable()) else {
            let taken = !self.own(change).is_empty() || self.earlier(change) == Some(Earlier::Accepted);
            self.refused_changes += usize::from(wanted && !taken);
            return Ok(());
        };
        let own = self.own(change);
        let relevant = wanted || (was_copy && may_have_split);
        if planner.live && !wanted && (!relevant || !own.is_empty()) {
            return Ok(());
        }
        let is_clear = |at: &usize| !self.may_repeat(change, *at);
        let clear = || evidence.best_of(sendable().filter(is_clear));
        let d = &evidence.deliveries[Some(best).filter(is_clear).or_else(clear).unwrap_or(best)];
        self.note_if_doubled(change, &own);
        let ruling = match &d.ruling {
            Some(ruling) => Some((**ruling).clone()),
            None if planner.rules.is_empty() => None,
            None => planner.rules.judge_stored(d, self.ledger.request(d.slot)?),
        };
        // Its body is pruned, so what the rules once made of it stands.
        if let Some(carried) = self.as_planned(change).filter(|_| ruling.is_none() && !planner.rules.is_empty()) {
            self.assigned[change] = relevant.then_some(carried);
            return Ok(());
        }
        let ruling = ruling.unwrap_or_default();
        let (ordering, stream) = order::stream(d, &ruling.keyed);
        let entry = Entry {
            resource: d.resource.clone(),
            delivery: row(d),
            lane: self.lane(change),
            stream,
            ordering,
            status: ruling.status,
            position: evidence.position(change),
        };
        let settled = evidence.copies(change).any(|d| self.carried.contains_key(&row(d)));
        let judged = self.judge_transition(change, &entry, &own, settled)?;
        if !relevant {
            return Ok(());
        }
        let carried = match (judged, &ruling.keyed) {
            // What the lifecycle refuses must not use up the key of a change that it allows.
            (Judged::Illegal(note), _) => self.ignore_transition(change, entry, own, &note)?,
            (judged, keyed) => self.place(change, entry, own, keyed, judged == Judged::Legal)?,
        };
        self.assigned[change] = Some(carried);
        self.revive_if_newest(change, carried.operation)?;
        for d in evidence.copies(change) {
            let current = self.carried.get(&row(d)).copied();
            let sender = |carried: Carried| {
                Some(&self.operations[&carried.operation]).filter(|operation| operation.entry.delivery == row(d))
            };
            let takes_over = sender(carried).is_some();
            let belongs = takes_over || current.is_some() || (d.given.is_some() && planner.trust.admits(d));
            // A delivery leaves the operation that sends it only if that is ignored and the new one sends it.
            let may_move = current.and_then(sender).is_none_or(|own| takes_over && own.state() == State::Ignored);
            if belongs && may_move && current != Some(carried) {
                self.ledger.carry(self.target, row(d), carried)?;
                self.carried.insert(row(d), carried);
            }
        }
        Ok(())
    }

    /// What earlier runs made of a change.
    fn as_planned(&self, change: usize) -> Option<Carried> {
        let own = self.own(change).first().map(|&operation| Carried { operation, folded: false });
        let mut carriers = self.evidence.copies(change).filter_map(|d| self.carried.get(&row(d)).copied());
        own.or_else(|| carriers.find(|carried| carried.folded))
    }

    /// The operation that stands for a change, also one that this run does not plan.
    pub(super) fn operation_of(&mut self, change: usize) -> Result<Option<i64>> {
        let evidence = self.evidence;
        let mut candidates = Vec::from_iter(self.assigned[change].map(|carried| carried.operation));
        if let Some(key) = evidence.declared_key(change) {
            candidates.extend(self.with_key(key, change)?);
        }
        let planned = self.as_planned(change).filter(|carried| !carried.folded || evidence.ruling(change).is_none());
        let mut candidates = candidates.into_iter().chain(planned.map(|carried| carried.operation));
        Ok(candidates
            .find(|id| !matches!(self.operations[id].standing.reason, Some(Reason::Folded | Reason::Lifecycle))))
    }

    /// Finds the one operation that stands for a change, or makes it.
    pub(super) fn place(
        &mut self,
        change: usize,
        entry: Entry,
        own: Vec<i64>,
        keyed: &Keyed,
        legal: bool,
    ) -> Result<Carried> {
        let d = self.evidence.first(change);
        let declared = if let Keyed::Key(key) = keyed { Some(key) } else { None };
        let mut candidates = own.clone();
        if let Some(key) = declared {
            candidates.extend(self.with_key(key, change)?);
        } else if own.is_empty() && matches!(d.sameness, Sameness::Event(_)) {
            // The same event, even if no record of it was recognised as a relative.
            candidates.extend(self.with_key(&self.evidence.default_key(change), change)?);
        }
        let rank = |operation: &Operation| {
            let underway = operation.standing.taken || operation.state() == State::Processing;
            let dismissed = operation.state() == State::Ignored && operation.standing.reason != Some(Reason::Abandoned);
            let position = if own.contains(&operation.id) { entry.position } else { operation.entry.position };
            (!underway, dismissed, operation.attempts == 0, position)
        };
        let keeper = candidates.iter().map(|id| &self.operations[id]).min_by_key(|operation| rank(operation));
        // A change that the lifecycle now allows goes under its rule's key, and not its own.
        let unkeyed = |operation: &&Operation| {
            operation.state() == State::Ignored
                && operation.attempts == 0
                && !operation.decided
                && declared.is_some_and(|key| *key != operation.key)
                && (legal || operation.standing.reason != Some(Reason::Lifecycle))
        };
        let lacked_key =
            |operation: &&Operation| operation.standing.reason == Some(Reason::MissingKey) && declared.is_some();
        let keeper =
            keeper.filter(|operation| !unkeyed(operation) && !lacked_key(operation)).map(|operation| operation.id);

        let hold = self.hold(change, &entry, &own, keyed)?;
        let (id, folded) = match keeper {
            Some(id) => (id, self.revise(id, entry, own.contains(&id), hold, legal)?),
            None => {
                let key = match declared {
                    Some(key) if self.with_key(key, change)?.iter().all(|id| self.operations[id].key != *key) => {
                        key.clone()
                    }
                    _ => self.free_key(change)?,
                };
                self.unfolded += usize::from(self.carried.get(&entry.delivery).is_some_and(|carried| carried.folded));
                let id = self.create(change, key, entry)?;
                self.set_hold(id, hold)?;
                (id, false)
            }
        };
        if let Some(key) = declared.filter(|key| !self.keyed[*key].contains(&id) && !folded) {
            self.ledger.add_alias(&self.operations[&id], self.digest, key)?;
            self.keyed.entry(key.clone()).or_default().push(id);
        }
        // Only the keeper can win next time, and a busy resource may have thousands that cannot.
        if let Some(key) = declared.filter(|_| candidates.len() > 2) {
            let beaten: HashSet<_> =
                candidates.iter().filter(|other| **other != id && self.operations[other].key != *key).collect();
            self.keyed.entry(key.clone()).or_default().retain(|other| !beaten.contains(other));
        }
        let key = self.operations[&id].key.clone();
        for other in candidates.into_iter().filter(|other| *other != id) {
            if self.operations[&other].state() != State::Ignored {
                self.apply(other, Event::Ignore(Reason::Folded), Some(&key))?;
            }
        }
        Ok(Carried { operation: id, folded })
    }

    /// For an operation that is about to send another change than it did.
    fn fold_all(&mut self, id: i64) -> Result<()> {
        self.ledger.fold_all(id)?;
        for delivery in self.ledger.carried_by(id)?.into_keys() {
            let assigned = self.change_of_row(delivery).and_then(|change| self.assigned[change].as_mut());
            let both = self.carried.get_mut(&delivery).into_iter().chain(assigned);
            both.filter(|carried| carried.operation == id).for_each(|carried| carried.folded = true);
        }
        Ok(())
    }

    /// Brings an operation in line with what is now known. Says whether it sends another change.
    pub(super) fn revise(
        &mut self,
        id: i64,
        mut entry: Entry,
        is_own: bool,
        hold: Option<(Reason, String)>,
        legal: bool,
    ) -> Result<bool> {
        let operation = self.operations.get_mut(&id).expect("it was loaded");
        let Standing { state, reason, taken, .. } = operation.standing;
        let open = !taken && !operation.decided && state != State::Processing;
        let (refused, discredited) = (open && reason == Some(Reason::Lifecycle), self.discredited.remove(&id));
        let untouched = discredited || refused || (open && operation.attempts == 0);
        // An operation sends its oldest change, and never one that is forged or that the lifecycle refused.
        let is_due =
            if refused { entry.position > operation.entry.position } else { entry.position < operation.entry.position };
        let replaces = !is_own && untouched && (is_due || discredited);
        if !is_own && !replaces {
            return Ok(true);
        }
        if !untouched {
            // A key must never go out with two payloads.
            entry.delivery = operation.entry.delivery;
        }
        // Rules that this run was not given still hold for what was planned under them.
        if self.planner.rules.is_empty() && is_own {
            (entry.ordering, entry.stream, entry.status) = (
                operation.entry.ordering.max(entry.ordering),
                if operation.entry.ordering == Ordering::Sync { operation.entry.stream } else { entry.stream },
                operation.entry.status.clone(),
            );
        }
        self.ledger.move_operation(operation, entry)?;
        if replaces {
            self.fold_all(id)?;
        }
        let curable =
            state == State::Held && reason.is_some_and(|reason| discredited || self.planner.trust.may_cure(reason));
        let revived = state == State::Ignored && (reason == Some(Reason::Folded) || (refused && (legal || replaces)));
        if (curable && hold.is_none()) || (untouched && revived) {
            self.apply(id, Event::Requeue, None)?;
        }
        // An attempt that was refused is no reason to send what has since become doubtful.
        let operation = &self.operations[&id];
        if !taken && !operation.decided && (operation.state().is_sendable() || curable) {
            self.set_hold(id, hold)?;
        }
        Ok(false)
    }
}
