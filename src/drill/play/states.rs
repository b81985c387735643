//! Judges what `--state` prints: a repeat must leave a resource as one clean delivery does.

use itertools::Itertools;

use super::steps::{EarlyEnd, Play, StepResult};
use crate::drill::calibration::Profile;
use crate::drill::meter::Wait;
use crate::drill::mint::{Fresh, MintedChange};
use crate::drill::result::Property;
use crate::drill::rig::RequestKind;
use crate::drill::scenario::STATE_MOVED;
use crate::time::SECOND;

/// A resource's state with the fixtures' own ids put back, or `None` if it cannot be asked for.
pub type PrintedState = Option<String>;

pub fn quoted(state: &str) -> String {
    let line = state.split_whitespace().join(" ");
    match line.char_indices().nth(200) {
        _ if line.is_empty() => "nothing".to_owned(),
        Some((end, _)) => format!("`{}…`", &line[..end]),
        None => format!("`{line}`"),
    }
}

impl<'a, 'p> Play<'a, 'p> {
    pub(super) async fn state(&self, change: &MintedChange<'_>) -> StepResult<PrintedState> {
        let Some(resource) = &change.resource else { return Ok(None) };
        Ok(self.rig.state(resource).await?.map(|state| change.without_fresh_ids(&state)))
    }

    pub(super) async fn states(&self, changes: &[MintedChange<'_>]) -> StepResult<Vec<PrintedState>> {
        let mut states = Vec::new();
        for change in changes {
            states.push(self.state(change).await?);
        }
        Ok(states)
    }

    /// The state may be written later than the effects that are counted.
    async fn settled_state(&mut self, change: &MintedChange<'_>) -> StepResult<String> {
        tokio::time::sleep(self.rig.meter.quiet() + SECOND / 2).await;
        Ok(self.state(change).await?.unwrap_or_default())
    }

    /// Checks that each change, which is of the profile in its place, has left its resource in the `clean` state.
    pub(super) async fn expect_states(
        &mut self,
        profiles: &[&'p Profile<'a>],
        changes: &[MintedChange<'a>],
        clean: &[PrintedState],
    ) -> StepResult {
        let states = self.states(changes).await?;
        // Where the resource's id is not fresh, other changes to it move its state too.
        let suspects =
            (0..changes.len()).filter(|&at| states[at] != clean[at] && profiles[at].setup.fresh != Fresh::Event);
        for at in suspects.unique_by(|&at| profiles[at].fixture.id()) {
            let profile = profiles[at];
            let deliver_cleanly = async |play: &mut Self| {
                let mut changes = play.prepare_each(&[profile]).await?;
                play.deliver_new(&changes, profile.effects).await?;
                Ok(changes.remove(0))
            };
            self.judge_state(&changes[at], deliver_cleanly).await?;
        }
        Ok(())
    }

    /// Looks into a state that seems to have been moved by a repeat. The quick reading that it was compared with may
    /// have come too early, so it is compared again, with new resources that have had time to settle.
    pub(super) async fn judge_state(
        &mut self,
        change: &MintedChange<'a>,
        deliver_cleanly: impl AsyncFn(&mut Self) -> StepResult<MintedChange<'a>>,
    ) -> StepResult {
        let answers = self.answers.clone();
        let mut repeated = self.settled_state(change).await?;
        let first = deliver_cleanly(self).await?;
        let first = self.settled_state(&first).await?;
        if repeated == first {
            return Ok(());
        }
        let second = deliver_cleanly(self).await?;
        let clean = self.settled_state(&second).await?;
        if clean == first {
            self.answers = answers;
        } else {
            // No two resources are alike, as with a running total, so one can only be compared with itself.
            let is_steady = self.settled_state(&second).await? == clean;
            self.deliver(&second, RequestKind::Repeat).await?;
            self.expect(0, Wait::Usual, "after the repeat").await?;
            repeated = self.settled_state(&second).await?;
            if repeated == clean || !is_steady {
                self.gaps.push(
                    "the state was not judged, as --state differs between clean deliveries; leave out row ids and the time of writing"
                        .to_owned(),
                );
                return Ok(());
            }
        }
        let seen = format!("the state is {} after the repeat, but {} without one", quoted(&repeated), quoted(&clean));
        Err(EarlyEnd::Failed(self.failure(Property::Safety, &seen, STATE_MOVED)))
    }
}
