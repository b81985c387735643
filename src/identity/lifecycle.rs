//! Which changes of status the user allows.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::delivery::Text;
use crate::template::{Condition, Found, Location, Template};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lifecycle {
    #[serde(default)]
    when: Condition,
    #[serde(deserialize_with = "with_a_field")]
    status: Template,
    allow: BTreeMap<Text, Vec<Text>>,
    /// A command that prints the resource's status in the system of record.
    pub current: Option<String>,
}

/// Fixed text would make every status the same, and so allow everything.
fn with_a_field<'de, D: Deserializer<'de>>(text: D) -> Result<Template, D::Error> {
    let template = Template::deserialize(text)?;
    let names_field = template.fields().next().is_some();
    names_field
        .then_some(template)
        .ok_or_else(|| D::Error::custom("the status names no field; write one in braces, such as {body.status}"))
}

impl Lifecycle {
    pub fn status<'a>(&self, look_up: impl Fn(&Location) -> Found<'a>) -> Option<Text> {
        self.when.holds(&look_up).then(|| self.status.render(&look_up))?
    }

    /// From a status that the lifecycle never names, such as a product's, anything may follow.
    pub fn allows(&self, from: &str, to: &str) -> bool {
        from == to
            || !self.names(from)
            || self.allow.get(from).is_some_and(|next| next.iter().any(|status| status == to))
    }

    pub fn names(&self, status: &str) -> bool {
        self.allow.iter().any(|(from, next)| from == status || next.iter().any(|to| to == status))
    }

    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        self.when.locations().chain(self.status.fields().map(|field| &field.location))
    }
}
