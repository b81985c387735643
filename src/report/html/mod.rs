//! A postmortem in one file: no script, no request, and a size that the evidence does not change.

mod charts;

use anyhow::Result;
use askama::Template;
use itertools::Itertools;

use super::explain::Postmortem;
use super::page::{Item, PageBlock};
use super::{Page, Table, changes, escape, fingerprint, timeline};
use crate::forensics::{Case, Relation};
use crate::spool::Bodies;
use charts::{Copies, Histogram, Lanes};

const ROWS: usize = 150;
const DIFFERENCES: usize = 8;

#[derive(Template)]
#[template(path = "report.html", config = "src/report/html/askama.toml")]
struct HtmlReport {
    verdict: Vec<PageBlock>,
    histogram: Option<Histogram>,
    lanes: Option<Lanes>,
    rest: Vec<PageBlock>,
}

/// `extra` goes after the identity table.
pub fn render(
    case: &Case,
    postmortem: &Postmortem,
    extra: Page,
    bodies: &mut dyn Bodies,
    reveal: bool,
) -> Result<String> {
    let verdict = postmortem.verdict;
    let selected = case.deliveries().map(|(at, _)| at).collect_vec();
    // Only some deliveries are shown: those from just before the first that the worst finding cites.
    let focus = verdict.findings.first().and_then(|finding| finding.deliveries().next());
    let start =
        focus.map_or(0, |n| selected.partition_point(|at| case.evidence.deliveries[*at].n < n).saturating_sub(10));
    let window = |length: usize| {
        let start = start.min(selected.len().saturating_sub(length));
        &selected[start..selected.len().min(start + length)]
    };
    let shown = window(ROWS);

    let mut rest = Page::default();
    let (table, mut legend) = fingerprint::table(case.evidence, shown);
    if shown.len() < selected.len() {
        legend.push(format!(
            "These are {} of {}; `hooksleuth fingerprint` lists them all.",
            shown.len(),
            verdict.records
        ));
    }
    rest.heading("Identities");
    rest.text(legend.join(" "));
    rest.table(table);
    rest.0.extend(extra.0);

    let new = shown.iter().copied().filter(|at| case.relations[*at] == Relation::First);
    let moments = timeline::moments(case, &new.collect::<Vec<_>>(), bodies, reveal)?;
    let differing = moments.iter().filter_map(|moment| {
        Some((
            moment.delivery,
            moment.changed.as_deref().filter(|changed| changed.iter().any(|changed| !changed.volatile))?,
        ))
    });
    for (at, (d, changed)) in differing.take(DIFFERENCES).enumerate() {
        if at == 0 {
            rest.heading("Differences");
        }
        rest.text(format!("Delivery {} changed {} {}:", d.n, d.noun(), d.resource.as_deref().unwrap_or_default()));
        rest.table(changes::table(&changed[..changed.len().min(12)], ["before", "after"]));
    }

    // What a provider lists never arrived, so it is not drawn.
    let arrived =
        |some: &[usize]| some.iter().copied().filter(|at| !case.evidence.deliveries[*at].is_listed()).collect_vec();
    let copies = Copies::new(case);
    let report = HtmlReport {
        verdict: postmortem.page().0,
        histogram: Histogram::new(&copies, &arrived(&selected), postmortem.zone),
        lanes: Lanes::new(&copies, &arrived(window(70))),
        rest: rest.0,
    };
    Ok(report.render()?)
}

fn cells(table: &Table) -> (Vec<String>, Vec<Vec<String>>) {
    let columns = table.filled();
    let names = columns.iter().map(|at| escape::for_html(&table.columns[*at].0)).collect();
    (
        names,
        table
            .rows
            .iter()
            .take(10 * ROWS)
            .map(|row| columns.iter().map(|at| escape::for_html(&row[*at])).collect())
            .collect(),
    )
}

fn class(item: &Item) -> &'static str {
    if item.alarming { "finding alarming" } else { "finding" }
}
