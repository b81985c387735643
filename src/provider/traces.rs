//! Knows a provider by what a log keeps of its requests: a payload, or an event's id.

use std::sync::OnceLock;

use foldhash::HashSet;
use regex::bytes::{Regex, RegexBuilder};

use super::definition::Provider;
use super::registry::Providers;
use crate::delivery::{Request, Text};
use crate::document::{Kind, Value};
use crate::template::{Condition, Location, View};

pub struct Traces {
    pub providers: Providers,
    /// The one that `--provider` names.
    pub named: Option<&'static Provider>,
    /// The members at which the conditions on a body start.
    members: OnceLock<HashSet<Text>>,
    mentions: OnceLock<Mentions>,
}

struct Mentions {
    any: Option<Regex>,
    each: Vec<(&'static Provider, bool, Regex)>,
}

fn holds(conditions: &[Condition], payload: Value) -> bool {
    let view = View { request: &Request::default(), body: Some(payload), item: None };
    conditions.iter().any(|condition| condition.holds(|location| view.get(location)))
}

impl Traces {
    pub fn new(providers: &Providers, named: Option<&'static Provider>) -> Traces {
        Traces { providers: providers.share(), named, members: OnceLock::new(), mentions: OnceLock::new() }
    }

    /// Most values in a log have none of the members that a provider looks for.
    fn may_be_known(&self, payload: Value) -> bool {
        let members = self.members.get_or_init(|| {
            let conditions = self.providers.all().flat_map(|p| [&p.recognise, &p.payloads, &p.resources]).flatten();
            let first_step = |location: &Location| match location {
                Location::Body(path) => path.steps().first().cloned(),
                _ => None,
            };
            // Each of a condition's members must be there, so one of them is enough to look for.
            let rarest = |condition: &Condition| condition.locations().filter_map(first_step).max_by_key(Text::len);
            conditions.filter_map(rarest).collect()
        });
        payload.kind() == Kind::Array || payload.children().any(|member| members.contains(&*member.name()))
    }

    /// One sender may imitate another's bodies, so a body's look never overrules `--provider`.
    fn is_allowed(&self, provider: &Provider) -> bool {
        self.named.is_none_or(|named| named == provider)
    }

    pub fn of_payload(&self, payload: Value) -> Option<&'static Provider> {
        if !self.may_be_known(payload) {
            return None;
        }
        self.providers
            .all()
            .find(|p| holds(&p.recognise, payload) || (self.is_allowed(p) && holds(&p.payloads, payload)))
    }

    pub fn of_resource(&self, resource: Value) -> Option<&'static Provider> {
        if !self.may_be_known(resource) {
            return None;
        }
        self.providers.all().find(|provider| self.is_allowed(provider) && holds(&provider.resources, resource))
    }

    pub fn suits_named(&self, payload: Value) -> bool {
        let Some(provider) = self.named else { return false };
        let view = View { request: &Request::default(), body: Some(payload), item: None };
        let view = provider.at_first_item(view);
        let ids = &provider.identity;
        [&ids.event, ids.resource_in(view).id].iter().any(|id| id.render(|location| view.get(location)).is_some())
    }

    /// The provider and id of the first event that the text names.
    pub fn mention(&self, text: &[u8]) -> Option<(&'static Provider, Text)> {
        let mentions = self.mentions.get_or_init(|| {
            let compile = |pattern: &str| RegexBuilder::new(pattern).unicode(false).build().ok();
            let providers = self.named.into_iter().chain(self.providers.all());
            let rules = providers.filter_map(|provider| Some((provider, provider.mention.as_ref()?)));
            let each: Vec<_> =
                rules.filter_map(|(p, rule)| Some((p, rule.if_named, compile(&rule.pattern)?))).collect();
            // Ids that count only beside their provider's name have no rare start, so the name is quicker to look for.
            let sign = |(provider, if_named, regex): &(&Provider, bool, Regex)| {
                if *if_named && self.named != Some(provider) {
                    format!("(?i:{})", regex::escape(&provider.name))
                } else {
                    format!("(?:{regex})")
                }
            };
            let any: Vec<_> = each.iter().map(sign).collect();
            Mentions { any: compile(&any.join("|")), each }
        });
        if mentions.any.as_ref().is_some_and(|any| !any.is_match(text)) {
            return None;
        }
        let lower = text.to_ascii_lowercase();
        let is_named =
            |provider: &Provider| self.named == Some(provider) || crate::text::contains(&lower, &provider.name);
        let mut candidates = mentions.each.iter().filter(|(provider, if_named, _)| !if_named || is_named(provider));
        candidates.find_map(|(provider, _, regex)| {
            Some((*provider, Text::from_utf8_lossy(regex.captures(text)?.get(1)?.as_bytes())))
        })
    }
}
