//! A provider that retries sent a change again, after an error or a late answer.

use itertools::Itertools;

use super::shared::{both, cite, grouped, route};
use crate::forensics::relation::answer_in_words;
use crate::forensics::{Case, Confidence, Finding, FindingKind, Relation};
use crate::text::{count, list};
use crate::time;

pub fn detect(case: &Case) -> Vec<Finding> {
    let retries = case.repeats().filter_map(|(earlier, later, relation)| match relation {
        Relation::Retry(_, confidence) => Some(((earlier, later), confidence)),
        _ => None,
    });
    let finding = |((_, confidence), retries): (_, Vec<_>)| {
        let pairs = retries.into_iter().map(|(pair, _)| pair).collect_vec();
        let (earlier, later): super::shared::Pair = pairs[0];
        let (provider, repeats) = (later.provider, count(pairs.len(), "time"));
        let finding = Finding::new(FindingKind::Retry, confidence, both(&pairs));
        if confidence == Confidence::Unknown {
            return finding
                .says(format!("A change reached {} again {repeats}, first {}.", later.receiver, cite(pairs[0])))
                .says(format!(
                    "The evidence cannot tell whether {} retried or someone sent it again.",
                    provider.title()
                ))
                .names_affected(later)
                .next("add a log that has the receiver's answers and their times, such as the proxy's access log.");
        }
        let slow = pairs.iter().filter(|(earlier, _)| provider.sending.too_slow(&earlier.answer)).count();
        let reasons = pairs.iter().filter_map(|(_, later)| later.retry_reason.as_deref()).unique().collect_vec();
        let slow = slow + reasons.iter().filter(|reason| reason.contains("timeout")).count();
        let timeout = if slow > 0 { provider.sending.timeout() } else { None };
        finding
            .says(format!("{} sent a change to {} again {repeats}, first {}.", provider.title(), later.receiver, cite(pairs[0])))
            .says(format!("Delivery {} {}. The receiver may have done the work both times.", earlier.n, answer_in_words(earlier)))
            .says_if(!reasons.is_empty(), format!("As its reason, {} gives {}.", provider.title(), list(&reasons)))
            .says_any(timeout.map(|timeout| format!("{} stops waiting after about {}; its own delivery log shows whether it did.", provider.title(), time::spoken(timeout))))
            .names_affected(later)
            .next(match slow {
                0 => "fix the error, and make the receiver record each event before it acts. To see which key is safe:",
                _ => "answer first and do the work afterwards, and record each event before acting. To see which key is safe:",
            })
            .run(case.command("keys"))
    };
    grouped(retries, |((_, later), confidence)| (route(later), *confidence)).map(finding).collect()
}
