//! What only a PostgreSQL ledger has to get right. The rest of its tests are those made with `on_both!`.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use rustix::process::Signal;

use crate::crashes::{assert_once_or_uncertain, holding_receiver};
use crate::listen::{Listener, wait_until_settled};
use crate::support::deliveries::orders;
use crate::support::postgres::{Database, query, setting};
use crate::support::*;

fn restart_server() {
    assert!(std::process::Command::new("sh").arg("-c").arg(setting("RESTART")).output().unwrap().status.success());
}

#[test]
fn the_password_never_shows_in_an_error() {
    let (sandbox, port) = (Sandbox::new(), free_port());
    for url in [
        "ann:hunter2@127.0.0.1:PORT/ops",
        "ann@127.0.0.1:PORT/ops?password=hunter2",
        "ann@127.0.0.1:PORT/ops?password=x&hunter2=1",
        "ann:hunter2@127.0.0.1:none/ops",
    ] {
        let ran =
            sandbox.expect(1, &format!("ledger list --ledger 'postgres://{}'", url.replace("PORT", &port.to_string())));
        assert!(!ran.says("postgres://ann@127.0.0.1").stderr.contains("hunter2"), "{}", ran.stderr);
    }
}

#[test]
#[ignore = "needs PostgreSQL; see .ci/with-postgres"]
fn a_run_that_loses_its_connection_leaves_its_flight_uncertain_and_goes_on() {
    let (sandbox, (receiver, barrier)) = (Sandbox::on(Database::create()), holding_receiver());
    sandbox.capture("a.jsonl", &orders(3));
    let run = sandbox.spawn(&format!("replay a.jsonl --concurrency 1 --to {}", receiver.url));
    barrier.wait();
    let others = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
    query(&sandbox.variables["HOOKSLEUTH_LEDGER"], others);
    wait_until("the claim is uncertain", || sandbox.states()[0] == "uncertain");
    barrier.wait();
    assert_eq!(run.wait().code, 5);
    assert_eq!(sandbox.states(), ["uncertain", "accepted", "accepted"]);
    assert_eq!(receiver.count(), 3);
}

#[test]
#[ignore = "needs PostgreSQL; see .ci/with-postgres"]
fn a_restarted_server_loses_nothing_and_repeats_nothing() {
    let sandbox = Sandbox::on(Database::alone());
    let receiver = Receiver::new(|_, _| {
        std::thread::sleep(Duration::from_millis(10));
        Reply::Status(200)
    });
    let deliveries = orders(400);
    sandbox.capture("a.jsonl", &deliveries[..200]);
    let listener = Listener::forwarding(&sandbox, &receiver);
    let run = sandbox.spawn(&format!("replay a.jsonl --to {}", receiver.url));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            deliveries[200..]
                .iter()
                .for_each(|d| wait_until("it is acknowledged", || d.post(listener.port) == Some(200)))
        });
        wait_until("both are at work", || receiver.orders().contains(&"10 processing".to_owned()));
        restart_server();
    });
    let ran = run.wait();
    assert!(matches!(ran.code, 0 | 5), "{}{}", ran.stdout, ran.stderr);
    wait_until_settled(&sandbox);
    listener.stop();
    assert_once_or_uncertain(&sandbox, &receiver, 400);
}

#[test]
#[ignore = "needs PostgreSQL; see .ci/with-postgres"]
fn a_sqlite_ledger_moves_in_whole_and_keeps_to_its_own_schema() {
    let (sandbox, receiver) = (Sandbox::on(Database::create()), Receiver::scripted(&[Reply::Status(500)]));
    let url = &sandbox.variables["HOOKSLEUTH_LEDGER"];
    sandbox.capture("a.jsonl", &orders(3));
    sandbox.expect(5, &format!("replay a.jsonl --ledger own.db --to {}", receiver.url));
    sandbox.expect(0, &format!("ledger copy --ledger own.db --to {url}"));
    assert_eq!(sandbox.rows("ledger list"), sandbox.rows("ledger list --ledger own.db"));
    sandbox.capture("a.jsonl", &orders(4));
    sandbox.expect(5, &format!("replay a.jsonl --to {}", receiver.url));
    assert_eq!(receiver.orders()[3..], ["4 processing"]);
    assert_eq!(query(url, "SELECT DISTINCT schemaname FROM pg_stat_user_tables"), ["hooksleuth"]);
    assert_eq!(query(url, "SELECT resource FROM hooksleuth.fingerprints ORDER BY n"), ["1", "2", "3", "4"]);
    let other = Sandbox::on(Database::create());
    sandbox.expect(0, &format!("ledger copy --to {}", other.variables["HOOKSLEUTH_LEDGER"]));
    assert_eq!(other.rows("ledger list"), sandbox.rows("ledger list"));
    query(url, "INSERT INTO hooksleuth.format VALUES (99)");
    sandbox.expect(1, "ledger list").says("a newer release");
}

#[test]
#[ignore = "needs PostgreSQL; see .ci/with-postgres"]
fn settings_mean_what_they_mean_to_psql() {
    let database = Database::create();
    let url = url::Url::parse(&database.url).unwrap();
    let sandbox = Sandbox::new()
        .with("HOOKSLEUTH_LEDGER", "postgres://")
        .with("PGHOST", "localhost")
        .with("PGPORT", &url.port().unwrap().to_string())
        .with("PGUSER", url.username())
        .with("PGDATABASE", &url.path()[1..]);
    sandbox.expect(1, "ledger list").says("password");
    sandbox
        .write(".pgpass", format!("other:*:*:*:wrong\nlocalhost:*:*:{}:{}\n", url.username(), url.password().unwrap()));
    assert!(sandbox.shell("chmod 600 .pgpass").status().unwrap().success());
    sandbox.expect(0, "ledger list");

    let sandbox = sandbox.with("PGPASSWORD", url.password().unwrap()).with("CA", &setting("CA"));
    sandbox.write("other.pem", rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap().cert.pem());
    // The server's certificate is for localhost.
    for (code, settings) in [
        (0, "localhost?sslmode=require"),
        (0, "localhost?sslmode=verify-full&sslrootcert=$CA"),
        (0, "127.0.0.1?sslmode=verify-ca&sslrootcert=$CA"),
        (1, "127.0.0.1?sslmode=verify-full&sslrootcert=$CA"),
        (1, "localhost?sslmode=verify-full&sslrootcert=other.pem"),
        (1, "localhost?sslmode=require&sslrootcert=other.pem"),
        (1, "localhost?sslmode=verify-full"),
        (0, "localhost?target_session_attrs=primary&keepalives_count=5&client_encoding=LATIN1"),
        (0, "localhost?sslmode=require&gssencmode=disable&sslsni=0"),
        (1, "localhost?target_session_attrs=standby"),
        (1, "localhost?gssencmode=require"),
        (1, "localhost?gssencmode=requier"),
    ] {
        sandbox.expect(code, &format!("ledger list --ledger \"postgres://{settings}\""));
    }
}

#[test]
#[ignore = "needs PostgreSQL; see .ci/with-postgres"]
fn a_pooler_is_refused_in_transaction_mode_and_works_in_session_mode() {
    let (database, sandbox, receiver) = (Database::create(), Sandbox::new(), Receiver::accepting());
    sandbox.capture("a.jsonl", &orders(2));
    let through = |pooler: &str| {
        let mut url = url::Url::parse(&database.url).unwrap();
        url.set_port(setting(pooler).parse().ok()).unwrap();
        format!("replay a.jsonl --ledger {url} --to {}", receiver.url)
    };
    sandbox.expect(1, &through("TRANSACTION_POOLER_PORT")).says("transaction mode");
    assert_eq!(receiver.count(), 0);
    sandbox.expect(0, &through("SESSION_POOLER_PORT"));
    assert_eq!(receiver.count(), 2);
}

#[test]
#[ignore = "needs PostgreSQL; see .ci/with-postgres"]
fn a_listener_that_stalls_in_a_transaction_does_not_keep_others_out() {
    let (sandbox, deliveries) = (Sandbox::on(Database::create()), orders(2));
    let url = &sandbox.variables["HOOKSLEUTH_LEDGER"];
    let mut listener = Listener::start(&sandbox, "--secret env:SECRET --lock-timeout 60s");
    let sessions = |condition: &str| {
        query(url, &format!("SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND {condition}"))
    };
    let port = listener.port;
    std::thread::scope(|scope| {
        let hold = "DO $$ BEGIN PERFORM pg_advisory_xact_lock(1212896076, 1), pg_sleep(60);
            EXCEPTION WHEN query_canceled THEN END $$";
        scope.spawn(|| query(url, hold));
        wait_until("the lock is held", || !sessions("wait_event = 'PgSleep'").is_empty());
        scope.spawn(|| deliveries[0].post(port));
        wait_until("the listener waits for it", || !sessions("wait_event = 'advisory'").is_empty());
        listener.process.signal(Signal::STOP);
        query(url, &format!("SELECT pg_cancel_backend({})", sessions("wait_event = 'PgSleep'")[0]));
        wait_until("the listener has it", || !sessions("state = 'idle in transaction'").is_empty());
        sandbox.capture("a", &deliveries[1..]);
        sandbox.expect(0, "import a --lock-timeout 40s").says("1 new");
        listener.process.signal(Signal::CONT);
    });
    wait_until("it takes requests again", || deliveries[0].post(port) == Some(200));
}

/// Forwards connections to a port. Setting the flag stops those that are open, without closing them.
fn freezable_proxy(to: u16) -> (u16, Arc<AtomicBool>) {
    let (door, frozen) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicBool::new(false)));
    let (port, flag) = (door.local_addr().unwrap().port(), frozen.clone());
    std::thread::spawn(move || {
        for client in door.incoming().map(Result::unwrap) {
            let (server, is_new) = (TcpStream::connect(("127.0.0.1", to)).unwrap(), flag.load(SeqCst));
            for (mut from, mut into) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                let flag = flag.clone();
                std::thread::spawn(move || {
                    let mut buffer = [0; 8192];
                    while let Ok(length @ 1..) = from.read(&mut buffer) {
                        while flag.load(SeqCst) && !is_new {
                            std::thread::park();
                        }
                        let _ = into.write_all(&buffer[..length]);
                    }
                });
            }
        }
    });
    (port, frozen)
}

#[test]
#[ignore = "needs PostgreSQL; see .ci/with-postgres"]
fn a_listener_whose_connection_froze_ends_its_old_session() {
    let (sandbox, (receiver, barrier)) = (Sandbox::on(Database::create()), holding_receiver());
    let mut url = url::Url::parse(&sandbox.variables["HOOKSLEUTH_LEDGER"]).unwrap();
    let (port, frozen) = freezable_proxy(url.port().unwrap());
    url.set_port(Some(port)).unwrap();
    let options = format!("--secret env:SECRET --ledger {url} --lock-timeout 1s --to {}", receiver.url);
    let listener = Listener::start(&sandbox, &options);
    assert_eq!(orders(1)[0].post(listener.port), Some(200));
    barrier.wait();
    frozen.store(true, SeqCst);
    wait_until("its claim is over", || sandbox.states() == ["uncertain"]);
    barrier.wait();
}
