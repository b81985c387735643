//! The receiver: verify, store, acknowledge, forward once.

use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use itertools::Itertools;
use rustix::process::Signal;

use crate::crashes::{assert_once_or_uncertain, holding_receiver};
use crate::on_both;
use crate::support::deliveries::{orders, payment, ping, plain};
use crate::support::*;

pub struct Listener {
    pub port: u16,
    pub process: Running,
}

impl Listener {
    pub fn start(sandbox: &Sandbox, options: &str) -> Listener {
        let port = free_port();
        let mut listener = Listener {
            port,
            process: sandbox.spawn(&format!("listen --bind 127.0.0.1:{port} {options} >> listen.log")),
        };
        wait_until("it listens", || {
            assert!(listener.process.child().try_wait().unwrap().is_none(), "listen ended");
            wire::exchange(port, "GET /healthz", &[], b"").is_some()
        });
        listener
    }

    pub fn forwarding(sandbox: &Sandbox, receiver: &Receiver) -> Listener {
        Listener::start(sandbox, &format!("--secret env:SECRET --to {}", receiver.url))
    }

    pub fn health(&self) -> Value {
        wire::exchange(self.port, "GET /healthz", &[], b"").unwrap().json()
    }

    pub fn stop(mut self) {
        self.process.signal(Signal::TERM);
        let ran = self.process.wait();
        assert_eq!(ran.code, 0, "{}", ran.stderr);
    }
}

fn log(sandbox: &Sandbox) -> Vec<String> {
    let lines = sandbox.read("listen.log");
    let lines = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.map(|line| format!("{} {}", line["decision"].as_str().unwrap(), line["result"].as_str().unwrap())).collect()
}

pub fn wait_until_settled(sandbox: &Sandbox) {
    wait_until("all is forwarded", || {
        sandbox.rows("ledger list --state received,processing,retryable_failed").is_empty()
    });
}

#[test]
fn a_restart_holds_none_of_what_is_queued() {
    let (sandbox, port) = (Sandbox::new(), free_port());
    let options = format!("--trust-unverified --to http://127.0.0.1:{port}/replayed");
    let listener = Listener::start(&sandbox, &options);
    assert_eq!([0.0, 1.0].map(|at| plain(at, &[], "id=tr_1").post(listener.port)), [Some(200); 2]);
    listener.stop();
    let receiver = Receiver::start(port, None, std::sync::Arc::new(|_, _| Reply::Status(200)));
    let _listener = Listener::start(&sandbox, &options);
    wait_until_settled(&sandbox);
    assert_eq!(receiver.count(), 2);
}

on_both! {
    fn a_new_key_holds_what_a_pruned_body_may_have_taken(sandbox) {
        let receiver = Receiver::accepting();
        for (key, status) in [("ship:{body.id}", "processing"), ("ship:{body.id}:{body.status}", "completed")] {
            let listener = Listener::start(&sandbox, &format!("--secret env:SECRET --key '{key}' --to {}", receiver.url));
            assert_eq!(woo(1, 0.0, order(1, status, 0.0)).post(listener.port), Some(200));
            wait_until_settled(&sandbox);
            sandbox.expect(1, "ledger copy --to other.db").says("a run is sending");
            listener.stop();
            sandbox.expect(0, "ledger prune --older-than 0s");
        }
        assert_eq!(receiver.orders(), ["1 processing"]);
        assert_eq!(column(&sandbox.rows("ledger list --state held"), "reason"), ["pruned"]);
    }

    fn a_key_is_not_forwarded_again_under_a_new_token(sandbox) {
        let receiver = Receiver::accepting();
        for (token, at) in [("A", 0.0), ("B", 100.0)] {
            let listener = Listener::start(&sandbox, &format!("--secret env:SECRET --key 'ship:{{resource}}' --to {}?token={token}", receiver.url));
            assert_eq!(woo(1, at, order(1, token, at)).post(listener.port), Some(200));
            wait_until_settled(&sandbox);
            listener.stop();
        }
        assert_eq!(receiver.orders(), ["1 A"]);
        assert_eq!(column(&sandbox.rows("ledger list --state held"), "reason"), ["maybe-this-receiver"]);
    }

    fn repeats_get_200_and_real_changes_go_through(sandbox) {
        let receiver = Receiver::accepting();
        let listener = Listener::forwarding(&sandbox, &receiver);
        let sent = [(1, "processing"), (1, "processing"), (2, "processing"), (1, "on-hold"), (1, "processing")];
        for (webhook, status) in sent {
            assert_eq!(woo(webhook, 0.0, order(1, status, 0.0)).post(listener.port), Some(200));
        }
        listener.stop();
        assert_eq!(receiver.orders(), ["1 processing", "1 on-hold", "1 processing"]);
        assert_eq!(log(&sandbox).iter().filter(|line| *line == "duplicate repeat").count(), 2);
        assert!(!sandbox.read("listen.log").contains("zoe"));
        assert_eq!(sandbox.findings(""), ["duplicate-registration", "no-op-update", "shared-delivery-id"]);
    }

    fn a_kill_under_load_loses_nothing_acknowledged_and_repeats_nothing(sandbox) {
        let (receiver, deliveries, acknowledged) = (Receiver::accepting(), orders(400), Mutex::new(Vec::new()));
        for kill_after in [60, 220] {
            let mut listener = Listener::forwarding(&sandbox, &receiver);
            let port = listener.port;
            std::thread::scope(|scope| {
                for part in deliveries.chunks(50) {
                    scope.spawn(|| part.iter().filter(|d| d.post(port) == Some(200)).for_each(|d| acknowledged.lock().unwrap().push(d.body.clone())));
                }
                wait_until("it is under load", || acknowledged.lock().unwrap().len() > kill_after);
                listener.process.signal(Signal::KILL);
            });
        }
        let listener = Listener::forwarding(&sandbox, &receiver);
        let stored = column(&sandbox.expect(0, "export --reveal").rows(), "body");
        assert!(acknowledged.lock().unwrap().iter().all(|body| stored.contains(body)));
        assert!(deliveries.iter().all(|d| d.post(listener.port) == Some(200)));
        wait_until_settled(&sandbox);
        assert_once_or_uncertain(&sandbox, &receiver, 400);
    }

    fn two_replicas_forward_each_once(sandbox) {
        let receiver = Receiver::accepting();
        let replicas = [(); 2].map(|()| Listener::forwarding(&sandbox, &receiver));
        std::thread::scope(|scope| {
            for port in replicas.iter().cycle().take(4).map(|replica| replica.port) {
                scope.spawn(move || assert!(orders(40).iter().all(|d| d.post(port) == Some(200))));
            }
        });
        wait_until_settled(&sandbox);
        assert_eq!((receiver.count(), receiver.orders().iter().unique().count()), (40, 40));
    }

    fn other_commands_settle_the_ledger_while_it_runs(sandbox) {
        let receiver = Receiver::scripted(&[Reply::Status(500), Reply::Status(429)]);
        let listener = Listener::start(&sandbox, &format!("--secret env:SECRET --key 'ship:{{resource}}' --to {}", receiver.url));
        assert_eq!(orders(1)[0].post(listener.port), Some(200));
        wait_until("it needs a person", || listener.health()["needs_person"] == 1);
        sandbox.expect(0, "ledger resolve ship:1 --as absent --note checked");
        wait_until("it is sent again", || sandbox.states() == ["accepted"]);
        assert_eq!((receiver.count(), listener.health()["needs_person"].clone()), (3, json!(0)));
    }
}

#[test]
fn a_bad_signature_gets_401_and_leaves_nothing_behind() {
    let (sandbox, receiver) = (Sandbox::new().with("OLD", "older"), Receiver::accepting());
    let listener = Listener::start(
        &sandbox,
        &format!(
            "--secret woocommerce=env:OLD --secret woocommerce=env:SECRET --secret stripe=env:SECRET --max-body 1000 --to {}",
            receiver.url
        ),
    );
    let real = orders(1).remove(0);
    let refused = [
        real.clone().altered("Zo", "Forged"),
        real.clone().without("X-WC-Webhook-Signature"),
        payment("evt_old", 0.0, "pi_1", "1"),
    ];
    assert_eq!(refused.map(|d| d.post(listener.port).unwrap()), [401; 3]);
    assert_eq!(real.clone().altered("Zo", &"o".repeat(2000)).post(listener.port), Some(413));
    assert_eq!([ping(1, 0.0).post(listener.port), real.post(listener.port)], [Some(200); 2]);
    listener.stop();
    assert_eq!(receiver.orders(), ["1 processing"]);
    assert_eq!(column(&sandbox.rows("fingerprint"), "role"), ["ping", "event"]);
    assert_eq!(log(&sandbox).iter().filter(|line| *line == "signature refused").count(), 3);
}

#[test]
fn forwarding_needs_a_secret_and_capturing_does_not() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.expect(2, &format!("listen --to {}", receiver.url)).says("--trust-unverified");
    let listener = Listener::start(&sandbox, "");
    assert_eq!(wire::post(listener.port, "/replayed", &orders(1)[0].headers, orders(1)[0].body.as_bytes()), Some(200));
    listener.stop();
    assert_eq!(log(&sandbox), ["delivery captured"]);
    // Its own 200 must not pass for the answer of the receiver behind it.
    sandbox.expect(0, &format!("replay --from-ledger --to {}", receiver.url));
    assert_eq!(receiver.count(), 1);
}

#[test]
fn a_failed_write_gets_503_and_the_retry_gets_through() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let listener =
        Listener::start(&sandbox, &format!("--secret env:SECRET --lock-timeout 100ms --to {}", receiver.url));
    let holder = rusqlite::Connection::open(sandbox.path("ledger.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(orders(1)[0].post(listener.port), Some(503));
    drop(holder);
    assert_eq!(orders(1)[0].post(listener.port), Some(200));
    listener.stop();
    assert_eq!(receiver.count(), 1);
}

#[test]
fn sigterm_waits_for_what_is_in_flight() {
    let (sandbox, (receiver, barrier)) = (Sandbox::new(), holding_receiver());
    let mut listener = Listener::forwarding(&sandbox, &receiver);
    assert_eq!(orders(1)[0].post(listener.port), Some(200));
    barrier.wait();
    listener.process.signal(Signal::TERM);
    wait_until("it takes no more", || std::net::TcpStream::connect(("127.0.0.1", listener.port)).is_err());
    barrier.wait();
    assert_eq!((listener.process.wait().code, sandbox.states()), (0, vec!["accepted".to_owned()]));
}

#[test]
fn a_target_that_keeps_failing_is_probed_until_it_is_back() {
    static DOWN: AtomicBool = AtomicBool::new(true);
    let (sandbox, receiver) =
        (Sandbox::new(), Receiver::new(|_, _| Reply::Status(if DOWN.load(SeqCst) { 429 } else { 200 })));
    let listener = Listener::forwarding(&sandbox, &receiver);
    assert!(orders(30).iter().all(|d| d.post(listener.port) == Some(200)));
    wait_until("it pauses", || listener.health()["target"] == "paused");
    assert!(receiver.count() < 20);
    DOWN.store(false, SeqCst);
    wait_until_settled(&sandbox);
    listener.stop();
    assert_eq!(sandbox.states(), ["accepted"; 30]);
    assert_eq!(
        log(&sandbox).into_iter().filter(|line| line.starts_with("target")).collect_vec(),
        ["target paused", "target resumed"]
    );
}

#[test]
fn rules_fold_and_ignore_and_the_log_says_so() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let listener = Listener::start(
        &sandbox,
        &format!("--secret env:SECRET --provider woocommerce --config {} --to {}", fixture("shop.toml"), receiver.url),
    );
    let mut moved = order(1, "processing", 5.0);
    moved["billing"]["first_name"] = json!("Ann");
    for body in [
        order(1, "processing", 0.0),
        moved,
        order(1, "failed", 7.0),
        order(1, "completed", 9.0),
        order(1, "pending", -5.0),
    ] {
        assert_eq!(woo(1, 0.0, body).post(listener.port), Some(200));
    }
    listener.stop();
    assert_eq!(receiver.orders(), ["1 processing", "1 completed"]);
    assert!(
        sandbox.read("listen.log").contains(r#""fields":["billing.first_name"]"#)
            && !sandbox.read("listen.log").contains("Ann")
    );
    assert_eq!(log(&sandbox).iter().filter(|line| *line == "transition ignored").count(), 2);
}

#[test]
fn a_busy_order_is_deduped_beyond_the_recent_past() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let listener = Listener::forwarding(&sandbox, &receiver);
    let changes = (0..150).map(|step| woo(1, step as f64, order(1, &format!("step-{step}"), 0.0))).collect_vec();
    assert!(changes.iter().chain(&changes[..3]).all(|d| d.post(listener.port) == Some(200)));
    wait_until_settled(&sandbox);
    assert_eq!(receiver.orders(), (0..150).map(|step| format!("1 step-{step}")).collect_vec());
}

#[test]
#[cfg(target_os = "linux")]
fn slow_clients_with_large_bodies_neither_fill_memory_nor_starve_others() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    let mut listener = Listener::forwarding(&sandbox, &receiver);
    let (megabyte, port) = (vec![b' '; 1 << 20], listener.port);
    let stall = |megabytes: usize| {
        let mut stream = std::net::TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_write_timeout(Some(Duration::from_secs(2))).unwrap();
        let _ = stream.write_all(b"POST / HTTP/1.1\r\nContent-Length: 30000000\r\n\r\n");
        let _ = (0..megabytes).try_for_each(|_| stream.write_all(&megabyte));
        stream
    };
    let _stalled = [20; 30].into_iter().chain([0; 200]).map(stall).collect_vec();
    assert_eq!(orders(1)[0].post(port), Some(200));
    let status = std::fs::read_to_string(format!("/proc/{}/status", listener.process.child().id())).unwrap();
    let peak: u64 = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    assert!(peak < 300_000, "600 MB were offered, and {peak} kB were held");
}

#[test]
fn requests_that_come_one_by_one_share_an_origin_even_after_a_failed_write() {
    let sandbox = Sandbox::new();
    let (listener, deliveries) = (Listener::start(&sandbox, "--secret env:SECRET"), orders(4));
    let ledger = rusqlite::Connection::open(sandbox.path("ledger.db")).unwrap();
    ledger.execute_batch("CREATE TRIGGER full BEFORE INSERT ON deliveries BEGIN SELECT RAISE(ABORT, ''); END").unwrap();
    assert_eq!(deliveries[0].post(listener.port), Some(503));
    ledger.execute_batch("DROP TRIGGER full").unwrap();
    assert_eq!(deliveries.iter().map(|delivery| delivery.post(listener.port)).collect_vec(), [Some(200); 4]);
    listener.stop();
    assert_eq!(column(&sandbox.rows("fingerprint"), "resource"), ["1", "2", "3", "4"]);
    assert_eq!(ledger.query_row("SELECT count(*) FROM origins", [], |row| row.get(0)), Ok(1));
}
