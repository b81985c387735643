//! Which listed webhooks of one receiver are worth comparing. Comparing every two would take quadratic time.
//!
//! Twins are joined into sets, so an entry need not be compared with every other. One of each sort is enough, where
//! entries of a sort have the same source, topic, scope, filter, status and list.

use foldhash::HashMap;
use itertools::Itertools;

use crate::capture::Registration;
use crate::delivery::Text;
use crate::identity::{covers, plain_topic};
use crate::receiver::with_owners;

/// How many sorts of entry are kept for one source and topic.
const SORTS: usize = 32;

/// One source's entries, as indexes, under each of their topics.
#[derive(Default)]
struct TopicIndex {
    exact: HashMap<Text, Vec<usize>>,
    /// Those with a `*`.
    patterns: Vec<Text>,
    /// Each topic under its first word: `issues.opened` under `issues`, which covers it.
    by_head: HashMap<Text, Vec<Text>>,
}

impl TopicIndex {
    fn add(&mut self, topic: Text, at: usize, is_alike: impl Fn(usize) -> bool) {
        if !self.exact.contains_key(&topic) {
            if topic.contains('*') {
                self.patterns.push(topic.clone());
            }
            self.by_head.entry(head(&topic).into()).or_default().push(topic.clone());
        }
        let kept = self.exact.entry(topic).or_default();
        if kept.len() < SORTS && !kept.iter().any(|other| is_alike(*other)) {
            kept.push(at);
        }
    }

    /// The entries that have a topic that may overlap this one.
    fn near(&self, topic: &str) -> Vec<usize> {
        let mut topics = vec![topic, head(topic)];
        topics.extend(self.patterns.iter().map(Text::as_str).filter(|pattern| covers(pattern, topic)));
        if topic.contains('*') {
            topics.extend(self.exact.keys().map(Text::as_str).filter(|other| covers(topic, other)));
        } else {
            topics.extend(self.by_head.get(topic).into_iter().flatten().map(Text::as_str));
        }
        topics.into_iter().filter_map(|topic| self.exact.get(topic)).flatten().copied().collect()
    }
}

fn head(topic: &str) -> &str {
    topic.split('.').next().unwrap_or_default()
}

/// Enough pairs to connect all the entries that have a source and a topic in common. The caller checks each, since some
/// pairs have neither.
pub(super) fn candidates<'a>(
    entries: &[&'a Registration],
    is_selected: impl Fn(&Registration) -> bool,
) -> Vec<[&'a Registration; 2]> {
    let selected = entries.iter().map(|entry| is_selected(entry)).collect_vec();
    let sort = |at: usize| {
        let entry = entries[at];
        (selected[at], &entry.scope, &entry.narrowing, entry.active, entry.list)
    };
    let mut sources = HashMap::<Option<&str>, TopicIndex>::default();
    for (at, entry) in entries.iter().enumerate().sorted_by_key(|(at, _)| !selected[*at]) {
        let topics = sources.entry(entry.shop()).or_default();
        for topic in &entry.topics {
            topics.add(plain_topic(topic), at, |other| sort(other) == sort(at));
        }
    }
    let mut pairs = Vec::new();
    for (at, entry) in entries.iter().enumerate() {
        // One with no source may be anyone's.
        let owners = entry.shop().into_iter().flat_map(with_owners);
        for topics in owners.map(Some).chain([None]).filter_map(|source| sources.get(&source)) {
            for topic in &entry.topics {
                let topic = plain_topic(topic);
                pairs.extend(
                    topics
                        .near(&topic)
                        .into_iter()
                        .filter(|other| *other != at)
                        .map(|other| [at.min(other), at.max(other)]),
                );
            }
        }
    }
    pairs.into_iter().sorted_unstable().dedup().map(|pair| pair.map(|at| entries[at])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forensics::routes::shared_topics;

    fn entry(id: usize, source: Option<&str>, topic: &str) -> Registration {
        Registration {
            provider: "github".into(),
            id: id.to_string().into(),
            name: None,
            url: "https://ci.example/in".to_owned(),
            topics: vec![topic.into()],
            active: Some(true),
            off: None,
            source: source.map(Text::from),
            scope: Text::default(),
            narrowing: None,
            failures: None,
            known_at: None,
            list: Default::default(),
            place: Default::default(),
        }
    }

    #[test]
    fn any_two_that_overlap_are_compared() {
        let topics = ["*", "issues", "issues.*", "issues.opened", "push", "orders/create", "ORDERS_CREATE"];
        let sources = [None, Some("acme"), Some("acme/site")];
        for [(first, mine), (second, theirs)] in
            itertools::iproduct!(sources, topics).collect_vec().into_iter().array_combinations()
        {
            let (a, b) = (entry(1, first, mine), entry(2, second, theirs));
            let is_compared = !candidates(&[&a, &b], |_| true).is_empty();
            assert_eq!(
                is_compared,
                !shared_topics(&a.topics, &b.topics).is_empty(),
                "{first:?} {mine}, {second:?} {theirs}"
            );
        }
    }

    #[test]
    fn many_alike_take_one_comparison_each() {
        let entries = (0..500).map(|id| entry(id, None, "push")).collect_vec();
        assert_eq!(candidates(&entries.iter().collect_vec(), |_| true).len(), 499);
    }
}
