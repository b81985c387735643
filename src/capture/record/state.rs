//! An element of a saved list of resources, which reads as a pulled state does.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::path::at;
use super::registration::owner;
use crate::capture::chunk::ParsedChunk;
use crate::delivery::{Arrival, Delivery, Fidelity, Headers, Request, Spot, Witness};
use crate::document::{Style, Value};
use crate::time::Calendar;

/// Where a list keeps each fact, and how its provider would send the resource.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StateShape {
    /// When the resource was last changed, in UTC.
    modified: String,
    /// The resource's own API link, which names its shop.
    link: String,
    source_header: String,
    headers: BTreeMap<String, String>,
}

impl StateShape {
    pub fn read(&self, resource: Value, spot: Spot, chunk: &mut ParsedChunk) {
        let text = |path| at(resource, path)?.text();
        let (at, resolution) = match Calendar::default().parse(&text(&self.modified).unwrap_or_default()) {
            Ok(modified) => modified,
            Err(error) => return chunk.problem(spot, error),
        };
        let mut headers: Headers = self.headers.iter().collect();
        if let Some(link) = text(&self.link) {
            headers.push(&self.source_header, &format!("{}/", owner(&link)));
        }
        let is_indented = resource.raw().contains(&b'\n');
        let body = if is_indented { Style::default().encode(resource) } else { resource.raw().to_vec() };
        if chunk.found.notices.is_empty() {
            chunk.notice(
                "a saved list is unverified, and may lack pages and what was trashed; `pull` has neither fault",
            );
        }
        let delivery = Delivery {
            // A tool may have re-encoded the JSON, and only a signature could show that it has not.
            request: Request { headers, body: body.into(), fidelity: Fidelity::Rewritten, ..Request::default() },
            arrival: Some(Arrival { at, resolution, at_end: false }),
            // Nothing says when the outage began, so the resource may predate it.
            witness: Witness::StateOfOlderResource,
            ..Delivery::default()
        };
        chunk.deliver(spot, delivery);
    }
}
