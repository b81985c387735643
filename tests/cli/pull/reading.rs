//! What the other commands make of a pulled file.

use super::apis::{self, CONSUMER, KEY, Shop, resource, webhook};
use super::events::{self, OK, UNREACHED};
use super::*;
use crate::on_both;

/// Orders 1 and 2 were made in the outage, and 3 before it.
pub fn pulled_shop(sandbox: Sandbox, receiver: &str) -> Sandbox {
    let hooks = vec![webhook(2, "order.updated", "disabled", receiver)];
    let orders = [(1, 5), (2, 6), (3, -50)].map(|(id, created)| resource(id, "processing", created, 10 + id as i64));
    let sandbox = sandbox.with("KEY", CONSUMER);
    sandbox.expect(0, &pull("woocommerce", &Shop::new(hooks, orders.into()).serve(None)));
    sandbox
}

fn verdicts(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    column(&sandbox.rows(&format!("fingerprint {arguments}")), "signature")
}

#[test]
fn a_pull_is_evidence_for_every_command() {
    let sandbox = pulled_shop(Sandbox::new(), ERP);
    let rows = sandbox.rows("fingerprint out.jsonl");
    assert_eq!(
        brief(
            &rows[..1],
            &["/provider", "/source", "/registration", "/topic", "/resource", "/signature", "/received_at"]
        ),
        [format!("woocommerce https://shop.example/ 2 order.updated 1 sealed {}", iso(11))]
    );
    sandbox.expect(0, "verify out.jsonl --secret env:SECRET").says("3 sealed");
    sandbox.expect(0, "registrations out.jsonl").says("erp.example/hooks");
    sandbox.expect(0, "explain out.jsonl").says("the current state of what changed: 3 orders (1, 2 and 3).");
    sandbox.write("fixture.jsonl", sandbox.expect(0, "export out.jsonl").stdout);
    assert_eq!(verdicts(&sandbox, "fixture.jsonl"), ["unchecked"; 3]);
}

#[test]
fn any_edit_breaks_the_seal_and_no_copy_does() {
    let sandbox = pulled_shop(Sandbox::new(), ERP);
    let text = sandbox.read("out.jsonl");
    let lines: Vec<&str> = text.lines().collect();
    let reordered = |order: &[usize]| itertools::join(order.iter().map(|at| lines[*at]), "\n");
    for edited in [
        text.replacen("processing", "completed", 1),
        text.replace("state-of-older-resource", "state"),
        text.replace("\"witness\"", "\"sealed\":true,\"witness\""),
        reordered(&[0, 1, 2, 4, 5]),
        reordered(&[0, 1, 3, 2, 4, 5]),
        reordered(&[0, 1, 2, 3, 4, 5, 2]),
        text.repeat(2),
    ] {
        sandbox.write("edited.jsonl", edited);
        sandbox.expect(0, "fingerprint edited.jsonl").says("its seal does not match");
        assert!(verdicts(&sandbox, "edited.jsonl").iter().all(|verdict| verdict == "unsigned"));
    }
    sandbox.write("bare.jsonl", reordered(&[2, 3, 4]));
    assert_eq!(verdicts(&sandbox, "bare.jsonl"), ["unsigned"; 3]);
    sandbox.write("short.jsonl", reordered(&[0, 1, 2]));
    sandbox.expect(1, "fingerprint short.jsonl").says("has lost its end");

    sandbox.write("windows.jsonl", format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")));
    assert_eq!(verdicts(&sandbox, "windows.jsonl"), ["sealed"; 3]);
    assert_eq!(verdicts(&sandbox, "- < out.jsonl"), ["sealed"; 3]);
    for elsewhere in [Sandbox::new(), pulled_shop(Sandbox::new(), ERP)] {
        elsewhere.write("theirs.jsonl", &text);
        assert_eq!(verdicts(&elsewhere, "theirs.jsonl"), ["unsigned"; 3]);
    }
}

#[test]
fn an_edited_copy_borrows_no_seal_from_the_original() {
    let lists = vec![
        ("/v1/events", vec![events::event(1, "invoice.paid", 1)]),
        ("/v1/webhook_endpoints", vec![events::endpoint("we_1", ERP, &["*"])]),
    ];
    let sandbox = with_key(KEY);
    sandbox.expect(0, &pull("stripe", &apis::stripe(lists)));
    sandbox.write("edited.jsonl", sandbox.read("out.jsonl").replace("2026-01-01", "forged"));
    for files in ["edited.jsonl out.jsonl", "out.jsonl edited.jsonl"] {
        assert_eq!(verdicts(&sandbox, files), ["sealed"]);
        assert!(!sandbox.expect(0, &format!("export --reveal {files}")).stdout.contains("forged"));
    }
}

on_both! {
    fn the_ledger_keeps_the_seal_and_what_each_state_is(sandbox) {
        let sandbox = pulled_shop(sandbox, ERP);
        sandbox.expect(0, "import out.jsonl").says("3 new");
        sandbox.expect(0, "import out.jsonl").says("0 new");
        std::fs::remove_file(sandbox.path("out.jsonl")).unwrap();
        assert_eq!(verdicts(&sandbox, "--secret env:SECRET"), ["sealed"; 3]);
        let exported = sandbox.expect(0, "export --reveal").rows();
        assert_eq!(column(&exported, "witness"), ["state", "state", "state-of-older-resource"]);
    }
}

#[test]
fn a_state_is_one_change_with_its_delivery_and_newer_than_any() {
    let sandbox = pulled_shop(Sandbox::new(), ERP);
    let arrived = |body: &Value| {
        let headers = json!({ "X-WC-Webhook-Source": "https://shop.example/", "X-WC-Webhook-Topic": "order.updated",
            "X-WC-Webhook-ID": "2" });
        format!(
            "{}\n",
            json!({ "received_at": iso(40), "url": ERP, "headers": headers, "body": apis::php(body), "response_status": 200 })
        )
    };
    // Order 2 changed again without its modified time moving.
    let bodies = [resource(1, "processing", 5, 11), resource(2, "on-hold", 6, 12)];
    sandbox.write("log.jsonl", bodies.iter().map(arrived).collect::<String>());
    let rows = sandbox.rows("fingerprint out.jsonl log.jsonl --key 'ship:{resource}'");
    assert_eq!(
        brief(&rows, &["/resource", "/signature", "/change"]),
        ["1 unsigned 1", "2 unsigned 2", "1 sealed 1", "2 sealed 4", "3 sealed 5"]
    );
    let findings = sandbox.json(0, "explain out.jsonl log.jsonl")["findings"].clone();
    assert_eq!(
        brief(findings.as_array().unwrap(), &["/kind", "/resources"]),
        [r#"disabled-webhook ["1","2","3"]"#, r#"lost ["2","3"]"#]
    );
}

#[test]
fn explain_reports_what_stripe_and_github_say_was_not_delivered() {
    let lists = vec![
        ("/v1/events", [(1, 0), (2, 1), (3, 2)].map(|(n, pending)| events::event(n, "invoice.paid", pending)).into()),
        ("/v1/webhook_endpoints", vec![events::endpoint("we_1", ERP, &["*"])]),
    ];
    let sandbox = with_key(KEY);
    let lost = || {
        let findings = sandbox.json(0, "explain out.jsonl")["findings"].as_array().unwrap().clone();
        brief(&findings, &["/kind", "/confidence", "/resources"])
    };
    sandbox.expect(0, &pull("stripe", &apis::stripe(lists)));
    assert_eq!(lost(), [r#"lost likely ["in_2"]"#, r#"lost unknown ["in_3"]"#]);
    sandbox.expect(0, "explain out.jsonl").says("cannot list v2 event destinations");

    let attempts = [(1, OK), (2, UNREACHED)].map(|(n, answer)| events::attempt(n, n, "issues", answer));
    let api = apis::github("/orgs/acme", vec![(events::hook(77, ERP), attempts.into())]);
    sandbox.expect(0, &pull("github acme", &api));
    assert_eq!(
        brief(&sandbox.rows("fingerprint out.jsonl"), &["/event", "/signature"]),
        ["guid-1 sealed", "guid-2 sealed"]
    );
    assert_eq!(lost().len(), 1);
    assert!(lost()[0].ends_with(r#"["2"]"#), "{:?}", lost());
}

#[test]
fn a_saved_list_of_orders_reads_as_unverified_states() {
    let (sandbox, orders) = (Sandbox::new(), json!([resource(1, "processing", 5, 11), resource(2, "pending", 5, 12)]));
    sandbox.write("orders.json", apis::php(&orders));
    sandbox.write("plain.json", format!("{orders:#}").replace("wp-json/", "index.php?rest_route=/"));
    for file in ["orders.json", "plain.json"] {
        let rows = sandbox.rows(&format!("fingerprint {file} --tz Asia/Kolkata"));
        assert_eq!(
            brief(&rows[1..], &["/source", "/topic", "/resource", "/signature", "/received_at"]),
            [format!("https://shop.example/ order.updated 2 unsigned {}", iso(12))]
        );
    }
    let exported = sandbox.expect(0, "export --reveal orders.json").rows();
    assert_eq!([&exported[0]["witness"], &exported[0]["body"]], ["state-of-older-resource", &apis::php(&orders[0])]);
}
