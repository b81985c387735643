//! Two different successful payments name one order.

use std::time::Duration;

use foldhash::HashSet;
use itertools::Itertools;

use super::shared::grouped;
use crate::delivery::Text;
use crate::forensics::{Case, Confidence, Finding, FindingKind};
use crate::identity::Fingerprint;
use crate::mask;
use crate::provider::{Assumption, Verdict};
use crate::text::{count, list};
use crate::time::Time;

pub fn detect(case: &Case) -> Vec<Finding> {
    let evidence = case.evidence;
    let any_payment = |change: &usize| evidence.copies(*change).any(|d| d.payment.is_some());
    let payments = (0..evidence.changes.len()).filter(any_payment).filter_map(|change| {
        let d = &evidence.deliveries[evidence.best(change)];
        Some((change, d, d.payment.as_deref()?))
    });
    // A payment of nothing only checks a card.
    let payments = payments.filter(|(.., payment)| payment.amount.as_deref() != Some("0"));
    let (reversals, payments): (Vec<_>, Vec<_>) =
        payments.partition(|(_, d, _)| d.provider.reversals.iter().any(|topic| d.topic.as_deref() == Some(topic)));
    let reversed: HashSet<_> = reversals.iter().map(|(_, d, payment)| (d.scope(), &payment.order)).collect();
    let meaning = |order: &Text, payments: &[&Fingerprint]| {
        if reversed.contains(&(payments[0].scope(), order)) { Meaning::Reversed } else { Meaning::of(payments) }
    };
    // One payment shows as an intent, a charge and a session, so only those of one kind are compared.
    let orders = grouped(payments.into_iter(), |(_, d, payment)| (d.scope(), &payment.order, d.kind.as_ref()));
    let doubled = orders.filter_map(|((_, order, _), payments)| {
        let selected = payments.iter().any(|(change, ..)| case.is_selected(*change));
        let payments =
            payments.into_iter().map(|(_, d, _)| d).unique_by(|d| &d.resource).sorted_by_key(|d| d.n).collect_vec();
        if selected && payments.len() > 1 { Some((order, payments)) } else { None }
    });
    let doubled = doubled.unique_by(|(order, payments)| (*order, payments[0].scope()));
    grouped(doubled, |(order, payments)| (payments[0].provider.name.as_str(), meaning(order, payments)))
        .map(|((_, meaning), orders)| finding(meaning, &orders))
        .collect()
}

/// `orders` has each order with its payments, which are all through one provider.
fn finding(meaning: Meaning, orders: &[(&Text, Vec<&Fingerprint>)]) -> Finding {
    let (order, payments) = &orders[0];
    let name = payments[0].provider.title();
    let all = || orders.iter().flat_map(|(_, payments)| payments.iter().copied());
    let is_genuine = all().all(|d| d.signature.verdict != Verdict::Invalid);
    let (confidence, explanation) = match meaning {
        Meaning::Twice => (
            Confidence::proven_if(is_genuine && payments[0].provider.confirms(Assumption::Resource)),
            "These are not repeats of one webhook. Deduping on the order would hide the second charge.",
        ),
        Meaning::AmountsDiffer => (
            Confidence::Likely,
            "The amounts differ, so they may be parts of one price; the order's total would settle it.",
        ),
        Meaning::PayersDiffer => (
            Confidence::Unknown,
            "Different people paid, so they may be shares of one price; the order's total would settle it.",
        ),
        Meaning::PayersPruned => {
            (Confidence::Likely, "The bodies that would show whether one person paid each were pruned.")
        }
        Meaning::MayBeSplit => {
            (Confidence::Unknown, "This provider lets an order be paid in parts; the order's total would settle it.")
        }
        Meaning::Reversed => {
            (Confidence::Unknown, "A refund or a cancellation names the order too, so only one payment may stand.")
        }
        Meaning::DaysApart => (
            Confidence::Unknown,
            "They are days apart, as renewals and instalments are; the order's terms would settle it.",
        ),
    };
    Finding::new(FindingKind::DoublePayment, confidence, all())
        .says(format!(
            "Order {} has {}: {} (deliveries {}).",
            mask::reference(order),
            count(payments.len(), "successful payment"),
            list(payments.iter().filter_map(|d| d.resource.as_ref())),
            list(payments.iter().map(|d| d.n))
        ))
        .says_if(
            orders.len() > 1,
            format!(
                "Affected: {} ({}).",
                count(orders.len(), "order"),
                list(orders.iter().map(|(order, _)| mask::reference(order)))
            ),
        )
        .says(explanation)
        .next(match meaning {
            Meaning::Twice => {
                format!(
                    "check the payments in {name}, and refund any that the customer did not mean and has not had back."
                )
            }
            _ => format!("compare the payments in {name} with what the customer owed."),
        })
}

/// What several payments for one order can mean.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Meaning {
    Twice,
    AmountsDiffer,
    PayersPruned,
    PayersDiffer,
    MayBeSplit,
    Reversed,
    DaysApart,
}

impl Meaning {
    fn of(payments: &[&Fingerprint]) -> Meaning {
        /// A little under the shortest billing period, which is a day.
        const APART: Duration = Duration::from_secs(20 * 3600);
        let times = payments.iter().map(|d| d.modified.or(d.at())).sorted();
        let is_apart = |(a, b): (Option<Time>, Option<Time>)| a.zip(b).is_some_and(|(a, b)| a.distance(b) > APART);
        let amounts = payments.iter().map(|d| d.payment.as_ref().map(|payment| &payment.amount));
        if times.tuple_windows().all(is_apart) {
            Meaning::DaysApart
        } else if !payments[0].provider.confirms(Assumption::Payment) {
            Meaning::MayBeSplit
        } else if payments.iter().array_combinations().all(|[a, b]| a.has_other_payer(b)) {
            Meaning::PayersDiffer
        } else if amounts.dedup().count() > 1 {
            Meaning::AmountsDiffer
        } else if payments.iter().any(|d| d.row.is_some() && d.slot.is_none()) {
            Meaning::PayersPruned
        } else {
            Meaning::Twice
        }
    }
}
