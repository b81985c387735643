//! What the words before a value say of it.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::capture::pattern::compile;
use crate::capture::record::part::Tag;
use crate::delivery::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueLabel {
    Headers,
    Body,
    /// An answer, or something that the application itself sent.
    Outgoing,
}

const HEADERS: &str = r"(?i)headers?";
const BODY: &str = r"(?i)(?:body|payload|parameters|params|post data)(?: received| \([^()]{0,30}\))?";

/// The label that `words` end in.
pub fn of(words: &[u8]) -> Option<ValueLabel> {
    static LABELS: LazyLock<[(Regex, ValueLabel); 3]> = LazyLock::new(|| {
        let outgoing = r"(?i)\b(?:response|reply|sending|sent|outgoing|forwarding)(?:[ _][a-z]+){0,2}";
        [(outgoing, ValueLabel::Outgoing), (HEADERS, ValueLabel::Headers), (BODY, ValueLabel::Body)]
            .map(|(words, label)| (compile(&format!(r"{words}(?:\W*|: \[?[A-Za-z:<#( ]{{0,40}}\]? ?)$")), label))
    });
    let near = &words[words.len().saturating_sub(80)..];
    LABELS.iter().find(|(words, _)| words.is_match(near)).map(|(_, label)| *label)
}

/// Where the text after `Body:` starts.
pub fn body_start(line: &[u8]) -> Option<usize> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| compile(r"(?:ody|ODY|ayload|AYLOAD): ?"));
    LABEL.find(line).map(|found| found.end())
}

/// The label, if the line is one whose value is still to come, such as `Headers:`.
pub fn alone(line: &[u8]) -> Option<ValueLabel> {
    let end = line.iter().rposition(u8::is_ascii_alphabetic)?;
    let ending = line.get(end.checked_sub(2)?..=end)?.to_ascii_lowercase();
    if !matches!(&ending[..], b"ers" | b"ody" | b"oad" | b"nse") {
        return None;
    }
    let is_title = line.len() < 40 || line.ends_with(b":");
    if is_title { of(line) } else { None }
}

/// The id of a request or a thread in a logger's prefix.
pub fn tag(prefix: &[u8]) -> Option<Tag> {
    static REQUEST: LazyLock<Regex> = LazyLock::new(|| compile(r"(?:\[|\t|request_id=)([0-9A-Za-z_-]{20,40})[\]\t ]"));
    static WORKER: LazyLock<Regex> =
        LazyLock::new(|| compile(r"[ \]]\[ *([A-Za-z][\w-]*\d[\w-]*)\]|^\[([A-Za-z][\w-]*\d)\]"));
    static PROCESS: LazyLock<Regex> = LazyLock::new(|| compile(r" #(\d+)\]"));
    let find = |regex: &Regex| {
        let groups = regex.captures(&prefix[..prefix.len().min(200)])?;
        Some(Text::from_utf8_lossy(groups.iter().skip(1).flatten().next()?.as_bytes()))
    };
    let request = find(&REQUEST).filter(|id| id.bytes().filter(u8::is_ascii_digit).count() > 2 && !id.contains("exec"));
    let request = request.filter(|id| !id.starts_with("evt_"));
    request.map(Tag::Request).or_else(|| find(&WORKER).or_else(|| find(&PROCESS)).map(Tag::Worker))
}

/// The name and value of a line that is a header. Within a block any name will do.
pub fn header(line: &[u8], in_block: bool) -> Option<(&str, &str)> {
    let line = line.trim_ascii_start();
    let line = line.strip_prefix(b"> ").unwrap_or(line);
    let length = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte)).count();
    let (name, value) = match line.split_at(length) {
        ([], _) | ([b'0'..=b'9' | b'-', ..], _) => return None,
        (name, [b':', value @ ..] | [b'\t', value @ ..]) => (str::from_utf8(name).ok()?, str::from_utf8(value).ok()?),
        _ => return None,
    };
    let is = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    let fits = name.contains('-')
        || is(&["host", "accept", "connection", "authorization"])
        || (in_block && !is(&["body", "payload", "headers", "method", "url", "path", "status", "response", "info"]));
    if fits && (name.contains('-') || !value.trim_ascii_start().starts_with('{')) { Some((name, value)) } else { None }
}

/// A header that has a log line to itself, and where in the line it starts.
pub fn header_after_prefix(line: &[u8]) -> Option<(usize, (&str, &str))> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        compile(r"(?:[\]:|-]|INFO|DEBUG) +((?i:x-[\w-]+|\w+-signature|user-agent|content-type|content-length)): ")
    });
    if line.starts_with(b"{") || !NAME.is_match(line) {
        return None;
    }
    let start = NAME.captures(line)?.get(1)?.start();
    if line[..start].iter().any(|byte| b"{\"".contains(byte)) || body_start(&line[..start]).is_some() {
        return None;
    }
    Some((start, header(&line[start..], false)?))
}
