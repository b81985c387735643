//! Records what a person, or the system that would have the effect, found out about operations.

use anyhow::{Result, bail};
use foldhash::HashMap;
use itertools::Itertools;

pub use super::consult::LookupResult;
use super::consult::{consult, known_to_table};
use super::release::{Asked, release_for};
use crate::decision::{FactKind, Operation, Reason, Resolution, State};
use crate::delivery::Text;
use crate::identity::Effects;
use crate::ledger::{Ledger, Review, TransactionMode};
use crate::provider::Providers;
use crate::replay::{Shell, variables};
use crate::spool::Bodies;
use crate::time::Time;

/// What a lookup found, and the operation as it stands afterwards.
pub struct Reconciled {
    pub operation: Operation,
    pub finding: LookupResult,
}

/// A person's word on an operation.
#[derive(Clone, Copy)]
pub struct PersonDecision<'a> {
    pub resolution: Resolution,
    pub external_id: Option<&'a str>,
    pub note: &'a str,
}

/// Loads the groups that these operations belong to, and decides them afresh. They must all be of one target.
fn review(ledger: &mut Ledger, providers: &Providers, operations: &[Operation]) -> Result<Review> {
    let profile = ledger.profile_of(operations[0].target)?;
    let mut review = Review::of_operations(ledger, profile, providers, operations)?;
    review.bury_dead_runs(ledger)?;
    review.decide();
    Ok(review)
}

/// Lets `decide` record facts about each of these operations, and returns them as they then stand.
fn settle_each(
    ledger: &mut Ledger,
    providers: &Providers,
    operations: &[Operation],
    mut decide: impl FnMut(&mut Ledger, &mut Review, &[Operation]) -> Result<()>,
) -> Result<Vec<Operation>> {
    let by_target = operations.iter().cloned().into_group_map_by(|operation| operation.target);
    let mut settled = Vec::new();
    for (_, operations) in by_target.into_iter().sorted_by_key(|(target, _)| *target) {
        let mut review = review(ledger, providers, &operations)?;
        decide(ledger, &mut review, &operations)?;
        review.save(ledger)?;
        settled.extend(places(&review, &operations).into_iter().map(|at| review.conclusions.operations[at].clone()));
    }
    Ok(settled)
}

/// Where these operations are among the conclusions.
fn places(review: &Review, operations: &[Operation]) -> Vec<usize> {
    review.find(operations).into_iter().flatten().unique().collect()
}

/// Ends the claims and releases of runs that have died. It writes only if there are any.
pub fn after_dead_runs(ledger: &mut Ledger, providers: &Providers) -> Result<()> {
    ledger.recover_if_needed()?;
    let released = ledger.transaction(TransactionMode::Read, Ledger::released_by_dead_runs)?;
    if !released.is_empty() {
        ledger
            .transaction(TransactionMode::Plan, |ledger| settle_each(ledger, providers, &released, |_, _, _| Ok(())))?;
    }
    Ok(())
}

/// Settles operations, and returns them as they then stand. Call it inside a [`TransactionMode::Plan`] transaction.
pub fn resolve(
    ledger: &mut Ledger,
    providers: &Providers,
    operations: &[Operation],
    decision: PersonDecision,
) -> Result<Vec<Operation>> {
    let PersonDecision { resolution, external_id, note } = decision;
    settle_each(ledger, providers, operations, |ledger, review, operations| {
        for at in places(review, operations) {
            let operation = &review.conclusions.operations[at];
            let key = &operation.key.text;
            if operation.state() == State::Processing {
                bail!("{key} cannot be resolved as {resolution}: a run is sending it at this moment");
            }
            if resolution == Resolution::Abandoned && operation.state().is_done() {
                bail!("{key} cannot be resolved as {resolution}: the target has taken it");
            }
            if resolution == Resolution::Absent
                && let Some(why) = ledger.command_lock(operation).objection()?
            {
                bail!("{key} cannot be resolved as absent yet: {why}. Let it end, and look again");
            }
            review.resolve(at, resolution, external_id.map(Text::from), &format!("{resolution}: {note}"));
        }
        Ok(())
    })
}

/// Queues, for any run to send, those of the operations that are still in a state that was asked for. Call it inside a
/// [`TransactionMode::Plan`] transaction.
pub fn retry(
    ledger: &mut Ledger,
    providers: &Providers,
    operations: &[Operation],
    asked: Asked,
) -> Result<Vec<Operation>> {
    settle_each(ledger, providers, operations, |_, review, operations| {
        let (mut released, now) = (Vec::new(), Time::now());
        let attempts: HashMap<_, _> = operations.iter().map(|chosen| (chosen.id, chosen.standing.attempts)).collect();
        for at in places(review, operations) {
            let operation = review.conclusions.operations[at].clone();
            // Skip an operation that another run has tried since it was chosen, perhaps while a person was being asked.
            if attempts.get(&operation.id).is_some_and(|before| *before != operation.standing.attempts) {
                continue;
            }
            let Some(group) = asked.group(&operation) else { continue };
            let note = format!("ledger retry --state {group}");
            review.record(operation.delivery, FactKind::Release(release_for(&operation, None)), Some(note.into()), now);
            released.push(operation);
        }
        review.decide();
        // A release that cannot be used now is withdrawn, or it would send the operation later, when nobody expects it.
        for (before, at) in released.iter().zip(review.find(&released)) {
            let Some(after) = at.map(|at| &review.conclusions.operations[at].standing) else { continue };
            // A failed operation that a newer state has passed keeps its release and shows as held, so that a person
            // can see why and overrule that too.
            let is_held_back = before.state() == State::TerminalFailed && after.reason == Some(Reason::OlderSnapshot);
            if !after.queued && !is_held_back {
                review.record(before.delivery, FactKind::Withdraw, None, now);
            }
        }
        Ok(())
    })
}

/// Settles the uncertain operations that a table of effects speaks for.
pub fn by_table(
    ledger: &mut Ledger,
    providers: &Providers,
    uncertain: &[Operation],
    table: &Effects,
    note: &str,
) -> Result<Vec<Reconciled>> {
    let mut reconciled = Vec::new();
    for uncertain in uncertain.chunk_by(|a, b| a.target == b.target) {
        ledger.transaction(TransactionMode::Plan, |ledger| {
            let others = known_to_table(ledger, table, uncertain[0].target)?;
            let mut review = review(ledger, providers, &[uncertain, &others].concat())?;
            let table = &table.with_provider_ids(&review.evidence.deliveries, ledger)?;
            let places = still_uncertain(&review, uncertain);
            let asked = places.iter().flatten().copied().collect_vec();
            let findings: HashMap<_, _> = asked.iter().copied().zip(consult(table, ledger, &review, &asked)?).collect();
            let findings = places.iter().map(|place| place.map(|at| (at, findings[&at].clone())));
            reconciled.extend(record(ledger, &mut review, uncertain, findings.collect(), note)?);
            Ok(())
        })?;
    }
    Ok(reconciled)
}

/// Runs the command for one operation, with its body on stdin. It answers `done [ID]` or `absent`.
pub fn by_command(
    ledger: &mut Ledger,
    providers: &Providers,
    operation: &Operation,
    shell: &Shell,
) -> Result<Reconciled> {
    let finding = ask(ledger, providers, operation, shell)?;
    if matches!(finding, LookupResult::Unknown(_)) {
        return Ok(Reconciled { operation: operation.clone(), finding });
    }
    let asked = std::slice::from_ref(operation);
    ledger.transaction(TransactionMode::Plan, |ledger| {
        let mut review = review(ledger, providers, asked)?;
        let findings = vec![still_uncertain(&review, asked)[0].map(|at| (at, finding))];
        Ok(record(ledger, &mut review, asked, findings, "reconcile --exec")?.remove(0))
    })
}

fn ask(ledger: &mut Ledger, providers: &Providers, operation: &Operation, shell: &Shell) -> Result<LookupResult> {
    let (request, delivery) = ledger.transaction(TransactionMode::Read, |ledger| {
        let delivery = ledger.delivery_of(operation, providers)?;
        Ok((delivery.own_part(ledger.request(delivery.slot)?.unwrap_or_default()), delivery))
    })?;
    // Check for a command that is still at work before asking, not after: one that ends in between may do the work just
    // after the answer "absent".
    let at_work = ledger.command_lock(operation).objection()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let answer = runtime.block_on(shell.ask(&variables(std::slice::from_ref(operation), &delivery), request.body));
    Ok(match answer.as_deref().map(|line| line.split_once(char::is_whitespace).unwrap_or((line, ""))) {
        Ok(("done", id)) => LookupResult::Done(Some(id.trim().into()).filter(|id: &Text| !id.is_empty())),
        Ok(("absent", "")) => at_work.map_or(LookupResult::Absent, LookupResult::Unknown),
        Ok(_) => LookupResult::Unknown("the command answered neither \"done\" nor \"absent\"".to_owned()),
        Err(why) => LookupResult::Unknown(why.clone()),
    })
}

/// Where each operation is among the conclusions, unless it has moved on since it was asked about.
fn still_uncertain(review: &Review, asked: &[Operation]) -> Vec<Option<usize>> {
    let unchanged = |(place, asked): (Option<usize>, &Operation)| {
        let now = &review.conclusions.operations[place?].standing;
        if now.state == State::Uncertain && now.sent_at <= asked.standing.sent_at { place } else { None }
    };
    review.find(asked).into_iter().zip(asked).map(unchanged).collect()
}

fn record(
    ledger: &mut Ledger,
    review: &mut Review,
    asked: &[Operation],
    findings: Vec<Option<(usize, LookupResult)>>,
    note: &str,
) -> Result<Vec<Reconciled>> {
    for (at, finding) in findings.iter().flatten() {
        match finding {
            LookupResult::Done(id) => review.resolve(*at, Resolution::Done, id.clone(), note),
            LookupResult::Absent => review.resolve(*at, Resolution::Absent, None, note),
            LookupResult::Unknown(_) => {}
        }
    }
    review.save(ledger)?;
    let moved = || LookupResult::Unknown("another run changed it meanwhile".to_owned());
    let each = asked.iter().zip(review.find(asked)).zip(findings).map(|((asked, now), finding)| Reconciled {
        operation: now.map_or(asked, |at| &review.conclusions.operations[at]).clone(),
        finding: finding.map_or_else(moved, |(_, finding)| finding),
    });
    Ok(each.collect())
}
