//! A table of what was really done (shipments, charges, refunds), and the time that it covers.

use std::time::Duration;

use foldhash::HashSet;
use itertools::Itertools;

use crate::capture::Effect;
use crate::delivery::Text;
use crate::time::{MINUTE, Time};

/// How long a receiver may still be at work after an attempt has ended, as after a timeout.
pub const MARGIN: Duration = MINUTE;

/// A table of what was really done.
#[derive(Clone)]
pub struct Effects {
    pub rows: Vec<Effect>,
    /// When it was exported. With this the user vouches that it holds all that was done until then.
    pub(super) as_of: Option<Time>,
    /// The times of its first and last rows.
    period: Option<(Time, Time)>,
    /// For a table of order numbers: the resources whose number is not known, of which it can therefore say nothing.
    pub(super) unnumbered: HashSet<Text>,
}

/// A row is later than its table's export, which means that the table's times were read in the wrong zone.
#[derive(Debug, thiserror::Error)]
#[error("it has a row from {}, which is {}. If its times are local, name their zone with --tz", .row.spoken(), .when)]
pub struct FutureRow {
    row: Time,
    when: &'static str,
}

impl Effects {
    pub fn new(mut rows: Vec<Effect>, as_of: Option<Time>, now: Time) -> Result<Effects, FutureRow> {
        rows.iter_mut().filter_map(|row| row.resource.as_mut()).for_each(|id| *id = without_label(id).into());
        let Some((first, last)) = rows.iter().filter_map(|row| row.at).minmax().into_option() else {
            return Ok(Effects { rows, as_of, period: None, unnumbered: HashSet::default() });
        };
        // A minute allows for clocks that differ. A wrong time zone is off by at least a quarter of an hour.
        let exported = as_of.unwrap_or(now);
        if last > exported.plus(MINUTE) {
            return Err(FutureRow {
                row: last,
                when: if last > now { "in the future" } else { "after --effects-as-of" },
            });
        }
        Ok(Effects { rows, as_of, period: Some((first, last.min(exported))), unnumbered: HashSet::default() })
    }

    pub(super) fn with_rows(&self, rows: Vec<Effect>, unnumbered: HashSet<Text>) -> Effects {
        Effects { rows, unnumbered, as_of: self.as_of, period: self.period }
    }

    /// The time up to which the table shows all that was done.
    pub fn end(&self) -> Option<Time> {
        self.as_of.or(self.period.map(|(_, last)| last))
    }

    /// Whether work that was asked for between these times would show in the table, had it been done.
    pub fn outlasts(&self, began: Time, ended: Time) -> bool {
        // An export may leave out older rows, so without --effects-as-of it covers only the time since its first row.
        let reaches_back = self.as_of.is_some() || self.period.is_some_and(|(first, _)| first <= began);
        reaches_back && self.end().is_some_and(|end| ended.plus(MARGIN) <= end)
    }

    /// The rows that are or may be effects. One row exported twice is still one.
    pub fn distinct(&self) -> impl Iterator<Item = &Effect> {
        let done = self.rows.iter().enumerate().filter(|(_, row)| row.done != Some(false));
        done.unique_by(|(at, row)| (&row.key, &row.resource, row.external_id.as_ref().ok_or(*at))).map(|(_, row)| row)
    }

    /// The error message for a table in which no row joins any operation.
    pub fn why_unjoined(&self) -> &'static str {
        match self.as_of {
            Some(_) => {
                "no row of --effects is about these operations, and its ids are of another form than theirs. \
                 Name the column that has the provider's ids with --map resource=COLUMN, or the keys with --map key=COLUMN"
            }
            None => {
                "no row of --effects is about these operations. If another column has the provider's ids, name it with \
                 --map resource=COLUMN. If none of them was done, say when the table was exported with --effects-as-of"
            }
        }
    }
}

/// Makes `101` of `#101`, `WC-101` or `Order #101`. Any other prefix stays, as it may be another system's numbering.
pub(super) fn without_label(id: &str) -> &str {
    let (label, number) = id.split_at(id.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let label = label.trim_matches(['#', '-', ' ']);
    let is_label = label.eq_ignore_ascii_case("wc") || label.eq_ignore_ascii_case("order");
    if !number.is_empty() && (is_label || (label.is_empty() && id.starts_with('#'))) { number } else { id }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Time {
        Time(seconds * 1_000_000)
    }

    fn table(times: &[i64], as_of: Option<i64>) -> Result<Effects, FutureRow> {
        let rows = times.iter().map(|time| Effect { at: Some(at(*time)), ..Effect::default() });
        Effects::new(rows.collect(), as_of.map(at), at(10_000))
    }

    #[test]
    fn a_table_outlasts_an_attempt_only_by_the_margin() {
        let plain = table(&[100, 1000], None).unwrap();
        assert!(plain.outlasts(at(100), at(940)));
        assert!(!plain.outlasts(at(100), at(941)));
        assert!(!plain.outlasts(at(99), at(200)));
        let vouched = table(&[100, 1000], Some(5000)).unwrap();
        assert!(vouched.outlasts(at(0), at(4940)));
        assert!(!vouched.outlasts(at(0), at(4941)));
    }

    #[test]
    fn no_row_is_later_than_the_export() {
        assert!(table(&[10_061], None).is_err());
        assert!(table(&[5061], Some(5000)).is_err());
        assert_eq!(table(&[10_030], None).unwrap().end(), Some(at(10_000)));
    }

    #[test]
    fn only_a_shops_own_labels_are_taken_off_a_number() {
        assert_eq!(["#101", "WC-101", "wc-101", "Order #101", "101"].map(without_label), ["101"; 5]);
        let others = ["SO-101", "-101", "WC-", "pi_101", "2027-101"];
        assert_eq!(others.map(without_label), others);
    }
}
