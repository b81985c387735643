//! A copy of an older change reached a receiver after a newer change of that resource.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::shared::{Pair, both, grouped, route, subject};
use crate::delivery::Failure;
use crate::forensics::{Case, Confidence, Finding, FindingKind};
use crate::identity::{Fingerprint, Sameness};
use crate::provider::Assumption;
use crate::receiver::Receiver;
use crate::text::count;

pub fn detect(case: &Case) -> Vec<Finding> {
    let evidence = case.evidence;
    let mut pairs: Vec<Pair> = Vec::new();
    let mut arrivals = Vec::new();
    // By receiver and property, since a change of one property undoes no other.
    let mut newest_by_receiver = BTreeMap::<(&Receiver, Option<&str>), (usize, &Fingerprint)>::new();
    for history in evidence.histories.iter().filter(|history| history.len() > 1) {
        arrivals.clear();
        newest_by_receiver.clear();
        arrivals
            .extend(history.clone().flat_map(|change| evidence.changes[change].members().map(move |at| (at, change))));
        arrivals.sort_unstable();
        for &(at, change) in &arrivals {
            let d = &evidence.deliveries[at];
            if d.modified.is_none() || d.is_listed() || d.answer.failure == Some(Failure::Unreachable) {
                continue;
            }
            let seen = newest_by_receiver.entry((&d.receiver, d.property.as_deref())).or_insert((change, d));
            let (newest_change, newest) = *seen;
            let within_second = || shown_order(d, newest).unwrap_or(change.cmp(&newest_change));
            if d.modified.cmp(&newest.modified).then_with(within_second).is_ge() {
                *seen = (change, d);
            } else if change != newest_change
                && (d.content != newest.content || d.sameness != Sameness::Snapshot)
                && case.is_selected(change)
                // Without times, only the order within one file shows which arrived first.
                && (d.at().and(newest.at()).is_some() || d.place.file == newest.place.file)
            {
                pairs.push((newest, d));
            }
        }
    }
    pairs.sort_by_key(|(_, late)| late.n);
    let is_sure = |(newer, late): &Pair| {
        let facts = late.provider.confirms(Assumption::Modified) && late.provider.confirms(Assumption::Resource);
        facts
            && (newer.gap(late).is_some() || newer.place.file == late.place.file)
            && (late.modified < newer.modified
                || late.sameness == Sameness::Snapshot
                || shown_order(late, newer).is_some())
    };
    let finding = |(_, pairs): (_, Vec<Pair>)| {
        let (newer, late) = pairs.iter().copied().find(is_sure).unwrap_or(pairs[0]);
        let topic = |d: &Fingerprint| d.topic.as_ref().map(|topic| format!(" ({topic})")).unwrap_or_default();
        let name = |d: &Fingerprint| match d.element {
            0 => format!("delivery {}{}", d.n, topic(d)),
            element => format!("element {element} of delivery {}{}", d.n, topic(d)),
        };
        let is_of_one_second = late.modified == newer.modified && shown_order(late, newer).is_some();
        let sure = is_sure(&(newer, late));
        Finding::new(FindingKind::OutOfOrder, Confidence::proven_if(sure), both(&pairs))
            .says(format!("An older change reached {} after a newer one, {}.", late.receiver, count(pairs.len(), "time")))
            .says(format!("For {}, {} is older than {}. A receiver that applies each as it comes goes back to the old state.", subject(late), name(late), name(newer)))
            .says_if(is_of_one_second, "They date from one second. Their topics, or the previous values that they carry, give their order.")
            .says_if(!sure, "Their order rests on times that are coarse or missing; the resource's own history would settle it.")
            .names_affected(late)
            .next(if is_of_one_second { "make the receiver fetch the current state, since it cannot order these by time, and check the state that it ended with:" } else { "make the receiver ignore what is older than what it has, and check the state that it ended with:" })
            .run(case.command("explain").with_each("--resource", late.resource.as_deref()))
    };
    grouped(pairs.into_iter(), |(_, late)| route(late)).map(finding).collect()
}

/// Which of two events of one second is older, where their bodies show it. Only states are compared, since only a state
/// can undo another.
fn shown_order(a: &Fingerprint, b: &Fingerprint) -> Option<Ordering> {
    if a.carries_state() && b.carries_state() { a.order_within_second(b) } else { None }
}
