//! The result of applying the user's rules to a delivery.

use crate::delivery::Text;

/// What the rules say of one delivery.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ruling {
    pub keyed: Keyed,
    /// The index of the rule that matched.
    pub rule: Option<u32>,
    /// Its status, where a lifecycle applies.
    pub status: Option<Text>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Keyed {
    /// No rule matches, so the change is its own operation.
    #[default]
    Unmatched,
    Key(Text),
    /// The change is an operation of its own, but a newer change of the resource replaces it if that has the same text.
    /// The text is called its stream.
    Sync(Text),
    /// The name of the key's field that is missing or blank.
    Missing(Text),
    /// The rules read its body, which was pruned before they were given.
    Unknown,
}
