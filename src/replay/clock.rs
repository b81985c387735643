//! A clock for waiting by, which setting the system's clock does not move.

use std::time::{Duration, Instant};

use crate::time::Time;

pub struct Clock {
    started: Instant,
    origin: Time,
}

impl Clock {
    pub fn start() -> Clock {
        Clock { started: Instant::now(), origin: Time::now() }
    }

    pub fn now(&self) -> Time {
        self.origin.plus(self.started.elapsed())
    }

    /// A time of the ledger's, on this clock. Whoever wrote it may have had the wrong time, hence the cap.
    pub fn adopt(&self, stored: Time, longest_wait: Duration) -> Time {
        self.now().plus(until(stored, Time::now()).min(longest_wait))
    }
}

pub fn until(end: Time, now: Time) -> Duration {
    end.max(now).distance(now)
}
