//! A row of Action Scheduler's table, the queue through which WooCommerce sends. It names the resource
//! that the delivery log leaves out.

use csv::ByteRecord;

use super::numbers;
use super::path::{at, has};
use crate::capture::chunk::ParsedChunk;
use crate::capture::listed::{QueueRow, QueueTime};
use crate::delivery::{Place, Spot, Text};
use crate::document::{Document, Value};
use crate::time::{Calendar, TimeResolution};

const HOOK: &[u8] = b"woocommerce_deliver_webhook_async";
const STATUSES: [&[u8]; 5] = [b"complete", b"pending", b"in-progress", b"failed", b"canceled"];

/// The column names for an export of this table that has no header, as phpMyAdmin can write it. Tables made since
/// Action Scheduler 3.6 have the priority as their sixth column, and upgraded ones as their last.
pub fn unwritten_header(row: &ByteRecord) -> Option<Vec<Vec<u8>>> {
    let is_number = |at: usize| row.get(at).is_some_and(|cell| numbers::number(cell).is_some());
    if !(13..=14).contains(&row.len()) || !is_number(0) || !STATUSES.contains(&&row[2]) {
        return None;
    }
    let priority = if is_number(5) { "priority" } else { "" };
    let names = format!(
        "action_id hook status scheduled_date_gmt scheduled_date_local {priority} args schedule group_id attempts \
         last_attempt_gmt last_attempt_local claim_id extended_args priority"
    );
    Some(names.split_whitespace().take(row.len()).map(Vec::from).collect())
}

pub fn is_row(row: Value) -> bool {
    row.get("hook").is_some() && has(row, "last_attempt_gmt|scheduled_date_gmt|scheduled_date")
}

/// Keeps the row only if it is a completed delivery, since only those are in the log. The table holds every plugin's
/// tasks.
pub fn read(row: Value, spot: Spot, chunk: &mut ParsedChunk) {
    chunk.found.queue_rows_seen += 1;
    let is = |column, wanted: &[u8]| at(row, column).map(|cell| cell.bytes() == wanted);
    if is("hook", HOOK) != Some(true) || is("status", b"complete") == Some(false) {
        return;
    }
    match parse(row, chunk.place(spot), chunk.options.calendar.clone()) {
        Ok(row) => chunk.found.queue.push(row),
        Err(cause) => chunk.problem(spot, cause),
    }
}

fn parse(row: Value, place: Place, calendar: Calendar) -> Result<QueueRow, String> {
    const COLUMNS: &str =
        "export every column, or give WP-CLI --per_page=-1 --fields=id,hook,status,args,log_entries,scheduled_date";
    let missing = |column: &str| format!("the queue's row has no {column}; {COLUMNS}");
    let nested = |cell: Value| if cell.is_container() { cell.raw().to_vec() } else { cell.bytes().to_vec() };
    let id = at(row, "action_id|id").and_then(|id| numbers::whole_number(&id.text()?).parse().ok());
    let args = at(row, "extended_args|args").map(nested).ok_or_else(|| missing("args"))?;
    let args = Document::json(&args).map_err(|error| format!("the row's args are not valid JSON: {error}"))?;
    let argument = |name| args.root().get(name).filter(|value| !value.is_container())?.text().map(Text::from);
    at(row, "status").ok_or_else(|| missing("status"))?;

    // The table's own times are in UTC, whatever --tz says of other files.
    let calendar = Calendar { order: calendar.order, ..Calendar::default() };
    let time = |text: &str| match calendar.parse(text).map_err(|error| error.to_string())? {
        (_, TimeResolution::Minute) => {
            Err("the row's time has lost its seconds; pass the export as it was written".to_owned())
        }
        (time, _) => Ok(time),
    };
    let history = at(row, "log_entries").map(nested).unwrap_or_default();
    let history = Document::json(&history).ok();
    let logged = history.as_ref().and_then(|history| history.root().children().skip(1).last()?.get("date"));
    let ended = at(row, "last_attempt_gmt").or(logged).and_then(Value::text);
    let due = at(row, "scheduled_date_gmt|scheduled_date").and_then(Value::text);
    Ok(QueueRow {
        provider: "woocommerce",
        id: id.ok_or_else(|| missing("id"))?,
        registration: argument("webhook_id").ok_or_else(|| missing("webhook_id in its args"))?,
        resource: argument("arg").filter(|id| id.parse::<u64>().is_ok()),
        time: match ended {
            Some(ended) => QueueTime::Ended(time(&ended)?),
            None => QueueTime::Due(time(&due.unwrap_or_default())?),
        },
        place,
    })
}
