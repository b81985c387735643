//! Which deliveries may go out, given their signatures.

use crate::identity::Fingerprint;
use crate::ledger::Reason;
use crate::provider::{Keys, Tokens, Verdict};
use crate::secret::Secret;

#[derive(Clone, Copy)]
pub struct Trust<'a> {
    pub keys: &'a Keys,
    pub tokens: &'a Tokens,
    /// The target's own secret.
    pub sign_with: Option<&'a Secret>,
    pub unverified: bool,
}

impl Trust<'_> {
    pub fn admits(&self, d: &Fingerprint) -> bool {
        let checked_now = d.given.filter(|_| !self.keys.secrets.is_empty());
        self.admits_verdict(checked_now.unwrap_or(d.signature.verdict))
    }

    /// Whether this run may take up an operation that was held for this reason. One that was found
    /// invalid is signed only after another check.
    pub fn may_cure(&self, reason: Reason) -> bool {
        reason.is_curable() && (reason != Reason::Invalid || self.sign_with.is_none() || !self.keys.secrets.is_empty())
    }

    pub fn admits_verdict(&self, verdict: Verdict) -> bool {
        // Signing a forgery would make it genuine.
        let as_it_came = self.keys.secrets.is_empty() && self.sign_with.is_none();
        as_it_came || verdict.matched() || (self.unverified && verdict != Verdict::Invalid)
    }
}
