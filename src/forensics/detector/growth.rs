//! A count of copies that grows over time, as where each start of an application registers one more webhook.

use itertools::Itertools;

use super::shared::Pair;
use crate::forensics::Case;

/// A sentence that says so, if each of the repeated changes came at least as often as the one before, and the last more
/// often than the first.
pub(super) fn growth(case: &Case, pairs: &[Pair]) -> Option<String> {
    let change_of = |(earlier, later): &Pair| Some((case.change_of(later)?, (earlier.n, earlier.at())));
    let by_change = pairs.iter().filter_map(change_of).into_group_map().into_values();
    let counts =
        by_change.filter_map(|repeats| Some((*repeats.iter().min()?, repeats.len() + 1))).sorted().collect_vec();
    let first = counts.first()?;
    let most = counts.iter().rev().max_by_key(|(_, copies)| *copies)?;
    // The evidence may end before all the copies of its last change have come.
    let settled = if counts.last()?.1 < most.1 && counts.len() > 3 { &counts[..counts.len() - 1] } else { &counts[..] };
    if most.1 <= first.1 || !settled.is_sorted_by_key(|(_, copies)| *copies) {
        return None;
    }
    let [from, to] = [first, most].map(|((n, at), copies)| match at {
        Some(at) => format!("{copies} at {}", at.spoken()),
        None => format!("{copies} at delivery {n}"),
    });
    Some(format!("The count of copies grows over time, from {from} to {to}."))
}
