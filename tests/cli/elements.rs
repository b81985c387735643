//! Each element of a batch counts as it would have, had it come alone.

use itertools::Itertools;

use crate::on_both;
use crate::support::deliveries::{plain, sha256};
use crate::support::*;

const DEAL: &str = "deal.propertyChange";
const CONTACT: &str = "contact.propertyChange";

fn event(resource: u32, topic: &str) -> Value {
    json!({ "eventId": resource, "subscriptionType": topic, "portalId": 2, "objectId": resource, "attemptNumber": 0 })
}

fn hubspot(at: f64, events: &[Value]) -> Delivery {
    let body = json!(events).to_string();
    plain(at, &[("X-HubSpot-Signature", &sha256(format!("{SECRET}{body}")))], body)
}

/// The resources that the receiver got, sorted.
fn got(receiver: &Receiver) -> Vec<String> {
    receiver.got().iter().flat_map(|got| column(got.json().as_array().unwrap(), "objectId")).sorted().collect()
}

on_both! {
    fn a_target_takes_the_topic_of_every_element_that_it_got(sandbox) {
        let receiver = Receiver::accepting();
        sandbox.capture("a", [&hubspot(0.0, &[event(101, DEAL), event(102, CONTACT)]).to(&receiver.url)]);
        sandbox.capture("b", [&hubspot(9.0, &[event(105, CONTACT)]).answered(500)]);
        let replay = |paths| format!("replay {paths} --secret env:SECRET --to {}", receiver.url);
        assert_eq!(sandbox.json(0, &replay("a b --dry-run"))["would_send"], 1);
        sandbox.expect(0, "import a");
        sandbox.expect(0, &replay("b"));
        assert_eq!(got(&receiver), ["105"]);
    }
}

#[test]
fn an_element_goes_only_to_a_target_that_takes_its_topic() {
    for (topics, sent) in [([DEAL, CONTACT], "105"), ([CONTACT, DEAL], "106")] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        let elsewhere = hubspot(9.0, &[event(105, topics[0]), event(106, topics[1])]);
        sandbox.capture("a", [&hubspot(0.0, &[event(101, DEAL)]).to(&receiver.url), &elsewhere]);
        let replay = format!("replay a --secret env:SECRET --to {}", receiver.url);
        sandbox.expect(0, &replay).says("leaving out 1 batched change").says(CONTACT);
        assert_eq!(got(&receiver), [sent]);
    }
}
