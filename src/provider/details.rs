//! The parts of a definition that only explain. Nothing that is sent or held depends on them.

use serde::Deserialize;

use crate::delivery::Text;
use crate::document::Path;
use crate::template::{Choices, Condition};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DetailRules {
    /// The installation of an app that a copy is meant for.
    pub installation: Choices,
    /// Marks a delivery of a registration that sends for other sources too, such as an organisation's.
    pub shared: Option<Condition>,
    #[serde(rename = "occasion")]
    pub occasions: Vec<OccasionRule>,
    pub order: Option<OrderRule>,
    pub forwarder: Option<Forwarder>,
    /// The fields that name who made a payment, the most telling first.
    pub payer: Choices,
}

impl DetailRules {
    /// Whether an event that is no payment can have details.
    pub fn may_apply_to_any_event(&self) -> bool {
        !self.installation.0.is_empty() || self.shared.is_some() || !self.occasions.is_empty() || self.order.is_some()
    }
}

/// Events that have different ids, and tell of one thing.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OccasionRule {
    pub when: Condition,
    /// What they tell of, such as `message`.
    pub noun: Text,
    /// Equal for events of one occasion.
    pub id: Choices,
}

/// What orders a resource's events of one second.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OrderRule {
    /// The resource as the event left it.
    pub object: Path,
    /// The fields that the event changed, as they were before.
    pub previous: Path,
    /// The topic that nothing precedes.
    pub first: Text,
    /// The topic that nothing follows.
    pub last: Text,
}

/// The provider's tool that passes events on to a developer's machine.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Forwarder {
    pub name: Text,
    /// Where its own signing secret is found.
    pub secret: Text,
    /// How to make it forward each event once.
    pub once: Text,
}
