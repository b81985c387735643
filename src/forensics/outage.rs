//! When a receiver was missing deliveries, and how to get what it missed from the provider.

use std::time::Duration;

use foldhash::HashSet;
use itertools::Itertools;

use super::Case;
use crate::delivery::Witness;
use crate::identity::{Fingerprint, Role};
use crate::invocation::{Invocation, OptionValue};
use crate::provider::Provider;
use crate::time::{MINUTE, Time, TimeResolution};

/// How long a change may wait in the sender's queue, and so precede its delivery.
pub(super) const QUEUED: Duration = MINUTE.saturating_mul(10);

/// The period that a finding advises the user to pull, and from whom.
pub(super) struct Outage<'a> {
    pub provider: &'a Provider,
    /// The provider's address, where its own records give it.
    pub site: Option<&'a str>,
    /// The last time at which deliveries are known to have got through.
    pub began: Option<Time>,
    /// `None` where the evidence shows no recovery.
    pub ended: Option<Time>,
}

/// The shop's address, if the shop's own log gives it. Anyone can send a receiver a header, and the user's API key must
/// not go to an address that came that way.
pub(super) fn site(d: &Fingerprint) -> Option<&str> {
    if d.witness == Witness::Sender { d.source.as_deref() } else { None }
}

impl<'a> Case<'a> {
    /// The outage in which these deliveries failed: from their webhooks' last acknowledgement before them to the first
    /// one after.
    pub(super) fn outage(&self, failed: &[&'a Fingerprint]) -> Outage<'a> {
        let around = |(sender, failed): (_, Vec<&&Fingerprint>)| {
            let (first, last) = failed.iter().filter_map(|d| d.at()).minmax().into_option()?;
            let sent = self.sent_by(sender).iter().map(|at| &self.evidence.deliveries[*at]);
            let took = sent.filter(|d| d.role == Role::Event && d.answer.acknowledged()).filter_map(Fingerprint::at);
            let before = took.clone().filter(|at| *at <= first).max();
            Some((before.unwrap_or(first), took.filter(|at| *at > last).min()))
        };
        let spans = failed.iter().into_group_map_by(|d| d.sender()).into_iter().filter_map(around).collect_vec();
        let ends: Option<Vec<_>> = spans.iter().map(|(_, ended)| *ended).collect();
        Outage {
            provider: failed[0].provider,
            site: failed.iter().map(|d| site(d)).all_equal_value().ok().flatten(),
            began: spans.iter().map(|(began, _)| *began).min(),
            ended: ends.into_iter().flatten().max(),
        }
    }

    /// `None` for a provider that cannot be asked.
    pub(super) fn pull(&self, outage: &Outage) -> Option<Invocation> {
        let advice = outage.provider.sending.pull.as_ref()?;
        let mut pull = ["--topic", "--since", "--until"].into_iter().fold(self.command("pull"), Invocation::without);
        pull = advice.command(pull, outage.provider, outage.site);
        // Where no delivery says whose it is, a list of webhooks may.
        let name = &outage.provider.name;
        let owners = self.listed.iter().filter(|entry| entry.provider == *name).map(|entry| entry.source.as_deref());
        if let Ok(Some(owner)) = owners.into_iter().all_equal_value()
            && advice.place.is_some()
            && self.evidence.deliveries.iter().all(|d| d.provider.name != *name || d.source.is_none())
        {
            pull = pull.with("place", owner);
        }
        let since = outage.began.map(|began| began.minus(QUEUED).written(TimeResolution::Minute).into());
        let unknown = || OptionValue::incomplete("TIME", "In the command, TIME stands for when the outage began.");
        pull = pull.with("--since", since.unwrap_or_else(unknown));
        if let Some(ended) = outage.ended {
            pull = pull.with("--until", ended.written(TimeResolution::Second));
        }
        Some(pull.with_each("--logs", self.invocation.values("paths").cloned()).with("--output", "outage.jsonl"))
    }

    /// What a pull holds for the receiver of this delivery.
    pub(super) fn pulled_for(&self, d: &'a Fingerprint) -> impl Iterator<Item = &'a Fingerprint> + Clone {
        let on_route = move |other: &&Fingerprint| {
            other.is_listed()
                && other.witness != Witness::EventList
                && (other.provider, &other.receiver) == (d.provider, &d.receiver)
                && (d.shop().is_none() || other.shop() == d.shop())
        };
        self.evidence.deliveries.iter().filter(on_route)
    }

    /// How many of these deliveries a replay has nothing for: no body, and no later state of their resource.
    pub(super) fn unsendable(&self, lost: &[&'a Fingerprint]) -> usize {
        let states = self.pulled_for(lost[0]).filter(|d| d.is_state());
        let pulled: HashSet<_> = states.map(|d| (&d.kind, &d.resource)).collect();
        lost.iter().filter(|d| !self.has_body(d) && !pulled.contains(&(&d.kind, &d.resource))).count()
    }
}
