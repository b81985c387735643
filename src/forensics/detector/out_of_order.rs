//! A copy of an older change reached a receiver after a newer change of that resource.

use std::collections::BTreeMap;

use super::{Pair, both, grouped, route, subject};
use crate::delivery::Failure;
use crate::forensics::{Case, Confidence, Finding, Kind};
use crate::identity::{Fingerprint, Sameness};
use crate::provider::Fact;
use crate::receiver::Receiver;
use crate::text::count;

pub fn detect(case: &Case) -> Vec<Finding> {
    let evidence = case.evidence;
    let mut pairs: Vec<Pair> = Vec::new();
    let (mut arrivals, mut newest) = (Vec::new(), BTreeMap::<&Receiver, (usize, &Fingerprint)>::new());
    for history in evidence.histories.iter().filter(|history| history.len() > 1) {
        arrivals.clear();
        newest.clear();
        arrivals
            .extend(history.clone().flat_map(|change| evidence.changes[change].members().map(move |at| (at, change))));
        arrivals.sort_unstable();
        for &(at, change) in &arrivals {
            let d = &evidence.deliveries[at];
            if d.modified.is_none() || d.is_listed() || d.answer.failure == Some(Failure::Unreachable) {
                continue;
            }
            let seen = newest.entry(&d.receiver).or_insert((change, d));
            if (d.modified, change) >= (seen.1.modified, seen.0) {
                *seen = (change, d);
            } else if change != seen.0
                && (d.content != seen.1.content || d.sameness != Sameness::Snapshot)
                && case.is_selected(change)
            {
                pairs.push((seen.1, d));
            }
        }
    }
    pairs.sort_by_key(|(_, late)| late.n);
    let is_sure = |(newer, late): &Pair| {
        let facts = late.provider.confirms(Fact::Modified) && late.provider.confirms(Fact::Resource);
        facts
            && (newer.gap(late).is_some() || newer.place.file == late.place.file)
            && (late.modified < newer.modified || late.sameness == Sameness::Snapshot)
    };
    let finding = |(_, pairs): (_, Vec<Pair>)| {
        let (newer, late) = pairs.iter().copied().find(is_sure).unwrap_or(pairs[0]);
        let topic = |d: &Fingerprint| d.topic.as_ref().map(|topic| format!(" ({topic})")).unwrap_or_default();
        let sure = is_sure(&(newer, late));
        Finding::new(Kind::OutOfOrder, Confidence::proven_if(sure), both(&pairs))
            .says(format!("An older change reached {} after a newer one, {}.", late.receiver, count(pairs.len(), "time")))
            .says(format!("For {}, delivery {}{} is older than delivery {}{}. A receiver that applies each as it comes goes back to the old state.", subject(late), late.n, topic(late), newer.n, topic(newer)))
            .says_if((!sure).then_some("Their order rests on times that are coarse or missing; the resource's own history would settle it."))
            .names_affected(late)
            .next("make the receiver ignore what is older than what it has, and check the state that it ended with:")
            .run(case.command("explain").with_each("--resource", late.resource.as_deref()))
    };
    grouped(pairs.into_iter(), |(_, late)| route(late)).map(finding).collect()
}
