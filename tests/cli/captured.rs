//! Captured answers as earlier attempts, whichever command stored them and whatever a run selects.

use fastrand::Rng;
use itertools::Itertools;

use crate::listen::{Listener, wait_until_settled};
use crate::on_both;
use crate::support::deliveries::{orders, payment, plain, time};
use crate::support::*;

const SYNC: &str = "[[operation]]\nmode = 'sync'";

/// An event about a subscription, which reached the receiver at once. It is a command, and no state.
fn event(receiver: &Receiver, id: u32, subscription: u32, status: u16) -> Delivery {
    let object = json!({ "id": format!("sub_{subscription}"), "object": "subscription", "step": id });
    stripe(&format!("evt_{id}"), "customer.subscription.trial_will_end", f64::from(id) * 100.0, object)
        .to(&receiver.url)
        .answered(status)
}

fn retry(original: &Delivery, after: f64, status: u16) -> Delivery {
    original.clone().at(original.at.unwrap() + after).stripe_signed(SECRET).answered(status)
}

fn events(receiver: &Receiver) -> Vec<String> {
    column(&receiver.got().iter().map(|request| request.json()).collect_vec(), "id")
}

#[test]
fn an_older_state_stays_back_although_the_newer_is_not_replayed() {
    let receiver = Receiver::accepting();
    let snapshots = [(100.0, "old", 429), (200.0, "new", 200)]
        .map(|(at, status, answer)| woo(1, at, order(1, status, at)).to(&receiver.url).answered(answer));
    let synced = [event(&receiver, 1, 1, 429), event(&receiver, 2, 1, 200)];
    for ([old, new], rules, code, reason) in [(snapshots, "", 5, "older-snapshot"), (synced, SYNC, 0, "superseded")] {
        for (first, selection) in
            [("--version", format!("old new --until {}", time(150.0))), ("import new", "old".into())]
        {
            let sandbox = Sandbox::new();
            sandbox.write("rules.toml", rules);
            sandbox.capture("old", [&old]);
            sandbox.capture("new", [&new]);
            sandbox.expect(0, first);
            sandbox.expect(code, &format!("replay {selection} --config rules.toml --to {}", receiver.url));
            assert_eq!(column(&sandbox.rows("ledger list"), "reason"), [reason]);
        }
    }
    assert_eq!(receiver.count(), 0);
}

on_both! {
    fn each_answer_counts_once_whichever_command_stored_it(sandbox) {
        let receiver = Receiver::accepting();
        let (replay, first) = (format!("replay --to {}", receiver.url), event(&receiver, 1, 1, 500));
        let absent = "ledger resolve customer.subscription.trial_will_end:sub_1:evt_1 --as absent --note checked";
        sandbox.capture("a", [&first]);
        sandbox.capture("b", [&retry(&first, 60.0, 502)]);
        sandbox.capture("c", [&retry(&first, 600.0, 200)]);
        sandbox.expect(5, &format!("{replay} a"));
        sandbox.expect(0, absent);
        sandbox.expect(0, "import b");
        sandbox.expect(5, &format!("{replay} --from-ledger"));
        sandbox.expect(0, "import c");
        sandbox.expect(0, &format!("{replay} --resend uncertain"));
        assert_eq!((sandbox.states(), receiver.count()), (vec!["accepted".to_owned()], 0));
        // A secret improves the stored records, and their answers are still the ones that were overruled.
        sandbox.expect(0, absent);
        sandbox.expect(0, &format!("{replay} a b c --secret env:SECRET"));
        assert_eq!(receiver.count(), 1);
    }

    fn a_finer_key_takes_an_answer_away_with_its_change(sandbox) {
        let receiver = Receiver::accepting();
        let answers = [(1, 1, 429), (2, 1, 200), (3, 2, 500), (4, 2, 200), (5, 3, 200), (6, 3, 200)];
        sandbox.capture("a", &answers.map(|(id, subscription, status)| event(&receiver, id, subscription, status)));
        sandbox.expect(0, &format!("replay a --key 'k:{{resource}}' --to {}", receiver.url));
        sandbox.expect(0, &format!("replay --to {}", receiver.url));
        assert_eq!(receiver.count(), 0);
        sandbox.expect(5, &format!("replay a --key 'k:{{event}}' --secret env:SECRET --to {}", receiver.url));
        assert_eq!(events(&receiver), ["evt_1"]);
        assert_eq!(column(&sandbox.rows("ledger list --state uncertain"), "key"), ["k:evt_3"]);
    }

    fn an_answer_uses_up_a_key_that_resources_share(sandbox) {
        let receiver = Receiver::accepting();
        let paid = |id: u32, order, status| payment(&format!("evt_{id}"), id.into(), &format!("pi_{id}"), order).to(&receiver.url).answered(status);
        sandbox.capture("old", orders(20).iter().chain([&paid(1, "9", 200)]));
        sandbox.capture("new", &[paid(2, "9", 429), paid(3, "10", 429)]);
        sandbox.expect(0, "import old");
        sandbox.expect(0, &format!("replay new --secret env:SECRET --key 'pay:{{body.data.object.metadata.order_id}}' --to {}", receiver.url));
        assert_eq!(events(&receiver), ["evt_3"]);
    }
}

#[test]
fn an_answer_named_only_later_stops_a_refused_operation() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[Reply::Status(429)]));
    sandbox.capture("a", [&event(&receiver, 1, 1, 500).to("https://erp.example.com/hooks")]);
    sandbox.expect(4, &format!("replay a --max-attempts 1 --secret env:SECRET --to {}", receiver.url));
    sandbox.expect(5, &format!("replay a --same-as https://erp.example.com/hooks --to {}", receiver.url));
    assert_eq!(receiver.count(), 1);
}

#[test]
fn a_log_without_bodies_that_comes_first_loses_no_answer() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let [took, refused] = [(0.0, "processing", 200), (90.0, "completed", 429)]
        .map(|(at, status, answer)| woo(1, at, order(1, status, at)).to(&receiver.url).answered(answer));
    sandbox.write("thin.log", refused.logged(false));
    sandbox.capture("full", [&took, &refused]);
    for (code, file) in [(5, "thin.log"), (0, "full")] {
        sandbox.expect(code, &format!("replay {file} --key 'ship:{{resource}}' --to {}", receiver.url));
    }
    assert_eq!(receiver.count(), 0);
}

#[test]
fn a_listener_heeds_an_imported_2xx_and_no_other_answer() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let known = [event(&receiver, 1, 1, 200), event(&receiver, 2, 2, 500)];
    sandbox.capture("a", &known);
    sandbox.expect(0, "import a");
    let listener = Listener::start(&sandbox, &format!("--trust-unverified --to {}", receiver.url));
    assert_eq!(known.map(|d| d.post(listener.port)), [Some(200); 2]);
    wait_until_settled(&sandbox);
    assert_eq!(events(&receiver), ["evt_2"]);
}

#[test]
fn a_listener_heeds_an_imported_key_but_not_equal_bytes() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let notice = Delivery { at: None, ..plain(0.0, &[], r#"{"id":2,"status":"notice"}"#) };
    let [shipped, edited] = [(0.0, "shipped"), (9.0, "edited")].map(|(at, status)| woo(1, at, order(1, status, at)));
    sandbox.capture("a", &[notice.clone(), shipped].map(|d| d.to(&receiver.url)));
    sandbox.write("rules.toml", "[[operation]]\nwhen = { topic = 'order.updated' }\nkey = 'ship:{resource}'");
    sandbox.expect(0, "import a");
    let listener = Listener::start(&sandbox, &format!("--trust-unverified --config rules.toml --to {}", receiver.url));
    assert_eq!([edited, notice].map(|d| d.post(listener.port)), [Some(200); 2]);
    wait_until_settled(&sandbox);
    assert_eq!(receiver.orders(), ["2 notice"]);
}

#[test]
fn an_answer_counts_although_the_lifecycle_ignores_its_change() {
    let receiver = Receiver::accepting();
    let lifecycle = "[lifecycle]\nstatus = '{body.status}'\nallow = { paid = ['packed'], packed = ['shipped'], shipped = ['returned'] }";
    let steps = [(0.0, "paid", 429), (100.0, "shipped", 200), (200.0, "returned", 429)];
    let changes = steps.map(|(at, status, answer)| woo(1, at, order(1, status, at)).to(&receiver.url).answered(answer));
    for (rule, count, states) in [
        ("", 3, &["held", "ignored", "accepted"][..]),
        ("[[operation]]\nkey = 'k:{resource}'", 2, &["accepted", "ignored"]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("rules.toml", format!("{rule}\n{lifecycle}"));
        sandbox.capture("a", &changes[..count]);
        sandbox.run(&format!("replay a --config rules.toml --to {}", receiver.url));
        assert_eq!(sandbox.states(), states);
    }
    assert_eq!(receiver.orders(), ["1 returned"]);
}

#[test]
fn a_near_spelling_of_another_name_for_the_target_holds() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let urls = ["https://erp.example.com/in?v=2", "/in", "https://crm.example.com/in"];
    sandbox.capture("a", &urls.iter().zip(1..).map(|(url, id)| event(&receiver, id, id, 200).to(url)).collect_vec());
    sandbox
        .expect(5, &format!("replay a --same-as https://erp.example.com/in --secret env:SECRET --to {}", receiver.url));
    assert_eq!(events(&receiver), ["evt_3"]);
}

/// Events with retries are dealt into overlapping files, and each is imported, or replayed in part or whole.
fn check(seed: u64) {
    let (mut random, sandbox, receiver) = (Rng::with_seed(seed), Sandbox::new(), Receiver::accepting());
    let keyed = "[[operation]]\nkey = 'k:{resource}'";
    let rules = ["", SYNC, keyed][seed as usize % 3];
    sandbox.write("rules.toml", rules);
    let subscription = |id: u32| id % 8;
    let operation = |id: u32| if rules == keyed { subscription(id) } else { id };
    let mut files = vec![Vec::new(); 4];
    for id in 0..24 {
        for attempt in 0..random.u32(1..4) {
            let status = random.choice([200, 500, 429, 429, 429, 429, 429, 429]).unwrap();
            let d = retry(&event(&receiver, id, subscription(id), 0), f64::from(attempt) * 333.0, status);
            [random.usize(..4), random.usize(..4)]
                .into_iter()
                .unique()
                .for_each(|file| files[file].push((id, d.clone())));
        }
    }
    // The events that the receiver has had, or may have, as far as the files so far show.
    let mut had = Vec::new();
    for (number, file) in files.iter().map(Some).chain([None]).enumerate() {
        let selection = match file {
            Some(file) => {
                sandbox.capture("part", file.iter().map(|(_, d)| d));
                had.extend(file.iter().filter(|(_, d)| d.status != Some(429)).map(|(id, _)| *id));
                let edge = time(random.f64() * 2400.0);
                random
                    .choice([
                        None,
                        Some("part".into()),
                        Some(format!("part --since {edge}")),
                        Some(format!("part --until {edge}")),
                    ])
                    .unwrap()
            }
            None => Some("--from-ledger".to_owned()),
        };
        let before = receiver.count();
        let ran = sandbox.run(&selection.map_or("import part".into(), |selection| {
            format!("replay {selection} --secret env:SECRET --config rules.toml --to {}", receiver.url)
        }));
        assert!(matches!(ran.code, 0 | 4 | 5), "seed {seed}: {}", ran.stderr);
        for name in &events(&receiver)[before..] {
            let (id, context) =
                (name[4..].parse().unwrap(), format!("seed {seed}, run {number}: {name} after {had:?}"));
            assert!(had.iter().all(|other| operation(*other) != operation(id)), "twice; {context}");
            assert!(
                rules != SYNC || had.iter().all(|other| subscription(*other) != subscription(id) || *other < id),
                "turned back; {context}"
            );
            had.push(id);
        }
    }
    let due = if rules == SYNC { 16..24 } else { 0..24 };
    let dropped = due.filter(|id| had.iter().all(|other| operation(*other) != operation(*id))).collect_vec();
    assert!(dropped.is_empty(), "seed {seed}: dropped {dropped:?}");
}

#[test]
fn answers_in_any_files_and_order_repeat_nothing_and_drop_nothing() {
    (0..30).for_each(check);
}
