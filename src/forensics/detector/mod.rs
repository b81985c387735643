//! A detector for each finding.

mod bad_signature;
mod disabled_webhook;
mod double_payment;
mod doubled_rows;
mod duplicate_registration;
pub mod effects;
mod error_payload;
mod growth;
mod illegal_transition;
mod lost;
mod no_op_update;
mod order_ambiguous;
mod out_of_order;
mod overlap;
mod ping_trouble;
mod pulled;
mod recovery;
mod redelivery;
mod retry;
mod same_operation;
mod shared;
mod shared_delivery_id;
mod wrong_environment;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Case, Confidence, Finding};
use crate::identity::Fingerprint;

const DETECTORS: &[fn(&Case) -> Vec<Finding>] = &[
    bad_signature::detect,
    disabled_webhook::detect,
    double_payment::detect,
    doubled_rows::detect,
    duplicate_registration::detect,
    effects::detect,
    error_payload::detect,
    illegal_transition::detect,
    lost::detect,
    no_op_update::detect,
    order_ambiguous::detect,
    out_of_order::detect,
    overlap::detect,
    ping_trouble::detect,
    pulled::detect,
    redelivery::detect,
    retry::detect,
    same_operation::detect,
    shared_delivery_id::detect,
    wrong_environment::detect,
];

impl<'a> Case<'a> {
    pub fn has_finding_about_a_webhook(&self) -> bool {
        self.findings_ever().iter().any(|finding| finding.kind.is_about_a_webhook())
    }

    /// All that went wrong, worst first, including the losses that a replay has since made up for.
    pub(super) fn findings_ever(&self) -> Vec<Finding> {
        let findings: Vec<_> = if self.is_large() {
            DETECTORS.par_iter().with_max_len(1).flat_map_iter(|detect| detect(self)).collect()
        } else {
            DETECTORS.iter().flat_map(|detect| detect(self)).collect()
        };
        findings
            .into_iter()
            .chain(self.followed.into_iter().flat_map(|followed| followed.findings.clone()))
            .sorted_by_key(|finding| {
                (finding.kind.is_note(), finding.confidence == Confidence::Unknown, finding.kind, finding.confidence)
            })
            .collect()
    }

    pub fn duplicate_registrations(&self) -> Vec<Finding> {
        duplicate_registration::detect(self)
    }

    /// Each delivery that a second webhook is shown to have copied although a body is missing, with that copy.
    pub fn bodiless_copies(&self) -> impl Iterator<Item = (&'a Fingerprint, &'a Fingerprint)> {
        duplicate_registration::named_copies(self).into_iter()
    }
}
