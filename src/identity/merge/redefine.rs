//! A stored delivery has the identities that its provider's definition gave at the time. If the definition
//! has changed since, the same request would look like another change, and be sent again.

use foldhash::HashMap;

use crate::identity::{Fingerprint, Sameness, quick_hash};
use crate::provider::{Providers, Verdict};

/// Gives stored deliveries the identities of freshly read ones that say the same. This needs no stored
/// request, so it also serves those that were pruned.
pub fn follow<'a>(stored: &mut [Fingerprint], read: impl Iterator<Item = &'a Fingerprint>) {
    if !stored.iter().any(may_change) {
        return;
    }
    let trusted = read.filter(|d| may_change(d) && d.signature.verdict != Verdict::Invalid);
    let mut fresh = HashMap::default();
    for d in trusted {
        fresh.insert(saying(d), d);
        // A posted form, say, that no definition used to recognise.
        if d.event.is_none() && d.provider != Providers::unknown() {
            fresh.insert(request(d), d);
        }
    }
    for d in stored.iter_mut().filter(|d| may_change(d)) {
        let key = if d.provider == Providers::unknown() { request(d) } else { saying(d) };
        // A header can name the resource, so equal bodies do not always have the same one.
        let is_another = |twin: &Fingerprint| {
            d.provider.identity.event_spans_resources && d.resource.is_some() && d.delivery != twin.delivery
        };
        if let Some(twin) = fresh.get(&key).filter(|twin| !is_another(twin)) {
            redefine(d, twin);
        }
    }
}

/// A batch that was pruned while it still counted as one change cannot be split any more. So a copy of it
/// stays whole too, or its elements would all look new.
pub fn keep_whole<'a>(stored: &[Fingerprint], read: impl Iterator<Item = &'a mut Fingerprint>) {
    let names = |d: &Fingerprint| {
        [
            quick_hash((&d.provider.name, d.body_hash)),
            quick_hash((&d.provider.name, d.sameness.id().ok_or(d.body_hash))),
        ]
    };
    let is_whole = |d: &&Fingerprint| d.provider.batch.is_some() && d.elements.is_empty() && d.slot.is_none();
    let pruned = stored.iter().filter(is_whole).filter(|d| d.body.is_whole());
    let pruned: HashMap<u64, &Fingerprint> = pruned.flat_map(|d| names(d).map(|name| (name, d))).collect();
    for d in read.filter(|d| !pruned.is_empty() && d.provider.batch.is_some()) {
        if let Some(old) = names(d).iter().find_map(|name| pruned.get(name)) {
            (d.elements, d.sameness) = (Box::default(), old.sameness);
            (d.topic, d.kind, d.resource) = (old.topic.clone(), old.kind.clone(), old.resource.clone());
        }
    }
}

/// Snapshots are told apart by content, and a batch by its elements.
fn may_change(d: &Fingerprint) -> bool {
    d.body.is_whole() && d.provider.snapshots.is_none() && d.provider.batch.is_none()
}

fn saying(d: &Fingerprint) -> u64 {
    let said = match &d.event {
        Some(event) => quick_hash((event, d.content)),
        None => quick_hash((&d.delivery, d.body_hash)),
    };
    quick_hash((&d.provider.name, d.shop(), &d.topic, said))
}

fn request(d: &Fingerprint) -> u64 {
    quick_hash((d.body_hash, d.at(), &d.receiver))
}

/// `fresh` is what today's definition makes of the same payload. It may lack what a header gave.
pub fn redefine(stored: &mut Fingerprint, fresh: &Fingerprint) {
    let mut now = stored.clone();
    if now.provider != fresh.provider {
        (now.provider, now.source, now.test) = (fresh.provider, fresh.source.clone(), fresh.test);
        (now.topic, now.content, now.signature) = (fresh.topic.clone(), fresh.content, fresh.signature.clone());
    }
    if fresh.resource.is_some() {
        (now.resource, now.kind) = (fresh.resource.clone(), fresh.kind.clone().or(now.kind));
    }
    now.modified = now.modified.or(fresh.modified);
    now.sameness = match (now.sameness, fresh.sameness) {
        (_, Sameness::Event(_)) | (Sameness::Request(None), _) => fresh.sameness,
        (own, _) => own,
    };
    now.payment = fresh.payment.clone();
    if now != *stored {
        *stored = Fingerprint { ruling: None, improved: true, ..now };
    }
}
