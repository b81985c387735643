//! A receiver of live events got test events.

use foldhash::HashSet;

use super::shared::{grouped, numbers, opening, route, when};
use crate::forensics::{Case, Confidence, Finding, FindingKind};
use crate::identity::Fingerprint;
use crate::text::count;

pub fn detect(case: &Case) -> Vec<Finding> {
    let arrived = |(at, d): &(usize, &Fingerprint)| !d.is_listed() && case.evidence.change_of(*at).is_some();
    let is_by_design = |d: &Fingerprint| d.provider.sending.sources_test_on_live && d.source.is_some();
    let mut tests =
        case.deliveries().filter(|(_, d)| d.test && !is_by_design(d)).filter(arrived).map(|(_, d)| d).peekable();
    if tests.peek().is_none() {
        return Vec::new();
    }
    let live =
        case.evidence.deliveries.iter().enumerate().filter(|(_, d)| !d.test && d.body.is_whole()).filter(arrived);
    let live: HashSet<_> = live.map(|(_, d)| route(d)).collect();
    let finding = |(_, tests): (_, Vec<&Fingerprint>)| {
        let first = tests[0];
        let accepted = tests.iter().filter(|d| d.answer.acknowledged()).count();
        Finding::new(
            FindingKind::WrongEnvironment,
            Confidence::proven_if(first.receiver.is_known()),
            tests.iter().copied(),
        )
        .says(format!(
            "{} gets live {} events, and also got {}, first {}.",
            opening(&first.receiver),
            first.provider.title(),
            count(tests.len(), "test event"),
            when(first, numbers(tests.iter().copied()))
        ))
        .says_if(
            accepted > 0,
            format!("It acknowledged {accepted} of them, and may have acted on a payment that never was."),
        )
        .names_affected(first)
        .next("point the test endpoint elsewhere, often a staging clone's, and make the receiver refuse test events.")
    };
    grouped(tests.filter(|d| live.contains(&route(d))), |d| route(d)).map(finding).collect()
}
