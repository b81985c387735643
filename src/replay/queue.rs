//! The lanes that have something to send, in the order to look at them. The ledger alone knows what each holds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use crate::decision::{Lane, Operation};
use crate::time::Time;

/// What each attempt adds to a rank. It is more than any operation's id.
const TRIED: i64 = 1 << 48;

/// The least tried go first, so that a few which always fail cannot stop every run; then the oldest.
/// An operation's id is its rank until it has been tried.
pub fn rank(operation: &Operation) -> i64 {
    operation.id.0 + i64::from(operation.standing.attempts.min(1 << 14)) * TRIED
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum QueueState {
    /// With the rank of the operation whose turn it is.
    Ready(i64),
    Waiting(Time, i64),
    /// Being looked at, or in flight. With the rank of what is next in it.
    Taken(Option<i64>),
}

/// A heap cannot remove from its middle, so a lane that moves leaves its old entry behind. `places` says
/// where each lane really is, and entries that disagree with it are skipped.
#[derive(Default)]
pub struct Queue {
    ready: BinaryHeap<Reverse<(i64, Lane)>>,
    waiting: BinaryHeap<Reverse<(Time, i64, Lane)>>,
    places: HashMap<Lane, QueueState>,
}

impl Queue {
    pub fn add(&mut self, lane: Lane, rank: i64) {
        match self.places.get_mut(&lane) {
            Some(QueueState::Taken(next)) => *next = next.or(Some(rank)),
            Some(_) => {}
            None => self.make_ready(lane, rank),
        }
    }

    fn make_ready(&mut self, lane: Lane, rank: i64) {
        self.places.insert(lane, QueueState::Ready(rank));
        self.ready.push(Reverse((rank, lane)));
    }

    /// Says whether the lane was waiting.
    pub fn wake(&mut self, lane: Lane) -> bool {
        let Some(&QueueState::Waiting(_, rank)) = self.places.get(&lane) else { return false };
        self.make_ready(lane, rank);
        true
    }

    /// Puts first the newest lane that has not been tried.
    pub fn promote_newest(&mut self) {
        let untried = self.ready.iter().map(|entry| entry.0).filter(|(rank, _)| *rank < TRIED);
        let current = untried.filter(|(rank, lane)| self.places.get(lane) == Some(&QueueState::Ready(*rank)));
        if let Some((_, lane)) = current.max() {
            self.make_ready(lane, 0);
        }
    }

    /// The lane must then be given to `leave`, `defer` or `start_flight`.
    pub fn take(&mut self, now: Time) -> Option<(i64, Lane)> {
        while let Some(Reverse((at, rank, lane))) = self.waiting.peek().copied().filter(|entry| entry.0.0 <= now) {
            self.waiting.pop();
            if self.places.get(&lane) == Some(&QueueState::Waiting(at, rank)) {
                self.make_ready(lane, rank);
            }
        }
        loop {
            let Reverse((rank, lane)) = self.ready.pop()?;
            if let Some(place) = self.places.get_mut(&lane).filter(|place| **place == QueueState::Ready(rank)) {
                *place = QueueState::Taken(None);
                return Some((rank, lane));
            }
        }
    }

    pub fn leave(&mut self, lane: Lane) {
        self.places.remove(&lane);
    }

    pub fn defer(&mut self, lane: Lane, rank: i64, until: Time) {
        self.places.insert(lane, QueueState::Waiting(until, rank));
        self.waiting.push(Reverse((until, rank, lane)));
    }

    /// `next` is the rank of the lane's next operation, which is ready once this flight ends.
    pub fn start_flight(&mut self, lane: Lane, next: Option<i64>) {
        self.places.insert(lane, QueueState::Taken(next));
    }

    pub fn end_flight(&mut self, lane: Lane) {
        if let Some(&QueueState::Taken(next)) = self.places.get(&lane) {
            self.leave(lane);
            if let Some(next) = next {
                self.make_ready(lane, next);
            }
        }
    }

    pub fn has(&self, lane: Lane) -> bool {
        self.places.contains_key(&lane)
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// How many lanes need not wait.
    pub fn ready(&self) -> usize {
        self.ready.len()
    }

    /// When there is next something to take.
    pub fn due(&self) -> Option<Time> {
        if self.ready.is_empty() { self.waiting.peek().map(|Reverse((at, ..))| *at) } else { Some(Time::default()) }
    }
}
