//! Operations as the ledger holds them, and the trail of each.

use std::io::{self, Write};

use anyhow::Result;
use compact_str::ToCompactString;
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::changes::{self, Changed};
use super::table::{self, Fit};
use super::{Page, Table};
use crate::delivery::Text;
use crate::identity::{self, Fingerprint};
use crate::ledger::{Ledger, Operation, Step, TargetId, TargetNames};
use crate::provider::Providers;
use crate::time::Time;

#[derive(Serialize)]
pub struct Row<'a> {
    key: &'a str,
    target: &'a str,
    state: &'static str,
    resource: Option<&'a str>,
    attempts: u32,
    external_id: Option<&'a str>,
    reason: Option<&'static str>,
    detail: Option<&'a str>,
    scope: &'a str,
    planned_at: Time,
    sent_at: Option<Time>,
    not_before: Option<Time>,
}

pub fn row<'a>(operation: &'a Operation, target: &'a str) -> Row<'a> {
    Row {
        key: &operation.key,
        target,
        state: operation.state().into(),
        resource: operation.entry.resource.as_deref(),
        attempts: operation.attempts,
        external_id: operation.external_id.as_deref(),
        reason: operation.standing.reason.map(Into::into),
        detail: operation.detail.as_deref(),
        scope: operation.scope.trim_end(),
        planned_at: operation.planned_at,
        sent_at: operation.sent_at,
        not_before: operation.not_before,
    }
}

pub fn write_json(out: &mut dyn Write, operations: &[Operation], targets: &TargetNames) -> io::Result<()> {
    super::json::write_lines(out, &operations.iter().collect_vec(), |operation| {
        row(operation, &targets[&operation.target])
    })
}

pub fn write_csv(out: &mut dyn Write, operations: &[Operation], targets: &TargetNames) -> io::Result<()> {
    table::write_csv(out, &operations.iter().collect_vec(), |operation| row(operation, &targets[&operation.target]))
}

/// The external id, or why it is in its state.
fn remark(operation: &Operation) -> Text {
    let reason = operation.standing.reason.filter(|reason| *reason != crate::ledger::Reason::Attempt);
    operation
        .external_id
        .clone()
        .or(reason.map(|reason| reason.to_compact_string()))
        .or(operation.detail.clone())
        .unwrap_or_default()
}

pub fn page(operations: &[Operation], targets: &TargetNames) -> Page {
    let mut page = Page::default();
    for (target, operations) in operations
        .iter()
        .into_group_map_by(|operation| operation.target.0)
        .into_iter()
        .sorted_by_key(|(target, _)| *target)
    {
        let mut table = Table::new([
            ("key", Fit::Whole),
            ("state", Fit::Whole),
            ("attempts", Fit::Drop),
            ("result", Fit::Shorten(14)),
        ]);
        operations.iter().for_each(|operation| {
            table.add([
                operation.key.clone(),
                operation.state().to_compact_string(),
                operation.attempts.to_compact_string(),
                remark(operation),
            ])
        });
        page.heading(format!("Target {}", targets[&TargetId(target)]));
        page.table(table);
    }
    if operations.is_empty() {
        page.text("No operations.");
    }
    page
}

/// From the deliveries, through attempts and decisions, to the external id.
pub struct Trail {
    operation: Operation,
    target: Text,
    deliveries: Vec<Link>,
    steps: Vec<Step>,
}

struct Link {
    delivery: Fingerprint,
    role: &'static str,
    /// For a change that a rule folded in: how it differs from the one that is sent.
    changed: Option<Vec<Changed>>,
}

impl Trail {
    /// With no deliveries, for a report that shows them itself.
    pub fn steps(ledger: &mut Ledger, operation: Operation, target: &str) -> Result<Trail> {
        Ok(Trail { steps: ledger.history(operation.id)?, operation, target: target.into(), deliveries: Vec::new() })
    }

    pub fn whole(
        ledger: &mut Ledger,
        operation: Operation,
        target: &str,
        providers: &Providers,
        reveal: bool,
    ) -> Result<Trail> {
        let carried = ledger.carried_by(operation.id)?;
        let sent = ledger.delivery_of(&operation, providers)?;
        let mut deliveries = ledger.deliveries(providers, carried.keys().copied().chain(sent.row))?;
        deliveries.sort_by_key(|d| d.order);
        let link = |delivery: Fingerprint| {
            let folded =
                delivery.row.and_then(|row| carried.get(&row)) == Some(&true) && delivery.content != sent.content;
            let changed = folded.then(|| identity::differences(ledger, &sent, &delivery)).transpose()?.flatten();
            let role = if delivery.row == sent.row {
                "sent"
            } else if folded {
                "folded"
            } else {
                "copy"
            };
            Ok(Link { delivery, role, changed: changed.map(|found| changes::masked(found, reveal)) })
        };
        let deliveries = deliveries.into_iter().map(link).collect::<Result<_>>()?;
        Ok(Trail { deliveries, ..Trail::steps(ledger, operation, target)? })
    }

    pub fn json(&self) -> Value {
        let link = |Link { delivery: d, role, changed }: &Link| {
            json!({
                "role": role, "received_at": d.at(), "registration": d.registration, "delivery": d.delivery, "event": d.event, "topic": d.topic,
                "resource": d.resource, "body_sha256": d.body_sha256().map(hex::encode), "response_status": d.answer.status,
                "place": d.place.to_string(), "pruned": d.slot.is_none(), "differences": changed,
            })
        };
        let step = |step: &Step| json!({ "at": step.at, "by": step.actor, "event": step.event, "state": step.state.to_string(), "note": step.note });
        let mut whole = json!(row(&self.operation, &self.target));
        whole["deliveries"] = self.deliveries.iter().map(link).collect();
        whole["history"] = self.steps.iter().map(step).collect();
        whole
    }

    pub fn add_to(&self, page: &mut Page) {
        let operation = &self.operation;
        let reason =
            operation.standing.reason.filter(|_| !operation.state().is_done() && !operation.state().is_sendable());
        let because = reason.map(|reason| format!(", because {}", reason.explain())).unwrap_or_default();
        let id = operation.external_id.as_ref().map(|id| format!(" Its external id is {id}.")).unwrap_or_default();
        page.heading(operation.key.as_str());
        page.text(format!(
            "At {} it is {}{because}, after {}.{id}",
            self.target,
            operation.state(),
            crate::text::count(operation.attempts as usize, "attempt")
        ));

        let mut deliveries = Table::new([
            ("received (UTC)", Fit::Drop),
            ("webhook", Fit::Shorten(7)),
            ("topic", Fit::Shorten(13)),
            ("answer", Fit::Drop),
            ("delivery", Fit::Wrap(24)),
        ]);
        for Link { delivery: d, role, changed } in &self.deliveries {
            let what = match (*role, changed.as_deref().map(changes::in_brief)) {
                ("sent", _) => format!("the one to send, from {}", d.place),
                ("copy", _) => "a copy".to_owned(),
                (_, Some(fields)) => format!("folded, and not sent; it changes {fields}"),
                (_, None) => "folded, and not sent; its content differs".to_owned(),
            };
            let answer = if d.answer.is_known() { d.answer.to_string() } else { String::new() };
            deliveries.add([
                &d.at().map(moment).unwrap_or_default(),
                d.registration.as_deref().unwrap_or_default(),
                d.topic.as_deref().unwrap_or_default(),
                &answer,
                &what,
            ]);
        }
        page.table(deliveries);

        let mut steps = Table::new([
            ("time (UTC)", Fit::Whole),
            ("step", Fit::Whole),
            ("state", Fit::Whole),
            ("note", Fit::Wrap(20)),
        ]);
        for step in &self.steps {
            let by =
                matches!(step.event.as_str(), "attempt" | "resolve" | "release").then(|| format!("by {}", step.actor));
            steps.add([
                &moment(step.at),
                step.event.as_str(),
                step.state.into(),
                &step.note.iter().map(Text::as_str).chain(by.as_deref()).join("; "),
            ]);
        }
        page.table(steps);
    }
}

fn moment(at: Time) -> String {
    format!("{} {}", at.date(), at.clock())
}
