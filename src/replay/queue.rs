//! The resources that have something to send. The ledger alone knows what that is.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use crate::decision::{Lane, Operation};
use crate::time::Time;

/// The least tried go first, so that a few which always fail cannot stop every run; then the oldest.
/// An operation's id is its rank until it has been tried.
pub fn rank(operation: &Operation) -> i64 {
    operation.id.0 + (i64::from(operation.standing.attempts.min(1 << 14)) << 48)
}

#[derive(Default)]
pub struct Queue {
    /// By the rank of the operation whose turn it is.
    ready: BinaryHeap<Reverse<(i64, Lane)>>,
    waiting: BinaryHeap<Reverse<(Time, i64, Lane)>>,
    /// Every lane that is ready, waiting or in flight, and for one in flight, what is next in it.
    known: HashMap<Lane, Option<i64>>,
}

impl Queue {
    pub fn add(&mut self, lane: Lane, rank: i64) {
        match self.known.get_mut(&lane) {
            Some(next) => *next = next.or(Some(rank)),
            None => {
                self.known.insert(lane, None);
                self.ready.push(Reverse((rank, lane)));
            }
        }
    }

    /// The lane must then be given to `leave`, `defer` or `fly`.
    pub fn take(&mut self, now: Time) -> Option<(i64, Lane)> {
        while let Some(Reverse((_, rank, lane))) = self.waiting.peek().copied().filter(|Reverse((at, ..))| *at <= now) {
            self.waiting.pop();
            self.ready.push(Reverse((rank, lane)));
        }
        self.ready.pop().map(|Reverse(next)| next)
    }

    pub fn leave(&mut self, lane: Lane) {
        self.known.remove(&lane);
    }

    pub fn defer(&mut self, lane: Lane, rank: i64, until: Time) {
        self.waiting.push(Reverse((until, rank, lane)));
    }

    pub fn fly(&mut self, lane: Lane, next: Option<i64>) {
        self.known.insert(lane, next);
    }

    pub fn land(&mut self, lane: Lane) {
        if let Some(Some(next)) = self.known.remove(&lane) {
            self.add(lane, next);
        }
    }

    /// When there is next something to take.
    pub fn due(&self) -> Option<Time> {
        self.ready.peek().map(|_| Time::default()).or(self.waiting.peek().map(|Reverse((at, ..))| *at))
    }
}
