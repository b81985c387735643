//! A receiver never acknowledged a change.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::disabled_webhook::{self, Failures};
use super::recovery::{UNJOINED, with_replay};
use super::shared::{grouped, numbers, opening, route, until, when};
use crate::delivery::{Failure, Witness};
use crate::forensics::advice::narrowed;
use crate::forensics::finding::Citation;
use crate::forensics::redirect::Redirect;
use crate::forensics::{Case, Confidence, Finding, FindingKind};
use crate::identity::{Doubt, Filter, Fingerprint, Role, Sameness, Sender};

use crate::provider::{Assumption, Forwarder, Retries, Verdict};
use crate::text::{count, list};

const NO_BODIES: &str = "With no bodies here there is nothing to send: add a capture that has them, or compare what changed in that period with what the receiver has, and enter only what it lacks.";
const TAKEN_LATER: &str =
    "It acknowledged the same body later. If that was a retry, nothing is lost; the sender's log would tell.";
const TAKEN_BY_UNKNOWN_HOST: &str =
    "A copy was acknowledged, but its record does not say by which host; a log with whole URLs would tell.";

pub fn detect(case: &Case) -> Vec<Finding> {
    let evidence = case.evidence;
    let (mut lost, mut only_listed) = (Vec::new(), Vec::new());
    // For each change, the receivers that acknowledged it but whose host is not on record.
    let mut hostless = HashMap::default();
    for change in case.changes() {
        let copies = || evidence.copies(change).filter(|d| !d.is_listed());
        let refused = |d: &&Fingerprint| d.answer.is_known() && !d.answer.acknowledged();
        if copies().next().is_none() {
            // What a pull says of a change is reported by the `pulled` detector.
            if evidence.copies(change).all(|d| d.witness == Witness::EventList) {
                only_listed.push(evidence.first(change));
            }
        } else if copies().any(|d| refused(&d)) {
            let unplaced = copies().filter(|d| d.answer.acknowledged() && !d.receiver.has_host());
            hostless.insert(change, unplaced.map(|d| &d.receiver).unique().collect_vec());
            let by_receiver = copies().into_group_map_by(|d| &d.receiver).into_values();
            lost.extend(
                by_receiver
                    .filter(|copies| copies.iter().all(refused))
                    .filter_map(|copies| copies.into_iter().max_by_key(|d| d.n)),
            );
        }
    }
    lost.sort_by_key(|d| d.n);
    let taken_later = if lost.is_empty() { HashSet::default() } else { taken_later(case) };
    let doubt = |d: &Fingerprint| {
        let copies = case.change_of(d).and_then(|change| hostless.get(&change));
        let unplaced = copies.into_iter().flatten().any(|receiver| receiver.may_be(&d.receiver));
        if taken_later.contains(&Citation::of(d)) {
            Some(TAKEN_LATER)
        } else if unplaced {
            Some(TAKEN_BY_UNKNOWN_HOST)
        } else {
            None
        }
    };
    let unacknowledged = grouped(lost.into_iter(), |d| (route(d), doubt(d)))
        .map(|((_, doubt), lost)| unacknowledged(case, &lost, doubt));
    let findings = unacknowledged
        .chain(
            grouped(only_listed.into_iter(), |d| d.provider.name.as_str())
                .filter_map(|(_, listed)| never_seen(case, &listed)),
        )
        .collect_vec();
    if findings.iter().any(|finding| finding.command.is_some()) && super::effects::joins_nothing(case) {
        let put_off = |finding: Finding| match finding.command {
            Some(ref command) if command.has("--dry-run") => Finding { command: None, ..finding }.next(UNJOINED),
            _ => finding,
        };
        return findings.into_iter().map(put_off).collect();
    }
    findings
}

/// The deliveries whose bytes their receiver acknowledged later, perhaps in a retry.
fn taken_later(case: &Case) -> HashSet<Citation> {
    let mut taken_later = HashSet::default();
    for changes in case.evidence.equal_requests() {
        let mut took = HashSet::default();
        for d in changes.iter().rev().flat_map(|change| case.evidence.copies(*change)) {
            if took.contains(&d.receiver) && d.provider.sending.retries != Retries::Never {
                taken_later.insert(Citation::of(d));
            }
            if d.answer.acknowledged() {
                took.insert(&d.receiver);
            }
        }
    }
    // A copy that has lost its headers is a change of its own, and may yet be the one that got through.
    for alikes in case.evidence.look_alikes().filter(|alikes| alikes.doubt == Doubt::Unnamed) {
        let copies = || alikes.changes.iter().flat_map(|change| case.evidence.copies(*change));
        if copies().any(|d| d.answer.acknowledged()) {
            taken_later.extend(copies().map(Citation::of));
        }
    }
    taken_later
}

/// The finding for one receiver. `lost` holds the last attempt at each change, and `doubt` says why one may have
/// arrived after all.
fn unacknowledged<'a>(case: &Case<'a>, lost: &[&'a Fingerprint], doubt: Option<&str>) -> Finding {
    let (first, provider) = (lost[0], lost[0].provider);
    let (name, sending) = (provider.title(), &provider.sending);
    let opaque = lost.iter().any(|d| d.sameness == Sameness::Opaque);
    let may_have_arrived = may_have_got_through(case, lost, opaque);
    let may_be_pings =
        !provider.identity.ping.is_empty() && lost.iter().all(|d| d.sameness == Sameness::Opaque && d.lacks_topic());
    // A failed request with no body and no known provider may be a person's or a bot's, as in an access log.
    let confidence = match sending.retries {
        _ if doubt.is_some() => Confidence::Unknown,
        Retries::Unknown if opaque => Confidence::Unknown,
        Retries::Automatic if may_have_arrived && opaque => Confidence::Unknown,
        // A ping may be unsigned, and is then refused.
        _ if may_be_pings && lost.len() == 1 && matches!(first.answer.status, Some(400 | 401 | 403)) => {
            Confidence::Unknown
        }
        _ => Confidence::proven_if(!may_have_arrived && !may_be_pings && lost.iter().any(|d| is_final(case, d))),
    };
    let taken_for_success = lost
        .iter()
        .filter(|d| !sending.failed(&d.answer))
        .filter_map(|d| d.answer.status)
        .sorted_unstable()
        .dedup()
        .collect_vec();
    let maybe_done = lost.iter().any(|d| d.answer.leaves_doubt());
    let finding = Finding::new(FindingKind::Lost, confidence, lost.iter().copied())
        .says(format!(
            "{} never acknowledged {}, first {}.{} The answers: {}.",
            opening(&first.receiver),
            count(lost.len(), if opaque { "delivery" } else { "change" }),
            when(first, numbers(lost.iter().copied())),
            until(lost.iter().copied()),
            answers(lost)
        ))
        .says(doubt.map(str::to_owned).or_else(|| forwarded(lost)).unwrap_or_else(|| retry_outlook(case, lost)))
        .says_any(redirected(lost))
        .says_if(
            lost.iter().all(|d| d.answer.failure == Some(Failure::Unreachable)),
            "No connection was made, so the requests never left the sender: look at the URL, DNS, TLS and firewalls.",
        )
        .says_if(
            !taken_for_success.is_empty(),
            format!(
                "{name} counts {} as success and follows no redirect, so its own log shows no failure.",
                list(taken_for_success)
            ),
        )
        .says_if(
            may_be_pings,
            "With no body or topic on record, a request may be only a ping; the sender's log would tell.",
        )
        .says_if(maybe_done, "After a server error or a timeout the work may still have been done.")
        .says_if(may_have_arrived, "Without bodies, the evidence cannot show whether another copy got through.");
    let finding = warnings(case, lost).into_iter().fold(finding, Finding::says).names_affected(first);
    advise(case, finding, lost)
}

/// Adds the next step for changes that a receiver never acknowledged.
fn advise<'a>(case: &Case<'a>, finding: Finding, lost: &[&'a Fingerprint]) -> Finding {
    if let Some(step) = forwarder_step(case, lost) {
        return finding.next(step);
    }
    if !lost.iter().any(|d| case.has_body(d)) {
        return without_bodies(case, finding, lost);
    }
    let bodiless = case.unsendable(lost);
    let finding = finding.says_if(bodiless > 0, format!("A replay cannot send the {bodiless} with no body on record."));
    if case.pulled_for(lost[0]).next().is_some() {
        return with_replay(case, finding, lost);
    }
    let is_unsigned = |d: &&Fingerprint| d.signature.verdict == Verdict::Unsigned && !d.is_listed();
    let finding = finding.says_if(
        lost[0].provider.can_sign() && lost.iter().all(is_unsigned),
        "They have no signatures on record, so a receiver that checks those would refuse a replay. If they are surely genuine, add --sign-with and --trust-unverified.",
    );
    finding.next(format!("{}, and then see what a replay would send:", mend(lost))).run(case.replay_of(lost))
}

/// Such as `500 (3 times) and 404`, the commonest first.
fn answers(lost: &[&Fingerprint]) -> String {
    let answers = lost
        .iter()
        .map(|d| d.answer.to_string())
        .counts()
        .into_iter()
        .sorted_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
    let answers =
        answers.map(
            |(answer, times)| {
                if times == 1 || times == lost.len() { answer } else { format!("{answer} ({times} times)") }
            },
        );
    list(answers)
}

/// Whether an acknowledged request may have made up for these: a retry, or another webhook's copy. Only bodies could
/// rule that out. `opaque` says that some of `lost` have none.
fn may_have_got_through(case: &Case, lost: &[&Fingerprint], opaque: bool) -> bool {
    let (first, sending) = (lost[0], &lost[0].provider.sending);
    let on_route = case.sent_on(route(first));
    let acknowledged = on_route.filter(|d| d.answer.acknowledged() && d.role == Role::Event);
    let names: Option<HashSet<_>> = lost.iter().map(|d| d.resource.as_ref()).collect();
    let may_be_one =
        |d: &&Fingerprint| names.as_ref().zip(d.resource.as_ref()).is_none_or(|(names, id)| names.contains(id));
    let acknowledged = acknowledged.filter(may_be_one);

    acknowledged.filter(|d| opaque || d.sameness == Sameness::Opaque).any(|d| match sending.retries {
        Retries::Never => {
            d.topic == first.topic
                && (d.registration != first.registration || (!opaque && d.delivery == first.delivery))
        }
        _ => d.n > first.n,
    })
}

/// A sentence on whether the provider will send these again by itself.
fn retry_outlook(case: &Case, lost: &[&Fingerprint]) -> String {
    let provider = lost[0].provider;
    let (name, sending) = (provider.title(), &provider.sending);
    let maybe = if provider.confirms(Assumption::Retries) { "" } else { " probably" };
    let given_up = lost.iter().filter(|d| is_last_attempt(case, d)).count();
    match (sending.retries, &sending.schedule) {
        (Retries::Never, _) => format!(
            "{name}{maybe} never retries, so {} not come again.",
            if lost.len() == 1 { "it will" } else { "they will" }
        ),
        (Retries::Automatic, _) if given_up > 0 => {
            let which = if given_up == lost.len() { String::new() } else { format!(" at {given_up} of them") };
            let then = sending.after_last_attempt.as_ref().map(|then| format!(" {then}")).unwrap_or_default();
            format!("{name} has made its last attempt{which}, and will make no more.{then}")
        }
        (Retries::Automatic, Some(schedule)) => {
            format!("{name}{maybe} retries {schedule}, so a copy may yet come, or have come after this evidence ends.")
        }
        (Retries::Automatic, None) => {
            format!("{name}{maybe} retries, so a copy may yet come, or have come after this evidence ends.")
        }
        (Retries::Unknown, _) => "Whether the sender tries again is not known.".to_owned(),
    }
}

/// Whether no retry can follow this attempt. Until then, one may have got through after the evidence ends.
fn is_final(case: &Case, d: &Fingerprint) -> bool {
    let never_retries = d.provider.sending.retries == Retries::Never && d.provider.confirms(Assumption::Retries);
    never_retries || d.forward.is_some() || is_last_attempt(case, d)
}

fn mend(lost: &[&Fingerprint]) -> &'static str {
    if lost.iter().all(|d| d.answer.is_redirect()) {
        "give the webhook a URL that answers without a redirect"
    } else {
        "fix the receiver"
    }
}

fn redirected(lost: &[&Fingerprint]) -> Option<String> {
    let redirected = lost.iter().filter(|d| d.answer.is_redirect()).collect_vec();
    let redirects = redirected.iter().filter_map(|d| Redirect::of(d)).collect_vec();
    let statuses = list(redirected.iter().filter_map(|d| d.answer.status).unique());
    let targets = list(redirects.iter().map(Redirect::shown).unique());
    match &redirects[..] {
        _ if redirected.is_empty() => None,
        [] => Some(format!(
            "{statuses} is a redirect; the evidence does not say where to. A final slash, https or a login is the usual cause."
        )),
        _ if redirects.iter().all(|redirect| redirect.is_respelling) => {
            Some(format!("{statuses} is a redirect, to {targets}"))
        }
        _ => Some(format!(
            "{statuses} is a redirect, to {targets} (not another spelling of this URL, so perhaps a login page)."
        )),
    }
}

/// A sentence for deliveries that the provider's tool forwarded, to which the provider's own retries do not apply.
fn forwarded(lost: &[&Fingerprint]) -> Option<String> {
    Some(format!("{} forwarded them, and does not try again.", forwarder_of(lost)?.name))
}

/// The provider's forwarding tool, if all of these came through it.
fn forwarder_of(lost: &[&Fingerprint]) -> Option<&'static Forwarder> {
    if lost.iter().all(|d| d.forward.is_some()) { lost[0].provider.details.forwarder.as_ref() } else { None }
}

/// A receiver that refuses all that a tool forwards most likely checks with the secret of a registered endpoint.
fn forwarder_step(case: &Case, lost: &[&Fingerprint]) -> Option<String> {
    let forwarder = forwarder_of(lost)?;
    let sent = case.sent_on(route(lost[0]));
    let mut statuses = sent.filter(|d| d.forward.is_some()).filter_map(|d| d.answer.status).peekable();
    Some(if statuses.peek().is_some() && statuses.all(|status| matches!(status, 400 | 401 | 403)) {
        format!(
            "every one was refused, so check the receiver's secret. {} signs with a secret of its own, and {}. Then trigger the events again.",
            forwarder.name, forwarder.secret
        )
    } else {
        format!("{}, and trigger the events again.", mend(lost))
    })
}

/// With no body to send, the provider is asked.
fn without_bodies<'a>(case: &Case<'a>, finding: Finding, lost: &[&'a Fingerprint]) -> Finding {
    if case.pulled_for(lost[0]).next().is_some() {
        return with_replay(case, finding, lost);
    }
    if lost.iter().map(|d| d.sender()).unique().all(|sender| disabled_webhook::reports(case, sender)) {
        return finding.next("follow the step for the disabled webhook, which covers these too.");
    }
    // A pull of the provider's own attempts is here already, and another would bring no more.
    let is_its_pull =
        |d: &Fingerprint| d.is_pulled() && d.provider == lost[0].provider && lost[0].receiver.may_be(&d.receiver);
    let was_asked = case.evidence.deliveries.iter().any(|d| !d.is_listed() && is_its_pull(d));
    match case.pull(&case.outage(lost)) {
        Some(pull) if !was_asked => {
            finding.next(format!("{}, and ask {} for what was missed:", mend(lost), lost[0].provider.title())).run(pull)
        }
        _ => finding.next(format!("{}. {NO_BODIES}", mend(lost))),
    }
}

/// How near these deliveries' webhooks are to being switched off.
fn warnings<'a>(case: &Case<'a>, lost: &[&'a Fingerprint]) -> Vec<String> {
    let Some(limit) = lost[0].provider.sending.disables_after else { return Vec::new() };
    let warning = |sender: Sender<'a>| {
        let id = sender.registration?;
        if disabled_webhook::reports(case, sender) {
            return None;
        }
        if let Some(entry) = case.entry(sender.provider, sender.source, id).filter(|entry| entry.active == Some(false))
        {
            let status = entry.off.as_ref().map_or("switched off", |off| &off.status);
            return Some(format!(
                "The list shows webhook {id} {status}. Changes made since are never sent, and are in no log."
            ));
        }
        let failures = Failures::of(case, sender).latest.len();
        if failures < 2 {
            return None;
        }
        Some(format!("Webhook {id} has failed {failures} times in a row; the {limit}th failure disables it."))
    };
    lost.iter().map(|d| d.sender()).sorted().dedup().filter_map(warning).take(3).collect()
}

/// Whether its registration has sent the change as often as the provider ever does.
fn is_last_attempt(case: &Case, d: &Fingerprint) -> bool {
    let change = case.change_of(d);
    let (Some(attempts), Some(change)) = (d.provider.sending.attempts, change) else { return false };
    let is_own = |copy: &&Fingerprint| !copy.is_listed() && copy.sender() == d.sender() && copy.delivery == d.delivery;
    case.evidence.copies(change).filter(is_own).count() >= attempts
}

/// Events that the provider lists, and that no log of deliveries has.
fn never_seen(case: &Case, listed: &[&Fingerprint]) -> Option<Finding> {
    let provider = listed[0].provider;
    let logged = || case.evidence.deliveries.iter().filter(|d| d.provider == provider && !d.is_listed());
    logged().next()?;
    let period = logged().filter_map(Fingerprint::at).minmax().into_option();
    let is_inside =
        |d: &&Fingerprint| period.zip(d.at()).is_some_and(|((first, last), at)| (first..=last).contains(&at));
    let inside = listed.iter().copied().filter(is_inside).collect_vec();
    let is_likely = !inside.is_empty() && logged().all(|d| d.event.is_some());
    let confidence = if is_likely { Confidence::Likely } else { Confidence::Unknown };
    let finding = Finding::new(FindingKind::Lost, confidence, listed.iter().copied())
        .says(format!("{} lists {} that no log here shows arriving ({}).", provider.title(), count(listed.len(), "event"), numbers(listed.iter().copied())))
        .says("The log may not cover that time, or the endpoint may not subscribe to the topic; the provider's delivery log would settle it.");
    // Outside the log's period, or without its ids, an event may well have arrived.
    if !is_likely {
        return Some(finding.next("add a log that covers that time and has each request's body or event id."));
    }
    if !inside.iter().any(|d| case.has_body(d)) {
        return Some(finding.next(format!("see whether the receiver has them. {NO_BODIES}")));
    }
    let (since, until) = inside.iter().filter_map(|d| d.at()).minmax().into_option().unzip();
    let replay = narrowed(case.replay_to(logged()), &Filter { since, until, ..Filter::default() });
    Some(
        finding
            .says("A list has no signatures: to send from it, vouch for it with --trust-unverified, and give --secret or --sign-with.")
            .next("see what a replay would send of those within the log's period:")
            .run(replay),
    )
}
