//! How a run sends, and the last checks that a request passes before it goes.

use std::time::Duration;

use anyhow::Result;

use super::outgoing::{self, Outgoing};
use super::{AttemptResult, Destination, Limits, Target, Trust};
use crate::decision::{OLD_SIGNATURE, Obstacle, Operation, Outcome, Reason, TargetId};
use crate::delivery::{Failure, Request};
use crate::identity::{Fingerprint, Lifecycle};
use crate::ledger::{Ledger, Review};
use crate::provider::{Providers, Verdict};
use crate::spool::Bodies;
use crate::time::Time;

#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub target: &'a Target,
    pub providers: &'a Providers,
    pub trust: Trust<'a>,
    pub limits: Limits,
    pub lifecycle: Option<&'a Lifecycle>,
    /// For the lifecycle's `current` command.
    pub timeout: Duration,
    /// The target dedupes by itself, so an unknown result can be tried again.
    pub idempotent: bool,
    /// After these statuses the work was not done, by the user's word.
    pub retry_on: &'a [u16],
    /// Hold a request whose signed time the receiver would refuse.
    pub hold_expired: bool,
    /// The answers in the evidence count as earlier attempts.
    pub applies_captured_answers: bool,
}

impl Policy<'_> {
    pub fn asks_system_of_record(&self) -> bool {
        self.lifecycle.is_some_and(Lifecycle::asks_system_of_record)
    }

    pub fn runs_commands(&self) -> bool {
        matches!(self.target.destination, Destination::Command(_)) || self.asks_system_of_record()
    }

    /// Opens the groups of these cached operations, to decide them again as this run would.
    pub fn review(&self, ledger: &mut Ledger, target: TargetId, operations: &[Operation]) -> Result<Review> {
        let mut profile = ledger.profile_of(target)?;
        profile.applies_captured_answers = self.applies_captured_answers;
        Review::of_operations(ledger, profile, self.providers, operations)
    }

    /// Applies what is known of this target to what the answer alone says.
    pub(super) fn interpret(&self, attempt: &mut AttemptResult) {
        let is_declared = attempt.status.is_some_and(|status| self.retry_on.contains(&status));
        // A listener sits out a bad certificate, like any other failure to connect.
        if is_declared || (self.limits.persistent && attempt.failure == Some(Failure::Unreachable)) {
            attempt.outcome = Some(Outcome::Retryable);
        }
        attempt.retry_after = attempt.retry_after.map(|wait| wait.min(self.limits.longest_wait()));
    }

    pub fn is_too_old(&self, operation: &Operation, d: &Fingerprint, now: Time) -> bool {
        self.limits.max_age.is_some_and(|age| d.at().unwrap_or(operation.planned_at).plus(age) < now)
    }

    /// The request that sends these operations, or why this run cannot. There are several only where `d`
    /// is a batch.
    pub fn request(
        &self,
        ledger: &mut Ledger,
        d: &Fingerprint,
        operations: &[Operation],
        now: Time,
    ) -> Result<Result<Request, Obstacle>> {
        let Some(request) = ledger.request(d.slot)? else { return Ok(Err(Obstacle::new(Reason::NoBody, "pruned"))) };
        let endpoint = if let Destination::Http(endpoint) = &self.target.destination { Some(endpoint) } else { None };
        let prepared = outgoing::prepare(request, Outgoing { delivery: d, operations, endpoint }, self.trust);
        Ok(prepared.and_then(|request| {
            if self.hold_expired && endpoint.is_some() && d.provider.has_expired(&request, now) {
                return Err(Obstacle::new(Reason::CannotSign, OLD_SIGNATURE));
            }
            Ok(request)
        }))
    }

    /// Whether [`Policy::request`] may fail for this delivery, although it works for others of its provider.
    pub fn may_refuse(&self, d: &Fingerprint) -> bool {
        let (has_secrets, is_verified) = (!self.trust.keys.secrets.is_empty(), d.signature.verdict.is_genuine());
        let can_renew = has_secrets && is_verified && d.provider.can_sign();
        let needs_renewal = d.provider.signature_expires() || d.element > 0;
        let needs_signing = d.signature.verdict == Verdict::Sealed && self.trust.sign_with.is_none();
        (has_secrets && !is_verified) || (needs_renewal && !can_renew) || needs_signing
    }
}
