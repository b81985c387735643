//! What a pull found, what it cannot see, and what to run next.

use itertools::Itertools;
use serde_json::{Value, json};

use super::Page;
use super::page::Item;
use crate::invocation::Invocation;
use crate::pull::{Pull, Pulled, WebhookState};
use crate::receiver::Receiver;
use crate::text::{count, list};

pub struct PullReport<'a> {
    pub pull: &'a Pull<'a>,
    pub pulled: &'a Pulled,
    pub replays: Vec<Invocation>,
}

impl PullReport<'_> {
    pub fn json(&self) -> Value {
        let Pulled { contents, sealed, blind_spots } = self.pulled;
        let window = self.pull.window;
        let webhooks = contents.webhooks.iter().map(|webhook| {
            json!({ "id": webhook.id, "receiver": Receiver::new(&webhook.url), "state": webhook.state.to_string() })
        });
        let counts = contents.counts.iter().map(|(noun, number)| (noun.replace(' ', "_"), json!(number)));
        json!({
            "provider": self.pull.service.to_string(),
            "file": self.pull.output.to_string_lossy(),
            "sealed": sealed,
            "since": window.since,
            "until": window.until,
            "counts": counts.collect::<serde_json::Map<_, _>>(),
            "webhooks": webhooks.collect_vec(),
            "gaps": contents.gaps,
            "blind_spots": blind_spots,
            "commands": self.commands(),
        })
    }

    pub fn page(&self) -> Page {
        let contents = &self.pulled.contents;
        let window = self.pull.window;
        let mut page = Page::default();
        let counts = contents.counts.iter().map(|(noun, number)| count(*number, noun));
        let until = window.until.map(|until| format!(" until {}", until.spoken())).unwrap_or_default();
        page.text(format!(
            "Wrote {} to {}, for the time since {}{until}.",
            list(counts.chain([count(contents.webhooks.len(), "webhook")])),
            self.pull.output.display(),
            window.since.spoken(),
        ));
        for state in [WebhookState::Disabled, WebhookState::Paused] {
            let off = contents.webhooks.iter().filter(|webhook| webhook.state == state).collect_vec();
            if !off.is_empty() {
                let named = off.iter().map(|webhook| format!("{} (to {})", webhook.id, Receiver::new(&webhook.url)));
                let (noun, verb) = if off.len() == 1 { ("Webhook", "is") } else { ("Webhooks", "are") };
                let advice = if state == WebhookState::Disabled && self.pull.service.keeps_only_states() {
                    " Once it is on again, pull what changed in between, with that time as --until."
                } else {
                    ""
                };
                page.text(format!("{noun} {} {verb} {state}.{advice}", list(named)));
            }
        }
        if !contents.gaps.is_empty() {
            let (label, title) = ("gap".to_owned(), "What this pull lacks".to_owned());
            page.item(Item { label, title, alarming: true, lines: contents.gaps.clone(), ..Item::default() });
        }
        let lines = self.pulled.blind_spots.iter().map(ToString::to_string).collect();
        page.item(Item { label: "note".into(), title: "What no pull can see".into(), lines, ..Item::default() });
        self.add_next_step(&mut page);
        page
    }

    /// None for a file that `replay` would refuse.
    fn commands(&self) -> &[Invocation] {
        if self.pulled.sealed { &self.replays } else { &[] }
    }

    fn add_next_step(&self, page: &mut Page) {
        if !self.pulled.sealed {
            return page.text(
                "The file is not sealed, since anyone on the way could have altered answers that came over plain \
                 HTTP. Pull over HTTPS, or vouch for it: replay it with --sign-with and --trust-unverified.",
            );
        }
        if self.replays.is_empty() {
            return page.text("Nothing in the file is left to replay. If you expected more, move --since back.");
        }
        let mut lines = Vec::new();
        if self.pull.service.keeps_only_states() && self.replays[0].values("paths").count() == 1 {
            lines.push(
                "A state does not show whether it arrived. Unless nothing has arrived since --since, add the \
                 logs of deliveries to the command, or pull with --until."
                    .to_owned(),
            );
        }
        let title = "See what a replay would send".to_owned();
        page.item(Item { label: "next".into(), title, lines, commands: self.replays.clone(), ..Item::default() });
    }
}
