//! A verdict names the cause that the evidence shows, and gives an all-clear only where it is earned.

use itertools::Itertools;

use crate::support::deliveries::{EPOCH, base64, hmac, orders, payment, plain};
use crate::support::*;

fn holding(deliveries: &[Delivery]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.capture("a", deliveries);
    sandbox
}

#[track_caller]
fn only_finding(sandbox: &Sandbox, arguments: &str, kind: &str) -> Value {
    let report = sandbox.json(0, &format!("explain {arguments}"));
    assert_eq!(column(report["findings"].as_array().unwrap(), "kind"), [kind], "{report:#}");
    report["findings"][0].clone()
}

/// The same, of the file `a`, where a ledger that has imported it must say the same.
#[track_caller]
fn only_finding_in_both(sandbox: &Sandbox, kind: &str) -> Value {
    sandbox.expect(0, "import a");
    let (in_file, in_ledger) = (only_finding(sandbox, "a", kind), only_finding(sandbox, "", kind));
    for field in ["confidence", "summary", "deliveries"] {
        assert_eq!(in_ledger[field], in_file[field]);
    }
    in_ledger
}

#[track_caller]
fn assert_has(text: &Value, words: &str) {
    assert!(text.as_str().unwrap().contains(words), "expected {words:?} in {text}");
}

#[test]
fn a_redirect_is_named_and_its_url_is_not_offered_again() {
    let redirected = |location: Option<&str>| {
        let (sandbox, mut record) = (Sandbox::new(), payment("evt_1", 0.0, "pi_1", "1").answered(308).native());
        record["response_headers"] = location.map_or(json!({}), |to| json!({ "Location": to }));
        sandbox.write("a", record.to_string());
        only_finding(&sandbox, "a", "lost")
    };
    let finding = redirected(Some("/hooks/"));
    assert_has(&finding["summary"], "redirect, to https://erp.example.com/hooks/");
    assert_has(&finding["command"], "--to https://erp.example.com/hooks/ ");
    assert_has(&redirected(Some("https://www.erp.example.com/hooks"))["command"], "--same-as erp.example.com/hooks");
    for location in [Some("/login?token=hunter2hunter2"), Some("https://elsewhere.example/hooks"), None] {
        let finding = redirected(location);
        assert_has(&finding["command"], "--to URL");
        assert!(!finding.to_string().contains("hunter2"), "{finding}");
    }
}

#[test]
fn two_apps_each_need_their_own_copy() {
    let app = |hook, installation: u32, at| {
        github("g", hook, at).altered("\"action\"", &format!("\"installation\":{{\"id\":{installation}}},\"action\""))
    };
    let finding = only_finding_in_both(&holding(&[app("1", 40, 0.0), app("2", 41, 0.3)]), "duplicate-registration");
    assert_has(&finding["next_step"], "installation (40 and 41)");
    let hooks = holding(&[github("g", "1", 0.0), github("g", "2", 0.3)]);
    assert_has(&only_finding(&hooks, "a", "duplicate-registration")["next_step"], "nothing is lost");
}

/// A copy of one event of a repository, from one hook.
fn of_repository(repository: &str, hook: &str) -> Delivery {
    let named = format!("\"repository\":{{\"full_name\":\"acme/{repository}\"}},\"action\"");
    github(repository, hook, if hook == "1" { 0.0 } else { 0.3 }).altered("\"action\"", &named)
}

#[test]
fn an_organisations_hook_is_kept_for_its_other_repositories() {
    let of_organisation =
        |hook| of_repository("a", hook).header("X-GitHub-Hook-Installation-Target-Type", "organization");
    let advice = |deliveries: &[Delivery]| {
        only_finding_in_both(&holding(deliveries), "duplicate-registration")["next_step"].take()
    };
    assert_has(&advice(&[of_organisation("1"), of_repository("a", "2")]), "pause webhook 2");
    assert_has(
        &advice(&[of_repository("a", "1"), of_repository("a", "2"), of_repository("b", "1").at(60.0)]),
        "pause webhook 2",
    );
    assert_has(&advice(&[of_organisation("1"), of_organisation("2")]), "and only then pause");

    let hook = |id, owner: &str, events: &[&str]| {
        let url = format!("https://api.github.com/{owner}/hooks/{id}");
        json!([{ "id": id, "url": url, "config": { "url": "https://ci.example/in" }, "events": events, "active": true }])
    };
    let sandbox = Sandbox::new();
    sandbox.write("org.json", hook(1, "orgs/acme", &["push"]).to_string());
    sandbox.write("repo.json", hook(2, "repos/acme/a", &["push", "issues"]).to_string());
    for paths in ["org.json repo.json", "repo.json org.json"] {
        let finding = only_finding(&sandbox, paths, "duplicate-registration");
        assert_eq!(finding["confidence"], "proven");
        assert_has(&finding["next_step"], "pause webhook 2");
        assert_has(&finding["next_step"], "First add issues to webhook 1");
    }
    sandbox.write("later.json", hook(3, "orgs/acme", &["release"]).to_string());
    let finding = only_finding(&sandbox, "org.json repo.json later.json", "duplicate-registration");
    assert_eq!(finding["confidence"], "likely");
    assert_has(&finding["next_step"], "and only then pause");
}

#[test]
fn the_twin_that_the_receiver_refuses_is_not_the_one_to_keep() {
    let advice = |deliveries: &[Delivery]| {
        only_finding_in_both(&holding(deliveries), "duplicate-registration")["next_step"].take()
    };
    assert_has(&advice(&[of_repository("a", "1"), of_repository("a", "2").answered(401)]), "pause webhook 2");
    let wider = of_repository("a", "1").header("X-GitHub-Hook-Installation-Target-Type", "organization");
    assert_has(&advice(&[wider.answered(401), of_repository("a", "2")]), "does not acknowledge it. Mend that");
}

#[test]
fn the_listed_twin_that_sends_more_is_kept() {
    let url = "https://a.example/in";
    let finding = |list: Value| {
        let sandbox = Sandbox::new();
        sandbox.write("a", list.to_string());
        only_finding_in_both(&sandbox, "duplicate-registration")
    };
    let stripe = |id, from: &[&str]| json!({ "id": id, "url": url, "enabled_events": ["*"], "status": "enabled", "events_from": from });
    let accounts = finding(json!([stripe("ed_1", &["@self", "@accounts"]), stripe("ed_2", &["@self"])]));
    assert_has(&accounts["next_step"], "pause webhook ed_2");
    let shopify = |id, fields: &[&str]| json!({ "id": id, "address": url, "topic": "orders/create", "fields": fields });
    assert_has(&finding(json!([shopify(1, &[]), shopify(2, &["id"])]))["next_step"], "delete webhook 2");
    let of_group = json!({ "id": 1, "url": url, "push_events": true, "group_id": 4 });
    let of_project = json!({ "id": 2, "url": url, "push_events": true, "project_id": 7 });
    assert_eq!(finding(json!([of_group, of_project]))["confidence"], "unknown");
}

#[test]
fn registrations_gives_no_all_clear_where_nothing_names_the_webhooks() {
    let push = |at, key| {
        let headers = [("X-Gitlab-Event", "Push Hook"), ("Idempotency-Key", key)];
        plain(at, &headers, json!({ "object_kind": "push", "after": "ab" }))
    };
    let sandbox = holding(&[push(0.0, "1"), push(0.3, "2")]);
    sandbox.expect(0, "registrations a").says("No duplicate was found, but a full check takes");
    holding(&[github("g", "1", 0.0)]).expect(0, "registrations a").says("No webhook duplicates another.");
}

fn listened(lines: &[(u32, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let line = |(second, text): &(u32, &str)| {
        format!("2026-03-14 10:00:{second:02}  {}\n", text.replace("POST", "POST http://localhost:3000/hook"))
    };
    sandbox.write("a", lines.iter().map(line).join(""));
    sandbox
}

#[test]
fn the_stripe_cli_has_faults_of_its_own() {
    let (got, ok) = ("--> invoice.paid [evt_1]", "<-- [200] POST [evt_1]");
    let twice = only_finding_in_both(&listened(&[(0, got), (0, ok), (0, ok)]), "duplicate-registration");
    assert_has(&twice["summary"], "once for each endpoint");
    only_finding(&listened(&[(0, got), (0, ok), (40, got), (40, ok)]), "a", "redelivery");

    let refused = [(0, got), (0, "<-- [400] POST [evt_1]")];
    let finding = only_finding_in_both(&listened(&refused), "lost");
    assert_has(&finding["next_step"], "stripe listen --print-secret");
    assert!(finding["command"].is_null() && !finding.to_string().contains("may yet come"));
    let one_taken = [refused, [(5, "--> charge.failed [evt_2]"), (5, "<-- [200] POST [evt_2]")]].concat();
    assert!(!only_finding(&listened(&one_taken), "a", "lost").to_string().contains("secret"));

    let (created, updated) = ("--> customer.created [evt_1]", "--> customer.updated [evt_2]");
    only_finding(
        &listened(&[(0, created), (0, updated), (0, "<-- [200] POST [evt_2]"), (0, ok)]),
        "a",
        "order-ambiguous",
    );
    assert!(listened(&[(0, created), (0, ok), (9, updated), (9, "<-- [200] POST [evt_2]")]).findings("a").is_empty());
}

#[test]
fn an_entry_with_no_webhook_never_left_the_shop() {
    let sandbox = Sandbox::new();
    let orphan = |id| Delivery { status: None, ..woo(0, id as f64, order(id, "processing", 0.0)).to("").topic("") };
    sandbox.write("a.log", (1..9).map(|id| orphan(id).logged(false)).join(""));
    assert!(sandbox.findings("a.log").is_empty());
    sandbox.expect(0, "explain a.log").says("8 log entries never left the shop");
}

#[test]
fn a_webhook_that_is_listed_as_off_and_still_sends_is_pointed_out() {
    let sandbox = holding(&orders(2));
    let listed = |modified: &str| {
        let hook = json!({ "id": 1, "status": "paused", "topic": "order.updated", "delivery_url": "https://erp.example.com/hooks", "date_modified_gmt": modified });
        sandbox.write("hooks.json", json!([hook]).to_string());
        sandbox.json(0, "explain a hooks.json")["notes"].to_string()
    };
    assert!(listed("2026-03-10T00:00:00").contains("webhook 1 switched off, yet deliveries came later"));
    assert!(!listed("2026-03-15T00:00:00").contains("switched off"));
}

#[test]
fn a_signature_is_missed_only_where_a_secret_was_given() {
    let sandbox = holding(&[orders(1).remove(0).without("X-WC-Webhook-Signature"), deliveries::ping(1, 0.0)]);
    let finding = only_finding(&sandbox, "a --secret env:SECRET", "bad-signature");
    assert_has(&finding["summary"], "signature is missing from 1 delivery");
    assert!(sandbox.findings("a").is_empty() && sandbox.findings("a --secret stripe=env:SECRET").is_empty());
}

#[test]
fn a_secret_that_was_signed_with_in_html_form_is_recognised() {
    for (given, used) in [("a<b&c'", "a&lt;b&amp;c&#039;"), ("a&b\"", "a&amp;b\"")] {
        let delivery = orders(1).remove(0);
        let signature = base64(hmac(used, &delivery.body));
        let sandbox = holding(&[delivery.header("X-WC-Webhook-Signature", &signature)]).with("GIVEN", given);
        sandbox.expect(3, "verify a --secret env:GIVEN").says("HTML-escaped");
    }
}

#[test]
fn copies_that_grow_in_number_are_pointed_out() {
    let copied = |counts: [u32; 3]| {
        let copies = |(id, count): (u64, u32)| {
            (1..=count).map(move |hook| {
                woo(hook, id as f64 * 900.0 + f64::from(hook), order(id, "processing", id as f64 * 900.0))
            })
        };
        let sandbox = holding(&(1..).zip(counts).flat_map(copies).collect_vec());
        only_finding(&sandbox, "a", "duplicate-registration")["summary"].clone()
    };
    assert_has(&copied([2, 3, 4]), "grows over time, from 2 at 2026-03-14 10:15:01 UTC to 4 at");
    for steady in [[3, 3, 3], [4, 3, 2], [2, 4, 2]] {
        assert!(!copied(steady).to_string().contains("grows"), "{steady:?}");
    }
}

#[test]
fn several_events_may_tell_of_one_thing() {
    let message = |id: u32, kind: &str, ts: &str| {
        let event = json!({ "type": kind, "channel": "C1", "ts": ts, "text": "deploy" });
        let body = json!({ "team_id": "T1", "event_id": format!("Ev{id}"), "event_time": EPOCH, "event": event });
        plain(f64::from(id), &[("X-Slack-Request-Timestamp", "1")], body)
    };
    let sandbox =
        holding(&[message(1, "message", "1.1"), message(2, "app_mention", "1.1"), message(3, "message", "1.2")]);
    assert_eq!(only_finding_in_both(&sandbox, "same-operation")["deliveries"], json!([1, 2]));
    assert!(!sandbox.expect(0, "explain a").stdout.contains("really changed"));

    let session = json!({ "id": "cs_1", "object": "checkout.session", "payment_status": "paid", "invoice": "in_1", "subscription": "sub_1" });
    let invoice = |event, id, at, reason| {
        stripe(
            event,
            "invoice.paid",
            at,
            json!({ "id": id, "object": "invoice", "subscription": "sub_1", "billing_reason": reason }),
        )
    };
    let sandbox = holding(&[
        stripe("evt_1", "checkout.session.completed", 0.0, session),
        invoice("evt_2", "in_1", 1.0, "subscription_create"),
        invoice("evt_3", "in_2", 9000.0, "subscription_cycle"),
    ]);
    let finding = only_finding_in_both(&sandbox, "same-operation");
    assert_eq!(finding["deliveries"], json!([1, 2]));
    assert_has(&finding["summary"], "told of 1 payment");
}

#[test]
fn previous_values_order_the_events_of_one_second() {
    let event = |id, topic: &str, status: &str, previous: Option<&str>| {
        let object = json!({ "id": "sub_1", "object": "subscription", "status": status });
        let d = stripe(id, &format!("customer.subscription.{topic}"), 0.0, object);
        let previous = previous.map(|status| format!(r#""previous_attributes": {{"status": "{status}"}},"#));
        d.altered("\"data\": {", &format!("\"data\": {{{}", previous.unwrap_or_default()))
    };
    let arriving = |first: &Delivery, second: &Delivery| holding(&[first.clone().at(0.1), second.clone().at(0.5)]);
    let created = event("evt_0", "created", "incomplete", None);
    let active = event("evt_1", "updated", "active", Some("incomplete"));
    let overdue = event("evt_2", "updated", "past_due", Some("active"));
    for (older, newer) in [(&created, &active), (&active, &overdue)] {
        assert!(arriving(older, newer).findings("a").is_empty());
        assert_eq!(only_finding_in_both(&arriving(newer, older), "out-of-order")["confidence"], "proven");
    }
    // There and back reads the same either way.
    let sandbox = arriving(&overdue, &event("evt_3", "updated", "active", Some("past_due")));
    only_finding(&sandbox, "a", "order-ambiguous");
    assert!(!sandbox.expect(0, "explain a --fail-on any").stdout.contains("Nothing is wrong"));
}

#[test]
fn compare_says_how_two_spellings_differ_and_which_verifies() {
    let signed = payment("evt_1", 0.0, "pi_1", "a/b");
    let compact = serde_json::from_str::<Value>(&signed.body).unwrap().to_string().replace('/', "\\/");
    let sandbox = holding(&[plain(-5.0, &[], compact), signed]);
    let report = sandbox.json(0, "compare 1 2 a --secret env:SECRET");
    assert_eq!((&report["spelling"], &report["verifying"]), (&json!(["escapes", "whitespace"]), &json!([2])));
    sandbox.expect(0, "compare 1 2 a --secret env:SECRET").says("That of delivery 2 verifies, and that of 1 does not");
    sandbox.expect(0, "compare 1 2 a").says("differ in escapes and whitespace").says("--secret");
}

fn emails(at: f64, ids: &[u32]) -> Delivery {
    let event = |id| json!({ "sg_event_id": format!("e{id}"), "sg_message_id": format!("m{id}"), "event": "delivered", "timestamp": EPOCH });
    plain(at, &[], ids.iter().map(event).collect::<Value>())
}

#[test]
fn each_element_of_a_batch_is_a_change() {
    let sandbox = holding(&[emails(0.0, &[1, 2]), emails(5.0, &[2, 3])]);
    sandbox.expect(0, "import a");
    for evidence in ["a", ""] {
        let report = sandbox.json(0, &format!("explain {evidence}"));
        assert_eq!((&report["deliveries"], &report["changes"]), (&json!(2), &json!(3)));
        let finding = only_finding(&sandbox, evidence, "redelivery");
        assert_eq!((&finding["resources"], &finding["deliveries"]), (&json!(["m2"]), &json!([1, 2])));
        assert_eq!(sandbox.json(0, &format!("explain {evidence} --resource m3"))["changes"], 1);
    }
    sandbox.expect(0, "compare 1 2 a").says("3 changes between them, and both carry 1");
    let keys = sandbox.json(0, "keys a");
    let by_event = keys["keys"].as_array().unwrap().iter().find(|key| key["key"] == "{event}").unwrap();
    assert_eq!((&by_event["repeats_passed"], &by_event["changes_dropped"]), (&json!(0), &json!(0)));

    // The retry is batched anew, and leaves one event out.
    let sandbox = holding(&[emails(0.0, &[1, 2, 3]).answered(500), emails(60.0, &[4, 1]), emails(61.0, &[2])]);
    let lost = &sandbox.json(0, "explain a")["findings"][0];
    assert_eq!((&lost["kind"], &lost["resources"]), (&json!("lost"), &json!(["m3"])));
}

#[test]
fn a_payment_is_seen_wherever_it_stands_in_its_batch() {
    let item = |id: &str, order: &str| json!({ "NotificationRequestItem": { "eventCode": "AUTHORISATION", "success": "true", "pspReference": id, "merchantReference": order, "amount": { "value": 5 } } });
    let batch = plain(
        0.0,
        &[],
        json!({ "live": "true", "notificationItems": [item("A", "1"), item("B", "2"), item("C", "2")] }),
    );
    assert_eq!(only_finding(&holding(&[batch]), "a", "double-payment")["resources"], json!(["B", "C"]));
}

#[test]
fn an_all_clear_says_what_was_checked_and_needs_every_input() {
    let sandbox = holding(&orders(3));
    sandbox.expect(0, "explain a --secret env:SECRET").says("Nothing is wrong").says("signatures");
    sandbox.capture("unanswered", [&Delivery { status: None, ..woo(1, 9.0, order(9, "processing", 9.0)) }]);
    sandbox
        .expect(0, "explain a unanswered")
        .says("no all-clear")
        .says("check of losses takes a log with the receiver's answers");
    sandbox.write("torn", sandbox.read("a") + "{\"received_at\": \n");
    assert!(
        !sandbox.expect(1, "explain torn").says("Not all of torn could be read").stdout.contains("Nothing is wrong")
    );

    for (number, d) in (1..).zip(orders(3)) {
        let page = json!({ "current_page": number, "has_more": number < 3, "data": [d.native()] });
        sandbox.write(&format!("p{number}"), page.to_string());
    }
    sandbox.expect(0, "explain p1 p2 p3 --fail-on any").says("Nothing is wrong");
    for pages in ["p1", "p1 p2", "p1 p3", "p2 p3", "p3"] {
        assert_eq!(sandbox.json(3, &format!("explain {pages} --fail-on any"))["conclusion"], "incomplete");
    }
}
