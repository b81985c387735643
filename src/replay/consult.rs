//! What a table of effects says of uncertain operations.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::reconcile::Verdict;
use crate::capture::Effect;
use crate::delivery::Text;
use crate::identity::{Effects, Fingerprint, Join, MARGIN, Rules, Subject};
use crate::ledger::{Ledger, Operation, State};
use crate::provider::Providers;
use crate::time::Time;

/// How many settled operations are looked for in a table, to learn how its rows name them.
const SAMPLE: usize = 16;

/// What an operation's row would look like.
struct Trace {
    /// Its key, its keys under other rules, and the ids of its events.
    names: Vec<Text>,
    resources: Vec<Text>,
    /// A rule gave it its key.
    declared: bool,
    /// Each attempt that the target may have acted on. `None` for one of unknown time.
    attempts: Vec<Option<Span>>,
}

#[derive(Clone, Copy)]
struct Span {
    began: Time,
    ended: Time,
}

impl Span {
    fn of(d: &Fingerprint) -> Option<Span> {
        let (began, latest) = d.arrival?.start(&d.answer);
        Some(Span { began, ended: latest.plus(d.answer.duration.unwrap_or_default()) })
    }
}

impl Trace {
    fn of(operation: &Operation, ledger: &mut Ledger, providers: &Providers) -> Result<Trace> {
        let answered = ledger.heeded([operation.id].into_iter())?.into_values().next().unwrap_or_default();
        let rows = ledger
            .carried_by(operation.id)?
            .into_keys()
            .chain(answered.keys().copied())
            .chain([operation.entry.delivery]);
        let deliveries = ledger.deliveries(providers, rows)?;
        let own = deliveries.iter().find(|d| d.row == Some(operation.entry.delivery));
        let aliases = ledger.aliases_of(operation.id)?;
        // A key that no rule gave starts with the topic or the resource. An alias that starts with % is no key.
        let start = own.and_then(|d| d.topic.as_ref().or(d.resource.as_ref()));
        let declared = start.is_some_and(|start| !operation.key.starts_with(&format!("{start}:")))
            || aliases.iter().any(|alias| !alias.starts_with('%'));

        let history = ledger.history(operation.id)?;
        let since_refused =
            history.iter().rev().take_while(|step| !step.state.is_sendable() && step.state != State::TerminalFailed);
        // The step after a claim is its result, or the finding that its run had died.
        let claims = since_refused.tuple_windows().filter(|(_, claim)| claim.state == State::Processing);
        let own_attempts = claims.map(|(result, claim)| Some(Span { began: claim.at, ended: result.at }));
        let captured = deliveries.iter().filter(|d| d.row.is_some_and(|row| answered.contains_key(&row)));
        let mut attempts = own_attempts.chain(captured.map(Span::of)).collect_vec();
        if attempts.is_empty() {
            attempts.push(own.and_then(Span::of));
        }
        let keys = [operation.key.clone()].into_iter().chain(aliases);
        Ok(Trace {
            names: keys.chain(deliveries.iter().filter_map(|d| d.event.clone())).collect(),
            resources: deliveries.iter().filter_map(|d| d.resource.clone()).collect(),
            declared,
            attempts,
        })
    }
}

fn names(effect: &Effect) -> impl Iterator<Item = &str> {
    [&effect.key, &effect.resource].into_iter().flatten().map(Text::as_str)
}

/// What a table of effects says of each of `uncertain`, which are of one target.
pub fn consult(
    table: &Effects,
    ledger: &mut Ledger,
    uncertain: &[Operation],
    providers: &Providers,
    rules: &Rules,
) -> Result<Vec<Verdict>> {
    if uncertain.is_empty() {
        return Ok(Vec::new());
    }
    let (effects, mut taken) = (&table.rows, Vec::new());
    // A row may be the effect of another operation of the same resource.
    let lanes: HashSet<_> = uncertain.iter().map(|operation| operation.entry.lane).collect();
    for target in uncertain.iter().map(|operation| operation.target).unique() {
        taken.extend(ledger.find_operations(Some(target), &[], |operation| operation.standing.taken)?);
    }
    let (mut related, others): (Vec<_>, Vec<_>) =
        taken.into_iter().partition(|operation| lanes.contains(&operation.entry.lane));
    // A missing row means something only in a table that has rows for some of this target's operations.
    let listed: HashSet<_> = effects.iter().flat_map(names).collect();
    let is_listed = |operation: &Operation| {
        let mut names = operation
            .key
            .rsplit(':')
            .take(1)
            .chain([operation.key.as_str()])
            .chain(operation.entry.resource.as_deref());
        names.any(|name| listed.contains(name))
    };
    related.extend(others.into_iter().filter(is_listed).take(SAMPLE));
    let traces: Vec<_> = related.iter().map(|operation| Trace::of(operation, ledger, providers)).try_collect()?;
    let has_rules = rules.declares_keys() || traces.iter().any(|trace| trace.declared);
    let subjects = related.iter().zip(&traces).map(|(operation, trace)| Subject {
        names: trace.names.iter().map(Text::as_str).collect(),
        resource: operation.entry.resource.as_deref().filter(|_| !has_rules || trace.declared),
        folded: trace.resources.iter().map(Text::as_str).collect(),
        scope: operation.scope.to_string(),
        at: trace.attempts.iter().flatten().map(|attempt| attempt.began).min(),
        declared: trace.declared,
    });
    let subjects = subjects.collect_vec();
    let join = Join::strict(&subjects, table);
    let places: HashMap<i64, usize> = related.iter().enumerate().map(|(at, operation)| (operation.id, at)).collect();
    let pending: HashSet<_> = effects.iter().filter(|effect| effect.pending).flat_map(names).collect();
    let doubled = related.iter().zip(&join.effects).filter(|(_, effects)| effects.len() > 1);
    let doubled: HashSet<_> = doubled.map(|(operation, _)| operation.entry.lane).collect();
    // A table of a rule's keys says nothing of what no rule matches, unless it also names events.
    let names_events = effects.iter().flat_map(|effect| &effect.key).any(|key| !key.contains(':'));
    let unknown = |why: &str| Verdict::Unknown(why.to_owned());
    let verdict = |operation: &Operation| {
        let Some(&at) = places.get(&operation.id) else { return unknown("another run changed it meanwhile") };
        let (subject, trace) = (&subjects[at], &traces[at]);
        match join.effects[at].first() {
            _ if join.unclear[at] => unknown("its resource has rows, but nothing says that they are this operation's"),
            Some(effect) => Verdict::Done(effect.external_id.clone()),
            None if doubled.contains(&operation.entry.lane) => {
                unknown("another operation of its resource has a row too many, which may be this one's")
            }
            None if trace.names.iter().chain(&trace.resources).any(|name| pending.contains(name.as_str())) => {
                unknown("its row is still pending")
            }
            None if !join.can_name(subject) || (has_rules && !trace.declared && !names_events) => {
                unknown("the file does not say which operation each row is for; add a column of keys")
            }
            None => by_coverage(table, &trace.attempts),
        }
    };
    let mut verdicts = uncertain.iter().map(verdict).collect_vec();
    for (verdict, operation) in verdicts.iter_mut().zip(uncertain).filter(|(verdict, _)| **verdict == Verdict::Absent) {
        if let Some(why) = ledger.command_lock(operation).objection()? {
            *verdict = Verdict::Unknown(why);
        }
    }
    Ok(verdicts)
}

/// For an operation that has no row.
fn by_coverage(table: &Effects, attempts: &[Option<Span>]) -> Verdict {
    let Some(attempts) = attempts.iter().copied().collect::<Option<Vec<Span>>>() else {
        return Verdict::Unknown("the file has no row for it, but the time when it was sent is not known".to_owned());
    };
    match attempts.iter().filter(|attempt| !table.outlasts(attempt.began, attempt.ended)).map(|span| span.ended).max() {
        None => Verdict::Absent,
        Some(ended) => Verdict::Unknown(format!(
            "the file has no row for it, and does not cover the time when it was sent. Export it after {}, and say when with --effects-as-of",
            ended.plus(MARGIN).spoken()
        )),
    }
}
