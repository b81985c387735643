//! The commands that a summary prints do what it says, when pasted.

use crate::on_both;
use crate::support::deliveries::{orders, save};
use crate::support::*;

/// The last command for the most pressing group.
fn next(report: &Value) -> String {
    let command = report["groups"][0]["commands"].as_array().unwrap().last().unwrap();
    command.as_str().unwrap().strip_prefix("hooksleuth ").unwrap().to_owned()
}

on_both! {
    fn resending_an_uncertain_older_snapshot_takes_a_second_word(sandbox) {
        let receiver = Receiver::accepting();
        let replay = format!("replay a --to {}", receiver.url);
        sandbox.capture("a", &[save(0.0, "old").answered(500), save(100.0, "new")].map(|d| d.to(&receiver.url)));
        let first = next(&sandbox.json(5, &replay));
        sandbox.expect(5, &first).says("a newer state of the resource").says("answered 500");
        for option in ["--resend uncertain", "--idempotent-target"] {
            sandbox.expect(5, &format!("{replay} {option}"));
        }
        assert_eq!(receiver.count(), 0);
        sandbox.expect(0, &next(&sandbox.json(5, &replay)));
        assert_eq!(receiver.orders(), ["1 old"]);
    }

    fn a_long_retry_after_shows_in_the_plan_and_can_be_lifted(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Full(503, "Retry-After: 86400\r\n".into(), String::new())]);
        let replay = format!("replay a --to {}", receiver.url);
        sandbox.capture("a", &orders(1));
        for option in ["", "--dry-run", ""] {
            sandbox.expect(4, &format!("{replay} {option}")).says("--unpause");
        }
        sandbox.expect(0, &format!("{replay} --unpause --dry-run"));
        sandbox.expect(4, &replay);
        assert_eq!(receiver.count(), 1);
        sandbox.expect(0, &format!("{replay} --unpause"));
        assert_eq!(receiver.count(), 2);
    }
}

#[test]
fn what_was_declined_after_a_failure_follows_once_that_is_mended() {
    let sandbox = Sandbox::new();
    let allow = "allow = { open = ['paid'], paid = ['sent'] }";
    sandbox.write("rules.toml", format!("[lifecycle]\nstatus = '{{body.status}}'\n{allow}\ncurrent = 'tail -1 log'"));
    sandbox.write("log", "open\n");
    sandbox.write("apply", "exit 65");
    sandbox.capture("a", &[save(0.0, "paid"), save(100.0, "sent")]);
    let replay = "replay a --config rules.toml --exec 'sh apply' --target erp --yes --trust-unverified";
    let report = sandbox.json(4, replay);
    assert_eq!(sandbox.states(), ["terminal_failed", "ignored"]);
    sandbox.write("apply", "grep -oE 'paid|sent' | head -1 >> log");
    sandbox.capture("a", [&save(0.0, "paid")]);
    sandbox.expect(0, &next(&report));
    sandbox.capture("a", [&save(100.0, "sent")]);
    sandbox.expect(0, replay);
    sandbox.expect(0, replay);
    assert_eq!(sandbox.read("log"), "open\npaid\nsent\n");
}

#[test]
fn running_again_gets_past_the_operations_that_always_fail() {
    let sandbox = Sandbox::new();
    let receiver = Receiver::new(|got, _| Reply::Status(if got.json()["id"].as_u64() <= Some(10) { 409 } else { 200 }));
    sandbox.capture("a", &orders(15));
    let report = sandbox.json(4, &format!("replay a --concurrency 1 --max-attempts 1 --to {}", receiver.url));
    assert_eq!(report["states"]["accepted"], 0);
    assert_eq!(sandbox.json(4, &next(&report))["states"]["accepted"], 5);
}

#[test]
fn a_credential_is_masked_and_asked_for_again() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::new(|_, _| Reply::Status(429)));
    sandbox.capture("a", &orders(1));
    let with_password = receiver.url.replace("//", "//ann:hunter2@");
    let header = format!("--to {} -yH 'Authorization: hunter2'", receiver.url);
    for (options, refusal) in [(format!("--to {with_password}"), "as a whole URL"), (header, "put the real one back")] {
        let command = next(&sandbox.json(4, &format!("replay a --max-attempts 1 {options}")));
        assert!(!command.contains("hunter2"), "{command}");
        sandbox.expect(2, &command).says(refusal);
    }
}

#[test]
fn a_run_from_standard_input_is_resumed_and_a_fresh_one_is_not() {
    let sandbox = Sandbox::new();
    let receiver = Receiver::scripted(&[Reply::Status(429), Reply::Status(200), Reply::Status(500)]);
    sandbox.capture("a", &orders(1));
    sandbox.expect(0, &next(&sandbox.json(4, &format!("replay - --max-attempts 1 --to {} < a", receiver.url))));
    assert_eq!(receiver.count(), 2);
    let fresh = sandbox.json(5, &format!("replay a --fresh --to {}", receiver.url));
    assert_eq!(fresh["groups"][0]["commands"], json!([]));
}

#[test]
fn a_refusal_names_the_captured_credential_that_the_ledger_kept_masked() {
    let sandbox = Sandbox::new();
    let receiver = Receiver::new(|got, _| Reply::Status(if got.header("x-api-key").is_some() { 429 } else { 401 }));
    let keyed = save(0.0, "paid").header("X-Api-Key", "hunter2").header("X-Original-URL", "/in?token=hunter3");
    sandbox.capture("a", [&keyed]);
    let replay = format!("replay --max-attempts 1 --to {}", receiver.url);
    sandbox.expect(4, &format!("{replay} a"));
    assert_eq!(receiver.got()[0].header("x-original-url"), Some("/in?token=hunter3"));
    sandbox.expect(4, &replay).says("keeps X-Api-Key masked, so add it with -H");
    assert!(!receiver.got()[1].header("x-original-url").unwrap().contains("hunter3"));
    sandbox.expect(4, &format!("{replay} --resend failed -H 'X-Api-Key: hunter2'")).says("HTTP 429");
}

#[test]
fn an_empty_command_uses_up_no_key() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", &orders(1));
    sandbox.expect(2, "replay a --exec \"$UNSET\" --target erp --yes --trust-unverified").says("--exec is empty");
    assert_eq!(sandbox.json(0, "replay a --exec true --target erp --yes --trust-unverified")["sent"], 1);
}
