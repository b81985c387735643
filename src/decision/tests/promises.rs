//! What must be true of the conclusions in every state, judged by what really happened.

use super::world::{RuleChoice, Shortcut, World, change_of};
use crate::decision::*;

/// What the decision makes of one state of the world.
pub struct Decided {
    pub conclusions: Conclusions,
}

macro_rules! promise {
    ($holds:expr, $world:expr, $($broken:tt)*) => {
        assert!($holds, "{}\n{:?}, ending with {:?}, after {:?}\n{:?}",
            format!($($broken)*), $world.scene, $world.rules, $world.past, $world.truth)
    };
}

fn conclude(world: &World, group: &Group, facts: impl Iterator<Item = Fact>) -> Conclusions {
    let mut all = Facts::default();
    facts.for_each(|fact| all.add(fact));
    decide(TargetId(1), group, &all, world.rules.lifecycle())
}

impl Decided {
    pub fn of(world: &World) -> Decided {
        Decided { conclusions: conclude(world, &world.group(), world.facts.iter().cloned()) }
    }

    pub fn head(&self) -> Option<&Operation> {
        self.conclusions.operations.iter().find(|operation| operation.standing.is_waiting())
    }

    pub fn operation(&self, change: usize) -> Option<&Operation> {
        self.conclusions.operations.iter().find(|operation| change_of(operation) == change)
    }

    pub fn check(&self, world: &World, shortcut: Option<Shortcut>) {
        for operation in self.conclusions.operations.iter().filter(|operation| operation.standing.is_waiting()) {
            self.nothing_is_done_twice(world, operation);
            self.nothing_is_turned_back(world, operation);
        }
        for (change, stands_for) in world.known().zip(&self.conclusions.stands_for) {
            if world.truth[change].offered {
                self.nothing_is_dropped(world, change, *stands_for);
            }
        }
        if let Some(shortcut) = shortcut {
            self.the_senders_shortcut_is_exact(world, &shortcut);
        }
        if matches!(world.past.last(), Some(super::world::Action::Offer(_))) {
            self.the_order_of_offers_changes_nothing(world);
        }
    }

    /// Whether the target may have had `change`, or will get it before the change `before`.
    fn is_had_before(&self, world: &World, change: usize, before: usize) -> bool {
        let is_ahead = change < before && self.operation(change).is_some_and(|other| other.standing.is_waiting());
        is_ahead || is_had(world, change)
    }

    fn nothing_is_done_twice(&self, world: &World, operation: &Operation) {
        let change = change_of(operation);
        let truth = &world.truth[change];
        promise!(!truth.abandoned, world, "{change} goes although it was abandoned");
        if truth.released {
            return;
        }
        if truth.retrying {
            let is_repeat = truth.went_under.contains(&operation.key.text);
            return promise!(
                is_repeat && key(world, change).is_none(),
                world,
                "{change} is retried, and may be done twice"
            );
        }
        promise!(!truth.had, world, "{change} goes again");
        for other in world.known().filter(|other| *other != change) {
            let has_its_key = key(world, change).is_some() && key(world, change) == key(world, other);
            let used_its_key = world.truth[other].went_under.contains(&operation.key.text);
            promise!(!used_its_key, world, "{change} goes under the key that {other} went under");
            let stood_for_its_key = world.truth[other].stood_for.contains(&operation.key.text);
            promise!(!stood_for_its_key || truth.found_absent, world, "{change} goes under a key that {other} used up");
            let is_settled = truth.found_absent && world.truth[other].pruned.is_some();
            let is_had = self.is_had_before(world, other, change);
            promise!(!(has_its_key && is_had) || is_settled, world, "{change} has the key of {other}, and goes too");
            let keys_decide = key(world, change).is_some() && key(world, other).is_some();
            let may_be_one = world.scene.has_look_alikes && change + other == 2 && !keys_decide;
            let is_over = is_had || world.truth[other].abandoned || (other == 0 && self::is_had(world, 1));
            promise!(!(may_be_one && is_over) || truth.found_absent, world, "{change} may be {other}, and goes too");
        }
    }

    fn nothing_is_turned_back(&self, world: &World, operation: &Operation) {
        let change = change_of(operation);
        if world.truth[change].released || !(world.scene.carries_state || world.rules == RuleChoice::Sync) {
            return;
        }
        for newer in world.known().filter(|newer| *newer > change && is_had(world, *newer)) {
            let follows = self.operation(newer).is_some_and(|newer| newer.standing.is_waiting());
            promise!(follows && !world.truth[newer].retrying, world, "{change} goes over {newer}");
        }
    }

    fn nothing_is_dropped(&self, world: &World, change: usize, stands_for: StandsFor) {
        let operation = match stands_for {
            StandsFor::Nothing => return promise!(false, world, "nothing stands for {change}"),
            StandsFor::Own(operation) => &self.conclusions.operations[operation],
            StandsFor::Folded(operation) => {
                let sender = change_of(&self.conclusions.operations[operation]);
                let is_shared = key(world, change)
                    .is_some_and(|own| key(world, sender) == Some(own.clone()) || went_under(world, sender, &own));
                return promise!(is_shared, world, "{change} is folded into {sender}, which has another key");
            }
        };
        let others = || world.known().filter(|other| *other != change);
        let shares_key = |other: usize| key(world, change).is_some() && key(world, change) == key(world, other);
        let is_earned = match (operation.state(), operation.standing.reason) {
            (State::Received | State::RetryableFailed, _) => operation.standing.is_waiting(),
            (State::Processing, _) => world.in_flight.as_ref().is_some_and(|(flying, _)| *flying == change),
            (State::Accepted | State::Succeeded | State::Uncertain, _) => {
                is_had(world, change) || others().any(|other| shares_key(other) && is_had(world, other))
            }
            (State::TerminalFailed, _) => operation.standing.attempts > 0,
            // A hold lasts no longer than its cause.
            (State::Held, Some(Reason::OlderSnapshot)) => others().any(|other| other > change && is_had(world, other)),
            (State::Held, Some(Reason::Overtaken)) => others().any(|other| other < change && is_had(world, other)),
            (State::Held, Some(Reason::Pruned)) => others().any(|other| world.truth[other].pruned.is_some()),
            (State::Held, Some(Reason::NoBody)) => world.truth[change].pruned.is_some(),
            (State::Held, Some(Reason::Undecided)) => {
                let (other, is_later) = (2 - change, change == 2);
                let is_ahead = is_later && (world.truth[other].offered || world.truth[1].offered);
                let is_over = is_had(world, other) || world.truth[other].abandoned;
                let had_its_key = |other: usize| world.truth[other].former_keys.contains(&operation.key.text);
                (world.scene.has_look_alikes && change != 1 && (is_ahead || is_over))
                    || others().any(|other| is_had(world, other) && had_its_key(other))
            }
            (State::Ignored, Some(Reason::Abandoned)) => world.truth[change].abandoned,
            (State::Ignored, Some(Reason::Superseded)) => {
                let replaces = |newer| is_had(world, newer) || self.is_under_way(newer);
                world.rules == RuleChoice::Sync && others().any(|other| other > change && replaces(other))
            }
            (State::Ignored, Some(Reason::Lifecycle)) => {
                let is_past = |other| world.scene.statuses[other] == "paid" && (other < change || is_had(world, other));
                world.rules == RuleChoice::Lifecycle && world.scene.statuses[change] == "open" && others().any(is_past)
            }
            _ => false,
        };
        promise!(is_earned, world, "{change} has no cause to be {:?}", operation.standing);
    }

    /// Whether the change has an operation that is neither held nor ignored.
    fn is_under_way(&self, change: usize) -> bool {
        self.operation(change).is_some_and(|operation| !matches!(operation.state(), State::Held | State::Ignored))
    }

    fn the_senders_shortcut_is_exact(&self, world: &World, shortcut: &Shortcut) {
        for (change, cached) in shortcut.standings.iter().enumerate() {
            let fresh = self.operation(change).map(|operation| &operation.standing);
            // A held operation may be held for another reason by now, so its reason is not compared.
            let place = |standing: &Standing| {
                (standing.state, standing.queued, if standing.state == State::Held { None } else { standing.reason })
            };
            let is_equal = fresh.map(place) == cached.as_ref().map(place);
            promise!(is_equal, world, "the sender has {change} as {cached:?}, and the facts say {fresh:?}");
        }
    }

    fn the_order_of_offers_changes_nothing(&self, world: &World) {
        let (offers, rest): (Vec<_>, Vec<_>) =
            world.facts.iter().partition(|fact| matches!(fact.kind, FactKind::Offer(_)));
        let reordered = offers.into_iter().rev().chain(rest).zip(1..);
        let other =
            conclude(world, &world.group(), reordered.map(|(fact, id)| Fact { id: FactId(id), ..fact.clone() }));
        let view = |conclusions: &Conclusions| {
            let operations = conclusions.operations.iter().map(|found| (found.delivery, found.standing.clone()));
            (operations.collect::<Vec<_>>(), conclusions.stands_for.clone())
        };
        promise!(view(&other) == view(&self.conclusions), world, "with the offers first, it comes to {other:?}");
    }
}

fn is_had(world: &World, change: usize) -> bool {
    world.truth[change].had || world.in_flight.as_ref().is_some_and(|(flying, _)| *flying == change)
}

fn went_under(world: &World, change: usize, key: &str) -> bool {
    let is_flying = world.in_flight.as_ref().is_some_and(|(flying, text)| *flying == change && text == key);
    is_flying || world.truth[change].went_under.iter().any(|text| text == key)
}

/// The key that the rules give a change, even if its body was pruned.
fn key(world: &World, change: usize) -> Option<crate::delivery::Text> {
    world.rules.key(world.scene.statuses[change])
}
