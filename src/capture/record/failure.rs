//! What a program's own words say has gone wrong.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::capture::pattern::compile;
use crate::delivery::Text;
use crate::text;

/// What an error is about, where it has neither an event's id nor a request's.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// An id such as `pi_…`, which a payload may hold.
    Resource(Text),
    Webhook,
}

/// Only the start of a long entry is the program's own.
pub fn opening_words(words: &[u8]) -> &[u8] {
    &words[..words.len().min(200)]
}

/// Whether the words give the level of an error, or name an exception.
pub fn tells_of_an_error(words: &[u8]) -> bool {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r"\b(?:ERROR|ERR|FATAL|CRITICAL|SEVERE)\b|(?:\[|level=|^)(?:error|fatal|critical)\b|(?:Error|Exception)[: ]",
        )
    });
    // PHP's error_log writes at the level of an error whatever the program has to say.
    ERROR.is_match(opening_words(words)) && !text::contains(opening_words(words), "PHP message")
}

/// Whether the words say, at any level, that the program's work failed. "Payment failed" only tells what an event is.
pub fn tells_of_failed_work(words: &[u8]) -> bool {
    static FAILED: LazyLock<Regex> = LazyLock::new(|| {
        compile(concat!(
            r"(?i)(?:^|\s)(?:(?:handler|handling|processing|webhook|worker)[ _](?:failed|failure|error)\b",
            r"|(?:failed|unable)[ _]to[ _]|could ?n[o']t |(?:error|failed) (?:handling|processing|while)\b)"
        ))
    });
    FAILED.is_match(opening_words(words))
}

pub fn subject(words: &[u8]) -> Option<Subject> {
    static ID: LazyLock<Regex> = LazyLock::new(|| compile(r"\b[a-z]{2,5}_[0-9A-Z][0-9A-Za-z]{11,}\b"));
    static WEBHOOK: LazyLock<Regex> = LazyLock::new(|| compile(r"(?i)(?:^|\s)webhook(?:\s|:)"));
    let words = opening_words(words);
    if let Some(id) = ID.find(words) {
        return Some(Subject::Resource(Text::from_utf8_lossy(id.as_bytes())));
    }
    // A request that is refused for its signature has usually logged nothing else.
    let is_refusal = || text::contains(words, "ignature");
    if WEBHOOK.is_match(words) && !is_refusal() { Some(Subject::Webhook) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_about_a_failure_is_no_failed_work() {
        for words in ["Received invoice.payment_failed", "Payment failed for evt_1", "Processed evt_1 with 0 errors"] {
            assert!(!tells_of_failed_work(words.as_bytes()), "{words}");
        }
        for words in ["❌ Webhook handler failed for evt_1", "Could not process evt_1", "failed to fulfil evt_1"] {
            assert!(tells_of_failed_work(words.as_bytes()), "{words}");
        }
    }

    #[test]
    fn a_path_or_a_refusal_is_no_subject() {
        assert_eq!(subject(b"ERROR Exception on /webhook [POST]"), None);
        assert_eq!(subject(b"Webhook Error: No signatures found"), None);
        assert_eq!(subject(b"Webhook handler failed: Error: down"), Some(Subject::Webhook));
        assert_eq!(subject(b"Error: no pi_3QTUafszVBU28ee5"), Some(Subject::Resource("pi_3QTUafszVBU28ee5".into())));
    }
}
