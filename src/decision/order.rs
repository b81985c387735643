//! Step 4, second half: an older state of a resource is not sent after a newer one.

use foldhash::HashMap;

use super::lifecycle::Objection;
use super::record::ChangeRecord;
use super::{Certainty, FactId, GroupChange, Key, Keying, Obstacle, Reason, Standing, State};
use crate::identity::Doubt;

/// What the target has had, or is about to get, of the changes that are newer than the one being decided.
#[derive(Default)]
pub struct Newer<'a> {
    /// Of the changes that carry the resource's whole state.
    whole: NewerState,
    /// Of the changes that set one property, by its name.
    properties: HashMap<&'a str, NewerState>,
    /// For rules in sync mode, by the name of the stream.
    streams: HashMap<&'a str, NewerInStream>,
}

#[derive(Clone, Copy, Default)]
struct NewerState {
    /// The surest receipt of any newer state.
    certainty: Option<Certainty>,
    /// The last attempt that may have given the target one.
    last_attempt: Option<FactId>,
}

/// What has become of the newer changes of a stream in sync mode.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NewerInStream {
    /// The target may have had a newer change, but that is not sure, and none is on its way.
    MayHave(Certainty),
    /// A newer change was taken or is on its way, so older ones need not go.
    Replaced,
}

impl<'a> Newer<'a> {
    /// Call it for each change, newest first, once that is decided. `standing` is that of the change's operation.
    pub fn add(&mut self, change: &'a GroupChange, record: &ChangeRecord, standing: Option<&Standing>) {
        let certainty = record.certainty();
        let goes_again = standing.is_some_and(Standing::is_waiting) && record.is_to_go_again();
        if change.sets_state() && !goes_again {
            let state = match &change.property {
                Some(property) => self.properties.entry(property).or_default(),
                None => &mut self.whole,
            };
            state.certainty = state.certainty.max(certainty);
            state.last_attempt = state.last_attempt.max(record.last_taken_attempt()).max(change.sent_elsewhere);
        }
        if let Keying::Sync(stream) = &change.keying {
            let is_handled = standing.is_some_and(|standing| !matches!(standing.state, State::Held | State::Ignored));
            let found = if is_handled || certainty >= Some(Certainty::Accepted) {
                NewerInStream::Replaced
            } else if let Some(certainty) = certainty {
                NewerInStream::MayHave(certainty)
            } else {
                return;
            };
            let known = self.streams.entry(stream).or_insert(found);
            *known = found.max(*known);
        }
    }

    pub fn replaces(&self, change: &GroupChange) -> bool {
        self.stream(change) == Some(NewerInStream::Replaced)
    }

    fn stream(&self, change: &GroupChange) -> Option<NewerInStream> {
        let Keying::Sync(stream) = &change.keying else { return None };
        self.streams.get(stream.as_str()).copied()
    }

    /// A hold for a change that a newer one may replace: in sync mode, where either lacks its topic, they may be of one
    /// stream.
    pub fn may_replace(&self, change: &GroupChange) -> Option<Obstacle> {
        let Keying::Sync(stream) = &change.keying else { return None };
        let is_unclear = if stream.is_empty() { !self.streams.is_empty() } else { self.streams.contains_key("") };
        if is_unclear { Some(Obstacle::new(Reason::Undecided, Doubt::Unnamed.explain())) } else { None }
    }

    /// Why sending the change would turn its resource back.
    pub fn turned_back_by(
        &self,
        change: &GroupChange,
        record: &ChangeRecord,
        objection: &Objection,
    ) -> Option<Obstacle> {
        let release = record.standing.release;
        if release.is_some_and(|release| release.may_turn_back) {
            return None;
        }
        if let Objection::NoWayBack(transition) = objection {
            return Some(Obstacle::new(Reason::OlderSnapshot, transition.clone()));
        }
        let state = match &change.property {
            Some(property) => self.properties.get(&**property).copied().unwrap_or_default(),
            None => self.whole,
        };
        // It reached `listen` after every state that the target has had, so the provider itself chose this order. That
        // does not cover a later retry of it.
        if record.arrived > state.last_attempt && !release.is_some_and(|release| release.deduped) {
            return None;
        }
        let of_stream = match self.stream(change) {
            Some(NewerInStream::MayHave(certainty)) => Some(certainty),
            _ => None,
        };
        let of_state = if change.sets_state() { state.certainty } else { None };
        match of_state.max(of_stream)? {
            // By releasing the change or finding it absent, a person has said that the other receiver is not the
            // target.
            Certainty::Nearby if release.is_some() || record.found_absent => None,
            Certainty::Nearby => Some(Obstacle::new(Reason::MaybeThisReceiver, "it took a newer state")),
            _ => Some(Reason::OlderSnapshot.into()),
        }
    }
}

/// The newest state of a topic, where the target got an older state after it.
pub struct Overtaken<'a> {
    pub change: usize,
    /// The attempt that sent the older state, and its key.
    pub by: FactId,
    pub key: &'a Key,
}

/// Finds the states of one resource that were sent in the wrong order, as evidence that came later can show.
pub fn overtaken<'a>(changes: &[GroupChange], records: &[ChangeRecord<'a>]) -> Vec<Overtaken<'a>> {
    if records.iter().filter(|record| !record.taken_attempts.is_empty()).nth(1).is_none() {
        return Vec::new();
    }
    // By topic and property: the newest change, and the change that was sent last.
    let mut topics = HashMap::<_, (usize, usize)>::default();
    for (at, (change, record)) in changes.iter().zip(records).enumerate() {
        let is_ordered = change.sets_state() || matches!(change.keying, Keying::Sync(_));
        if is_ordered && (record.offered || record.certainty().is_some()) {
            let (newest, last) = topics.entry((&change.topic, &change.property)).or_insert((at, at));
            *newest = at;
            if record.last_taken_attempt() > records[*last].last_taken_attempt() {
                *last = at;
            }
        }
    }
    let found = |(newest, last): (usize, usize)| {
        let (record, attempt) = (&records[newest], records[last].taken_attempts.last()?);
        let was_sent = !record.taken_attempts.is_empty() && record.standing.state.is_done();
        let is_stale = changes[newest].content != changes[last].content && record.resolved < Some(attempt.id);
        if !was_sent || !is_stale || attempt.forced {
            return None;
        }
        Some(Overtaken { change: newest, by: attempt.id, key: attempt.key })
    };
    topics.into_values().filter_map(found).collect()
}
