//! What a table says became of each request. That is the receiver's answer, and outranks a status that it gave
//! before doing the work.

use std::sync::atomic::Ordering;

use super::mapper::{Origin, Record};
use super::numbers::{self, is_blank};
use crate::capture::chunk::ParsedChunk;
use crate::capture::field::{self, DoneWhen, Field};
use crate::delivery::{Answer, Failure};
use crate::document::{Kind, Value};

const WORD_COLUMNS: &[&str] = &["status", "state", "outcome", "result"];
const FLAG_COLUMNS: &[&str] =
    &["processed", "isprocessed", "handled", "ishandled", "success", "succeeded", "successful", "done", "completed"];
const TIME_COLUMNS: &[&str] =
    &["processedat", "processedon", "handledat", "completedat", "succeededat", "dateprocessed"];
const ERROR_COLUMNS: &[&str] = &[
    "error",
    "errors",
    "errormessage",
    "errortext",
    "errormsg",
    "exception",
    "failurereason",
    "failedat",
    "failedon",
    "erroredat",
    "errorat",
    "failed",
];

/// Before the name of a column, these say that it is about the receiver's work, as in `sync_status`.
const OF_THE_WORK: &str = "process processing sync job task worker queue handler handling import ingest ingestion \
    webhook hook run execution last is has";
/// These say that it is about the resource: a payment that failed is no webhook that failed.
const OF_THE_RESOURCE: &str = "order payment financial charge invoice subscription fulfillment refund transaction";

/// Words that mean done. A row that was skipped on purpose needs no resending either.
const DONE: &str = "processed done ok success successful succeeded complete completed handled applied delivered \
    finished acknowledged acked synced imported skipped ignored duplicate";
const FAILED: &str = "failed fail failure error errored dead deadletter deadlettered dlq exhausted rejected";
const PENDING: &str = "pending queued enqueued new received processing inprogress running started retry retrying \
    waiting scheduled unprocessed";

/// The most notices for one chunk. A column of free text would otherwise give one for each row.
const MAX_NOTICES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum WorkStatus {
    Done,
    Failed,
    Pending,
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

fn of_word(word: &str) -> Option<WorkStatus> {
    let lists = [(DONE, WorkStatus::Done), (FAILED, WorkStatus::Failed), (PENDING, WorkStatus::Pending)];
    lists.into_iter().find(|(list, _)| is_in(list, word)).map(|(_, outcome)| outcome)
}

pub fn is_time_of_outcome(column: &[u8]) -> bool {
    column != b"received_at" && TIME_COLUMNS.contains(&&*field::normal(column))
}

fn is_filled(cell: Value) -> bool {
    !is_blank(cell.bytes()) && !cell.bytes().starts_with(b"0000-00-00")
}

/// What stands before one of `names` in a column's name.
fn prefix<'n>(column: &'n str, names: &[&str]) -> Option<&'n str> {
    names.iter().find_map(|name| column.strip_suffix(name))
}

fn is_of_the_work(prefix: &str) -> bool {
    prefix.is_empty()
        || is_in(OF_THE_WORK, prefix.strip_prefix("last").filter(|rest| !rest.is_empty()).unwrap_or(prefix))
}

fn tells_of_an_error(cell: Value) -> bool {
    is_filled(cell) && !is_in("0 f false n no none [] {}", &String::from_utf8_lossy(cell.bytes()).to_lowercase())
}

fn says_failed(cell: Value) -> bool {
    cell.bytes().len() < 20 && of_word(&field::normal(cell.bytes())) == Some(WorkStatus::Failed)
}

/// The cells of a row that tell its outcome. An empty one counts too: a blank `processed_at` means not done.
#[derive(Default)]
struct Cells<'d> {
    word: Option<Value<'d>>,
    flag: Option<Value<'d>>,
    time: Option<Value<'d>>,
    error: Option<Value<'d>>,
    /// The state of one step of the work, such as `sync_status`. Of several, one that failed is kept.
    step: Option<Value<'d>>,
    /// A failure in a column that may be about something else, such as `erp_status`.
    other_failure: Option<Value<'d>>,
    /// A status of 0, which may be a state of the application's own, or no HTTP status.
    zero: Option<Value<'d>>,
    has_http_status: bool,
}

impl<'d> Cells<'d> {
    fn of(row: Value<'d>, record: &Record<'d>) -> Cells<'d> {
        let mut cells = Cells { word: record.get(Field::Outcome), ..Cells::default() };
        for cell in row.children() {
            let name = field::normal(cell.key());
            let is_word = || cell.scalar().is_some_and(|text| !is_blank(text) && numbers::status(text).is_none());
            if WORD_COLUMNS.contains(&&*name) {
                if is_word() && !matches!(cell.bytes(), [b'{' | b'[', ..]) && !record.uses(cell) {
                    cells.word.get_or_insert(cell);
                } else if cell.bytes().trim_ascii() == b"0" {
                    cells.zero = Some(cell);
                }
            } else if FLAG_COLUMNS.contains(&&*name) {
                cells.flag = Some(cell);
            } else if TIME_COLUMNS.contains(&&*name) {
                cells.time = Some(cell);
            } else if let Some(prefix) = prefix(&name, ERROR_COLUMNS) {
                if tells_of_an_error(cell) && is_of_the_work(prefix) {
                    cells.error = Some(cell);
                } else if tells_of_an_error(cell) && !record.uses(cell) {
                    cells.other_failure = Some(cell);
                }
            } else if field::meanings(&name).iter().any(|(field, _)| *field == Field::Status) {
                cells.has_http_status = true;
            } else if let Some(prefix) = prefix(&name, WORD_COLUMNS)
                && is_word()
                && !matches!(cell.bytes(), [b'{' | b'[', ..])
            {
                if is_of_the_work(prefix) && !cells.step.is_some_and(says_failed) {
                    cells.step = Some(cell);
                } else if says_failed(cell) {
                    cells.other_failure = Some(cell);
                }
            }
        }
        cells.word = cells.word.or(cells.step);
        cells
    }

    fn not_done(&self) -> WorkStatus {
        if self.error.is_some() { WorkStatus::Failed } else { WorkStatus::Pending }
    }
}

/// Changes `answer` to what the row says. The error is for a word that could mean anything.
pub fn apply(row: Value, record: &Record, answer: &mut Answer, chunk: &mut ParsedChunk) -> Result<(), String> {
    let cells = Cells::of(row, record);
    let ruled = by_rules(row, &cells, chunk);
    if ruled.is_none() && record.get(Field::Outcome).is_none() && (answer.acknowledged() || !answer.is_known()) {
        mention_other_failure(&cells, chunk);
    }
    let has_failed_step = cells.step.is_some_and(says_failed) && record.get(Field::Outcome).is_none();
    let outcome = match (ruled, cells.word, cells.flag.or(cells.time)) {
        (Some(outcome), ..) => outcome,
        (_, Some(cell), _) => match of_word(&field::normal(cell.bytes())) {
            // Part of the work was done, so a person must look.
            Some(WorkStatus::Done) if has_failed_step => WorkStatus::Pending,
            _ if has_failed_step => WorkStatus::Failed,
            Some(outcome) => outcome,
            None if answer.status.is_some() => {
                if answer.acknowledged() && chunk.found.notices.len() < MAX_NOTICES {
                    chunk.notice(&format!("some rows count by their HTTP status alone: {}", not_understood(cell)));
                }
                return Ok(());
            }
            None => return Err(not_understood(cell)),
        },
        (.., Some(cell)) if !is_filled(cell) || cell.bytes().eq_ignore_ascii_case(b"n") => cells.not_done(),
        (.., Some(cell)) if cells.flag.is_some() && !is_yes(cell) => return Err(not_understood(cell)),
        // Some programs set the time whenever they have tried, and others keep the error of an earlier try.
        (.., Some(_)) if cells.flag.is_none() && cells.error.is_some() => WorkStatus::Pending,
        (.., Some(_)) => WorkStatus::Done,
        // Beside a column of statuses, an error is the reason why there was none.
        _ if cells.error.is_some() && record.origin == Origin::Table && !cells.has_http_status => WorkStatus::Failed,
        // The work failed after the answer. In a record of a request, `error` is the sender's word and not the work's.
        _ if answer.acknowledged()
            && answer.failure.is_none()
            && cells.error.is_some_and(|error| record.origin == Origin::Table || !record.uses(error)) =>
        {
            // The last error may be that of an earlier try.
            let is_last = cells.error.is_some_and(|error| field::normal(error.key()).starts_with("last"));
            if is_last { WorkStatus::Pending } else { WorkStatus::Failed }
        }
        _ => {
            match cells.zero {
                _ if answer.is_known() => {}
                // In a record of a request it is the HTTP status of one that got no answer.
                Some(_) if record.origin != Origin::Table && record.get(Field::Method).is_some() => {
                    answer.failure = Some(Failure::Reset);
                }
                Some(cell) => return Err(not_understood(cell)),
                None => {}
            }
            return Ok(());
        }
    };
    let timed_out = cells.error.map(|error| Failure::from_message(&String::from_utf8_lossy(error.bytes())));
    (answer.status, answer.failure) = match outcome {
        _ if answer.status.is_some() && !answer.acknowledged() => return Ok(()),
        WorkStatus::Done => (answer.status.or(Some(200)), None),
        WorkStatus::Failed if timed_out == Some(Failure::Timeout) => (None, timed_out),
        WorkStatus::Failed => (None, Some(Failure::Unprocessed)),
        WorkStatus::Pending => (None, Some(Failure::Pending)),
    };
    Ok(())
}

/// Reports a failure in a column that may not be about the webhook. Counting it could resend what was done, and silence
/// could hide a loss.
fn mention_other_failure(cells: &Cells, chunk: &mut ParsedChunk) {
    let Some(cell) = cells.other_failure else { return };
    let (column, name) = (cell.name(), field::normal(cell.key()));
    if OF_THE_RESOURCE.split_whitespace().any(|resource| name.starts_with(resource)) {
        if chunk.found.notices.len() < MAX_NOTICES {
            chunk.notice(&format!("a failure in {column} is taken to be the resource's, and not the webhook's"));
        }
        return;
    }
    let gap = format!(
        "Rows of {} have a failure in {column}, which is not counted. If that is the webhook's outcome, say what \
         means done with --done-when {column}=VALUE.",
        chunk.file
    );
    if !chunk.found.gaps.contains(&gap) {
        chunk.found.gaps.push(gap);
    }
}

fn is_yes(cell: Value) -> bool {
    is_in("1 t true y yes", &field::normal(cell.bytes())) || crate::capture::stamp::shows(cell.bytes())
}

fn shown(cell: Value) -> String {
    String::from_utf8_lossy(cell.bytes()).chars().take(30).collect()
}

fn not_understood(cell: Value) -> String {
    let (column, word) = (cell.name(), shown(cell));
    format!("it is not known whether {word:?} in {column} means done; say what does with --done-when {column}=VALUE")
}

/// The outcome by `--done-when`, if the row has such a column. A word that is neither given there nor known counts as
/// pending, or as failed if the row has an error.
fn by_rules(row: Value, cells: &Cells, chunk: &mut ParsedChunk) -> Option<WorkStatus> {
    let mut other = None;
    for DoneWhen { column, value, found, .. } in &chunk.options.done_when {
        let Some(cell) = field::column(row, column) else { continue };
        found.store(true, Ordering::Relaxed);
        let text = if cell.kind() == Kind::Null { &[][..] } else { cell.bytes().trim_ascii() };
        if (value == "*" && is_filled(cell)) || text.eq_ignore_ascii_case(value.as_bytes()) {
            return Some(WorkStatus::Done);
        }
        other = Some(cell);
    }
    let cell = other?;
    let known = of_word(&field::normal(cell.bytes()));
    if known.is_none() && (is_filled(cell) || cells.zero.is_some()) && chunk.found.notices.len() < MAX_NOTICES {
        chunk.notice(&format!("rows with {:?} in {} count as not done", shown(cell), cell.name()));
    }
    Some(known.unwrap_or(cells.not_done()))
}
