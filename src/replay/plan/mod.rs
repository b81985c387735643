//! Gives each change its operation at a target, and each operation the state that it starts in.
//!
//! Changes are regrouped whenever evidence is added, so nothing here rests on a change's name: a
//! change has been planned if some operation sends one of its deliveries.

mod assign;
mod captured;
mod doubts;
mod effects;
mod fates;
mod holds;
mod keys;
mod order;
mod siblings;
mod transitions;

use std::cell::OnceCell;
use std::ops::Range;

use anyhow::Result;
use foldhash::{HashMap, HashMapExt, HashSet};
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

pub use fates::{Doubled, Fate, Plan};

use super::{Target, Trust};
use crate::delivery::{Text, Witness};
use crate::identity::{Doubt, Effects, Evidence, Filter, Fingerprint, KeyTemplate, Position, Returns, Role, Rules};
use crate::ledger::{Carried, Earlier, Entry, Event, Lane, Ledger, Operation, TargetId};
use crate::provider::Providers;
use crate::receiver::Receiver;

pub struct Planner<'a> {
    pub target: &'a Target,
    pub rules: &'a Rules,
    pub providers: &'a Providers,
    pub trust: Trust<'a>,
    pub filter: &'a Filter,
    pub effects: Option<&'a Effects>,
    /// Captured answers count as earlier attempts.
    pub captured_answers: bool,
    /// It plans for `listen`, whose requests the receiver would have got anyway.
    pub listening: bool,
    /// The requests have only just arrived, and the evidence holds only the recent past.
    pub live: bool,
}

impl Planner<'_> {
    /// Call it inside a plan, with the evidence stored and grouped together with its relatives.
    /// Rows from `first_new` on are new to the ledger.
    pub fn plan(&self, ledger: &mut Ledger, evidence: &mut Evidence, first_new: i64) -> Result<Plan> {
        let target = ledger.target(&self.target.name)?;
        let (next_id, digest) = (ledger.next_operation_id()?, self.rules.digest());
        let mut earlier_keys = Vec::new();
        if !self.rules.operations.is_empty() && next_id > 1 {
            keys::apply_to_planned(ledger, target, self.rules, &digest, self.providers)?;
            earlier_keys = ledger.other_shared_keys(target, &digest)?;
        }
        // What a listener has planned keeps its key, and needs no body read again.
        evidence.complete_rulings(self.rules, ledger, |d| !self.live || d.witness != Witness::Listener)?;
        let named = self.target.receiver().filter(|_| self.target.is_named());
        let addresses = named
            .map(|receiver| ledger.add_address(target, receiver).and_then(|()| ledger.addresses(target)))
            .transpose()?
            .unwrap_or_default();
        let mut work = Work {
            planner: self,
            digest: &digest,
            earlier_keys: &earlier_keys,
            evidence,
            ledger,
            target,
            addresses,
            discredited: HashSet::default(),
            first_new,
            first_id: next_id,
            next_id,
            operations: HashMap::with_capacity(evidence.changes.len()),
            carried: HashMap::with_capacity(evidence.deliveries.len()),
            keyed: HashMap::with_capacity(evidence.changes.len()),
            statuses: HashMap::default(),
            assigned: vec![None; evidence.changes.len()],
            refused_changes: 0,
            unfolded: 0,
            effects_unmatched: false,
            siblings: HashMap::default(),
            taken_elsewhere: HashMap::default(),
            live_providers: HashSet::default(),
            returns: if self.live { Returns::default() } else { Returns::of(evidence) },
            doubts: HashMap::default(),
            effected: HashSet::default(),
            changes_by_row: OnceCell::new(),
            doubled: Vec::new(),
        };
        work.load()?;
        if !self.live {
            work.find_doubts();
            work.hold_discredited()?;
        }
        let changes = (0..evidence.changes.len()).sorted_by_cached_key(|change| evidence.position(*change));
        let splits = work.histories_that_grew();
        for change in changes {
            work.assign(change, splits[change])?;
        }
        if !self.live {
            work.retract_answers()?;
        }
        work.heed_answers()?;
        work.heed_effects()?;
        if !self.live {
            work.keep_order()?;
        }
        if !self.rules.operations.is_empty() {
            work.ledger.set_ruled_up_to(target, self.rules, &digest, work.next_id - 1)?;
        }
        Ok(work.finish())
    }

    /// Judges what is still queued by this run's rules, and by evidence that has come since.
    pub fn review_queue(&self, ledger: &mut Ledger) -> Result<()> {
        let Some(target) = ledger.find_target(&self.target.name)? else { return Ok(()) };
        let mut rows = HashSet::default();
        // What waits under another spelling of the target's name moves here.
        for named in ledger.targets_named(&self.target.name)? {
            rows.extend(ledger.queued_deliveries(named)?);
        }
        // These are not planned again, but an answer imported since may settle them.
        let stuck = if self.listening { Vec::new() } else { ledger.stuck_deliveries(target)? };
        if rows.is_empty() && stuck.is_empty() {
            return Ok(());
        }
        let open = ledger.deliveries(self.providers, rows.iter().copied().chain(stuck))?;
        let mut deliveries = self.relatives(ledger, open.iter())?;
        deliveries.iter_mut().filter(|d| rows.contains(&row(d))).for_each(|d| d.given = Some(d.signature.verdict));
        let first_new = ledger.next_delivery_row()?;
        Planner { live: false, ..*self }.plan(ledger, &mut Evidence::new(deliveries), first_new).map(drop)
    }

    /// The stored deliveries that bear on planning `given`.
    pub fn relatives<'d>(
        &self,
        ledger: &mut Ledger,
        given: impl Iterator<Item = &'d Fingerprint> + Clone,
    ) -> Result<Vec<Fingerprint>> {
        // The answer to any change may have used up a key that resources share.
        let spans = self.rules.spans_resources() && self.captured_answers && !self.listening;
        let may_be_target = |receiver: &Receiver| self.target.may_be(receiver);
        match spans && (ledger.captured_receivers()?.iter().any(may_be_target) || !self.siblings(ledger)?.is_empty()) {
            true => ledger.all_deliveries(self.providers),
            false => ledger.relatives(self.providers, given),
        }
    }

    fn wants(&self, d: &Fingerprint) -> bool {
        d.given.is_some() && self.filter.selects(d)
    }
}

struct Work<'a> {
    planner: &'a Planner<'a>,
    /// Of the planner's rules.
    digest: &'a str,
    /// The templates by which earlier rules joined changes of different resources.
    earlier_keys: &'a [KeyTemplate],
    evidence: &'a Evidence,
    ledger: &'a mut Ledger,
    target: TargetId,
    /// Every receiver that the target has had.
    addresses: Vec<Receiver>,
    /// Operations that were planned with no secret, for a delivery that is now known to be invalid.
    discredited: HashSet<i64>,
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
    unfolded: usize,
    effects_unmatched: bool,
    siblings: HashMap<TargetId, siblings::Sibling>,
    /// By the delivery's row: what a sibling target's taking it counts as here, and that target's name.
    taken_elsewhere: HashMap<i64, (Earlier, Text)>,
    live_providers: HashSet<&'a str>,
    returns: Returns<'a>,
    /// By change: those that only this target's past casts.
    doubts: HashMap<usize, Doubt>,
    /// Changes that the table of effects shows to be done.
    effected: HashSet<usize>,
    changes_by_row: OnceCell<HashMap<i64, usize>>,
    doubled: Vec<Doubled>,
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
        let tests =
            evidence.deliveries.iter().filter(|d| d.test && !planner.live && planner.target.is_beyond_loopback());
        for d in tests.unique_by(|d| &d.provider.name) {
            let live = Fingerprint { test: false, ..d.clone() }.scope_with(None);
            self.live_providers.extend(self.ledger.has_scope(self.target, &live)?.then_some(d.provider.name.as_str()));
        }
        let stored = evidence.deliveries.iter().map(row).filter(|row| *row < self.first_new);
        let (carriers, elsewhere): (Vec<_>, _) =
            self.ledger.carriers(stored)?.into_iter().partition(|(_, target, _)| *target == self.target);
        self.siblings = planner.siblings(self.ledger)?;
        self.find_taken_elsewhere(elsewhere)?;
        self.carried = carriers.into_iter().map(|(row, _, carried)| (row, carried)).collect();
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

    fn history_of(&self, change: usize) -> &'a Range<usize> {
        let histories = &self.evidence.histories;
        &histories[histories.partition_point(|history| history.end <= change)]
    }

    fn change_of_row(&self, delivery: i64) -> Option<usize> {
        let changes = (0..self.evidence.changes.len())
            .flat_map(|change| self.evidence.copies(change).map(move |d| (row(d), change)));
        self.changes_by_row.get_or_init(|| changes.collect()).get(&delivery).copied()
    }

    fn lane(&self, change: usize) -> Lane {
        let d = self.evidence.first(change);
        let subject = d.resource.clone().unwrap_or_else(|| d.subject());
        // Resources that are numbered in turn get neighbouring lanes, so a commit writes few index pages.
        let number = subject.parse::<u64>().ok().filter(|_| !subject.starts_with(['0', '+']));
        let rest = if number.is_some() { "" } else { &subject };
        let hash = xxh3_64([&d.scope(), d.kind.as_deref().unwrap_or_default(), rest].join("\n").as_bytes());
        Lane(hash.wrapping_add(number.unwrap_or_default()).cast_signed())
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
}
