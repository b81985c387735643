//! Who sends what where, from traffic, from lists, or from both.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use itertools::Itertools;

use super::Case;
use crate::capture::Registration;
use crate::delivery::Text;
pub(super) use crate::identity::covers;
use crate::identity::{Filter, Role, Sender};
use crate::receiver::Receiver;
use crate::time::Time;

#[derive(Default)]
pub struct SeenRoute<'a> {
    pub provider: &'a str,
    pub source: Option<&'a str>,
    pub id: Option<&'a str>,
    pub receiver: Receiver,
    pub topics: BTreeSet<&'a str>,
    pub listed: Option<&'a Registration>,
    pub deliveries: usize,
    /// The number of the last delivery counted, so that the elements of a batch count once.
    last: Option<u32>,
    pub pings: usize,
    pub period: Option<(Time, Time)>,
}

pub fn routes<'a>(case: &Case<'a>, reveal: bool) -> Vec<SeenRoute<'a>> {
    let mut seen = BTreeMap::<Sender, SeenRoute>::new();
    let arrived = || {
        case.deliveries().map(|(_, d)| d).filter(|d| !d.is_listed() && !matches!(d.role, Role::Other | Role::Unsent))
    };
    let (pings, others) = (arrived().filter(|d| d.role == Role::Ping), arrived().filter(|d| d.role != Role::Ping));
    // A ping does not name its source, so it is counted with the sender that differs from its own only in having one.
    let mut sourced = HashMap::<Sender, Sender>::default();
    let sourceless = |sender| Sender { source: None, ..sender };
    for d in others.chain(pings) {
        let own = d.sender();
        let sender = if d.role == Role::Ping { sourced.get(&sourceless(own)).copied().unwrap_or(own) } else { own };
        let route = seen.entry(sender).or_insert_with(|| {
            sourced.entry(sourceless(sender)).or_insert(sender);
            SeenRoute {
                provider: sender.provider,
                source: sender.source,
                id: sender.registration,
                receiver: d.receiver.clone(),
                ..SeenRoute::default()
            }
        });
        if d.role == Role::Ping {
            route.pings += 1;
        } else {
            route.deliveries += usize::from(route.last.replace(d.n) != Some(d.n));
            route.topics.extend(d.topic.as_deref());
            route.period = d.at().map(|at| (route.period.map_or(at, |(first, _)| first), at)).or(route.period);
        }
    }
    let mut routes: Vec<SeenRoute> = seen.into_values().collect();
    let mut by_id = (0..routes.len()).into_group_map_by(|at| routes[*at].id);
    for entry in case.listed {
        let same_id = by_id.entry(Some(&entry.id)).or_default();
        let receiver = if reveal { Receiver::revealed(&entry.url) } else { Receiver::new(&entry.url) };
        let is_entry = |route: &SeenRoute| {
            route.id.is_some_and(|id| is_listed_as(entry, route.provider, route.source, id))
                && route.receiver == receiver
        };
        let at = match same_id.iter().copied().find(|at| is_entry(&routes[*at])) {
            Some(at) => at,
            None if case.filter.selects_route(&entry.provider, entry.shop(), Some(&entry.id), &receiver) => {
                same_id.push(routes.len());
                routes.push(SeenRoute {
                    provider: &entry.provider,
                    source: entry.shop(),
                    id: Some(&entry.id),
                    receiver,
                    ..SeenRoute::default()
                });
                routes.len() - 1
            }
            None => continue,
        };
        routes[at].listed = Some(entry);
        routes[at].topics = entry.topics.iter().map(Text::as_str).collect();
    }
    routes.sort_by(|a, b| {
        a.provider.cmp(b.provider).then_with(|| natord::compare(a.id.unwrap_or_default(), b.id.unwrap_or_default()))
    });
    routes
}

pub(super) fn is_listed_as(entry: &Registration, provider: &str, source: Option<&str>, id: &str) -> bool {
    entry.provider == provider
        && entry.id == id
        && (source.is_none() || entry.shop().is_none_or(|own| Some(own) == source))
}

/// The topics that both lists bring.
pub(super) fn shared_topics<'a>(a: &'a [Text], b: &'a [Text]) -> Vec<&'a str> {
    let narrower = |(a, b): (&'a Text, &'a Text)| {
        if covers(a, b) {
            Some(b.as_str())
        } else if covers(b, a) {
            Some(a.as_str())
        } else {
            None
        }
    };
    itertools::iproduct!(a, b).filter_map(narrower).collect()
}

/// Whether the filter selects an entry of a list of webhooks. An entry has no resource and no time, so a filter on
/// those selects none.
pub(super) fn selects_entry(filter: &Filter, entry: &Registration) -> bool {
    let has_topic = |wanted: &String| entry.topics.iter().any(|topic| covers(wanted, topic) || covers(topic, wanted));
    filter.resources.is_empty()
        && filter.since.is_none()
        && filter.until.is_none()
        && (filter.topics.is_empty() || filter.topics.iter().any(has_topic))
        && filter.selects_route(&entry.provider, entry.shop(), Some(&entry.id), &Receiver::new(&entry.url))
}
