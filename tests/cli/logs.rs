//! Applications' logs, collectors' exports and pastes.

use itertools::Itertools;

use crate::formats::{Keeps, assert_reads, incident, lines};
use crate::support::deliveries::{EPOCH, base64, github, payment, time};
use crate::support::*;

fn event(number: u32) -> Value {
    let sent = payment(&format!("evt_{number}"), number.into(), &format!("pi_{number}"), &number.to_string());
    serde_json::from_str(&sent.body).unwrap()
}

/// Each delivery's fields, with a space between two fields and a comma between two deliveries.
#[track_caller]
fn read(content: &str, options: &str, fields: &[&str]) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("app.log", content);
    let rows = sandbox.rows(&format!("fingerprint app.log {options}"));
    rows.chunks(1).map(|row| fields.iter().flat_map(|field| column(row, field)).join(" ")).join(", ")
}

const ANSWERS: [&str; 2] = ["event", "response_status"];

/// What a Node handler prints: several lines for each request, and chatter.
fn printed(d: &Delivery) -> String {
    let headers = d.headers.iter().map(|(name, value)| format!("  '{name}': '{value}'")).join(",\n");
    let (body, status) = (&d.body, d.status.unwrap());
    format!(
        "webhook in\nHeaders: {{\n{headers}\n}}\nBody: {body}\nsaved\n\x1b[0mPOST /hooks \x1b[31m{status}\x1b[0m 3.4 ms - 2"
    )
}

fn printed_lines() -> Vec<(f64, String)> {
    incident()
        .iter()
        .flat_map(|d| printed(d).lines().map(|line| (d.at.unwrap(), line.to_owned())).collect_vec())
        .collect()
}

#[test]
fn every_collector_gives_the_lines_that_were_printed() {
    let micros = |at: f64| (EPOCH + at as i64) * 1_000_000;
    let each =
        |wrap: &dyn Fn(f64, &str) -> Value| printed_lines().iter().map(|(at, line)| wrap(*at, line)).collect_vec();
    let newest_first = |mut lines: Vec<Value>| {
        lines.reverse();
        lines
    };
    let docker = |at, line: &str| json!({ "log": format!("{line}\n"), "stream": "stdout", "time": time(at) });
    let prefixed =
        |prefix: &dyn Fn(f64) -> String| printed_lines().iter().map(|(at, line)| prefix(*at) + line).join("\n");
    let quoted = |(at, line): &(f64, String)| format!("{},\"{}\"", time(*at), line.replace('"', "\"\""));
    let records =
        |at, line: &str| json!({ "timeUnixNano": format!("{}000", micros(at)), "body": { "stringValue": line } });
    for content in [
        each(&docker).iter().join("\n"),
        each(&|at, line| json!({ "__REALTIME_TIMESTAMP": micros(at).to_string(), "MESSAGE": line })).iter().join("\n"),
        each(&|at, line| json!({ "labels": { "app": "a" }, "line": docker(at, line).to_string(), "timestamp": time(at) })).iter().join("\n"),
        json!({ "data": { "result": [{ "stream": { "app": "a" }, "values": newest_first(each(&|at, line| json!([format!("{}000", micros(at)), line]))) }] } }).to_string(),
        format!("{:#}", json!(newest_first(each(&|at, line| json!({ "textPayload": line, "timestamp": time(at), "severity": "INFO" }))))),
        json!({ "events": each(&|at, line| json!({ "message": line, "timestamp": micros(at) / 1000, "ingestionTime": 1 })) }).to_string(),
        json!({ "data": each(&|at, line| json!({ "type": "log", "attributes": { "message": line, "timestamp": time(at), "status": "info" } })) }).to_string(),
        json!({ "hits": { "hits": each(&|at, line| json!({ "_id": "a", "_source": { "message": line, "@timestamp": time(at) } })) } }).to_string(),
        json!({ "resourceLogs": [{ "scopeLogs": [{ "logRecords": each(&records) }] }] }).to_string(),
        format!("timestamp,message\n{}", printed_lines().iter().map(quoted).join("\n")),
        prefixed(&|at| format!("{} app[web.1]: ", time(at))),
        prefixed(&|at| format!("{}.000000000Z stdout F ", &time(at)[..19])),
        prefixed(&|at| format!("web-1  | {}.000000000Z ", &time(at)[..19])),
        prefixed(&|at| format!("{}+0000 web1 node[812]: ", &time(at)[..19])),
    ] {
        assert_reads(content, "", Keeps::TimesAndAnswers);
    }
    assert_reads(lines(printed), "", Keeps::Requests);
}

#[test]
fn a_log_that_outgrows_a_chunk_joins_across_it() {
    let entry = |number| {
        format!(
            "[{}] hook {:#}\n{}POST /hooks {} 1 ms\n",
            time(f64::from(number)),
            event(number),
            "working\n".repeat(40),
            200 + number % 2
        )
    };
    let expected = (1..=1500).map(|number| format!("evt_{number} {}", 200 + number % 2)).join(", ");
    assert_eq!(read(&(1..=1500).map(entry).join(""), "", &ANSWERS), expected);
    let named = |number: u32| json!({ "level": 30, "time": time(number.into()), "msg": "in", "event_id": format!("evt_{number}"), "pad": "a".repeat(400) });
    assert_eq!(
        read(&(1..=1500).map(named).join("\n"), "", &["event"]),
        (1..=1500).map(|number| format!("evt_{number}")).join(", ")
    );
}

#[test]
fn chatter_among_whole_records_is_counted_in_every_chunk() {
    let entry = |number: u32| {
        let chatter = json!({ "level": 30, "msg": format!("done with evt_{number}"), "pad": "a".repeat(400) });
        let request = json!({ "level": 30, "msg": "in", "headers": { "stripe-signature": "t=1" }, "body": event(number), "status": 200 });
        format!("{chatter}\n{request}\n")
    };
    let sandbox = Sandbox::new();
    sandbox.write("app.log", (1..=1200).map(entry).join("").replacen("done with evt_", "done with ", 600));
    // A line that names an event is part of its request.
    assert_eq!(sandbox.expect(0, "fingerprint app.log --json").says("left out 600 log lines").rows().len(), 1200);
}

#[test]
fn a_request_is_joined_from_the_entries_that_tell_of_it() {
    let (a, b, at) = (event(1), event(2), time(1.0));
    let ruby = |event: &Value| event.to_string().replace("\":", "\"=>");
    let started = "Started POST \"/hooks\" for 192.0.2.1 at 2026-03-14 10:00:01 +0000";
    let pino = |fields: Value| {
        json!({ "level": 30, "time": at, "msg": "m" })
            .as_object()
            .unwrap()
            .clone()
            .into_iter()
            .chain(fields.as_object().unwrap().clone())
            .collect::<Value>()
    };
    let request = |id: u32, event: &Value| json!({ "id": id, "method": "POST", "url": "/hooks", "headers": { "stripe-signature": format!("t={id}") }, "body": event });
    for content in [
        format!(
            "[r1] {started}\n[r2] {started}\n[r1]   Parameters: {}\n[r2]   Parameters: {}\n[r2] Completed 200 OK in 1ms\n[r1] Completed 500 Internal Server Error in 9ms",
            ruby(&a),
            ruby(&b)
        ),
        format!(
            "{started}\n  Parameters: {}\nCompleted 500 Internal Server Error in 9ms\n{started}\n  Parameters: {}\nCompleted 200 OK in 1ms",
            ruby(&a),
            ruby(&b)
        ),
        format!(
            "{at} got {a}\n{at} working on {a}\n{at} GET /health 200\n{at} POST /hooks 500\n{at} got {b}\n{at} POST /login 401\n{at} POST /hooks 200"
        ),
        format!(
            "{at} Received evt_1\n{at} Processing evt_1\n{at} POST /hooks 500\n{at} Received evt_2\n{at} POST /hooks 200\n{} Done with evt_2",
            time(900.0)
        ),
        format!(
            "{at} app[web.1]: got {a}\n{at} app[web.1]: POST /hooks 500 1 ms\n{at} heroku[router]: at=info method=POST path=\"/hooks\" service=2ms status=500\n{at} app[web.1]: got {b}\n{at} heroku[router]: at=info method=POST path=\"/hooks\" service=2ms status=200"
        ),
        format!(
            "time={at} level=info msg=in method=POST path=/hooks status=500 body={}\ntime={at} level=info msg=in method=POST path=/hooks status=200 body={b}",
            json!(a.to_string())
        ),
        [
            pino(json!({ "req": request(1, &a) })),
            pino(json!({ "req": request(2, &b) })),
            pino(json!({ "req": request(2, &b), "res": { "statusCode": 200 } })),
            pino(json!({ "req": request(1, &a), "res": { "statusCode": 500 } })),
        ]
        .iter()
        .join("\n"),
        [(1, &a, 500), (2, &b, 200)]
            .iter()
            .flat_map(|(id, event, status)| {
                [
                    pino(json!({ "reqId": id, "req": { "method": "POST", "url": "/hooks" } })),
                    pino(json!({ "reqId": id, "stripeEvent": event })),
                    pino(json!({ "reqId": id, "res": { "statusCode": status } })),
                ]
            })
            .join("\n"),
    ] {
        assert_eq!(read(&content, "", &ANSWERS), "evt_1 500, evt_2 200", "{content}");
    }
}

#[test]
fn answers_that_could_be_either_requests_are_a_gap() {
    let (sandbox, at) = (Sandbox::new(), time(1.0));
    let log = |second| {
        format!("{at} got {}\n{at} got {}\n{at} POST /hooks 200\n{at} POST /hooks {second}\n", event(1), event(2))
    };
    assert_eq!(read(&log(200), "", &ANSWERS), "evt_1 200, evt_2 200");
    assert_eq!(read(&log(500), "", &ANSWERS), "evt_1 null, evt_2 null");
    sandbox.write("app.log", log(500));
    sandbox.expect(3, "explain app.log --fail-on any").says("does not say which of them got which answer");
}

#[test]
fn a_delivery_copied_from_a_dashboard_is_one() {
    let sent = github("guid", "5", 1.0);
    let block = sent.headers.iter().map(|(name, value)| format!("{name}: {value}")).join("\n");
    let request = format!(
        "Headers\nRequest URL: https://a.example/in\nRequest method: POST\nAccept: */*\n{block}\nPayload\n{:#}",
        sent.body.parse::<Value>().unwrap()
    );
    let answer = "Headers\nContent-Type: application/json\nServer: nginx\nBody\n{\"error\":\"no\"}";
    for paste in [format!("Request\nResponse 500\n{request}"), format!("{request}\n\nResponse 500\n{answer}")] {
        let fields = ["event", "signature", "receiver", "response_status"];
        assert_eq!(read(&paste, "--secret env:SECRET", &fields), "guid valid a.example/in 500", "{paste}");
    }
}

#[test]
fn headers_and_signatures_on_lines_of_their_own() {
    let sent = payment("evt_1", 1.0, "pi_1", "7");
    let (signature, body, at) =
        (sent.header_object()["Stripe-Signature"].as_str().unwrap().to_owned(), &sent.body, time(1.0));
    for content in [
        format!(
            "[{at}] INFO Content-Type: application/json\n[{at}] INFO Stripe-Signature: {signature}\n[{at}] INFO Body: {body}"
        ),
        format!("{at}\nInput: {body}\nSignature: {signature}\n"),
        format!("{at} headers: map[Stripe-Signature:[{signature}]]\n{at} body: b'{}'", body.replace('\n', "\\n")),
    ] {
        let fields = ["signature", "body", "received_at"];
        assert_eq!(read(&content, "--secret env:SECRET", &fields), "valid exact 2026-03-14T10:00:01Z", "{content}");
    }
    assert_eq!(read(&format!("{at}\n{}\n", event(1)), "", &["received_at", "body"]), "2026-03-14T10:00:01Z rewritten");
}

#[test]
fn a_queue_holds_payloads_or_whole_requests() {
    let (sent, at) = (payment("evt_1", 1.0, "pi_1", "7"), time(1.0));
    let sns = json!({ "TopicArn": "arn", "Message": sent.body, "Timestamp": at });
    for content in [
        json!({ "Messages": [{ "MessageId": "1", "Body": sns.to_string() }] }),
        json!({ "Messages": [{ "MessageId": "1", "Body": sent.native().to_string() }] }),
        json!({ "Records": [{ "eventSource": "aws:sqs", "body": sent.body, "attributes": { "SentTimestamp": (EPOCH + 1) * 1000 } }] }),
        json!({ "detail-type": "a", "time": at, "detail": event(1) }),
        json!({ "message": { "data": base64(&sent.body), "messageId": "1", "publishTime": at } }),
    ] {
        assert_eq!(
            read(&format!("{content:#}"), "", &["event", "received_at"]),
            "evt_1 2026-03-14T10:00:01Z",
            "{content}"
        );
    }
}

#[test]
fn a_pattern_adds_a_layout() {
    let log = "14.03.2026 10:00:01 ; in ; 77 ; failed with 503\nidle\n";
    let pattern = r"--pattern '^(?<time>\S+ \S+) ; in ; (?<event>\d+) .* (?<status>\d+)$' --provider stripe";
    assert_eq!(read(log, pattern, &["event", "response_status", "received_at"]), "77 503 2026-03-14T10:00:01Z");
    Sandbox::new().expect(2, "explain a --pattern '(?<nope>.)'").says("unknown field");
    Sandbox::new().expect(2, "explain a --pattern POST").says("no named group");
}

#[test]
fn a_body_forges_no_record() {
    let (at, forged) = (time(1.0), payment("evt_9", 1.0, "pi_9", "9").native().to_string());
    let line = format!("192.0.2.1 - - [14/Mar/2026:10:00:01 +0000] \"POST /hooks HTTP/1.1\" 200 - evt_9 {forged}");
    let several = format!("hello\n{forged}\n[{at}] in\nHeaders: {{\"stripe-signature\":\"t=1\"}}\nBody: {}", event(9));
    let head = |length: &str| format!("[{at}] in\nHeaders: {{\"x-github-delivery\":\"real\"{length}}}\nBody: ");
    let sized = |body: &str| head(&format!(",\"content-length\":\"{}\"", body.len())) + body;
    for content in [
        head("") + &json!({ "note": line }).to_string(),
        head("") + &forged,
        head("") + &format!("[\n{forged},\n{forged}\n]"),
        head("") + &format!("hello\n{forged}\n"),
        head("") + &format!("Array\n(\n    [note] => {several}\n{line}\n)"),
        head("") + &format!("array (\n  'note' => '{several}',\n)"),
        sized(&several),
        sized(&format!("{{}}\n{several}")),
        json!({ "level": 30, "msg": head("") + &several }).to_string(),
        format!("level=info headers=\"{{'x-github-delivery': 'real'}}\" body={}", json!(several + &line)),
    ] {
        assert_eq!(read(&content, "", &["provider"]).split(", ").count(), 1, "{content}");
        assert!(!read(&content, "", &["signature", "response_status"]).contains("200"), "{content}");
    }
    let agent = format!(
        "starting\n192.0.2.1 - - [14/Mar/2026:10:00:01 +0000] \"GET /?a=evt_9 HTTP/1.1\" 200 1 \"-\" \"{}\"",
        event(9)
    );
    assert_eq!(read(&format!("{agent}\n{at} got {}", event(1)), "", &["event"]), "evt_1");
}

#[test]
fn chatter_is_counted_and_a_damaged_delivery_is_an_error() {
    let (sandbox, at, whole) = (Sandbox::new(), time(1.0), event(1).to_string());
    let chatter = format!(
        "> app start\n{at} user logged in {{\"id\":5}}\nError: no {{oops\n    at f (a.js:1)\n{at} response: {}\n",
        event(3)
    );
    sandbox.write("app.log", &chatter);
    sandbox
        .expect(1, "explain app.log --provider woocommerce")
        .says("it holds 5 log lines, and no request")
        .says("--pattern");
    sandbox.write("app.log", format!("{chatter}{at} got {}\n{at} got {}\n", &whole[..whole.len() - 9], event(2)));
    let ran = sandbox.expect(1, "fingerprint app.log --json");
    assert_eq!(
        column(&ran.says("left out 5 log lines").says("line 6: the logged request is cut off").rows(), "event"),
        ["evt_2"]
    );
    let abridged = format!("{at} got {{ id: 'evt_1', object: 'event', livemode: true, data: {{ object: [Object] }} }}");
    assert_eq!(read(&abridged, "", &["event", "body"]), "evt_1 truncated");
}

#[test]
fn a_saved_payload_names_its_provider() {
    for (payload, provider) in [
        (json!({ "id": 1, "admin_graphql_api_id": "gid://shopify/Order/1" }), "shopify"),
        (json!({ "action": "opened", "sender": { "node_id": "a" } }), "github"),
        (json!({ "entity": "event", "account_id": "acc_1", "payload": { "payment": {} } }), "razorpay"),
        (json!([{ "sg_event_id": "a", "event": "open" }]), "sendgrid"),
    ] {
        assert_eq!(read(&format!("{payload:#}"), "", &["provider"]), provider);
    }
    let fetched =
        format!("fetched {}\ngot {}", json!({ "id": 1, "admin_graphql_api_id": "gid://shopify/Order/1" }), event(1));
    assert_eq!(read(&fetched, "", &["provider"]), "stripe");
}

#[test]
fn a_signature_and_a_payload_may_be_held_apart() {
    let (sandbox, sent) = (Sandbox::new().with("OTHER", "other"), payment("evt_1", 1.0, "pi_1", "7"));
    let verify =
        format!("verify body -H 'Stripe-Signature: {}'", sent.header_object()["Stripe-Signature"].as_str().unwrap());
    for ending in ["", "\n"] {
        sandbox.write("body", sent.body.clone() + ending);
        sandbox.expect(0, &format!("{verify} --secret env:SECRET"));
        sandbox.expect(3, &format!("{verify} --secret env:OTHER"));
    }
}

#[test]
fn what_was_copied_without_its_edges_is_read() {
    let entry = incident()[1].logged(true);
    assert_eq!(read(entry.split_once('\n').unwrap().1, "", &["resource", "response_status"]), "7 200");
    let listened = "2026-03-14 10:00:00   --> a.b [evt_1]\n2026-03-14 10:00:01  <--  [400] POST http://localhost/in\n";
    assert_eq!(read(listened, "", &ANSWERS), "evt_1 400");
}

#[test]
fn notes_and_code_in_a_folder_are_no_log() {
    let sandbox = Sandbox::new();
    for name in ["app.log", "notes.md", "hook.test.js"] {
        sandbox.write(&format!("case/{name}"), format!("got {}", event(1)));
    }
    sandbox.expect(0, "explain case").says("1 delivery from").says("skipped 2 files");
    sandbox.expect(0, "explain case/notes.md").says("1 delivery from");
}

#[test]
fn the_names_of_files_are_no_order_of_arrival() {
    let sandbox = Sandbox::new();
    for (name, at) in [("a", 9.0), ("b", 1.0)] {
        let sent = woo(1, at, order(1, name, at));
        sandbox.write(
            &format!("case/{name}.json"),
            json!({ "headers": sent.header_object(), "body": sent.body }).to_string(),
        );
    }
    assert_eq!(sandbox.findings("case"), [""; 0]);
}

#[test]
fn no_damage_makes_the_log_reader_panic() {
    let samples = [
        lines(printed),
        printed_lines().iter().map(|(at, line)| json!({ "log": format!("{line}\n"), "stream": "a", "time": time(*at) })).join("\n"),
        printed_lines().iter().map(|(at, line)| format!("{} app[web.1]: {line}", time(*at))).join("\n"),
        format!("[r1] Started POST \"/hooks\" for a at 2026-03-14 10:00:01 +0000\n[r1] Parameters: {{\"id\"=>\"evt_1\"}}\n[r1] Completed 200 OK in 1ms\nlevel=info path=/hooks headers={{'a': 'b'}} body=\"a=b\"\n{}", incident()[0].raw()),
        "2026-03-14 10:00:01 Body: Array\n(\n    [a] => Array\n        (\n        )\n\n)\nPayload: array (\n 'a' => 'b',\n)\nmap[a:[b]] array(1) {\n [0]=>\n string(1) \"a\"\n}\n".to_owned(),
    ];
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(18));
    for number in 0..500 {
        let mut bytes = samples[number % samples.len()].clone().into_bytes();
        for _ in 0..random.usize(1..8) {
            let other = samples[random.usize(..samples.len())].as_bytes();
            let (at, from) = (random.usize(..=bytes.len()), random.usize(..other.len()));
            let [removed, added] = [(); 2].map(|()| random.choice([0, 1, 1, 3, 30, 9999]).unwrap());
            bytes.splice(at..bytes.len().min(at + removed), other[from..].iter().copied().take(added));
        }
        sandbox.write(&format!("damaged/{number}"), bytes);
    }
    assert!(sandbox.expect(1, "fingerprint damaged --json").rows().len() > 150);
}
