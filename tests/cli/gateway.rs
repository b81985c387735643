//! With `listen` in front, a receiver is never worse off than without it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering::SeqCst};

use itertools::Itertools;
use rustix::process::Signal;

use crate::listen::{Listener, wait_until_settled};
use crate::on_both;
use crate::support::deliveries::{EPOCH, github, hmac, orders, plain};
use crate::support::*;

/// A Stripe event about this object, signed just now.
pub fn event(number: u64, topic: &str, object: &str) -> Delivery {
    let now = (jiff::Timestamp::now().as_second() - EPOCH) as f64;
    stripe(&format!("evt_{number}"), topic, number as f64, json!({ "id": object })).at(now).stripe_signed(SECRET)
}

pub fn route(path: &str, provider: &str, url: &str, more: &str) -> String {
    format!("[[route]]\npath = '{path}'\nprovider = '{provider}'\nsecrets = ['env:SECRET']\nto = '{url}'\n{more}\n")
}

pub fn post(listener: &Listener, path: &str, delivery: &Delivery) -> u16 {
    wire::post(listener.port, path, &delivery.headers, delivery.body.as_bytes()).unwrap()
}

fn get(listener: &Listener, path: &str) -> (String, String) {
    let answer = wire::exchange(listener.port, &format!("GET {path}"), &[], b"").unwrap();
    (answer.start[9..12].to_owned(), String::from_utf8(answer.body).unwrap())
}

pub fn problems(listener: &Listener) -> Vec<String> {
    column(listener.health()["problems"].as_array().unwrap(), "problem")
}

fn ids(receiver: &Receiver) -> Vec<String> {
    column(&receiver.got().iter().map(wire::Message::json).collect_vec(), "id")
}

fn reload(sandbox: &Sandbox, listener: &mut Listener, config: &str, result: &str) {
    let line = format!(r#""decision":"reload","result":"{result}""#);
    let before = sandbox.read("listen.log").matches(&line).count();
    sandbox.write("gateway.toml", config);
    listener.process.signal(Signal::HUP);
    wait_until("it reloads", || sandbox.read("listen.log").matches(&line).count() > before);
}

on_both! {
    fn any_failure_is_retried_under_one_key_for_a_provider_that_retries(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(500), Reply::Status(404), Reply::HangUp]);
        let listener = Listener::forwarding(&sandbox, &receiver);
        assert_eq!(event(1, "invoice.paid", "in_1").post(listener.port), Some(200));
        wait_until("it is taken", || sandbox.states() == ["accepted"]);
        let keys = receiver.got().iter().map(|got| got.header("idempotency-key").unwrap().to_owned()).collect_vec();
        assert_eq!((keys.len(), keys.iter().all_equal()), (4, true));
    }

    fn retain_erases_what_is_settled_and_still_knows_it(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(422)]);
        let listener = Listener::start(&sandbox, &format!("--secret env:SECRET --retain 1s --concurrency 1 --to {}", receiver.url));
        assert!(orders(2).iter().all(|d| d.post(listener.port) == Some(200)));
        wait_until("one body is left", || {
            sandbox.run("export --reveal").stdout.lines().filter(|line| line.contains("zoe@")).count() == 1
        });
        assert_eq!(orders(2)[1].post(listener.port), Some(200));
        sandbox.expect(0, "ledger retry 1");
        wait_until("the failed one goes", || sandbox.states() == ["accepted"; 2]);
        assert_eq!(receiver.orders(), ["1 processing", "2 processing", "1 processing"]);
    }
}

#[test]
fn what_must_happen_once_stays_uncertain() {
    for options in ["--key 'grant:{resource}' --to URL", "--at-most-once --to URL", "--target t --exec false"] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[Reply::Status(500)]));
        let listener =
            Listener::start(&sandbox, &format!("--secret env:SECRET {}", options.replace("URL", &receiver.url)));
        assert_eq!(event(1, "invoice.paid", "in_1").post(listener.port), Some(200));
        wait_until("it needs a person", || listener.health()["uncertain"] == 1);
        assert_eq!(listener.health()["queued"], 0, "{options}");
    }
}

#[test]
fn what_is_queued_when_its_secret_is_rotated_goes_with_the_new_one() {
    let (sandbox, sent) = (Sandbox::new(), github("d1", "1", 1.0));
    let new = format!("sha256={}", hex::encode(hmac("rotated", &sent.body)));
    let receiver = Receiver::new(move |got, _| {
        Reply::Status(if got.header("x-hub-signature-256") == Some(&new) { 200 } else { 429 })
    });
    let config = route("/hooks", "github", &receiver.url, "").replace("env:SECRET", "file:hook.secret");
    sandbox.write("hook.secret", SECRET);
    sandbox.write("gateway.toml", &config);
    let mut listener = Listener::start(&sandbox, "--config gateway.toml");
    assert_eq!(post(&listener, "/hooks", &sent), 200);
    wait_until("it is tried", || receiver.count() > 0);
    sandbox.write("hook.secret", "rotated");
    reload(&sandbox, &mut listener, &config, "applied");
    wait_until("it is taken", || sandbox.states() == ["accepted"]);
}

#[test]
fn a_signature_of_the_compressed_body_is_forwarded_with_that_body() {
    let (sandbox, receiver, sent) = (Sandbox::new(), Receiver::accepting(), github("d1", "1", 1.0));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut gzip, sent.body.as_ref()).unwrap();
    let body = gzip.finish().unwrap();
    let signature = format!("sha256={}", hex::encode(hmac(SECRET, &body)));
    let sent = sent.header("X-Hub-Signature-256", &signature).header("Content-Encoding", "gzip");
    let listener = Listener::forwarding(&sandbox, &receiver);
    assert_eq!(wire::post(listener.port, "/hooks", &sent.headers, &body), Some(200));
    wait_until_settled(&sandbox);
    let got = receiver.got().remove(0);
    assert_eq!((got.header("x-hub-signature-256"), &got.body), (Some(&*signature), &body));
}

#[test]
fn a_new_key_ends_the_retries() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::new(|_, _| Reply::Status(500)));
    sandbox.write("gateway.toml", route("/hooks", "stripe", &receiver.url, ""));
    let mut listener = Listener::start(&sandbox, "--config gateway.toml");
    assert_eq!(event(1, "invoice.paid", "in_1").post(listener.port), Some(200));
    wait_until("it has failed", || sandbox.states() == ["uncertain"]);
    reload(&sandbox, &mut listener, &route("/hooks", "stripe", &receiver.url, "key = 'grant:{resource}'"), "applied");
    wait_until("it needs a person", || listener.health()["uncertain"] == 1);
}

#[test]
fn a_retry_does_not_put_an_older_state_over_a_newer_one() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[Reply::Status(200), Reply::Status(500)]));
    let listener = Listener::forwarding(&sandbox, &receiver);
    assert_eq!(event(2, "customer.updated", "cus_1").post(listener.port), Some(200));
    wait_until_settled(&sandbox);
    assert_eq!(event(1, "customer.updated", "cus_1").post(listener.port), Some(200));
    wait_until("it needs a person", || listener.health()["uncertain"] == 1);
    assert_eq!(ids(&receiver), ["evt_2", "evt_1"]);
}

#[test]
fn a_refused_event_holds_up_nothing_and_comes_to_need_a_person() {
    let sandbox = Sandbox::new();
    let receiver = Receiver::new(|got, _| Reply::Status(if got.json()["id"] == "evt_1" { 400 } else { 200 }));
    let listener = Listener::forwarding(&sandbox, &receiver);
    assert_eq!(event(1, "invoice.sent", "in_1").post(listener.port), Some(200));
    assert_eq!(event(2, "invoice.paid", "in_1").post(listener.port), Some(200));
    wait_until("the later one goes", || sandbox.states() == ["retryable_failed", "accepted"]);
    // Each resend by the provider makes it due at once.
    wait_until("it needs a person", || {
        event(1, "invoice.sent", "in_1").post(listener.port) == Some(200) && listener.health()["failing"] == 1
    });
    let status = sandbox.json(5, "status");
    assert_eq!(
        (&status["groups"][0]["state"], &status["groups"][0]["resources"]),
        (&json!("failing"), &json!(["in_1"]))
    );
}

#[test]
fn retry_on_and_reconcile_each_get_an_order_through() {
    for options in ["--retry-on 500", "--timeout 1s --reconcile 'echo absent'"] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[Reply::Status(500)]));
        let listener = Listener::start(&sandbox, &format!("--secret env:SECRET {options} --to {}", receiver.url));
        assert_eq!(orders(1)[0].post(listener.port), Some(200));
        wait_until("it is taken", || sandbox.states() == ["accepted"]);
        assert_eq!(receiver.count(), 2);
    }
    let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[Reply::Status(500)]));
    sandbox.capture("a.jsonl", &orders(1));
    sandbox.expect(0, &format!("replay a.jsonl --retry-on 500,502 --to {}", receiver.url));
    sandbox.expect(2, &format!("replay a.jsonl --retry-on 200 --to {}", receiver.url));
    assert_eq!(receiver.count(), 2);
}

#[test]
fn routes_keep_their_secrets_apart_and_a_bad_reload_changes_nothing() {
    let (sandbox, app) = (Sandbox::new().with("OTHER", "other"), Receiver::accepting());
    let dead = format!("http://127.0.0.1:{}/dead", free_port());
    let config = route("/stripe", "stripe", &app.url, "") + &route("/woo", "woocommerce", &dead, "");
    sandbox.write("gateway.toml", &config);
    sandbox.expect(2, "listen --config gateway.toml --rate 5").says("--rate belongs in each");
    let mut listener = Listener::start(&sandbox, "--config gateway.toml");
    let (paid, order) = (event(1, "invoice.paid", "in_1"), orders(1).remove(0));
    let sent = [("/woo", &order), ("/stripe/", &paid), ("/woo", &paid), ("/other", &paid)];
    assert_eq!(sent.map(|(path, d)| post(&listener, path, d)), [200, 200, 401, 404]);
    wait_until("one is sent and one paused", || app.count() == 1 && problems(&listener) == ["paused"]);
    wait_until("the queue is counted", || {
        get(&listener, "/metrics").1.contains("hooksleuth_queued{route=\"/woo\"} 1\n")
    });

    for bad in [String::new(), config.clone() + "too = 1", config.replace("/woo'", "/stripe'")] {
        reload(&sandbox, &mut listener, &bad, "refused");
        assert_eq!(post(&listener, "/stripe", &paid), 200);
    }
    reload(&sandbox, &mut listener, &route("/stripe", "stripe", &app.url, "").replace("SECRET", "OTHER"), "applied");
    assert_eq!([post(&listener, "/stripe", &paid), post(&listener, "/woo", &order)], [401, 404]);
    assert_eq!(problems(&listener), ["stranded-queue"]);
}

#[test]
fn the_printed_command_moves_a_queue_to_the_new_url() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let typo = format!("http://127.0.0.1:{}/typo", free_port());
    for url in [&typo, &receiver.url] {
        sandbox.write("gateway.toml", route("/hooks", "woocommerce", url, ""));
        let mut listener = Listener::start(&sandbox, "--config gateway.toml");
        if *url == typo {
            assert_eq!(orders(1)[0].post(listener.port), Some(200));
        }
        listener.process.signal(Signal::TERM);
        for command in listener.process.wait().stderr.lines().filter(|line| line.starts_with("  hooksleuth replay")) {
            assert!(sandbox.shell(command).output().unwrap().status.success(), "{command}");
        }
    }
    assert_eq!(receiver.orders(), ["1 processing"]);
}

#[test]
fn one_shop_with_a_wrong_secret_shows_in_health_and_status() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let listener = Listener::forwarding(&sandbox, &receiver);
    for order in orders(3) {
        let other_shop = order.clone().header("X-WC-Webhook-Source", "https://other.example/").altered("Zo", "Jo");
        assert_eq!([other_shop.post(listener.port), order.post(listener.port)], [Some(401), Some(200)]);
    }
    assert_eq!((problems(&listener), listener.health()["refused"].clone()), (vec!["refusing".to_owned()], json!(3)));
    listener.stop();
    // What a refused request says of itself must never get the shop's key.
    let said = sandbox.expect(0, "status");
    said.says("3 requests").says("hooksleuth pull woocommerce");
    assert!(!said.stdout.contains("other.example"));
}

#[test]
fn a_ledger_that_is_replaced_acknowledges_nothing() {
    let sandbox = Sandbox::new();
    let listener = Listener::start(&sandbox, "");
    assert_eq!(orders(1)[0].post(listener.port), Some(200));
    std::fs::copy(sandbox.path("ledger.db"), sandbox.path("copy.db")).unwrap();
    std::fs::rename(sandbox.path("copy.db"), sandbox.path("ledger.db")).unwrap();
    assert_eq!(get(&listener, "/healthz").0, "503");
    assert_eq!(orders(2)[1].post(listener.port), Some(503));
}

#[test]
fn each_provider_gets_the_answer_that_it_expects() {
    let (sandbox, receiver) = (Sandbox::new().with("TOKEN", "verify"), Receiver::accepting());
    let listener =
        Listener::start(&sandbox, &format!("--secret env:SECRET --verify-token env:TOKEN --to {}", receiver.url));
    let now = jiff::Timestamp::now().as_second().to_string();
    let ask = |[time, signature]: [&str; 2], secret: &str, body: &str| {
        let mac = format!("v0={}", hex::encode(hmac(secret, format!("v0:{now}:{body}"))));
        let headers = plain(0.0, &[(time, &now), (signature, &mac)], "").headers;
        String::from_utf8(wire::exchange(listener.port, "POST /", &headers, body.as_bytes()).unwrap().body).unwrap()
    };
    let (slack, zoom) =
        (["X-Slack-Request-Timestamp", "X-Slack-Signature"], ["x-zm-request-timestamp", "x-zm-signature"]);
    assert_eq!(ask(slack, SECRET, r#"{"type":"url_verification","challenge":"C1"}"#), "C1");
    let validation = r#"{"event":"endpoint.url_validation","payload":{"plainToken":"T\""}}"#;
    let answer: Value = serde_json::from_str(&ask(zoom, SECRET, validation)).unwrap();
    assert_eq!(answer, json!({ "plainToken": "T\"", "encryptedToken": hex::encode(hmac(SECRET, "T\"")) }));
    assert!(ask(zoom, "other", validation).starts_with("the signature is invalid"));
    let meta = |token| get(&listener, &format!("/?hub.mode=subscribe&hub.verify_token={token}&hub.challenge=42"));
    assert_eq!((meta("verify").1, meta("guess").0), ("42".to_owned(), "403".to_owned()));
    assert_eq!(ask(slack, SECRET, "command=%2Fship&team_id=T1"), "");
    listener.stop();
    assert_eq!(receiver.count(), 1);
}

#[test]
fn the_first_success_after_an_outage_sends_all_in_order() {
    let (sandbox, status) = (Sandbox::new(), Arc::new(AtomicU16::new(502)));
    let answer = status.clone();
    let receiver = Receiver::new(move |_, _| Reply::Status(answer.load(SeqCst)));
    let listener = Listener::forwarding(&sandbox, &receiver);
    assert!((1..=5).all(|number| event(number, "customer.updated", "cus_1").post(listener.port) == Some(200)));
    wait_until("it pauses", || problems(&listener) == ["paused"]);
    status.store(200, SeqCst);
    wait_until("all are taken", || sandbox.states() == ["accepted"; 5]);
    assert_eq!(ids(&receiver).into_iter().dedup().join(" "), "evt_1 evt_2 evt_3 evt_4 evt_5");
}

#[test]
fn a_moved_queue_puts_no_older_state_over_a_newer_one_and_health_says_so() {
    for name in ["", "target = 'billing'"] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        let dead = format!("http://127.0.0.1:{}/dead", free_port());
        sandbox.write("gateway.toml", route("/hooks", "stripe", &dead, ""));
        let mut listener = Listener::start(&sandbox, "--config gateway.toml");
        assert_eq!(event(1, "customer.updated", "cus_1").post(listener.port), Some(200));
        assert_eq!(event(2, "customer.updated", "cus_2").post(listener.port), Some(200));
        reload(&sandbox, &mut listener, &route("/hooks", "stripe", &receiver.url, name), "applied");
        assert_eq!(event(3, "customer.updated", "cus_1").post(listener.port), Some(200));
        wait_until("the newer one goes", || receiver.count() == 1);
        listener.process.signal(Signal::TERM);
        let said = listener.process.wait().stderr;
        let command = said.lines().find(|line| line.starts_with("  hooksleuth replay")).unwrap();
        let moved = sandbox.shell(command).output().unwrap();
        assert_eq!(moved.status.code(), Some(5), "{moved:?}");
        assert_eq!(ids(&receiver), ["evt_3", "evt_2"]);

        let listener = Listener::start(&sandbox, "--config gateway.toml");
        assert_eq!(problems(&listener), ["needs-person"]);
        assert_eq!(listener.health()["held"], 1);
        assert!(get(&listener, "/metrics").1.contains("hooksleuth_needs_person{route=\"none\"} 1\n"));
    }
}

#[test]
fn a_reload_cannot_take_away_a_routes_target() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let config = route("/hooks", "stripe", &receiver.url, "");
    sandbox.write("gateway.toml", &config);
    let mut listener = Listener::start(&sandbox, "--config gateway.toml");
    reload(&sandbox, &mut listener, &config.replace("to = ", "# to = "), "refused");
    assert!(sandbox.read("listen.log").contains("the route /hooks has lost its"));
    assert_eq!(event(1, "invoice.paid", "in_1").post(listener.port), Some(200));
    wait_until("it is forwarded", || receiver.count() == 1);
}

#[test]
fn what_was_refused_is_replayed_to_the_routes_own_target() {
    let (sandbox, receiver, shop) = (Sandbox::new(), Receiver::accepting(), Receiver::accepting());
    let config = route("/hooks", "stripe", &receiver.url, "") + &route("/woo", "woocommerce", &shop.url, "");
    sandbox.write("gateway.toml", config);
    let listener = Listener::start(&sandbox, "--config gateway.toml");
    let missed = [event(1, "customer.updated", "cus_1"), event(2, "customer.updated", "cus_2")];
    assert_eq!(missed[0].clone().altered("cus_1", "cus_9").post(listener.port), Some(401));
    assert_eq!(event(3, "customer.updated", "cus_1").post(listener.port), Some(200));
    wait_until_settled(&sandbox);
    let advice = || sandbox.json(0, "status")["groups"][0]["replay"].as_str().map(str::to_owned);
    wait_until("the refusal is stored", || advice().is_some());
    sandbox.capture("refused.jsonl", &missed);
    let replayed = sandbox.shell(&advice().unwrap().replace(" --dry-run", "")).output().unwrap();
    assert_eq!(replayed.status.code(), Some(5), "{replayed:?}");
    assert_eq!(ids(&receiver), ["evt_3", "evt_2"]);
}
