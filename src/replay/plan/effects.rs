//! What a table of effects shows to be done is not sent.

use anyhow::Result;

use super::Work;
use crate::identity::Join;
use crate::ledger::{Event, Outcome, Reason, State};

impl Work<'_> {
    pub(super) fn heed_effects(&mut self) -> Result<()> {
        let evidence = self.evidence;
        if self.planner.effects.is_empty() {
            return Ok(());
        }
        let operations = evidence.operations(false);
        let subjects = evidence.subjects(&operations, self.planner.rules);
        let join = Join::new(&subjects, self.planner.effects);
        self.effects_unmatched = !join.is_joined();
        for (at, found) in operations.iter().enumerate() {
            let Some(change) = found.changes.iter().find(|change| self.assigned[**change].is_some()) else { continue };
            let Some(id) = self.operation_of(*change)? else { continue };
            let operation = self.operations.get_mut(&id).expect("it was loaded");
            match (join.unclear[at], join.effects[at].first(), operation.state()) {
                (true, _, state) if state.is_sendable() && !operation.decided => {
                    self.apply(id, Event::Hold(Reason::EffectUnclear), None)?
                }
                (_, _, State::Succeeded | State::Processing) => {}
                (false, Some(effect), _) => {
                    operation.external_id = effect.external_id.clone();
                    self.apply(id, Event::Witness(Outcome::Succeeded, Reason::Effects), None)?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
