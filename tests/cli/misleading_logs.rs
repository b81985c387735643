//! Logs and tables whose plainest reading is wrong.

use itertools::Itertools;

use crate::support::deliveries::{Delivery, github, payment, ping, shopify, time};
use crate::support::*;

const SENT: [(u32, u16); 5] = [(1, 200), (2, 500), (3, 503), (2, 200), (4, 202)];
const ANSWERED: &str = "evt_1 200, evt_2 500, evt_3 503, evt_2 200, evt_4 202";
pub const STARTED: &str = "Listening on port 3000\n";

pub fn event(number: u32) -> Value {
    let sent = payment(&format!("evt_{number}"), number.into(), &format!("pi_{number}"), &number.to_string());
    serde_json::from_str(&sent.body).unwrap()
}

fn unanswered(sent: &Delivery) -> String {
    let mut record = sent.native();
    record.as_object_mut().unwrap().remove("response_status");
    record.to_string()
}

pub fn holding(content: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app.log", content);
    sandbox
}

pub fn show(rows: &[Value], id: &str) -> String {
    let answers = column(rows, "response_status").into_iter().zip(column(rows, "error"));
    let answers = answers.map(|(status, error)| if status == "null" { error } else { status });
    column(rows, id).iter().zip(answers).map(|(id, answer)| format!("{id} {answer}")).join(", ")
}

#[track_caller]
pub fn answers(content: &str) -> String {
    show(&holding(content).rows("fingerprint app.log"), "event")
}

pub fn served(status: u16) -> String {
    format!("POST /hooks {status} 1.5 ms - 2\n")
}

pub fn working(number: u32) -> String {
    format!("Processing {}\n", event(number))
}

#[test]
fn a_program_may_answer_before_it_logs_the_payload() {
    let answers = |content: &str| answers(&format!("{STARTED}{content}"));
    let late = SENT.iter().map(|(n, status)| served(*status) + &working(*n)).join("");
    assert_eq!(answers(&late), ANSWERED);
    assert_eq!(answers(&format!("GET / 200 1 ms - 2\n{}", late.replace("Processing", "working on"))), ANSWERED);
    let ids = SENT.iter().map(|(n, status)| format!("{}Handling evt_{n}\n", served(*status))).join("");
    assert_eq!(answers(&ids), ANSWERED);
    // A refused request has no payload, and is still a delivery.
    let refused = [served(200), working(1), served(400), served(500), working(2), served(200), working(3)];
    assert_eq!(answers(&refused.concat()), "evt_1 200, null 400, evt_2 500, evt_3 200");
    let together = [served(200), served(500), working(1), working(2), served(503), working(3)];
    assert_eq!(answers(&together.concat()), "evt_1 null, evt_2 null, evt_3 503");
}

#[test]
fn the_order_holds_through_a_log_of_many_chunks() {
    let padding = format!("{}\n", "idle ".repeat(200)).repeat(300);
    let late = SENT.iter().map(|(n, status)| format!("{}{}{padding}", served(*status), working(*n)).repeat(4)).join("");
    assert_eq!(answers(&format!("{STARTED}{late}")), ANSWERED.split(", ").flat_map(|each| [each; 4]).join(", "));
}

#[test]
fn times_show_the_order_of_a_log_that_is_cut() {
    for (pause, delay) in [(3.0, 0.03), (3.0, -0.001), (600.0, 0.03), (600.0, -0.001)] {
        let entries = SENT.iter().zip(1..).flat_map(|((n, status), turn)| {
            let at = f64::from(turn) * pause;
            [format!("{} {}", time(at), served(*status)), format!("{} {}", time(at + delay), working(*n))]
        });
        let lines = entries.sorted().collect_vec();
        for part in [&lines[..], &lines[1..], &lines[..9], &lines[1..9]] {
            assert!(answers(&part.concat()).contains("evt_2 500, evt_3 503, evt_2 200"), "{}", part.concat());
        }
    }
}

#[test]
fn a_cut_log_that_could_be_either_way_round_sends_nothing() {
    let receiver = Receiver::accepting();
    let lines = SENT.iter().flat_map(|(n, status)| [served(*status), working(*n)]).collect_vec();
    for part in [&lines[1..], &lines[..9], &lines[..]] {
        let sandbox = holding(&part.concat());
        let ran = sandbox.expect(1, "fingerprint app.log --json");
        assert!(show(&ran.says("does not show whether").rows(), "event").contains("evt_2 null, evt_3 null"));
        sandbox.expect(1, &format!("replay app.log --secret env:SECRET --trust-unverified --to {}", receiver.url));
    }
    assert_eq!(receiver.count(), 0);
    // Where all the answers agree, only the last payload's is in doubt.
    let alike = [served(200), working(1), served(200), working(2)].concat();
    assert_eq!(answers(&alike), "null 200, evt_1 200, evt_2 null");
    holding(&alike).expect(3, "explain app.log --fail-on any").says("does not show whether");
    // A start in the middle of the log says nothing of its first line.
    holding(&(lines[..4].concat() + STARTED + &lines[4..].concat())).expect(1, "explain app.log");
    holding(&format!("job started at 10:00:01\n{}", lines.concat())).expect(1, "explain app.log");
    for banner in [
        "INFO:     Uvicorn running on http://0.0.0.0:8000 (Press CTRL+C to quit)",
        "* Listening on :80",
        "\x1b[32mListening\x1b[0m on port 3000",
    ] {
        assert_eq!(answers(&format!("{banner}\n{}", lines.concat())), ANSWERED);
    }
    // Words of arrival settle it, and so does a first line that is other traffic or a refusal.
    let early = SENT.iter().map(|(n, status)| working(*n) + &served(*status)).join("");
    assert!(answers(&(served(200) + &early.replace("Processing", "Received"))).ends_with(ANSWERED));
    assert!(answers(&(served(400) + &early)).ends_with(ANSWERED));
    assert!(answers(&format!("POST /login 200 1 ms - 2\n{early}")).ends_with(ANSWERED));
}

#[test]
fn a_senders_text_that_the_program_prints_is_no_entry() {
    let native = payment("evt_9", 1.0, "pi_9", "9").answered(200).native();
    for note in [
        format!("hello\n{}thanks", served(200)),
        format!("\r\n{}", served(200)),
        served(200).trim().to_owned(),
        format!("x\n{}\n{native}\ny", working(9)),
        format!("x\nProcessing {:#}\ny", event(9)),
        "x\nX-GitHub-Event: push\nX-GitHub-Delivery: 1\nHandling evt_9".to_owned(),
        "x\nlevel=info msg=processed event_id=evt_1 status=200".to_owned(),
        "x\nweb-1  | POST /hooks 200".to_owned(),
        // What only starts as the next entry does must not hide it.
        "x\nProcessing".to_owned(),
    ] {
        let mut noted = event(1);
        noted["data"]["object"]["description"] = json!(note);
        let content =
            format!("Processing {noted}\nNote: {note}\n{}Processing {:#}\n{}", served(500), event(2), served(202));
        assert_eq!(answers(&format!("{STARTED}{content}")), "evt_1 500, evt_2 202", "{content}");
    }
}

#[test]
fn a_providers_headers_claim_the_value_after_them() {
    let headers = shopify("e1", "d1", 1.0).header("Content-Length", "47").header_object();
    let at = time(1.0);
    for logged in [
        format!("[{at}] Array\n(\n    [id] => 7\n    [note] => ring twice\n)\n"),
        format!("[{at}] pool {{\"size\":5}}\n[{at}] order {{\"id\":7,\"note\":\"ring twice\",\"total\":\"10.00\"}}\n"),
        format!("{{'id': 7,\n 'note': 'hello\\n'\n         '{}\\n'\n         'thanks'}}\n", served(200).trim()),
    ] {
        let sandbox = holding(&format!("[{at}] {headers}\n{logged}[{at}] {}", served(500)));
        assert_eq!(show(&sandbox.rows("fingerprint app.log"), "resource"), "7 500", "{logged}");
    }
}

#[test]
fn a_stack_trace_is_chatter() {
    for trace in [
        "Traceback (most recent call last):\n  File \"a.py\", line 1, in h\n    event = {'id': 'evt_1', 'objec...\nKeyError: 1",
        "    ship(event)\n         └ {'id': 'evt_1', 'object': 'event', 'data': {'objec...",
        "#0 /app/hook.php(12): ship('{\"id\":\"evt_1\",\"o...')",
    ] {
        assert_eq!(answers(&format!("{}{trace}\n{}", working(1), served(500))), "evt_1 500", "{trace}");
    }
}

#[test]
fn a_programs_lines_beside_stripe_listen_are_chatter() {
    let listen = "2026-03-14 10:00:01   --> charge.failed [evt_1]\n\
        2026-03-14 10:00:01  <--  [500] POST http://localhost:3000/hooks [evt_1]\n";
    for line in
        [r#"{"level":50,"msg":"failed"}"#, r#"{"level":30,"id":"evt_1","msg":"in"}"#, r#"{"id":"7"}"#, "{ a: 1 }"]
    {
        assert_eq!(answers(&format!("{line}\n{listen}")), "evt_1 500", "{line}");
    }
    holding(&format!("{listen}{{\"id\":\"evt_2\",\"obj\n"))
        .expect(1, "explain app.log")
        .says("not a whole Stripe event");
}

#[test]
fn an_error_that_names_an_event_is_its_failure() {
    let (at, receiver) = (time(1.0), Receiver::accepting());
    let got = |n| format!("{}\n", json!({ "level": "info", "time": at, "event": event(n), "msg": "received" }));
    for error in [
        json!({ "level": 50, "time": at, "event": event(1), "msg": "failed" }).to_string(),
        json!({ "level": "error", "time": at, "eventId": "evt_1", "error": "db down", "message": "oops" }).to_string(),
        json!({ "severity": "CRITICAL", "time": at, "message": "could not ship evt_1" }).to_string(),
        format!("[{at}] production.ERROR: could not ship evt_1"),
    ] {
        let content = format!("{}{}{error}\n", got(1), got(2));
        assert_eq!(answers(&content), "evt_1 errored, evt_2 null", "{error}");
        let sandbox = holding(&content);
        sandbox.expect(5, &format!("replay app.log --secret env:SECRET --trust-unverified --to {}", receiver.url));
        sandbox.write("a.jsonl", sandbox.expect(0, "export app.log --reveal").stdout);
        assert_eq!(show(&sandbox.rows("fingerprint a.jsonl"), "event"), "evt_1 errored, evt_2 null");
        let after = holding(&format!("{}{at} {}{error}\n", got(1), served(200)));
        after.expect(3, "explain app.log --fail-on any").says("answered 200 to evt_1 but logged an error");
    }
    assert!(receiver.got().iter().all(|request| request.json()["id"] == "evt_2"));
    assert_eq!(answers(&format!("[{at}] production.ERROR: received {}\n", event(1))), "evt_1 null");
}

#[test]
fn what_may_have_been_had_is_held_and_not_called_done() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let (sent, url) = (payment("evt_1", 1.0, "pi_1", "1"), "http://app:3000/hooks");
    let options = "--secret env:SECRET --trust-unverified";
    sandbox.write("unanswered.jsonl", unanswered(&sent.clone().to(url)));
    sandbox.expect(5, &format!("replay unanswered.jsonl {options} --to {} --same-as {url}", receiver.url));
    assert_eq!(receiver.count(), 0);
    let sandbox = Sandbox::new();
    sandbox.capture("failed.jsonl", [&sent.to(&format!("{}?token=old", receiver.url)).answered(500)]);
    let ran = sandbox.expect(5, &format!("replay failed.jsonl {options} --to '{}?token=new'", receiver.url));
    assert!(!ran.says("may have had it").stdout.contains("as done"));
}

#[test]
fn a_failure_beside_a_200_counts_or_is_said() {
    let table = |columns: &str, cells: [&str; 2]| {
        let row =
            |n: u32, cells| format!("{},\"{}\",200,{cells}\n", time(1.0), event(n).to_string().replace('"', "\"\""));
        format!("created_at,payload,response_code,{columns}\n{}{}", row(1, cells[0]), row(2, cells[1]))
    };
    for (columns, cells, second) in [
        ("failed_at", ["", "2026-03-14 10:00:02"], "unprocessed"),
        ("sync_status", ["synced", "failed"], "unprocessed"),
        ("jobState", ["done", "dead"], "unprocessed"),
        ("import_error", ["", "db down"], "unprocessed"),
        ("is_failed", ["false", "true"], "unprocessed"),
        ("last_error", ["", "db down"], "pending"),
        ("status,sync_status", ["done,synced", "done,failed"], "pending"),
        ("payment_status", ["paid", "failed"], "200"),
    ] {
        assert_eq!(answers(&table(columns, cells)), format!("evt_1 200, evt_2 {second}"), "{columns}");
    }
    let sandbox = holding(&table("erp_status", ["booked", "failed"]));
    sandbox.expect(3, "explain app.log --fail-on any").says("--done-when erp_status=VALUE");
    let rows = sandbox.rows("fingerprint app.log --done-when erp_status=booked");
    assert_eq!(show(&rows, "event"), "evt_1 200, evt_2 unprocessed");
}

#[test]
fn a_ping_shows_no_more_than_its_answer() {
    let (sandbox, hello) = (Sandbox::new(), github("a", "1", 1.0).header("X-GitHub-Event", "ping"));
    for (sent, said) in [
        (unanswered(&hello), "is not known"),
        (hello.clone().answered(404).native().to_string(), "did not accept"),
        (hello.answered(200).native().to_string(), "so the URL works"),
    ] {
        sandbox.write("a.jsonl", sent);
        assert!(!sandbox.run("explain a.jsonl").says(said).stdout.contains("WP-Cron"));
    }
    sandbox.capture("a.jsonl", [&ping(1, 0.0).answered(200)]);
    sandbox.run("explain a.jsonl").says("WP-Cron");
}

#[test]
fn a_late_payload_takes_the_headers_of_the_request_before_it() {
    let content = SENT.iter().zip(1..).map(|((n, status), id)| {
        let headers = json!({ "user-agent": "Stripe/1.0", "stripe-signature": format!("t={id},v1=ab") });
        let (req, at) = (json!({ "id": id, "method": "POST", "url": "/hooks", "headers": headers }), f64::from(id));
        let served =
            json!({ "level": 30, "time": time(at), "req": req, "res": { "statusCode": status }, "msg": "done" });
        format!("{served}\n{}\n", json!({ "level": 30, "time": time(at + 0.03), "event": event(*n), "msg": "working" }))
    });
    let sandbox = holding(&content.collect::<String>());
    assert_eq!(show(&sandbox.rows("fingerprint app.log"), "event"), ANSWERED);
    let exported = sandbox.expect(0, "export app.log --reveal").stdout;
    assert!(exported.lines().zip(1..).all(|(line, id)| line.contains(&format!("t={id},v1=ab"))), "{exported}");
}

#[test]
fn a_log_that_may_be_cut_between_answers_and_their_payloads_gives_none_its_neighbours() {
    let sent = [200, 200, 200, 500, 200, 200, 202];
    let lines = sent.iter().zip(1..).flat_map(|(status, n)| [served(*status), working(n)]).collect_vec();
    let cut = lines[1..13].concat();
    assert_eq!(answers(&cut), "evt_1 null, evt_2 200, evt_3 null, evt_4 null, evt_5 200, evt_6 202");
    let (sandbox, receiver) = (holding(&cut), Receiver::accepting());
    sandbox.expect(3, "explain app.log --fail-on any").says("may have been cut");
    let url = receiver.url.replace("/replayed", "/hooks");
    sandbox.expect(5, &format!("replay app.log --secret env:SECRET --trust-unverified --to {url}"));
    assert_eq!(receiver.count(), 0);
    for shown in [format!("{STARTED}{cut}"), cut.replace("Processing", "Received")] {
        assert_eq!(answers(&shown), "evt_1 200, evt_2 200, evt_3 500, evt_4 200, evt_5 200, evt_6 202");
    }
    assert_eq!(answers(&lines[1..5].concat()), "evt_1 200, evt_2 200");
}
