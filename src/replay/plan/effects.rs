//! What a table of effects shows to be done is not sent.

use anyhow::Result;
use foldhash::HashSet;

use super::Work;
use crate::identity::Join;
use crate::ledger::{Event, Operation, Outcome, Reason, State};

impl Work<'_> {
    pub(super) fn heed_effects(&mut self) -> Result<()> {
        let evidence = self.evidence;
        let Some(effects) = self.planner.effects else { return Ok(()) };
        let operations = evidence.operations(false);
        let mut planned = Vec::new();
        for found in &operations {
            let change = found.changes.iter().find(|change| self.assigned[**change].is_some());
            let id = self.operation_of(*change.unwrap_or(&found.changes[0]))?;
            planned.push(id.map(|id| (self.operations[&id].clone(), change.is_some())));
        }
        let mut subjects = evidence.subjects(&operations, self.planner.rules);
        // The ledger may know an operation by the key that earlier rules gave it, and may have sent it itself.
        for (subject, planned) in subjects.iter_mut().zip(&planned) {
            let Some((operation, _)) = planned else { continue };
            subject.names.push(&operation.key);
            subject.at = operation.sent_at.filter(|_| operation.standing.taken).or(subject.at);
        }
        let join = Join::strict(&subjects, effects);
        self.effects_unmatched = !join.is_joined();
        let credited: HashSet<_> =
            join.effects.iter().flatten().filter_map(|effect| effect.external_id.as_ref()).collect();
        for (at, found) in operations.iter().enumerate() {
            self.effected.extend(found.changes.first().filter(|_| !join.unclear[at] && !join.effects[at].is_empty()));
            let Some((Operation { id, .. }, true)) = planned[at] else { continue };
            let operation = self.operations.get_mut(&id).expect("it was loaded");
            let is_credited = operation.external_id.as_ref().is_some_and(|id| credited.contains(id));
            match (join.unclear[at], join.effects[at].first(), operation.state()) {
                (true, _, state) if state.is_sendable() && !operation.decided => {
                    self.apply(id, Event::Hold(Reason::EffectUnclear), None)?
                }
                // Under other keys its row turns out to be another operation's.
                (_, None, State::Succeeded) if is_credited && operation.standing.reason == Some(Reason::Effects) => {
                    operation.external_id = None;
                    self.apply(id, Event::Retract, Some("its row is another operation's"))?;
                    self.apply(id, Event::Hold(Reason::EffectUnclear), None)?;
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
