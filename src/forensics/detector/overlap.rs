//! Two copies of a change were in flight at one receiver together.

use itertools::Itertools;

use super::shared::{Pair, both, cite, grouped, route};
use crate::delivery::Failure;
use crate::forensics::{Case, Confidence, Finding, FindingKind};
use crate::identity::Fingerprint;
use crate::text::count;
use crate::time::Time;

/// The period in which a request was surely in flight, however its time was rounded.
#[derive(Clone, Copy)]
struct SurePeriod<'a> {
    delivery: &'a Fingerprint,
    start: Time,
    end: Time,
}

fn surely_in_flight(d: &Fingerprint) -> Option<SurePeriod<'_>> {
    if d.answer.failure == Some(Failure::Unreachable) {
        return None;
    }
    let (earliest, latest) = d.arrival?.start(&d.answer);
    Some(SurePeriod { delivery: d, start: latest, end: earliest.plus(d.answer.duration.unwrap_or_default()) })
}

pub fn detect(case: &Case) -> Vec<Finding> {
    let mut pairs: Vec<Pair> = Vec::new();
    for change in case.changes().filter(|change| case.evidence.changes[*change].deliveries.len() > 1) {
        let periods = case.evidence.copies(change).filter_map(surely_in_flight);
        let mut last_to_end: Option<SurePeriod> = None;
        for period in periods.sorted_by_key(|period| (&period.delivery.receiver, period.start, period.delivery.n)) {
            let d = period.delivery;
            let earlier = last_to_end.filter(|earlier| earlier.delivery.receiver == d.receiver);
            let rounding = d.arrival.map(|arrival| arrival.resolution.step()).unwrap_or_default();
            if let Some(earlier) = earlier
                && period.start < earlier.end
                && (earlier.start <= period.start.minus(rounding) || earlier.start < period.end)
                && earlier.delivery.n != d.n
            {
                pairs.push((earlier.delivery, d));
            }
            if earlier.is_none_or(|earlier| period.end > earlier.end) {
                last_to_end = Some(period);
            }
        }
    }
    pairs.sort_by_key(|(earlier, _)| earlier.n);
    let finding = |(_, pairs): (_, Vec<Pair>)| {
        let later = pairs[0].1;
        Finding::new(FindingKind::Overlap, Confidence::Proven, both(&pairs))
            .says(format!(
                "A copy of a change reached {} while it was still handling another, {}, first {}.",
                later.receiver,
                count(pairs.len(), "time"),
                cite(pairs[0])
            ))
            .says("A receiver that checks for a repeat and then acts lets both through.")
            .names_affected(later)
            .next("claim each operation with a unique constraint before acting; `hooksleuth drill` tests that.")
    };
    grouped(pairs.into_iter(), |(_, later)| route(later)).map(finding).collect()
}
