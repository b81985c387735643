//! Records what a person, or the system that would have the effect, found out about operations.

use anyhow::{Result, bail};
use foldhash::HashMap;
use itertools::Itertools;

use super::consult::{consult, witnesses};
use crate::decision::{Operation, Resolution, State};
use crate::delivery::Text;
use crate::identity::Effects;
use crate::ledger::{Access, Ledger, Review};
use crate::provider::Providers;
use crate::replay::{Shell, variables};
use crate::shelf::Bodies;

/// What a system of record says of an uncertain operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// With its external id, if that is known.
    Done(Option<Text>),
    Absent,
    /// Why nothing changes.
    Unknown(String),
}

/// An operation as it stands after a finding.
pub struct Reconciled {
    pub operation: Operation,
    pub finding: Finding,
}

/// A person's word on an operation.
pub struct Decision<'a> {
    pub resolution: Resolution,
    pub external_id: Option<&'a str>,
    pub note: &'a str,
}

/// The groups of some operations of one target, decided afresh.
fn review(ledger: &mut Ledger, providers: &Providers, operations: &[Operation]) -> Result<Review> {
    let profile = ledger.profile_of(operations[0].target)?;
    let mut review = Review::of_operations(ledger, profile, providers, operations)?;
    review.bury_dead_runs(ledger)?;
    review.decide();
    Ok(review)
}

/// The operations that have this key, at any target: by their own name, or else by the target's rules.
pub fn find_keyed(ledger: &mut Ledger, providers: &Providers, typed: &str) -> Result<Vec<Operation>> {
    let key = ledger.key_typed(typed)?;
    let mut found = ledger.operations_keyed(&key)?;
    let rows = ledger.rows_keyed(&key)?;
    for target in ledger.targets()?.into_keys().sorted() {
        if rows.is_empty() || found.iter().any(|operation| operation.target == target) {
            continue;
        }
        let profile = ledger.profile_of(target)?;
        let mut review = Review::around(ledger, profile, providers, rows.iter().copied())?;
        review.decide();
        let keyed = review.group.changes.iter().positions(|change| change.declared_key() == Some(&key));
        let operations = keyed.filter_map(|change| review.conclusions.stands_for[change].operation()).unique();
        found.extend(operations.map(|operation| review.conclusions.operations[operation].clone()));
    }
    Ok(found)
}

/// Settles operations of one target, and returns them as they then stand. Call it inside a plan.
pub fn resolve(
    ledger: &mut Ledger,
    providers: &Providers,
    operations: &[Operation],
    decision: Decision,
) -> Result<Vec<Operation>> {
    let Decision { resolution, external_id, note } = decision;
    let mut review = review(ledger, providers, operations)?;
    for at in review.find(operations).into_iter().flatten().unique() {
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
    review.save(ledger)?;
    Ok(review
        .find(operations)
        .into_iter()
        .flatten()
        .unique()
        .map(|at| review.conclusions.operations[at].clone())
        .collect())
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
        ledger.transaction(Access::Plan, |ledger| {
            let others = witnesses(ledger, table, uncertain[0].target)?;
            let mut review = review(ledger, providers, &[uncertain, &others].concat())?;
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
    if matches!(finding, Finding::Unknown(_)) {
        return Ok(Reconciled { operation: operation.clone(), finding });
    }
    let asked = std::slice::from_ref(operation);
    ledger.transaction(Access::Plan, |ledger| {
        let mut review = review(ledger, providers, asked)?;
        let findings = vec![still_uncertain(&review, asked)[0].map(|at| (at, finding))];
        Ok(record(ledger, &mut review, asked, findings, "reconcile --exec")?.remove(0))
    })
}

fn ask(ledger: &mut Ledger, providers: &Providers, operation: &Operation, shell: &Shell) -> Result<Finding> {
    let (request, delivery) = ledger.transaction(Access::Read, |ledger| {
        let delivery = ledger.delivery_of(operation, providers)?;
        Ok((delivery.own_part(ledger.request(delivery.slot)?.unwrap_or_default()), delivery))
    })?;
    // Looked at first: a process that ends while the question is asked may have done the work after the answer.
    let at_work = ledger.command_lock(operation).objection()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let answer = runtime.block_on(shell.ask(&variables(std::slice::from_ref(operation), &delivery), request.body));
    Ok(match answer.as_deref().map(|line| line.split_once(char::is_whitespace).unwrap_or((line, ""))) {
        Ok(("done", id)) => Finding::Done(Some(id.trim().into()).filter(|id: &Text| !id.is_empty())),
        Ok(("absent", "")) => at_work.map_or(Finding::Absent, Finding::Unknown),
        Ok(_) => Finding::Unknown("the command answered neither \"done\" nor \"absent\"".to_owned()),
        Err(why) => Finding::Unknown(why.clone()),
    })
}

/// Where each operation is among the conclusions, unless it has moved on since it was asked about.
fn still_uncertain(review: &Review, asked: &[Operation]) -> Vec<Option<usize>> {
    let unchanged = |(place, asked): (Option<usize>, &Operation)| {
        let now = &review.conclusions.operations[place?].standing;
        (now.state == State::Uncertain && now.sent_at <= asked.standing.sent_at).then_some(place?)
    };
    review.find(asked).into_iter().zip(asked).map(unchanged).collect()
}

fn record(
    ledger: &mut Ledger,
    review: &mut Review,
    asked: &[Operation],
    findings: Vec<Option<(usize, Finding)>>,
    note: &str,
) -> Result<Vec<Reconciled>> {
    for (at, finding) in findings.iter().flatten() {
        match finding {
            Finding::Done(id) => review.resolve(*at, Resolution::Done, id.clone(), note),
            Finding::Absent => review.resolve(*at, Resolution::Absent, None, note),
            Finding::Unknown(_) => {}
        }
    }
    review.save(ledger)?;
    let moved = || Finding::Unknown("another run changed it meanwhile".to_owned());
    let each = asked.iter().zip(review.find(asked)).zip(findings).map(|((asked, now), finding)| Reconciled {
        operation: now.map_or(asked, |at| &review.conclusions.operations[at]).clone(),
        finding: finding.map_or_else(moved, |(_, finding)| finding),
    });
    Ok(each.collect())
}
