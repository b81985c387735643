//! `explain` follows a change to its target, and the postmortem claims only what the evidence shows.

use itertools::Itertools;

use crate::decisions::batch;
use crate::listen::{Listener, wait_until_settled};
use crate::on_both;
use crate::support::deliveries::orders;
use crate::support::*;

const SHIP_ONCE: &str = "[[operation]]\nwhen = { \"body.status\" = \"processing\" }\nkey = \"ship:{resource}\"\n";

fn paid(id: u64, at: f64) -> Delivery {
    woo(1, at, order(id, "processing", at))
}

/// Order 34's new address is withheld, 35 is uncertain, 37 was refused, and 38 went through.
fn troubled(sandbox: &Sandbox) -> Receiver {
    let receiver = Receiver::new(|got, _| match got.json()["id"].as_u64() {
        Some(35) => Reply::Status(500),
        Some(37) => Reply::Full(422, String::new(), "unknown SKU SENCHA".to_owned()),
        _ => Reply::Status(200),
    });
    sandbox.write("rules.toml", SHIP_ONCE);
    let listener = Listener::start(sandbox, &format!("--secret env:SECRET --config rules.toml --to {}", receiver.url));
    let mut moved = order(34, "processing", 60.0);
    moved["shipping"] = json!({ "city": "Bonn" });
    for delivery in [paid(34, 0.0), woo(1, 60.0, moved), paid(37, 61.0), paid(38, 62.0), paid(35, 63.0)] {
        assert_eq!(delivery.post(listener.port), Some(200));
    }
    wait_until_settled(sandbox);
    listener.stop();
    receiver
}

/// Such as `37 open`, for each row of the CSV.
fn outcomes(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let csv = sandbox.expect(0, &format!("explain {arguments} --format csv")).stdout;
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let rows = reader.deserialize::<std::collections::HashMap<String, String>>().map(Result::unwrap);
    rows.map(|row| format!("{} {}", row["resource"], row["outcome"])).collect()
}

fn markdown(sandbox: &Sandbox, arguments: &str) -> Ran {
    sandbox.expect(0, &format!("explain {arguments} --format markdown"))
}

on_both! {
    fn what_a_target_did_not_take_is_a_finding(sandbox) {
        troubled(&sandbox);
        let report = sandbox.json(0, "explain");
        let findings = report["findings"].as_array().unwrap();
        assert_eq!(column(findings, "kind"), ["failed", "uncertain", "withheld"]);
        assert_eq!(column(findings, "resources"), [r#"["37"]"#, r#"["35"]"#, r#"["34"]"#]);
        sandbox.expect(0, &column(findings, "command")[0].replacen("hooksleuth ", "", 1)).says("ledger retry");
        sandbox.expect(0, "explain --resource 37").says("HTTP 422: unknown SKU SENCHA");
        for (order, code) in [(34, 3), (35, 3), (37, 3), (38, 0)] {
            let ran = sandbox.expect(code, &format!("explain --resource {order} --fail-on any"));
            assert_eq!(ran.stdout.contains("Nothing is wrong"), code == 0, "{}", ran.stdout);
        }
        for (kind, code) in [("failed", 3), ("lost", 3), ("uncertain", 0), ("held", 0)] {
            sandbox.expect(code, &format!("explain --resource 37 --fail-on {kind}"));
        }
        assert_eq!(outcomes(&sandbox, ""), ["34 open", "35 open", "37 open"]);
        markdown(&sandbox, "").says("**End:** Not shown").says("**Recovered:** None");
    }
}

#[test]
fn a_settled_operation_is_no_finding_and_stays_in_the_postmortem() {
    let sandbox = Sandbox::new();
    troubled(&sandbox);
    sandbox.expect(0, "ledger resolve ship:35 --as done --note 'in the WMS'");
    sandbox.expect(0, "ledger resolve ship:37 --as abandoned --note refunded");
    assert_eq!(sandbox.findings(""), ["withheld"]);
    assert_eq!(outcomes(&sandbox, ""), ["34 open", "35 recovered", "37 dropped"]);
}

#[test]
fn a_held_operation_is_a_finding_and_a_queued_one_passes_no_check() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a.jsonl", &orders(1));
    sandbox.expect(3, "explain a.jsonl --fail-on held").says("takes a ledger");
    let replay = format!("replay a.jsonl --secret env:SECRET --to {}", receiver.url);
    sandbox.expect(5, &format!("{replay} --key 'ship:{{body.nothing}}'"));
    sandbox.expect(3, "explain --fail-on held").says("For order 1: a field of its key is missing");
    let key = column(&sandbox.rows("ledger list"), "key").remove(0);
    sandbox.expect(0, &format!("ledger resolve '{key}' --as absent --note checked"));
    assert!(!sandbox.expect(3, "explain --fail-on any").says("in the queue").stdout.contains("Nothing is wrong"));
}

#[test]
fn only_the_receiver_that_missed_a_change_can_recover_it() {
    let (sandbox, erp, staging) = (Sandbox::new(), Receiver::accepting(), Receiver::accepting());
    let sent = [paid(1, 0.0), paid(2, 60.0).answered(404), paid(3, 120.0).answered(404)];
    sandbox.capture("a.jsonl", &sent.map(|delivery| delivery.to(&erp.url)));
    markdown(&sandbox, "a.jsonl --tz Europe/Berlin")
        .says("**Start:** 2026-03-14 11:01:00 CET, when")
        .says("**End:** Not shown by the evidence. Last seen at 2026-03-14 11:02:00 CET.")
        .says("**Still open:** 2 orders (2, 3).");
    sandbox.run(&format!("replay a.jsonl --secret env:SECRET --to {} --resource 2", staging.url));
    sandbox.run(&format!("replay a.jsonl --secret env:SECRET --to {} --resource 3 --resend failed", erp.url));
    assert_eq!(erp.orders(), ["3 processing"]);
    for evidence in ["", "a.jsonl"] {
        assert_eq!(outcomes(&sandbox, evidence), ["2 open", "3 recovered"]);
    }
    sandbox.expect(3, "explain --fail-on lost").says("a replay has since made up for 1 of them");
    sandbox.expect(0, &format!("replay a.jsonl --secret env:SECRET --to {} --resend failed", erp.url));
    sandbox.expect(0, "explain --fail-on lost");
    markdown(&sandbox, "").says("**Cause:** 2 deliveries").says("**End:** By").says("**Still open:** None.");
}

#[test]
fn a_row_from_before_a_change_does_not_recover_it() {
    let (sandbox, erp) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a.jsonl", &[1, 2].map(|id| paid(id, 3600.0).answered(500).to(&erp.url)));
    sandbox.write("t.csv", "id,order_id,created_at\nS1,1,2026-03-14 10:00:00\nS2,2,2026-03-14 11:00:01\n");
    let table = "--key 'ship:{resource}' --effects t.csv --effects-as-of now";
    sandbox.expect(0, &format!("replay a.jsonl --secret env:SECRET --to {} {table}", erp.url));
    assert_eq!(outcomes(&sandbox, ""), ["1 unknown", "2 unknown"]);
    assert_eq!(outcomes(&sandbox, table), ["1 open", "2 recovered"]);
}

#[test]
fn a_later_acknowledgement_ends_the_failures_and_recovers_nothing() {
    let sandbox = Sandbox::new();
    let completed = woo(1, 900.0, order(2, "completed", 900.0));
    sandbox.capture("a.jsonl", &[paid(1, 0.0).answered(502), paid(2, 60.0).answered(502), completed]);
    markdown(&sandbox, "a.jsonl")
        .says("10:00:00 UTC or earlier")
        .says("**End:** By 2026-03-14 10:15:00 UTC")
        .says("**Recovered:** None");
    assert_eq!(outcomes(&sandbox, "a.jsonl"), ["1 open", "2 unknown"]);
}

#[test]
fn a_delivery_that_was_already_queued_does_not_end_a_disabled_webhook() {
    let sandbox = Sandbox::new();
    let failed = (1..=7).map(|id| paid(id, id as f64).answered(502)).collect_vec();
    for (later, end) in [(20.0, "**End:** Not shown"), (7200.0, "**End:** By 2026-03-14 12:00:00 UTC")] {
        sandbox.capture("a.jsonl", failed.iter().chain([&paid(8, later)]));
        markdown(&sandbox, "a.jsonl").says(end).says("is in no log, and is not counted");
    }
}

/// Webhook 2 runs beside webhook 1 for orders 3 and 4, and then alone.
fn doubled() -> Vec<Delivery> {
    let webhooks = |id| match id {
        1..=2 => vec![1],
        3..=4 => vec![1, 2],
        _ => vec![2],
    };
    let copies = |id: u64| {
        let at = id as f64 * 600.0;
        webhooks(id).into_iter().map(move |webhook| woo(webhook, at, order(id, "processing", at)))
    };
    (1..=6).flat_map(copies).collect()
}

#[test]
fn a_repeat_is_harmless_only_where_a_table_shows_it() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &doubled());
    markdown(&sandbox, "a.jsonl").says("**End:** By 2026-03-14 10:50:00 UTC").says("**Still open:** Not known.");
    assert_eq!(outcomes(&sandbox, "a.jsonl"), ["3 unknown", "4 unknown"]);
    let rows = [(1, "10:10"), (2, "10:20"), (3, "10:30"), (3, "10:30"), (4, "10:40"), (5, "10:50"), (6, "11:00")];
    let table = |rows: &[(u32, &str)]| {
        let lines = rows.iter().zip(1..).map(|((id, at), n)| format!("S{n},{id},2026-03-14 {at}:01\n"));
        sandbox.write("t.csv", format!("id,order_id,created_at\n{}", lines.collect::<String>()));
        outcomes(&sandbox, "a.jsonl --effects t.csv")
    };
    assert_eq!(table(&rows), ["3 open", "4 unharmed"]);
    assert_eq!(table(&rows[..5]), ["3 open", "4 unknown"]);
}

#[test]
fn without_bodies_only_the_overlap_is_counted_and_nothing_is_drawn_as_a_first_copy() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", doubled().iter().map(|delivery| delivery.logged(false)).collect::<String>());
    sandbox.expect(0, "explain a.log").says("They sent 2 and 2 deliveries side by side");
    markdown(&sandbox, "a.log")
        .says("**Start:** 2026-03-14 10:30:00 UTC")
        .says("no resource for 4 affected deliveries");
    let html = sandbox.expect(0, "explain a.log --format html").stdout;
    assert!(html.contains("<rect class=\"unsure\"") && !html.contains("class=\"first\""));
}

#[test]
fn healthy_evidence_has_no_incident() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &orders(3));
    assert!(!markdown(&sandbox, "a.jsonl").stdout.contains("Incident"));
    assert!(outcomes(&sandbox, "a.jsonl").is_empty());
}

#[test]
fn each_element_of_a_lost_batch_is_open_until_it_has_been_sent() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a", [&batch(0.0, &[1, 2, 3]).to(&receiver.url).answered(404)]);
    assert_eq!(outcomes(&sandbox, "a"), ["m1 open", "m2 open", "m3 open"]);
    let replay = format!("replay a --trust-unverified --to {}", receiver.url);
    sandbox.run(&format!("{replay} --resource m3"));
    assert_eq!(outcomes(&sandbox, ""), ["m1 open", "m2 open", "m3 recovered"]);
    sandbox.expect(3, "explain --fail-on lost").says("made up for 1 of them");
    sandbox.expect(0, &replay);
    sandbox.expect(0, "explain --fail-on lost");
    let timeline = sandbox.expect(0, "explain --resource m2").stdout;
    assert_eq!(["m1:e1", "m2:e2", "m3:e3"].map(|key| timeline.contains(key)), [false, true, false], "{timeline}");
}
