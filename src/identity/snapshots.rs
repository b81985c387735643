//! Tells the changes of one resource apart, when all that comes is its state, again and again.

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use super::Fingerprint;
use super::changes::{Decision, Doubt, reset};
use super::fingerprint::quick_hash;
use crate::time::{MINUTE, SECOND};

/// How many changes of equal content and modified time a copy is compared with.
const SEARCH: usize = 64;

#[derive(Default)]
pub struct Snapshots<'a> {
    /// By topic: the newest change, and its first delivery.
    newest: HashMap<u64, (usize, &'a Fingerprint)>,
    /// By topic, content and modified time.
    alike: HashMap<u64, Vec<Copies<'a>>>,
    /// By topic and registration: the newest change that it has carried, and the delivery that did.
    carried: HashMap<u64, (usize, &'a Fingerprint)>,
    /// By registration, delivery id and content: the change, and the last such request.
    requests: HashMap<u64, (usize, &'a Fingerprint)>,
    /// The newest change on a topic that undoes another, such as a deletion.
    toggled: Option<usize>,
    /// A change that may be only a resend, and the first delivery of the last sure change before it.
    doubted: Option<(usize, &'a Fingerprint)>,
}

/// One change's deliveries of one modified time, counted by registration.
struct Copies<'a> {
    change: usize,
    carriers: SmallVec<[(&'a Fingerprint, u32); 2]>,
}

impl<'a> Copies<'a> {
    fn count(&self, d: &Fingerprint) -> u32 {
        self.carriers.iter().filter(|(carrier, _)| !carrier.other_registration(d)).map(|(_, count)| count).sum()
    }

    /// Whether another registration has sent a copy that this one has yet to send.
    fn awaits(&self, d: &Fingerprint) -> bool {
        let own = self.count(d);
        self.carriers.iter().any(|(carrier, count)| *count > own && carrier.gap(d).is_none_or(|gap| gap <= MINUTE))
    }

    fn add(&mut self, d: &'a Fingerprint) {
        match self.carriers.iter_mut().find(|(carrier, _)| !carrier.other_registration(d)) {
            Some(own) => *own = (d, own.1 + 1),
            None => self.carriers.push((d, 1)),
        }
    }
}

impl<'a> Snapshots<'a> {
    pub fn clear(&mut self) {
        reset(&mut self.newest);
        reset(&mut self.alike);
        reset(&mut self.carried);
        reset(&mut self.requests);
        (self.toggled, self.doubted) = (None, None);
    }

    /// Takes the deliveries by modified time and then by arrival.
    pub fn decide(&mut self, d: &'a Fingerprint, next: usize) -> Decision {
        let topic = quick_hash(&d.topic);
        let carrier = quick_hash((topic, &d.registration, d.registration.is_none().then_some(&d.receiver)));
        let request = quick_hash((carrier, &d.delivery, d.content, d.modified));
        let alike = self.alike.entry(quick_hash((topic, d.content, d.modified))).or_default();
        let carried = self.carried.get(&carrier).copied();
        let is_toggle = d.is_toggle();

        // Two webhooks interleave. Each keeps its own order, so look ahead of its last change first.
        let (behind, ahead) =
            alike.split_at(alike.partition_point(|copies| Some(copies.change) < carried.map(|(change, _)| change)));
        let overtaken = behind.iter().rev().take(SEARCH).filter(|copies| copies.count(d) == 0);
        let twin = ahead.iter().take(SEARCH).chain(overtaken).find(|copies| copies.awaits(d));
        let unchanged = self
            .newest
            .get(&topic)
            .filter(|(change, first)| first.content == d.content && !(is_toggle && self.toggled > Some(*change)));
        let decision = match (twin, unchanged, self.requests.get(&request)) {
            (Some(copies), ..) => Decision::Join(copies.change),
            // A later save of the same state shows that the resource did come back to it.
            (_, Some(&(change, first)), _)
                if d.modified > first.modified && self.doubted.take_if(|(doubted, _)| *doubted == change).is_some() =>
            {
                Decision::Confirm(change)
            }
            (_, Some((change, _)), _) => Decision::Join(*change),
            (.., Some(&(change, earlier))) => {
                // Only a change sent within the same second can lie between two identical requests.
                let between = carried.filter(|(newer, other)| *newer > change && other.delivery == d.delivery);
                let went_and_came_back = between.is_some() || (is_toggle && self.toggled > Some(change));
                let at_once = earlier.gap(d).is_some_and(|gap| gap <= 2 * SECOND);
                match went_and_came_back {
                    false => Decision::Join(change),
                    true if at_once && (d.delivery.is_none() || !d.ambiguous) => Decision::New(None),
                    true => Decision::New(Some(Doubt::ThereAndBack)),
                }
            }
            (None, None, None) => {
                // If the doubted change never happened, the resource has not left this state.
                let undoes =
                    self.doubted.is_some_and(|(_, before)| (&before.topic, before.content) == (&d.topic, d.content));
                Decision::New(undoes.then_some(Doubt::ThereAndBack))
            }
        };

        let change = decision.joined().unwrap_or(next);
        if change == next {
            let before = self.newest.insert(topic, (change, d));
            let sure = self.doubted.or(before).map(|(_, sure)| sure).filter(|sure| sure.content != d.content);
            let doubted = matches!(decision, Decision::New(Some(_)));
            self.doubted = sure.filter(|_| doubted).map(|sure| (change, sure));
            self.toggled = self.toggled.max(is_toggle.then_some(change));
        }
        match alike.binary_search_by_key(&change, |copies| copies.change) {
            Ok(at) => alike[at].add(d),
            Err(at) => alike.insert(at, Copies { change, carriers: smallvec![(d, 1)] }),
        }
        if carried.is_none_or(|(newest, last)| newest < change || (newest == change && last.delivery.is_none())) {
            self.carried.insert(carrier, (change, d));
        }
        self.requests.insert(request, (change, d));
        decision
    }
}
