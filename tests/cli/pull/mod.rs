//! `pull`, against stand-ins on loopback.

mod apis;
mod events;
mod failures;
mod reading;
mod replaying;
mod states;
mod wording;

use crate::support::*;
use apis::{Api, iso};

const ERP: &str = "https://erp.example/hooks";
const CRM: &str = "https://crm.example/hooks";

/// The arguments of a pull of the whole outage into out.jsonl, with the key in `env:KEY`.
fn pull(what: &str, api: &Api) -> String {
    format!("pull {what} --api {} --auth env:KEY --since {} -o out.jsonl", api.url, iso(0))
}

fn with_key(key: &str) -> Sandbox {
    Sandbox::new().with("KEY", key)
}

/// The records of out.jsonl, with their headers and bodies opened.
fn records(sandbox: &Sandbox) -> Vec<Value> {
    let lines = sandbox.read("out.jsonl");
    let lines = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let open = |mut record: Value| {
        for pair in record["headers"].as_array().cloned().unwrap_or_default() {
            record[pair[0].as_str().unwrap()] = pair[1].clone();
        }
        record["json"] = serde_json::from_str(record["body"].as_str().unwrap_or_default()).unwrap_or_default();
        record
    };
    lines.filter(|line| line.get("witness").is_some()).map(open).collect()
}

/// For each record, the values at these JSON pointers, parted by spaces.
fn brief(records: &[Value], pointers: &[&str]) -> Vec<String> {
    let text = |value: Option<&Value>| match value {
        Some(Value::String(text)) => text.replace(ERP, "erp").replace(CRM, "crm"),
        Some(value) => value.to_string(),
        None => "-".to_owned(),
    };
    let line = |record: &Value| itertools::join(pointers.iter().map(|pointer| text(record.pointer(pointer))), " ");
    records.iter().map(line).collect()
}
