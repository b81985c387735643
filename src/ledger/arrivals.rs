//! Decides on requests that have just arrived, at a cost that does not grow with their resource's past.
//!
//! A resource with few deliveries is reviewed whole. For a busy one the decision is given a checkpoint:
//! its newest deliveries, its newest operation, and the first deliveries with the same key. That result
//! is kept only if it adds to the cached conclusions and contradicts none. Otherwise, or where the
//! arrival is older than the checkpoint, the whole resource is reviewed after all.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::gather::{Gather, declared_key};
use super::review::Gathered;
use super::{Ledger, Review, TargetProfile, id_of};
use crate::decision::{DeliveryId, FactKind, Keying, Offer, Operation, Reason, StandsFor};
use crate::identity::{Fingerprint, Role};
use crate::provider::{Providers, Retries};
use crate::time::Time;

pub struct Admitted {
    pub review: Review,
    /// The operations that are new or have changed.
    pub changed: Vec<Operation>,
}

impl Ledger {
    /// Stores the deliveries, and offers them to the target. `packed` is as for [`Ledger::store`].
    pub fn admit(
        &mut self,
        profile: &TargetProfile,
        providers: &Providers,
        mut arrived: Vec<Fingerprint>,
        promises_retries: bool,
        packed: impl FnMut(i64) -> Result<Vec<u8>>,
    ) -> Result<Admitted> {
        let (mut past, first_new) = (self.recent_relatives(providers, &arrived)?, self.next_delivery_row()?);
        crate::identity::align_identities(&mut past.deliveries, std::slice::from_mut(&mut arrived));
        if past.deliveries.iter().any(|d| d.improved) {
            self.store_spooled(&mut past.deliveries)?;
        }
        self.store(&mut arrived, packed)?;
        let offers = Offers { first_new, promises_retries };
        let is_new = |d: &Fingerprint| d.row >= Some(first_new);
        let may_be_crowded = profile.rules.rules.spans_resources();
        if past.busy.is_empty() && !may_be_crowded {
            return self.admit_whole(profile, providers, past.deliveries, arrived, offers);
        }
        if !past.is_behind(&arrived) {
            let mut checkpoint = Vec::new();
            for resource in past.busy.keys() {
                checkpoint
                    .extend(self.newest_delivery(profile.id, resource)?.map(|row| DeliveryId { row, element: 0 }));
            }
            let mut gather = Gather::new(self, providers, profile, first_new);
            gather.start(past.deliveries.into_iter().chain(arrived.iter().cloned()).collect())?;
            gather.add_batched()?;
            gather.add_incomplete(checkpoint.into_iter())?;
            gather.add_first_sharers(is_new)?;
            let Gather { deliveries, judge, incomplete, crowded_keys, .. } = gather;
            let gathered = Gathered { deliveries, judge, incomplete, first_new };
            let mut review = Review::of(self, profile.clone(), gathered, &|_| true)?;
            offers.record(&mut review);
            let is_crowded = |d: &Fingerprint| declared_key(d).is_some_and(|key| crowded_keys.contains(key));
            if let Some(Additions { new, amended }) = additions(&review, is_new, is_crowded) {
                review.save_facts(self)?;
                amended.iter().try_for_each(|operation| self.remove_operation(operation.id))?;
                let changed = amended.into_iter().chain(new).collect_vec();
                self.add_operations(&changed.iter().collect_vec())?;
                return Ok(Admitted { review, changed });
            }
        }
        let mut past = self.relatives(providers, arrived.iter())?;
        past.retain(|d| !is_new(d));
        self.admit_whole(profile, providers, past, arrived, offers)
    }

    fn admit_whole(
        &mut self,
        profile: &TargetProfile,
        providers: &Providers,
        mut past: Vec<Fingerprint>,
        arrived: Vec<Fingerprint>,
        offers: Offers,
    ) -> Result<Admitted> {
        past.extend(arrived);
        let mut review = Review::open(self, profile.clone(), providers, past, offers.first_new, &|_| true)?;
        offers.record(&mut review);
        let changed = review.save(self)?.into_iter().map(|at| review.conclusions.operations[at].clone()).collect();
        Ok(Admitted { review, changed })
    }
}

/// Offers the target the deliveries from the row `first_new` on.
#[derive(Clone, Copy)]
struct Offers {
    first_new: i64,
    promises_retries: bool,
}

impl Offers {
    fn record(self, review: &mut Review) {
        let is_offered = |d: &&Fingerprint| d.row >= Some(self.first_new) && d.role == Role::Event;
        let arrived = review.evidence.deliveries.iter().filter(is_offered);
        let has_retries = |d: &Fingerprint| self.promises_retries && d.provider.sending.retries == Retries::Automatic;
        let now = Time::now();
        for (delivery, has_retries) in arrived.map(|d| (id_of(d), has_retries(d))).sorted_unstable().collect_vec() {
            let offer = if has_retries { Offer::ArrivedWithRetries } else { Offer::Arrived };
            review.record(delivery, FactKind::Offer(offer), None, now);
        }
        review.decide();
    }
}

struct Additions {
    new: Vec<Operation>,
    /// Cached operations, as they are now.
    amended: Vec<Operation>,
}

/// What a review from a checkpoint adds to the cache. `None` if it cannot be trusted.
fn additions(
    review: &Review,
    is_new: impl Fn(&Fingerprint) -> bool,
    is_crowded: impl Fn(&Fingerprint) -> bool,
) -> Option<Additions> {
    let conclusions = &review.conclusions;
    let has_arrival = |change: usize| review.copies(change).any(&is_new);
    let changes = (0..conclusions.stands_for.len()).filter(|change| has_arrival(*change));
    let touched: HashSet<usize> = changes.filter_map(|change| conclusions.stands_for[change].operation()).collect();
    let mut cached: HashMap<DeliveryId, &Operation> = review.cached.values().map(|old| (old.delivery, old)).collect();
    let mut additions = Additions { new: Vec::new(), amended: Vec::new() };
    for (at, operation) in conclusions.operations.iter().enumerate() {
        let change = conclusions.sends[at];
        debug_assert_eq!(conclusions.stands_for[change], StandsFor::Own(at));
        if review.copies(change).all(&is_new) {
            // A delivery that was not read may have taken its key.
            if review.copies(change).any(&is_crowded) {
                return None;
            }
            additions.new.push(operation.clone());
            continue;
        }
        let is_touched = touched.contains(&at);
        let Some(old) = cached.remove(&operation.delivery) else {
            // At the checkpoint's edge, a copy looks like a change of its own.
            if is_touched { return None } else { continue }
        };
        let mut amended = Operation { withholds: old.withholds || operation.withholds, ..old.clone() };
        if old.standing.claimed_by.is_some() {
            amended.awaited |= is_touched || matches!(review.group.changes[change].keying, Keying::Sync(_));
        }
        let (before, after) = (&old.standing, &operation.standing);
        if before.is_waiting() && after.reason == Some(Reason::Superseded) {
            amended.standing = after.clone();
        } else if (before.state, before.queued) != (after.state, after.queued)
            && (is_touched || !before.state.is_done())
        {
            return None;
        }
        if amended != *old {
            additions.amended.push(amended);
        }
    }
    cached.values().all(|vanished| vanished.state().is_done()).then_some(additions)
}
