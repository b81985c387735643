//! Gives each change its operation at a target, and each operation the state that it starts in.
//!
//! Changes are regrouped whenever evidence is added, so nothing here rests on a change's name: a
//! change has been planned if some operation sends one of its deliveries.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::captured::{self, Earlier};
use super::{Target, Trust, keys};
use crate::capture::Effect;
use crate::delivery::{Text, Witness};
use crate::identity::{Doubt, Evidence, Filter, Fingerprint, Join, Keyed, Position, Role, Rules, Sameness, Subject};
use crate::ledger::{
    Carried, Entry, Event, Lane, Ledger, Operation, Ordering, Outcome, Reason, Standing, State, TargetId,
};
use crate::provider::{Providers, Verdict};
use crate::shelf::Bodies;

pub struct Planner<'a> {
    pub target: &'a Target,
    pub rules: &'a Rules,
    pub providers: &'a Providers,
    pub trust: Trust<'a>,
    pub filter: &'a Filter,
    pub effects: &'a [Effect],
    /// Captured answers count as earlier attempts.
    pub captured_answers: bool,
    /// The requests have only just arrived, and the receiver would have got them anyway. The
    /// evidence then holds only the recent past.
    pub live: bool,
}

/// What became of a delivery that this run was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    NotSelected,
    NotAnEvent,
    Refused,
    /// Not to be sent for its signature, but the target has it anyway.
    AlreadyTaken,
    /// The operation sends this delivery.
    Sends(i64),
    /// The operation sends another copy of its change.
    Copy(i64),
    /// A rule's key puts its change under an operation that sends another.
    Folded(i64),
}

#[derive(Default)]
pub struct Plan {
    pub target: TargetId,
    /// The operations that the given deliveries come to.
    pub operations: Vec<Operation>,
    /// By index in the evidence.
    pub fates: Vec<(usize, Fate)>,
    /// Changes of which every delivery was refused.
    pub refused_changes: usize,
}

impl Planner<'_> {
    /// Call it inside a plan, with the evidence stored and grouped together with its relatives.
    /// Rows from `first_new` on are new to the ledger.
    pub fn plan(&self, ledger: &mut Ledger, evidence: &mut Evidence, first_new: i64) -> Result<Plan> {
        let target = ledger.target(&self.target.name)?;
        let next_id = ledger.next_operation_id()?;
        if !self.rules.operations.is_empty() && next_id > 1 {
            keys::apply_to_planned(ledger, target, self.rules, self.providers)?;
        }
        if !self.live {
            evidence.complete_rulings(self.rules, ledger)?;
        }
        let mut work = Work {
            planner: self,
            evidence,
            ledger,
            target,
            first_new,
            first_id: next_id,
            next_id,
            operations: HashMap::default(),
            carried: HashMap::default(),
            keyed: HashMap::default(),
            statuses: HashMap::default(),
            assigned: vec![None; evidence.changes.len()],
            refused_changes: 0,
            live_providers: HashSet::default(),
        };
        work.load()?;
        let changes = (0..evidence.changes.len()).sorted_by_cached_key(|change| evidence.position(*change));
        let splits = work.histories_that_grew();
        for change in changes {
            work.assign(change, splits[change])?;
        }
        if !self.live {
            work.heed_evidence()?;
            work.find_overtaken()?;
        }
        if !self.rules.operations.is_empty() {
            work.ledger.set_ruled_up_to(target, &self.rules.digest(), work.next_id - 1)?;
        }
        Ok(work.finish())
    }

    fn wants(&self, d: &Fingerprint) -> bool {
        d.given.is_some() && self.filter.selects(d)
    }
}

struct Work<'a> {
    planner: &'a Planner<'a>,
    evidence: &'a Evidence,
    ledger: &'a mut Ledger,
    target: TargetId,
    first_new: i64,
    first_id: i64,
    next_id: i64,
    operations: HashMap<i64, Operation>,
    /// By the delivery's row.
    carried: HashMap<i64, Carried>,
    /// Operations by key, in any scope.
    keyed: HashMap<Text, Vec<i64>>,
    /// Each resource's place in the lifecycle.
    statuses: HashMap<Lane, Option<(Position, Text)>>,
    /// For each change: its operation, and whether that sends another change.
    assigned: Vec<Option<Carried>>,
    refused_changes: usize,
    live_providers: HashSet<&'a str>,
}

fn row(d: &Fingerprint) -> i64 {
    d.row.expect("evidence is stored before it is planned")
}

impl<'a> Work<'a> {
    fn load(&mut self) -> Result<()> {
        let (evidence, planner) = (self.evidence, self.planner);
        let live = evidence
            .deliveries
            .iter()
            .filter(|d| !d.test && d.role == Role::Event && d.body.is_whole() && d.given.is_some());
        self.live_providers = live.map(|d| d.provider.name.as_str()).collect();
        if self.first_id == 1 {
            return Ok(());
        }
        let stored = evidence.deliveries.iter().map(row).filter(|row| *row < self.first_new);
        let carriers = self.ledger.carriers(stored)?.into_iter().filter(|(_, target, _)| *target == self.target);
        self.carried = carriers.map(|(row, _, carried)| (row, carried)).collect();
        let ids = self.carried.values().map(|carried| carried.operation).sorted_unstable().dedup();
        self.operations = self.ledger.operations(ids)?.into_iter().map(|operation| (operation.id, operation)).collect();

        let wanted = (0..evidence.changes.len()).filter(|change| evidence.copies(*change).any(|d| planner.wants(d)));
        let mut keys = Vec::new();
        for change in wanted {
            match evidence.declared_key(change) {
                Some(key) => keys.extend([key.clone(), keys::pruned_marker(self.lane(change)).into()]),
                None if self.own(change).is_empty() => keys.push(evidence.default_key(change)),
                None => {}
            }
        }
        self.look_up(keys)
    }

    /// Makes sure that `keyed` has these keys.
    fn look_up(&mut self, mut keys: Vec<Text>) -> Result<()> {
        keys.retain(|key| !self.keyed.contains_key(key) && self.keyed.insert(key.clone(), Vec::new()).is_none());
        if keys.is_empty() || self.first_id == 1 {
            return Ok(());
        }
        let digest = self.planner.rules.digest();
        for (key, operation) in self.ledger.find_keys(self.target, &digest, keys.iter().map(Text::as_str))? {
            self.keyed.entry(key).or_default().push(operation.id);
            self.operations.entry(operation.id).or_insert(operation);
        }
        Ok(())
    }

    /// For each change, whether new evidence may have split it from the change that it was part of.
    fn histories_that_grew(&self) -> Vec<bool> {
        let is_new = |change: usize| {
            self.evidence.copies(change).all(|d| !self.carried.contains_key(&row(d)) && d.given.is_some())
        };
        let mut grew = vec![false; self.evidence.changes.len()];
        for history in &self.evidence.histories {
            let given = || history.clone().any(|change| self.evidence.copies(change).any(|d| self.planner.wants(d)));
            let from = match self.planner.live {
                // Before the first new change, a split would come of the past being cut short.
                true => history.clone().find(|change| is_new(*change)),
                false => given().then_some(history.start),
            };
            grew[from.unwrap_or(history.end)..history.end].fill(true);
        }
        grew
    }

    fn lane(&self, change: usize) -> Lane {
        let d = self.evidence.first(change);
        let subject = d.resource.clone().unwrap_or_else(|| d.subject());
        Lane(xxh3_64([&d.scope(), d.kind.as_deref().unwrap_or_default(), &subject].join("\n").as_bytes()).cast_signed())
    }

    /// The operations that send one of the change's deliveries.
    fn own(&self, change: usize) -> Vec<i64> {
        let copies = || self.evidence.copies(change);
        let carriers = copies().filter_map(|d| Some((row(d), *self.carried.get(&row(d))?)));
        let sends_it = |(delivery, carried): &(i64, Carried)| {
            let sent = self.operations[&carried.operation].entry.delivery;
            // A listener may not see as far back as the delivery that was sent.
            sent == *delivery || (self.planner.live && !carried.folded && !self.carried.contains_key(&sent))
        };
        carriers.filter(sends_it).map(|(_, carried)| carried.operation).unique().collect()
    }

    fn assign(&mut self, change: usize, may_have_split: bool) -> Result<()> {
        let (evidence, planner) = (self.evidence, self.planner);
        let carried = |d: &Fingerprint| self.carried.get(&row(d)).copied();
        let wanted = evidence.copies(change).any(|d| planner.wants(d));
        let was_copy = evidence.copies(change).any(|d| carried(d).is_some_and(|carried| !carried.folded));
        let admitted = |at: &usize| {
            let d = &evidence.deliveries[*at];
            planner.trust.admits(d) || (d.given.is_none() && carried(d).is_some())
        };
        let Some(best) = evidence.best_of(evidence.changes[change].members().filter(admitted)) else {
            let taken = !self.own(change).is_empty() || self.earlier(change) == Some(Earlier::Here(Outcome::Accepted));
            self.refused_changes += usize::from(wanted && !taken);
            return Ok(());
        };
        let own = self.own(change);
        let relevant = wanted || (was_copy && may_have_split);
        if planner.live && !wanted && (!relevant || !own.is_empty()) {
            return Ok(());
        }
        let d = &evidence.deliveries[best];
        let ruling = match &d.ruling {
            Some(ruling) => Some((**ruling).clone()),
            None if planner.rules.is_empty() => None,
            None => planner.rules.judge_stored(d, self.ledger.request(d.slot)?),
        };
        let ruling = ruling.unwrap_or_default();
        let (ordering, stream) = match (&ruling.keyed, d.sameness) {
            (Keyed::Sync(stream), _) => (Ordering::Sync, stream.as_str()),
            (_, Sameness::Snapshot) => (Ordering::Snapshot, d.topic.as_deref().unwrap_or_default()),
            _ => (Ordering::Free, ""),
        };
        let entry = Entry {
            resource: d.resource.clone(),
            delivery: row(d),
            lane: self.lane(change),
            stream: xxh3_64(stream.as_bytes()),
            ordering,
            status: ruling.status,
            position: evidence.position(change),
        };
        let settled = evidence.copies(change).any(|d| self.carried.contains_key(&row(d)));
        let judged = self.judge_transition(&entry, &own, settled)?;
        if !relevant {
            return Ok(());
        }
        let carried = match (judged, &ruling.keyed) {
            // What the lifecycle refuses must not use up the key of a change that it allows.
            (Judged::Illegal(note), _) => self.ignore_transition(change, entry, own, &note)?,
            (judged, keyed) => self.place(change, entry, own, keyed, judged == Judged::Legal)?,
        };
        self.assigned[change] = Some(carried);
        for d in evidence.copies(change) {
            let current = self.carried.get(&row(d)).copied();
            let is_sent = current.is_some_and(|current| {
                let operation = &self.operations[&current.operation];
                operation.entry.delivery == row(d) && operation.state() != State::Ignored
            });
            let belongs = current.is_some()
                || (d.given.is_some() && planner.trust.admits(d))
                || row(d) == self.operations[&carried.operation].entry.delivery;
            let takes_over = self.operations[&carried.operation].entry.delivery == row(d);
            let keeps_own = current.is_some_and(|current| self.operations[&current.operation].entry.delivery == row(d));
            if belongs && current != Some(carried) && !is_sent && (takes_over || !keeps_own) {
                self.ledger.carry(self.target, row(d), carried)?;
                self.carried.insert(row(d), carried);
            }
        }
        Ok(())
    }

    /// Follows the resource through the lifecycle, one change at a time.
    fn judge_transition(&mut self, entry: &Entry, own: &[i64], planned: bool) -> Result<Judged> {
        let lifecycle = self.planner.rules.lifecycle.as_ref().filter(|lifecycle| lifecycle.current.is_none());
        let (Some(lifecycle), Some(status)) = (lifecycle, &entry.status) else {
            return Ok(Judged::Unjudged);
        };
        if !self.statuses.contains_key(&entry.lane) {
            let last = if self.first_id == 1 { None } else { self.ledger.last_status(self.target, entry.lane)? };
            self.statuses.insert(entry.lane, last);
        }
        let last = self.statuses.entry(entry.lane).or_default();
        let is_newest = last.as_ref().is_none_or(|(position, _)| *position < entry.position);
        let went_out = own
            .iter()
            .map(|id| &self.operations[id])
            .any(|operation| operation.attempts > 0 || operation.standing.taken);
        // An old snapshot is held for a person instead.
        let is_past = !is_newest && (planned || (entry.ordering == Ordering::Snapshot && !self.planner.live));
        match last {
            _ if is_past => return Ok(Judged::Unjudged),
            Some((_, from)) if !went_out && !lifecycle.allows(from, status) => {
                return Ok(Judged::Illegal(format!("{from} to {status}")));
            }
            _ if is_newest => *last = Some((entry.position, status.clone())),
            _ => {}
        }
        Ok(Judged::Legal)
    }

    fn ignore_transition(&mut self, change: usize, entry: Entry, own: Vec<i64>, note: &str) -> Result<Carried> {
        let id = match own.first() {
            Some(id) => *id,
            None => {
                let key = self.free_key(change)?;
                self.create(change, key, entry)?
            }
        };
        self.apply(id, Event::Ignore(Reason::Lifecycle), Some(note))?;
        Ok(Carried { operation: id, folded: false })
    }

    /// Finds the one operation that stands for a change, or makes it.
    fn place(&mut self, change: usize, entry: Entry, own: Vec<i64>, keyed: &Keyed, legal: bool) -> Result<Carried> {
        let d = self.evidence.first(change);
        let declared = if let Keyed::Key(key) = keyed { Some(key) } else { None };
        let mut candidates = own.clone();
        if let Some(key) = declared {
            candidates.extend(self.with_key(key, change)?);
        } else if own.is_empty() && matches!(d.sameness, Sameness::Event(_)) {
            // The same event, even if no record of it was recognised as a relative.
            candidates.extend(self.with_key(&self.evidence.default_key(change), change)?);
        }
        let rank = |operation: &Operation| {
            let underway = operation.standing.taken || operation.state() == State::Processing;
            let dismissed = operation.state() == State::Ignored && operation.standing.reason != Some(Reason::Abandoned);
            (!underway, dismissed, operation.attempts == 0, operation.entry.position)
        };
        let keeper = candidates.iter().map(|id| &self.operations[id]).min_by_key(|operation| rank(operation));
        // A change that the lifecycle now allows goes under its rule's key, and not its own.
        let unkeyed = |operation: &&Operation| {
            operation.state() == State::Ignored
                && operation.attempts == 0
                && !operation.decided
                && declared.is_some_and(|key| *key != operation.key)
                && (legal || operation.standing.reason != Some(Reason::Lifecycle))
        };
        let lacked_key =
            |operation: &&Operation| operation.standing.reason == Some(Reason::MissingKey) && declared.is_some();
        let keeper =
            keeper.filter(|operation| !unkeyed(operation) && !lacked_key(operation)).map(|operation| operation.id);

        let hold = self.hold(change, &entry, keyed)?;
        let (id, folded) = match keeper {
            Some(id) => (id, self.revise(id, entry, own.contains(&id), hold, legal)?),
            None => {
                let key = match declared {
                    Some(key) if self.with_key(key, change)?.iter().all(|id| self.operations[id].key != *key) => {
                        key.clone()
                    }
                    _ => self.free_key(change)?,
                };
                let id = self.create(change, key, entry)?;
                self.set_hold(id, hold)?;
                (id, false)
            }
        };
        if let Some(key) = declared.filter(|key| !self.keyed[*key].contains(&id) && !folded) {
            self.ledger.add_alias(&self.operations[&id], &self.planner.rules.digest(), key)?;
            self.keyed.entry(key.clone()).or_default().push(id);
        }
        let key = self.operations[&id].key.clone();
        for other in candidates.into_iter().filter(|other| *other != id) {
            if self.operations[&other].state() != State::Ignored {
                self.apply(other, Event::Ignore(Reason::Folded), Some(&key))?;
            }
        }
        Ok(Carried { operation: id, folded })
    }

    /// Brings an operation in line with what is now known. Says whether it sends another change.
    fn revise(
        &mut self,
        id: i64,
        mut entry: Entry,
        is_own: bool,
        hold: Option<(Reason, String)>,
        legal: bool,
    ) -> Result<bool> {
        let operation = self.operations.get_mut(&id).expect("it was loaded");
        let Standing { state, reason, taken, .. } = operation.standing;
        let untouched = operation.attempts == 0 && !taken && !operation.decided && state != State::Processing;
        let refused = untouched && reason == Some(Reason::Lifecycle);
        // An operation sends its oldest change, and never one that the lifecycle refused.
        let replaces = !is_own
            && untouched
            && if refused {
                entry.position > operation.entry.position
            } else {
                entry.position < operation.entry.position
            };
        if !is_own && !replaces {
            return Ok(true);
        }
        if !untouched {
            // A key must never go out with two payloads.
            entry.delivery = operation.entry.delivery;
        }
        // Rules that this run was not given still hold for what was planned under them.
        if self.planner.rules.is_empty() && is_own {
            (entry.ordering, entry.stream, entry.status) = (
                operation.entry.ordering.max(entry.ordering),
                if operation.entry.ordering == Ordering::Sync { operation.entry.stream } else { entry.stream },
                operation.entry.status.clone(),
            );
        }
        if replaces {
            self.ledger.fold_all(id)?;
            let refolded = self.carried.values_mut().chain(self.assigned.iter_mut().flatten());
            refolded.filter(|carried| carried.operation == id).for_each(|carried| carried.folded = true);
        }
        self.ledger.move_operation(operation, entry)?;
        let curable = state == State::Held && reason.is_some_and(Reason::is_curable);
        let revived = state == State::Ignored && (reason == Some(Reason::Folded) || (refused && (legal || replaces)));
        if (curable && hold.is_none()) || (untouched && revived) {
            self.apply(id, Event::Requeue, None)?;
        }
        if untouched && (self.operations[&id].state() == State::Received || curable) {
            self.set_hold(id, hold)?;
        }
        Ok(false)
    }

    /// Why sending might do harm, where the evidence cannot tell.
    fn hold(&mut self, change: usize, entry: &Entry, keyed: &Keyed) -> Result<Option<(Reason, String)>> {
        let (evidence, planner) = (self.evidence, self.planner);
        let d = evidence.copies(change).find(|d| row(d) == entry.delivery).unwrap_or(evidence.first(change));
        let declared = matches!(keyed, Keyed::Key(_));
        let doubt = evidence.changes[change].doubt.filter(|doubt| !declared || *doubt == Doubt::Scope);
        let only_listed = evidence.copies(change).all(|d| d.witness == Witness::EventList);
        let held = |reason, detail: &str| Ok(Some((reason, detail.to_owned())));
        match (keyed, doubt) {
            _ if !planner.live && (!d.body.is_whole() || d.slot.is_none()) => {
                held(Reason::NoBody, if d.body.is_whole() { "pruned" } else { d.body.into() })
            }
            (Keyed::Missing(field), _) => held(Reason::MissingKey, field),
            _ if planner.live => Ok(None),
            _ if declared && !self.with_key(&keys::pruned_marker(entry.lane).into(), change)?.is_empty() => {
                held(Reason::Pruned, "")
            }
            _ if d.test && self.live_providers.contains(d.provider.name.as_str()) => held(Reason::TestEvent, ""),
            (_, Some(doubt)) => held(Reason::Undecided, doubt.explain()),
            _ if only_listed && planner.target.is_beyond_loopback() && !planner.filter.is_bounded_in_time() => {
                held(Reason::EventListOnly, "")
            }
            _ => Ok(None),
        }
    }

    fn set_hold(&mut self, id: i64, hold: Option<(Reason, String)>) -> Result<()> {
        hold.map_or(Ok(()), |(reason, detail)| {
            self.apply(id, Event::Hold(reason), Some(&*detail).filter(|detail| !detail.is_empty()))
        })
    }

    fn with_key(&mut self, key: &Text, change: usize) -> Result<Vec<i64>> {
        if !self.keyed.contains_key(key) {
            self.look_up(vec![key.clone()])?;
        }
        let d = self.evidence.first(change);
        let in_scope = |id: &i64| {
            let operation = &self.operations[id];
            // One planned before its source was known has since adopted this one's.
            operation.scope == d.scope()
                || (operation.entry.lane == self.lane(change) && self.carried.contains_key(&operation.entry.delivery))
        };
        Ok(self.keyed[key].iter().copied().filter(in_scope).collect())
    }

    /// The change's default key, or a variant where a regrouping has left that to another change.
    fn free_key(&mut self, change: usize) -> Result<Text> {
        let base = self.evidence.default_key(change);
        let mut key = base.clone();
        for variant in 2.. {
            if self.with_key(&key, change)?.is_empty() {
                break;
            }
            key = format!("{base}+{variant}").into();
        }
        Ok(key)
    }

    fn create(&mut self, change: usize, key: Text, entry: Entry) -> Result<i64> {
        let id = self.next_id;
        self.next_id += 1;
        let operation = Operation::new(id, self.target, self.evidence.first(change).scope().into(), key.clone(), entry);
        self.ledger.add_operation(&operation)?;
        self.keyed.entry(key).or_default().push(id);
        self.operations.insert(id, operation);
        Ok(id)
    }

    fn apply(&mut self, id: i64, event: Event, note: Option<&str>) -> Result<()> {
        self.ledger.apply(self.operations.get_mut(&id).expect("it was loaded"), event, note).map(drop)
    }

    /// The strongest sign that the target has had a change already.
    fn earlier(&self, change: usize) -> Option<Earlier> {
        self.answers(change).map(|(earlier, _)| earlier).max()
    }

    fn answers(&self, change: usize) -> impl Iterator<Item = (Earlier, &'a Fingerprint)> {
        let (evidence, planner) = (self.evidence, self.planner);
        let sound =
            evidence.copies(change).filter(|d| d.signature.verdict != Verdict::Invalid).map(|d| d.content).next();
        // What a forgery was answered says nothing of the real change, unless it said the same.
        let copies = evidence.copies(change).filter(move |d| {
            planner.captured_answers
                && (d.signature.verdict != Verdict::Invalid || sound.is_none_or(|content| content == d.content))
        });
        copies.filter_map(|d| Some((captured::earlier(d, planner.target)?, d)))
    }

    /// Applies captured answers and the table of effects. Every change of an operation counts,
    /// whether the filters select it or not.
    fn heed_evidence(&mut self) -> Result<()> {
        let evidence = self.evidence;
        let mut changes_of = HashMap::<i64, Vec<usize>>::default();
        for change in 0..evidence.changes.len() {
            let by_key = || {
                let scope = evidence.first(change).scope();
                self.keyed
                    .get(evidence.declared_key(change)?)?
                    .iter()
                    .copied()
                    .find(|id| self.operations[id].scope == scope)
            };
            if let Some(id) = self.assigned[change].map(|carried| carried.operation).or_else(by_key) {
                changes_of.entry(id).or_default().push(change);
            }
        }
        let changes_of = changes_of.into_iter().sorted_unstable().collect_vec();
        for (id, changes) in &changes_of {
            // Once a person has settled it, only what they cannot have known counts.
            let decided = self.operations[id].decided || self.operations[id].attempts > 0;
            let answers = changes.iter().flat_map(|change| self.answers(*change));
            let is_news = |d: &Fingerprint| !decided || row(d) >= self.first_new || d.improved;
            match answers
                .filter(|(earlier, d)| {
                    is_news(d) || (!self.operations[id].decided && *earlier == Earlier::Here(Outcome::Accepted))
                })
                .max_by_key(|(earlier, _)| *earlier)
            {
                Some((Earlier::Here(outcome), d)) => {
                    let note = if d.answer.is_known() {
                        format!("answered {} in {}", d.answer, d.place)
                    } else {
                        format!("no answer on record in {}", d.place)
                    };
                    self.apply(*id, Event::Witness(outcome, Reason::CapturedAnswer), Some(&note))?;
                }
                Some((Earlier::Maybe, d))
                    if self.operations[id].state().is_sendable()
                        || self.operations[id].standing.reason.is_some_and(Reason::is_curable) =>
                {
                    self.apply(*id, Event::Hold(Reason::MaybeThisReceiver), Some(d.receiver.as_str()))?;
                }
                _ => {}
            }
        }
        if self.planner.effects.is_empty() {
            return Ok(());
        }
        let operations = evidence.operations(false);
        let subjects: Vec<Subject> = evidence.subjects(&operations, self.planner.rules);
        let join = Join::new(&subjects, self.planner.effects);
        for (at, found) in operations.iter().enumerate() {
            let Some(id) =
                found.changes.iter().find_map(|change| self.assigned[*change]).map(|carried| carried.operation)
            else {
                continue;
            };
            let operation = self.operations.get_mut(&id).expect("it was loaded");
            match join.effects[at].first() {
                _ if join.unclear[at] && operation.state().is_sendable() && !operation.decided => {
                    self.apply(id, Event::Hold(Reason::EffectUnclear), None)?
                }
                Some(effect)
                    if !join.unclear[at]
                        && operation.state() != State::Succeeded
                        && operation.state() != State::Processing =>
                {
                    operation.external_id = effect.external_id.clone();
                    self.apply(id, Event::Witness(Outcome::Succeeded, Reason::Effects), None)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Evidence that comes late can show that a snapshot was sent after a newer one, which has left
    /// the target behind. Sending the newer one again is for a person to decide.
    fn find_overtaken(&mut self) -> Result<()> {
        for history in self
            .evidence
            .histories
            .iter()
            .filter(|history| history.len() > 1 && self.first_id > 1)
            .cloned()
            .collect_vec()
        {
            let sent = history.flat_map(|change| self.own(change).into_iter().map(move |id| (change, id)));
            let snapshots = sent
                .map(|(change, id)| (change, &self.operations[&id]))
                .filter(|(_, operation)| operation.entry.ordering != Ordering::Free);
            let mut found = Vec::new();
            for stream in snapshots
                .filter(|(_, operation)| operation.state() != State::Ignored)
                .into_group_map_by(|(_, operation)| operation.entry.stream)
                .into_values()
            {
                let newest = stream
                    .iter()
                    .max_by_key(|(change, operation)| (*change, operation.standing.taken, operation.sent_at));
                let last_sent = stream
                    .iter()
                    .filter(|(_, operation)| operation.standing.taken)
                    .max_by_key(|(_, operation)| operation.sent_at);
                if let (Some((change, newest)), Some((older, last))) = (newest, last_sent)
                    && newest.standing.taken
                    && last.sent_at > newest.sent_at
                    && !last.decided
                    && self.evidence.first(*older).content != self.evidence.first(*change).content
                {
                    found.push((
                        *change,
                        Text::from(format!("{}+after-{}", newest.key, last.id)),
                        newest.entry.clone(),
                        last.key.clone(),
                    ));
                }
            }
            for (change, key, entry, older) in found {
                if self.with_key(&key, change)?.is_empty() {
                    let id = self.create(change, key, entry)?;
                    self.apply(id, Event::Hold(Reason::Overtaken), Some(&format!("overtaken by {older}")))?;
                }
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Plan {
        let (evidence, planner) = (self.evidence, self.planner);
        let fate =
            |at: usize, d: &Fingerprint| match evidence.change_of(at).map(|change| (change, self.assigned[change])) {
                _ if !planner.filter.selects(d) => Fate::NotSelected,
                _ if d.role != Role::Event => Fate::NotAnEvent,
                Some((_, Some(Carried { operation, folded }))) if planner.trust.admits(d) => match folded {
                    true => Fate::Folded(operation),
                    false if self.operations[&operation].entry.delivery == row(d) => Fate::Sends(operation),
                    false => Fate::Copy(operation),
                },
                Some((change, None))
                    if d.signature.verdict != Verdict::Invalid
                        && self.earlier(change) == Some(Earlier::Here(Outcome::Accepted)) =>
                {
                    Fate::AlreadyTaken
                }
                _ => Fate::Refused,
            };
        let given = evidence.deliveries.iter().enumerate().filter(|(_, d)| d.given.is_some());
        let fates = given.map(|(at, d)| (at, fate(at, d))).collect_vec();
        let of_given = fates.iter().filter_map(|(_, fate)| fate.operation());
        let overtaken = self
            .operations
            .values()
            .filter(|operation| operation.standing.reason == Some(Reason::Overtaken))
            .map(|operation| operation.id);
        let revived = self
            .assigned
            .iter()
            .flatten()
            .map(|carried| carried.operation)
            .filter(|id| self.operations[id].standing.is_queued());
        let ids = of_given
            .chain(overtaken)
            .chain(revived)
            .chain(self.first_id..self.next_id)
            .sorted_unstable()
            .dedup()
            .collect_vec();
        let operations = ids.iter().filter_map(|id| self.operations.remove(id)).collect();
        Plan { target: self.target, operations, fates, refused_changes: self.refused_changes }
    }
}

#[derive(PartialEq, Eq)]
enum Judged {
    Unjudged,
    Legal,
    Illegal(String),
}

impl Fate {
    pub fn operation(self) -> Option<i64> {
        match self {
            Fate::Sends(id) | Fate::Copy(id) | Fate::Folded(id) => Some(id),
            _ => None,
        }
    }
}
