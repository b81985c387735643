//! A pull holds changes that nothing shows a receiver to have had.

use itertools::Itertools;

use super::recovery::with_replay;
use super::shared::{grouped, numbers, route};
use crate::forensics::resources::by_kind;
use crate::forensics::{Case, Confidence, Finding, FindingKind};
use crate::identity::{Fingerprint, Reported, StateDoubt};
use crate::text::{capitalise, count};

pub fn detect(case: &Case) -> Vec<Finding> {
    let mut missing = Vec::new();
    for change in case.changes() {
        let copies = || case.evidence.copies(change);
        let is_open = |d: &&Fingerprint| match d.reported() {
            Some(reported) => reported != Reported::Delivered && d.receiver.is_known(),
            None => d.is_state() && d.state_doubt() != Some(StateDoubt::EarlierTopic),
        };
        // If a request for it is on record, the `lost` detector judges that.
        let is_accounted_for = |d: &Fingerprint| {
            let mut there = copies().filter(|other| other.receiver.may_be(&d.receiver) || !d.receiver.is_known());
            there.any(|other| !other.is_listed() || other.reported() == Some(Reported::Delivered))
        };
        let open = copies().filter(is_open).filter(|d| case.filter.selects(d) && !is_accounted_for(d));
        missing.extend(open.unique_by(|d| &d.receiver));
    }
    let findings = grouped(missing.into_iter(), |d| (route(d), d.reported() != Some(Reported::Undelivered)));
    findings.map(|(_, missing)| finding(case, &missing)).collect()
}

fn finding<'a>(case: &Case<'a>, missing: &[&'a Fingerprint]) -> Finding {
    let first = missing[0];
    let (name, receiver, events) = (first.provider.title(), &first.receiver, count(missing.len(), "event"));
    let (cited, numbers) = (missing.iter().copied(), numbers(missing.iter().copied()));
    match first.reported() {
        Some(Reported::Undelivered) => {
            let finding = Finding::new(FindingKind::Lost, Confidence::Likely, cited)
                .says(format!("{name} lists {events} that {receiver} has not acknowledged ({numbers})."))
                .names_affected(first);
            if !missing.iter().any(|d| case.has_body(d)) {
                return finding
                    .next("see whether the receiver has them. Their payloads are gone, so none can be sent.");
            }
            if !missing.iter().all(|d| d.signature.verdict.is_genuine()) {
                return finding.next("pull again: these records are unverified, so a replay would not sign them.");
            }
            with_replay(case, finding.says("To send them, a replay needs the endpoint's --secret."), missing)
        }
        Some(_) => Finding::new(FindingKind::Lost, Confidence::Unknown, cited)
            .says(format!("Of {events}, {name} cannot say whether {receiver} has had them ({numbers})."))
            .says(format!("{}.", capitalise(&missing.iter().filter_map(|d| d.why_unsure()).unique().join("; or "))))
            .next("add the receiver's log, with each request's body or event id."),
        None => {
            let place = if receiver.is_known() { format!(" at {receiver}") } else { String::new() };
            let finding = Finding::new(FindingKind::Lost, Confidence::Unknown, cited)
                .says(format!("{name} has the current state of what changed: {}.", by_kind(missing.iter().copied())))
                .says(format!("Nothing here shows these states arriving{place}."));
            if missing.iter().all(|d| d.signature.verdict.is_genuine()) {
                return with_replay(case, finding, missing);
            }
            finding.next("add a log of that time that has the bodies, or compare them with what the receiver has.")
        }
    }
}
