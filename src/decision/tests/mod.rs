//! Every short sequence of things that can happen to one resource, with the promises checked after each.

mod promises;
mod world;

use promises::Decided;
use world::{RuleChoice, Scene, World};

const ACTIONS: usize = 4;

/// Returns how many states it checked.
fn explore(world: &World, decided: &Decided, depth: usize) -> usize {
    let mut checked = 1;
    if depth == ACTIONS {
        return checked;
    }
    for action in world.actions(decided) {
        let (next, shortcut) = world.after(action, decided);
        let decided = Decided::of(&next);
        decided.check(&next, shortcut);
        checked += explore(&next, &decided, depth + 1);
    }
    checked
}

fn explore_all(rules: RuleChoice) {
    let mut checked = 0;
    for scene in Scene::all() {
        // Starting from the middle change alone, both an older and a newer one can be added later.
        for known in [&[1][..], &[0, 1, 2]] {
            let world = World::new(scene, rules, known);
            let decided = Decided::of(&world);
            decided.check(&world, None);
            checked += explore(&world, &decided, 0);
        }
    }
    assert!(checked > 10_000, "only {checked} states");
}

#[test]
fn the_promises_hold_with_no_rules() {
    explore_all(RuleChoice::None);
}

#[test]
fn the_promises_hold_with_a_key_for_the_resource() {
    explore_all(RuleChoice::Coarse);
}

#[test]
fn the_promises_hold_with_a_key_for_each_status() {
    explore_all(RuleChoice::Fine);
}

#[test]
fn the_promises_hold_in_sync_mode() {
    explore_all(RuleChoice::Sync);
}

#[test]
fn the_promises_hold_with_a_lifecycle() {
    explore_all(RuleChoice::Lifecycle);
}
