//! From an alert to a cleared ledger: `status`, `ledger retry`, and resources' ids in place of keys.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use itertools::Itertools;

use crate::listen::{Listener, wait_until_settled};
use crate::on_both;
use crate::support::deliveries::orders;
use crate::support::*;

const SHIP_ONCE: &str = "--secret env:SECRET --key 'ship:{resource}'";

/// Until it is mended, it refuses order 2, and fails on order 3 in a way that leaves the result unknown.
fn troubled_receiver() -> (Receiver, Arc<AtomicBool>) {
    let mended = Arc::new(AtomicBool::new(false));
    let is_mended = mended.clone();
    let refusal = r#"{"error":"unknown SKU SENCHA for Zo\u00eb <zoe@example.com>"}"#;
    let receiver = Receiver::new(move |request, _| match request.json()["id"].as_u64() {
        Some(2) if !is_mended.load(SeqCst) => Reply::Full(422, String::new(), refusal.to_owned()),
        Some(3) if !is_mended.load(SeqCst) => Reply::Status(500),
        _ => Reply::Status(200),
    });
    (receiver, mended)
}

/// Orders 1 to 4, and a later change to order 1.
fn changes() -> Vec<Delivery> {
    orders(4).into_iter().chain([woo(1, 9.0, order(1, "on-hold", 9.0))]).collect()
}

fn groups(status: &Value) -> Vec<String> {
    let group = |group: &Value| format!("{} {}", group["state"].as_str().unwrap(), group["resources"]);
    status["groups"].as_array().unwrap().iter().map(group).collect()
}

/// The commands that a page printed, each on one line.
fn commands(ran: &Ran) -> Vec<String> {
    let text = ran.stdout.replace("\\\n", " ");
    text.lines().filter_map(|line| line.strip_prefix("    hooksleuth ")).map(str::to_owned).collect()
}

fn times_sent(receiver: &Receiver, id: u64) -> usize {
    receiver.got().iter().filter(|request| request.json()["id"] == id).count()
}

on_both! {
    fn a_listeners_troubles_are_named_and_cleared_by_the_printed_commands(sandbox) {
        let (receiver, mended) = troubled_receiver();
        let listener = Listener::start(&sandbox, &format!("{SHIP_ONCE} --to {}", receiver.url));
        changes().iter().for_each(|delivery| assert_eq!(delivery.post(listener.port), Some(200)));
        wait_until_settled(&sandbox);
        let status = sandbox.json(5, "status");
        assert_eq!(groups(&status), [r#"uncertain ["3"]"#, r#"failed ["2"]"#, r#"withheld ["1"]"#]);
        assert_eq!(status["needs_person"], 2);

        let page = sandbox.expect(5, "status");
        page.says("FAILED order 2").says("HTTP 422: unknown SKU SENCHA for *** <***>");
        let [look, retry, withheld] = commands(&page).try_into().unwrap();
        sandbox.expect(0, &withheld).says("it changes").says("status");
        mended.store(true, SeqCst);
        sandbox.expect(0, &retry).says("`listen` is running");
        wait_until_settled(&sandbox);
        assert_eq!([1, 2, 3, 4].map(|id| times_sent(&receiver, id)), [1, 2, 1, 1]);

        sandbox.expect(0, &commands(&sandbox.expect(0, &look))[0]).says("succeeded");
        sandbox.expect(0, "status").says("nothing is uncertain, failed or held");
        sandbox.expect(1, "ledger retry 2").says("was accepted");
        assert_eq!(receiver.count(), 5);
        listener.stop();
    }

    fn without_a_listener_the_command_that_sends_is_printed(sandbox) {
        let (receiver, mended) = troubled_receiver();
        sandbox.capture("a.jsonl", &changes());
        sandbox.expect(5, &format!("replay a.jsonl {SHIP_ONCE} --to {} -H 'X-Tenant: north'", receiver.url)).says("unknown SKU");
        mended.store(true, SeqCst);
        sandbox.expect(1, "ledger retry 2 3").says("3 is uncertain");
        assert_eq!(sandbox.json(5, "status")["queued"], 0, "one refusal stops them all");
        let send = commands(&sandbox.expect(0, "ledger retry '#2'"));
        assert_eq!(commands(&sandbox.expect(0, "ledger retry ship:2")), send);
        assert!(commands(sandbox.expect(5, "status").says("Nothing is sending")).contains(&send[0]));
        sandbox.expect(5, &send[0]);
        assert_eq!([2, 3].map(|id| times_sent(&receiver, id)), [2, 1]);
        assert_eq!(receiver.got()[4].header("x-tenant"), Some("north"));

        sandbox.expect(2, "ledger retry --state uncertain").says("--yes");
        sandbox.expect(0, "ledger retry 3 --state uncertain");
        sandbox.expect(0, &send[0]);
        assert_eq!([1, 2, 3, 4].map(|id| times_sent(&receiver, id)), [1, 2, 2, 1]);
    }
}

#[test]
fn a_retry_does_not_turn_an_order_back() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[Reply::Status(422)]));
    sandbox.capture("a.jsonl", &[deliveries::save(1.0, "processing"), deliveries::save(9.0, "cancelled")]);
    let replay = format!("replay --secret env:SECRET --to {}", receiver.url);
    sandbox.expect(4, &format!("{replay} a.jsonl"));
    sandbox.expect(5, "ledger retry 1").says("newer state");
    sandbox.expect(5, &replay);
    assert_eq!(receiver.orders(), ["1 processing", "1 cancelled"]);
    sandbox.expect(0, "ledger resolve 1 --as abandoned --note 'the cancellation stands'");
    assert_eq!(sandbox.states(), ["ignored", "accepted"]);
}

#[test]
fn one_number_in_two_shops_is_two_orders() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::new(|_, _| Reply::Status(422)));
    let here = deliveries::save(1.0, "processing");
    let there = deliveries::save(5.0, "processing").header("X-WC-Webhook-Source", "https://other.example.com/");
    sandbox.capture("a.jsonl", &[here, there]);
    sandbox.expect(4, &format!("replay a.jsonl --secret env:SECRET --to {}", receiver.url));
    for command in ["ledger retry 1", "ledger resolve 1 --as done --note seen"] {
        sandbox.expect(2, command).says("other.example.com").says("--scope");
    }
    assert_eq!(sandbox.rows("ledger show 1").len(), 2);
    sandbox.expect(0, &commands(&sandbox.expect(0, "ledger show 1"))[0]);
    assert_eq!(sandbox.states(), ["received", "terminal_failed"]);
}

#[test]
fn a_decision_on_an_order_with_two_open_changes_must_name_one() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::new(|_, _| Reply::Status(500)));
    sandbox.capture("a.jsonl", &[deliveries::save(1.0, "processing"), deliveries::save(9.0, "completed")]);
    sandbox.expect(5, &format!("replay a.jsonl --secret env:SECRET --to {}", receiver.url));
    sandbox.expect(2, "ledger resolve 1 --as done --note seen").says("Name one by its key");
    assert_eq!(sandbox.states(), ["uncertain"; 2]);
    assert_eq!(sandbox.json(0, "ledger reconcile 1 --exec 'echo done'")["done"], 2);
}

#[test]
fn reconcile_asks_only_about_the_orders_named() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::new(|_, _| Reply::Status(500)));
    sandbox.capture("a.jsonl", &orders(2));
    sandbox.expect(5, &format!("replay a.jsonl --secret env:SECRET --to {}", receiver.url));
    sandbox.expect(0, "ledger reconcile 2 --exec 'echo done'");
    assert_eq!(sandbox.states(), ["uncertain", "succeeded"]);
    for command in ["show 9", "retry 9", "resolve 9 --as done --note x", "reconcile 9 --exec true"] {
        sandbox.expect(1, &format!("ledger {command}")).says("no such operation or resource as 9");
    }
}

#[test]
fn many_troubles_at_many_targets_fit_one_screen() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &orders(9));
    let exec = "--exec 'echo no stock; exit $((65 + HOOKSLEUTH_RESOURCE % 4 / 3))'";
    for target in 1..=6 {
        sandbox.expect(5, &format!("replay a.jsonl --secret env:SECRET --yes --target wms-{target} {exec}"));
    }
    let page = sandbox.expect(5, "status");
    page.says("54 operations need you").says("--all");
    assert!(page.stdout.lines().count() < 24 && page.stdout.lines().all(|line| line.len() <= 80), "{}", page.stdout);
    assert_eq!(commands(sandbox.expect(5, "status --all").says("exit 65: no stock")).len(), 12);

    let retry = commands(&sandbox.expect(5, "status --target wms-2")).remove(1);
    let send = commands(sandbox.expect(0, &retry).says("the target's own command")).remove(0);
    sandbox.expect(2, &send).says("--exec is empty");
    assert_eq!(column(&sandbox.rows("ledger list --state queued"), "target"), ["wms-2"; 7]);
}

#[test]
fn resend_names_the_targets_and_takes_the_words_of_state() {
    let (sandbox, (receiver, mended)) = (Sandbox::new(), troubled_receiver());
    sandbox.capture("a.jsonl", &orders(2));
    let to = format!("--secret env:SECRET --to {}", receiver.url);
    sandbox.expect(4, &format!("replay a.jsonl {to}"));
    sandbox.expect(2, "replay --resend failed").says(receiver.url.trim_start_matches("http://"));
    let listed = ["failed", "terminal_failed"]
        .map(|word| column(&sandbox.rows(&format!("ledger list --state {word}")), "resource"));
    assert_eq!(listed.concat(), ["2", "2"]);
    mended.store(true, SeqCst);
    sandbox.expect(0, &format!("replay {to} --resend terminal_failed"));
}

#[test]
fn a_missing_ledger_is_no_all_clear() {
    Sandbox::new().expect(1, "status").says("there is no ledger");
}

#[test]
fn an_answer_that_echoes_secrets_leaves_none_in_the_ledger() {
    let echo = |request: &wire::Message, _| {
        let (key, signature) = (request.header("x-door").unwrap(), request.header("x-wc-webhook-signature").unwrap());
        Reply::Full(403, String::new(), format!("denied {key} with opensesame, {SECRET} and {signature}"))
    };
    let (sandbox, receiver) = (Sandbox::new(), Receiver::new(echo));
    sandbox.capture("a.jsonl", &orders(1));
    sandbox.expect(
        4,
        &format!("replay a.jsonl --secret env:SECRET --to '{}?t=opensesame' -H 'X-Door: hunter2'", receiver.url),
    );
    assert_eq!(column(&sandbox.rows("ledger list"), "detail"), ["HTTP 403: denied *** with ***, *** and ***"]);
    let stored = String::from_utf8_lossy(&std::fs::read(sandbox.path("ledger.db")).unwrap()).into_owned();
    assert_eq!(["hunter2", "opensesame", SECRET].iter().filter(|secret| stored.contains(**secret)).join(" "), "");
}

#[test]
fn a_withheld_change_is_open_until_someone_has_entered_it() {
    let sandbox = Sandbox::new();
    let changes = [0.0, 100.0, 200.0].map(|at| deliveries::save(at, &format!("step {at}")));
    for given in [&changes[..2], &changes] {
        sandbox.capture("a", given);
        sandbox.expect(0, "replay a --key 'ship:{resource}'");
        assert_eq!(sandbox.json(0, "status")["withheld"], 1);
        sandbox.expect(0, "ledger show 1").says("ledger resolve 1").says("entered by hand");
        sandbox.expect(0, "ledger resolve 1 --as done --note 'entered by hand'");
        assert_eq!(sandbox.json(0, "status")["withheld"], 0);
        assert!(!sandbox.findings("").contains(&"withheld".to_owned()));
    }
}
