//! One result, many renderings. Whatever came from a payload stays text in each of them.

pub mod compare;
pub mod drill;
pub mod explain;
pub mod export;
pub mod fingerprint;
pub mod html;
pub mod incident;
pub mod keys;
pub mod ledger;
pub mod listen;
pub mod plan;
pub mod pull;
pub mod reconcile;
mod refused;
pub mod registrations;
pub mod replay;
pub mod settled;
pub mod status;
pub mod steps;
pub mod timeline;
pub mod trail;
pub mod verify;

mod changes;
mod csv;
pub mod escape;
mod json;
mod page;
mod pieces;
mod table;
mod terminal;

pub use json::{write_exact as write_exact_json, write_line as write_json};
pub use page::Page;
pub use table::Table;
pub use terminal::Terminal;
