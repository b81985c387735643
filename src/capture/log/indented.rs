//! A record as pino-pretty prints it: a line with the message, and an indented `name: value` for each member.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::capture::literal::{self, Wholeness};
use crate::capture::pattern::compile;
use crate::document::Style;

pub enum Indented {
    Record {
        json: Vec<u8>,
        length: usize,
    },
    /// The text ends where the record may go on.
    Unfinished,
}

/// The record that `text` starts with, if it has a request, an answer or a request's id. `line` is its first line.
pub fn read(text: &[u8], line: &[u8], is_last: bool) -> Option<Indented> {
    static HEAD: LazyLock<Regex> =
        LazyLock::new(|| compile(r"^\[[^\]]+\] (TRACE|DEBUG|INFO|WARN|ERROR|FATAL) ?\([^)]*\): ?"));
    static MEMBER: LazyLock<Regex> = LazyLock::new(|| compile(r"^    ([\w.-]+): "));
    let next_line = |from: usize| memchr::memchr(b'\n', &text[from..]).map_or(text.len(), |at| from + at + 1);
    let head = HEAD.captures(line)?;
    let message = &line[head[0].len()..];
    let mut json = [br#"{"level":""#, &head[1], br#"","msg":"#].concat();
    Style::default().string(message, &mut json);
    let (mut at, mut has_request) = (next_line(0), false);
    while let Some(member) = MEMBER.captures(&text[at..]) {
        let (name, start) = (&member[1], at + member[0].len());
        has_request |= matches!(name, b"req" | b"res" | b"reqId");
        at = next_line(start);
        while matches!(text[at..].strip_prefix(b"    "), Some([b' ' | b'}' | b']', ..])) {
            at = next_line(at);
        }
        if at == text.len() && !is_last {
            return Some(Indented::Unfinished);
        }
        json.push(b',');
        Style::default().string(name, &mut json);
        json.push(b':');
        let written = text[start..at].trim_ascii();
        // An error's stack is printed without quotes, so it is no literal.
        if matches!(name, b"err" | b"error") || !matches!(written, [b'{' | b'[' | b'"', ..]) {
            Style::default().string(written, &mut json);
        } else {
            let value = literal::parse(written);
            if value.state != Wholeness::Whole || value.length < written.len() {
                return None;
            }
            json.extend_from_slice(&value.json);
        }
    }
    if at == text.len() && !is_last {
        return Some(Indented::Unfinished);
    }
    json.push(b'}');
    if has_request { Some(Indented::Record { json, length: at }) } else { None }
}
