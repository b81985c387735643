//! An operation's trail: from its deliveries, through attempts and decisions, to its external id.

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;

use crate::decision::{Fact, FactId, FactKind, Listed, Operation, Standing, StandsFor, State, TargetId};
use crate::delivery::Text;
use crate::document::Difference;
use crate::identity::{self, Fingerprint};
use crate::ledger::{Ledger, Review, id_of};
use crate::provider::Providers;
use crate::time::Time;

pub struct Trail {
    pub operation: Operation,
    pub target: Text,
    pub deliveries: Vec<Link>,
    pub steps: Vec<HistoryLine>,
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DeliveryRole {
    Sent,
    Copy,
    Folded,
}

pub struct Link {
    pub delivery: Fingerprint,
    pub part: DeliveryRole,
    /// For a change that a rule folded in: how it differs from the one that is sent.
    pub differences: Option<Vec<Difference>>,
}

/// One line of an operation's history.
pub struct HistoryLine {
    pub at: Time,
    pub actor: Option<Text>,
    pub event: Text,
    pub state: State,
    pub note: Option<Text>,
}

/// The whole trails of these operations.
pub fn of_operations(ledger: &mut Ledger, providers: &Providers, operations: &[Operation]) -> Result<Vec<Trail>> {
    let mut trails = Vec::new();
    for (target, operations) in operations
        .iter()
        .cloned()
        .into_group_map_by(|found| found.target)
        .into_iter()
        .sorted_by_key(|(target, _)| *target)
    {
        let review = decided(ledger, providers, target, operations.iter().map(|operation| operation.delivery.row))?;
        let found = review.find(&operations).into_iter().flatten().unique().collect_vec();
        for (at, mut trail) in found.iter().zip(with_steps(ledger, &review, &found)?) {
            trail.deliveries = links(ledger, &review, *at)?;
            trails.push(trail);
        }
    }
    Ok(trails)
}

/// The trails of the operations that stand for these stored deliveries, or elements of batches, at any target. They
/// are for a report that shows the deliveries itself.
pub fn of_deliveries(ledger: &mut Ledger, providers: &Providers, deliveries: &[Fingerprint]) -> Result<Vec<Trail>> {
    let ids: foldhash::HashSet<_> = deliveries.iter().map(id_of).collect();
    let rows = ids.iter().map(|id| id.row).unique().collect_vec();
    let (mut targets, mut trails) = (Vec::new(), Vec::new());
    ledger.each_fact(rows.iter().copied(), |entry| targets.push(entry.target))?;
    for target in targets.into_iter().sorted_unstable().dedup() {
        let review = decided(ledger, providers, target, rows.iter().copied())?;
        let given = review.evidence.deliveries.iter().positions(|d| ids.contains(&id_of(d)));
        let found = given.filter_map(|at| review.conclusions.stands_for[review.change_of(at)?].operation());
        trails.extend(with_steps(ledger, &review, &found.sorted_unstable().dedup().collect_vec())?);
    }
    Ok(trails)
}

pub(super) fn decided(
    ledger: &mut Ledger,
    providers: &Providers,
    target: TargetId,
    rows: impl Iterator<Item = i64>,
) -> Result<Review> {
    let profile = ledger.profile_of(target)?;
    let mut review = Review::around(ledger, profile, providers, rows)?;
    review.bury_dead_runs(ledger)?;
    review.decide();
    Ok(review)
}

fn with_steps(ledger: &mut Ledger, review: &Review, operations: &[usize]) -> Result<Vec<Trail>> {
    let copies = |at: usize| review.conclusions.changes_of(at).flat_map(|change| review.copies(change)).map(id_of);
    let mut actors = HashMap::<FactId, Text>::default();
    let rows = operations.iter().flat_map(|at| copies(*at)).map(|id| id.row).unique();
    ledger.each_fact(rows, |entry| actors.extend(entry.actor.map(|actor| (entry.fact.id, actor))))?;
    let trail = |at: &usize| {
        let facts = copies(*at).flat_map(|delivery| review.facts.about(delivery)).sorted_by_key(|fact| fact.id);
        let mut standing = Standing::default();
        let steps = facts.filter_map(|fact| {
            standing.apply(fact);
            let (event, state) = describe(fact, standing.state)?;
            Some(HistoryLine {
                at: fact.at,
                actor: actors.get(&fact.id).cloned(),
                event: event.into(),
                state,
                note: fact.note.clone(),
            })
        });
        let (operation, target) = (review.conclusions.operations[*at].clone(), review.profile.name.clone());
        Trail { operation, target, deliveries: Vec::new(), steps: steps.collect() }
    };
    Ok(operations.iter().map(trail).collect())
}

/// A fact's name and the state that it led to, unless it is only bookkeeping.
fn describe(fact: &Fact, own: State) -> Option<(&str, State)> {
    Some(match &fact.kind {
        FactKind::Attempt(..) => ("attempt", own),
        FactKind::Result(..) => ("result", own),
        FactKind::Declined => ("result", State::Ignored),
        FactKind::RunDied => ("run died", own),
        FactKind::Expired => ("expire", own),
        FactKind::Unsendable(_) => ("hold", State::Held),
        FactKind::Effect(Listed::Found(_)) => ("effect found", State::Succeeded),
        FactKind::Resolve(..) => ("resolve", own),
        FactKind::Release(_) => ("release", own),
        FactKind::Withdraw => ("release unused", own),
        FactKind::Remark(name, state) => (name, *state),
        FactKind::Offer(_) | FactKind::Effect(_) | FactKind::Overrule(_) | FactKind::Receipt(_) => return None,
    })
}

fn links(ledger: &mut Ledger, review: &Review, operation: usize) -> Result<Vec<Link>> {
    let (sent, conclusions) = (review.payload(operation), &review.conclusions);
    let changes = conclusions
        .changes_of(operation)
        .filter(|change| conclusions.stands_for[*change].operation() == Some(operation));
    let mut links = Vec::new();
    for change in changes {
        for d in review.copies(change) {
            let is_folded = conclusions.stands_for[change] == StandsFor::Folded(operation) && d.content != sent.content;
            let (part, differences) = if id_of(d) == id_of(sent) {
                (DeliveryRole::Sent, None)
            } else if is_folded {
                (DeliveryRole::Folded, identity::differences(ledger, sent, d)?)
            } else {
                (DeliveryRole::Copy, None)
            };
            links.push(Link { delivery: d.clone(), part, differences });
        }
    }
    links.sort_by_key(|link| link.delivery.order);
    Ok(links)
}
