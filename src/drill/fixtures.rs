//! Picks from the captures the changes that the scenarios need.

use anyhow::Result;

use crate::delivery::Request;
use crate::identity::{Evidence, Filter, Fingerprint, Keyed, Rules, Sameness};
use crate::provider::Providers;
use crate::shelf::Bodies;

#[derive(Clone)]
pub struct Sample {
    pub fingerprint: Fingerprint,
    pub request: Request,
    /// It must have an effect: no rule declares keys, or one matches it.
    pub counts: bool,
}

pub struct Fixtures<'a> {
    pub providers: &'a Providers,
    pub rules: &'a Rules,
    pub one: Sample,
    /// Two changes to one resource that are two operations, older first.
    pub successive: Option<[Sample; 2]>,
    /// Two changes that share a declared key.
    pub twins: Option<[Sample; 2]>,
}

impl<'a> Fixtures<'a> {
    /// `None` if no change will do.
    pub fn choose(
        evidence: &Evidence,
        filter: &Filter,
        bodies: &mut dyn Bodies,
        providers: &'a Providers,
        rules: &'a Rules,
    ) -> Result<Option<Fixtures<'a>>> {
        let best = |change: usize| &evidence.deliveries[evidence.best(change)];
        let counts = |change: usize| {
            rules.operations.is_empty()
                || evidence.ruling(change).is_some_and(|ruling| matches!(ruling.keyed, Keyed::Key(_) | Keyed::Sync(_)))
        };
        let usable = |change: &usize| {
            best(*change).body.is_whole()
                && best(*change).provider.can_sign()
                && evidence.copies(*change).any(|d| filter.selects(d))
        };
        let mut sample = |change: usize| {
            let request = bodies.request(best(change).slot)?.unwrap_or_default();
            anyhow::Ok(Sample { fingerprint: best(change).clone(), request, counts: counts(change) })
        };

        let neighbours = evidence.histories.iter().flat_map(|history| {
            history.clone().flat_map(|older| (older + 1..history.end.min(older + 8)).map(move |newer| [older, newer]))
        });
        let distinct = |[older, newer]: &[usize; 2]| {
            let other_key = evidence.declared_key(*newer).is_none()
                || evidence.declared_key(*older) != evidence.declared_key(*newer);
            let statuses =
                [older, newer].map(|change| evidence.ruling(*change).and_then(|ruling| ruling.status.as_deref()));
            let allowed = rules
                .lifecycle
                .as_ref()
                .zip(statuses[0].zip(statuses[1]))
                .is_none_or(|(lifecycle, (from, to))| lifecycle.allows(from, to));
            usable(older)
                && usable(newer)
                && counts(*newer)
                && other_key
                && allowed
                && best(*older).content != best(*newer).content
        };
        // Best of all are two that both count, on one topic, at different times.
        let successive = neighbours.filter(distinct).take(1000).min_by_key(|[older, newer]| {
            (!counts(*older), best(*older).topic != best(*newer).topic, best(*older).modified == best(*newer).modified)
        });
        let named = |change: &usize| matches!(best(*change).sameness, Sameness::Event(_) | Sameness::Snapshot);
        let candidates = successive
            .into_iter()
            .flatten()
            .chain(0..evidence.changes.len())
            .filter(|change| usable(change) && counts(*change));
        let Some(one) = candidates.min_by_key(|change| !named(change)) else { return Ok(None) };
        let shared = evidence
            .operations(true)
            .into_iter()
            .find(|operation| operation.changes.len() > 1 && operation.changes[..2].iter().all(usable));
        let twins = shared.map(|operation| [operation.changes[0], operation.changes[1]]);
        let mut pair = |pair: Option<[usize; 2]>| pair.map(|[a, b]| anyhow::Ok([sample(a)?, sample(b)?])).transpose();
        Ok(Some(Fixtures { providers, rules, successive: pair(successive)?, twins: pair(twins)?, one: sample(one)? }))
    }
}
