//! Which rules a run goes by.

use anyhow::{Result, bail};

use crate::identity::Rules;
use crate::ledger::{Access, Ledger};
use crate::replay::Target;

/// The rules that the target was given last, for a run that gives none. It fails where the ledger does
/// not hold all of them, since going without would do work twice.
pub fn remembered(ledger: &mut Ledger, target: &Target) -> Result<Rules> {
    let set = ledger.transaction(Access::Read, |ledger| ledger.profile(target.given(None)))?.rules;
    let lacking = if set.is_lost {
        "that an older release did not keep"
    } else if set.rules.lifecycle.as_ref().is_some_and(|lifecycle| lifecycle.asks_system_of_record()) {
        "with a command, and a ledger keeps no command"
    } else {
        return Ok(set.rules);
    };
    bail!(
        "nothing was sent: {} was last given rules {lacking}. Pass the same --config or --key again, or --no-rules to drop them",
        target.name
    )
}
