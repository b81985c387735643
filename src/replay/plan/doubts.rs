//! Changes that may repeat one which the target has had. Grouping doubts only the later of two
//! look-alikes, but files come in any order, and the target may have had either.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::{Work, row};
use crate::identity::{Doubt, Fingerprint, Keyed, Sameness, quick_hash};
use crate::ledger::{Earlier, Operation};

/// How many copies of a change are searched for proof that another is not the same.
const COPIES: usize = 8;

fn has_begun(operation: &Operation) -> bool {
    operation.standing.taken || (operation.standing.is_queued() && operation.attempts > 0)
}

/// Equal for two records that may be of one change, whatever their headers.
fn likenesses(d: &Fingerprint) -> [u64; 2] {
    let modified = d.modified.filter(|_| d.sameness == Sameness::Snapshot);
    [quick_hash(d.body_hash), quick_hash((&d.provider.name, d.content, modified))]
}

impl Work<'_> {
    pub(super) fn find_doubts(&mut self) {
        let echoed = self.echoed().into_iter().map(|change| (change, Doubt::EqualToLater));
        let unnamed = self.unnamed().into_iter().chain(self.maybe_superseded()).map(|change| (change, Doubt::Unnamed));
        let forged = self.like_forged().into_iter().map(|change| (change, Doubt::LikeForged));
        self.doubts = echoed.chain(unnamed).chain(forged).collect();
    }

    fn has_had(&self, change: usize) -> bool {
        self.earlier(change).is_some() || self.own(change).iter().any(|id| has_begun(&self.operations[id]))
    }

    /// Of equal requests only the oldest goes unasked, and not even that if the target has had a later one.
    fn echoed(&self) -> Vec<usize> {
        let sets =
            self.evidence.equal_requests().filter(|changes| changes[1..].iter().any(|later| self.has_had(*later)));
        sets.map(|changes| changes[0]).filter(|change| self.evidence.declared_key(*change).is_none()).collect()
    }

    /// Of two with equal bodies, the one that lacks more names waits, unless the target has had it.
    fn unnamed(&self) -> Vec<usize> {
        let evidence = self.evidence;
        let changes = (0..evidence.changes.len()).map(|change| (change, &evidence.deliveries[evidence.best(change)]));
        let changes = changes.filter(|(_, d)| d.body.is_whole());
        if evidence.deliveries.iter().map(Fingerprint::lacking).all_equal() {
            return Vec::new();
        }
        // For each likeness: the fewest names lacking, and the most in one that the target has had.
        let mut lacking = HashMap::<u64, (usize, usize)>::default();
        let undeclared = |change| evidence.declared_key(change).is_none();
        for (change, d) in changes.clone() {
            let had = if d.lacking() > 0 && undeclared(change) && self.has_had(change) { d.lacking() } else { 0 };
            for likeness in likenesses(d) {
                let (fewest, most) = lacking.entry(likeness).or_insert((d.lacking(), had));
                (*fewest, *most) = (d.lacking().min(*fewest), had.max(*most));
            }
        }
        let is_doubted = |(change, d): &(usize, &Fingerprint)| {
            let mut ranges = likenesses(d).into_iter().map(|likeness| lacking[&likeness]);
            ranges.any(|(fewest, most)| most > d.lacking() || (fewest < d.lacking() && undeclared(*change)))
        };
        changes.filter(is_doubted).map(|(change, _)| change).collect()
    }

    /// In sync mode, a change without its topic may be of the same stream as any other of its resource.
    fn maybe_superseded(&self) -> Vec<usize> {
        let evidence = self.evidence;
        let is_synced =
            |change: &usize| evidence.ruling(*change).is_some_and(|ruling| matches!(ruling.keyed, Keyed::Sync(_)));
        let synced =
            (0..evidence.changes.len()).filter(is_synced).filter(|change| evidence.first(*change).resource.is_some());
        let lacks_topic = |change: &usize| evidence.first(*change).lacks_topic();
        if !synced.clone().any(|change| lacks_topic(&change)) {
            return Vec::new();
        }
        let resources =
            synced.into_group_map_by(|change| (evidence.first(*change).scope(), &evidence.first(*change).resource));
        let older = resources.into_values().flat_map(|mut changes| {
            changes.sort_by_key(|change| evidence.position(*change));
            let newest = changes.last().map(lacks_topic);
            changes.truncate(
                changes.iter().rposition(|change| Some(lacks_topic(change)) != newest).map_or(0, |at| at + 1),
            );
            changes
        });
        older.collect()
    }

    /// A copy that no given secret verifies is no change, yet the target may have acted on its bytes.
    fn like_forged(&self) -> Vec<usize> {
        let evidence = self.evidence;
        let was_taken = |d: &&Fingerprint| {
            let carrier = self.carried.get(&row(d)).map(|carried| &self.operations[&carried.operation]);
            carrier.is_some_and(|operation| operation.entry.delivery == row(d) && operation.standing.taken)
                || self.answer(d) == Some(Earlier::Accepted)
        };
        let forged = (0..evidence.deliveries.len()).filter(|at| evidence.is_forged(*at));
        let taken: HashSet<_> =
            forged.map(|at| &evidence.deliveries[at]).filter(was_taken).filter_map(|d| d.body_hash).collect();
        let is_alike = |d: &Fingerprint| d.body_hash.is_some_and(|hash| taken.contains(&hash));
        (0..evidence.changes.len())
            .filter(|change| !taken.is_empty() && evidence.copies(*change).any(is_alike))
            .collect()
    }

    /// Whether a snapshot may be of the same change as one that the target has had, or will get.
    pub(super) fn may_repeat(&self, change: usize, at: usize) -> bool {
        self.returns.alike(change).any(|other| {
            let operations = self.own(other).into_iter().map(|id| &self.operations[&id]);
            let mut going = operations.filter(|operation| operation.standing.taken || operation.standing.is_queued());
            going.any(|operation| {
                self.member(other, operation.entry.delivery).is_some_and(|sent| {
                    !self.returns.is_apart(at, sent, self.evidence.changes[other].members().take(COPIES))
                })
            })
        })
    }
}
