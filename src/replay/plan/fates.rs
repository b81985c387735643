//! What a plan came to: its operations, and what became of each delivery.

use itertools::Itertools;

use super::{Work, row};
use crate::delivery::Text;
use crate::identity::{Doubt, Fingerprint, Role};
use crate::ledger::{Carried, Earlier, Operation, Reason, TargetId};
use crate::provider::Verdict;

/// What became of a delivery that this run was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    NotSelected,
    NotAnEvent,
    Refused,
    /// Not to be sent for its signature, but the target has it anyway.
    AlreadyTaken,
    /// The operation sends this delivery.
    Sends(i64),
    /// The operation sends another copy of its change.
    Copy(i64),
    /// A rule's key puts its change under an operation that sends another.
    Folded(i64),
}

#[derive(Default)]
pub struct Plan {
    pub target: TargetId,
    /// The operations that the given deliveries come to.
    pub operations: Vec<Operation>,
    /// By index in the evidence.
    pub fates: Vec<(usize, Fate)>,
    /// Changes of which every delivery was refused.
    pub refused_changes: usize,
    /// Changes that earlier rules folded, and that this run's send.
    pub unfolded: usize,
    /// A table of effects was given, and none of its rows is about these operations.
    pub effects_unmatched: bool,
    pub doubled: Vec<Doubled>,
}

/// What later evidence shows of operations that were sent, by their keys.
#[derive(Clone)]
pub enum Doubled {
    /// They are one change.
    Surely(Vec<Text>),
    /// It would have been held.
    Maybe(Text, Doubt),
}

impl Fate {
    pub fn operation(self) -> Option<i64> {
        match self {
            Fate::Sends(id) | Fate::Copy(id) | Fate::Folded(id) => Some(id),
            _ => None,
        }
    }
}

impl Work<'_> {
    pub(super) fn finish(mut self) -> Plan {
        let (evidence, planner) = (self.evidence, self.planner);
        let fate =
            |at: usize, d: &Fingerprint| match evidence.change_of(at).map(|change| (change, self.assigned[change])) {
                _ if !planner.filter.selects(d) => Fate::NotSelected,
                _ if d.role != Role::Event => Fate::NotAnEvent,
                Some((_, Some(Carried { operation, folded }))) if planner.trust.admits(d) => match folded {
                    true => Fate::Folded(operation),
                    false if self.operations[&operation].entry.delivery == row(d) => Fate::Sends(operation),
                    false => Fate::Copy(operation),
                },
                Some((change, None))
                    if d.signature.verdict != Verdict::Invalid && self.earlier(change) == Some(Earlier::Accepted) =>
                {
                    Fate::AlreadyTaken
                }
                _ => Fate::Refused,
            };
        let given = evidence.deliveries.iter().enumerate().filter(|(_, d)| d.given.is_some());
        let fates = given.map(|(at, d)| (at, fate(at, d))).collect_vec();
        let of_given = fates.iter().filter_map(|(_, fate)| fate.operation());
        let is_selected = |id: &i64| {
            let change = || self.change_of_row(self.operations[id].entry.delivery);
            planner.filter.is_empty()
                || change().is_some_and(|change| evidence.copies(change).any(|d| planner.filter.selects(d)))
        };
        let overtaken =
            self.operations.values().filter(|operation| operation.standing.reason == Some(Reason::Overtaken));
        let assigned = self.assigned.iter().flatten().map(|carried| carried.operation);
        let revived = assigned.filter(|id| self.operations[id].standing.is_queued());
        let besides = overtaken
            .map(|operation| operation.id)
            .chain(revived)
            .chain(self.first_id..self.next_id)
            .filter(is_selected);
        let ids = of_given.chain(besides).sorted_unstable().dedup().collect_vec();
        let operations = ids.iter().filter_map(|id| self.operations.remove(id)).collect();
        let Work { target, refused_changes, unfolded, effects_unmatched, doubled, .. } = self;
        Plan { target, operations, fates, refused_changes, unfolded, effects_unmatched, doubled }
    }
}
