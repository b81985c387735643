//! Which changes of status the user allows.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::delivery::Text;
use crate::template::{Condition, FieldBytes, Location, Template};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Lifecycle {
    #[serde(default)]
    when: Condition,
    #[serde(deserialize_with = "with_a_field")]
    status: Template,
    allow: BTreeMap<Text, Vec<Text>>,
    /// A command that prints the resource's status in the system of record.
    #[serde(serialize_with = "without_its_text")]
    current: Option<String>,
    /// Where that command runs, if not in the working directory.
    #[serde(skip)]
    pub folder: Option<Arc<Path>>,
}

/// Stores only that there is a command. A ledger is shared, so a command that it stored would run on other people's
/// machines.
fn without_its_text<S: Serializer>(command: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    command.as_ref().map(|_| "").serialize(serializer)
}

/// Refuses a template with no field, which would make every status the same and so allow everything.
fn with_a_field<'de, D: Deserializer<'de>>(text: D) -> Result<Template, D::Error> {
    let template = Template::deserialize(text)?;
    if template.fields().next().is_none() {
        return Err(D::Error::custom("the status names no field; write one in braces, such as {body.status}"));
    }
    Ok(template)
}

impl Lifecycle {
    pub fn status<'a>(&self, look_up: impl Fn(&Location) -> FieldBytes<'a>) -> Option<Text> {
        if self.when.holds(&look_up) { self.status.render(&look_up) } else { None }
    }

    /// Whether `to` may follow `from`. Anything may follow a status that the lifecycle never names, such as a
    /// product's.
    pub fn allows(&self, from: &str, to: &str) -> bool {
        from == to
            || !self.names(from)
            || self.allow.get(from).is_some_and(|next| next.iter().any(|status| status == to))
    }

    pub fn asks_system_of_record(&self) -> bool {
        self.current.is_some()
    }

    /// The command that asks the system of record. It is `None` in a lifecycle read from a ledger, which keeps no
    /// command.
    pub fn command(&self) -> Option<&str> {
        self.current.as_deref().filter(|command| !command.is_empty())
    }

    /// Whether the two give every delivery the same status.
    pub fn reads_like(&self, other: &Lifecycle) -> bool {
        self.status == other.status && self.when.is_same(&other.when)
    }

    pub fn names(&self, status: &str) -> bool {
        self.allow.iter().any(|(from, next)| from == status || next.iter().any(|to| to == status))
    }

    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        self.when.locations().chain(self.status.fields().map(|field| &field.location))
    }
}
