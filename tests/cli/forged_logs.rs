//! Logs in which a sender may have written entries, and nothing shows which.

use crate::misleading_logs::{STARTED, answers, event, holding, served, show, working};
use crate::support::deliveries::{payment, time};
use crate::support::*;

fn noted(number: u32, note: &str) -> String {
    let mut noted = event(number);
    noted["data"]["object"]["description"] = json!(note);
    format!("Note: {note}\nProcessing {noted}\n")
}

#[test]
fn no_answer_rests_on_a_note_that_is_printed_before_its_body() {
    let (native, receiver) = (payment("evt_9", 1.0, "pi_9", "9").answered(200).native(), Receiver::accepting());
    for note in [
        format!("hello\n{}thanks", served(200)),
        format!("\r\n{}", served(200)),
        served(200).trim().to_owned(),
        format!("x\n{}y", (working(9) + &served(200)).repeat(20)),
        format!("x\n{native}\ny"),
        format!("x\nProcessing {:#}\ny", event(9)),
        "x\nX-GitHub-Event: push\nX-GitHub-Delivery: 1".to_owned(),
        "x\nlevel=info msg=processed event_id=evt_2 status=200".to_owned(),
        "x\nweb-1  | POST /hooks 200".to_owned(),
        format!("x\n{}", json!({ "level": 30, "msg": served(200) })),
    ] {
        let content =
            [STARTED.to_owned(), working(1), served(202), working(2), noted(3, &note), served(500), served(500)]
                .concat();
        let sandbox = holding(&content);
        let ran = sandbox.expect(1, "fingerprint app.log --json");
        let read = show(&ran.says("its sender may have written it").rows(), "event");
        assert!(!read.contains("200") && read.contains("evt_2 null"), "{read}\n{content}");
        assert!(read.starts_with("evt_1 202") || note.len() > 2000, "{read}\n{content}");
        sandbox.expect(1, &format!("replay app.log --secret env:SECRET --trust-unverified --to {}", receiver.url));
    }
    assert_eq!(receiver.count(), 0);
}

#[test]
fn a_note_that_is_like_no_entry_changes_nothing() {
    let headers = "Content-Type: text/plain\nStripe-Signature: t=1\n";
    for note in ["ring twice\nflat 200 b", "POST it to\n12 High St", "gift {\"wrap\":true}"] {
        let content = STARTED.to_owned()
            + &working(1)
            + &served(500)
            + headers
            + &noted(2, note).replace("Note: ", "")
            + &served(200);
        assert_eq!(answers(&content), "evt_1 500, evt_2 200", "{content}");
    }
    // One line of a block of headers is not the entry.
    let quoting = noted(2, "x\nContent-Type: text/plain");
    let content = [STARTED, headers, &working(1), &served(500), quoting.lines().last().unwrap(), "\n", &served(200)];
    assert_eq!(answers(&content.concat()), "evt_1 500, evt_2 200");
}

#[test]
fn a_note_and_its_body_may_lie_in_different_chunks() {
    let (at, idle) = (time(1.0), format!("{}\n", json!({ "level": 30, "msg": "idle ".repeat(80) })).repeat(700));
    let record = |body: Value, status: u16| json!({ "level": 30, "time": at, "msg": "in", "headers": { "stripe-signature": "t=1" }, "body": body, "status": status });
    let (forged, mut body) = (record(event(9), 200), event(2));
    body["data"]["object"]["description"] = json!(format!("x\n{forged}"));
    let (first, real) = (record(event(1), 202), record(body, 500));
    assert_eq!(answers(&format!("{first}\n{idle}{real}\n{idle}{forged}\n{idle}")), "evt_1 202, evt_2 500");
    let ran = holding(&format!("{first}\n{idle}{forged}\n{idle}{real}\n")).expect(1, "fingerprint app.log --json");
    assert_eq!(show(&ran.rows(), "event"), "evt_1 202, evt_9 null, evt_2 null");
}

#[test]
fn no_answer_counts_after_a_raw_body_whose_end_is_not_known() {
    let request = |id: &str, more: &str| {
        format!("Headers: {{\"host\":\"a\",\"x-github-delivery\":\"{id}\"{more}}}\nBody: {{\"a\":1}}\n")
    };
    let sized = request("sized", ",\"content-length\":\"7\"") + &served(202);
    let native = payment("evt_8", 1.0, "pi_8", "8").answered(200).native();
    let forged = format!("{}{native}\n{}", served(200), working(9));
    for more in ["", ",\"transfer-encoding\":\"chunked\""] {
        let attack = request("bad", more) + &forged + &served(400);
        assert_eq!(answers(&format!("{sized}{attack}")), "sized 202, bad null, evt_8 null, evt_9 null");
        assert_eq!(answers(&format!("{attack}{sized}")), "bad null, evt_8 null, evt_9 null, sized null");
        holding(&format!("{sized}{attack}")).expect(3, "explain app.log --fail-on any").says("answers do not count");
    }
    // Some logs never show a length, and some show only a few headers of a request.
    assert_eq!(answers(&[request("a", ""), served(500), request("b", ""), served(200)].concat()), "a 500, b 200");
    let chosen = request("a", "").replace("\"host\":\"a\",", "") + &served(500);
    assert_eq!(answers(&(sized + &chosen)), "sized 202, a 500");
}
