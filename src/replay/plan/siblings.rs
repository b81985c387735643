//! What the ledger sent under another target's name, to a receiver that is this one or may be.

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;

use super::{Planner, Work};
use crate::delivery::Text;
use crate::ledger::{Carried, Earlier, Ledger, State, TargetId};
use crate::receiver::Receiver;

pub(super) struct Sibling {
    name: Text,
    /// `--same-as` names it.
    same: bool,
}

impl Planner<'_> {
    /// A URL with a new token is a new target to the ledger, but most likely the same receiver.
    pub(super) fn siblings(&self, ledger: &mut Ledger) -> Result<HashMap<TargetId, Sibling>> {
        let (target, mut siblings) = (self.target, HashMap::default());
        let is_named = target.receiver().is_none_or(|own| own.as_str() != target.name);
        for (id, name) in ledger.targets()?.into_iter().filter(|(_, name)| *name != target.name) {
            let (own, addresses) = (Receiver::stored(name.clone()), ledger.addresses(id)?);
            let receivers = || [&own].into_iter().chain(&addresses);
            let same = receivers().any(|receiver| target.same_as.contains(receiver));
            // Whoever gives two names to one URL means two targets.
            let near = receivers().take(if is_named { 1 } else { usize::MAX }).any(|receiver| {
                target.receiver().into_iter().chain(&target.same_as).any(|own| receiver.differs_at_most_in_query(own))
            });
            siblings.extend((same || near).then_some((id, Sibling { name, same })));
        }
        Ok(siblings)
    }
}

impl Work<'_> {
    /// Takes the carriers at every other target.
    pub(super) fn find_taken_elsewhere(&mut self, mut carriers: Vec<(i64, TargetId, Carried)>) -> Result<()> {
        if carriers.is_empty() {
            return Ok(());
        }
        let siblings = self.planner.siblings(self.ledger)?;
        carriers.retain(|(_, target, carried)| siblings.contains_key(target) && !carried.folded);
        let operations = self.ledger.operations(carriers.iter().map(|(.., carried)| carried.operation).unique())?;
        let standings: HashMap<_, _> = operations.iter().map(|operation| (operation.id, operation.standing)).collect();
        for (row, target, carried) in carriers {
            let (standing, Sibling { name, same }) = (standings[&carried.operation], &siblings[&target]);
            let earlier = match same {
                _ if !standing.taken && standing.state != State::Processing => continue,
                false => Earlier::Nearby,
                true if standing.state.is_done() => Earlier::Accepted,
                true => Earlier::Uncertain,
            };
            if self.taken_elsewhere.get(&row).is_none_or(|(other, _)| *other < earlier) {
                self.taken_elsewhere.insert(row, (earlier, name.clone()));
            }
        }
        Ok(())
    }
}
