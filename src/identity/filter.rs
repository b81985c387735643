//! Selects deliveries for a report or a replay. It applies last: numbering, grouping and earlier answers still come
//! from all the evidence.

use super::{Fingerprint, Takes};
use crate::document::glob;
use crate::mask;
use crate::receiver::{Receiver, bare_source};
use crate::time::Time;

/// Each list holds alternatives; an empty one selects everything.
#[derive(Debug, Default, PartialEq)]
pub struct Filter {
    pub resources: Vec<String>,
    pub topics: Vec<String>,
    pub registrations: Vec<String>,
    pub receivers: Vec<Receiver>,
    pub sources: Vec<String>,
    pub providers: Vec<String>,
    pub since: Option<Time>,
    pub until: Option<Time>,
    /// For a replay: the providers and topics that its target takes.
    pub takes: Takes,
}

fn admits<T>(wanted: &[T], value: Option<&str>, fits: impl Fn(&T, &str) -> bool) -> bool {
    wanted.is_empty() || value.is_some_and(|value| wanted.iter().any(|wanted| fits(wanted, value)))
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        *self == Filter::default()
    }

    pub fn is_bounded_in_time(&self) -> bool {
        self.since.is_some() && self.until.is_some()
    }

    /// A batch is selected if any one of its elements is.
    pub fn selects(&self, d: &Fingerprint) -> bool {
        if d.is_batch() {
            return self.is_empty() || d.each_element().any(|element| self.selects(&element));
        }
        self.selects_resource(d)
            && admits(&self.topics, d.topic.as_deref(), |wanted, topic| glob(wanted.as_bytes(), topic.as_bytes()))
            && self.selects_route(&d.provider.name, d.source.as_deref(), d.registration.as_deref(), &d.receiver)
            && self.since.is_none_or(|since| d.at().is_some_and(|at| at >= since))
            && self.until.is_none_or(|until| d.at().is_some_and(|at| at <= until))
            && self.takes.selects(d)
    }

    /// For a batch, call it on each element, since their resources differ.
    pub fn selects_resource(&self, d: &Fingerprint) -> bool {
        admits(&self.resources, d.resource.as_deref(), |wanted, id| mask::is_shown_as(id, wanted))
    }

    pub fn selects_route(
        &self,
        provider: &str,
        source: Option<&str>,
        registration: Option<&str>,
        receiver: &Receiver,
    ) -> bool {
        admits(&self.providers, Some(provider), |wanted, name| wanted.eq_ignore_ascii_case(name))
            && admits(&self.sources, source, |wanted, source| {
                bare_source(wanted).eq_ignore_ascii_case(bare_source(source))
            })
            && admits(&self.registrations, registration, |wanted, id| wanted == id)
            && (self.receivers.is_empty() || self.receivers.contains(&receiver.clone().masked()))
    }
}
