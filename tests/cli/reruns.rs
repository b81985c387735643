//! What one run left queued or unknown, when a later run has other options.

use itertools::Itertools;

use crate::on_both;
use crate::support::deliveries::{base64, payment, time};
use crate::support::*;

fn save(at: f64, status: &str) -> Delivery {
    woo(1, at, order(1, status, at))
}

fn forged(at: f64) -> Delivery {
    save(at, "forged").header("X-WC-Webhook-Signature", &base64([7; 32]))
}

fn refusing_once() -> Receiver {
    Receiver::scripted(&[Reply::Status(429)])
}

#[test]
fn a_queued_forgery_keeps_neither_key_nor_turn_from_the_real_change() {
    for (rule, forged_at) in [("key = 'ship:{resource}'", 0.0), ("mode = 'sync'", 200.0)] {
        let (sandbox, receiver) = (Sandbox::new(), refusing_once());
        let replay = format!("replay a --config rules.toml --max-attempts 1 --to {}", receiver.url);
        sandbox.write("rules.toml", format!("[[operation]]\n{rule}"));
        sandbox.capture("a", &[forged(forged_at), save(100.0, "real")]);
        sandbox.expect(4, &replay);
        sandbox.run(&format!("{replay} --secret env:SECRET"));
        assert_eq!(receiver.orders(), ["1 forged", "1 real"], "{rule}");
    }
}

#[test]
fn what_was_found_invalid_is_not_signed_on_trust() {
    let (sandbox, receiver) = (Sandbox::new(), refusing_once());
    let replay = |options: &str| format!("replay {options} --max-attempts 1 --to {}", receiver.url);
    sandbox.capture("a", [&forged(0.0)]);
    sandbox.expect(4, &replay("a"));
    sandbox.expect(5, &replay("--secret env:SECRET")).says("found its signature invalid");
    for path in ["", "a"] {
        sandbox.expect(5, &replay(&format!("{path} --trust-unverified --sign-with env:SECRET")));
    }
    assert_eq!(receiver.count(), 1);
}

#[test]
fn a_change_that_the_system_of_record_declines_makes_way_for_the_next() {
    let lifecycle = "[lifecycle]\nstatus = '{body.status}'\nallow = { open = ['paid'] }\ncurrent = 'cat status'";
    for (rule, statuses) in [("key = 'k:{resource}'", ["void", "paid"]), ("mode = 'sync'", ["paid", "void"])] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        let replay = format!("replay a --config rules.toml --max-attempts 1 --to {}", receiver.url);
        sandbox.write("rules.toml", format!("[[operation]]\n{rule}\n{lifecycle}"));
        sandbox.capture("a", &[save(0.0, statuses[0]), save(100.0, statuses[1])]);
        sandbox.write("status", "");
        sandbox.expect(4, &replay).says("printed no status");
        sandbox.write("status", "open");
        for _ in 0..2 {
            sandbox.expect(0, &replay);
            assert_eq!(receiver.orders(), ["1 paid"], "{rule}");
        }
    }
}

#[test]
fn what_a_filtered_run_passed_is_judged_by_the_lifecycle_again() {
    let (sandbox, receiver) = (Sandbox::new(), refusing_once());
    let replay =
        |options: &str| format!("replay a {options} --config rules.toml --max-attempts 1 --to {}", receiver.url);
    sandbox.write("rules.toml", "[lifecycle]\nstatus = '{body.data.object.status}'\nallow = { open = ['paid'] }");
    let event = |(at, status)| stripe(status, "invoice.updated", at, json!({ "id": "in_1", "status": status }));
    sandbox.capture("a", &[(0.0, "open"), (100.0, "paid")].map(event));
    sandbox.expect(4, &replay(""));
    sandbox.expect(0, &replay(&format!("--since {}", time(50.0))));
    sandbox.expect(0, &replay("")).says("paid to open");
    assert_eq!(receiver.count(), 2);
}

#[test]
fn retrying_for_an_idempotent_target_obeys_max_age() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a", [&save(0.0, "paid").to(&receiver.url).answered(500)]);
    sandbox.expect(5, &format!("replay a --idempotent-target --max-age 1h --to {}", receiver.url));
    assert_eq!((sandbox.states(), receiver.count()), (vec!["uncertain".to_owned()], 0));
}

on_both! {
    fn an_older_snapshot_waits_while_a_newer_one_is_retried_under_its_key(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(500)]);
        sandbox.capture("old", [&save(0.0, "old")]);
        sandbox.capture("new", [&save(100.0, "new")]);
        sandbox.expect(5, &format!("replay new --to {}", receiver.url));
        sandbox.expect(5, &format!("replay old new --idempotent-target --to {}", receiver.url));
        assert_eq!(receiver.orders(), ["1 new", "1 new"]);
    }

    fn a_named_target_knows_the_answers_of_its_earlier_url(sandbox) {
        let receiver = Receiver::accepting();
        let old = format!("{}-v1", receiver.url);
        sandbox.capture("a", [&save(0.0, "first").to(&old).answered(429)]);
        sandbox.capture("b", &[save(100.0, "second").to(&old), save(200.0, "third").to(&old).answered(404)]);
        sandbox.expect(0, &format!("replay a --target erp --to {old}"));
        sandbox.expect(0, &format!("replay b --target erp --to {}", receiver.url));
        assert_eq!(receiver.orders(), ["1 first", "1 third"]);
    }

    fn a_test_event_is_held_from_a_target_that_has_had_live_ones(sandbox) {
        sandbox.capture("live", [&payment("evt_1", 0.0, "pi_1", "1")]);
        sandbox.capture("test", [&payment("evt_2", 9.0, "pi_2", "2").altered("\"livemode\": true", "\"livemode\": false")]);
        for (code, file, target) in [(0, "live", "production"), (5, "test", "production"), (0, "test", "staging")] {
            sandbox.expect(code, &format!("replay {file} --exec 'echo {target} >> ran' --target {target} --yes"));
        }
        assert_eq!(sandbox.read("ran").lines().collect_vec(), ["production", "staging"]);
    }
}
