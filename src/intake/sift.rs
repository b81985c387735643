//! Leaves other traffic out of the evidence, once all of it is read and its paths are known.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::capture::{self, Problem};
use crate::delivery::Delivery;
use crate::identity::{Appearance, Fingerprint, Fingerprinter, OtherTraffic, Paths, is_bare};
use crate::ledger::Ledger;
use crate::receiver::Receiver;
use crate::spool::Bodies;

/// `appearances` has one for each record, in order. A problem with a request of other traffic goes too.
pub fn files(
    captures: &mut [Vec<Fingerprint>],
    appearances: &[Appearance],
    problems: &mut Vec<Problem>,
    mut fingerprinter: Fingerprinter,
    selected: &[Receiver],
    other: &mut OtherTraffic,
) {
    let unread = problems.iter_mut().map(|problem| {
        let mut delivery = Delivery { request: *problem.request.take()?, ..Delivery::default() };
        let d = fingerprinter.take(&mut delivery);
        let appearance = Appearance::of(&d, &delivery.request, fingerprinter.recognises(&d, &delivery), selected);
        Some((d.receiver, appearance))
    });
    let unread = unread.collect_vec();
    if appearances.iter().all(|appearance| *appearance == Appearance::Delivery) && unread.iter().all(Option::is_none) {
        return;
    }
    let (mut paths, mut logs) = (Paths::default(), HashSet::<Arc<str>>::default());
    other.paths().for_each(|path| paths.note(path, Appearance::Other));
    unread.iter().flatten().for_each(|(receiver, appearance)| paths.note(receiver.path(), *appearance));
    for (d, appearance) in captures.iter().flatten().zip(appearances) {
        paths.note(d.receiver.path(), *appearance);
        if d.receiver.is_known() && !logs.contains(&d.place.file) {
            logs.insert(d.place.file.clone());
        }
    }
    let mut appearances = appearances.iter().copied();
    for capture in captures {
        capture.retain(|d| match appearances.next().unwrap_or(Appearance::Delivery) {
            Appearance::Payload if logs.contains(&d.place.file) => {
                other.log_lines += 1;
                false
            }
            appearance => keeps(&d.receiver, appearance, &paths, other),
        });
    }
    let mut unread = unread.into_iter();
    problems.retain(|_| {
        unread.next().flatten().is_none_or(|(receiver, appearance)| keeps(&receiver, appearance, &paths, other))
    });
}

/// Counts the request if it is left out.
fn keeps(receiver: &Receiver, appearance: Appearance, paths: &Paths, other: &mut OtherTraffic) -> bool {
    let kept = match appearance {
        Appearance::Delivery | Appearance::Payload => true,
        Appearance::Post => paths.takes_deliveries(receiver.path()),
        Appearance::Other => false,
    };
    if !kept {
        other.add(receiver.path(), 1);
    }
    kept
}

/// Leaves out the other traffic that an older version stored. A ledger pools many imports, so each file is
/// also judged by itself: what was a delivery when it was imported stays one.
pub fn stored(deliveries: &mut Vec<Fingerprint>, ledger: &mut Ledger, selected: &[Receiver]) -> Result<OtherTraffic> {
    let mut other = OtherTraffic::default();
    let mut log_lines = HashSet::default();
    for d in deliveries.iter().filter(|d| is_bare(d)) {
        if ledger
            .request(d.slot)?
            .is_some_and(|request| request.headers.is_empty() && capture::is_chatter(&request.body))
        {
            log_lines.insert(d.row);
        }
    }
    other.log_lines = log_lines.len();
    deliveries.retain(|d| !log_lines.contains(&d.row));
    if deliveries.iter().all(|d| Appearance::of_stored(d, selected) == Appearance::Delivery) {
        return Ok(other);
    }
    let rows = deliveries.iter().map(|d| d.place.file.clone()).counts();
    // Files of one request each are one capture.
    let capture_of = |d: &Fingerprint| -> Arc<str> {
        match Path::new(&*d.place.file).parent().and_then(Path::to_str) {
            Some(folder) if rows[&d.place.file] == 1 => folder.into(),
            _ => d.place.file.clone(),
        }
    };
    let (mut everywhere, mut captures) = (Paths::default(), HashMap::<_, Paths>::default());
    for d in deliveries.iter() {
        let (path, appearance) = (d.receiver.path(), Appearance::of_stored(d, selected));
        everywhere.note(path, appearance);
        captures.entry(capture_of(d)).or_default().note(path, appearance);
    }
    deliveries.retain(|d| {
        let appearance = Appearance::of_stored(d, selected);
        (appearance == Appearance::Post && captures[&capture_of(d)].takes_deliveries(d.receiver.path()))
            || keeps(&d.receiver, appearance, &everywhere, &mut other)
    });
    Ok(other)
}
