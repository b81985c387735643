//! A run's plan, or its closing summary, with the next command for each group that needs one.

use itertools::Itertools;
use serde_json::{Map, Value, json};
use strum::IntoEnumIterator;

use super::page::Item;
use super::table::Fit;
use super::{Page, Table, plan, steps};
use crate::decision::Doubled;
use crate::decision::{OLD_SIGNATURE, Operation, Reason, State};
use crate::invocation::Invocation;
use crate::mask;
use crate::provider::Providers;
use crate::pull::Service;
use crate::replay::Stop;
use crate::text::{capitalise, count, list};
use crate::workspace::replay::{Bodiless, Fold, Lack, Resend, StateGroup, Summary, SummaryLine};

pub struct ReplayReport<'a> {
    pub summary: &'a Summary,
    pub target: &'a str,
    /// Nothing was sent: it shows what would be.
    pub is_plan: bool,
    /// The ledger is gone with the run.
    pub is_fresh: bool,
    /// The command that was run.
    pub invocation: &'a Invocation,
}

impl ReplayReport<'_> {
    pub fn json(&self) -> Value {
        let summary = self.summary;
        let state_of = |operation: &Operation| {
            if self.is_plan && summary.sent.contains(&operation.id) { State::Received } else { operation.state() }
        };
        let counts = summary.operations.values().map(state_of).counts();
        let states: Map<_, _> =
            State::iter().map(|state| (state.to_string(), json!(counts.get(&state).unwrap_or(&0)))).collect();
        let tally = summary.tally();
        let accounted: Map<_, _> =
            SummaryLine::iter().map(|kind| (kind.to_string(), json!(tally.get(&kind).unwrap_or(&0)))).collect();
        let group = |group: &StateGroup| {
            let keys = group.operations.iter().map(|operation| &operation.key.text).collect_vec();
            let commands = self.item(group).commands;
            let hints = commands.iter().flat_map(Invocation::hints).unique().collect_vec();
            json!({ "state": group.state.to_string(), "reason": group.reason.map(|reason| reason.to_string()), "keys": keys, "commands": commands, "hints": hints })
        };
        let fold = |fold: &Fold| json!({ "key": fold.key, "fields": fold.fields.iter().map(|path| mask::path(path)).collect_vec() });
        json!({
            "target": self.target,
            "dry_run": self.is_plan,
            "deliveries": summary.records.deliveries(),
            "pulled_states": summary.records.pulled_states,
            "operations": summary.operations.len(),
            "sent": if self.is_plan { 0 } else { summary.attempted.len() },
            "would_send": if self.is_plan { Some(summary.sent.len()) } else { None },
            "attempts": if self.is_plan { 0 } else { summary.attempts },
            "refused": tally.get(&SummaryLine::Refused).unwrap_or(&0),
            "states": states,
            "accounted": accounted,
            "plan": plan::rows(summary, self.is_plan),
            "groups": summary.groups().iter().map(group).collect_vec(),
            "folded_changes": summary.folded_changes,
            "folds": summary.folds.iter().map(fold).collect_vec(),
            "warnings": self.warnings(),
        })
    }

    /// A plan lists its first `listed` operations.
    pub fn page(&self, listed: usize) -> Page {
        let (summary, mut page) = (self.summary, Page::default());
        let operations = count(summary.operations.len(), "operation");
        let read = if summary.resumed {
            format!("{} ledger holds {operations}", if self.is_plan { "the" } else { "The" })
        } else {
            format!("{} came to {operations}", summary.records)
        };
        let mut heading = format!("{}{read} for {}.", if self.is_plan { "Plan: " } else { "" }, self.target);
        if summary.records.is_mixed() {
            heading += &format!(" Of the {} records:", summary.records.total());
        }
        page.text(heading);
        let mut table = Table::new([("", Fit::Whole), ("", Fit::Whole), ("", Fit::Wrap(30))]);
        let tally = summary.tally();
        let width = tally.values().max().map_or(0, |most| most.to_string().len()) + 2;
        for (kind, number) in tally {
            let (label, meaning) = self.describe(kind);
            table.add([&format!("{number:>width$}"), label, meaning]);
        }
        page.table(table);
        if self.is_plan && !summary.operations.is_empty() {
            plan::add_to(&mut page, summary, listed);
        }
        if self.is_plan && summary.repeated > 0 {
            page.text(format!(
                "The target may already have done the work of {} to send.",
                count(summary.repeated, "operation")
            ));
        }
        summary.groups().iter().for_each(|group| page.item(self.item(group)));
        summary.bodiless.iter().for_each(|entries| page.item(self.bodiless(entries)));
        self.refusals().into_iter().chain(self.folds()).for_each(|item| page.item(item));
        self.warnings().into_iter().for_each(|warning| page.text(warning));
        page
    }

    fn describe(&self, kind: SummaryLine) -> (&'static str, &'static str) {
        match kind {
            SummaryLine::Sent if self.is_plan => ("to send", ""),
            SummaryLine::Sent if self.target == "local" => ("applied", "to the ledger alone; --to URL sends them"),
            SummaryLine::Sent => ("sent", ""),
            SummaryLine::AlreadyDone => ("already done", "the target has had them"),
            SummaryLine::Folded if self.summary.records.pulled_states > 0 => {
                ("folded", "a pulled state or another delivery stands for them")
            }
            SummaryLine::Folded => ("folded", "another delivery stands for the same operation"),
            SummaryLine::Refused if self.summary.refusals.is_empty() => ("refused", "they have no body"),
            SummaryLine::Refused if self.summary.bodiless.is_empty() => ("refused", "for their signature"),
            SummaryLine::Refused => ("refused", "for their signature, or for having no body"),
            SummaryLine::Held => ("held", "not sent, until a person decides"),
            SummaryLine::Ignored => ("ignored", "not sent, by your rules or your decision"),
            SummaryLine::Failed => ("failed", "the target did not take them"),
            SummaryLine::Uncertain => ("uncertain", "the target may or may not have done the work"),
            SummaryLine::Unsent => ("unsent", "still waiting"),
            SummaryLine::NotAnEvent => ("not an event", "pings, API errors and other traffic"),
            SummaryLine::NotSelected => ("not selected", "by the filters, or not meant for this target"),
        }
    }

    fn item(&self, group: &StateGroup) -> Item {
        let StateGroup { state, reason, operations } = group;
        let mut lines = match reason {
            None | Some(Reason::Attempt) => Vec::new(),
            Some(Reason::CapturedAnswer) => {
                vec!["The evidence shows that this receiver had it, and not whether it did the work.".to_owned()]
            }
            Some(reason) => vec![format!("{}.", capitalise(reason.explain().trim_start_matches("of ")))],
        };
        let details =
            operations.iter().filter_map(|operation| operation.standing.detail.as_deref()).unique().take(3).join("; ");
        if !details.is_empty() {
            lines.push(format!("Detail: {details}."));
        }
        let resources = list(operations.iter().filter_map(|operation| operation.resource.as_ref()).unique());
        if !resources.is_empty() {
            lines.push(format!("Resources: {resources}"));
        }
        lines.push(format!("Keys: {}", list(operations.iter().map(|operation| &operation.key.text))));
        let (next, commands) = self.next_step(group);
        Item {
            label: match state {
                State::Received => "UNSENT".to_owned(),
                state => state.to_string().to_uppercase().replace('_', " "),
            },
            title: count(operations.len(), "operation"),
            alarming: *state != State::Ignored,
            lines,
            next: Some(next.to_owned()),
            commands,
        }
    }

    /// What to do about a group, in words and as commands.
    fn next_step(&self, StateGroup { state, reason, operations }: &StateGroup) -> (&'static str, Vec<Invocation>) {
        let first = operations[0];
        let resend = Resend::of(*state).map(|group| {
            let released = self.invocation.again().with("--resend", group.to_string());
            released.with_each("--reason", reason.map(|reason| reason.to_string()))
        });
        let resolve = |result: &str, note: &str| {
            self.about(first, "ledger resolve").map(|command| command.with("--as", result).with("--note", note))
        };
        let done = resolve("done", "found at the target");
        let has_old_signature =
            operations.iter().any(|operation| operation.standing.detail.as_deref() == Some(OLD_SIGNATURE));
        match (state, reason) {
            _ if self.is_fresh && !(self.is_plan && *state == State::Held) => (
                "--fresh keeps no record, so there is nothing to settle, and another run sends everything again.",
                Vec::new(),
            ),
            (State::Uncertain, Some(Reason::Superseded)) if self.is_plan => {
                ("it is not sent again; after the run, record it as done or abandoned.", Vec::new())
            }
            (State::Uncertain, Some(Reason::Superseded)) => (
                "it is not sent again; record each as done or abandoned. For the first, one of:",
                done.into_iter().chain(resolve("abandoned", "a newer state was sent")).collect(),
            ),
            (State::Uncertain, Some(Reason::OlderSnapshot)) => (
                "check whether the work was done, and record it. Only if none was, and the resource may turn back, send them all again:",
                done.into_iter().chain(resend).collect(),
            ),
            (State::Uncertain, _) if self.is_plan => {
                ("check whether the work was done. Only if none was, send them all:", Vec::from_iter(resend))
            }
            (State::Uncertain, _) => (
                "check whether the work was done, and record each as done or absent. The first command records the first as done. Only if none was done, the second sends them all again:",
                done.into_iter().chain(resend).collect(),
            ),
            (State::Held, Some(Reason::CannotSign)) if !has_old_signature && self.is_plan => {
                ("replay again with the --secret that signed them, or with --sign-with.", Vec::new())
            }
            (State::Held, Some(Reason::CannotSign)) if !has_old_signature => (
                "replay again with the --secret that signed them, or with --sign-with. If only the provider can sign them, do their work by hand, and record each. For the first:",
                Vec::from_iter(resolve("done", "entered by hand")),
            ),
            (State::Held, Some(Reason::CannotSign)) => (
                "replay again with the --secret that signed them, or with --sign-with. If only their time is too old, and the receiver does not check it:",
                Vec::from_iter(resend),
            ),
            (State::Held, Some(Reason::MaybeThisReceiver)) => (
                "if it is this receiver, replay again with --same-as and its URL, so that its answers count, or check what became of each. If it is another:",
                Vec::from_iter(resend),
            ),
            (State::Held, Some(Reason::NotDoneYet)) => (
                "check whether the receiver has done the work since, or still will. Only if it will not:",
                Vec::from_iter(resend),
            ),
            (State::Held, Some(Reason::EventListOnly)) => {
                ("bound the outage with --since and --until, or send them all:", Vec::from_iter(resend))
            }
            (State::Held, Some(Reason::CurrentState)) => (
                "a key in --config, with --effects to say what was done, settles those that its rule matches. Pick any others with --resource, or abandon them. Only if the receiver may act on all of them again:",
                Vec::from_iter(resend),
            ),
            (State::Held, _) => match reason.and_then(steps::remedy) {
                Some(remedy) => (remedy, Vec::new()),
                None => ("if they should go all the same:", Vec::from_iter(resend)),
            },
            (State::TerminalFailed, _) => ("fix the cause, and then:", Vec::from_iter(resend)),
            (State::Ignored, _) => match self.about(first, "ledger show") {
                Some(show) => ("nothing, if that is what you meant. To see one:", vec![show]),
                None => ("nothing, if that is what you meant.", Vec::new()),
            },
            _ => ("it is safe to run again:", vec![self.again()]),
        }
    }

    /// Whether the ledger holds what the summary shows.
    fn is_recorded(&self) -> bool {
        !self.is_plan && !self.is_fresh
    }

    /// The command that carries on with this run. A pipe cannot be read again, so then it resumes from the ledger.
    fn again(&self) -> Invocation {
        let again = self.invocation.again();
        let is_piped = again.values("paths").all(|path| path.hint().is_some());
        if is_piped && self.is_recorded() && !again.has("--effects") { again.without("paths") } else { again }
    }

    /// A `ledger` command about this operation and no other.
    fn about(&self, operation: &Operation, command: &str) -> Option<Invocation> {
        if self.is_recorded() { Some(steps::about(self.invocation, command, operation, self.target)) } else { None }
    }

    fn bodiless(&self, Bodiless { provider, lack, deliveries, resources, period }: &Bodiless) -> Item {
        let mut lines =
            vec!["The evidence does not have their whole bodies, so there is nothing to verify or to send.".to_owned()];
        if !resources.is_empty() {
            lines.push(format!("Resources: {}", list(resources)));
        }
        if let Some((first, last)) = period {
            let until = if first == last { String::new() } else { format!(" to {}", last.spoken()) };
            lines.push(format!("They date from {}{until}.", first.spoken()));
        }
        let step = match lack {
            Lack::Pull if provider.name.parse::<Service>().is_ok() => {
                "get them from the provider with `hooksleuth pull`, and replay its file beside this evidence."
            }
            Lack::Pull if *provider == Providers::unknown() => {
                "add a capture that has the bodies, or the file of a `hooksleuth pull` if it can ask their provider."
            }
            Lack::Pull => "add a capture that has the bodies, or have the provider resend them.",
            Lack::Queue(query) => {
                lines.push(
                    "The pull may have a later state for each, but nothing says which resources they were about."
                        .to_owned(),
                );
                lines.push(format!("The rows of the sender's queue do: {query}"));
                "export those rows, and replay again with that file too."
            }
            Lack::Match => {
                lines.push("Nothing that this run takes from the pull is known to stand for them.".to_owned());
                "see that the pull covers that time, and that this run admits and selects its records. If so, the provider has no more to give: check by hand what the receiver has."
            }
        };
        Item {
            label: "NO BODIES".to_owned(),
            title: count(*deliveries, "delivery"),
            alarming: true,
            lines,
            next: Some(format!("{step} To see what was lost:")),
            commands: vec![self.invocation.for_command("explain")],
        }
    }

    fn refusals(&self) -> Option<Item> {
        let (refusals, changes) = (&self.summary.refusals, self.summary.refused_changes);
        if refusals.is_empty() {
            return None;
        }
        Some(Item {
            label: "REFUSED".to_owned(),
            title: count(refusals.values().sum(), "delivery"),
            alarming: changes > 0,
            lines: vec![format!(
                "Their signatures: {}. {}",
                list(refusals.iter().map(|(verdict, number)| format!("{number} {verdict}"))),
                if changes > 0 {
                    format!("That leaves {} unsent, and uses up no key.", count(changes, "change"))
                } else {
                    "They use up no key.".to_owned()
                }
            )],
            next: Some(
                "add any missing --secret; --trust-unverified admits all but the invalid. To see why each was refused:"
                    .to_owned(),
            ),
            commands: vec![self.invocation.for_command("verify")],
        })
    }

    fn folds(&self) -> Option<Item> {
        let summary = self.summary;
        let line = |fold: &Fold| {
            format!(
                "{}: a later change differs in {}.",
                fold.key,
                if fold.fields.is_empty() {
                    "its body".to_owned()
                } else {
                    list(fold.fields.iter().map(|path| mask::path(path)))
                }
            )
        };
        let first = summary.folds.first()?;
        let operation = summary.operations.values().find(|operation| operation.key.text == first.key);
        let show = operation.and_then(|operation| self.about(operation, "ledger show"));
        Some(Item {
            label: "FOLDED".to_owned(),
            title: format!("{} of other content, not sent under your keys", count(summary.folded_changes, "change")),
            alarming: false,
            lines: summary.folds.iter().take(5).map(line).collect(),
            next: Some(format!(
                "a finer key releases them.{}",
                if show.is_some() { " To list the first key's:" } else { "" }
            )),
            commands: Vec::from_iter(show),
        })
    }

    fn warnings(&self) -> Vec<String> {
        let (summary, mut warnings) = (self.summary, Vec::new());
        warnings.extend(summary.stop.map(|stop| match stop {
            Stop::Interrupted => "The run was interrupted, and let what was in flight finish.".to_owned(),
            Stop::TargetDown => "The run stopped after ten failed or uncertain attempts in a row.".to_owned(),
            Stop::Paused(until) => format!(
                "The target asked, with Retry-After, for no requests before {}. Run again then, raise --max-wait, or pass --unpause to try at once.",
                until.spoken()
            ),
        }));
        warnings.extend(summary.doubled.iter().take(5).map(|doubled| match doubled {
            Doubled::Surely(keys) => {
                format!("This evidence shows that {} are one change. Each was sent, so check the target.", list(keys))
            }
            Doubled::Maybe(key, doubt) => format!(
                "This evidence shows that {key} may be a repeat: {}. It was sent, so check the target.",
                doubt.explain()
            ),
        }));
        let besides = summary.sent_besides();
        if !besides.is_empty() {
            let (verb, operations) =
                (if self.is_plan { "would send" } else { "sent" }, count(besides.len(), "more operation"));
            warnings.push(format!(
                "It also {verb} {operations}, which this evidence shows to be a real change: {}.",
                list(besides)
            ));
        }
        if summary.unfolded > 0 {
            warnings.push(format!(
                "This run's rules release {} that earlier rules folded.",
                count(summary.unfolded, "change")
            ));
        }
        for (name, schedule) in &summary.still_retrying {
            let schedule = schedule.map(|schedule| format!(" ({schedule})")).unwrap_or_default();
            warnings.push(format!("{name} may still retry these by itself{schedule}. A replay does not cancel that, so the receiver may get them again."));
        }
        if summary.found_nothing() && !summary.has_refused_a_change() {
            warnings.push("No change was found in what the paths and filters select.".to_owned());
        }
        warnings
    }
}
