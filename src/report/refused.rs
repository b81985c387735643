//! The part of `status` about requests that `listen` refused.

use itertools::Itertools;
use serde_json::{Value, json};

use super::page::Item;
use super::steps;
use crate::invocation::Invocation;
use crate::text::count;
use crate::time::{MINUTE, Resolution};
use crate::workspace::refused::Refused;

fn advise(refused: &Refused, invocation: &Invocation) -> (String, Option<Invocation>) {
    let Refused { provider, refusals, site } = refused;
    // A request leaves its provider a little after the change that it tells of.
    let since = refusals.first.minus(10 * MINUTE).written(Resolution::Minute);
    let command = provider.sending.pull.as_ref().map(|advice| {
        let pull = advice.command(steps::on_ledger(invocation, "pull"), provider, site.as_deref());
        pull.with("--since", since).with("--output", "refused.jsonl")
    });
    let step =
        if command.is_some() { "and then pull them for a replay:" } else { "and have the provider resend them." };
    let (first, last) = (refusals.first.spoken(), refusals.last.spoken());
    let sentence = format!(
        "From {first} to {last}, for their signature, path or size. They were not kept. If they were real, mend the route, {step}"
    );
    (sentence, command)
}

pub fn item(refused: &Refused, invocation: &Invocation) -> Item {
    let ((sentence, command), refusals) = (advise(refused, invocation), &refused.refusals);
    let requests = count(refusals.requests as usize, "request");
    Item {
        label: "REFUSED".to_owned(),
        title: format!("{requests} in the name of {}, route {}", refused.provider.title(), refusals.route),
        alarming: true,
        lines: vec![sentence],
        next: None,
        commands: command.into_iter().collect(),
    }
}

pub fn json(refused: &Refused, invocation: &Invocation) -> Value {
    let ((sentence, command), refusals) = (advise(refused, invocation), &refused.refusals);
    json!({
        "state": "refused", "reason": null, "route": refusals.route, "provider": refusals.provider,
        "requests": refusals.requests, "operations": 0, "resources": [], "since": refusals.first, "until": refusals.last,
        "sentence": sentence, "hints": command.iter().flat_map(Invocation::hints).collect_vec(), "command": command,
    })
}
