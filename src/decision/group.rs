//! What the decision is told of the changes: all that the evidence and the rules say, and no bodies.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Certainty, DeliveryId, FactId, Lane, Obstacle, Reason, Scope};
use crate::delivery::Text;
use crate::identity::{LookAlikes, Position};
use crate::shared_text::SharedText;

/// The changes of some resources, with those of every resource that shares a key with one.
#[derive(Clone, Debug, Default)]
pub struct Group {
    pub changes: Vec<GroupChange>,
    /// For each resource, its range of `changes`, oldest first.
    pub histories: Vec<Range<usize>>,
    pub look_alikes: Vec<LookAlikes<DeliveryId>>,
}

#[derive(Clone, Debug, Default)]
pub struct GroupChange {
    /// Its deliveries, the best preserved first.
    pub copies: SmallVec<[ChangeCopy; 1]>,
    pub scope: Scope,
    /// Its provider always names a source, and the evidence has lost it.
    pub lacks_source: bool,
    pub resource: Option<Text>,
    pub topic: Option<SharedText>,
    pub position: Position,
    pub lane: Lane,
    /// A hash of what it says.
    pub content: u64,
    /// It gives the whole state of its resource, and is not a command such as `invoice.paid`.
    pub carries_state: bool,
    /// No signature speaks against it, so it is a step in the lifecycle even if no run offered it to the target.
    pub genuine: bool,
    /// The key that it goes under if no rule gives it one.
    pub default_key: Text,
    pub keying: Keying,
    /// The keys that the target's earlier rules gave it.
    pub former_keys: Box<[Text]>,
    /// Its status in the lifecycle.
    pub status: Option<Text>,
    pub caution: Option<Box<Caution>>,
    /// The last attempt that may have delivered it under another target's name, where that target is or may be this
    /// one.
    pub sent_elsewhere: Option<FactId>,
}

/// A reason to hold a change for a person that comes from its own records, such as its being a pulled state.
#[derive(Clone, Debug)]
pub struct Caution {
    pub obstacle: Obstacle,
    pub lifted_by: Option<Assurance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assurance {
    /// The run gave both --since and --until.
    Bounds,
    /// A table of effects has no row for it.
    Effects,
}

/// One delivery of a change.
#[derive(Clone, Debug, Default)]
pub struct ChangeCopy {
    pub id: DeliveryId,
    /// Why it can never be sent as it is.
    pub flaw: Option<Box<Obstacle>>,
    /// What the evidence shows the target to have answered.
    pub answer: Option<Box<Receipt>>,
    /// What came of sending it under another target's name, where that target is or may be this one.
    pub elsewhere: Option<Box<Receipt>>,
}

/// What the rules make of a change.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Keying {
    /// It is an operation of its own.
    #[default]
    Own,
    /// Changes with one key are one operation. A `shared` key can join several resources.
    Key { text: Text, shared: bool },
    /// A newer change of the same stream replaces it. The stream is empty where the topic is lost.
    Sync(Text),
    /// This field of its key is missing or blank.
    Missing(Text),
    /// The rules read its body, which was pruned before they were given.
    Unknown,
    /// The rules read its body, which the evidence never had.
    Bodiless,
}

/// A sign that the target took a change, or may have.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    pub certainty: Certainty,
    /// Where that is known from.
    pub source: Reason,
    pub note: Option<Text>,
    pub external_id: Option<Text>,
}

impl Receipt {
    pub fn new(certainty: Certainty, source: Reason, note: Option<Text>) -> Receipt {
        Receipt { certainty, source, note, external_id: None }
    }

    /// Puts this receipt in `best` if it is surer than the one that is there.
    pub fn improve(self, best: &mut Option<Receipt>) {
        let rank = |receipt: &Receipt| (receipt.certainty, receipt.source != Reason::NotDoneYet);
        if best.as_ref().is_none_or(|best| rank(best) < rank(&self)) {
            *best = Some(self);
        }
    }
}

impl GroupChange {
    /// Whether a rule gives it a key, or may.
    pub fn is_once_only(&self) -> bool {
        !matches!(self.keying, Keying::Own | Keying::Sync(_))
    }

    pub fn declared_key(&self) -> Option<&Text> {
        if let Keying::Key { text, .. } = &self.keying { Some(text) } else { None }
    }
}
