//! The commands that findings suggest. Each reads the same evidence in the same way as the run that found them.

use itertools::Itertools;

use super::Case;
use super::redirect::Redirect;
use crate::delivery::Witness;
use crate::identity::{Filter, Fingerprint, Role};
use crate::invocation::{Invocation, OptionValue};
use crate::receiver::Receiver;
use crate::time::Time;

impl<'a> Case<'a> {
    pub(super) fn command(&self, name: &str) -> Invocation {
        self.invocation.for_command(name)
    }

    pub(super) fn comparison(&self, earlier: &Fingerprint, later: &Fingerprint) -> Invocation {
        self.command("compare").with("a", earlier.n.to_string()).with("b", later.n.to_string())
    }

    /// Whether a replay has anything to send for this delivery's change.
    pub(super) fn has_body(&self, d: &Fingerprint) -> bool {
        let change = self.change_of(d);
        change.is_some_and(|change| self.evidence.copies(change).any(|copy| copy.body.is_whole()))
    }

    /// A dry run towards the receiver that these deliveries went to.
    pub(super) fn replay_to<'d>(&self, sent: impl IntoIterator<Item = &'d Fingerprint>) -> Invocation {
        let mut replay = self.command("replay");
        if !replay.has("paths") {
            // With no path, a replay would only resume what was planned.
            replay = replay.with_flag("--from-ledger");
        }
        // A delivery that `listen` took has `listen`'s own address. A replay to that would not be forwarded again.
        let addressed = sent.into_iter().filter(|d| d.receiver.is_known() && d.witness != Witness::Listener);
        let replay = match addressed.unique_by(|d| &d.receiver).exactly_one() {
            Ok(d) => {
                let replay = replay.with("--to", self.address(d));
                let is_other =
                    |to: &OptionValue| to.hint().is_some() || Receiver::new(&to.text()) != d.receiver.clone().masked();
                let is_respelled = replay.values("--to").any(is_other);
                // The reader fills in the address, and may spell it differently. What this receiver acknowledged must
                // still count.
                if is_respelled { replay.with("--same-as", d.receiver.as_str()) } else { replay }
            }
            Err(_) => replay.with("--to", OptionValue::address_of("the receiver that should have had them")),
        };
        replay.with_flag("--dry-run")
    }

    /// As [`Case::replay_to`], with nothing that was meant for another receiver.
    pub(super) fn replay_of(&self, sent: &[&Fingerprint]) -> Invocation {
        let replay = self.replay_to(sent.iter().copied());
        let receiver = &sent[0].receiver;
        let is_shared = self.deliveries().any(|(_, d)| d.role == Role::Event && d.receiver != *receiver);
        if is_shared && receiver.is_known() && sent.iter().all(|d| d.receiver == *receiver) {
            replay.with("--receiver", receiver.as_str())
        } else {
            replay
        }
    }

    /// The URL for a replay to this delivery's receiver. A scheme or a trailing slash can decide whether a request
    /// arrives, so a spelling that worked is preferred, and one that draws a redirect is never given.
    fn address(&self, d: &Fingerprint) -> OptionValue {
        if !d.receiver.has_host() {
            return OptionValue::address_of(&d.receiver);
        }
        let on_route = self.sent_on((&d.provider.name, &d.receiver));
        let answered = on_route.filter(|d| d.answer.acknowledged() || d.answer.is_redirect()).collect_vec();
        let best = answered.iter().copied().filter(|d| d.answer.acknowledged()).max_by_key(|d| d.n).unwrap_or(d);
        let latest = answered.into_iter().filter(|other| other.url == best.url).max_by_key(|d| d.n);
        let Some(redirected) = latest.filter(|d| d.answer.is_redirect()) else { return best.address().into() };
        match Redirect::of(redirected) {
            Some(redirect) if redirect.is_respelling => redirect.to.into(),
            _ => OptionValue::address_of("the receiver, in a form that draws no redirect"),
        }
    }
}

/// Ever narrower filters that all select these deliveries: by resource, then by topic too, then by time too.
pub(super) fn narrowings(wanted: &[&Fingerprint]) -> [Filter; 3] {
    let each = |pick: fn(&Fingerprint) -> Option<&str>| {
        let values: Option<Vec<_>> = wanted.iter().map(|d| pick(d)).collect();
        values.into_iter().flatten().unique().map(str::to_owned).collect_vec()
    };
    let by_resource = || Filter { resources: each(|d| d.resource.as_deref()), ..Filter::default() };
    let by_topic = || Filter { topics: each(|d| d.topic.as_deref()), ..by_resource() };
    let times: Option<Vec<_>> = wanted.iter().map(|d| d.at()).collect();
    let (since, until) = times.into_iter().flatten().minmax().into_option().unzip();
    // An `--until` with no fraction lasts to the end of its second.
    let until = until.map(|Time(micros)| Time(if micros % 1_000_000 == 0 { micros + 999_999 } else { micros }));
    [by_resource(), by_topic(), Filter { since, until, ..by_topic() }]
}

/// With the resources, topics and period of `filter`, where it has them.
pub(super) fn narrowed(mut command: Invocation, filter: &Filter) -> Invocation {
    for (option, values) in [("--resource", &filter.resources), ("--topic", &filter.topics)] {
        if !values.is_empty() {
            command = command.with_each(option, values);
        }
    }
    if let Some((since, until)) = filter.since.zip(filter.until) {
        command = command.with("--since", since.to_string()).with("--until", until.to_string());
    }
    command
}
