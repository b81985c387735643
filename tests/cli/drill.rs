//! The drill tells receivers apart, each by the right scenario.

use std::path::Path;

use crate::listen::Listener;
use crate::support::deliveries::{hmac, payment};
use crate::support::*;

/// The scenarios that failed, each as `name: property`.
fn failures(report: &Value) -> Vec<String> {
    let failed = report["scenarios"].as_array().unwrap().iter().filter(|scenario| scenario["result"] == "failed");
    failed
        .map(|scenario| format!("{}: {}", scenario["name"].as_str().unwrap(), scenario["broke"].as_str().unwrap()))
        .collect()
}

fn drill(fault: &str, code: i32, options: &str) -> Value {
    let sandbox = Sandbox::new().with("DRILL", "drill-secret");
    let (port, downstream) = (free_port(), free_port());
    let program = Path::new(BINARY).with_file_name("examples/faulty-receiver");
    assert!(program.exists(), "`cargo test` builds it, and so does `cargo build --examples`");
    let start = format!("\"'{}' {fault} {port} {downstream} .\"", program.display());
    let target = format!(
        "--to http://127.0.0.1:{port}/ --sign-with env:DRILL --downstream 127.0.0.1:{downstream} --start {start}"
    );
    sandbox.json(code, &format!("drill {} {target} --settle 20ms {options}", fixture("shipped-twice")))
}

const QUICK: &str = "--only same-request,new-envelope,later-change,shared-delivery-id,reversed-order,bad-signature";

#[test]
fn a_correct_receiver_passes_everything_that_can_run() {
    let report = drill("correct", 0, "");
    assert_eq!([&report["passed"], &report["skipped"]], [12, 1]);
    assert_eq!(report["scenarios"][3]["reason"], "needs a declared key; pass --config or --key");
}

#[test]
fn doing_nothing_to_dedupe() {
    assert_eq!(failures(&drill("naive", 3, QUICK)), ["same-request: safety", "new-envelope: safety"]);
}

#[test]
fn doing_nothing_to_dedupe_in_a_queue_that_is_slower_than_settle() {
    assert_eq!(failures(&drill("naive-queue", 3, "--only same-request,bad-signature")), ["same-request: safety"]);
}

#[test]
fn deduping_on_the_order_id() {
    assert_eq!(failures(&drill("order-id", 3, QUICK)), ["later-change: liveness", "shared-delivery-id: liveness"]);
}

#[test]
fn deduping_on_the_delivery_id() {
    assert_eq!(failures(&drill("delivery-id", 3, QUICK)), ["new-envelope: safety", "shared-delivery-id: liveness"]);
}

#[test]
fn checking_and_then_acting() {
    let report = drill("check-then-act", 3, &format!("{QUICK},concurrent-copies,downstream-slow"));
    assert_eq!(failures(&report), ["concurrent-copies: safety", "downstream-slow: safety"]);
}

#[test]
fn skipping_the_signature() {
    assert_eq!(failures(&drill("no-signature", 3, QUICK)), ["bad-signature: safety"]);
}

#[test]
fn answering_500_to_a_repeat() {
    assert_eq!(failures(&drill("500-to-repeats", 3, QUICK)), ["same-request: liveness"]);
}

#[test]
fn repeating_the_downstream_call_after_a_crash() {
    assert_eq!(failures(&drill("unprotected-call", 3, "")), ["kill-after-effect: safety"]);
}

#[test]
fn keeping_a_claim_whose_work_was_never_done() {
    let report = drill("claims-and-forgets", 3, "--only downstream-500,kill-before-effect,kill-after-effect");
    assert_eq!(failures(&report), ["downstream-500: liveness", "kill-before-effect: liveness"]);
}

#[test]
fn twin_events_run_under_a_declared_key() {
    let report = drill("correct", 3, &format!("--only twin-events --config {}", fixture("shop.toml")));
    assert_eq!(failures(&report), ["twin-events: safety"]);
}

/// A receiver that does nothing to dedupe, and writes a line for each effect.
fn naive(sandbox: &Sandbox) -> Receiver {
    let effects = sandbox.path("effects");
    sandbox.write("effects", "");
    Receiver::new(move |_, _| {
        std::io::Write::write_all(&mut std::fs::File::options().append(true).open(&effects).unwrap(), b"done\n")
            .unwrap();
        Reply::Status(200)
    })
}

#[test]
fn listen_in_front_of_a_naive_receiver_passes() {
    for (fixtures, rules, passed) in
        [(fixture("shipped-twice"), "", 7), ("stripe.jsonl".to_owned(), "--key 'pay:{resource}:{topic}'", 7)]
    {
        let sandbox = Sandbox::new();
        let receiver = naive(&sandbox);
        let refund =
            stripe("evt_2", "payment_intent.canceled", 9.0, json!({ "id": "pi_1", "object": "payment_intent" }));
        sandbox.capture("stripe.jsonl", &[payment("evt_1", 0.0, "pi_1", "1"), refund]);
        let listener = Listener::start(&sandbox, &format!("--secret env:SECRET {rules} --to {}", receiver.url));
        let report = sandbox.json(
            0,
            &format!(
                "drill {fixtures} {rules} --to http://127.0.0.1:{}/ --sign-with env:SECRET --probe 'wc -l < effects'",
                listener.port
            ),
        );
        assert_eq!(report["passed"], passed, "{report}");
    }
}

#[test]
fn no_effect_at_all_fails_and_a_skip_is_never_a_pass() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let drill = format!(
        "drill {} --to {} --sign-with env:SECRET --settle 0s --probe 'echo 0'",
        fixture("shipped-twice"),
        receiver.url
    );
    sandbox
        .expect(3, &format!("{drill} --only same-request,downstream-500 --report-junit out.xml"))
        .says("LIVENESS same-request")
        .says("0 passed, 1 failed, 1 skipped");
    assert!(
        sandbox.read("out.xml").contains("<failure")
            && sandbox.read("out.xml").contains("<skipped message=\"needs --downstream\"")
    );
    sandbox.expect(3, &format!("{drill} --only kill-after-effect"));
    assert!(!sandbox.path("ledger.db").exists());
    sandbox
        .expect(
            2,
            &format!(
                "drill {} --to https://erp.example.invalid/ --sign-with env:SECRET --probe true",
                fixture("shipped-twice")
            ),
        )
        .says("--yes");
}

#[test]
fn ids_are_fresh_unless_a_reset_keeps_them_and_a_required_skip_fails() {
    let sandbox = Sandbox::new();
    let receiver = naive(&sandbox);
    let drill = format!(
        "drill {} --to {} --sign-with env:SECRET --settle 0s --probe 'wc -l < effects' --only later-change",
        fixture("shipped-twice"),
        receiver.url
    );
    sandbox.expect(0, &drill);
    sandbox
        .expect(3, &format!("{drill} --reset ': > effects' --require downstream-slow"))
        .says("required, but skipped: downstream-slow");
    let got = receiver.got();
    assert_eq!(
        got.iter().map(|request| request.json()["id"].as_u64().unwrap() < 20_000).collect::<Vec<_>>(),
        [false, false, true, true]
    );
    assert!(
        got[0].json()["_links"]["self"][0]["href"].as_str().unwrap().ends_with(&format!("/{}", got[0].json()["id"]))
    );
    assert!(
        got.iter().all(|request| request.header("x-wc-webhook-signature")
            == Some(&deliveries::base64(hmac(SECRET, &request.body))))
    );
}
