//! What repeated, what was lost, and why. Pure functions of the evidence: no I/O, no clock.

mod advice;
mod all_clear;
mod case;
mod checks;
mod comparison;
mod detector;
mod finding;
mod followed;
mod gaps;
mod incident;
mod index;
mod keys;
mod outage;
mod redirect;
mod relation;
mod resources;
mod routes;
#[cfg(test)]
mod tests;
mod verdict;

pub use all_clear::Conclusion;
pub use case::Case;
pub use checks::{DetectorCheck, Extent, Need};
pub use comparison::PairRelation;
pub use finding::{Confidence, Finding, FindingKind};
pub use followed::{FailedAttempt, Followed, FollowedTarget, Handover, SendProgress};
pub use incident::{Affected, Incident, ResourceOutcome, RootCause};
pub use keys::{Score, Trial, Trials};
pub use relation::{Proof, Relation};
pub use routes::{SeenRoute, routes};
pub use verdict::CaseVerdict;
