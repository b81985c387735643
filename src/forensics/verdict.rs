//! The whole answer: what the evidence holds, the findings, and what it cannot tell.

use itertools::Itertools;

use super::outage::QUEUED;
use super::resources::common_noun;
use super::{Case, Conclusion, Confidence, DetectorCheck, Finding, FindingKind, incident};
use crate::delivery::Witness;
use crate::identity::{Fingerprint, RecordCounts, Role, Sameness};
use crate::provider::Verdict;
use crate::text::{capitalise, count, list, plural};
use crate::time::SECOND;

pub struct CaseVerdict {
    pub records: RecordCounts,
    /// `None` where absent bodies leave it unknown.
    pub changes: Option<usize>,
    pub headline: String,
    pub findings: Vec<Finding>,
    pub checks: Vec<DetectorCheck>,
    pub conclusion: Conclusion,
    /// What was given or asked for, and could not be checked.
    pub gaps: Vec<String>,
    /// What is not wrong, and what the evidence cannot tell.
    pub notes: Vec<String>,
}

/// Whether advice on what to dedupe by could be of use. It is not when the only trouble is that changes did not get
/// through.
fn may_be_deduping(findings: &[Finding]) -> bool {
    let mut kinds = findings.iter().map(|finding| finding.kind).filter(|kind| !kind.is_note()).peekable();
    let is_outage = |kind: FindingKind| {
        kind.is_at_target()
            || matches!(
                kind,
                FindingKind::Lost | FindingKind::DisabledWebhook | FindingKind::BadSignature | FindingKind::PingTrouble
            )
    };
    kinds.peek().is_none() || !kinds.all(is_outage)
}

impl Case<'_> {
    /// What is still wrong, worst first. Losses that a replay has made up for are left out.
    pub fn findings(&self) -> Vec<Finding> {
        self.findings_ever().into_iter().filter_map(|finding| incident::after_replays(self, finding)).collect()
    }
}

impl CaseVerdict {
    pub fn of(case: &Case) -> CaseVerdict {
        let survey = || {
            let followed = case.followed.into_iter().flat_map(|followed| followed.notes.clone());
            let notes =
                followed.chain(unsent(case)).chain(off_yet_sending(case)).chain(blind_spots(case)).collect_vec();
            (case.checks(), case.gaps(), real_changes(case), notes)
        };
        let (findings, (checks, gaps, real_changes, notes)) = case.side_by_side(|| case.findings(), survey);
        let conclusion = Conclusion::of(case, &findings, &checks, &gaps);
        let real_changes = if may_be_deduping(&findings) { real_changes } else { None };
        let notes = conclusion.sentence(case, &checks).into_iter().chain(real_changes).chain(notes).collect();
        let records = RecordCounts::of(case.requests());
        let countable = case.changes().all(|change| case.evidence.is_countable(change));
        let changes = if countable { Some(case.changes().count()) } else { None };
        let headline = headline(case, records, changes);
        CaseVerdict { records, changes, headline, findings, checks, conclusion, gaps, notes }
    }

    /// The notes that are worth a reader's time.
    pub fn remarks(&self) -> impl Iterator<Item = &Finding> {
        let is_of_use =
            |finding: &&Finding| finding.kind != FindingKind::SharedDeliveryId || may_be_deduping(&self.findings);
        self.findings.iter().filter(|finding| finding.kind.is_note()).filter(is_of_use)
    }

    pub fn problems(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.kind.is_note() && finding.confidence != Confidence::Unknown)
    }
}

fn headline(case: &Case, records: RecordCounts, changes: Option<usize>) -> String {
    let all = || case.deliveries().map(|(_, d)| d);
    if records.total() == 0 {
        let unfiltered = RecordCounts::of(case.evidence.deliveries.iter().dedup_by(|a, b| a.n == b.n));
        return match (case.listed.len(), unfiltered.total()) {
            (0, 0) if !case.filter.is_empty() => "The filters select no deliveries.".to_owned(),
            (0, 0) => "The evidence holds no deliveries.".to_owned(),
            (_, 1..) => format!("The filters select none of the {unfiltered}."),
            (listed, _) => format!("The lists hold {}, and there are no deliveries.", count(listed, "registration")),
        };
    }
    let senders = all()
        .filter(|d| d.role == Role::Event)
        .map(|d| d.sender().source.unwrap_or(d.provider.title()))
        .dedup()
        .unique();
    let senders = senders.map(|name| if name == "unknown" { "an unknown sender" } else { name }).collect_vec();
    let from = match senders.len() {
        0 => String::new(),
        1..=3 => format!(" from {}", list(senders)),
        many => format!(" from {many} senders"),
    };
    let touched =
        case.evidence.histories.iter().filter(|history| (*history).clone().any(|change| case.is_selected(change)));
    let touched =
        touched.map(|history| case.evidence.first(history.start)).filter(|d| d.resource.is_some()).collect_vec();
    let noun = common_noun(touched.iter().copied());
    let to = if touched.is_empty() { String::new() } else { format!(" to {}", count(touched.len(), &noun)) };
    let pings = all().filter(|d| d.role == Role::Ping).count();
    let pings = if pings == 0 { String::new() } else { format!(", and {}", count(pings, "ping")) };

    match changes {
        Some(0) => format!("{records}{from} carried no change{pings}."),
        Some(changes) => {
            format!("{records}{from} carried {}{to}{pings}.", count(changes, "change"))
        }
        None if !all().any(|d| d.role == Role::Event && d.body.is_whole()) => {
            format!("{records}{from}, without bodies{}.", to.replacen(" to", ", about", 1))
        }
        None => format!("{records}{from}, some without bodies, carried changes{to}."),
    }
}

/// A note on webhooks that a list shows switched off, and that a log shows sending later.
fn off_yet_sending(case: &Case) -> Option<String> {
    if case.listed.iter().all(|entry| entry.off.is_none()) {
        return None;
    }
    let is_late = |d: &&Fingerprint| {
        let entry = d.registration.as_deref().and_then(|id| case.entry(&d.provider.name, d.sender().source, id));
        let off = entry.and_then(|entry| entry.off.as_ref()?.by);
        off.zip(d.at()).is_some_and(|(off, sent)| sent > off.plus(QUEUED))
    };
    let late = case.requests().filter(|d| d.role == Role::Event && !d.is_listed()).filter(is_late);
    let ids = late.filter_map(|d| d.registration.as_deref()).unique().collect_vec();
    if ids.is_empty() {
        return None;
    }
    Some(format!(
        "The list shows {} {} switched off, yet deliveries came later. Either the list is out of date, or a copy of the shop still sends: then delete the webhook there.",
        plural(ids.len(), "webhook"),
        list(&ids)
    ))
}

/// A note on the entries of a sender's log for which it made no request.
fn unsent(case: &Case) -> Option<String> {
    let unsent = case.requests().filter(|d| d.role == Role::Unsent).map(|d| d.n).collect_vec();
    if unsent.is_empty() {
        return None;
    }
    Some(format!(
        "{} never left the shop, having no webhook and no URL ({} {}). Most likely a webhook was deleted while its jobs were queued. No receiver is at fault.",
        capitalise(&count(unsent.len(), "log entry")),
        plural(unsent.len(), "delivery"),
        list(&unsent)
    ))
}

/// A note on the resources that really changed several times, since people often take those deliveries for duplicates.
fn real_changes(case: &Case) -> Option<String> {
    let evidence = case.evidence;
    let busy = evidence
        .histories
        .iter()
        .filter(|history| history.len() > 1 && evidence.first(history.start).resource.is_some())
        .filter_map(|history| {
            let sure = || {
                let known = history.clone().filter(|change| evidence.is_countable(*change));
                known.filter(|change| case.is_selected(*change) && evidence.changes[*change].doubt.is_none())
            };
            let told = sure().map(|change| evidence.first(change));
            let is_retold = |a: &&Fingerprint, b: &&Fingerprint| {
                a.content == b.content || a.occasions().iter().any(|occasion| b.occasions().contains(occasion))
            };
            let distinct = told.dedup_by(is_retold).count();
            if distinct > 1 { Some((evidence.first(history.start), sure().count())) } else { None }
        });
    let busy = busy.collect_vec();
    let (example, _) = busy.first()?;
    let noun = common_noun(busy.iter().map(|(d, _)| *d));
    let times = match busy.iter().map(|(_, changes)| *changes).minmax().into_option()? {
        (least, most) if least == most => format!("{most} times"),
        (least, most) => format!("{least} to {most} times"),
    };
    let who = match (&example.resource, busy.len()) {
        (Some(id), 1) => format!("{noun} {id}"),
        (_, number) => format!("{} each", count(number, &noun)),
    };
    Some(format!("Not duplicates: {who} really changed {times}. Do not dedupe on the {noun} id."))
}

/// Whether another file has a record that may be of the same request. One with no body, signature or id is never
/// merged, so it may be counted twice.
fn has_lookalike(case: &Case, d: &Fingerprint) -> bool {
    const NEIGHBOURS: usize = 16;
    let is_alike = |other: &Fingerprint| {
        d.gap(other).is_some_and(|gap| gap <= SECOND)
            && other.place.file != d.place.file
            && (other.provider, other.answer.status) == (d.provider, d.answer.status)
            && (d.receiver.may_be(&other.receiver) || other.receiver.may_be(&d.receiver))
    };
    let is_bare = d.sameness == Sameness::Opaque && d.signature.digest.is_none() && d.delivery.is_none();
    let around = |at: usize| case.evidence.deliveries[at.saturating_sub(NEIGHBOURS)..].iter().take(2 * NEIGHBOURS + 1);
    is_bare && case.index(d).is_some_and(|at| around(at).any(is_alike))
}

/// Notes on what this evidence cannot show, and how to get it.
fn blind_spots(case: &Case) -> Vec<String> {
    let evidence = case.evidence;
    let events = || case.requests().filter(|d| d.role == Role::Event && !d.is_listed());
    let number = |test: fn(&Fingerprint) -> bool| events().filter(|d| test(d)).count();
    let total = events().count();
    let some = |number: usize| match number {
        _ if number == total => "The evidence has".to_owned(),
        1 => "For 1 delivery the evidence has".to_owned(),
        _ => format!("For {number} deliveries the evidence has"),
    };
    let mut notes = Vec::new();

    if let Some(example) = events().find(|d| d.sameness == Sameness::Opaque) {
        let unnamed = number(|d| d.is_opaque() && d.resource.is_none());
        notes.extend(missing_bodies(example, &some(number(Fingerprint::is_opaque)), unnamed));
    }
    let doubts = case.changes().filter_map(|change| Some((evidence.changes[change].doubt?, evidence.first(change).n)));
    for (doubt, numbers) in doubts.into_group_map().into_iter().sorted() {
        notes.push(format!(
            "Cannot tell whether {} {} new or a repeat: {}. Replay holds such a change for a person.",
            plural(numbers.len(), "delivery"),
            format_args!("{} {}", list(numbers.iter().sorted()), if numbers.len() == 1 { "is" } else { "are" }),
            doubt.explain()
        ));
    }
    let ambiguous = events().filter(|d| d.ambiguous || has_lookalike(case, d)).map(|d| d.n).collect_vec();
    if !ambiguous.is_empty() {
        notes.push(format!(
            "{} may also be in another capture, and {} left apart: {}.",
            capitalise(&count(ambiguous.len(), "delivery")),
            if ambiguous.len() == 1 { "was" } else { "were" },
            list(ambiguous)
        ));
    }
    if let unanswered @ 1.. = number(|d| !d.answer.is_known()) {
        notes.push(format!(
            "{} no answers, so it cannot show what was lost. The sender's log or the proxy's access log has them.",
            some(unanswered)
        ));
    }
    if let doubtful @ 1.. = number(|d| d.signature.verdict == Verdict::Unverifiable && d.body.is_whole()) {
        notes.push(format!(
            "The signatures of {} cannot be checked from this evidence; `hooksleuth verify` says why.",
            count(doubtful, "delivery")
        ));
    }
    if number(|d| d.signature.verdict == Verdict::Unchecked && d.body.is_whole()) > 0 {
        notes.push("Signatures were not checked. To check them, add --secret env:NAME.".to_owned());
    }
    notes
}

/// Notes on deliveries with no body, such as `example`, and how to get more. `unnamed` of them name no resource.
/// `opening` is the start of the first sentence, such as "The evidence has".
fn missing_bodies(example: &Fingerprint, opening: &str, unnamed: usize) -> Vec<String> {
    let (sending, is_senders_log) = (&example.provider.sending, example.witness == Witness::Sender);
    let in_log = match &sending.log_bodies {
        Some(how) if is_senders_log => format!("{how} (the log will then hold customer data), or "),
        _ => String::new(),
    };
    let fuller = if example.signature.digest.is_some() || example.event.is_some() {
        "add a capture from the receiver's side: the two are merged"
    } else {
        "use a capture from the receiver's side in its place"
    };
    let which = match unnamed {
        0 => "what changed",
        _ => "which resources changed",
    };
    let mut notes = vec![format!(
        "{opening} no bodies. It shows who sent what topic where, when, and the answer. It cannot show {which}, or tell a repeat from a real change. To get the rest, {in_log}{fuller}."
    )];
    if let Some(query) = &sending.queue_query
        && is_senders_log
        && unnamed > 0
    {
        let noun = example.kind.as_deref().unwrap_or("resource");
        notes.push(format!(
            "For the {noun} numbers of {}, export the rows of this query from the shop's database (mysql -B, or CSV from phpMyAdmin), and pass that file too. The table's prefix may differ.",
            count(unnamed, "delivery")
        ));
        notes.push(query.to_string());
    }
    notes
}
