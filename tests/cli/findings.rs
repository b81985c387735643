//! Each finding, and the look-alike that it must leave alone.

use itertools::Itertools;

use crate::support::deliveries::{orders, payment, ping, plain, shopify};
use crate::support::*;

struct Incident(Sandbox);

fn incident(deliveries: &[Delivery]) -> Incident {
    let sandbox = Sandbox::new().with("OTHER", "other-secret");
    sandbox.capture("a.jsonl", deliveries);
    Incident(sandbox)
}

impl Incident {
    /// `expected` has each problem as `confidence kind`. The notes are left out.
    #[track_caller]
    fn shows(&self, options: &str, expected: &[&str]) -> Ran {
        let explain = format!("explain a.jsonl {options} --secret env:SECRET --secret env:OTHER");
        let report = self.0.json(0, &explain);
        let findings = report["findings"].as_array().unwrap();
        let found = column(findings, "confidence")
            .into_iter()
            .zip(column(findings, "kind"))
            .map(|(confidence, kind)| format!("{confidence} {kind}"));
        assert_eq!(
            found
                .filter(|found| !found.ends_with("no-op-update") && !found.ends_with("shared-delivery-id"))
                .collect_vec(),
            expected,
            "{report:#}"
        );
        let is_clear = expected.is_empty() && (!options.contains("--effects") || report["gaps"] == json!([]));
        self.0.expect(if is_clear { 0 } else { 3 }, &format!("{explain} --fail-on any"))
    }

    fn with(self, name: &str, content: impl ToString) -> Incident {
        self.0.write(name, content.to_string());
        self
    }
}

#[track_caller]
fn shows(deliveries: &[Delivery], expected: &[&str]) -> Ran {
    incident(deliveries).shows("", expected)
}

fn from(webhook: u32, id: u64, at: f64) -> Delivery {
    woo(webhook, at, order(id, "processing", id as f64))
}

#[test]
fn duplicate_registration() {
    shows(&[from(1, 1, 1.0), from(2, 1, 1.1), from(2, 2, 9.0)], &["proven duplicate-registration"])
        .says("pause webhook 1")
        .says("nothing is lost");
    shows(&[from(2, 1, 1.0), from(1, 1, 1.1), from(1, 2, 9.0)], &["proven duplicate-registration"])
        .says("pause webhook 2");
    // One of them is minutes behind in the shop's queue.
    shows(
        &[from(1, 1, 1.0), from(1, 2, 2.0), from(2, 1, 201.0), from(2, 2, 202.0)],
        &["proven duplicate-registration"],
    );
    shows(&[shopify("e", "d1", 0.0), shopify("e", "d2", 0.3)], &["likely duplicate-registration"]);
    let event = payment("evt_1", 0.0, "pi_1", "1");
    shows(&[event.clone(), event.clone().at(0.04).stripe_signed("other-secret")], &["proven duplicate-registration"]);

    shows(&[from(1, 1, 1.0), from(2, 1, 1.1).to("https://crm.example.com/hooks")], &[]);
    shows(&[from(1, 1, 1.0), from(2, 1, 1.1).header("X-WC-Webhook-Source", "https://south.example/")], &[]);
    // One replaced the other, and then sent a save that changed nothing.
    shows(&[from(1, 1, 1.0), from(1, 2, 2.0), woo(2, 30.0, order(2, "processing", 30.0)), from(2, 3, 31.0)], &[]);
    shows(&[event.clone().answered(500), event.at(3600.0).stripe_signed("other-secret")], &["proven retry"]);
}

#[test]
fn lists_with_and_without_their_source_are_one_finding() {
    let sandbox = Sandbox::new();
    let entry = |id: u32| json!({ "id": id, "status": "active", "topic": "order.updated", "delivery_url": "https://erp.example/in" });
    let mut sourced = entry(1);
    sourced["_links"] = json!({ "self": [{ "href": "https://shop.example/wp-json/wc/v3/webhooks/1" }] });
    sandbox.write("a.json", json!([sourced]).to_string());
    sandbox.write("b.json", json!([entry(2), entry(3)]).to_string());
    let report = sandbox.json(0, "registrations a.json b.json");
    assert_eq!(column(report["findings"].as_array().unwrap(), "registrations"), [r#"["1","2","3"]"#]);
}

#[test]
fn a_thousand_orders_are_one_short_finding() {
    let doubled = (1..=1000).flat_map(|id| [from(1, id, id as f64), from(2, id, id as f64 + 0.1)]).collect_vec();
    let ran = shows(&doubled, &["proven duplicate-registration"]);
    assert!(ran.says("1000 changes arrived twice").stdout.lines().count() < 15);
}

#[test]
fn a_log_without_bodies_says_what_it_can_and_cannot_prove() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "shop.log",
        [from(2, 1, 1.0), from(1, 1, 1.0), from(2, 2, 9.0), from(1, 2, 9.0)].map(|d| d.logged(false)).concat(),
    );
    sandbox
        .expect(0, "explain shop.log")
        .says("PROVEN Duplicate registration")
        .says("cannot show which resources changed")
        .says("WP_DEBUG");
    assert_eq!(sandbox.json(0, "explain shop.log")["changes"], json!(null));
}

#[test]
fn retry_and_redelivery() {
    let event = payment("evt_1", 0.0, "pi_1", "1");
    let again = event.clone().at(3600.0).stripe_signed(SECRET);
    shows(&[event.clone().answered(500), again.clone()], &["proven retry"]);
    shows(&[event.clone(), again.clone()], &["likely redelivery"]);
    shows(&[Delivery { status: None, ..event }, again], &["unknown retry"]).says("cannot tell");
    // Shopify's timeout is not confirmed.
    shows(&[shopify("e", "d", 0.0).taking(6800), shopify("e", "d", 70.0)], &["likely retry"]);
    shows(&[github("g", "1", 0.0).answered(502), github("g", "1", 900.0)], &["proven redelivery"]);
    shows(&[from(1, 1, 1.0).answered(500), from(1, 1, 1.0).at(300.0)], &["proven redelivery"]);
    shows(&[from(1, 1, 1.0), from(1, 1, 1.0).at(1.5)], &[]).says("two saves in one second");
}

#[test]
fn a_retry_shows_among_any_number_of_receivers() {
    let to = |receiver: u32, at| payment("evt_1", at, "pi_1", "1").to(&format!("https://r{receiver}.example/in"));
    let first = (0..40).map(|receiver| to(receiver, 0.0).answered(if receiver == 0 { 500 } else { 200 }));
    shows(&first.chain([to(0, 3600.0)]).collect_vec(), &["proven retry"]);
}

#[test]
fn an_event_list_alone_clears_nothing() {
    let sandbox = Sandbox::new();
    let event: Value = serde_json::from_str(&payment("evt_1", 0.0, "pi_1", "1").body).unwrap();
    sandbox.write("events.json", json!({ "object": "list", "data": [event] }).to_string());
    let ran = sandbox.expect(0, "explain events.json");
    assert!(!ran.says("not what arrived").stdout.contains("Nothing is wrong"));
}

#[test]
fn an_access_log_cannot_tell_a_ping_from_a_change_or_its_lines_from_another_logs() {
    let sandbox = Sandbox::new();
    let line = |second: u32| {
        format!(
            "192.0.2.1 - - [02/Jan/2026:09:00:{second:02} +0000] \"POST /in HTTP/1.1\" 401 0 \"-\" \"WooCommerce/9.3.3 Hookshot\"\n"
        )
    };
    for (log, confidence) in [(line(10), "unknown"), (line(10) + &line(20), "likely")] {
        sandbox.write("a.log", log);
        let finding = &sandbox.json(0, "explain a.log")["findings"][0];
        assert_eq!([&finding["kind"], &finding["confidence"]], ["lost", confidence]);
    }
    for (second, overlaps) in [(21, true), (40, false)] {
        sandbox.write("b.log", line(second));
        let notes = sandbox.json(0, "explain a.log b.log")["notes"].to_string();
        assert_eq!(notes.contains("2 deliveries may also be in another capture"), overlaps, "{notes}");
    }
}

#[test]
fn overlap() {
    shows(&[from(1, 1, 1.0).taking(400), from(2, 1, 1.1)], &["proven duplicate-registration", "proven overlap"]);
    shows(&[from(1, 1, 1.0).taking(400), from(1, 2, 1.1)], &[]);
    // Whole seconds cannot show it.
    let sandbox = Sandbox::new();
    sandbox.write("shop.log", [from(1, 1, 1.0), from(2, 1, 1.0)].map(|d| d.logged(true)).concat());
    assert_eq!(sandbox.findings("shop.log"), ["duplicate-registration"]);
}

#[test]
fn same_operation_and_double_payment() {
    let refund = |event, at, refunded| {
        stripe(event, "charge.refunded", at, json!({ "id": "ch_1", "amount_refunded": refunded }))
    };
    let refunds = incident(&[refund("evt_1", 0.0, 10), refund("evt_2", 9.0, 25)]);
    refunds.shows("", &[]).says("Nothing is wrong");
    refunds.shows("--key '{resource}'", &["proven same-operation"]);
    shows(&[refund("evt_1", 0.0, 10), refund("evt_2", 1.0, 10)], &["likely same-operation"]);

    let first = payment("evt_1", 0.0, "pi_1", "7");
    shows(&[first.clone(), payment("evt_2", 45.0, "pi_2", "7")], &["proven double-payment"]).says("pi_1 and pi_2");
    let charge = |event, id, captured| {
        stripe(
            event,
            "charge.succeeded",
            1.0,
            json!({ "id": id, "object": "charge", "captured": captured, "metadata": { "order_id": "7" } }),
        )
    };
    shows(
        &[first, charge("evt_2", "ch_1", true), charge("evt_3", "ch_2", false), payment("evt_4", 9.0, "pi_3", "8")],
        &[],
    );
}

#[test]
fn out_of_order_and_illegal_transition() {
    let (created, paid) =
        (woo(5, 9.0, order(1, "pending", 0.0)).topic("order.created"), woo(1, 5.0, order(1, "completed", 4.0)));
    shows(&[paid.clone(), created.clone()], &["proven out-of-order"]);
    shows(&[paid.clone(), created.clone().to("https://crm.example.com/")], &[]);
    let in_order = incident(&[created.at(1.0), paid]);
    in_order.shows("", &[]).says("Not duplicates: order 1 really changed 2 times");
    in_order
        .shows(&format!("--config {}", fixture("shop.toml")), &["proven illegal-transition"])
        .says("pending to completed");
}

#[test]
fn lost() {
    shows(&[from(1, 1, 1.0).answered(301)], &["proven lost"]).says("counts 301 as success").says("never retries");
    shows(&[payment("evt_1", 0.0, "pi_1", "1").answered(308)], &["likely lost"]).says("retries for 3 days");
    let failing = orders(9).into_iter().map(|d| d.answered(500)).collect_vec();
    shows(&failing, &["likely disabled-webhook", "proven lost"]).says("10:00:07 UTC (delivery 7)");
    shows(&[from(1, 1, 1.0).answered(500), from(2, 1, 1.1)], &["proven duplicate-registration"]);
    shows(&[Delivery { status: None, ..from(1, 1, 1.0) }], &[]).says("cannot show what was lost");
    // The retry's body was not logged, so it may well be the same event.
    let event = payment("evt_1", 0.0, "pi_1", "1");
    let unlogged = Delivery {
        body: String::new(),
        ..event.clone().at(60.0).stripe_signed(SECRET).header("Content-Length", "300")
    };
    shows(&[event.answered(500), unlogged], &["likely lost"]);
    let failed = from(1, 1, 1.0).answered(500);
    shows(&[failed.clone(), failed.at(60.0).to("/hooks").answered(200)], &["unknown lost"]).says("by which host");
    // With no event id, equal bytes may be a retry, but only if they come afterwards.
    let request = |at, status| plain(at, &[], "{}").answered(status);
    shows(&[request(0.0, 429), request(60.0, 200)], &["unknown lost"]).says("If that was a retry");
    shows(&[request(0.0, 200), request(60.0, 429)], &["likely lost"]);
}

#[test]
fn wrong_environment_and_error_payload() {
    let test =
        payment("evt_2", 9.0, "pi_2", "2").altered("\"livemode\": true", "\"livemode\": false").stripe_signed(SECRET);
    shows(&[payment("evt_1", 0.0, "pi_1", "1"), test.clone()], &["proven wrong-environment"]);
    shows(&[payment("evt_1", 0.0, "pi_1", "1"), test.to("https://staging.example.com/")], &[]);
    let error = json!({ "code": "woocommerce_rest_cannot_view", "message": "Sorry", "data": { "status": 403 } });
    shows(&[woo(1, 0.0, error)], &["proven error-payload"]).says("carried no change");
    shows(&[woo(1, 0.0, json!({ "id": 5, "code": "SUMMER" })).topic("coupon.created")], &[]);
}

#[test]
fn ping_trouble() {
    shows(&[ping(1, 0.0), ping(1, 600.0)], &["likely ping-trouble"]);
    shows(&[ping(1, 0.0).answered(401), from(1, 1, 1.0), ping(1, 1.1).answered(401)], &["proven ping-trouble"])
        .says("exactly 200");
    shows(&[ping(1, 0.0), ping(2, 0.5), from(1, 1, 1.0)], &[]);
}

#[test]
fn a_forgery_is_no_change_but_a_missing_secret_is_no_forgery() {
    let forged = from(1, 2, 2.0).altered("processing", "completed");
    shows(&[from(1, 1, 1.0), forged.clone()], &["proven bad-signature"])
        .says("carried 1 change")
        .says("acknowledged 1 of them");
    let ran = shows(&[forged], &["likely bad-signature"]);
    assert!(!ran.says("carried 1 change").says("secret is missing or wrong").stdout.contains("forged"));
    shows(&[payment("evt_1", 0.0, "pi_1", "1").at(301.0)], &["proven bad-signature"]).says("too old");
}

fn shipments(rows: &[(&str, u32, f64)]) -> String {
    rows.iter().fold("Order ID,shipment_id,created_at\n".to_owned(), |text, (order, id, at)| {
        format!("{text}{order},S{id},{}\n", deliveries::time(*at))
    })
}

#[test]
fn a_duplicate_effect_is_traced_to_the_first_step_that_doubled() {
    let twice = shipments(&[("1", 1, 2.0), ("1", 2, 400.0)]);
    let edited = woo(1, 300.0, json!({ "id": 1, "status": "processing", "date_modified_gmt": "2026-03-14T10:05:00" }));
    for (second, other, step) in [
        (Some(from(2, 1, 1.1)), Some("proven duplicate-registration"), "at the registration"),
        (Some(from(1, 1, 1.0).at(300.0)), Some("proven redelivery"), "at the delivery"),
        (Some(edited), Some("proven same-operation"), "at the receiver"),
        (None, None, "became two downstream"),
    ] {
        let expected = ["proven duplicate-effect"].into_iter().chain(other).collect_vec();
        let deliveries = [from(1, 1, 1.0)].into_iter().chain(second).collect_vec();
        incident(&deliveries)
            .with("done.csv", &twice)
            .shows("--effects done.csv --key 'ship:{resource}'", &expected)
            .says(step);
    }
}

#[test]
fn an_effect_is_missing_only_where_the_table_could_have_shown_it() {
    let options = "--effects done.csv --key 'ship:{resource}'";
    let with = |rows: &[(&str, u32, f64)]| incident(&orders(4)).with("done.csv", shipments(rows));
    with(&[("1", 1, 1.5), ("#3", 2, 62.5), ("3.0", 2, 62.5)])
        .shows(options, &["proven missing-effect"])
        .says("period: ship:2.");
    with(&[("SO-1", 1, 1.5), ("SO-3", 2, 62.5)]).shows(options, &["unknown missing-effect"]);
    let two_shops = [from(1, 1, 1.0), from(1, 1, 2.0).header("X-WC-Webhook-Source", "https://south.example/")];
    incident(&two_shops)
        .with("done.csv", shipments(&[("1", 1, 2.5), ("1", 2, 3.0)]))
        .shows(options, &[])
        .says("cannot speak for 2 operations");

    let events =
        [payment("evt_1", 0.0, "pi_1", "1"), payment("evt_2", 5.0, "pi_2", "2"), payment("evt_3", 9.0, "pi_3", "3")];
    let table = "id,event_id,processing_status,created_at\n1,evt_1,FAILED,1773482400\n2,evt_1,DONE,1773482401\n3,evt_2,PENDING,1773482405\n4,evt_3,DONE,1773482409\n";
    incident(&events).with("events.csv", table).shows("--effects events.csv", &["proven missing-effect"]).says("pi_2.");
}

#[test]
fn a_delivery_without_its_body_may_be_a_missing_step() {
    let [first, between, last] =
        [(0.0, "a"), (50.0, "b"), (100.0, "c")].map(|(at, status)| woo(1, at, order(1, status, at)));
    let rules = "[lifecycle]\nstatus = '{body.status}'\nallow = { a = ['b'], b = ['c'] }";
    let incident = incident(&[first, last]).with("rules.toml", rules).with("b.log", between.logged(false));
    incident.shows("--config rules.toml", &["proven illegal-transition"]);
    incident.shows("b.log --config rules.toml", &["likely illegal-transition"]);
}

#[test]
fn an_expiry_is_not_passed_on_evidence_without_times() {
    let untimed = Delivery { at: None, ..payment("evt_1", 0.0, "pi_1", "1") };
    let sandbox = incident(&[untimed.clone(), untimed]).0;
    let report = sandbox.json(0, "keys a.jsonl --ttl 1h");
    for key in report["keys"].as_array().unwrap().iter().filter(|key| key["key"] == "{event}") {
        assert_eq!(key["without_time"], u8::from(key["ttl"] == 3600), "{key}");
    }
    sandbox.expect(0, "keys a.jsonl --ttl 1h").says("1 more if");
}

#[test]
fn keys_are_judged_both_ways() {
    let save = |webhook, at, status| woo(webhook, at, order(1, status, at));
    let sandbox = incident(&[
        save(1, 0.1, "pending"),
        save(1, 0.5, "processing"),
        save(2, 0.6, "processing"),
        save(1, 700.0, "processing"),
    ])
    .0;
    let report = sandbox.json(0, "keys a.jsonl --try '{resource}:{body.status}'");
    let scores = report["keys"].as_array().unwrap().iter().map(|key| {
        format!("{} {} {} {}", key["key"].as_str().unwrap(), key["ttl"], key["repeats_passed"], key["changes_dropped"])
    });
    assert_eq!(
        scores.collect_vec(),
        [
            "{resource} null 0 1",
            "{delivery} null 1 0",
            "{event} null 2 0",
            "{body_sha256} null 1 0",
            "{resource} 600 0 0",
            "{resource}:{body.status} null 0 0"
        ]
    );
    assert_eq!(report["recommended"], "{resource}:{body.status}");
    sandbox.capture("a.jsonl", &[save(1, 0.1, "processing"), save(1, 0.5, "on-hold"), save(1, 0.9, "processing")]);
    let report = sandbox.json(0, "keys a.jsonl");
    assert_eq!(
        (column(report["keys"].as_array().unwrap(), "changes_dropped").join(" "), &report["recommended"]),
        ("2 2 0 1 2".to_owned(), &json!(null))
    );
}
