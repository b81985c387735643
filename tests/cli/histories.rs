//! Random true histories, cut into overlapping files and replayed in any order.

use fastrand::Rng;
use itertools::Itertools;

use crate::support::*;

const ORDERS: u64 = 12;

/// The deliveries in order of arrival, and each order's true changes. A header, which the product
/// does not read, says which true change a delivery is of.
fn history(random: &mut Rng, resends: bool) -> (Vec<Delivery>, Vec<Vec<&'static str>>) {
    let (mut deliveries, mut truth) = (Vec::new(), Vec::new());
    for id in 0..ORDERS {
        // With the older order storage, the modified time often stands still.
        let (clock_moves, lag) =
            (random.u8(..3) > 0, random.choice([None, Some(0.011), Some(0.45), Some(7.0)]).unwrap());
        let (mut now, mut changes) = (random.f64() * 20.0, Vec::new());
        for _ in 0..random.usize(2..7) {
            now += random.choice([0.2, 0.3, 1.5, 12.0]).unwrap();
            let status = random.choice(["processing", "on-hold", "completed"]).unwrap();
            if changes.last() != Some(&status) {
                changes.push(status);
            }
            let body = order(id, status, if clock_moves { now } else { 0.0 });
            let send =
                |webhook, at| woo(webhook, at, body.clone()).header("X-True-Change", &(changes.len() - 1).to_string());
            deliveries.push(send(1, now));
            deliveries.extend(lag.map(|lag| send(2, now + lag)));
            deliveries.extend((random.u8(..8) == 0 && (resends || clock_moves)).then(|| send(1, now).at(now + 600.0)));
        }
        truth.push(changes);
    }
    deliveries.sort_by(|a, b| a.at.partial_cmp(&b.at).unwrap());
    (deliveries, truth)
}

fn check(seed: u64, shuffled: bool) {
    let mut random = Rng::with_seed(seed);
    // With no modified time, nothing tells a resend from a new change until its original is seen.
    let (deliveries, truth) = history(&mut random, !shuffled);
    let cuts =
        (0..3).map(|_| random.usize(1..deliveries.len())).chain([0, deliveries.len()]).sorted().dedup().collect_vec();
    let mut files =
        cuts.windows(2).map(|cut| &deliveries[cut[0].saturating_sub(random.usize(..12))..cut[1]]).collect_vec();
    if shuffled {
        random.shuffle(&mut files);
    }
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    for &file in &files {
        sandbox.capture("part.jsonl", file);
        let ran = sandbox.run(&format!("replay part.jsonl --to {}", receiver.url));
        assert!(matches!(ran.code, 0 | 5), "seed {seed}: {}{}", ran.stdout, ran.stderr);
    }
    let (got, held) = (receiver.got(), column(&sandbox.rows("ledger list --state held"), "resource"));
    for (id, changes) in truth.iter().enumerate() {
        let sent = got
            .iter()
            .filter(|request| request.json()["id"] == id)
            .map(|request| request.header("x-true-change").unwrap().parse::<usize>().unwrap())
            .collect_vec();
        let held = held.iter().filter(|resource| **resource == id.to_string()).count();
        let of_order = |file: &[Delivery]| {
            let own = file.iter().filter(|d| d.body.contains(&format!("\"id\":{id},")));
            own.map(|d| {
                format!(
                    "{:?} {}",
                    d.at,
                    d.headers
                        .iter()
                        .filter(|(name, _)| name.ends_with("-ID") || name.ends_with("-Change"))
                        .map(|(_, value)| value)
                        .join(" ")
                )
            })
            .join("\n")
        };
        let files = files.iter().map(|file| of_order(file)).join("\n--\n");
        let context = format!("seed {seed}, order {id}: true {changes:?}, sent {sent:?}, {held} held\n{files}");
        assert!(sent.iter().all_unique(), "a change went twice; {context}");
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
    (0..15).chain([400]).for_each(|seed| check(seed, false));
}

#[test]
fn files_in_any_order_repeat_nothing_and_hide_nothing() {
    (100..140).chain([202, 241]).for_each(|seed| check(seed, true));
}
