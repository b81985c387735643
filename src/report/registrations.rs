//! Who sends what where.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::table::Fit;
use super::{Page, Table, explain};
use crate::capture::Registration;
use crate::forensics::{Finding, SeenRoute};
use crate::time::Time;

#[derive(Serialize)]
struct RegistrationRow<'a> {
    provider: &'a str,
    source: Option<&'a str>,
    registration: Option<&'a str>,
    name: Option<&'a str>,
    active: Option<bool>,
    topics: Vec<&'a str>,
    receiver: &'a str,
    deliveries: usize,
    pings: usize,
    first_seen: Option<Time>,
    last_seen: Option<Time>,
    failures: Option<u32>,
}

fn row<'a>(route: &'a SeenRoute) -> RegistrationRow<'a> {
    RegistrationRow {
        provider: route.provider,
        source: route.source,
        registration: route.id,
        name: route.listed.and_then(|entry| entry.name.as_deref()),
        active: route.listed.and_then(|entry| entry.active),
        topics: route.topics.iter().copied().collect(),
        receiver: route.receiver.as_str(),
        deliveries: route.deliveries,
        pings: route.pings,
        first_seen: route.period.map(|(first, _)| first),
        last_seen: route.period.map(|(_, last)| last),
        failures: route.listed.and_then(|entry| entry.failures),
    }
}

pub fn json(routes: &[SeenRoute], findings: &[Finding], gaps: &[String]) -> Value {
    json!({ "registrations": routes.iter().map(row).collect_vec(), "findings": explain::findings_json(findings), "gaps": gaps })
}

pub fn write_csv(out: &mut dyn Write, routes: &[SeenRoute]) -> io::Result<()> {
    super::csv::write(out, &routes.iter().collect_vec(), |route| row(route))
}

/// `lacks` is what the evidence would need for all of it to be checked.
pub fn page(routes: &[SeenRoute], findings: &[Finding], gaps: &[String], lacks: Option<&str>) -> Page {
    let several = !routes.iter().map(|route| route.provider).all_equal()
        || !routes.iter().filter_map(|route| route.source).all_equal();
    let has_traffic = routes.iter().any(|route| route.deliveries + route.pings > 0);
    let mut table = Table::new([
        ("from", Fit::Shorten(10)),
        ("webhook", Fit::Shorten(10)),
        ("name", Fit::Shorten(10)),
        ("status", Fit::Shorten(6)),
        ("topics", Fit::Wrap(14)),
        ("receiver", Fit::Shorten(18)),
        ("sent", Fit::Shorten(9)),
    ]);
    for (route, row) in routes.iter().zip(routes.iter().map(row)) {
        table.add([
            if several { row.source.unwrap_or(row.provider) } else { "" },
            row.registration.unwrap_or("?"),
            row.name.unwrap_or_default(),
            route.listed.map_or("", status),
            &crate::text::list(&row.topics),
            row.receiver,
            &if has_traffic { row.deliveries.to_string() } else { String::new() },
        ]);
    }
    let mut page = Page::default();
    page.table(table);
    findings.iter().for_each(|finding| page.item(explain::item(finding)));
    if routes.is_empty() {
        page.text("No registrations.");
    } else if let Some(lacks) = lacks.filter(|_| findings.is_empty()) {
        page.text(format!("No duplicate was found, but a full check takes {lacks}."));
    } else if findings.is_empty() {
        page.text(if gaps.is_empty() { "No webhook duplicates another." } else { "None of these duplicates another." });
    }
    gaps.iter().for_each(|gap| page.text(gap));
    page
}

/// Empty where the list does not say.
fn status(entry: &Registration) -> &str {
    match (entry.active, &entry.off) {
        (_, Some(off)) => &off.status,
        (Some(true), None) => "active",
        (Some(false), None) => "off",
        (None, None) => "",
    }
}
