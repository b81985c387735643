//! Each change goes once, in order, and the next real change still goes.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use itertools::Itertools;

use crate::on_both;
use crate::support::deliveries::{base64, hmac, orders, payment, ping, plain};
use crate::support::*;

fn life() -> Vec<Delivery> {
    let states = ["pending", "processing", "on-hold", "processing"].into_iter().zip([0.0, 10.0, 20.0, 30.0]);
    states.flat_map(|(status, at)| [woo(2, at, order(1, status, at)), woo(1, at + 0.1, order(1, status, at))]).collect()
}

on_both! {
    fn a_rerun_sends_nothing_and_a_new_change_goes(sandbox) {
        let receiver = Receiver::accepting();
        let replay = format!("replay a.jsonl --secret env:SECRET --to {}", receiver.url);
        sandbox.capture("a.jsonl", life().iter().chain([&ping(1, 40.0)]));
        let first = sandbox.json(0, &replay);
        assert_eq!([&first["deliveries"], &first["operations"], &first["sent"], &first["states"]["accepted"]], [9, 4, 4, 4]);
        assert_eq!([&first["accounted"]["folded"], &first["accounted"]["not_an_event"]], [4, 1]);
        assert_eq!(sandbox.json(0, &replay)["accounted"]["already_done"], 4);
        sandbox.capture("a.jsonl", life().iter().chain([&woo(1, 50.0, order(1, "completed", 50.0))]));
        sandbox.expect(0, &replay);
        assert_eq!(receiver.orders(), ["1 pending", "1 processing", "1 on-hold", "1 processing", "1 completed"]);
    }

    fn four_processes_share_the_work(sandbox) {
        let receiver = Receiver::new(|_, _| {
            std::thread::sleep(Duration::from_millis(3));
            Reply::Status(200)
        });
        let statuses = ["pending", "processing", "completed"];
        let capture = itertools::iproduct!(0..3, 0..40).map(|(step, id)| woo(1, step as f64 * 5.0, order(id, statuses[step], step as f64 * 5.0)));
        sandbox.capture("a.jsonl", &capture.collect_vec());
        let runs = (0..4).map(|_| sandbox.spawn(&format!("replay a.jsonl --json --to {}", receiver.url))).collect_vec();
        let reports = runs.into_iter().map(Running::wait).inspect(|ran| assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr));
        assert_eq!(reports.map(|ran| ran.rows()[0]["sent"].as_u64().unwrap()).sum::<u64>(), 120);
        let got = receiver.got().iter().map(|request| request.json()).into_group_map_by(|order| order["id"].as_u64());
        assert!(got.len() == 40 && got.values().all(|states| column(states, "status") == statuses));
    }

    fn overlapping_files_in_either_order(sandbox) {
        sandbox.capture("early.jsonl", &life()[..5]);
        sandbox.capture("late.jsonl", &life()[3..]);
        let (forwards, backwards) = (Receiver::accepting(), Receiver::accepting());
        for file in ["early", "late"] {
            sandbox.expect(0, &format!("replay {file}.jsonl --to {}", forwards.url));
        }
        assert_eq!(forwards.orders(), ["1 pending", "1 processing", "1 on-hold", "1 processing"]);

        sandbox.expect(0, &format!("replay late.jsonl --to {}", backwards.url));
        sandbox.expect(5, &format!("replay early.jsonl --to {}", backwards.url)).says("--resend held --reason older-snapshot");
        assert_eq!(backwards.orders(), ["1 processing", "1 on-hold", "1 processing"]);
        sandbox.expect(0, &format!("replay --resend held --to {}", backwards.url));
        sandbox.expect(0, &format!("replay early.jsonl late.jsonl --to {}", backwards.url));
        assert_eq!(backwards.orders()[3..], ["1 pending"]);
    }

    fn a_command_gets_the_body_on_stdin_and_gives_the_external_id(sandbox) {
        sandbox.capture("a.jsonl", &[woo(1, 0.0, json!({ "id": "$(touch owned)", "note": "; rm -rf x" }))]);
        let replay = r#"replay a.jsonl --target wms --trust-unverified --exec 'cat >> got; echo "$HOOKSLEUTH_RESOURCE $HOOKSLEUTH_TOPIC" >> names; echo SHIP-1; echo more'"#;
        sandbox.expect(2, replay).says("--yes");
        sandbox.expect(0, &format!("{replay} --yes"));
        sandbox.expect(0, "replay a.jsonl --target wms --trust-unverified --exec 'echo edited >> got' --yes");
        assert_eq!(sandbox.read("got"), r#"{"id":"$(touch owned)","note":"; rm -rf x"}"#);
        assert_eq!(sandbox.read("names"), "$(touch owned) order.updated\n");
        assert!(!sandbox.path("owned").exists());
        let operation = &sandbox.rows("ledger list")[0];
        assert_eq!([&operation["state"], &operation["external_id"], &operation["target"]], ["succeeded", "SHIP-1", "wms"]);
    }
}

#[test]
fn a_rehearsal_uses_up_no_key_of_a_real_target() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a.jsonl", &orders(2));
    let plan = sandbox.json(0, &format!("replay a.jsonl --dry-run --to {}", receiver.url));
    assert_eq!([&plan["sent"], &plan["would_send"], &plan["states"]["received"]], [0, 2, 2]);
    sandbox.expect(0, &format!("replay a.jsonl --fresh --to {}", receiver.url));
    assert!(!sandbox.path("ledger.db").exists());
    sandbox.expect(0, "replay a.jsonl");
    let before = std::fs::read(sandbox.path("ledger.db")).unwrap();
    sandbox.expect(0, &format!("replay a.jsonl --dry-run --to {}", receiver.url));
    assert!(before == std::fs::read(sandbox.path("ledger.db")).unwrap());
    sandbox.expect(2, "replay a.jsonl --target production");
    sandbox.expect(0, &format!("replay a.jsonl --to {}", receiver.url));
    assert_eq!(receiver.count(), 4);
}

#[test]
fn beyond_loopback_it_shows_the_plan_and_needs_a_yes() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &orders(2));
    sandbox.expect(2, "replay a.jsonl --to https://new.example.invalid/in").says("2 to send").says("--yes");
    assert!(!sandbox.path("ledger.db").exists());
}

#[test]
fn the_wire_has_the_exact_bytes_and_none_of_the_old_hop() {
    let sandbox =
        Sandbox::new().with("TOKEN", "Bearer new").with("http_proxy", &format!("http://127.0.0.1:{}", free_port()));
    let receiver = Receiver::scripted(&[Reply::Status(429)]);
    let captured = [
        ("Host", "old"),
        ("Cookie", "a=b"),
        ("Authorization", "Basic old"),
        ("Connection", "close, X-Hop"),
        ("X-Hop", "1"),
        ("X-Bad", "a\r\nInjected: 1"),
    ];
    let delivery = captured.iter().fold(orders(1).remove(0), |delivery, (name, value)| delivery.header(name, value));
    sandbox.capture("a.jsonl", [&delivery]);
    sandbox.expect(0, &format!("replay a.jsonl --to {} -H 'Authorization: env:TOKEN' -H 'X-Extra: 1'", receiver.url));
    let [first, second] = &receiver.got()[..] else { panic!("expected two attempts") };
    assert_eq!(first.body, delivery.body.as_bytes());
    assert_eq!(["cookie", "x-hop", "injected"].map(|name| first.header(name)), [None; 3]);
    assert_eq!(
        ["authorization", "x-extra", "x-wc-webhook-id"].map(|name| first.header(name).unwrap()),
        ["Bearer new", "1", "1"]
    );
    assert!(first.header("host").unwrap().starts_with("127.0.0.1"));
    assert!(uuid::Uuid::parse_str(first.header("idempotency-key").unwrap()).is_ok());
    assert_eq!(first.header("idempotency-key"), second.header("idempotency-key"));
}

#[test]
fn resources_go_side_by_side_up_to_the_concurrency() {
    static OPEN: AtomicUsize = AtomicUsize::new(0);
    static MOST: AtomicUsize = AtomicUsize::new(0);
    let receiver = Receiver::new(|_, _| {
        MOST.fetch_max(OPEN.fetch_add(1, SeqCst) + 1, SeqCst);
        wait_until("three are in flight", || MOST.load(SeqCst) >= 3);
        std::thread::sleep(Duration::from_millis(20));
        OPEN.fetch_sub(1, SeqCst);
        Reply::Status(200)
    });
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &orders(12));
    sandbox.expect(0, &format!("replay a.jsonl --concurrency 3 --to {}", receiver.url));
    assert_eq!((MOST.load(SeqCst), receiver.count()), (3, 12));
}

#[test]
fn attempts_start_no_faster_than_the_rate() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a.jsonl", &orders(5));
    sandbox.expect(0, &format!("replay a.jsonl --rate 20 --to {}", receiver.url));
    let starts = column(&sandbox.rows("ledger list"), "sent_at")
        .into_iter()
        .map(|at| at.parse::<jiff::Timestamp>().unwrap().as_millisecond());
    let (first, last) = starts.minmax().into_option().unwrap();
    assert!(last - first >= 150, "{}", last - first);
}

#[test]
fn a_wrong_secret_sends_nothing_and_uses_up_no_key() {
    let (sandbox, receiver) = (Sandbox::new().with("WRONG", "other"), Receiver::accepting());
    sandbox.capture("a.jsonl", &orders(2));
    let replay = |options: &str| format!("replay a.jsonl --to {} {options}", receiver.url);
    assert_eq!(sandbox.json(4, &replay("--secret env:WRONG --trust-unverified"))["refused"], 2);
    assert_eq!((receiver.count(), sandbox.states().len()), (0, 0));
    assert_eq!(sandbox.json(0, &replay("--secret env:SECRET"))["sent"], 2);
}

#[test]
fn a_forgery_does_not_block_the_real_event() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let real = payment("evt_1", 5.0, "pi_1", "7");
    sandbox.capture("forged.jsonl", &[real.clone().altered("4900", "1").at(4.0).to(&receiver.url)]);
    sandbox.capture("real.jsonl", [&real]);
    sandbox.expect(4, &format!("replay forged.jsonl --secret env:SECRET --to {}", receiver.url));
    sandbox.expect(0, &format!("replay real.jsonl --secret env:SECRET --to {}", receiver.url));
    assert_eq!(receiver.got().iter().map(|request| &request.body[..]).collect_vec(), [real.body.as_bytes()]);
}

#[test]
fn an_old_stripe_capture_passes_a_five_minute_window() {
    let receiver = Receiver::new(|request, _| {
        let (time, signature) = request.header("stripe-signature").unwrap()[2..].split_once(",v1=").unwrap();
        let fresh = (jiff::Timestamp::now().as_second() - time.parse::<i64>().unwrap()).abs() < 300;
        let genuine = signature == hex::encode(hmac(SECRET, [time.as_bytes(), b".", &request.body].concat()));
        Reply::Status(if fresh && genuine { 200 } else { 400 })
    });
    let sandbox = Sandbox::new().with("OTHER", "another");
    sandbox.capture("a.jsonl", &[payment("evt_1", 0.0, "pi_1", "7").answered(500)]);
    sandbox.expect(4, &format!("replay a.jsonl --fresh --resend held --to {}", receiver.url));
    sandbox
        .expect(0, &format!("replay a.jsonl --secret env:OTHER --secret env:SECRET --to {}", receiver.url))
        .says("Stripe may still retry");
}

#[test]
fn only_what_was_verified_or_trusted_is_signed_for_the_target() {
    let (sandbox, receiver) = (Sandbox::new().with("STAGING", "staging"), Receiver::accepting());
    let [good, forged, unsigned] = orders(3).try_into().unwrap();
    sandbox.capture(
        "a.jsonl",
        &[good, forged.altered("processing", "refunded"), unsigned.without("X-WC-Webhook-Signature")],
    );
    let replay = |options: &str| format!("replay a.jsonl --sign-with env:STAGING --to {} {options}", receiver.url);
    sandbox.expect(4, &replay(""));
    assert_eq!(receiver.count(), 0);
    sandbox.expect(4, &replay("--secret env:SECRET"));
    sandbox.expect(4, &replay("--secret env:SECRET --trust-unverified"));
    assert_eq!(receiver.orders(), ["1 processing", "3 processing"]);
    assert!(
        receiver
            .got()
            .iter()
            .all(|request| request.header("x-wc-webhook-signature") == Some(&base64(hmac("staging", &request.body))))
    );
}

#[test]
fn a_forgery_planned_without_a_secret_is_not_signed_on_resuming() {
    let sandbox = Sandbox::new();
    let receiver = Receiver::scripted(&[Reply::Status(429)]);
    sandbox.capture("a.jsonl", &[orders(1).remove(0).altered("processing", "refunded")]);
    sandbox.expect(4, &format!("replay a.jsonl --max-attempts 1 --to {}", receiver.url));
    sandbox.expect(5, &format!("replay --secret env:SECRET --sign-with env:SECRET --to {}", receiver.url));
    assert_eq!(receiver.count(), 1);
}

#[test]
fn a_token_is_stored_masked_and_restored_from_the_secret() {
    let sandbox = Sandbox::new();
    let receiver = Receiver::scripted(&[Reply::Status(429)]);
    let headers = [("X-Gitlab-Event", "Push Hook"), ("X-Gitlab-Token", SECRET), ("Idempotency-Key", "own")];
    sandbox.capture("a.jsonl", &[plain(0.0, &headers, json!({ "object_kind": "push" }))]);
    sandbox.expect(4, &format!("replay a.jsonl --max-attempts 1 --to {}", receiver.url));
    assert!(!sandbox.expect(0, "export --reveal").stdout.contains(SECRET));
    sandbox.expect(5, &format!("replay --to {}", receiver.url)).says("X-Gitlab-Token masked");
    sandbox.expect(0, &format!("replay --secret env:SECRET --to {}", receiver.url));
    let sent = receiver
        .got()
        .iter()
        .map(|request| ["x-gitlab-token", "idempotency-key"].map(|name| request.header(name).unwrap().to_owned()))
        .collect_vec();
    assert_eq!(sent, [[SECRET, "own"]; 2]);
}

#[test]
fn input_that_cannot_be_read_stops_everything_and_no_change_is_a_failure() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.write("a.jsonl", format!("{}\n{{\"body\": \n", orders(1)[0].native()));
    sandbox
        .expect(1, &format!("replay a.jsonl --to {}", receiver.url))
        .says("a.jsonl, line 2")
        .says("nothing was sent");
    sandbox.capture("a.jsonl", &orders(2));
    sandbox.expect(4, &format!("replay a.jsonl --resource 9 --to {}", receiver.url));
    sandbox.expect(0, &format!("replay a.jsonl --resource 2 --to {}", receiver.url));
    sandbox.expect(0, &format!("replay --to {}", receiver.url));
    assert_eq!(receiver.orders(), ["2 processing"]);
}

#[test]
fn an_outage_is_made_up_from_stripes_event_list_and_the_receivers_log() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let events = (1..=4)
        .map(|n| payment(&format!("evt_{n}"), n as f64 * 60.0, &format!("pi_{n}"), &n.to_string()))
        .collect_vec();
    let listed = events.iter().rev().map(|event| serde_json::from_str(&event.body).unwrap()).collect::<Vec<Value>>();
    sandbox.write("events.json", json!({ "object": "list", "data": listed, "has_more": false }).to_string());
    sandbox.capture(
        "log.jsonl",
        &[
            events[0].clone().to(&receiver.url),
            events[2].clone().to(&receiver.url).answered(404),
            events[3].clone().to(&receiver.url),
        ],
    );
    assert_eq!(sandbox.findings("events.json log.jsonl"), ["lost", "lost"]);
    let replay = format!(
        "replay events.json log.jsonl --secret env:SECRET --trust-unverified --sign-with env:SECRET --concurrency 1 --to {}",
        receiver.url
    );
    sandbox.expect(0, &replay);
    assert_eq!(receiver.got().iter().map(|request| request.json()["id"].clone()).collect_vec(), ["evt_2", "evt_3"]);
    assert!(receiver.got().iter().all(|request| request.header("stripe-signature").is_some()));
}

#[test]
fn a_private_authority_is_trusted_only_when_named() {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = rustls::pki_types::PrivateKeyDer::try_from(issued.signing_key.serialize_der()).unwrap();
    let tls = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![issued.cert.der().clone()], key)
        .unwrap();
    let (sandbox, receiver) =
        (Sandbox::new(), Receiver::start(0, Some(tls.into()), std::sync::Arc::new(|_, _| Reply::Status(200))));
    sandbox.capture("a.jsonl", &orders(1));
    sandbox.write("ca.pem", issued.cert.pem());
    sandbox.write("other.pem", rcgen::generate_simple_self_signed(["other".to_owned()]).unwrap().cert.pem());
    sandbox.expect(4, &format!("replay a.jsonl --ca-cert other.pem --to {}", receiver.url)).says("certificate");
    assert_eq!(sandbox.states(), ["terminal_failed"]);
    sandbox.expect(0, &format!("replay --resend failed --ca-cert ca.pem --to {}", receiver.url));
    assert_eq!(receiver.count(), 1);
}
