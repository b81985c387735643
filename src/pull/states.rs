//! For providers that keep no events: on which topics, and to whom, a resource's current state goes.

use itertools::Itertools;
use uuid::Uuid;

use super::Window;
use crate::delivery::Witness;
use crate::receiver::Receiver;
use crate::time::Time;

/// One topic that a receiver takes.
pub struct Subscription {
    pub topic: String,
    /// `None` where no webhook is listed.
    pub url: Option<String>,
    pub webhook: Option<String>,
    /// The only fields of a resource that it gets; empty for all.
    pub fields: Vec<String>,
}

impl Subscription {
    fn unlisted(topic: &str) -> Subscription {
        Subscription { topic: topic.to_owned(), url: None, webhook: None, fields: Vec::new() }
    }

    pub fn receiver(&self) -> Receiver {
        Receiver::revealed(self.url.as_deref().unwrap_or_default())
    }

    /// The same for the same state on the same route, so that a receiver knows it from a second pull.
    pub fn delivery_id(&self, source: &str, body: &str) -> Uuid {
        let name = [source, self.receiver().as_str(), &self.topic, body].join("\n");
        Uuid::new_v5(&Uuid::NAMESPACE_URL, name.as_bytes())
    }
}

/// One subscription for each receiver and topic: the first in `listed`. With `wanted`, those topics and no others.
pub fn choose(listed: Vec<Subscription>, wanted: &[String]) -> Vec<Subscription> {
    let listed = listed.into_iter().filter(|listed| wanted.is_empty() || wanted.contains(&listed.topic));
    let mut chosen = listed.unique_by(|listed| (listed.receiver(), listed.topic.clone())).collect_vec();
    for topic in wanted {
        if !chosen.iter().any(|chosen| chosen.topic == *topic) {
            chosen.push(Subscription::unlisted(topic));
        }
    }
    chosen
}

/// What a resource's state shows of its past.
pub struct InferredHistory {
    pub created: Time,
    pub modified: Time,
    /// The topics that must have fired since the window began, oldest first.
    pub fired: Vec<String>,
    /// The topics that would mislead a receiver that hears of nothing later, as `paid` does of a cancelled order.
    pub undone: Vec<String>,
}

impl InferredHistory {
    /// The subscriptions that this state goes to, and what it is to each.
    pub fn records<'s>(
        &self,
        subscriptions: &'s [Subscription],
        window: Window,
    ) -> impl Iterator<Item = (&'s Subscription, Witness)> {
        // A resource that changed after the window may have changed within it too, unless it was created after it.
        let is_concerned = !window.began_after(self.modified) && !window.ended_before(self.created);
        let fired = if is_concerned { self.fired.iter() } else { [].iter() };
        let due = fired.flat_map(|topic| subscriptions.iter().filter(move |own| own.topic == *topic)).collect_vec();
        let witness = |at: usize| {
            let is_followed = due[at + 1..].iter().any(|later| later.receiver() == due[at].receiver());
            if self.undone.contains(&due[at].topic) {
                Witness::StateOnUndoneTopic
            } else if is_followed {
                Witness::StateOnEarlierTopic
            } else if window.began_after(self.created) {
                Witness::StateOfOlderResource
            } else if window.ended_before(self.modified) {
                Witness::StateAfterOutage
            } else {
                Witness::State
            }
        };
        (0..due.len()).map(|at| (due[at], witness(at))).collect_vec().into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(created: i64, modified: i64, subscribed: &[(&str, &str)]) -> Vec<String> {
        let subscribe = |(topic, url): &(&str, &str)| Subscription {
            url: Some(format!("https://{url}/")),
            ..Subscription::unlisted(topic)
        };
        let subscriptions = choose(subscribed.iter().map(subscribe).collect(), &[]);
        let [created, modified, since, until] = [created, modified, 10, 20].map(Time::from_unix);
        let history =
            InferredHistory { created, modified, fired: vec!["new".into(), "changed".into()], undone: Vec::new() };
        let records = history.records(&subscriptions, Window { since, until: Some(until) });
        records.map(|(to, witness)| format!("{} {} {witness:?}", to.receiver(), to.topic)).collect()
    }

    #[test]
    fn each_receiver_gets_the_state_once_on_its_latest_topic() {
        assert_eq!(
            records(10, 20, &[("changed", "erp"), ("changed", "ERP"), ("new", "erp"), ("new", "crm"), ("gone", "crm")]),
            ["erp new StateOnEarlierTopic", "crm new State", "erp changed State"]
        );
    }

    #[test]
    fn a_life_outside_the_window_is_marked_and_hides_nothing() {
        let records = |created, modified| records(created, modified, &[("changed", "erp")]);
        assert_eq!(records(9, 15), ["erp changed StateOfOlderResource"]);
        assert_eq!(records(15, 21), ["erp changed StateAfterOutage"]);
        assert!(records(8, 9).is_empty() && records(21, 22).is_empty());
    }
}
