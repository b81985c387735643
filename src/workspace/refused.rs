//! The requests that `listen` refused, and that no pull has made up for since.

use anyhow::Result;
use itertools::Itertools;

use crate::delivery::Text;
use crate::ledger::{Ledger, Refusals};
use crate::provider::{Provider, Providers};
use crate::time::Time;

pub struct Refused {
    pub provider: &'static Provider,
    pub refusals: Refusals,
    /// The shop to pull from: the provider's one source among verified deliveries. What a refused request names cannot
    /// be trusted.
    pub site: Option<Text>,
}

/// Returns one entry for each route and provider that has such requests.
pub fn read(ledger: &mut Ledger, providers: &Providers, now: Time) -> Result<Vec<Refused>> {
    let by_hour = ledger.refusals(now.minus(Refusals::LAPSE))?.into_iter();
    let groups = by_hour.into_group_map_by(|hour| (hour.route.clone(), hour.provider.clone()));
    let mut found = Vec::new();
    for ((_, name), hours) in groups.into_iter().sorted_by_key(|(key, _)| key.clone()) {
        let pulled = ledger.last_pull_stored(&name)?;
        let open = hours.into_iter().filter(|hour| Some(hour.last) > pulled);
        let sum = |all: Refusals, hour: Refusals| Refusals {
            requests: all.requests.saturating_add(hour.requests),
            last: all.last.max(hour.last),
            ..all
        };
        if let Some(refusals) = open.reduce(sum) {
            let site = ledger.verified_sources(&name)?.into_iter().exactly_one().ok();
            found.push(Refused { provider: providers.find_or_blank(&name), refusals, site });
        }
    }
    Ok(found)
}
