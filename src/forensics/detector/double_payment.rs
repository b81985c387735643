//! Two different successful payments name one order.

use itertools::Itertools;

use super::grouped;
use crate::forensics::{Case, Confidence, Finding, Kind};
use crate::identity::Fingerprint;
use crate::provider::{Fact, Verdict};
use crate::text::{count, list};

pub fn detect(case: &Case) -> Vec<Finding> {
    let evidence = case.evidence;
    let any_payment = |change: &usize| evidence.copies(*change).any(|d| d.payment.is_some());
    let payments = (0..evidence.changes.len()).filter(any_payment).filter_map(|change| {
        let d = &evidence.deliveries[evidence.best(change)];
        Some((change, d, d.payment.as_deref()?))
    });
    // One payment shows as an intent, a charge and a session, so only those of one kind are compared.
    let orders = grouped(payments, |(_, d, payment)| (d.scope(), &payment.order, d.kind.as_ref()));
    let doubled = orders.filter_map(|((_, order, _), payments)| {
        let selected = payments.iter().any(|(change, ..)| case.is_selected(*change));
        let payments =
            payments.into_iter().map(|(_, d, _)| d).unique_by(|d| &d.resource).sorted_by_key(|d| d.n).collect_vec();
        (selected && payments.len() > 1).then_some((order, payments))
    });
    let same_amount = |payments: &[&Fingerprint]| {
        payments.iter().map(|d| d.payment.as_ref().map(|payment| &payment.amount)).all_equal()
    };
    let doubled = doubled.unique_by(|(order, payments)| (*order, payments[0].scope()));
    let findings = grouped(doubled, |(_, payments)| (payments[0].provider.name.as_str(), !same_amount(payments))).map(
        |((_, amounts_differ), orders)| {
            let (order, payments) = &orders[0];
            let provider = payments[0].provider;
            let genuine = payments.iter().all(|d| d.signature.verdict != Verdict::Invalid);
            Finding::new(
                Kind::DoublePayment,
                Confidence::proven_if(!amounts_differ && genuine && provider.confirms(Fact::Resource)),
                orders.iter().flat_map(|(_, payments)| payments.iter().copied()),
            )
            .says(format!(
                "Order {order} has {}: {} (deliveries {}).",
                count(payments.len(), "successful payment"),
                list(payments.iter().filter_map(|d| d.resource.as_ref())),
                list(payments.iter().map(|d| d.n))
            ))
            .says_if((orders.len() > 1).then(|| {
                format!("Affected: {} ({}).", count(orders.len(), "order"), list(orders.iter().map(|(order, _)| order)))
            }))
            .says(match amounts_differ {
                true => "The amounts differ, so they may be parts of one price; the order's total would settle it.",
                false => "These are not repeats of one webhook. Deduping on the order would hide the second charge.",
            })
            .next(format!("check the payments in {}, and refund any that the customer did not mean.", provider.title()))
        },
    );
    findings.collect()
}
