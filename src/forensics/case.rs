//! What an investigation has to go on, and the ways to walk through it.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::finding::Citation;
use super::relation::{self, Relation};
use super::{Finding, Followed};
use crate::capture::Registration;
use crate::delivery::Text;
use crate::identity::{Effects, Evidence, Filter, Fingerprint, Rules, Sender};
use crate::invocation::Invocation;
use crate::provider::Providers;
use crate::receiver::Receiver;

/// Everything that an investigation has to go on.
pub struct Case<'a> {
    pub evidence: &'a Evidence,
    /// The entries of the lists of webhooks that were given.
    pub listed: &'a [Registration],
    /// To look up the provider of a list.
    pub providers: Option<&'a Providers>,
    /// Says what input is missing, could not be read or joined nothing.
    pub unused: &'a [String],
    pub has_secret: bool,
    /// `None` where no table of effects was given.
    pub effects: Option<&'a Effects>,
    /// `None` unless the evidence is a ledger.
    pub followed: Option<&'a Followed>,
    pub rules: &'a Rules,
    pub filter: &'a Filter,
    /// The command that named this evidence, from which findings make theirs.
    pub(super) invocation: Invocation,
    /// For each delivery, how it relates to the earlier copies of its change.
    pub relations: Vec<Relation>,
    /// For each change, whether the filters select one of its deliveries.
    selected: Vec<bool>,
    pub(super) lookups: Lookups<'a>,
}

impl<'a> Case<'a> {
    pub fn new(evidence: &'a Evidence, rules: &'a Rules, filter: &'a Filter) -> Case<'a> {
        let everything = filter.is_empty();
        let selects = |change| everything || evidence.copies(change).any(|d| filter.selects(d));
        let selected = (0..evidence.changes.len()).map(selects).collect();
        Case {
            evidence,
            listed: &[],
            providers: None,
            unused: &[],
            has_secret: false,
            effects: None,
            followed: None,
            rules,
            filter,
            invocation: Invocation::default(),
            relations: relation::relate(evidence),
            selected,
            lookups: Lookups::default(),
        }
    }

    pub fn with(self, listed: &'a [Registration], invocation: &Invocation) -> Case<'a> {
        Case { listed, invocation: invocation.clone(), ..self }
    }

    /// Starting the pool of threads takes longer than a small case does.
    pub(super) fn is_large(&self) -> bool {
        self.evidence.deliveries.len() > 5000
    }

    pub(super) fn side_by_side<A: Send, B: Send>(
        &self,
        a: impl FnOnce() -> A + Send,
        b: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        if self.is_large() { rayon::join(a, b) } else { (a(), b()) }
    }

    pub fn is_selected(&self, change: usize) -> bool {
        self.selected[change]
    }

    pub fn changes(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.selected.len()).filter(|change| self.selected[*change])
    }

    /// As [`Case::deliveries`], with each batch once.
    pub fn requests(&self) -> impl Iterator<Item = &'a Fingerprint> + Clone {
        self.deliveries().map(|(_, d)| d).dedup_by(|a, b| a.n == b.n)
    }

    /// The deliveries that the filters select, each with its index. After [`Evidence::by_element`], a batch is there
    /// once for each of its elements.
    pub fn deliveries(&self) -> impl Iterator<Item = (usize, &'a Fingerprint)> + Clone {
        let everything = self.filter.is_empty();
        self.evidence.deliveries.iter().enumerate().filter(move |(_, d)| everything || self.filter.selects(d))
    }

    /// Each copy of a selected change that follows another: the earlier one, the copy, and how they relate.
    pub(super) fn repeats(&self) -> impl Iterator<Item = (&'a Fingerprint, &'a Fingerprint, Relation)> {
        let deliveries = &self.evidence.deliveries;
        let related =
            self.relations.iter().enumerate().filter_map(|(at, relation)| Some((at, relation.earlier()?, *relation)));
        let selected =
            related.filter(|(at, ..)| self.evidence.change_of(*at).is_some_and(|change| self.selected[change]));
        selected.map(|(at, earlier, relation)| (&deliveries[earlier], &deliveries[at], relation))
    }

    /// The deliveries that a finding cites, each with its index.
    pub(super) fn cited(&self, finding: &Finding) -> impl Iterator<Item = (usize, &'a Fingerprint)> + Clone {
        let deliveries = &self.evidence.deliveries;
        let found = finding.cited.iter().filter_map(|cited| cited.find(deliveries));
        found.map(|at| (at, &deliveries[at]))
    }

    /// A delivery's index in the evidence.
    pub fn index(&self, d: &Fingerprint) -> Option<usize> {
        Citation::of(d).find(&self.evidence.deliveries)
    }

    /// The index of the change that a delivery carries, if it carries one.
    pub(super) fn change_of(&self, d: &Fingerprint) -> Option<usize> {
        self.evidence.change_of(self.index(d)?)
    }
}

/// The indexes of each sender's deliveries, in order.
pub(super) type DeliveriesBySender<'a> = HashMap<Sender<'a>, Vec<usize>>;

/// Look-up tables over a case. The module `index` builds each when it is first needed.
#[derive(Default)]
pub(super) struct Lookups<'a> {
    /// The numbers of the deliveries that do not show which change they carry.
    pub blind: OnceLock<Vec<u32>>,
    /// By provider and receiver.
    pub routes: OnceLock<HashMap<(&'a str, &'a Receiver), DeliveriesBySender<'a>>>,
    /// By registration id: the sources that have one with that id.
    pub sources: OnceLock<HashMap<&'a str, Vec<Option<&'a str>>>>,
    /// By provider and id.
    pub listed: OnceLock<HashMap<(Text, Text), Entries<'a>>>,
    /// The providers and sources whose registrations are not all in the same lists.
    pub unevenly_listed: OnceLock<HashSet<(&'a str, Option<&'a str>)>>,
}

/// The listed registrations that have one id.
pub(super) struct Entries<'a> {
    pub first: &'a Registration,
    pub by_source: HashMap<Option<Text>, &'a Registration>,
}
