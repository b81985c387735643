//! What the evidence says the target has had, and what is held where it cannot tell.

use itertools::Itertools;

use crate::support::deliveries::{base64, orders, payment, plain, time};
use crate::support::*;

#[test]
fn captured_answers_are_earlier_attempts() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let answered = orders(5)
        .into_iter()
        .zip([200, 500, 499, 404, 429])
        .map(|(d, status)| d.to(&format!("{}/", receiver.url)).answered(status));
    sandbox.capture("a.jsonl", &answered.collect_vec());
    let replay = format!("replay a.jsonl --concurrency 1 --to {}", receiver.url);
    sandbox.expect(5, &replay);
    assert_eq!(sandbox.states(), ["accepted", "uncertain", "uncertain", "accepted", "accepted"]);
    assert_eq!(receiver.orders(), ["4 processing", "5 processing"]);

    // The same old answer must not undo what a person has found out since.
    let key = column(&sandbox.rows("ledger list --resource 2"), "key").remove(0);
    sandbox.expect(0, &format!("ledger resolve {key} --as absent --note 'not in the WMS'"));
    sandbox.expect(5, &replay);
    assert_eq!(receiver.orders()[2..], ["2 processing"]);
    sandbox.expect(0, &format!("{replay} --fresh"));
    assert_eq!(receiver.count(), 8);
}

#[test]
fn an_answer_counts_even_where_the_filters_leave_its_delivery_out() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let body = order(1, "processing", 0.0);
    sandbox.capture(
        "a.jsonl",
        &[woo(1, 0.0, body.clone()).to(&receiver.url), woo(2, 0.1, body).to(&receiver.url).answered(404)],
    );
    sandbox.expect(0, &format!("replay a.jsonl --registration 2 --to {}", receiver.url));
    assert_eq!(receiver.count(), 0);
}

#[test]
fn a_receiver_that_may_be_this_one_holds_until_someone_says() {
    let receiver = Receiver::accepting();
    for (decision, requests) in
        [("--same-as http://app:3000/replayed", 0), ("--resend held --reason maybe-this-receiver", 1)]
    {
        let sandbox = Sandbox::new();
        sandbox.capture("a.jsonl", &[orders(1).remove(0).to("http://app:3000/replayed")]);
        sandbox.expect(5, &format!("replay a.jsonl --to {}", receiver.url)).says("--same-as");
        sandbox.expect(0, &format!("replay a.jsonl --to {} {decision}", receiver.url));
        sandbox.expect(0, &format!("replay a.jsonl --to {}", receiver.url));
        assert_eq!(receiver.count(), requests);
    }
}

#[test]
fn each_reason_is_released_by_its_own_command() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let refund = json!({ "action": "woocommerce_order_refunded", "arg": 1 });
    let test_payment =
        payment("evt_2", 1.0, "pi_2", "2").altered("\"livemode\": true", "\"livemode\": false").stripe_signed(SECRET);
    let refunds = [0.0, 30.0].map(|at| woo(1, at, refund.clone()).topic("action.woocommerce_order_refunded"));
    sandbox.capture("a.jsonl", refunds.iter().chain(&[payment("evt_1", 0.0, "pi_1", "1"), test_payment]));
    let report = sandbox.json(5, &format!("replay a.jsonl --secret env:SECRET --to {}", receiver.url));
    let groups = report["groups"].as_array().unwrap();
    assert_eq!(column(groups, "reason"), ["undecided", "test-event"]);
    for (group, (code, requests)) in groups.iter().zip([(5, 3), (0, 4)]) {
        assert_eq!(sandbox.shell(group["commands"][0].as_str().unwrap()).output().unwrap().status.code(), Some(code));
        assert_eq!(receiver.count(), requests);
    }
}

#[test]
fn a_missing_body_is_held_until_a_capture_supplies_it() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let [first, second] = orders(2).try_into().unwrap();
    sandbox.write("shop.log", first.logged(false));
    sandbox.write("cut.http", &second.raw()[..second.raw().len() - 9]);
    sandbox.expect(5, &format!("replay shop.log cut.http --to {}", receiver.url)).says("truncated or absent");
    assert_eq!(receiver.count(), 0);
    sandbox.write("whole.http", first.raw() + &second.raw());
    sandbox.expect(0, &format!("replay whole.http --to {}", receiver.url));
    assert_eq!((receiver.count(), sandbox.states()), (2, vec!["accepted".to_owned(); 2]));
}

#[test]
fn an_event_list_alone_needs_the_outage_bounded() {
    let sandbox = Sandbox::new();
    sandbox.write("events.json", format!("[{}]", payment("evt_1", 60.0, "pi_1", "1").body));
    let replay = "replay events.json --target wms --yes --trust-unverified --exec 'echo sent >> got'";
    sandbox.expect(5, replay).says("--since and --until");
    sandbox.expect(0, &format!("{replay} --since 2026-03-14T10:00:00Z --until 2026-03-14"));
    assert_eq!(sandbox.read("got"), "sent\n");
}

#[test]
fn equal_bytes_from_an_unknown_sender_are_held_unless_a_key_decides() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a.jsonl", &[plain(0.0, &[("X-Id", "a")], "{}"), plain(9.0, &[("X-Id", "b")], "{}")]);
    assert_eq!(sandbox.json(5, &format!("replay a.jsonl --to {}", receiver.url))["sent"], 1);
    assert_eq!(sandbox.json(0, &format!("replay a.jsonl --key '{{header.X-Id}}' --to {}", receiver.url))["sent"], 1);
}

#[test]
fn equal_bytes_are_held_also_where_the_target_has_had_the_later_request() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let [first, second] = [0.0, 300.0].map(|at| plain(at, &[], "{}"));
    let replay = |code, options: &str| sandbox.json(code, &format!("replay {options} --to {}", receiver.url));
    sandbox.capture("first.jsonl", [&first]);
    sandbox.capture("second.jsonl", [&second]);
    assert_eq!(replay(0, "second.jsonl")["sent"], 1);
    assert_eq!(replay(5, "first.jsonl")["groups"][0]["reason"], "undecided");
    assert_eq!(replay(0, "first.jsonl --resend held")["sent"], 1);

    let answered = |status| [first.clone().answered(429), second.clone().answered(status)].map(|d| d.to(&receiver.url));
    for (status, sent) in [(200, 0), (429, 1)] {
        sandbox.capture("both.jsonl", &answered(status));
        let report = replay(5, &format!("both.jsonl --ledger {status}.db"));
        assert_eq!((&report["sent"], &report["states"]["held"]), (&json!(sent), &json!(1)));
    }
}

#[test]
fn a_refused_attempt_does_not_exempt_from_a_later_hold() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[Reply::Status(429)]));
    sandbox.capture("a", [&plain(0.0, &[], "{}").to(&receiver.url).answered(429)]);
    // Two answers show two requests, however close their times.
    sandbox.capture("b", [&plain(3.0, &[], "{}").to(&receiver.url)]);
    sandbox.expect(4, &format!("replay a --max-attempts 1 --to {}", receiver.url));
    sandbox.expect(0, "import b");
    sandbox.expect(5, &format!("replay --from-ledger --to {}", receiver.url));
    assert_eq!((sandbox.states(), receiver.count()), (vec!["held".to_owned(), "accepted".to_owned()], 1));
}

#[test]
fn a_change_is_held_if_the_target_has_had_its_bytes_under_another_signature() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let rotated = woo(1, 0.0, order(1, "processing", 0.0)).header("X-WC-Webhook-Signature", &base64([7; 32]));
    sandbox
        .capture("a", &[rotated, woo(2, 0.1, order(1, "processing", 0.0)), woo(1, 9.0, order(2, "processing", 9.0))]);
    sandbox.expect(0, &format!("replay a --to {}", receiver.url));
    sandbox
        .expect(5, &format!("replay a --secret env:SECRET --to {}", receiver.url))
        .says("the target has had this body");
    assert_eq!(receiver.count(), 2);
}

#[test]
fn a_record_without_headers_is_the_full_one_or_waits_beside_it() {
    let full = github("guid-1", "7", 0.0);
    for (at, code) in [(0.0, 0), (600.0, 5)] {
        for files in [["bare", "full"], ["full", "bare"]] {
            let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
            sandbox.capture("full", [&full]);
            sandbox.write("bare", json!({ "received_at": time(at), "url": full.url, "body": full.body }).to_string());
            for (code, file) in [0, code].into_iter().zip(files) {
                sandbox.expect(code, &format!("replay {file} --provider github --to {}", receiver.url));
            }
            assert_eq!(receiver.count(), 1);
        }
    }
}

#[test]
fn a_key_taken_without_its_source_is_not_sent_again_once_a_second_shop_appears() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let elsewhere =
        |id| woo(1, 200.0, order(id, "elsewhere", 200.0)).header("X-WC-Webhook-Source", "https://other.example.com/");
    sandbox.capture("a", [&woo(1, 0.0, order(1, "pending", 0.0)).without("X-WC-Webhook-Source")]);
    sandbox.capture("b", [&woo(1, 90.0, order(1, "processing", 90.0))]);
    sandbox.capture("c", [&elsewhere(2)]);
    sandbox.capture("d", [&elsewhere(1)]);
    for (code, selection) in [(0, "a"), (0, "b"), (0, "c"), (5, "--from-ledger"), (5, "d")] {
        sandbox.expect(code, &format!("replay {selection} --key 'ship:{{resource}}' --to {}", receiver.url));
    }
    assert_eq!(receiver.orders(), ["1 pending", "2 elsewhere"]);
}

#[test]
fn a_receiver_left_behind_by_late_evidence_is_reported() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let all = [(1, 0.1, "on-hold"), (1, 0.3, "processing"), (2, 0.5, "on-hold"), (2, 0.7, "processing")]
        .map(|(hook, at, status)| woo(hook, at, order(1, status, 0.0)));
    sandbox.capture("middle.jsonl", &all[1..3]);
    sandbox.capture("all.jsonl", &all);
    sandbox.expect(0, &format!("replay middle.jsonl --to {}", receiver.url));
    sandbox.expect(5, &format!("replay all.jsonl --to {}", receiver.url)).says("--reason overtaken");
    sandbox.expect(4, &format!("replay all.jsonl --resource 2 --resend held --to {}", receiver.url));
    sandbox.expect(0, &format!("replay all.jsonl --resend held --to {}", receiver.url));
    assert_eq!(receiver.orders(), ["1 processing", "1 on-hold", "1 processing"]);
}
