//! Random true histories, cut into overlapping files and replayed in any order.

use fastrand::Rng;
use itertools::Itertools;

use crate::support::*;

const ORDERS: u64 = 12;
/// Resends come from this second on, when all else is over.
const LATE: f64 = 120.0;

struct History {
    changes: Vec<&'static str>,
    /// With the older order storage, most changes leave the modified time as it is.
    clock_moves: bool,
}

/// The deliveries in order of arrival, and what really happened to each order. Headers that the
/// product does not read say which true change a delivery is of, and which request a resend repeats.
fn histories(random: &mut Rng) -> (Vec<Delivery>, Vec<History>) {
    let (mut deliveries, mut truth) = (Vec::new(), Vec::new());
    for id in 0..ORDERS {
        let (clock_moves, lag) =
            (random.u8(..3) > 0, random.choice([None, Some(0.011), Some(0.45), Some(7.0)]).unwrap());
        let (mut now, mut changes) = (random.f64() * 20.0, Vec::new());
        for save in 0..random.usize(2..7) {
            now += random.choice([0.2, 0.3, 1.5, 12.0]).unwrap();
            let status = random.choice(["processing", "on-hold", "completed"]).unwrap();
            if changes.last() != Some(&status) {
                changes.push(status);
            }
            let body = order(id, status, if clock_moves { now } else { 0.0 });
            for (webhook, at) in [(1, now)].into_iter().chain(lag.map(|lag| (2, now + lag))) {
                let request = woo(webhook, at, body.clone())
                    .header("X-True-Change", &(changes.len() - 1).to_string())
                    .header("X-True-Request", &format!("{webhook}.{save}"));
                deliveries.extend((random.u8(..10) == 0).then(|| request.clone().at(LATE + random.f64() * 900.0)));
                deliveries.push(request);
            }
        }
        truth.push(History { changes, clock_moves });
    }
    deliveries.sort_by(|a, b| a.at.partial_cmp(&b.at).unwrap());
    (deliveries, truth)
}

fn label<'a>(d: &'a Delivery, name: &str) -> &'a str {
    &d.headers.iter().find(|(other, _)| other == name).unwrap().1
}

/// Whether some file has a resend whose original is in none given so far.
fn resend_comes_first(files: &[Vec<&Delivery>]) -> bool {
    let given = files.iter().flatten().unique_by(|d| label(d, "X-True-Request"));
    given.into_iter().any(|d| d.at >= Some(LATE))
}

fn check(seed: u64, shuffled: bool) {
    let mut random = Rng::with_seed(seed);
    let (deliveries, truth) = histories(&mut random);
    let cuts =
        (0..5).map(|_| random.usize(1..deliveries.len())).chain([0, deliveries.len()]).sorted().dedup().collect_vec();
    let mut files =
        cuts.windows(2).map(|cut| &deliveries[cut[0].saturating_sub(random.usize(1..12))..cut[1]]).collect_vec();
    if shuffled {
        random.shuffle(&mut files);
    }
    let (sandbox, receiver, mut said) = (Sandbox::new(), Receiver::accepting(), String::new());
    for &file in &files {
        sandbox.capture("part.jsonl", file);
        let ran = sandbox.run(&format!("replay part.jsonl --json --to {}", receiver.url));
        assert!(matches!(ran.code, 0 | 5), "seed {seed}: {}{}", ran.stdout, ran.stderr);
        said += &ran.stdout;
    }
    let (got, held) = (receiver.got(), column(&sandbox.rows("ledger list --state held"), "resource"));
    for (id, History { changes, clock_moves }) in truth.iter().enumerate() {
        let sent = got
            .iter()
            .filter(|request| request.json()["id"] == id)
            .map(|request| request.header("x-true-change").unwrap().parse::<usize>().unwrap())
            .collect_vec();
        let held = held.iter().filter(|resource| **resource == id.to_string()).count();
        let is_own = |d: &&Delivery| d.body.contains(&format!("\"id\":{id},"));
        let files = files.iter().map(|file| file.iter().filter(is_own).collect_vec()).collect_vec();
        let line = |d: &&Delivery| {
            let (request, change) = (label(d, "X-True-Request"), label(d, "X-True-Change"));
            format!("{:.3}: request {request} of change {change}", d.at.unwrap())
        };
        let listing = files.iter().map(|file| file.iter().map(line).join("\n")).join("\n--\n");
        let context = format!("seed {seed}, order {id}: true {changes:?}, sent {sent:?}, {held} held\n{listing}");
        if !sent.iter().all_unique() {
            // The one case that no evidence shows in time; a test below demonstrates it.
            assert!(!clock_moves && resend_comes_first(&files), "a change went twice; {context}");
            let admission = format!("This evidence shows that order.updated:{id}:");
            assert!(said.contains(&admission), "a change went twice, and no run said so; {context}");
        }
        assert!(sent.len() + held >= changes.len(), "a change was dropped unseen; {context}");
        assert!(
            held > 0 || sent.last().map(|change| changes[*change]) == changes.last().copied(),
            "silently stale; {context}"
        );
        assert!(
            shuffled || sent == (0..changes.len()).collect_vec(),
            "files in order must give the true history; {context}"
        );
    }
}

#[test]
fn files_in_order_give_exactly_the_true_changes() {
    (0..15).for_each(|seed| check(seed, false));
}

#[test]
fn files_in_any_order_repeat_nothing_and_hide_nothing() {
    (100..150).for_each(|seed| check(seed, true));
}

/// Replays each file in turn. Returns the statuses sent, and the last run's report.
fn replayed(files: &[&[Delivery]]) -> (String, Value) {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let reports = files.iter().map(|file| {
        sandbox.capture("part.jsonl", *file);
        sandbox.run(&format!("replay part.jsonl --json --to {}", receiver.url)).rows().remove(0)
    });
    let last = reports.collect_vec().pop().unwrap();
    (receiver.orders().concat().replace("1 ", ""), last)
}

fn save(webhook: u32, at: f64, status: &str, modified: f64) -> Delivery {
    woo(webhook, at, order(1, status, modified))
}

#[test]
fn a_return_goes_only_if_modified_times_or_one_webhooks_order_prove_it() {
    let (a, b) = (save(1, 0.1, "a", 0.0), save(1, 0.4, "b", 0.0));
    for (rest, expected) in [
        (vec![save(1, 0.7, "a", 0.0)], "aba"),
        (vec![save(2, 9.0, "a", 9.0)], "aba"),
        // The second webhook's copy leads, but the first one's shows the order.
        (vec![save(2, 0.2, "a", 0.0), save(2, 0.69, "a", 0.0), save(1, 0.7, "a", 0.0)], "aba"),
        // These may be a lagging copy and a resend of a request that no file has shown yet.
        (vec![save(2, 0.2, "a", 0.0), save(2, 1.1, "a", 0.0)], "ab"),
        (vec![save(2, 0.1, "a", 0.0).at(300.0)], "ab"),
    ] {
        let (sent, report) = replayed(&[&[vec![a.clone(), b.clone()], rest].concat()]);
        assert_eq!((&*sent, &report["states"]["held"]), (expected, &json!(3 - expected.len())));
    }
}

#[test]
fn a_resend_that_reads_just_like_a_return_is_owned_up_to_once_its_original_is_seen() {
    // No modified time moves, so this one file is also the true record of a, b, and a again.
    let original = save(1, 0.0, "a", 0.0);
    let later = [save(1, 5.0, "a", 0.0), save(1, 9.0, "b", 0.0), original.clone().at(300.0)];
    let (sent, report) = replayed(&[&later, &[original.clone(), later[0].clone()]]);
    assert_eq!(sent, "aba");
    assert!(report["warnings"][0].as_str().unwrap().contains("are one change. Each was sent"), "{report}");
    assert_eq!(report["groups"][0]["reason"], "overtaken");
    assert_eq!(replayed(&[&[original], &later]).0, "ab");
}

#[test]
fn a_sent_return_that_later_evidence_puts_in_doubt_is_owned_up_to() {
    let [first, a, b] = [(0.0, "a"), (12.1, "a"), (12.3, "b")].map(|(at, status)| save(1, at, status, 0.0));
    let again = save(1, 14.0, "b", 0.0);
    let (sent, report) = replayed(&[&[first, again.clone(), a.clone().at(700.0)], &[a, b, again]]);
    assert_eq!(sent, "aba");
    assert!(report["warnings"][0].as_str().unwrap().contains("may be a repeat"), "{report}");
}

#[test]
fn arrivals_long_apart_prove_a_return_only_through_a_webhook_that_saw_the_state_between() {
    let (a, b) = (save(1, 0.0, "a", 0.0), save(2, 3600.0, "b", 0.0));
    // The first webhook's queue made one delivery of the last two changes.
    let coalesced = [a.clone(), save(2, 0.1, "a", 0.0), b, save(2, 3605.0, "a", 0.0), save(1, 3609.0, "a", 0.0)];
    assert_eq!(replayed(&[&coalesced]).0, "aba");
    // The last may be the second webhook's copy of the first change, sent again.
    let (sent, report) = replayed(&[&[a, save(1, 3600.0, "b", 0.0), save(2, 90_000.0, "a", 0.0)]]);
    assert_eq!((&*sent, &report["groups"][0]["reason"]), ("ab", &json!("undecided")), "{report}");
}

#[test]
fn logs_of_whole_seconds_keep_their_own_order_whichever_is_read_first() {
    let [early, b, a, again] =
        [(1.0, "a"), (10.2, "b"), (10.6, "a"), (13.0, "a")].map(|(at, status)| save(1, at, status, at));
    let first_a = save(1, 10.1, "a", 10.0);
    for (first, second, one_run, two_runs) in [
        (vec![&a, &again], vec![&b, &a, &again], "ba", "a"),
        (vec![&a], vec![&early, &b, &a], "aba", "a"),
        // The two logs prove that there were three requests, but not which came last.
        (vec![&first_a, &b], vec![&b, &a], "ab", "ab"),
        (vec![&a, &again], vec![&early, &b], "aba", "ab"),
    ] {
        for (runs, expected) in [(&["1.log 2.log"][..], one_run), (&["1.log", "2.log"], two_runs)] {
            let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
            sandbox.write("1.log", first.iter().map(|d| d.logged(true)).join(""));
            sandbox.write("2.log", second.iter().map(|d| d.logged(true)).join(""));
            runs.iter().for_each(|paths| drop(sandbox.run(&format!("replay {paths} --to {}", receiver.url))));
            assert_eq!(receiver.orders().concat().replace("1 ", ""), expected, "{runs:?} {first:?}");
            let held = sandbox.rows("ledger list --state held").len();
            assert_eq!(expected.len() + held, if one_run == "ba" { 2 } else { 3 });
        }
    }
}
