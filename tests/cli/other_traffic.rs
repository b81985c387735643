//! Logins, health checks, log lines and placeholders are not deliveries.

use crate::support::deliveries::{payment, plain, time};
use crate::support::*;

fn request(path: &str, status: u16) -> Delivery {
    plain(1.0, &[("Content-Type", "application/json")], r#"{"id":"login","password":"hunter2"}"#)
        .to(&format!("https://erp.example.com{path}"))
        .answered(status)
}

fn lost_payment() -> Delivery {
    payment("evt_1", 0.0, "pi_1", "7").to("https://erp.example.com/pay").answered(404)
}

fn ids(receiver: &Receiver) -> Vec<Value> {
    receiver.got().iter().map(|request| request.json()["id"].clone()).collect()
}

#[test]
fn other_traffic_is_counted_and_never_sent_or_stored() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let mut bad_time = request("/api/login", 500).native();
    bad_time["received_at"] = json!("yesterday");
    let lines = [
        json!({ "level": 30, "msg": "server listening" }).to_string(),
        "    at Server.listen (node:net)".to_owned(),
        lost_payment().native().to_string(),
        request("/api/login", 500).native().to_string(),
        request("/api/auth/callback/credentials", 500).native().to_string(),
        bad_time.to_string(),
        json!({ "method": "GET", "url": "/health", "status": 503 }).to_string(),
    ];
    sandbox.write("app.log", lines.join("\n"));
    let note = "left out 2 log lines, and 4 requests of other traffic, to /api/login, /api/auth/callback/credentials and /health";
    assert_eq!(sandbox.expect(0, "fingerprint app.log --json").says(note).rows().len(), 1);
    assert!(!sandbox.expect(0, "export app.log --reveal").says(note).stdout.contains("hunter2"));
    sandbox.expect(0, "import app.log").says("Read 1 delivery");
    sandbox.expect(0, &format!("replay app.log --secret env:SECRET --trust-unverified --to {}", receiver.url));
    assert_eq!(ids(&receiver), ["evt_1"]);

    let ledger = rusqlite::Connection::open(sandbox.path("ledger.db")).unwrap();
    let mut blocks = ledger.prepare("SELECT requests FROM blocks").unwrap();
    let unpack = |row: &rusqlite::Row| Ok(zstd::decode_all(&row.get::<_, Vec<u8>>(0)?[..]).unwrap());
    let stored: Vec<u8> = blocks.query_map([], unpack).unwrap().flat_map(Result::unwrap).collect();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("evt_1") && !stored.contains("hunter2"));
}

#[test]
fn an_unknown_sender_is_kept_where_its_path_or_the_user_speaks_for_it() {
    let sandbox = Sandbox::new();
    for (path, options, kept) in [
        ("/pay", "", 2),
        ("/webhooks/acme", "", 2),
        ("/acme/callback", "", 2),
        ("/acme", "", 1),
        ("/acme", "--receiver https://erp.example.com/acme --receiver https://erp.example.com/pay", 2),
    ] {
        sandbox.capture("a.jsonl", &[lost_payment(), request(path, 200)]);
        assert_eq!(sandbox.rows(&format!("fingerprint a.jsonl {options}")).len(), kept, "{path} {options}");
    }
    // The only path of its import stays one of deliveries, whatever else the ledger is given.
    sandbox.capture("alone.jsonl", &[request("/acme", 200), request("/acme", 200).at(9.0)]);
    sandbox.capture("stripe.jsonl", &[lost_payment()]);
    sandbox.expect(0, "import alone.jsonl");
    sandbox.expect(0, "import stripe.jsonl");
    assert_eq!(sandbox.rows("fingerprint").len(), 3);
}

#[test]
fn other_traffic_that_a_ledger_holds_is_left_out_too() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a.jsonl", &[lost_payment(), request("/api/login", 500)]);
    sandbox.expect(
        0,
        "import a.jsonl --receiver https://erp.example.com/api/login --receiver https://erp.example.com/pay",
    );
    assert_eq!(sandbox.expect(0, "fingerprint --json").says("1 request of other traffic").rows().len(), 1);
    sandbox.expect(0, &format!("replay --from-ledger --secret env:SECRET --trust-unverified --to {}", receiver.url));
    assert_eq!(ids(&receiver), ["evt_1"]);
}

#[test]
fn naming_a_provider_makes_no_payload_of_a_log_line_or_a_login() {
    let sandbox = Sandbox::new();
    for other in [
        json!({ "level": 30, "id": "chatter", "msg": "server listening" }),
        json!({ "severity": "INFO", "timestamp": time(1.0), "body": "server listening" }),
        json!({ "log": "started\n", "stream": "stdout" }),
        json!({ "event": "startup", "id": "chatter" }),
        json!({ "method": "POST", "url": "/api/login", "body": "{\"id\":\"login\"}" }),
    ] {
        sandbox.write("app.log", format!("{other}\n{}\n", lost_payment().native()));
        let ran = sandbox.expect(0, "fingerprint app.log --provider stripe --json");
        assert_eq!(column(&ran.says("left out 1").rows(), "event"), ["evt_1"], "{other}");
    }
    sandbox.write("payload.json", json!({ "id": 7, "message": "thanks" }).to_string());
    assert_eq!(column(&sandbox.rows("fingerprint payload.json --provider woocommerce"), "resource"), ["7"]);
}

#[test]
fn a_placeholder_is_an_absent_body() {
    let sandbox = Sandbox::new();
    let message =
        |id: &str, payload| json!({ "id": id, "eventType": "a.b", "timestamp": time(0.0), "payload": payload });
    let messages = [
        message("msg_1", json!({})),
        message("msg_2", json!({ "expired": true })),
        message("msg_3", json!({ "expired": true, "id": 1 })),
    ];
    sandbox.write("a.json", format!("{:#}", json!({ "data": messages })));
    assert_eq!(column(&sandbox.rows("fingerprint a.json"), "body"), ["absent", "absent", "rewritten"]);
}

#[test]
fn a_status_that_the_sender_made_up_is_no_answer() {
    let sandbox = Sandbox::new();
    for (word, code, status) in [
        ("failed to connect to host", 502, "null"),
        ("failed to connect to network", 500, "null"),
        ("Peer certificate cannot be authenticated with given CA certificates", 502, "null"),
        ("timed out", 504, "null"),
        ("Invalid HTTP Response: 502", 502, "502"),
        ("OK", 200, "200"),
    ] {
        let listed =
            json!([{ "guid": "a", "delivered_at": time(0.0), "event": "push", "status": word, "status_code": code }]);
        sandbox.write("a.json", listed.to_string());
        assert_eq!(column(&sandbox.rows("fingerprint a.json"), "response_status"), [status], "{word}");
    }
}
