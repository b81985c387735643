//! Where operations are applied.

use super::{Endpoint, Shell};
use crate::receiver::Receiver;

pub struct Target {
    /// What the ledger knows it as. Each target has keys of its own.
    pub name: String,
    pub destination: Destination,
    /// Other spellings of the receiver, such as its address behind a proxy.
    pub same_as: Vec<Receiver>,
}

#[derive(Clone)]
pub enum Destination {
    /// The ledger alone.
    Local,
    Http(Endpoint),
    Command(Shell),
}

impl Target {
    pub fn receiver(&self) -> Option<&Receiver> {
        match &self.destination {
            Destination::Http(endpoint) => Some(endpoint.receiver()),
            _ => None,
        }
    }

    /// It has a name of its own, and does not go by its receiver's.
    pub fn is_named(&self) -> bool {
        self.receiver().is_none_or(|own| own.as_str() != self.name)
    }

    pub fn spellings(&self) -> impl Iterator<Item = &Receiver> {
        self.receiver().into_iter().chain(&self.same_as)
    }

    pub fn is(&self, receiver: &Receiver) -> bool {
        self.spellings().any(|own| own == receiver)
    }

    pub fn may_be(&self, receiver: &Receiver) -> bool {
        self.spellings().any(|own| receiver.may_be(own))
    }

    /// Whether a mistake here could cost someone money.
    pub fn is_beyond_loopback(&self) -> bool {
        match &self.destination {
            Destination::Local => false,
            Destination::Http(endpoint) => !endpoint.receiver().is_loopback(),
            Destination::Command(_) => true,
        }
    }
}
