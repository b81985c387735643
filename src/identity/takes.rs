//! Which providers and topics a target takes, as the evidence and the lists of webhooks show.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Fingerprint, Role};
use crate::capture::Registration;
use crate::delivery::{Text, Witness};
use crate::provider::Providers;
use crate::receiver::Receiver;
use crate::shared_text::SharedText;

/// One provider's deliveries of one topic to one receiver.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flow {
    pub provider: Text,
    pub topic: Option<SharedText>,
    pub receiver: Receiver,
    pub witness: Witness,
}

impl Flow {
    /// `None` for what is no event, such as a ping. For a batch, call it on each element, since their topics may
    /// differ.
    pub fn of(d: &Fingerprint) -> Option<Flow> {
        if d.role != Role::Event {
            return None;
        }
        Some(Flow {
            provider: d.provider.name.as_str().into(),
            topic: d.topic.clone(),
            receiver: d.receiver.clone(),
            witness: d.witness,
        })
    }

    /// The receiver that it was meant for. `None` if that is not on record, or if it reached `listen`, which only
    /// stands in front of the receiver.
    fn sent_to(&self) -> Option<&Receiver> {
        if self.receiver.is_known() && self.witness != Witness::Listener { Some(&self.receiver) } else { None }
    }

    fn has_known_provider(&self) -> bool {
        self.provider != Providers::unknown().name
    }
}

/// What a target takes of one provider.
#[derive(Debug, Default, PartialEq)]
struct TakenTopics {
    /// The topics that the evidence shows were sent to the target.
    seen: BTreeSet<Text>,
    /// The topics that its webhooks subscribe to. Unlike `seen`, this is complete, unless it is empty.
    listed: BTreeSet<Text>,
}

/// The providers and topics that a target takes. The default takes everything, and is for a target of which nothing is
/// known.
#[derive(Debug, Default, PartialEq)]
pub struct Takes {
    providers: BTreeMap<Text, TakenTopics>,
    /// The target's addresses.
    own: Vec<Receiver>,
}

/// Whether a flow is meant for a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meant {
    Yes,
    No,
    /// Nothing shows that the target takes it, and nothing shows that it was meant for another receiver.
    Unshown,
}

impl Takes {
    /// `own` are the addresses of the target.
    pub fn of(own: &[Receiver], flows: &[Flow], listed: &[Registration]) -> Takes {
        let listed = listed.iter().map(|entry| (entry, Receiver::new(&entry.url))).collect_vec();
        let receivers = || flows.iter().filter_map(Flow::sent_to).chain(listed.iter().map(|(_, receiver)| receiver));
        // Behind a proxy, the evidence may know the target only by its path.
        let is_named = receivers().any(|receiver| own.contains(receiver));
        let is_target = |receiver: &Receiver| {
            if is_named {
                own.contains(receiver)
            } else {
                receiver.is_known() && own.iter().any(|own| receiver.may_be(own))
            }
        };
        let mut providers = BTreeMap::<Text, TakenTopics>::new();
        for flow in flows.iter().filter(|flow| flow.has_known_provider() && flow.sent_to().is_some_and(is_target)) {
            providers.entry(flow.provider.clone()).or_default().seen.extend(flow.topic.as_deref().map(Text::from));
        }
        for (entry, _) in listed.iter().filter(|(_, receiver)| is_target(receiver)) {
            providers.entry(entry.provider.clone()).or_default().listed.extend(entry.topics.iter().cloned());
        }
        Takes { providers, own: own.to_vec() }
    }

    /// A target that takes every topic of these providers.
    pub fn providers(names: impl IntoIterator<Item = Text>) -> Takes {
        Takes { providers: names.into_iter().map(|name| (name, TakenTopics::default())).collect(), own: Vec::new() }
    }

    pub fn is_everything(&self) -> bool {
        self.providers.is_empty()
    }

    pub fn selects(&self, d: &Fingerprint) -> bool {
        self.is_everything() || Flow::of(d).is_none_or(|flow| self.judge(&flow) == Meant::Yes)
    }

    pub fn judge(&self, flow: &Flow) -> Meant {
        let sent_to = flow.sent_to();
        if self.is_everything() || sent_to.is_some_and(|receiver| self.own.contains(receiver)) {
            return Meant::Yes;
        }
        let went_elsewhere = sent_to.is_some_and(|receiver| !self.own.iter().any(|own| receiver.may_be(own)));
        let not_taken = if went_elsewhere { Meant::No } else { Meant::Unshown };
        let Some(TakenTopics { seen, listed }) = self.providers.get(&flow.provider) else {
            // A payload that has lost its headers may be any provider's.
            return if flow.has_known_provider() || went_elsewhere { not_taken } else { Meant::Yes };
        };
        let Some(topic) = &flow.topic else {
            return if went_elsewhere && !(seen.is_empty() && listed.is_empty()) { Meant::No } else { Meant::Yes };
        };
        if seen.contains(topic.as_str()) || listed.iter().any(|wanted| covers(wanted, topic)) {
            Meant::Yes
        } else if !listed.is_empty() {
            Meant::No
        } else if seen.is_empty() || (sent_to.is_none() && !flow.witness.is_listed()) {
            // A log need not hold every topic of its receiver, and this request may have gone there.
            Meant::Yes
        } else {
            not_taken
        }
    }
}

/// Receivers, each with the providers that sent to it.
pub type RivalReceivers = BTreeMap<Receiver, BTreeSet<Text>>;

/// The receivers of these flows, if they did not all get the same providers, so that no one target can stand for them
/// all. Otherwise it is empty.
pub fn rival_receivers<'f>(flows: impl IntoIterator<Item = &'f Flow>) -> RivalReceivers {
    let mut receivers = RivalReceivers::new();
    for flow in flows.into_iter().filter(|flow| flow.has_known_provider()) {
        if let Some(receiver) = flow.sent_to() {
            receivers.entry(receiver.clone()).or_default().insert(flow.provider.clone());
        }
    }
    if receivers.values().all_equal() { RivalReceivers::new() } else { receivers }
}

/// Whether subscribing to `wanted` brings `topic`: `*` brings all, `issues` brings `issues.opened`,
/// and `ORDERS_CREATE` is `orders/create`.
pub fn covers(wanted: &str, topic: &str) -> bool {
    let (wanted, topic) = (plain_topic(wanted), plain_topic(topic));
    crate::document::glob(wanted.as_bytes(), topic.as_bytes())
        || (!wanted.contains('.') && topic.split('.').next() == Some(wanted.as_str()))
}

/// One spelling for `orders/create` and `ORDERS_CREATE`.
pub fn plain_topic(topic: &str) -> Text {
    topic.chars().map(|c| if c == '/' { '_' } else { c.to_ascii_lowercase() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ERP: &str = "https://erp.example/in";

    fn flow(provider: &str, topic: &str, url: &str) -> Flow {
        let (receiver, witness) = (Receiver::new(url), Witness::Receiver);
        Flow { provider: provider.into(), topic: Some(topic.into()), receiver, witness }
    }

    #[test]
    fn only_what_is_known_to_have_gone_elsewhere_is_surely_not_meant() {
        let takes = Takes::of(&[Receiver::new(ERP)], &[flow("stripe", "invoice.paid", ERP)], &[]);
        let listed = |topic| Flow { witness: Witness::EventList, ..flow("stripe", topic, "") };
        for (flow, meant) in [
            (flow("stripe", "invoice.paid", "https://crm.example/in"), Meant::Yes),
            (flow("stripe", "customer.created", "https://crm.example/in"), Meant::No),
            (flow("github", "push", "https://ci.example/in"), Meant::No),
            (flow("stripe", "customer.created", ""), Meant::Yes),
            (flow("github", "push", ""), Meant::Unshown),
            (listed("invoice.paid"), Meant::Yes),
            (listed("customer.created"), Meant::Unshown),
        ] {
            assert_eq!(takes.judge(&flow), meant, "{flow:?}");
        }
    }

    #[test]
    fn a_path_stands_for_the_target_where_the_evidence_has_no_host() {
        let flows = [flow("stripe", "invoice.paid", "/in"), flow("github", "push", "/github")];
        let takes = Takes::of(&[Receiver::new(ERP)], &flows, &[]);
        assert_eq!(flows.map(|flow| takes.judge(&flow)), [Meant::Yes, Meant::No]);
    }

    #[test]
    fn receivers_are_rivals_only_if_their_providers_differ() {
        assert!(rival_receivers(&[flow("stripe", "a", "/a"), flow("stripe", "b", "/b")]).is_empty());
        assert!(rival_receivers(&[flow("stripe", "a", "/a"), flow("github", "b", "/a")]).is_empty());
        assert!(!rival_receivers(&[flow("stripe", "a", "/a"), flow("github", "b", "/b")]).is_empty());
    }
}
