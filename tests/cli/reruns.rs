//! What one run left queued or unknown, when a later run has other options.

use itertools::Itertools;

use crate::on_both;
use crate::support::deliveries::{base64, payment, save, time};
use crate::support::*;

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
    let replay = |options: &str| {
        format!("replay a {options} --secret env:SECRET --config rules.toml --max-attempts 1 --to {}", receiver.url)
    };
    sandbox.write("rules.toml", "[lifecycle]\nstatus = '{body.data.object.status}'\nallow = { open = ['paid'] }");
    let event = |(at, status)| stripe(status, "invoice.updated", at, json!({ "id": "in_1", "status": status }));
    sandbox.capture("a", &[(0.0, "open"), (100.0, "paid")].map(event));
    sandbox.expect(4, &replay(""));
    sandbox.expect(0, &replay(&format!("--since {}", time(50.0))));
    sandbox.expect(5, &replay("")).says("paid to open");
    assert_eq!(receiver.count(), 2);
}

#[test]
fn an_order_is_not_shipped_under_one_topic_once_it_has_moved_on_under_another() {
    for newer in ["cancelled", "on-hold"] {
        for known_from_ledger in [false, true] {
            let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
            let allow = "allow = { processing = ['cancelled', 'on-hold'], on-hold = ['processing'] }";
            sandbox.write("rules.toml", format!("[lifecycle]\nstatus = '{{body.status}}'\n{allow}"));
            let replay = |files| format!("replay {files} --config rules.toml --to {}", receiver.url);
            sandbox.capture("old", [&save(0.0, "processing").topic("order.created").to(&receiver.url).answered(404)]);
            sandbox.capture(
                "new",
                [&save(100.0, newer).to(&receiver.url).answered(if known_from_ledger { 404 } else { 200 })],
            );
            if known_from_ledger {
                sandbox.expect(0, &replay("new"));
            }
            sandbox.expect(5, &replay(if known_from_ledger { "old" } else { "old new" })).says("a newer state");
            assert_eq!(receiver.count(), usize::from(known_from_ledger), "{newer}");
        }
    }
}

#[test]
fn a_status_that_the_lifecycle_does_not_name_hides_no_cancellation() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.write("rules.toml", "[lifecycle]\nstatus = '{body.status}'\nallow = { paid = ['cancelled'] }");
    let missed = save(0.0, "paid").topic("order.created").answered(404);
    sandbox.capture("a", &[missed, save(100.0, "cancelled"), save(200.0, "archived")].map(|d| d.to(&receiver.url)));
    sandbox.expect(5, &format!("replay a --config rules.toml --to {}", receiver.url)).says("cancelled to paid");
    assert_eq!(receiver.count(), 0);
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

    fn an_older_snapshot_stays_back_when_both_results_are_unknown(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(502), Reply::Status(504)]);
        sandbox.capture("a", &[save(0.0, "old"), save(100.0, "new")]);
        sandbox.expect(5, &format!("replay a --to {}", receiver.url));
        sandbox.expect(5, &format!("replay a --idempotent-target --to {}", receiver.url)).says("a newer state");
        assert_eq!(receiver.orders(), ["1 old", "1 new", "1 new"]);
    }

    fn a_key_that_the_receiver_took_under_another_name_is_not_sent_again(sandbox) {
        let receiver = Receiver::accepting();
        let url = &receiver.url;
        let names = [("?token=A", "?token=B"), ("/a", "/a --target added"), ("/b --target dropped", "/b")];
        sandbox.capture("a", [&save(0.0, "first")]);
        sandbox.capture("b", &[save(100.0, "again"), woo(1, 100.0, order(2, "other", 100.0))]);
        for (before, after) in names {
            sandbox.expect(0, &format!("replay a --key 'ship:{{resource}}' --to {url}{before}"));
            sandbox.expect(5, &format!("replay b --key 'ship:{{resource}}' --to {url}{after}")).says("--same-as");
        }
        sandbox.expect(0, &format!("replay a b --key 'ship:{{resource}}' --to {url}?token=B --same-as {url}?token=A"));
        sandbox.expect(0, &format!("replay a b --key 'ship:{{resource}}' --to {url}/c --same-as {url}?token=A --same-as {url}?token=B"));
        assert_eq!(receiver.orders(), ["1 first", "2 other"].repeat(3));
    }

    fn a_new_token_gets_neither_a_pruned_key_nor_an_older_state(sandbox) {
        let receiver = Receiver::accepting();
        let rules = "[[operation]]\nwhen = { body.status = 'paid' }\nkey = 'ship:{resource}'\n[[operation]]\nmode = 'sync'";
        sandbox.write("rules.toml", rules);
        let replay = |rest: &str| format!("replay a --config rules.toml --to {}?token={rest}", receiver.url);
        sandbox.capture("a", &[save(0.0, "old"), save(100.0, "new")]);
        sandbox.expect(0, &replay("A"));
        sandbox.expect(5, &replay("B"));
        sandbox.expect(0, &replay(&format!("B --same-as {}?token=A", receiver.url)));
        sandbox.expect(5, &replay("C"));
        sandbox.expect(0, &replay("C --resend held --reason maybe-this-receiver"));
        assert_eq!(receiver.orders(), ["1 new", "1 new"]);

        sandbox.capture("a", [&save(200.0, "paid")]);
        sandbox.expect(0, &replay("A"));
        sandbox.expect(0, "ledger prune --older-than 0s");
        sandbox.capture("a", &[save(300.0, "on-hold"), save(400.0, "paid")]);
        sandbox.expect(5, &replay("D")).says("ship:1");
        assert_eq!(receiver.orders()[2..], ["1 paid", "1 on-hold"]);
    }

    fn resending_does_not_ship_what_another_topic_has_cancelled(sandbox) {
        let allow = "allow = { paid = ['cancelled'] }";
        sandbox.write("rules.toml", format!("[lifecycle]\nstatus = '{{body.status}}'\n{allow}"));
        sandbox.capture("a", &[save(0.0, "paid").topic("order.created"), save(100.0, "cancelled")]);
        for (status, option) in [(401, "--resend failed"), (502, "--resend uncertain"), (502, "--idempotent-target")] {
            let receiver = Receiver::scripted(&[Reply::Status(status)]);
            let replay = format!("replay a --config rules.toml --to {}", receiver.url);
            sandbox.run(&replay);
            sandbox.expect(5, &format!("{replay} {option}")).says("a newer state");
            assert_eq!(receiver.orders(), ["1 paid", "1 cancelled"], "{option}");
        }
    }

    fn a_receiver_that_lost_everything_gets_each_state_again(sandbox) {
        let receiver = Receiver::accepting();
        sandbox.capture("a", &[save(0.0, "old"), save(100.0, "new")]);
        for options in ["", "--resend accepted --idempotent-target"] {
            sandbox.expect(0, &format!("replay a {options} --to {}", receiver.url));
        }
        assert_eq!(receiver.orders(), ["1 old", "1 new"].repeat(2));
    }

    fn a_rehearsal_at_the_address_behind_the_proxy_is_not_taken_for_production(sandbox) {
        let receiver = Receiver::accepting();
        sandbox.capture("a", [&save(0.0, "paid").to(&receiver.url).answered(404)]);
        sandbox.expect(0, &format!("replay a --to {}", receiver.url));
        let replay = format!("replay a --exec true --target production --yes --trust-unverified --same-as {}", receiver.url);
        sandbox.expect(5, &replay).says("may be this one");
        assert_eq!(sandbox.json(0, &format!("{replay} --resend held"))["sent"], 1);
    }

    fn two_names_for_one_url_are_two_targets(sandbox) {
        let receiver = Receiver::accepting();
        sandbox.capture("a", [&save(0.0, "first")]);
        for name in ["north", "south"] {
            sandbox.expect(0, &format!("replay a --target {name} --to {}", receiver.url));
        }
        assert_eq!(receiver.count(), 2);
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
            sandbox.expect(code, &format!("replay {file} --exec 'echo {target} >> ran' --target {target} --yes --trust-unverified"));
        }
        assert_eq!(sandbox.read("ran").lines().collect_vec(), ["production", "staging"]);
    }
}
