//! The one thread that uses the ledger: it stores arrivals, and gives the engine its turns.

use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;
use tokio::runtime::Handle;

use super::{Arrived, Decision, Health, Log, Message, Reception, Settings};
use crate::decision::{Operation, StandsFor, TargetId};
use crate::identity::{self, Fingerprint};
use crate::ledger::{Access, Admitted, Ledger, Profile, Review, id_of};
use crate::replay::{Engine, Notice, Target};
use crate::shelf::{Packer, Slot};
use crate::time::{SECOND, Time};

/// How long what is ready to go is still forwarded, after the last request.
const DRAIN: Duration = Duration::from_secs(5);
const BLOCK_BYTES: usize = 1 << 20;

pub struct Clerk<'l> {
    ledger: &'l mut Ledger,
    settings: Settings,
    log: Log,
    engine: Option<(Engine<'static>, TargetId)>,
    /// The target as the ledger knew it after so many writes by other processes.
    profile: Option<(Profile, u64)>,
    /// When the ledger was last searched for work that this process did not add.
    searched: Option<Instant>,
    failing: bool,
}

impl<'l> Clerk<'l> {
    pub fn start(
        ledger: &'l mut Ledger,
        settings: Settings,
        log: Log,
        runtime: &Handle,
        sender: Sender<Message>,
    ) -> Result<Clerk<'l>> {
        let engine = settings.forward.map(|policy| {
            let target = ledger.transaction(Access::Plan, |ledger| take_up(ledger, settings, policy.target))?;
            anyhow::Ok((
                Engine::new(policy, target, runtime.clone(), move |finished| {
                    drop(sender.send(Message::Finished(finished.into())))
                }),
                target,
            ))
        });
        Ok(Clerk { engine: engine.transpose()?, ledger, settings, log, profile: None, searched: None, failing: false })
    }

    pub fn work(mut self, inbox: &Receiver<Message>) -> Result<()> {
        let (mut closed, mut wait) = (None, Duration::ZERO);
        loop {
            let (mut arrivals, mut askers) = (Vec::new(), Vec::new());
            let was_down = self.is_down();
            for message in inbox.recv_timeout(wait).into_iter().chain(inbox.try_iter().take(2048)) {
                match (message, &mut self.engine) {
                    (Message::Arrived(arrived), _) => arrivals.push(*arrived),
                    (Message::Finished(finished), Some((engine, _))) => engine.receive(*finished),
                    (Message::Finished(_), None) => {}
                    (Message::Health(reply), _) => askers.push(reply),
                    (Message::Closed, _) => closed = Some(Instant::now()),
                }
            }
            if self.is_down() != was_down {
                (self.log)(Decision::Target { down: !was_down });
            }
            let turn = self.turn(arrivals);
            self.failing = turn.is_err();
            if let Err(error) = &turn {
                (self.log)(Decision::Trouble(format!("{error:#}")));
            }
            for reply in askers.into_iter().filter(|_| !self.failing).collect_vec() {
                let _ = self.health().map(|health| reply.send(health));
            }

            let due = self
                .engine
                .as_ref()
                .and_then(|(engine, _)| engine.due())
                .map(|due| Duration::from_micros((due.0 - Time::now().0).max(0) as u64));
            wait = if self.failing { SECOND } else { due.unwrap_or(SECOND).min(SECOND) };
            if let Some(closed) = closed {
                let Some((engine, _)) = &mut self.engine else { return Ok(()) };
                if closed.elapsed() > DRAIN || engine.is_down() || self.failing {
                    engine.interrupt();
                }
                if engine.in_flight() == 0 && (engine.due().is_none() || wait > SECOND / 10) {
                    return turn;
                }
            }
        }
    }

    fn is_down(&self) -> bool {
        self.engine.as_ref().is_some_and(|(engine, _)| engine.is_down())
    }

    fn health(&mut self) -> Result<Health> {
        let target = self.engine.as_ref().map(|(_, target)| *target);
        let stuck = self.ledger.transaction(Access::Read, |ledger| ledger.count_stuck(target.unwrap_or_default()))?;
        Ok(Health { stuck, target_down: self.is_down() })
    }

    /// If this fails, the arrivals are dropped unanswered, which their senders see as 503.
    fn turn(&mut self, arrivals: Vec<Arrived>) -> Result<()> {
        if self.ledger.is_disconnected() {
            self.searched = None;
        }
        self.ledger.reconnect()?;
        self.search()?;
        let (settings, mut decisions) = (self.settings, Vec::new());
        let mut admit = |ledger: &mut Ledger| {
            if arrivals.is_empty() {
                return Ok(Vec::new());
            }
            store(ledger, &arrivals, settings, &mut self.profile, &mut decisions)
        };
        let notices = match &mut self.engine {
            Some((engine, _)) if !arrivals.is_empty() => engine.turn(self.ledger, Access::Plan, admit)?,
            Some((engine, _)) if engine.has_results() || engine.due().is_some_and(|due| due <= Time::now()) => {
                engine.turn(self.ledger, Access::Work, admit)?
            }
            None if !arrivals.is_empty() => {
                self.ledger.transaction(Access::Plan, |ledger| admit(ledger).map(|_| Vec::new()))?
            }
            _ => Vec::new(),
        };
        arrivals.into_iter().for_each(|arrived| arrived.stored.send(()).unwrap_or_default());
        decisions
            .into_iter()
            .chain(notices.into_iter().map(|notice| Decision::Changed(notice.into())))
            .for_each(&*self.log);
        Ok(())
    }

    /// Finds what an earlier run or a replica left, and what a person has released.
    fn search(&mut self) -> Result<()> {
        let Some((engine, target)) = &mut self.engine else { return Ok(()) };
        // With a backlog there is work enough, and the search takes longer.
        let interval = if engine.due().is_some() { 15 * SECOND } else { SECOND / 2 };
        if self.searched.is_some_and(|at| at.elapsed() < interval) {
            return Ok(());
        }
        for operation in self.ledger.recover_if_needed()? {
            (self.log)(Decision::Changed(Notice { operation, attempt: None }.into()));
        }
        let lanes = self.ledger.transaction(Access::Read, |ledger| ledger.queued_lanes(*target))?;
        lanes.into_iter().for_each(|(lane, operation)| engine.add(lane, operation.0));
        self.searched = Some(Instant::now());
        Ok(())
    }
}

/// Gives the target this listener's rules, and decides by them what earlier runs left open.
fn take_up(ledger: &mut Ledger, settings: Settings, target: &Target) -> Result<TargetId> {
    let profile = ledger.profile(target.given(settings.gives_rules.then_some(settings.rules)))?;
    let rows = if profile.rules_changed { ledger.unfinished(&profile)? } else { ledger.queued_at_twins(&profile)? };
    let mut review = Review::around(ledger, profile, settings.providers, rows.into_iter())?;
    review.take_over_from_twins(ledger)?;
    review.save(ledger)?;
    Ok(review.profile.id)
}

/// Stores the arrivals, and decides on them if there is a target. Returns the operations that changed.
fn store(
    ledger: &mut Ledger,
    arrivals: &[Arrived],
    settings: Settings,
    known: &mut Option<(Profile, u64)>,
    decisions: &mut Vec<Decision>,
) -> Result<Vec<Operation>> {
    let mut blocks: Vec<Packer> = Vec::new();
    let mut room = 0usize;
    let pack = |arrived: &Arrived| {
        if room == 0 {
            blocks.push(Packer::default());
            room = BLOCK_BYTES;
        }
        room = room.saturating_sub(arrived.request.body.len());
        let block = -(blocks.len() as i64);
        let index = blocks[!block as usize].add(Some(&arrived.request));
        Fingerprint { slot: Some(Slot { block, index }), ..arrived.fingerprint.clone() }
    };
    let mut arrived = arrivals.iter().map(pack).collect_vec();
    let packed = |block: i64| Ok(std::mem::take(&mut blocks[!block as usize]).finish()?);
    let Some(policy) = settings.forward else {
        ledger.store(&mut arrived, packed)?;
        decisions.extend(arrived.into_iter().map(|d| Decision::Stored {
            delivery: d.into(),
            reception: Reception::Captured,
            key: None,
            fields: Vec::new(),
        }));
        return Ok(Vec::new());
    };

    // Another run may have given the target other rules, or another spelling.
    if known.as_ref().is_none_or(|(_, writes)| *writes != ledger.foreign_writes()) {
        take_up(ledger, settings, policy.target)?;
        *known = Some((ledger.profile(policy.target.given(None))?, ledger.foreign_writes()));
    }
    let (profile, _) = known.as_ref().expect("it was just read");
    if !settings.gives_rules {
        arrived.iter_mut().for_each(|d| d.ruling = None);
    }
    let first_new = ledger.next_delivery_row()?;
    let Admitted { review, changed } = ledger.admit(profile, settings.providers, arrived, packed)?;
    for at in review.evidence.deliveries.iter().positions(|d| d.row >= Some(first_new)) {
        decisions.push(stored(ledger, &review, at)?);
    }
    let stopped = changed.iter().filter(|operation| !operation.standing.queued && review.has_changed(operation));
    decisions.extend(
        stopped.map(|operation| Decision::Changed(Notice { operation: operation.clone(), attempt: None }.into())),
    );
    Ok(changed)
}

fn stored(ledger: &mut Ledger, review: &Review, delivery: usize) -> Result<Decision> {
    let (d, conclusions) = (&review.evidence.deliveries[delivery], &review.conclusions);
    let stands_for = review.change_of(delivery).map(|change| conclusions.stands_for[change]).unwrap_or_default();
    let (reception, fields) = match stands_for {
        StandsFor::Own(own) if conclusions.operations[own].delivery == id_of(d) => (Reception::New, Vec::new()),
        StandsFor::Own(_) => (Reception::Repeat, Vec::new()),
        StandsFor::Folded(other) => (Reception::Folded, identity::changed_fields(ledger, review.payload(other), d)?),
        StandsFor::Nothing => (Reception::NotAnEvent, Vec::new()),
    };
    let key = stands_for.operation().map(|operation| conclusions.operations[operation].key.text.clone());
    Ok(Decision::Stored { delivery: d.clone().into(), reception, key, fields })
}
