//! The exports of hosted services, and providers' own records and lists.

use itertools::Itertools;

use crate::formats::{Keeps, assert_reads, incident, lines};
use crate::support::deliveries::{EPOCH, base64, time};
use crate::support::*;

fn each(record: impl Fn(&Delivery) -> Value) -> Value {
    incident().iter().map(record).collect()
}

fn at(d: &Delivery) -> String {
    time(d.at.unwrap())
}

fn milliseconds(d: &Delivery) -> i64 {
    (EPOCH + d.at.unwrap() as i64) * 1000
}

/// As a service that parsed it keeps it: in the original order, and with its own escapes.
fn parsed(d: &Delivery) -> Value {
    serde_json::from_str(&d.body).unwrap()
}

#[test]
fn har_ngrok_and_webhook_site() {
    let pairs =
        |d: &Delivery| d.headers.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect_vec();
    let entry = |d: &Delivery| json!({ "startedDateTime": at(d), "time": 5, "request": { "method": "POST", "url": d.url, "headers": pairs(d), "postData": { "text": d.body } }, "response": { "status": d.status } });
    assert_reads(
        format!("{:#}", json!({ "log": { "pages": [], "entries": each(entry) } })),
        "",
        Keeps::TimesAndAnswers,
    );
    let ngrok = |d: &Delivery| json!({ "uri": "/api/requests/http/1", "tunnel_name": "t", "start": at(d), "duration": 5_000_000, "request": { "raw": base64(d.raw()) }, "response": { "status_code": d.status } });
    assert_reads(json!({ "requests": each(ngrok) }).to_string(), "", Keeps::TimesAndAnswers);
    let site = |d: &Delivery| json!({ "token_id": "t", "method": "POST", "content": d.body, "headers": d.header_object(), "time": 0.0015, "created_at": at(d) });
    assert_reads(json!({ "data": each(site), "is_last_page": true }).to_string(), "", Keeps::Times);
}

#[test]
fn api_gateway_also_inside_cloudwatch() {
    let v1 = |d: &Delivery| json!({ "httpMethod": "POST", "path": "/hooks", "headers": d.header_object(), "multiValueHeaders": null, "requestContext": { "requestTimeEpoch": milliseconds(d) }, "body": d.body, "isBase64Encoded": false });
    let v2 = |d: &Delivery| json!({ "rawPath": "/hooks", "headers": d.header_object(), "requestContext": { "timeEpoch": milliseconds(d) }, "body": base64(&d.body), "isBase64Encoded": true });
    assert_reads(lines(|d| v1(d).to_string()), "", Keeps::Times);
    let logged = incident()
        .into_iter()
        .flat_map(|d| ["START RequestId: 1\n".to_owned(), format!("{}\t1\tINFO\tevent: {}\n", at(&d), v2(&d))]);
    assert_reads(
        json!({ "events": logged.map(|message| json!({ "timestamp": 1, "message": message })).collect_vec() })
            .to_string(),
        "",
        Keeps::Times,
    );
    let insight = |d: &Delivery| json!([{ "field": "@message", "value": json!({ "level": "INFO", "message": v2(d) }).to_string() }]);
    assert_reads(json!({ "results": each(insight) }).to_string(), "", Keeps::Times);
}

#[test]
fn a_signature_restores_what_hookdeck_n8n_pipedream_and_smee_parsed() {
    let hookdeck = |d: &Delivery| json!({ "team_id": "tm_1", "created_at": at(d), "response_status": d.status, "data": { "path": "/hooks", "headers": d.header_object(), "body": parsed(d) } });
    assert_reads(format!("{:#}", json!({ "models": each(hookdeck) })), "", Keeps::TimesAndAnswers);
    let n8n = |d: &Delivery| json!({ "webhookUrl": d.url, "headers": d.header_object(), "body": parsed(d) });
    assert_reads(each(n8n).to_string(), "", Keeps::Requests);
    assert_reads(
        each(|d| json!({ "json": n8n(d), "binary": { "data": { "data": base64(&d.body) } } })).to_string(),
        "",
        Keeps::Requests,
    );
    let pipedream = |d: &Delivery| json!({ "indexed_at_ms": milliseconds(d), "event": { "path": "/hooks", "headers": d.header_object(), "body": parsed(d) } });
    assert_reads(json!({ "data": each(pipedream) }).to_string(), "", Keeps::Times);
    let smee = |d: &Delivery| {
        let mut event = d.header_object();
        (event["body"], event["timestamp"]) = (parsed(d), json!(milliseconds(d)));
        format!("id: 1\ndata: {event}\n")
    };
    assert_reads(format!("event: ready\ndata: {{}}\n\n{}", lines(smee)), "", Keeps::Times);
}

fn summary(sandbox: &Sandbox, paths: &str) -> Vec<String> {
    let fields = |row: &Value| {
        ["provider", "event", "topic", "resource", "response_status"]
            .map(|field| column(std::slice::from_ref(row), field).remove(0))
            .join(" ")
    };
    sandbox.rows(&format!("fingerprint {paths} --secret env:SECRET")).iter().map(fields).collect()
}

#[test]
fn githubs_list_and_details_are_one_log() {
    let (sandbox, sent) = (Sandbox::new(), github("guid", "5", 0.0));
    let listed = |at, status| json!({ "guid": "guid", "delivered_at": time(at), "duration": 0.1, "status": "x", "status_code": status, "event": "issues", "action": "opened" });
    let mut detail = listed(0.0, 502);
    detail["request"] = json!({ "headers": sent.header_object(), "payload": parsed(&sent) });
    sandbox.write("hook/list.json", json!([listed(900.0, 200), listed(0.0, 502)]).to_string());
    sandbox.write("hook/1.json", format!("{detail:#}"));
    assert_eq!(summary(&sandbox, "hook"), ["github guid issues.opened 7 502", "github guid issues.opened 7 200"]);
    assert_eq!(sandbox.findings("hook"), ["redelivery"]);
}

#[test]
fn svix_messages_and_attempts_join_by_id() {
    let sandbox = Sandbox::new();
    let message = json!({ "id": "msg_1", "eventType": "user.created", "payload": { "type": "user.created", "data": { "id": "u1" } }, "timestamp": time(0.0) });
    let attempt = |at, status| json!({ "msgId": "msg_1", "endpointId": "ep_1", "url": "https://a.example/", "responseStatusCode": status, "status": 2, "timestamp": time(at) });
    sandbox.write("messages.json", json!({ "data": [message], "done": true }).to_string());
    sandbox
        .write("attempts.json", json!({ "data": [attempt(1.0, 500), attempt(6.0, 204)], "done": false }).to_string());
    assert_eq!(
        summary(&sandbox, "messages.json attempts.json"),
        ["svix msg_1 user.created u1 500", "svix msg_1 user.created u1 204"]
    );
    sandbox.expect(0, "explain attempts.json").says("PROVEN Retry").says("one page of several");
}

#[test]
fn stripe_listen_in_both_forms_and_without_its_secret() {
    let sandbox = Sandbox::new();
    let answer = "2026-03-14 10:00:01  <--  [500] POST http://localhost:4242/hooks [evt_1]\n";
    sandbox.write("plain.txt", format!("> Ready! Your webhook signing secret is whsec_hidden\n2026-03-14 10:00:00   --> payment_intent.succeeded [evt_1]\n{answer}"));
    sandbox.write("json.txt", format!("{}\n\n{answer}", parsed(&incident()[0])));
    assert_eq!(summary(&sandbox, "plain.txt"), ["stripe evt_1 payment_intent.succeeded null 500"]);
    assert_eq!(summary(&sandbox, "json.txt"), ["stripe evt_1 payment_intent.succeeded pi_1 500"]);
    assert!(!sandbox.expect(0, "export plain.txt --reveal").stdout.contains("whsec_"));
}

/// Each duplicate that a list shows, as `confidence ids`.
#[track_caller]
fn duplicates(list: impl ToString) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("list", list.to_string());
    assert!(!sandbox.expect(0, "registrations list --json").stdout.contains("hunter2"));
    let report = sandbox.json(0, "registrations list");
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .map(|finding| {
            format!(
                "{} {}",
                finding["confidence"].as_str().unwrap(),
                finding["registrations"].as_array().unwrap().iter().filter_map(Value::as_str).join(" ")
            )
        })
        .collect()
}

const URL: &str = "https://erp.example.com/hooks";

#[test]
fn woocommerce_lists_as_json_tsv_and_csv() {
    let rows = [
        ("1", "active", URL, "order.updated"),
        ("2", "active", "http://ERP.example.com/hooks/", "order.updated"),
        ("3", "paused", URL, "order.updated"),
        ("4", "active", URL, "order.created"),
    ];
    assert_eq!(
        duplicates(json!(rows.map(
            |(id, status, url, topic)| json!({ "id": id, "status": status, "delivery_url": url, "topic": topic })
        ))),
        ["proven 1 2"]
    );
    let table = format!(
        "webhook_id,Status,Delivery URL,topic,secret\n{}",
        rows.map(|(id, status, url, topic)| format!("{id},{status},{url},{topic},hunter2\n")).concat()
    );
    for delimiter in [",", "\t", ";"] {
        assert_eq!(duplicates(table.replace(',', delimiter)), ["proven 1 2"]);
    }
    assert_eq!(duplicates(table.replace("Status", "other")), ["likely 1 2 3"]);
}

#[test]
fn other_providers_lists_with_wildcards_and_overlaps() {
    let stripe = |id, events: &[&str], live| json!({ "id": id, "url": URL, "enabled_events": events, "status": "enabled", "livemode": live });
    let endpoints = [
        stripe("we_1", &["*"], true),
        stripe("we_2", &["invoice.paid"], true),
        stripe("we_3", &["invoice.paid"], false),
    ];
    assert_eq!(duplicates(json!({ "object": "list", "data": endpoints })), ["proven we_1 we_2"]);
    let github = |id, owner: &str, active| json!({ "id": id, "url": format!("https://api.github.com/{owner}/hooks/{id}"), "config": { "url": URL }, "events": ["push"], "active": active });
    assert_eq!(
        duplicates(json!([
            github(1, "repos/acme/a", true),
            github(2, "repos/other/b", true),
            github(3, "orgs/acme", true),
            github(4, "repos/acme/a", false)
        ])),
        ["proven 1 3"]
    );
    let shopify = |id, filter| json!({ "id": id, "address": URL, "topic": "orders/create", "filter": filter });
    assert_eq!(duplicates(json!({ "webhooks": [shopify(1, ""), shopify(2, "")] })), ["proven 1 2"]);
    assert_eq!(duplicates(json!({ "webhooks": [shopify(1, "tags:a"), shopify(2, "tags:b")] })), ["unknown 1 2"]);
    let node = |id| json!({ "node": { "id": format!("gid://shopify/WebhookSubscription/{id}"), "topic": "ORDERS_CREATE", "endpoint": { "callbackUrl": URL } } });
    assert_eq!(duplicates(json!({ "data": { "webhookSubscriptions": { "edges": [node(1), node(2)] } } })).len(), 1);
    let gitlab = |id, push, issues| json!({ "id": id, "url": URL, "push_events": push, "issues_events": issues });
    assert_eq!(
        duplicates(json!([gitlab(1, true, false), gitlab(2, false, true), gitlab(3, true, false)])),
        ["proven 1 3"]
    );
    let svix = |id, types: Value, disabled| json!({ "id": id, "url": URL, "filterTypes": types, "disabled": disabled });
    assert_eq!(
        duplicates(
            json!({ "data": [svix("ep_1", json!(null), false), svix("ep_2", json!(["a"]), false), svix("ep_3", json!(["a"]), true)] })
        ),
        ["proven ep_1 ep_2"]
    );
    let paddle = |id| json!({ "id": id, "destination": URL, "active": true, "subscribed_events": [{ "name": "transaction.paid" }], "endpoint_secret_key": "hunter2" });
    assert_eq!(duplicates(json!({ "data": [paddle("ntfset_1"), paddle("ntfset_2")] })), ["proven ntfset_1 ntfset_2"]);
    let square = |id, topic| json!({ "id": id, "notification_url": URL, "enabled": true, "event_types": [topic], "signature_key": "hunter2" });
    assert_eq!(
        duplicates(json!({ "subscriptions": [square("a", "payment.created"), square("b", "payment.updated")] })),
        [""; 0]
    );

    let sandbox = Sandbox::new();
    sandbox.write("page.json", json!({ "object": "list", "data": endpoints, "has_more": true }).to_string());
    sandbox
        .expect(3, "registrations page.json --fail-on duplicate-registration")
        .says("one page of several")
        .says("pause webhook we_2");
}
