//! Pauses a listener's target through an outage, so that few operations end in doubt.

use std::time::Duration;

use super::AttemptResult;
use crate::decision::Outcome;
use crate::delivery::Failure;
use crate::time::{MINUTE, SECOND, Time};

/// So many results in a row that are unknown, or that say "later", are an outage too.
const UNKNOWN_IN_A_ROW: usize = 3;
const BUSY_IN_A_ROW: usize = 10;
const LONGEST_PAUSE: Duration = MINUTE;
const LONGEST_BETWEEN_PROBES: Duration = Duration::from_secs(5);
/// Some targets fail every probe while they are well. After this long, doubling, one operation is tried anyway.
const TRUST_IN_PROBES: Duration = Duration::from_secs(120);

/// What a result says of the target as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// It took the request, or refused that one request.
    Alive,
    Unknown,
    Busy,
    /// It did nothing, and said when to come back.
    AsksForTime,
    Outage,
}

impl Sign {
    pub fn of(attempt: &AttemptResult) -> Option<Sign> {
        let is_lost = matches!(attempt.failure, Some(Failure::Unreachable | Failure::Timeout));
        Some(match attempt.outcome? {
            Outcome::Retryable if attempt.retry_after >= Some(SECOND) => Sign::AsksForTime,
            _ if is_lost || attempt.status.is_some_and(is_outage) => Sign::Outage,
            Outcome::Uncertain => Sign::Unknown,
            Outcome::Retryable if matches!(attempt.status, None | Some(429 | 500..)) => Sign::Busy,
            _ => Sign::Alive,
        })
    }
}

/// A proxy gives these for an application that is away.
pub fn is_outage(status: u16) -> bool {
    (502..=504).contains(&status)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Sending,
    Paused {
        probe_at: Time,
    },
    Probing,
    /// One operation at a time, until one shows that the target is back.
    Resuming,
}

#[derive(Default)]
pub struct Circuit {
    phase: Phase,
    /// How many may be in flight, while that is still growing after a pause.
    narrowed: Option<usize>,
    unknown: usize,
    busy: usize,
    failed_resumptions: u32,
    /// When an operation is tried although every probe has failed.
    probes_end: Time,
}

impl Circuit {
    pub fn width(&self) -> usize {
        match self.phase {
            Phase::Paused { .. } | Phase::Probing => 0,
            Phase::Resuming => 1,
            Phase::Sending if self.unknown > 0 => {
                self.narrowed.unwrap_or(usize::MAX).min(UNKNOWN_IN_A_ROW - self.unknown)
            }
            Phase::Sending => self.narrowed.unwrap_or(usize::MAX),
        }
    }

    pub fn is_paused(&self) -> bool {
        self.width() == 0
    }

    pub fn is_resuming(&self) -> bool {
        self.phase == Phase::Resuming
    }

    /// Every other resumption takes the newest operation, in case the oldest all fail for a cause of their own.
    pub fn prefers_newest(&self) -> bool {
        self.failed_resumptions % 2 == 1
    }

    pub fn record(&mut self, sign: Sign, now: Time) {
        // Attempts that were in flight when the pause began tell nothing new.
        if self.is_paused() {
            return;
        }
        match sign {
            Sign::Alive => *self = Circuit { narrowed: self.narrowed.map(|width| width + 1), ..Circuit::default() },
            Sign::AsksForTime => self.resume(),
            _ if self.is_resuming() => {
                self.failed_resumptions += 1;
                self.pause(now);
            }
            Sign::Unknown if self.unknown + 1 < UNKNOWN_IN_A_ROW => self.unknown += 1,
            Sign::Busy if self.busy + 1 < BUSY_IN_A_ROW => self.busy += 1,
            Sign::Unknown | Sign::Busy | Sign::Outage => self.pause(now),
        }
    }

    pub fn probe_at(&self) -> Option<Time> {
        if let Phase::Paused { probe_at } = self.phase { Some(probe_at) } else { None }
    }

    pub fn start_probe(&mut self) {
        self.phase = Phase::Probing;
    }

    pub fn probed(&mut self, is_up: bool, now: Time) {
        if is_up || now >= self.probes_end {
            self.resume();
        } else {
            self.phase = Phase::Paused { probe_at: now.plus(self.doubled(SECOND).min(LONGEST_BETWEEN_PROBES)) };
        }
    }

    fn pause(&mut self, now: Time) {
        self.phase = Phase::Paused { probe_at: now.plus(self.doubled(SECOND).min(LONGEST_PAUSE)) };
        self.probes_end = now.plus(self.doubled(TRUST_IN_PROBES));
    }

    fn resume(&mut self) {
        self.phase = Phase::Resuming;
        self.narrowed = Some(1);
    }

    fn doubled(&self, first: Duration) -> Duration {
        first * 2u32.pow(self.failed_resumptions.min(6))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_failed_resumption_doubles_the_pause_and_success_widens() {
        let (mut circuit, now) = (Circuit::default(), Time(0));
        for seconds in [1, 2, 4, 8, 16, 32, 60, 60] {
            circuit.record(Sign::Outage, now);
            circuit.record(Sign::Outage, now);
            assert_eq!((circuit.width(), circuit.probe_at()), (0, Some(Time::from_unix(seconds))));
            circuit.probed(true, now);
            assert_eq!(circuit.width(), 1);
        }
        let widths = [(); 3].map(|()| {
            circuit.record(Sign::Alive, now);
            circuit.width()
        });
        assert_eq!(widths, [2, 3, 4]);
    }

    #[test]
    fn only_three_unknown_results_in_a_row_pause() {
        let mut circuit = Circuit::default();
        for sign in [Sign::Unknown, Sign::Unknown, Sign::Alive, Sign::Unknown, Sign::Unknown] {
            circuit.record(sign, Time(0));
            assert!(!circuit.is_paused());
        }
        circuit.record(Sign::Unknown, Time(0));
        assert!(circuit.is_paused());
    }

    #[test]
    fn a_target_that_fails_every_probe_still_gets_an_operation() {
        let mut circuit = Circuit::default();
        circuit.record(Sign::Outage, Time(0));
        circuit.probed(false, Time::from_unix(119));
        assert!(circuit.is_paused());
        circuit.probed(false, Time::from_unix(120));
        assert_eq!(circuit.width(), 1);
    }
}
