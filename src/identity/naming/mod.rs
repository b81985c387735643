//! Says which resource a log entry was about, where the log has no bodies. An entry that the evidence
//! leaves in doubt stays unnamed.

mod queue;

use foldhash::HashMap;

use super::{Fingerprint, Role, Sameness};
use crate::capture::QueueRow;
use crate::delivery::{Request, Text, Witness};
use crate::document::Document;
use crate::provider::{Keys, Stamp};
use crate::receiver::Receiver;
use crate::shared_text::SharedText;
use crate::template::View;
use crate::time::Time;

/// What is known of the resources, besides the log.
#[derive(Default)]
pub struct Clues {
    pub queue: Vec<QueueRow>,
    /// The pulled states, by the digest of the signature that each would have under a given secret.
    states: HashMap<u64, SignedState>,
    /// When each state's resource was made, by the state's content.
    created: HashMap<u64, Time>,
}

struct SignedState {
    resource: Text,
    modified: Option<Time>,
    content: u64,
}

impl Fingerprint {
    /// A request whose body is missing, and with it all that would tell which change it carried.
    pub fn is_opaque(&self) -> bool {
        self.role == Role::Event && self.sameness == Sameness::Opaque
    }
}

impl Clues {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty() && self.states.is_empty() && self.created.is_empty()
    }

    /// Notes how each secret would sign a resource's state. Any other record is passed over.
    pub fn add_state(&mut self, d: &Fingerprint, request: &Request, keys: &Keys) {
        if !d.is_state() || d.sameness != Sameness::Snapshot {
            return;
        }
        let Some(resource) = &d.resource else { return };
        let body = Document::body(&request.body);
        let view = View::new(request, body.as_ref());
        let created = d.provider.snapshots.as_ref().and_then(|rule| rule.created.render(|location| view.get(location)));
        if let Some(created) = created.and_then(|text| Time::parse(&text)) {
            self.created.insert(d.content, created);
        }
        for secret in &keys.secrets {
            let mut signed = request.clone();
            if d.provider.sign(&mut signed, Stamp { secret, params: &keys.params, at: Time::default() }).is_ok()
                && let Some(digest) = d.provider.verify(View::new(&signed, None), keys, None, None).digest
            {
                let state = SignedState { resource: resource.clone(), modified: d.modified, content: d.content };
                self.states.insert(digest, state);
            }
        }
    }

    pub fn extend(&mut self, other: Clues) {
        self.queue.extend(other.queue);
        self.states.extend(other.states);
        self.created.extend(other.created);
    }

    /// Gives log entries their resources. `deliveries` must be in the order written. Returns how many of them were
    /// paired with a row of the queue.
    ///
    /// An entry that has a pulled state's signature carried that very state, and becomes a snapshot without a body.
    /// One that only the queue names gets its resource but stays opaque, since it may be any change of that resource.
    pub fn name<'d>(&self, deliveries: impl Iterator<Item = &'d mut Fingerprint>) -> usize {
        if self.is_empty() {
            return 0;
        }
        let mut deliveries: Vec<_> = deliveries.collect();
        for d in deliveries.iter_mut().filter(|d| d.is_opaque()) {
            if let Some(state) = d.signature.digest.and_then(|digest| self.states.get(&digest)) {
                (d.resource, d.modified) = (Some(state.resource.clone()), state.modified);
                (d.sameness, d.content) = (Sameness::Snapshot, state.content);
                d.improved = d.row.is_some();
            }
        }
        let pairs = queue::pair(&deliveries, &self.queue);
        for (at, row) in &pairs {
            let d = &mut deliveries[*at];
            if d.is_opaque() && d.resource.is_none() && row.resource.is_some() {
                d.resource = row.resource.clone();
                d.improved = d.row.is_some();
            }
        }
        pairs.len()
    }

    /// Marks the pulled states that the receiver may already have acted on, so that they are held. A pull assumes that
    /// a resource made during the outage is new to the receiver. That does not hold if the log has an entry about it,
    /// or an unnamed one from after it was made, that the receiver may have taken.
    pub fn doubt_states<'d>(&self, deliveries: impl Iterator<Item = &'d mut Fingerprint>) {
        if self.created.is_empty() {
            return;
        }
        let (states, others): (Vec<_>, Vec<_>) = deliveries.partition(|d| d.witness == Witness::State);
        let may_have_acted =
            |d: &Fingerprint| d.answer.acknowledged() || (d.answer.is_known() && d.answer.leaves_doubt());
        // The time of the last entry that the receiver may have acted on: by route, then by resource (`None` if
        // unnamed).
        let mut latest = HashMap::<_, HashMap<_, Option<Time>>>::default();
        for d in others.iter().filter(|d| d.is_opaque() && may_have_acted(d)) {
            let last = latest.entry((d.provider.name.as_str(), d.shop(), &d.receiver, &d.kind)).or_default();
            let last = last.entry(d.resource.clone()).or_default();
            *last = d.at().max(*last);
        }
        for state in states {
            let is_its_route =
                |(provider, shop, receiver, kind): &(&str, Option<&str>, &Receiver, &Option<SharedText>)| {
                    *provider == state.provider.name
                        && (shop.is_none() || *shop == state.shop())
                        && (kind.is_none() || **kind == state.kind)
                        && (!state.receiver.is_known() || receiver.may_be(&state.receiver))
                };
            let created = self.created.get(&state.content).copied();
            let mut entries = latest.iter().filter(|(route, _)| is_its_route(route)).map(|(_, entries)| entries);
            if entries.any(|entries| {
                entries.contains_key(&state.resource) || entries.get(&None).is_some_and(|last| *last >= created)
            }) {
                state.witness = Witness::StateOfOlderResource;
            }
        }
    }
}
