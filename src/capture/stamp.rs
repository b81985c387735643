//! The time in a logger's prefix.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::copied::NO_BREAK_SPACE;
use crate::time::{Calendar, Time, TimeError, TimeResolution};

/// A time further into a line is not the line's own.
pub const REACH: usize = 160;

const STAMP: &str = r"(?x-u)
    (?P<date> \d{4}[-/.]\d\d[-/.]\d\d | \d\d?[-/\ ][A-Z][a-z]{2}[-/\ ]\d{4} | \d\d?[-/.]\d\d?[-/.]\d{4}
        | [A-Z][a-z]{2,8}\ \d\d?,?\ \d{4} | (?P<month>[A-Z][a-z]{2}\ +\d\d?) )
    (?: [T:_] | ,?\ + | \ (?:-|@|at)\  )
    (?P<clock> \d\d?:\d\d:\d\d (?:[.,]\d{1,9})? (?:\ [AP]M)? )
    (?: \ (?P<year>20\d\d)\b )?
    (?: \ ?(?P<offset> Z\b | [+-]\d\d:?\d\d | UTC | GMT(?:[+-]\d{4})? ) | \ (?P<zone>[A-Z][a-z]+/[A-Za-z_/]+) )?";

/// Whether the line has a clock, such as `10:43:32`, near its start. This is far quicker than parsing a time.
pub fn shows(line: &[u8]) -> bool {
    let near = &line[..line.len().min(64)];
    memchr::memchr_iter(b':', near)
        .any(|at| matches!(near[at..], [_, b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', ..]))
}

/// Parses the time in `text`, which is a Unix time or the start of a line. Syslog's time has no year, and gives `None`.
pub fn read(text: &[u8], calendar: &Calendar) -> Result<Option<(Time, TimeResolution)>, TimeError> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(STAMP).expect("the tests use it"));
    let text = &crate::text::replace(&text[..text.len().min(REACH)], NO_BREAK_SPACE, b" ");
    if let Ok(time) = calendar.parse(&String::from_utf8_lossy(text)) {
        return Ok(Some(time));
    }
    let Some(found) = PATTERN.captures(text) else { return Ok(None) };
    let part = |name| found.name(name).map(|part| String::from_utf8_lossy(part.as_bytes())).unwrap_or_default();
    if found.name("month").is_some() && found.name("year").is_none() {
        return Ok(None);
    }
    let offset = part("offset");
    let offset = offset.strip_prefix("GMT").filter(|offset| !offset.is_empty()).unwrap_or(&offset);
    let spelled = format!("{} {} {} {offset}", part("date"), part("year"), part("clock").replace(',', "."));
    match jiff::tz::TimeZone::get(&part("zone")) {
        Ok(zone) => Calendar { zone, order: calendar.order }.parse(&spelled).map(Some),
        Err(_) => calendar.parse(&spelled).map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_logger_gives_the_same_instant() {
        for line in [
            "[2027-01-22 09:34:47] production.INFO: hook",
            "I, [2027-01-22T09:34:47.000000 #1]  INFO -- :",
            "2027-01-22 09:34:47,000 - shop - INFO",
            "[22-Jan-2027 10:34:47 Europe/Berlin] PHP",
            "192.0.2.1 - - [22/Jan/2027:10:34:47 +0100] ",
            "[Fri Jan 22 09:34:47.000 2027] [php:notice]",
            "[GIN] 2027/01/22 - 09:34:47 | 200 |",
            "[Nest] 7  - 01/22/2027, 9:34:47 AM     LOG",
            "Fri Jan 22 2027 10:34:47 GMT+0100 (Central European Standard Time)",
            "1800610487000000",
        ] {
            let time = read(line.as_bytes(), &Calendar::default()).unwrap().map(|(time, _)| time);
            assert_eq!(time, Some(Time(1_800_610_487_000_000)), "{line}");
        }
        assert!(read(b"Jan 22 09:34:47 host app[1]:", &Calendar::default()).unwrap().is_none());
    }
}
