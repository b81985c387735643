//! Which rules a run goes by.

use anyhow::{Result, bail};

use crate::delivery::Text;
use crate::identity::Rules;
use crate::ledger::{Ledger, TransactionMode};
use crate::provider::Providers;
use crate::replay::Target;

/// What a ledger knows of the rules that a target was given last.
pub struct LastRules {
    rules: Rules,
    /// The target had rules under an older release, which did not store them.
    is_lost: bool,
    /// A provider that the target has had events of, but that this run has no definition for.
    undefined_provider: Option<Text>,
}

impl LastRules {
    pub fn read(ledger: &mut Ledger, target: &Target, providers: &Providers) -> Result<LastRules> {
        ledger.transaction(TransactionMode::Read, |ledger| {
            let profile = ledger.profile(target.given(None))?;
            let undefined_provider = ledger.undefined_provider(profile.id, providers)?;
            Ok(LastRules { rules: profile.rules.rules, is_lost: profile.rules.is_lost, undefined_provider })
        })
    }

    pub fn declares_keys(&self) -> bool {
        self.rules.declares_keys()
    }

    /// The rules, for a run that gives none. It fails where the ledger does not hold all of them, since going without
    /// would do work twice.
    pub fn reuse(self, target: &str) -> Result<Rules> {
        if let Some(provider) = self.undefined_provider {
            bail!(
                "nothing was sent: {target} has had events of {provider}, and without its definition their repeats would look new. \
                 Pass the same --config again, or --no-rules to go without"
            );
        }
        let lacking = if self.is_lost {
            "that an older release did not keep"
        } else if self.rules.lifecycle.as_ref().is_some_and(|lifecycle| lifecycle.asks_system_of_record()) {
            "with a command, and a ledger keeps no command"
        } else {
            return Ok(self.rules);
        };
        bail!(
            "nothing was sent: {target} was last given rules {lacking}. Pass the same --config or --key again, or --no-rules to drop them"
        )
    }
}
