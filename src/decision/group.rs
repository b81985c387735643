//! The decision's input: what the evidence and the rules say of each change, without the bodies.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Certainty, DeliveryId, FactId, Lane, Obstacle, Reason, Scope};
use crate::delivery::Text;
use crate::identity::{LookAlikes, Position};
use crate::shared_text::SharedText;

/// The changes of some resources, and of every other resource that shares a key with one of them.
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
    /// A hash of its body, less the volatile fields.
    pub content: u64,
    /// It gives the whole state of its resource, and is not a command such as `invoice.paid`.
    pub carries_state: bool,
    /// It sets only this property, so it can turn back no other.
    pub property: Option<SharedText>,
    /// It is verified, sealed or unchecked, so it is a step in the lifecycle even if no run offered it to the target.
    pub genuine: bool,
    /// The key that it goes under if no rule gives it one.
    pub default_key: Text,
    pub keying: Keying,
    /// The keys that the target's earlier rules gave it.
    pub former_keys: Box<[Text]>,
    /// Its status in the lifecycle.
    pub status: Option<Text>,
    pub caution: Option<Box<Caution>>,
    /// Its last attempt at a similar target (one that is or may be this target under another name), if one of them may
    /// have had it.
    pub sent_elsewhere: Option<FactId>,
}

/// A reason to hold a change that lies in its own records, such as being a pulled state.
#[derive(Clone, Debug)]
pub struct Caution {
    pub obstacle: Obstacle,
    pub lifted_by: Option<Assurance>,
}

/// What lifts a [`Caution`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assurance {
    /// The run gave both --since and --until.
    Bounds,
    /// A table of effects has no row for the change.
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
    /// Its receipt at a similar target: one that is or may be this target under another name.
    pub elsewhere: Option<Box<Receipt>>,
}

/// What the rules make of a change.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Keying {
    /// No rule matches, so the change is an operation of its own.
    #[default]
    Own,
    /// Changes with one key are one operation. A `shared` key can join several resources.
    Key { text: Text, shared: bool },
    /// A rule in sync mode: a newer change of the resource replaces this one if it has the same text, its *stream*.
    /// That is the rule's key, or else the topic, and is empty where the evidence lacks the topic.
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
    /// Where the receipt comes from, such as a captured answer or a table of effects.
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
    /// Whether it gives its resource's state, or that of one property, so that an older one must not follow it.
    pub fn sets_state(&self) -> bool {
        self.carries_state || self.property.is_some()
    }

    /// Whether a rule gives it a key, or might if the key could be worked out.
    pub fn is_once_only(&self) -> bool {
        !matches!(self.keying, Keying::Own | Keying::Sync(_))
    }

    pub fn declared_key(&self) -> Option<&Text> {
        if let Keying::Key { text, .. } = &self.keying { Some(text) } else { None }
    }
}
