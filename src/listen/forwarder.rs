//! One target's queue: its engine, and the search for work that the engine has not been told of.

use std::time::Duration;

use anyhow::Result;

use super::message::{Arrived, Handling, HandlingLog};
use super::rest::Rest;
use super::settings::ForwardTarget;
use super::store::Stored;
use crate::decision::{OperationId, TargetId};
use crate::ledger::{Ledger, Review, TargetProfile, TransactionMode};
use crate::replay::{Engine, TaskReport};
use crate::time::SECOND;

/// How many resources wait in memory. A longer queue is read from the ledger, a page at a time.
const PAGE: usize = 50_000;

/// The target as the ledger last had it.
struct CachedProfile {
    profile: TargetProfile,
    /// [`Ledger::foreign_writes`] when it was read.
    foreign_writes: u64,
}

pub struct TargetForwarder {
    pub target: TargetId,
    /// `None` once a reload has removed its routes, and only what is in flight is left.
    pub forward: Option<&'static ForwardTarget>,
    pub engine: Engine<'static>,
    label: &'static str,
    log: HandlingLog,
    profile: Option<CachedProfile>,
    /// [`Ledger::foreign_writes`] at the last search.
    searched: Option<u64>,
    search_rest: Rest,
    /// While the engine is full, the operation at which its page ended.
    page_end: OperationId,
    /// After a failed turn.
    failure_rest: Rest,
    was_down: bool,
}

impl TargetForwarder {
    pub fn new(
        target: TargetId,
        forward: &'static ForwardTarget,
        engine: Engine<'static>,
        log: HandlingLog,
    ) -> TargetForwarder {
        TargetForwarder {
            target,
            forward: Some(forward),
            engine,
            label: &forward.label,
            log,
            profile: None,
            searched: None,
            search_rest: Rest::default(),
            page_end: OperationId::default(),
            failure_rest: Rest::default(),
            was_down: false,
        }
    }

    pub fn label(&self) -> &'static str {
        self.label
    }

    pub fn reconfigure(&mut self, forward: Option<&'static ForwardTarget>) {
        self.forward = forward;
        self.profile = None;
        self.search_again();
        match forward {
            Some(forward) => {
                self.engine.reconfigure(forward.policy);
                self.label = &forward.label;
            }
            None => self.engine.interrupt(),
        }
    }

    /// For when operations have changed behind the engine's back, and not by another process.
    pub fn search_again(&mut self) {
        self.searched = None;
        self.search_rest = Rest::default();
    }

    pub fn is_idle(&self) -> bool {
        self.engine.in_flight() == 0 && !self.engine.has_results()
    }

    pub fn due_in(&self) -> Option<Duration> {
        if self.failure_rest.is_over() { self.engine.due_in() } else { Some(SECOND / 4) }
    }

    pub fn receive(&mut self, report: TaskReport) {
        self.engine.receive(report);
        self.log_pause();
    }

    fn log_pause(&mut self) {
        let down = self.engine.is_down();
        if std::mem::replace(&mut self.was_down, down) != down {
            (self.log)(Some(self.label), Handling::Target { down });
        }
    }

    /// Stores arrivals, if there are any, records results, and starts attempts.
    pub fn turn(&mut self, ledger: &mut Ledger, arrivals: &[Arrived]) -> Result<()> {
        let has_work = self.engine.has_results() || self.engine.due_in() == Some(Duration::ZERO);
        if arrivals.is_empty() && !(has_work && self.failure_rest.is_over()) {
            self.log_pause();
            return Ok(());
        }
        let mut stored = Stored::default();
        let admit = |ledger: &mut Ledger| match self.forward {
            Some(forward) if !arrivals.is_empty() => {
                let profile = current_profile(ledger, forward, &mut self.profile)?;
                stored.admit(ledger, arrivals, forward, profile)
            }
            _ => Ok(Vec::new()),
        };
        let notices = self.engine.turn(ledger, admit).inspect_err(|_| self.failure_rest.after(SECOND, || ()))?;
        self.engine.is_full |= self.engine.ready_lanes() > PAGE;
        stored.resent.into_iter().for_each(|lane| self.engine.hasten(lane));
        stored.decisions.into_iter().for_each(|(label, decision)| (self.log)(label, decision));
        notices.into_iter().for_each(|notice| (self.log)(Some(self.label), Handling::Changed(notice.into())));
        self.log_pause();
        Ok(())
    }

    /// Finds what an earlier run or a replica left, what a person has released, and what did not fit in memory.
    pub fn search(&mut self, ledger: &mut Ledger) -> Result<()> {
        let Some(ForwardTarget { policy, .. }) = self.forward else { return Ok(()) };
        if self.searched != Some(ledger.foreign_writes()) && self.search_rest.is_over() {
            let mut rest = Rest::default();
            let searched = rest.after(SECOND / 4, || {
                if !ledger.transaction(TransactionMode::Read, |ledger| policy.orphans(ledger, self.target))?.is_empty()
                {
                    ledger.transaction(TransactionMode::Plan, |ledger| policy.retry_orphans(ledger, self.target))?;
                }
                ledger.transaction(TransactionMode::Read, |ledger| self.catch_up(ledger))
            });
            self.search_rest = rest;
            searched?;
        }
        if self.engine.is_full && self.engine.ready_lanes() < PAGE / 10 {
            ledger.transaction(TransactionMode::Read, |ledger| self.read_page(ledger, self.page_end))?;
            // Another process may have queued something before the page, which is looked for at the end.
            if !self.engine.is_full {
                self.search_again();
            }
        }
        Ok(())
    }

    fn catch_up(&mut self, ledger: &mut Ledger) -> Result<()> {
        self.engine.apply_pause(ledger)?;
        ledger.hastened_lanes(self.target)?.into_iter().for_each(|lane| self.engine.hasten(lane));
        if !self.engine.is_full {
            self.read_page(ledger, OperationId::default())?;
        }
        self.searched = Some(ledger.foreign_writes());
        Ok(())
    }

    fn read_page(&mut self, ledger: &mut Ledger, after: OperationId) -> Result<()> {
        let page = ledger.queued_lanes(self.target, after, PAGE as u32)?;
        self.engine.is_full = page.len() == PAGE;
        self.page_end = if self.engine.is_full { page[PAGE - 1].1 } else { OperationId::default() };
        page.into_iter().for_each(|(lane, oldest)| self.engine.add(lane, oldest.0));
        Ok(())
    }
}

/// Another run may have given the target other rules, or another spelling.
fn current_profile<'p>(
    ledger: &mut Ledger,
    forward: &ForwardTarget,
    known: &'p mut Option<CachedProfile>,
) -> Result<&'p TargetProfile> {
    if known.as_ref().is_none_or(|known| known.foreign_writes != ledger.foreign_writes()) {
        take_up(ledger, forward)?;
        let profile = ledger.profile(forward.policy.target.given(None))?;
        *known = Some(CachedProfile { profile, foreign_writes: ledger.foreign_writes() });
    }
    Ok(&known.as_ref().expect("it was just read").profile)
}

/// Gives the target this listener's rules, and decides by them what earlier runs left open.
pub fn take_up(ledger: &mut Ledger, forward: &ForwardTarget) -> Result<TargetId> {
    let profile = ledger.profile(forward.policy.target.given(forward.rules))?;
    let rows = if profile.rules_changed { ledger.unfinished(&profile)? } else { ledger.queued_at_twins(&profile)? };
    let mut review = Review::around(ledger, profile, forward.policy.providers, rows.into_iter())?;
    review.take_over_from_twins(ledger)?;
    review.save(ledger)?;
    Ok(review.profile.id)
}
