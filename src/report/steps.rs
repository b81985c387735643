//! The commands that a person runs next, about operations that a ledger holds.

use crate::decision::{Operation, Reason, State};
use crate::invocation::{Invocation, OptionValue};
use crate::ledger::LOCAL;
use crate::workspace::status::Outlet;

/// What a person calls an operation: its resource's id, or else its key.
pub(super) fn name(operation: &Operation) -> &str {
    operation.resource.as_ref().unwrap_or(&operation.key.text)
}

/// Another command on the same ledger, less whatever this one selected.
pub fn on_ledger(invocation: &Invocation, command: &str) -> Invocation {
    invocation.for_command("status").without("--target").without("--secret").for_command(command)
}

/// What to do about what is queued for a target, unless a `listen` will send it.
pub fn send(invocation: &Invocation, outlet: &Outlet) -> Option<Invocation> {
    if outlet.senders.is_listening {
        return None;
    }
    let (replay, name) = (on_ledger(invocation, "replay"), outlet.name.as_str());
    Some(match (&outlet.senders.options, outlet.receivers.last()) {
        _ if name == LOCAL => replay,
        (Some(options), _) if options.has("--to") || options.has("--exec") => replay.restoring(options),
        // The target is a route in the listener's configuration.
        (Some(options), _) => on_ledger(invocation, "listen").restoring(options),
        (None, Some(receiver)) => replay.with("--to", OptionValue::address_of(receiver)).with("--target", name),
        (None, None) => replay.with("--exec", OptionValue::command()).with("--target", name),
    })
}

/// A `ledger` command about this operation and no other.
pub fn about(invocation: &Invocation, command: &str, operation: &Operation, target: &str) -> Invocation {
    let scope = operation.key.scope.as_str().splitn(3, ' ').filter(|word| !word.is_empty());
    let command = on_ledger(invocation, command).with("id", operation.key.text.as_str());
    command.with("--target", target).with_each("--scope", scope)
}

/// What mends an operation that is held for this reason, where a person's word cannot.
pub fn remedy(reason: Reason) -> Option<&'static str> {
    match reason {
        Reason::NoBody => {
            Some("replay again with evidence that has the whole body. `hooksleuth pull` gets that from the provider.")
        }
        Reason::Unverified => Some("replay again with the right --secret, or with --trust-unverified."),
        Reason::Invalid => Some("replay again with the right --secret, or abandon what is forged."),
        Reason::CannotSign => Some("replay again with the --secret that signed it, or with --sign-with."),
        _ => None,
    }
}

/// A sentence and its commands, for one operation that needs a person. `about` makes a command about it.
pub fn settle(operation: &Operation, about: impl Fn(&str) -> Invocation) -> (&'static str, Vec<Invocation>) {
    let resolve = |result: &str, note: &str| about("ledger resolve").with("--as", result).with("--note", note);
    let (done, abandon) = (resolve("done", "found at the target"), resolve("abandoned", "not wanted"));
    match (operation.state(), operation.standing.reason.and_then(remedy)) {
        (State::Uncertain, _) => (
            "look at the target. If the work was done, run the first command. If it was not, run the second, which lets it go again:",
            vec![done, resolve("absent", "not at the target")],
        ),
        (State::Accepted | State::Succeeded, _) => (
            "enter what changed at the target by hand; --reveal shows the new values. Then record that:",
            vec![resolve("done", "entered by hand")],
        ),
        (State::Held, Some(remedy)) => (remedy, Vec::new()),
        (State::Held, None) => (
            "to send it all the same, run the first command. If the target has it, run the second, and to drop it, the third:",
            vec![about("ledger retry").with("--state", "held"), done, abandon],
        ),
        _ if operation.withholds => (
            "fix the cause, and run the first command, which sends this change and not the later one. To drop it, run the second:",
            vec![about("ledger retry"), abandon],
        ),
        _ => (
            "fix the cause, and run the first command. To drop it instead, run the second:",
            vec![about("ledger retry"), abandon],
        ),
    }
}
