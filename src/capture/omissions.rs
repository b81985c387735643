//! What the evidence itself says that it leaves out.

use itertools::Itertools;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Listing {
    Registrations,
    Deliveries,
}

#[derive(Debug)]
pub struct Page {
    pub listing: Listing,
    /// From 1, where the page says.
    pub number: Option<usize>,
    pub is_last: bool,
}

#[derive(Debug, Default)]
pub struct Omissions {
    pub(super) stated: Vec<String>,
    /// Each with the notice that there are others, unless it stands alone.
    pub(super) pages: Vec<(Page, Option<String>)>,
}

impl Omissions {
    pub(super) fn extend(&mut self, other: Omissions) {
        self.stated.extend(other.stated);
        self.pages.extend(other.pages);
    }

    pub fn notices(&self) -> Vec<String> {
        let lists = self.pages.iter().into_group_map_by(|(page, _)| page.listing).into_values();
        let open = lists.filter(|pages| !is_whole(pages.iter().map(|(page, _)| page)));
        let pages = open.flatten().filter_map(|(_, notice)| notice.as_ref()).sorted();
        self.stated.iter().chain(pages).unique().cloned().collect()
    }
}

/// Whether the last page is among them, and their numbers, if they have any, leave none out.
fn is_whole<'a>(pages: impl Iterator<Item = &'a Page> + Clone) -> bool {
    let numbers = pages.clone().filter_map(|page| page.number).sorted().dedup();
    numbers.zip(1..).all(|(number, expected)| number == expected) && pages.clone().any(|page| page.is_last)
}
