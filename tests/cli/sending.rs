//! What a target is sent under default settings, and what a run says that it left behind.

use itertools::Itertools;
use rustix::process::Signal;

use crate::on_both;
use crate::support::deliveries::{EPOCH, orders, payment, time};
use crate::support::*;

const CRM: &str = "https://crm.example.com/in";
const SHIP_ONCE: &str = "[[operation]]\nwhen = { 'body.status' = 'processing' }\nkey = 'ship:{resource}'";

fn ids(receiver: &Receiver) -> Vec<String> {
    column(&receiver.got().iter().map(|request| request.json()).collect_vec(), "id").into_iter().sorted().collect()
}

fn replay(options: &str, receiver: &Receiver) -> String {
    format!("replay {options} --secret env:SECRET --to {}", receiver.url)
}

/// A processing order that its receiver turned away.
fn lost(id: u64, topic: &str, url: &str) -> Delivery {
    woo(1, id as f64, order(id, "processing", id as f64)).topic(topic).to(url).answered(404)
}

fn now() -> f64 {
    (jiff::Timestamp::now().as_second() - EPOCH) as f64
}

fn shipments(rows: &[(&str, f64)]) -> String {
    let rows = rows.iter().zip(1..).map(|((order, at), id)| format!("{order},S{id},{}\n", time(*at)));
    format!("order_id,shipment_id,created_at\n{}", rows.collect::<String>())
}

#[test]
fn a_target_gets_only_its_own_providers_and_topics_unless_others_are_selected() {
    for (options, expected) in [
        ("", &["1", "2"][..]),
        ("--topic 'customer.*'", &["3"]),
        ("--receiver https://crm.example.com/in", &["2", "3"]),
    ] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        let paid = payment("evt_1", 9.0, "pi_1", "1").to("https://pay.example.com/in");
        let own = lost(1, "order.updated", &receiver.url);
        sandbox.capture("a", &[own, lost(2, "order.updated", CRM), lost(3, "customer.updated", CRM), paid]);
        let report = sandbox.json(0, &replay(&format!("a {options}"), &receiver));
        assert_eq!(ids(&receiver), expected);
        assert_eq!(report["accounted"]["not_selected"], 4 - expected.len());
    }
}

on_both! {
    fn what_a_target_takes_is_remembered_from_evidence_and_from_lists(sandbox) {
        let (seen, listed) = (Receiver::accepting(), Receiver::accepting());
        let webhook = json!({ "id": 5, "name": "CRM", "status": "disabled", "topic": "customer.updated", "resource": "customer", "event": "updated", "hooks": [], "delivery_url": listed.url });
        sandbox.write("webhooks.json", json!([webhook]).to_string());
        sandbox.capture("old", [&lost(1, "order.updated", &seen.url)]);
        sandbox.capture("new", &[lost(2, "order.updated", CRM), lost(3, "customer.updated", CRM)]);
        sandbox.expect(0, "import old webhooks.json");
        sandbox.expect(0, &replay("new", &seen)).says("does not take woocommerce customer.updated");
        sandbox.expect(0, &replay("--from-ledger", &listed));
        assert_eq!([ids(&seen), ids(&listed)], [["2"], ["3"]]);
    }
}

#[test]
fn a_listed_event_that_nothing_places_is_left_out_and_fails_the_run() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("log", [&payment("evt_1", 0.0, "pi_1", "1").to(&receiver.url)]);
    let customer = stripe("evt_3", "customer.created", 9.0, json!({ "id": "cus_1", "object": "customer" }));
    sandbox.write("events.json", format!("[{},{}]", payment("evt_2", 5.0, "pi_2", "2").body, customer.body));
    sandbox.expect(4, &replay("log events.json --trust-unverified", &receiver)).says("nothing shows");
    assert_eq!(ids(&receiver), ["evt_2"]);
}

#[test]
fn a_new_target_is_not_sent_what_went_to_several_receivers() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let paid = |event| payment(event, 9.0, event, "1").to("https://pay.example.com/in");
    sandbox.capture("a", &[lost(1, "order.updated", CRM), paid("evt_1")]);
    let stopped = sandbox.expect(2, &replay("a", &receiver));
    let commands = stopped.stderr.lines().filter(|line| line.trim().starts_with("hooksleuth replay")).collect_vec();
    assert_eq!((commands.len(), receiver.count()), (2, 0));
    assert!(sandbox.shell(commands[1]).output().unwrap().status.success());
    assert_eq!(ids(&receiver), ["evt_1"]);
    // From then on, the ledger shows which provider it takes.
    sandbox.capture("b", &[lost(2, "order.updated", CRM), paid("evt_2")]);
    sandbox.expect(0, &replay("b", &receiver));
    assert_eq!(ids(&receiver), ["evt_1", "evt_2"]);
}

#[test]
fn a_command_runs_unchecked_only_on_request_and_never_for_a_known_forgery() {
    let sandbox = Sandbox::new();
    let [good, forged] = orders(2).try_into().unwrap();
    sandbox.capture("a", &[good, forged.altered("processing", "refunded")]);
    let exec = "--target wms --yes --exec 'echo $HOOKSLEUTH_RESOURCE >> ran'";
    sandbox.expect(2, &format!("replay a {exec}")).says("--trust-unverified");
    sandbox.run("import a --secret env:SECRET");
    sandbox.expect(2, &format!("replay --from-ledger {exec}"));
    assert_eq!(sandbox.read("ran"), "");
    sandbox.expect(4, &format!("replay --from-ledger --trust-unverified {exec}"));
    assert_eq!(sandbox.read("ran"), "1\n");
}

on_both! {
    fn each_spelling_of_loopback_is_the_same_target(sandbox) {
        let receiver = Receiver::accepting();
        let localhost = receiver.url.replace("127.0.0.1", "localhost");
        sandbox.capture("a", &orders(1));
        sandbox.expect(0, &replay("a", &receiver));
        sandbox.expect(0, &format!("replay a --to {localhost}"));
        assert_eq!((receiver.count(), sandbox.rows(&format!("ledger list --target {localhost}")).len()), (1, 1));
    }
}

#[test]
fn a_ledger_with_a_target_for_each_spelling_sends_only_what_neither_took() {
    let sandbox = Sandbox::new();
    let receiver = Receiver::scripted(&[Reply::Status(200), Reply::Status(200), Reply::Status(429)]);
    let all = orders(3);
    sandbox.capture("first", &all[..1]);
    sandbox.capture("second", &all[1..]);
    sandbox.expect(0, &replay("first", &receiver));
    sandbox.expect(4, &replay("second --target other --concurrency 1 --max-attempts 1", &receiver));
    let name = receiver.url.replace("http://127.0.0.1", "localhost");
    let ledger = rusqlite::Connection::open(sandbox.path("ledger.db")).unwrap();
    ledger.execute("UPDATE targets SET name = ?1 WHERE name = 'other'", [&name]).unwrap();

    sandbox.expect(0, &replay("", &receiver));
    assert_eq!(ids(&receiver), ["1", "2", "3", "3"]);
    for url in [receiver.url.clone(), format!("http://{name}")] {
        sandbox.expect(0, &format!("replay first second --to {url}"));
    }
    let got = receiver.got();
    assert_eq!((got.len(), got[2].header("idempotency-key")), (4, got[3].header("idempotency-key")));
}

#[test]
fn a_refused_delivery_fails_the_run_unless_an_admitted_copy_carries_its_change() {
    let [first, second] = orders(2).try_into().unwrap();
    let missigned = |d: &Delivery| d.clone().at(50.0).header("X-WC-Webhook-Signature", &deliveries::base64([7; 32]));
    for (refused, code) in [(missigned(&second), 4), (missigned(&first), 0)] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        sandbox.capture("a", [&first, &refused]);
        sandbox.expect(code, &replay("a --dry-run", &receiver));
        sandbox.expect(code, &replay("a", &receiver));
        assert_eq!(ids(&receiver), ["1"]);
    }
}

#[test]
fn an_expired_signature_that_cannot_be_renewed_is_held_and_the_plan_says_so() {
    for way_out in ["--secret env:SECRET", "--resend held --reason cannot-sign"] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        sandbox.capture("a", &[payment("evt_1", 0.0, "pi_1", "1"), payment("evt_2", now(), "pi_2", "2")]);
        let replay = format!("replay a --to {}", receiver.url);
        assert_eq!(sandbox.json(5, &format!("{replay} --dry-run"))["would_send"], 1);
        sandbox.expect(5, &replay).says("too old");
        assert_eq!(ids(&receiver), ["evt_2"]);
        sandbox.expect(0, &format!("{replay} {way_out}"));
        assert_eq!(ids(&receiver), ["evt_1", "evt_2"]);
    }
}

#[test]
fn a_table_that_joins_nothing_needs_vouching_for_and_ids_of_the_same_form() {
    for (table, as_of, code) in [
        (shipments(&[("A/7", 5.0)]), "", 1),
        (shipments(&[("A/7", 5.0)]), "--effects-as-of now", 1),
        (shipments(&[("7", 5.0)]), "", 1),
        (shipments(&[("7", 5.0)]), "--effects-as-of now", 0),
        (shipments(&[]), "", 1),
        (shipments(&[]), "--effects-as-of now", 0),
        // An export that failed has not even a header.
        (String::new(), "--effects-as-of now", 1),
    ] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        sandbox.capture("a", &orders(2));
        sandbox.write("done.csv", &table);
        sandbox.expect(code, &replay(&format!("a --effects done.csv {as_of} --dry-run"), &receiver));
        sandbox.expect(code, &replay(&format!("a --effects done.csv {as_of}"), &receiver));
        assert_eq!(receiver.count(), if code == 0 { 2 } else { 0 }, "{table} {as_of}");
    }
}

#[test]
fn a_shipment_settles_no_cancellation() {
    for (rules, code, sent) in [("", 5, &[][..]), (SHIP_ONCE, 0, &["1 cancelled"])] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        sandbox
            .capture("a", &[woo(1, 9000.0, order(1, "cancelled", 9000.0)), woo(1, 1.0, order(2, "processing", 1.0))]);
        sandbox.write("rules.toml", rules);
        sandbox.write("done.csv", shipments(&[("2", 2.0), ("1", 9001.0)]));
        sandbox.expect(code, &replay("a --effects done.csv --config rules.toml", &receiver));
        assert_eq!(receiver.orders(), sent);
    }
}

#[test]
fn a_rule_given_later_lets_the_table_settle_what_it_matches_and_nothing_else() {
    for (status, code, sent) in [("processing", 0, 1), ("cancelled", 5, 0)] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        let unknown = woo(1, 5.0, order(1, status, 5.0)).answered(504);
        sandbox.capture("a", &[unknown, woo(1, 9.0, order(2, "processing", 9.0))].map(|d| d.to(&receiver.url)));
        sandbox.write("rules.toml", SHIP_ONCE);
        sandbox.write("done.csv", shipments(&[("9", 2.0)]));
        sandbox.expect(5, &replay("a", &receiver));
        sandbox.expect(code, &replay("a --config rules.toml --effects done.csv --effects-as-of now", &receiver));
        assert_eq!(receiver.count(), sent, "{status}");
    }
}

#[test]
fn no_row_means_not_done_only_a_margin_after_the_attempt_ended() {
    let as_of = |at| format!("--effects-as-of {}", time(at));
    for (last_row, as_of, sent) in
        [(150.0, String::new(), 0), (300.0, String::new(), 1), (50.0, as_of(180.0), 0), (50.0, as_of(300.0), 1)]
    {
        for reconciles in [false, true] {
            let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
            let slow = woo(1, 100.0, order(2, "processing", 100.0)).answered(504).taking(30_000);
            sandbox.capture("a", &[orders(1).remove(0), slow].map(|d| d.to(&receiver.url)));
            sandbox.write("done.csv", shipments(&[("1", 2.0), ("9", last_row)]));
            let (keyed, effects) =
                (replay("a --key 'ship:{resource}'", &receiver), format!("--effects done.csv {as_of}"));
            if reconciles {
                sandbox.expect(5, &keyed);
                sandbox.expect(0, &format!("ledger reconcile {effects}"));
            }
            sandbox
                .expect(if sent == 1 { 0 } else { 5 }, &if reconciles { keyed } else { format!("{keyed} {effects}") });
            assert_eq!(receiver.count(), sent, "{last_row} {as_of}");
        }
    }
}

#[test]
fn an_attempt_that_has_just_ended_is_not_absent_from_a_table_exported_now() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[Reply::Status(504)]));
    sandbox.capture("a", &orders(1));
    sandbox.write("done.csv", shipments(&[("9", 2.0)]));
    let again = replay("a --key 'ship:{resource}' --effects done.csv --effects-as-of now", &receiver);
    let report = sandbox.expect(5, &again);
    assert!(report.stdout.contains("--effects-as-of 2") && !report.stdout.contains("as-of now"), "{}", report.stdout);
    sandbox.expect(5, &again);
    assert_eq!(receiver.count(), 1);
}

#[test]
fn now_is_no_later_than_the_table_was_written() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a", [&woo(1, 500.0, order(1, "processing", 500.0)).to(&receiver.url).answered(504)]);
    sandbox.write("done.csv", shipments(&[("9", 2.0)]));
    let written = std::time::UNIX_EPOCH + std::time::Duration::from_secs(EPOCH as u64 + 100);
    std::fs::File::open(sandbox.path("done.csv")).unwrap().set_modified(written).unwrap();
    sandbox.expect(5, &replay("a --key 'ship:{resource}' --effects done.csv --effects-as-of now", &receiver));
    assert_eq!(receiver.count(), 0);
}

#[test]
fn rows_from_the_future_are_refused_with_a_word_on_zones() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a", &orders(2));
    sandbox.expect(0, "import a");
    sandbox.write("done.csv", shipments(&[("1", now() + 3000.0)]).replace('Z', ""));
    for command in [&replay("a", &receiver), "explain a", "ledger reconcile"] {
        sandbox.expect(1, &format!("{command} --effects done.csv")).says("in the future").says("--tz");
    }
    sandbox.expect(2, "explain a --effects done.csv --effects-as-of 2999-01-01");
    assert_eq!(receiver.count(), 0);
    sandbox.expect(0, &replay("a --key 'ship:{resource}' --effects done.csv --tz +01:00", &receiver));
    assert_eq!(ids(&receiver), ["2"]);
}

#[test]
fn explain_finds_an_effect_missing_up_to_the_time_of_the_export() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", &orders(2));
    sandbox.write("done.csv", shipments(&[("1", 1.5)]));
    let options = "a --key 'ship:{resource}' --effects done.csv";
    assert_eq!(sandbox.findings(options), [""; 0]);
    assert_eq!(sandbox.findings(&format!("{options} --effects-as-of now")), ["missing-effect"]);
}

#[test]
fn a_command_and_its_children_end_with_their_run() {
    let work = "(sleep 20; touch shipped) & sleep 0.3; touch began";
    for (rest, signal) in
        [("wait'", Some(Signal::KILL)), ("wait'", Some(Signal::HUP)), ("wait' --timeout 2s", None), ("exit 1'", None)]
    {
        let sandbox = Sandbox::new();
        sandbox.capture("a", &orders(1));
        let mut run = sandbox.spawn(&format!("replay a --secret env:SECRET --target wms --yes --exec '{work}; {rest}"));
        wait_until("the command runs", || sandbox.path("began").exists());
        signal.into_iter().for_each(|signal| run.signal(signal));
        // They all hold the run's standard error, so this also waits for them.
        run.wait();
        assert_eq!(
            (sandbox.states(), sandbox.path("shipped").exists()),
            (vec!["uncertain".to_owned()], false),
            "{rest}"
        );
    }
}

#[cfg(target_os = "linux")]
on_both! {
    fn a_process_that_left_the_commands_group_keeps_its_operation_from_being_absent(sandbox) {
        sandbox.capture("a", &orders(1));
        sandbox.write("work", "touch began; for _ in $(seq 600); do [ -e go ] && break; sleep 0.1; done");
        let mut run = sandbox.spawn("replay a --secret env:SECRET --target wms --yes --exec 'setsid sh work 2> /dev/null & wait'");
        wait_until("the command runs", || sandbox.path("began").exists());
        run.signal(Signal::KILL);
        run.wait();
        wait_until("it is uncertain", || sandbox.states() == ["uncertain"]);
        let (reconcile, key) = ("ledger reconcile --exec 'echo absent'", column(&sandbox.rows("ledger list"), "key").remove(0));
        sandbox.expect(0, reconcile).says("still running");
        sandbox.expect(1, &format!("ledger resolve {key} --as absent --note looked")).says("still running");
        assert_eq!(sandbox.states(), ["uncertain"]);
        sandbox.write("go", "");
        wait_until("it can be absent", || sandbox.json(0, reconcile)["absent"] == 1);
    }
}

on_both! {
    fn a_ledger_that_was_copied_is_only_read(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(429)]);
        sandbox.capture("a", &orders(1));
        sandbox.expect(4, &replay("a --max-attempts 1", &receiver));
        sandbox.expect(0, "ledger copy --to new.db").says("retired");
        let listen = format!("listen --bind 127.0.0.1:0 --secret env:SECRET --to {}", receiver.url);
        for command in [&replay("", &receiver), &replay("a", &receiver), &replay("a --dry-run", &receiver), &listen, "import a", "ledger copy --to third.db"] {
            sandbox.expect(1, command).says("new.db");
        }
        assert_eq!((sandbox.states(), receiver.count()), (vec!["retryable_failed".to_owned()], 1));
        sandbox.expect(0, &replay("--ledger new.db", &receiver));
        assert_eq!(receiver.count(), 2);
    }

    fn a_new_ledger_is_announced_once(sandbox) {
        sandbox.capture("a", &orders(1));
        let announces = |command| sandbox.expect(0, command).stderr.matches("is a new ledger").count();
        assert_eq!(["replay a --fresh", "replay a --dry-run", "replay a", "replay a", "import a", "import a --ledger b.db"].map(announces), [0, 1, 1, 0, 0, 1]);
    }
}
