//! A row for each delivery, with its identities side by side.

use std::io::{self, Write};

use compact_str::ToCompactString;
use itertools::Itertools;
use serde::Serialize;

use super::escape::shorten;
use super::table::Fit;
use super::{Page, Table, json};
use crate::delivery::Text;
use crate::identity::{Evidence, Filter, Fingerprint, Role};
use crate::text::list;
use crate::time::Time;

#[derive(Serialize)]
pub struct FingerprintRow<'a> {
    n: u32,
    received_at: Option<Time>,
    provider: &'a str,
    source: Option<&'a str>,
    registration: Option<&'a str>,
    delivery: Option<&'a str>,
    event: Option<&'a str>,
    topic: Option<&'a str>,
    resource: Option<&'a str>,
    operation_key: Option<Text>,
    body: &'static str,
    body_sha256: Option<String>,
    signature: &'static str,
    secret: Option<&'a str>,
    response_status: Option<u16>,
    receiver: Option<&'a str>,
    role: &'static str,
    test: bool,
    /// The number of the change's first delivery.
    change: Option<u32>,
    duration_ms: Option<f64>,
    error: Option<&'static str>,
    place: String,
}

pub fn row(evidence: &Evidence, at: usize) -> FingerprintRow<'_> {
    let d = &evidence.deliveries[at];
    FingerprintRow {
        n: d.n,
        received_at: d.at(),
        provider: &d.provider.name,
        source: d.source.as_deref(),
        registration: d.registration.as_deref(),
        delivery: d.delivery.as_deref(),
        event: d.event.as_deref(),
        topic: d.topic.as_deref(),
        resource: d.resource.as_deref(),
        operation_key: evidence.key_of(at),
        body: d.body.into(),
        body_sha256: d.body_sha256().map(hex::encode),
        signature: d.signature.verdict.into(),
        secret: d.signature.secret.as_deref(),
        response_status: d.answer.status,
        receiver: if d.receiver.is_known() { Some(d.receiver.as_str()) } else { None },
        role: d.role.into(),
        test: d.test,
        change: first_of_change(evidence, at),
        duration_ms: d.answer.duration.map(|duration| duration.as_micros() as f64 / 1e3),
        error: d.answer.known_failure().map(Into::into),
        place: d.place.to_string(),
    }
}

fn first_of_change(evidence: &Evidence, at: usize) -> Option<u32> {
    evidence.change_of(at).filter(|change| evidence.is_countable(*change)).map(|change| evidence.first(change).n)
}

/// Gives each delivery one row. That of a batch shows one of its elements, with that element's key.
pub struct Listing<'a> {
    pub evidence: &'a Evidence,
    /// The same evidence by element, if it has a batch.
    pub elements: Option<Evidence>,
    pub filter: &'a Filter,
}

impl Listing<'_> {
    /// `at` is an index in `evidence`.
    pub fn row(&self, at: usize) -> FingerprintRow<'_> {
        let Some(elements) = &self.elements else { return row(self.evidence, at) };
        // A batch repeats another only if all of it does, whichever element is shown.
        FingerprintRow { change: first_of_change(self.evidence, at), ..row(elements, self.shown(elements, at)) }
    }

    /// The index of the element that stands for a delivery: the least of those that the filters select.
    fn shown(&self, elements: &Evidence, at: usize) -> usize {
        let (n, all) = (self.evidence.deliveries[at].n, &elements.deliveries);
        let own = all.partition_point(|d| d.n < n)..all.partition_point(|d| d.n <= n);
        let rank = |at: &usize| (!self.filter.selects(&all[*at]), &all[*at].resource, &all[*at].event);
        own.min_by_key(rank).expect("each delivery has an element")
    }

    fn table(&self, selected: &[usize]) -> (Table, Vec<String>) {
        let Some(elements) = &self.elements else { return table(self.evidence, selected) };
        let (table, mut legend) = table(elements, &selected.iter().map(|at| self.shown(elements, *at)).collect_vec());
        if selected.iter().any(|at| self.evidence.deliveries[*at].is_batch()) {
            legend.push("A batch's row shows one of its changes; --resource chooses which.".to_owned());
        }
        (table, legend)
    }
}

pub fn write_json(out: &mut dyn Write, listing: &Listing, selected: &[usize]) -> io::Result<()> {
    json::write_lines(out, selected, |at| listing.row(*at))
}

pub fn write_csv(out: &mut dyn Write, listing: &Listing, selected: &[usize]) -> io::Result<()> {
    super::csv::write(out, selected, |at| listing.row(*at))
}

/// Writes times for a column: the clock alone, where all are of one day.
pub(super) struct TimeColumn {
    only_day: Option<String>,
}

impl TimeColumn {
    pub fn new<'a>(deliveries: impl Iterator<Item = &'a Fingerprint>) -> TimeColumn {
        let period = deliveries.filter_map(Fingerprint::at).minmax().into_option();
        let only_day = period.filter(|(first, last)| first.date() == last.date()).map(|(first, _)| first.date());
        TimeColumn { only_day }
    }

    pub fn show(&self, d: &Fingerprint) -> Text {
        let show = |at: Time| {
            if self.only_day.is_some() { at.clock() } else { format!("{} {}", &at.date()[5..], at.clock()) }
        };
        d.at().map(show).unwrap_or_default().into()
    }

    pub fn legend(&self) -> String {
        self.only_day.as_ref().map_or("Times are UTC.".to_owned(), |day| format!("Times are UTC, on {day}."))
    }
}

/// What tells one operation from another, without the topic and resource that stand beside it.
pub(super) fn operation(evidence: &Evidence, at: usize) -> Text {
    let (d, change) = (&evidence.deliveries[at], evidence.change_of(at));
    match (evidence.key_of(at), d.role) {
        (Some(key), _) if change.is_some_and(|change| evidence.declared_key(change).is_some()) => key,
        (Some(key), _) => key.rsplit(':').next().unwrap_or_default().into(),
        (None, Role::Event) if change.is_some() => "?".into(),
        (None, Role::Event) => "(forged)".into(),
        (None, role) => format!("({})", <&str>::from(role)).into(),
    }
}

pub fn table(evidence: &Evidence, selected: &[usize]) -> (Table, Vec<String>) {
    let deliveries = || selected.iter().map(|at| &evidence.deliveries[*at]);
    let clock = TimeColumn::new(deliveries());
    let mut table = Table::new([
        ("#", Fit::Whole),
        ("time", Fit::Drop),
        ("webhook", Fit::Shorten(7)),
        ("delivery", Fit::Shorten(8)),
        ("event", Fit::Shorten(8)),
        ("topic", Fit::Shorten(13)),
        ("resource", Fit::Shorten(8)),
        ("operation", Fit::Shorten(9)),
        ("signature", Fit::Shorten(9)),
        ("answer", Fit::Drop),
    ]);
    let text = |text: Option<&str>| Text::from(text.unwrap_or_default());
    for (&at, d) in selected.iter().zip(deliveries()) {
        table.add([
            d.n.to_compact_string(),
            clock.show(d),
            text(d.registration.as_deref()),
            shorten(d.delivery.as_deref().unwrap_or_default(), 13).into(),
            text(d.event.as_deref()),
            text(d.topic.as_deref()),
            text(d.resource.as_deref()),
            operation(evidence, at),
            d.signature.verdict.to_compact_string(),
            if d.answer.is_known() { d.answer.to_compact_string() } else { Text::default() },
        ]);
    }
    let mut legend = Vec::new();
    if deliveries().any(|d| d.arrival.is_some()) {
        legend.push(clock.legend());
    }
    let routes = deliveries()
        .filter(|d| d.receiver.is_known())
        .map(|d| (&d.receiver, d.registration.as_deref()))
        .dedup()
        .unique();
    let routes = routes.into_group_map().into_iter().sorted().collect_vec();
    legend.extend(routes.iter().take(4).map(|(receiver, ids)| {
        match list(ids.iter().flatten().sorted_by(|a, b| natord::compare(a, b))) {
            ids if ids.is_empty() || routes.len() == 1 => format!("Sent to {receiver}."),
            ids => format!("To {receiver}: webhook {ids}."),
        }
    }));
    if selected.iter().any(|at| evidence.change_of(*at).is_some_and(|change| !evidence.is_countable(change))) {
        legend.push("? Without the body, the resource and the operation are not known.".to_owned());
    }
    (table, legend)
}

pub fn page(listing: &Listing, selected: &[usize]) -> Page {
    let (table, legend) = listing.table(selected);
    let mut page = Page::default();
    page.table(table);
    page.text(if selected.is_empty() {
        "No deliveries.".to_owned()
    } else {
        format!("{} --json has every id in full.", legend.join(" ")).trim().to_owned()
    });
    page
}
