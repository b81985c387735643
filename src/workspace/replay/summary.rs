//! Accounts for every delivery that a run read, and every operation made of them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet, HashSetExt};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Bodiless, Plan, Replay, bodiless};
use crate::decision::{
    Certainty, DeliveryId, Doubled, Fact, FactId, FactKind, Operation, OperationId, Outcome, Reason, StandsFor, State,
};
use crate::delivery::{Request, Text};
use crate::identity::{self, Fingerprint, RecordCounts, Role, Sameness};
use crate::ledger::{Ledger, Review, id_of};
use crate::parallel;
use crate::provider::{Provider, Retries, Verdict};
use crate::replay::Stop;
use crate::spool::Bodies;
use crate::template::View;
use crate::time::Time;

/// How many folded changes have their fields worked out. `ledger show` has the rest.
const FOLDS_SHOWN: usize = 20;
const STATUSES_AT_ONCE: usize = 1024;

/// What became of a delivery. The order is that of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum SummaryLine {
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

/// What became of a delivery that this run was given, or of an element of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum DeliveryOutcome {
    NotSelected,
    NotAnEvent,
    Refused,
    /// Its signature would keep it from being sent, but the target has it anyway.
    AlreadyTaken,
    /// The operation sends this delivery.
    Sends(OperationId),
    /// The operation sends another copy of its change, or a pulled state that stands for it.
    Copy(OperationId),
    /// A rule's key puts its change under an operation that sends another.
    Folded(OperationId),
}

impl DeliveryOutcome {
    fn of(review: &Review, at: usize, replay: &Replay) -> DeliveryOutcome {
        let d = &review.evidence.deliveries[at];
        if !replay.filter.selects(d) {
            return DeliveryOutcome::NotSelected;
        }
        if d.role != Role::Event {
            return DeliveryOutcome::NotAnEvent;
        }
        let Some(change) = review.change_of(at) else { return DeliveryOutcome::Refused };
        let operations = &review.conclusions.operations;
        let stands_for = review.conclusions.stands_for[change];
        // No secret verifies an entry without a body, but nothing is lost if another copy has the body.
        let is_supplied =
            || !d.body.is_whole() && matches!(stands_for, StandsFor::Own(own) if review.payload(own).body.is_whole());
        match (stands_for, replay.policy.trust.admits(d) || is_supplied()) {
            (StandsFor::Own(own), true) if operations[own].delivery == id_of(d) => {
                DeliveryOutcome::Sends(operations[own].id)
            }
            (StandsFor::Own(own), true) => DeliveryOutcome::Copy(operations[own].id),
            (StandsFor::Folded(other), true) => DeliveryOutcome::Folded(operations[other].id),
            (StandsFor::Nothing, _) if d.signature.verdict != Verdict::Invalid && is_acknowledged(review, change) => {
                DeliveryOutcome::AlreadyTaken
            }
            _ => DeliveryOutcome::Refused,
        }
    }

    fn operation(self) -> Option<OperationId> {
        match self {
            DeliveryOutcome::Sends(id) | DeliveryOutcome::Copy(id) | DeliveryOutcome::Folded(id) => Some(id),
            _ => None,
        }
    }
}

fn is_acknowledged(review: &Review, change: usize) -> bool {
    let mut answers = review.group.changes[change].copies.iter().filter_map(|copy| copy.answer.as_ref());
    answers.any(|answer| answer.certainty >= Certainty::Accepted)
}

/// Operations that are in one state for one reason.
pub struct StateGroup<'a> {
    pub state: State,
    pub reason: Option<Reason>,
    pub operations: Vec<&'a Operation>,
}

/// A later change, of other content, that a rule's key keeps from being sent.
pub struct Fold {
    pub key: Text,
    /// The paths that differ from the change that is sent.
    pub fields: Vec<Vec<String>>,
}

#[derive(Default)]
pub struct Summary {
    /// Oldest first.
    pub operations: IndexMap<OperationId, Operation, RandomState>,
    /// The operations that this run made an attempt for.
    pub attempted: HashSet<OperationId>,
    /// Those of `attempted` that the target took.
    pub sent: HashSet<OperationId>,
    pub attempts: usize,
    /// What the run was given. A batch counts once here, and has an outcome for each element, unless it is refused.
    pub records: RecordCounts,
    outcomes: Vec<DeliveryOutcome>,
    /// For a plan, the status that each payload gives its resource.
    statuses: HashMap<DeliveryId, Text>,
    /// How many deliveries were refused for their signature, by verdict.
    pub refusals: BTreeMap<Verdict, usize>,
    /// How many changes those refusals leave unsent.
    pub refused_changes: usize,
    /// The deliveries that were refused for having no whole body, which no secret could verify.
    pub bodiless: Vec<Bodiless>,
    /// How many of the queued changes were folded into another under earlier rules.
    pub unfolded: usize,
    /// How many operations a person has released although the target may have had them.
    pub repeated: usize,
    pub doubled: Vec<Doubled>,
    pub folded_changes: usize,
    pub folds: Vec<Fold>,
    /// The providers that may yet retry some of the queued changes by themselves, each with its schedule.
    pub still_retrying: BTreeSet<(&'static str, Option<&'static str>)>,
    pub stop: Option<Stop>,
    /// The run had no input, and only continues what earlier runs planned.
    pub resumed: bool,
}

impl Summary {
    pub(super) fn new(ledger: &mut Ledger, plan: &Plan, replay: &Replay) -> Result<Summary> {
        let (review, evidence) = (&plan.review, &plan.review.evidence);
        let operations = plan.operations().merge_by(&plan.settled, |a, b| a.id <= b.id);
        let mut summary = Summary {
            operations: operations.map(|operation| (operation.id, operation.clone())).collect(),
            attempted: HashSet::with_capacity(plan.members.len()),
            sent: HashSet::with_capacity(plan.members.len()),
            unfolded: plan.queued().filter(|operation| review.is_unfolded(operation)).count(),
            repeated: plan.queued().filter(|operation| may_be_a_repeat(operation)).count(),
            doubled: review.conclusions.doubled.clone(),
            resumed: plan.is_resumed,
            ..Summary::default()
        };
        let operation_of = |at: usize| {
            let operation = review.conclusions.stands_for[evidence.change_of(at)?].operation()?;
            Some(&review.conclusions.operations[operation])
        };
        let stand_ins = bodiless::stand_ins(evidence, |state| {
            operation_of(state).is_some_and(|own| own.state().is_done() || summary.operations.contains_key(&own.id))
        });
        let (mut refused, mut without_body, mut folded) = (Vec::new(), Vec::new(), HashSet::default());
        let mut refused_batches = HashSet::default();
        for (at, d) in evidence.deliveries.iter().enumerate().filter(|(_, d)| d.given.is_some()) {
            let mut outcome = DeliveryOutcome::of(review, at, replay);
            match outcome {
                DeliveryOutcome::Refused if !d.body.is_whole() => {
                    match stand_ins.get(&at).and_then(|state| operation_of(*state)) {
                        Some(own) if summary.operations.contains_key(&own.id) => {
                            outcome = DeliveryOutcome::Copy(own.id)
                        }
                        Some(_) => outcome = DeliveryOutcome::AlreadyTaken,
                        None => without_body.push(d),
                    }
                }
                DeliveryOutcome::Refused => {
                    refused.push(at);
                    // A signature is judged for a whole request, so a batch is refused once.
                    if d.element > 0 && !refused_batches.insert(d.row) {
                        continue;
                    }
                    *summary.refusals.entry(d.given.unwrap_or(d.signature.verdict)).or_default() += 1;
                }
                DeliveryOutcome::Folded(_) if folded.insert(review.change_of(at)) => {
                    summary.add_fold(ledger, review, at)?
                }
                DeliveryOutcome::Sends(id)
                    if replay.policy.target.receiver().is_some() && may_still_retry(d, Time::now()) =>
                {
                    let mut copies = review.change_of(at).into_iter().flat_map(|change| review.copies(change));
                    let is_over =
                        |copy: &Fingerprint| copy.answer.acknowledged() && !d.provider.sending.too_slow(&copy.answer);
                    if summary.operations[&id].standing.queued && !copies.any(is_over) {
                        summary.still_retrying.insert(retry_schedule(d.provider));
                    }
                }
                _ => {}
            }
            summary.outcomes.push(outcome);
        }
        summary.records = RecordCounts::of(evidence.deliveries.iter().filter(|d| d.given.is_some() && d.element <= 1));
        summary.bodiless = bodiless::group(evidence, without_body);
        let is_left = |change: &usize| {
            review.conclusions.stands_for[*change] == StandsFor::Nothing && !is_acknowledged(review, *change)
        };
        let changes = refused.iter().filter_map(|at| evidence.change_of(*at)).unique();
        summary.refused_changes =
            changes.filter(is_left).count() + replay.policy.trust.uncarried(evidence, refused.iter().copied());
        Ok(summary)
    }

    fn add_fold(&mut self, ledger: &mut Ledger, review: &Review, delivery: usize) -> Result<()> {
        let operation = review.change_of(delivery).and_then(|change| review.conclusions.stands_for[change].operation());
        let Some(operation) = operation else { return Ok(()) };
        let (sent, d) = (review.payload(operation), &review.evidence.deliveries[delivery]);
        if sent.content != d.content {
            self.folded_changes += 1;
            if self.folds.len() < FOLDS_SHOWN {
                let key = review.conclusions.operations[operation].key.text.clone();
                self.folds.push(Fold { key, fields: identity::changed_fields(ledger, sent, d)? });
            }
        }
        Ok(())
    }

    /// Reads the status from the payloads of the first operations that a plan lists.
    pub(super) fn read_statuses(&mut self, ledger: &mut Ledger, plan: &Plan, most: usize) -> Result<()> {
        let operations = &plan.review.conclusions.operations;
        let listed = plan.members.iter().k_smallest_by_key(most, |member| listing_order(&operations[**member]));
        let listed = listed.sorted_unstable_by_key(|member| operations[**member].delivery);
        for payloads in &listed.map(|member| plan.review.payload(*member)).chunks(STATUSES_AT_ONCE) {
            let mut requests = Vec::new();
            for d in payloads {
                requests.extend(ledger.request(d.slot)?.map(|request| (d, d.own_part(request))));
            }
            let read = |piece: &[(&Fingerprint, Request)]| {
                piece.iter().filter_map(|(d, request)| Some((id_of(d), status_in(d, request)?))).collect_vec()
            };
            self.statuses.extend(parallel::map(requests.chunks(64).collect(), read).into_iter().flatten());
        }
        Ok(())
    }

    pub fn status<'a>(&'a self, operation: &'a Operation) -> Option<&'a Text> {
        operation.status.as_ref().or(self.statuses.get(&operation.delivery))
    }

    /// The first `most` operations: what goes, then what needs a person, then the rest.
    pub fn listed(&self, most: usize) -> Vec<&Operation> {
        let order = |operation: &&Operation| (!self.attempted.contains(&operation.id), listing_order(operation));
        self.operations.values().k_smallest_by_key(most.min(self.operations.len()), order).collect()
    }

    /// For a rehearsal: updates the summary as though the target took every waiting operation.
    pub(super) fn suppose_accepted(&mut self) {
        for operation in self.operations.values_mut().filter(|operation| operation.standing.is_waiting()) {
            let kind = FactKind::Result(Outcome::Accepted, None);
            let (delivery, at) = (operation.delivery, Time::default());
            operation.standing.apply(&Fact { id: FactId::default(), delivery, at, kind, note: None });
            self.attempts += 1;
            self.attempted.insert(operation.id);
            self.sent.insert(operation.id);
        }
    }

    /// Undoes what a rehearsal of the plan added, since the plan is now to be carried out.
    pub(super) fn forget_rehearsal(&mut self, plan: &Plan) {
        for planned in plan.operations().chain(&plan.settled).filter(|planned| planned.standing.is_waiting()) {
            self.operations[&planned.id].standing = planned.standing.clone();
        }
        self.attempted.clear();
        self.sent.clear();
        (self.attempts, self.statuses, self.stop) = Default::default();
    }

    /// Records an operation's new state, and the outcome of the attempt that led to it, if one did.
    pub(super) fn note(&mut self, operation: Operation, outcome: Option<Outcome>) {
        if let Some(outcome) = outcome {
            self.attempts += 1;
            self.attempted.insert(operation.id);
            if outcome >= Outcome::Accepted {
                self.sent.insert(operation.id);
            }
        }
        if let Some(known) = self.operations.get_mut(&operation.id) {
            *known = operation;
        } else if outcome.is_some() {
            self.operations.insert_sorted(operation.id, operation);
        }
    }

    /// Replaces the operations with these `ids` by the `current` ones. One that is missing was folded into another.
    pub(super) fn refresh(&mut self, ids: &[OperationId], current: Vec<Operation>) {
        let mut gone: HashSet<OperationId> = ids.iter().copied().collect();
        for operation in current {
            gone.remove(&operation.id);
            self.note(operation, None);
        }
        self.operations.retain(|id, _| !gone.contains(id));
    }

    /// The keys of operations that this run sent although none of their deliveries was in its input.
    pub fn sent_besides(&self) -> Vec<&Text> {
        let read: HashSet<_> = self.outcomes.iter().filter_map(|outcome| outcome.operation()).collect();
        let besides = |operation: &&Operation| {
            !self.resumed && self.sent.contains(&operation.id) && !read.contains(&operation.id)
        };
        self.operations.values().filter(besides).map(|operation| &operation.key.text).collect()
    }

    pub fn count(&self, wanted: impl Fn(State) -> bool) -> usize {
        self.operations.values().filter(|operation| wanted(operation.state())).count()
    }

    /// Whether a change is left unsent because its deliveries were refused.
    pub fn has_refused_a_change(&self) -> bool {
        self.refused_changes > 0 || !self.bodiless.is_empty()
    }

    /// Whether some operation is neither done nor ignored.
    pub fn is_unfinished(&self) -> bool {
        self.count(|state| !state.is_done() && state != State::Ignored) > 0
    }

    /// The count for each line of the report. They add up to the deliveries read, where a batch that is not refused
    /// counts as its elements. On a resume, they add up to the operations.
    pub fn tally(&self) -> BTreeMap<SummaryLine, usize> {
        let of_operation = |id: OperationId| match self.operations[&id].state() {
            State::Accepted | State::Succeeded if self.sent.contains(&id) => SummaryLine::Sent,
            State::Accepted | State::Succeeded => SummaryLine::AlreadyDone,
            State::Received | State::Processing => SummaryLine::Unsent,
            State::RetryableFailed | State::TerminalFailed => SummaryLine::Failed,
            State::Uncertain => SummaryLine::Uncertain,
            State::Held => SummaryLine::Held,
            State::Ignored => SummaryLine::Ignored,
        };
        if self.resumed {
            return self.operations.keys().map(|id| of_operation(*id)).counts().into_iter().collect();
        }
        let mut stood_for: HashSet<OperationId> = self
            .outcomes
            .iter()
            .filter_map(|outcome| if let DeliveryOutcome::Sends(id) = outcome { Some(*id) } else { None })
            .collect();
        let tallies = self.outcomes.iter().map(|outcome| match *outcome {
            DeliveryOutcome::NotSelected => SummaryLine::NotSelected,
            DeliveryOutcome::NotAnEvent => SummaryLine::NotAnEvent,
            DeliveryOutcome::Refused => SummaryLine::Refused,
            DeliveryOutcome::AlreadyTaken => SummaryLine::AlreadyDone,
            DeliveryOutcome::Sends(id) | DeliveryOutcome::Copy(id) if !self.operations.contains_key(&id) => {
                SummaryLine::Folded
            }
            DeliveryOutcome::Sends(id) => of_operation(id),
            // Where the delivery that is sent came in an earlier run, one copy stands for it.
            DeliveryOutcome::Copy(id) if stood_for.insert(id) => of_operation(id),
            DeliveryOutcome::Copy(_) | DeliveryOutcome::Folded(_) => SummaryLine::Folded,
        });
        tallies.counts().into_iter().collect()
    }

    /// Everything that is not done, most pressing first.
    pub fn groups(&self) -> Vec<StateGroup<'_>> {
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
        let groups = open.into_group_map_by(|operation| match operation.state() {
            State::Received => (State::Received, None),
            state => (state, operation.standing.reason),
        });
        let groups = groups.into_iter().map(|((state, reason), operations)| StateGroup { state, reason, operations });
        groups.sorted_by_key(|group| (ORDER.iter().position(|state| *state == group.state), group.reason)).collect()
    }

    /// For a rehearsal: whether the real run could make a request.
    pub fn may_send(&self) -> bool {
        !self.sent.is_empty() || self.operations.values().any(|operation| operation.standing.queued)
    }

    /// Whether the paths and filters selected no change at all.
    pub fn found_nothing(&self) -> bool {
        !self.resumed && self.operations.is_empty() && !self.outcomes.contains(&DeliveryOutcome::AlreadyTaken)
    }
}

fn may_be_a_repeat(operation: &Operation) -> bool {
    operation.standing.taken.is_some() && operation.standing.release.is_some_and(|release| !release.deduped)
}

fn status_in(d: &Fingerprint, request: &Request) -> Option<Text> {
    let read = |view: View| d.provider.identity.resource_in(view).status.render(|location| view.get(location));
    d.provider.with_payload(request, read)
}

fn listing_order(operation: &Operation) -> impl Ord + use<> {
    let state = operation.state();
    (!operation.standing.queued, state.is_done(), state == State::Ignored, operation.id)
}

fn retry_schedule(provider: &'static Provider) -> (&'static str, Option<&'static str>) {
    (provider.title(), provider.sending.schedule.as_deref())
}

/// Whether the provider may still retry the delivery by itself. One with no answer on record counts for thirty days,
/// the longest that any provider retries.
fn may_still_retry(d: &Fingerprint, now: Time) -> bool {
    let recent = d.at().is_none_or(|at| at.plus(std::time::Duration::from_secs(30 * 86_400)) > now);
    d.provider.sending.retries == Retries::Automatic
        && d.sameness != Sameness::Opaque
        && (recent || d.answer.is_known())
}
