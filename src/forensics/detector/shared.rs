//! What the detectors share: ways to group deliveries, and phrases that cite them.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::forensics::Finding;
use crate::forensics::resources::every;
use crate::identity::Fingerprint;
use crate::receiver::Receiver;
use crate::text::{capitalise, count, list, plural};
use crate::time::MINUTE;

/// An earlier delivery, and a later one that shows something beside it.
pub type Pair<'a> = (&'a Fingerprint, &'a Fingerprint);

/// Sorts what shows a cause into one group for each finding.
pub fn grouped<K: Ord, T>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> impl Iterator<Item = (K, Vec<T>)> {
    let mut groups = BTreeMap::<K, Vec<T>>::new();
    items.for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups.into_iter()
}

/// The provider, and the receiver that it sent to.
pub fn route(d: &Fingerprint) -> (&str, &Receiver) {
    (&d.provider.name, &d.receiver)
}

pub fn both<'a>(pairs: &[Pair<'a>]) -> impl Iterator<Item = &'a Fingerprint> {
    pairs.iter().flat_map(|(earlier, later)| [*earlier, *later])
}

/// `at 09:37:22 UTC (deliveries 7 and 8)`
pub fn cite((earlier, later): Pair) -> String {
    when(earlier, numbers([earlier, later].into_iter().sorted_by_key(|d| d.n)))
}

/// The time of the first of some deliveries, if it is known, and their numbers.
pub fn when(first: &Fingerprint, numbers: String) -> String {
    first.at().map_or_else(|| format!("in {numbers}"), |at| format!("at {} ({numbers})", at.spoken()))
}

/// A receiver as the first words of a sentence. An address keeps its case.
pub fn opening(receiver: &Receiver) -> String {
    if receiver.is_known() { receiver.to_string() } else { capitalise(&receiver.to_string()) }
}

/// `order 18452`, or `delivery 7` where the resource is not known.
pub fn subject(d: &Fingerprint) -> String {
    d.resource.as_ref().map_or_else(|| format!("delivery {}", d.n), |id| format!("{} {id}", d.noun()))
}

/// `deliveries 3, 5 and 9`
pub fn numbers<'a>(deliveries: impl Iterator<Item = &'a Fingerprint>) -> String {
    // The elements of a batch share its number.
    let numbers = deliveries.map(|d| d.n).dedup().collect_vec();
    format!("{} {}", plural(numbers.len(), "delivery"), list(numbers))
}

/// `Affected: 3 orders (1, 2 and 3).`
pub fn affected(finding: &Finding, example: &Fingerprint) -> Option<String> {
    if let Some(kinds) = &finding.several_kinds {
        return Some(format!("Affected: {kinds}."));
    }
    let resources = &finding.resources;
    if resources.is_empty() || (resources.len() == 1 && example.body.is_whole()) {
        return None;
    }
    Some(format!("Affected: {} ({}).", count(resources.len(), &example.noun()), every(resources)))
}

/// ` The last was at 09:52:02 UTC.`, unless that is when the first was.
pub fn until<'a>(deliveries: impl Iterator<Item = &'a Fingerprint>) -> String {
    let period = deliveries.filter_map(Fingerprint::at).minmax().into_option();
    let last = period.filter(|(first, last)| first.distance(*last) > MINUTE);
    last.map(|(_, last)| format!(" The last was at {}.", last.spoken())).unwrap_or_default()
}

impl Finding {
    pub(super) fn names_affected(self, example: &Fingerprint) -> Finding {
        let sentence = affected(&self, example);
        self.says_any(sentence)
    }
}

pub fn was(number: usize) -> &'static str {
    if number == 1 { "was" } else { "were" }
}
