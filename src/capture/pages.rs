//! Whether all the pages of a list were given.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use crate::delivery::Text;
use crate::text;

#[derive(Clone, Debug)]
pub struct ListPage {
    pub file: Arc<str>,
    /// The member that holds its records. It is empty for a bare array.
    pub list: Text,
    /// The shape and source of its records, which tell lists of the same name apart. `None` for an empty page.
    pub of: Option<Text>,
    pub number: Option<u32>,
    pub next: Next,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    None,
    Promised,
    /// The page does not say, but has exactly as many records as a full page: that number, and what they are called.
    Likely(usize, &'static str),
}

/// A sentence for each list that lacks a page.
pub fn missing(pages: &[ListPage]) -> Vec<String> {
    let mut lists = BTreeMap::<_, Vec<&ListPage>>::new();
    pages.iter().for_each(|page| lists.entry((&page.list, &page.of)).or_default().push(page));
    let gap = |(&(list, of), pages): (&(&Text, &Option<Text>), &Vec<&ListPage>)| {
        of.as_ref()?;
        let empty = lists.get(&(list, &None)).into_iter().flatten();
        let files = text::list(pages.iter().map(|page| &page.file).unique());
        if pages.iter().chain(empty).all(|page| page.next != Next::None) {
            return Some(match pages[0].next {
                Next::Likely(length, records) => format!(
                    "The list in {files} may go on, since exactly {length} {records} is a full page; pass the \
                     next page too, even if it is empty."
                ),
                _ if pages.len() == 1 => {
                    format!("{files} is one page of several, and the last is missing; pass the others too.")
                }
                _ => format!("The list in {files} goes on, and its last page is missing; pass the others too."),
            });
        }
        let numbers = pages.iter().filter_map(|page| page.number).filter(|number| *number > 0).sorted().dedup();
        let (_, lacking) = numbers.zip(1..).find(|(number, expected)| number != expected)?;
        Some(format!("Page {lacking} of the list in {files} is missing; pass it too."))
    };
    lists.iter().filter_map(gap).collect()
}
