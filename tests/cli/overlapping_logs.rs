//! Logs of a server that has several requests under way at once.

use itertools::Itertools;

use crate::misleading_logs::{answers, event, holding, served, working};
use crate::support::deliveries::{stripe, time};
use crate::support::*;

fn line(ms: u32, members: &str) -> String {
    format!("{{\"level\":30,\"time\":{},{members}}}\n", 1_799_000_000_000 + u64::from(ms))
}

fn request(id: u32) -> String {
    let headers = format!(r#"{{"host":"127.0.0.1:9","user-agent":"Stripe/1.0","stripe-signature":"t=1,v1={id:064}"}}"#);
    format!(r#""req":{{"id":{id},"method":"POST","url":"/hooks","headers":{headers}}}"#)
}

fn named(ms: u32, number: u32) -> String {
    line(ms, &format!(r#""eventId":"evt_{number}","msg":"event received""#))
}

fn completed(ms: u32, id: u32, took: u32, status: u16) -> String {
    let answer = format!(r#""res":{{"statusCode":{status}}},"responseTime":{took},"msg":"request completed""#);
    line(ms, &format!("{},{answer}", request(id)))
}

#[test]
fn an_id_has_an_answer_only_if_all_that_may_own_it_agree() {
    let mixed = [named(10, 1), named(12, 2), completed(20, 1, 12, 500), completed(30, 2, 21, 200)].concat();
    let alike = [named(110, 3), named(112, 4), completed(120, 3, 12, 200), completed(130, 4, 21, 200)].concat();
    let slow = [named(200, 5), completed(5_200, 5, 5_001, 500)].concat();
    let log = mixed + &alike + &slow;
    assert_eq!(answers(&log), "evt_1 null, evt_2 null, evt_3 200, evt_4 200, evt_5 500");
    let ran = holding(&log).run("export app.log");
    assert_eq!(ran.stderr.matches("Requests overlap at app.log, line 1,").count(), 1, "{}", ran.stderr);
    // Which signature came with which event is unknown, even where the answers agree.
    assert_eq!(ran.stdout.matches("stripe-signature").count(), 1, "{}", ran.stdout);
}

#[test]
fn a_request_that_logs_no_id_does_not_lend_its_answer() {
    let refused = [named(10, 1), completed(15, 2, 6, 400), completed(30, 1, 21, 200)].concat();
    assert_eq!(answers(&refused), "evt_1 null, null 200");
    let passed_on = [named(10, 1), completed(15, 9, 4, 400), named(20, 2), completed(30, 1, 20, 200)].concat();
    assert_eq!(answers(&(passed_on + &completed(40, 2, 20, 200))), "evt_1 null, evt_2 200, null 200");
    let health = completed(15, 2, 6, 200).replace("POST", "GET").replace("/hooks", "/health");
    let health = health.replace("stripe-signature", "etag").replace("Stripe/1.0", "curl");
    assert_eq!(answers(&[named(10, 1), health, completed(30, 1, 21, 500)].concat()), "evt_1 500");
}

/// What a logger that is bound to a shopper's request writes of it.
fn shopping(id: u32, method: &str) -> String {
    format!(
        r#""req":{{"id":{id},"method":"{method}","url":"/api/cart","headers":{{"host":"a","user-agent":"Firefox"}}}}"#
    )
}

#[test]
fn the_first_event_is_not_given_to_the_only_path_that_was_seen_before_it() {
    let bought = |ms, id| {
        line(ms, &format!(r#"{},"res":{{"statusCode":200}},"responseTime":9,"msg":"done""#, shopping(id, "POST")))
    };
    let log = [bought(5, 1), named(10, 1), bought(15, 3), bought(20, 4), completed(30, 2, 21, 503)].concat();
    assert_eq!(answers(&log), "evt_1 503");

    let plain = |path: &str, status| format!("POST {path} {status} 3.1 ms - 2\n");
    let log = ["Received evt_1\n".to_owned(), plain("/api/cart", 200), plain("/webhook", 503)].concat();
    assert_eq!(answers(&log), "evt_1 503");
}

#[test]
fn an_event_is_not_given_to_other_traffic_that_logs_while_it_is_under_way() {
    for method in ["GET", "POST"] {
        let busy = |ms| line(ms, &format!(r#"{},"body":{{}},"msg":"cache miss""#, shopping(7, method)));
        let busy = |ms| if method == "GET" { busy(ms).replace(r#""body":{},"#, "") } else { busy(ms) };
        for entries in [[named(10, 1), busy(12)], [busy(8), named(10, 1)]] {
            assert_eq!(answers(&(entries.concat() + &completed(30, 2, 21, 503))), "evt_1 503", "{method}");
        }
    }
}

#[test]
fn an_error_counts_by_its_exception_or_by_its_request() {
    let error = |members: &str| line(20, &format!(r#"{members},"msg":"fulfilment failed""#)).replace(":30,", ":50,");
    let own = line(10, &format!(r#"{},"eventId":"evt_1","msg":"event received""#, request(1)));
    let payload = line(10, &format!(r#""event":{},"msg":"got event""#, event(1)));
    let answer = completed(30, 1, 21, 200);
    for (arrival, error) in [
        (&own, error(r#""err":{"type":"Error","message":"could not ship evt_1"}"#)),
        (&own, error(r#""exception":"Traceback (most recent call last):\nKeyError: evt_1""#)),
        (&own, error(&format!(r#"{},"err":{{"message":"deadlock"}}"#, request(1)))),
        (&own, error(r#""reqId":1,"err":{"message":"deadlock"}"#)),
        (&own, error(r#""request_id":1"#)),
        (&payload, error(r#""err":{"message":"could not ship evt_1"}"#)),
    ] {
        for log in [format!("{arrival}{error}{answer}"), format!("{arrival}{answer}{error}")] {
            assert_eq!(answers(&log), "evt_1 200", "{log}");
            holding(&log).expect(3, "explain app.log --fail-on any").says("answered 200 to evt_1 but logged an error");
        }
    }
    for elsewhere in [format!(r#"{},"err":{{"message":"deadlock"}}"#, shopping(7, "GET")), r#""reqId":7"#.to_owned()] {
        let ran = holding(&format!("{own}{}{answer}", error(&elsewhere))).run("explain app.log");
        assert!(!ran.stdout.contains("logged an error"), "{}", ran.stdout);
    }
}

#[test]
fn an_error_beside_a_success_stays_in_doubt_until_it_is_settled() {
    let tagged = |id: &str, text: &str| format!("[{id}] {text}").trim_end().to_owned() + "\n";
    let (own, other) = ("0b7c5a52-6f3e-4c1d-9a55-1f2e3d4c5b6a", "7d1e9c44-2a6b-4f08-8c31-5e6f7a8b9c0d");
    let started = r#"Started POST "/hooks" for 192.0.2.1 at 2027-01-04 10:43:32 +0000"#;
    let request = |id, number| [started, &working(number), "Completed 200 OK in 2ms"].map(|text| tagged(id, text));
    let log = [request(own, 1).concat(), request(other, 2).concat(), tagged(own, "ERROR -- : deadlock")].concat();
    let (sandbox, receiver) = (holding(&log), Receiver::accepting());
    let doubt = "answered 200 to evt_1 but logged an error";
    sandbox.write("copy.jsonl", sandbox.expect(0, "export app.log --reveal").stdout);
    sandbox.expect(3, "explain copy.jsonl --fail-on any").says(doubt);
    sandbox.expect(0, "import app.log");
    sandbox.expect(3, "explain --fail-on any").says(doubt);

    let url = receiver.url.replace("/replayed", "/hooks");
    let replay = format!("replay app.log --to {url} --same-as /hooks --trust-unverified --sign-with env:SECRET");
    sandbox.expect(5, &replay).says("1 already done").says("answered 200 and logged an error");
    assert!(receiver.got().is_empty());
    sandbox.expect(0, &format!("{replay} --resend uncertain"));
    assert_eq!(receiver.got().iter().map(|request| request.json()["id"].take()).collect_vec(), ["evt_1"]);
    sandbox.expect(0, "explain --fail-on any");
}

#[test]
fn a_spare_answer_casts_doubt_on_a_failure_before_it() {
    let log = |entries: &[String]| format!("listening on port 3000\n{}", entries.concat());
    let arrived = |number| format!("webhook received {}\n", event(number));
    let refused_meanwhile = log(&[arrived(1), served(400), served(200), arrived(2), served(200)]);
    assert_eq!(answers(&refused_meanwhile), "evt_1 null, null 200, evt_2 200");
    holding(&refused_meanwhile).expect(3, "explain app.log --fail-on any").says("which answer (400 and 200)");
    // A refusal and an outage need no payload, and a payload that is logged for its failure is known to have failed.
    assert_eq!(answers(&log(&[arrived(1), served(200), served(400), served(502)])), "evt_1 200, null 400, null 502");
    assert_eq!(answers(&log(&[arrived(1), served(500), served(400), served(502)])), "evt_1 500, null 400, null 502");
    assert_eq!(answers(&log(&[format!("ERROR {}", arrived(1)), served(400), served(200)])), "evt_1 400, null 200");
}

#[test]
fn a_missing_answer_casts_doubt_on_the_next() {
    let arrived = |number| format!("webhook received {}\n", event(number));
    let untimed = [arrived(1), served(200), arrived(2), arrived(3), served(200), arrived(4), served(200)].concat();
    let hung_up = "192.0.2.7 - - [04/Jan/2027:10:43:32 +0000] \"POST /hooks HTTP/1.1\" - - \"-\" \"Stripe/1.0\"\n";
    assert_eq!(answers(&untimed), "evt_1 200, evt_2 null, evt_3 null, evt_4 200");
    for line in [hung_up, "POST /hooks - - ms - -\n"] {
        assert_eq!(answers(&(arrived(1) + line)), "evt_1 reset");
    }
    let at = |second: f64, entry: String| format!("{} {entry}", time(second));
    let timed = |later: f64| [at(0.0, arrived(1)), at(later, arrived(2)), at(later + 0.1, answered())].concat();
    assert_eq!(answers(&timed(0.1)), "evt_1 null, evt_2 null");
    assert_eq!(answers(&timed(20.0)), "evt_1 null, evt_2 200");
}

fn answered() -> String {
    "\"POST /hooks HTTP/1.1\" 200 -\n".to_owned()
}

#[test]
fn one_answer_to_two_ids_is_neithers() {
    assert_eq!(answers(&[named(10, 1), named(12, 2), completed(20, 1, 12, 200)].concat()), "evt_1 null, evt_2 null");
    assert_eq!(answers(&[named(10, 1), named(50, 2), completed(60, 2, 12, 200)].concat()), "evt_1 null, evt_2 200");
}

#[test]
fn a_request_that_hangs_does_not_get_the_answer_of_one_that_began_later() {
    let log = [named(10, 1), completed(20, 1, 12, 200), named(100, 2), completed(600, 3, 3, 400)].concat();
    assert_eq!(answers(&log), "evt_1 200, evt_2 null, null 400");
}

#[test]
fn a_server_that_is_never_idle_gives_no_event_anothers_answer() {
    let status = |n: u32| if n.is_multiple_of(3) { 500 } else { 200 };
    let took = |n: u32| 25 + n * 7 % 23;
    let timed = |n: u32| [named(n * 10, n), completed(n * 10 + took(n), n, took(n) + 1, status(n))];
    let untimed = |n: u32| [format!("Received evt_{n}\n"), served(status(n))];
    for entries in [&timed as &dyn Fn(u32) -> [String; 2], &untimed] {
        let all = (1..=600).flat_map(|n| [n * 10, n * 10 + took(n)].into_iter().zip(entries(n)));
        let shown = answers(&all.sorted_by_key(|(ms, _)| *ms).map(|(_, entry)| entry).join(""));
        assert_eq!(shown.split(", ").count(), 600);
        for (answer, n) in shown.split(", ").zip(1..) {
            assert!(answer == format!("evt_{n} null") || answer == format!("evt_{n} {}", status(n)), "{answer}");
        }
    }
}

#[test]
fn a_request_id_ties_an_event_to_its_answer() {
    for said in [r#""eventId":"ID","msg":"event received""#, r#""msg":"Received ID""#] {
        let named = |ms, n| line(ms, &format!("{},{}", request(n), said.replace("ID", &format!("evt_{n}"))));
        let overlapping = [named(10, 1), named(12, 2), completed(20, 1, 12, 500), completed(30, 2, 21, 200)].concat();
        let answered_first = completed(50, 3, 2, 202) + &named(55, 3);
        assert_eq!(answers(&(overlapping + &answered_first)), "evt_1 500, evt_2 200, evt_3 202", "{said}");
    }
}

#[test]
fn an_event_that_arrived_is_not_sent_for_want_of_its_answer() {
    let arrived = |n: u32| format!("{} Received evt_{n}\n", time(n.into()));
    let log = [arrived(1), arrived(2), served(200), served(500)].concat();
    let events = serde_json::json!({"object": "list", "has_more": false, "data": [event(3), event(2), event(1)]});
    let replay = "replay app.log events.json --trust-unverified --sign-with env:SECRET";
    let payloads = [working(1), working(2), served(200), served(500)].concat();
    for (log, same_as) in [&log, &payloads].into_iter().cartesian_product(["", "--same-as http://127.0.0.1:9/hooks"]) {
        let (sandbox, receiver) = (holding(log), Receiver::accepting());
        sandbox.write("events.json", events.to_string());
        sandbox.expect(5, &format!("{replay} --to {} {same_as}", receiver.url.replace("/replayed", "/hooks")));
        assert_eq!(receiver.got().iter().map(|request| request.json()["id"].take()).collect_vec(), ["evt_3"]);
        let far = sandbox.json(5, &format!("{replay} --to http://shop.invalid/hooks --dry-run --ledger far.db"));
        assert_eq!(column(far["plan"].as_array().unwrap(), "state"), ["held"; 3]);
    }
}

#[test]
fn an_answer_is_cited_from_the_log_that_has_it() {
    let sandbox = holding(&(named(10, 1) + &completed(20, 1, 12, 500)).replace("179900000", &created()));
    sandbox.write("events.json", serde_json::json!({"object": "list", "data": [event(1)]}).to_string());
    for files in ["app.log events.json", "events.json app.log"] {
        let options = "--trust-unverified --sign-with env:SECRET --dry-run --to http://127.0.0.1:9/hooks";
        sandbox.expect(5, &format!("replay {files} {options}")).says("answered 500 in app.log, line 1");
    }
}

/// The first digits of the time at which the first event was made.
fn created() -> String {
    (event(1)["created"].as_u64().unwrap() / 10).to_string()
}

#[test]
fn a_finding_names_only_so_many_kinds() {
    let kinds = ["charge", "coupon", "customer", "invoice", "payout", "plan", "price", "product"];
    let lost = kinds.map(|kind| {
        let object = serde_json::json!({"id": format!("{kind}_1"), "object": kind});
        stripe(&format!("evt_{kind}"), &format!("{kind}.created"), 1.0, object).answered(500)
    });
    let sandbox = Sandbox::new();
    sandbox.capture("lost.jsonl", &lost);
    sandbox.run("explain lost.jsonl").says("1 plan (plan_1) and 2 more kinds");
}

/// GitHub names its event in a header, so nothing in a payload shows which request it came in.
#[test]
fn a_line_that_names_its_event_is_no_more_the_latest_payloads() {
    let issue = |ms: u32, number: u32| {
        let issue =
            format!(r#"{{"action":"opened","issue":{{"id":{number}}},"repository":{{"id":1}},"sender":{{"id":1}}}}"#);
        line(ms, &format!(r#""payload":{issue},"msg":"webhook received""#))
    };
    let done = |ms: u32, id: u32, took: u32, status: u16| {
        let headers = format!(r#""x-github-event":"issues","x-github-delivery":"d{id}","x-hub-signature"#);
        completed(ms, id, took, status).replace(r#""stripe-signature"#, &headers).replace("Stripe", "GitHub-Hookshot")
    };
    let shown = |log: &str| {
        let rows = holding(log).rows("fingerprint app.log");
        let columns = ["resource", "event", "response_status"].map(|name| column(&rows, name));
        (0..rows.len()).map(|at| columns.iter().map(|column| &column[at]).join(" ")).sorted().join(", ")
    };
    let two = |first, second| [issue(10, 1), issue(12, 2), done(20, 1, 12, first), done(30, 2, 21, second)].concat();
    let untimed = |log: String| log.replace(r#""time":"#, r#""n":"#);
    for log in [two(500, 200), untimed(two(500, 200))] {
        assert_eq!(shown(&log), "1 null null, 2 null null");
        holding(&log).expect(3, "explain app.log --fail-on any").says("Requests overlap");
    }
    for log in [two(200, 200), untimed(two(200, 200))] {
        assert_eq!(shown(&log), "1 null 200, 2 null 200");
    }
    let refused = [issue(10, 1), done(20, 2, 12, 400), done(30, 1, 21, 200)].concat();
    assert_eq!(shown(&refused), "1 null null, null d1 200");
    let in_turn = [issue(10, 1), done(20, 1, 12, 500), issue(100, 2), done(5_100, 2, 5_001, 200)].concat();
    assert_eq!(shown(&in_turn), "1 d1 500, 2 d2 200");
}
