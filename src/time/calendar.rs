//! The many ways that evidence spells a time.

use super::{Time, TimeResolution};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::{SignedDuration, Timestamp, civil, tz::TimeZone};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    /// Day first: 02/01/2027 is 2 January
    Dmy,
    /// Month first: 01/02/2027 is 2 January
    Mdy,
}

#[derive(Debug, thiserror::Error)]
pub enum TimeError {
    #[error("the date {0:?} could be day first or month first; pass --date-order dmy or mdy")]
    Ambiguous(String),
    #[error("{0:?} comes twice in that zone, as the clocks go back; pass --tz as an offset, such as +02:00")]
    Twice(String),
    #[error("cannot read {0:?} as a time; write it like 2027-01-02T09:34:47Z or as Unix time")]
    Unreadable(String),
}

/// What to assume about a time that does not say it itself.
#[derive(Clone, Debug)]
pub struct Calendar {
    pub zone: TimeZone,
    pub order: Option<DateOrder>,
}

impl Default for Calendar {
    fn default() -> Self {
        Calendar { zone: TimeZone::UTC, order: None }
    }
}

const DATES: [&str; 9] =
    ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%b/%Y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%B %d %Y"];
const CLOCKS: [&str; 5] = [" %H:%M:%S%.f", " %I:%M:%S%.f %p", " %H:%M", " %I:%M %p", ""];
const ZONES: [&str; 4] = ["", " %:z", " %z", " %:::z"];

impl Time {
    /// Reads a provider's own timestamp: ISO 8601 or Unix time, in UTC unless it says otherwise.
    pub fn parse(text: &str) -> Option<Time> {
        Calendar::default().parse(text).ok().map(|(time, _)| time)
    }
}

impl Calendar {
    pub fn parse(&self, text: &str) -> Result<(Time, TimeResolution), TimeError> {
        let text = text.trim();
        let unreadable = || TimeError::Unreadable(text.chars().take(40).collect());
        if text.bytes().all(|b| b.is_ascii_digit() || b == b'.')
            && let Ok(number) = text.parse()
        {
            return self.number(number, text.contains('.')).ok_or_else(unreadable);
        }
        let timestamp = match self.iso(text) {
            Some(timestamp) => timestamp,
            None if text.len() > 64 => return Err(unreadable()),
            None => self.spelled(text)?.ok_or_else(unreadable)?,
        };
        if self.zone != TimeZone::UTC
            && self.zone.to_ambiguous_timestamp(self.zone.to_datetime(timestamp)).is_ambiguous()
            && Calendar::default().parse(text).is_ok_and(|(utc, _)| utc.0 != timestamp.as_microsecond())
        {
            return Err(TimeError::Twice(text.to_owned()));
        }
        Ok((Time(timestamp.as_microsecond()), resolution(text)))
    }

    fn iso(&self, text: &str) -> Option<Timestamp> {
        let pieces = Pieces::parse(text).ok()?;
        let datetime = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        match pieces.to_numeric_offset() {
            Some(offset) => offset.to_timestamp(datetime).ok(),
            None => self.local(datetime),
        }
    }

    fn local(&self, datetime: civil::DateTime) -> Option<Timestamp> {
        self.zone.to_timestamp(datetime).ok()
    }

    /// Unix time in any unit, told by its size, or a spreadsheet's count of days.
    fn number(&self, number: f64, fractional: bool) -> Option<(Time, TimeResolution)> {
        let per_unit = match number {
            30_000.0..80_000.0 => {
                let since = SignedDuration::from_secs((number * 86_400.0).round() as i64);
                let local = civil::date(1899, 12, 30).at(0, 0, 0, 0).checked_add(since).ok()?;
                return Some((Time(self.local(local)?.as_microsecond()), TimeResolution::Second));
            }
            1e8..1e11 => 1e6,
            1e11..1e14 => 1e3,
            1e14..1e17 => 1.0,
            1e17..1e20 => 1e-3,
            _ => return None,
        };
        let whole_seconds = number < 1e11 && !fractional;
        let resolution = if whole_seconds { TimeResolution::Second } else { TimeResolution::Fine };
        Some((Time((number * per_unit).round() as i64), resolution))
    }

    fn spelled(&self, original: &str) -> Result<Option<Timestamp>, TimeError> {
        let text = tidy(original);
        let with = |date: &str| {
            BrokenDownTime::parse_prefix(date, &text).ok()?;
            CLOCKS.into_iter().flat_map(|clock| ZONES.map(|zone| [date, clock, zone])).find_map(|format| {
                let parts = BrokenDownTime::parse(format.concat(), &text).ok()?;
                let datetime = parts.to_datetime().ok().filter(|d| d.year() >= 1970)?;
                parts.to_timestamp().ok().or_else(|| self.local(datetime))
            })
        };
        let named = DATES.iter().chain(&["%b %d %Y", "%d-%b-%y", "%d.%m.%y"]);
        if let Some(timestamp) = named.copied().find_map(with) {
            return Ok(Some(timestamp));
        }
        let day_first = ["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"].into_iter().find_map(with);
        let month_first = ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"].into_iter().find_map(with);
        match (self.order, day_first, month_first) {
            (Some(DateOrder::Dmy), ..) => Ok(day_first),
            (Some(DateOrder::Mdy), ..) => Ok(month_first),
            (None, Some(a), Some(b)) if a != b => Err(TimeError::Ambiguous(original.to_owned())),
            (None, a, b) => Ok(a.or(b)),
        }
    }
}

/// Drops weekdays and filler, so that one list of formats serves every spelling.
fn tidy(text: &str) -> String {
    const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
    let mut text = text.to_ascii_lowercase();
    // nginx joins the date and the clock with a colon.
    if text.as_bytes().get(11) == Some(&b':') && text.as_bytes().get(6) == Some(&b'/') {
        text.replace_range(11..12, " ");
    }
    let words = text.split([' ', ',', '\u{a0}', '\u{202f}']).filter_map(|word| match word {
        "" | "@" | "at" => None,
        "utc" | "gmt" | "z" => Some("+00:00"),
        _ if WEEKDAYS.iter().any(|day| word.starts_with(day)) => None,
        _ => Some(word),
    });
    itertools::Itertools::join(&mut { words }, " ")
}

fn resolution(text: &str) -> TimeResolution {
    let clock = text.split_once(':').map_or("", |(_, rest)| rest);
    let clock = clock.split(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).next();
    match clock.unwrap_or_default() {
        clock if clock.contains(['.', ',']) => TimeResolution::Fine,
        clock if clock.contains(':') => TimeResolution::Second,
        _ => TimeResolution::Minute,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_instant() {
        for text in [
            "2027-01-22T09:34:47Z",
            "2027-01-22 10:34:47+01",
            "2027-01-22 09:34:47 UTC",
            "2027/01/22 09:34:47",
            "22/Jan/2027:09:34:47 +0000",
            "Fri, 22 Jan 2027 09:34:47 GMT",
            "January 22, 2027 9:34:47 AM",
            "22.01.2027 09:34:47",
            "1/22/27 9:34:47",
            "22/01/2027 09:34:47",
            "1800610487",
            "1800610487000",
            "46409.39915509",
        ] {
            assert_eq!(Time::parse(text), Some(Time(1_800_610_487_000_000)), "{text}");
        }
    }

    #[test]
    fn a_date_that_reads_two_ways_needs_an_order() {
        let text = "01/02/2027 09:34";
        assert!(matches!(Calendar::default().parse(text), Err(TimeError::Ambiguous(_))));
        let day_first = Calendar { order: Some(DateOrder::Dmy), ..Calendar::default() };
        let (time, resolution) = day_first.parse(text).unwrap();
        assert_eq!((time.date().as_str(), resolution), ("2027-02-01", TimeResolution::Minute));
    }
}
