//! JSON and form data as a flat list of nodes over the original bytes.
//!
//! Unlike a `serde_json::Value` this keeps key order, number text, the position of every value and
//! strings that are not UTF-8. Signatures depend on all four.

mod batch;
mod body;
mod companions;
mod content;
mod encode;
mod nodes;
mod parse;
mod path;
mod spelling;

pub use body::is_form;
pub use content::{Difference, Volatile};
pub use encode::{Layout, Style};
pub use nodes::{Document, Kind, Value};
pub use parse::{MAX_VALUES, ParseError};
pub use path::{Path, glob};
pub use spelling::{Respelling, respellings};
