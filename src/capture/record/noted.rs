//! The status that a program logs beside an event's id, and whether it is the answer to that event's delivery.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::{Captures, Regex};

use super::direction::{self, Wanted};
use super::numbers;
use super::part::Part;
use crate::capture::pattern::compile;
use crate::capture::senders::{Mention, Senders};
use crate::delivery::Answer;
use crate::text;

const REASONS: &str = "OK|Accepted|No Content|Bad Request|Unauthorized|Forbidden|Not Found|Unprocessable Entity|\
    Too Many Requests|Internal Server Error|Bad Gateway|Service Unavailable|Gateway Time-?out";

/// How an entry gives the event's id and the status.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Written {
    AsMembers,
    StatusAsMember,
    StatusInWords,
}

/// The event that a program's own words name. An id in a URL or a literal is the sender's text.
pub fn event_in(words: &[u8], senders: &dyn Senders) -> Option<Mention> {
    let words = words.split(|byte| *byte == b'{').next()?;
    let mention = senders.mention(words)?;
    let is_own = |token: &[u8]| text::contains(token, &mention.event) && !token.contains(&b'/');
    if words.split(u8::is_ascii_whitespace).any(is_own) { Some(mention) } else { None }
}

/// The numbers that the words give as statuses, and where each stands.
fn statuses(words: &[u8]) -> impl Iterator<Item = (u16, Range<usize>)> {
    static STATUS: LazyLock<Regex> = LazyLock::new(|| {
        let name =
            r"(?:(?:res|resp|response|http)[._]?)*(?:status(?:[._ ]?code)?|code\b[=:]|response|http(?:/[\d.]+)?)";
        let verb = r"(?:respond|return|answer|repl[iy]|ack|fail|reject)[a-z]*(?: with)?";
        let label = format!(r#"(?:^|[\s,(\["])(?:{name}|{verb}|POST "?/\S*(?: \S+)??)[=: ]*["(]?|(?:[-=]>|→) ?"#);
        compile(&format!(
            r"(?i)(?:{label})\b([1-5]\d\d)\b(?P<unit>[.,]\d| ms\b| events\b)?|\b([1-5]\d\d) (?:{REASONS})\b"
        ))
    });
    STATUS.captures_iter(words).filter(|found| found.name("unit").is_none()).filter_map(|found| {
        let number = found.iter().skip(1).flatten().next()?;
        Some((numbers::status(number.as_bytes())?, number.range()))
    })
}

/// The stretch of a line that holds both an event's id and a status.
pub fn stretch<'l>(line: &'l [u8], senders: &dyn Senders) -> Option<&'l [u8]> {
    let event = event_in(line, senders)?.event;
    let (id, (_, status)) = (memchr::memmem::find(line, event.as_bytes())?, statuses(line).next()?);
    Some(&line[id.min(status.start)..status.end.max(id + event.len())])
}

/// Whether the work may be half done after this status, be it the receiver's answer or that of a service it called.
pub fn is_failure(status: u16) -> bool {
    Answer { status: Some(status), ..Answer::default() }.leaves_doubt()
}

/// Whether the status can only be the answer to the event's delivery.
pub fn is_answer(status: u16, written: Written, event: &Mention, words: &[u8], senders: &dyn Senders) -> bool {
    static HTTP: LazyLock<Regex> = LazyLock::new(|| compile(&format!(r#"\bPOST "?(/[^\s"]*)|\d (?i:{REASONS})\b"#)));
    let words = text::replace(words, event.event.as_bytes(), b"event");
    let names_another = senders.mention(&words).is_some();
    let words = HTTP.replace_all(&words, |found: &Captures| match found.get(1).map(|path| path.as_bytes()) {
        Some(path) if senders.names_a_hook(&String::from_utf8_lossy(path)) => b"webhook".to_vec(),
        Some(path) if path.ends_with(event.provider.as_bytes()) => b"webhook".to_vec(),
        Some(_) => found[0].to_vec(),
        None => b"0".to_vec(),
    });
    // A misread failure only holds a change. Any other misread answer drops or resends one, so it needs plainer words.
    let wanted = if is_failure(status) || written == Written::AsMembers { Wanted::Likely } else { Wanted::Plain };
    matches!(status, 200..=208 | 301..=308 | 400..=451 | 499..=530)
        && !names_another
        && direction::tells_of_an_answer(&words, &event.provider, wanted)
}

/// For a part that shows only an event's id: keeps its status as the answer only if it surely is that. A failure that
/// may be some other call's marks the part as an error instead.
pub fn weigh(part: &mut Part, written: Written, event: &Mention, words: &[u8], senders: &dyn Senders) {
    let found = match part.delivery.answer.status {
        Some(status) => vec![status],
        None => statuses(words).map(|(status, _)| status).unique().collect(),
    };
    // An entry at the level of an error often quotes another call's status, so not every status counts there.
    let suits_level =
        |status| !part.is_error || is_failure(status) || (status >= 300 && written != Written::StatusInWords);
    match found[..] {
        [] => {}
        [status] if suits_level(status) && is_answer(status, written, event, words, senders) => {
            part.delivery.answer.status = Some(status);
        }
        _ => {
            (part.delivery.answer, part.delivery.request.method) = Default::default();
            if found.into_iter().any(is_failure) {
                part.is_error = true;
                part.says_arrived = false;
            }
        }
    }
}
