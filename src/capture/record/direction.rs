//! Tells the receiver's answer to a delivery from the answer that it got to a call of its own.
//! Taking another service's 200 for the receiver's would drop a change, so a status in doubt is not used.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::capture::pattern::compile;

/// Verbs of a call to something else. They also occur in the names of loggers and services.
const OF_A_CALL: &str = "call calls called calling send sending sent forward forwarded relay relayed relaying \
    notify notified notifying post posted posting fetch fetched fetching publish published publishing push pushed \
    sync synced syncing api client external remote";
const OF_AN_ANSWER: &str = "response reply ack acknowledgement";
/// What a handler says when it is done, without naming anything else that could have answered.
const OF_A_HANDLER: &str = "trace debug info notice warn warning error err fatal inf wrn dbg t z utc am pm ms \
    a an the of to for in with and was is has been not already event events delivery request http status code id \
    process processed processing handle handled handler handling done finished complete completed end ok success \
    successful successfully succeeded fail failed failure received accepted rejected ignored skipped duplicate \
    invalid signature acknowledged answered responded responding respond returned returning served result \
    replied acked returns after took it as got root";
const OF_A_REPORT: &str = "responded returned returns answered replied";

/// How clearly a statement that names a hook must speak of its answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// The statement does not say that something else answered.
    Likely,
    /// Past the logger's prefix, the statement names nothing else at all.
    Plain,
}

/// The words of a statement, less the addresses, topics and names of loggers and pairs in it.
fn words(statement: &[u8]) -> Vec<Vec<u8>> {
    let tokens = statement.split(u8::is_ascii_whitespace).take(60);
    let tokens = tokens.filter_map(|token| token.rsplit(|byte| *byte == b'=').next());
    let is_prose = |token: &&[u8]| !token.strip_suffix(b".").unwrap_or(token).iter().any(|b| b"./".contains(b));
    let words = tokens.filter(is_prose).flat_map(|token| token.split(|b| !b.is_ascii_alphanumeric()));
    words
        .filter(|word| matches!(word, [_, ..]) && !word.iter().any(u8::is_ascii_digit))
        .map(<[u8]>::to_ascii_lowercase)
        .collect()
}

fn is_in(list: &str, word: &[u8]) -> bool {
    list.split_ascii_whitespace().any(|known| known.as_bytes() == word)
}

/// Whether the words are those of an HTTP client. They outrank what looks like a server's request line.
pub fn names_a_client(statement: &[u8]) -> bool {
    static CLIENT: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r"(?i)out(?:going|bound)|(?:up|down)stream|forwarding|urllib3|httpx|axios|guzzle|faraday|okhttp|feign|http[ ._]?client|resttemplate|request failed with status code|https?://[\w.-]+:\d+ $",
        )
    });
    CLIENT.is_match(&statement[..statement.len().min(400)])
}

pub fn tells_of_a_call(statement: &[u8]) -> bool {
    let words = words(statement);
    // In "Response sent", "sent" is about the receiver's own answer, and is no call.
    let is_answering = words.iter().any(|word| is_in(OF_AN_ANSWER, word));
    let is_call = |word: &Vec<u8>| is_in(OF_A_CALL, word) && !(is_answering && word.starts_with(b"sen"));
    names_a_client(statement) || words.iter().any(is_call)
}

/// Whether a status beside nothing but an event's id can only be the answer to its delivery.
pub fn tells_of_an_answer(statement: &[u8], provider: &str, wanted: Wanted) -> bool {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| compile(r#"[ ="]/\w|://|\w\.(?:com|net|org|io|internal|local)(?:[ :/]|$)"#));
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| compile(r"^.*[\]:|-] "));
    let is_hook = |word: &[u8]| word.ends_with(b"hook") || word.starts_with(b"webhook");
    let is_own =
        |word: &[u8]| is_in(OF_A_HANDLER, word) || is_in(OF_AN_ANSWER, word) || word == b"sent" || is_hook(word);
    let is_neutral = |word: &Vec<u8>| is_own(word) || word == provider.as_bytes();
    let all = words(statement);
    let names_a_hook = all.iter().any(|word| is_hook(word));
    if tells_of_a_call(statement) || all.windows(2).any(|pair| !is_own(&pair[0]) && is_in(OF_A_REPORT, &pair[1])) {
        return false;
    }
    if wanted == Wanted::Likely {
        return names_a_hook || all.iter().all(is_neutral);
    }
    let hook = memchr::memmem::find(&statement.to_ascii_lowercase(), b"hook").unwrap_or(0);
    let start = PREFIX.find(&statement[..hook]).map_or(0, |prefix| prefix.end());
    !ADDRESS.is_match(&statement[start..]) && words(&statement[start..]).iter().all(is_neutral)
}
