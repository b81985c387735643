//! Accounts for every delivery that a run read, and every operation that they came to.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foldhash::{HashMap, HashSet, HashSetExt};
use itertools::Itertools;

use super::{Doubled, Fate, Plan, Planner, Stop};
use crate::delivery::Text;
use crate::identity::{self, Evidence, Fingerprint, Sameness};
use crate::ledger::{Ledger, Operation, Outcome, Reason, State};
use crate::provider::{Provider, Retries, Verdict};
use crate::time::Time;

/// How many folded changes have their fields worked out. `ledger show` has the rest.
const FOLDS_SHOWN: usize = 20;

/// What became of a delivery. The order is that of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Tally {
    Sent,
    AlreadyDone,
    Folded,
    Refused,
    Held,
    Ignored,
    Failed,
    Uncertain,
    Unsent,
    NotAnEvent,
    NotSelected,
}

/// Operations that are in one state for one reason.
pub struct Group<'a> {
    pub state: State,
    pub reason: Option<Reason>,
    pub operations: Vec<&'a Operation>,
}

/// A later change, of other content, that a rule's key keeps from being sent.
pub struct Fold {
    pub key: Text,
    pub delivery: u32,
    /// The paths that differ from the change that is sent.
    pub fields: Vec<Vec<String>>,
}

#[derive(Default)]
pub struct Summary {
    pub operations: BTreeMap<i64, Operation>,
    /// Operations that this run made an attempt for, and those of them that the target took.
    pub attempted: HashSet<i64>,
    pub sent: HashSet<i64>,
    pub attempts: usize,
    fates: Vec<Fate>,
    pub refusals: BTreeMap<Verdict, usize>,
    pub refused_changes: usize,
    pub unfolded: usize,
    pub doubled: Vec<Doubled>,
    pub folded_changes: usize,
    pub folds: Vec<Fold>,
    /// Providers that may yet send some of these again by themselves.
    pub still_retrying: BTreeSet<(&'static str, Option<&'static str>)>,
    pub stop: Option<Stop>,
    /// Only what was planned earlier was asked for.
    pub resumed: bool,
}

impl Summary {
    pub(super) fn new(
        ledger: &mut Ledger,
        plan: &Plan,
        evidence: Option<&Evidence>,
        planner: &Planner,
    ) -> Result<Summary> {
        let operations = plan.operations.iter().map(|operation| (operation.id, operation.clone())).collect();
        let fates = plan.fates.iter().map(|(_, fate)| *fate).collect();
        let mut summary = Summary {
            operations,
            fates,
            attempted: HashSet::with_capacity(plan.operations.len()),
            sent: HashSet::with_capacity(plan.operations.len()),
            refused_changes: plan.refused_changes,
            unfolded: plan.unfolded,
            doubled: plan.doubled.clone(),
            resumed: evidence.is_none(),
            ..Summary::default()
        };
        let Some(evidence) = evidence else { return Ok(summary) };
        let refused = plan.fates.iter().filter(|(_, fate)| *fate == Fate::Refused);
        summary.refused_changes += planner.trust.uncarried(evidence, refused.map(|(at, _)| *at));
        let any_folded = summary.fates.iter().any(|fate| matches!(fate, Fate::Folded(_)));
        let by_row: HashMap<_, _> = evidence.deliveries.iter().filter(|_| any_folded).map(|d| (d.row, d)).collect();
        let mut folded = HashSet::default();
        for &(at, fate) in &plan.fates {
            let d = &evidence.deliveries[at];
            match fate {
                Fate::Refused => *summary.refusals.entry(d.given.unwrap_or(d.signature.verdict)).or_default() += 1,
                Fate::Folded(id) if folded.insert(evidence.change_of(at)) => {
                    let operation = &summary.operations[&id];
                    let sent = match by_row.get(&Some(operation.entry.delivery)) {
                        Some(sent) => Some((*sent).clone()),
                        None => ledger.deliveries(planner.providers, [operation.entry.delivery].into_iter())?.pop(),
                    };
                    if let Some(sent) = sent.filter(|sent| sent.content != d.content) {
                        summary.folded_changes += 1;
                        if summary.folds.len() < FOLDS_SHOWN {
                            let fields = identity::changed_fields(ledger, &sent, d)?;
                            summary.folds.push(Fold { key: operation.key.clone(), delivery: d.n, fields });
                        }
                    }
                }
                Fate::Sends(id)
                    if summary.operations[&id].standing.is_queued() && planner.target.receiver().is_some() =>
                {
                    let mut copies = evidence.change_of(at).into_iter().flat_map(|change| evidence.copies(change));
                    if may_still_retry(d, Time::now())
                        && !copies.any(|copy| copy.answer.acknowledged() && !d.provider.sending.too_slow(&copy.answer))
                    {
                        summary.still_retrying.insert(retry_schedule(d.provider));
                    }
                }
                _ => {}
            }
        }
        Ok(summary)
    }

    /// Takes an operation's new state, and the outcome of the attempt that led to it, if one did.
    pub(super) fn note(&mut self, operation: &Operation, outcome: Option<Outcome>) {
        if let Some(outcome) = outcome {
            self.attempts += 1;
            self.attempted.insert(operation.id);
            if outcome >= Outcome::Accepted {
                self.sent.insert(operation.id);
            }
        }
        if outcome.is_some() || self.operations.contains_key(&operation.id) {
            self.operations.insert(operation.id, operation.clone());
        }
    }

    pub(super) fn open_operations(&self) -> impl Iterator<Item = i64> {
        self.operations.values().filter(|operation| operation.standing.is_queued()).map(|operation| operation.id)
    }

    /// Operations that were sent, but for no delivery that this run read.
    pub fn sent_besides(&self) -> Vec<&Text> {
        let read: HashSet<_> = self.fates.iter().filter_map(|fate| fate.operation()).collect();
        let besides = |operation: &&Operation| {
            !self.resumed && self.sent.contains(&operation.id) && !read.contains(&operation.id)
        };
        self.operations.values().filter(besides).map(|operation| &operation.key).collect()
    }

    pub fn deliveries(&self) -> usize {
        self.fates.len()
    }

    pub fn count(&self, wanted: impl Fn(State) -> bool) -> usize {
        self.operations.values().filter(|operation| wanted(operation.state())).count()
    }

    /// Whether some operation is neither done nor ignored.
    pub fn is_unfinished(&self) -> bool {
        self.count(|state| !state.is_done() && state != State::Ignored) > 0
    }

    /// The counts add up to the deliveries read; on a resume, to the operations.
    pub fn tally(&self) -> BTreeMap<Tally, usize> {
        let of_operation = |id: i64| match self.operations[&id].state() {
            State::Accepted | State::Succeeded if self.sent.contains(&id) => Tally::Sent,
            State::Accepted | State::Succeeded => Tally::AlreadyDone,
            State::Received | State::Processing => Tally::Unsent,
            State::RetryableFailed | State::TerminalFailed => Tally::Failed,
            State::Uncertain => Tally::Uncertain,
            State::Held => Tally::Held,
            State::Ignored => Tally::Ignored,
        };
        if self.resumed {
            return self.operations.keys().map(|id| of_operation(*id)).counts().into_iter().collect();
        }
        let mut stood_for: HashSet<i64> =
            self.fates.iter().filter_map(|fate| if let Fate::Sends(id) = fate { Some(*id) } else { None }).collect();
        let tallies = self.fates.iter().map(|fate| match *fate {
            Fate::NotSelected => Tally::NotSelected,
            Fate::NotAnEvent => Tally::NotAnEvent,
            Fate::Refused => Tally::Refused,
            Fate::AlreadyTaken => Tally::AlreadyDone,
            Fate::Sends(id) => of_operation(id),
            // Where the delivery that is sent came in an earlier run, one copy stands for it.
            Fate::Copy(id) if stood_for.insert(id) => of_operation(id),
            Fate::Copy(_) | Fate::Folded(_) => Tally::Folded,
        });
        tallies.counts().into_iter().collect()
    }

    /// Everything that is not done, most pressing first.
    pub fn groups(&self) -> Vec<Group<'_>> {
        const ORDER: [State; 7] = [
            State::Uncertain,
            State::Held,
            State::TerminalFailed,
            State::RetryableFailed,
            State::Processing,
            State::Received,
            State::Ignored,
        ];
        let open = self.operations.values().filter(|operation| !operation.state().is_done());
        let groups = open.into_group_map_by(|operation| {
            (operation.state(), operation.standing.reason.filter(|_| operation.state() != State::Received))
        });
        let groups = groups.into_iter().map(|((state, reason), operations)| Group { state, reason, operations });
        groups.sorted_by_key(|group| (ORDER.iter().position(|state| *state == group.state), group.reason)).collect()
    }

    /// Of a rehearsal: whether the real run could make a request.
    pub fn may_send(&self) -> bool {
        !self.sent.is_empty() || self.open_operations().next().is_some()
    }

    /// Whether the paths and filters selected no change at all.
    pub fn found_nothing(&self) -> bool {
        !self.resumed && self.operations.is_empty() && !self.fates.contains(&Fate::AlreadyTaken)
    }
}

fn retry_schedule(provider: &'static Provider) -> (&'static str, Option<&'static str>) {
    (provider.title(), provider.sending.schedule.as_deref())
}

/// No provider here retries for longer than thirty days.
fn may_still_retry(d: &Fingerprint, now: Time) -> bool {
    let recent = d.at().is_none_or(|at| at.plus(std::time::Duration::from_secs(30 * 86_400)) > now);
    d.provider.sending.retries == Retries::Automatic
        && d.sameness != Sameness::Opaque
        && (recent || d.answer.is_known())
}
