//! Each signature's verdict, and the cause of each that does not hold.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

use super::page::Item;
use super::table::Fit;
use super::{Page, Table, json};
use crate::identity::{Fingerprint, RecordCounts};
use crate::provider::Verdict;
use crate::text::{capitalise, list};

#[derive(Serialize)]
struct SignatureRow<'a> {
    n: u32,
    provider: &'a str,
    registration: Option<&'a str>,
    topic: Option<&'a str>,
    body: &'static str,
    signature: &'static str,
    secret: Option<&'a str>,
    cause: Option<&'static str>,
    diagnosis: Option<&'static str>,
    remedy: Option<&'static str>,
    place: String,
}

fn row(d: &Fingerprint) -> SignatureRow<'_> {
    let cause = d.signature.cause;
    SignatureRow {
        n: d.n,
        provider: &d.provider.name,
        registration: d.registration.as_deref(),
        topic: d.topic.as_deref(),
        body: d.body.into(),
        signature: d.signature.verdict.into(),
        secret: d.signature.secret.as_deref(),
        cause: cause.map(Into::into),
        diagnosis: cause.map(|cause| cause.diagnosis()),
        remedy: cause.map(|cause| cause.remedy()),
        place: d.place.to_string(),
    }
}

pub fn write_json(out: &mut dyn Write, deliveries: &[&Fingerprint]) -> io::Result<()> {
    json::write_lines(out, deliveries, |d| row(d))
}

pub fn write_csv(out: &mut dyn Write, deliveries: &[&Fingerprint]) -> io::Result<()> {
    super::csv::write(out, deliveries, |d| row(d))
}

pub fn page(deliveries: &[&Fingerprint]) -> Page {
    let mut table = Table::new([
        ("#", Fit::Whole),
        ("provider", Fit::Shorten(11)),
        ("webhook", Fit::Shorten(7)),
        ("signature", Fit::Whole),
        ("secret", Fit::Shorten(14)),
        ("cause", Fit::Shorten(18)),
    ]);
    for row in deliveries.iter().map(|d| row(d)) {
        table.add([
            &row.n.to_string(),
            row.provider,
            row.registration.unwrap_or_default(),
            row.signature,
            row.secret.unwrap_or_default(),
            row.cause.unwrap_or_default(),
        ]);
    }
    let mut page = Page::default();
    page.table(table);
    let verdicts = deliveries
        .iter()
        .map(|d| d.signature.verdict)
        .counts()
        .into_iter()
        .sorted()
        .map(|(verdict, number)| format!("{number} {verdict}"));
    page.text(format!("{}: {}.", RecordCounts::of(deliveries.iter().copied()), verdicts.collect_vec().join(", ")));
    let causes =
        deliveries.iter().filter_map(|d| Some(((d.signature.verdict, d.signature.cause?), d.n))).into_group_map();
    for ((verdict, cause), numbers) in causes.into_iter().sorted() {
        let mut lines = vec![format!("{}.", capitalise(cause.diagnosis()))];
        if cause.is_proven() && verdict == Verdict::Invalid {
            lines.push(
                "With that undone the signature matches. As captured it does not, so it stays invalid.".to_owned(),
            );
        }
        page.item(Item {
            label: verdict.to_string().to_uppercase(),
            title: format!("{} {}", capitalise(&crate::text::plural(numbers.len(), "delivery")), list(numbers)),
            alarming: verdict != Verdict::Valid,
            lines,
            next: Some(format!("{}.", cause.remedy())),
            commands: Vec::new(),
        });
    }
    if deliveries.iter().any(|d| d.signature.verdict == Verdict::Unchecked) {
        page.text("No secret was given. Pass one with --secret env:NAME or --secret file:PATH.");
    }
    page
}
