//! Makes one record of two that are known to be of one request.

use crate::delivery::{Answer, Failure, Witness};
use crate::identity::{Details, Fingerprint};
use crate::provider::{Names, Verdict};

/// Merges `other` into `kept`, which ends up with the facts of both.
pub fn absorb(kept: &mut Fingerprint, other: &Fingerprint) {
    let before = kept.clone();
    // The better record is the base, and the other fills its gaps.
    let other_is_better = quality(other) < quality(&before);
    let rest = if other_is_better { &before } else { other };
    if other_is_better {
        *kept = Fingerprint { row: before.row, order: before.order, ambiguous: before.ambiguous, ..other.clone() };
    }
    fill_gaps(kept, rest);
    // Lower is better: a time of arrival before an event's own time, then the finer, then a start before an end.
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
    // A ruling is not stored with the delivery, so a change in it alone is no improvement.
    let ruling = kept.ruling.take();
    kept.improved |= *kept != Fingerprint { ruling: None, ..before.clone() };
    kept.details = Details::of_both(&before, other);
    let other_ruling_holds =
        quality(other) <= quality(kept) || (kept.body_hash == other.body_hash && kept.topic == other.topic);
    kept.ruling = if ruling.is_none() && other_ruling_holds { other.ruling.clone() } else { ruling };
    let given = before.given.into_iter().chain(other.given).min();
    kept.given = if given == Some(Verdict::Sealed) { Some(kept.signature.verdict) } else { given };
}

/// A sort key that puts first the record that is the better base for a merge.
fn quality(record: &Fingerprint) -> impl Ord + use<> {
    let Names { source, registration, delivery, event, topic } = record.names();
    let gaps = [source, registration, delivery, event, topic].iter().filter(|id| id.is_none()).count();
    let unsealed = record.signature.verdict != Verdict::Sealed;
    (record.body, unsealed, record.witness == Witness::EventList, gaps, record.slot.is_none())
}

/// Takes from the worse record, `rest`, what it alone knows or knows better.
fn fill_gaps(kept: &mut Fingerprint, rest: &Fingerprint) {
    // An event list shows neither the arrival nor the answer, so the place to cite is the one that does.
    if kept.witness == Witness::EventList && rest.witness != Witness::EventList {
        kept.place = rest.place.clone();
    }
    for (own, theirs) in [
        (&mut kept.source, &rest.source),
        (&mut kept.registration, &rest.registration),
        (&mut kept.topic, &rest.topic),
        (&mut kept.kind, &rest.kind),
        (&mut kept.property, &rest.property),
    ] {
        if own.is_none() && theirs.is_some() {
            *own = theirs.clone();
            kept.ruling = None;
        }
    }
    if kept.delivery.is_none() && rest.delivery.is_some() {
        kept.delivery = rest.delivery.clone();
        kept.ruling = None;
    }
    // A log entry with no body may have learnt its resource from a queue or a pulled state.
    if kept.is_opaque() && !rest.body.is_whole() && rest.resource.is_some() {
        (kept.resource, kept.modified) = (rest.resource.clone(), rest.modified);
        (kept.sameness, kept.content) = (rest.sameness, rest.content);
    }
    // The other record's better verdict counts only if it is about the body that is kept. A seal covers its own request
    // alone.
    let is_about_kept =
        rest.signature.verdict.matched() || (rest.body == kept.body && rest.signature.verdict != Verdict::Sealed);
    if rest.signature.verdict < kept.signature.verdict && is_about_kept {
        kept.signature = rest.signature.clone();
    }
    kept.forward = kept.forward.or(rest.forward);
    kept.signature.digest = kept.signature.digest.or(rest.signature.digest);
    // The address that the provider used is preferred to that of a hop behind a proxy.
    let reach = |record: &Fingerprint| {
        (record.receiver.is_public(), record.witness == Witness::Sender, record.receiver.as_str().len())
    };
    if rest.receiver.is_known() && (!kept.receiver.is_known() || reach(rest) > reach(kept)) {
        (kept.receiver, kept.url) = (rest.receiver.clone(), rest.url.clone());
    }
}

/// One answer from two records of it. If either shows a success, the receiver took the request, and an error in the
/// other means that a proxy gave up waiting.
fn combine(a: Answer, b: Answer) -> Answer {
    let (acknowledged, other) = if b.acknowledged() { (b, a) } else { (a, b) };
    let gave_up = acknowledged.acknowledged() && other.status.is_some() && !other.acknowledged();
    let failure =
        if a.is_known() || b.is_known() { a.known_failure().or(b.known_failure()) } else { a.failure.or(b.failure) };
    Answer {
        status: if acknowledged.acknowledged() { acknowledged.status } else { a.status.max(b.status) },
        retry_after: a.retry_after || b.retry_after,
        duration: a.duration.or(b.duration),
        failure: failure.or(if gave_up { Some(Failure::Timeout) } else { None }),
    }
}
