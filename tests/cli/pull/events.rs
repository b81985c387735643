//! Stripe, GitHub and Svix, which list events or deliveries.

use itertools::Itertools;

use super::apis::{self, KEY, at};
use super::*;

pub fn event(n: i64, topic: &str, pending: u32) -> Value {
    json!({ "id": format!("evt_{n}"), "object": "event", "livemode": true, "created": at(n), "type": topic,
        "pending_webhooks": pending, "api_version": "2026-01-01", "data": { "object": { "id": format!("in_{n}") } } })
}

pub fn endpoint(id: &str, url: &str, topics: &[&str]) -> Value {
    json!({ "id": id, "url": url, "enabled_events": topics, "status": "enabled", "livemode": true, "created": at(-99) })
}

fn set(mut value: Value, name: &str, to: impl Into<Value>) -> Value {
    value[name] = to.into();
    value
}

#[test]
fn stripe_says_delivered_undelivered_or_neither_for_each_endpoint() {
    let endpoints = vec![
        set(endpoint("we_1", ERP, &["invoice.paid", "charge.failed"]), "api_version", "2020-08-27"),
        endpoint("we_2", CRM, &["charge.failed"]),
        set(endpoint("we_3", CRM, &["customer.created"]), "status", "disabled"),
        set(endpoint("we_4", CRM, &["payout.paid"]), "created", at(500)),
    ];
    let few = [
        event(1, "invoice.paid", 1),
        set(event(2, "invoice.paid", 0), "gave_up", true),
        event(3, "invoice.paid", 2),
        event(4, "charge.failed", 1),
        event(5, "charge.failed", 2),
        event(6, "customer.created", 0),
        event(7, "payout.paid", 0),
        event(8, "plan.created", 0),
    ];
    let events = few.into_iter().chain((10..260).chain([-1]).map(|n| event(n, "invoice.paid", 0))).collect();
    let (sandbox, api) =
        (with_key(KEY), apis::stripe(vec![("/v1/events", events), ("/v1/webhook_endpoints", endpoints)]));
    let ran = sandbox.expect(0, &pull("stripe", &api));
    ran.says("250 delivered events, 4 possibly undelivered events, 3 undelivered events, 1 unsubscribed event");
    ran.says("cannot list v2 event destinations").says("we_1 takes API version 2020-08-27");
    assert_eq!(
        brief(&records(&sandbox)[..11], &["/json/id", "/url", "/witness"]),
        [
            "evt_1 erp listed-undelivered",
            "evt_2 erp listed-undelivered",
            "evt_3 erp listed-undelivered-somewhere",
            "evt_4 erp listed-undelivered-somewhere",
            "evt_4 crm listed-undelivered-somewhere",
            "evt_5 erp listed-undelivered",
            "evt_5 crm listed-undelivered",
            "evt_6 crm listed-while-off",
            "evt_7 crm listed-before-webhook",
            "evt_8 - listed-unsure",
            "evt_10 erp listed-delivered",
        ]
    );
    let long = sandbox.json(0, &pull("stripe", &api).replace(&iso(0), "31d"));
    assert!(long["gaps"].to_string().contains("Stripe keeps events for 30 days"), "{long}");
}

#[test]
fn stripes_connected_accounts_and_thin_events_reach_their_own_endpoints() {
    let thin = json!({ "id": "ed_1", "webhook_endpoint": { "url": CRM }, "enabled_events": ["v1.billing.*"],
        "status": "enabled", "event_payload": "thin", "events_from": ["@self"], "created": iso(-99) });
    let own = endpoint("we_1", ERP, &["*"]);
    let notification = json!({ "id": "evt_t", "object": "v2.core.event", "type": "v1.billing.meter.no_meter_found",
        "created": iso(3), "livemode": true, "data": { "reason": 1 } });
    let api = apis::stripe(vec![
        ("/v1/webhook_endpoints", vec![own.clone(), set(endpoint("we_2", CRM, &["*"]), "application", "ca_1")]),
        ("/v2/core/event_destinations", vec![own, thin]),
        ("/v2/core/events", vec![notification]),
        ("/v1/accounts", vec![json!({ "id": "acct_1" }), json!({ "id": "acct_2" })]),
        ("/v1/events", vec![event(1, "invoice.paid", 1)]),
        ("acct_1 /v1/events", vec![event(2, "invoice.paid", 1)]),
        ("acct_2 /v1/events", vec![set(event(3, "invoice.paid", 0), "account", "acct_2")]),
    ]);
    let sandbox = with_key(KEY);
    sandbox.expect(0, &pull("stripe", &api)).says("3 webhooks");
    assert_eq!(
        brief(
            &records(&sandbox),
            &["/json/id", "/json/account", "/stated_registration", "/witness", "/json/data/reason"]
        ),
        [
            "evt_1 - we_1 listed-undelivered -",
            "evt_t - ed_1 listed-unsure -",
            "evt_2 acct_1 we_2 listed-undelivered -",
            "evt_3 acct_2 we_2 listed-delivered -",
        ]
    );
    sandbox.expect(0, &format!("{} --account acct_2", pull("stripe", &api)));
    assert_eq!(brief(&records(&sandbox), &["/json/id"]), ["evt_1", "evt_t", "evt_3"]);
}

pub fn hook(id: u64, url: &str) -> Value {
    json!({ "id": id, "active": true, "events": ["*"], "config": { "url": url, "secret": "FAKE-listed" } })
}

/// An attempt at event `n`. It is a redelivery unless it was made at the event's own second.
pub fn attempt(n: i64, when: i64, event: &str, (code, status): (u16, &str)) -> Value {
    let headers = json!({ "Content-Type": "application/json", "X-GitHub-Delivery": format!("guid-{n}"),
        "X-GitHub-Event": event, "X-GitHub-Hook-ID": "77", "X-Hub-Signature-256": format!("sha256={n:064x}") });
    let payload = json!({ "action": "opened", "issue": { "id": n }, "repository": { "full_name": "acme/app" } });
    json!({ "id": 3_800_000_000_000_001_001 + when, "guid": format!("guid-{n}"), "delivered_at": iso(when),
        "redelivery": n != when, "duration": 0.2, "status": status, "status_code": code, "event": event,
        "action": "opened", "request": { "headers": headers, "payload": payload } })
}

pub const OK: (u16, &str) = (200, "OK");
pub const UNREACHED: (u16, &str) = (502, "failed to connect to host");

#[test]
fn githubs_payloads_are_fetched_where_a_replay_needs_them() {
    let before = (-450..-1).map(|n| attempt(n, n, if n == -200 { "issues" } else { "push" }, OK));
    let during = [
        attempt(1, 1, "issues", OK),
        attempt(2, 2, "issues", UNREACHED),
        attempt(3, 3, "issues", (500, "Invalid HTTP Response: 500")),
        attempt(4, 4, "issues", (504, "timed out")),
        attempt(5, 5, "push", OK),
        attempt(-200, 6, "issues", UNREACHED),
        attempt(3, 700, "issues", OK),
        attempt(701, 701, "issues", OK),
        attempt(702, 702, "push", UNREACHED),
    ];
    let hooks =
        vec![(hook(77, ERP), before.chain(during).collect()), (hook(78, CRM), vec![attempt(2, 2, "issues", OK)])];
    let (sandbox, api) = (with_key(KEY), apis::github("/orgs/acme", hooks));
    sandbox.expect(0, &format!("{} --until {}", pull("github acme", &api), iso(600)));
    assert_eq!(
        brief(&records(&sandbox), &["/stated_event", "/url", "/response_status", "/error", "/json/issue/id"]),
        [
            "guid-701 erp 200 - 701",
            "guid-3 erp 200 - 3",
            "guid--200 erp - unreachable -200",
            "guid-5 erp 200 - -",
            "guid-4 erp - timeout 4",
            "guid-3 erp 500 - 3",
            "guid-2 erp - unreachable 2",
            "guid-1 erp 200 - -",
            "guid--200 erp 200 - -200",
            "guid-2 crm 200 - 2",
        ]
    );
    let cursors = api
        .asked()
        .iter()
        .filter(|asked| asked.path.ends_with("77/deliveries"))
        .map(|asked| asked.query.clone())
        .unique()
        .count();
    assert_eq!(cursors, 3, "the list is read back to the first attempt at guid--200, and no further");
    assert!(!sandbox.read("out.jsonl").contains("FAKE"));
    sandbox.expect(1, &pull("github acme/other", &api)).says("Read access to Webhooks");
}

#[test]
fn a_hook_that_takes_forms_gets_its_payload_as_a_form() {
    let mut failed = attempt(1, 1, "issues", UNREACHED);
    failed["request"] =
        json!({ "headers": { "content-type": "application/x-www-form-urlencoded" }, "payload": { "a": "b&c" } });
    let (sandbox, api) = (with_key(KEY), apis::github("/repos/acme/app", vec![(hook(77, ERP), vec![failed])]));
    sandbox.expect(0, &pull("github acme/app", &api));
    assert_eq!(records(&sandbox)[0]["body"], "payload=%7B%22a%22%3A%22b%26c%22%7D");
}

#[test]
fn svixs_attempts_are_joined_to_their_messages() {
    let message = |n: i64, topic: &str| json!({ "id": format!("msg_{n}"), "eventType": topic, "timestamp": iso(n), "payload": { "n": n } });
    let tried = |n: i64, status: u8, code: u16, response: &str| {
        json!({ "msgId": format!("msg_{n}"), "endpointId": "ep_1", "url": ERP, "timestamp": iso(n + 1), "status": status,
            "responseStatusCode": code, "response": response })
    };
    let few = (1..=5).map(|n| message(n, "user.created"));
    let expired = set(message(6, "user.deleted"), "payload", json!({ "expired": true }));
    let messages = (10..300).map(|n| message(n, "other")).chain(few).chain([expired]).collect();
    let attempts =
        vec![tried(1, 0, 204, ""), tried(2, 2, 500, ""), tried(3, 2, 0, "connection refused"), tried(4, 4, 0, "")];
    let endpoints = vec![
        json!({ "id": "ep_1", "url": ERP, "eventTypes": ["user.created"], "metadata": { "token": "FAKE-listed" } }),
        json!({ "id": "ep_2", "url": CRM, "filterTypes": ["user.deleted"], "disabled": true }),
    ];
    let (sandbox, api) = (with_key(KEY), apis::svix(endpoints, messages, attempts));
    sandbox.expect(0, &pull("svix app_1", &api)).says("296 messages").says("no longer has the payloads");
    assert_eq!(
        brief(&records(&sandbox), &["/svix-id", "/url", "/witness", "/response_status", "/error", "/body"]),
        [
            r#"msg_1 erp sender 204 - {"n":1}"#,
            r#"msg_2 erp sender 500 - {"n":2}"#,
            r#"msg_3 erp sender - unreachable {"n":3}"#,
            r#"msg_4 erp listed-unsure - - {"n":4}"#,
            r#"msg_5 erp listed-undelivered - - {"n":5}"#,
            "msg_6 crm listed-undelivered - - -",
        ]
    );
    assert!(!sandbox.read("out.jsonl").contains("FAKE"));
}
