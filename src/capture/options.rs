//! How the user said that evidence is to be read.

use std::sync::Arc;

use super::field::{DoneWhen, Mapping};
use super::layout::LogFormat;
use super::pattern::Pattern;
use super::senders::{NoSenders, Senders};
use crate::delivery::Headers;
use crate::time::Calendar;

#[derive(Clone)]
pub struct Options {
    pub calendar: Calendar,
    pub mappings: Vec<Mapping>,
    pub log_format: Option<Arc<LogFormat>>,
    pub patterns: Vec<Pattern>,
    pub done_when: Vec<DoneWhen>,
    /// Which tables of an SQLite file to read.
    pub tables: Vec<String>,
    /// Headers that the user gave separately. If there are any, each file is one body.
    pub headers: Headers,
    pub senders: Arc<dyn Senders>,
    pub bare: Bare,
    /// Records are rows of effects, such as shipments.
    pub effects: bool,
    /// Files that hold no evidence are named, and not only counted.
    pub names_skipped: bool,
}

impl Default for Options {
    fn default() -> Options {
        let (calendar, mappings, log_format, patterns, done_when, tables, headers, bare, effects) = Default::default();
        let senders = Arc::new(NoSenders);
        Options {
            calendar,
            mappings,
            log_format,
            patterns,
            done_when,
            tables,
            headers,
            senders,
            bare,
            effects,
            names_skipped: false,
        }
    }
}

/// What to make of JSON that is no record of a request.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Bare {
    #[default]
    Refuse,
    /// An object is a payload, and an array is a list of them.
    Payloads,
    /// The provider sends arrays, so an array is one payload.
    Batches,
}
