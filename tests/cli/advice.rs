//! Every command that a finding or a summary prints is pasted into a shell, and the receiver says what came of it.

use itertools::Itertools;

use crate::support::deliveries::{orders, payment, save, time};
use crate::support::*;

const SHIP_ONCE: &str = "[[operation]]\nwhen = { 'body.status' = 'processing' }\nkey = 'shipment:create:{resource}'\n";

fn processing(id: u64, at: f64) -> Delivery {
    woo(1, at, order(id, "processing", at))
}

fn shipments(rows: &[(u64, f64)]) -> String {
    let row = |(id, at): &(u64, f64)| format!("S{id},{id},{}\n", time(*at));
    format!("shipment_id,order_id,created_at\n{}", rows.iter().map(row).join(""))
}

fn paste(sandbox: &Sandbox, command: &str) -> Ran {
    sandbox.shell(command).output().unwrap().into()
}

/// The commands on a page, with their line breaks.
fn printed(ran: &Ran) -> Vec<String> {
    let lines = ran.stdout.lines().map(str::to_owned);
    let joined = lines.coalesce(|a, b| if a.ends_with('\\') { Ok(format!("{a}\n{b}")) } else { Err((a, b)) });
    joined.filter(|line| line.starts_with("    hooksleuth ")).collect()
}

#[track_caller]
fn finding(sandbox: &Sandbox, kind: &str, arguments: &str) -> Value {
    let report = sandbox.json(0, &format!("explain {arguments}"));
    let found = report["findings"].as_array().unwrap().iter().find(|finding| finding["kind"] == kind);
    found.unwrap_or_else(|| panic!("no {kind} in {report:#}")).clone()
}

/// Runs a printed dry run, which must send nothing, and then the same command in earnest.
#[track_caller]
fn follow(sandbox: &Sandbox, receiver: &Receiver, command: &str) {
    let before = receiver.count();
    let plan = paste(sandbox, command);
    assert_eq!((plan.code, receiver.count()), (0, before), "{command}\n{}{}", plan.stdout, plan.stderr);
    let real = paste(sandbox, &command.replace(" --dry-run", ""));
    assert_eq!(real.code, 0, "{command}\n{}{}", real.stdout, real.stderr);
}

fn command(finding: &Value) -> &str {
    finding["command"].as_str().unwrap_or_else(|| panic!("no command in {finding:#}"))
}

#[test]
fn each_finding_that_only_looks_further_runs_as_printed() {
    let twin = |event, at| stripe(event, "invoice.paid", at, json!({ "id": "in_1", "object": "invoice" }));
    let paid = payment("evt_1", 0.0, "pi_1", "7");
    let cases = [
        ("retry", vec![paid.clone().answered(500), paid.at(60.0).stripe_signed(SECRET)], 0, "Recommended"),
        ("redelivery", vec![github("g", "1", 0.0), github("g", "1", 900.0)], 0, "delivery"),
        ("same-operation", vec![twin("evt_1", 0.0), twin("evt_2", 0.0)], 0, "evt_2"),
        ("out-of-order", vec![save(50.0, "paid"), save(0.0, "open").at(60.0)], 0, "Out of order"),
        ("bad-signature", vec![save(0.0, "open"), save(9.0, "paid").altered("paid", "free")], 3, "invalid"),
    ];
    for (kind, deliveries, code, words) in cases {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        sandbox.capture("-it's a.log", &deliveries.into_iter().map(|d| d.to(&receiver.url)).collect_vec());
        let found = finding(&sandbox, kind, "--json --secret env:SECRET -- \"-it's a.log\" #");
        let ran = paste(&sandbox, command(&found));
        assert_eq!((ran.code, receiver.count()), (code, 0), "{found:#}\n{}", ran.stderr);
        assert!(ran.stdout.to_lowercase().contains(&words.to_lowercase()), "{kind}: {}", ran.stdout);
    }
}

#[test]
fn a_replay_of_what_was_lost_keeps_the_rules_the_table_and_the_filters() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let lost = [(1, 100.0), (2, 200.0), (3, 300.0), (2, 250.0), (4, 9000.0)];
    let lost = lost.map(|(id, at)| woo(1, at, json!({ "id": id, "status": "processing", "total": at })));
    sandbox.capture("a", &lost.map(|d| d.to(&receiver.url).answered(404)));
    sandbox.write("a", sandbox.read("a").replace("\"body\":", "\"odd_name\":"));
    sandbox.write("rules.toml", SHIP_ONCE);
    sandbox.write("shipped.csv", shipments(&[(1, 101.0), (3, 301.0)]));
    let options = "--secret env:SECRET --config rules.toml --effects shipped.csv --map body=odd_name \
                   --tz -05:00 --until '2026-03-14 05:30' --ledger own.db";
    for kind in ["lost", "missing-effect"] {
        follow(&sandbox, &receiver, command(&finding(&sandbox, kind, &format!("a {options}"))));
        assert_eq!(receiver.orders(), ["2 processing"], "{kind}");
    }
    assert!(sandbox.path("own.db").exists() && !sandbox.path("ledger.db").exists());
}

#[test]
fn no_replay_is_offered_beside_a_table_that_would_stop_it() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", [&processing(1, 0.0).answered(404)]);
    sandbox.write("shipped.csv", shipments(&[(700, 1.0)]));
    assert_eq!(finding(&sandbox, "lost", "a --effects shipped.csv")["command"], Value::Null);
}

#[test]
fn missing_work_is_sent_from_the_ledger_too() {
    for status in [200, 404] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        let sent = [processing(1, 100.0), processing(2, 200.0).answered(status), processing(3, 300.0)];
        sandbox.capture("a", &sent.map(|d| d.to(&receiver.url)));
        sandbox.write("shipped.csv", shipments(&[(1, 101.0), (3, 301.0)]));
        sandbox.expect(0, "import a");
        follow(
            &sandbox,
            &receiver,
            command(&finding(&sandbox, "missing-effect", "--effects shipped.csv --resource 2")),
        );
        assert_eq!(receiver.orders(), ["2 processing"]);
    }
}

#[test]
fn rules_and_a_ledger_from_variables_outlive_them() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let readdressed = woo(1, 50.0, json!({ "id": 1, "status": "processing" }));
    sandbox.capture("a", &[processing(1, 0.0), readdressed].map(|d| d.to(&receiver.url).answered(404)));
    sandbox.write("rules.toml", SHIP_ONCE);
    let page = paste(&sandbox, "HOOKSLEUTH_CONFIG=rules.toml HOOKSLEUTH_LEDGER=own.db hooksleuth explain a");
    follow(&sandbox, &receiver, &printed(&page)[0]);
    assert_eq!(receiver.count(), 1);
    assert!(sandbox.path("own.db").exists());
}

#[test]
fn each_receiver_gets_its_own_losses_at_its_exact_url() {
    for from_ledger in [false, true] {
        let (sandbox, erp, crm) = (Sandbox::new(), Receiver::accepting(), Receiver::accepting());
        let exact = format!("{}/?shop=2", erp.url);
        let other = woo(2, 5.0, order(2, "processing", 5.0)).to(&crm.url);
        sandbox.capture("a", &[processing(1, 0.0).to(&exact), other].map(|d| d.answered(404)));
        if from_ledger {
            sandbox.expect(0, "import a");
        }
        let commands = printed(&sandbox.expect(0, if from_ledger { "explain" } else { "explain a" }));
        assert_eq!(commands.len(), 2);
        for command in commands {
            paste(&sandbox, &command.replace("--dry-run", ""));
        }
        assert_eq!([erp.orders(), crm.orders()], [["1 processing"], ["2 processing"]]);
        assert!(erp.got()[0].start.contains(" /replayed/?shop=2 "), "{}", erp.got()[0].start);
    }
}

#[test]
fn a_url_keeps_its_scheme_and_one_that_worked_beats_one_that_redirected() {
    let sandbox = Sandbox::new();
    let moved = processing(1, 0.0).to("http://erp.example.com/hooks").answered(301);
    sandbox.capture("a", [&moved.clone().answered(404)]);
    assert!(command(&finding(&sandbox, "lost", "a")).contains("--to http://erp.example.com/hooks "));
    sandbox.capture("a", [&moved, &processing(2, 9.0).to("https://erp.example.com/hooks/")]);
    assert!(command(&finding(&sandbox, "lost", "a")).contains("--to https://erp.example.com/hooks/ "));
}

#[test]
fn an_address_that_is_secret_or_unknown_is_asked_for() {
    for url in ["https://erp.example.com/in?token=hunter2", "https://ann:hunter2@erp.example.com/in", "/in"] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        sandbox.capture("a", &[processing(1, 0.0), processing(2, 9.0).answered(404)].map(|d| d.to(url)));
        let page = sandbox.expect(0, "explain a");
        assert!(!page.says("URL stands for the full address of").stdout.contains("hunter2"));
        let found = finding(&sandbox, "lost", "a");
        assert_eq!(paste(&sandbox, command(&found)).code, 2);
        sandbox.expect(0, "import a --ledger kept.db");
        let from_ledger = finding(&sandbox, "lost", "--ledger kept.db");
        assert!(url.contains('@') || command(&from_ledger).contains("--to URL "), "{from_ledger:#}");
        follow(&sandbox, &receiver, &command(&found).replace("--to URL", &format!("--to {}", receiver.url)));
        assert_eq!(receiver.orders(), ["2 processing"], "{url}");
    }
}

#[test]
fn many_files_and_odd_names_are_all_named() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let names = ["a b", "it's", "$(touch ran)", "two\nlines", "-5%\tx", "naïve\u{202e}", "--json"];
    for (name, d) in names.iter().zip(orders(7)) {
        sandbox.capture(&format!("logs/{name}"), [&d.to(&receiver.url).answered(404)]);
    }
    let page = paste(&sandbox, "cd logs; hooksleuth explain -- *");
    follow(&sandbox, &receiver, &format!("cd logs; {}", printed(&page).last().unwrap()));
    assert_eq!(receiver.count(), 7);
    assert!(!sandbox.path("logs/ran").exists());
}

#[test]
fn a_pipe_is_not_taken_for_a_file() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("lost", [&processing(1, 0.0).to(&receiver.url).answered(404)]);
    sandbox.capture("taken", [&processing(2, 9.0).to(&receiver.url)]);
    let page = sandbox.expect(0, "explain lost - < taken");
    let command = &printed(page.says("FILE stands for"))[0];
    assert_eq!(paste(&sandbox, &command.replace("--dry-run", "")).code, 1);
    follow(&sandbox, &receiver, &command.replace("FILE", "taken"));
    assert_eq!(receiver.orders(), ["1 processing"]);
}

#[test]
fn only_the_acknowledged_work_that_is_missing_is_sent_again() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let pending = woo(1, 150.0, order(2, "pending", 150.0));
    // Order 4 came after the table was exported, and has shipped since.
    let sent = [processing(1, 100.0), pending, processing(2, 200.0), processing(3, 300.0), processing(4, 9000.0)];
    sandbox.capture("a", &sent.map(|d| d.to(&receiver.url)));
    sandbox.write("rules.toml", SHIP_ONCE);
    sandbox.write("shipped.csv", shipments(&[(1, 101.0), (3, 301.0)]));
    let found = finding(&sandbox, "missing-effect", "a --config rules.toml --effects shipped.csv");
    follow(&sandbox, &receiver, command(&found));
    assert_eq!(receiver.orders(), ["2 processing"]);
    // With no rule, both of order 2's changes would go.
    assert_eq!(finding(&sandbox, "missing-effect", "a --effects shipped.csv")["command"], Value::Null);
}

#[test]
fn of_a_list_of_events_only_those_that_the_log_shows_missing_are_sent() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let events = [0.0, 100.0, 200.0, 300.0, 9000.0]
        .map(|at| payment(&format!("evt_{at}"), at, &format!("pi_{at}"), &at.to_string()).to(&receiver.url));
    sandbox.capture("log", [&events[1], &events[3]]);
    let data = events.iter().map(|d| d.body.as_str()).join(",");
    sandbox.write("events.json", format!(r#"{{"object":"list","has_more":false,"url":"/v1/events","data":[{data}]}}"#));
    let found = finding(&sandbox, "lost", "log events.json --secret env:SECRET");
    follow(&sandbox, &receiver, &format!("{} --trust-unverified", command(&found)));
    assert_eq!(receiver.got().iter().map(|got| got.json()["id"].clone()).collect_vec(), ["evt_200"]);
}

#[test]
fn evidence_with_no_bodies_is_never_replayed_or_provoked() {
    let sandbox = Sandbox::new();
    sandbox.write("wc.log", processing(1, 0.0).answered(404).logged(false));
    for (name, delivery) in [("github", github("guid", "1", 0.0)), ("named.jsonl", deliveries::shopify("e", "d", 0.0))]
    {
        let mut named = delivery.answered(404).native();
        named.as_object_mut().unwrap().remove("body");
        sandbox.write(name, named.to_string());
    }
    for path in ["wc.log", "github"] {
        assert!(command(&finding(&sandbox, "lost", path)).starts_with("hooksleuth pull "));
    }
    let found = finding(&sandbox, "lost", "named.jsonl");
    let step = found["next_step"].as_str().unwrap();
    assert!(found["command"].is_null() && step.contains("nothing to send") && !step.contains("save"), "{found:#}");
}

/// Runs each command of a summary from the same start, and gives the exit code and the orders that it caused.
fn outcomes(first: u16, deliveries: &[Delivery], options: &str) -> Vec<(String, i32, Vec<String>)> {
    let outcome = |at: usize| {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[Reply::Status(first)]));
        let to_receiver = |d: &Delivery| if d.url == "here" { d.clone().to(&receiver.url) } else { d.clone() };
        sandbox.capture("-a", &deliveries.iter().map(to_receiver).collect_vec());
        sandbox.write("once.toml", SHIP_ONCE);
        sandbox.write("life.toml", "[lifecycle]\nstatus = '{body.status}'\nallow = { open = ['paid'], paid = [] }");
        sandbox.write("sync.toml", "[[operation]]\nmode = 'sync'");
        let replay = format!("replay --max-attempts 1 --concurrency 1 --to {} {options} -- -a", receiver.url);
        let command = printed(&sandbox.run(&replay)).into_iter().nth(at)?;
        let before = receiver.count();
        let ran = paste(&sandbox, &command);
        let name =
            command.split_whitespace().skip(1).take_while(|word| word.chars().all(char::is_alphabetic)).join(" ");
        Some((name, ran.code, receiver.orders().split_off(before)))
    };
    (0..).map_while(outcome).collect()
}

#[test]
fn each_command_of_a_summary_does_what_it_says() {
    let readdressed = woo(1, 50.0, json!({ "id": 1, "status": "processing" }));
    let forged = processing(2, 9.0).altered("processing", "completed");
    let behind_proxy = processing(1, 0.0).to("http://app:3000/replayed");
    let overtaken = || vec![save(0.0, "old").to("here").answered(500), save(9.0, "new").to("here")];
    let resolve = || ("ledger resolve", 0, vec![]);
    let one = || vec!["1 processing"];
    let cases = [
        (429, orders(2), "", vec![("replay", 0, one())]),
        (422, orders(2), "", vec![("replay", 0, one())]),
        (500, orders(2), "", vec![resolve(), ("replay", 0, one())]),
        (200, overtaken(), "--resend uncertain", vec![resolve(), ("replay", 0, vec!["1 old"])]),
        (200, overtaken(), "--resend uncertain --config sync.toml", vec![resolve(), resolve()]),
        (200, overtaken(), "--resend uncertain --config sync.toml --dry-run", vec![]),
        (200, vec![processing(1, 0.0).to("here").answered(500)], "--dry-run", vec![("replay", 0, one())]),
        (200, vec![behind_proxy.clone()], "", vec![("replay", 0, one())]),
        (200, vec![behind_proxy, processing(2, 9.0)], "--fresh", vec![]),
        (200, vec![processing(1, 0.0), readdressed.clone()], "--config once.toml", vec![("ledger show", 0, vec![])]),
        (200, vec![processing(1, 0.0), readdressed], "--config once.toml --dry-run", vec![]),
        (200, vec![save(0.0, "paid"), save(9.0, "open")], "--config life.toml", vec![("ledger show", 0, vec![])]),
        (200, vec![save(0.0, "paid"), save(9.0, "open")], "--config life.toml --dry-run", vec![]),
        (200, vec![processing(1, 0.0), forged], "--secret env:SECRET", vec![("verify", 3, vec![])]),
    ];
    for (number, (first, deliveries, options, expected)) in cases.into_iter().enumerate() {
        let got = outcomes(first, &deliveries, options);
        let got =
            got.iter().map(|(name, code, sent)| (name.as_str(), *code, sent.iter().map(String::as_str).collect_vec()));
        assert_eq!(got.collect_vec(), expected, "case {number}: {options}");
    }
}

#[test]
fn a_printed_resolve_settles_one_shops_operation() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::new(|_, _| Reply::Status(500)));
    let other_shop = processing(1, 9.0).header("X-WC-Webhook-Source", "https://other.example.com/");
    sandbox.capture("a", &[processing(1, 0.0), other_shop]);
    let page = sandbox.expect(5, &format!("replay a --key=-{{resource}} --to {}", receiver.url));
    assert_eq!(paste(&sandbox, &printed(&page)[0]).code, 0);
    assert_eq!(sandbox.states().into_iter().sorted().collect_vec(), ["succeeded", "uncertain"]);
    assert_eq!(receiver.orders(), ["1 processing", "1 processing"]);
}

#[test]
fn running_again_keeps_a_script_of_several_lines_and_a_plain_header() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::scripted(&[Reply::Status(429)]));
    sandbox.capture("a", &orders(1));
    let script = "test -e ready || exit 75\necho \"100% $HOOKSLEUTH_RESOURCE\" >> shipped";
    let page = sandbox
        .expect(4, &format!("replay a --max-attempts 1 --yes --target wms --secret env:SECRET --exec '{script}'"));
    sandbox.write("ready", "");
    assert_eq!(paste(&sandbox, &printed(&page)[0]).code, 0);
    assert_eq!(sandbox.read("shipped"), "100% 1\n");

    let page = sandbox.expect(4, &format!("replay a --max-attempts 1 -H 'X-Tenant-Id: 21' --to {}", receiver.url));
    assert_eq!(paste(&sandbox, &printed(&page)[0]).code, 0);
    assert_eq!(receiver.got()[1].header("x-tenant-id"), Some("21"));
}
