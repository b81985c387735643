//! Reconciles lists of webhooks that were made at different times, such as an old export and a pull.

use itertools::Itertools;

use crate::capture::Registration;
use crate::text::list;

/// Removes each entry that a newer one about the same webhook replaces. Returns a gap for each webhook whose remaining
/// entries disagree on whether it is active.
pub(super) fn keep_newest(entries: &mut Vec<Registration>) -> Vec<String> {
    let by_webhook = (0..entries.len()).into_group_map_by(|at| webhook(&entries[*at]));
    let (mut kept, mut gaps) = (Vec::new(), Vec::new());
    for mut same in by_webhook.into_values().sorted() {
        let newest = same.iter().filter_map(|at| entries[*at].known_at).max();
        // An entry with no date may be the newest of all.
        same.retain(|at| entries[*at].known_at.is_none() || entries[*at].known_at == newest);
        if !same.iter().filter_map(|at| entries[*at].active).all_equal() {
            let files = same.iter().map(|at| &entries[*at].place.file).unique();
            gaps.push(format!(
                "Webhook {} is listed both as active and as not, in {}, and nothing shows which is newer.",
                entries[same[0]].id,
                list(files)
            ));
        }
        kept.extend(same);
    }
    *entries = kept.into_iter().sorted().map(|at| entries[at].clone()).collect();
    gaps
}

/// Equal for the entries about one webhook.
#[derive(PartialEq, Eq, Hash)]
struct Webhook<'a> {
    provider: &'a str,
    id: &'a str,
    /// Each shop numbers its own webhooks. Where a list does not name the shop, the URL tells two shops' apart.
    shop_or_url: &'a str,
}

fn webhook(entry: &Registration) -> Webhook<'_> {
    Webhook { provider: &entry.provider, id: &entry.id, shop_or_url: entry.shop().unwrap_or(&entry.url) }
}
