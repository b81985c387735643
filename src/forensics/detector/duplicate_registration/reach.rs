//! What a twin sends beside its topics. An organisation's webhook is the twin of a repository's only for that repository.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::traffic::TwinTraffic;
use crate::capture::Registration;
use crate::forensics::Case;
use crate::receiver::with_owners;

pub struct Reach<'a> {
    /// The source under which it is listed, or else those of its deliveries.
    sources: BTreeSet<&'a str>,
    entry: Option<&'a Registration>,
    /// Its deliveries say that it belongs to something larger than their source.
    is_shared: bool,
}

impl<'a> Reach<'a> {
    pub fn of(case: &Case<'a>, entry: Option<&'a Registration>, sent: &TwinTraffic) -> Reach<'a> {
        let deliveries = || sent.deliveries.iter().map(|at| &case.evidence.deliveries[*at]);
        let listed_under = entry.and_then(Registration::shop);
        let sources = match listed_under {
            Some(source) => BTreeSet::from([source]),
            None => deliveries().filter_map(|d| d.shop()).dedup().collect(),
        };
        Reach { sources, entry, is_shared: deliveries().any(|d| d.is_of_shared_registration()) }
    }

    /// Greater for the one that sends more.
    pub fn breadth(&self) -> impl Ord + use<> {
        let owners = self.sources.iter().map(|source| with_owners(source).count() - 1).min();
        let scopes = self.entry.map_or(1, |entry| entry.scopes().count());
        let is_whole = self.entry.is_none_or(|entry| entry.narrowing.is_none());
        (self.is_shared, Reverse(owners.unwrap_or(0)), self.sources.len().max(1), scopes, is_whole)
    }

    /// Whether nothing suggests that `other` sends something that this does not.
    pub fn covers(&self, other: &Reach) -> bool {
        let has_unseen_sources = other.is_shared && other.entry.and_then(Registration::shop).is_none();
        let has = |source: &&str| with_owners(source).any(|owner| self.sources.contains(owner));
        let has_its_sources = !has_unseen_sources && (self.sources.is_empty() || other.sources.iter().all(has));
        let Some((own, theirs)) = self.entry.zip(other.entry) else { return has_its_sources };
        has_its_sources
            && theirs.scopes().all(|scope| own.scopes().contains(&scope))
            && (own.narrowing.is_none() || own.narrowing == theirs.narrowing)
    }
}
