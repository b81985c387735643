//! Says what shows some registrations to be twins.

use itertools::Itertools;

use super::advice::next_step;
use super::traffic::{Traffic, traffic};
use super::twins::{SharedRoute, SideBySide, Twins};
use crate::forensics::detector::growth::growth;
use crate::forensics::detector::shared::{Pair, affected, both, cite, until};

use crate::forensics::{Case, Confidence, Finding, FindingKind, Proof};
use crate::identity::Fingerprint;
use crate::text::{count, list};
use crate::time::MINUTE;

/// The deliveries that came within a minute of another twin's on the same topic. What a twin sent alone is left out.
fn side_by_side<'a>(case: &Case<'a>, traffic: &Traffic) -> Vec<&'a Fingerprint> {
    let sent = traffic.values().map(|sent| &sent.deliveries).kmerge().map(|at| &case.evidence.deliveries[*at]);
    let mut side_by_side = Vec::new();
    for sent in sent.filter(|d| !d.is_listed()).into_group_map_by(|d| &d.topic).into_values() {
        let turns = sent.chunk_by(|a, b| a.registration == b.registration).collect_vec();
        for (at, turn) in turns.iter().enumerate() {
            let before = turns[..at].last().and_then(|turn| turn.last());
            let after = turns.get(at + 1).and_then(|turn| turn.first());
            for (position, d) in turn.iter().enumerate() {
                // Where there are no times, only the order says what is beside what.
                let is_near = |other: &&Fingerprint, is_next: bool| d.gap(other).map_or(is_next, |gap| gap <= MINUTE);
                if before.is_some_and(|other| is_near(other, position == 0))
                    || after.is_some_and(|other| is_near(other, position + 1 == turn.len()))
                {
                    side_by_side.push(*d);
                }
            }
        }
    }
    side_by_side
}

pub(super) fn describe<'a>(case: &Case<'a>, route: &SharedRoute, twins: &Twins<'a>) -> Finding {
    let ids = twins.ids.iter().copied().sorted_by(|a, b| natord::compare(a, b)).collect_vec();
    let receiver = &route.receiver;
    let by_copies = twins.proof.is_some_and(|proof| {
        proof == Proof::Ids || (proof == Proof::TwoSecrets && twins.copies[0].0.gap(twins.copies[0].1).is_some())
    });
    let by_turns =
        twins.together.is_some_and(|SideBySide { pair: (a, b), took_turns }| took_turns && a.gap(b).is_some());
    let by_list = twins.listed.is_some_and(|listing| listing.confidence == Confidence::Proven);
    let proven = receiver.is_known() && (by_copies || by_turns || by_list);
    let confidence = match twins.listed {
        Some(listing) if twins.copies.is_empty() && twins.together.is_none() => listing.confidence,
        _ => Confidence::proven_if(proven),
    };
    let traffic = traffic(case, route, twins);
    let side_by_side = if twins.copies.is_empty() { side_by_side(case, &traffic) } else { Vec::new() };
    let cited = both(&twins.copies).chain(side_by_side.iter().copied());
    let mut finding = Finding::new(FindingKind::DuplicateRegistration, confidence, cited);
    finding.registrations = ids.iter().map(|id| (*id).into()).collect();

    finding = finding.says(who_sends_what(case, route, twins, &ids));
    let doubled = twins.copies.iter().filter_map(|(_, later)| case.change_of(later)).sorted_unstable().dedup().count();
    let first = twins.copies.iter().copied().min_by_key(|(earlier, _)| earlier.n);
    finding = finding.says(match (first, twins.together) {
        (Some(first), _) => format!(
            "{} arrived {}, first {}.{}",
            count(doubled, "change"),
            if twins.copies.len() > doubled { "more than once" } else { "twice" },
            cite(first),
            until(both(&twins.copies))
        ),
        (None, Some(SideBySide { pair, .. })) => {
            let sent =
                ids.iter().map(|id| side_by_side.iter().filter(|d| d.registration.as_deref() == Some(id)).count());
            let unseen = if pair.1.body.is_whole() {
                ""
            } else {
                " Without bodies, the evidence cannot show which changes came twice."
            };
            format!("They sent {} deliveries side by side, first {}.{unseen}", list(sent), cite(pair))
        }
        (None, None) => "The list shows it; nothing here shows what they sent.".to_owned(),
    });
    let unnamed = traffic.values().flat_map(|sent| &sent.deliveries).map(|at| &case.evidence.deliveries[*at]);
    let unnamed = unnamed.filter(|d| d.is_opaque() && d.resource.is_none()).count();
    let affected = first.and_then(|(example, _)| affected(&finding, example));
    finding = finding.says_any(affected).says_if(
        first.is_some() && unnamed > 0,
        format!("Nothing names the resource of {}, so others may be affected.", count(unnamed, "delivery")),
    );
    let how = first.zip(twins.proof).and_then(|(copies, proof)| proof_in_words(proof, copies));
    let doubt = match twins.listed {
        _ if proven || how.is_some() => None,
        _ if !receiver.is_known() => {
            Some("The evidence has no URLs, so they may go to two receivers. The list of webhooks would settle it.")
        }
        Some(listing) => Some(listing.doubt),
        None => Some("One may have replaced the other at that moment. The list of webhooks would settle it."),
    };
    let step = next_step(case, route, twins, confidence, &ids, &traffic);
    let grows = growth(case, &twins.copies).map(|grows| {
        format!("{grows} Something registers another again and again, such as each start or deploy; stop that first.")
    });
    finding.says_any(how).says_any(grows).says_any(doubt).next(step)
}

fn who_sends_what(case: &Case, route: &SharedRoute, twins: &Twins, ids: &[&str]) -> String {
    let receiver = &route.receiver;
    let topics = if twins.topics.contains("*") {
        "every topic".to_owned()
    } else if twins.topics.is_empty() {
        "the same events".to_owned()
    } else {
        list(&twins.topics)
    };
    match ids.len() {
        0 if twins.copies.iter().filter_map(|(_, later)| case.change_of(later)).all_unique() => {
            format!("Two webhooks both send {topics} to {receiver}.")
        }
        0 => format!("Several webhooks all send {topics} to {receiver}."),
        number => {
            format!("Webhooks {} {} send {topics} to {receiver}.", list(ids), if number == 2 { "both" } else { "all" })
        }
    }
}

/// How two copies are known to come from two webhooks, where their ids do not simply say so.
fn proof_in_words(proof: Proof, (earlier, later): Pair) -> Option<String> {
    match proof {
        Proof::Ids => None,
        Proof::Forwarded => Some(format!(
            "{} got each event once and forwarded it again, as it does once for each endpoint that it has loaded.",
            later.provider.details.forwarder.as_ref()?.name
        )),
        Proof::TwoSecrets => Some(format!(
            "One event came signed by {} and by {} at once.",
            earlier.signature.secret.as_ref()?,
            later.signature.secret.as_ref()?
        )),
        Proof::PairedIds => Some(format!(
            "Each event came under two delivery ids, and a {} retry keeps its id. The list of subscriptions would settle it.",
            later.provider.title()
        )),
        Proof::TwinEvents => Some(format!(
            "One change came as two events, {} and {}, each in a form of its own. The receiver must act on only one.",
            earlier.event.as_ref()?,
            later.event.as_ref()?
        )),
        Proof::TwoSignatures => Some(
            "The copies came at once with different signatures. Each endpoint's --secret would settle it.".to_owned(),
        ),
    }
}
