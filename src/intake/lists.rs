//! Reconciles lists of webhooks that were made at different times, such as an old export and a pull.
//!
//! A list shows one moment. A webhook that is in one list and not in another may have been added or deleted between
//! them, so two entries surely held at once only if the same lists show both.

use itertools::Itertools;

use crate::capture::{ListId, Registration};
use crate::delivery::Text;
use crate::text::list;

/// Removes each entry that a newer one about the same webhook replaces, and gives the rest their [`ListId`]. Returns a
/// gap for each webhook whose remaining entries disagree.
pub(super) fn reconcile(entries: &mut Vec<Registration>) -> Vec<String> {
    identify_lists(entries);
    let by_webhook = (0..entries.len()).into_group_map_by(|at| webhook(&entries[*at]));
    let (mut kept, mut gaps) = (Vec::new(), Vec::new());
    for mut same in by_webhook.into_values().sorted() {
        let newest = same.iter().filter_map(|at| entries[*at].known_at).max();
        // An entry with no date may be the newest of all.
        same.retain(|at| entries[*at].known_at.is_none() || entries[*at].known_at == newest);
        let versions = same.iter().map(|at| &entries[*at]).collect_vec();
        let lists = versions.iter().map(|entry| entry.list).sorted().dedup().collect_vec();
        let Some(disagreement) = disagreement(&versions) else {
            kept.extend(same.into_iter().map(|at| (at, ListId::of(&lists))));
            continue;
        };
        let files = list(versions.iter().map(|entry| &entry.place.file).unique());
        let id = &versions[0].id;
        gaps.push(format!("Webhook {id} is listed {disagreement}, in {files}, and nothing shows which is newer."));
        // Any of its entries may be out of date, so each stands apart from all others.
        kept.extend(same.into_iter().map(|at| (at, ListId::of((&lists, at)))));
    }
    *entries = kept.into_iter().sorted().map(|(at, list)| Registration { list, ..entries[at].clone() }).collect();
    gaps
}

/// Gives each entry the id of its own list, and that list's date: it was made no earlier than its latest change.
fn identify_lists(entries: &mut [Registration]) {
    let by_file = (0..entries.len()).into_group_map_by(|at| (entries[*at].place.file.clone(), owner(&entries[*at])));
    let lists = by_file.into_values().flat_map(|members| lists_among(entries, members)).collect_vec();
    for members in lists {
        let known_at = members.iter().filter_map(|at| entries[*at].known_at).max();
        // By content, since a ledger may be given one file name again and again.
        let content = members.iter().map(|at| &entries[*at]).map(|entry| (webhook(entry), entry.active, topics(entry)));
        let list = ListId::of(content.collect_vec());
        for at in members {
            (entries[at].list, entries[at].known_at) = (list, known_at);
        }
    }
}

/// The lists among one file's entries. A list has each webhook once, so a file that repeats one has had lists appended,
/// and nothing shows where each begins.
fn lists_among(entries: &[Registration], members: Vec<usize>) -> Vec<Vec<usize>> {
    if members.iter().map(|at| webhook(&entries[*at])).all_unique() {
        vec![members]
    } else {
        members.into_iter().map(|at| vec![at]).collect()
    }
}

fn owner(entry: &Registration) -> (Text, Option<Text>) {
    (entry.provider.clone(), entry.shop().map(Text::from))
}

fn topics(entry: &Registration) -> (Vec<&Text>, &Option<Text>) {
    (entry.topics.iter().sorted().collect(), &entry.narrowing)
}

/// How the entries about one webhook differ, in words.
fn disagreement(versions: &[&Registration]) -> Option<&'static str> {
    if !versions.iter().filter_map(|entry| entry.active).all_equal() {
        Some("both as active and as not")
    } else if !versions.iter().map(|entry| topics(entry)).all_equal() {
        Some("with different topics")
    } else if !versions.iter().map(|entry| &entry.url).all_equal() {
        Some("with different URLs")
    } else {
        None
    }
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
