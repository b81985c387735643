//! The user's rules for which changes are one business operation.

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::key::{self, look_up};
use super::{Fingerprint, KeyTemplate, Lifecycle};
use crate::delivery::{Request, Text};
use crate::template::{Condition, Location, Variable, View};

#[derive(Debug, Default)]
pub struct Rules {
    pub operations: Vec<Rule>,
    pub lifecycle: Option<Lifecycle>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "RuleText")]
pub struct Rule {
    when: Condition,
    key: Option<KeyTemplate>,
    mode: Mode,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleText {
    #[serde(default)]
    when: Condition,
    key: Option<KeyTemplate>,
    #[serde(default)]
    mode: Mode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Once,
    /// Only a resource's newest state matters.
    Sync,
}

impl TryFrom<RuleText> for Rule {
    type Error = String;

    fn try_from(RuleText { when, key, mode }: RuleText) -> Result<Rule, String> {
        when.locations().try_for_each(key::check_location)?;
        if key.is_none() && mode == Mode::Once {
            return Err("an operation needs a key, or mode = \"sync\"".into());
        }
        Ok(Rule { when, key, mode })
    }
}

impl From<KeyTemplate> for Rule {
    fn from(key: KeyTemplate) -> Rule {
        Rule { when: Condition::default(), key: Some(key), mode: Mode::Once }
    }
}

/// What the rules say of one delivery.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ruling {
    pub keyed: Keyed,
    /// Its status, where a lifecycle applies.
    pub status: Option<Text>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Keyed {
    /// No rule matches, so the change is its own operation.
    #[default]
    Unmatched,
    Key(Text),
    /// Its own operation, which a newer one of the same stream replaces.
    Sync(Text),
    /// The name of the key's field that is missing or blank.
    Missing(Text),
}

impl Rules {
    pub fn is_empty(&self) -> bool {
        self.operations.is_empty() && self.lifecycle.is_none()
    }

    pub fn declares_keys(&self) -> bool {
        self.operations.iter().any(|rule| rule.mode == Mode::Once)
    }

    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        let of_rules = self
            .operations
            .iter()
            .flat_map(|rule| rule.when.locations().chain(rule.key.iter().flat_map(KeyTemplate::locations)));
        of_rules.chain(self.lifecycle.iter().flat_map(Lifecycle::locations))
    }

    pub fn key_locations(&self) -> impl Iterator<Item = &Location> {
        self.operations.iter().flat_map(|rule| &rule.key).flat_map(KeyTemplate::locations)
    }

    pub fn spans_resources(&self) -> bool {
        self.shared_keys().next().is_some()
    }

    /// The templates by which changes of different resources may come to one key.
    pub fn shared_keys(&self) -> impl Iterator<Item = &KeyTemplate> {
        let is_own = |location: &Location| matches!(location, Location::Variable(Variable::Resource | Variable::Event));
        let once = self.operations.iter().filter(|rule| rule.mode == Mode::Once);
        once.flat_map(|rule| &rule.key).filter(move |key| !key.locations().any(is_own))
    }

    pub fn needs_request(&self) -> bool {
        !self.locations().all(key::is_in_fingerprint)
    }

    /// Differs when the rules would make different keys.
    pub fn digest(&self) -> String {
        hex::encode(&Sha256::digest(format!("{:?}", self.operations))[..8])
    }

    pub fn judge(&self, fingerprint: &Fingerprint, view: View) -> Ruling {
        let look_up = |location: &Location| look_up(fingerprint, Some(view), location);
        let keyed = match self.operations.iter().find(|rule| rule.when.holds(look_up)) {
            None => Keyed::Unmatched,
            Some(rule) => match (rule.key.as_ref().map(|key| key.render(fingerprint, Some(view))), rule.mode) {
                (Some(Err(field)), _) => Keyed::Missing(field.location.to_string().into()),
                (Some(Ok(key)), Mode::Once) => Keyed::Key(key),
                (Some(Ok(stream)), Mode::Sync) => Keyed::Sync(stream),
                (None, _) => Keyed::Sync(fingerprint.topic.clone().unwrap_or_default()),
            },
        };
        Ruling { keyed, status: self.lifecycle.as_ref().and_then(|lifecycle| lifecycle.status(look_up)) }
    }

    /// For a delivery read earlier. `None` if the rules need a request that has been pruned.
    pub fn judge_stored(&self, fingerprint: &Fingerprint, request: Option<Request>) -> Option<Ruling> {
        let request = request.or_else(|| (!self.needs_request()).then(Request::default))?;
        Some(fingerprint.provider.with_payload(&request, |view| self.judge(fingerprint, view)))
    }
}
