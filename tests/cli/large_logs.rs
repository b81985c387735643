//! A log's size does not change how its entries are read.

use itertools::Itertools;

use crate::misleading_logs::{answers, event, holding};
use crate::support::deliveries::time;
use crate::support::*;

fn record(number: u32, status: Option<u16>) -> Value {
    let (at, headers) = (time(number.into()), json!({ "stripe-signature": "t=1" }));
    json!({ "level": 30, "time": at, "msg": "in", "headers": headers, "body": event(number), "status": status })
}

fn error(number: u32) -> Value {
    json!({ "level": 50, "time": time(number.into()), "msg": format!("could not ship evt_{number}") })
}

#[test]
fn errors_count_however_much_chatter_lies_between_whole_records() {
    let by_member = json!({ "level": "error", "time": time(4.0), "eventId": "evt_4", "message": "oops" });
    let entries = [
        record(1, Some(200)),
        record(2, Some(200)),
        error(2),
        record(3, None),
        error(3),
        record(4, None),
        by_member,
        error(5),
        record(5, Some(500)),
        error(6),
    ];
    // With 700, a chunk ends between every two entries.
    for lines in [0, 250, 700] {
        let idle = vec![json!({ "level": 30, "msg": "idle ".repeat(80) }); lines];
        let all = entries.iter().flat_map(|entry| [entry].into_iter().chain(&idle)).collect_vec();
        for content in [all.iter().join("\n"), json!(all).to_string()] {
            let expected = "evt_1 200, evt_2 200, evt_3 errored, evt_4 errored, evt_5 500, evt_6 errored";
            assert_eq!(answers(&content), expected, "{lines}");
            let gaps = holding(&content).json(3, "explain app.log --fail-on any")["gaps"].take();
            let gap = gaps.as_array().unwrap().iter().exactly_one().unwrap().to_string();
            assert!(gap.contains("answered 200 to evt_2 but logged an error"), "{lines}: {gap}");
        }
    }
}

#[test]
fn a_request_is_joined_across_chunks_after_whole_records() {
    let idle = format!("{}\n", json!({ "level": 30, "msg": "idle ".repeat(80) })).repeat(700);
    let answer =
        json!({ "level": 30, "time": time(2.0), "method": "POST", "url": "/hooks", "status": 503, "msg": "out" });
    let content = format!("{}\n{idle}{}\n{idle}{answer}\n", record(1, Some(200)), record(2, None));
    assert_eq!(answers(&content), "evt_1 200, evt_2 503");
}

#[test]
fn a_native_record_and_its_error_are_one_delivery_wherever_they_stand() {
    let native = |number: u32| {
        let (at, headers) = (time(number.into()), json!({ "stripe-signature": "t=1", "padding": "x".repeat(4_000) }));
        json!({ "received_at": at, "headers": headers, "body": event(number).to_string() })
    };
    let lines = |last: u32| (1..=last).map(|number| native(number).to_string().len() + 1).sum::<usize>();
    // A chunk ends at 1.25 MiB, so one of these has its error in the chunk after it.
    let at_the_end = (280..).find(|last| lines(*last) > 1_280 << 10).unwrap() - 2;
    for failed in [1, 270, at_the_end, at_the_end + 1] {
        let (mut all, count) = ((1..=failed + 3).map(native).collect_vec(), failed as usize + 3);
        all.insert(count - 1, error(failed));
        for content in [all.iter().join("\n"), json!(all).to_string(), format!("{:#}", json!(all))] {
            let expected =
                (1..=failed + 3).map(|n| format!("evt_{n} {}", if n == failed { "errored" } else { "null" }));
            assert_eq!(answers(&content), expected.collect_vec().join(", "), "{failed}");
        }
    }
}
