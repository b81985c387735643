//! WooCommerce and Shopify, which have only current states.

use std::os::unix::fs::PermissionsExt;

use itertools::Itertools;

use super::apis::{self, APPLICATION_PASSWORD, CONSUMER, KEY, Shop, resource, webhook};
use super::*;

const STATE: [&str; 4] = ["/json/id", "/url", "/X-WC-Webhook-Topic", "/witness"];

fn one_order() -> Shop {
    Shop::new(vec![webhook(2, "order.updated", "disabled", ERP)], vec![resource(7, "processing", 0, 0)])
}

#[test]
fn a_state_has_the_shops_bytes_and_the_headers_of_a_delivery() {
    let (sandbox, api) = (with_key(CONSUMER), one_order().serve(None));
    let ran = sandbox.expect(0, &pull("woocommerce", &api));
    ran.says("Wrote 1 order and 1 webhook").says("Webhook 2 (to erp.example/hooks) is disabled");
    ran.says("deleted for good").says("replay out.jsonl").says(&format!("--to {ERP} --dry-run"));
    let written = records(&sandbox);
    assert_eq!(written[0]["body"], apis::php(&resource(7, "processing", 0, 0)));
    let names = ["Source", "Topic", "Resource", "Event", "ID"].map(|name| format!("/X-WC-Webhook-{name}"));
    assert_eq!(
        brief(&written, &names.each_ref().map(String::as_str)),
        ["https://shop.example/ order.updated order updated 2"]
    );
    assert!(!sandbox.read("out.jsonl").contains("FAKE"));
    assert_eq!(sandbox.path("out.jsonl").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    sandbox.expect(0, &pull("woocommerce", &api));
    assert_eq!(records(&sandbox), written, "a second pull must look like the first to a receiver");
}

#[test]
fn each_kind_of_login_and_web_server_is_found_out() {
    for (key, https, no_rewrites, drops_authorization) in [
        (CONSUMER, true, false, false),
        (CONSUMER, true, true, true),
        (CONSUMER, false, true, false),
        (APPLICATION_PASSWORD, true, true, false),
    ] {
        let sandbox = with_key(key);
        let tls = apis::tls(&sandbox).filter(|_| https);
        let api = Shop { no_rewrites, drops_authorization, ..one_order() }.serve(tls);
        let arguments =
            format!("pull woocommerce {}/ --auth env:KEY --since 4h --ca-cert ca.pem -o out.jsonl", api.url);
        let ran = sandbox.expect(0, &arguments);
        assert_eq!(records(&sandbox).len(), 1);
        assert!(!ran.stdout.contains("--ca-cert") && !ran.stdout.contains("--since 4h"), "{}", ran.stdout);
        for asked in api.asked() {
            assert!(!asked.message.start.contains("cs_FAKE"));
            assert!(https || asked.message.header("authorization").is_none());
        }
    }
}

#[test]
fn a_state_goes_on_each_subscribed_topic_that_must_have_fired() {
    let hooks = vec![
        webhook(1, "order.updated", "paused", ERP),
        webhook(2, "order.updated", "disabled", ERP),
        webhook(3, "order.created", "active", ERP),
        webhook(4, "order.deleted", "active", ERP),
        webhook(5, "order.created", "active", CRM),
        webhook(6, "order.updated", "paused", CRM),
        webhook(7, "action.woocommerce_add_to_cart", "active", CRM),
    ];
    let orders = vec![
        resource(1, "processing", -90, -1),
        resource(2, "processing", -90, 0),
        resource(3, "processing", 10, 20),
        resource(4, "processing", 10, 900),
        resource(5, "processing", 800, 900),
        resource(6, "trash", 10, 20),
    ];
    let (sandbox, api) = (with_key(CONSUMER), Shop::new(hooks, orders).serve(None));
    let ran = sandbox.expect(0, &format!("{} --until {}", pull("woocommerce", &api), iso(600)));
    ran.says("No current state shows what was sent on action.woocommerce_add_to_cart");
    ran.says(&format!("--receiver {CRM} --to {CRM}"));
    let written = records(&sandbox);
    assert_eq!(
        brief(&written, &STATE),
        [
            "2 erp order.updated state-of-older-resource",
            "3 crm order.created state",
            "3 erp order.created state-on-earlier-topic",
            "3 erp order.updated state",
            "4 crm order.created state-after-outage",
            "4 erp order.created state-on-earlier-topic",
            "4 erp order.updated state-after-outage",
            "6 crm order.created state-on-undone-topic",
            "6 erp order.created state-on-undone-topic",
            "6 erp order.updated state-on-undone-topic",
            "6 erp order.deleted state",
        ]
    );
    assert_eq!([&written[0]["X-WC-Webhook-ID"], &written[10]["body"]], ["2", r#"{"id":6}"#]);
}

#[test]
fn only_the_kinds_that_a_webhook_takes_are_asked_for() {
    let mut shop = Shop::new(vec![webhook(1, "customer.updated", "active", CRM)], vec![resource(1, "pending", 1, 1)]);
    let mut never_changed = resource(3, "", 5, 5);
    never_changed["date_modified_gmt"] = Value::Null;
    shop.rows.insert("customers", vec![resource(2, "", -9, -5), never_changed]);
    shop.rows.insert("products", vec![resource(4, "publish", 1, 1)]);
    let (sandbox, api) = (with_key(CONSUMER), shop.serve(None));
    sandbox.expect(0, &pull("woocommerce", &api));
    assert_eq!(brief(&records(&sandbox), &STATE), ["3 crm customer.updated state"]);
    assert!(!api.asked().iter().any(|asked| asked.path.ends_with("orders")));

    sandbox.expect(0, &format!("{} --topic product.created", pull("woocommerce", &api))).says("--to URL");
    assert_eq!(brief(&records(&sandbox), &STATE), ["4 - product.created state"]);
}

#[test]
fn no_order_is_skipped_or_doubled_while_the_shop_changes() {
    let orders = (1..=350).map(|id| resource(id, "processing", 5, 5)).chain([resource(0, "processing", -9, -9)]);
    let hooks = (1..=130).map(|id| webhook(id, "order.updated", "active", ERP)).collect();
    // The first leaves the length of the list as it was.
    let meanwhile: Vec<fn(&mut Vec<Value>)> = vec![
        |orders| {
            orders[..3].iter_mut().for_each(|order| order["status"] = json!("trash"));
            orders.extend((351..=353).map(|id| resource(id, "pending", 20_000, 20_000)));
        },
        |orders| orders[10] = resource(11, "completed", 5, 20_000),
        |orders| orders[350] = resource(0, "completed", -9, 20_000),
    ];
    let api = Shop { meanwhile, ..Shop::new(hooks, orders.collect()) }.serve(None);
    let sandbox = with_key(CONSUMER);
    sandbox.expect(0, &pull("woocommerce", &api)).says("354 orders and 130 webhooks");
    let ids = records(&sandbox).iter().map(|record| record["json"]["id"].as_u64().unwrap()).sorted().collect_vec();
    assert_eq!(ids, (0..=353).collect_vec());
}

fn shopify_order(id: u64, created: i64, payment: &str) -> Value {
    json!({ "id": 820_982_911_946_154_500 + id, "n": id, "created_at": iso(created), "updated_at": iso(created + 100),
        "financial_status": payment, "email": "ann@example.com", "cancelled_at": null })
}

#[test]
fn shopifys_orders_go_on_the_topics_that_they_show() {
    let mut cancelled = shopify_order(4, 5, "paid");
    cancelled["cancelled_at"] = json!(iso(50));
    let few = [shopify_order(1, -500, "paid"), shopify_order(2, -50, "paid"), shopify_order(3, 5, "paid"), cancelled];
    let orders = (10..300).map(|id| shopify_order(id, 5, "pending")).chain(few).collect();
    let hooks = vec![
        json!({ "id": 1, "topic": "orders/paid", "address": ERP, "fields": [] }),
        json!({ "id": 2, "topic": "orders/create", "address": CRM, "fields": ["id", "n"] }),
        json!({ "id": 3, "topic": "orders/updated", "address": ERP, "filter": "total_price:>100" }),
    ];
    let (sandbox, api) = (with_key(KEY), apis::shopify(hooks, orders));
    sandbox.expect(0, &pull("shopify acme", &api)).says("293 orders").says("Subscription 3 has a filter");
    let written = records(&sandbox);
    assert_eq!(
        brief(&written[290..], &["/json/n", "/url", "/X-Shopify-Topic", "/witness", "/json/email"]),
        [
            "2 erp orders/paid state-of-older-resource ann@example.com",
            "3 crm orders/create state -",
            "3 erp orders/paid state ann@example.com",
            "4 crm orders/create state-on-undone-topic -",
            "4 erp orders/paid state-on-undone-topic ann@example.com",
        ]
    );
    assert_eq!(
        brief(&written[290..291], &["/X-Shopify-Shop-Domain", "/X-Shopify-Order-Id"]),
        ["acme.myshopify.com 820982911946154502"]
    );
}

#[test]
fn with_no_subscription_listed_shopifys_orders_are_updates() {
    let (sandbox, api) = (with_key(KEY), apis::shopify(Vec::new(), vec![shopify_order(1, 5, "paid")]));
    sandbox.expect(0, &pull("shopify acme.myshopify.com", &api)).says("--topic chooses");
    assert_eq!(brief(&records(&sandbox), &["/url", "/X-Shopify-Topic"]), ["- orders/updated"]);
}
