//! What a table says became of each request, SQLite files, and the pages of a list.

use itertools::Itertools;

use crate::support::deliveries::{payment, time};
use crate::support::*;

/// A row for each outcome, whose event has the row's number.
fn table(columns: &str, outcomes: &[&str]) -> String {
    let row = |(outcome, number): (&&str, u32)| {
        let sent = payment(&format!("evt_{number}"), number.into(), &format!("pi_{number}"), &number.to_string());
        format!("{},\"{}\",{outcome}\n", time(number.into()), sent.body.replace('"', "\"\""))
    };
    format!("created_at,payload,{columns}\n{}", outcomes.iter().zip(1..).map(row).join(""))
}

fn answers(sandbox: &Sandbox, arguments: &str) -> String {
    let rows = sandbox.rows(&format!("fingerprint {arguments}"));
    let each = column(&rows, "response_status").into_iter().zip(column(&rows, "error"));
    each.map(|(status, error)| if status == "null" { error } else { status }).join(" ")
}

#[test]
fn an_outcome_column_is_the_receivers_answer() {
    let (sandbox, done) = (Sandbox::new(), format!("{},", time(9.0)));
    for (columns, outcomes, options) in [
        ("status,error", ["PROCESSED,", "failed,db down", "queued,"], ""),
        ("processed,last_error", ["t,", "f,db down", "f,"], ""),
        ("processed_at,error_message", [&done, ",db down", ","], ""),
        ("response_status,state", ["200,done", "200,dead", "200,processing"], ""),
        ("phase,error", ["fertig,", "kaputt,db down", "offen,"], "--done-when phase=fertig"),
        ("shipped,error", [&done, ",db down", ","], "--done-when 'shipped=*'"),
    ] {
        sandbox.write("a.csv", table(columns, &outcomes));
        assert_eq!(answers(&sandbox, &format!("a.csv {options}")), "200 unprocessed pending", "{columns}");
        sandbox.write("a.jsonl", sandbox.expect(0, &format!("export a.csv --reveal {options}")).stdout);
        assert_eq!(answers(&sandbox, "a.jsonl"), "200 unprocessed pending", "{columns}");
    }
}

#[test]
fn only_the_failed_row_is_sent() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.write("a.csv", table("status,error", &["processed,", "failed,db down", "processing,", "failed,timed out"]));
    sandbox.run(&format!("replay a.csv --secret env:SECRET --trust-unverified --to {}", receiver.url));
    assert_eq!(receiver.got().iter().map(|request| request.json()["id"].clone()).collect_vec(), ["evt_2"]);
}

#[test]
fn a_word_that_is_not_understood_is_said() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", table("status", &["processed", "fertig"]));
    sandbox.expect(1, "explain a.csv").says("whether \"fertig\" in status means done").says("--done-when status=VALUE");
    sandbox.expect(2, "explain a.csv --done-when nope=1").says("no record has such a column");
    assert_eq!(answers(&sandbox, "a.csv --done-when status=fertig"), "200 200");
}

#[test]
fn an_sqlite_file_is_read_with_its_log_and_left_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.write("db/.keep", "");
    let database = rusqlite::Connection::open(sandbox.path("db/app.db")).unwrap();
    let schema = "PRAGMA journal_mode = WAL; CREATE TABLE posts (id, body); INSERT INTO posts VALUES (1, 'hello');
        CREATE TABLE \"we\"\"b\" (payload BLOB, processed_at)";
    database.execute_batch(schema).unwrap();
    let body = payment("evt_1", 1.0, "pi_1", "7").body;
    database
        .execute("INSERT INTO \"we\"\"b\" VALUES (?1, NULL), (?1, '2026-03-14 10:00:09')", [body.as_bytes()])
        .unwrap();
    assert_eq!(answers(&sandbox, "db/app.db"), "pending 200");

    database.execute_batch("CREATE TABLE ids (event_id, status); INSERT INTO ids VALUES ('evt_1', 'failed')").unwrap();
    drop(database);
    let before = std::fs::read(sandbox.path("db/app.db")).unwrap();
    sandbox.expect(1, "explain db/app.db").says("the tables ids and we\"b all fit").says("--table");
    sandbox.expect(1, "explain db/app.db --table nope").says("it has ids, posts and");
    assert_eq!(answers(&sandbox, "db/app.db --table ids"), "unprocessed");
    assert_eq!(answers(&sandbox, "- --table ids < db/app.db"), "unprocessed");
    assert_eq!(std::fs::read(sandbox.path("db/app.db")).unwrap(), before);
    assert_eq!(std::fs::read_dir(sandbox.path("db")).unwrap().count(), 2);
}

#[test]
fn a_page_is_a_gap_only_while_it_is_missing() {
    let sandbox = Sandbox::new();
    let event = |number: u32| payment(&format!("evt_{number}"), 1.0, &format!("pi_{number}"), &number.to_string());
    let listed = |number| event(number).body.parse::<Value>().unwrap();
    let hook = |id| json!({ "id": id, "status": "active", "topic": "order.updated", "delivery_url": format!("https://a.example/{id}") });
    let numbered =
        |page: u32| json!({ "data": [event(page).native()], "current_page": page, "is_last_page": page == 3 });
    for (given, lacking, words) in [
        (
            vec![json!({ "data": [listed(1)], "has_more": true })],
            json!({ "data": [listed(2)], "has_more": false }),
            "the last is missing",
        ),
        (vec![json!((1..=10).map(hook).collect_vec())], json!([hook(11)]), "is a full page"),
        (vec![json!((1..=10).map(hook).collect_vec())], json!([]), "is a full page"),
        (vec![numbered(1), numbered(3)], numbered(2), "Page 2 of the list"),
    ] {
        let names = given.iter().enumerate().map(|(at, page)| {
            sandbox.write(&format!("{at}.json"), page.to_string());
            format!("{at}.json")
        });
        let explain = format!("explain --fail-on any {}", names.collect_vec().join(" "));
        assert!(!sandbox.expect(3, &explain).says(words).stdout.contains("Nothing is wrong"));
        sandbox.write("lacking.json", lacking.to_string());
        let whole = sandbox.expect(0, &format!("{explain} lacking.json"));
        assert!(!(whole.stdout + &whole.stderr).contains(words));
    }
}
