//! Settles uncertain operations by asking the system that would have the effect.

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;

use super::{Shell, command};
use crate::capture::Effect;
use crate::delivery::Text;
use crate::identity::{Join, Subject};
use crate::ledger::{Access, Event, Ledger, Operation, Resolution};
use crate::provider::Providers;
use crate::shelf::Bodies;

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

/// What a table of effects says of each of `uncertain`, which are of one target.
pub fn consult(
    effects: &[Effect],
    ledger: &mut Ledger,
    uncertain: &[Operation],
    providers: &Providers,
) -> Result<Vec<Verdict>> {
    let Some(first) = uncertain.first() else { return Ok(Vec::new()) };
    // A row may be the effect of another operation of the same resource.
    let lanes: foldhash::HashSet<_> = uncertain.iter().map(|operation| operation.entry.lane).collect();
    let mut related = ledger.operations_after(first.target, 0)?;
    related.retain(|operation| operation.standing.taken && lanes.contains(&operation.entry.lane));
    let deliveries = ledger.deliveries(providers, related.iter().map(|operation| operation.entry.delivery))?;
    let deliveries: HashMap<_, _> = deliveries.iter().map(|d| (d.row, d)).collect();
    let is_declared = |operation: &Operation| {
        let topic = deliveries.get(&Some(operation.entry.delivery)).and_then(|d| d.topic.as_deref());
        topic.is_some_and(|topic| !operation.key.starts_with(&format!("{topic}:")))
    };
    let has_rules = related.iter().any(is_declared);
    let subjects = related.iter().map(|operation| {
        let d = deliveries.get(&Some(operation.entry.delivery));
        Subject {
            names: [operation.key.as_str()].into_iter().chain(d.and_then(|d| d.event.as_deref())).collect(),
            resource: operation.entry.resource.as_deref().filter(|_| !has_rules || is_declared(operation)),
            scope: operation.scope.to_string(),
            at: operation.sent_at.or(d.and_then(|d| d.at())),
        }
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
        Some((at, None)) if join.covers(subjects[at].at) && join.can_name(&subjects[at]) => Verdict::Absent,
        _ => unknown("the file has no row for it, and does not cover the time when it was sent"),
    };
    Ok(uncertain.iter().map(verdict).collect())
}
