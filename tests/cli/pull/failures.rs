//! A pull that fails says why, shows no key, and leaves no file.

use super::apis::{self, CONSUMER, KEY, Shop, reply};
use super::*;

#[track_caller]
fn fails(sandbox: &Sandbox, code: i32, arguments: &str, words: &str) {
    let ran = sandbox.expect(code, arguments);
    ran.says(words);
    assert!(!format!("{}{}", ran.stdout, ran.stderr).contains("FAKE"), "{}", ran.stderr);
    let names = std::fs::read_dir(sandbox.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    let left: Vec<_> = names.filter(|name| name != ".local" && name != "Library" && name != "ca.pem").collect();
    assert!(left.is_empty(), "{left:?}");
}

#[test]
fn a_wrong_key_is_called_that_by_every_provider() {
    for (what, key, api) in [
        ("woocommerce", "ck_FAKE:cs_FAKE2", Shop::default().serve(None)),
        ("stripe", "FAKE2", apis::stripe(Vec::new())),
        ("github acme", "FAKE2", apis::github("/orgs/acme", Vec::new())),
        ("shopify acme", "FAKE2", apis::shopify(Vec::new(), Vec::new())),
        ("svix app_1", "FAKE2", apis::svix(Vec::new(), Vec::new(), Vec::new())),
    ] {
        fails(&with_key(key), 1, &pull(what, &api), "does not accept the key in env:KEY");
    }
}

#[test]
fn each_kind_of_answer_has_its_own_message() {
    let elsewhere = Api::new(None, |_, _| reply(200, "", "[]"));
    let moved = format!("Location: {}/login?token={KEY}\r\n", elsewhere.url);
    let write_only = json!({ "message": "The API key provided does not have read permissions." });
    for (answer, words) in [
        (reply(200, "", "\n<!DOCTYPE html><title>Log in</title>"), "a web page (HTTP 200)"),
        (reply(403, "", "<html>Blocked</html>"), "a web page (HTTP 403)"),
        (reply(403, "", "{}"), "lacks the permission to read webhook"),
        (reply(401, "", write_only), "lacks the permission"),
        (reply(302, &moved, ""), "a key follows no redirect"),
        (reply(404, "", "{}"), "HTTP 404"),
        (reply(400, "", json!({ "message": format!("Bad {KEY}") })), "HTTP 400: Bad ***"),
        (reply(200, "", json!({ "data": "FAKE-customer" })), "not in the form that this API has"),
        (reply(200, "", r#"[{"id":1"#), "not in the form that this API has"),
        (reply(429, "Retry-After: 86400\r\n", ""), "a wait of 24 h"),
        (reply(503, "Retry-After: 0\r\n", "<html>Maintenance</html>"), "after 6 tries: HTTP 503"),
        (reply(429, "Retry-After: 0\r\n", ""), "after 20 tries: HTTP 429"),
    ] {
        let api = Api::new(None, move |_, _| answer.clone());
        fails(&with_key(KEY), 1, &pull("stripe", &api), words);
        fails(&with_key(&format!("ck_1:{KEY}")), 1, &pull("woocommerce", &api), words);
    }
    assert_eq!(elsewhere.asked().len(), 0);
}

#[test]
fn a_list_that_never_advances_is_refused() {
    let page = json!({ "data": [events::endpoint("we_1", ERP, &["*"])], "has_more": true });
    let api = Api::new(None, move |_, _| reply(200, "", &page));
    fails(&with_key(KEY), 1, &pull("stripe", &api), "the same page again");
}

#[test]
fn a_server_that_is_absent_or_untrusted_is_not_waited_for() {
    let sandbox = with_key(CONSUMER);
    let absent = format!("pull woocommerce http://127.0.0.1:{} --auth env:KEY --since 3h -o out.jsonl", free_port());
    fails(&sandbox, 1, &absent, "cannot reach 127.0.0.1");
    let api = Shop::default().serve(apis::tls(&sandbox));
    apis::tls(&sandbox);
    fails(&sandbox, 1, &format!("{} --ca-cert ca.pem", pull("woocommerce", &api)), "certificate");
}

#[test]
fn wrong_usage_is_refused_before_anything_is_asked() {
    let (sandbox, api) = (with_key(KEY).with("LINES", "FAKE\nFAKE"), Api::new(None, |_, _| reply(500, "", "")));
    let stripe = pull("stripe", &api);
    for (arguments, words) in [
        (stripe.replace("env:KEY", KEY), "env:NAME or file:PATH"),
        (stripe.replace("env:KEY", "env:LINES"), "one line of text"),
        (stripe.replace("http://", "http://FAKE:FAKE@"), "a key goes in --auth"),
        (stripe.replace(&iso(0), "lately"), "cannot read \"lately\""),
        (stripe.replace(&iso(0), "2999-01-01"), "in the future"),
        (stripe.replace("out.jsonl", "absent/out.jsonl"), "cannot write absent/out.jsonl"),
        (stripe.replace("out.jsonl", "-"), "whole or absent"),
        (format!("{stripe} --until 9d"), "before --since"),
        (format!("{stripe} --topic invoice.paid"), "pass it to replay"),
        (format!("{stripe} --logs absent"), "no such file"),
        (pull("woocommerce", &api), "CONSUMER_KEY:CONSUMER_SECRET"),
        (pull("github", &api), "OWNER/NAME"),
        (pull("svix app_1/../app_2", &api), "name the application"),
        (pull("shopify acme --topic orders/delete", &api), "no state shows"),
    ] {
        fails(&sandbox, 2, &arguments, words);
    }
    sandbox.write("out.jsonl", "my notes");
    sandbox.expect(2, &stripe).says("is not an earlier pull");
    assert_eq!((sandbox.read("out.jsonl").as_str(), api.asked().len()), ("my notes", 0));
}

#[test]
fn a_pull_that_is_killed_leaves_the_earlier_one_as_it_was() {
    let lists = vec![("/v1/events", vec![events::event(1, "invoice.paid", 1)]), ("/v1/webhook_endpoints", Vec::new())];
    let sandbox = with_key(KEY);
    sandbox.expect(0, &pull("stripe", &apis::stripe(lists)));
    let files = || (sandbox.read("out.jsonl"), std::fs::read_dir(sandbox.path("")).unwrap().count());
    let before = files();
    let api = Api::new(None, |_, number| match number {
        0 => reply(200, "", json!({ "data": [events::endpoint("we_1", ERP, &["*"])] })),
        _ => reply(429, "Retry-After: 600\r\n", ""),
    });
    let running = sandbox.spawn(&pull("stripe", &api));
    wait_until("it is throttled", || api.asked().len() == 2);
    drop(running);
    assert_eq!(files(), before);
}

#[test]
fn a_length_of_time_is_a_bound_in_every_command() {
    let sandbox = Sandbox::new();
    let line = |seconds| {
        format!(
            "{}\n",
            json!({ "received_at": iso(seconds), "url": ERP, "headers": { "svix-id": iso(seconds) }, "body": "{}" })
        )
    };
    sandbox.write("a.jsonl", [-10_000, 0, 9_000].map(line).concat());
    assert_eq!(column(&sandbox.rows("fingerprint a.jsonl --since 4h --until 1h"), "received_at"), [iso(0)]);
}
