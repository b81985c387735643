//! An entry of a provider's list of webhooks.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;

use super::numbers;
use super::path::{at, has};
use crate::capture::chunk::ParsedChunk;
use crate::capture::field;
use crate::capture::listed::{ListId, Registration, SwitchedOff};
use crate::delivery::{Spot, Text};
use crate::document::{Value, glob};
use crate::time::Time;

/// Far more than any provider gives one registration.
const MAX_SCOPES: usize = 256;
/// The providers' words for a registration that sends nothing. Any other, such as a translation, may mean the opposite.
const OFF: [&str; 5] = ["paused", "disabled", "inactive", "deleted", "false"];

/// Where a list keeps each fact.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RegistrationShape {
    id: String,
    url: String,
    name: Option<String>,
    topics: Option<String>,
    /// A pattern for the names of booleans, one for each topic.
    flags: Option<String>,
    active: Option<String>,
    inactive: Option<String>,
    source: Option<String>,
    #[serde(default)]
    scope: Vec<String>,
    /// Values in `scope` that mean the same as another, or as none.
    #[serde(default)]
    scope_aliases: BTreeMap<String, String>,
    /// Each setting that leaves out some events, or some of their fields.
    #[serde(default)]
    narrowing: Vec<String>,
    failures: Option<String>,
    /// The registrations that such a list never shows.
    omits: Option<String>,
    /// The provider's word for why it is not active.
    status: Option<String>,
    /// When the registration was last changed, in UTC.
    modified: Option<String>,
}

impl RegistrationShape {
    pub fn read(&self, entry: Value, provider: &str, spot: Spot, chunk: &mut ParsedChunk) {
        let text =
            |path: &str| at(entry, path)?.text().map(|text| Text::from(text.trim())).filter(|text| !text.is_empty());
        let optional = |path: &Option<String>| text(path.as_ref()?);
        let Some(id) = text(&self.id) else {
            return chunk.problem(spot, "the registration has no id; export its id column too");
        };
        let Some(url) = text(&self.url) else {
            return chunk.omission(&format!("registration {id} shows no URL, so it is left out"));
        };
        let active = match self.active.as_deref().and_then(|sign| sign.split_once('=')) {
            Some((path, wanted)) => match text(path) {
                None => None,
                Some(state) if field::normal(state.as_bytes()) == wanted => Some(true),
                Some(state) if OFF.contains(&&*field::normal(state.as_bytes())) => Some(false),
                Some(state) => {
                    let cause = format!(
                        "the registration's {path} is {state:?}, which is neither {wanted} nor a known word for off; write it as the provider's API does"
                    );
                    return chunk.problem(spot, cause);
                }
            },
            None => Some(!self.inactive.as_ref().is_some_and(|sign| has(entry, sign))),
        };
        let filters = self
            .narrowing
            .iter()
            .filter_map(|path| at(entry, path))
            .map(|value| String::from_utf8_lossy(value.bytes()));
        let narrowing = filters.filter(|filter| !matches!(&**filter, "" | "[]" | "all")).join(" ");
        let modified = optional(&self.modified).and_then(|time| Time::parse(&time));
        let status = optional(&self.status).filter(|_| active == Some(false));
        let off = status.map(|status| SwitchedOff { status: field::normal(status.as_bytes()), by: modified });
        if let Some(omitted) = &self.omits
            && chunk.found.registrations.last().is_none_or(|last| last.provider != provider)
        {
            chunk.notice(&format!("this list leaves out {omitted}"));
        }
        chunk.found.registrations.push(Registration {
            provider: provider.into(),
            id: numbers::whole_number(&id),
            name: optional(&self.name),
            url: url.into(),
            topics: self.topics(entry),
            active,
            off,
            narrowing: if narrowing.is_empty() { None } else { Some(narrowing.into()) },
            source: optional(&self.source).map(|link| owner(&link).into()),
            scope: self.scope(entry),
            failures: optional(&self.failures).and_then(|count| count.parse().ok()),
            known_at: modified,
            list: ListId::default(),
            place: chunk.place(spot),
        });
    }

    fn scope(&self, entry: Value) -> Text {
        let choices = self.scope.iter().filter_map(|path| at(entry, path)).map(|value| {
            let each = [value].into_iter().chain(value.children()).filter_map(Value::text);
            each.map(|word| self.scope_aliases.get(&*word).map_or_else(|| word.to_string(), String::clone))
                .collect_vec()
        });
        let scopes = choices.filter(|words| !words.is_empty()).multi_cartesian_product();
        scopes.take(MAX_SCOPES).map(|words| words.concat()).join("\n").into()
    }

    fn topics(&self, entry: Value) -> Vec<Text> {
        if let Some(pattern) = &self.flags {
            let set = entry.children().filter(|flag| flag.bytes() == b"true" && glob(pattern.as_bytes(), flag.key()));
            return set.map(|flag| flag.name().trim_end_matches(&pattern[1..]).into()).collect();
        }
        let Some(topics) = self.topics.as_ref().and_then(|path| at(entry, path)).filter(|topics| topics.raw() != b"[]")
        else {
            return vec!["*".into()];
        };
        let each = [topics].into_iter().chain(topics.children());
        each.filter_map(|topic| topic.get("name").unwrap_or(topic).text()).map(|topic| topic.trim().into()).collect()
    }
}

/// The shop or repository in an API link.
pub fn owner(link: &str) -> &str {
    let named =
        link.split_once("/repos/").or(link.split_once("/orgs/")).and_then(|(_, rest)| rest.split_once("/hooks"));
    let shop = || ["/index.php", "/wp-json", "/?rest_route"].into_iter().find_map(|api| link.split_once(api));
    named.or_else(shop).map_or(link, |(owner, _)| owner)
}
