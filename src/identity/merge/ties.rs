//! Orders snapshots of one resource that arrived in the same second, so that each capture's own order is kept.
//!
//! Many logs have whole seconds, and so do modified times. The order written is then all that tells
//! which state came last, and a second capture must not lose it by being read second.

use foldhash::HashMap;
use itertools::Itertools;

use crate::identity::{Fingerprint, Sameness, quick_hash};

/// Equal for the snapshots of one resource that arrived at the same recorded time.
fn moment(d: &Fingerprint) -> Option<u64> {
    if d.sameness != Sameness::Snapshot {
        return None;
    }
    let at = d.at()?;
    Some(quick_hash((d.shop(), &d.kind, &d.resource, at)))
}

/// A record's index, among the known records or in the new capture.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Known(usize),
    New(usize),
}

/// Adjusts the `order` of tied records, so that a new one falls between the known ones that it stands between in its
/// own capture. Call it before the records are merged, while a new record's `order` is still its time.
pub fn settle(known: &mut [Fingerprint], capture: &mut [Fingerprint], partners: &mut [Option<usize>]) {
    // For each moment at which some record is in both: the indexes of its known records, and of its new ones.
    let anchored = (0..capture.len()).filter(|at| partners[*at].is_some()).filter_map(|at| moment(&capture[at]));
    let mut moments: HashMap<u64, [Vec<usize>; 2]> = anchored.map(|moment| (moment, Default::default())).collect();
    for (side, records) in [(1, &*capture), (0, &*known)] {
        if moments.is_empty() {
            return;
        }
        for (at, record) in records.iter().enumerate() {
            if let Some(both) = moment(record).and_then(|moment| moments.get_mut(&moment)) {
                both[side].push(at);
            }
        }
        moments.retain(|_, [_, new]| new.len() > 1);
    }
    for [mut old, new] in moments.into_values() {
        old.sort_by_key(|at| known[*at].order);
        let places: HashMap<usize, usize> = old.iter().copied().zip(0..).collect();
        let (mut merged, mut waiting, mut done) = (Vec::new(), Vec::new(), 0);
        let mut anchor = None;
        for at in new {
            match partners[at].map(|partner| places.get(&partner)) {
                None => waiting.push(Side::New(at)),
                Some(Some(&place)) if place >= done => {
                    merged.extend(old[done..place].iter().map(|at| Side::Known(*at)).chain(waiting.drain(..)));
                    merged.push(Side::Known(old[place]));
                    done = place + 1;
                    anchor = Some(at);
                }
                // One log has A, B and another of the same kind has B, A. That is three requests, so the pairing of
                // this A is undone.
                Some(Some(&place))
                    if known[old[place]].witness == capture[at].witness
                        && anchor.is_some_and(|anchor| is_in_turn(&capture[anchor], &capture[at])) =>
                {
                    partners[at] = None;
                    capture[at].ambiguous = true;
                    waiting.push(Side::New(at));
                }
                Some(_) => {}
            }
        }
        merged.extend(old[done..].iter().map(|at| Side::Known(*at)).chain(waiting));
        if merged.iter().tuple_windows().any(|pair| matches!(pair, (Side::New(_), Side::Known(_)))) {
            // They are spaced a microsecond apart, ending at the recorded time, so that what a later capture adds still
            // comes last.
            for (spot, back) in merged.into_iter().rev().zip(0..) {
                let record = match spot {
                    Side::Known(at) => &mut known[at],
                    Side::New(at) => &mut capture[at],
                };
                record.order.0 = record.at().unwrap_or_default().0 - back;
                record.improved |= record.row.is_some();
            }
        }
    }
}

/// Whether two different states came from one webhook. It sends one request at a time, so every log has them in the
/// same order.
fn is_in_turn(a: &Fingerprint, b: &Fingerprint) -> bool {
    a.registration.is_some() && a.registration == b.registration && a.content != b.content
}
