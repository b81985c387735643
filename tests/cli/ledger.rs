//! The ledger's own commands, and the ledger as a file.

use std::os::unix::fs::PermissionsExt;

use crate::on_both;
use crate::support::deliveries::{github, orders, payment, ping, sha256};
use crate::support::*;

/// Orders 1 to 3, each of which got a 500.
fn with_uncertain(sandbox: &Sandbox) -> Receiver {
    let receiver = Receiver::scripted(&vec![Reply::Status(500); 3]);
    sandbox.capture("a.jsonl", &orders(3));
    sandbox.expect(5, &format!("replay a.jsonl --key 'ship:{{resource}}' --to {}", receiver.url));
    receiver
}

on_both! {
    fn a_person_settles_each_way_and_the_trail_keeps_it(sandbox) {
        let receiver = with_uncertain(&sandbox);
        sandbox.expect(0, "ledger resolve ship:1 --as done --external-id SHIP-1 --note 'label is in the WMS'");
        sandbox.expect(0, "ledger resolve ship:2 --as absent --note 'no label'");
        sandbox.expect(0, "ledger resolve ship:3 --as abandoned --note 'cancelled'");
        sandbox.expect(1, "ledger resolve ship:4 --as done --note x").says("no such operation");
        sandbox.expect(0, &format!("replay a.jsonl --key 'ship:{{resource}}' --to {}", receiver.url));
        assert_eq!(receiver.orders()[3..], ["2 processing"]);
        assert_eq!(sandbox.states(), ["succeeded", "accepted", "ignored"]);
        let trail = sandbox.json(0, "ledger show ship:1");
        assert_eq!(column(trail["history"].as_array().unwrap(), "note"), ["null", "HTTP 500", "done: label is in the WMS"]);
        assert_eq!([&trail["external_id"], &trail["deliveries"][0]["place"]], ["SHIP-1", "a.jsonl, line 1"]);
        assert!(trail["history"][2]["by"].as_str().unwrap().contains('@'));
        sandbox.expect(0, "explain --resource 1").says("Its external id is SHIP-1");
    }

    fn reconcile_changes_only_what_is_answered(sandbox) {
        with_uncertain(&sandbox);
        sandbox.expect(0, "ledger reconcile --exec 'case $HOOKSLEUTH_KEY in ship:1) echo done SHIP-1;; ship:2) echo absent;; *) echo done; exit 1;; esac'");
        assert_eq!(sandbox.states(), ["succeeded", "received", "uncertain"]);
        assert_eq!(sandbox.rows("ledger list --resource 1")[0]["external_id"], "SHIP-1");
    }

    fn every_command_answers_from_the_ledger_as_from_the_files(sandbox) {
        let others = [payment("evt_1", 0.0, "pi_1", "7").answered(500), payment("evt_1", 0.0, "pi_1", "7").at(90.0).stripe_signed(SECRET), github("g", "1", 3.0), ping(1, 4.0)];
        sandbox.capture("more.jsonl", others.iter().chain([&github("h", "1", 9.0).altered("opened", "closed")]));
        let files = format!("{} more.jsonl", fixture("shipped-twice"));
        assert_eq!(sandbox.json(0, &format!("import {files}"))["added"], 16);
        assert_eq!(sandbox.json(0, &format!("import {files}"))["added"], 0);
        let options = format!("--secret env:SECRET --config {} --json", fixture("shop.toml"));
        for command in ["fingerprint", "fingerprint --resource 18452", "explain", "registrations", "verify", "keys", "compare 7 8", "export", "export --reveal"] {
            let [from_files, from_ledger] = [files.as_str(), ""].map(|paths| sandbox.run(&format!("{command} {paths} {options}")));
            // A suggested command names the paths, if there were any.
            let named = format!(" {}", files.replace('\'', ""));
            assert_eq!((from_files.code, from_files.stdout.replace(&named, "")), (from_ledger.code, from_ledger.stdout), "{command}");
        }
    }

    fn a_request_is_found_by_its_signature_however_long_ago_it_was_stored(sandbox) {
        // The second import passes the 1,024th delivery, at which the ledger moves what it has listed so far.
        let deliveries = orders(1040);
        for part in [&deliveries[..1000], &deliveries[1000..1030], &deliveries[1030..]] {
            sandbox.capture("part.jsonl", part);
            assert_eq!(sandbox.json(0, "import part.jsonl")["added"], part.len());
        }
        sandbox.write("wc.log", [5, 1010, 1035].map(|at| deliveries[at].logged(false)).concat());
        for _ in 0..2 {
            let imported = sandbox.json(0, "import wc.log");
            assert_eq!([&imported["added"], &imported["known"]], [0, 3]);
        }
    }

    fn imported_evidence_is_sent_only_when_asked_for(sandbox) {
        let receiver = Receiver::accepting();
        sandbox.capture("a.jsonl", &orders(2));
        sandbox.expect(0, "import a.jsonl");
        sandbox.expect(0, &format!("replay --to {}", receiver.url)).says("--from-ledger");
        assert_eq!(receiver.count(), 0);
        sandbox.expect(0, &format!("replay --from-ledger --secret env:SECRET --to {}", receiver.url));
        sandbox.expect(0, &format!("replay a.jsonl --to {}", receiver.url));
        assert_eq!(receiver.count(), 2);
    }

    fn pruning_erases_bodies_and_still_sends_nothing_twice(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(500)]);
        sandbox.capture("a.jsonl", &orders(3));
        let replay = format!("replay a.jsonl --concurrency 1 --to {}", receiver.url);
        sandbox.expect(5, &replay);
        assert_eq!(sandbox.json(0, "ledger prune --older-than 36500d"), json!({ "erased": 0, "kept": 0 }));
        assert_eq!(sandbox.json(0, "ledger prune --older-than 1d"), json!({ "erased": 2, "kept": 1 }));
        assert_eq!(sandbox.expect(0, "export --reveal").stdout.matches("zoe@example.com").count(), 1);
        sandbox.expect(0, &format!("{replay} --resend uncertain"));
        assert_eq!(receiver.orders(), ["1 processing", "2 processing", "3 processing", "1 processing"]);
    }

    fn a_copy_that_is_cut_off_leaves_one_ledger_at_most_that_sends(sandbox) {
        let receiver = with_uncertain(&sandbox);
        let replay = |ledger: &str| format!("replay a.jsonl {ledger} --to {}", receiver.url);
        sandbox.write("none.jsonl", orders(1)[0].native().to_string());
        sandbox.expect(0, "import none.jsonl --resource none --ledger copy.db");
        let copy = rusqlite::Connection::open(sandbox.path("copy.db")).unwrap();
        let cut_off = |event: &str| {
            let trigger = format!("CREATE TRIGGER cut BEFORE {event} BEGIN SELECT RAISE(ABORT, 'cut off'); END");
            copy.execute_batch(&trigger).unwrap();
            sandbox.expect(1, "ledger copy --to copy.db").says("copy.db: cut off");
            copy.execute_batch("DROP TRIGGER cut").unwrap();
            sandbox.expect(1, &replay("--ledger copy.db")).says("unfinished copy");
        };
        cut_off("INSERT ON conclusions");
        sandbox.expect(5, &replay(""));
        // Only the last step takes the mark off a copy that has its rows.
        cut_off("DELETE ON addresses WHEN old.target = -1 AND EXISTS (SELECT * FROM facts)");
        sandbox.expect(1, &replay("")).says("retired");
        sandbox.expect(0, "import none.jsonl --ledger another.db");
        sandbox.expect(1, "ledger copy --ledger another.db --to copy.db").says("unfinished copy of another");
        sandbox.expect(0, "ledger copy --to copy.db").says("3 operations");
        sandbox.expect(1, "ledger copy --to copy.db").says("finished before");
        sandbox.expect(5, &replay("--ledger copy.db"));
        assert_eq!(receiver.count(), 3);
    }

    fn a_copy_is_whole_both_ways_and_resends_nothing(sandbox) {
        let receiver = with_uncertain(&sandbox);
        let whole = |ledger: &str| ["ledger list", "ledger show ship:2", "export --reveal"].map(|command| sandbox.expect(0, &format!("{command} {ledger} --json")).stdout);
        sandbox.expect(0, "ledger copy --to copy.db");
        assert_eq!(whole(""), whole("--ledger copy.db"));
        sandbox.expect(5, &format!("replay a.jsonl --ledger copy.db --to {}", receiver.url));
        assert_eq!(receiver.count(), 3);
        sandbox.expect(1, "ledger copy --ledger copy.db --to \"$HOOKSLEUTH_LEDGER\"").says("is retired");
        sandbox.expect(1, "ledger copy --ledger copy.db --to ./copy.db").says("already in use");
    }

    fn one_resource_is_numbered_as_among_all_also_after_a_time_is_learnt(sandbox) {
        // Hours apart, some at one instant, and more than go into one statement.
        let spread: Vec<_> = (0..150u32).map(|n| woo(1, f64::from(n / 3 * 2000), order(u64::from(n % 7), "a", f64::from(n)))).collect();
        sandbox.write("untimed.http", spread[30].raw());
        sandbox.capture("late.jsonl", &spread[75..]);
        sandbox.capture("early.jsonl", &spread[..75]);
        for file in ["late.jsonl", "untimed.http", "early.jsonl"] {
            sandbox.expect(0, &format!("import {file}"));
            let mut all = sandbox.rows("fingerprint");
            all.retain(|row| row["resource"] == "2");
            assert_eq!(sandbox.rows("fingerprint --resource 2"), all, "after {file}");
        }
        assert_eq!(sandbox.rows("fingerprint").len(), 150);
    }

    fn first_starts_at_once_are_safe(sandbox) {
        sandbox.capture("a.jsonl", &orders(5));
        let runs: Vec<_> = (0..6).map(|_| sandbox.spawn("import a.jsonl --json")).collect();
        let added = runs.into_iter().map(Running::wait).inspect(|ran| assert_eq!(ran.code, 0, "{}", ran.stderr));
        assert_eq!(added.map(|ran| ran.rows()[0]["added"].as_u64().unwrap()).sum::<u64>(), 5);
    }
}

#[test]
fn an_import_that_is_killed_can_be_run_again() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &orders(3000));
    for milliseconds in [20, 150, 300, 450] {
        let _killed_on_leaving = sandbox.spawn("import a.jsonl");
        std::thread::sleep(std::time::Duration::from_millis(milliseconds));
    }
    sandbox.expect(0, "import a.jsonl");
    assert_eq!(sandbox.rows("fingerprint"), sandbox.rows("fingerprint a.jsonl"));
}

#[test]
fn a_large_import_is_whole_or_absent_and_needs_no_ledger_to_itself() {
    let (sandbox, deliveries) = (Sandbox::new(), orders(12_000));
    let stored = |ledger: &rusqlite::Connection| {
        let count = |row: &rusqlite::Row| <(u32, String)>::try_from(row);
        ledger.query_row("SELECT (SELECT count(*) FROM fingerprints), * FROM pragma_journal_mode", [], count).unwrap()
    };
    sandbox.capture("first.jsonl", &deliveries[..3]);
    sandbox.capture("half.jsonl", &deliveries[..6000]);
    sandbox.capture("all.jsonl", &deliveries);
    sandbox.expect(0, "replay first.jsonl");

    let mut killed = sandbox.spawn("import half.jsonl");
    let writing = || sandbox.path("ledger.db-journal").metadata().is_ok_and(|file| file.len() > 9000);
    wait_until("it writes", || writing() || killed.child().try_wait().unwrap().is_some());
    drop(killed);
    assert_eq!(sandbox.states(), ["accepted"; 3]);
    let other = rusqlite::Connection::open(sandbox.path("ledger.db")).unwrap();
    assert!(matches!(stored(&other), (3 | 6000, journal) if journal == "wal"));

    sandbox.expect(0, "import all.jsonl --lock-timeout 1h");
    assert_eq!(stored(&other), (12_000, "wal".to_owned()));
}

#[test]
fn a_table_of_effects_says_absent_only_within_its_period() {
    let sandbox = Sandbox::new();
    with_uncertain(&sandbox);
    sandbox.write("old.csv", "order_id,shipment_id,created_at\n1,SHIP-1,2020-01-01T00:00:00Z\n");
    sandbox.expect(0, "ledger reconcile --effects old.csv");
    assert_eq!(sandbox.states(), ["succeeded", "uncertain", "uncertain"]);
    sandbox.write("all.csv", "key,id,created_at\nship:9,A,2020-01-01T00:00:00Z\nship:2,B,2020-01-02T00:00:00Z\n");
    sandbox.expect(0, "ledger reconcile --effects all.csv").says("does not cover");
    assert_eq!(sandbox.states(), ["succeeded", "succeeded", "uncertain"]);
}

#[test]
fn a_key_that_two_targets_share_needs_the_target() {
    let sandbox = Sandbox::new();
    let receiver = with_uncertain(&sandbox);
    sandbox.expect(0, "replay a.jsonl --key 'ship:{resource}'");
    sandbox.expect(2, "ledger resolve ship:1 --as done --note x").says("--target");
    sandbox.expect(0, &format!("ledger resolve ship:1 --as done --note x --target {}", receiver.url));
    assert_eq!(column(&sandbox.rows("ledger list --resource 1"), "state"), ["succeeded", "accepted"]);
}

#[test]
fn the_default_ledger_is_private_and_never_in_the_current_folder() {
    let mut sandbox = Sandbox::new();
    sandbox.variables.remove("HOOKSLEUTH_LEDGER");
    sandbox.capture("work/a.jsonl", &orders(1));
    sandbox.expect(0, "explain work");
    let ledger = sandbox
        .path(if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" })
        .join("hooksleuth/ledger.db");
    assert!(!ledger.exists());
    assert!(sandbox.shell("cd work && hooksleuth replay a.jsonl").output().unwrap().status.success());
    assert_eq!(ledger.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(std::fs::read_dir(sandbox.path("work")).unwrap().count(), 1);
}

#[test]
fn what_is_not_our_ledger_is_refused_untouched() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &orders(1));
    sandbox.expect(0, "import a.jsonl --ledger newer.db");
    for (name, sql) in [("newer.db", "PRAGMA user_version = 99"), ("other.db", "CREATE TABLE customers (name)")] {
        rusqlite::Connection::open(sandbox.path(name)).unwrap().execute_batch(sql).unwrap();
    }
    for (name, message) in [
        ("newer.db", "a newer release"),
        ("other.db", "not a hooksleuth ledger"),
        ("a.jsonl", "not a hooksleuth ledger"),
    ] {
        let before = std::fs::read(sandbox.path(name)).unwrap();
        sandbox.expect(1, &format!("replay a.jsonl --ledger {name}")).says(name).says(message);
        assert!(before == std::fs::read(sandbox.path(name)).unwrap(), "{name}");
    }
}

#[test]
fn plain_sql_reads_the_fingerprints() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &orders(2));
    sandbox.expect(0, "import a.jsonl --secret env:SECRET");
    let sql = "SELECT concat_ws(' ', n, received_at, registration, resource, signature, body_sha256) FROM fingerprints WHERE resource = '2'";
    let row: String =
        rusqlite::Connection::open(sandbox.path("ledger.db")).unwrap().query_row(sql, [], |row| row.get(0)).unwrap();
    assert_eq!(row, format!("2 2026-03-14T10:00:02.000Z 1 2 valid {}", sha256(&orders(2)[1].body)));
}

#[test]
fn a_database_address_in_another_form_starts_no_file() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &deliveries::orders(1));
    for address in ["postgresql+psycopg://ann:hunter2@127.0.0.1/a", "dbname=a password=hunter2"] {
        let ran = sandbox.expect(1, &format!("replay a.jsonl --ledger '{address}'"));
        assert!(!ran.says("postgres://USER").stderr.contains("hunter2") && !sandbox.path(address).exists());
    }
}

#[test]
fn a_command_that_echoes_the_order_gives_no_external_id() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &deliveries::orders(1));
    sandbox.expect(0, "replay a.jsonl --target a --exec cat --yes --trust-unverified");
    assert_eq!(sandbox.rows("ledger list")[0]["external_id"], Value::Null);
}
