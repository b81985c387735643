//! The same request came again, and not as a provider's retry.

use itertools::Itertools;

use super::growth::growth;
use super::shared::{both, cite, grouped, route};
use crate::forensics::relation::answer_in_words;
use crate::forensics::{Case, Confidence, Finding, FindingKind, Relation};
use crate::provider::Retries;
use crate::text::count;
use crate::time;

pub fn detect(case: &Case) -> Vec<Finding> {
    let again = case.repeats().filter_map(|(earlier, later, relation)| match relation {
        Relation::Redelivery(_, confidence) => Some(((earlier, later), confidence)),
        _ => None,
    });
    let finding = |((_, confidence), again): (_, Vec<_>)| {
        let pairs = again.into_iter().map(|(pair, _)| pair).collect_vec();
        let (earlier, later): super::shared::Pair = pairs[0];
        let name = later.provider.title();
        let gap = earlier.gap(later).map(|gap| format!(", {} apart", time::spoken(gap))).unwrap_or_default();
        let why = match (confidence, later.provider.sending.retries) {
            _ if earlier.n == later.n => format!("{name} put it in one batch twice."),
            (Confidence::Unknown, _) if later.ambiguous => {
                "Two captures may hold the same request under different clocks; --tz would settle it.".to_owned()
            }
            (Confidence::Unknown, _) => {
                "Without its delivery id, a resend looks like a save that changed nothing.".to_owned()
            }
            (_, Retries::Never) => format!("{name} never retries, so a person, a relay or a queue sent it."),
            _ => format!(
                "Delivery {} {}, so {name} had no cause to retry, unless that answer never reached it.",
                earlier.n,
                answer_in_words(earlier)
            ),
        };
        Finding::new(FindingKind::Redelivery, confidence, both(&pairs))
            .says(format!(
                "{} reached {} again {}, first {}{gap}.",
                if later.element + earlier.element > 0 { "A change of a batch" } else { "A request" },
                later.receiver,
                count(pairs.len(), "time"),
                cite(pairs[0])
            ))
            .says(why)
            .says_any(
                growth(case, &pairs)
                    .map(|grows| format!("{grows} Something adds a sender or a listener, and never removes one.")),
            )
            .names_affected(later)
            .next("find who sent it again, and check whether the work was done twice. To see the two:")
            .run(case.comparison(earlier, later))
    };
    grouped(again, |((_, later), confidence)| (route(later), *confidence)).map(finding).collect()
}
