//! The part of `status` about requests that `listen` refused.

use itertools::Itertools;
use serde_json::{Value, json};

use super::page::Item;
use super::steps;
use crate::invocation::{self, Invocation};
use crate::secret;
use crate::text::count;
use crate::time::{MINUTE, TimeResolution};
use crate::workspace::refused::Refused;
use crate::workspace::status::Status;

const FILE: &str = "refused.jsonl";

/// A replay straight to the route's target. Through `listen`, an older state would pass for one that has just come.
fn replay(refused: &Refused, status: &Status, invocation: &Invocation) -> Invocation {
    let replay = steps::on_ledger(invocation, "replay").with("paths", FILE);
    let is_for_provider = |given: &invocation::OptionValue| {
        secret::split(&given.text()).0.is_none_or(|named| named.eq_ignore_ascii_case(&refused.provider.name))
    };
    let may_be_route =
        |command: &Invocation| !command.has("--secret") || command.values("--secret").any(is_for_provider);
    let senders = status.targets.iter().map(|target| &target.outlet.senders);
    let options = senders.filter(|senders| senders.is_listening).filter_map(|senders| senders.options.as_ref());
    let only = options.map(|options| replay.clone().restoring(options)).filter(may_be_route).exactly_one().ok();
    // If `status` was given --target, the route's own target may be one that it left out, so this one is not surely it.
    let known = only.filter(|command| (command.has("--to") || command.has("--exec")) && !invocation.has("--target"));
    let unknown = || {
        let hint = "In the command, URL stands for the route's `to`. Add the route's --target, if it has one.";
        let replay = replay.with("--secret", invocation::OptionValue::webhook_secret());
        replay.with("--to", invocation::OptionValue::incomplete("URL", hint))
    };
    known.unwrap_or_else(unknown).with_flag("--dry-run")
}

/// A sentence, and where the provider can be pulled from, a pull and a replay.
fn advise(refused: &Refused, status: &Status, invocation: &Invocation) -> (String, Vec<Invocation>) {
    let Refused { provider, refusals, site } = refused;
    // A request leaves its provider a little after the change that it tells of.
    let since = refusals.first.minus(10 * MINUTE).written(TimeResolution::Minute);
    let command = provider.sending.pull.as_ref().map(|advice| {
        let pull = advice.command(steps::on_ledger(invocation, "pull"), provider, site.as_deref());
        pull.with("--since", since).with("--output", FILE)
    });
    let step = if command.is_some() {
        "pull them, and replay the file to the route's own target. Do not replay it to `listen`, which would let an older state go over a newer one:"
    } else {
        "and have the provider resend them."
    };
    let (first, last) = (refusals.first.spoken(), refusals.last.spoken());
    let sentence = format!(
        "From {first} to {last}, for their signature, path or size. They were not kept. If they were real, mend the route, {step}"
    );
    (sentence, command.into_iter().flat_map(|pull| [pull, replay(refused, status, invocation)]).collect())
}

pub fn item(refused: &Refused, status: &Status, invocation: &Invocation) -> Item {
    let (sentence, commands) = advise(refused, status, invocation);
    let refusals = &refused.refusals;
    let requests = count(refusals.requests as usize, "request");
    Item {
        label: "REFUSED".to_owned(),
        title: format!("{requests} in the name of {}, route {}", refused.provider.title(), refusals.route),
        alarming: true,
        lines: vec![sentence],
        next: None,
        commands,
    }
}

pub fn json(refused: &Refused, status: &Status, invocation: &Invocation) -> Value {
    let (sentence, commands) = advise(refused, status, invocation);
    let refusals = &refused.refusals;
    json!({
        "state": "refused", "reason": null, "route": refusals.route, "provider": refusals.provider,
        "requests": refusals.requests, "operations": 0, "resources": [], "since": refusals.first, "until": refusals.last,
        "sentence": sentence, "hints": commands.iter().flat_map(Invocation::hints).collect_vec(),
        "command": commands.first(), "replay": commands.get(1),
    })
}
