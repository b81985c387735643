//! Logs in which the program's own words put an answer in doubt.

use itertools::Itertools;

use crate::misleading_logs::{answers, event, holding, served};
use crate::support::*;

fn received(number: u32) -> String {
    format!("Received {}\n", event(number))
}

fn done(number: u32) -> String {
    format!("Processed evt_{number}\n")
}

fn success(number: u32) -> String {
    [received(number), done(number), served(200)].concat()
}

/// The events that a replay sends, and its exit code.
fn replayed(log: &str) -> (Vec<Value>, i32) {
    let (sandbox, receiver) = (holding(log), Receiver::accepting());
    let ran = sandbox.run(&format!("replay app.log --to {} --same-as /hooks", receiver.url));
    (receiver.got().iter().map(|request| request.json()["id"].take()).collect(), ran.code)
}

#[test]
fn a_request_that_was_worked_on_does_not_get_anothers_refusal() {
    for around in [[received(2), served(400), done(2)], [received(2), done(2), served(400)]] {
        let log = [success(1), around.concat(), success(3)].concat();
        assert_eq!(answers(&log), "evt_1 200, evt_2 null, evt_3 200", "{log}");
        assert_eq!(replayed(&log), (vec![], 5));
    }
    let overlapping = [success(1), received(2), served(400), received(3), done(2), served(200)].concat();
    assert_eq!(answers(&overlapping), "evt_1 200, evt_2 null, evt_3 null");
}

#[test]
fn a_refusal_stands_if_the_work_did_not_end() {
    for words in ["", "Verifying evt_2\n", "ERROR bad signature for evt_2\n"] {
        let log = [success(1), received(2), words.to_owned(), served(400), success(3)].concat();
        assert_eq!(replayed(&log), (vec![json!("evt_2")], 0), "{log}");
        holding(&log).expect(0, "explain app.log").says("They have no signatures on record");
    }
}

#[test]
fn a_failure_counts_in_plain_words_and_by_what_it_names() {
    let resource = "pi_3QTUafszVBU28ee5";
    let log = |words: &str| {
        let payload = received(2).replace("pi_2", resource);
        [success(1), payload, format!("{words}\n"), served(200), success(3)].concat()
    };
    for failure in [
        "❌ Webhook handler failed for evt_2: connect ECONNREFUSED",
        "Could not process evt_2: timeout",
        "Webhook handler error {\n  eventId: 'evt_2',\n  error: 'connect ECONNREFUSED'\n}",
        "Webhook handler failed: Error: connect ECONNREFUSED\n    at handle (app.js:19:24)",
        &format!("Failed to fulfil {resource}: Error: connect ECONNREFUSED"),
        r#"{"level":40,"reqId":"req-2","eventId":"evt_2","err":{"message":"deadlock"},"msg":"giving up"}"#,
    ] {
        holding(&log(failure)).expect(3, "explain app.log --fail-on any").says("200 to evt_2 but logged an error");
        assert_eq!(replayed(&log(failure)), (vec![], 5), "{failure}");
    }
    for harmless in [
        "Payment failed for evt_2",
        "Processed evt_2 with 0 errors",
        "Error: metrics push failed",
        "Error: no such customer cus_9ZZZZZZZZZZZZZZZ",
        r#"{"level":40,"eventId":"evt_2","error":null,"msg":"no email"}"#,
    ] {
        holding(&log(harmless)).expect(0, "explain app.log --fail-on any");
    }
}

#[test]
fn an_error_in_plain_text_counts_among_lines_of_json() {
    let line = |members: &str| format!("{{\"level\":30,\"reqId\":\"req-1\",{members},\"msg\":\"request\"}}\n");
    let began = line(r#""req":{"method":"POST","url":"/hooks"}"#) + &line(&format!("\"event\":{}", event(1)));
    let log = began + "Webhook handler failed: Error: deadlock\n" + &line(r#""res":{"statusCode":200}"#);
    holding(&log).expect(3, "explain app.log --fail-on any").says("200 to evt_1 but logged an error");
}

#[test]
fn an_error_reaches_a_request_that_overlaps_another() {
    let failure = "ERROR in evt_2\n".to_owned();
    let log = [received(1), received(2), served(200), failure, served(200)].concat();
    holding(&log).expect(3, "explain app.log --fail-on any").says("200 to evt_2 but logged an error");
    assert_eq!(replayed(&log), (vec![], 5));
}

#[test]
fn pino_pretty_joins_by_a_request_id_and_keeps_its_levels() {
    let entry = |level: &str, id: u32, name: &str, value: Value| {
        let value = format!("{value:#}").replace('\n', "\n    ");
        format!("[10:00:0{id}.000] {level} (7): request\n    reqId: \"req-{id}\"\n    {name}: {value}\n")
    };
    let began = [1, 2].map(|id| entry("INFO", id, "req", json!({ "method": "POST", "url": "/hooks" })));
    let payloads = [1, 2].map(|id| entry("INFO", id, "event", event(id)));
    let error = [entry("ERROR", 2, "err", json!({ "message": "deadlock" }))];
    let ended = [(1, 500), (2, 200)].map(|(id, status)| entry("INFO", id, "res", json!({ "statusCode": status })));
    let log = [&began[..], &payloads, &error, &ended].into_iter().flatten().join("");
    assert_eq!(answers(&log), "evt_1 500, evt_2 200");
    holding(&log).expect(0, "explain app.log").says("200 to evt_2 but logged an error");
}

const GUID: &str = "2d25b754-0c3a-4e39-9059-1556a453f8fe";

/// A line of pino-http about a delivery from GitHub.
fn about_request(second: u32, guid: &str, members: &str) -> String {
    let headers = json!({ "x-github-event": "push", "x-github-delivery": guid });
    let request = json!({ "id": second, "method": "POST", "url": "/hooks", "headers": headers });
    format!("{{\"level\":30,\"time\":17990000{second:02}000,\"req\":{request},{members},\"msg\":\"request\"}}\n")
}

fn completed(second: u32, guid: &str, status: u16) -> String {
    about_request(second, guid, &format!(r#""res":{{"statusCode":{status}}},"responseTime":20"#))
}

#[test]
fn an_error_counts_by_any_id_that_its_request_has_in_a_header() {
    let first = completed(1, "0b7c5a52-6f3e-4c1d-9a55-1f2e3d4c5b6a", 200);
    for error in [
        format!(r#"{{"level":50,"time":1799000010000,"id":"{GUID}","err":{{"message":"deadlock"}},"msg":"oops"}}"#),
        format!("Failed to process {GUID}"),
        format!("ERROR in the handler {{ id: '{GUID}' }}"),
    ] {
        let (error, own) = (error + "\n", completed(10, GUID, 200));
        let retried = completed(5, GUID, 500) + &error + &own;
        for rest in [error.clone() + &own, own.clone() + &error, retried] {
            let said = format!("200 to {GUID} but logged an error");
            holding(&(first.clone() + &rest)).expect(0, "explain app.log").says(&said);
        }
        let mended = [first.clone(), error.clone(), completed(10, GUID, 500), completed(20, GUID, 200)].concat();
        let unrelated = first.clone() + &error.replace("2d25", "ffff") + &own;
        for log in [mended, unrelated] {
            let ran = holding(&log).expect(0, "explain app.log");
            assert!(!ran.stdout.contains("logged an error"), "{log}");
        }
    }
}

#[test]
fn a_member_named_error_is_not_the_answer_to_a_request_with_an_id() {
    let log = about_request(1, GUID, r#""error":"card_declined""#) + &completed(1, GUID, 200);
    assert_eq!(answers(&log), format!("{GUID} 200"));
}
