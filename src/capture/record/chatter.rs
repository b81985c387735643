//! Recognises what an application logs about itself.

use crate::document::{Document, Value};

const TEXT: [&str; 8] = ["msg", "message", "@message", "log", "@m", "@mt", "textPayload", "Message"];
const LEVEL: [&str; 9] =
    ["level", "severity", "lvl", "levelname", "level_name", "log.level", "@l", "LogLevel", "Level"];
const STAMP: [&str; 9] = ["time", "ts", "timestamp", "@timestamp", "@t", "asctime", "pid", "logger", "stream"];

fn has_any(value: Value, names: &[&str]) -> bool {
    names.iter().any(|name| value.get(name).is_some_and(|found| found.scalar().is_some()))
}

/// Enough of a sign where no payload is expected.
pub fn may_be_log_line(value: Value) -> bool {
    value.get("message").is_some() || has_any(value, &TEXT) || has_any(value, &LEVEL)
}

/// A payload may have a `message` or a `level` of its own, so one sign is enough only where it stands alone.
pub fn is_log_line(value: Value) -> bool {
    let signs = [&TEXT[..], &LEVEL, &STAMP].into_iter().filter(|names| has_any(value, names)).count();
    signs > 1 || has_any(value, &["msg"]) || (may_be_log_line(value) && value.children().count() == 1)
}

pub fn is_chatter(text: &[u8]) -> bool {
    Document::json(text).is_ok_and(|document| is_log_line(document.root()))
}
