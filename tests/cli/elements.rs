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

fn deals(at: f64, resources: &[u32]) -> Delivery {
    hubspot(at, &resources.iter().map(|resource| event(*resource, DEAL)).collect_vec())
}

#[test]
fn a_batch_is_selected_by_any_one_of_its_elements() {
    let sandbox = Sandbox::new();
    let batch = hubspot(0.0, &[event(101, DEAL), event(102, CONTACT)]);
    sandbox.capture("a", [&batch, &deals(9.0, &[103, 104])]);
    assert_eq!(sandbox.json(0, "import a --resource 102")["added"], 1);
    for evidence in ["a", ""] {
        for filter in ["--resource 102", "--topic 'contact.*'"] {
            assert_eq!(column(&sandbox.rows(&format!("fingerprint {evidence} {filter}")), "resource"), ["102"]);
            let verified = sandbox.rows(&format!("verify {evidence} {filter} --secret env:SECRET"));
            assert_eq!(column(&verified, "n"), ["1"]);
            let exported = sandbox.expect(0, &format!("export {evidence} {filter} --reveal")).rows();
            assert_eq!(column(&exported, "body"), [batch.body.as_str()]);
        }
        assert!(sandbox.rows(&format!("fingerprint {evidence} --resource 101 --topic 'contact.*'")).is_empty());
    }
}

#[test]
fn the_row_of_a_batch_has_the_key_of_the_resource_that_it_shows() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", [&deals(0.0, &[102, 101]), &deals(9.0, &[104, 103])]);
    let keys = ["deal.propertyChange:101:", "won:103"];
    sandbox
        .write("rules.toml", "[[operation]]\nwhen = { 'body.0.objectId' = [102, 103] }\nkey = 'won:{body.0.objectId}'");
    sandbox.expect(0, "replay a --config rules.toml");
    let operations = column(&sandbox.rows("ledger list"), "key");
    for evidence in ["a", ""] {
        let rows = sandbox.rows(&format!("fingerprint {evidence} --config rules.toml"));
        assert_eq!(column(&rows, "resource"), ["101", "103"]);
        for (shown, start) in column(&rows, "operation_key").iter().zip(keys) {
            assert!(shown.starts_with(start) && operations.contains(shown), "{shown}");
        }
        let compared = sandbox.json(0, &format!("compare 1 2 {evidence} --config rules.toml"));
        assert_eq!([&compared["a"], &compared["b"]], [&rows[0], &rows[1]]);
        sandbox.expect(0, &format!("fingerprint {evidence} --config rules.toml --resource 102")).says("won:102");
    }
}

#[test]
fn each_element_has_its_own_attempt_number() {
    let again = |resource| {
        let mut event = event(resource, DEAL);
        event["attemptNumber"] = json!(1);
        event
    };
    let sandbox = Sandbox::new();
    let (repeat, retry) = ([again(101), event(102, DEAL)], [event(103, DEAL), again(104)]);
    sandbox.capture("a", &[deals(0.0, &[102]), hubspot(100.0, &repeat), deals(200.0, &[104]), hubspot(300.0, &retry)]);
    sandbox.expect(0, "import a");
    for evidence in ["a", ""] {
        let report = sandbox.json(0, &format!("explain {evidence}"));
        let findings = report["findings"].as_array().unwrap();
        let found = column(findings, "kind").into_iter().zip(column(findings, "resources")).sorted();
        assert_eq!(found.map(|(kind, ids)| kind + &ids).join(" "), r#"redelivery["102"] retry["104"]"#);
    }
}

#[test]
fn a_key_on_the_bodys_hash_is_that_of_the_element_alone() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a", [&deals(0.0, &[101, 102, 103])]);
    sandbox.expect(0, &format!("replay a --key '{{body_sha256}}' --secret env:SECRET --to {}", receiver.url));
    assert_eq!(got(&receiver), ["101", "102", "103"]);
    let alone = [101, 102, 103].map(|resource| sha256(deals(0.0, &[resource]).body));
    assert_eq!(column(&sandbox.rows("ledger list"), "key"), alone);
}

#[test]
fn elements_that_were_stored_without_a_hash_or_an_attempt_get_a_key_each() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", [&deals(0.0, &[101, 102])]);
    sandbox.expect(0, "import a");
    let forget = "UPDATE deliveries SET elements =
        json_remove(elements, '$[0].sha256', '$[1].sha256', '$[0].marked_retry', '$[1].marked_retry')";
    rusqlite::Connection::open(sandbox.path("ledger.db")).unwrap().execute(forget, []).unwrap();
    assert_eq!(sandbox.json(0, "replay --from-ledger --key '{body_sha256}'")["sent"], 2);
}

#[test]
fn a_refused_batch_is_one_delivery() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a", [&deals(0.0, &[101, 102, 103]).altered("102", "109"), &deals(9.0, &[104])]);
    let replay = format!("replay a --secret env:SECRET --to {}", receiver.url);
    sandbox.run(&replay).says("REFUSED 1 delivery").says("1 invalid").says("leaves 3 changes unsent");
    assert_eq!(sandbox.run(&format!("{replay} --json")).stdout.parse::<Value>().unwrap()["refused"], 1);
}
