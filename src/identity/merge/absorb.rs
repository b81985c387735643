//! Makes one record of two that are known to be of one request.

use crate::delivery::{Answer, Failure, Witness};
use crate::identity::{Details, Fingerprint};
use crate::provider::Verdict;

/// Leaves `kept` with the facts of both.
pub fn absorb(kept: &mut Fingerprint, other: &Fingerprint) {
    let before = kept.clone();
    let quality = |record: &Fingerprint| {
        let gaps = [&record.source, &record.registration, &record.delivery, &record.event, &record.topic]
            .iter()
            .filter(|id| id.is_none())
            .count();
        let unsealed = record.signature.verdict != Verdict::Sealed;
        (record.body, unsealed, record.witness == Witness::EventList, gaps, record.slot.is_none())
    };

    let other_is_better = quality(other) < quality(&before);
    let rest = if other_is_better { &before } else { other };
    if other_is_better {
        *kept = Fingerprint { row: before.row, order: before.order, ambiguous: before.ambiguous, ..other.clone() };
    }
    for (own, theirs) in [
        (&mut kept.source, &rest.source),
        (&mut kept.registration, &rest.registration),
        (&mut kept.delivery, &rest.delivery),
        (&mut kept.topic, &rest.topic),
        (&mut kept.kind, &rest.kind),
    ] {
        if own.is_none() && theirs.is_some() {
            *own = theirs.clone();
            kept.ruling = None;
        }
    }
    if kept.is_opaque() && !rest.body.is_whole() && rest.resource.is_some() {
        (kept.resource, kept.modified) = (rest.resource.clone(), rest.modified);
        (kept.sameness, kept.content) = (rest.sameness, rest.content);
    }
    // A seal vouches only for the request that it covers.
    let is_about_kept =
        rest.signature.verdict.matched() || (rest.body == kept.body && rest.signature.verdict != Verdict::Sealed);
    if rest.signature.verdict < kept.signature.verdict && is_about_kept {
        kept.signature = rest.signature.clone();
    }
    kept.signature.digest = kept.signature.digest.or(rest.signature.digest);
    let reach = |record: &Fingerprint| {
        (record.receiver.is_public(), record.witness == Witness::Sender, record.receiver.as_str().len())
    };
    if rest.receiver.is_known() && (!kept.receiver.is_known() || reach(rest) > reach(kept)) {
        (kept.receiver, kept.url) = (rest.receiver.clone(), rest.url.clone());
    }
    let timing = |record: &&Fingerprint| {
        (
            record.witness == Witness::EventList,
            record.arrival.map_or(u8::MAX, |a| a.resolution as u8 * 2 + u8::from(a.at_end)),
        )
    };
    let timed = std::cmp::min_by_key(&before, other, timing);
    kept.arrival = timed.arrival;
    kept.order = kept.at().filter(|at| Some(*at) != before.at()).unwrap_or(before.order);
    kept.answer = combine(timed.answer, if std::ptr::eq(timed, other) { before.answer } else { other.answer });
    kept.witness = match (before.witness, other.witness) {
        (Witness::Listener, _) | (_, Witness::Listener) => Witness::Listener,
        (a, b) => a.min(b),
    };
    kept.given = before.given;
    kept.improved = before.improved;
    let ruling = kept.ruling.take();
    kept.improved |= *kept != Fingerprint { ruling: None, ..before.clone() };
    kept.details = Details::of_both(&before, other);
    kept.ruling = ruling.or_else(|| {
        other.ruling.clone().filter(|_| {
            quality(other) <= quality(kept) || kept.body_hash == other.body_hash && kept.topic == other.topic
        })
    });
    let given = before.given.into_iter().chain(other.given).min();
    kept.given = if given == Some(Verdict::Sealed) { Some(kept.signature.verdict) } else { given };
}

/// Where a proxy gave up and the receiver did not, the receiver still took the request.
fn combine(a: Answer, b: Answer) -> Answer {
    let (acknowledged, other) = if b.acknowledged() { (b, a) } else { (a, b) };
    let gave_up = acknowledged.acknowledged() && other.status.is_some() && !other.acknowledged();
    Answer {
        status: if acknowledged.acknowledged() { acknowledged.status } else { a.status.max(b.status) },
        retry_after: a.retry_after || b.retry_after,
        duration: a.duration.or(b.duration),
        failure: a.failure.or(b.failure).or(gave_up.then_some(Failure::Timeout)),
    }
}
