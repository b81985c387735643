//! Counts a receiver's effects, and knows how long to wait for them.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use tokio::time::sleep;

use super::downstream::Downstream;
use super::process;
use crate::replay::Shell;
use crate::time::SECOND;

/// How long a receiver may back off after a fault, or wait for a dead process's claim to lapse.
const RECOVERY: Duration = Duration::from_secs(10);
/// A count that moves for this long with nothing sent is counting something else.
const RESTLESS: Duration = Duration::from_secs(60);

/// How much room is left for what calibration may not have shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Care {
    Brisk,
    Patient,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    Usual,
    /// The receiver may be backing off.
    AfterFault,
}

pub struct Meter {
    probe: Option<Shell>,
    downstream: Option<Downstream>,
    /// The least wait, from `--settle`.
    settle: Duration,
    pub care: Care,
    /// The longest that an effect has been seen to come after its answer.
    pub lag: Duration,
    /// The latest reading.
    pub total: u64,
    /// The receiver has been given all of `RECOVERY` in vain, so the drill has failed already.
    pub never_recovered: bool,
}

/// When the count moved.
pub struct Movement {
    pub last: Instant,
    pub longest_pause: Duration,
    /// It moved after the first reading, and so after the answers.
    pub is_late: bool,
}

impl Movement {
    pub fn since(start: Instant) -> Movement {
        Movement { last: start, longest_pause: Duration::ZERO, is_late: false }
    }
}

/// Often at first, and less often as the wait grows: each reading starts a process.
fn interval(waited: Duration) -> Duration {
    (waited / 5).clamp(Duration::from_millis(20), Duration::from_millis(250))
}

impl Meter {
    pub fn new(probe: Option<Shell>, downstream: Option<Downstream>, settle: Duration) -> Meter {
        Meter { probe, downstream, settle, care: Care::Brisk, lag: Duration::ZERO, total: 0, never_recovered: false }
    }

    /// Lets whatever is under way finish, and lengthens every later wait.
    pub async fn take_care(&mut self) -> Result<()> {
        self.care = Care::Patient;
        self.never_recovered = false;
        self.stragglers(self.horizon()).await.map(drop)
    }

    /// How long calibration looks out for an effect that it has no reason to expect.
    pub fn horizon(&self) -> Duration {
        self.settle + if self.care == Care::Brisk { 2 * SECOND } else { 6 * SECOND }
    }

    /// How long the count must stand still before the receiver is taken to have finished.
    pub fn quiet(&self) -> Duration {
        let least = Duration::from_millis(if self.care == Care::Brisk { 60 } else { 400 });
        least.max(self.settle) + self.lag + (self.lag / 2).min(SECOND / 2).max(self.lag / 4)
    }

    /// How long something that is due is waited for.
    pub fn patience(&self, wait: Wait) -> Duration {
        let margin = match (wait, self.care) {
            (Wait::AfterFault, Care::Patient) => RECOVERY,
            (Wait::AfterFault, Care::Brisk) if !self.never_recovered => RECOVERY,
            (_, Care::Brisk) => SECOND,
            (Wait::Usual, Care::Patient) => 4 * SECOND,
        };
        // A lone worker may spend its lag on each repeat that is ahead in its queue, and show no effect for them.
        margin + 2 * self.quiet() + (7 * self.lag).min(RECOVERY)
    }

    /// Reads the count where it may have gone down, as after a reset.
    pub async fn read_afresh(&mut self) -> Result<u64> {
        let Some(probe) = &self.probe else {
            self.total = self.downstream.as_ref().map_or(0, |downstream| downstream.state().effects);
            return Ok(self.total);
        };
        let line = process::output(probe, None, &[0])
            .await
            .map_err(|why| anyhow!("--probe failed: {why}. It must work before the first effect too, and print 0"))?;
        let number = line.split_whitespace().next().and_then(|word| word.parse().ok());
        self.total = number.context("--probe must print the number of effects so far, and nothing before it")?;
        Ok(self.total)
    }

    pub async fn read(&mut self) -> Result<u64> {
        let before = self.total;
        if self.read_afresh().await? < before {
            bail!(
                "the count of effects went down, from {before} to {}; --probe must count something that only grows, such as rows that are never deleted",
                self.total
            );
        }
        Ok(self.total)
    }

    /// Reads the count, and notes if it has moved.
    pub async fn follow(&mut self, movement: &mut Movement) -> Result<bool> {
        let before = self.total;
        let has_moved = self.read().await? > before;
        if has_moved {
            movement.longest_pause = movement.longest_pause.max(movement.last.elapsed());
            movement.last = Instant::now();
        }
        Ok(has_moved)
    }

    /// Waits for the next effect, and says whether one came within `limit`.
    pub async fn await_movement(&mut self, limit: Duration, movement: &mut Movement) -> Result<bool> {
        let started = Instant::now();
        while started.elapsed() < limit {
            sleep(interval(started.elapsed()).min(limit.saturating_sub(started.elapsed()))).await;
            if self.follow(movement).await? {
                movement.is_late = true;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Follows the count until it has stood still for `quiet`.
    pub async fn watch(&mut self, quiet: Duration, movement: &mut Movement) -> Result<()> {
        let (started, before) = (Instant::now(), self.total);
        self.follow(movement).await?;
        let mut still_since = Instant::now();
        loop {
            sleep(interval(still_since.elapsed())).await;
            // Judged before the reading, which may itself take long.
            let is_over = still_since.elapsed() >= quiet;
            if self.follow(movement).await? {
                movement.is_late = true;
                still_since = Instant::now();
            } else if is_over {
                return Ok(());
            }
            if started.elapsed() > RESTLESS + 30 * quiet {
                bail!(
                    "the count of effects rose by {} and does not stop, although nothing is being sent; count only what the receiver does for a webhook",
                    self.total - before
                );
            }
        }
    }

    /// How many more effects come, if the count is given `extra` time to stand still.
    pub async fn stragglers(&mut self, extra: Duration) -> Result<u64> {
        let before = self.total;
        self.watch(self.quiet() + extra, &mut Movement::since(Instant::now())).await?;
        Ok(self.total - before)
    }

    /// Waits until the count is at least `due`, for as long as it keeps rising.
    pub async fn reach(&mut self, due: u64, wait: Wait) -> Result<Movement> {
        let mut movement = Movement::since(Instant::now());
        self.read().await?;
        while self.total < due && movement.last.elapsed() < self.patience(wait) {
            sleep(interval(movement.last.elapsed())).await;
            self.follow(&mut movement).await?;
        }
        self.never_recovered |= self.total < due && wait == Wait::AfterFault;
        Ok(movement)
    }

    /// Waits for effects that should not come.
    pub async fn settle(&mut self) -> Result<()> {
        let before = self.total;
        sleep(self.quiet()).await;
        if self.read().await? > before {
            self.stragglers(Duration::ZERO).await?;
        }
        Ok(())
    }
}
