//! The user's rules for which changes are one business operation.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::key::{self, look_up};
use super::{Fingerprint, KeyTemplate, Keyed, Lifecycle, Ruling};
use crate::delivery::{Request, Text};
use crate::template::{Condition, Location, View};

/// A ledger stores these as JSON, under the names that the configuration file uses.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Rules {
    #[serde(rename = "operation")]
    pub operations: Vec<Rule>,
    pub lifecycle: Option<Lifecycle>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "RuleText")]
pub struct Rule {
    pub(super) when: Condition,
    pub(super) key: Option<KeyTemplate>,
    pub(super) mode: Mode,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Mode {
    #[default]
    Once,
    /// Only a resource's newest state matters.
    Sync,
}

impl Mode {
    pub(super) fn keyed(self, key: Text) -> Keyed {
        match self {
            Mode::Once => Keyed::Key(key),
            Mode::Sync => Keyed::Sync(key),
        }
    }
}

impl Rule {
    /// What the rule makes of a delivery. The caller has checked that its condition holds.
    pub(super) fn apply(&self, fingerprint: &Fingerprint, view: Option<View>) -> Keyed {
        match self.key.as_ref().map(|key| key.render(fingerprint, view)) {
            Some(Ok(key)) => self.mode.keyed(key),
            Some(Err(field)) => Keyed::Missing(field.location.to_string().into()),
            None => Keyed::Sync(fingerprint.topic.as_deref().unwrap_or_default().into()),
        }
    }

    fn spans_resources(&self) -> bool {
        self.mode == Mode::Once && self.key.as_ref().is_some_and(KeyTemplate::spans_resources)
    }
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

    /// Whether some rule can give changes of different resources the same key.
    pub fn spans_resources(&self) -> bool {
        self.operations.iter().any(Rule::spans_resources)
    }

    /// Whether a change of another resource may have the key of this ruling.
    pub fn is_shared(&self, ruling: &Ruling) -> bool {
        ruling.rule.and_then(|rule| self.operations.get(rule as usize)).is_some_and(Rule::spans_resources)
    }

    pub fn needs_request(&self) -> bool {
        !self.locations().all(key::is_in_fingerprint)
    }

    /// The form in which a ledger stores them, which leaves out the text of the lifecycle's command.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("rules are only texts, lists and tables")
    }

    pub fn from_json(json: &str) -> serde_json::Result<Rules> {
        serde_json::from_str(json)
    }

    /// The name under which a ledger knows them: a version, and the hash of their JSON.
    pub fn digest(&self) -> String {
        format!("v1:{}", hex::encode(Sha256::digest(self.to_json())))
    }

    pub fn judge(&self, fingerprint: &Fingerprint, view: View) -> Ruling {
        let look_up = |location: &Location| look_up(fingerprint, Some(view), location);
        let matched = self.operations.iter().zip(0..).find(|(rule, _)| rule.when.holds(look_up));
        Ruling {
            keyed: matched.map_or(Keyed::Unmatched, |(rule, _)| rule.apply(fingerprint, Some(view))),
            rule: matched.map(|(_, number)| number),
            status: self.lifecycle.as_ref().and_then(|lifecycle| lifecycle.status(look_up)),
        }
    }

    /// Judges a delivery that was read earlier, or an element of one. `None` if the rules need its request, and that
    /// was pruned.
    pub fn judge_stored(&self, fingerprint: &Fingerprint, request: Option<Request>) -> Option<Ruling> {
        if request.is_none() && self.needs_request() {
            return None;
        }
        let request = request.unwrap_or_default();
        Some(fingerprint.provider.with_payload(&fingerprint.own_part(request), |view| self.judge(fingerprint, view)))
    }
}
