//! Turns files, or a ledger, into fingerprints.

mod files;
mod lists;
mod naming;
mod reexamine;
mod senders;
mod sift;

pub use files::{Intake, Keep};
pub use naming::stored as name_stored;
pub use reexamine::reexamine;
pub use sift::stored as sift_stored;
