//! Applies each operation once: the one engine behind `replay` and `listen`.

mod circuit;
mod clock;
mod command;
mod engine;
mod flight;
mod http;
mod outcome;
mod outgoing;
mod pace;
mod planned;
mod policy;
mod queue;
mod retry;
mod run;
mod signals;
mod target;
mod trust;
mod waits;
mod watchdog;
mod words;

pub use command::{Shell, variables};
pub use engine::{Engine, Notice};
pub use flight::TaskReport;
pub use http::{Endpoint, HttpOptions};
pub use outcome::AttemptResult;
pub use outgoing::address;
pub use pace::{Limits, Stop};
pub use planned::{Planned, PlannedQueues};
pub use policy::Policy;
pub use run::{Delay, Run};
pub use signals::Signals;
pub use target::{Destination, Target};
pub use trust::Trust;
