//! The ledger's numbers, each with a type of its own so that none is taken for another.

use std::sync::Arc;

use crate::delivery::Text;

/// A stored delivery, or one element of a batch. Facts name these, because they survive regrouping
/// and changes do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeliveryId {
    pub row: i64,
    /// The element's place in its batch, from 1. It is 0 for a delivery that is no batch.
    pub element: u32,
}

/// Facts are numbered in the order in which they were recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FactId(pub i64);

/// The number of the first fact about an operation's change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OperationId(pub i64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId(pub i64);

/// A set of rules that some target was given. The default stands for no rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RulesId(pub i64);

/// One process that sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RunId(pub i64);

/// A queue whose operations go one at a time: mostly a hash of one resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane(pub i64);

/// The space within which ids and keys are unique: provider, mode and source, as in `woocommerce live shop.example`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scope(pub Arc<str>);

impl Scope {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The provider and the mode.
    pub fn without_source(&self) -> &str {
        self.0.match_indices(' ').nth(1).map_or(&self.0, |(end, _)| &self.0[..end])
    }
}

/// An operation's key. Its `Idempotency-Key` is made from the scope and the text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Key {
    pub scope: Scope,
    pub text: Text,
    /// A rule gave it, which is the user's word that the work must happen once.
    pub declared: bool,
}
