//! Puts the steps together for one change: where its operation stands, and what is next for it.

use compact_str::format_compact;

use super::keys::KeyRole;
use super::lifecycle::Objection;
use super::order::{Newer, Overtaken};
use super::record::ChangeRecord;
use super::repeats::PayloadChoice;
use super::{Assurance, Caution, Certainty, GroupChange, Keying, Obstacle, Reason, Receipt, Release, Standing, State};

/// All that the steps found out about one change.
pub struct Assessment<'a> {
    pub change: &'a GroupChange,
    pub record: &'a ChangeRecord<'a>,
    pub objection: &'a Objection,
    pub role: &'a KeyRole,
    pub payload: PayloadChoice,
    pub overtaken: Option<&'a Overtaken<'a>>,
    pub newer: &'a Newer<'a>,
}

impl Assessment<'_> {
    /// Where the change's operation stands. `None` if it has none: no run offered it, or it is folded into another.
    pub fn standing(&self) -> Option<Standing> {
        let record = self.record;
        let mut standing = record.standing.clone();
        if self.role.is_folded {
            // A folded change stays an operation only if it was tried before, so that those attempts stay in view.
            standing.stop(State::Ignored, Reason::Folded.into());
            return if record.last_attempt.is_some() { Some(standing) } else { None };
        }
        if !record.offered && !record.stands_alone() {
            return None;
        }
        if standing.claimed_by.is_some() || standing.is_abandoned() {
            return Some(standing);
        }
        if let (Objection::Refused(obstacle), None) = (self.objection, standing.taken) {
            standing.stop(State::Ignored, obstacle.clone());
            return Some(standing);
        }
        let receipt = self.outside_receipt();
        if let Some(receipt) =
            receipt.filter(|receipt| Some(receipt.certainty) > standing.taken.max(Some(Certainty::Nearby)))
        {
            standing.taken = Some(receipt.certainty);
            standing.external_id = receipt.external_id.clone().or(standing.external_id.take());
            standing.set(receipt.certainty.state(), Some(receipt.source), receipt.note.clone());
        }
        match standing.taken {
            Some(_) => self.after_receipt(&mut standing),
            None => self.before_receipt(&mut standing, receipt),
        }
        Some(standing)
    }

    /// The surest receipt that is not from its own attempts: from the evidence, or from another change with its key.
    fn outside_receipt(&self) -> Option<&Receipt> {
        let shared_receipt = if self.record.lost { None } else { self.role.shared_receipt.as_ref() };
        shared_receipt.into_iter().chain(&self.record.outside_receipt).max_by_key(|receipt| receipt.certainty)
    }

    /// For a change that the target has had, or may have. It goes again only if it was released.
    fn after_receipt(&self, standing: &mut Standing) {
        let is_unknown = standing.taken == Some(Certainty::Uncertain);
        // `listen` retries as the provider would have, but not once a rule says that the work must happen once.
        let is_void = standing.release.is_some_and(|release| release == Release::RETRY) && self.change.is_once_only();
        let is_released = standing.release.is_some_and(|release| release.lost || is_unknown) && !is_void;
        standing.queued = is_released;
        if !is_released {
            if let Some(overtaken) = self.overtaken {
                let detail = format_compact!("overtaken by {}", overtaken.key.text);
                standing.stop(State::Held, Obstacle::new(Reason::Overtaken, detail));
            }
        } else if self.newer.replaces(self.change) {
            standing.queued = false;
            if is_unknown {
                standing.reason = Some(Reason::Superseded);
            }
        } else if let Some(obstacle) = self.flaw().or_else(|| self.turning_back()) {
            standing.stop(State::Held, obstacle);
        }
    }

    /// For a change that the target is not known to have had. `nearby` is the receipt of a receiver that may be this
    /// one.
    fn before_receipt(&self, standing: &mut Standing, nearby: Option<&Receipt>) {
        let is_released = standing.release.is_some();
        if self.newer.replaces(self.change) {
            return standing.stop(State::Ignored, Reason::Superseded.into());
        }
        if standing.state == State::TerminalFailed && !is_released && nearby.is_none() {
            return;
        }
        let doubt = || if is_released { None } else { self.doubt(nearby) };
        if let Some(obstacle) = self.flaw().or_else(doubt).or_else(|| self.turning_back()) {
            standing.stop(State::Held, obstacle);
        } else if is_released {
            standing.set(State::Received, None, None);
        }
    }

    /// Why its payload cannot be sent as it is.
    fn flaw(&self) -> Option<Obstacle> {
        if self.record.sendable.contains(&self.payload.delivery) {
            return None;
        }
        Some(self.record.flaw.as_ref().map_or(Reason::NoBody.into(), |(_, flaw)| flaw.clone()))
    }

    fn turning_back(&self) -> Option<Obstacle> {
        self.newer.turned_back_by(self.change, self.record, self.objection)
    }

    /// A reason to hold the change: the target may have had it already, or may not want it.
    fn doubt(&self, nearby: Option<&Receipt>) -> Option<Obstacle> {
        let (change, record) = (self.change, self.record);
        if let Some(nearby) = nearby {
            let reason = if nearby.source == Reason::NotDoneYet { nearby.source } else { Reason::MaybeThisReceiver };
            return Some(Obstacle { reason, detail: nearby.note.clone() });
        }
        if record.found_absent {
            return None;
        }
        if let Keying::Missing(field) = &change.keying {
            return Some(Obstacle::new(Reason::MissingKey, field.clone()));
        }
        if self.role.doubt.is_some() {
            return self.role.doubt.clone();
        }
        if record.effect_unclear || self.role.effect_unclear {
            return Some(Reason::EffectUnclear.into());
        }
        // Without `listen`, the receiver would have got a request that has just arrived, so the doubts below do not
        // hold it.
        if record.arrived.is_some() {
            return None;
        }
        if record.among_live {
            return Some(Reason::TestEvent.into());
        }
        if let Some(doubt) = self.payload.doubt {
            return Some(Obstacle::new(Reason::Undecided, doubt.explain()));
        }
        let stands = |caution: &&Caution| match caution.lifted_by {
            Some(Assurance::Bounds) => !record.bounded,
            Some(Assurance::Effects) => !record.effect_missing,
            None => true,
        };
        let caution = || Some(change.caution.as_deref().filter(stands)?.obstacle.clone());
        self.newer.may_replace(change).or_else(caution)
    }
}
