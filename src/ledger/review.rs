//! Decides some resources afresh from their facts, and brings the cache in line.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::describe::Describer;
use super::gather::Gather;
use super::keys::Judge;
use super::{Ledger, TargetProfile};
use crate::decision::{
    self, Conclusions, DeliveryId, Fact, FactId, FactKind, Facts, Group, Listed, Operation, OperationId, Resolution,
    TargetId,
};
use crate::delivery::Text;
use crate::identity::{Evidence, Fingerprint};
use crate::provider::Providers;
use crate::time::Time;

/// A group of changes at one target, with its facts. Nothing is written until it is saved, so it can be
/// worked out on a read snapshot.
pub struct Review {
    pub profile: TargetProfile,
    /// A batch is here as its elements.
    pub evidence: Evidence,
    pub group: Group,
    pub facts: Facts,
    /// As of the last call of [`Review::decide`].
    pub conclusions: Conclusions,
    /// For the changes past the evidence's, the delivery that each is.
    strays: Vec<usize>,
    pub(super) cached: HashMap<OperationId, Operation>,
    pub(super) incomplete: HashSet<DeliveryId>,
    judge: Judge,
    first_new_fact: FactId,
    next_fact: FactId,
    is_decided: bool,
}

impl Review {
    /// `deliveries` must come with all the others of their resources, as [`Ledger::relatives`] gives
    /// them. Rows from `first_new` on are new. Of equally good copies, one that `is_preferred` goes.
    pub fn open(
        ledger: &mut Ledger,
        profile: TargetProfile,
        providers: &Providers,
        deliveries: Vec<Fingerprint>,
        first_new: i64,
        is_preferred: &(dyn Fn(&Fingerprint) -> bool + Sync),
    ) -> Result<Review> {
        let mut gather = Gather::new(ledger, providers, &profile, first_new);
        gather.start(deliveries)?;
        gather.add_batched()?;
        gather.add_sharers()?;
        let Gather { deliveries, judge, incomplete, .. } = gather;
        Review::of(ledger, profile, Gathered { deliveries, judge, incomplete, first_new }, is_preferred)
    }

    /// The resources of these stored deliveries.
    pub fn around(
        ledger: &mut Ledger,
        profile: TargetProfile,
        providers: &Providers,
        rows: impl Iterator<Item = i64>,
    ) -> Result<Review> {
        let seeds = ledger.deliveries(providers, rows)?;
        let (deliveries, first_new) = (ledger.relatives(providers, seeds.iter())?, ledger.next_delivery_row()?);
        Review::open(ledger, profile, providers, deliveries, first_new, &|_| true)
    }

    /// The groups of these cached operations.
    pub fn of_operations(
        ledger: &mut Ledger,
        profile: TargetProfile,
        providers: &Providers,
        operations: &[Operation],
    ) -> Result<Review> {
        let mut review =
            Review::around(ledger, profile, providers, operations.iter().map(|operation| operation.delivery.row))?;
        // A row that no fact accounts for must leave the cache too, or a sender would meet it for ever.
        let unknown = operations.iter().map(|operation| operation.id).filter(|id| !review.cached.contains_key(id));
        for operation in ledger.operations(unknown.collect_vec().into_iter())? {
            review.cached.insert(operation.id, operation);
        }
        Ok(review)
    }

    pub(super) fn of(
        ledger: &mut Ledger,
        profile: TargetProfile,
        gathered: Gathered,
        is_preferred: &(dyn Fn(&Fingerprint) -> bool + Sync),
    ) -> Result<Review> {
        let Gathered { mut deliveries, mut judge, incomplete, first_new } = gathered;
        // Of two that arrived at one time, the one that was stored first is the older.
        if !deliveries.is_sorted_by_key(|d| (d.row, d.element)) {
            deliveries.sort_by_cached_key(|d| (d.row, d.element));
        }
        let loaded: HashSet<DeliveryId> = deliveries.iter().filter(|d| d.element > 0).map(super::id_of).collect();
        let stored = deliveries.iter().filter_map(|d| d.row).filter(|row| *row < first_new).dedup();
        let (mut facts, mut facts_elsewhere) = (Facts::default(), HashMap::<TargetId, Facts>::default());
        facts.reserve(deliveries.len());
        let mut may_name_operation = Vec::new();
        ledger.each_fact(stored, |entry| {
            let fact = entry.fact;
            if fact.delivery.element > 0 && !loaded.contains(&fact.delivery) {
                return;
            }
            if entry.target == profile.id {
                if facts.about(fact.delivery).is_empty() || matches!(fact.kind, FactKind::Offer(_)) {
                    may_name_operation.push(OperationId(fact.id.0));
                }
                facts.add(fact);
            } else if profile.similar_targets.iter().any(|similar| similar.id == entry.target) {
                facts_elsewhere.entry(entry.target).or_default().add(fact);
            }
        })?;
        let cached = ledger.operations(may_name_operation.into_iter())?;

        let mut evidence = Evidence::new(deliveries);
        judge.judge_again(ledger, &mut evidence.deliveries)?;
        let describer = Describer {
            evidence: &evidence,
            profile: &profile,
            judge: &judge,
            facts: &facts,
            facts_elsewhere: &facts_elsewhere,
            is_preferred,
        };
        let (group, strays) = describer.group();
        Ok(Review {
            cached: cached.into_iter().map(|operation| (operation.id, operation)).collect(),
            first_new_fact: ledger.next_fact(),
            next_fact: ledger.next_fact(),
            conclusions: Conclusions::default(),
            is_decided: false,
            profile,
            evidence,
            group,
            facts,
            strays,
            incomplete,
            judge,
        })
    }

    /// The change that a delivery of the evidence belongs to, for the decision.
    pub fn change_of(&self, delivery: usize) -> Option<usize> {
        let stray = || Some(self.evidence.changes.len() + self.strays.binary_search(&delivery).ok()?);
        self.evidence.change_of(delivery).or_else(stray)
    }

    pub fn copies(&self, change: usize) -> impl Iterator<Item = &Fingerprint> + Clone {
        let own = self.evidence.changes.get(change).into_iter().flat_map(|change| change.members());
        let stray = change.checked_sub(self.evidence.changes.len()).map(|stray| self.strays[stray]);
        own.chain(stray).map(|at| &self.evidence.deliveries[at])
    }

    /// The delivery that an operation sends. Operations are named by their index in the conclusions.
    pub fn payload(&self, operation: usize) -> &Fingerprint {
        let id = self.conclusions.operations[operation].delivery;
        let mut copies = self.copies(self.conclusions.sends[operation]);
        copies.find(|d| super::id_of(d) == id).expect("an operation sends a copy of its change")
    }

    /// For each cached operation, the one that now stands for its change.
    pub fn find(&self, cached: &[Operation]) -> Vec<Option<usize>> {
        let places: HashMap<DeliveryId, usize> = self.evidence.deliveries.iter().map(super::id_of).zip(0..).collect();
        let now = |cached: &Operation| {
            self.conclusions.stands_for[self.change_of(*places.get(&cached.delivery)?)?].operation()
        };
        cached.iter().map(now).collect()
    }

    /// Whether the delivery is here with the rest of its resource.
    pub fn is_whole(&self, d: &Fingerprint) -> bool {
        !self.incomplete.contains(&super::id_of(d))
    }

    /// Whether the operation has come to need a person, or has been ignored, since it was last decided.
    pub fn has_changed(&self, operation: &Operation) -> bool {
        !operation.state().is_done()
            && self.cached.get(&operation.id).is_none_or(|cached| cached.state() != operation.state())
    }

    /// Offers the target what is queued under other spellings of its name.
    pub fn take_over_from_twins(&mut self, ledger: &mut Ledger) -> Result<()> {
        let rows: HashSet<i64> = ledger.queued_at_twins(&self.profile)?.into_iter().collect();
        let queued = self.evidence.deliveries.iter().map(super::id_of).filter(|id| rows.contains(&id.row));
        for delivery in queued.filter(|id| self.facts.admission(*id).is_none()).collect_vec() {
            self.record(delivery, FactKind::Offer(decision::Offer::Replayed), None, Time::now());
        }
        Ok(())
    }

    pub fn record(&mut self, delivery: DeliveryId, kind: FactKind, note: Option<Text>, at: Time) {
        self.facts.add(Fact { id: self.next_fact, delivery, at, kind, note });
        self.next_fact.0 += 1;
        self.is_decided = false;
    }

    /// Records what a person, or their system of record, found out about an operation.
    pub fn resolve(&mut self, operation: usize, resolution: Resolution, external_id: Option<Text>, note: &str) {
        let now = Time::now();
        if resolution == Resolution::Absent {
            let copies = self.conclusions.changes_of(operation).flat_map(|change| &self.group.changes[change].copies);
            let overruled = copies.filter_map(|copy| {
                let recorded = self.facts.about(copy.id).iter().filter_map(|fact| match fact.kind {
                    FactKind::Receipt(certainty) => Some(certainty),
                    FactKind::Effect(Listed::Found(_) | Listed::Unclear) => Some(decision::Certainty::Nearby),
                    _ => None,
                });
                let heard = copy.answer.iter().chain(&copy.elsewhere).map(|receipt| receipt.certainty);
                Some((copy.id, heard.chain(recorded).max()?))
            });
            for (delivery, certainty) in overruled.collect_vec() {
                self.record(delivery, FactKind::Overrule(certainty), None, now);
            }
        }
        let delivery = self.conclusions.operations[operation].delivery;
        self.record(delivery, FactKind::Resolve(resolution, external_id), Some(note.into()), now);
    }

    /// Records the end of each claim and each release whose run has died.
    pub fn bury_dead_runs(&mut self, ledger: &mut Ledger) -> Result<()> {
        let names_a_run = |fact: &Fact| matches!(fact.kind, FactKind::Attempt(..) | FactKind::Release(_));
        if !self.facts.all().any(names_a_run) {
            return Ok(());
        }
        self.decide();
        let waiting = self.conclusions.operations.iter().filter(|operation| operation.standing.queued);
        let held = waiting.filter_map(|Operation { standing, delivery, .. }| match standing.claimed_by {
            Some(run) => Some((run, *delivery, FactKind::RunDied)),
            None => Some((standing.release?.run?, *delivery, FactKind::Withdraw)),
        });
        let held = held.collect_vec();
        let dead = ledger.dead_runs(held.iter().map(|(run, ..)| *run))?;
        for (_, delivery, kind) in held.into_iter().filter(|(run, ..)| dead.contains(run)) {
            self.record(delivery, kind, None, Time::now());
        }
        Ok(())
    }

    /// Brings the conclusions in line with the facts, if any were recorded since the last call.
    pub fn decide(&mut self) -> &Conclusions {
        if !self.is_decided {
            let lifecycle = self.profile.rules.rules.lifecycle.as_ref();
            self.conclusions = decision::decide(self.profile.id, &self.group, &self.facts, lifecycle);
            for operation in self.conclusions.operations.iter_mut().filter(|operation| operation.standing.queued) {
                let cached = self.cached.get(&operation.id);
                let waiting = cached.filter(|cached| cached.standing.attempts == operation.standing.attempts);
                operation.not_before =
                    waiting.filter(|cached| cached.standing.queued).and_then(|cached| cached.not_before);
            }
            self.is_decided = true;
        }
        &self.conclusions
    }

    /// Whether the operation's change was offered by an earlier run, and was no operation until now.
    pub fn is_unfolded(&self, operation: &Operation) -> bool {
        operation.id.0 < self.first_new_fact.0 && !self.cached.contains_key(&operation.id)
    }

    /// Writes the new facts, and the operations that differ from the cache. Returns those, by index. Call
    /// it in the transaction that opened the review, or in one that begins at the same revision.
    pub fn save(&mut self, ledger: &mut Ledger) -> Result<Vec<usize>> {
        self.decide();
        self.save_facts(ledger)?;
        let (mut stale, mut changed) = (HashMap::default(), Vec::new());
        stale.extend(self.cached.iter().filter(|(_, cached)| !self.incomplete.contains(&cached.delivery)));
        for (at, operation) in self.conclusions.operations.iter().enumerate() {
            if self.incomplete.contains(&operation.delivery) {
                continue;
            }
            if stale.get(&operation.id) == Some(&operation) {
                stale.remove(&operation.id);
            } else {
                changed.push(at);
            }
        }
        stale.into_keys().sorted_unstable().try_for_each(|id| ledger.remove_operation(*id))?;
        let operations = changed.iter().map(|at| &self.conclusions.operations[*at]);
        ledger.add_operations(&operations.sorted_by_key(|operation| operation.id).collect_vec())?;
        Ok(changed)
    }

    pub(super) fn save_facts(&mut self, ledger: &mut Ledger) -> Result<()> {
        assert_eq!(ledger.next_fact(), self.first_new_fact, "the facts have moved since the review began");
        ledger.ensure_in_service()?;
        ledger.save_profile(&self.profile)?;
        self.judge.save(ledger)?;
        ledger.add_facts(self.profile.id, self.facts.all().filter(|fact| fact.id >= self.first_new_fact))?;
        ledger.reviews += 1;
        Ok(())
    }
}

pub(super) struct Gathered {
    pub deliveries: Vec<Fingerprint>,
    pub judge: Judge,
    pub incomplete: HashSet<DeliveryId>,
    pub first_new: i64,
}
