//! Which keys a target has used up, also under rules that have since changed.

use anyhow::Result;
use foldhash::HashMap;

use crate::identity::{Keyed, Rules};
use crate::ledger::{Lane, Ledger, TargetId};
use crate::provider::Providers;
use crate::shelf::Bodies;

/// Stands for the keys of a resource's pruned operations, which cannot be worked out.
pub fn pruned_marker(lane: Lane) -> String {
    format!("%pruned {}", lane.0)
}

/// Applies the rules to the changes already planned, so that the keys which result count as taken.
pub fn apply_to_planned(ledger: &mut Ledger, target: TargetId, rules: &Rules, providers: &Providers) -> Result<()> {
    let digest = rules.digest();
    let known = ledger.ruled_up_to(target, &digest)?;
    for operations in ledger.operations_after(Some(target), known)?.chunks(4096) {
        let sent = ledger.deliveries(providers, operations.iter().map(|operation| operation.entry.delivery))?;
        let sent: HashMap<_, _> = sent.iter().map(|d| (d.row, d)).collect();
        for operation in operations {
            let Some(d) = sent.get(&Some(operation.entry.delivery)) else { continue };
            let request = ledger.request(d.slot)?;
            match rules.judge_stored(d, request).map(|ruling| ruling.keyed) {
                Some(Keyed::Key(key)) if key != operation.key => ledger.add_alias(operation, &digest, &key)?,
                None if operation.standing.taken => {
                    ledger.add_alias(operation, &digest, &pruned_marker(operation.entry.lane))?
                }
                _ => {}
            }
        }
    }
    Ok(())
}
