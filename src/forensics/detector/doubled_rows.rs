//! A table of effects has several rows for a resource whose deliveries have no bodies to count operations by.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::shared::{grouped, was};
use crate::capture::Effect;
use crate::forensics::resources::{common_noun, every};
use crate::forensics::{Case, Confidence, Finding, FindingKind};
use crate::identity::{Fingerprint, MARGIN, Role, Sameness};
use crate::text::{count, list};

/// What the log shows around a resource's rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SeenCause {
    TwoWebhooks,
    SeveralDeliveries,
    Unseen,
}

/// Whether a delivery leaves open what the receiver was sent: it has no body, or it is a state that was pulled.
pub(super) fn is_blind(d: &Fingerprint) -> bool {
    d.is_opaque() || d.is_state() || (d.sameness == Sameness::Snapshot && !d.body.is_whole())
}

pub fn detect(case: &Case) -> Vec<Finding> {
    let Some(table) = case.effects else { return Vec::new() };
    let events = || case.evidence.deliveries.iter().filter(|d| d.role == Role::Event);
    if !events().any(is_blind) {
        return Vec::new();
    }
    let has_unnamed = case.deliveries().any(|(_, d)| d.is_opaque() && d.resource.is_none());
    let mut about = HashMap::<&str, Vec<&Fingerprint>>::default();
    for d in events() {
        if let Some(id) = &d.resource {
            about.entry(id).or_default().push(d);
        }
    }
    // Resources that have a body are left to the detector that counts operations.
    let seen = events().filter(|d| !is_blind(d));
    let seen: HashSet<_> =
        seen.flat_map(|d| d.resource.iter().chain(d.payment.as_ref().map(|paid| &paid.order))).collect();
    let began = events().filter_map(Fingerprint::at).min();
    let done = table.distinct().filter(|row| row.done == Some(true));
    let done = done.filter_map(|row| Some((row.resource.as_ref().filter(|id| !seen.contains(id))?, row)));
    // Rows with different keys are different operations.
    let doubled = grouped(done, |(id, row)| (*id, &row.key)).filter(|(_, rows)| rows.len() > 1);
    let doubled = doubled.filter_map(|((id, _), rows)| {
        let rows = rows.into_iter().map(|(_, row)| row).collect_vec();
        let own = about.get(id.as_str()).map_or(&[][..], Vec::as_slice);
        let is_recent = rows.iter().any(|row| row.at.is_none_or(|at| Some(at.plus(MARGIN)) >= began));
        let is_wanted = own.iter().any(|d| case.filter.selects(d)) || (own.is_empty() && has_unnamed && is_recent);
        if is_wanted { Some((id, rows, own)) } else { None }
    });
    let doubled = doubled.sorted_by(|a, b| natord::compare(a.0, b.0));
    let findings = grouped(doubled, |(_, rows, own)| cause(rows, own)).map(|(cause, doubled)| {
        let (id, rows, own) = &doubled[0];
        let noun = common_noun(own.iter().copied());
        let shared_noun = common_noun(doubled.iter().flat_map(|(.., own)| own.iter().copied()));
        let external = rows.iter().filter_map(|row| row.external_id.as_ref()).collect_vec();
        let external = if external.is_empty() { String::new() } else { format!(": {}", list(external)) };
        let (why, remedy) = match cause {
            SeenCause::TwoWebhooks => (
                "Two webhooks each sent it just before.",
                "pause one of the two webhooks, as the duplicate registration says, and undo the extra effects.",
            ),
            SeenCause::SeveralDeliveries => (
                "Each row follows a delivery of its own, so the receiver seems to act on every one.",
                "make the receiver dedupe on the operation's key, and undo the extra effects.",
            ),
            SeenCause::Unseen => {
                ("The log does not show which deliveries led to them.", "check each, and undo the extra effects.")
            }
        };
        let cited = doubled.iter().flat_map(|(.., own)| own.iter().copied()).filter(|d| !d.is_listed());
        let mut finding = Finding::new(FindingKind::DuplicateEffect, Confidence::Likely, cited);
        finding.resources = doubled.iter().map(|(id, ..)| (*id).clone()).dedup().collect();
        let number = finding.resources.len();
        let affected = format!(
            "{} {} acted on more than once: {}.",
            count(number, &shared_noun),
            was(number),
            every(&finding.resources)
        );
        finding
            .says(affected)
            .says(format!("For {noun} {id} there are {}{external}. {why}", count(rows.len(), "effect")))
            .says("Without bodies, nothing shows whether a second was asked for, as for a split shipment.")
            .next(remedy)
    });
    findings.collect()
}

fn cause(rows: &[&Effect], own: &[&Fingerprint]) -> SeenCause {
    let before = |row: &Effect| {
        let is_near = |d: &&&Fingerprint| {
            !d.is_listed() && d.at().zip(row.at).is_some_and(|(sent, done)| sent.distance(done) <= MARGIN)
        };
        own.iter().filter(is_near).collect_vec()
    };
    let near = rows.iter().map(|row| before(row)).collect_vec();
    let has_twins = |near: &Vec<&&Fingerprint>| {
        near.iter()
            .array_combinations()
            .any(|[a, b]| a.other_registration(b) && (&a.topic, &a.receiver) == (&b.topic, &b.receiver))
    };
    if near.iter().any(has_twins) {
        SeenCause::TwoWebhooks
    } else if near.iter().all(|near| !near.is_empty()) && near.iter().flatten().unique_by(|d| d.n).count() >= rows.len()
    {
        SeenCause::SeveralDeliveries
    } else {
        SeenCause::Unseen
    }
}
