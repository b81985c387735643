//! Step 4, first half: a change waits if one that may be the same has a receipt, or goes first.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::record::ChangeRecord;
use super::{DeliveryId, Group};
use crate::identity::{Doubt, LookAlikes};

/// The delivery that a change would send, and why that may be a repeat.
#[derive(Clone, Copy)]
pub struct PayloadChoice {
    pub delivery: DeliveryId,
    pub doubt: Option<Doubt>,
}

/// Another change that may be the same as the one being decided, and that would make sending that one a repeat.
#[derive(Clone, Copy)]
struct Rival<'a> {
    change: usize,
    /// It rests on something that was already sent or abandoned. Otherwise the rival is only about to go, and counts
    /// only if no doubt holds it too.
    is_final: bool,
    relation: &'a LookAlikes<DeliveryId>,
}

/// Picks each change's payload. `is_going` says whether a change would be sent if no doubt held it.
pub fn choose(group: &Group, records: &[ChangeRecord], is_going: &dyn Fn(usize) -> bool) -> Vec<PayloadChoice> {
    let unweighed =
        |(change, record): (_, &ChangeRecord)| PayloadChoice { delivery: record.payload(change), doubt: None };
    let mut payloads: Vec<PayloadChoice> = group.changes.iter().zip(records).map(unweighed).collect();
    let rivals = rivals(group, records, is_going);
    for (at, record) in records.iter().enumerate() {
        let Some(rivals) = rivals.get(&at) else { continue };
        // A rival that a doubt holds will not go first, so it does not count.
        let is_real = |rival: &&Rival| rival.is_final || payloads[rival.change].doubt.is_none();
        let doubt = |own: DeliveryId| {
            let is_close = |rival: &&Rival| !rival.relation.are_apart(own, payloads[rival.change].delivery);
            rivals.iter().filter(is_real).find(is_close).map(|rival| rival.relation.doubt)
        };
        let preferred = payloads[at].delivery;
        // Grouping may be wrong about some of this change's copies. If the change is unsent, any copy that surely
        // differs from every rival may go.
        let others = if record.taken_attempts.is_empty() { &record.sendable[..] } else { &[] };
        payloads[at] = match [preferred].iter().chain(others).copied().find(|delivery| doubt(*delivery).is_none()) {
            Some(delivery) => PayloadChoice { delivery, doubt: None },
            None => PayloadChoice { delivery: preferred, doubt: doubt(preferred) },
        };
    }
    payloads
}

/// The rivals of each change that has any.
fn rivals<'a>(
    group: &'a Group,
    records: &[ChangeRecord],
    is_going: &dyn Fn(usize) -> bool,
) -> HashMap<usize, SmallVec<[Rival<'a>; 2]>> {
    let mut rivals = HashMap::<usize, SmallVec<_>>::default();
    let has_key = |change: usize| group.changes[change].declared_key().is_some();
    for relation in &group.look_alikes {
        // Where rules give both changes a key, the keys say whether they are one. So a change with a key yields
        // only to those without, and a change without yields to all.
        let of_all = Leaders::among(relation, records, is_going, &|_| true);
        let of_keyless = Leaders::among(relation, records, is_going, &|change| !has_key(change));
        for (place, &change) in relation.changes.iter().enumerate() {
            let leaders = if has_key(change) { &of_keyless } else { &of_all };
            for rival in leaders.rivals_of(place, &records[change]).filter(|rival| rival.change != change) {
                rivals.entry(change).or_default().push(rival);
            }
        }
    }
    rivals
}

/// The changes in one set of look-alikes that the others must yield to.
struct Leaders<'a> {
    /// The first that the target has had.
    had: Option<Rival<'a>>,
    abandoned: Option<Rival<'a>>,
    /// The earlier of two visits to one state, if a state between them was sent or is about to be. A late copy
    /// of that visit would turn the resource back.
    passed: Option<Rival<'a>>,
    /// The first that is about to be sent, with its place in the set.
    going: Option<(usize, Rival<'a>)>,
}

impl<'a> Leaders<'a> {
    /// Only the changes for which `counts` holds are considered.
    fn among(
        relation: &'a LookAlikes<DeliveryId>,
        records: &[ChangeRecord],
        is_going: &dyn Fn(usize) -> bool,
        counts: &dyn Fn(usize) -> bool,
    ) -> Leaders<'a> {
        let is_had = |change: usize| records[change].certainty().is_some();
        let first = |fits: &dyn Fn(usize) -> bool| relation.changes.iter().position(|at| counts(*at) && fits(*at));
        let rival = |place: usize, is_final| Rival { change: relation.changes[place], is_final, relation };
        let passed = match (relation.doubt, &*relation.changes) {
            (Doubt::Return, &[earlier, later]) if counts(earlier) => {
                let is_final = (earlier + 1..later).any(is_had);
                if is_final || (earlier + 1..later).any(is_going) { Some(rival(0, is_final)) } else { None }
            }
            _ => None,
        };
        Leaders {
            had: first(&is_had).map(|place| rival(place, true)),
            abandoned: first(&|change| records[change].standing.is_abandoned()).map(|place| rival(place, true)),
            passed,
            going: first(is_going).map(|place| (place, rival(place, false))),
        }
    }

    /// The rivals of the change at this place in the set.
    fn rivals_of(&self, place: usize, record: &ChangeRecord) -> impl Iterator<Item = Rival<'a>> {
        let ahead = self.going.filter(|(going, _)| *going < place).map(|(_, rival)| rival);
        // For a change that was sent, the only question left is whether it was a repeat.
        let rivals = if record.certainty().is_some() {
            [self.had, None, None, None]
        } else {
            [self.had, self.abandoned, self.passed, ahead]
        };
        rivals.into_iter().flatten()
    }
}
