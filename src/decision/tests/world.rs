//! One resource with three changes, and a record of what really happened that the decision never sees.

use std::sync::LazyLock;

use compact_str::format_compact;

use super::promises::Decided;
use crate::decision::*;
use crate::delivery::Text;
use crate::identity::{Doubt, Lifecycle, LookAlikes, Position};
use crate::time::Time;

const RUN: RunId = RunId(1);

static LIFECYCLE: LazyLock<Lifecycle> =
    LazyLock::new(|| toml::from_str("status = '{body.status}'\nallow = { open = ['paid'] }").unwrap());

#[derive(Clone, Copy, Debug)]
pub struct Scene {
    pub statuses: [&'static str; 3],
    pub carries_state: bool,
    /// The first and the last may be one change.
    pub has_look_alikes: bool,
}

impl Scene {
    pub fn all() -> [Scene; 4] {
        let scene = |statuses, carries_state, has_look_alikes| Scene { statuses, carries_state, has_look_alikes };
        [
            scene(["open", "open", "paid"], true, false),
            scene(["open", "paid", "paid"], false, false),
            scene(["open", "paid", "open"], true, true),
            scene(["paid", "open", "paid"], false, true),
        ]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RuleChoice {
    None,
    Coarse,
    Fine,
    Sync,
    /// With a key for what is paid, and none for the rest.
    Lifecycle,
}

impl RuleChoice {
    pub fn lifecycle(self) -> Option<&'static Lifecycle> {
        if self == RuleChoice::Lifecycle { Some(&LIFECYCLE) } else { None }
    }

    pub fn key(self, status: &str) -> Option<Text> {
        match self {
            RuleChoice::Coarse => Some("ship".into()),
            RuleChoice::Fine => Some(format_compact!("ship:{status}")),
            RuleChoice::Lifecycle if status == "paid" => Some("ship".into()),
            _ => None,
        }
    }

    /// Between them, these give each kind of rekey: coarser, finer, to and from sync, and to none.
    fn successors(self) -> [RuleChoice; 2] {
        match self {
            RuleChoice::None => [RuleChoice::Coarse, RuleChoice::Sync],
            RuleChoice::Coarse => [RuleChoice::Fine, RuleChoice::Lifecycle],
            RuleChoice::Fine => [RuleChoice::Coarse, RuleChoice::None],
            RuleChoice::Sync => [RuleChoice::None, RuleChoice::Fine],
            RuleChoice::Lifecycle => [RuleChoice::None, RuleChoice::Coarse],
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Offer(usize),
    /// Evidence shows that the target accepted this change straight from the provider.
    Answer(usize),
    /// The head of the queue is claimed, and stays in flight.
    Claim,
    /// What is in flight gets this result. With nothing in flight, the head of the queue is claimed first.
    Attempt(Outcome),
    Crash,
    Resolve(usize, Resolution),
    Resend(usize),
    /// `listen` tries an unknown result again, as the provider would have.
    Retry(usize),
    Rekey(RuleChoice),
    Prune,
}

/// What is really so of one change.
#[derive(Clone, Debug, Default)]
pub struct Truth {
    pub offered: bool,
    pub answered: bool,
    /// The keys of its attempts that the target may have acted on.
    pub went_under: Vec<Text>,
    /// Its keys under earlier rules.
    pub former_keys: Vec<Text>,
    /// Those of `former_keys` that it used up without an attempt, since the target already had it.
    pub stood_for: Vec<Text>,
    /// The target may have it, and no person has found otherwise.
    pub had: bool,
    /// A person has released it, and that is not used up.
    pub released: bool,
    pub retrying: bool,
    pub found_absent: bool,
    pub abandoned: bool,
    /// The rules under which its body was erased.
    pub pruned: Option<RuleChoice>,
}

#[derive(Clone)]
pub struct World {
    pub scene: Scene,
    pub rules: RuleChoice,
    pub truth: [Truth; 3],
    pub facts: Vec<Fact>,
    /// The change in flight, and its key.
    pub in_flight: Option<(usize, Text)>,
    pub past: Vec<Action>,
}

/// Each change's standing as the sending engine has it after an attempt, where it does not decide the group again.
pub struct Shortcut {
    pub standings: [Option<Standing>; 3],
}

fn delivery(change: usize) -> DeliveryId {
    DeliveryId { row: change as i64 + 1, element: 0 }
}

pub fn change_of(operation: &Operation) -> usize {
    operation.delivery.row as usize - 1
}

impl World {
    pub fn new(scene: Scene, rules: RuleChoice, known: &[usize]) -> World {
        let mut world =
            World { scene, rules, truth: Default::default(), facts: Vec::new(), in_flight: None, past: Vec::new() };
        known.iter().for_each(|change| world.offer(*change));
        world
    }

    /// The changes that the ledger knows of, oldest first.
    pub fn known(&self) -> impl Iterator<Item = usize> {
        (0..3).filter(|change| self.truth[*change].offered || self.truth[*change].answered)
    }

    pub fn group(&self) -> Group {
        let known: Vec<usize> = self.known().collect();
        let changes: Vec<GroupChange> = known.iter().map(|change| self.change(*change)).collect();
        let mut group = Group { histories: std::iter::once(0..changes.len()).collect(), changes, ..Group::default() };
        if self.scene.has_look_alikes && known[0] == 0 && known.last() == Some(&2) {
            group.look_alikes.push(LookAlikes::new(Doubt::Return, [0, known.len() - 1]));
        }
        group
    }

    fn change(&self, change: usize) -> GroupChange {
        let (truth, status) = (&self.truth[change], self.scene.statuses[change]);
        let is_unreadable = truth.pruned.is_some_and(|rules| rules != self.rules);
        let keying = match self.rules.key(status) {
            _ if self.rules == RuleChoice::Sync => Keying::Sync("topic".into()),
            _ if is_unreadable && matches!(self.rules, RuleChoice::Fine | RuleChoice::Lifecycle) => Keying::Unknown,
            Some(text) => Keying::Key { text, shared: false },
            None => Keying::Own,
        };
        let carrier = ChangeCopy {
            id: delivery(change),
            flaw: truth.pruned.map(|_| Box::new(Reason::NoBody.into())),
            answer: if truth.answered {
                Some(Box::new(Receipt::new(Certainty::Accepted, Reason::CapturedAnswer, None)))
            } else {
                None
            },
            elsewhere: None,
        };
        GroupChange {
            copies: [carrier].into(),
            position: Position { written: change as i64, ..Position::default() },
            content: u64::from(status == "paid"),
            carries_state: self.scene.carries_state,
            genuine: true,
            default_key: ["first", "second", "third"][change].into(),
            status: if self.rules == RuleChoice::Lifecycle && !is_unreadable { Some(status.into()) } else { None },
            keying,
            former_keys: truth.former_keys.clone().into(),
            ..GroupChange::default()
        }
    }

    /// Everything that can happen next.
    pub fn actions(&self, decided: &Decided) -> Vec<Action> {
        let mut actions = Vec::new();
        for (change, truth) in self.truth.iter().enumerate() {
            if !truth.offered {
                actions.push(Action::Offer(change));
            }
            // A captured answer predates every attempt and resolution, even if it is read after them.
            if !truth.answered && !truth.had {
                actions.push(Action::Answer(change));
            }
        }
        if self.in_flight.is_some() || decided.head().is_some() {
            let outcomes = [Outcome::Accepted, Outcome::Uncertain, Outcome::Retryable, Outcome::Terminal];
            actions.extend(outcomes.map(Action::Attempt));
            actions.push(if self.in_flight.is_some() { Action::Crash } else { Action::Claim });
        }
        let is_stopped = |operation: &&Operation| {
            !operation.standing.queued
                && matches!(operation.state(), State::Uncertain | State::Held | State::TerminalFailed)
        };
        for change in decided.conclusions.operations.iter().filter(is_stopped).map(change_of) {
            let findings = [Resolution::Done, Resolution::Absent, Resolution::Abandoned];
            actions.extend(findings.map(|finding| Action::Resolve(change, finding)));
            actions.push(Action::Resend(change));
            let has_just_failed = matches!(self.past.last(), Some(Action::Attempt(Outcome::Uncertain) | Action::Crash));
            if has_just_failed && !self.truth[change].went_under.is_empty() {
                actions.push(Action::Retry(change));
            }
        }
        if !matches!(self.past.last(), None | Some(Action::Rekey(_))) {
            actions.extend(self.rules.successors().map(Action::Rekey));
        }
        if self.prunable(decided).next().is_some() {
            actions.push(Action::Prune);
        }
        actions
    }

    fn prunable(&self, decided: &Decided) -> impl Iterator<Item = usize> {
        let done = decided.conclusions.operations.iter().filter(|operation| operation.state().is_done());
        done.map(change_of).filter(|change| self.truth[*change].pruned.is_none())
    }

    pub fn after(&self, action: Action, decided: &Decided) -> (World, Option<Shortcut>) {
        let mut world = self.clone();
        world.past.push(action);
        match action {
            Action::Offer(change) => world.offer(change),
            Action::Answer(change) => (world.truth[change].answered, world.truth[change].had) = (true, true),
            Action::Claim => world.claim(decided),
            Action::Attempt(outcome) => {
                let shortcut = world.attempt(outcome, decided);
                return (world, shortcut);
            }
            Action::Crash => world.finish(FactKind::RunDied, true),
            Action::Resolve(change, finding) => world.resolve(change, finding),
            Action::Resend(change) => {
                let standing = &decided.operation(change).expect("it was listed").standing;
                let may_turn_back = standing.reason == Some(Reason::OlderSnapshot);
                let lost = standing.taken >= Some(Certainty::Accepted);
                world
                    .record(change, FactKind::Release(Release { run: Some(RUN), lost, may_turn_back, deduped: false }));
                (world.truth[change].released, world.truth[change].retrying) = (true, false);
            }
            Action::Retry(change) => {
                world.record(change, FactKind::Release(Release::RETRY));
                (world.truth[change].released, world.truth[change].retrying) = (false, true);
            }
            Action::Rekey(rules) => world.rekey(rules),
            Action::Prune => self.prunable(decided).for_each(|change| world.truth[change].pruned = Some(self.rules)),
        }
        (world, None)
    }

    fn record(&mut self, change: usize, kind: FactKind) {
        let id = FactId(self.facts.len() as i64 + 1);
        self.facts.push(Fact { id, delivery: delivery(change), at: Time::default(), kind, note: None });
    }

    fn offer(&mut self, change: usize) {
        self.truth[change].offered = true;
        self.record(change, FactKind::Offer(Offer::Replayed));
    }

    fn rekey(&mut self, rules: RuleChoice) {
        for change in self.known().collect::<Vec<_>>() {
            let (truth, key) = (&mut self.truth[change], self.rules.key(self.scene.statuses[change]));
            if truth.had && truth.went_under.is_empty() {
                truth.stood_for.extend(key.clone());
            }
            truth.former_keys.extend(key);
        }
        self.rules = rules;
    }

    fn claim(&mut self, decided: &Decided) {
        let head = decided.head().expect("something is waiting");
        let change = change_of(head);
        self.record(change, FactKind::Attempt(head.key.clone(), RUN));
        (self.truth[change].released, self.truth[change].retrying) = (false, false);
        self.in_flight = Some((change, head.key.text.clone()));
    }

    fn attempt(&mut self, outcome: Outcome, decided: &Decided) -> Option<Shortcut> {
        let (known, was_awaited) = (self.facts.len(), self.in_flight.is_some());
        if !was_awaited {
            self.claim(decided);
        }
        let (change, _) = self.in_flight.clone().expect("it was claimed");
        self.finish(FactKind::Result(outcome, None), outcome.certainty().is_some());

        let mut standings =
            [0, 1, 2].map(|change| decided.operation(change).map(|operation| operation.standing.clone()));
        let own = standings[change].as_mut().expect("it was an operation");
        let was_released = own.release.is_some();
        self.facts[known..].iter().for_each(|fact| own.apply(fact));
        if own.state.is_done() || !(was_awaited || was_released) { Some(Shortcut { standings }) } else { None }
    }

    fn finish(&mut self, result: FactKind, may_be_taken: bool) {
        let (change, key) = self.in_flight.take().expect("something is in flight");
        self.record(change, result);
        if may_be_taken {
            self.truth[change].had = true;
            self.truth[change].found_absent = false;
            self.truth[change].went_under.push(key);
        }
    }

    fn resolve(&mut self, change: usize, finding: Resolution) {
        let truth = &mut self.truth[change];
        (truth.released, truth.retrying) = (false, false);
        match finding {
            Resolution::Done => truth.had = true,
            Resolution::Abandoned => truth.abandoned = true,
            Resolution::Absent => {
                (truth.had, truth.found_absent) = (false, true);
                truth.went_under.clear();
                truth.stood_for.clear();
                if truth.answered {
                    self.record(change, FactKind::Overrule(Certainty::Accepted));
                }
            }
        }
        self.record(change, FactKind::Resolve(finding, None));
    }
}
