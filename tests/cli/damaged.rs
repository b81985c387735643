//! True incidents that have lost bodies, times, answers, headers and pages. What is left may say less, never more.

use fastrand::Rng;
use itertools::Itertools;

use crate::support::deliveries::{orders, payment, plain, shopify};
use crate::support::*;

struct Incident {
    name: &'static str,
    /// The kinds of finding that are true of it.
    faults: &'static [&'static str],
    deliveries: Vec<Delivery>,
}

fn save(webhook: u32, id: u64, at: f64, status: &str) -> Delivery {
    woo(webhook, at, order(id, status, at))
}

fn subscription(event: &str, at: f64, status: &str) -> Delivery {
    stripe(
        event,
        "customer.subscription.updated",
        at,
        json!({ "id": "sub_1", "object": "subscription", "status": status }),
    )
}

fn batch(at: f64, events: &[u32]) -> Delivery {
    let event = |id: &u32| json!({ "eventId": id, "subscriptionId": id % 2, "portalId": 9, "subscriptionType": "contact.creation", "objectId": id, "occurredAt": 1_773_482_400_000u64, "attemptNumber": 0 });
    let body = events.iter().map(event).collect::<Value>().to_string();
    plain(at, &[("X-HubSpot-Signature", &deliveries::sha256(format!("{SECRET}{body}")))], body)
}

fn incidents() -> Vec<Incident> {
    let incident = |name, faults, deliveries| Incident { name, faults, deliveries };
    let among_orders = |extra: Vec<Delivery>| [orders(3), extra].concat();
    let paid = |n: u32, at| payment(&format!("evt_{n}"), at, &format!("pi_{n}"), &n.to_string());
    let later = |d: Delivery, at| d.at(at).stripe_signed(SECRET);
    let both = |id, at| [save(1, id, at, "processing"), save(2, id, at, "processing").at(at + 0.1)];
    let test_event = paid(2, 9.0).altered("\"livemode\": true", "\"livemode\": false").stripe_signed(SECRET);
    vec![
        incident("healthy shop", &[], among_orders(vec![save(1, 1, 20.0, "completed"), save(1, 2, 40.0, "on-hold")])),
        incident(
            "there and back",
            &[],
            ["processing", "on-hold", "processing"]
                .iter()
                .zip([10.0, 100.0, 200.0])
                .map(|(status, at)| save(1, 1, at, status))
                .collect(),
        ),
        incident(
            "a webhook replaced",
            &[],
            among_orders(vec![save(2, 4, 500.0, "processing"), save(2, 5, 510.0, "processing")]),
        ),
        incident(
            "two receivers",
            &[],
            (1..4)
                .flat_map(|id| both(id, id as f64 * 10.0))
                .enumerate()
                .map(|(at, d)| d.to(&format!("https://r{}.example.com/hooks", at % 2)))
                .collect(),
        ),
        incident("healthy payments", &[], vec![paid(1, 0.0), paid(2, 10.0), paid(3, 20.0)]),
        incident("healthy batches", &[], vec![batch(0.0, &[1, 2]), batch(10.0, &[3, 4, 5]), batch(20.0, &[6])]),
        incident(
            "two webhooks",
            &["duplicate-registration"],
            (1..4).flat_map(|id| both(id, id as f64 * 10.0)).collect(),
        ),
        incident("two hooks", &["duplicate-registration"], vec![github("a", "1", 0.0), github("a", "2", 0.2)]),
        incident(
            "two subscriptions",
            &["duplicate-registration"],
            vec![shopify("e", "d1", 0.0), shopify("e", "d2", 0.3)],
        ),
        incident("a refused order", &["lost"], among_orders(vec![save(1, 4, 30.0, "processing").answered(503)])),
        incident("a redirect", &["lost"], vec![paid(1, 0.0), paid(2, 10.0).answered(308)]),
        incident("a retry", &["retry"], vec![paid(1, 0.0).answered(500), paid(2, 10.0), later(paid(1, 0.0), 3600.0)]),
        incident("a retry by header", &["retry"], vec![shopify("e", "d", 0.0).answered(500), shopify("e", "d", 70.0)]),
        incident("a resend", &["redelivery"], among_orders(vec![orders(3).remove(2).at(900.0)])),
        incident("one event in two batches", &["redelivery"], vec![batch(0.0, &[1, 2]), batch(30.0, &[2, 3])]),
        incident(
            "paid twice",
            &["double-payment"],
            vec![paid(1, 0.0), payment("evt_9", 30.0, "pi_9", "1"), paid(2, 60.0)],
        ),
        incident(
            "overtaken",
            &["out-of-order"],
            vec![subscription("evt_2", 5.0, "active"), later(subscription("evt_1", 0.0, "incomplete"), 9.0)],
        ),
        incident(
            "an overtaken order",
            &["out-of-order"],
            vec![save(1, 1, 20.0, "completed"), save(1, 1, 10.0, "processing").at(25.0)],
        ),
        incident("a test event", &["wrong-environment"], vec![paid(1, 0.0), test_event]),
        incident(
            "a forgery",
            &["bad-signature"],
            among_orders(vec![save(1, 4, 30.0, "processing").altered("processing", "completed")]),
        ),
    ]
}

/// Writes what is left of the deliveries as numbered pages, and returns their names.
fn damage(sandbox: &Sandbox, deliveries: &[Delivery], random: &mut Rng) -> String {
    let mut records = deliveries.iter().map(Delivery::native).collect_vec();
    for field in ["body", "received_at", "response_status", "headers"] {
        let chance = random.choice([0.0, 0.0, 0.0, 0.4, 1.0]).unwrap();
        for record in records.iter_mut().filter(|_| random.f64() < chance) {
            record.as_object_mut().unwrap().remove(field);
        }
    }
    let size = if random.u8(..3) == 0 { random.usize(1..records.len()) } else { records.len() };
    let pages = records.chunks(size).collect_vec();
    let kept = random.usize(..pages.len());
    let mut names = Vec::new();
    for (at, page) in pages.iter().enumerate().filter(|(at, _)| *at == kept || random.bool()) {
        names.push(format!("page-{at}.json"));
        let page = json!({ "current_page": at + 1, "has_more": at + 1 < pages.len(), "data": page });
        sandbox.write(&names[names.len() - 1], page.to_string());
    }
    names.join(" ")
}

fn kinds(report: &Value, wanted: impl Fn(&Value) -> bool) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap().iter().filter(|finding| wanted(finding));
    findings.map(|finding| finding["kind"].as_str().unwrap()).collect()
}

#[test]
fn whole_evidence_shows_each_incident_as_it_was() {
    for Incident { name, faults, deliveries } in incidents() {
        let sandbox = Sandbox::new();
        sandbox.capture("a", &deliveries);
        let report = sandbox.json(0, "explain a --secret env:SECRET");
        assert_eq!(kinds(&report, |_| true), faults, "{name}: {report:#}");
        assert_eq!(report["conclusion"], if faults.is_empty() { "clear" } else { "faults" }, "{name}: {report:#}");
    }
}

#[test]
fn no_loss_of_evidence_proves_a_falsehood_or_clears_a_fault() {
    let seeds = std::env::var("HOOKSLEUTH_TEST_SEEDS").map_or(12, |seeds| seeds.parse().unwrap());
    let (mut wrong, mut proven, mut runs) = (Vec::new(), 0, 0);
    for (number, Incident { name, faults, deliveries }) in incidents().into_iter().enumerate() {
        let sandbox = Sandbox::new();
        for seed in 0..seeds {
            let pages = damage(&sandbox, &deliveries, &mut Rng::with_seed(seed * 1000 + number as u64));
            let ran = sandbox.run(&format!("explain {pages} --secret env:SECRET --json"));
            // Too little may be left to read at all, and then nothing is claimed.
            let Ok(report) = serde_json::from_str::<Value>(&ran.stdout) else { continue };
            let sure = kinds(&report, |finding| finding["confidence"] == "proven");
            let is_cleared = ran.stdout.contains("Nothing is wrong") || report["conclusion"] == "clear";
            if sure.iter().any(|kind| !faults.contains(kind)) || (is_cleared && !faults.is_empty()) {
                let left = pages.split(' ').map(|page| sandbox.read(page)).join("\n");
                wrong
                    .push(format!("{name}, seed {seed}: {sure:?}\n{left}\n{} {}", report["findings"], report["notes"]));
            }
            (proven, runs) = (proven + sure.len(), runs + 1);
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n\n"));
    assert!(
        runs > seeds * 15 && proven > seeds as usize,
        "too little was left to judge: {proven} proven in {runs} runs"
    );
}
