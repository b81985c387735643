//! A replay of log entries that have no body: when a pulled state stands for one, and what is advised if none does.

use crate::naming::{log, mysql, row, sent, state};
use crate::support::*;

/// Orders 1 and 2 were refused at 100 and 200 seconds, and have changed since.
fn outage(receiver: &Receiver, pulled: &[u64]) -> Sandbox {
    let sandbox = Sandbox::new();
    let entries = [sent(2, 100.0, 1), sent(2, 200.0, 2)].map(|entry| entry.to(&receiver.url).answered(404));
    sandbox.write("wc.log", log(&entries));
    sandbox.write("actions.tsv", mysql(&[row(2, 100.0, 1), row(2, 200.0, 2)]));
    let states = pulled.iter().map(|id| state(&sent(2, 5000.0, *id).to(&receiver.url)));
    sandbox.write("states.jsonl", states.collect::<String>());
    sandbox
}

fn replay(paths: &str, receiver: &Receiver) -> String {
    format!("replay {paths} --secret env:SECRET --to {}", receiver.url)
}

#[test]
fn an_entry_is_not_held_for_a_body_that_a_state_has_replaced() {
    let receiver = Receiver::accepting();
    let sandbox = outage(&receiver, &[1, 2]);
    let run = replay("wc.log actions.tsv states.jsonl --trust-unverified --concurrency 1", &receiver);
    sandbox.expect(0, &run).says("2 sent 2 folded");
    assert_eq!(receiver.orders(), ["1 processing", "2 processing"]);
    assert_eq!(sandbox.states(), ["accepted"; 2]);
}

#[test]
fn an_older_state_or_another_topic_stands_for_nothing() {
    for other in [sent(2, 150.0, 2), sent(2, 5000.0, 2).topic("order.created")] {
        let receiver = Receiver::accepting();
        let sandbox = outage(&receiver, &[1]);
        sandbox.write("other.jsonl", state(&other.to(&receiver.url)));
        let run = replay("wc.log actions.tsv states.jsonl other.jsonl --trust-unverified --dry-run", &receiver);
        let groups = sandbox.json(5, &run)["groups"].clone();
        let held = groups.as_array().unwrap().iter().find(|group| group["reason"] == "no-body").unwrap();
        assert_eq!(held["keys"].as_array().unwrap().len(), 1, "{held}");
        assert!(held["keys"][0].as_str().unwrap().starts_with("order.updated:2:"), "{held}");
    }
}

#[test]
fn a_pull_is_advised_only_where_there_is_one_to_make() {
    let receiver = Receiver::accepting();
    let sandbox = outage(&receiver, &[]);
    sandbox.expect(4, &replay("wc.log", &receiver)).says("get them from the provider with `hooksleuth pull`");
    let record = json!({ "received_at": deliveries::time(1.0), "url": receiver.url, "response_status": 404,
        "headers": { "X-Gitlab-Event": "Push Hook", "User-Agent": "GitLab/17.0" }, "body_state": "absent" });
    sandbox.write("gitlab.jsonl", format!("{record}\n"));
    let ran = sandbox.expect(4, &format!("{} --ledger other.db", replay("gitlab.jsonl", &receiver)));
    assert!(!ran.says("have the provider resend them").stdout.contains("pull"));
}
