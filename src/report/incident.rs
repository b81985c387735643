//! What a postmortem opens with, and the affected resources as rows.

use std::io::{self, Write};

use itertools::Itertools;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::page::PageBlock;
use super::table::Fit;
use super::{Page, Table};
use crate::forensics::{Affected, Confidence, Incident, ResourceOutcome, RootCause};
use crate::text::{capitalise, count, list, plural};
use crate::time::{self, Time};

/// Beyond this many resources, a page refers to the CSV.
const ROWS: usize = 50;
/// The findings have the causes beyond this many.
const CAUSES: usize = 5;

/// The incident in a few lines, and then its resources.
pub fn opening(incident: &Incident, zone: &TimeZone) -> Page {
    let mut facts = Vec::new();
    let causes = incident.causes.iter().map(sentence).unique().collect_vec();
    for (at, cause) in causes.iter().take(CAUSES).enumerate() {
        facts.push((if at == 0 { "Cause" } else { "Also" }, cause.clone()));
    }
    if let more @ 1.. = causes.len().saturating_sub(CAUSES) {
        facts.push(("Also", format!("{}, below.", count(more, "more finding"))));
    }
    facts.extend([("Start", start(incident, zone)), ("End", end(incident, zone)), ("Affected", affected(incident))]);
    let with =
        |wanted: fn(ResourceOutcome) -> bool| incident.affected.iter().filter(|one| wanted(one.outcome)).collect_vec();
    let recovered = with(|outcome| matches!(outcome, ResourceOutcome::Recovered(_)));
    let open = with(|outcome| outcome == ResourceOutcome::Open);
    let unknown = with(|outcome| outcome == ResourceOutcome::Unknown);
    let is_complete = !incident.affected.is_empty() && omissions(incident).is_empty() && unknown.is_empty();
    let or = |some: &[&Affected], none: &str| if some.is_empty() { none.to_owned() } else { named(some) + "." };
    facts.push(("Recovered", or(&recovered, "None that the evidence shows.")));
    facts.push(("Still open", or(&open, if is_complete { "None." } else { "Not known." })));
    let unharmed = with(|outcome| outcome == ResourceOutcome::Unharmed);
    let dropped = with(|outcome| outcome == ResourceOutcome::Dropped);
    for (label, some) in [("Outcome unknown", unknown), ("Dropped on purpose", dropped), ("Not done twice", unharmed)] {
        if !some.is_empty() {
            facts.push((label, named(&some) + "."));
        }
    }
    let mut page = Page::default();
    page.heading("Incident");
    page.0.push(PageBlock::Facts(facts));
    add_table(&mut page, &incident.affected, zone);
    page
}

fn sentence(cause: &RootCause) -> String {
    match cause.confidence {
        Confidence::Proven => cause.sentence.clone(),
        Confidence::Likely => format!("{} (Likely, not proven.)", cause.sentence),
        Confidence::Unknown => format!("{} (The evidence cannot decide.)", cause.sentence),
    }
}

fn start(incident: &Incident, zone: &TimeZone) -> String {
    let Some(start) = incident.start else { return "Not shown: the evidence has no time for it.".to_owned() };
    let mut text = start.spoken_in(zone);
    text += if incident.may_be_older { " or earlier: the evidence begins there." } else { ", when it was first seen." };
    let earlier = incident.affected.iter().filter(|one| one.period.is_some_and(|(_, last)| last < start));
    // What goes wrong at a target always does so after the change has arrived.
    let earlier = earlier.filter(|one| one.is_sure && !one.kinds.iter().any(|kind| kind.is_at_target())).collect_vec();
    if !earlier.is_empty() {
        text += &format!(" Affected before that: {}.", named(&earlier));
    }
    text
}

fn end(incident: &Incident, zone: &TimeZone) -> String {
    let last = incident.last_seen.map(|at| format!(" Last seen at {}.", at.spoken_in(zone))).unwrap_or_default();
    let Some(end) = &incident.end else { return format!("Not shown by the evidence.{last}") };
    let length = incident.start.map(|start| format!(", {} later", time::spoken(start.distance(end.at))));
    format!("By {}{}, {}.{last}", end.at.spoken_in(zone), length.unwrap_or_default(), end.sign)
}

fn affected(incident: &Incident) -> String {
    let (sure, unsure): (Vec<_>, Vec<_>) = incident.affected.iter().partition(|one| one.is_sure);
    let mut sentences = Vec::new();
    if !sure.is_empty() {
        sentences.push(format!("{}.", named(&sure)));
    }
    if !unsure.is_empty() {
        sentences.push(format!("Perhaps {}{}.", if sure.is_empty() { "" } else { "also " }, named(&unsure)));
    }
    sentences.extend(omissions(incident));
    if sentences.is_empty() { "No resource is shown to be.".to_owned() } else { sentences.join(" ") }
}

/// What a list of the affected resources leaves out.
pub fn omissions(incident: &Incident) -> Vec<String> {
    let mut sentences = Vec::new();
    if incident.unnamed > 0 {
        sentences.push(format!("The evidence names no resource for {}.", count(incident.unnamed, "affected delivery")));
    }
    if incident.has_unlogged {
        sentences.push("What changed while the webhook was off is in no log, and is not counted.".to_owned());
    }
    sentences
}

fn noun<'a>(some: impl IntoIterator<Item = &'a Affected>) -> &'a str {
    some.into_iter().map(|one| one.noun.as_str()).all_equal_value().unwrap_or("resource")
}

/// `3 orders (35, 36 and 37)`
fn named(some: &[&Affected]) -> String {
    let ids = some.iter().map(|one| &one.id);
    let ids = if some.len() <= 12 { ids.into_iter().join(", ") } else { list(ids) };
    format!("{} ({ids})", count(some.len(), noun(some.iter().copied())))
}

fn add_table(page: &mut Page, affected: &[Affected], zone: &TimeZone) {
    if affected.is_empty() {
        return;
    }
    let (noun, several) = (noun(affected), !affected.iter().map(|one| (&one.source, &one.noun)).all_equal());
    let mut table = Table::new([
        (noun, Fit::Whole),
        ("of", Fit::Drop),
        ("first affected", Fit::Whole),
        ("outcome", Fit::Whole),
        ("what shows it", Fit::Wrap(26)),
    ]);
    let worst_first = affected.iter().sorted_by_key(|one| match one.outcome {
        ResourceOutcome::Recovered(_) => ResourceOutcome::Recovered(None),
        outcome => outcome,
    });
    for one in worst_first.take(ROWS) {
        let when = recovered_at(one).map(|at| format!(", by {}", at.spoken_in(zone))).unwrap_or_default();
        table.add([
            one.id.to_string(),
            if several { format!("{} at {}", one.noun, one.source) } else { String::new() },
            one.period.map(|(first, _)| first.spoken_in(zone)).unwrap_or_default(),
            one.outcome.to_string(),
            format!("{}{when}", one.detail),
        ]);
    }
    page.heading(capitalise(&format!("affected {}", plural(2, noun))));
    page.table(table);
    if affected.len() > ROWS {
        page.text(format!("And {} more. --format csv lists them all.", affected.len() - ROWS));
    }
}

fn recovered_at(one: &Affected) -> Option<Time> {
    if let ResourceOutcome::Recovered(at) = one.outcome { at } else { None }
}

#[derive(Serialize)]
struct AffectedRow {
    resource: String,
    kind: String,
    source: String,
    affected: &'static str,
    findings: String,
    outcome: String,
    first_at: Option<String>,
    last_at: Option<String>,
    recovered_at: Option<String>,
    detail: String,
}

pub fn write_csv(out: &mut dyn Write, affected: &[Affected], zone: &TimeZone) -> io::Result<()> {
    super::csv::write(out, affected, |one| AffectedRow {
        resource: one.id.to_string(),
        kind: one.noun.clone(),
        source: one.source.clone(),
        affected: if one.is_sure { "yes" } else { "perhaps" },
        findings: one.kinds.iter().join(" "),
        outcome: one.outcome.to_string(),
        first_at: one.period.map(|(first, _)| first.written_in(zone)),
        last_at: one.period.map(|(_, last)| last.written_in(zone)),
        recovered_at: recovered_at(one).map(|at| at.written_in(zone)),
        detail: one.detail.clone(),
    })
}
