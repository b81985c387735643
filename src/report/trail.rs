//! An operation's trail: from its deliveries, through attempts and decisions, to its external id.

use super::changes::{self, Changed};
use super::ledger::row;
use super::table::Fit;
use super::{Page, Table};
use crate::delivery::Text;
use crate::identity::{self, Fingerprint};
use crate::ledger::{Ledger, Operation, Step};
use crate::provider::Providers;
use crate::time::Time;
use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

pub struct Trail {
    operation: Operation,
    target: Text,
    deliveries: Vec<Link>,
    steps: Vec<Step>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    Sent,
    Copy,
    Folded,
}

struct Link {
    delivery: Fingerprint,
    role: Role,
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
                Role::Sent
            } else if folded {
                Role::Folded
            } else {
                Role::Copy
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
                (Role::Sent, _) => "the one to send".to_owned(),
                (Role::Copy, _) => "a copy".to_owned(),
                (Role::Folded, Some(fields)) => format!("folded, and not sent; it changes {fields}"),
                (Role::Folded, None) => "folded, and not sent; its content differs".to_owned(),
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
        let sent = self.deliveries.iter().filter(|link| matches!(link.role, Role::Sent));
        sent.for_each(|link| page.text(format!("The one to send is from {}.", link.delivery.place)));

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
