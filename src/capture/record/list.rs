//! What a list says of its other pages.

use super::path::has;
use super::shape;
use crate::capture::chunk::ParsedChunk;
use crate::capture::pages::{ListPage, Next};
use crate::delivery::Text;
use crate::document::Value;

const NAMES: &str = "data entries requests events models results result items records rows deliveries webhooks \
    subscriptions edges nodes hits logs logEvents log webhookSubscriptions messages receivedMessages";

/// What a page says when another follows.
const GOES_ON: [&str; 8] = [
    "has_more=true",
    "is_last_page=false",
    "done=false",
    "meta.pagination.has_more=true",
    "pageInfo.hasNextPage=true",
    "pagination.next|meta.page.after",
    "next_page_url",
    "nextToken|nextPageToken|cursor",
];

pub fn is_name(name: &[u8]) -> bool {
    NAMES.split_whitespace().any(|known| known.as_bytes().eq_ignore_ascii_case(name))
}

pub fn goes_on(page: Value) -> bool {
    GOES_ON.iter().any(|sign| has(page, sign))
}

/// Records a list that has just been read. `length` includes the elements that were streamed out of it earlier.
pub fn note(list: Value, length: usize, page: Option<Value>, goes_on: bool, chunk: &mut ParsedChunk) {
    let first = list.children().next();
    let shape = first.and_then(shape::find).map(|(shape, _)| shape);
    let source = chunk.found.registrations.last().and_then(|entry| entry.source.as_deref());
    let of = first.map(|_| format!("{} {}", shape.map_or("", |shape| &shape.name), source.unwrap_or_default()).into());
    // Some APIs tell of a next page only in a header, which a saved body has lost.
    let is_silent = page.is_none_or(|page| page.children().count() == 1 && list.key() == b"webhooks");
    let next = match shape {
        _ if goes_on => Next::Promised,
        Some(shape) if is_silent && shape.is_full_page(length) => Next::Likely(length, shape.plural()),
        _ => Next::None,
    };
    let number = page.and_then(|page| page.get("current_page")?.text()?.parse().ok());
    let (file, list) = (chunk.file.clone(), Text::from_utf8_lossy(list.key()));
    chunk.found.pages.push(ListPage { file, list, of, number, next });
}
