//! The scenario in which copies of a request arrive at the same instant.

use std::iter::repeat_n;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::steps::{Play, QUICK, StepResult, effects_of};
use crate::drill::meter::Wait;
use crate::drill::mint::MintedChange;
use crate::drill::rig::RequestKind;
use crate::text::count;
use crate::time::SECOND;

const COPIES: usize = 8;
/// How many changes of each topic are raced before the count is read.
const CHANGES_IN_ROUND: usize = 3;
const MOST_ROUNDS: usize = 24;

impl Play<'_, '_> {
    pub(super) async fn concurrent_copies(&mut self) -> StepResult {
        let (group, deadline) = (self.group, self.deadline(SECOND));
        let is_quick = group.iter().all(|lead| lead.took < QUICK);
        let per_topic = if self.rig.keeps_ids() { 1 } else { CHANGES_IN_ROUND };
        let least_rounds = (CHANGES_IN_ROUND / per_topic).max(if is_quick { 2 } else { 1 });
        let profiles = group.iter().flat_map(|lead| repeat_n(*lead, per_topic)).collect_vec();
        let when = format!("from the copies of {}", count(profiles.len(), "change"));
        let mut clean = vec![None; profiles.len()];
        let mut changes = Vec::new();
        if self.rig.options.state.is_some() {
            let singles = self.prepare_each(group).await?;
            self.deliver_new(&singles, effects_of(group)).await?;
            clean = self.states(&singles).await?.into_iter().flat_map(|state| repeat_n(state, per_topic)).collect();
        }
        for round in 0..MOST_ROUNDS {
            if round >= least_rounds && Instant::now() > deadline {
                break;
            }
            changes = self.prepare_each(&profiles).await?;
            // A slow API widens a gap around its call. The later rounds look for a gap elsewhere, and need speed.
            let is_wide = round == 0 || per_topic == 1;
            if let Some(downstream) = &self.rig.downstream {
                downstream.state().latency = Duration::from_millis(if is_wide { 40 } else { 0 });
            }
            // A quick receiver can be done with one copy before the next has crossed the wire. While it is busy with
            // one change, though, all copies of the next land, and it finds them ready at once.
            let at_once = if is_wide { 1 } else { CHANGES_IN_ROUND };
            for changes in changes.chunks(at_once) {
                self.race(changes).await?;
            }
            self.expect_in_round(effects_of(&profiles), Wait::Usual, &when).await?;
        }
        self.expect(0, Wait::Usual, &when).await?;
        self.expect_states(&profiles, &changes, &clean).await
    }

    /// Lets go of the copies of these changes all at once, and sees that each change is taken in the end.
    async fn race(&mut self, changes: &[MintedChange<'_>]) -> StepResult {
        let copies = (self.rig.room / changes.len()).clamp(2, COPIES);
        let mut requests = Vec::new();
        for change in changes {
            requests.extend(repeat_n(self.rig.options.sign(change, RequestKind::First)?, copies));
        }
        let mut is_taken = vec![false; changes.len()];
        let answers = self.rig.send_together(requests, self.lead_time()).await;
        for (at, answer) in answers.into_iter().enumerate() {
            is_taken[at / copies] |= self.await_answer(answer).await;
        }
        for (change, is_taken) in changes.iter().zip(is_taken) {
            if !is_taken {
                self.deliver_until_taken(change, RequestKind::Repeat, Wait::AfterFault).await?;
            }
        }
        Ok(())
    }
}
