//! One `[[route]]` of the configuration, as it is written.

use serde::Deserialize;

use crate::identity::{Lifecycle, Rule};

#[derive(Deserialize)]
pub struct RouteTable {
    pub path: String,
    pub provider: String,
    #[serde(default)]
    pub secrets: Vec<String>,
    #[serde(default, rename = "operation")]
    pub operations: Vec<Rule>,
    pub lifecycle: Option<Lifecycle>,
    /// Each is one of `listen`'s options for a route, and is checked as that.
    #[serde(flatten)]
    pub options: toml::Table,
}

/// A route, with where it is written.
pub struct PlacedRoute {
    pub table: RouteTable,
    pub file: std::path::PathBuf,
    pub line: usize,
}
