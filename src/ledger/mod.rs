//! The ledger: what was received, the facts of what became of it, and a cache of what follows from those.
//!
//! Statements are written once. `sqlite` and `postgres` supply connections and locks.

mod arrivals;
mod backlog;
mod batches;
mod bearing;
mod claims;
mod command_lock;
mod connection;
mod copy;
mod database;
mod deliveries;
mod delivery_row;
mod describe;
mod early_sync;
mod facts;
mod format_1;
mod gather;
mod hashes;
mod keys;
mod location;
mod operations;
mod origins;
mod postgres;
mod profile;
mod prune;
mod queue_heads;
mod registrations;
mod relatives;
mod retain;
mod review;
mod schema;
mod senders;
mod serving;
mod sqlite;
mod targets;
mod typed;

pub use arrivals::Admitted;
pub use backlog::Pile;
pub use command_lock::CommandLock;
pub use connection::{Ledger, Revision};
pub use copy::Copied;
pub use database::TransactionMode;
pub use keys::id_of;
pub use location::LedgerLocation;
pub use profile::{Given, LOCAL, TargetProfile};
pub use queue_heads::{QueueHead, Reach, Turn};
pub use review::Review;
pub use senders::{SendingRun, SendingRuns};
pub use serving::{Census, Refusals, Stranded};
pub use targets::{TargetNames, is_same_target};
