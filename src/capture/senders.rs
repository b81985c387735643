//! What readers need to know of providers. It is a trait because `provider` is a layer above `capture`.

use crate::delivery::{Delivery, Headers, Text};
use crate::document::Value;

/// An event that some text names by its id.
pub struct Mention {
    pub provider: Text,
    pub event: Text,
}

pub trait Senders: Send + Sync {
    /// The provider that recognises a payload by itself.
    fn of_payload(&self, payload: Value) -> Option<Text>;
    /// The provider of a resource. Its API gives the same JSON as its webhooks, so this alone shows no delivery.
    fn of_resource(&self, resource: Value) -> Option<Text>;
    /// Whether the provider that `--provider` names finds one of its ids in the payload.
    fn suits_named(&self, payload: Value) -> bool;
    fn recognise(&self, headers: &Headers) -> bool;
    fn mention(&self, text: &[u8]) -> Option<Mention>;
    fn event(&self, delivery: &Delivery) -> Option<Text>;
    /// The header in which the provider of this name, or else the one that the user named, signs.
    fn signature_header(&self, provider: Option<&str>) -> Option<Text>;
    fn names_a_hook(&self, path: &str) -> bool;
}

/// For files that hold no deliveries, such as a table of effects.
pub struct NoSenders;

impl Senders for NoSenders {
    fn of_payload(&self, _: Value) -> Option<Text> {
        None
    }

    fn of_resource(&self, _: Value) -> Option<Text> {
        None
    }

    fn suits_named(&self, _: Value) -> bool {
        false
    }

    fn recognise(&self, _: &Headers) -> bool {
        false
    }

    fn mention(&self, _: &[u8]) -> Option<Mention> {
        None
    }

    fn event(&self, _: &Delivery) -> Option<Text> {
        None
    }

    fn signature_header(&self, _: Option<&str>) -> Option<Text> {
        None
    }

    fn names_a_hook(&self, _: &str) -> bool {
        false
    }
}
