//! Different changes came under one delivery id.

use foldhash::{HashMap, HashMapExt};

use super::shared::{Pair, both, grouped};
use crate::forensics::{Case, Confidence, Finding, FindingKind};
use crate::identity::{Sameness, quick_hash};
use crate::text::count;

pub fn detect(case: &Case) -> Vec<Finding> {
    let mut first = HashMap::<_, u32>::with_capacity(case.evidence.deliveries.len());
    let pairs = case.evidence.deliveries.iter().enumerate().filter_map(|(at, d)| {
        let change = case.evidence.change_of(at)?;
        let first = *first.entry(quick_hash((d.delivery.as_ref()?, &d.registration))).or_insert(at as u32) as usize;
        let other = case.evidence.change_of(first)?;
        let earlier = &case.evidence.deliveries[first];
        // Without bodies, different signatures under one secret still show different bodies.
        let differs = (d.sameness != Sameness::Opaque && earlier.sameness != Sameness::Opaque)
            || d.signature.digest.zip(earlier.signature.digest).is_some_and(|(a, b)| a != b);
        let is_another_change = other != change && earlier.n != d.n && differs;
        if is_another_change && earlier.sender() == d.sender() && case.is_selected(change) {
            Some((earlier, d))
        } else {
            None
        }
    });
    let finding = |(_, pairs): (_, Vec<Pair>)| {
        let (earlier, later) = pairs[0];
        Finding::new(FindingKind::SharedDeliveryId, Confidence::Proven, both(&pairs))
            .says(format!(
                "{} reused the delivery id of a different one, such as {} and {}.",
                count(pairs.len(), "delivery"),
                earlier.n,
                later.n
            ))
            .next("never dedupe on the delivery id: it would drop real changes.")
    };
    grouped(pairs, |(_, later)| later.provider.name.as_str()).map(finding).collect()
}
