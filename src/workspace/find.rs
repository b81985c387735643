//! Finds operations by what a person calls them: a resource's id, or a key.

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::decision::{Operation, State};
use crate::delivery::Text;
use crate::ledger::{Ledger, Review};
use crate::provider::Providers;
use crate::shared_text::SharedText;
use crate::text::count;

/// The operations that an id may mean, at any target.
pub struct MatchingOperations {
    pub keyed: Vec<Operation>,
    /// The operations of the resource that has this id, less any in `keyed`.
    pub of_resource: Vec<Operation>,
}

impl MatchingOperations {
    pub fn all(self) -> Vec<Operation> {
        [self.keyed, self.of_resource].concat()
    }

    /// What a decision on the id is about: the key's operation, or else the resource's most pressing ones.
    pub fn most_pressing(self) -> Vec<Operation> {
        if !self.keyed.is_empty() {
            return self.keyed;
        }
        self.of_resource.into_iter().max_set_by_key(|operation| {
            let is_stuck = is_stuck(operation);
            (is_stuck, operation.standing.queued, operation.withholds && !is_stuck)
        })
    }
}

/// Whether the operation goes no further without a person.
pub fn is_stuck(operation: &Operation) -> bool {
    !operation.standing.queued && matches!(operation.state(), State::Uncertain | State::Held | State::TerminalFailed)
}

/// Finds the operations that `id` names, as a key or as a resource. Fails, and says why, if there is none.
pub fn named(ledger: &mut Ledger, providers: &Providers, id: &str) -> Result<MatchingOperations> {
    let key = ledger.key_typed(id)?;
    let (keyed, rows) = (ledger.operations_keyed(&key)?, ledger.rows_keyed(&key)?);
    let has_key = |review: &Review, change: usize| review.group.changes[change].declared_key() == Some(&key);
    let keyed = with_folded(ledger, providers, keyed, &rows, has_key)?;

    // Shops write an order's number as #37.
    let ids = ledger.resources_typed(&[id.to_owned(), id.trim_start_matches('#').to_owned()])?;
    let own = ledger.find_operations(None, &ids.iter().map(Text::to_string).collect_vec(), |_| true)?;
    let rows = ledger.rows_about(&ids)?;
    let is_of_resource = |review: &Review, change: usize| {
        review.group.changes[change].resource.as_ref().is_some_and(|own| ids.contains(own))
    };
    let mut of_resource = with_folded(ledger, providers, own, &rows, is_of_resource)?;
    of_resource.retain(|operation| keyed.iter().all(|other| other.id != operation.id));

    if keyed.is_empty() && of_resource.is_empty() {
        match rows.len() {
            0 => bail!(
                "the ledger {} has no such operation or resource as {id}. Either nothing about it reached this ledger, or it has another id: `hooksleuth ledger list` shows them",
                ledger.location()
            ),
            deliveries => bail!(
                "the ledger has {} of {id}, but none was planned for a target; `hooksleuth explain --resource {}` shows them",
                count(deliveries, "delivery"),
                crate::text::shell_word(id)
            ),
        }
    }
    Ok(MatchingOperations { keyed, of_resource })
}

/// Adds the operations that these deliveries' changes are folded into, at each target where nothing was `found` by
/// name.
fn with_folded(
    ledger: &mut Ledger,
    providers: &Providers,
    mut found: Vec<Operation>,
    rows: &[i64],
    is_meant: impl Fn(&Review, usize) -> bool,
) -> Result<Vec<Operation>> {
    for target in ledger.targets()?.into_keys().sorted() {
        if rows.is_empty() || found.iter().any(|operation| operation.target == target) {
            continue;
        }
        let profile = ledger.profile_of(target)?;
        let mut review = Review::around(ledger, profile, providers, rows.iter().copied())?;
        review.decide();
        let meant = (0..review.group.changes.len()).filter(|change| is_meant(&review, *change));
        let operations = meant.filter_map(|change| review.conclusions.stands_for[change].operation()).unique();
        found.extend(operations.map(|operation| review.conclusions.operations[operation].clone()));
    }
    Ok(found)
}

/// Whether its resource's id is enough to settle or retry this operation, and touches no other.
pub fn goes_by_resource(ledger: &mut Ledger, operation: &Operation) -> Result<bool> {
    let Some(resource) = &operation.resource else { return Ok(false) };
    let stuck = ledger.find_operations(None, &[resource.to_string()], is_stuck)?;
    Ok([stuck, ledger.operations_keyed(resource)?].concat().iter().all(|other| other.id == operation.id))
}

/// For each operation, what its resource is, such as `order`.
pub fn kinds(ledger: &mut Ledger, providers: &Providers, operations: &[Operation]) -> Result<Vec<Option<SharedText>>> {
    operations.iter().map(|operation| Ok(ledger.delivery_of(operation, providers)?.kind)).collect()
}
