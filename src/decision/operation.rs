//! The decision's output.

use super::{DeliveryId, Key, Lane, OperationId, Standing, State, TargetId};
use crate::delivery::Text;
use crate::identity::{Doubt, Position};
use crate::shared_text::SharedText;
use crate::time::Time;

/// A business action that must happen once at a target.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Operation {
    pub id: OperationId,
    pub target: TargetId,
    pub key: Key,
    pub resource: Option<Text>,
    pub topic: Option<SharedText>,
    /// Its status in the lifecycle.
    pub status: Option<Text>,
    /// The delivery that it sends.
    pub delivery: DeliveryId,
    pub lane: Lane,
    pub position: Position,
    pub planned_at: Time,
    pub standing: Standing,
    /// Another change of its key has other content, which the target therefore never gets.
    pub withholds: bool,
    /// It was in flight when its group was decided, so the group must be decided again if the attempt fails.
    pub awaited: bool,
    /// When the next attempt is due. The sending engine sets this, and the decision does not read it.
    pub not_before: Option<Time>,
}

impl Operation {
    pub fn state(&self) -> State {
        self.standing.state
    }
}

#[derive(Debug, Default)]
pub struct Conclusions {
    /// In the order of their changes.
    pub operations: Vec<Operation>,
    /// For each change of the group, the operation that stands for it.
    pub stands_for: Vec<StandsFor>,
    pub doubled: Vec<Doubled>,
    /// For each operation, the change that it sends.
    pub sends: Vec<usize>,
    /// Pairs of an operation and another change that has its key, sorted.
    pub(super) sharers: Vec<(usize, usize)>,
}

impl Conclusions {
    /// The change that an operation sends, and then the others whose receipts count for it.
    pub fn changes_of(&self, operation: usize) -> impl Iterator<Item = usize> + Clone {
        let start = self.sharers.partition_point(|(other, _)| *other < operation);
        let sharers = self.sharers[start..].iter().take_while(move |(other, _)| *other == operation);
        [self.sends[operation]].into_iter().chain(sharers.map(|(_, change)| *change))
    }
}

/// The operation that stands for a change, as an index in [`Conclusions::operations`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StandsFor {
    #[default]
    Nothing,
    /// The operation sends this change.
    Own(usize),
    /// The operation sends another change that has the same key.
    Folded(usize),
}

impl StandsFor {
    pub fn operation(self) -> Option<usize> {
        match self {
            StandsFor::Own(operation) | StandsFor::Folded(operation) => Some(operation),
            StandsFor::Nothing => None,
        }
    }
}

/// Work that was, or may have been, sent twice, as evidence that came afterwards shows.
#[derive(Clone, Debug)]
pub enum Doubled {
    /// The operations sent under these keys turned out to be one change.
    Surely(Vec<Text>),
    /// The operation with this key may have been a repeat, and would have been held had the evidence come sooner.
    Maybe(Text, Doubt),
}
