//! Only pings arrive, or pings keep coming because they are not answered as the provider wants.

use foldhash::HashSet;
use itertools::Itertools;

use super::shared::{grouped, numbers};
use crate::forensics::{Case, Confidence, Finding, FindingKind};
use crate::identity::{Fingerprint, Role};
use crate::text::{count, list, plural};

pub fn detect(case: &Case) -> Vec<Finding> {
    let pings = case.deliveries().map(|(_, d)| d).filter(|d| d.role == Role::Ping);
    grouped(pings, |d| d.provider.name.as_str()).flat_map(|(_, pings)| of_provider(case, pings)).collect()
}

fn of_provider(case: &Case, pings: Vec<&Fingerprint>) -> Vec<Finding> {
    let provider = pings[0].provider;
    let real = case.evidence.deliveries.iter().filter(|d| d.provider == provider && d.role != Role::Ping);
    let senders: HashSet<_> = real.map(|d| (&d.registration, &d.receiver)).collect();
    let (mut silent, mut repeating, mut suspected) = (Vec::new(), Vec::new(), Vec::new());
    for (sender, pings) in grouped(pings.into_iter(), |d| (&d.registration, &d.receiver)) {
        let unanswered = |d: &&&Fingerprint| d.answer.is_known() && d.answer.status != provider.sending.pings_until;
        let repeats = provider.sending.pings_until.is_some() && pings.len() > 1;
        let sends = senders.contains(&sender) || senders.contains(&(&None, sender.1));
        if repeats
            && pings[..pings.len() - 1].iter().any(|d| unanswered(&d))
            && pings.last().is_some_and(|d| unanswered(&d) || pings.len() > 2)
        {
            repeating.extend(pings);
        } else if senders.is_empty() || (!sends && pings.len() > 1) {
            silent.extend(pings);
        } else if repeats && pings.len() > 2 && pings.iter().all(|d| !d.answer.is_known()) {
            suspected.extend(pings);
        }
    }
    let wanted = provider.sending.pings_until.unwrap_or(200);
    let rule = format!(
        "{} pings again after every delivery until a ping gets exactly {wanted}, so the receiver sees two requests for each change.",
        provider.title()
    );
    let fix = format!("answer the ping with {wanted}, although it is not signed.");
    let mut findings = Vec::new();
    if !repeating.is_empty() {
        let answers = list(repeating.iter().map(|d| d.answer.to_string()).unique());
        findings.push(
            about(Confidence::Proven, &repeating).says(format!("They were answered {answers}. {rule}")).next(&fix),
        );
    }
    if !suspected.is_empty() {
        findings.push(
            about(Confidence::Likely, &suspected)
                .says(format!("{rule} The receiver's answers would settle it."))
                .next(&fix),
        );
    }
    if !silent.is_empty() {
        findings.push(only_pings(&silent));
    }
    findings
}

/// For the pings of webhooks that sent no change.
fn only_pings(silent: &[&Fingerprint]) -> Finding {
    let provider = silent[0].provider;
    let check = provider.sending.when_silent.as_deref().unwrap_or("check which events it is subscribed to");
    let answers = list(silent.iter().filter(|d| d.answer.is_known()).map(|d| d.answer.to_string()).unique());
    let (shown, next) = match silent.iter().filter(|d| d.answer.is_known()).max_by_key(|d| d.n) {
        Some(last) if last.answer.acknowledged() => (
            format!("The answer was {}, so the URL works; either nothing changed, or nothing was sent.", last.answer),
            format!("if something changed, check that the webhook is active, and {check}."),
        ),
        Some(_) => (
            format!("The result was {answers}, so changes may fail in the same way."),
            "find out why the receiver did not accept the ping.".to_owned(),
        ),
        None => (
            "Nor does it have an answer, so whether the URL works is not known.".to_owned(),
            format!("look up the answer. If it was a 2xx and something changed, {check}."),
        ),
    };
    // Every new webhook sends one ping.
    let confidence =
        if silent.len() == 1 && !silent[0].answer.is_known() { Confidence::Unknown } else { Confidence::Likely };
    about(confidence, silent).says(format!("The evidence has no change from it. {shown}")).next(&next)
}

/// A finding that says who sent these pings.
fn about(confidence: Confidence, pings: &[&Fingerprint]) -> Finding {
    let finding = Finding::new(FindingKind::PingTrouble, confidence, pings.iter().copied());
    let who = match finding.registrations.len() {
        0 => pings[0].provider.title().to_string(),
        number => format!("{} {}", plural(number, "Webhook"), list(&finding.registrations)),
    };
    finding.says(format!(
        "{} sent {} ({}).",
        who,
        count(pings.len(), "ping"),
        numbers(pings.iter().copied().sorted_by_key(|d| d.n))
    ))
}
