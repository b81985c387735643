//! Tables of effects: which operation a row settles, and when a missing row means absent.

use crate::on_both;
use crate::support::deliveries::{EPOCH, orders, payment, time};
use crate::support::*;

fn table(column: &str, rows: &[(&str, f64)]) -> String {
    let rows = rows.iter().zip(1..).map(|((name, at), id)| format!("{name},S{id},{}\n", time(*at)));
    format!("{column},external_id,time\n{}", rows.collect::<String>())
}

fn parcel(number: u32, at: f64) -> Delivery {
    let mut body = order(1, "processing", at);
    body["parcel"] = json!(number);
    woo(1, at, body)
}

#[test]
fn operations_found_among_the_effects_are_not_sent() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a.jsonl", &orders(3));
    sandbox.write("done.csv", "order_id,shipment_id,status\n1,SHIP-1,DONE\n2,,FAILED\n");
    sandbox.expect(
        0,
        &format!("replay a.jsonl --key 'ship:{{resource}}' --effects done.csv --concurrency 1 --to {}", receiver.url),
    );
    assert_eq!(receiver.orders(), ["2 processing", "3 processing"]);
    assert_eq!(column(&sandbox.rows("ledger list --state succeeded"), "external_id"), ["SHIP-1"]);
}

#[test]
fn one_effect_for_two_changes_is_credited_to_neither() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a.jsonl", &[woo(1, 0.0, order(1, "pending", 0.0)), woo(1, 9.0, order(1, "processing", 9.0))]);
    sandbox.write("done.csv", "order_id,shipment_id\n1,SHIP-1\n");
    sandbox.expect(5, &format!("replay a.jsonl --effects done.csv --to {}", receiver.url));
    assert_eq!(
        (receiver.count(), column(&sandbox.rows("ledger list"), "reason")),
        (0, vec!["effect-unclear".to_owned(); 2])
    );
}

#[test]
fn a_row_from_before_a_change_settles_only_a_key_for_the_whole_resource() {
    for (key, code, state) in [("ship:{resource}", 0, "succeeded"), ("ship:{resource}:{body.parcel}", 5, "held")] {
        let sandbox = Sandbox::new();
        sandbox.capture("a", [&parcel(2, 5000.0)]);
        sandbox.write("done.csv", table("order_id", &[("1", 5.0)]));
        sandbox.expect(code, &format!("replay a --key '{key}' --effects done.csv"));
        assert_eq!(sandbox.states(), [state]);
    }
}

#[test]
fn a_finer_key_leaves_a_row_to_one_operation() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", &[parcel(1, 0.0), parcel(2, 5000.0)]);
    sandbox.write("done.csv", table("order_id", &[("1", 5005.0)]));
    sandbox.expect(0, "replay a --key 'ship:{resource}' --effects done.csv");
    sandbox.expect(5, "replay a --key 'ship:{resource}:{body.parcel}' --effects done.csv");
    assert_eq!(column(&sandbox.rows("ledger list"), "external_id"), ["null", "S1"]);
}

#[test]
fn a_newer_snapshot_that_is_done_holds_an_older_one_that_a_filter_selects() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", &[parcel(1, 0.0), parcel(2, 5000.0)]);
    sandbox.write("done.csv", table("order_id", &[("1", 5005.0)]));
    sandbox
        .expect(
            5,
            &format!("replay a --key 'ship:{{resource}}:{{body.parcel}}' --effects done.csv --until {}", time(10.0)),
        )
        .says("older-snapshot");
}

#[test]
fn a_row_with_another_operations_key_settles_nothing() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", &orders(1));
    sandbox.write("done.csv", "key,order_id,external_id\ninvoice:1,1,I1\nship:2,2,S2\n");
    assert_eq!(sandbox.json(0, "replay a --key 'ship:{resource}' --effects done.csv")["sent"], 1);
}

#[test]
fn the_row_of_the_ledgers_own_attempt_settles_no_later_change() {
    let sandbox = Sandbox::new();
    let now = (jiff::Timestamp::now().as_second() - EPOCH) as f64;
    sandbox.capture("a", [&parcel(1, now - 3600.0)]);
    sandbox.capture("b", [&parcel(2, now - 600.0)]);
    sandbox.write("done.csv", table("order_id", &[("1", now + 30.0)]));
    sandbox.expect(0, "replay a");
    sandbox.expect(5, "replay b --effects done.csv");
    assert_ne!(sandbox.states()[1], "succeeded");
}

#[test]
fn an_operation_is_absent_only_if_no_row_may_be_its_own() {
    let receiver = Receiver::accepting();
    let paid = |id: u32, at, intent, order, status| {
        payment(&format!("evt_{id}"), at, intent, order).to(&receiver.url).answered(status)
    };
    let deliveries = [
        paid(1, 0.0, "pi_1", "1", 200),
        paid(2, 100.0, "pi_2", "2", 429),
        paid(3, 101.0, "pi_3", "2", 500),
        paid(4, 900.0, "pi_3", "3", 200),
    ];
    let row = |intent: &str, at: f64, status: &str| format!("{intent},R{at},{},{status}\n", time(at));
    for (rows, expected) in [
        (row("pi_2", 102.0, "failed"), "received"),
        (row("pi_2", 102.0, "pending"), "uncertain"),
        // The row names the resource of a change that the key folds.
        (row("pi_3", 102.0, "done"), "succeeded"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.capture("a", &deliveries[..3]);
        sandbox
            .expect(5, &format!("replay a --key 'pay:{{body.data.object.metadata.order_id}}' --to {}", receiver.url));
        sandbox.write(
            "done.csv",
            format!(
                "resource,external_id,time,status\n{}{rows}{}",
                row("pi_1", 1.0, "done"),
                row("pi_9", 999.0, "done")
            ),
        );
        sandbox.expect(0, "ledger reconcile --effects done.csv");
        assert_eq!(sandbox.states()[1], expected);
    }
    let sandbox = Sandbox::new();
    sandbox.capture("a", &deliveries[2..]);
    sandbox.expect(5, &format!("replay a --to {}", receiver.url));
    sandbox.write("done.csv", table("resource", &[("pi_0", 0.0), ("pi_3", 901.0), ("pi_3", 920.0)]));
    sandbox.expect(0, "ledger reconcile --effects done.csv").says("1 still uncertain");
}

on_both! {
    fn a_row_may_have_the_key_from_before_a_renaming_or_after(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(429), Reply::Status(500)]);
        let replay = |options: &str| format!("replay a {options} --concurrency 1 --max-attempts 1 --to {}", receiver.url);
        sandbox.capture("a", &orders(2));
        sandbox.write("old.csv", table("key", &[("ship:1", 0.0)]));
        sandbox.write("new.csv", table("key", &[("shipment:2", 0.0)]));
        sandbox.expect(5, &replay("--key 'ship:{resource}'"));
        sandbox.expect(5, &replay("--key 'shipment:{resource}' --effects old.csv"));
        sandbox.expect(0, "ledger reconcile --effects new.csv");
        assert_eq!((sandbox.states(), receiver.count()), (vec!["succeeded".to_owned(); 2], 2));
    }

    fn absent_takes_a_table_that_covers_every_unknown_attempt(sandbox) {
        let receiver = Receiver::accepting();
        let paid = |event: &str, at, intent, status| payment(event, at, intent, "1").to(&receiver.url).answered(status);
        let deliveries = [paid("evt_1", 0.0, "pi_1", 429), paid("evt_2", 9000.0, "pi_1", 500), paid("evt_3", 50.0, "pi_2", 429), paid("evt_4", 60.0, "pi_2", 500)];
        sandbox.capture("a", &deliveries);
        sandbox.expect(5, &format!("replay a --key 'pay:{{resource}}' --to {}", receiver.url));
        for (name, end, expected) in [("evt_4", 100.0, "uncertain"), ("other", 9100.0, "uncertain"), ("pay:pi_2", 9100.0, "received")] {
            sandbox.write("done.csv", table("key", &[("evt_0", -100.0), (name, end)]));
            sandbox.expect(0, "ledger reconcile --effects done.csv");
            assert_eq!(sandbox.states(), [expected, "succeeded"]);
        }
    }
}
