//! How any two deliveries relate, for `compare`.

use itertools::Itertools;

use super::relation::{proof, why_sent_again};
use super::{Case, Relation};
use crate::identity::{Evidence, Fingerprint};

pub struct PairRelation {
    /// For scripts, such as `retry`.
    pub word: &'static str,
    /// For people.
    pub sentence: String,
}

fn related(word: &'static str, sentence: impl Into<String>) -> PairRelation {
    PairRelation { word, sentence: sentence.into() }
}

impl Case<'_> {
    /// `pair` holds indexes in the evidence.
    pub fn relation_between(&self, pair: [usize; 2]) -> PairRelation {
        let (evidence, early, late) = (self.evidence, pair[0].min(pair[1]), pair[0].max(pair[1]));
        let (a, b) = (&evidence.deliveries[early], &evidence.deliveries[late]);
        let (Some(first), Some(second)) = (evidence.change_of(early), evidence.change_of(late)) else {
            let (at, d) = if evidence.change_of(early).is_none() { (early, a) } else { (late, b) };
            let why = if evidence.is_forged(at) {
                "its signature is invalid"
            } else {
                "it is a ping, an API error, an entry that was never sent or other traffic"
            };
            return related("not-a-change", format!("Delivery {} is not a change: {why}.", d.n));
        };
        if early != late && a.elements.len() + b.elements.len() > 0 && first != second {
            return between_batches(a, b);
        }
        if first == second {
            let relation = match proof(a, b) {
                _ if early == late => return related("same-delivery", "That is one delivery."),
                _ if self.relations[late].earlier() == Some(early) => self.relations[late],
                _ if a.receiver != b.receiver => Relation::OtherReceiver(early as u32),
                Some(proof) => Relation::OtherRegistration(early as u32, proof),
                None => why_sent_again(early as u32, a, b),
            };
            let word = match relation {
                Relation::OtherRegistration(..) => "duplicate-registration",
                Relation::Retry(..) => "retry",
                Relation::Redelivery(..) => "redelivery",
                Relation::NoOp(_) => "no-op-update",
                _ => "other-receiver",
            };
            return related(word, format!("One change: delivery {} is {}.", b.n, relation.describe(evidence)));
        }
        let same_resource =
            a.resource.is_some() && (a.scope(), &a.kind, &a.resource) == (b.scope(), &b.kind, &b.resource);
        let shared_id = if a.delivery.is_some() && a.delivery == b.delivery {
            " They share a delivery id, which does not make them one."
        } else {
            ""
        };
        match (evidence.changes[second].doubt, evidence.declared_key(first)) {
            _ if !evidence.is_countable(first) || !evidence.is_countable(second) => {
                let equal = a.signature.digest.is_some() && a.signature.digest == b.signature.digest;
                let sign = if equal { " Their signatures are equal, and so are their bodies." } else { "" };
                related("unknown", format!("Cannot tell whether they are one change, since a body is missing.{sign}"))
            }
            (Some(doubt), _) if a.content == b.content => {
                related("unknown", format!("Cannot tell whether they are one change: {}.", doubt.explain()))
            }
            (_, Some(key)) if Some(key) == evidence.declared_key(second) && a.scope() == b.scope() => {
                related("same-operation", format!("Two changes, which your rules make one operation: {key}."))
            }
            _ if same_resource => related(
                "different-changes",
                format!(
                    "Two real changes to {} {}, and not duplicates.{shared_id}",
                    a.noun(),
                    a.resource.as_deref().unwrap_or_default()
                ),
            ),
            _ => related("unrelated", format!("Two changes to different resources.{shared_id}")),
        }
    }
}

/// Two deliveries of which at least one is a batch, and that do not carry just the same changes.
fn between_batches(a: &Fingerprint, b: &Fingerprint) -> PairRelation {
    let evidence = Evidence::new(vec![a.clone(), b.clone()]).by_element();
    let all = evidence.changes.len();
    match (0..all).filter(|change| !evidence.copies(*change).map(|d| d.n).all_equal()).count() {
        0 => related("different-changes", format!("They carry {all} changes between them, and none is in both.")),
        shared => related(
            "shared-changes",
            format!("They carry {all} changes between them, and both carry {shared} of those."),
        ),
    }
}
