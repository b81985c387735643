//! What rules make of a delivery whose body is gone, from its fingerprint and what earlier rules made of it.

use super::key::{self, look_up};
use super::rules::{Mode, Rule};
use super::{Fingerprint, Keyed, Rules, Ruling};
use crate::delivery::Text;

/// What other rules made of a delivery while it had its body.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    /// `None` where the ledger kept only the results of the rules. They are then assumed to be the rules that are given
    /// now.
    pub rules: Option<&'a Rules>,
    pub ruling: &'a Ruling,
}

impl Earlier<'_> {
    /// Whether the condition of `rule` held for the delivery. `None` if the earlier ruling does not show that.
    fn holds(&self, rule: &Rule) -> Option<bool> {
        let Some(rules) = self.rules else {
            return match (&self.ruling.keyed, rule.mode) {
                (Keyed::Key(key), Mode::Once) => Some(rule.key.as_ref()?.fits(key)),
                (Keyed::Sync(_), mode) => Some(mode == Mode::Sync),
                (Keyed::Key(_) | Keyed::Unmatched, _) => Some(false),
                (Keyed::Missing(_) | Keyed::Unknown, _) => None,
            };
        };
        let same = rules.operations.iter().position(|earlier| earlier.when.is_same(&rule.when))? as u32;
        // Rules are tried in order, so those before the one that matched did not hold.
        match (self.ruling.rule, &self.ruling.keyed) {
            (Some(matched), _) if same <= matched => Some(same == matched),
            (None, Keyed::Unmatched) => Some(false),
            _ => None,
        }
    }

    /// The key that `rule` would have given, from the values in the earlier key.
    fn key(&self, rule: &Rule, d: &Fingerprint) -> Option<Text> {
        let (Keyed::Key(key) | Keyed::Sync(key)) = &self.ruling.keyed else { return None };
        let template = rule.key.as_ref()?;
        let old = match self.rules {
            Some(rules) => rules.operations.get(self.ruling.rule? as usize)?.key.as_ref()?,
            None => template,
        };
        template.render_from_key(d, old, key)
    }
}

impl Rules {
    /// Judges a delivery whose body is gone. What the rules would read in the body is taken from earlier rulings, so
    /// that renaming a key, or adding a rule for another topic, does not make its key unknown.
    pub fn judge_pruned(&self, d: &Fingerprint, earlier: &[Earlier]) -> Ruling {
        let (keyed, rule) = self.key_pruned(d, earlier).unwrap_or((Keyed::Unknown, None));
        let status = self.lifecycle.as_ref().and_then(|lifecycle| {
            if lifecycle.locations().all(key::is_in_fingerprint) {
                return lifecycle.status(|location| look_up(d, None, location));
            }
            let reads_alike = |rules: &Rules| rules.lifecycle.as_ref().is_some_and(|old| old.reads_like(lifecycle));
            earlier.iter().find(|earlier| earlier.rules.is_none_or(reads_alike))?.ruling.status.clone()
        });
        Ruling { keyed, rule, status }
    }

    /// The key, and the index of the rule that gives it. `None` if only the body could tell.
    fn key_pruned(&self, d: &Fingerprint, earlier: &[Earlier]) -> Option<(Keyed, Option<u32>)> {
        for (rule, number) in self.operations.iter().zip(0..) {
            let known = rule.when.only(key::is_in_fingerprint);
            let holds = known.holds(|location| look_up(d, None, location))
                && (known == rule.when || earlier.iter().find_map(|earlier| earlier.holds(rule))?);
            if !holds {
                continue;
            }
            let keyed = match &rule.key {
                Some(template) if template.needs_request() => {
                    rule.mode.keyed(earlier.iter().find_map(|earlier| earlier.key(rule, d))?)
                }
                _ => rule.apply(d, None),
            };
            return Some((keyed, Some(number)));
        }
        // No rule matches now. If rules that the ledger did not keep gave the delivery a key, they differed from these,
        // and the key is treated as unknown.
        let had_key = |earlier: &Earlier| earlier.rules.is_none() && matches!(earlier.ruling.keyed, Keyed::Key(_));
        if earlier.iter().any(had_key) { None } else { Some((Keyed::Unmatched, None)) }
    }
}
