//! One run of `replay`: make a plan, and then carry it out or, in a dry run, predict its result.

mod audience;
mod bodiless;
mod effects;
mod options;
mod plan;
mod release;
mod run;
mod summary;

pub use super::release::Resend;
pub use audience::Audience;
pub use bodiless::{Bodiless, Lack};
pub use options::Replay;
pub use plan::{Plan, Selection};
pub use summary::{Fold, StateGroup, Summary, SummaryLine};
