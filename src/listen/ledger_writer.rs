//! The one thread that stores arrivals, and gives each target's engine its turns.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};

use super::forwarder::{TargetForwarder, take_up};
use super::health::{Health, QueueHealth};
use super::message::{Arrived, Handling, HandlingLog, Message};
use super::refusals::{NO_ROUTE, RefusalCounter};
use super::rest::Rest;
use super::settings::Settings;
use super::store::Stored;
use super::upkeep::Upkeep;
use crate::decision::{RunId, TargetId};
use crate::ledger::{Ledger, LedgerLocation, Stranded, TransactionMode};
use crate::replay::{Engine, Notice};
use crate::time::SECOND;

/// How long what is ready to go is still forwarded, after the last request.
const DRAIN: Duration = Duration::from_secs(5);
/// How often the ledger is looked at while nothing happens.
const TICK: Duration = Duration::from_millis(250);

/// Where the settings come from.
pub trait Configuration {
    fn read(&mut self, ledger: &mut Ledger) -> Result<&'static Settings>;
    /// Called whenever the settings that were read last have taken effect.
    fn applied(&mut self, stranded: &[Stranded]);
}

/// The ledger writer's ties to the other threads.
pub struct Links {
    pub runtime: Handle,
    pub sender: Sender<Message>,
    pub log: HandlingLog,
    pub publisher: watch::Sender<&'static Settings>,
}

pub struct LedgerWriter<'l> {
    ledger: &'l mut Ledger,
    configuration: &'l mut dyn Configuration,
    links: Links,
    settings: &'static Settings,
    forwarders: Vec<TargetForwarder>,
    /// The target of each of the settings' forwards.
    targets: Vec<TargetId>,
    /// The run that the ledger knows to serve them. A new connection is a new run.
    serving: RunId,
    upkeep: Upkeep,
    recovery_rest: Rest,
    health: Health,
    health_rest: Rest,
    /// The last try at storing failed.
    is_failing: bool,
    failure_rest: Rest,
}

impl<'l> LedgerWriter<'l> {
    pub fn start(
        ledger: &'l mut Ledger,
        longest_answer: Duration,
        configuration: &'l mut dyn Configuration,
        links: Links,
        refusals: Arc<RefusalCounter>,
    ) -> Result<LedgerWriter<'l>> {
        let (forwarders, targets, recovery_rest, health, health_rest, is_failing, failure_rest) = Default::default();
        let (settings, serving, upkeep) = (*links.publisher.borrow(), ledger.own_run(), Upkeep::new(refusals));
        ledger.stand_guard(longest_answer)?;
        let mut writer = LedgerWriter {
            ledger,
            configuration,
            links,
            settings,
            forwarders,
            targets,
            serving,
            upkeep,
            recovery_rest,
            health,
            health_rest,
            is_failing,
            failure_rest,
        };
        writer.apply(settings)?;
        Ok(writer)
    }

    pub fn location(&self) -> LedgerLocation {
        self.ledger.location().clone()
    }

    /// Changes nothing if it fails.
    fn apply(&mut self, settings: &'static Settings) -> Result<()> {
        let stranded;
        (self.targets, stranded) = self.ledger.transaction(TransactionMode::Plan, |ledger| {
            let targets: Vec<_> = settings.forwards.iter().map(|forward| take_up(ledger, forward)).try_collect()?;
            announce(ledger, settings)?;
            Ok((targets, ledger.stranded()?))
        })?;
        for forwarder in &mut self.forwarders {
            let kept = self.targets.iter().position(|target| *target == forwarder.target);
            forwarder.reconfigure(kept.map(|at| &settings.forwards[at]));
        }
        for (&target, forward) in self.targets.iter().zip(&settings.forwards) {
            if self.forwarders.iter().all(|forwarder| forwarder.target != target) {
                let sender = self.links.sender.clone();
                let report = move |report| drop(sender.send(Message::Report(target, report)));
                let engine = Engine::new(forward.policy, target, self.links.runtime.clone(), report);
                self.forwarders.push(TargetForwarder::new(target, forward, engine, self.links.log.clone()));
            }
        }
        self.settings = settings;
        self.health_rest = Rest::default();
        self.links.publisher.send_replace(settings);
        self.configuration.applied(&stranded);
        Ok(())
    }

    fn reload(&mut self) {
        let settings = self.ledger.reconnect().and_then(|()| self.configuration.read(self.ledger));
        let reloaded = settings.and_then(|settings| self.apply(settings));
        (self.links.log)(None, Handling::Reloaded(reloaded.map_err(|error| format!("{error:#}"))));
    }

    pub fn work(mut self, inbox: &Receiver<Message>) -> Result<()> {
        let (mut closed, mut wait) = (None, Duration::ZERO);
        loop {
            let (mut arrivals, mut askers, mut reloads) = (Vec::new(), Vec::new(), false);
            for message in inbox.recv_timeout(wait).into_iter().chain(inbox.try_iter().take(2048)) {
                match message {
                    Message::Arrived(arrived) => arrivals.push(*arrived),
                    Message::Report(target, report) => {
                        if let Some(forwarder) = self.forwarder(target) {
                            self.forwarders[forwarder].receive(report);
                        }
                    }
                    Message::Health(reply) => askers.push(reply),
                    Message::Reload => reloads = true,
                    Message::Closed => closed = Some(Instant::now()),
                }
            }
            if reloads && closed.is_none() {
                self.reload();
            }
            let round = self.round(arrivals);
            if let Err(error) = &round {
                self.is_failing = true;
                self.failure_rest.after(SECOND, || ());
                (self.links.log)(None, Handling::Trouble(format!("{error:#}")));
            }
            self.tell_health(askers);
            self.forwarders.retain(|forwarder| forwarder.forward.is_some() || !forwarder.is_idle());

            let due = self.forwarders.iter().filter_map(TargetForwarder::due_in).min();
            wait = if self.ledger.is_disconnected() { TICK } else { due.unwrap_or(TICK).min(TICK) };
            if closed.is_some_and(|closed| self.is_drained(closed)) {
                return round.and_then(|()| self.upkeep.save_refusals(self.ledger));
            }
        }
    }

    fn forwarder(&self, target: TargetId) -> Option<usize> {
        self.forwarders.iter().position(|forwarder| forwarder.target == target)
    }

    fn is_drained(&mut self, closed: Instant) -> bool {
        for TargetForwarder { engine, .. } in &mut self.forwarders {
            if closed.elapsed() > DRAIN || engine.is_down() || self.is_failing {
                engine.interrupt();
            }
        }
        self.forwarders.iter().all(|TargetForwarder { engine, .. }| {
            engine.in_flight() == 0 && engine.due_in().is_none_or(|wait| wait > SECOND / 10)
        })
    }

    /// Arrivals that cannot be stored are dropped unanswered, which their senders see as 503.
    fn round(&mut self, mut arrivals: Vec<Arrived>) -> Result<()> {
        if arrivals.is_empty() && self.ledger.is_disconnected() && !self.failure_rest.is_over() {
            return Ok(());
        }
        self.ledger.reconnect()?;
        if self.serving != self.ledger.own_run() {
            self.ledger.transaction(TransactionMode::Plan, |ledger| announce(ledger, self.settings))?;
            self.serving = self.ledger.own_run();
            self.forwarders.iter_mut().for_each(TargetForwarder::search_again);
        }
        // One route's failure must not cost another its requests.
        let mut outcome = Ok(());
        arrivals.retain_mut(|arrived| reroute(arrived, self.settings));
        let mut turned = Vec::new();
        for (_, arrivals) in arrivals.into_iter().into_group_map_by(|arrived| std::ptr::from_ref(arrived.route)) {
            let forwarder = arrivals[0].route.forward.and_then(|forward| self.forwarder(self.targets[forward]));
            if let Some(forwarder) = forwarder {
                turned.push(forwarder);
            }
            outcome = outcome.and(self.store(arrivals, forwarder));
        }
        for (_, forwarder) in self.forwarders.iter_mut().enumerate().filter(|(at, _)| !turned.contains(at)) {
            outcome = outcome.and(forwarder.turn(self.ledger, &[]));
        }
        outcome?;
        if self.failure_rest.is_over() { self.chores() } else { Ok(()) }
    }

    fn store(&mut self, arrivals: Vec<Arrived>, forwarder: Option<usize>) -> Result<()> {
        match forwarder {
            Some(forwarder) => self.forwarders[forwarder].turn(self.ledger, &arrivals)?,
            None => {
                let stored =
                    self.ledger.transaction(TransactionMode::Work, |ledger| Stored::capture(ledger, &arrivals))?;
                stored.decisions.into_iter().for_each(|(label, decision)| (self.links.log)(label, decision));
            }
        }
        arrivals.into_iter().for_each(|arrived| arrived.stored.send(()).unwrap_or_default());
        self.is_failing = false;
        Ok(())
    }

    fn chores(&mut self) -> Result<()> {
        if self.recovery_rest.is_over() {
            for operation in self.recovery_rest.after(TICK, || self.ledger.recover_if_needed())? {
                if let Some(forwarder) = self.forwarder(operation.target) {
                    self.forwarders[forwarder].search_again();
                }
                (self.links.log)(None, Handling::Changed(Notice { operation, attempt: None }.into()));
            }
        }
        self.forwarders.iter_mut().try_for_each(|forwarder| forwarder.search(self.ledger))?;
        self.upkeep.run(self.ledger, self.settings)?;
        // Once a load balancer has taken this listener out, no request comes to show that the disk is well.
        if self.is_failing {
            for is_wanted in [true, false] {
                self.ledger.transaction(TransactionMode::Work, |ledger| ledger.set_ballast(is_wanted))?;
            }
            self.is_failing = false;
        }
        Ok(())
    }

    fn tell_health(&mut self, askers: Vec<oneshot::Sender<Health>>) {
        if askers.is_empty() || self.is_failing || self.update_health().is_err() {
            return;
        }
        askers.into_iter().for_each(|reply| drop(reply.send(self.health.clone())));
    }

    fn update_health(&mut self) -> Result<()> {
        let served = || self.forwarders.iter().filter(|forwarder| forwarder.forward.is_some());
        if self.health_rest.is_over() {
            let count = |ledger: &mut Ledger| {
                let queue = |forwarder: &TargetForwarder| {
                    Ok(QueueHealth::new(forwarder.label(), ledger.census(forwarder.target)?))
                };
                let mut queues = served().map(queue).collect::<Result<Vec<_>>>()?;
                let left_behind = ledger.left_behind()?;
                if left_behind.needs_person() > 0 {
                    queues.push(QueueHealth::new(NO_ROUTE, left_behind));
                }
                Ok((queues, ledger.stranded()?))
            };
            let counted =
                self.health_rest.after(Duration::ZERO, || self.ledger.transaction(TransactionMode::Read, count));
            (self.health.queues, self.health.stranded) = counted.inspect_err(|_| self.health_rest = Rest::default())?;
        }
        for (queue, TargetForwarder { engine, .. }) in self.health.queues.iter_mut().zip(served()) {
            (queue.is_paused, queue.is_retrying) = (engine.is_down(), engine.is_retrying());
        }
        self.health.has_long_reader = self.upkeep.has_long_reader;
        Ok(())
    }
}

/// Tells the ledger that this run sends to these targets, and to no others.
fn announce(ledger: &mut Ledger, settings: &Settings) -> Result<()> {
    ledger.withdraw_announcements()?;
    settings.forwards.iter().try_for_each(|forward| ledger.announce(&forward.policy.target.name, &forward.sender))
}

/// Gives a request that was verified before a reload to the route that has its path now, if there is one.
fn reroute(arrived: &mut Arrived, settings: &'static Settings) -> bool {
    if std::ptr::eq(arrived.settings, settings) {
        return true;
    }
    let Some(route) = settings.route(arrived.route.path.as_deref().unwrap_or_default()) else { return false };
    arrived.route = route;
    arrived.fingerprint.ruling = None;
    route.senders.contains(&arrived.fingerprint.provider)
}
