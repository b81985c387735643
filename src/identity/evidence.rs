//! All the deliveries at hand, numbered and grouped into changes and operations.

use std::fmt::Write;
use std::ops::Range;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use xxhash_rust::xxh3::Xxh3Default;

use super::{
    Change, Doubt, Fingerprint, JoinSubject, Keyed, LookAlikes, Position, Role, Rules, Ruling, Sameness, adopt,
    changes, doubts, key,
};
use crate::delivery::Text;
use crate::provider::{Cause, Verdict};
use crate::spool::Bodies;

pub struct Evidence {
    /// By time as recorded; ties and untimed ones in the order written.
    pub deliveries: Vec<Fingerprint>,
    pub changes: Vec<Change>,
    /// For each resource, its changes, oldest first.
    pub histories: Vec<Range<usize>>,
    /// The look-alikes within each resource. Those across resources are worked out on demand.
    look_alikes: Vec<LookAlikes>,
    /// For each delivery, the index of its change. Pings and forgeries have none.
    change_of: Vec<Option<u32>>,
    /// For each change, the index of its best delivery, worked out when it is first asked for.
    best: Vec<OnceLock<u32>>,
}

/// Changes that share a key.
pub struct KeyedChanges {
    pub key: Text,
    /// Oldest first.
    pub changes: Vec<usize>,
    /// The key comes from a rule, and is not a default key.
    pub declared: bool,
}

impl Evidence {
    pub fn new(mut deliveries: Vec<Fingerprint>) -> Evidence {
        if !deliveries.is_sorted_by_key(|d| d.order) {
            deliveries.sort_by_cached_key(|d| d.order);
        }
        deliveries.iter_mut().zip(1..).for_each(|(d, n)| d.n = n);
        Evidence::of_numbered(deliveries)
    }

    /// The same evidence with each batch replaced by its elements, which share its number.
    pub fn by_element(self) -> Evidence {
        if self.deliveries.iter().all(|d| d.elements.is_empty()) {
            return self;
        }
        Evidence::of_numbered(self.deliveries.into_iter().flat_map(Fingerprint::into_elements).collect())
    }

    /// Like [`Evidence::by_element`], but makes a copy. `None` if there is no batch.
    pub fn elements(&self) -> Option<Evidence> {
        if !self.deliveries.iter().any(Fingerprint::is_batch) {
            return None;
        }
        Some(Evidence::of_numbered(self.deliveries.iter().cloned().flat_map(Fingerprint::into_elements).collect()))
    }

    fn of_numbered(mut deliveries: Vec<Fingerprint>) -> Evidence {
        let undecided = adopt::adopt(&mut deliveries);
        let mut with_known_secret = HashSet::default();
        if deliveries.iter().any(|d| d.signature.verdict == Verdict::Invalid) {
            Evidence::blame_other_endpoints(&mut deliveries);
            with_known_secret
                .extend(deliveries.iter().filter(|d| d.signature.verdict.matched()).map(Fingerprint::sender));
        }
        // An invalid signature marks a forgery only if others of its sender verify. Otherwise the secret is missing.
        let is_change = |d: &Fingerprint| {
            d.role == Role::Event
                && !(d.signature.verdict == Verdict::Invalid && with_known_secret.contains(&d.sender()))
        };
        let members = (0..deliveries.len()).filter(|at| is_change(&deliveries[*at]));
        let (mut changes, histories) = changes::group(&deliveries, members, &undecided);
        let busy = histories.iter().filter(|history| history.len() > 1);
        let look_alikes = busy.flat_map(|history| doubts::within(&deliveries, &changes, history.clone())).collect_vec();
        for alikes in look_alikes.iter().filter(|alikes| alikes.apart.is_empty()) {
            for later in &alikes.changes[1..] {
                changes[*later].doubt.get_or_insert(alikes.doubt);
            }
        }
        let mut change_of = vec![None; deliveries.len()];
        for (number, change) in changes.iter().enumerate() {
            change.members().for_each(|at| change_of[at] = Some(number as u32));
        }
        Evidence { best: vec![OnceLock::new(); changes.len()], deliveries, changes, histories, look_alikes, change_of }
    }

    /// If the same body came once with a valid signature and once with an invalid one, the second most likely came from
    /// another endpoint, whose secret was not given.
    fn blame_other_endpoints(deliveries: &mut [Fingerprint]) {
        let verified = deliveries.iter().filter(|d| d.signature.verdict.matched());
        let verified: HashSet<_> = verified.filter_map(|d| d.body_hash).collect();
        for d in deliveries.iter_mut().filter(|d| d.signature.verdict == Verdict::Invalid) {
            let unexplained = d.signature.cause.is_none_or(|cause| cause == Cause::Unexplained);
            if unexplained && d.body_hash.is_some_and(|hash| verified.contains(&hash)) {
                d.signature.cause = Some(Cause::OtherEndpoint);
            }
        }
    }

    /// Applies the rules to the deliveries that have no ruling, such as those that were filled in after they were read.
    pub fn complete_rulings(&mut self, rules: &Rules, bodies: &mut dyn Bodies) -> anyhow::Result<()> {
        if rules.is_empty() {
            return Ok(());
        }
        let needs_request = rules.needs_request();
        for d in self.deliveries.iter_mut().filter(|d| d.ruling.is_none()) {
            let request = if needs_request { bodies.request(d.slot)? } else { None };
            d.ruling = rules.judge_stored(d, request).map(Box::new);
        }
        Ok(())
    }

    pub fn change_of(&self, delivery: usize) -> Option<usize> {
        self.change_of[delivery].map(|change| change as usize)
    }

    /// Whether the delivery's signature is invalid, although others of its registration verify.
    pub fn is_forged(&self, delivery: usize) -> bool {
        self.deliveries[delivery].role == Role::Event && self.change_of[delivery].is_none()
    }

    pub fn copies(&self, change: usize) -> impl DoubleEndedIterator<Item = &Fingerprint> + Clone {
        self.changes[change].members().map(|at| &self.deliveries[at])
    }

    pub fn first(&self, change: usize) -> &Fingerprint {
        &self.deliveries[self.changes[change].first()]
    }

    /// Every set of changes that may be one.
    pub fn look_alikes(&self) -> impl Iterator<Item = LookAlikes> {
        let best = (0..self.changes.len()).map(|change| &self.deliveries[self.best(change)]).collect_vec();
        self.look_alikes.iter().cloned().chain(doubts::unnamed(&best))
    }

    /// Sets of changes with equal content and no event id, each oldest first.
    pub fn equal_requests(&self) -> impl Iterator<Item = &[usize]> {
        self.look_alikes.iter().filter(|alikes| alikes.doubt == Doubt::EqualBytes).map(|alikes| &*alikes.changes)
    }

    /// The index of the delivery that stands for a change: the best preserved, and of equals the oldest.
    pub fn best(&self, change: usize) -> usize {
        let oldest_of_the_best = || self.changes[change].members().min_by_key(|at| self.deliveries[*at].quality());
        *self.best[change].get_or_init(|| oldest_of_the_best().unwrap_or_default() as u32) as usize
    }

    pub fn ruling(&self, change: usize) -> Option<&Ruling> {
        self.deliveries[self.best(change)].ruling.as_deref()
    }

    pub fn position(&self, change: usize) -> Position {
        let first = self.first(change);
        Position {
            modified: self.changes[change].modified,
            arrived: first.order,
            written: first.row.unwrap_or(first.n.into()),
        }
    }

    /// Whether this is known to be one change. With no body or event id, it may be a copy of another.
    pub fn is_countable(&self, change: usize) -> bool {
        self.first(change).sameness != Sameness::Opaque
    }

    /// The key of a change that no rule matches: its topic, its resource, and a name for the change.
    pub fn default_key(&self, change: usize) -> Text {
        let d = self.first(change);
        let mut key = Text::default();
        for part in [d.topic.as_deref(), d.resource.as_deref()].into_iter().flatten() {
            key::escape(part.as_bytes(), b':', &mut key);
            key.push(':');
        }
        let is_hash_of = |event: &&Text| d.sameness == Sameness::Event(xxhash_rust::xxh3::xxh3_64(event.as_bytes()));
        if let Some(event) = d.event.as_ref().filter(is_hash_of) {
            key::escape(event.as_bytes(), b':', &mut key);
            if let Some(content) = d.distinguishing_content() {
                let _ = write!(key, ":{:012x}", content >> 16);
            }
            return key;
        }
        let mut hash = Xxh3Default::new();
        let sent = d.delivery.as_deref().unwrap_or_default();
        // Only where there is no delivery id must the time of arrival tell two requests apart.
        let arrived = if sent.is_empty() { d.at() } else { None };
        let when = d.modified.or(arrived).unwrap_or_default();
        match d.sameness {
            Sameness::Event(id) | Sameness::Request(Some(id)) => hash.update(&id.to_le_bytes()),
            _ => {
                let content = if d.body.is_whole() { d.content } else { d.signature.digest.unwrap_or_default() };
                [&content.to_le_bytes(), &when.0.to_le_bytes(), sent.as_bytes()]
                    .iter()
                    .for_each(|part| hash.update(part));
            }
        }
        let _ = write!(key, "{:012x}", hash.digest() >> 16);
        if let occurrence @ 1.. = self.changes[change].occurrence {
            let _ = write!(key, ".{}", occurrence + 1);
        }
        key
    }

    pub fn declared_key(&self, change: usize) -> Option<&Text> {
        match &self.ruling(change)?.keyed {
            Keyed::Key(key) => Some(key),
            _ => None,
        }
    }

    /// The operation key of a delivery, unless it is no change or the evidence cannot tell.
    pub fn key_of(&self, delivery: usize) -> Option<Text> {
        let change = self.change_of(delivery).filter(|change| self.is_countable(*change))?;
        match self.ruling(change).map(|ruling| &ruling.keyed) {
            Some(Keyed::Key(key)) => Some(key.clone()),
            Some(Keyed::Missing(_)) => None,
            _ => Some(self.default_key(change)),
        }
    }

    /// Describes the operations for joining to a table of effects. Where rules declare keys, a row that names only a
    /// resource can join only an operation with such a key.
    pub fn subjects<'a>(&'a self, operations: &'a [KeyedChanges], rules: &Rules) -> Vec<JoinSubject<'a>> {
        let paid =
            self.deliveries.iter().filter_map(|d| Some((d.resource.as_deref()?, d.payment.as_ref()?.order.as_str())));
        let orders: HashMap<_, _> = paid.collect();
        let subject = |operation: &'a KeyedChanges| {
            let resources = || operation.changes.iter().filter_map(|change| self.first(*change).resource.as_deref());
            let copies = || operation.changes.iter().flat_map(|change| self.copies(*change));
            let events = operation.changes.iter().filter_map(|change| self.first(*change).event.as_deref());
            let first = self.first(operation.changes[0]);
            let goes_by_resource = operation.declared || !rules.declares_keys();
            JoinSubject {
                names: [operation.key.as_str()].into_iter().chain(events).collect(),
                resource: if goes_by_resource { first.resource.as_deref() } else { None },
                other_ids: resources().chain(resources().filter_map(|id| orders.get(id).copied())).collect(),
                scope: first.scope(),
                at: copies().filter_map(Fingerprint::at).min(),
                declared: operation.declared,
            }
        };
        operations.iter().map(subject).collect()
    }

    /// Every operation. A change that no rule gives a key is one by itself.
    pub fn operations(&self) -> Vec<KeyedChanges> {
        self.group_by_key(false)
    }

    /// Only the operations that a rule gives a key.
    pub fn declared_operations(&self) -> Vec<KeyedChanges> {
        self.group_by_key(true)
    }

    fn group_by_key(&self, declared_only: bool) -> Vec<KeyedChanges> {
        let mut operations: Vec<KeyedChanges> = Vec::new();
        let mut places = HashMap::default();
        for change in 0..self.changes.len() {
            match self.declared_key(change) {
                Some(key) => {
                    let d = self.first(change);
                    let place =
                        *places.entry((d.provider.name.as_str(), d.shop(), d.test, key)).or_insert(operations.len());
                    if place == operations.len() {
                        operations.push(KeyedChanges { key: key.clone(), changes: Vec::new(), declared: true });
                    }
                    operations[place].changes.push(change);
                }
                None if declared_only => {}
                None => operations.push(KeyedChanges {
                    key: self.default_key(change),
                    changes: vec![change],
                    declared: false,
                }),
            }
        }
        operations.iter_mut().for_each(|operation| operation.changes.sort_by_key(|change| self.position(*change)));
        operations
    }
}
