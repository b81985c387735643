//! What an answer, or the lack of one, says about whether the work was done.

use std::time::{Duration, SystemTime};

use crate::decision::{FactKind, Outcome};
use crate::delivery::{Failure, Text};

#[derive(Clone, Debug)]
pub struct AttemptResult {
    /// `None` where the system of record refused the change, and nothing was sent.
    pub outcome: Option<Outcome>,
    /// For the history, such as `HTTP 422: unknown SKU`. It never quotes a URL, a secret or a customer's data.
    pub detail: String,
    /// What the target said of a failure, scrubbed. `detail` ends with it.
    pub words: Option<String>,
    pub status: Option<u16>,
    /// Why a request got no answer.
    pub failure: Option<Failure>,
    pub external_id: Option<Text>,
    pub retry_after: Option<Duration>,
}

impl AttemptResult {
    pub fn new(outcome: Outcome, detail: impl Into<String>) -> AttemptResult {
        AttemptResult {
            outcome: Some(outcome),
            detail: detail.into(),
            words: None,
            status: None,
            failure: None,
            external_id: None,
            retry_after: None,
        }
    }

    pub fn saying(mut self, words: Option<String>) -> AttemptResult {
        if let Some(words) = &words {
            self.detail = format!("{}: {words}", self.detail);
        }
        AttemptResult { words, ..self }
    }

    pub fn applied_locally() -> AttemptResult {
        AttemptResult::new(Outcome::Accepted, "applied to the ledger")
    }

    /// The fact that records it.
    pub fn fact_kind(&self) -> FactKind {
        self.outcome.map_or(FactKind::Declined, |outcome| FactKind::Result(outcome, self.external_id.clone()))
    }
}

/// The codes are EX_DATAERR and EX_TEMPFAIL of sysexits.h.
pub fn of_exit(code: Option<i32>) -> Outcome {
    match code {
        Some(0) => Outcome::Succeeded,
        Some(65) => Outcome::Terminal,
        Some(75) => Outcome::Retryable,
        _ => Outcome::Uncertain,
    }
}

/// Seconds, or a date measured against the answer's own `Date`, since the two clocks may differ.
pub fn retry_after(value: &str, date: Option<&str>, now: SystemTime) -> Option<Duration> {
    if let Ok(seconds) = value.trim().parse::<u32>() {
        return Some(Duration::from_secs(seconds.into()));
    }
    let now = date.and_then(|date| httpdate::parse_http_date(date).ok()).unwrap_or(now);
    Some(httpdate::parse_http_date(value.trim()).ok()?.duration_since(now).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_takes_seconds_and_all_three_date_forms() {
        let date = Some("Sun, 06 Nov 1994 08:49:30 GMT");
        let wait = |value| retry_after(value, date, SystemTime::UNIX_EPOCH).map(|wait| wait.as_secs());
        for value in
            ["7", "Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994"]
        {
            assert_eq!(wait(value), Some(7), "{value}");
        }
        assert_eq!(wait("Sun, 06 Nov 1994 08:00:00 GMT"), Some(0));
        assert_eq!([wait("soon"), wait("-1"), wait("99999999999999999999")], [None; 3]);
    }
}
