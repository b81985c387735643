//! Step 1: what the facts about its deliveries say of one change.

use itertools::Itertools;
use smallvec::SmallVec;

use super::{
    Certainty, ChangeCopy, DeliveryId, Fact, FactId, FactKind, Facts, GroupChange, Key, Listed, Obstacle, Offer,
    Reason, Receipt, Resolution, Standing,
};

#[derive(Default)]
pub struct ChangeRecord<'a> {
    /// Where it stands by its own attempts and a person's decisions, before other changes are weighed.
    pub standing: Standing,
    pub first_fact: Option<&'a Fact>,
    pub offered: bool,
    /// See [`Offer::Bounded`].
    pub bounded: bool,
    /// See [`Offer::AmongLive`].
    pub among_live: bool,
    /// The offer made when it last reached `listen`. A person's `resolve` clears it.
    pub arrived: Option<FactId>,
    /// The copies that may go, the best first.
    pub sendable: SmallVec<[DeliveryId; 2]>,
    /// The best offered copy that cannot be sent, and why.
    pub flaw: Option<(DeliveryId, Obstacle)>,
    pub last_attempt: Option<Attempt<'a>>,
    /// The attempts that the target may have acted on, oldest first.
    pub taken_attempts: Vec<Attempt<'a>>,
    /// The surest receipt that does not come from its own attempts.
    pub outside_receipt: Option<Receipt>,
    /// A row of a table of effects may or may not be its effect.
    pub effect_unclear: bool,
    /// A table of effects covers it, and has no row for it.
    pub effect_missing: bool,
    /// A person found that the target has not had it, so no doubt about that holds it.
    pub found_absent: bool,
    /// A person sent it again after the target had accepted it, so its earlier receipts no longer count.
    pub lost: bool,
    /// A person's last `resolve`.
    pub resolved: Option<FactId>,
    /// A `resolve` made when the change was already done. By it a person says that the changes that its key had
    /// withheld until then were entered by hand.
    pub caught_up: Option<FactId>,
    /// The last result or decision.
    pub settled: Option<FactId>,
    /// The fact that the system of record declined its last attempt, if it did.
    pub declined: Option<&'a Fact>,
}

#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub id: FactId,
    pub delivery: DeliveryId,
    pub key: &'a Key,
    /// It followed a release or an arrival at `listen`, so it is not reported as a repeat or as out of order.
    pub forced: bool,
}

impl<'a> ChangeRecord<'a> {
    pub fn of(change: &GroupChange, facts: &'a Facts) -> ChangeRecord<'a> {
        let mut record = ChangeRecord::default();
        record.standing.queued = true;
        let mut own: SmallVec<[&Fact; 4]> = change.copies.iter().flat_map(|copy| facts.about(copy.id)).collect();
        own.sort_unstable_by_key(|fact| fact.id);
        record.first_fact = own.first().copied();
        for fact in own {
            record.apply_fact(fact);
        }
        for copy in &change.copies {
            record.note_sendability(copy, facts);
            if !record.lost {
                record.gather_receipts(copy, facts);
            }
        }
        if record.outside_receipt.as_ref().is_some_and(|receipt| receipt.certainty >= Certainty::Accepted) {
            record.caught_up = record.resolved;
        }
        record
    }

    fn apply_fact(&mut self, fact: &'a Fact) {
        match &fact.kind {
            FactKind::Offer(offer) => {
                self.offered = true;
                self.bounded |= *offer == Offer::Bounded;
                self.among_live |= *offer == Offer::AmongLive;
                if offer.is_arrival() {
                    self.arrived = Some(fact.id);
                }
            }
            FactKind::Attempt(key, _) => {
                let release = self.standing.release;
                if release.is_some_and(|release| release.lost) {
                    self.lost = true;
                    self.taken_attempts.clear();
                }
                let forced = release.is_some() || self.arrived.is_some();
                let attempt = Attempt { id: fact.id, delivery: fact.delivery, key, forced };
                self.taken_attempts.push(attempt);
                self.last_attempt = Some(attempt);
                self.declined = None;
            }
            FactKind::Result(outcome, _) if outcome.certainty().is_none() => self.forget_attempt(fact),
            FactKind::Result(..) | FactKind::RunDied => self.settled = Some(fact.id),
            FactKind::Declined => {
                self.forget_attempt(fact);
                self.declined = Some(fact);
            }
            FactKind::Resolve(resolution, _) => {
                if *resolution == Resolution::Absent {
                    self.found_absent = true;
                    self.taken_attempts.clear();
                }
                if *resolution == Resolution::Done && self.standing.state.is_done() {
                    self.caught_up = Some(fact.id);
                }
                (self.resolved, self.settled) = (Some(fact.id), Some(fact.id));
                (self.arrived, self.declined) = (None, None);
            }
            _ => {}
        }
        self.standing.apply(fact);
    }

    /// Drops the attempt that ended in `result`, which the target surely did not act on.
    fn forget_attempt(&mut self, result: &Fact) {
        if let Some(at) = self.taken_attempts.iter().rposition(|attempt| attempt.delivery == result.delivery) {
            self.taken_attempts.remove(at);
        }
    }

    fn note_sendability(&mut self, copy: &ChangeCopy, facts: &Facts) {
        let Some(admission) = facts.admission(copy.id) else { return };
        let flaw = match (&copy.flaw, &admission.kind) {
            (Some(flaw), _) => (**flaw).clone(),
            (None, FactKind::Unsendable(reason)) => Obstacle { reason: *reason, detail: admission.note.clone() },
            (None, _) => return self.sendable.push(copy.id),
        };
        self.flaw.get_or_insert((copy.id, flaw));
    }

    fn gather_receipts(&mut self, copy: &ChangeCopy, facts: &Facts) {
        let (mut overruled, mut recorded) = (None, None);
        for fact in facts.about(copy.id) {
            match fact.kind {
                FactKind::Overrule(certainty) => overruled = overruled.max(Some(certainty)),
                FactKind::Receipt(certainty) => {
                    recorded = Some(Receipt::new(certainty, Reason::CapturedAnswer, fact.note.clone()));
                }
                _ => {}
            }
        }
        // For what reached `listen`, only an earlier 2xx counts. After any other answer the provider's own retry would
        // have reached the receiver.
        let least = if self.arrived.is_some() { Certainty::Accepted } else { Certainty::Nearby };
        let answers = copy.answer.as_deref().cloned().into_iter().chain(recorded);
        let answers = answers.filter(|answer| answer.certainty >= least);
        for receipt in answers.chain(copy.elsewhere.as_deref().cloned()) {
            if Some(receipt.certainty) > overruled {
                receipt.improve(&mut self.outside_receipt);
            }
        }
        match facts.listed(copy.id) {
            Some(Listed::Found(external_id)) => {
                let found = Receipt::new(Certainty::Succeeded, Reason::Effects, None);
                Receipt { external_id: external_id.clone(), ..found }.improve(&mut self.outside_receipt);
            }
            Some(Listed::Unclear) => self.effect_unclear = true,
            Some(Listed::Missing) => self.effect_missing = true,
            None => {}
        }
    }

    /// How sure it is that the target has had this very change.
    pub fn certainty(&self) -> Option<Certainty> {
        self.standing.may_be_taken().max(self.outside_receipt.as_ref().map(|receipt| receipt.certainty))
    }

    /// Its last attempt that the target may have acted on. Ids are in order of time, so they say which came later.
    pub fn last_taken_attempt(&self) -> Option<FactId> {
        self.taken_attempts.last().map(|attempt| attempt.id)
    }

    /// Whether it was sent, abandoned or resent, and so stays an operation of its own whatever key the rules give it
    /// now.
    pub fn stands_alone(&self) -> bool {
        self.standing.may_be_taken().is_some() || self.standing.is_abandoned() || self.lost
    }

    /// Whether it is released, and so will reach the target after any older change that goes now. A release that relies
    /// on dedupe does not count, since the target may skip the repeat.
    pub fn is_to_go_again(&self) -> bool {
        self.standing.release.is_some_and(|release| !release.deduped) && !self.sendable.is_empty()
    }

    /// The delivery that it has sent or would send, before any doubt is weighed.
    pub fn payload(&self, change: &GroupChange) -> DeliveryId {
        let sent = self.taken_attempts.last().copied();
        let tried = self.last_attempt.filter(|attempt| self.sendable.contains(&attempt.delivery));
        let unsent = self.sendable.first().or(self.flaw.as_ref().map(|(delivery, _)| delivery));
        sent.or(tried).map(|attempt| attempt.delivery).or(unsent.copied()).unwrap_or(change.copies[0].id)
    }

    /// The keys that it was sent under, if there are several: it was sent twice, as if it were two changes.
    pub fn doubled_keys(&self) -> Option<Vec<&'a Key>> {
        if self.taken_attempts.len() < 2 {
            return None;
        }
        let keys = self.taken_attempts.iter().map(|attempt| attempt.key).unique_by(|key| &key.text).collect_vec();
        if keys.len() > 1 { Some(keys) } else { None }
    }
}
