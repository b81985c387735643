//! Counts the requests that claimed to be a provider's and were not taken. They may be real, and lost.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use foldhash::HashSet;

use super::settings::{Settings, is_same_path};
use crate::identity::{Fingerprint, quick_hash};
use crate::ledger::{self, Ledger};
use crate::provider::Provider;
use crate::time::Time;

/// The label for a path that has no route.
pub const NO_ROUTE: &str = "none";

/// Fewer are a stray request or two, and no sign of a wrong secret.
const RUN: u32 = 3;
const MOST_SENDERS: usize = 16;
/// A sender that is quiet for so long, while others get through, has given up or was a forger.
const QUIET: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct RefusalCounter(Mutex<Vec<RouteRefusals>>);

/// For one route and provider.
struct RouteRefusals {
    unsaved: ledger::Refusals,
    /// Since its senders last got through.
    in_a_row: u32,
    /// Two shops can share a route, and only one of them have the wrong secret.
    senders: HashSet<u64>,
    /// Some were refused on a route before this run, and the ledger does not say whose they were.
    has_unknown_senders: bool,
}

impl RefusalCounter {
    /// Goes on from the ledger's refusals, since a restart mends no secret. The ledger does not say who sent them, so
    /// where a provider's senders can be told apart, no one sender's request ends them before they have gone quiet.
    pub fn resume(ledger: &mut Ledger, settings: &Settings) -> Result<RefusalCounter> {
        let hours = ledger.refusals(Time::now().minus(ledger::Refusals::LAPSE))?;
        let Some(since) = hours.iter().map(|hour| hour.last).min() else { return Ok(RefusalCounter::default()) };
        let (taken, mut tallies) = (ledger.last_taken(since)?, Vec::new());
        for hour in hours {
            let route = settings.routes.iter().find(|route| route.label == hour.route);
            // Nothing could end the refusals of a route that has been removed.
            let is_removed = route.is_none() && hour.route != NO_ROUTE;
            let takes_any_path = route.is_none_or(|route| route.path.is_none());
            let has_ended = taken.iter().any(|taken| {
                let provider = settings.providers.find_or_blank(&taken.provider);
                let may_be_another =
                    route.is_some() && names_a_sender(provider, taken.source.as_deref(), taken.registration.as_deref());
                let end = if may_be_another { hour.last.plus(QUIET) } else { hour.last };
                let is_on_route = takes_any_path || is_same_path(&hour.route, taken.receiver.path());
                is_on_route && taken.provider == hour.provider && taken.at > end
            });
            if !is_removed && !has_ended {
                let tally = RouteRefusals::find_or_add(&mut tallies, &hour.route, &hour.provider, hour.last);
                tally.in_a_row = tally.in_a_row.saturating_add(hour.requests);
                tally.unsaved.last = tally.unsaved.last.max(hour.last);
                tally.has_unknown_senders = route.is_some();
            }
        }
        Ok(RefusalCounter(Mutex::new(tallies)))
    }

    fn tallies(&self) -> MutexGuard<'_, Vec<RouteRefusals>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `request` is `None` where its body was not read.
    pub fn refuse(&self, route: &str, provider: &Provider, request: Option<&Fingerprint>, now: Time) {
        let mut tallies = self.tallies();
        let RouteRefusals { unsaved, in_a_row, senders, .. } =
            RouteRefusals::find_or_add(&mut tallies, route, &provider.name, now);
        if unsaved.requests == 0 {
            unsaved.first = now;
        }
        unsaved.requests = unsaved.requests.saturating_add(1);
        unsaved.last = now;
        *in_a_row = in_a_row.saturating_add(1);
        if senders.len() < MOST_SENDERS
            && let Some(request) = request
        {
            senders.insert(sender(request));
        }
    }

    pub fn take(&self, route: &str, d: &Fingerprint, now: Time) {
        let is_ended_by_it = |tally: &&mut RouteRefusals| {
            tally.in_a_row > 0 && (tally.is_for(route, &d.provider.name) || tally.is_for(NO_ROUTE, &d.provider.name))
        };
        for tally in self.tallies().iter_mut().filter(is_ended_by_it) {
            tally.senders.remove(&sender(d));
            let may_be_another =
                tally.has_unknown_senders && names_a_sender(d.provider, d.source.as_deref(), d.registration.as_deref());
            if (tally.senders.is_empty() && !may_be_another) || tally.unsaved.last.plus(QUIET) < now {
                tally.in_a_row = 0;
                tally.senders = Default::default();
                tally.has_unknown_senders = false;
            }
        }
    }

    /// The routes on which a provider is being refused.
    pub fn runs(&self) -> Vec<String> {
        self.tallies()
            .iter()
            .filter(|tally| tally.in_a_row >= RUN)
            .map(|tally| tally.unsaved.route.to_string())
            .collect()
    }

    pub fn unsaved(&self) -> Vec<ledger::Refusals> {
        self.tallies().iter().filter(|tally| tally.unsaved.requests > 0).map(|tally| tally.unsaved.clone()).collect()
    }

    pub fn mark_saved(&self, saved: &[ledger::Refusals]) {
        for tally in self.tallies().iter_mut() {
            if let Some(saved) = saved.iter().find(|saved| tally.is_for(&saved.route, &saved.provider)) {
                tally.unsaved.requests -= saved.requests;
                tally.unsaved.first = saved.last;
            }
        }
    }
}

impl RouteRefusals {
    fn find_or_add<'t>(tallies: &'t mut Vec<Self>, route: &str, provider: &str, now: Time) -> &'t mut Self {
        let at = tallies.iter().position(|tally| tally.is_for(route, provider)).unwrap_or_else(|| {
            let (route, provider) = (route.into(), provider.into());
            let unsaved = ledger::Refusals { route, provider, requests: 0, first: now, last: now };
            tallies.push(RouteRefusals {
                unsaved,
                in_a_row: 0,
                senders: HashSet::default(),
                has_unknown_senders: false,
            });
            tallies.len() - 1
        });
        &mut tallies[at]
    }

    fn is_for(&self, route: &str, provider: &str) -> bool {
        self.unsaved.route == route && self.unsaved.provider == provider
    }
}

/// Whether a request says which shop or webhook it is from.
fn names_a_sender(provider: &Provider, source: Option<&str>, registration: Option<&str>) -> bool {
    registration.is_some() || (source.is_some() && provider.always_names_source())
}

fn sender(d: &Fingerprint) -> u64 {
    let sender = d.sender();
    quick_hash((sender.source, sender.registration))
}
