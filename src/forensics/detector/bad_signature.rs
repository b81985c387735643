//! Deliveries whose signature is invalid, stale or missing, and why.

use foldhash::HashSet;
use itertools::Itertools;

use super::shared::{grouped, numbers};
use crate::forensics::{Case, Confidence, Finding, FindingKind};
use crate::identity::Fingerprint;
use crate::provider::{Cause, Verdict};
use crate::text::{count, list, plural};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SignatureTrouble {
    /// Others of the same registration verify.
    Mismatch,
    /// None of the registration's deliveries verifies.
    Secret,
    Stale,
    /// A secret was given, and the request has no signature.
    Unsigned,
}

pub fn detect(case: &Case) -> Vec<Finding> {
    let is_bad = |d: &&Fingerprint| match d.signature.verdict {
        Verdict::Invalid | Verdict::Stale => true,
        verdict => verdict == Verdict::Unsigned && d.signature.cause == Some(Cause::NoSignature),
    };
    let bad = case.requests().filter(is_bad).collect_vec();
    if bad.is_empty() {
        return Vec::new();
    }
    let verified = case.evidence.deliveries.iter().filter(|d| d.signature.verdict.matched());
    let verified_senders: HashSet<_> = verified.map(Fingerprint::sender).collect();
    let trouble = |d: &Fingerprint| match d.signature.verdict {
        Verdict::Stale => SignatureTrouble::Stale,
        Verdict::Unsigned => SignatureTrouble::Unsigned,
        _ if verified_senders.contains(&d.sender()) => SignatureTrouble::Mismatch,
        _ => SignatureTrouble::Secret,
    };
    let finding = |((_, trouble), bad): (_, Vec<&Fingerprint>)| {
        let causes = bad
            .iter()
            .filter_map(|d| Some((d.signature.cause?, d.n)))
            .sorted()
            .dedup_by(|a, b| a.0 == b.0)
            .take(3)
            .collect_vec();
        let repaired = causes.first().is_some_and(|(cause, _)| cause.is_proven());
        let finding = Finding::new(
            FindingKind::BadSignature,
            Confidence::proven_if(matches!(trouble, SignatureTrouble::Mismatch | SignatureTrouble::Stale) || repaired),
            bad.iter().copied(),
        );
        let (ids, name) = (&finding.registrations, bad[0].provider.title());
        let who = if ids.is_empty() {
            format!("{name} at {}", list(bad.iter().map(|d| &d.receiver).unique()))
        } else {
            format!("{name} {} {}", plural(ids.len(), "webhook"), list(ids))
        };
        let (total, cited) = (count(bad.len(), "delivery"), numbers(bad.iter().copied()));
        let accepted = bad.iter().filter(|d| d.answer.acknowledged()).count();
        let finding = match trouble {
            SignatureTrouble::Secret if repaired => finding.says(format!("Nothing from {who} verifies ({cited}). The changes are still counted.")),
            SignatureTrouble::Secret => finding.says(format!("Nothing from {who} verifies ({cited}), so the secret is missing or wrong. The changes are still counted.")),
            SignatureTrouble::Stale => finding.says(format!("{total} from {who} came with a signature that was too old, or too new ({cited}).")),
            SignatureTrouble::Unsigned => finding
                .says(format!("A secret was given, but the signature is missing from {total} from {who} ({cited}). The changes are still counted."))
                .says_if(accepted > 0, format!("The receiver acknowledged {accepted} of them: it does not check, or the log left the signature out.")),
            SignatureTrouble::Mismatch => finding
                .says(format!("No given secret matches {total} from {who} ({cited}), although others from it verify. Such a delivery is not counted as a change."))
                .says_if(accepted > 0, format!("The receiver acknowledged {accepted} of them: it has a secret that you did not give, or it does not check.")),
        };
        let told = causes.iter().filter(|(cause, _)| {
            trouble == SignatureTrouble::Mismatch || !matches!(cause, Cause::Unexplained | Cause::OutsideWindow)
        });
        let finding =
            told.fold(finding, |finding, (cause, n)| finding.says(format!("Delivery {n}: {}.", cause.diagnosis())));
        let remedy = causes.first().map_or(Cause::Unexplained, |(cause, _)| *cause).remedy();
        finding.next(format!("{remedy}. For each delivery's diagnosis:")).run(case.command("verify"))
    };
    grouped(bad.iter().copied(), |d| (d.provider.name.as_str(), trouble(d))).map(finding).collect()
}
