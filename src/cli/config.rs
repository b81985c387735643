//! The file that `--config` names.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Deserializer};

use super::route_table::{PlacedRoute, RouteTable};
use crate::identity::{Lifecycle, Rule};
use crate::provider::Provider;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub secrets: Vec<toml::Spanned<String>>,
    #[serde(rename = "operation", deserialize_with = "each_at_its_line")]
    pub operations: Vec<Rule>,
    pub lifecycle: Option<Lifecycle>,
    #[serde(rename = "provider")]
    pub providers: Vec<Provider>,
    #[serde(rename = "route")]
    routes: Vec<toml::Spanned<RouteTable>>,
    #[serde(skip)]
    text: String,
}

impl Config {
    pub fn read(path: &Path) -> Result<Config> {
        let text =
            crate::text::read(path).with_context(|| format!("cannot read the configuration {}", path.display()))?;
        // toml's own rendering quotes the line, which may be a secret pasted by mistake.
        let config: Config = toml::from_str(&text).map_err(|error| {
            let message = if error.message().starts_with("invalid type: string") {
                "text is not allowed here; a list or a table is"
            } else if error.message().starts_with("invalid type") && error.message().ends_with("expected a string") {
                "this must be text, in quotes"
            } else {
                error.message()
            };
            anyhow!("{}, line {}: {message}", path.display(), line(&text, error.span().map_or(0, |span| span.start)))
        })?;
        Ok(Config { text, ..config })
    }

    pub fn take_routes(&mut self, path: &Path) -> Vec<PlacedRoute> {
        let place = |route: toml::Spanned<RouteTable>| {
            let line = line(&self.text, route.span().start);
            PlacedRoute { table: route.into_inner(), file: path.to_owned(), line }
        };
        std::mem::take(&mut self.routes).into_iter().map(place).collect()
    }

    pub fn line_of(&self, secret: &toml::Spanned<String>) -> usize {
        line(&self.text, secret.span().start)
    }
}

/// Without a wrapper, toml places an error about a whole element at the start of the list.
fn each_at_its_line<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<Rule>, D::Error> {
    #[derive(Deserialize)]
    struct Placed(Rule);
    Ok(Vec::<Placed>::deserialize(list)?.into_iter().map(|placed| placed.0).collect())
}

fn line(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|b| *b == b'\n').count() + 1
}
