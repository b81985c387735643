//! Bad input gets a message with its place and cause, and spoils nothing else.

use std::io::Write;

use crate::formats::{COLUMNS, cells, curl, incident, lines, table};
use crate::support::deliveries::orders;
use crate::support::*;

#[test]
fn one_bad_record_is_named_and_the_others_are_reported() {
    let [a, b] = orders(2).try_into().unwrap();
    let native = |middle: &str| format!("{}\n{middle}\n{}\n", a.native(), b.native());
    for (content, place, cause) in [
        (native(r#"{"body": "x"#), "line 2", "not valid JSON"),
        (native("oops"), "line 2", "not JSON"),
        (native(r#"{"url":"/x"}"#), "line 2", "neither headers nor a body"),
        (native(r#"{"body_base64":"!"}"#), "line 2", "base64"),
        (native(r#"{"body":"x","received_at":"yesterday"}"#), "line 2", "as a time"),
        (native(r#"{"body":"x","response_status":"fine"}"#), "line 2", "not an HTTP status"),
        (native(&format!(r#"{{"body":{}}}"#, "[".repeat(500))), "line 2", "nested deeper"),
        (native(&json!({ "headers": vec![["a", "b"]; 300] }).to_string()), "line 2", "limit of 256"),
        (format!("[{},{},{{\"body\":", a.native(), b.native()), "record 3", "cut off"),
        (format!("{}POST / HTTP/1.1\r\nno colon\r\n\r\n{}", a.raw(), b.raw()), "line 11", "Name: value"),
        (
            format!("{}POST / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n{}", a.raw(), b.raw()),
            "line 11",
            "limit of 32 MiB",
        ),
        (format!("{}{}\n{}", a.logged(true), &a.logged(true)[..200], b.logged(true)), "line 31", "cut off"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("evidence", content);
        let ran = sandbox.expect(1, "fingerprint evidence --json");
        assert_eq!(
            column(&ran.says(&format!("evidence, {place}")).says(cause).rows(), "resource"),
            ["1", "2"],
            "{cause}"
        );
    }
}

#[test]
fn what_is_not_read_gets_a_refusal_that_lists_what_is() {
    let request = orders(1)[0].raw();
    for content in [
        "\u{d4}\u{c3}\u{b2}\u{a1}\0\0".to_owned() + &request,
        format!("--a1b2c3d4-A--\n[14/Mar/2026]\n--a1b2c3d4-B--\n{request}"),
        "interactions:\n- request:\n    body: '{\"id\":1}'\n".to_owned(),
        "-[ RECORD 1 ]---\nheaders | {\"content-type\": \"a\"}\npayload | {\"id\": 1}\n".to_owned(),
        "curl ^\"https://a.example/^\" --data-raw ^\"x^\"\n".to_owned(),
        json!({ "transaction": {}, "audit_data": {}, "request": { "headers": { "Host": "a" }, "body": ["x"] } })
            .to_string(),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("evidence", &content);
        assert_eq!(sandbox.expect(1, "explain evidence").says("hooksleuth reads JSON").stdout, "", "{content}");
    }
}

#[test]
fn a_table_drawn_for_the_screen_is_not_half_read() {
    let sandbox = Sandbox::new();
    let headers = r#"{"host": "erp.example", "user-agent": "Stripe/1.0", "stripe-signature": "t=1,v1=00"}"#;
    for (text, remedy) in [
        (format!("-[ RECORD 1 ]-+---\nheaders | {headers}\npayload | {{\n"), "psql --csv"),
        (format!("*********** 1. row ***********\nheaders: {headers}\npayload: {{\n"), "mysql --batch"),
        (format!(" id | headers\n----+---------\n  1 | {headers}\n"), "psql --csv"),
        (r#"log_format hooks escape=json '{"uri":"$request_uri","status":$status}';"#.to_owned(), "--log-format"),
    ] {
        sandbox.write("a.txt", text);
        sandbox.expect(1, "explain a.txt").says(remedy);
    }
}

#[test]
fn a_folder_skips_and_lists_what_is_no_evidence() {
    let sandbox = Sandbox::new();
    sandbox.capture("case/a.jsonl", &orders(1));
    for (name, content) in
        [("notes.md", "[link](x) about order 1"), ("package.json", r#"{"name":"x"}"#), ("empty.log", "")]
    {
        sandbox.write(&format!("case/{name}"), content);
    }
    sandbox.expect(0, "explain case --verbose").says("1 delivery from").says("skipped 3 files").says("case/notes.md");
    sandbox.expect(1, "explain case/empty.log").says("case/empty.log: it is empty");
    sandbox.expect(1, "explain case nowhere").says("nowhere: cannot open it").says("1 delivery from");
    sandbox.expect(1, "explain").says("there is no ledger");
}

#[test]
fn a_secret_is_never_an_argument_and_never_silently_missing() {
    let sandbox = Sandbox::new().with("BLANK", "");
    sandbox.capture("a.jsonl", &orders(1));
    sandbox.write("secret", format!("\u{feff}{SECRET}\r\n"));
    sandbox.expect(0, "verify a.jsonl --secret file:secret");
    sandbox.expect(1, "verify a.jsonl --secret env:NOWHERE").says("NOWHERE is not set");
    sandbox.expect(1, "verify a.jsonl --secret env:BLANK").says("is empty");
    assert!(!sandbox.expect(2, "verify a.jsonl --secret hunter2").stderr.contains("hunter2"));
    sandbox.with("HOOKSLEUTH_SECRET", SECRET).expect(0, "verify a.jsonl");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &orders(2000));
    for command in ["fingerprint", "fingerprint --json", "fingerprint --format csv", "export --reveal"] {
        let ran = Ran::from(
            sandbox.shell(&format!("(hooksleuth {command} a.jsonl; echo $? >&2) | head -n 1")).output().unwrap(),
        );
        assert_eq!((ran.stderr.as_str(), ran.stdout.lines().count()), ("0\n", 1), "{command}");
    }
}

#[test]
fn what_inflates_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    let mut megabyte = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    megabyte.write_all(&vec![b'a'; 1 << 20]).unwrap();
    sandbox.write(
        "body.jsonl",
        json!({ "body_base64": deliveries::base64(megabyte.finish().unwrap().repeat(40)) }).to_string(),
    );
    sandbox.expect(1, "explain body.jsonl").says("limit of 32 MiB");
    let pack = |text: &[u8]| zstd::encode_all(text, 1).unwrap();
    sandbox.write(
        "endless.zst",
        [pack(format!("{}\n{{\"body\":\"", orders(1)[0].native()).as_bytes()), pack(&vec![b'a'; 8 << 20]).repeat(2000)]
            .concat(),
    );
    sandbox
        .expect(1, "explain endless.zst")
        .says("line 2: a record is longer than the limit")
        .says("inflates past the limit")
        .says("1 delivery");
}

#[test]
fn what_is_too_wide_or_too_many_is_refused() {
    let pack = |text: String| zstd::encode_all(text.as_bytes(), 1).unwrap();
    let values = "0,".repeat(4_000_000);
    let fields: String = (0..5000).map(|n| format!("\"f{n}\":0,")).collect();
    for (content, options, limit) in [
        (format!("{{\"a\":[{values}0]}}"), "", "limit of 4000000 values"),
        (format!("{{\"body\":\"[{values}0]\"}}"), "", "limit of 4000000 values"),
        (format!("{{\"body\":\"{}\"}}", "a=&".repeat(4_000_001)), "", "limit of 4000000 values"),
        (format!("[[],{values}{values}0]"), "--provider sendgrid", "limit of 4000000 values"),
        (format!("{{{fields}\"body\":\"a\"}}"), "", "limit of 4096 fields"),
        (format!("headers,body{}", ",".repeat(5000)), "", "limit of 4096 columns"),
        (format!("url,body\n/a,{{}}\n{}", ",".repeat(9_000_000)), "", "line 3: a row is wider than the limit"),
        (format!("{{\"url\":\"/{}\",\"body\":\"a\"}}", "a".repeat(300 << 10)), "", "URL or headers pass the limit"),
        (format!("curl /a {}", "b ".repeat(20_000)), "", "limit of 10000 words"),
        (format!("{{\"body\":\"a\"}}\n{}", "{}\n".repeat(900_000)), "", "limit of 250000 records"),
        ("{\"body\":\"a\"}\n".repeat(2_000_000), "", "limit of 250000 records"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("evidence", pack(content));
        sandbox.expect(1, &format!("explain evidence {options}")).says(limit);
    }
}

#[test]
fn a_large_file_that_is_no_evidence_spoils_no_folder() {
    let sandbox = Sandbox::new();
    sandbox.capture("case/a.jsonl", &orders(1));
    sandbox.write("case/points.jsonl", "{\"x\":1,\"y\":2,\"name\":\"a point on the map\"}\n".repeat(300_000));
    sandbox.expect(0, "explain case").says("1 delivery from").says("skipped 1 file");
}

#[test]
fn no_damage_makes_a_reader_panic() {
    let har = |d: &Delivery| json!({ "startedDateTime": "2026-03-14T10:00:00Z", "request": { "url": d.url, "headers": d.headers, "postData": { "text": d.body } } });
    let samples = [
        lines(|d| d.native().to_string()),
        format!("{:#}", json!({ "log": { "entries": incident().iter().map(har).collect::<Vec<_>>() } })),
        lines(Delivery::raw) + "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\nHTTP/1.1 200 OK\r\n\r\n",
        lines(|d| d.logged(true)),
        lines(curl),
        table(",", COLUMNS, cells),
        table("\t", COLUMNS, cells).replace('"', ""),
        "1.2.3.4 - - [14/Mar/2026:10:00:01 +0000] \"POST /a?b=c HTTP/1.1\" 200 9 \"-\" \"Stripe/1.0 \\x22\"\n".repeat(3),
        "2026-03-14 10:00:00   --> a.b [evt_1]\n2026-03-14 10:00:01  <--  [500] POST http://localhost/ [evt_1]\n".repeat(2),
        "webhook_id,status,delivery_url,topic\n1,active,https://u:p@a.example/é?x=1,order.updated\n2,active,https://a.example/,*\n".to_owned(),
    ];
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(5));
    for number in 0..1500 {
        let mut bytes = samples[number % samples.len()].clone().into_bytes();
        for _ in 0..random.usize(1..5) {
            let start = random.usize(..=bytes.len());
            let end = bytes.len().min(start + random.choice([0, 1, 1, 9, 200, 9999]).unwrap());
            let insert = random
                .choice([
                    "",
                    "\"",
                    "\\",
                    "\n",
                    "\r",
                    "{",
                    "]",
                    ",",
                    ":",
                    "'",
                    "é",
                    "\0",
                    "%",
                    "-1",
                    "99999999999999999999",
                    "\u{202e}",
                ])
                .unwrap();
            bytes.splice(start..end, if random.u8(..8) == 0 { vec![random.u8(..)] } else { insert.into() });
        }
        sandbox.write(&format!("damaged/{number}"), bytes);
    }
    for command in ["explain --format html", "fingerprint", "verify", "export --format curl", "registrations", "import"]
    {
        let ran = sandbox.expect(1, &format!("{command} damaged --secret env:SECRET"));
        assert!(!ran.stdout.is_empty(), "{command}");
    }
}
