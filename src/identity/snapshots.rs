//! Tells the changes of one resource apart, when all that comes is its state, again and again.

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use super::Fingerprint;
use super::changes::{Decision, Doubt, reset};
use super::fingerprint::quick_hash;
use crate::document::glob;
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
    /// By topic and registration: the content and modified time that it sent last.
    last: HashMap<u64, u64>,
    /// A change that may be only a resend, and the first delivery of the last sure change before it.
    doubted: Option<(usize, &'a Fingerprint)>,
}

/// One change's deliveries of one modified time, counted by registration.
struct Copies<'a> {
    change: usize,
    carriers: SmallVec<[(&'a Fingerprint, u32); 2]>,
    /// It is a new change only if the leading registration sends it too.
    awaits_leader: bool,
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

    /// Whether this registration's copy came well after another's.
    fn trailed(&self, d: &Fingerprint) -> bool {
        let (leader, _) = self.carriers[0];
        let lags = |copy: &Fingerprint| leader.gap(copy).is_some_and(|gap| (SECOND..=MINUTE).contains(&gap));
        leader.other_registration(d)
            && lags(d)
            && self.carriers.iter().any(|(own, _)| !own.other_registration(d) && lags(own))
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
        reset(&mut self.last);
        (self.toggled, self.doubted) = (None, None);
    }

    /// Takes the deliveries by modified time and then by arrival.
    pub fn decide(&mut self, d: &'a Fingerprint, next: usize) -> Decision {
        let topic = quick_hash(&d.topic);
        let carrier = quick_hash((topic, &d.registration, d.registration.is_none().then_some(&d.receiver)));
        let request = quick_hash((carrier, &d.delivery, d.content, d.modified));
        let alike = self.alike.entry(quick_hash((topic, d.content, d.modified))).or_default();
        let carried = self.carried.get(&carrier).copied();
        let toggles = d.provider.snapshots.iter().flat_map(|snapshots| &snapshots.toggles);
        let is_toggle = d
            .topic
            .as_ref()
            .is_some_and(|topic| toggles.into_iter().any(|toggle| glob(toggle.as_bytes(), topic.as_bytes())));

        // Two webhooks interleave. Each keeps its own order, so look ahead of its last change first.
        let (behind, ahead) =
            alike.split_at(alike.partition_point(|copies| Some(copies.change) < carried.map(|(change, _)| change)));
        let overtaken = behind.iter().rev().take(SEARCH).filter(|copies| copies.count(d) == 0);
        let twin = ahead.iter().take(SEARCH).chain(overtaken).find(|copies| copies.awaits(d));
        let unchanged = self
            .newest
            .get(&topic)
            .filter(|(change, first)| first.content == d.content && !(is_toggle && self.toggled > Some(*change)));
        let state = quick_hash((d.content, d.modified));
        let repeats_itself = self.last.insert(carrier, state) == Some(state);
        let decision = match (twin, unchanged, self.requests.get(&request)) {
            (Some(copies), ..) if copies.awaits_leader => Decision::Confirm(copies.change),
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
                match earlier.gap(d) {
                    _ if !went_and_came_back => Decision::Join(change),
                    Some(gap) if gap <= 2 * SECOND && d.delivery.is_some() && !d.ambiguous => Decision::New(None),
                    _ if d.delivery.is_none() && earlier.gap(d).is_some_and(|gap| gap <= 2 * SECOND) => {
                        Decision::New(None)
                    }
                    _ => Decision::New(Some(Doubt::ThereAndBack)),
                }
            }
            (None, None, None) => {
                // If the doubted change never happened, the resource has not left this state.
                let undoes =
                    self.doubted.is_some_and(|(_, before)| (&before.topic, before.content) == (&d.topic, d.content));
                // Its registration saw no change, and may only lag behind the one that did.
                let lags = repeats_itself
                    && self.newest.get(&topic).is_some_and(|(_, first)| first.gap(d).is_none_or(|gap| gap <= MINUTE))
                    && !is_toggle;
                Decision::New((undoes || lags).then_some(Doubt::ThereAndBack))
            }
        };

        // Where a capture starts between a change's two copies, a lagging registration's copies pair
        // with the wrong ones, and its last seem new.
        let awaits_leader =
            matches!(decision, Decision::New(_)) && !is_toggle && alike.last().is_some_and(|copies| copies.trailed(d));
        let decision = if awaits_leader { Decision::New(Some(Doubt::ThereAndBack)) } else { decision };

        let change = decision.joined().unwrap_or(next);
        if change == next {
            let before = self.newest.insert(topic, (change, d));
            let sure = self.doubted.or(before).map(|(_, sure)| sure).filter(|sure| sure.content != d.content);
            let doubted = matches!(decision, Decision::New(Some(_))) && !awaits_leader;
            self.doubted = sure.filter(|_| doubted).map(|sure| (change, sure));
            self.toggled = self.toggled.max(is_toggle.then_some(change));
        }
        match alike.binary_search_by_key(&change, |copies| copies.change) {
            Ok(at) => alike[at].add(d),
            Err(at) => alike.insert(at, Copies { change, carriers: smallvec![(d, 1)], awaits_leader }),
        }
        if carried.is_none_or(|(newest, last)| newest < change || (newest == change && last.delivery.is_none())) {
            self.carried.insert(carrier, (change, d));
        }
        self.requests.insert(request, (change, d));
        decision
    }
}
