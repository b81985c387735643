//! A row that says something was really done: a shipment, a charge, a refund.

use super::field::{self, EFFECT_NAMES, Field};
use super::mapper::{Origin, Record};
use super::request;
use crate::capture::harvest::Harvest;
use crate::delivery::{Spot, Text};
use crate::document::Value;
use crate::time::Time;

#[derive(Clone, Debug, Default)]
pub struct Effect {
    /// An operation's key, or an event id.
    pub key: Option<Text>,
    pub resource: Option<Text>,
    pub external_id: Option<Text>,
    pub at: Option<Time>,
    /// False for a row of an events table that is pending or failed. It still shows the period.
    pub done: bool,
}

/// Any other status, such as "shipped" or "delivered", is of something that happened.
const NOT_DONE: [&str; 17] = [
    "pending",
    "failed",
    "failure",
    "error",
    "errored",
    "queued",
    "new",
    "received",
    "processing",
    "inprogress",
    "retrying",
    "retry",
    "skipped",
    "duplicate",
    "ignored",
    "rejected",
    "dead",
];

pub fn read(row: Value, spot: Spot, harvest: &mut Harvest) -> bool {
    let mut record = Record::empty(Origin::Table);
    record.apply_mappings(row, harvest.options);
    for cell in row.children().filter(|cell| !cell.is_container()) {
        let name = field::normal(cell.key());
        for (field, names) in EFFECT_NAMES {
            if let Some(rank) = names.split_whitespace().position(|known| known == name) {
                record.offer(field, rank as u8 + 1, cell);
            }
        }
    }
    let text = |field| record.text(field).map(Text::from);
    // A spreadsheet shows an order number as #18452, 18,452 or 18452.0.
    let resource = text(Field::Resource).map(|id| {
        let id = id.trim_start_matches('#');
        let whole =
            request::number(id.as_bytes()).filter(|n| id.contains([',', '.', ' ']) && n.fract() == 0.0 && *n < 9e15);
        whole.map_or(id.into(), |number| number.to_string().into())
    });
    let key = text(Field::Key);
    if key.is_none() && resource.is_none() {
        return false;
    }
    match request::arrival(&record, None, harvest.options) {
        Ok(arrival) => harvest.effects.push(Effect {
            key,
            resource,
            external_id: text(Field::ExternalId),
            at: arrival.map(|arrival| arrival.at),
            done: record.bytes(Field::Status).is_none_or(|status| !NOT_DONE.contains(&field::normal(status).as_str())),
        }),
        Err(error) => harvest.problem(spot, error),
    }
    true
}
