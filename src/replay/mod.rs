//! Applies each operation once: the one engine behind `replay` and `listen`.

mod audience;
mod command;
mod consult;
mod engine;
mod http;
mod outcome;
mod outgoing;
mod pace;
mod plan;
mod policy;
mod queue;
mod reconcile;
mod release;
mod run;
mod signals;
mod summary;
mod target;
mod trust;
mod watchdog;

pub use audience::Audience;
pub use command::Shell;
pub use consult::consult;
pub use engine::{Engine, Finished, Notice};
pub use http::{Endpoint, HttpOptions};
pub use outcome::Attempt;
pub use outgoing::address;
pub use pace::{Limits, Stop};
pub use plan::{Doubled, Fate, Plan, Planner};
pub use policy::Policy;
pub use reconcile::{Verdict, ask};
pub use release::Resend;
pub use run::{Replay, Selection};
pub use signals::Signals;
pub use summary::{Fold, Group, Summary, Tally};
pub use target::{Destination, Target};
pub use trust::Trust;
