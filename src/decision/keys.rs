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
    /// The change that is sent under its key, if that is another.
    pub sender: Option<usize>,
    /// The `sender` stands for it, so it is not sent. This is false for one that the lifecycle refuses, which is
    /// ignored instead.
    pub is_folded: bool,
    /// The surest receipt of another change that has its key.
    pub shared_receipt: Option<Receipt>,
    /// Why the work of its key may already be done, although no receipt says so.
    pub doubt: Option<Obstacle>,
    /// A row of a table of effects may be that of another change with its key.
    pub effect_unclear: bool,
    /// Another change of its key was offered and has other content, which the target therefore never gets.
    pub withholds: bool,
}

/// The changes of one key.
#[derive(Default)]
struct Sharers {
    /// The changes that have the key now.
    current: SmallVec<[usize; 2]>,
    /// A change that was sent under this key, and that the current rules give another.
    former: Option<usize>,
}

/// Each change's role, in the order of the group's changes.
pub fn share(group: &Group, records: &[ChangeRecord], objections: &[Objection]) -> Vec<KeyRole> {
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
        for attempt in record.taken.iter().filter(|attempt| change.declared_key() != Some(&attempt.key.text)) {
            if let Some(sharers) = keys.get_mut(&(&change.scope, attempt.key.text.as_str())) {
                sharers.former = Some(at);
            }
        }
    }
    let unsure = UnsureKeys::of(group, records);
    for ((_, key), mut sharers) in keys {
        sharers.current.sort_by_key(|at| changes[*at].position);
        let Some(sender) = sender(key, &sharers, records, objections) else { continue };
        for &at in sharers.current.iter().filter(|at| **at != sender && !records[**at].stands_alone()) {
            let record = &records[at];
            roles[at].sender = Some(sender);
            if let Some(heard) = record.heard.clone() {
                heard.improve(&mut roles[sender].shared_receipt);
            }
            roles[sender].effect_unclear |= record.effect_unclear;
            if !matches!(objections[at], Objection::Refused(_)) {
                roles[at].is_folded = true;
                let is_open = record.offered && record.first_fact.map(|fact| fact.id) > records[sender].caught_up;
                roles[sender].withholds |= is_open && changes[at].content != changes[sender].content;
            }
        }
        if !records[sender].stands_alone() {
            roles[sender].doubt = sharers.current.iter().find_map(|at| unsure.doubt(*at, &changes[*at], &records[*at]));
        }
    }
    roles
}

/// The change that the key has sent, or else the one that it is to send.
fn sender(key: &str, sharers: &Sharers, records: &[ChangeRecord], objections: &[Objection]) -> Option<usize> {
    let current = || sharers.current.iter().copied();
    let taken = current().find(|at| records[*at].stands_alone()).or(sharers.former);
    let lawful = || current().filter(|at| records[*at].offered && !matches!(objections[*at], Objection::Refused(_)));
    // A key that has been tried keeps its payload, even if the target refused it: one `Idempotency-Key` must never go
    // out with two bodies.
    let is_bound = |at: &usize| {
        let record = &records[*at];
        record.last_attempt.is_some_and(|last| last.key.text == key && record.sendable.contains(&last.delivery))
    };
    taken
        .or_else(|| lawful().filter(is_bound).max_by_key(|at| records[*at].last_attempt.map(|last| last.id)))
        .or_else(|| lawful().find(|at| !records[*at].sendable.is_empty()))
        .or_else(|| lawful().next())
}

/// Where the target has had a change whose key cannot be worked out in full, so that other changes may share it.
#[derive(Default)]
struct UnsureKeys<'a> {
    /// Every change of a resource that has a pruned one.
    beside_pruned: HashSet<usize>,
    /// A key that can span resources may be that of any pruned change in these scopes.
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
                if records[at].taken.is_empty() || records[at].heard.is_some() {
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
