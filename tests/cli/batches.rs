//! The elements of a batch fare as they would have if each had come alone.

use itertools::Itertools;

use crate::listen::{Listener, wait_until_settled};
use crate::on_both;
use crate::support::deliveries::{EPOCH, plain, sha256, time};
use crate::support::*;

/// A signed batch from HubSpot. Each event is a deal's id and the second at which it changed; deal 0 is a contact.
fn deals(at: f64, events: &[(u32, i64)]) -> Delivery {
    let event = |&(id, second): &(u32, i64)| {
        let topic = if id == 0 { "contact.propertyChange" } else { "deal.propertyChange" };
        json!({
            "eventId": i64::from(id) * 100 + second, "subscriptionId": 1, "portalId": 9, "subscriptionType": topic,
            "objectId": id, "occurredAt": (EPOCH + second) * 1000, "propertyValue": "open",
        })
    };
    hubspot(at, events.iter().map(event).collect())
}

fn hubspot(at: f64, events: Value) -> Delivery {
    let body = events.to_string();
    plain(at, &[("X-HubSpot-Signature", &sha256(format!("{SECRET}{body}")))], body)
}

/// A batch that sets these properties of one contact, each at its second.
fn properties(at: f64, set: &[(&str, i64)]) -> Delivery {
    let event = |&(name, second): &(&str, i64)| {
        json!({
            "eventId": second, "subscriptionId": 1, "portalId": 9, "subscriptionType": "contact.propertyChange",
            "objectId": 101, "occurredAt": (EPOCH + second) * 1000, "propertyName": name, "propertyValue": second,
        })
    };
    hubspot(at, set.iter().map(event).collect())
}

#[test]
fn a_batch_goes_in_its_providers_order_and_nothing_of_it_is_then_held() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a", &[properties(9.0, &[("phone", 5), ("phone", 1)])]);
    sandbox.expect(0, &replay("--secret env:SECRET", &receiver)).says("2 sent");
    sandbox.expect(0, &replay("--secret env:SECRET", &receiver)).says("2 already done");
    assert_eq!(receiver.got().len(), 1);
}

#[test]
fn hubspot_events_with_one_id_differ_by_what_they_link() {
    let linked = |company: u32| {
        json!({
            "eventId": 100, "portalId": 9, "subscriptionType": "contact.associationChange", "occurredAt": EPOCH * 1000,
            "fromObjectId": 1, "toObjectId": company,
        })
    };
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a", &[hubspot(0.0, json!([linked(7), linked(8)])), hubspot(9.0, json!([linked(8), linked(9)]))]);
    sandbox.expect(0, &replay("--secret env:SECRET", &receiver));
    let sent = receiver.got().into_iter().flat_map(|request| column(request.json().as_array().unwrap(), "toObjectId"));
    assert_eq!(sent.sorted().collect_vec(), ["7", "8", "9"]);
}

#[test]
fn a_newer_value_of_another_type_of_object_holds_nothing() {
    let named = |kind: &str, second: i64| {
        let event = json!({
            "eventId": second, "portalId": 9, "subscriptionType": "object.propertyChange", "objectTypeId": kind,
            "objectId": 11, "occurredAt": (EPOCH + second) * 1000, "propertyName": "name",
        });
        hubspot(9.0, json!([event]))
    };
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    for (kind, second, code) in [("0-3", 5, 0), ("0-2", 2, 0), ("0-3", 1, 5)] {
        sandbox.capture("a", &[named(kind, second)]);
        sandbox.expect(code, &replay("--secret env:SECRET", &receiver));
    }
    assert_eq!(got(&receiver), ["5", "2"]);
}

#[test]
fn an_older_deletion_or_link_does_not_undo_a_newer_event() {
    let of_contact = |topic: &str| json!({ "subscriptionType": topic, "objectId": 5 });
    let of_type = |topic: &str, kind: &str| json!({ "subscriptionType": topic, "objectId": 5, "objectTypeId": kind });
    let link = |to: u32, removed: bool| {
        let topic = "contact.associationChange";
        json!({ "subscriptionType": topic, "fromObjectId": 5, "toObjectId": to, "associationRemoved": removed })
    };
    for (older, newer, code) in [
        (of_contact("contact.deletion"), of_contact("contact.restore"), 5),
        (of_contact("contact.deletion"), of_contact("deal.restore"), 0),
        (of_type("object.deletion", "0-1"), of_type("object.restore", "0-1"), 5),
        (of_type("object.deletion", "0-1"), of_type("object.restore", "0-3"), 0),
        (link(7, false), link(7, true), 5),
        (link(7, false), link(8, true), 0),
        (of_contact("contact.creation"), link(8, false), 0),
    ] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        for (mut event, second, code) in [(newer, 9, 0), (older, 1, code)] {
            (event["eventId"], event["portalId"]) = (json!(second), json!(9));
            event["occurredAt"] = json!((EPOCH + second) * 1000);
            sandbox.capture("a", &[hubspot(9.0, json!([event]))]);
            sandbox.expect(code, &replay("--secret env:SECRET", &receiver));
        }
        assert_eq!(receiver.got().len(), if code == 0 { 2 } else { 1 });
    }
}

#[test]
fn an_entry_with_two_messages_does_not_pass_for_its_first() {
    let entry = |at: f64, mids: &[&str]| {
        let messages = mids.iter().map(|mid| json!({ "timestamp": EPOCH * 1000, "message": { "mid": mid } }));
        plain(at, &[], json!({ "object": "page", "entry": [{ "id": "900", "messaging": messages.collect_vec() }] }))
    };
    let sandbox = Sandbox::new();
    sandbox.capture("a", &[entry(0.0, &["m_1"]), entry(10.0, &["m_1", "m_2"]), entry(20.0, &["m_1", "m_2"])]);
    assert_eq!(sandbox.json(0, "explain a")["changes"], 2);
}

#[test]
fn a_messenger_message_goes_once_whatever_the_time_of_its_entry() {
    let batch = |at: f64, messages: &[&str]| {
        let entry = |mid| {
            let message = json!({ "timestamp": EPOCH * 1000, "message": { "mid": mid } });
            json!({ "id": "900", "time": EPOCH * 1000 + at as i64, "messaging": [message] })
        };
        let body = json!({ "object": "page", "entry": messages.iter().map(entry).collect_vec() });
        plain(at, &[], body.to_string())
    };
    let sandbox = Sandbox::new();
    sandbox.capture("a", &[batch(0.0, &["m_1"]), batch(10.0, &["m_1", "m_2"])]);
    sandbox.capture("b", &[batch(10.0, &["m_1", "m_3"]), batch(30.0, &["m_3"])]);
    sandbox.expect(0, "replay a b --target bot --yes --trust-unverified --exec 'grep -o m_. >> got'");
    assert_eq!(sandbox.read("got").lines().sorted().collect_vec(), ["m_1", "m_2", "m_3"]);
}

on_both! {
    fn an_older_value_of_a_property_is_held_and_the_other_properties_go(sandbox) {
        let receiver = Receiver::accepting();
        sandbox.capture("a", &[properties(9.0, &[("phone", 9)])]);
        sandbox.expect(0, &replay("--secret env:SECRET", &receiver));
        sandbox.capture("a", &[properties(2.0, &[("phone", 1), ("email", 2)])]);
        sandbox.expect(5, &replay("--secret env:SECRET", &receiver)).says("older-snapshot");
        assert_eq!(got(&receiver), ["9", "2"]);
    }
}

#[test]
fn only_the_values_of_one_property_can_be_out_of_order() {
    let sandbox = Sandbox::new();
    for (late, findings) in [("phone", &["out-of-order"][..]), ("email", &[])] {
        sandbox.capture("a", &[properties(10.0, &[("phone", 9)]), properties(20.0, &[(late, 1)])]);
        assert_eq!(sandbox.findings("a"), findings);
    }
}

#[test]
fn part_of_a_batch_that_cannot_be_signed_is_offered_a_step_that_works() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a", &[deals(0.0, &[(1, 0), (2, 0)]), deals(9.0, &[(2, 0), (3, 0)])]);
    let ran = sandbox.expect(5, &replay("", &receiver));
    ran.says("do their work by hand").says("ledger resolve");
    assert!(!ran.stdout.contains("--resend"), "{}", ran.stdout);
}

#[test]
fn a_whatsapp_message_goes_with_its_own_contact() {
    let sandbox = Sandbox::new();
    let message = |from: &str| json!({ "from": from, "id": format!("wamid.{from}"), "timestamp": "1773482400" });
    let value =
        json!({ "contacts": [{ "wa_id": "11" }, { "wa_id": "22" }], "messages": [message("11"), message("22")] });
    let entry = json!({ "id": "1", "changes": [{ "field": "messages", "value": value }] });
    let body = json!({ "object": "whatsapp_business_account", "entry": [entry] });
    sandbox.capture("a", &[plain(0.0, &[], body.to_string())]);
    sandbox.expect(0, r#"replay a --target bot --yes --trust-unverified --exec 'cat > "$HOOKSLEUTH_RESOURCE"'"#);
    for from in ["11", "22"] {
        let got: Value = serde_json::from_str(&sandbox.read(&format!("wamid.{from}"))).unwrap();
        let alone = json!({ "contacts": [{ "wa_id": from }], "messages": [message(from)] });
        assert_eq!(got["entry"][0]["changes"][0]["value"], alone);
    }
}

fn got(receiver: &Receiver) -> Vec<String> {
    receiver.got().iter().map(|got| column(got.json().as_array().unwrap(), "eventId").join(" ")).collect()
}

fn replay(rest: &str, receiver: &Receiver) -> String {
    format!("replay a {rest} --to {}", receiver.url)
}

#[test]
fn a_command_runs_for_each_element() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", [&deals(0.0, &[(1, 0), (2, 0), (3, 0)])]);
    let command = "echo $HOOKSLEUTH_KEY $(grep -o objectId | wc -l) >> ran; echo label-$HOOKSLEUTH_RESOURCE";
    sandbox.expect(
        0,
        &format!("replay a --secret env:SECRET --key 'ship:{{resource}}' --target wms --yes --exec '{command}'"),
    );
    assert_eq!(sandbox.read("ran"), "ship:1 1\nship:2 1\nship:3 1\n");
    assert_eq!(column(&sandbox.rows("ledger list"), "external_id"), ["label-1", "label-2", "label-3"]);
}

#[test]
fn the_system_of_record_is_asked_about_each_element_with_a_status() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a", [&deals(0.0, &[(0, 0), (2, 1)])]);
    let lifecycle = "[lifecycle]\nwhen = { topic = 'deal.*' }\nstatus = '{body.0.propertyValue}'";
    sandbox.write("rules.toml", format!("{lifecycle}\nallow = {{ open = ['won'], won = [] }}\ncurrent = 'echo won'"));
    sandbox.expect(0, &replay("--secret env:SECRET --config rules.toml", &receiver));
    assert_eq!(got(&receiver), ["0"]);
}

#[test]
fn a_row_too_many_casts_doubt_only_on_its_own_resource() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a", [&deals(0.0, &[(1, 0), (2, 0)]).to(&receiver.url).answered(500)]);
    sandbox.write("done.csv", format!("order_id,created_at\n2,{}\n2,{}\n", time(1.0), time(2.0)));
    let options = "--secret env:SECRET --key 'ship:{resource}' --effects done.csv --effects-as-of now";
    sandbox.expect(0, &replay(options, &receiver));
    assert_eq!(got(&receiver), ["100"]);
}

on_both! {
    fn an_element_waits_for_an_older_change_unless_its_batch_cannot_be_signed_in_parts(sandbox) {
        sandbox.capture("a", &[deals(100.0, &[(1, 0), (2, 20)]), deals(200.0, &[(2, 10), (3, 30)])]);
        for (secret, expected) in [("--secret env:SECRET", &["100", "210 330", "220"][..]), ("", &["100 220", "210 330"])] {
            let receiver = Receiver::accepting();
            sandbox.expect(0, &replay(&format!("--fresh {secret}"), &receiver));
            assert_eq!(got(&receiver), expected);
        }
        let receiver = Receiver::accepting();
        sandbox.expect(0, &replay("--secret env:SECRET", &receiver));
        assert_eq!(got(&receiver), ["100", "210 330", "220"]);
    }

    fn a_part_of_a_request_in_doubt_is_not_retried_under_another_key(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(500)]);
        sandbox.capture("a", [&deals(0.0, &[(1, 0), (2, 0), (3, 0)])]);
        sandbox.expect(5, &replay("--secret env:SECRET", &receiver));
        for rest in ["--resource 2 --dry-run", "--resource 2"] {
            sandbox.expect(5, &replay(&format!("--secret env:SECRET --idempotent-target {rest}"), &receiver));
        }
        sandbox.expect(0, &replay("--secret env:SECRET --idempotent-target", &receiver));
        assert_eq!(got(&receiver), ["100 200 300"; 2]);
        assert!(receiver.got().iter().map(|got| got.header("idempotency-key")).all_equal());
    }

    fn the_rest_of_a_partly_settled_batch_goes_only_by_a_persons_word(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(500)]);
        sandbox.capture("a", [&deals(0.0, &[(1, 0), (2, 0), (3, 0)])]);
        sandbox.expect(5, &replay("--secret env:SECRET", &receiver));
        sandbox.expect(0, "ledger resolve 2 --as absent --note looked");
        for (code, rest) in [(5, "--dry-run"), (5, ""), (0, "--resend uncertain")] {
            sandbox.expect(code, &replay(&format!("--secret env:SECRET --idempotent-target {rest}"), &receiver));
        }
        assert_eq!(got(&receiver), ["100 200 300", "200", "100 300"]);
    }

    fn listen_does_not_retry_a_batch_without_the_element_that_must_happen_once(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(500)]);
        sandbox.write("rules.toml", "[[operation]]\nwhen = { resource = '2' }\nkey = 'ship:{resource}'");
        let listener = Listener::start(&sandbox, &format!("--secret env:SECRET --config rules.toml --to {}", receiver.url));
        assert_eq!(deals(0.0, &[(1, 0), (2, 0), (3, 0)]).post(listener.port), Some(200));
        wait_until("the retries are given up", || sandbox.run("status --json").rows()[0]["needs_person"] == 3);
        assert_eq!(deals(1.0, &[(4, 1), (5, 1)]).post(listener.port), Some(200));
        wait_until_settled(&sandbox);
        assert_eq!(got(&receiver), ["100 200 300", "401 501"]);
    }
}
