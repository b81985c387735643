//! Picks from the evidence the changes to drill with: every topic, and within a topic as many kinds as there are.

use std::cmp::Reverse;

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;

use super::fixtures::{Fixture, Fixtures, LeftOut};
use super::mint::MintedChange;
use super::rig::{DrillOptions, RequestKind};
use crate::identity::{Evidence, Filter, Fingerprint, Rules};
use crate::provider::Providers;
use crate::spool::Bodies;

/// A capture may hold thousands of changes that differ in nothing that a receiver looks at.
const PER_TOPIC: usize = 8;
const LOOKED_AT_PER_TOPIC: usize = 500;

impl<'a> Fixtures<'a> {
    pub fn choose(
        evidence: &Evidence,
        filter: &Filter,
        bodies: &mut dyn Bodies,
        providers: &'a Providers,
        rules: &'a Rules,
        options: &DrillOptions,
    ) -> Result<Fixtures<'a>> {
        let mut fixtures = Fixtures { providers, rules, all: Vec::new(), left_out: Vec::new() };
        // The longest histories come first, since several scenarios need two changes to one resource.
        let histories = evidence.histories.iter().sorted_by_key(|history| Reverse(history.len()));
        let twins = evidence.declared_operations().into_iter().find(|operation| operation.changes.len() > 1);
        let changes = twins.iter().flat_map(|twins| twins.changes[..2].to_vec()).chain(histories.cloned().flatten());
        let selected = changes.unique().filter(|change| evidence.copies(*change).any(|d| filter.selects(d)));
        // Payloads written by hand often share a placeholder for an id, and are still different changes.
        let deliveries = selected.flat_map(|change| {
            let best = &evidence.deliveries[evidence.best(change)];
            let others = evidence.copies(change).filter(|d| d.body.is_whole());
            [best].into_iter().chain(others).unique_by(|d| d.content)
        });
        let topics: HashMap<_, Vec<_>> =
            deliveries.into_group_map_by(|d| (&d.provider.name, &d.topic)).into_iter().collect();
        for (_, of_topic) in topics.into_iter().sorted_by_key(|(topic, _)| *topic) {
            fixtures.add_topic(&of_topic, bodies, options)?;
        }
        fixtures.all.sort_by_key(Fixture::id);
        Ok(fixtures)
    }

    fn add_topic(
        &mut self,
        deliveries: &[&Fingerprint],
        bodies: &mut dyn Bodies,
        options: &DrillOptions,
    ) -> Result<()> {
        let (whole, bodiless): (Vec<&Fingerprint>, Vec<_>) = deliveries.iter().partition(|d| d.body.is_whole());
        let mut reasons = vec!["the evidence does not hold the whole body".to_owned(); bodiless.len()];
        let mut usable = Vec::new();
        for d in whole.iter().take(LOOKED_AT_PER_TOPIC) {
            let fixture = Fixture::new((*d).clone(), bodies.request(d.slot)?.unwrap_or_default());
            match options.sign(&MintedChange::as_captured(&fixture), RequestKind::First) {
                Ok(_) => usable.push(fixture),
                Err(why) => reasons.push(why.to_string()),
            }
        }
        let mut alike = HashMap::<u64, usize>::default();
        let ranked = usable.into_iter().map(|fixture| {
            let earlier = alike.entry(fixture.statuses).or_default();
            *earlier += 1;
            (*earlier, fixture)
        });
        let ranked = ranked.sorted_by_key(|(rank, _)| *rank).map(|(_, fixture)| fixture).collect_vec();
        let surplus = ranked.len().saturating_sub(PER_TOPIC) + whole.len().saturating_sub(LOOKED_AT_PER_TOPIC);
        if !ranked.is_empty() && surplus > 0 {
            let why = format!("{PER_TOPIC} of a topic are taken, as different as can be");
            reasons.extend(vec![why; surplus]);
        }
        self.all.extend(ranked.into_iter().take(PER_TOPIC));
        for (changes, why) in reasons.into_iter().sorted().dedup_with_count() {
            self.left_out.push(LeftOut { topic: deliveries[0].topic.as_deref().map(Into::into), changes, why });
        }
        Ok(())
    }
}
