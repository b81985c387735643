//! Makes deliveries, registrations and effects of records, be they JSON objects or a table's rows.

pub mod answer;
pub mod chatter;
pub mod content;
pub mod direction;
pub mod dump;
mod effect;
pub mod envelope;
pub mod failure;
pub mod guess;
pub mod headers;
mod list;
pub mod logged;
pub mod mapper;
pub mod noted;
pub mod numbers;
mod outcome;
pub mod part;
mod path;
pub mod queue;
mod registration;
pub mod request;
pub mod shape;
mod state;
pub mod walk;
