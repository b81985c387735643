//! What `explain --resource` finds in files, it finds in a ledger of them, also where that takes other resources.

use crate::listen::Listener;
use crate::on_both;
use crate::support::deliveries::{EPOCH, payment, plain, stripe};
use crate::support::*;

fn adyen(at: f64, payments: &[(&str, &str)]) -> Delivery {
    let item = |(id, order): &(&str, &str)| json!({ "NotificationRequestItem": { "eventCode": "AUTHORISATION", "success": "true", "pspReference": id, "merchantReference": order, "amount": { "value": 5 } } });
    plain(at, &[], json!({ "live": "true", "notificationItems": Value::from_iter(payments.iter().map(item)) }))
}

fn paid_twice(sandbox: &Sandbox) {
    sandbox.capture("a", [&adyen(0.0, &[("101", "A"), ("102", "B")]), &payment("evt_1", 1.0, "pi_1", "7")]);
    sandbox.capture("b", [&adyen(9.0, &[("103", "C"), ("104", "B")]), &payment("evt_2", 10.0, "pi_2", "7")]);
    sandbox.expect(0, "import a");
    sandbox.expect(0, "import b");
}

#[track_caller]
fn assert_finds_the_other_payments(sandbox: &Sandbox) {
    for (resource, code) in [("101", 0), ("102", 3), ("103", 0), ("104", 3), ("pi_1", 3), ("pi_2", 3)] {
        let explain =
            |paths| sandbox.json(code, &format!("explain {paths} --resource {resource} --fail-on double-payment"));
        let (in_files, in_ledger) = (explain("a b"), explain(""));
        assert_eq!(in_ledger["findings"], in_files["findings"], "{resource}");
        assert_eq!(in_ledger["timeline"].as_array().unwrap().len(), 1);
    }
}

/// A checkout and its invoice tell of one payment, and the next month's invoice of another.
fn subscribed() -> [Delivery; 3] {
    let session = json!({ "id": "cs_1", "object": "checkout.session", "invoice": "in_1" });
    let invoice = |event, id, at| stripe(event, "invoice.paid", at, json!({ "id": id, "object": "invoice" }));
    [
        stripe("evt_1", "checkout.session.completed", 0.0, session),
        invoice("evt_2", "in_1", 9_000.0),
        invoice("evt_3", "in_2", 9_001.0),
    ]
}

#[track_caller]
fn assert_finds_the_other_event(sandbox: &Sandbox) {
    for filter in ["", "--resource cs_1", "--resource in_1"] {
        assert_eq!(sandbox.findings(filter), ["same-operation"], "{filter}");
    }
    assert!(sandbox.findings("--resource in_2").is_empty());
}

on_both! {
    fn the_other_event_about_one_payment_is_found(sandbox) {
        sandbox.capture("a", &subscribed());
        sandbox.expect(0, "import a");
        assert_finds_the_other_event(&sandbox);
    }

    fn the_other_event_is_found_among_those_that_were_received(sandbox) {
        let listener = Listener::start(&sandbox, "--secret env:SECRET");
        let now = (jiff::Timestamp::now().as_second() - EPOCH) as f64;
        for event in subscribed() {
            assert_eq!(event.at(now).stripe_signed(SECRET).post(listener.port), Some(200));
        }
        assert_finds_the_other_event(&sandbox);
    }

    fn the_webhook_to_keep_is_chosen_by_every_order(sandbox) {
        let saved = |webhook, id, at| woo(webhook, at, order(id, "processing", at));
        let copy = woo(2, 0.3, order(100, "processing", 0.0));
        sandbox.capture("a", &[saved(1, 100, 0.0), copy, saved(1, 102, 600.0)]);
        sandbox.expect(0, "import a");
        for command in ["explain a", "explain", "registrations"] {
            sandbox.expect(0, &format!("{command} --resource 100")).says("pause webhook 2");
        }
    }

    fn a_delivery_id_that_another_order_had_is_found(sandbox) {
        let saved = |id, at| woo(1, at, order(id, "processing", at));
        sandbox.capture("a", &[saved(1, 0.1), saved(2, 0.6), saved(3, 1.1)]);
        sandbox.expect(0, "import a");
        assert_eq!(sandbox.findings("--resource 2"), ["shared-delivery-id"]);
        assert!(sandbox.findings("--resource 3").is_empty());
    }

    fn the_other_payment_for_an_order_is_found(sandbox) {
        paid_twice(&sandbox);
        assert_finds_the_other_payments(&sandbox);
    }

    fn failures_disable_a_webhook_only_if_they_came_in_a_row(sandbox) {
        let sent = |id: u64, second: u32, status| {
            let at = f64::from(second);
            woo(1, at, order(id, &format!("step-{second}"), at)).answered(status)
        };
        let apart = (0..16).map(|second| if second % 2 == 0 { sent(1, second, 500) } else { sent(2, second, 200) });
        sandbox.capture("a", &apart.collect::<Vec<_>>());
        sandbox.expect(0, "import a");
        sandbox.expect(0, "explain --resource 1 --fail-on disabled-webhook");
        sandbox.capture("b", &(20..28).map(|second| sent(second.into(), second, 500)).collect::<Vec<_>>());
        sandbox.expect(0, "import b");
        sandbox.expect(3, "explain --resource 23 --fail-on disabled-webhook");
    }

    fn an_invalid_signature_is_judged_beside_the_valid_ones(sandbox) {
        let forged = woo(1, 9.0, order(2, "processing", 9.0)).altered("processing", "completed");
        sandbox.capture("a", [&deliveries::save(0.0, "processing"), &forged]);
        sandbox.expect(0, "import a --secret env:SECRET");
        sandbox.expect(0, "explain --resource 2").says("although others from it verify");
    }

    fn a_test_event_is_found_among_live_ones(sandbox) {
        let test = payment("evt_2", 9.0, "pi_2", "8").altered(r#""livemode": true"#, r#""livemode": false"#);
        sandbox.capture("a", [&payment("evt_1", 0.0, "pi_1", "7"), &test]);
        sandbox.expect(0, "import a");
        assert_eq!(sandbox.findings("--resource pi_2"), ["wrong-environment"]);
    }
}

#[test]
fn payments_are_found_in_a_ledger_that_did_not_list_them() {
    let sandbox = Sandbox::new();
    paid_twice(&sandbox);
    let ledger = rusqlite::Connection::open(sandbox.path("ledger.db")).unwrap();
    ledger.execute("DELETE FROM hashes WHERE hash = 1", []).unwrap();
    for order in ["A", "B", "C", "7"] {
        let hash = xxhash_rust::xxh3::xxh3_64_with_seed(order.as_bytes(), 2).cast_signed();
        assert!(ledger.execute("DELETE FROM recent_hashes WHERE hash = ?1", [hash]).unwrap() > 0);
    }
    assert_finds_the_other_payments(&sandbox);
}

#[test]
fn events_are_found_in_a_ledger_that_did_not_list_their_occasions() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", &subscribed());
    sandbox.expect(0, "import a");
    let ledger = rusqlite::Connection::open(sandbox.path("ledger.db")).unwrap();
    ledger.execute("DELETE FROM hashes WHERE hash = 1", []).unwrap();
    let hash = xxhash_rust::xxh3::xxh3_64_with_seed(b"in_1", 3).cast_signed();
    assert_eq!(ledger.execute("DELETE FROM recent_hashes WHERE hash = ?1", [hash]).unwrap(), 2);
    assert_finds_the_other_event(&sandbox);
}

#[test]
fn a_key_that_another_resource_shares_is_found() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", &deliveries::orders(2));
    sandbox.expect(0, "import a");
    assert!(sandbox.findings("--resource 2 --key 'k:{body.status}'").contains(&"same-operation".to_owned()));
}
