//! The findings as one incident: its causes, its start and end, and what became of each resource.

mod affected;
mod cause;

use itertools::Itertools;

use super::followed::Handover;
use super::{Case, Confidence, Finding, FindingKind};
use crate::identity::Fingerprint;
use crate::time::Time;
pub use affected::{Affected, ResourceOutcome};
pub use cause::{End, RootCause};

pub struct Incident {
    /// Those that explain the others come first.
    pub causes: Vec<RootCause>,
    pub start: Option<Time>,
    /// The evidence has nothing from before the start, so the true one may be earlier.
    pub may_be_older: bool,
    pub last_seen: Option<Time>,
    /// `None` unless the evidence shows an end to every cause.
    pub end: Option<End>,
    pub affected: Vec<Affected>,
    /// The affected deliveries that name no resource.
    pub unnamed: usize,
    /// A webhook was off, and no pull shows what changed meanwhile.
    pub has_unlogged: bool,
}

impl Incident {
    /// `None` where nothing went wrong. `handovers` are those of all the selected changes.
    pub fn of(case: &Case, findings: &[Finding], handovers: &[Handover]) -> Option<Incident> {
        // What has been recovered is no longer a finding, and is still part of the incident.
        let has_operations = case.followed.is_some_and(|followed| followed.has_operations);
        let findings = if has_operations { &case.findings_ever() } else { findings };
        let problems = findings.iter().filter(|finding| !finding.kind.is_note()).collect_vec();
        let causes = cause::all(case, &problems, handovers);
        let leading = causes.first()?.rank;
        let main = || causes.iter().filter(|cause| cause.rank == leading);
        let start = main().filter_map(|cause| cause.period).map(|(first, _)| first).min();
        let ends: Option<Vec<_>> = main().map(|cause| cause.end.clone()).collect();
        let (affected, unnamed) = affected::all(case, &problems, handovers);
        let is_disabled = |finding: &&Finding| {
            finding.kind == FindingKind::DisabledWebhook && finding.confidence != Confidence::Unknown
        };
        let is_earlier = |d: &Fingerprint| !d.is_listed() && d.at().zip(start).is_some_and(|(at, start)| at < start);
        Some(Incident {
            start,
            may_be_older: !case.deliveries().any(|(_, d)| is_earlier(d)),
            last_seen: main().filter_map(|cause| cause.period).map(|(_, last)| last).max(),
            end: ends.into_iter().flatten().max_by_key(|end| end.at),
            affected,
            unnamed,
            has_unlogged: problems.iter().any(is_disabled) && !case.evidence.deliveries.iter().any(|d| d.is_listed()),
            causes,
        })
    }
}

/// A finding of lost changes as it stands after what the ledger has sent. `None` once all have arrived.
pub(super) fn after_replays(case: &Case, finding: Finding) -> Option<Finding> {
    let (Some(followed), FindingKind::Lost) = (case.followed, finding.kind) else { return Some(finding) };
    match affected::recovered(case, &finding, &followed.handovers) {
        0 => Some(finding),
        all if all == finding.cited.len() => None,
        some => Some(finding.says(format!("The ledger shows that a replay has since made up for {some} of them."))),
    }
}
