//! What the system of record said of each uncertain operation.

use serde_json::{Value, json};

use super::table::Fit;
use super::{Page, Table};
use crate::ledger::Operation;
use crate::replay::Verdict;
use crate::text::count;

fn words(verdict: &Verdict) -> (&'static str, &str) {
    match verdict {
        Verdict::Done(id) => ("done", id.as_deref().unwrap_or_default()),
        Verdict::Absent => ("absent", "the next replay sends it"),
        Verdict::Unknown(why) => ("unknown", why),
    }
}

/// How many are done, absent and unknown.
fn tally(verdicts: &[Verdict]) -> [usize; 3] {
    ["done", "absent", "unknown"].map(|word| verdicts.iter().filter(|verdict| words(verdict).0 == word).count())
}

pub fn json(operations: &[Operation], verdicts: &[Verdict]) -> Value {
    let one = |(operation, verdict): (&Operation, _)| {
        let (answer, state) = (words(verdict).0, operation.state().to_string());
        json!({ "key": operation.key, "answer": answer, "state": state, "external_id": operation.external_id })
    };
    let ([done, absent, unknown], each) = (tally(verdicts), operations.iter().zip(verdicts).map(one));
    json!({ "done": done, "absent": absent, "unknown": unknown, "operations": each.collect::<Value>() })
}

pub fn page(operations: &[Operation], verdicts: &[Verdict]) -> Page {
    let (mut page, mut table) =
        (Page::default(), Table::new([("", Fit::Whole), ("", Fit::Whole), ("", Fit::Wrap(24))]));
    for (operation, (answer, more)) in operations.iter().zip(verdicts.iter().map(words)) {
        table.add([answer, &operation.key, more]);
    }
    page.table(table);
    let ([done, absent, unknown], asked) = (tally(verdicts), count(operations.len(), "uncertain operation"));
    page.text(format!("{asked}: {done} done, {absent} absent, {unknown} still uncertain."));
    page
}
