//! Follows the changes of an investigation through the ledger to their targets.

mod findings;
mod handover;

use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;

use crate::decision::{DeliveryId, Operation, TargetId};
use crate::delivery::Text;
use crate::forensics::{Followed, FollowedTarget, Handover};
use crate::identity::{Evidence, Filter, Fingerprint, Sameness};
use crate::invocation::Invocation;
use crate::ledger::{Ledger, id_of};
use crate::provider::Providers;
use crate::shared_text::SharedText;
use crate::time::Time;
use handover::{Traced, handover};

/// Which changes to follow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Only the changes of resources that have something undone or missed, which is enough for findings.
    Unfinished,
    All,
}

pub struct Follower<'a> {
    pub evidence: &'a Evidence,
    pub filter: &'a Filter,
    pub providers: &'a Providers,
    pub invocation: &'a Invocation,
}

/// What a delivery in a file has in common with its copy in the ledger.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'a> {
    scope: String,
    topic: &'a Option<SharedText>,
    resource: &'a Option<Text>,
    sameness: Sameness,
    content: u64,
    modified: Option<Time>,
    /// Set only where the content does not tell changes apart.
    arrived: Option<Time>,
}

impl Likeness<'_> {
    fn of(d: &Fingerprint) -> Likeness<'_> {
        let arrived = if matches!(d.sameness, Sameness::Opaque | Sameness::Request(None)) { d.at() } else { None };
        let Fingerprint { topic, resource, sameness, content, modified, .. } = d;
        Likeness {
            scope: d.scope(),
            topic,
            resource,
            sameness: *sameness,
            content: *content,
            modified: *modified,
            arrived,
        }
    }
}

impl Follower<'_> {
    /// Says how far each change has got at each target, with findings. The evidence must come from this ledger.
    pub fn follow(&self, ledger: &mut Ledger, depth: Depth) -> Result<Followed> {
        let offers = if self.filter.resources.is_empty() {
            let wanted = |operation: &Operation| depth == Depth::All || is_unfinished(operation);
            let operations = ledger.find_operations(None, &[], wanted)?;
            let mut rows =
                operations.into_iter().map(|operation| (operation.target, operation.delivery.row)).collect_vec();
            if depth == Depth::Unfinished && !ledger.targets()?.is_empty() {
                // Also follow the deliveries that their receiver missed, since a replay may have sent them since.
                let missed = |d: &&Fingerprint| {
                    d.is_listed() || d.answer.is_belied() || (d.answer.is_known() && !d.answer.acknowledged())
                };
                rows.extend(offered(ledger, self.evidence.deliveries.iter().filter(missed))?);
            }
            rows
        } else {
            // This resource's change may be folded into another resource's operation, so it is found through its
            // deliveries.
            offered(ledger, self.evidence.deliveries.iter())?
        };
        if offers.is_empty() {
            let has_operations = self.filter.resources.is_empty() && !ledger.targets()?.is_empty();
            return Ok(Followed { has_operations, ..Followed::default() });
        }
        let places: HashMap<DeliveryId, usize> = self.evidence.deliveries.iter().map(id_of).zip(0..).collect();
        let traced = self.trace(ledger, offers, |d| places.get(&id_of(d)).copied())?;
        Ok(findings::of(traced, self.evidence, self.invocation))
    }

    /// Says how far each change has got, for evidence from files. Their deliveries are matched to the ledger's by
    /// [`Likeness`].
    pub fn handovers(&self, ledger: &mut Ledger) -> Result<Vec<Handover>> {
        let deliveries = &self.evidence.deliveries;
        let resources = deliveries.iter().filter_map(|d| d.resource.as_deref()).unique().map(str::to_owned);
        let stored = ledger.deliveries_about(self.providers, &resources.collect_vec())?;
        let offers = offered(ledger, stored.iter())?;
        if offers.is_empty() {
            return Ok(Vec::new());
        }
        let places: HashMap<Likeness, usize> = deliveries.iter().map(Likeness::of).zip(0..).collect();
        let traced = self.trace(ledger, offers, |d| places.get(&Likeness::of(d)).copied())?;
        Ok(traced.into_iter().map(|traced| traced.handover).collect())
    }

    /// `place` finds a stored delivery in the evidence.
    fn trace(
        &self,
        ledger: &mut Ledger,
        rows: Vec<(TargetId, i64)>,
        place: impl Fn(&Fingerprint) -> Option<usize>,
    ) -> Result<Vec<Traced>> {
        let mut traced = Vec::new();
        for (id, rows) in rows.into_iter().into_group_map().into_iter().sorted_by_key(|(id, _)| *id) {
            let review = super::trail::decided(ledger, self.providers, id, rows.into_iter().unique())?;
            let receivers = review.profile.spellings().cloned().collect();
            let target = Arc::new(FollowedTarget { name: review.profile.name.clone(), receivers });
            for (change, stands_for) in review.conclusions.stands_for.iter().enumerate() {
                let mut selected = review.copies(change).filter(|d| self.filter.selects(d));
                if let Some((operation, delivery)) = stands_for.operation().zip(selected.find_map(&place)) {
                    traced.push(Traced {
                        handover: handover(&review, change, operation, delivery, &target),
                        operation: review.conclusions.operations[operation].clone(),
                    });
                }
            }
        }
        Ok(traced)
    }
}

fn is_unfinished(operation: &Operation) -> bool {
    operation.withholds || operation.standing.queued || !operation.state().is_done()
}

/// Each target that has facts about one of these deliveries, with the delivery's row.
fn offered<'a>(ledger: &mut Ledger, deliveries: impl Iterator<Item = &'a Fingerprint>) -> Result<Vec<(TargetId, i64)>> {
    let mut found = Vec::new();
    ledger.each_fact(deliveries.filter_map(|d| d.row), |entry| found.push((entry.target, entry.fact.delivery.row)))?;
    Ok(found)
}
