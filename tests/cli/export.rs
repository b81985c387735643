//! An incident as a fixture: the same findings, and none of the customers.

use itertools::Itertools;

use crate::support::deliveries::{orders, payment, ping, plain, shopify};
use crate::support::*;

/// Whatever must not get out holds this.
const MARK: &str = "PRIVATE";

pub fn personal(webhook: u32, at: f64, version: u32) -> Delivery {
    let mark = |what: &str| format!("{MARK}-{what}-{version}");
    let body = json!({
        "id": 1, "status": format!("step{version}"), "date_modified_gmt": deliveries::time(version.into()), "order_key": mark("key"), "customer_note": mark("note"),
        "billing": { "first_name": mark("name"), "state": mark("state"), "email": mark("mail@example.com") }, "customer_ip_address": mark("ip"),
        "meta_data": [{ "id": 4, "key": "gift", "value": mark("gift") }], "tax_id": mark("tax"), "session_id": mark("session"), "deliver_at": mark("street"),
        "unheard_of": { mark("key with spaces"): 4_915_112_345_670_u64 + u64::from(version) },
    });
    woo(webhook, at, body)
        .header("Authorization", &mark("token"))
        .header("X-Forwarded-For", &mark("ip"))
        .to(&format!("https://ann:{MARK}@erp.example.com/hooks?token={MARK}&s={MARK}1"))
}

#[track_caller]
fn assert_private(text: &str, what: &str) {
    assert!(!text.contains(MARK) && !text.contains("491511234567") && !text.contains(SECRET), "{what} leaks: {text}");
}

#[test]
fn nothing_shows_customer_data_or_credentials_unless_asked() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &[personal(1, 1.0, 1), personal(2, 1.1, 1), personal(1, 9.0, 2).answered(500)]);
    let reports = [
        "explain",
        "explain --resource 1",
        "fingerprint",
        "compare 1 3",
        "registrations",
        "verify",
        "keys",
        "replay --key '{resource}'",
    ];
    let formatted = reports
        .iter()
        .cartesian_product(["", "--json", "--format markdown"])
        .map(|(command, format)| format!("{command} {format}"));
    let others = [
        "explain --format html",
        "fingerprint --format csv",
        "export",
        "export --format http",
        "export --format curl",
        "export --format har",
    ];
    for command in formatted.chain(others.map(str::to_owned)) {
        assert_private(&sandbox.expect(0, &format!("{command} a.jsonl --secret env:SECRET")).stdout, &command);
    }
    assert_private(&sandbox.expect(0, "ledger show 1 --json").says("billing.first_name").stdout, "the trail");
    assert!(
        !sandbox.expect(0, "export --reveal").stdout.contains(&format!("{MARK}-token")),
        "the ledger holds a credential"
    );
    sandbox.expect(0, "compare 1 3 a.jsonl --reveal").says("PRIVATE-name-2");
}

#[test]
fn a_redacted_export_gives_the_same_findings_and_verdicts() {
    let sandbox = Sandbox::new()
        .with("OTHER", "other-secret")
        .with("ONE", "hooksleuth-test-secret-1")
        .with("TWO", "hooksleuth-test-secret-2");
    let event = payment("evt_1", 20.0, "pi_1", "7").taking(400);
    let mut deliveries = vec![
        personal(1, 1.0, 1),
        personal(2, 1.1, 1),
        personal(1, 9.0, 2).answered(500),
        personal(1, 10.0, 3).altered("step3", "forged"),
        ping(1, 11.0),
    ];
    deliveries.extend([
        event.clone(),
        event.at(20.04).stripe_signed("other-secret"),
        payment("evt_2", 30.0, "pi_2", "7"),
        payment("evt_3", 31.0, "pi_3", "8").at(999.0),
    ]);
    deliveries.extend([
        shopify("e", "d", 40.0).taking(6800),
        shopify("e", "d", 99.0),
        plain(50.0, &[], "<xml>PRIVATE</xml>"),
    ]);
    sandbox.capture("a.jsonl", &deliveries);
    sandbox.write("shop.log", orders(3)[2].clone().answered(301).logged(false));
    let essence = |arguments: &str| {
        let report = sandbox.json(0, &format!("explain {arguments}"));
        let findings = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| ["kind", "confidence", "deliveries", "resources"].map(|field| finding[field].clone()));
        (findings.collect_vec(), column(&sandbox.rows(&format!("fingerprint {arguments}")), "signature"))
    };
    let original = "a.jsonl shop.log --secret env:SECRET --secret env:OTHER";
    assert_eq!(essence(original).0.len(), 9);
    sandbox
        .expect(0, &format!("export {original} > out.jsonl"))
        .says("the test secret hooksleuth-test-secret-2, in place of env:OTHER");
    sandbox.expect(0, &format!("export {original} --format har > out.har"));
    for file in ["out.jsonl", "out.har"] {
        assert_eq!(essence(&format!("{file} --secret env:ONE --secret env:TWO")), essence(original), "{file}");
        assert_private(&sandbox.read(file), file);
    }
}

#[test]
fn a_revealed_export_has_the_exact_bytes_in_every_format() {
    let sandbox = Sandbox::new();
    let binary = json!({ "url": "https://a.example/hooks", "headers": {}, "body_base64": "//4BJyIK" });
    sandbox.write("a.jsonl", format!("{}{binary}\n", crate::formats::lines(|d| d.native().to_string())));
    let hashes = |file: &str| column(&sandbox.rows(&format!("fingerprint {file}")), "body_sha256");
    for format in ["jsonl", "http", "curl", "har"] {
        sandbox.expect(0, &format!("export a.jsonl --reveal --format {format} > out"));
        assert_eq!(hashes("out"), hashes("a.jsonl"), "{format}");
    }
    assert_eq!(sandbox.expect(0, "export a.jsonl --provider github").rows().len(), 2);
}

#[test]
fn exported_curl_commands_run_and_payloads_stay_text() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let hostile = "'; touch owned; echo \"$(touch owned)`touch owned`\n\u{1b}[2J é";
    sandbox.capture(
        "a.jsonl",
        &[
            plain(0.0, &[("X-Note", "'$(touch owned)'")], hostile).to(&receiver.url),
            plain(1.0, &[], "@/etc/hostname").to(&receiver.url),
        ],
    );
    assert!(
        sandbox.shell("hooksleuth export a.jsonl --reveal --format curl | bash").output().unwrap().status.success()
    );
    assert_eq!(
        receiver.got().iter().map(|request| String::from_utf8_lossy(&request.body).into_owned()).collect_vec(),
        [hostile, "@/etc/hostname"]
    );
    assert!(!sandbox.path("owned").exists());
}
