//! Recognises what an application logs about itself.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::mapper::unprefixed;
use crate::capture::field::{self, Field};
use crate::capture::pattern::compile;
use crate::document::{Document, Kind, Value};

const TEXT: [&str; 9] = ["msg", "message", "@message", "log", "@m", "@mt", "textPayload", "Message", "MESSAGE"];
const LEVEL: [&str; 9] =
    ["level", "severity", "lvl", "levelname", "level_name", "log.level", "@l", "LogLevel", "Level"];
const STAMP: [&str; 9] = ["time", "ts", "timestamp", "@timestamp", "@t", "asctime", "pid", "logger", "stream"];

const HAS_LEVEL_PATTERN: &str = r#""(?:level|severity|levelname|log\.level)":"#;
static HAS_LEVEL: LazyLock<Regex> = LazyLock::new(|| compile(HAS_LEVEL_PATTERN));

fn has_any(value: Value, names: &[&str]) -> bool {
    names.iter().any(|name| value.get(name).is_some_and(|found| found.scalar().is_some()))
}

pub fn level(line: Value<'_>) -> Option<&[u8]> {
    LEVEL.iter().find_map(|name| line.get(name)?.scalar())
}

/// Whether a line has the level of an error, or is a warning with an exception. The numbers are pino's, bunyan's and
/// Monolog's.
pub fn is_error(line: Value) -> bool {
    const ERROR: [&str; 12] =
        ["error", "err", "fatal", "critical", "alert", "emergency", "panic", "severe", "50", "60", "400", "500"];
    const WARNING: [&str; 4] = ["warn", "warning", "40", "300"];
    let Some(level) = level(line) else { return false };
    let is_among = |names: &[&str]| names.iter().any(|name| level.eq_ignore_ascii_case(name.as_bytes()));
    is_among(&ERROR) || (is_among(&WARNING) && exception(line).is_some())
}

fn exception(line: Value<'_>) -> Option<Value<'_>> {
    const NAMES: [&str; 7] = ["err", "error", "error.message", "exception", "exc_info", "@x", "stack_trace"];
    let found = NAMES.iter().find_map(|name| line.get(name)).or_else(|| line.get("context")?.get("exception"));
    found.filter(|found| matches!(found.kind(), Kind::Object | Kind::Array | Kind::String) && !found.bytes().is_empty())
}

/// Whether it has a message or a level. Where no payload is expected, that is enough to make it a log line.
pub fn may_be_log_line(value: Value) -> bool {
    value.get("message").is_some() || has_any(value, &TEXT) || has_any(value, &LEVEL)
}

/// Whether it is surely a log line. A payload may have a `message` or a `level` too, so it takes two of a message, a
/// level and a stamp, or else a `msg`, or a message or level as the only member.
pub fn is_log_line(value: Value) -> bool {
    let signs = [&TEXT[..], &LEVEL, &STAMP].into_iter().filter(|names| has_any(value, names)).count();
    signs > 1 || has_any(value, &["msg"]) || (may_be_log_line(value) && value.children().count() == 1)
}

/// What the program said, in words.
pub fn message(line: Value<'_>) -> Option<&[u8]> {
    TEXT.iter().find_map(|name| line.get(name)?.scalar())
}

/// The words of the exception that an error's line carries beside its message.
pub fn error_text(line: Value<'_>) -> Option<&[u8]> {
    if !is_error(line) {
        return None;
    }
    let error = exception(line)?;
    error.scalar().or_else(|| message(error))
}

/// Serilog's `@t`. Names are compared without punctuation, and `t` is too short to list as a name for a time.
pub fn serilog_time(line: Value<'_>) -> Option<&[u8]> {
    line.get("@t")?.scalar()
}

/// Whether a log line has no member that could be part of a request. Most have none.
pub fn is_only_words(line: Value) -> bool {
    let is_neutral =
        |(field, _): &(Field, u8)| matches!(field, Field::Time | Field::Host | Field::Error | Field::DurationMs);
    line.children().all(|member| {
        let is_value = member.is_container() || member.bytes().starts_with(b"{");
        let is_header = member.key().contains(&b'-') || member.key().starts_with(b"http_");
        !is_value && !is_header && field::meanings(&field::normal(unprefixed(member.key()))).iter().all(is_neutral)
    })
}

/// Like [`is_only_words`], but without parsing the line: it has a level below that of a warning, and no nested value,
/// address, answer, header, body or word of failure. It may still name an event.
pub fn is_surely_only_words(line: &[u8]) -> bool {
    // This runs on every line, and threads that share an expression wait for each other.
    thread_local! {
        static HAS_LOW_LEVEL: Regex =
            compile(&format!(r#"{HAS_LEVEL_PATTERN} ?"?(?:[1-3]\d|(?i:trace|debug|verbose|http|info|notice))"#));
        static OF_REQUESTS: Regex = compile(concat!(
            r"ody|ODY|ayload|AYLOAD|eader|EADER|hdrs|ignature|tatus|ontent|Completed|\] Sent|esponse:? ",
            r#"|ailed|ould ?n|nable|rray|map\[|"[xX]-|"http_"#
        ));
    }
    let [b'{', inner @ .., b'}'] = line else { return false };
    // These three bytes are searched for apart, since they would make the expression many times slower.
    memchr::memchr3(b'{', b'/', b'\\', inner).is_none()
        && HAS_LOW_LEVEL.with(|level| level.is_match(inner))
        && !OF_REQUESTS.with(|signs| signs.is_match(inner))
}

/// Whether a server says in this line that it has started.
pub fn is_banner(line: &[u8]) -> bool {
    static BANNER: LazyLock<Regex> = LazyLock::new(|| {
        let port = r"(?:port |(?:[a-z\] *]|\.\d+):)\d{2,5}(?:[^:\d]|$)";
        compile(&format!(r"(?i)\b(?:listening|running|serving|started|starting|ready)\b.* (?:on|at)\b.*{port}"))
    });
    BANNER.is_match(line)
}

/// Whether this JSON, which may be any part of a document, has a member such as loggers give each line.
pub fn names_a_level(json: &[u8]) -> bool {
    HAS_LEVEL.is_match(json)
}

/// Whether a logger wrote any of these lines of JSON. Only those that name a level are parsed.
pub fn is_among(lines: &[u8]) -> bool {
    HAS_LEVEL.is_match(lines)
        && lines.split(|byte| *byte == b'\n').any(|line| HAS_LEVEL.is_match(line) && is_chatter(line))
}

pub fn is_chatter(text: &[u8]) -> bool {
    Document::json(text).is_ok_and(|document| is_log_line(document.root()))
}
