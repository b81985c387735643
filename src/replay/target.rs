//! Where operations are applied.

use super::{Endpoint, Shell};
use crate::identity::Rules;
use crate::ledger::Given;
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

    /// What this run tells the ledger of it.
    pub fn given<'a>(&'a self, rules: Option<&'a Rules>) -> Given<'a> {
        let address = self.receiver().filter(|own| own.as_str() != self.name);
        Given { name: &self.name, address, same_as: &self.same_as, rules }
    }

    pub fn spellings(&self) -> impl Iterator<Item = &Receiver> {
        self.receiver().into_iter().chain(&self.same_as)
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
