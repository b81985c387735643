//! The open connections. When room runs out, the client that has kept the server waiting longest goes.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use tokio::sync::Notify;

#[derive(Clone, Copy)]
pub enum Stage {
    /// The client has sent no whole head since then.
    Idle(Instant),
    /// It has been sending a body since then, which takes memory.
    Sending(Instant),
    /// It is the server that takes time.
    Served,
}

pub struct Seat {
    stage: Mutex<Stage>,
    pub evicted: Notify,
}

#[derive(Default)]
pub struct Seats(Mutex<HashMap<usize, Arc<Seat>>>);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Seat {
    pub fn enter(&self, stage: Stage) {
        *lock(&self.stage) = stage;
    }
}

impl Seats {
    pub fn take(&self) -> Arc<Seat> {
        let seat = Arc::new(Seat { stage: Stage::Idle(Instant::now()).into(), evicted: Notify::new() });
        lock(&self.0).insert(Arc::as_ptr(&seat).addr(), seat.clone());
        seat
    }

    pub fn leave(&self, seat: &Arc<Seat>) {
        lock(&self.0).remove(&Arc::as_ptr(seat).addr());
    }

    /// To free a connection.
    pub fn evict_any(&self) -> bool {
        self.evict(|stage| match stage {
            Stage::Idle(since) | Stage::Sending(since) => Some(since),
            Stage::Served => None,
        })
    }

    /// To free memory. A body that is arriving at a usual pace stays.
    pub fn evict_slow_sender(&self) -> bool {
        let now = Instant::now();
        self.evict(|stage| match stage {
            Stage::Sending(since) if now - since > Duration::from_millis(250) => Some(since),
            _ => None,
        })
    }

    fn evict(&self, waiting_since: impl Fn(Stage) -> Option<Instant>) -> bool {
        let seats = lock(&self.0);
        let waiting = seats.values().filter_map(|seat| Some((waiting_since(*lock(&seat.stage))?, seat)));
        let Some((_, seat)) = waiting.min_by_key(|(since, _)| *since) else { return false };
        // So that it is not chosen again before it has gone.
        seat.enter(Stage::Served);
        seat.evicted.notify_one();
        true
    }
}
