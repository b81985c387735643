//! Phrases that name resources, each by its own kind.

use itertools::Itertools;

use crate::delivery::Text;
use crate::identity::Fingerprint;
use crate::text::{count, list};

/// What these deliveries' resources are, such as `order`, or `resource` if they are of several kinds.
pub fn common_noun<'a>(mut deliveries: impl Iterator<Item = &'a Fingerprint>) -> String {
    match deliveries.next() {
        Some(first) if deliveries.all(|d| d.kind == first.kind) => first.noun(),
        _ => "resource".to_owned(),
    }
}

/// `2 orders (1 and 2) and 1 product (2)`
pub fn by_kind<'a>(deliveries: impl Iterator<Item = &'a Fingerprint>) -> String {
    const SHOWN: usize = 6;
    let kinds = deliveries.filter(|d| d.resource.is_some()).into_group_map_by(|d| &d.kind).into_iter();
    let phrase = |(_, same): (_, Vec<&Fingerprint>)| {
        let ids = same.iter().filter_map(|d| d.resource.as_ref()).unique().cloned().collect_vec();
        format!("{} ({})", count(ids.len(), &same[0].noun()), every(&ids))
    };
    let mut kinds = kinds.sorted_by_key(|(kind, _)| *kind);
    let shown = kinds.by_ref().take(SHOWN).map(phrase).join(" and ");
    match kinds.len() {
        0 => shown,
        rest => format!("{shown} and {}, which --json lists", count(rest, "more kind")),
    }
}

/// People act on these ids, so a sentence gives all that it can hold, in order.
pub fn every(ids: &[Text]) -> String {
    const SHOWN: usize = 60;
    let sorted = ids.iter().sorted_by(|a, b| natord::compare(a, b)).collect_vec();
    match sorted.split_last() {
        _ if ids.len() > SHOWN => {
            format!("{} and {} more, which --json lists", sorted[..SHOWN].iter().join(", "), ids.len() - SHOWN)
        }
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.iter().join(", ")),
        _ => list(sorted),
    }
}
