//! Operations as they stand after a person's word, and how those that are queued get to their targets.

use super::page::Item;
use super::{Page, steps};
use crate::decision::Operation;
use crate::invocation::Invocation;
use crate::text::count;
use crate::workspace::status::Outlet;

/// How many operations get a sentence of their own.
const SHOWN: usize = 10;

/// `outlets` are the targets of those that are queued.
pub fn page(operations: &[Operation], outlets: &[Outlet], invocation: &Invocation) -> Page {
    let mut page = Page::default();
    let (queued, others): (Vec<_>, Vec<_>) = operations.iter().partition(|operation| operation.standing.queued);
    for operation in others.iter().take(SHOWN) {
        let (key, state) = (&operation.key.text, operation.state());
        page.text(match operation.standing.reason {
            Some(reason) if !state.is_done() => format!("{key} is now {state}, because {}.", reason.explain()),
            _ => format!("{key} is now {state}."),
        });
    }
    if others.len() > SHOWN {
        page.text(format!("`hooksleuth ledger list` has the other {}.", count(others.len() - SHOWN, "operation")));
    }
    if !queued.is_empty() {
        let names = queued.iter().map(|operation| steps::name(operation));
        page.item(on_their_way(crate::text::list(itertools::Itertools::unique(names)), outlets, invocation));
    }
    if operations.is_empty() {
        page.text("No operation is in that state.");
    }
    page
}

pub fn on_their_way(title: String, outlets: &[Outlet], invocation: &Invocation) -> Item {
    let listening = outlets.iter().filter(|outlet| outlet.senders.is_listening);
    let lines = listening.map(|outlet| format!("`listen` is running, and sends to {}.", outlet.name)).collect();
    let commands: Vec<_> = outlets.iter().filter_map(|outlet| steps::send(invocation, outlet)).collect();
    let next = if commands.is_empty() {
        None
    } else {
        Some("no `listen` is running, so send what is queued with:".to_owned())
    };
    Item { label: "QUEUED".to_owned(), title, alarming: false, lines, next, commands }
}
