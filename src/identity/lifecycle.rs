//! Which changes of status the user allows.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::delivery::Text;
use crate::template::{Condition, Found, Location, Template};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lifecycle {
    #[serde(default)]
    when: Condition,
    status: Template,
    allow: BTreeMap<Text, Vec<Text>>,
    /// A command that prints the resource's status in the system of record.
    pub current: Option<String>,
}

impl Lifecycle {
    pub fn status<'a>(&self, look_up: impl Fn(&Location) -> Found<'a>) -> Option<Text> {
        self.when.holds(&look_up).then(|| self.status.render(&look_up))?
    }

    /// From a status that the lifecycle never names, such as a product's, anything may follow.
    pub fn allows(&self, from: &str, to: &str) -> bool {
        let named = self.allow.iter().any(|(status, next)| status == from || next.iter().any(|status| status == from));
        from == to || !named || self.allow.get(from).is_some_and(|next| next.iter().any(|status| status == to))
    }

    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        self.when.locations().chain(self.status.fields().map(|field| &field.location))
    }
}
