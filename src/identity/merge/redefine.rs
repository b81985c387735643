//! A stored delivery has the identities that its provider's definition gave at the time. If the definition
//! has changed since, the same request would look like another change, and be sent again.

use foldhash::HashMap;

use crate::identity::{Fingerprint, Sameness, quick_hash};
use crate::provider::{Providers, Verdict};

/// Makes stored deliveries and freshly read captures agree on the identities of any request that both hold.
pub fn align_identities(stored: &mut [Fingerprint], captures: &mut [Vec<Fingerprint>]) {
    update_stored(stored, captures);
    keep_pruned_batches_whole(stored, captures);
}

/// Gives each stored delivery the identities of a freshly read copy of it. This does not read stored requests, so it
/// also works for those that were pruned.
fn update_stored(stored: &mut [Fingerprint], captures: &[Vec<Fingerprint>]) {
    if !stored.iter().any(may_change) {
        return;
    }
    let trusted = captures.iter().flatten().filter(|d| may_change(d) && d.signature.verdict != Verdict::Invalid);
    let mut fresh = HashMap::default();
    for d in trusted {
        fresh.insert(message_hash(d), d);
        // The stored copy may be of the unknown provider, if no definition recognised such a request at the time.
        if d.event.is_none() && d.provider != Providers::unknown() {
            fresh.insert(request_hash(d), d);
        }
    }
    for d in stored.iter_mut().filter(|d| may_change(d)) {
        let key = if d.provider == Providers::unknown() { request_hash(d) } else { message_hash(d) };
        // A header can name the resource, so equal bodies do not always have the same one.
        let is_another = |twin: &Fingerprint| {
            d.provider.identity.event_spans_resources && d.resource.is_some() && d.delivery != twin.delivery
        };
        if let Some(twin) = fresh.get(&key).filter(|twin| !is_another(twin)) {
            redefine(d, twin);
        }
    }
}

/// A ledger may hold a batch as one change, and once its body is pruned it can never be split. A fresh copy of that
/// batch must then stay whole too, or its elements would all look new.
fn keep_pruned_batches_whole(stored: &[Fingerprint], captures: &mut [Vec<Fingerprint>]) {
    let names = |d: &Fingerprint| {
        [
            quick_hash((&d.provider.name, d.body_hash)),
            quick_hash((&d.provider.name, d.sameness.id().ok_or(d.body_hash))),
        ]
    };
    let is_pruned_unsplit = |d: &&Fingerprint| d.provider.batch.is_some() && d.elements.is_empty() && d.slot.is_none();
    let pruned = stored.iter().filter(is_pruned_unsplit).filter(|d| d.body.is_whole());
    let pruned: HashMap<u64, &Fingerprint> = pruned.flat_map(|d| names(d).map(|name| (name, d))).collect();
    if pruned.is_empty() {
        return;
    }
    for d in captures.iter_mut().flatten().filter(|d| d.provider.batch.is_some()) {
        if let Some(old) = names(d).iter().find_map(|name| pruned.get(name)) {
            (d.elements, d.sameness) = (Box::default(), old.sameness);
            (d.topic, d.kind, d.resource) = (old.topic.clone(), old.kind.clone(), old.resource.clone());
        }
    }
}

/// Whether a new definition can change how this delivery is grouped. Snapshots are grouped by their content, and
/// batches by their elements, so those are left alone.
fn may_change(d: &Fingerprint) -> bool {
    d.body.is_whole() && d.provider.snapshots.is_none() && d.provider.batch.is_none()
}

/// Equal for two deliveries of one provider that say the same, under any version of its definition.
fn message_hash(d: &Fingerprint) -> u64 {
    let said = match &d.event {
        Some(event) => quick_hash((event, d.content)),
        None => quick_hash((&d.delivery, d.body_hash)),
    };
    quick_hash((&d.provider.name, d.shop(), &d.topic, said))
}

/// Equal for two records of one request, whichever provider each was taken for.
fn request_hash(d: &Fingerprint) -> u64 {
    quick_hash((d.body_hash, d.at(), &d.receiver))
}

/// Updates a stored delivery from `fresh`, which is what today's definition makes of the same payload. What only a
/// header gave may be missing from `fresh`, and is then kept.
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
