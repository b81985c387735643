//! When the next attempt may start. The time is always an argument.

use std::time::Duration;

use super::circuit::Circuit;
use crate::decision::Outcome;
use crate::time::{MINUTE, SECOND, Time};

/// Failed or uncertain attempts in a row, after which a replay stops.
const PATIENCE: usize = 10;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub concurrency: usize,
    /// Attempts a second.
    pub rate: Option<f64>,
    /// For each operation, in this run.
    pub max_attempts: u32,
    /// The longest Retry-After that the run sits out.
    pub max_wait: Duration,
    pub max_age: Option<Duration>,
    /// Probe a target that is down, instead of stopping.
    pub persistent: bool,
}

impl Limits {
    /// A listener's queue must not stand still for a day because one answer asked for that.
    pub fn longest_wait(self) -> Duration {
        if self.persistent { 15 * MINUTE } else { Duration::MAX }
    }

    /// Whether the run stops rather than wait so long.
    pub fn is_too_long(self, until: Time, now: Time) -> bool {
        !self.persistent && until > now.plus(self.max_wait)
    }
}

/// Why a run ended with work left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Interrupted,
    TargetDown,
    /// The target asked for no requests before this time.
    Paused(Time),
}

pub struct Pace {
    pub limits: Limits,
    next_start: Time,
    /// For a replay.
    failures: usize,
    /// For a listener.
    pub circuit: Circuit,
    /// Set by Retry-After.
    pub paused_until: Time,
}

impl Pace {
    pub fn new(limits: Limits) -> Pace {
        let (next_start, failures, circuit, paused_until) = Default::default();
        Pace { limits, next_start, failures, circuit, paused_until }
    }

    pub fn stop(&self, now: Time) -> Option<Stop> {
        if self.failures >= PATIENCE {
            return Some(Stop::TargetDown);
        }
        if self.limits.is_too_long(self.paused_until, now) { Some(Stop::Paused(self.paused_until)) } else { None }
    }

    /// How many may be in flight. After a failure, no more than could fail before the run stops.
    pub fn width(&self) -> usize {
        match self.failures {
            0 => self.limits.concurrency.min(self.circuit.width()),
            failures => self.limits.concurrency.min(PATIENCE.saturating_sub(failures).max(1)),
        }
    }

    /// When a paused target is to be probed.
    pub fn probe_at(&self) -> Option<Time> {
        self.circuit.probe_at().map(|at| at.max(self.paused_until))
    }

    /// How many may start before [`Pace::opens_at`] is asked again.
    pub fn at_once(&self) -> usize {
        if self.limits.rate.is_some() { 1 } else { usize::MAX }
    }

    pub fn opens_at(&self) -> Time {
        self.next_start.max(self.paused_until)
    }

    pub fn start(&mut self, now: Time) {
        // A timer that fires late is made up for, but an idle spell earns no burst.
        const CATCH_UP: Duration = Duration::from_millis(2);
        if let Some(rate) = self.limits.rate {
            self.next_start = self.next_start.max(now.minus(CATCH_UP)).plus(Duration::from_secs_f64(1.0 / rate));
        }
    }

    /// For a replay, which stops where a listener would pause.
    pub fn record(&mut self, outcome: Outcome) {
        self.failures = if outcome >= Outcome::Accepted { 0 } else { self.failures + 1 };
    }
}

/// The wait after an operation's nth attempt: up to half a second, doubling to five minutes.
/// `jitter` is from 0 to 1.
pub fn backoff(attempt: u32, jitter: f64) -> Duration {
    let ceiling = (SECOND / 4 * 2u32.pow(attempt.min(12))).min(5 * MINUTE);
    ceiling.mul_f64(0.5 + jitter / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_allows_no_burst_after_idling() {
        let limits = Limits {
            concurrency: 4,
            rate: Some(10.0),
            max_attempts: 3,
            max_wait: MINUTE,
            max_age: None,
            persistent: false,
        };
        let (mut pace, now) = (Pace::new(limits), Time(60_000_000));
        pace.start(now);
        assert_eq!(pace.opens_at(), now.plus(Duration::from_millis(98)));
        pace.start(pace.opens_at());
        assert_eq!(pace.opens_at(), now.plus(Duration::from_millis(198)));
    }

    #[test]
    fn backoff_doubles_up_to_a_cap() {
        assert_eq!([1, 2, 3, 99].map(|attempt| backoff(attempt, 1.0).as_millis()), [500, 1_000, 2_000, 300_000]);
        assert_eq!(backoff(1, 0.0).as_millis(), 250);
    }
}
