//! What the system of record said of each uncertain operation.

use serde_json::{Value, json};

use super::table::Fit;
use super::{Page, Table};
use crate::text::count;
use crate::workspace::settle::{LookupResult, Reconciled};

fn words(Reconciled { operation, finding }: &Reconciled) -> (&'static str, &str) {
    match finding {
        LookupResult::Done(id) => ("done", id.as_deref().unwrap_or_default()),
        LookupResult::Absent => match operation.standing.reason {
            Some(reason) if !operation.standing.queued => ("absent", reason.explain()),
            _ => ("absent", "it is queued"),
        },
        LookupResult::Unknown(why) => ("unknown", why),
    }
}

/// How many are done, absent and unknown.
fn tally(all: &[Reconciled]) -> [usize; 3] {
    ["done", "absent", "unknown"].map(|word| all.iter().filter(|one| words(one).0 == word).count())
}

pub fn json(all: &[Reconciled]) -> Value {
    let one = |one: &Reconciled| {
        let (answer, operation) = (words(one).0, &one.operation);
        json!({
            "key": operation.key.text, "resource": operation.resource, "answer": answer,
            "state": operation.state().to_string(), "external_id": operation.standing.external_id,
        })
    };
    let [done, absent, unknown] = tally(all);
    json!({ "done": done, "absent": absent, "unknown": unknown, "operations": all.iter().map(one).collect::<Value>() })
}

pub fn page(all: &[Reconciled]) -> Page {
    let mut page = Page::default();
    let mut table = Table::new([("", Fit::Whole), ("", Fit::Whole), ("", Fit::Wrap(24))]);
    for one in all {
        let (answer, more) = words(one);
        table.add([answer, &one.operation.key.text, more]);
    }
    page.table(table);
    let [done, absent, unknown] = tally(all);
    let asked = count(all.len(), "uncertain operation");
    page.text(format!("{asked}: {done} done, {absent} absent, {unknown} still uncertain."));
    page
}
