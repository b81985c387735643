//! Step 3: finds the one change that each key sends, and counts the receipts of the key's other changes for it.

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::lifecycle::Objection;
use super::record::ChangeRecord;
use super::{Group, GroupChange, Keying, Obstacle, Reason, Receipt, Scope};
use crate::identity::Doubt;

const BODILESS: &str =
    "the target got an entry of this resource that has no body, which may have used this key; --effects can tell";

/// A change's part in its operation.
#[derive(Clone, Default)]
pub struct KeyRole {
    /// The change that is sent under this change's key. `None` if that is this change itself.
    pub representative: Option<usize>,
    /// The representative is sent in its place. This is false for a change that the lifecycle refuses, which is ignored
    /// instead.
    pub is_folded: bool,
    /// The surest receipt of another change that has its key.
    pub shared_receipt: Option<Receipt>,
    /// Why the work of its key may already be done, although no receipt says so.
    pub doubt: Option<Obstacle>,
    /// A table of effects has a row that may be the effect of another change with its key.
    pub effect_unclear: bool,
    /// Another change of its key was offered and has other content, which the target therefore never gets.
    pub withholds: bool,
}

/// The changes of one key.
#[derive(Default)]
struct Sharers {
    /// The changes that have the key now.
    current: SmallVec<[usize; 2]>,
    /// A change that was sent under this key, but has another key or none under the current rules.
    former: Option<usize>,
}

/// Each change's role, in the order of the group's changes.
pub fn assign_roles(group: &Group, records: &[ChangeRecord], objections: &[Objection]) -> Vec<KeyRole> {
    let changes = &group.changes;
    let mut roles = vec![KeyRole::default(); changes.len()];
    let mut keys = HashMap::<(&Scope, &str), Sharers>::default();
    for (at, change) in changes.iter().enumerate() {
        if let Some(key) = change.declared_key() {
            keys.entry((&change.scope, key)).or_default().current.push(at);
        }
    }
    if keys.is_empty() {
        return roles;
    }
    for (at, (change, record)) in changes.iter().zip(records).enumerate() {
        for attempt in record.taken_attempts.iter().filter(|attempt| change.declared_key() != Some(&attempt.key.text)) {
            if let Some(sharers) = keys.get_mut(&(&change.scope, attempt.key.text.as_str())) {
                sharers.former = Some(at);
            }
        }
    }
    let unsure = UnsureKeys::of(group, records);
    for ((_, key), mut sharers) in keys {
        sharers.current.sort_by_key(|at| changes[*at].position);
        let Some(representative) = representative(key, &sharers, records, objections) else { continue };
        for &at in sharers.current.iter().filter(|at| **at != representative && !records[**at].stands_alone()) {
            let record = &records[at];
            roles[at].representative = Some(representative);
            if let Some(receipt) = record.outside_receipt.clone() {
                receipt.improve(&mut roles[representative].shared_receipt);
            }
            roles[representative].effect_unclear |= record.effect_unclear;
            if !matches!(objections[at], Objection::Refused(_)) {
                roles[at].is_folded = true;
                let is_open =
                    record.offered && record.first_fact.map(|fact| fact.id) > records[representative].caught_up;
                roles[representative].withholds |= is_open && changes[at].content != changes[representative].content;
            }
        }
        if !records[representative].stands_alone() {
            roles[representative].doubt =
                sharers.current.iter().find_map(|at| unsure.doubt(*at, &changes[*at], &records[*at]));
        }
    }
    roles
}

/// The change that the key has sent, or else the one that it is to send.
fn representative(key: &str, sharers: &Sharers, records: &[ChangeRecord], objections: &[Objection]) -> Option<usize> {
    let current = || sharers.current.iter().copied();
    let taken = current().find(|at| records[*at].stands_alone()).or(sharers.former);
    let allowed = || current().filter(|at| records[*at].offered && !matches!(objections[*at], Objection::Refused(_)));
    // A key that has been tried keeps its payload, even if the target refused it: one `Idempotency-Key` must never go
    // out with two bodies.
    let is_bound = |at: &usize| {
        let record = &records[*at];
        record.last_attempt.is_some_and(|last| last.key.text == key && record.sendable.contains(&last.delivery))
    };
    taken
        .or_else(|| allowed().filter(is_bound).max_by_key(|at| records[*at].last_attempt.map(|last| last.id)))
        .or_else(|| allowed().find(|at| !records[*at].sendable.is_empty()))
        .or_else(|| allowed().next())
}

/// Changes that the target has had, but whose keys are not fully known. Any of them may have used up the key of a
/// change that is yet to go.
#[derive(Default)]
struct UnsureKeys<'a> {
    /// Every change of a resource for which the target had a change whose key is unknown, as its body was pruned.
    beside_pruned: HashSet<usize>,
    /// The scopes of those pruned changes. There, any key that can span resources may have been used.
    scopes_with_pruned: HashSet<&'a Scope>,
    /// Every change of a resource for which the target had a log entry with no body.
    beside_bodiless: HashSet<usize>,
    /// The keys that earlier rules gave to changes that the target has had, where no attempt records the key that was
    /// used.
    former: HashSet<(&'a Scope, &'a str)>,
    /// By provider and mode, the keys of changes that lack their source.
    sourceless: HashSet<(&'a str, &'a str)>,
}

impl<'a> UnsureKeys<'a> {
    fn of(group: &'a Group, records: &[ChangeRecord]) -> UnsureKeys<'a> {
        let mut unsure = UnsureKeys::default();
        for history in &group.histories {
            let (mut has_pruned, mut has_bodiless) = (false, false);
            for at in history.clone().filter(|at| records[*at].certainty().is_some()) {
                let change = &group.changes[at];
                if records[at].taken_attempts.is_empty() || records[at].outside_receipt.is_some() {
                    let former = change.former_keys.iter().filter(|key| change.declared_key() != Some(key));
                    unsure.former.extend(former.map(|key| (&change.scope, key.as_str())));
                }
                has_bodiless |= change.keying == Keying::Bodiless;
                if change.keying == Keying::Unknown {
                    has_pruned = true;
                    unsure.scopes_with_pruned.insert(&change.scope);
                }
                if change.lacks_source
                    && let Some(key) = change.declared_key()
                {
                    unsure.sourceless.insert((change.scope.without_source(), key));
                }
            }
            if has_pruned {
                unsure.beside_pruned.extend(history.clone());
            }
            if has_bodiless && history.len() > 1 {
                unsure.beside_bodiless.extend(history.clone());
            }
        }
        unsure
    }

    fn doubt(&self, at: usize, change: &GroupChange, record: &ChangeRecord) -> Option<Obstacle> {
        let Keying::Key { text, shared } = &change.keying else { return None };
        if self.beside_pruned.contains(&at) || (*shared && self.scopes_with_pruned.contains(&change.scope)) {
            return Some(Reason::Pruned.into());
        }
        if self.former.contains(&(&change.scope, text)) {
            return Some(Obstacle::new(
                Reason::Undecided,
                "earlier rules gave this key to a change that the target has had",
            ));
        }
        // What has just arrived would have reached the receiver anyway.
        if self.beside_bodiless.contains(&at) && !record.effect_missing && record.arrived.is_none() {
            return Some(Obstacle::new(Reason::Undecided, BODILESS));
        }
        let is_taken = !change.lacks_source && self.sourceless.contains(&(change.scope.without_source(), text));
        if is_taken { Some(Obstacle::new(Reason::Undecided, Doubt::Unnamed.explain())) } else { None }
    }
}
