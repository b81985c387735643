//! A table of effects has more rows than there are operations, or fewer.

use itertools::Itertools;

use super::doubled_rows::is_blind;
use super::shared::{grouped, subject};
use crate::capture::Effect;
use crate::forensics::advice::{narrowed, narrowings};
use crate::forensics::{Case, Confidence, Finding, FindingKind, Relation};
use crate::identity::{Effects, Filter, Fingerprint, Join, KeyedChanges, MARGIN};
use crate::invocation::Invocation;
use crate::text::{count, list};
use crate::time::SECOND;

/// Where on its way one operation became two effects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum DoubledAt {
    Registration,
    Delivery,
    Receiver,
    Beforehand,
    Downstream,
}

/// An operation that has more effects than one, or none.
struct Mismatch<'a> {
    operation: &'a KeyedChanges,
    copies: Vec<(usize, &'a Fingerprint)>,
    effects: &'a [&'a Effect],
    unclear: bool,
    /// Its own row, where that says pending or failed.
    undone: Option<&'a Effect>,
    /// Another operation of its resource has a row.
    has_others: bool,
}

impl Mismatch<'_> {
    fn was_acknowledged(&self) -> bool {
        self.copies.iter().any(|(_, d)| d.answer.acknowledged())
    }
}

pub fn detect(case: &Case) -> Vec<Finding> {
    let Some(effects) = case.effects else { return Vec::new() };
    let evidence = case.evidence;
    let operations = countable_operations(case);
    let subjects = evidence.subjects(&operations, case.rules);
    let join = Join::new(&subjects, effects);
    let (mut doubled, mut missing) = (Vec::new(), Vec::new());
    for (at, operation) in operations.iter().enumerate() {
        let list = match join.effects[at].len() {
            _ if !expects_effect(case, operation) => continue,
            0 if join.undone[at].is_some() && (operation.declared || !join.has_rows[at]) => &mut missing,
            0 if outlasts(case, effects, operation) && (join.can_name(&subjects[at]) || !join.is_joined()) => {
                &mut missing
            }
            0 | 1 => continue,
            // With no bodies to count operations by, `doubled_rows` reports this.
            _ if copies(case, operation).all(is_blind) && join.effects[at][0].resource.is_some() => continue,
            _ => &mut doubled,
        };
        let copies = operation.changes.iter().flat_map(|change| evidence.changes[*change].members()).sorted_unstable();
        list.push(Mismatch {
            operation,
            copies: copies.map(|at| (at, &evidence.deliveries[at])).collect(),
            effects: &join.effects[at],
            unclear: join.unclear[at],
            undone: join.undone[at],
            has_others: join.has_rows[at],
        });
    }
    let doubled = grouped(doubled.into_iter(), |mismatch| doubled_at(case, mismatch))
        .map(|(doubled_at, mismatches)| duplicate_finding(case, doubled_at, &mismatches));
    let sureness = |mismatch: &Mismatch| {
        if mismatch.unclear || !join.is_joined() {
            Confidence::Unknown
        } else if mismatch.operation.declared || join.is_keyed() {
            Confidence::Proven
        } else if mismatch.has_others {
            // With no rules, an order that changed four times and shipped once may be missing nothing.
            Confidence::Unknown
        } else {
            Confidence::Likely
        }
    };
    let missing =
        grouped(missing.into_iter(), |mismatch| (sureness(mismatch), mismatch.undone.map(|undone| undone.pending)));
    doubled.chain(missing.map(|((confidence, _), mismatches)| missing_finding(case, confidence, &mismatches))).collect()
}

fn copies<'a>(case: &Case<'a>, operation: &KeyedChanges) -> impl Iterator<Item = &'a Fingerprint> {
    let evidence = case.evidence;
    operation.changes.iter().flat_map(move |change| evidence.copies(*change))
}

/// Whether a missing row means that the work was not done, by the measure that a replay uses.
fn outlasts(case: &Case, table: &Effects, operation: &KeyedChanges) -> bool {
    let spans = copies(case, operation).filter_map(|d| {
        let (began, _) = d.arrival?.start(&d.answer);
        Some((d.at()?, began.plus(d.answer.duration.unwrap_or_default()), d.answer))
    });
    let spans = spans.collect_vec();
    // No work follows a refusal, so the table need not outlast one.
    let worked = spans.iter().filter(|(.., answer)| answer.acknowledged() || answer.leaves_doubt());
    let ended = worked.map(|(_, ended, _)| *ended).max();
    let began = spans.iter().map(|(began, ..)| *began).min();
    began.is_some_and(|began| table.outlasts(began, ended.unwrap_or(began.minus(MARGIN))))
}

fn countable_operations(case: &Case) -> Vec<KeyedChanges> {
    let mut operations = case.evidence.operations();
    operations.retain(|operation| case.evidence.is_countable(operation.changes[0]));
    operations
}

fn expects_effect(case: &Case, operation: &KeyedChanges) -> bool {
    (operation.declared || !case.rules.declares_keys())
        && operation.changes.iter().any(|change| case.is_selected(*change))
}

/// Whether a table was given of which no row is about any operation. A replay stops at such a table.
pub(super) fn joins_nothing(case: &Case) -> bool {
    case.effects.is_some_and(|effects| {
        let operations = countable_operations(case);
        !Join::new(&case.evidence.subjects(&operations, case.rules), effects).is_joined()
    })
}

/// A sentence on the operations of which the table can say nothing.
pub fn gap(case: &Case) -> Option<String> {
    let effects = case.effects?;
    let operations = countable_operations(case);
    let subjects = case.evidence.subjects(&operations, case.rules);
    let join = Join::new(&subjects, effects);
    let is_opaque = |(_, d): (usize, &Fingerprint)| d.is_opaque();
    if operations.is_empty() && case.deliveries().any(is_opaque) {
        return Some(
            "Without bodies, the table of effects was checked for doubled rows, and not for missing ones.".to_owned(),
        );
    }
    if !join.is_joined() {
        return Some(format!("Effects were not checked: {}.", effects.why_unjoined()));
    }
    let is_unchecked = |at: &usize| {
        let (operation, subject) = (&operations[*at], &subjects[*at]);
        // With no rules, a later change of an order that has shipped asks for nothing more.
        let has_effect = !join.effects[*at].is_empty() || (!operation.declared && join.has_rows[*at]);
        expects_effect(case, operation)
            && !has_effect
            && join.undone[*at].is_none()
            && !(outlasts(case, effects, operation) && join.can_name(subject))
    };
    let unchecked = (0..operations.len()).filter(is_unchecked).map(|at| name(case, &operations[at])).collect_vec();
    if unchecked.is_empty() {
        return None;
    }
    Some(format!(
        "The table of effects cannot speak for {}: {}. Export one that covers their time and has their keys, or say when this one was exported with --effects-as-of.",
        count(unchecked.len(), "operation"),
        list(unchecked.iter().unique())
    ))
}

fn name(case: &Case, operation: &KeyedChanges) -> String {
    if operation.declared { operation.key.to_string() } else { subject(case.evidence.first(operation.changes[0])) }
}

fn doubled_at(case: &Case, mismatch: &Mismatch) -> DoubledAt {
    let relations = || mismatch.copies.iter().map(|(at, _)| case.relations[*at]);
    if relations().any(|relation| matches!(relation, Relation::OtherRegistration(..))) {
        DoubledAt::Registration
    } else if relations().any(Relation::is_repeat) {
        DoubledAt::Delivery
    } else if mismatch.operation.changes.len() > 1 || mismatch.copies.len() > 1 {
        DoubledAt::Receiver
    } else if mismatch.effects[0]
        .at
        .zip(mismatch.copies[0].1.at())
        .is_some_and(|(done, sent)| done.plus(5 * SECOND) < sent)
    {
        DoubledAt::Beforehand
    } else {
        DoubledAt::Downstream
    }
}

fn cited<'a>(mismatches: &'a [Mismatch]) -> impl Iterator<Item = &'a Fingerprint> {
    mismatches.iter().flat_map(|mismatch| mismatch.copies.iter().map(|(_, d)| *d))
}

fn duplicate_finding(case: &Case, doubled_at: DoubledAt, mismatches: &[Mismatch]) -> Finding {
    let mismatch = &mismatches[0];
    let ids = mismatch.effects.iter().filter_map(|effect| effect.external_id.as_ref()).collect_vec();
    let ids = if ids.is_empty() { String::new() } else { format!(": {}", list(ids)) };
    let deliveries = list(mismatch.copies.iter().map(|(_, d)| d.n));
    let (cause, remedy) = match doubled_at {
        DoubledAt::Registration => (
            format!("One became two at the registration: two webhooks each sent it (deliveries {deliveries})."),
            "pause one of the two webhooks, as the duplicate registration says, and undo the extra effects.",
        ),
        DoubledAt::Delivery => (
            format!(
                "One became two at the delivery: one webhook sent it again (deliveries {deliveries}), and the receiver acted again."
            ),
            "make the receiver claim each operation before it acts, and undo the extra effects.",
        ),
        DoubledAt::Receiver => (
            format!(
                "One became two at the receiver: it acted on each of several changes or addresses that ask for one operation (deliveries {deliveries})."
            ),
            "make the receiver dedupe on the operation's key, and undo the extra effects.",
        ),
        DoubledAt::Beforehand => (
            format!(
                "The first is from before the only delivery (delivery {deliveries}), so the work was done another way, and again for the webhook."
            ),
            "make the receiver look for the effect before it acts, and undo the extra effects.",
        ),
        DoubledAt::Downstream => (
            format!(
                "It was delivered once (delivery {deliveries}), so one became two downstream: in the receiver's own queue or its call to the next system."
            ),
            "send an idempotency key with that call, look for its retries in the receiver's log, and undo the extra effects.",
        ),
    };
    let declared = mismatches.iter().all(|mismatch| mismatch.operation.declared || mismatch.effects[0].key.is_some());
    Finding::new(FindingKind::DuplicateEffect, Confidence::proven_if(declared && !mismatch.unclear), cited(mismatches))
        .says(format!(
            "{} {} done more than once. For {} there are {}{ids}.",
            count(mismatches.len(), "operation"),
            super::shared::was(mismatches.len()),
            name(case, mismatch.operation),
            count(mismatch.effects.len(), "effect")
        ))
        .says(cause)
        .says_if(
            !declared && !case.rules.declares_keys(),
            "This takes each change to ask for at most one effect; rules in --config would settle it.",
        )
        .names_affected(mismatch.copies[0].1)
        .next(remedy)
}

fn missing_finding(case: &Case, confidence: Confidence, mismatches: &[Mismatch]) -> Finding {
    let acknowledged = mismatches.iter().filter(|mismatch| mismatch.was_acknowledged()).count();
    let is_pending = mismatches[0].undone.map(|undone| undone.pending);
    let how = match is_pending {
        Some(true) => "only a pending row",
        Some(false) => "only a failed row",
        None => "no effect",
    };
    let period = if is_pending.is_none() { " within its period" } else { "" };
    let finding = Finding::new(FindingKind::MissingEffect, confidence, cited(mismatches)).says(format!(
        "The table has {how} for {}{period}: {}.",
        count(mismatches.len(), "operation"),
        list(mismatches.iter().map(|mismatch| name(case, mismatch.operation)).unique())
    ));
    if confidence == Confidence::Unknown {
        return finding
            .says("Its rows may be these operations' effects all the same: their ids or statuses do not settle it.")
            .next("declare the operations in --config, and export each effect with its key, or with the resource's id as the provider sends it.");
    }
    let finding = finding
        .says_if(
            acknowledged > 0,
            format!("The receiver acknowledged {acknowledged} of them, so the work stopped in it or after it."),
        )
        .says_if(
            confidence == Confidence::Likely,
            "This takes each change to ask for an effect; rules in --config would settle it.",
        );
    if is_pending == Some(true) {
        return finding.next("find what the work is waiting for. Sent again, it might be done twice.");
    }
    advise(case, finding, mismatches)
}

/// More resources than this make a command unreadable.
const MOST_NAMED: usize = 50;

fn advise(case: &Case, finding: Finding, mismatches: &[Mismatch]) -> Finding {
    let mismatches =
        mismatches.iter().filter(|mismatch| mismatch.copies.iter().any(|(_, d)| d.body.is_whole())).collect_vec();
    if mismatches.is_empty() {
        return finding.next("find why, and do the work by hand: with no bodies here there is nothing to send.");
    }
    if !mismatches.iter().any(|mismatch| mismatch.was_acknowledged()) {
        let sent = mismatches.iter().flat_map(|mismatch| &mismatch.copies).map(|(_, d)| *d).collect_vec();
        let [by_resource, ..] = narrowings(&sent);
        let filter = if by_resource.resources.len() <= MOST_NAMED { by_resource } else { Filter::default() };
        return finding
            .next("find why, and then see what a replay would send. It leaves alone whatever the table has:")
            .run(narrowed(case.replay_of(&sent), &filter));
    }
    // Each change of an order would be sent, and the receiver may act on them all.
    if finding.confidence != Confidence::Proven
        && !mismatches.iter().map(|mismatch| &mismatch.copies[0].1.resource).all_unique()
    {
        return finding.next("find why. To have the work sent again, first declare in --config what must happen once.");
    }
    let afresh = "find why. If any was done since the table was exported, repeat this run with a new one. Then see what a replay would send again";
    if let Some(resend) = resend(case, &mismatches) {
        finding.next(format!("{afresh}. It leaves alone whatever the table has:")).run(resend)
    } else if let Some(resend) = resend(case, &mismatches[..1]) {
        let first = name(case, mismatches[0].operation);
        finding
            .next(format!("{afresh} for {first}. For another's command, repeat this run with its --resource:"))
            .run(resend)
    } else {
        finding.next(
            "find why, and do the work by hand: a replay would also repeat other changes that the receiver has had.",
        )
    }
}

/// `--resend accepted` releases all that the filters select, so they must select these operations and no other.
fn resend(case: &Case, mismatches: &[&Mismatch]) -> Option<Invocation> {
    if mismatches.len() > MOST_NAMED {
        return None;
    }
    let selected = |mismatch: &&Mismatch<'_>| mismatch.copies.iter().position(|(_, d)| case.filter.selects(d));
    let wanted: Vec<_> =
        mismatches.iter().map(|mismatch| Some(mismatch.copies[selected(mismatch)?].1)).collect::<Option<_>>()?;
    let own: foldhash::HashSet<_> = mismatches.iter().flat_map(|mismatch| &mismatch.operation.changes).collect();
    let is_exact = |filter: &Filter| {
        let selected = case.evidence.deliveries.iter().positions(|d| filter.selects(d));
        selected.filter_map(|at| case.evidence.change_of(at)).all(|change| own.contains(&change))
    };
    let filter = narrowings(&wanted).into_iter().find(is_exact)?;
    let sent =
        mismatches.iter().flat_map(|mismatch| &mismatch.copies).map(|(_, d)| *d).filter(|d| case.filter.selects(d));
    Some(narrowed(case.replay_of(&sent.collect_vec()), &filter).with("--resend", "accepted"))
}
