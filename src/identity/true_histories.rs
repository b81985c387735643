//! Checks grouping and doubt against every short history that a WooCommerce order can really have.

use std::time::Duration;

use itertools::{Itertools, iproduct};

use super::{Evidence, Fingerprint, Fingerprinter, Rules, merge};
use crate::delivery::{Arrival, Delivery, Fidelity};
use crate::provider::{Keys, Providers};
use crate::time::Time;

const SAVES: usize = 5;
/// When resends arrive, in milliseconds: after every other request.
const LATE: u64 = 600_000;

#[derive(Clone, Copy, Debug)]
struct Shop {
    /// With the older order storage, most changes leave the modified time as it is.
    clock_moves: bool,
    /// Milliseconds between saves.
    pace: u64,
    /// How far a second webhook is behind the first.
    lag: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct SentRequest {
    webhook: u8,
    sent: u64,
    modified: u64,
    status: u8,
    /// The true change that it tells of.
    change: usize,
}

#[derive(Clone)]
struct ArrivedRequest {
    request: SentRequest,
    at: u64,
    fingerprint: Fingerprint,
}

fn time(milliseconds: u64) -> Time {
    Time::parse("2026-03-14T10:00:00Z").unwrap().plus(Duration::from_millis(milliseconds))
}

fn arrive(fingerprinter: &mut Fingerprinter, request: SentRequest, at: u64) -> ArrivedRequest {
    let mut delivery = Delivery { arrival: Some(Arrival::exactly(time(at))), ..Delivery::default() };
    let SentRequest { webhook, sent, modified, status, .. } = request;
    let headers = &mut delivery.request.headers;
    headers.push("X-WC-Webhook-Source", "https://shop.example.com/");
    headers.push("X-WC-Webhook-Topic", "order.updated");
    headers.push("X-WC-Webhook-ID", &webhook.to_string());
    headers.push("X-WC-Webhook-Delivery-ID", &format!("{webhook}-{}", sent / 1000));
    delivery.request.fidelity = Fidelity::Exact;
    let modified = format!("2026-03-14T10:00:{:02}", modified / 1000);
    delivery.request.body = format!(r#"{{"id":1,"status":"s{status}","date_modified_gmt":"{modified}"}}"#).into();
    ArrivedRequest { request, at, fingerprint: fingerprinter.take(&mut delivery) }
}

/// Every sequence of up to `SAVES` saves over three statuses, less those that differ only in the statuses' names.
fn sequences() -> impl Iterator<Item = Vec<u8>> {
    let all = (1..=SAVES).flat_map(|saves| std::iter::repeat_n(0..3u8, saves).multi_cartesian_product());
    all.filter(|statuses| {
        statuses.iter().unique().is_sorted()
            && statuses[0] == 0
            && statuses.iter().all(|s| *s < 2 || statuses.contains(&1))
    })
}

fn requests(shop: Shop, statuses: &[u8]) -> Vec<SentRequest> {
    let mut requests = Vec::new();
    for (save, &status) in statuses.iter().enumerate() {
        let (now, change) = (save as u64 * shop.pace, statuses[..=save].iter().dedup().count() - 1);
        let modified = if shop.clock_moves { now } else { 0 };
        let copies = [(1, now)].into_iter().chain(shop.lag.map(|lag| (2, now + lag)));
        requests.extend(copies.map(|(webhook, sent)| SentRequest { webhook, sent, modified, status, change }));
    }
    requests.sort_by_key(|request| request.sent);
    requests
}

/// Pairs of a file's deliveries that the product takes to be surely of two changes.
fn told_apart(file: &[ArrivedRequest]) -> Vec<[usize; 2]> {
    let fingerprints = file.iter().map(|arrived| arrived.fingerprint.clone()).collect();
    let evidence = Evidence::new(merge(Vec::new(), vec![fingerprints], Time::default()));
    let look_alikes = evidence.look_alikes().collect_vec();
    let are_apart = |&[a, b]: &[usize; 2]| {
        let changes = [a, b].map(|at| evidence.change_of(at).unwrap());
        let mut doubts =
            look_alikes.iter().filter(|alikes| changes.iter().all(|change| alikes.changes.contains(change)));
        changes[0] != changes[1] && doubts.all(|alikes| alikes.are_apart(a, b))
    };
    (0..file.len()).array_combinations().filter(are_apart).collect()
}

fn check(shop: Shop, file: &[ArrivedRequest], is_whole: bool) {
    let shown = || file.iter().map(|arrived| format!("{}: {:?}", arrived.at, arrived.request)).join("\n");
    let apart = told_apart(file);
    for &[a, b] in &apart {
        // Where the modified time stands still, a resend without its original reads exactly like a return.
        let lacks_original = file[b].at == LATE && file[..b].iter().all(|other| other.request != file[b].request);
        let is_hidden = lacks_original
            && file.iter().any(|other| {
                other.request.change > file[b].request.change
                    && other.request.modified / 1000 == file[b].request.modified / 1000
            });
        let is_one = file[a].request.change == file[b].request.change;
        assert!(!is_one || is_hidden, "{a} and {b} are one change, and would both go; {shop:?}\n{}", shown());
    }
    // One webhook's whole log shows every change, so none may be folded or held.
    if is_whole && shop.lag.is_none() {
        let changes = (0..file.len()).array_combinations();
        let mut changes = changes.filter(|&[a, b]: &[usize; 2]| file[a].request.change != file[b].request.change);
        assert!(changes.all(|pair| apart.contains(&pair)), "a change would not go; {shop:?}\n{}", shown());
    }
}

#[test]
fn copies_of_one_change_are_grouped_or_in_doubt_wherever_a_file_begins() {
    let (providers, keys, rules) = (Providers::default(), Keys::default(), Rules::default());
    let mut fingerprinter = Fingerprinter::new(&providers, &keys, &rules);
    let shops = iproduct!([false, true], [200, 12_000], [None, Some(11), Some(450), Some(15_000)]);
    for (shop, statuses) in
        iproduct!(shops.map(|(clock_moves, pace, lag)| Shop { clock_moves, pace, lag }), sequences().collect_vec())
    {
        let requests = requests(shop, &statuses);
        let log = requests.iter().map(|request| arrive(&mut fingerprinter, *request, request.sent)).collect_vec();
        let resends = requests.iter().map(|request| arrive(&mut fingerprinter, *request, LATE)).collect_vec();
        for start in 0..log.len() {
            for end in start + 1..=log.len() {
                check(shop, &log[start..end], start == 0);
            }
            for resend in &resends {
                check(shop, &[&log[start..], std::slice::from_ref(resend)].concat(), false);
            }
        }
    }
}
