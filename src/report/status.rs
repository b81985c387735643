//! What waits at each target and what needs a person: for each group, one sentence and one command.

use itertools::Itertools;
use serde_json::{Value, json};

use super::page::Item;
use super::table::Fit;
use super::{Page, Table, Terminal, refused, steps};
use crate::decision::{Operation, Reason, State};
use crate::invocation::Invocation;
use crate::ledger::Pile;
use crate::text::{count, list, plural};
use crate::time;
use crate::workspace::status::{BacklogGroup, Status, TargetStatus};

/// A terminal's 24 lines, less one for the prompt.
const SCREEN: usize = 23;
/// How many groups get a line each, where they cannot all be given in full.
const LINES: usize = 8;

pub struct StatusReport<'a> {
    pub status: &'a Status,
    pub invocation: &'a Invocation,
}

/// The words that `--state` takes.
fn word(pile: Pile) -> &'static str {
    match pile {
        Pile::Stuck(State::TerminalFailed, _) => "failed",
        Pile::Stuck(state, _) => state.into(),
        Pile::Failing => "failing",
        Pile::Queued => "queued",
        Pile::Withholding => "withheld",
    }
}

fn reason(pile: Pile) -> Option<Reason> {
    match pile {
        Pile::Stuck(_, reason) => reason,
        Pile::Failing | Pile::Queued => None,
        Pile::Withholding => Some(Reason::Folded),
    }
}

/// Such as `orders 35, 36 and 40 more`, with as many ids as fit.
fn title(group: &BacklogGroup, width: usize) -> String {
    let naming = |shown: usize| {
        let mut names = group.sample[..shown].iter().map(steps::name).unique().map(str::to_owned).collect_vec();
        let unnamed = group.size - shown;
        if unnamed > 0 {
            names.push(format!("{unnamed} more"));
        }
        match &group.kind {
            Some(kind) if group.sample.iter().all(|operation| operation.resource.is_some()) => {
                format!("{} {}", plural(names.len(), kind), list(names))
            }
            _ => list(names),
        }
    };
    let fitting = (1..=group.sample.len()).rev().map(naming).find(|title| title.len() <= width);
    fitting.unwrap_or_else(|| count(group.size, "operation"))
}

impl StatusReport<'_> {
    pub fn json(&self) -> Value {
        let status = self.status;
        let group = |(target, group): (&TargetStatus, &BacklogGroup)| {
            let (sentence, command) = self.advise(target, group);
            json!({
                "target": target.outlet.name, "state": word(group.pile), "reason": reason(group.pile).map(|reason| reason.to_string()),
                "operations": group.size, "resources": group.resources,
                "since": if group.pile == Pile::Withholding { None } else { Some(group.sample[0].planned_at) },
                "details": details(group).into_iter().map(|(_, detail)| detail).collect_vec(),
                "sentence": sentence, "command": command, "hints": command.hints().collect_vec(),
            })
        };
        let target = |target: &TargetStatus| {
            let outlet = &target.outlet;
            json!({ "name": outlet.name, "listening": outlet.senders.is_listening, "paused_until": target.paused_until })
        };
        let refused = status.refused.iter().map(|found| refused::json(found, status, self.invocation));
        json!({
            "needs_person": status.needs_person(),
            "queued": status.count(|pile| pile == Pile::Queued),
            "withheld": status.count(|pile| pile == Pile::Withholding),
            "targets": status.targets.iter().map(target).collect_vec(),
            "groups": status.groups().into_iter().map(group).chain(refused).collect_vec(),
        })
    }

    /// With as many groups in full as leave it on one screen.
    pub fn screen(&self, terminal: Terminal) -> Page {
        let fits = |page: &Page| {
            let mut text = Vec::new();
            page.write_text(&mut text, terminal).is_ok() && memchr::memchr_iter(b'\n', &text).count() <= SCREEN
        };
        let most = self.status.groups().len().min(SCREEN / 4);
        (1..=most).rev().map(|full| self.page(full)).find(fits).unwrap_or_else(|| self.page(0))
    }

    /// The `full` most pressing groups come with their advice.
    pub fn page(&self, full: usize) -> Page {
        let mut page = Page::default();
        let groups = self.status.groups();
        page.text(self.headline());
        self.status.refused.iter().for_each(|found| page.item(refused::item(found, self.status, self.invocation)));
        let (full, rest) = groups.split_at(full.min(groups.len()));
        full.iter().for_each(|(target, group)| page.item(self.item(target, group)));
        let mut table = Table::new([("", Fit::Whole), ("", Fit::Shorten(20)), ("", Fit::Shorten(16))]);
        for (target, group) in rest.iter().take(LINES) {
            let place = if self.status.targets.len() > 1 { target.outlet.name.as_str() } else { "" };
            table.add([word(group.pile).to_uppercase().as_str(), &title(group, 40), place]);
        }
        page.table(table);
        match rest.len() {
            0 => {}
            1..=LINES => page.text("Add --all for what to do about each."),
            more => {
                page.text(format!("Add --all for {}, and what to do about each.", count(more - LINES, "more group")))
            }
        }
        page
    }

    fn headline(&self) -> String {
        let status = self.status;
        let place = match &status.targets[..] {
            [] => return "This ledger has no target, so nothing in it was sent or is waiting to be.".to_owned(),
            [target] => target.outlet.name.to_string(),
            targets => count(targets.len(), "target"),
        };
        let needs = match status.needs_person() {
            0 => "nothing is uncertain, failed or held".to_owned(),
            1 => "1 operation needs you".to_owned(),
            many => format!("{many} operations need you"),
        };
        let queued = match status.count(|pile| pile == Pile::Queued) {
            0 => "nothing is".to_owned(),
            1 => "1 is".to_owned(),
            many => format!("{many} are"),
        };
        format!("{place}: {needs}, and {queued} queued.")
    }

    fn item(&self, target: &TargetStatus, group: &BacklogGroup) -> Item {
        let (sentence, command) = self.advise(target, group);
        let mut lines = Vec::new();
        if self.status.targets.len() > 1 {
            lines.push(format!("At {}.", target.outlet.name));
        }
        for (operation, detail) in details(group).into_iter().take(2) {
            lines.push(if group.size == 1 {
                detail.to_owned()
            } else {
                format!("{}: {detail}", steps::name(operation))
            });
        }
        lines.push(sentence);
        Item {
            label: word(group.pile).to_uppercase(),
            title: title(group, 66),
            alarming: group.pile.needs_person(),
            lines,
            next: None,
            commands: vec![command],
        }
    }

    /// A sentence and a command for a group. None of these commands can do work twice: where a person must decide, it
    /// is `ledger show`, which prints the choices.
    fn advise(&self, target: &TargetStatus, group: &BacklogGroup) -> (String, Invocation) {
        let on_ledger = |command| steps::on_ledger(self.invocation, command);
        let at_target = |command| {
            let command = on_ledger(command);
            if self.status.has_several_targets {
                command.with("--target", target.outlet.name.as_str())
            } else {
                command
            }
        };
        let of_group = |command| {
            let narrowed = if let Pile::Stuck(_, reason) = group.pile { reason } else { None };
            at_target(command).with("--state", word(group.pile)).with_each("--reason", narrowed.map(<&str>::from))
        };
        let ids = || group.sample.iter().map(steps::name).unique();
        let look = |one: &str, many: &str| {
            if group.size == group.sample.len() {
                (one.to_owned(), at_target("ledger show").with_each("id", ids()))
            } else {
                (many.to_owned(), of_group("ledger list"))
            }
        };
        let because = reason(group.pile).filter(|reason| !matches!(reason, Reason::Attempt | Reason::CapturedAnswer));
        let because = because.map(|reason| format!(", because {}", reason.explain()));
        let (fact, (step, command)) = match group.pile {
            Pile::Stuck(State::Uncertain, _) => (
                "The target may or may not have done the work".to_owned(),
                look("Look there, and record which:", "`ledger reconcile` settles many at once. To list them:"),
            ),
            Pile::Stuck(State::TerminalFailed, _) => {
                let retry = if group.goes_by_resources {
                    on_ledger("ledger retry").with_each("id", ids())
                } else {
                    of_group("ledger retry")
                };
                match because {
                    Some(because) => (format!("Not sent{because}"), ("To send all the same:".to_owned(), retry)),
                    None => {
                        ("The target did not do the work".to_owned(), ("Fix the cause, and then:".to_owned(), retry))
                    }
                }
            }
            Pile::Stuck(..) => (
                format!("Waiting for you{}", because.unwrap_or_default()),
                look("To decide:", "`ledger show ID` gives the choices. To list them:"),
            ),
            Pile::Failing => (
                "Tried five times or more, and still queued".to_owned(),
                ("Fix the cause. To see the answers:".to_owned(), at_target("ledger show").with_each("id", ids())),
            ),
            Pile::Withholding => (
                "A later change has the same key, so it was not sent".to_owned(),
                look("To see what changed:", "`ledger show ID` says what changed. To list them:"),
            ),
            Pile::Queued => {
                let age = time::spoken(self.status.at.distance(group.sample[0].planned_at));
                let paused =
                    target.paused_until.map(|until| format!(", and the target is paused until {}", until.spoken()));
                let step = match steps::send(self.invocation, &target.outlet) {
                    None => ("`listen` is sending them. To list them:".to_owned(), of_group("ledger list")),
                    Some(_) if target.outlet.senders.is_replaying => {
                        ("A replay is running. To list them:".to_owned(), of_group("ledger list"))
                    }
                    Some(send) => ("Nothing is sending them. This does:".to_owned(), send),
                };
                (format!("The oldest has waited {age}{}", paused.unwrap_or_default()), step)
            }
        };
        (format!("{fact}. {step}"), command)
    }
}

/// The different things that were last said of a group's sample, each with the first operation that it was said of.
fn details(group: &BacklogGroup) -> Vec<(&Operation, &str)> {
    if group.pile == Pile::Withholding {
        return Vec::new();
    }
    let said = group.sample.iter().filter_map(|operation| Some((operation, operation.standing.detail.as_deref()?)));
    said.unique_by(|(_, detail)| *detail).collect()
}
