//! A ledger whose deliveries were identified by earlier definitions of their providers.

use crate::support::*;

const SENT: &str = include_str!("../ledgers/redefined/sent.jsonl");
const ERP: &str = r#"--target erp --yes --trust-unverified --exec 'echo "$(cat)" >> got'"#;
/// The second change under each of two Shopify event ids.
const MISSED: [&str; 2] = [r#"{"fulfillment_order":{"id":"gid://shopify/FulfillmentOrder/2"}}"#, r#"{"name":"tax 4"}"#];

fn released(is_pruned: bool) -> Sandbox {
    let sandbox = Sandbox::new();
    let ledger = rusqlite::Connection::open(sandbox.path("ledger.db")).unwrap();
    ledger.execute_batch(include_str!("../ledgers/redefined/format-1.sql")).unwrap();
    if is_pruned {
        ledger.execute_batch("UPDATE deliveries SET block = NULL, slot = NULL").unwrap();
    }
    sandbox.write("sent.jsonl", SENT);
    sandbox
}

#[track_caller]
fn assert_only_the_missed_went(sandbox: &Sandbox) {
    let got = sandbox.read("got");
    assert_eq!(itertools::sorted(got.lines()).collect::<Vec<_>>(), MISSED);
}

#[test]
fn the_same_file_sends_only_what_was_missed() {
    for is_pruned in [false, true] {
        let sandbox = released(is_pruned);
        for _ in 0..2 {
            sandbox.expect(0, &format!("replay sent.jsonl {ERP}"));
            assert_only_the_missed_went(&sandbox);
        }
        // A batch that was pruned before the upgrade stays one operation.
        assert_eq!(sandbox.states(), vec!["succeeded"; if is_pruned { 14 } else { 15 }]);
        assert_eq!(itertools::Itertools::unique(column(&sandbox.rows("fingerprint"), "n").iter()).count(), 14);
    }
}

#[test]
fn each_request_alone_finds_its_old_record() {
    for is_pruned in [false, true] {
        let sandbox = released(is_pruned);
        for line in SENT.lines() {
            sandbox.write("one.jsonl", line);
            // The change that line 3 hid is reported as held, until line 4 brings its pruned body back.
            let code = if is_pruned && line.contains("tax 3") { 5 } else { 0 };
            sandbox.expect(code, &format!("replay one.jsonl {ERP}"));
        }
        assert_only_the_missed_went(&sandbox);
    }
}

#[test]
fn a_later_copy_is_not_sent_again() {
    for is_pruned in [false, true] {
        let sandbox = released(is_pruned);
        let resent = SENT.lines().filter(|line| ["g-1", "g-3", "WH-1", "evt_t1"].iter().any(|id| line.contains(id)));
        sandbox.write("later.jsonl", resent.collect::<Vec<_>>().join("\n").replace("T10:", "T12:"));
        sandbox.expect(0, &format!("replay later.jsonl {ERP}"));
        assert_eq!(sandbox.read("got"), "");
    }
}

#[test]
fn the_upgrade_files_stored_requests_under_their_resources() {
    let sandbox = released(false);
    assert_eq!(column(&sandbox.rows("ledger list --resource PP-D-1"), "state"), ["succeeded"]);
    sandbox.expect(0, &format!("replay --from-ledger {ERP}"));
    assert_only_the_missed_went(&sandbox);
}
