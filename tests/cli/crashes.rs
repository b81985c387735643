//! Kills, interrupts, a full disk and a locked ledger: nothing is sent twice, or unrecorded.

use std::sync::{Arc, Barrier};
use std::time::Duration;

use itertools::Itertools;
use rustix::process::Signal;

use crate::on_both;
use crate::support::deliveries::orders;
use crate::support::*;

/// Holds its first request until the test has met it twice at the barrier.
pub fn holding_receiver() -> (Receiver, Arc<Barrier>) {
    let barrier = Arc::new(Barrier::new(2));
    let own = barrier.clone();
    let receiver = Receiver::new(move |_, number| {
        if number == 0 {
            own.wait();
            own.wait();
        }
        Reply::Status(200)
    });
    (receiver, barrier)
}

/// Each order must have been received exactly once, or be uncertain and received at most once.
#[track_caller]
pub fn assert_once_or_uncertain(sandbox: &Sandbox, receiver: &Receiver, operations: usize) {
    let (received, listed) =
        (receiver.got().iter().map(|request| request.json()["id"].to_string()).counts(), sandbox.rows("ledger list"));
    assert_eq!(listed.len(), operations);
    for operation in listed {
        let times = received.get(operation["resource"].as_str().unwrap()).copied().unwrap_or(0);
        assert!(
            matches!((operation["state"].as_str().unwrap(), times), ("accepted", 1) | ("uncertain", 0 | 1)),
            "received {times} times: {operation}"
        );
    }
}

on_both! {
    fn a_kill_after_the_claim_and_before_the_send(sandbox) {
        let receiver = Receiver::accepting();
        sandbox.capture("a.jsonl", &orders(2));
        // The lifecycle's command runs in just that gap.
        sandbox.write("rules.toml", "[lifecycle]\nstatus = '{body.status}'\nallow = {}\ncurrent = 'kill -9 $PPID'\n");
        let replay = format!("replay a.jsonl --concurrency 1 --to {}", receiver.url);
        sandbox.expect(-1, &format!("{replay} --config rules.toml"));
        wait_until("the claim is uncertain", || sandbox.states() == ["uncertain", "received"]);
        sandbox.expect(1, &replay).says("a ledger keeps no command");
        sandbox.expect(5, &format!("{replay} --no-rules"));
        assert_eq!(receiver.orders(), ["2 processing"]);
        sandbox.expect(0, "ledger reconcile --exec 'echo absent'");
        sandbox.expect(0, &replay);
        assert_eq!(receiver.orders(), ["2 processing", "1 processing"]);
    }

    fn a_kill_after_the_receiver_committed(sandbox) {
        let (receiver, barrier) = holding_receiver();
        sandbox.capture("a.jsonl", &[woo(1, 0.0, order(1, "processing", 0.0)), woo(1, 9.0, order(1, "completed", 9.0))]);
        let replay = format!("replay a.jsonl --to {}", receiver.url);
        let mut first = sandbox.spawn(&replay);
        barrier.wait();
        // While its run lives, the claim stands, and a second run waits its turn.
        assert_eq!(sandbox.states(), ["processing", "received"]);
        let second = sandbox.spawn(&replay);
        std::thread::sleep(Duration::from_millis(300));
        assert_eq!(receiver.count(), 1);
        first.signal(Signal::KILL);
        assert_eq!(second.wait().code, 5);
        assert_eq!(receiver.orders(), ["1 processing", "1 completed"]);
        assert_eq!(sandbox.states(), ["uncertain", "accepted"]);
    }

    fn kills_at_random_moments(sandbox) {
        let receiver = Receiver::new(|_, _| {
            std::thread::sleep(Duration::from_millis(4));
            Reply::Status(200)
        });
        sandbox.capture("a.jsonl", &orders(300));
        let (replay, mut random) = (format!("replay a.jsonl --to {}", receiver.url), fastrand::Rng::with_seed(7));
        for round in 0..12 {
            let (mut run, before) = (sandbox.spawn(&replay), receiver.count());
            // Some kills fall in the planning, and the others in the sending.
            if round % 3 > 0 {
                wait_until("it sends", || receiver.count() > before || run.child().try_wait().unwrap().is_some());
            }
            std::thread::sleep(Duration::from_micros(random.u64(..if round % 3 > 0 { 15_000 } else { 120_000 })));
        }
        sandbox.run(&replay);
        assert_once_or_uncertain(&sandbox, &receiver, 300);
        assert!((1..=12 * 4).contains(&sandbox.rows("ledger list --state uncertain").len()));
    }
}

#[test]
fn what_a_person_settles_during_a_run_is_not_sent_from_its_plan() {
    let (sandbox, (receiver, barrier)) = (Sandbox::new(), holding_receiver());
    sandbox.capture("a.jsonl", &orders(3));
    let run = sandbox.spawn(&format!("replay a.jsonl --concurrency 1 --to {}", receiver.url));
    barrier.wait();
    sandbox.expect(0, "ledger resolve 2 --as done --note 'shipped by hand'");
    barrier.wait();
    assert_eq!(run.wait().code, 0);
    assert_eq!(receiver.orders(), ["1 processing", "3 processing"]);
}

#[test]
fn ctrl_c_lets_what_is_in_flight_finish() {
    let (sandbox, (receiver, barrier)) = (Sandbox::new(), holding_receiver());
    sandbox.capture("a.jsonl", &orders(3));
    let mut run = sandbox.spawn(&format!("replay a.jsonl --concurrency 1 --to {}", receiver.url));
    barrier.wait();
    run.signal(Signal::INT);
    std::thread::sleep(Duration::from_millis(500));
    barrier.wait();
    assert_eq!(run.wait().says("interrupted").code, 4);
    assert_eq!(sandbox.states(), ["accepted", "received", "received"]);
    sandbox.expect(0, &format!("replay --to {}", receiver.url));
    assert_eq!(receiver.count(), 3);
}

#[test]
fn a_second_ctrl_c_leaves_no_command_running() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.jsonl", &orders(1));
    let mut run =
        sandbox.spawn("replay a.jsonl --exec 'touch began; sleep 20; touch shipped' --target erp --yes --trust-unverified 3>&1 2> log");
    wait_until("the command runs", || sandbox.path("began").exists());
    run.signal(Signal::INT);
    wait_until("it says what it waits for", || sandbox.read("log").contains("1 attempt in flight"));
    run.signal(Signal::INT);
    // The command holds descriptor 3, so this also waits for it.
    assert_eq!(run.wait().code, 130);
    assert_eq!((sandbox.states(), sandbox.path("shipped").exists()), (vec!["uncertain".to_owned()], false));
}

#[test]
fn a_full_disk_sends_nothing_unrecorded() {
    let mut stopped_midway = false;
    for blocks in [40, 400, 1600] {
        let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
        sandbox.capture("a.jsonl", &orders(200));
        let replay = format!("replay a.jsonl --to {}", receiver.url);
        let ran = Ran::from(
            sandbox.shell(&format!("trap '' XFSZ; ulimit -f {blocks}; exec hooksleuth {replay}")).output().unwrap(),
        );
        assert_eq!(ran.says("ledger").says("the disk is full").code, 1);
        stopped_midway |= receiver.count() > 0;
        sandbox.run(&replay);
        assert_once_or_uncertain(&sandbox, &receiver, 200);
    }
    assert!(stopped_midway);
}

#[test]
fn a_locked_ledger_sends_nothing() {
    let (sandbox, receiver) = (Sandbox::new(), Receiver::accepting());
    sandbox.capture("a.jsonl", &orders(2));
    sandbox.expect(0, "import a.jsonl");
    let holder = rusqlite::Connection::open(sandbox.path("ledger.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    let replay = format!("replay a.jsonl --lock-timeout 100ms --to {}", receiver.url);
    sandbox.expect(1, &replay).says("ledger.db: another process keeps it locked");
    assert_eq!(receiver.count(), 0);
    drop(holder);
    sandbox.expect(0, &replay);
    assert_eq!(receiver.count(), 2);
}

const TO_A_COMMAND: &str = "replay a --secret env:SECRET --target wms --yes --exec";

#[test]
#[cfg(target_os = "linux")]
fn a_command_that_outlives_its_run_has_the_whole_body() {
    let (sandbox, mut body) = (Sandbox::new(), order(1, "processing", 0.0));
    body["note"] = "long ".repeat(100_000).into();
    let delivery = woo(1, 0.0, body);
    sandbox.capture("a", [&delivery]);
    sandbox.write("work", "kill -9 $1; cat > part; mv part got");
    sandbox.run(&format!("{TO_A_COMMAND} 'exec 3<&0; setsid sh work $PPID <&3 2> /dev/null & wait'"));
    wait_until("the command has read it", || sandbox.path("got").exists());
    assert!(sandbox.read("got") == delivery.body);
}

#[test]
fn a_command_reads_a_body_of_any_size_from_a_pipe() {
    let (sandbox, mut body) = (Sandbox::new(), order(1, "processing", 0.0));
    body["note"] = "long ".repeat(500_000).into();
    let delivery = woo(1, 0.0, body);
    sandbox.capture("a", [&delivery]);
    sandbox.expect(0, &format!("{TO_A_COMMAND} 'test -p /dev/stdin && cat > got'"));
    assert!(sandbox.read("got") == delivery.body);
}

#[test]
fn only_a_shell_that_a_signal_ends_before_its_command_has_done_nothing() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", &orders(1));
    sandbox.write("bin/sh", "#!/bin/sh\ncase $2 in *ship*) kill -9 $$;; esac\nexec /bin/sh \"$@\"");
    let early = format!("chmod +x bin/sh; PATH=$PWD/bin:$PATH hooksleuth {TO_A_COMMAND} ./ship --max-attempts 1");
    assert_eq!(sandbox.shell(&early).output().unwrap().status.code(), Some(4));
    assert_eq!(sandbox.states(), ["retryable_failed"]);
    sandbox.expect(5, &format!("{TO_A_COMMAND} 'kill -9 $$'"));
    assert_eq!(sandbox.states(), ["uncertain"]);
}

#[test]
fn a_run_that_waits_for_another_says_so() {
    let (sandbox, (receiver, barrier)) = (Sandbox::new(), holding_receiver());
    sandbox.capture("a", &orders(1));
    let first = sandbox.spawn(&format!("replay a --to {}", receiver.url));
    barrier.wait();
    let second = sandbox.spawn(&format!("replay a --to {} 2> notes", receiver.url));
    wait_until("it says why it waits", || sandbox.read("notes").contains("waiting for another run"));
    barrier.wait();
    assert_eq!((first.wait().code, second.wait().code, receiver.count()), (0, 0, 1));
}
