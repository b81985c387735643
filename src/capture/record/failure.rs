//! What a program's own words say has gone wrong.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::Regex;

use crate::capture::pattern::compile;
use crate::delivery::Text;
use crate::text;

/// How much of an error is searched for ids, and how many are kept.
const SEARCHED: usize = 4_096;
const MAX_IDS: usize = 8;

/// What an error is about, where it names no event that a provider knows by its form.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subject {
    /// UUIDs, and ids such as `pi_…`. A request's headers or payload may hold one.
    pub ids: Vec<Text>,
    pub is_a_webhook: bool,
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

/// Whether the words say, at any level, that the program's work failed. "Payment failed" and "the card could not be
/// charged" only tell what an event is.
pub fn tells_of_failed_work(words: &[u8]) -> bool {
    static FAILED: LazyLock<Regex> = LazyLock::new(|| {
        compile(concat!(
            r"(?i)(?:^|\s)(?:(?:handler|handling|processing|webhook|worker)[ _](?:failed|failure|error)\b",
            r"|(?:failed|unable)[ _]to[ _]|could ?n[o']t (?:[^b]|b[^e])|(?:error|failed) (?:handling|processing|while)\b)"
        ))
    });
    FAILED.is_match(opening_words(words))
}

/// The subject of an `entry` whose own `words` tell of an error. `None` if nothing in it points to a request.
pub fn subject(words: &[u8], entry: &[u8]) -> Option<Box<Subject>> {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        compile(r"\b(?:[a-z]{2,5}_[0-9A-Z][0-9A-Za-z]{11,}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})\b")
    });
    static WEBHOOK: LazyLock<Regex> = LazyLock::new(|| compile(r"(?i)(?:^|\s)webhook(?:\s|:|$)"));
    let ids = ID.find_iter(&entry[..entry.len().min(SEARCHED)]).map(|id| Text::from_utf8_lossy(id.as_bytes()));
    // A request that is refused for its signature has usually logged nothing else.
    let is_a_webhook = WEBHOOK.is_match(opening_words(words)) && !text::contains(words, "ignature");
    let subject = Subject { ids: ids.unique().take(MAX_IDS).collect(), is_a_webhook };
    if subject == Subject::default() { None } else { Some(subject.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_about_a_failure_is_no_failed_work() {
        for words in [
            "Received invoice.payment_failed",
            "Payment failed for evt_1",
            "evt_1: it could not be charged",
            "Processed evt_1 with 0 errors",
        ] {
            assert!(!tells_of_failed_work(words.as_bytes()), "{words}");
        }
        for words in ["❌ Webhook handler failed for evt_1", "Could not process evt_1", "failed to fulfil evt_1"] {
            assert!(tells_of_failed_work(words.as_bytes()), "{words}");
        }
    }

    #[test]
    fn a_path_or_a_refusal_is_no_subject() {
        let of = |words: &str| subject(words.as_bytes(), words.as_bytes());
        assert_eq!(of("ERROR Exception on /webhook [POST]"), None);
        assert_eq!(of("Webhook Error: No signatures found"), None);
        assert!(of("ERROR Error handling webhook").unwrap().is_a_webhook);
        assert_eq!(of("Error: no pi_3QTUafszVBU28ee5 in node_modules").unwrap().ids, ["pi_3QTUafszVBU28ee5"]);
    }
}
