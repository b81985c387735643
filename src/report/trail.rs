//! An operation's trail: from its deliveries, through attempts and decisions, to its external id.

use itertools::Itertools;
use serde_json::{Value, json};

use super::changes::{self, Changed};
use super::ledger::row;
use super::page::Item;
use super::table::Fit;
use super::{Page, Table, steps};
use crate::decision::Reason;
use crate::delivery::Text;
use crate::invocation::Invocation;
use crate::time::Time;
use crate::workspace::trail::{DeliveryRole, HistoryLine, Link, Trail};

fn changed(link: &Link, reveal: bool) -> Option<Vec<Changed>> {
    link.differences.clone().map(|found| changes::masked(found, reveal))
}

pub fn json(trail: &Trail, reveal: bool) -> Value {
    let link = |link: &Link| {
        let d = &link.delivery;
        json!({
            "role": link.part, "received_at": d.at(), "registration": d.registration, "delivery": d.delivery, "event": d.event, "topic": d.topic,
            "resource": d.resource, "body_sha256": d.body_sha256().map(hex::encode), "response_status": d.answer.status,
            "place": d.place.to_string(), "pruned": d.slot.is_none(), "differences": changed(link, reveal),
        })
    };
    let step = |step: &HistoryLine| json!({ "at": step.at, "by": step.actor, "event": step.event, "state": step.state.to_string(), "note": step.note });
    let mut whole = json!(row(&trail.operation, &trail.target));
    whole["deliveries"] = trail.deliveries.iter().map(link).collect();
    whole["history"] = trail.steps.iter().map(step).collect();
    whole
}

pub fn add_to(page: &mut Page, trail: &Trail, reveal: bool) {
    let operation = &trail.operation;
    let is_stopped = !operation.state().is_done() && !operation.state().is_sendable();
    let because = match operation.standing.reason {
        Some(reason) if is_stopped => format!(", because {}", reason.explain()),
        _ => String::new(),
    };
    let id = operation.standing.external_id.as_ref().map(|id| format!(" Its external id is {id}.")).unwrap_or_default();
    page.heading(operation.key.text.as_str());
    let is_heard = matches!(operation.standing.reason, Some(Reason::CapturedAnswer)) || !operation.state().is_done();
    let detail = match &operation.standing.detail {
        Some(detail) if is_heard => format!(" Detail: {detail}."),
        _ => String::new(),
    };
    page.text(format!(
        "At {} it is {}{because}, after {}.{detail}{id}",
        trail.target,
        operation.state(),
        crate::text::count(operation.standing.attempts as usize, "attempt")
    ));

    let mut deliveries = Table::new([
        ("received (UTC)", Fit::Drop),
        ("webhook", Fit::Shorten(7)),
        ("topic", Fit::Shorten(13)),
        ("answer", Fit::Drop),
        ("delivery", Fit::Wrap(24)),
    ]);
    for link in &trail.deliveries {
        let d = &link.delivery;
        let what = match (link.part, changed(link, reveal).as_deref().map(changes::in_brief)) {
            (DeliveryRole::Sent, _) => "the one to send".to_owned(),
            (DeliveryRole::Copy, _) => "a copy".to_owned(),
            (DeliveryRole::Folded, Some(fields)) => format!("folded, and not sent; it changes {fields}"),
            (DeliveryRole::Folded, None) => "folded, and not sent; its content differs".to_owned(),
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
    let sent = trail.deliveries.iter().filter(|link| matches!(link.part, DeliveryRole::Sent));
    sent.for_each(|link| page.text(format!("The one to send is from {}.", link.delivery.place)));

    let mut steps =
        Table::new([("time (UTC)", Fit::Whole), ("step", Fit::Whole), ("state", Fit::Whole), ("note", Fit::Wrap(20))]);
    for step in &trail.steps {
        let is_deed = matches!(step.event.as_str(), "attempt" | "resolve" | "release");
        let by = if is_deed { step.actor.as_ref().map(|actor| format!("by {actor}")) } else { None };
        steps.add([
            &moment(step.at),
            step.event.as_str(),
            step.state.into(),
            &step.note.iter().map(Text::as_str).chain(by.as_deref()).join("; "),
        ]);
    }
    page.table(steps);
}

/// For an operation that needs a person. `by_resource`: its resource's id is enough to name it.
pub fn next(Trail { operation, target, .. }: &Trail, by_resource: bool, invocation: &Invocation) -> Item {
    let (sentence, commands) = steps::settle(operation, |command| match &operation.resource {
        Some(resource) if by_resource => steps::on_ledger(invocation, command).with("id", resource.as_str()),
        _ => steps::about(invocation, command, operation, target),
    });
    let title = steps::name(operation).to_owned();
    Item {
        label: "NEEDS YOU".to_owned(),
        title,
        alarming: true,
        lines: Vec::new(),
        next: Some(sentence.to_owned()),
        commands,
    }
}

fn moment(at: Time) -> String {
    format!("{} {}", at.date(), at.clock())
}
