//! Records what a table of effects says of a run's changes.

use anyhow::Result;
use foldhash::HashSet;
use itertools::Itertools;

use crate::decision::{Assurance, DeliveryId, FactKind, Group, Keying, Listed, Reason, Resolution, State};
use crate::identity::{Effects, Fingerprint, Join, StateDoubt};
use crate::ledger::{Ledger, Review, id_of};
use crate::time::{MINUTE, Time};
use crate::workspace::consult::{AttemptSpan, consult, keys_tried};
use crate::workspace::settle::LookupResult;

/// Records a fact for each change of which the table says something new. Returns whether any row is about these
/// changes.
pub fn record(review: &mut Review, table: &Effects) -> bool {
    let (evidence, conclusions) = (&review.evidence, &review.conclusions);
    let found = evidence.operations();
    let planned =
        found.iter().map(|found| found.changes.iter().find_map(|change| conclusions.stands_for[*change].operation()));
    let planned = planned.collect_vec();
    let mut subjects = evidence.subjects(&found, &review.profile.rules.rules);
    // The target may know an operation by the key that earlier rules gave it, and this ledger may have sent it.
    for (subject, planned) in subjects.iter_mut().zip(&planned) {
        let Some(operation) = *planned else { continue };
        subject.names.extend(keys_tried(review, operation));
        let standing = &conclusions.operations[operation].standing;
        if standing.taken.is_some() {
            subject.at = standing.sent_at.or(subject.at);
        }
    }
    let join = Join::strict(&subjects, table);
    let credited: HashSet<_> = join.effects.iter().flatten().filter_map(|effect| effect.external_id.as_ref()).collect();
    let explained = found.iter().zip(&join.effects).filter(|(_, effects)| !effects.is_empty());
    // The lane alone does not identify a resource, since the resources of batches share one lane.
    let resource_of = |change: usize| (review.group.changes[change].lane, &review.group.changes[change].resource);
    let explained: HashSet<_> = explained.map(|(found, _)| resource_of(found.changes[0])).collect();
    // Whether this table can clear up a change that an earlier one left unclear: it must cover the change's time, or
    // show the resource's row to be another change's.
    let would_show = |change: usize| {
        let Some(at) = evidence.first(change).at() else {
            return explained.contains(&resource_of(change));
        };
        table.outlasts(at, at) || (explained.contains(&resource_of(change)) && table.end() >= Some(at))
    };
    let mut listings = Vec::<(DeliveryId, Listed)>::new();
    for (at, found) in found.iter().enumerate() {
        let standing = planned[at].map(|operation| &conclusions.operations[operation].standing);
        let is_settled = |state: State, reason| state == State::Succeeded && reason != Some(Reason::Effects);
        if standing.is_some_and(|standing| is_settled(standing.state, standing.reason)) {
            continue;
        }
        let effect = if join.unclear[at] { None } else { join.effects[at].first() };
        // Of the changes that share the key, the row is most likely that of the last one before it.
        let precedes = |change: usize| {
            let times = evidence.first(change).at().zip(effect.and_then(|effect| effect.at));
            times.is_none_or(|(asked, done)| asked <= done.plus(MINUTE))
        };
        let timed = effect.is_some_and(|effect| effect.at.is_some());
        let cause = if timed { found.changes.iter().rposition(|change| precedes(*change)).unwrap_or(0) } else { 0 };
        for (place, &change) in found.changes.iter().enumerate() {
            let earlier = evidence.copies(change).find_map(|d| Some((id_of(d), review.facts.listed(id_of(d))?)));
            let listing = match (effect, earlier.map(|(_, listed)| listed)) {
                (Some(effect), _) if place == cause => Listed::Found(effect.external_id.clone()),
                // The row that was once credited to this change is now credited to another, as after a change of keys.
                (_, Some(Listed::Found(Some(id)))) if credited.contains(id) => Listed::Unclear,
                (_, Some(Listed::Found(_))) => continue,
                // The row may be this change's too. If later rules give it a key of its own, it must not be sent as if
                // it had none.
                (Some(_), _) if precedes(change) => Listed::Unclear,
                _ if join.unclear[at] => Listed::Unclear,
                (None, Some(Listed::Unclear)) if join.can_name(&subjects[at]) && would_show(change) => Listed::Missing,
                (None, None) if join.can_name(&subjects[at]) && lifts_hold(review, table, change) => Listed::Missing,
                _ => continue,
            };
            if earlier.is_none_or(|(_, listed)| *listed != listing) {
                listings.push((earlier.map_or(id_of(evidence.first(change)), |(delivery, _)| delivery), listing));
            }
        }
    }
    let is_joined = join.is_joined();
    for (delivery, listing) in listings {
        review.record(delivery, FactKind::Effect(listing), None, Time::now());
    }
    is_joined
}

/// Whether a missing row frees the change: it is held because the target may have acted on a request whose body the
/// evidence lacks, and the table covers the time of every such request.
fn lifts_hold(review: &Review, table: &Effects, change: usize) -> bool {
    let Group { changes, histories, .. } = &review.group;
    let operation = review.conclusions.stands_for[change].operation();
    if operation.is_none_or(|at| review.conclusions.operations[at].standing.queued) {
        return false;
    }
    let history = histories[histories.partition_point(|history| history.end <= change)].clone();
    let is_unseen = |(change, d): &(usize, &Fingerprint)| {
        changes[*change].keying == Keying::Bodiless || d.state_doubt() == Some(StateDoubt::AfterOutage)
    };
    let copies = history.flat_map(|change| review.copies(change).map(move |d| (change, d)));
    let mut unseen = copies.filter(is_unseen).peekable();
    let is_cautious =
        changes[change].caution.as_ref().is_some_and(|caution| caution.lifted_by == Some(Assurance::Effects));
    (is_cautious || unseen.peek().is_some())
        && unseen.all(|(_, d)| AttemptSpan::of(d).is_some_and(|span| table.outlasts(span.began, span.ended)))
}

/// Queues the uncertain operations that the table shows not to have been done.
pub fn settle_absent(ledger: &Ledger, review: &mut Review, members: &[usize], table: &Effects) -> Result<()> {
    let is_uncertain = |member: &usize| review.conclusions.operations[*member].state() == State::Uncertain;
    let uncertain = members.iter().copied().filter(is_uncertain).collect_vec();
    for (operation, finding) in uncertain.iter().zip(consult(table, ledger, review, &uncertain)?) {
        if finding == LookupResult::Absent {
            review.resolve(*operation, Resolution::Absent, None, "the table of effects has no row for it");
        }
    }
    Ok(())
}
