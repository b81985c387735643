//! What `explain` makes of an outage, of a log with no bodies, and of a table of effects.

use itertools::Itertools;

use crate::naming::{log, mysql, row, sent, state};
use crate::on_both;
use crate::support::deliveries::{payment, time};
use crate::support::*;

/// Order 1 is acknowledged at 10:00, and then so many fail, an hour later and a minute apart.
fn failing(failures: u32) -> Vec<Delivery> {
    let failed = (0..failures).map(|n| sent(2, f64::from(3600 + 60 * n), u64::from(n) + 2).answered(502));
    [sent(2, 0.0, 1)].into_iter().chain(failed).collect()
}

fn with_log(entries: &[Delivery]) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.variables.remove("HOOKSLEUTH_LEDGER");
    sandbox.write("wc.log", log(entries));
    sandbox
}

fn listed(id: u32, status: &str) -> Value {
    listed_at(id, status, 3960.0)
}

fn listed_at(id: u32, status: &str, modified: f64) -> Value {
    json!({ "id": id, "status": status, "topic": "order.updated", "delivery_url": "https://erp.example.com/hooks",
        "date_modified_gmt": time(modified)[..19], "_links": { "self": [{ "href": "https://shop.example.com/wp-json/wc/v3/webhooks/2" }] } })
}

fn found(sandbox: &Sandbox, arguments: &str, kind: &str) -> Vec<Value> {
    let report = sandbox.json(0, &format!("explain {arguments}"));
    report["findings"].as_array().unwrap().iter().filter(|finding| finding["kind"] == kind).cloned().collect()
}

const PULL: &str = "hooksleuth pull woocommerce https://shop.example.com --auth env:WC_KEY --since";

#[test]
fn a_log_with_no_bodies_leads_to_a_pull_of_the_outage() {
    let sandbox = with_log(&[failing(6), vec![sent(2, 9000.0, 20)]].concat());
    assert_eq!(sandbox.findings("wc.log"), ["lost"]);
    let window = "2026-03-14T09:50Z --until 2026-03-14T12:30:00Z";
    assert_eq!(
        found(&sandbox, "wc.log", "lost")[0]["command"],
        format!("{PULL} {window} --logs wc.log --output outage.jsonl")
    );
    sandbox.expect(0, "explain wc.log").says("SELECT * FROM wp_actionscheduler_actions WHERE hook =");
}

#[test]
fn a_disabled_webhook_has_a_window_that_stays_open_until_it_sends_again() {
    let command = |later: &[Delivery]| {
        let finding = found(&with_log(&[&failing(7), later].concat()), "wc.log", "disabled-webhook").remove(0);
        assert!(finding["summary"].as_str().unwrap().contains("2026-03-14 11:06:00 UTC"));
        finding["command"].as_str().unwrap().replace(PULL, "").replace(" --logs wc.log --output outage.jsonl", "")
    };
    assert_eq!(command(&[]), " 2026-03-14T09:50Z");
    assert_eq!(command(&[sent(2, 3961.0, 20)]), " 2026-03-14T09:50Z", "it was already queued");
    assert_eq!(command(&[sent(2, 9000.0, 20).answered(502)]), " 2026-03-14T09:50Z");
    assert_eq!(command(&[sent(2, 9000.0, 20)]), " 2026-03-14T09:50Z --until 2026-03-14T12:30:00Z");
}

#[test]
fn no_key_is_sent_to_a_shop_that_only_a_request_names() {
    let sandbox = Sandbox::new();
    sandbox.capture("app.jsonl", &failing(7));
    let finding = found(&sandbox, "app.jsonl", "disabled-webhook").remove(0);
    assert!(finding["command"].as_str().unwrap().starts_with("hooksleuth pull woocommerce WHERE "));
}

#[test]
fn in_a_list_disabled_is_a_finding_and_paused_or_replaced_is_not() {
    let sandbox = with_log(&failing(2));
    for (list, expected) in [
        (json!([listed(2, "disabled")]), 1),
        (json!([listed(2, "paused")]), 0),
        (json!([listed(2, "disabled"), listed(3, "active")]), 0),
    ] {
        sandbox.write("webhooks.json", list.to_string());
        assert_eq!(found(&sandbox, "webhooks.json", "disabled-webhook").len(), expected, "{list}");
        sandbox.expect(0, "registrations webhooks.json").says(list[0]["status"].as_str().unwrap());
    }
    sandbox.write("webhooks.json", json!([listed(2, "disabled")]).to_string());
    for (paths, since) in [("webhooks.json", "10:56Z"), ("webhooks.json wc.log", "09:50Z")] {
        let finding = found(&sandbox, paths, "disabled-webhook").remove(0);
        assert!(finding["command"].as_str().unwrap().starts_with(&format!("{PULL} 2026-03-14T{since}")), "{finding}");
    }
}

on_both! {
    fn a_ledger_keeps_why_a_webhook_is_off_until_a_later_list_has_it_active(sandbox) {
        sandbox.write("off.json", json!([listed(2, "disabled")]).to_string());
        sandbox.expect(0, "import off.json");
        let [in_file, in_ledger] = ["off.json", ""].map(|paths| found(&sandbox, paths, "disabled-webhook").remove(0));
        for field in ["confidence", "summary"] {
            assert_eq!(in_ledger[field], in_file[field]);
        }
        sandbox.expect(0, "registrations").says("disabled");

        sandbox.write("on.json", json!([listed(2, "active")]).to_string());
        sandbox.expect(0, "import on.json");
        assert!(found(&sandbox, "", "disabled-webhook").is_empty());
    }

    fn the_newer_of_two_lists_counts_whichever_is_given_first(sandbox) {
        sandbox.write("old.json", json!([listed_at(2, "active", 0.0), listed_at(3, "active", 0.0)]).to_string());
        let mut elsewhere = listed(3, "active");
        elsewhere["delivery_url"] = json!("https://crm.example.com/hooks");
        sandbox.write("new.json", json!([listed(2, "disabled"), elsewhere]).to_string());
        assert_eq!(sandbox.findings("old.json"), ["duplicate-registration"]);
        for paths in ["old.json new.json", "new.json old.json"] {
            assert_eq!(sandbox.findings(paths), ["disabled-webhook"], "{paths}");
        }
        sandbox.expect(0, "import new.json");
        sandbox.expect(0, "import old.json");
        assert_eq!(sandbox.findings(""), ["disabled-webhook"]);
    }
}

fn endpoint(id: u32, topic: &str) -> Value {
    json!({ "id": format!("we_{id}"), "url": "https://a.example/in", "enabled_events": [topic], "status": "enabled" })
}

/// The grade of the one duplicate registration, and whether its advice starts with a check.
fn twins_in(sandbox: &Sandbox, paths: &str) -> (String, bool) {
    let finding = found(sandbox, paths, "duplicate-registration").into_iter().exactly_one().unwrap();
    let checks_first = finding["next_step"].as_str().unwrap().contains("and only then pause");
    (finding["confidence"].as_str().unwrap().to_owned(), checks_first)
}

on_both! {
    fn only_lists_that_agree_on_both_twins_prove_them(sandbox) {
        let paid = |id| endpoint(id, "charge.succeeded");
        let (mut moved, mut off) = (paid(2), paid(2));
        (moved["url"], off["status"]) = (json!("https://b.example/in"), json!("disabled"));
        sandbox.write("twins.json", json!([paid(1), paid(2)]).to_string());
        let changed = [moved, off, endpoint(2, "invoice.paid")].map(|second| json!([paid(1), second]));
        for other in changed.into_iter().chain([json!([paid(1)])]) {
            sandbox.write("other.json", other.to_string());
            for paths in ["twins.json other.json", "other.json twins.json"] {
                assert_eq!(twins_in(&sandbox, paths), ("likely".into(), true), "{paths}: {other}");
            }
        }
        sandbox.write("other.json", json!([paid(2), paid(1), endpoint(3, "invoice.paid")]).to_string());
        assert_eq!(twins_in(&sandbox, "twins.json other.json"), ("proven".into(), false));

        sandbox.expect(0, "import twins.json");
        assert_eq!(twins_in(&sandbox, ""), ("proven".into(), false));
        sandbox.write("twins.json", json!([paid(1)]).to_string());
        sandbox.expect(0, "import twins.json");
        assert_eq!(twins_in(&sandbox, ""), ("likely".into(), true));
    }
}

on_both! {
    fn lists_in_one_file_or_one_import_stay_apart(sandbox) {
        let paid = |id| endpoint(id, "charge.succeeded");
        let (both, mut off) = (json!([paid(1), paid(2)]), paid(2));
        off["status"] = json!("disabled");
        let other = || endpoint(3, "invoice.paid");
        for (old, new) in [(both.clone(), json!([paid(1)])), (json!([paid(1), other()]), json!([paid(2), other()]))] {
            sandbox.write("appended.json", format!("{old}\n{new}\n"));
            assert_eq!(twins_in(&sandbox, "appended.json"), ("likely".into(), true), "{old} {new}");
        }
        sandbox.write("on.json", both.to_string());
        sandbox.write("off.json", json!([paid(1), off]).to_string());
        for paths in ["on.json off.json", "off.json on.json"] {
            sandbox.expect(0, &format!("import {paths}"));
            assert_eq!(twins_in(&sandbox, ""), ("likely".into(), true), "{paths}");
        }
    }
}

#[test]
fn a_status_that_is_not_known_does_not_pass_for_off() {
    let sandbox = Sandbox::new();
    sandbox.write("list.json", json!([listed(1, "active"), listed(2, "Aktiv")]).to_string());
    let ran = sandbox.expect(1, "explain list.json");
    assert!(ran.stderr.contains("record 2") && ran.stderr.contains("\"Aktiv\""), "{}", ran.stderr);
    assert!(!ran.stdout.contains("Nothing is wrong"), "{}", ran.stdout);
}

#[test]
fn a_twin_that_a_newer_list_lacks_is_not_proven_and_one_that_it_adds_is() {
    let sandbox = Sandbox::new();
    sandbox.write("old.json", json!([listed_at(1, "active", 0.0), listed_at(2, "active", 0.0)]).to_string());
    sandbox.write("lacks.json", json!([listed_at(1, "active", 0.0), listed(3, "paused")]).to_string());
    assert_eq!(twins_in(&sandbox, "lacks.json old.json"), ("likely".into(), true));
    sandbox.write("old.json", json!([listed_at(1, "active", 0.0)]).to_string());
    sandbox.write("adds.json", json!([listed_at(1, "active", 0.0), listed(2, "active")]).to_string());
    assert_eq!(twins_in(&sandbox, "adds.json old.json"), ("proven".into(), false));
}

#[test]
fn lists_that_disagree_and_have_no_dates_give_no_all_clear() {
    let sandbox = with_log(&[]);
    for status in ["enabled", "disabled"] {
        let endpoint =
            json!({ "id": "we_1", "url": "https://a.example/in", "enabled_events": ["*"], "status": status });
        sandbox.write(&format!("{status}.json"), json!([endpoint]).to_string());
    }
    sandbox.expect(0, "explain enabled.json --fail-on any");
    let both = sandbox.expect(3, "explain enabled.json disabled.json --fail-on any");
    both.says("Webhook we_1 is listed both as active and as not");
}

#[test]
fn the_fixture_names_what_was_lost_and_what_was_missed() {
    let arguments = format!("explain {} --secret file:{}", fixture("outage"), fixture("secrets/new"));
    Sandbox::new()
        .expect(0, &arguments)
        .says("Affected: 7 orders (302, 303, 304, 305, 306, 307 and 308).")
        .says("Changed while it was off: 3 orders (301, 309 and 310).");
}

#[test]
fn what_another_webhook_sends_was_not_missed() {
    let sandbox = with_log(&failing(7));
    let product = woo(3, 5000.0, order(40, "publish", 5000.0)).topic("product.updated");
    sandbox.write("pulled.jsonl", [state(&woo(2, 5000.0, order(30, "processing", 5000.0))), state(&product)].concat());
    sandbox.expect(0, "explain wc.log pulled.jsonl").says("Changed while it was off: 1 order (30).");
}

#[test]
fn a_state_is_doubted_where_the_receiver_may_have_had_its_order() {
    let made = |id, created: f64| {
        let mut body = order(id, "processing", 5000.0);
        body["date_created_gmt"] = json!(time(created)[..19]);
        state(&woo(2, 5000.0, body))
    };
    let sandbox = with_log(&[sent(2, 100.0, 1), sent(2, 300.0, 3).answered(404)]);
    sandbox.write("pulled.jsonl", [made(1, 90.0), made(2, 95.0), made(3, 290.0)].concat());
    sandbox.write("actions.tsv", mysql(&[row(2, 100.0, 1), row(2, 300.0, 3)]));
    let doubted = |paths: &str| {
        let records = sandbox.expect(0, &format!("export wc.log pulled.jsonl {paths}")).rows();
        records
            .iter()
            .filter(|record| record["witness"] != "sender")
            .map(|record| record["witness"] != "state")
            .collect_vec()
    };
    assert_eq!(doubted(""), [true, true, false]);
    assert_eq!(doubted("actions.tsv"), [true, false, false]);
}

#[test]
fn doubled_orders_are_listed_with_no_bodies() {
    let sends = [(1, 0.0, 1), (1, 500.0, 1), (2, 1000.0, 2), (1, 1000.0, 2), (2, 2000.0, 3), (1, 2000.0, 3)];
    let sandbox = with_log(&sends.map(|(webhook, at, id)| sent(webhook, at, id)));
    sandbox.write("actions.tsv", mysql(&sends.map(|(webhook, at, id)| row(webhook, at, id))));
    let rows = [(9, -9000.0), (9, -9000.0), (1, 0.0), (1, 500.0), (2, 1000.0), (2, 1000.0), (3, 2000.0)];
    let rows = rows.iter().enumerate().map(|(n, (id, at))| format!("{id},S{n},{}\n", time(*at))).join("");
    sandbox.write("shipped.csv", format!("order_id,shipment_id,created_at\n{rows}"));
    let resources =
        |paths, kind| column(&found(&sandbox, &format!("{paths} --effects shipped.csv"), kind), "resources");
    assert_eq!(resources("wc.log actions.tsv", "duplicate-registration"), [r#"["2","3"]"#]);
    assert_eq!(resources("wc.log actions.tsv", "duplicate-effect"), [r#"["2"]"#, r#"["1"]"#]);
    assert_eq!(resources("wc.log", "duplicate-effect"), [r#"["1","2"]"#]);
    sandbox.expect(0, "explain wc.log actions.tsv").says("The last was at 2026-03-14 10:33:20 UTC.");
}

#[test]
fn a_payment_joins_by_its_orders_number() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("in.jsonl", &[payment("evt_1", 10.0, "pi_a", "101"), payment("evt_2", 20.0, "pi_b", "WC-102")]);
    for number in ["101", "#101", "WC-101"] {
        sandbox.write(
            "done.csv",
            format!("order_id,id,time\n{number},A,{0}\n{number},B,{0}\n7,C,{1}\n", time(10.0), time(900.0)),
        );
        assert_eq!(
            column(&found(&sandbox, "in.jsonl --effects done.csv", "duplicate-effect"), "resources"),
            [r#"["pi_a"]"#]
        );
        assert_eq!(
            column(&found(&sandbox, "in.jsonl --effects done.csv", "missing-effect"), "resources"),
            [r#"["pi_b"]"#]
        );
    }
    let key = "--key 'pay:{resource}' --effects done.csv --secret env:SECRET";
    sandbox.expect(0, &format!("replay in.jsonl {key} --to {}", receiver.url));
    assert_eq!(receiver.got().len(), 1);
    assert!(String::from_utf8_lossy(&receiver.got()[0].body).contains("pi_b"));
}

#[test]
fn past_the_tables_end_only_an_operations_own_row_speaks() {
    let sandbox = Sandbox::new();
    sandbox.capture("in.jsonl", &[sent(1, 0.0, 1), sent(1, 70.0, 2), sent(1, 500.0, 3), sent(1, 600.0, 4)]);
    let rows = [(1, "shipped", 0.0), (3, "pending", 90.0), (4, "failed", 100.0)];
    let rows = rows.map(|(id, status, at)| format!("{id},{status},{}\n", time(at))).concat();
    sandbox.write("done.csv", format!("order_id,status,time\n{rows}"));
    let missing = found(&sandbox, "in.jsonl --effects done.csv", "missing-effect");
    assert_eq!(column(&missing, "resources"), [r#"["4"]"#, r#"["3"]"#]);
    assert_eq!([missing[0]["command"].is_null(), missing[1]["command"].is_null()], [false, true]);
    sandbox.expect(0, "explain in.jsonl --effects done.csv").says("cannot speak for 1 operation: order 2.");
}
