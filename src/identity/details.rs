//! What a delivery shows beyond its identities. A ledger does not store this, but reads it from the body again.

use crate::delivery::Text;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Details {
    /// The `Location` of the answer. It may hold a credential.
    pub redirect: Option<Text>,
    pub installation: Option<Text>,
    /// Its registration sends for other sources too.
    pub is_shared: bool,
    pub occasions: Vec<Occasion>,
    /// The resource's other names, such as an order's number. Empty where that is its id.
    pub numbers: Vec<Text>,
    /// For a payment: a hash of each of its provider's `payer` fields, or `None` where that is blank.
    pub(super) payer: Vec<Option<u64>>,
    pub(super) fields: Option<Fields>,
}

/// One real thing, such as a payment, that events of several topics may each report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Occasion {
    pub noun: &'static str,
    /// A hash of its id. Ledgers store it, so it must never change.
    pub id: u64,
}

/// A resource's fields before and after an event, each as a hash of its path and value.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Fields {
    pub after: Box<[u32]>,
    /// The old values of only those fields that the event changed.
    pub before: Box<[u32]>,
}
