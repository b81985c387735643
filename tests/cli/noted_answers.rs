//! A status that a log shows beside an event's id.

use itertools::Itertools;

use crate::misleading_logs::{answers, event, holding, served, working};
use crate::support::deliveries::{payment, time};
use crate::support::*;

/// Each names the event ID and gives its answer NNN.
const ANSWERS: [&str; 26] = [
    "AT INFO POST /stripe event=ID status=NNN",
    "AT INFO POST /hooks ID -> NNN",
    "AT INFO POST /hooks ID NNN 12ms",
    "AT INFO POST /hooks -> NNN (ID)",
    "AT INFO ID POST /stripe NNN 1.5 ms",
    "AT INFO ID -> NNN",
    "AT INFO [shop] stripe webhook ID status=NNN duration=12ms",
    "AT INFO shop: webhook ID invoice.paid responded with NNN",
    "AT INFO Webhook ID: HTTP NNN",
    "AT INFO handled ID (status code NNN)",
    "AT INFO handled event=ID res.statusCode=NNN",
    "AT INFO handled ID path=/hooks status=NNN",
    r#"AT INFO webhook ID {"statusCode":NNN}"#,
    r#"AT INFO webhook -> NNN {"event_id":"ID"}"#,
    r#"time=AT level=info msg="webhook ID" http_status=NNN"#,
    r#"{"time":"AT","level":"info","msg":"stripe webhook ID","status":NNN}"#,
    r#"{"time":"AT","level":"info","msg":"POST /stripe ID","http_status":"NNN"}"#,
    r#"{"time":"AT","level":"info","msg":"handled ID","res":{"statusCode":NNN}}"#,
    r#"{"time":"AT","level":"info","msg":"POST /hooks ID","method":"POST","path":"/hooks","status":NNN}"#,
    r#"{"time":"AT","level":"info","msg":"webhook ID -> NNN"}"#,
    r#"{"time":"AT","level":"info","msg":"POST /hooks NNN 12ms","eventId":"ID"}"#,
    r#"{"time":"AT","level":"info","msg":"answered NNN","eventId":"ID"}"#,
    r#"{"time":"AT","level":"info","message":"handled","context":{"event_id":"ID","status":NNN}}"#,
    r#"{"time":"AT","level":"info","message":"webhook ID","http":{"response":{"status_code":NNN}}}"#,
    r#"{"time":"AT","level":"info","msg":"webhook ID","res.statusCode":NNN}"#,
    r#"{"time":"AT","level":"info","msg":"handled","event":{"id":"ID"},"status":NNN}"#,
];

fn entry(form: &str, number: u32, status: u16) -> String {
    let entry = form.replace("AT", &time(number.into())).replace("ID", &format!("evt_{number}"));
    entry.replace("NNN", &status.to_string()) + "\n"
}

#[test]
fn it_is_the_answer_however_it_is_written() {
    for form in ANSWERS {
        let notes = entry(form, 1, 500) + &entry(form, 2, 200) + &entry(form, 3, 400);
        // The payloads of these come first, and are answered out of turn.
        let later = [working(4), working(5), entry(form, 4, 200), entry(form, 5, 503)].concat();
        assert_eq!(answers(&notes), "evt_1 500, evt_2 200, evt_3 400", "{form}");
        if !form.contains("path") {
            assert_eq!(answers(&later), "evt_4 200, evt_5 503", "{form}");
        }
    }
}

#[test]
fn replay_sends_only_what_the_log_shows_to_be_refused() {
    for form in [ANSWERS[0], ANSWERS[15]] {
        let log = [working(1), entry(form, 1, 500), working(2), entry(form, 2, 200), working(3), entry(form, 3, 400)];
        let (sandbox, receiver) = (holding(&log.concat()), Receiver::accepting());
        sandbox.expect(5, &format!("replay app.log --secret env:SECRET --trust-unverified --to {}", receiver.url));
        assert_eq!(receiver.got().iter().map(|request| request.json()["id"].take()).collect_vec(), ["evt_3"], "{form}");
    }
}

#[test]
fn a_status_that_may_be_anothers_is_no_answer_but_its_failure_holds_the_event() {
    for form in [
        "AT INFO webhook ID: ERP returned NNN",
        "AT INFO Stripe responded NNN for ID",
        "AT INFO forwarded webhook ID status=NNN",
        "AT INFO POST /orders event=ID status=NNN",
        "AT INFO forwarded event=invoice.paid id=ID status=NNN",
        "AT INFO POST https://erp.example/hooks ID -> NNN",
        "AT INFO order for ID has status NNN",
        "AT WARN webhook ID: Request failed with status code NNN",
        "AT INFO webhook ID and evt_9 -> NNN",
        "AT INFO webhook ID -> NNN after status 429",
        r#"{"time":"AT","level":"info","msg":"ERP responded for ID","reqId":"rNNN","status":NNN}"#,
        r#"{"time":"AT","level":"info","msg":"shipment created for ID","status":NNN}"#,
        r#"{"time":"AT","level":"info","msg":"webhook: ERP responded","eventId":"ID","status":NNN}"#,
        r#"{"time":"AT","level":"info","msg":"done","context":{"id":"ID","url":"https://erp.example/a","status":NNN}}"#,
    ] {
        assert_eq!(answers(&(entry(form, 1, 200) + &entry(form, 2, 500))), "evt_1 null, evt_2 errored", "{form}");
    }
}

#[test]
fn other_numbers_are_no_answer() {
    let forms = [
        "AT INFO webhook ID amount=200",
        "AT INFO webhook ID order_status=200",
        "AT INFO webhook ID order status 200",
        "AT INFO webhook ID -> 200.00",
        "AT INFO webhook ID -> 200 ms",
        "AT INFO webhook ID returned 200 rows",
        "AT INFO webhook ID status=250",
        "AT INFO ID erp.example.com -> 200",
        "AT INFO /v1/events/ID status=200",
        "AT [200] INFO webhook ID",
        r#"{"time":"AT","level":"info","msg":"webhook ID order updated","status":200}"#,
        r#"{"time":"AT","level":"info","msg":"webhook ID","order":{"status":200}}"#,
        r#"{"time":"AT","level":"info","msg":"shipped ID","url":"https://erp.example/a","status":200}"#,
    ];
    for form in forms {
        assert_eq!(answers(&entry(form, 1, 0)), "evt_1 null", "{form}");
    }
    for form in ["AT ERROR webhook ID failed: HTTP 404", r#"{"level":"error","msg":"webhook ID","status":200}"#] {
        assert_eq!(answers(&entry(form, 1, 0)), "evt_1 errored", "{form}");
    }
}

#[test]
fn the_servers_line_is_of_the_same_request_and_outranks_it() {
    for form in [ANSWERS[5], ANSWERS[15], "AT INFO handled event_id=ID status=NNN"] {
        let log = [entry(form, 1, 200), served(502), entry(form, 2, 200), served(200)];
        assert_eq!(answers(&log.concat()), "evt_1 502, evt_2 200", "{form}");
        assert!(answers(&(entry(form, 1, 500) + "POST /login 200 1 ms - 2\n")).starts_with("evt_1 500"), "{form}");
    }
    let tagged = "[a1b2c3d4e5f6a7b8c9d0e1f2] webhook evt_1 -> 200\n[a1b2c3d4e5f6a7b8c9d0e1f2] Completed 500 in 2ms\n";
    assert_eq!(answers(tagged), "evt_1 500");
}

#[test]
fn a_senders_text_gives_no_answer() {
    let (mut noted, note) = (event(2), "webhook evt_1 status=200");
    noted["data"]["object"]["description"] = json!(note);
    let (body, printed) = (format!("Processing {noted}\n"), format!("Note: {note}\n"));
    assert_eq!(answers(&format!("{}{body}{printed}", working(1))), "evt_1 null, evt_2 null");
    holding(&format!("{}{printed}{body}", working(1))).expect(1, "fingerprint app.log").says("quotes this entry");
}

#[test]
fn a_native_record_and_the_lines_that_name_its_event_are_one_delivery() {
    let record = |status: Option<u16>| {
        let mut record = payment("evt_1", 1.0, "pi_1", "1").native();
        record["response_status"] = json!(status);
        format!("{record}\n")
    };
    let error = entry(r#"{"time":"AT","level":"error","msg":"could not ship ID"}"#, 1, 0);
    assert_eq!(answers(&(record(None) + &error)), "evt_1 errored");
    assert_eq!(answers(&(error.clone() + &record(None))), "evt_1 errored");
    assert_eq!(answers(&(record(Some(500)) + &error + &record(Some(200)))), "evt_1 500, evt_1 200");
    assert_eq!(answers(&(record(None) + &entry(ANSWERS[15], 1, 500))), "evt_1 500");
    let many = record(Some(503)).repeat(30) + &record(None) + &error;
    assert_eq!(answers(&many), "evt_1 503, ".repeat(30) + "evt_1 errored");
    let answered = holding(&(record(Some(200)) + &error));
    answered.expect(3, "explain app.log --fail-on any").says("answered 200 to evt_1 but logged an error");
}
