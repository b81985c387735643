//! The options of one route, whether they come from the command line or from a `[[route]]`.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use clap::{Args, Command, FromArgMatches};
use itertools::Itertools;

use crate::cli::rules::Remembered;
use crate::cli::target::TargetOptions;
use crate::identity::KeyTemplate;
use crate::secret;

#[derive(Args, Clone)]
pub struct RouteOptions {
    /// One operation key for every change, such as 'ship:{resource}'
    #[arg(long, value_name = "TEMPLATE")]
    pub key: Option<KeyTemplate>,
    /// The token that Meta's challenge must hold: env:NAME or file:PATH
    #[arg(long, value_name = "SOURCE")]
    pub verify_token: Option<String>,
    /// Retry nothing that the target refused or may have done, although its provider would
    #[arg(long)]
    pub at_most_once: bool,
    /// A shell command that settles each uncertain operation, by printing `done [ID]` or `absent`
    #[arg(long, value_name = "COMMAND")]
    pub reconcile: Option<String>,
    #[command(flatten)]
    pub remembered: Remembered,
    #[command(flatten)]
    pub sending: TargetOptions,
}

/// An option as it would be typed, with its value unless it is a flag.
pub type TypedOption = (String, Option<String>);

impl RouteOptions {
    fn command() -> Command {
        RouteOptions::augment_args(Command::new("route").no_binary_name(true).disable_help_flag(true))
    }

    /// Such as `--to`.
    pub fn names() -> Vec<String> {
        RouteOptions::command().get_arguments().filter_map(|option| Some(format!("--{}", option.get_long()?))).collect()
    }

    pub fn parse(words: &[TypedOption]) -> Result<RouteOptions> {
        let typed = words.iter().map(|(name, value)| match value {
            Some(value) => format!("{name}={value}"),
            None => name.clone(),
        });
        let parsed = RouteOptions::command().try_get_matches_from(typed);
        parsed.and_then(|matches| RouteOptions::from_arg_matches(&matches)).map_err(|error| {
            let text = error.to_string();
            let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            anyhow!("{}", cause.split_whitespace().join(" "))
        })
    }

    pub fn forwards(&self) -> bool {
        self.sending.to.is_some() || self.sending.exec.is_some()
    }
}

/// The keys of a route as options. Its files are found from `folder`.
pub fn words(table: &toml::Table, folder: &Path) -> Result<Vec<TypedOption>> {
    let (names, mut words) = (RouteOptions::names(), Vec::new());
    for (key, value) in table {
        let name = if key == "headers" { "--header".to_owned() } else { format!("--{}", key.replace('_', "-")) };
        if !names.contains(&name) {
            bail!(
                "a route has no key {key:?}; the others are listen's options, with _ for -, such as to and sign_with"
            );
        }
        for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let text = match value {
                toml::Value::Boolean(false) => continue,
                toml::Value::Boolean(true) => None,
                toml::Value::String(text) if name == "--ca-cert" || name == "--exec-dir" => {
                    Some(folder.join(text).display().to_string())
                }
                toml::Value::String(text) if name == "--sign-with" || name == "--verify-token" => {
                    Some(source_from(folder, text))
                }
                toml::Value::String(text) => Some(text.clone()),
                toml::Value::Integer(number) => Some(number.to_string()),
                toml::Value::Float(number) => Some(number.to_string()),
                other => bail!("{key} cannot be a {}", other.type_str()),
            };
            words.push((name.clone(), text));
        }
    }
    Ok(words)
}

/// A secret's source, less any provider, with its file as it is found from here.
pub fn source_from(folder: &Path, reference: &str) -> String {
    let (_, source) = secret::split(reference);
    match source.strip_prefix("file:") {
        Some(path) => format!("file:{}", folder.join(path).display()),
        None => source.to_owned(),
    }
}
