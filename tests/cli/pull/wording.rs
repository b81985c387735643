//! What is said of a pull's records is true, and what is advised can work.

use super::apis::{self, CONSUMER, KEY, Shop, at, resource, webhook};
use super::events::{self, OK, UNREACHED, endpoint, event};
use super::*;
use crate::naming::{log, mysql, row};
use crate::support::deliveries::EPOCH;

fn pulled_stripe(endpoints: Vec<Value>, events: Vec<Value>) -> Sandbox {
    let (sandbox, api) =
        (with_key(KEY), apis::stripe(vec![("/v1/events", events), ("/v1/webhook_endpoints", endpoints)]));
    sandbox.expect(0, &pull("stripe", &api));
    sandbox
}

fn plan() -> String {
    format!("replay out.jsonl --secret env:SECRET --to {ERP} --dry-run")
}

/// The shop still has these of orders 1 and 2. Both were refused, and have changed since.
fn changed_since(receiver: &Receiver, kept: &[u64]) -> (Sandbox, String) {
    let sandbox = with_key(CONSUMER);
    let orders = kept.iter().map(|id| resource(*id, "processing", 5, 900)).collect();
    let shop = Shop::new(vec![webhook(2, "order.updated", "disabled", &receiver.url)], orders);
    sandbox.expect(0, &pull("woocommerce", &shop.serve(None)));
    let when = |id: u64| (at(100 * id as i64) - EPOCH) as f64;
    let entry = |id| {
        let delivery = woo(2, when(id), order(id, "pending", when(id))).to(&receiver.url).answered(404);
        delivery.header("X-WC-Webhook-Source", "https://shop.example/")
    };
    sandbox.write("wc.log", log(&[1, 2].map(entry)));
    sandbox.write("actions.tsv", mysql(&[1, 2].map(|id| row(2, when(id), id))));
    (sandbox, format!("replay out.jsonl wc.log --secret env:SECRET --concurrency 1 --to {}", receiver.url))
}

#[test]
fn the_queue_ties_entries_to_the_states_that_stand_for_them() {
    let receiver = Receiver::accepting();
    let (sandbox, replay) = changed_since(&receiver, &[1, 2]);
    let unnamed = sandbox.expect(4, &replay);
    unnamed.says("Of the 4 records: 2 sent 2 refused").says("SELECT * FROM wp_actionscheduler_actions");
    assert!(!unnamed.stdout.contains("hooksleuth pull"));
    for options in ["actions.tsv --dry-run", "actions.tsv", ""] {
        let ran = sandbox.expect(0, &format!("{replay} {options}"));
        assert!(!ran.says("2 already done the target has had them 2 folded").stdout.contains("NO BODIES"));
    }
    assert_eq!(receiver.orders(), ["1 processing", "2 processing"]);
}

#[test]
fn an_entry_whose_order_the_run_lacks_is_left_behind_by_name() {
    let receiver = Receiver::accepting();
    let (sandbox, replay) = changed_since(&receiver, &[1]);
    let ran = sandbox.expect(4, &format!("{replay} actions.tsv"));
    ran.says("NO BODIES 1 delivery").says("Resources: 2 ").says("check by hand");

    let (sandbox, replay) = changed_since(&receiver, &[1, 2]);
    sandbox.expect(4, &format!("{replay} actions.tsv --until {}", iso(500))).says("Resources: 1 and 2");
    sandbox.write("out.jsonl", sandbox.read("out.jsonl").replace("processing", "completed"));
    sandbox.expect(4, &format!("{replay} actions.tsv")).says("NO BODIES 2 deliveries").says("REFUSED 2 deliveries");
    assert_eq!(receiver.orders(), ["1 processing"]);
}

#[test]
fn each_resource_is_called_by_its_own_kind() {
    let about = |n, topic, kind: &str, id: &str| {
        let mut event = event(n, topic, 1);
        event["data"]["object"] = json!({ "id": id, "object": kind });
        event
    };
    let events = vec![
        about(1, "payment_intent.succeeded", "payment_intent", "pi_1"),
        about(2, "invoice.paid", "invoice", "in_2"),
        about(3, "invoice.paid", "invoice", "in_3"),
    ];
    pulled_stripe(vec![endpoint("we_1", ERP, &["*"])], events)
        .expect(0, "explain out.jsonl")
        .says("Affected: 2 invoices (in_2 and in_3) and 1 payment intent (pi_1).");
}

#[test]
fn an_event_is_held_for_its_true_reason() {
    for (field, value, pending, reason) in [
        ("status", json!("disabled"), 0, "endpoint is off"),
        ("created", json!(at(500)), 0, "endpoint is newer than the event"),
        ("status", json!("enabled"), 2, "cannot say to which of its endpoints"),
    ] {
        let mut only = endpoint("we_1", ERP, &["*"]);
        only[field] = value;
        let sandbox = pulled_stripe(vec![only], vec![event(1, "invoice.paid", pending)]);
        sandbox.expect(5, &plan()).says(reason);
        sandbox.expect(0, "explain out.jsonl").says(reason);
    }
}

#[test]
fn an_event_counts_once_however_many_endpoints_take_it() {
    let endpoints = vec![
        endpoint("we_1", ERP, &["invoice.paid"]),
        endpoint("we_2", CRM, &["*"]),
        endpoint("we_3", "https://audit.example/hooks", &["*"]),
    ];
    let sandbox = pulled_stripe(endpoints, vec![event(1, "invoice.paid", 0), event(2, "plan.created", 0)]);
    for command in [&plan(), "explain out.jsonl", "verify out.jsonl", "import out.jsonl"] {
        let ran = sandbox.run(command);
        ran.says("5 records of 2 listed events");
        // The stand-in has no v2 API, which is a gap.
        assert!(!format!("{}{}", ran.says("are missing.").stdout, ran.stderr).contains(".."));
    }
    sandbox.run(&plan()).says("leaving out 2 records of 1 listed event,");
}

#[test]
fn a_saved_list_of_githubs_deliveries_leads_to_a_pull() {
    let (sandbox, receiver) = (Sandbox::new().with("GH_TOKEN", KEY), Receiver::accepting());
    let attempts = [(1, OK), (2, UNREACHED)].map(|(n, answer)| events::attempt(n, n, "issues", answer));
    let mut listed = attempts.clone();
    listed.iter_mut().for_each(|attempt| _ = attempt.as_object_mut().unwrap().remove("request"));
    sandbox.write("deliveries.json", json!(listed).to_string());
    let mut hook = events::hook(77, &receiver.url);
    hook["url"] = json!("https://api.github.com/orgs/acme/hooks/77");
    sandbox.write("hooks.json", json!([hook]).to_string());
    let api = apis::github("/orgs/acme", vec![(hook, attempts.into())]);

    let advised = |paths: &str| {
        let command = sandbox.json(0, &format!("explain {paths}"))["findings"][0]["command"].clone();
        format!("{} --api {}", command.as_str().unwrap().trim_start_matches("hooksleuth "), api.url)
    };
    sandbox.expect(0, "explain deliveries.json").says("An unknown receiver never acknowledged");
    sandbox.expect(2, &advised("deliveries.json")).says("in place of WHERE");
    let pulled = sandbox.json(0, &advised("hooks.json deliveries.json"));
    let replay = pulled["commands"][0].as_str().unwrap().trim_start_matches("hooksleuth ");
    sandbox.expect(0, &replay.replace(" --dry-run", "").replace("env:WEBHOOK_SECRET", "env:SECRET"));
    assert_eq!(receiver.count(), 1);
}

#[test]
fn status_has_one_placeholder_for_the_shop_and_another_for_the_target() {
    let sandbox = Sandbox::new();
    let listener = crate::listen::Listener::forwarding(&sandbox, &Receiver::accepting());
    assert_eq!(deliveries::orders(1)[0].clone().altered("Zo", "Jo").post(listener.port), Some(401));
    listener.stop();
    sandbox.expect(0, "status").says("pull woocommerce WHERE").says("WHERE stands for the full address of the shop");
}
