//! Ledgers that a release wrote open whole.

use itertools::Itertools;

use crate::on_both;
use crate::support::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/ledgers/every-state");
const ERP: &str =
    r#"--target erp --yes --trust-unverified --exec 'echo "$HOOKSLEUTH_RESOURCE $HOOKSLEUTH_IDEMPOTENCY_KEY" >> sent'"#;

fn file(name: &str) -> String {
    std::fs::read_to_string(format!("{FOLDER}/{name}")).unwrap()
}

/// Runs statements that name tables as `hooksleuth.TABLE`.
fn execute(sandbox: &Sandbox, sql: &str) {
    match &sandbox.variables["HOOKSLEUTH_LEDGER"] {
        url if url.starts_with("postgres:") => drop(postgres::query(url, sql)),
        path => rusqlite::Connection::open(path).unwrap().execute_batch(&sql.replace("hooksleuth.", "")).unwrap(),
    }
}

fn restore(sandbox: &Sandbox) {
    let is_postgres = sandbox.variables["HOOKSLEUTH_LEDGER"].starts_with("postgres:");
    execute(sandbox, &file(if is_postgres { "format-1.postgres.sql" } else { "format-1.sqlite.sql" }));
    for name in ["first.jsonl", "late.jsonl", "last.jsonl", "keyed.jsonl", "rules.toml"] {
        sandbox.write(name, file(name));
    }
}

#[track_caller]
fn assert_operations_are_as_released(sandbox: &Sandbox) {
    let (listed, released) = (sandbox.rows("ledger list"), file("operations.jsonl"));
    assert_eq!(listed.len(), released.lines().count());
    for (now, then) in listed.iter().zip(released.lines()) {
        for (field, value) in serde_json::from_str::<Value>(then).unwrap().as_object().unwrap() {
            assert_eq!(&now[field], value, "{field} of {then}");
        }
    }
}

on_both! {
    fn a_ledger_of_format_2_gets_what_it_lacks(sandbox) {
        sandbox.capture("a.jsonl", &deliveries::orders(2));
        sandbox.capture("b.jsonl", &deliveries::orders(3));
        sandbox.expect(0, "replay a.jsonl");
        let is_postgres = sandbox.variables["HOOKSLEUTH_LEDGER"].starts_with("postgres:");
        let renumber = if is_postgres { "DELETE FROM hooksleuth.format WHERE version = 3" } else { "PRAGMA user_version = 2" };
        for undone in [
            "INSERT INTO hooksleuth.hashes SELECT * FROM hooksleuth.recent_hashes",
            "DROP TABLE hooksleuth.recent_hashes",
            "ALTER TABLE hooksleuth.registrations DROP COLUMN off_status",
            "ALTER TABLE hooksleuth.registrations DROP COLUMN off_by",
            "ALTER TABLE hooksleuth.registrations DROP COLUMN known_at",
            "ALTER TABLE hooksleuth.registrations DROP COLUMN list",
            "ALTER TABLE hooksleuth.origins DROP COLUMN forward",
            "ALTER TABLE hooksleuth.origins DROP COLUMN property",
            renumber,
        ] {
            execute(&sandbox, undone);
        }
        sandbox.expect(0, "replay b.jsonl").says("1 applied").says("2 already done");
        assert_eq!(sandbox.states(), ["accepted"; 3]);
    }

    fn every_state_survives_and_only_what_was_due_is_sent(sandbox) {
        restore(&sandbox);
        assert_operations_are_as_released(&sandbox);
        sandbox.expect(0, "ledger show order.updated:5:f81bb3a51712").says("exit 1").says("label is in the WMS").says("ops@shop");

        // This decides each of them afresh, from the facts that the upgrade made.
        let replay = format!("replay first.jsonl late.jsonl last.jsonl {ERP}");
        sandbox.expect(5, &replay);
        let resources = || sandbox.read("sent").lines().map(|line| line.split(' ').next().unwrap().to_owned()).sorted().collect_vec();
        assert_eq!(resources(), ["10", "2", "6"]);
        let unsent = |row: &Value| !["10", "2", "6"].contains(&row["resource"].as_str().unwrap());
        let released = file("operations.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).filter(unsent).collect_vec();
        let listed = sandbox.rows("ledger list").into_iter().filter(unsent).collect_vec();
        for field in ["key", "state", "reason", "attempts", "external_id"] {
            assert_eq!(column(&listed, field), column(&released, field));
        }

        sandbox.expect(5, &format!("{replay} --resend failed --resend uncertain"));
        assert_eq!(resources(), ["10", "2", "3", "4", "6", "9"]);
        let keys = file("idempotency-keys.txt");
        for line in sandbox.read("sent").lines().filter(|line| !line.starts_with("10 ")) {
            assert!(keys.lines().contains(&line), "{line}");
        }
    }

    fn a_target_that_had_rules_must_be_given_them_once_more(sandbox) {
        restore(&sandbox);
        sandbox.expect(1, "replay keyed.jsonl").says("Pass the same --config or --key again");
        for rules in ["--config rules.toml", ""] {
            let report = sandbox.json(0, &format!("replay keyed.jsonl {rules}"));
            assert_eq!([&report["sent"], &report["accounted"]["folded"]], [0, 1]);
        }
        assert_operations_are_as_released(&sandbox);
    }

    fn a_failed_upgrade_leaves_the_ledger_as_it_was(sandbox) {
        restore(&sandbox);
        execute(&sandbox, "UPDATE hooksleuth.history SET state = 'damaged' || state WHERE operation = 16");
        sandbox.expect(1, "ledger list");
        execute(&sandbox, "UPDATE hooksleuth.history SET state = substr(state, 8) WHERE operation = 16");
        assert_operations_are_as_released(&sandbox);
    }
}

/// The dump is of a ledger that the first release wrote. Its hashes, keys and blocks must keep
/// their meaning, or an upgrade would send everything again.
#[test]
fn a_ledger_of_format_1_opens_whole() {
    let sandbox = Sandbox::new();
    rusqlite::Connection::open(sandbox.path("ledger.db"))
        .unwrap()
        .execute_batch(include_str!("../ledgers/format-1.sql"))
        .unwrap();
    let files = fixture("shipped-twice");
    assert_eq!(
        sandbox.expect(0, "export --reveal").stdout,
        sandbox.expect(0, &format!("export --reveal {files}")).stdout
    );
    assert_eq!(
        column(&sandbox.rows("ledger list"), "key"),
        itertools::Itertools::unique(
            column(&sandbox.rows(&format!("fingerprint {files}")), "operation_key").into_iter()
        )
        .collect::<Vec<_>>()
    );
    let report = sandbox.json(0, &format!("replay {files}"));
    assert_eq!([&report["sent"], &report["accounted"]["already_done"]], [0, 6]);
    assert_eq!(sandbox.rows("fingerprint").len(), 11);
}

#[test]
fn a_batch_that_was_pruned_whole_is_not_sent_again() {
    let sandbox = Sandbox::new();
    execute(&sandbox, include_str!("../ledgers/pruned-batch/format-1.sql"));
    let sent = include_str!("../ledgers/pruned-batch/sent.jsonl");
    for evidence in [sent.replace("T10:", "T12:"), sent.to_owned()] {
        sandbox.write("a.jsonl", evidence);
        assert_eq!(sandbox.json(0, "replay a.jsonl")["sent"], 0);
        assert_eq!(sandbox.states(), ["accepted"]);
    }
}

#[test]
fn a_batch_that_went_whole_under_its_hash_is_not_sent_again() {
    let sandbox = Sandbox::new();
    execute(&sandbox, include_str!("../ledgers/hashed-batch/format-1.sql"));
    let sent = include_str!("../ledgers/hashed-batch/sent.jsonl");
    for evidence in [sent.replace("T10:", "T12:"), sent.to_owned()] {
        sandbox.write("a.jsonl", evidence);
        assert_eq!(sandbox.json(0, "replay a.jsonl --key '{body_sha256}'")["sent"], 0);
        assert!(sandbox.states().iter().all(|state| state == "accepted"));
    }
}
