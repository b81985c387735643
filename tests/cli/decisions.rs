//! What a target remembers, batches, and the plan.

use itertools::Itertools;

use crate::listen::{Listener, wait_until_settled};
use crate::on_both;
use crate::support::deliveries::{orders, plain, save};
use crate::support::*;

/// A batch from SendGrid with these events, each of a message of its own.
pub fn batch(at: f64, events: &[u32]) -> Delivery {
    let event = |n| json!({ "sg_event_id": format!("e{n}"), "sg_message_id": format!("m{n}"), "event": "delivered" });
    plain(at, &[("Content-Type", "application/json")], Value::from_iter(events.iter().map(event)).to_string())
}

fn batches(receiver: &Receiver) -> Vec<String> {
    receiver.got().iter().map(|got| column(got.json().as_array().unwrap(), "sg_event_id").join(" ")).collect()
}

on_both! {
    fn a_run_that_forgets_its_rules_goes_by_the_last(sandbox) {
        let receiver = Receiver::accepting();
        let replay = |rest: &str| format!("replay {rest} --to {}", receiver.url);
        sandbox.capture("a", [&save(0.0, "first")]);
        sandbox.capture("b", [&save(100.0, "second")]);
        sandbox.expect(0, &replay("a --key 'ship:{resource}'"));
        sandbox.expect(0, &replay("b")).says("using the rules");
        sandbox.expect(0, &replay("b --no-rules --dry-run"));
        sandbox.expect(0, &replay("b"));
        assert_eq!(receiver.orders(), ["1 first"]);
        sandbox.expect(0, &replay("b --no-rules"));
        assert_eq!(receiver.orders(), ["1 first", "1 second"]);
    }

    fn a_batch_goes_whole_or_as_what_is_still_due(sandbox) {
        let receiver = Receiver::accepting();
        let first = batch(0.0, &[1, 2]);
        sandbox.capture("a", [&first]);
        sandbox.capture("b", &[batch(60.0, &[2, 3, 1]), batch(120.0, &[3, 2])]);
        for files in ["a", "b", "a b"] {
            sandbox.expect(0, &format!("replay {files} --provider sendgrid --to {}", receiver.url));
        }
        assert_eq!(batches(&receiver), ["e1 e2", "e3"]);
        assert_eq!(receiver.got()[0].body, first.body.as_bytes());
        assert_eq!(sandbox.states(), ["accepted"; 3]);
    }

    fn an_unknown_result_is_that_of_each_element(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(500)]);
        sandbox.capture("a", &[batch(0.0, &[1, 2]), batch(60.0, &[2, 3])]);
        sandbox.expect(5, &format!("replay a --provider sendgrid --to {}", receiver.url));
        assert_eq!(batches(&receiver), ["e1 e2", "e3"]);
        assert_eq!(sandbox.states(), ["uncertain", "uncertain", "accepted"]);
    }

    fn a_batch_that_may_have_arrived_is_retried_with_the_same_elements(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(200), Reply::Status(500)]);
        let replay = |rest: &str| format!("replay {rest} --provider sendgrid --to {}", receiver.url);
        sandbox.capture("a", [&batch(0.0, &[1])]);
        sandbox.capture("b", [&batch(60.0, &[1, 2, 3])]);
        sandbox.expect(0, &replay("a"));
        sandbox.expect(5, &replay("b --resource m2"));
        sandbox.expect(0, &replay("b --idempotent-target"));
        assert_eq!(batches(&receiver), ["e1", "e2", "e2", "e3"]);
        let keys = receiver.got().iter().map(|got| got.header("idempotency-key").unwrap().to_owned()).collect_vec();
        assert!(keys[1] == keys[2] && keys.iter().unique().count() == 3, "{keys:?}");
    }

    fn a_key_stays_used_when_its_rule_moves(sandbox) {
        let receiver = Receiver::accepting();
        let rule = |topic: &str| format!("[[operation]]\nwhen = {{ topic = '{topic}' }}\nkey = 'ship:{{body.data.object.order}}'");
        let event = |id: &str, topic, order| stripe(id, topic, 0.0, json!({ "id": id, "order": order }));
        let replay = |file: &str| format!("replay {file} --config rules.toml --secret env:SECRET --to {}", receiver.url);
        // In a ledger this large, a run reads only what bears on it.
        sandbox.capture("others", &orders(20));
        sandbox.expect(0, "import others");
        sandbox.write("rules.toml", rule("checkout.session.completed"));
        let answered = event("cs_2", "checkout.session.completed", 2).to(&receiver.url).answered(200);
        sandbox.capture("a", &[event("cs_1", "checkout.session.completed", 1).to(&receiver.url).answered(404), answered]);
        sandbox.expect(0, &replay("a"));
        sandbox.write("rules.toml", rule("payment_intent.succeeded"));
        sandbox.capture("b", &[1, 2, 3].map(|order| event(&format!("pi_{order}"), "payment_intent.succeeded", order).to(&receiver.url).answered(404)));
        sandbox.expect(5, &replay("b")).says("earlier rules gave this key");
        assert_eq!(column(&receiver.got().iter().map(|got| got.json()).collect_vec(), "id"), ["cs_1", "pi_3"]);
    }

    fn listen_knows_a_key_from_long_before_its_rule_moved(sandbox) {
        let receiver = Receiver::accepting();
        let options = format!("--secret env:SECRET --config rules.toml --to {}", receiver.url);
        let rule = |status: &str| format!("[[operation]]\nwhen = {{ 'body.status' = '{status}' }}\nkey = 'ship:{{resource}}'");
        sandbox.write("rules.toml", rule("step 0"));
        sandbox.capture("a", &(0..80).map(|step| save(f64::from(step) * 2.0, &format!("step {step}"))).collect_vec());
        sandbox.expect(0, &format!("replay a {options}"));
        sandbox.write("rules.toml", rule("completed"));
        let listener = Listener::start(&sandbox, &options);
        assert_eq!([save(500.0, "completed"), save(510.0, "last")].map(|d| d.post(listener.port)), [Some(200); 2]);
        wait_until_settled(&sandbox);
        assert_eq!(receiver.orders()[79..], ["1 step 79", "1 last"]);
    }

    fn a_hold_ends_with_its_cause(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(500)]);
        let replay = |file: &str| format!("replay {file} --to {}", receiver.url);
        sandbox.capture("old", [&save(0.0, "old")]);
        sandbox.capture("new", [&save(100.0, "new")]);
        sandbox.expect(5, &replay("new"));
        sandbox.expect(5, &replay("old"));
        assert_eq!(sandbox.states(), ["uncertain", "held"]);
        sandbox.expect(0, "ledger reconcile --exec 'echo absent'");
        sandbox.expect(0, &replay(""));
        assert_eq!(receiver.orders(), ["1 new", "1 old", "1 new"]);
    }

    fn what_listen_made_of_a_busy_resource_is_what_all_the_facts_say(sandbox) {
        let receiver = Receiver::accepting();
        let rules = "[[operation]]\nwhen = { 'body.status' = 'paid' }\nkey = 'ship:{resource}:{body.parcel}'";
        sandbox.write("rules.toml", rules);
        let options = format!("--secret env:SECRET --config rules.toml --to {}", receiver.url);
        let (listener, mut random, mut posted) = (Listener::start(&sandbox, &options), fastrand::Rng::with_seed(1), Vec::new());
        for step in 0..150 {
            let at = f64::from(step) * 2.0;
            let mut body = order(1, random.choice(["paid", "on-hold", "open"]).unwrap(), at);
            body["parcel"] = json!(random.u8(..12));
            posted.extend([woo(1, at, body.clone()), woo(2, at, body)]);
            let resent = posted[random.usize(..posted.len())].clone();
            for d in posted[posted.len() - 2..].iter().chain((step % 10 == 0).then_some(&resent)) {
                assert_eq!(d.post(listener.port), Some(200));
            }
        }
        wait_until_settled(&sandbox);
        listener.stop();
        let operations = || sandbox.rows("ledger list").iter().map(|row| format!("{} {}", row["key"], row["state"])).collect_vec();
        let (incremental, sent) = (operations(), receiver.count());
        let paid = receiver.got().iter().map(|got| got.json()).filter(|order| order["status"] == "paid").collect_vec();
        assert!(sent > 80 && paid.iter().map(|order| order["parcel"].as_u64()).all_unique());
        sandbox.expect(0, &format!("replay --from-ledger {options}"));
        assert_eq!((operations(), receiver.count()), (incremental, sent));
    }
}

#[test]
fn a_state_is_held_under_any_topic_and_a_command_still_goes() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let event = |id, topic, at| stripe(id, topic, at, json!({ "id": "in_1", "object": "invoice" }));
    sandbox.capture("new", [&event("evt_3", "invoice.updated", 300.0)]);
    sandbox.capture("old", &[event("evt_1", "invoice.created", 100.0), event("evt_2", "invoice.paid", 200.0)]);
    for (code, file) in [(0, "new"), (5, "old")] {
        sandbox.expect(code, &format!("replay {file} --secret env:SECRET --to {}", receiver.url));
    }
    assert_eq!(column(&receiver.got().iter().map(|got| got.json()).collect_vec(), "id"), ["evt_3", "evt_2"]);
}

#[test]
fn the_plan_shows_a_screenful_and_gives_all_as_data() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", &orders(100));
    let table = sandbox.expect(0, "replay a --dry-run").stdout;
    assert!(table.lines().count() <= 40 && table.lines().all(|line| line.len() <= 80), "{table}");
    let plan = sandbox.json(0, "replay a --dry-run")["plan"].clone();
    assert_eq!(column(plan.as_array().unwrap(), "resource"), (1..=100).map(|id| id.to_string()).collect_vec());
    for format in ["csv", "markdown"] {
        let listing = sandbox.expect(0, &format!("replay a --dry-run --format {format}")).stdout;
        assert_eq!(listing.lines().filter(|line| line.contains("processing")).count(), 100, "{listing}");
    }
}

#[test]
fn a_dry_run_takes_no_write_lock() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", &orders(1));
    sandbox.capture("b", &orders(2));
    sandbox.expect(0, "replay a");
    let writer = rusqlite::Connection::open(sandbox.path("ledger.db")).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    let plan = sandbox.json(0, "replay b --dry-run --lock-timeout 1s")["plan"].clone();
    assert_eq!(column(plan.as_array().unwrap(), "state"), ["received", "accepted"]);
}

#[test]
fn equal_bytes_with_an_equal_time_of_sending_are_one_change() {
    for (provider, body) in [
        (
            "linear",
            json!({ "action": "create", "type": "Issue", "data": { "id": "i1" }, "webhookTimestamp": 1773482400000u64 }),
        ),
        (
            "zoom",
            json!({ "event": "meeting.started", "event_ts": 1773482400000u64, "payload": { "object": { "id": "1" } } }),
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.capture("a", &[0.0, 300.0].map(|at| plain(at, &[], body.to_string())));
        sandbox.expect(0, &format!("replay a --provider {provider}"));
        assert_eq!(sandbox.states(), ["accepted"], "{provider}");
    }
}

#[test]
fn two_equal_requests_in_files_of_their_own_are_held_together_or_apart() {
    for runs in [&["1.http 2.http"][..], &["1.http", "2.http"]] {
        let sandbox = Sandbox::new();
        for name in ["1.http", "2.http"] {
            sandbox.write(name, "POST /hooks HTTP/1.1\r\nHost: erp.example.com\r\nContent-Length: 7\r\n\r\nid=tr_1");
        }
        let codes = runs.iter().map(|files| sandbox.run(&format!("replay {files}")).code).collect_vec();
        assert_eq!(
            (codes.last(), sandbox.states()),
            (Some(&5), vec!["accepted".to_owned(), "held".to_owned()]),
            "{runs:?}"
        );
    }
}

#[test]
fn a_key_waits_for_effects_where_an_entry_without_a_body_may_have_used_it() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.toml", "[[operation]]\nwhen = { 'body.status' = 'processing' }\nkey = 'ship:{resource}'");
    let replay = format!(
        "replay {} --config rules.toml --resource 301 --to https://erp.example.com/hooks/woo --dry-run --json",
        fixture("outage")
    );
    for (row, state) in [
        (None, "held"),
        (Some("301,2027-01-02T08:40:03Z"), "succeeded"),
        (Some("300,2027-01-02T08:00:00Z"), "received"),
        // This table begins after the entry, so it would not show its row.
        (Some("302,2027-01-02T09:00:03Z"), "held"),
    ] {
        sandbox
            .write("done.csv", format!("order_id,created_at\n{}\n309,2027-01-02T12:00:00Z\n", row.unwrap_or_default()));
        let report = sandbox.run(&format!("{replay} {}", row.map_or("", |_| "--effects done.csv"))).rows().remove(0);
        let keyed = report["plan"].as_array().unwrap().iter().find(|planned| planned["key"] == "ship:301");
        assert_eq!(keyed.unwrap()["state"], state, "{row:?}");
    }
}

#[test]
fn a_target_that_had_a_configured_provider_needs_its_definition_again() {
    let sandbox = Sandbox::new();
    let definition =
        "[[provider]]\nname = 'till'\nrecognise = [{ 'header.X-Till' = '*' }]\nidentity = { event = '{body.id}' }";
    sandbox.write("till.toml", definition);
    sandbox.capture("a", [&plain(0.0, &[("X-Till", "1")], r#"{"id":"e1"}"#)]);
    sandbox.expect(0, "replay a --config till.toml");
    sandbox.expect(1, "replay a").says("has had events of till");
    assert_eq!(sandbox.states(), ["accepted"]);
}

#[test]
fn a_later_table_does_not_clear_what_an_earlier_one_left_unclear() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", &orders(2));
    sandbox.write("monday.csv", format!("order_id,created_at\n1,{}\n", deliveries::time(5.0)));
    sandbox.write("tuesday.csv", format!("order_id,created_at\n2,{}\n", deliveries::time(86_400.0)));
    for table in ["monday", "tuesday"] {
        sandbox.expect(5, &format!("replay a --resource 1 --effects {table}.csv"));
        assert_eq!(sandbox.states(), ["held"]);
    }
}

#[test]
fn each_member_of_a_group_who_reads_a_message_is_a_change() {
    let sandbox = Sandbox::new();
    let read = |(at, member)| {
        let status =
            json!({ "id": "m1", "status": "read", "timestamp": "1773482400", "recipient_participant_id": member });
        let entry = json!({ "id": "1", "changes": [{ "field": "messages", "value": { "statuses": [status] } }] });
        plain(at, &[], json!({ "object": "whatsapp_business_account", "entry": [entry] }).to_string())
    };
    sandbox.capture("a", &[(0.0, "a"), (60.0, "b"), (120.0, "a")].map(read));
    sandbox.expect(0, "replay a");
    assert_eq!(sandbox.states(), ["accepted"; 2]);
}

on_both! {
    fn a_large_plan_that_was_shown_first_counts_only_what_the_run_then_did(sandbox) {
        sandbox.capture("a", &orders(6000));
        let command = r#"grep -c "\"id\":$HOOKSLEUTH_RESOURCE," >> bodies; [ $HOOKSLEUTH_RESOURCE -le 3 ]"#;
        let ran = sandbox.expect(5, &format!("replay a --secret env:SECRET --target a --concurrency 1 --yes --json --exec '{command}'"));
        ran.says("6000 to send").says("And 5988 more");
        let result: Value = serde_json::from_str(&ran.stdout).unwrap();
        let counts = ["sent", "uncertain", "unsent"].map(|line| result["accounted"][line].as_u64().unwrap());
        assert_eq!((counts, &result["attempts"]), ([3, 10, 5987], &json!(13)));
        assert_eq!(sandbox.read("bodies"), "1\n".repeat(13));
        let waiting = column(&sandbox.rows("ledger list --state received"), "resource");
        assert_eq!(waiting, (14..=6000).map(|id| id.to_string()).collect_vec());
    }
}
