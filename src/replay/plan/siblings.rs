//! What the ledger sent under another target's name, to a receiver that is this one or may be.

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;

use super::{Planner, Work, row};
use crate::delivery::Text;
use crate::identity::Keyed;
use crate::ledger::{Carried, Earlier, Ledger, Reason, Standing, State, TargetId};
use crate::receiver::Receiver;

pub(super) struct Sibling {
    name: Text,
    /// `--same-as` names it, or its name is another spelling of this target's.
    same: bool,
}

impl Planner<'_> {
    /// A URL with a new token is a new target to the ledger, but most likely the same receiver.
    pub(super) fn siblings(&self, ledger: &mut Ledger) -> Result<HashMap<TargetId, Sibling>> {
        let (target, mut siblings) = (self.target, HashMap::default());
        let named = ledger.targets_named(&target.name)?;
        for (id, name) in ledger.targets()?.into_iter().filter(|(id, _)| Some(id) != named.first()) {
            if named.contains(&id) {
                siblings.insert(id, Sibling { name, same: true });
                continue;
            }
            // Whoever gives two names to one URL means two targets.
            let mut receivers = if target.is_named() { Vec::new() } else { ledger.addresses(id)? };
            receivers.push(Receiver::stored(name.clone()));
            // Loopback may be the address behind the proxy, but also where someone rehearsed.
            let same = receivers.iter().any(|receiver| {
                target.same_as.contains(receiver) && !(receiver.is_loopback() && target.is_beyond_loopback())
            });
            let near =
                receivers.iter().any(|receiver| target.spellings().any(|own| receiver.differs_at_most_in_query(own)));
            siblings.extend(near.then_some((id, Sibling { name, same })));
        }
        Ok(siblings)
    }
}

impl Work<'_> {
    /// Takes the carriers at every other target.
    pub(super) fn find_taken_elsewhere(&mut self, mut carriers: Vec<(i64, TargetId, Carried)>) -> Result<()> {
        let siblings = &self.siblings;
        carriers.retain(|(_, target, carried)| siblings.contains_key(target) && !carried.folded);
        let operations = self.ledger.operations(carriers.iter().map(|(.., carried)| carried.operation).unique())?;
        let standings: HashMap<_, _> = operations.iter().map(|operation| (operation.id, operation.standing)).collect();
        for (row, target, carried) in carriers {
            let (standing, Sibling { name, same }) = (standings[&carried.operation], &siblings[&target]);
            let earlier = match same {
                _ if !is_spent(standing) => continue,
                true if standing.state.is_done() => Earlier::Accepted,
                true if standing.state != State::Ignored => Earlier::Uncertain,
                _ => Earlier::Nearby,
            };
            if self.taken_elsewhere.get(&row).is_none_or(|(other, _)| *other < earlier) {
                self.taken_elsewhere.insert(row, (earlier, name.clone()));
            }
        }
        Ok(())
    }

    /// The name of a sibling that may have had the change, or its key.
    pub(super) fn sibling_with(&mut self, change: usize, keyed: &Keyed) -> Result<Option<Text>> {
        let mut copies = self.evidence.copies(change).filter_map(|d| self.taken_elsewhere.get(&row(d)));
        if let Some((earlier, name)) = copies.next() {
            return Ok((*earlier == Earlier::Nearby).then(|| name.clone()));
        }
        let Keyed::Key(key) = keyed else { return Ok(None) };
        for (target, sibling) in self.siblings.iter().sorted_by_key(|(target, _)| target.0) {
            let found = self.ledger.find_keys(*target, self.digest, [key.as_str()].into_iter())?;
            let scope = self.evidence.first(change).scope();
            if found.iter().any(|(_, operation)| operation.scope == scope && is_spent(operation.standing)) {
                return Ok(Some(sibling.name.clone()));
            }
        }
        Ok(None)
    }
}

fn is_spent(standing: Standing) -> bool {
    standing.taken || standing.state == State::Processing || standing.reason == Some(Reason::Abandoned)
}
