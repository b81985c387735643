//! What people read: it fits, it is complete, and payload text stays text.

use itertools::Itertools;

use crate::support::deliveries::{payment, shopify};
use crate::support::*;

#[test]
fn everything_fits_80_columns() {
    let sandbox = Sandbox::new();
    let long_ids = [
        payment("evt_1OaBcDeFgHiJkLmNoPqRsTuV", 0.0, "pi_3OaBcDeFgHiJkLmNoPqRsTuV", "1").answered(500),
        shopify(&"e".repeat(36), &"d".repeat(36), 9.0),
    ];
    sandbox.capture("more.jsonl", &long_ids);
    assert!(sandbox.shell(&format!("cp -r {} incident", fixture("shipped-twice"))).status().unwrap().success());
    let commands = [
        "explain",
        "explain --resource 18452",
        "fingerprint",
        "compare 1 2",
        "registrations",
        "verify",
        "keys",
        "replay",
    ];
    for command in commands
        .map(|command| format!("{command} incident more.jsonl"))
        .into_iter()
        .chain(["ledger list --provider woocommerce".to_owned()])
    {
        let output = sandbox.run(&command).stdout;
        assert!(
            output.lines().count() > 3 && output.lines().all(|line| line.chars().count() <= 80),
            "{command}\n{output}"
        );
    }
    sandbox.expect(0, "fingerprint incident").says("webhook delivery topic resource operation");
}

#[test]
fn markup_escapes_and_formulas_stay_text_in_every_format() {
    let sandbox = Sandbox::new();
    let hostile = "=cmd|<script>x</script>[a](http://e.example)\u{1b}]0;t\u{7}\u{9b}2J\u{202e}\n# b";
    let delivery = |webhook: u32, at, version| {
        let headers = ["X-WC-Webhook-Topic", "X-WC-Webhook-Source", "X-WC-Webhook-Delivery-ID"];
        let base =
            woo(webhook, at, json!({ "id": hostile, "status": format!("{hostile}{version}"), hostile: version }))
                .header("X-WC-Webhook-ID", &format!("{hostile}{webhook}"));
        headers
            .iter()
            .fold(base, |delivery, name| delivery.header(name, hostile))
            .to(&format!("https://a.example/{hostile}"))
            .answered(500)
    };
    sandbox.capture("a.jsonl", &[delivery(1, 0.0, 1), delivery(2, 0.1, 1), delivery(1, 9.0, 2)]);
    let sandbox = sandbox.with("ID", hostile).with("COLUMNS", "900");
    for command in ["explain --resource \"$ID\"", "fingerprint", "compare 1 3", "registrations", "verify", "keys"] {
        for format in ["table", "json", "csv", "markdown", "html"] {
            let ran = sandbox.run(&format!("{command} a.jsonl --reveal --format {format}"));
            let output = &ran.stdout;
            assert!(ran.code == 2 || output.contains("script"), "{command} {format}: {output}{}", ran.stderr);
            assert!(
                !output.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']) && !output.contains("\n# b"),
                "{command} {format}"
            );
            match format {
                "html" => assert!(!output.contains("<script")),
                // A suggested command is in a code block, where nothing is markup.
                "markdown" => assert!(
                    output
                        .lines()
                        .all(|line| line.starts_with("    ") || !(line.contains("<script") || line.contains("[a]("))),
                    "{output}"
                ),
                "csv" => assert!(
                    csv::Reader::from_reader(output.as_bytes())
                        .records()
                        .all(|row| row.unwrap().iter().all(|cell| !cell.starts_with('=')))
                ),
                _ => {}
            }
        }
    }
}

#[test]
fn the_timeline_and_the_comparison_name_each_relation_and_field() {
    let (sandbox, incident) = (Sandbox::new(), fixture("shipped-twice"));
    let report = sandbox.json(0, &format!("explain {incident} --resource 18452"));
    let timeline = report["timeline"].as_array().unwrap();
    assert_eq!(
        column(timeline, "relation"),
        ["the first change", "a copy of 4 from another webhook", "a new change", "a copy of 6 from another webhook"]
    );
    assert_eq!(
        timeline[2]["changed"][0],
        json!({ "field": "shipping.address_1", "before": "***", "after": "***", "volatile": false })
    );
    let relation = |pair: &str| sandbox.json(0, &format!("compare {pair} {incident}"))["relation"].clone();
    assert_eq!(["4 5", "4 6", "1 2"].map(relation), ["duplicate-registration", "different-changes", "unrelated"]);
    sandbox.expect(2, &format!("compare 1 99 {incident}")).says("there is no delivery 99");
}

#[test]
fn the_postmortem_asks_for_nothing_and_does_not_grow() {
    let sandbox = Sandbox::new();
    let size = |orders: u64| {
        sandbox.capture(
            "a.jsonl",
            &(1..=orders)
                .cartesian_product([1, 2])
                .map(|(id, webhook)| woo(webhook, id as f64, order(id, "processing", 0.0)))
                .collect_vec(),
        );
        let html = sandbox.expect(0, "explain a.jsonl --format html").stdout;
        assert!(html.contains("Duplicate registration") && html.matches("<svg").count() == 2);
        assert!(!["src=", "<script", "url(", "href=\"h", "@import"].iter().any(|request| html.contains(request)));
        html.len()
    };
    assert!(size(4000) < size(400) * 11 / 10);
}
