//! Turns what a run was given into facts, and asks the decision what follows.

use anyhow::{Result, bail};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::{Replay, Resend, bodiless, effects};
use crate::decision::{DeliveryId, FactKind, Key, Obstacle, Offer, Operation, Reason, Standing};
use crate::delivery::Witness;
use crate::identity::{self, Filter, Fingerprint, Role};
use crate::intake;
use crate::ledger::{Ledger, Reach, Review, Revision, TargetProfile, id_of};
use crate::parallel;
use crate::provider::Verdict;
use crate::replay::Planned;
use crate::time::Time;

/// What a run is about.
pub enum Selection {
    /// Deliveries read from files, by capture. Their requests are in the spool that the ledger has borrowed.
    Captures(Vec<Vec<Fingerprint>>),
    /// The ledger's own deliveries, already read.
    Stored(Vec<Fingerprint>),
    /// What earlier runs planned for the target.
    Resume,
}

impl Clone for Selection {
    fn clone(&self) -> Selection {
        let copy = |deliveries: &Vec<Fingerprint>| parallel::each(deliveries, Fingerprint::clone);
        match self {
            Selection::Captures(captures) => Selection::Captures(captures.iter().map(copy).collect()),
            Selection::Stored(deliveries) => Selection::Stored(copy(deliveries)),
            Selection::Resume => Selection::Resume,
        }
    }
}

impl Selection {
    pub fn deliveries(&self) -> impl Iterator<Item = &Fingerprint> + Clone {
        let captures = match self {
            Selection::Captures(captures) => captures.as_slice(),
            Selection::Stored(deliveries) => std::slice::from_ref(deliveries),
            Selection::Resume => &[],
        };
        captures.iter().flatten()
    }

    pub(super) fn discard(self) {
        match self {
            Selection::Captures(captures) => captures.into_iter().for_each(parallel::discard),
            Selection::Stored(deliveries) => parallel::discard(deliveries),
            Selection::Resume => {}
        }
    }

    pub(super) fn to_store(&self) -> usize {
        if let Selection::Captures(captures) = self { captures.iter().map(Vec::len).sum() } else { 0 }
    }
}

/// When the deliveries that are new to the ledger are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storing {
    Now,
    /// When the plan is carried out, since it is made on a read snapshot.
    Later,
}

pub struct Plan {
    pub(super) review: Review,
    pub(super) revision: Revision,
    pub(super) unstored: Vec<Fingerprint>,
    /// The operations that the run is about, by their index in the conclusions.
    pub(super) members: Vec<usize>,
    /// On a resume, the target's other operations, which need no deciding.
    pub(super) settled: Vec<Operation>,
    pub(super) is_resumed: bool,
    pub(super) released: Released,
}

/// The operations that a plan releases, each as it stood before. The map is by key, not id, since operations that are
/// not stored yet get other ids when the plan is made again.
pub(super) type Released = HashMap<Key, Standing>;

impl Plan {
    pub(super) fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.members.iter().map(|member| &self.review.conclusions.operations[*member])
    }

    pub(super) fn queued(&self) -> impl Iterator<Item = &Operation> {
        self.operations().filter(|operation| operation.standing.queued)
    }

    pub(super) fn queued_with_deliveries(&self) -> impl Iterator<Item = Planned<'_>> {
        let operations = &self.review.conclusions.operations;
        let queued = self.members.iter().filter(|member| operations[**member].standing.queued);
        queued.map(|member| Planned { operation: &operations[*member], delivery: self.review.payload(*member) })
    }

    /// Which deliveries the run may send. With no filter that is all, so what other runs add to a resource's queue goes
    /// too, in its order.
    pub(super) fn reach(&self, filter: &Filter) -> Reach {
        if filter.is_empty() {
            return Reach::default();
        }
        let changes = self.members.iter().map(|member| self.review.conclusions.sends[*member]);
        let selected = self.review.evidence.deliveries.iter().filter(|d| filter.selects(d));
        Reach::only(changes.flat_map(|change| self.review.copies(change)).chain(selected).map(id_of).collect())
    }

    /// Decides, and finds the operations that the run is about.
    fn decide(&mut self, filter: &Filter) {
        self.review.decide();
        let (review, is_resumed) = (&self.review, self.is_resumed);
        let is_wanted = |d: &Fingerprint| (is_resumed || d.given.is_some()) && filter.selects(d) && review.is_whole(d);
        let mut members = Vec::new();
        for history in &review.group.histories {
            let wanted = history.clone().filter(|change| review.copies(*change).any(is_wanted));
            let known = members.len();
            members.extend(wanted.filter_map(|change| review.conclusions.stands_for[change].operation()));
            if members.len() == known || !filter.is_empty() {
                continue;
            }
            // New evidence can show that something else of the resource is due, or went in the wrong order.
            let others = history.clone().filter_map(|change| review.conclusions.stands_for[change].operation());
            members.extend(others.filter(|other| {
                let operation = &review.conclusions.operations[*other];
                operation.standing.queued || review.has_changed(operation)
            }));
        }
        members.sort_by_key(|member| review.conclusions.operations[*member].id);
        members.dedup();
        self.members = members;
    }
}

impl Replay<'_> {
    /// `shown` is what an earlier plan for this run released, if one was shown.
    pub(super) fn plan(
        &self,
        ledger: &mut Ledger,
        selection: Selection,
        storing: Storing,
        shown: Option<&Released>,
    ) -> Result<Plan> {
        ledger.ensure_in_service()?;
        let rules = if self.gives_rules { Some(self.rules) } else { None };
        let mut profile = ledger.profile(self.policy.target.given(rules))?;
        profile.applies_captured_answers = self.policy.applies_captured_answers;
        let is_resumed = matches!(selection, Selection::Resume);
        let first_new = ledger.next_delivery_row()?;
        let mut settled = Vec::new();
        if is_resumed {
            settled = ledger.find_operations(Some(profile.id), &self.filter.resources, |_| true)?;
            ledger.retain_selected(&mut settled, self.filter, self.policy.providers)?;
        }
        let mut deliveries = self.gather(ledger, selection, &profile, &settled)?;
        if profile.rules.rules.to_json() != self.rules.to_json() {
            deliveries.iter_mut().for_each(|d| d.ruling = None);
        }
        let mut unstored = Vec::new();
        if storing == Storing::Now {
            ledger.store_spooled(&mut deliveries)?;
        } else {
            let to_store = deliveries.iter().filter(|d| d.row.is_none() || d.improved).collect_vec();
            unstored = parallel::each(&to_store, |d| Fingerprint::clone(d));
            // Give the new deliveries the rows that they will get when stored, unless the ledger changes first.
            deliveries.iter_mut().filter(|d| d.row.is_none()).zip(first_new..).for_each(|(d, row)| d.row = Some(row));
        }
        let is_selected = |d: &Fingerprint| self.filter.selects(d);
        let mut review = Review::open(ledger, profile, self.policy.providers, deliveries, first_new, &is_selected)?;
        review.bury_dead_runs(ledger)?;
        if is_resumed {
            review.take_over_from_twins(ledger)?;
            self.offer_again(ledger, &mut review)?;
        } else {
            self.offer(ledger, &mut review)?;
        }
        let (revision, members, released) = (ledger.revision(), Vec::new(), Released::default());
        let mut plan = Plan { review, revision, unstored, members, settled, is_resumed, released };
        plan.decide(self.filter);
        if let Some(table) = self.effects {
            let table = &table.with_provider_ids(&plan.review.evidence.deliveries, ledger)?;
            if !effects::record(&mut plan.review, table) && !plan.members.is_empty() {
                bail!("nothing was sent: {}", table.why_unjoined());
            }
            plan.decide(self.filter);
            effects::settle_absent(ledger, &mut plan.review, &plan.members, table)?;
            plan.decide(self.filter);
        }
        self.release(&mut plan, ledger.own_run(), shown);
        plan.decide(self.filter);
        let mut checked = HashSet::default();
        while self.rule_out_unsendable(ledger, &mut plan, &mut checked)? {
            plan.decide(self.filter);
        }
        let reviewed: HashSet<DeliveryId> =
            if is_resumed { plan.review.evidence.deliveries.iter().map(id_of).collect() } else { HashSet::default() };
        plan.settled.retain(|operation| !reviewed.contains(&operation.delivery));
        Ok(plan)
    }

    /// The selection, with every stored delivery of the same resources.
    fn gather(
        &self,
        ledger: &mut Ledger,
        selection: Selection,
        profile: &TargetProfile,
        cached: &[Operation],
    ) -> Result<Vec<Fingerprint>> {
        let providers = self.policy.providers;
        let mut rows = Vec::new();
        // What is queued must not go by rules that no longer hold.
        if matches!(selection, Selection::Resume) || profile.rules_changed {
            rows = ledger.unfinished(profile)?;
        }
        if profile.rules_changed || self.resend.contains(&Resend::Accepted) {
            rows.extend(cached.iter().map(|operation| operation.delivery.row));
        }
        let unfinished = ledger.deliveries(providers, rows.into_iter())?;
        let mut known = ledger.relatives(providers, selection.deliveries().chain(&unfinished))?;
        match selection {
            Selection::Captures(captures) => return Ok(identity::merge(known, captures, ledger.latest_arrival()?)),
            Selection::Stored(given) => {
                let mut given: HashMap<_, _> = given.into_iter().map(|d| (d.row, d)).collect();
                known.iter_mut().for_each(|d| *d = given.remove(&d.row).unwrap_or_else(|| d.clone()));
            }
            Selection::Resume => {}
        }
        Ok(known)
    }

    /// Offers the target each delivery that the run selects and admits, oldest change first.
    fn offer(&self, ledger: &mut Ledger, review: &mut Review) -> Result<()> {
        let (evidence, trust) = (&review.evidence, self.policy.trust);
        let live = self.live_providers(ledger, review)?;
        let is_wanted = |d: &Fingerprint| d.given.is_some() && self.filter.selects(d);
        let is_offered = |at: usize| is_wanted(&evidence.deliveries[at]) && trust.admits(&evidence.deliveries[at]);
        // Bodiless entries that a pulled state stands for are not offered, or they would be held for ever for a body.
        let replaced: HashSet<DeliveryId> =
            bodiless::stand_ins(evidence, is_offered).into_keys().map(|at| id_of(&evidence.deliveries[at])).collect();
        let mut facts = Vec::new();
        for change in (0..evidence.changes.len()).sorted_by_cached_key(|change| review.group.changes[*change].position)
        {
            for d in evidence.copies(change).filter(|d| is_wanted(d) && !replaced.contains(&id_of(d))) {
                let offer = if d.test && live.contains(d.provider.name.as_str()) {
                    Offer::AmongLive
                } else if d.witness == Witness::EventList && self.filter.is_bounded_in_time() {
                    Offer::Bounded
                } else {
                    Offer::Replayed
                };
                let is_forged = d.given == Some(Verdict::Invalid) && !d.signature.verdict.is_genuine();
                let kind = match review.facts.admission(id_of(d)).map(|fact| &fact.kind) {
                    // A forgery must neither keep a key from the real change, nor supersede it.
                    Some(FactKind::Offer(_)) if is_forged && !trust.admits(d) => FactKind::Unsendable(Reason::Invalid),
                    _ if !trust.admits(d) => continue,
                    Some(FactKind::Offer(earlier)) if *earlier == offer || offer == Offer::Replayed => continue,
                    Some(FactKind::Unsendable(reason)) if !trust.may_cure(*reason) => continue,
                    _ => FactKind::Offer(offer),
                };
                facts.push((id_of(d), kind));
            }
        }
        let now = Time::now();
        facts.into_iter().for_each(|(delivery, kind)| review.record(delivery, kind, None, now));
        Ok(())
    }

    /// The providers whose test events would mix with live ones.
    fn live_providers(&self, ledger: &mut Ledger, review: &Review) -> Result<HashSet<&'static str>> {
        let given = review.evidence.deliveries.iter().filter(|d| d.given.is_some() && d.role == Role::Event);
        let mut live = HashSet::default();
        for test in given.clone().filter(|d| d.test).unique_by(|d| &d.provider.name) {
            let provider = test.provider;
            let scope = Fingerprint { test: false, ..test.clone() }.scope_with(None);
            if given.clone().any(|d| !d.test && d.provider == provider && d.body.is_whole())
                || (review.profile.is_beyond_loopback() && ledger.has_scope(review.profile.id, &scope)?)
            {
                live.insert(provider.name.as_str());
            }
        }
        Ok(live)
    }

    /// On a resume, offers again what an earlier run could not verify or sign, if this run's secrets may. Also marks as
    /// unsendable what was offered but is no delivery, such as a login.
    fn offer_again(&self, ledger: &mut Ledger, review: &mut Review) -> Result<()> {
        let mut deliveries = review.evidence.deliveries.clone();
        intake::sift_stored(&mut deliveries, ledger, &self.filter.receivers)?;
        let real: HashSet<DeliveryId> = deliveries.iter().map(id_of).collect();
        let mut facts = Vec::new();
        for d in review.evidence.deliveries.iter().filter(|d| self.filter.selects(d) && review.is_whole(d)) {
            let is_real = real.contains(&id_of(d));
            match review.facts.admission(id_of(d)).map(|fact| &fact.kind) {
                Some(FactKind::Unsendable(reason)) if is_real && self.policy.trust.may_cure(*reason) => {
                    facts.push((id_of(d), FactKind::Offer(Offer::Replayed), None));
                }
                Some(FactKind::Offer(_)) if !is_real => {
                    let note = "it looks like other traffic; --receiver takes it in";
                    facts.push((id_of(d), FactKind::Unsendable(Reason::Unverified), Some(note.into())));
                }
                _ => {}
            }
        }
        facts.into_iter().for_each(|(delivery, kind, note)| review.record(delivery, kind, note, Time::now()));
        Ok(())
    }

    /// Records what the engine would otherwise find just before each attempt, such as a delivery that is too old or
    /// cannot be signed, so that the plan is true. Returns whether it recorded anything.
    fn rule_out_unsendable(
        &self,
        ledger: &mut Ledger,
        plan: &mut Plan,
        checked: &mut HashSet<DeliveryId>,
    ) -> Result<bool> {
        let (review, policy, now) = (&plan.review, self.policy, Time::now());
        let operations = &review.conclusions.operations;
        let is_open =
            |member: &usize| operations[*member].standing.is_waiting() && checked.insert(operations[*member].delivery);
        let mut open = plan.members.iter().copied().filter(is_open).collect_vec();
        open.sort_by_key(|member| operations[*member].delivery);
        let (mut facts, mut trouble_free) = (Vec::new(), HashSet::default());
        for batch in open.chunk_by(|a, b| operations[*a].delivery.row == operations[*b].delivery.row) {
            let (first, d) = (&operations[batch[0]], review.payload(batch[0]));
            let sent = batch.iter().map(|member| &operations[*member]);
            if first.standing.release.is_none() && policy.is_too_old(first, d, now) {
                facts.extend(sent.map(|operation| (operation.delivery, FactKind::Expired, None)));
                continue;
            }
            if sent.clone().any(|operation| operation.standing.relies_on_dedupe()) {
                let parted = ledger.parted(&sent.clone().cloned().collect_vec())?;
                let is_unsafe = |retry: &&Operation| parted.contains(&retry.id) && retry.standing.relies_on_dedupe();
                facts.extend(sent.clone().filter(is_unsafe).map(|retry| (retry.delivery, FactKind::Withdraw, None)));
            }
            if trouble_free.contains(&d.provider.name) && !policy.may_refuse(d) {
                continue;
            }
            match policy.request(ledger, d, &sent.clone().cloned().collect_vec(), now)? {
                Ok(_) => _ = trouble_free.insert(&d.provider.name),
                Err(Obstacle { reason, detail }) => {
                    facts.extend(
                        sent.map(|operation| (operation.delivery, FactKind::Unsendable(reason), detail.clone())),
                    );
                }
            }
        }
        let found_any = !facts.is_empty();
        facts.into_iter().for_each(|(delivery, kind, note)| plan.review.record(delivery, kind, note, now));
        Ok(found_any)
    }
}
