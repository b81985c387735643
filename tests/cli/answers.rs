//! What each answer of a target leads to.

use std::time::{Duration, Instant, SystemTime};

use crate::on_both;
use crate::support::deliveries::orders;
use crate::support::*;

fn two_changes() -> [Delivery; 2] {
    [woo(1, 0.0, order(1, "processing", 0.0)), woo(1, 9.0, order(1, "completed", 9.0))]
}

fn with_header(status: u16, header: &str) -> Reply {
    Reply::Full(status, format!("{header}\r\n"), String::new())
}

#[test]
fn an_unknown_result_is_never_sent_again_and_blocks_nothing() {
    for reply in [Reply::Status(500), Reply::Status(503), Reply::HangUp, with_header(302, "Location: /login")] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[reply]));
        sandbox.capture("a.jsonl", &two_changes());
        for _ in 0..2 {
            sandbox.expect(5, &format!("replay a.jsonl --to {}", receiver.url)).says("ledger resolve");
        }
        assert_eq!(receiver.orders(), ["1 processing", "1 completed"]);
        assert_eq!(sandbox.states(), ["uncertain", "accepted"]);
    }
}

#[test]
fn a_slow_answer_is_uncertain() {
    let receiver = Receiver::new(|_, number| {
        std::thread::sleep(Duration::from_secs(if number == 0 { 60 } else { 0 }));
        Reply::Status(200)
    });
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &two_changes());
    sandbox.expect(5, &format!("replay a.jsonl --timeout 2s --to {}", receiver.url)).says("no answer within 2 s");
    assert_eq!((sandbox.states(), receiver.count()), (vec!["uncertain".to_owned(), "accepted".to_owned()], 2));
}

#[test]
fn a_refusal_for_now_is_tried_again_in_order() {
    for reply in [
        Reply::Status(408),
        Reply::Status(409),
        Reply::Status(429),
        with_header(503, "Retry-After: 0"),
        with_header(429, "Retry-After: soon"),
    ] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[reply]));
        sandbox.capture("a.jsonl", &two_changes());
        sandbox.expect(0, &format!("replay a.jsonl --to {}", receiver.url));
        assert_eq!(receiver.orders(), ["1 processing", "1 processing", "1 completed"]);
    }
}

#[test]
fn a_refusal_for_good_and_a_redirect_are_not_followed_up() {
    for reply in [
        Reply::Status(401),
        Reply::Status(422),
        with_header(301, "Location: /other"),
        with_header(308, "Location: /other"),
    ] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[reply]));
        sandbox.capture("a.jsonl", &two_changes());
        for _ in 0..2 {
            sandbox.expect(4, &format!("replay a.jsonl --to {}", receiver.url)).says("--resend failed");
        }
        assert_eq!(sandbox.states(), ["terminal_failed", "accepted"]);
        assert_eq!(
            receiver.got().iter().map(|request| request.start.as_str()).collect::<Vec<_>>(),
            ["POST /replayed HTTP/1.1"; 2]
        );
    }
}

#[test]
fn retry_after_is_sat_out_in_each_form() {
    let dates = ["Sun, 06 Nov 1994 08:49:31 GMT", "Sunday, 06-Nov-94 08:49:31 GMT", "Sun Nov  6 08:49:31 1994"];
    std::thread::scope(|scope| {
        for value in dates.into_iter().chain(["1"]) {
            scope.spawn(move || {
                let refused = std::sync::OnceLock::new();
                let receiver = Receiver::new(move |_, _| {
                    match refused.get_or_init(Instant::now).elapsed() < Duration::from_secs(1) {
                        true => {
                            with_header(429, &format!("Date: Sun, 06 Nov 1994 08:49:30 GMT\r\nRetry-After: {value}"))
                        }
                        false => Reply::Status(200),
                    }
                });
                let sandbox = Sandbox::new();
                sandbox.capture("a.jsonl", &orders(2));
                sandbox.expect(0, &format!("replay a.jsonl --concurrency 1 --to {}", receiver.url));
                assert_eq!(receiver.count(), 3, "{value}");
            });
        }
    });
}

on_both! {
    fn a_long_retry_after_outlasts_the_run(sandbox) {
        let later = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3600));
        let receiver = Receiver::scripted(&[with_header(429, &format!("Retry-After: {later}"))]);
        sandbox.capture("a.jsonl", &orders(3));
        for _ in 0..2 {
            sandbox.expect(4, &format!("replay a.jsonl --concurrency 1 --to {}", receiver.url)).says("for no requests before");
        }
        assert_eq!(receiver.count(), 1);
    }

    fn a_refused_connection_is_safe_to_resume(sandbox) {
        let port = free_port();
        sandbox.capture("a.jsonl", &two_changes());
        sandbox.expect(4, &format!("replay a.jsonl --max-attempts 2 --to http://127.0.0.1:{port}/replayed")).says("never connected");
        assert_eq!(sandbox.states(), ["retryable_failed", "received"]);
        assert_eq!(column(&sandbox.rows("ledger list"), "attempts"), ["2", "0"]);
        std::fs::remove_file(sandbox.path("a.jsonl")).unwrap();
        let receiver = Receiver::start(port, None, std::sync::Arc::new(|_, _| Reply::Status(200)));
        sandbox.expect(0, &format!("replay --to {}", receiver.url));
        assert_eq!(receiver.orders(), ["1 processing", "1 completed"]);
    }

    fn a_release_is_for_one_attempt_and_a_refusal_settles_nothing(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(500), Reply::Status(429)]);
        sandbox.capture("a.jsonl", &orders(1));
        let replay = |options: &str| format!("replay a.jsonl --to {} {options}", receiver.url);
        for (options, requests) in [("", 1), ("--resend uncertain", 2), ("", 2), ("--resend failed,held", 2)] {
            sandbox.expect(5, &replay(options));
            assert_eq!((receiver.count(), sandbox.states().remove(0)), (requests, "uncertain".to_owned()));
        }
        sandbox.expect(0, &replay("--resend uncertain"));
        sandbox.expect(0, &replay("--resend accepted"));
        assert_eq!(receiver.count(), 4);
    }
}

#[test]
fn an_idempotent_target_gets_the_uncertain_again_under_the_same_key() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[Reply::Status(500), Reply::HangUp]));
    sandbox.capture("a.jsonl", &orders(1));
    sandbox.expect(5, &format!("replay a.jsonl --to {}", receiver.url));
    sandbox.expect(0, &format!("replay --idempotent-target --to {}", receiver.url));
    let keys: Vec<_> =
        receiver.got().iter().map(|request| request.header("idempotency-key").unwrap().to_owned()).collect();
    assert_eq!(keys, [keys[0].as_str(); 3]);
}

#[test]
fn ten_failures_in_a_row_stop_the_run() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&vec![Reply::Status(500); 10]));
    sandbox.capture("a.jsonl", &orders(30));
    let replay = format!("replay a.jsonl --to {}", receiver.url);
    sandbox.expect(5, &replay).says("stopped after ten");
    assert_eq!(receiver.count(), 10);
    assert_eq!(sandbox.json(5, &replay)["states"]["accepted"], 20);
    assert_eq!(receiver.count(), 30);
}

#[test]
fn an_external_id_in_the_answer_proves_the_work() {
    let receiver = Receiver::scripted(&[Reply::Full(201, String::new(), r#"{"data":{"id":9007199254740993}}"#.into())]);
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &two_changes());
    sandbox.expect(0, &format!("replay a.jsonl --external-id data.id --to {}", receiver.url));
    assert_eq!(sandbox.states(), ["succeeded", "accepted"]);
    assert_eq!(column(&sandbox.rows("ledger list"), "external_id"), ["9007199254740993", "null"]);
}

#[test]
fn a_commands_exit_code_decides_its_state() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &orders(5));
    let command = "case $HOOKSLEUTH_RESOURCE in 2) exit 75;; 3) exit 65;; 4) exit 1;; 5) sleep 60;; esac";
    sandbox.expect(
        5,
        &format!(
            "replay a.jsonl --target wms --yes --trust-unverified --max-attempts 1 --timeout 2s --exec '{command}'"
        ),
    );
    assert_eq!(sandbox.states(), ["succeeded", "retryable_failed", "terminal_failed", "uncertain", "uncertain"]);
}

#[test]
fn what_is_past_the_maximum_age_fails_unsent() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a.jsonl", &[orders(2)[0].clone(), Delivery { at: None, ..orders(2)[1].clone() }]);
    sandbox.expect(4, &format!("replay a.jsonl --max-age 1d --to {}", receiver.url));
    assert_eq!(
        (sandbox.states().remove(0), receiver.orders()),
        ("terminal_failed".to_owned(), vec!["2 processing".to_owned()])
    );
}
