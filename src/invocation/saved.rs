//! Options that are kept from one run, to be printed by a later one.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::command_line::Argument;
use super::{Invocation, OptionValue};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Saved(Vec<SavedOption>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedOption {
    name: String,
    value: Option<String>,
    hint: Option<String>,
}

impl Saved {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|option| option.name == name)
    }
}

impl Invocation {
    /// The options of these names, in a form that works from any folder.
    pub fn save(&self, names: &[String]) -> Saved {
        let save = |Argument { name, value }: &Argument| SavedOption {
            name: name.clone(),
            value: value.as_ref().map(|value| from_anywhere(name, &value.text())),
            hint: value.as_ref().and_then(OptionValue::hint).map(str::to_owned),
        };
        Saved(self.arguments.iter().filter(|argument| names.contains(&argument.name)).map(save).collect())
    }

    /// With the saved options that its command takes, in place of any that it had.
    pub fn restoring(mut self, saved: &Saved) -> Invocation {
        self.arguments.retain(|argument| !saved.has(&argument.name));
        for SavedOption { name, value, hint } in saved.0.iter().cloned() {
            let value = value.map(|text| match hint {
                Some(hint) => OptionValue::incomplete(text, hint),
                None => text.into(),
            });
            if self.grammar.allows(&self.command, &name) {
                self.arguments.push(Argument { name, value });
            }
        }
        self
    }
}

fn from_anywhere(name: &str, value: &str) -> String {
    let absolute = |path: &str| std::path::absolute(path).as_deref().unwrap_or(Path::new(path)).display().to_string();
    match (name, value.split_once("file:")) {
        ("--config" | "--ca-cert" | "--exec-dir", _) => absolute(value),
        ("--secret" | "--sign-with", Some((provider, path))) => format!("{provider}file:{}", absolute(path)),
        _ => value.to_owned(),
    }
}
