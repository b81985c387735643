//! Text that a great many deliveries have in common, such as their source or their receiver.
//!
//! A copy for each delivery would be scattered over the heap, and reading those copies was most of the time that
//! a large investigation spent after parsing.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

/// A listener can be sent any number of different texts.
const MOST_REMEMBERED: usize = 1024;
const LONGEST_REMEMBERED: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SharedText(Arc<CompactString>);

impl From<&str> for SharedText {
    /// Shares the text with an equal one that this thread made lately.
    fn from(text: &str) -> SharedText {
        thread_local! {
            static RECENT: RefCell<HashSet<SharedText>> = RefCell::default();
        }
        RECENT.with_borrow_mut(|recent| {
            if let Some(known) = recent.get(text) {
                return known.clone();
            }
            if recent.len() >= MOST_REMEMBERED {
                recent.clear();
            }
            let new = SharedText(Arc::new(text.into()));
            if text.len() <= LONGEST_REMEMBERED {
                recent.insert(new.clone());
            }
            new
        })
    }
}

impl From<CompactString> for SharedText {
    fn from(text: CompactString) -> SharedText {
        text.as_str().into()
    }
}

impl SharedText {
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for SharedText {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for SharedText {
    #[inline]
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SharedText {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_texts_share_one_copy_and_stay_equal_once_forgotten() {
        let first = SharedText::from("https://shop.example.com/wordpress/");
        assert!(Arc::ptr_eq(&first.0, &SharedText::from(first.as_str()).0));
        (0..MOST_REMEMBERED).for_each(|number| drop(SharedText::from(number.to_string().as_str())));
        let later = SharedText::from(first.as_str());
        assert!(!Arc::ptr_eq(&first.0, &later.0));
        assert_eq!(first, later);
    }
}
