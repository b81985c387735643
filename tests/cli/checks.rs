//! A check passes only on what was really checked.

use crate::support::deliveries::{orders, time};
use crate::support::*;

fn healthy() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.capture("a", &orders(3));
    sandbox
}

#[test]
fn no_check_passes_on_a_filter_that_selects_nothing() {
    let sandbox = healthy();
    sandbox.expect(0, "import a");
    let filters = [
        ("--resource 1", "--resource 9"),
        ("--topic 'order.*'", "--topic orders"),
        ("--registration 1", "--registration 9"),
        ("--receiver erp.example.com/hooks", "--receiver typo.example/hooks"),
        ("--source shop.example.com", "--source typo.example"),
        ("--provider woocommerce", "--provider stripe"),
        ("--since 2026-03-14", "--since 2026-03-15"),
        ("--until 2026-03-14", "--until 2026-03-13"),
    ];
    for check in ["explain a --fail-on any", "explain --fail-on lost", "registrations a --fail-on any", "verify a"] {
        for (right, wrong) in filters {
            sandbox.expect(0, &format!("{check} --secret env:SECRET {right}"));
            sandbox
                .expect(3, &format!("{check} --secret env:SECRET {wrong}"))
                .says(&format!("Nothing matches {wrong}"));
        }
    }
    sandbox.expect(3, "explain a --fail-on any --resource 1 --since 2026-03-14T10:00:03Z").says("at once");
    sandbox.expect(3, "explain a --fail-on any --resource 1 --resource 9").says("selected by --resource 9");
    let report = sandbox.json(0, "explain a --resource 1 --resource 9");
    assert!(report["gaps"][0].is_string() && !report["notes"].to_string().contains("Nothing is wrong"));
}

#[test]
fn a_list_of_webhooks_is_checked_only_where_the_filters_reach_it() {
    let sandbox = Sandbox::new();
    let hook = json!([{ "id": 1, "name": "ERP", "status": "active", "topic": "order.updated", "delivery_url": "https://erp.example.com/hooks" }]);
    sandbox.write("hooks.json", hook.to_string());
    for command in ["explain", "registrations"] {
        let check = format!("{command} hooks.json --fail-on duplicate-registration");
        sandbox.expect(0, &format!("{check} --topic order.updated --receiver erp.example.com/hooks"));
        for wrong in ["--topic product.updated", "--receiver typo.example", "--resource 1"] {
            assert!(!sandbox.expect(3, &format!("{check} {wrong}")).stdout.contains("Nothing is wrong"));
        }
    }
    sandbox.expect(3, "explain hooks.json --fail-on lost").says("takes deliveries");
    sandbox.expect(2, "registrations hooks.json --fail-on lost").says("explain --fail-on lost");
}

#[test]
fn what_a_filter_cannot_judge_is_a_gap() {
    let sandbox = healthy();
    let failed = woo(2, 50.0, order(9, "processing", 50.0)).answered(404);
    sandbox.capture("timeless", [&Delivery { at: None, ..failed.clone() }]);
    sandbox.write("bodiless.log", failed.logged(false));
    sandbox.expect(3, "explain a timeless --since 2026-03-14 --fail-on lost").says("no time on record");
    sandbox.expect(3, "explain a bodiless.log --resource 1 --fail-on lost").says("with no body");
}

#[test]
fn a_kind_that_could_not_be_found_does_not_pass() {
    let sandbox = healthy();
    sandbox.capture("unanswered", [&Delivery { status: None, ..orders(1).remove(0) }]);
    sandbox.expect(3, "explain unanswered --fail-on lost").says("answers");
    for (kind, lack) in
        [("bad-signature", "--secret"), ("missing-effect", "--effects"), ("illegal-transition", "lifecycle")]
    {
        sandbox.expect(3, &format!("explain a --fail-on {kind}")).says(lack);
    }
    sandbox.expect(0, "explain a --fail-on lost,bad-signature --secret env:SECRET");
}

#[test]
fn a_table_that_joins_nothing_or_ends_too_soon_does_not_pass() {
    let sandbox = healthy();
    let check = |code, ids: &[u32]| {
        let rows: String = ids.iter().map(|id| format!("S{id},{id},{}\n", time(f64::from(*id) + 0.5))).collect();
        sandbox.write("shipped.csv", format!("shipment_id,order_id,created_at\n{rows}"));
        sandbox.expect(code, "explain a --effects shipped.csv --fail-on missing-effect,duplicate-effect")
    };
    check(0, &[1, 2, 3]).says("Nothing is wrong");
    check(3, &[1, 2]).says("cannot speak for 1 operation: order 3");
    check(3, &[700, 701]).says("Effects were not checked: no row of --effects is about these operations");
}
