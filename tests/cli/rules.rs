//! Operation keys, sync mode and the lifecycle.

use itertools::Itertools;

use crate::on_both;
use crate::support::deliveries::{orders, payment, plain};
use crate::support::*;

fn history(statuses: &[&str]) -> Vec<Delivery> {
    let change = |(step, status): (usize, &&str)| {
        let mut body = order(1, status, step as f64 * 10.0);
        body["parcel"] = json!(step);
        woo(1, step as f64 * 10.0, body)
    };
    statuses.iter().enumerate().map(change).collect()
}

on_both! {
    fn renaming_a_key_that_resources_share_pays_nothing_twice_after_a_prune(sandbox) {
        let receiver = Receiver::accepting();
        let replay = |key: &str| format!("replay a.jsonl --key '{key}:{{body.data.object.metadata.order_id}}' --secret env:SECRET --to {}", receiver.url);
        sandbox.capture("a.jsonl", &[payment("evt_1", 0.0, "pi_1", "9")]);
        sandbox.expect(0, &replay("pay"));
        sandbox.expect(0, "ledger prune --older-than 0s");
        sandbox.capture("a.jsonl", &[payment("evt_2", 60.0, "pi_2", "9"), payment("evt_3", 70.0, "pi_3", "10")]);
        sandbox.expect(0, &replay("paid")).says("pay:9: a later change differs");
        assert_eq!(receiver.got().iter().map(|request| request.json()["id"].clone()).collect_vec(), ["evt_1", "evt_3"]);
    }

    fn renaming_a_key_ships_nothing_twice_and_a_finer_one_releases_the_folded(sandbox) {
        let receiver = Receiver::accepting();
        let replay = |file: &str, key: &str| format!("replay {file}.jsonl --key '{key}' --to {}", receiver.url);
        let changes = history(&["processing", "processing", "processing"]);
        sandbox.capture("a.jsonl", &changes[..2]);
        sandbox.capture("b.jsonl", &changes[2..]);
        sandbox.expect(0, &replay("a", "ship:{resource}")).says("ship:1: a later change differs in parcel");
        sandbox.expect(0, "ledger show ship:1").says("folded, and not sent; it changes parcel");
        sandbox.expect(0, &replay("b", "shipment:{resource}"));
        assert_eq!(receiver.count(), 1);
        sandbox.expect(0, &replay("a", "shipment:{resource}:{body.parcel}"));
        assert_eq!(receiver.got().iter().map(|request| request.json()["parcel"].clone()).collect_vec(), [0, 1, 2]);
    }

    fn a_resumed_queue_obeys_new_rules_and_new_answers(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(429), Reply::Status(429), Reply::Status(200)]);
        let other = woo(1, 30.0, order(2, "processing", 30.0)).to(&receiver.url);
        sandbox.capture("a.jsonl", history(&["processing", "processing"]).iter().chain([&other]));
        sandbox.expect(4, &format!("replay a.jsonl --max-attempts 1 --to {}", receiver.url));
        sandbox.capture("b.jsonl", &[other.answered(200)]);
        sandbox.expect(0, "import b.jsonl");
        sandbox.expect(0, &format!("replay --key 'ship:{{resource}}' --to {}", receiver.url));
        assert_eq!(receiver.orders()[2..], ["1 processing"]);
    }

    fn what_the_rules_made_of_a_change_outlasts_its_body(sandbox) {
        let receiver = Receiver::accepting();
        let replay = |selection: &str| format!("replay {selection} --config rules.toml --to {}", receiver.url);
        let rule = "[[operation]]\nwhen = { 'body.status' = 'completed' }\nkey = 'close:{resource}'";
        let lifecycle = "[lifecycle]\nstatus = '{body.status}'\nallow = { processing = ['completed'], completed = ['refunded'] }";
        sandbox.write("rules.toml", format!("{rule}\n{lifecycle}"));
        let changes = history(&["completed", "completed", "processing", "refunded"]);
        sandbox.capture("a.jsonl", &changes[..2]);
        sandbox.capture("b.jsonl", &changes[2..]);
        sandbox.expect(0, &replay("a.jsonl"));
        sandbox.expect(0, "ledger prune --older-than 1d");
        sandbox.expect(0, &replay("b.jsonl")).says("completed to processing");
        sandbox.expect(0, &replay("--from-ledger"));
        assert_eq!(receiver.orders(), ["1 completed", "1 refunded"]);
    }

    fn a_superseded_change_goes_once_it_turns_out_to_be_the_newest(sandbox) {
        let receiver = Receiver::accepting();
        sandbox.write("rules.toml", "[[operation]]\nmode = 'sync'");
        sandbox.capture("late.jsonl", &[github("new", "1", 100.0), github("old", "1", 200.0)]);
        sandbox.capture("early.jsonl", &[github("old", "1", 0.0)]);
        for file in ["late", "early", "late"] {
            sandbox.expect(0, &format!("replay {file}.jsonl --config rules.toml --to {}", receiver.url));
        }
        assert_eq!(receiver.got().iter().map(|request| request.header("x-github-delivery").unwrap()).collect_vec(), ["old", "new"]);
    }

    fn in_sync_mode_an_older_change_without_its_topic_waits(sandbox) {
        sandbox.write("rules.toml", "[[operation]]\nmode = 'sync'");
        let other = |guid, at| github(guid, "1", at).altered("a/b", guid);
        sandbox.capture("a.jsonl", &[other("old", 0.0).without("X-GitHub-Event"), other("new", 100.0)]);
        sandbox.expect(5, "replay a.jsonl --config rules.toml");
        assert_eq!(sandbox.states(), ["held", "accepted"]);
    }

    fn a_filter_leaves_the_rest_of_a_resources_queue(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(429)]);
        let replay = |options: &str| format!("replay {options} --max-attempts 1 --to {}", receiver.url);
        let topics = history(&["created", "updated", "deleted"]).into_iter().zip(["order.created", "order.updated", "order.deleted"]);
        let second = history(&["created", "updated"]).remove(1).header("X-WC-Webhook-ID", "2");
        sandbox.capture("a.jsonl", &topics.map(|(d, topic)| d.topic(topic)).chain([second]).collect_vec());
        sandbox.expect(4, &replay("a.jsonl"));
        sandbox.expect(0, &replay("a.jsonl --registration 2"));
        sandbox.expect(5, &replay("--topic order.created")).says("a newer state");
        sandbox.expect(0, &replay("--topic order.created --resend held --reason older-snapshot"));
        assert_eq!(receiver.orders()[1..], ["1 updated", "1 created"]);
        assert_eq!(receiver.got()[1].header("x-wc-webhook-id"), Some("2"));
        assert_eq!(sandbox.states(), ["accepted", "accepted", "received"]);
    }

    fn a_status_that_is_only_queued_does_not_rule_out_earlier_ones(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(429)]);
        let replay = |file: &str| format!("replay {file} --secret env:SECRET --config rules.toml --max-attempts 1 --to {}", receiver.url);
        sandbox.write("rules.toml", "[lifecycle]\nstatus = '{body.data.object.status}'\nallow = { open = ['paid'] }");
        for (at, status) in [(0.0, "open"), (9.0, "paid")] {
            sandbox.capture(status, [&stripe(status, "invoice.updated", at, json!({ "id": "in_1", "status": status }))]);
        }
        sandbox.expect(4, &replay("paid"));
        sandbox.expect(0, &replay("open"));
        assert_eq!(receiver.got()[1..].iter().map(|request| request.json()["id"].clone()).collect_vec(), ["open", "paid"]);
    }

    fn dropping_the_key_says_what_it_releases(sandbox) {
        sandbox.capture("a.jsonl", &history(&["processing", "processing"]));
        sandbox.expect(0, "replay a.jsonl --key 'ship:{resource}'");
        sandbox.expect(0, "replay a.jsonl --no-rules --dry-run").says("release 1 change that earlier rules folded");
    }

    fn a_new_token_in_the_url_holds_what_was_taken_and_sends_the_rest(sandbox) {
        let receiver = Receiver::accepting();
        sandbox.capture("a.jsonl", &orders(1));
        sandbox.capture("b.jsonl", &orders(2));
        sandbox.expect(0, &format!("replay a.jsonl --to '{}?token=old'", receiver.url));
        sandbox.expect(5, &format!("replay b.jsonl --to '{}?token=new'", receiver.url)).says("maybe-this-receiver");
        assert_eq!(receiver.orders(), ["1 processing", "2 processing"]);
        sandbox.expect(2, &format!("replay b.jsonl --to '{}?token=***12ab'", receiver.url)).says("masked");
    }

    fn a_transition_outside_the_lifecycle_is_ignored(sandbox) {
        let receiver = Receiver::accepting();
        let replay = format!("replay a.jsonl --secret env:SECRET --config {} --to {}", fixture("shop.toml"), receiver.url);
        sandbox.capture("a.jsonl", &history(&["pending", "processing", "failed", "completed", "completed"]));
        for _ in 0..2 {
            sandbox.expect(0, &replay).says("processing to failed");
        }
        assert_eq!(receiver.orders(), ["1 pending", "1 processing", "1 completed", "1 completed"]);
        assert_eq!(column(&sandbox.rows("ledger list --state ignored"), "reason"), ["lifecycle"]);
    }

    fn in_sync_mode_only_the_newest_state_goes(sandbox) {
        let receiver = Receiver::accepting();
        sandbox.write("rules.toml", "[[operation]]\nmode = 'sync'\n");
        let changes = history(&["a", "b", "c", "d"]);
        for (range, code) in [(1..3, 0), (0..1, 0), (0..4, 0)] {
            sandbox.capture("a.jsonl", &changes[range]);
            sandbox.expect(code, &format!("replay a.jsonl --config rules.toml --to {}", receiver.url));
        }
        assert_eq!(receiver.orders(), ["1 c", "1 d"]);
    }
}

#[test]
fn a_key_is_taken_by_what_was_sent_before_there_were_rules() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let changes = history(&["processing", "processing"]);
    sandbox.capture("a.jsonl", &changes[..1]);
    sandbox.capture("b.jsonl", [&changes[1], &orders(2)[1]]);
    sandbox.expect(0, &format!("replay a.jsonl --to {}", receiver.url));
    sandbox.expect(0, &format!("replay b.jsonl --key 'ship:{{resource}}' --to {}", receiver.url));
    assert_eq!(receiver.orders(), ["1 processing", "2 processing"]);
}

#[test]
fn a_new_rule_cannot_be_applied_to_a_pruned_body_so_it_holds() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let changes = history(&["processing", "processing"]);
    sandbox.capture("a.jsonl", &changes[..1]);
    sandbox.capture("b.jsonl", &changes[1..]);
    sandbox.expect(0, &format!("replay a.jsonl --to {}", receiver.url));
    sandbox.expect(0, "ledger prune --older-than 0s");
    sandbox
        .expect(5, &format!("replay b.jsonl --key '{{resource}}:{{body.status}}' --to {}", receiver.url))
        .says("was pruned");
    assert_eq!(receiver.count(), 1);
}

#[test]
fn a_key_is_scoped_by_shop_and_a_missing_field_is_never_shared() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let with = |id, invoice: Value| woo(1, 0.0, json!({ "id": id, "invoice": invoice }));
    let other_shop = with(1, json!("A")).header("X-WC-Webhook-Source", "https://south.example/");
    sandbox.capture("a.jsonl", &[with(1, json!("A")), other_shop, with(2, json!(" ")), with(3, json!(null))]);
    let report = sandbox.json(5, &format!("replay a.jsonl --key 'bill:{{body.invoice}}' --to {}", receiver.url));
    assert_eq!([&report["sent"], &report["states"]["held"]], [2, 2]);
    sandbox.expect(2, "ledger resolve bill:A --as done --note x").says("--scope");
    sandbox.expect(0, "ledger resolve bill:A --scope south.example --as done --note x");
    sandbox.expect(0, &format!("replay a.jsonl --key 'bill:{{resource}}' --to {}", receiver.url));
    assert_eq!(receiver.count(), 4);
}

#[test]
fn a_refused_transition_uses_up_no_key_and_a_missing_step_brings_it_back() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.write("rules.toml", "[[operation]]\nwhen = { body.status = 'c' }\nkey = 'close:{resource}'\n[lifecycle]\nstatus = '{body.status}'\nallow = { a = ['b'], b = ['c'] }\n");
    let (changes, replay) =
        (history(&["a", "b", "c", "c"]), format!("replay a.jsonl --config rules.toml --to {}", receiver.url));
    sandbox.capture("a.jsonl", [&changes[0], &changes[2]]);
    sandbox.expect(0, &replay);
    assert_eq!(receiver.orders(), ["1 a"]);
    sandbox.capture("a.jsonl", &changes);
    for _ in 0..2 {
        sandbox.expect(0, &replay);
        assert_eq!(receiver.orders(), ["1 a", "1 b", "1 c"]);
    }
}

#[test]
fn the_system_of_record_is_asked_first() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let current = "case $HOOKSLEUTH_RESOURCE in 1) echo pending;; 2) echo cancelled;; 3) exit 1;; esac";
    sandbox.write("rules.toml", format!("[lifecycle]\nstatus = '{{body.status}}'\nallow = {{ pending = ['processing', 'cancelled'] }}\ncurrent = '{current}'\n"));
    sandbox.capture("a.jsonl", &orders(3));
    sandbox.expect(4, &format!("replay a.jsonl --config rules.toml --max-attempts 1 --to {}", receiver.url));
    assert_eq!(sandbox.states(), ["accepted", "ignored", "retryable_failed"]);
    assert_eq!(receiver.orders(), ["1 processing"]);
}

#[test]
fn a_mistake_in_the_file_is_reported_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &orders(1));
    for (text, line, cause) in [
        ("[[operation]]\nkey = 'a:{resource}'\nwehn = {}\n", 3, "wehn"),
        ("\n[[operation]]\nkey = 'a:{resorce}'\n", 3, "resorce"),
        ("[[operation]]\nkey = 'a:{resource'\n", 2, "braces"),
        ("[[operation]]\nkey = 'fixed'\n", 2, "names no field"),
        ("[[operation]]\nkey = '{resource}'\nwhen = { topik = 'x' }\n", 3, "topik"),
        ("\n\n[[operation]]\nwhen = { topic = 'x' }\n", 3, "needs a key"),
        ("[[operation]]\nmode = 'sync'\n[[operation]]\nwhen = { topic = 'x' }\n", 3, "needs a key"),
        ("[lifecycle]\nstatus = 'body.status'\nallow = {}\n", 2, "names no field"),
        ("\nsecrets = ['hunter2']\n", 2, "env:NAME"),
        ("secrets = 'hunter2'\n", 1, "list"),
    ] {
        sandbox.write("rules.toml", text);
        let ran = sandbox.expect(1, "explain a.jsonl --config rules.toml");
        assert!(!ran.says(&format!("rules.toml, line {line}")).says(cause).stderr.contains("hunter2"));
    }
}

#[test]
fn different_values_never_make_one_key() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let mut value = || {
        (0..random.usize(1..4))
            .map(|_| random.choice([":", "-", "%", "3A", "x", "é", "%3A", "2"]).unwrap())
            .collect::<String>()
    };
    let pairs = std::iter::repeat_with(|| (value(), value())).take(3000).unique().collect_vec();
    sandbox.capture("a.jsonl", &pairs.iter().map(|(a, b)| plain(0.0, &[], json!({ "a": a, "b": b }))).collect_vec());
    for template in
        ["{body.a}:{body.b}", "{body.a}-{body.b}", "{body.a}{body.b}", "{body.a}x{body.b}", "{body.a}3{body.b}é"]
    {
        let keys = column(&sandbox.rows(&format!("fingerprint a.jsonl --key '{template}'")), "operation_key");
        assert_eq!(keys.iter().unique().count(), pairs.len(), "{template}");
    }
}

#[test]
fn customer_data_goes_into_a_key_as_a_hash() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &orders(2));
    let keys = column(&sandbox.rows("fingerprint a.jsonl --key 'welcome:{body.billing.email}'"), "operation_key");
    assert!(keys[0] == keys[1] && keys[0].starts_with("welcome:") && !keys[0].contains("zoe"), "{keys:?}");
}
