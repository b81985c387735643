//! Notices a log that has its latest entry first, as collectors export them.

use crate::capture::stamp;
use crate::delivery::Spot;
use crate::time::{Calendar, Time};

/// How many steps in time are enough to tell.
const SAMPLE: usize = 200;

#[derive(Default)]
pub struct Trend {
    last: Option<(Spot, Time)>,
    rises: usize,
    falls: usize,
}

impl Trend {
    /// Only the first time at each place counts, since an envelope and its entry have a clock each.
    fn wants(&self, spot: Spot) -> bool {
        self.rises + self.falls < SAMPLE && self.last.is_none_or(|(last, _)| last != spot)
    }

    pub fn note(&mut self, spot: Spot, time: Time) {
        if !self.wants(spot) {
            return;
        }
        if let Some((_, last)) = self.last {
            self.rises += usize::from(time > last);
            self.falls += usize::from(time < last);
        }
        self.last = Some((spot, time));
    }

    pub fn note_written(&mut self, spot: Spot, time: &[u8], calendar: &Calendar) {
        if self.wants(spot)
            && let Ok(Some((time, _))) = stamp::read(time, calendar)
        {
            self.note(spot, time);
        }
    }

    /// Falls must far outnumber rises, since concurrent requests make any log step back now and then.
    pub fn is_newest_first(&self) -> bool {
        self.falls > 4 * self.rises
    }
}
