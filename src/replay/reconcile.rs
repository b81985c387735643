//! Settles uncertain operations by asking the system that would have the effect.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::{Shell, command};
use crate::capture::Effect;
use crate::delivery::Text;
use crate::identity::{Fingerprint, Join, Subject};
use crate::ledger::{Access, Event, Ledger, Operation, Resolution, State};
use crate::provider::Providers;
use crate::shelf::Bodies;
use crate::time::Time;

/// How many settled operations are looked for in a table, to learn how its rows name them.
const SAMPLE: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// With its external id, if that is known.
    Done(Option<Text>),
    Absent,
    /// Why nothing changes.
    Unknown(String),
}

impl Verdict {
    /// Records it, unless the operation has changed since it was asked about.
    pub fn record(self, ledger: &mut Ledger, operation: &mut Operation, note: &str) -> Result<Verdict> {
        let (resolution, external_id) = match &self {
            Verdict::Done(id) => (Resolution::Done, id.clone()),
            Verdict::Absent => (Resolution::Absent, None),
            Verdict::Unknown(_) => return Ok(self),
        };
        ledger.transaction(Access::Plan, |ledger| {
            if ledger.operations([operation.id].into_iter())?.first() != Some(operation) {
                return Ok(Verdict::Unknown("another run changed it meanwhile".to_owned()));
            }
            operation.external_id = external_id;
            ledger.apply(operation, Event::Resolve(resolution), Some(note))?;
            Ok(self)
        })
    }
}

/// Runs the command for one operation, with its body on stdin. It answers `done [ID]` or `absent`.
pub fn ask(shell: &Shell, ledger: &mut Ledger, operation: &Operation, providers: &Providers) -> Result<Verdict> {
    let (request, delivery) = ledger.transaction(Access::Read, |ledger| {
        let delivery = ledger.delivery_of(operation, providers)?;
        Ok((ledger.request(delivery.slot)?, delivery))
    })?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let answer =
        runtime.block_on(shell.ask(&command::variables(operation, &delivery), request.unwrap_or_default().body));
    Ok(match answer.as_deref().map(|line| line.split_once(char::is_whitespace).unwrap_or((line, ""))) {
        Ok(("done", id)) => Verdict::Done(Some(id.trim().into()).filter(|id: &Text| !id.is_empty())),
        Ok(("absent", "")) => Verdict::Absent,
        Ok(_) => Verdict::Unknown("the command answered neither \"done\" nor \"absent\"".to_owned()),
        Err(why) => Verdict::Unknown(why.clone()),
    })
}

/// What an operation's row would look like.
struct Trace {
    /// Its key, its keys under other rules, and the ids of its events.
    names: Vec<Text>,
    /// A rule gave it its key.
    declared: bool,
    /// Each time that the target may have acted on it.
    times: Vec<Option<Time>>,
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
        let topic = own.and_then(|d| d.topic.as_ref());

        let history = ledger.history(operation.id)?;
        let since_refused =
            history.iter().rev().take_while(|step| !step.state.is_sendable() && step.state != State::TerminalFailed);
        let attempts = since_refused.filter(|step| step.state == State::Processing).map(|step| Some(step.at));
        let captured = deliveries.iter().filter(|d| d.row.is_some_and(|row| answered.contains_key(&row)));
        let mut times = attempts.chain(captured.map(Fingerprint::at)).collect_vec();
        if times.is_empty() {
            times.push(own.and_then(Fingerprint::at));
        }
        let keys = [operation.key.clone()].into_iter().chain(ledger.aliases_of(operation.id)?);
        Ok(Trace {
            names: keys.chain(deliveries.iter().filter_map(|d| d.event.clone())).collect(),
            declared: topic.is_some_and(|topic| !operation.key.starts_with(&format!("{topic}:"))),
            times,
        })
    }
}

/// What a table of effects says of each of `uncertain`, which are of one target.
pub fn consult(
    effects: &[Effect],
    ledger: &mut Ledger,
    uncertain: &[Operation],
    providers: &Providers,
) -> Result<Vec<Verdict>> {
    let Some(first) = uncertain.first() else { return Ok(Vec::new()) };
    // A row may be the effect of another operation of the same resource.
    let lanes: HashSet<_> = uncertain.iter().map(|operation| operation.entry.lane).collect();
    let taken = ledger.find_operations(Some(first.target), &[], |operation| operation.standing.taken)?;
    let (mut related, others): (Vec<_>, Vec<_>) =
        taken.into_iter().partition(|operation| lanes.contains(&operation.entry.lane));
    // A missing row means something only in a table that has rows for some of this target's operations.
    let listed: HashSet<_> =
        effects.iter().flat_map(|effect| [&effect.key, &effect.resource]).flatten().map(Text::as_str).collect();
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
    let has_rules = traces.iter().any(|trace| trace.declared);
    let subjects = related.iter().zip(&traces).map(|(operation, trace)| Subject {
        names: trace.names.iter().map(Text::as_str).collect(),
        resource: operation.entry.resource.as_deref().filter(|_| !has_rules || trace.declared),
        scope: operation.scope.to_string(),
        at: trace.times.iter().flatten().min().copied(),
    });
    let subjects = subjects.collect_vec();
    let join = Join::new(&subjects, effects);
    let places: HashMap<i64, usize> = related.iter().enumerate().map(|(at, operation)| (operation.id, at)).collect();
    let unknown = |why: &str| Verdict::Unknown(why.to_owned());
    let verdict = |operation: &Operation| match places.get(&operation.id).map(|at| (*at, join.effects[*at].first())) {
        Some((at, _)) if join.unclear[at] => {
            unknown("its resource has rows, but nothing says that they are this operation's")
        }
        Some((_, Some(effect))) => Verdict::Done(effect.external_id.clone()),
        Some((at, None)) if !join.can_name(&subjects[at]) => {
            unknown("no row names an operation as this one could be named")
        }
        Some((at, None)) if traces[at].times.iter().all(|time| join.covers(*time)) => Verdict::Absent,
        _ => unknown("the file has no row for it, and does not cover the time when it was sent"),
    };
    Ok(uncertain.iter().map(verdict).collect())
}
