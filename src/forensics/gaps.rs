//! What was given or asked for, and could not be checked. No all-clear holds while there is a gap.

use foldhash::HashSet;
use itertools::Itertools;

use super::routes::selects_entry;
use super::{Case, SendProgress, detector};
use crate::delivery::Text;
use crate::identity::{Filter, Fingerprint, Role, Sameness};

use crate::text::{count, list};

impl Case<'_> {
    /// A sentence for each gap.
    pub fn gaps(&self) -> Vec<String> {
        let mut gaps = self.idle_filters();
        if gaps.is_empty() && self.evidence.deliveries.is_empty() && self.listed.is_empty() {
            gaps.push("The evidence is empty, so nothing was checked.".to_owned());
        }
        gaps.extend(self.unjudged_by_filters());
        gaps.extend(self.unused.iter().map(|notice| format!("{notice}.")));
        gaps.extend(self.errors_after_success());
        gaps.extend(detector::effects::gap(self));
        gaps.extend(self.followed.into_iter().flat_map(|followed| followed.gaps.clone()));
        gaps
    }

    /// A sentence on the requests that were answered with a success and logged an error, unless a ledger has since
    /// learnt that the work is done.
    fn errors_after_success(&self) -> Option<String> {
        let belied = self.deliveries().filter(|(_, d)| d.answer.is_belied()).collect_vec();
        if belied.is_empty() {
            return None;
        }
        let handovers = self.followed.into_iter().flat_map(|followed| &followed.handovers);
        let done = handovers.filter(|handover| {
            matches!(handover.progress, SendProgress::Taken(Some(_)))
                && handover.target.is_owed(&self.evidence.deliveries[handover.delivery])
        });
        let done: HashSet<_> = done.filter_map(|handover| self.evidence.change_of(handover.delivery)).collect();
        let is_done = |at: usize| self.evidence.change_of(at).is_some_and(|change| done.contains(&change));
        let errored = belied.into_iter().filter(|(at, _)| !is_done(*at)).map(|(_, d)| d).collect_vec();
        let first = errored.first()?;
        let name = |d: &&Fingerprint| {
            d.event.as_ref().or(d.resource.as_ref()).map_or(format!("delivery {}", d.n), Text::to_string)
        };
        Some(format!(
            "The receiver answered {} to {} but logged an error, first for the request at {}; the work may not be done.",
            list(errored.iter().map(|d| d.answer.to_string()).unique()),
            list(errored.iter().map(name).unique()),
            first.place
        ))
    }

    /// A sentence on the filters that select nothing. Each value is tried by itself, since one mistyped order among
    /// several would otherwise go unnoticed.
    fn idle_filters(&self) -> Vec<String> {
        let filter = self.filter;
        let listed = self.listed.iter().filter(|entry| selects_entry(filter, entry)).collect_vec();
        let values = each_value(filter);
        let is_idle = |one: &Filter| {
            !self.deliveries().any(|(_, d)| one.selects(d)) && !listed.iter().any(|entry| selects_entry(one, entry))
        };
        if !filter.is_empty() && is_idle(&Filter::default()) {
            let matches_nothing = |one: &Filter| {
                !self.evidence.deliveries.iter().any(|d| one.selects(d))
                    && !self.listed.iter().any(|entry| selects_entry(one, entry))
            };
            let culprits = list(values.iter().filter(|(_, one)| matches_nothing(one)).map(|(option, _)| option));
            return vec![match culprits.as_str() {
                "" => "Nothing matches all the filters at once, so nothing was checked.".to_owned(),
                _ => format!("Nothing matches {culprits}, so nothing was checked."),
            }];
        }
        let idle = list(values.iter().filter(|(_, one)| is_idle(one)).map(|(option, _)| option));
        if idle.is_empty() {
            Vec::new()
        } else {
            vec![format!("Nothing is selected by {idle}, so that was not checked.")]
        }
    }

    /// A sentence on the deliveries that a filter leaves out only because they lack its field, and that may be among
    /// those meant.
    fn unjudged_by_filters(&self) -> Vec<String> {
        let filter = self.filter;
        let number = |lacks: fn(&Fingerprint) -> bool| {
            let on_route = |d: &&Fingerprint| {
                filter.selects_route(&d.provider.name, d.source.as_deref(), d.registration.as_deref(), &d.receiver)
            };
            self.evidence.deliveries.iter().filter(|d| d.role == Role::Event && lacks(d)).filter(on_route).count()
        };
        let mut gaps = Vec::new();
        if (filter.since.is_some() || filter.until.is_some())
            && let timeless @ 1.. = number(|d| d.at().is_none())
        {
            gaps.push(format!("The period leaves out {} with no time on record.", count(timeless, "delivery")));
        }
        if !filter.resources.is_empty()
            && let nameless @ 1.. = number(|d| d.resource.is_none() && d.sameness == Sameness::Opaque)
        {
            gaps.push(format!(
                "--resource leaves out {} with no body, which may be about it. Without --resource they are explained; `hooksleuth pull` gets their ids from the provider.",
                count(nameless, "delivery")
            ));
        }
        gaps
    }
}

/// Each value as an option, and as a filter of its own.
fn each_value(filter: &Filter) -> Vec<(String, Filter)> {
    let Filter { resources, topics, registrations, receivers, sources, providers, since, until, .. } = filter;
    let mut values = Vec::new();
    let any = Filter::default;
    let mut add = |option: &str, value: &dyn std::fmt::Display, one| values.push((format!("{option} {value}"), one));
    resources.iter().for_each(|id| add("--resource", id, Filter { resources: vec![id.clone()], ..any() }));
    topics.iter().for_each(|topic| add("--topic", topic, Filter { topics: vec![topic.clone()], ..any() }));
    registrations.iter().for_each(|id| add("--registration", id, Filter { registrations: vec![id.clone()], ..any() }));
    receivers.iter().for_each(|url| add("--receiver", url, Filter { receivers: vec![url.clone()], ..any() }));
    sources.iter().for_each(|name| add("--source", name, Filter { sources: vec![name.clone()], ..any() }));
    providers.iter().for_each(|name| add("--provider", name, Filter { providers: vec![name.clone()], ..any() }));
    since.iter().for_each(|time| add("--since", time, Filter { since: Some(*time), ..any() }));
    until.iter().for_each(|time| add("--until", time, Filter { until: Some(*time), ..any() }));
    values
}
