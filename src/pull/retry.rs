//! Whether an answer means "ask again", and when.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use reqwest::header::HeaderMap;

use crate::text;
use crate::time::{MINUTE, SECOND};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RetryCause {
    Throttled,
    Failed,
}

impl RetryCause {
    pub fn of(status: u16, headers: &HeaderMap, body: &[u8]) -> Option<RetryCause> {
        // GitHub throttles with a 403, which otherwise means a missing permission.
        let is_limit = || asked_wait(headers).is_some() || text::contains(body, "rate limit");
        match (status, header(headers, "stripe-should-retry")) {
            (..400, _) => None,
            (429, _) => Some(RetryCause::Throttled),
            (403, _) if is_limit() => Some(RetryCause::Throttled),
            (_, Some("false")) => None,
            (_, Some("true")) | (408 | 409 | 500 | 502.., _) => Some(RetryCause::Failed),
            _ => None,
        }
    }

    pub fn most_tries(self) -> u32 {
        match self {
            RetryCause::Throttled => 20,
            RetryCause::Failed => 6,
        }
    }
}

pub fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

/// The time by the server's own clock, against which its dates are measured.
pub fn server_time(headers: &HeaderMap) -> SystemTime {
    header(headers, "date").and_then(|date| httpdate::parse_http_date(date).ok()).unwrap_or_else(SystemTime::now)
}

fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let until = |time: SystemTime| time.duration_since(server_time(headers)).unwrap_or_default();
    if let Some(wait) = header(headers, "retry-after") {
        // Shopify writes `2.0`.
        let seconds = wait.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        return seconds.or_else(|| httpdate::parse_http_date(wait).ok().map(until));
    }
    if header(headers, "x-ratelimit-remaining") != Some("0") {
        return None;
    }
    let reset = Duration::from_secs(header(headers, "x-ratelimit-reset")?.parse().ok()?);
    Some(until(UNIX_EPOCH.checked_add(reset)?) + SECOND)
}

/// How long to wait after an answer that was the `tries`th to go wrong.
pub fn wait_after(status: u16, headers: &HeaderMap, tries: u32) -> Duration {
    asked_wait(headers).unwrap_or(if status == 403 { MINUTE } else { back_off(tries) })
}

pub fn back_off(tries: u32) -> Duration {
    Duration::from_millis(125 << tries.min(8))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&'static str, &'static str)]) -> HeaderMap {
        let date = [("date", "Sun, 06 Nov 1994 08:49:30 GMT")];
        pairs.iter().chain(&date).map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn each_way_of_asking_for_a_wait_is_heeded() {
        let wait = |status, pairs: &[_]| wait_after(status, &headers(pairs), 1).as_millis();
        assert_eq!(wait(429, &[("retry-after", "2.5")]), 2_500);
        assert_eq!(wait(429, &[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")]), 7_000);
        assert_eq!(wait(403, &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "784111800")]), 31_000);
        assert_eq!(wait(403, &[("x-ratelimit-remaining", "9"), ("x-ratelimit-reset", "784111800")]), 60_000);
        assert_eq!(wait(429, &[("retry-after", "-1")]), 250);
    }

    #[test]
    fn a_missing_permission_is_not_a_rate_limit() {
        let trouble = |status, pairs: &[_], body: &str| RetryCause::of(status, &headers(pairs), body.as_bytes());
        assert_eq!(trouble(403, &[("x-ratelimit-remaining", "9")], "Resource not accessible"), None);
        assert_eq!(trouble(403, &[], "You have exceeded a secondary rate limit"), Some(RetryCause::Throttled));
        assert_eq!(trouble(500, &[("stripe-should-retry", "false")], ""), None);
        assert_eq!(trouble(400, &[("stripe-should-retry", "true")], ""), Some(RetryCause::Failed));
    }
}
