//! A provider has switched a webhook off, so changes are neither sent nor logged.

use itertools::Itertools;

use super::recovery::with_replay;
use super::shared::grouped;
use crate::capture::{Registration, SwitchedOff};
use crate::forensics::outage::{Outage, QUEUED, site};
use crate::forensics::resources::by_kind;
use crate::forensics::routes::{covers, is_listed_as, selects_entry};
use crate::forensics::{Case, Confidence, Finding, FindingKind};
use crate::identity::{Fingerprint, Role, Sender};
use crate::receiver::Receiver;
use crate::time::Time;

/// What a webhook's own deliveries show.
pub(super) struct Failures<'a> {
    /// The failures of each unbroken run that reached the provider's limit, oldest first.
    failed: Vec<&'a Fingerprint>,
    /// The first failure that reached the limit, and so disabled the webhook.
    fatal: Option<&'a Fingerprint>,
    /// The first delivery that shows it switched on again: one that came too long after the last failure to have been
    /// queued before it.
    resumed: Option<&'a Fingerprint>,
    /// The failures since its last success.
    pub latest: Vec<&'a Fingerprint>,
}

impl<'a> Failures<'a> {
    pub(super) fn of(case: &Case<'a>, sender: Sender<'a>) -> Failures<'a> {
        let mut found = Failures { failed: Vec::new(), fatal: None, resumed: None, latest: Vec::new() };
        let sent = case.sent_by(sender).iter().map(|at| &case.evidence.deliveries[*at]);
        let is_own = |d: &&Fingerprint| {
            !matches!(d.role, Role::Ping | Role::Unsent) && !case.index(d).is_some_and(|at| case.evidence.is_forged(at))
        };
        for d in sent.filter(|d| d.answer.is_known()).filter(is_own) {
            let Some(limit) = d.provider.sending.disables_after else { break };
            if found.resumed.is_none() && found.failed.last().and_then(|last| last.gap(d)) > Some(QUEUED) {
                found.resumed = Some(d);
            }
            if !d.provider.sending.failed(&d.answer) {
                found.latest.clear();
                continue;
            }
            found.latest.push(d);
            if found.latest.len() == limit {
                found.failed.extend(&found.latest[..limit - 1]);
            }
            // Switching it on does not reset the count, so each further failure switches it off again.
            if found.latest.len() >= limit {
                found.failed.push(d);
                found.fatal = found.fatal.or(Some(d));
                found.resumed = None;
            }
        }
        found
    }
}

pub fn detect(case: &Case) -> Vec<Finding> {
    let limited = case.deliveries().map(|(_, d)| d).filter(|d| d.provider.sending.disables_after.is_some());
    let failing = limited.filter(|d| d.registration.is_some() && d.provider.sending.failed(&d.answer));
    let logged = grouped(failing, |d| d.sender()).filter_map(|(sender, _)| Some((sender, in_log(case, sender)?)));
    let (senders, mut findings): (Vec<_>, Vec<_>) = logged.unzip();
    let is_new = |entry: &&Registration| !senders.iter().any(|sender| is_entry_of(entry, sender));
    let entries = case.listed.iter().filter(|entry| selects_entry(case.filter, entry)).filter(is_new);
    let listed = entries.filter_map(|entry| Some((entry, disabled(entry)?)));
    let listed = listed.unique_by(|(entry, _)| (&entry.provider, &entry.id, &entry.url));
    findings.extend(listed.filter_map(|(entry, off)| in_list(case, entry, off)));
    findings
}

/// Whether this detector reports the sender's webhook, and so gives the pull that covers its failures.
pub(super) fn reports<'a>(case: &Case<'a>, sender: Sender<'a>) -> bool {
    let entry = sender.registration.and_then(|id| case.entry(sender.provider, sender.source, id));
    in_log(case, sender).or_else(|| in_list(case, entry?, disabled(entry?)?)).is_some()
}

fn is_entry_of(entry: &Registration, sender: &Sender) -> bool {
    sender.registration.is_some_and(|id| is_listed_as(entry, sender.provider, sender.source, id))
}

/// A paused webhook is a person's choice, and no finding.
fn disabled(entry: &Registration) -> Option<&SwitchedOff> {
    entry.off.as_ref().filter(|off| off.status == "disabled")
}

fn in_log<'a>(case: &Case<'a>, sender: Sender<'a>) -> Option<Finding> {
    let id = sender.registration?;
    let failures = Failures::of(case, sender);
    let fatal = failures.fatal?;
    let entry = case.entry(sender.provider, sender.source, id);
    let name = fatal.provider.title();
    let limit = fatal.provider.sending.disables_after?;
    let off = entry.and_then(|entry| entry.off.as_ref());
    let is_confirmed = entry.and_then(disabled).is_some() && failures.resumed.is_none();
    let is_on = failures.resumed.is_some() || entry.is_some_and(|entry| entry.active == Some(true));
    let at = fatal.at().map(|at| format!(" at {}", at.spoken())).unwrap_or_default();
    let now = match (failures.resumed.and_then(Fingerprint::at), off) {
        (Some(resumed), _) => Some(format!("It was sending again by {}.", resumed.spoken())),
        (None, Some(off)) => Some(format!("The list shows it {}.", off.status)),
        (None, None) if is_on => Some("The list shows it active again.".to_owned()),
        (None, None) => None,
    };
    let mut outage = case.outage(&failures.failed);
    // A delivery that was already queued may succeed while the webhook stays off.
    outage.ended =
        outage.ended.zip(failures.resumed.and_then(Fingerprint::at)).map(|(took, resumed)| took.max(resumed));
    let finding = Finding::new(
        FindingKind::DisabledWebhook,
        Confidence::proven_if(is_confirmed),
        failures.failed.iter().copied(),
    )
    .says(format!(
        "Webhook {id} to {} failed {limit} times in a row, at which {name} disables it: that was{at} (delivery {}).",
        fatal.receiver, fatal.n
    ))
    .says_any(now);
    Some(advise(case, finding, &outage, Some(fatal), fatal.at(), is_on))
}

fn in_list<'a>(case: &Case<'a>, entry: &'a Registration, off: &SwitchedOff) -> Option<Finding> {
    let provider = case.providers?.find(&entry.provider)?;
    let receiver = Receiver::new(&entry.url);
    let replaces = |other: &Registration| {
        other.active == Some(true)
            && (&other.provider, other.shop()) == (&entry.provider, entry.shop())
            && Receiver::new(&other.url) == receiver
            && entry.topics.iter().all(|topic| other.topics.iter().any(|own| covers(own, topic)))
    };
    let sender = case.senders_on((&entry.provider, &receiver)).find(|(sender, _)| is_entry_of(entry, sender));
    let last = sender
        .and_then(|(_, sent)| sent.iter().rev().map(|at| &case.evidence.deliveries[*at]).find(|d| !d.is_listed()));
    // A webhook that sent well after it was switched off shows that the list is out of date.
    let sent_later = last.and_then(Fingerprint::at).zip(off.by).is_some_and(|(sent, by)| sent > by.plus(QUEUED));
    if sent_later || case.listed.iter().any(replaces) {
        return None;
    }
    let failed = last.map(|d| Failures::of(case, d.sender()).latest).unwrap_or_default();
    let by_a_person = entry.failures == Some(0);
    let confidence = if by_a_person { Confidence::Unknown } else { Confidence::Proven };
    let since = off.by.map(|by| format!(", since {} at the latest", by.spoken())).unwrap_or_default();
    let mut finding = Finding::new(FindingKind::DisabledWebhook, confidence, failed.iter().copied())
        .says(format!("The list shows webhook {} to {receiver} disabled{since}.", entry.id))
        .says_if(by_a_person, "It counts no failure, so a person did that, perhaps on purpose.")
        .says_if(last.is_none() && !by_a_person, "Deliveries that failed before then are missing too. Add the delivery log, and the command will reach back to them.");
    finding.registrations = vec![entry.id.clone()];
    let began = if failed.is_empty() { last.and_then(Fingerprint::at).or(off.by) } else { case.outage(&failed).began };
    let outage = Outage { provider, site: entry.source.as_deref().or(last.and_then(site)), began, ended: None };
    let pulled = sender.and_then(|(_, sent)| sent.first()).map(|at| &case.evidence.deliveries[*at]);
    Some(advise(case, finding, &outage, pulled, off.by, false))
}

/// `example` is a delivery of the webhook's, and `off` is when it stopped.
fn advise<'a>(
    case: &Case<'a>,
    mut finding: Finding,
    outage: &Outage,
    example: Option<&'a Fingerprint>,
    off: Option<Time>,
    is_on: bool,
) -> Finding {
    let settings = outage.provider.sending.settings.as_ref().map(|place| format!(" in {place}")).unwrap_or_default();
    let first = if is_on { "" } else { "fix the receiver, and " };
    finding = finding.says("Changes made while it is off are never sent, and are in no log.").says_if(
        !is_on,
        format!(
            "Switch it on{settings} after the replay, and then pull once more. Its next failure disables it again."
        ),
    );
    let pulled = example.into_iter().flat_map(|d| case.pulled_for(d)).collect_vec();
    if pulled.is_empty() {
        return match case.pull(outage) {
            Some(pull) => {
                finding.next(format!("{first}ask {} for what was missed:", outage.provider.title())).run(pull)
            }
            None => finding.next(format!("{first}compare what changed in that time with what the receiver has.")),
        };
    }
    let missed =
        pulled.iter().filter(|d| d.modified > off && outage.ended.is_none_or(|ended| d.modified <= Some(ended)));
    // A webhook with a topic of its own sends one kind of resource. The receiver's other webhooks sent the rest.
    let kind = example.filter(|d| d.provider.snapshots.is_some()).and_then(|d| d.kind.as_ref());
    let missed = missed.filter(|d| kind.is_none() || d.kind.as_ref() == kind);
    let missed = missed.filter(|d| case.filter.selects(d) && d.resource.is_some()).copied().collect_vec();
    if !missed.is_empty() {
        finding = finding.says(format!("Changed while it was off: {}.", by_kind(missed.iter().copied())));
    }
    let missed = missed.iter().filter_map(|d| d.resource.clone());
    finding.resources = finding.resources.into_iter().chain(missed).unique().collect();
    with_replay(case, finding, &pulled)
}
