//! Pairs a sender's log with the rows of its queue.
//!
//! They share no id. But the queue runs in order, and each completed row writes one entry. So where one
//! webhook has as many rows as entries between two quiet spells, and their times agree, they pair in order.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::capture::{QueueRow, QueueTime};
use crate::delivery::Witness;
use crate::identity::fingerprint::quick_hash;
use crate::identity::{Fingerprint, Role};
use crate::time::{MINUTE, SECOND, Time};

/// A row is marked complete just after its entry is written, and both are in whole seconds.
const LAG: Duration = Duration::from_secs(2);
/// How long a row usually waits for its turn, at most.
const WAIT: Duration = MINUTE.saturating_mul(3);

struct LogEntry<'a> {
    d: &'a Fingerprint,
    at: Time,
    /// Its place among the deliveries, for each file that holds it.
    copies: Vec<usize>,
}

type QueueMatch<'a, 'r> = (&'a LogEntry<'a>, &'r QueueRow);

/// Each delivery that surely belongs to one row of the queue, as its index and that row.
pub fn pair<'r>(deliveries: &[&mut Fingerprint], queue: &'r [QueueRow]) -> Vec<(usize, &'r QueueRow)> {
    let is_due = |row: &&QueueRow| matches!(row.time, QueueTime::Due(_));
    // Of a row that two exports hold, the one that says when it ran is kept.
    let rows = queue.iter().sorted_by_key(is_due).unique_by(|row| (row.id, &row.registration, &row.resource));
    let rows = rows.sorted_by_key(|row| (row.time.at(), row.id));
    let rows = rows.into_group_map_by(|row| (row.provider, row.registration.as_str()));
    if rows.is_empty() {
        return Vec::new();
    }
    let entries = entries(deliveries);
    let unsorted = unsorted_files(deliveries);
    let webhooks = entries.iter().into_group_map_by(|entry| (&entry.d.provider.name, &entry.d.registration));
    let mut named = Vec::new();
    for ((provider, registration), entries) in webhooks {
        let Some(rows) = registration.as_deref().and_then(|id| rows.get(&(provider.as_str(), id))) else { continue };
        // A row does not say whose shop it is, so it must fit the log of exactly one.
        let shops = entries.into_iter().into_group_map_by(|entry| entry.d.shop()).into_values();
        if let Ok(pairs) = shops.filter_map(|entries| align(&entries, rows)).exactly_one() {
            let sure = without_doubts(pairs, &unsorted);
            named.extend(sure.into_iter().flat_map(|(entry, row)| entry.copies.iter().map(move |at| (*at, row))));
        }
    }
    named
}

/// The sender's log entries, by time and then in the order written. One that several files hold is listed once.
fn entries<'a>(deliveries: &'a [&mut Fingerprint]) -> Vec<LogEntry<'a>> {
    let (mut entries, mut known) = (Vec::<LogEntry>::new(), HashMap::default());
    let mut repeats = HashMap::<_, u32>::default();
    for (index, d) in deliveries.iter().enumerate() {
        let Some(at) = d.at() else { continue };
        if d.witness != Witness::Sender || d.role == Role::Ping {
            continue;
        }
        let look = quick_hash((&d.registration, &d.delivery, d.signature.digest, at, d.answer.duration));
        // Within one file, entries that look the same are still two.
        let repeat = repeats.entry((look, &d.place.file, d.row.is_some())).and_modify(|count| *count += 1).or_default();
        let number = *known.entry((look, *repeat)).or_insert(entries.len());
        if number == entries.len() {
            entries.push(LogEntry { d, at, copies: Vec::new() });
        }
        entries[number].copies.push(index);
    }
    entries.sort_by_key(|entry| entry.at);
    entries
}

/// The files that are not oldest first. In those, nothing says in which order the entries of one second came.
fn unsorted_files<'a>(deliveries: &'a [&mut Fingerprint]) -> HashSet<&'a str> {
    let steps = deliveries.iter().tuple_windows();
    let backwards =
        steps.filter(|(a, b)| a.place.file == b.place.file && a.row.is_some() == b.row.is_some() && a.at() > b.at());
    backwards.map(|(a, _)| &*a.place.file).collect()
}

fn fits((entry, row): &QueueMatch) -> bool {
    match row.time {
        QueueTime::Ended(ended) => (entry.at.minus(SECOND)..=entry.at.plus(LAG)).contains(&ended),
        QueueTime::Due(due) => due <= entry.at,
    }
}

/// Pairs one webhook's entries with its rows, a burst of activity at a time. `None` if most entries of the rows' period
/// find no row, as when the rows are another shop's.
fn align<'a, 'r>(entries: &[&'a LogEntry<'a>], rows: &[&'r QueueRow]) -> Option<Vec<QueueMatch<'a, 'r>>> {
    let may_wait = rows.iter().any(|row| matches!(row.time, QueueTime::Due(_)));
    let quiet = if may_wait { WAIT } else { LAG };
    let times = entries.iter().map(|entry| entry.at).merge(rows.iter().map(|row| row.time.at())).collect_vec();
    let (mut pairs, mut entries_left, mut rows_left) = (Vec::new(), entries, rows);
    for burst in times.chunk_by(|a, b| a.distance(*b) <= quiet) {
        let end = burst[burst.len() - 1];
        let logged = entries_left.partition_point(|entry| entry.at <= end);
        let queued = rows_left.partition_point(|row| row.time.at() <= end);
        let log_has_begun = entries[0].at <= end;
        // Rows that were only due by now may have run in a later burst, so they are carried over.
        if may_wait && log_has_begun && queued > logged {
            continue;
        }
        let found = entries_left[..logged].iter().copied().zip(rows_left[..queued].iter().copied());
        if logged == queued && found.clone().all(|pair| fits(&pair)) {
            pairs.extend(found);
        }
        (entries_left, rows_left) = (&entries_left[logged..], &rows_left[queued..]);
    }
    let period = rows[0].time.at().minus(LAG)..=rows[rows.len() - 1].time.at().plus(quiet);
    let covered = entries.iter().filter(|entry| period.contains(&entry.at)).count();
    if pairs.len() * 2 > covered { Some(pairs) } else { None }
}

/// Drops each pair that the log contradicts or whose order it leaves open, and those within a second of it, which may
/// be wrong too.
fn without_doubts<'a, 'r>(pairs: Vec<QueueMatch<'a, 'r>>, unsorted: &HashSet<&str>) -> Vec<QueueMatch<'a, 'r>> {
    let mut doubted = Vec::new();
    let mut by_signature = HashMap::<_, Vec<&QueueMatch>>::default();
    for pair @ (entry, row) in &pairs {
        if entry.d.resource.is_some() && entry.d.resource != row.resource {
            doubted.push(entry.at);
        }
        if let Some(digest) = entry.d.signature.digest {
            by_signature.entry(digest).or_default().push(pair);
        }
    }
    // Equal signatures mean equal bodies, and a body holds its resource's id. So their rows must name one resource.
    for alike in by_signature.values().filter(|alike| !alike.iter().map(|(_, row)| &row.resource).all_equal()) {
        doubted.extend(alike.iter().map(|(entry, _)| entry.at));
    }
    for ((first, one), (second, other)) in pairs.iter().tuple_windows() {
        let file = &first.d.place.file;
        let is_ordered = first.at < second.at || (*file == second.d.place.file && !unsorted.contains(&**file));
        if !is_ordered && one.resource != other.resource {
            doubted.push(first.at);
        }
    }
    doubted.sort_unstable();
    let is_sure = |at: Time| {
        let next = doubted.get(doubted.partition_point(|doubt| *doubt < at.minus(SECOND)));
        next.is_none_or(|doubt| *doubt > at.plus(SECOND))
    };
    pairs.into_iter().filter(|(entry, _)| is_sure(entry.at)).collect()
}
