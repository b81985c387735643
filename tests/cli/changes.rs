//! Which deliveries are one change, and which records are one delivery.

use itertools::Itertools;

use crate::support::deliveries::{orders, payment, plain};
use crate::support::*;

/// For each delivery, the number of the first delivery of its change.
#[track_caller]
fn changes(deliveries: &[Delivery]) -> Vec<u64> {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", deliveries);
    sandbox.rows("fingerprint a.jsonl").iter().map(|row| row["change"].as_u64().unwrap()).collect()
}

/// Snapshots of one order that all have one modified time.
fn saves(saves: &[(u32, f64, &str)]) -> Vec<Delivery> {
    saves.iter().map(|(webhook, at, status)| woo(*webhook, *at, order(1, status, 0.0))).collect()
}

#[test]
fn a_return_to_an_earlier_state_is_a_change_and_a_plain_save_is_not() {
    assert_eq!(changes(&saves(&[(1, 0.0, "a"), (1, 5.0, "a"), (1, 9.0, "b"), (1, 20.0, "a")])), [1, 1, 3, 4]);
    assert_eq!(changes(&saves(&[(1, 0.1, "a"), (1, 0.4, "b"), (1, 0.7, "a")])), [1, 2, 3]);
}

#[test]
fn a_second_webhook_that_lags_adds_no_change() {
    let lagging = [
        (1, 0.1, "a"),
        (1, 2.0, "a"),
        (1, 4.0, "b"),
        (1, 6.0, "a"),
        (2, 10.0, "a"),
        (2, 12.0, "a"),
        (2, 14.0, "b"),
        (2, 16.0, "a"),
    ];
    assert_eq!(changes(&saves(&lagging)), [1, 1, 3, 4, 1, 1, 3, 4]);
    assert_eq!(changes(&saves(&[(1, 0.0, "a"), (2, 0.1, "a"), (1, 3.0, "b"), (2, 6.0, "a")])), [1, 1, 3, 4]);
}

#[test]
fn a_late_resend_joins_its_change_unless_one_second_held_both() {
    let mut resent = saves(&[(1, 0.0, "a"), (1, 30.0, "b")]);
    resent.push(resent[0].clone().at(300.0));
    assert_eq!(changes(&resent), [1, 2, 1]);
    resent[1] = saves(&[(1, 0.5, "b")]).remove(0);
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &resent);
    sandbox.expect(0, "explain a.jsonl").says("Cannot tell whether delivery 3 is new or a repeat");
}

#[test]
fn volatile_fields_do_not_make_a_change() {
    let product = |webhook, related: [u32; 2], link| {
        woo(webhook, 0.0, json!({ "id": 1, "related_ids": related, "_links": { "self": link } }))
    };
    assert_eq!(changes(&[product(1, [2, 3], "v2"), product(2, [3, 2], "v3"), product(1, [2, 4], "v2")]), [1, 1, 3]);
}

#[test]
fn deleting_again_after_a_restore_is_a_change() {
    let deleted = |at| woo(3, at, json!({ "id": 1 })).topic("order.deleted");
    assert_eq!(
        changes(&[deleted(0.0), woo(4, 9.0, order(1, "pending", 9.0)).topic("order.restored"), deleted(20.0)]),
        [1, 2, 3]
    );
}

#[test]
fn shops_topics_and_modes_keep_changes_apart() {
    let one = orders(1).remove(0);
    assert_eq!(
        changes(&[
            one.clone(),
            one.clone().header("X-WC-Webhook-Source", "https://south.example/"),
            one.topic("product.updated")
        ]),
        [1, 2, 3]
    );
    let live = payment("evt_1", 0.0, "pi_1", "1");
    assert_eq!(
        changes(&[
            live.clone(),
            live.clone().altered("4900", "1"),
            live.altered("\"livemode\": true", "\"livemode\": false")
        ]),
        [1, 1, 3]
    );
}

#[test]
fn without_ids_only_copies_from_two_registrations_pair_off() {
    let refund = |webhook, at| woo(webhook, at, json!({ "action": "refunded", "arg": 1 })).topic("action.refunded");
    assert_eq!(
        changes(&[refund(1, 0.0), refund(1, 2.0), refund(2, 4.0), refund(2, 6.0), refund(2, 8.0)]),
        [1, 2, 1, 2, 5]
    );
    assert_eq!(changes(&[plain(0.0, &[], "id=tr_1"), plain(9.0, &[], "id=tr_1")]), [1, 2]);
}

#[test]
fn a_batch_is_its_set_of_ids() {
    let batch = |ids: &[&str]| {
        plain(
            0.0,
            &[],
            ids.iter().map(|id| json!({ "sg_event_id": id, "sg_message_id": id, "event": "open" })).collect::<Value>(),
        )
    };
    assert_eq!(changes(&[batch(&["a", "b"]), batch(&["b", "a"]), batch(&["a"]), batch(&["a", "c"])]), [1, 1, 3, 4]);
}

#[test]
fn an_id_that_is_not_confirmed_to_survive_a_retry_folds_nothing() {
    let twice = |header| {
        [0.0, 9.0].map(|at| {
            plain(
                at,
                &[header, ("Idempotency-Key", "k")],
                json!({ "type": "Issue", "action": "update", "data": { "id": "1" } }),
            )
        })
    };
    assert_eq!(changes(&twice(("Linear-Delivery", "d"))), [1, 2]);
    assert_eq!(changes(&twice(("X-Gitlab-Event", "Issue Hook"))), [1, 1]);
}

#[test]
fn a_missing_source_adopts_the_only_one_that_fits() {
    let known = orders(1).remove(0);
    let bare = known.clone().at(9.0).without("X-WC-Webhook-Source").without("X-WC-Webhook-Topic");
    assert_eq!(changes(&[known.clone(), bare.clone()]), [1, 1]);
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &[known.clone(), known.header("X-WC-Webhook-Source", "https://south.example/"), bare]);
    sandbox.expect(0, "explain a.jsonl").says("Cannot tell whether delivery 3");
}

#[test]
fn a_senders_log_and_a_receivers_capture_merge_with_the_facts_of_both() {
    let (sandbox, deliveries) = (Sandbox::new(), orders(3));
    sandbox.write("shop.log", deliveries.iter().map(|d| d.clone().answered(500).logged(false)).join(""));
    deliveries.iter().enumerate().for_each(|(at, d)| {
        sandbox.write(&format!("requests/{}.http", at + 9), d.clone().to("http://app:3000/hooks").raw())
    });
    for paths in ["shop.log requests", "requests/* shop.log shop.log"] {
        let rows = sandbox.rows(&format!("fingerprint {paths} --secret env:SECRET"));
        let facts = rows.iter().map(|row| {
            ["resource", "signature", "response_status", "receiver", "received_at"]
                .map(|field| row[field].to_string())
                .join(" ")
        });
        let expected =
            (1..=3).map(|n| format!(r#""{n}" "valid" 500 "erp.example.com/hooks" "2026-03-14T10:00:0{n}Z""#));
        assert_eq!(facts.collect_vec(), expected.collect_vec());
    }
}

#[test]
fn identical_requests_are_two_within_a_capture_and_one_across_captures() {
    let (sandbox, request) = (Sandbox::new(), orders(1).remove(0));
    for name in ["one/1.http", "one/2.http", "two/1.http"] {
        sandbox.write(name, request.raw());
    }
    let count = |paths: &str| sandbox.rows(&format!("fingerprint {paths}")).len();
    assert_eq!(
        ["one", "one/1.http one/2.http", "one two", "one/1.http two", "one one/1.http"].map(count),
        [2, 2, 2, 1, 2]
    );
}

#[test]
fn a_wrong_clock_merges_only_where_other_requests_bear_it_out() {
    let (sandbox, deliveries) = (Sandbox::new(), orders(3));
    let later = deliveries.iter().map(|d| d.clone().at(d.at.unwrap() + 3600.0)).collect_vec();
    sandbox.capture("proxy.jsonl", &deliveries);
    sandbox.capture("local-time.jsonl", &later);
    sandbox.capture("next-day.jsonl", &later[..1]);
    assert_eq!(sandbox.rows("fingerprint proxy.jsonl local-time.jsonl").len(), 3);
    let report = sandbox.json(0, "explain proxy.jsonl next-day.jsonl");
    assert_eq!([&report["findings"][0]["kind"], &report["findings"][0]["confidence"]], ["redelivery", "unknown"]);
}

#[test]
fn rotated_logs_are_read_oldest_first_as_one_capture() {
    let sandbox = Sandbox::new();
    for (name, status) in [(".1-2026-03-14-aa", "a"), (".0-2026-03-14-bb", "b"), ("-2026-03-14-cc", "a")] {
        sandbox.write(&format!("logs/webhooks-delivery{name}.log"), woo(1, 0.0, order(1, status, 0.0)).logged(true));
    }
    for paths in ["logs", "logs/*"] {
        let places = column(&sandbox.rows(&format!("fingerprint {paths}")), "place");
        assert_eq!(
            places.iter().map(|place| &place[place.len() - 14..place.len() - 12]).collect_vec(),
            ["aa", "bb", "cc"]
        );
    }
}

#[test]
fn filters_select_last() {
    let sandbox = Sandbox::new();
    sandbox.capture(
        "a.jsonl",
        orders(3).iter().chain([&payment("evt_1", 9.0, "pi_1", "1").to("https://pay.example.com/in")]),
    );
    for (filter, numbers) in [
        ("--resource 2", "2"),
        ("--topic 'order.*' --since 2026-03-14T10:00:02Z", "2 3"),
        ("--until '2026-03-14 11:00:01' --tz +01:00", "1"),
        ("--receiver http://PAY.example.com:80/in/", "4"),
        ("--source shop.example.com --registration 1", "1 2 3"),
        ("--provider stripe", "4"),
    ] {
        assert_eq!(column(&sandbox.rows(&format!("fingerprint a.jsonl {filter}")), "n").join(" "), numbers, "{filter}");
    }
}
