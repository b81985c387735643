//! Counts requests, listed events and pulled states apart, since only the first really arrived somewhere.

use std::fmt;

use foldhash::HashSet;

use super::{Fingerprint, quick_hash};
use crate::text::{count, list};

#[derive(Clone, Copy, Debug, Default)]
pub struct RecordCounts {
    requests: usize,
    listed_events: usize,
    pub pulled_states: usize,
    /// A pull repeats an event or state for each webhook that takes it. These two fields count each only once.
    distinct_events: usize,
    distinct_states: usize,
}

impl RecordCounts {
    pub fn of<'a>(records: impl IntoIterator<Item = &'a Fingerprint>) -> RecordCounts {
        let (mut counts, mut seen) = (RecordCounts::default(), HashSet::default());
        for d in records {
            if !d.is_listed() {
                counts.requests += 1;
                continue;
            }
            let name = d.sameness.id().unwrap_or(d.content);
            let is_new = d.is_opaque() || seen.insert(quick_hash((d.shop(), &d.topic, &d.resource, name)));
            if d.is_state() {
                counts.pulled_states += 1;
                counts.distinct_states += usize::from(is_new);
            } else {
                counts.listed_events += 1;
                counts.distinct_events += usize::from(is_new);
            }
        }
        counts
    }

    /// Whether the records are of several kinds, so that their total is not among the numbers shown.
    pub fn is_mixed(self) -> bool {
        ![self.requests, self.listed_events, self.pulled_states].contains(&self.total())
    }

    pub fn total(self) -> usize {
        self.requests + self.listed_events + self.pulled_states
    }

    /// The number that JSON output calls `deliveries`, which includes listed events.
    pub fn deliveries(self) -> usize {
        self.requests + self.listed_events
    }
}

/// Such as `11 deliveries and 8 pulled states`, or `6 records of 3 listed events`.
impl fmt::Display for RecordCounts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.total() == 0 {
            return f.write_str("0 deliveries");
        }
        let kinds = [
            (self.requests, self.requests, "delivery"),
            (self.listed_events, self.distinct_events, "listed event"),
            (self.pulled_states, self.distinct_states, "pulled state"),
        ];
        let phrase = |(records, distinct, noun)| {
            let things = count(distinct, noun);
            if records == distinct { things } else { format!("{records} records of {things}") }
        };
        f.write_str(&list(kinds.into_iter().filter(|(records, ..)| *records > 0).map(phrase)))
    }
}
