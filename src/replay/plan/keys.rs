//! Which keys a target has used up, also under rules that have since changed.

use std::cell::LazyCell;

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;

use super::{Work, row};
use crate::delivery::Text;
use crate::identity::{Fingerprint, Keyed, Rules};
use crate::ledger::{Lane, Ledger, Operation, TargetId};
use crate::provider::Providers;
use crate::shelf::Bodies;

/// Stands for the keys of a resource's pruned operations, which cannot be worked out.
pub fn pruned_marker(lane: Lane) -> String {
    format!("%pruned {}", lane.0)
}

/// Applies the rules to the changes already planned, so that the keys which result count as taken.
pub fn apply_to_planned(
    ledger: &mut Ledger,
    target: TargetId,
    rules: &Rules,
    digest: &str,
    providers: &Providers,
) -> Result<()> {
    let known = ledger.ruled_up_to(target, digest)?;
    for operations in ledger.operations_after(target, known)?.chunks(4096) {
        let sent = ledger.deliveries(providers, operations.iter().map(|operation| operation.entry.delivery))?;
        let sent: HashMap<_, _> = sent.iter().map(|d| (d.row, d)).collect();
        for operation in operations {
            let Some(d) = sent.get(&Some(operation.entry.delivery)) else { continue };
            let request = ledger.request(d.slot)?;
            match rules.judge_stored(d, request).map(|ruling| ruling.keyed) {
                Some(Keyed::Key(key)) if key != operation.key => ledger.add_alias(operation, digest, &key)?,
                None if operation.standing.taken => {
                    ledger.add_alias(operation, digest, &pruned_marker(operation.entry.lane))?
                }
                _ => {}
            }
        }
    }
    Ok(())
}

impl<'a> Work<'a> {
    /// Makes sure that `keyed` has these keys.
    pub(super) fn look_up(&mut self, mut keys: Vec<Text>) -> Result<()> {
        keys.retain(|key| !self.keyed.contains_key(key) && self.keyed.insert(key.clone(), Vec::new()).is_none());
        if keys.is_empty() || self.first_id == 1 {
            return Ok(());
        }
        for (key, operation) in self.ledger.find_keys(self.target, self.digest, keys.iter().map(Text::as_str))? {
            self.keyed.entry(key).or_default().push(operation.id);
            self.operations.entry(operation.id).or_insert(operation);
        }
        Ok(())
    }

    pub(super) fn with_key(&mut self, key: &Text, change: usize) -> Result<Vec<i64>> {
        if !self.keyed.contains_key(key) {
            self.look_up(vec![key.clone()])?;
        }
        let (ids, is_in_scope) = (self.keyed[key].iter().copied(), LazyCell::new(|| self.scope_of(change)));
        Ok(ids.filter(|id| is_in_scope(&self.operations[id])).collect())
    }

    /// Whether the change may have the key of an operation that was taken and then pruned: one of its
    /// own resource, or one that earlier rules would have joined it to.
    pub(super) fn may_be_pruned(&mut self, change: usize, d: &Fingerprint) -> Result<bool> {
        if !self.with_key(&pruned_marker(self.lane(change)).into(), change)?.is_empty() {
            return Ok(true);
        }
        let can_differ = !self.earlier_keys.is_empty() && self.planner.rules.needs_request();
        let Some(request) = self.ledger.request(d.slot.filter(|_| can_differ))? else { return Ok(false) };
        let keys = d.provider.with_payload(&request, |view| {
            self.earlier_keys.iter().filter_map(|template| template.render(d, Some(view)).ok()).collect_vec()
        });
        for key in keys {
            for id in self.with_key(&key, change)? {
                if self.with_key(&pruned_marker(self.operations[&id].entry.lane).into(), change)?.contains(&id) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Tests whether an operation is of the change's scope. One planned before its source was known
    /// may have adopted this one's, now or in an earlier run.
    fn scope_of(&self, change: usize) -> impl Fn(&Operation) -> bool {
        let (scope, lane) = (self.evidence.first(change).scope(), self.lane(change));
        move |operation| {
            let carries = |d| self.carried.get(&row(d)).is_some_and(|carried| carried.operation == operation.id);
            operation.scope == scope
                || (operation.entry.lane == lane && self.carried.contains_key(&operation.entry.delivery))
                || self.evidence.copies(change).any(carries)
        }
    }

    /// Whether the target took this key for a change that may be of this source, or of another.
    pub(super) fn is_taken_without_source(&self, change: usize, keyed: &Keyed) -> bool {
        let Keyed::Key(key) = keyed else { return false };
        let d = self.evidence.first(change);
        let same_key = self.keyed.get(key).into_iter().flatten().map(|id| &self.operations[id]);
        let sourceless = LazyCell::new(|| d.scope_with(None));
        same_key
            .filter(|operation| operation.standing.taken && d.provider.always_names_source())
            .any(|operation| operation.scope == *sourceless && !self.scope_of(change)(operation))
    }

    /// The change's default key, or a variant where a regrouping has left that to another change.
    pub(super) fn free_key(&mut self, change: usize) -> Result<Text> {
        let base = self.evidence.default_key(change);
        let mut key = base.clone();
        for variant in 2.. {
            if self.with_key(&key, change)?.is_empty() {
                break;
            }
            key = format!("{base}+{variant}").into();
        }
        Ok(key)
    }
}
