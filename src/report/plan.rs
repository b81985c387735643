//! The operations of a run, one to a row: what each is about, and what the run does with it.

use std::io::{self, Write};

use serde::Serialize;

use super::table::Fit;
use super::{Page, Table};
use crate::decision::{Operation, Reason, State};
use crate::workspace::replay::Summary;

/// How many rows leave room on one screen for the rest of a plan.
pub const SCREENFUL: usize = 12;

#[derive(Serialize)]
pub struct PlanRow<'a> {
    resource: Option<&'a str>,
    topic: Option<&'a str>,
    status: Option<&'a str>,
    action: &'static str,
    reason: Option<&'static str>,
    state: &'static str,
    key: &'a str,
}

/// In a plan, the summary's sent operations are those that would be.
pub fn rows(summary: &Summary, is_plan: bool) -> Vec<PlanRow<'_>> {
    summary.listed(usize::MAX).into_iter().map(|operation| row(summary, operation, is_plan)).collect()
}

fn row<'a>(summary: &'a Summary, operation: &'a Operation, is_plan: bool) -> PlanRow<'a> {
    let is_sent = summary.sent.contains(&operation.id);
    let state = if is_plan && is_sent { State::Received } else { operation.state() };
    let action = match state {
        _ if is_sent && is_plan => "send",
        _ if is_sent => "sent",
        State::Accepted | State::Succeeded => "already done",
        State::Held => "hold",
        State::Ignored => "ignore",
        State::Uncertain => "uncertain",
        State::RetryableFailed | State::TerminalFailed => "failed",
        State::Received | State::Processing => "unsent",
    };
    PlanRow {
        resource: operation.resource.as_deref(),
        topic: operation.topic.as_deref(),
        status: summary.status(operation).map(|status| status.as_str()),
        action,
        reason: operation.standing.reason.filter(|reason| !is_sent && *reason != Reason::Attempt).map(Into::into),
        state: state.into(),
        key: &operation.key.text,
    }
}

pub fn write_csv(out: &mut dyn Write, rows: &[PlanRow]) -> io::Result<()> {
    super::csv::write(out, &rows.iter().collect::<Vec<_>>(), |row| *row)
}

/// The first `most` rows of a plan.
pub fn add_to(page: &mut Page, summary: &Summary, most: usize) {
    let mut table = Table::new([
        ("resource", Fit::Shorten(12)),
        ("topic", Fit::Shorten(14)),
        ("status", Fit::Drop),
        ("action", Fit::Whole),
        ("reason", Fit::Whole),
    ]);
    for operation in summary.listed(most) {
        let PlanRow { resource, topic, status, action, reason, .. } = row(summary, operation, true);
        table.add([resource, topic, status, Some(action), reason].map(Option::unwrap_or_default));
    }
    page.table(table);
    if let more @ 1.. = summary.operations.len().saturating_sub(most) {
        page.text(format!("And {more} more. --dry-run --format csv lists them all."));
    }
}
