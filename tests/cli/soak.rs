//! Routes, deploys, reloads and kills, in an order that a seed chooses. `SOAK_SEED` tries another.

use std::collections::BTreeSet;
use std::io::BufReader;
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use itertools::Itertools;
use rustix::process::Signal;

use crate::gateway::{event, route};
use crate::listen::Listener;
use crate::support::*;

const ROUNDS: u64 = 14;
const EACH_ROUND: u64 = 6;
const PATHS: [&str; 3] = ["/retried", "/keyed", "/woo"];

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Well,
    Refusing,
    BadGateway,
    /// These two do the work first.
    Crashing,
    Hanging,
}

struct App {
    mode: Mode,
    /// The path and the resource of each piece of work.
    done: Vec<(String, String)>,
}

fn serve(port: u16, app: Arc<Mutex<App>>) {
    let mut socket = None;
    while Arc::strong_count(&app) > 1 {
        if app.lock().unwrap().mode == Mode::Refusing {
            socket = None;
        } else if socket.is_none() {
            socket = TcpListener::bind(("127.0.0.1", port)).ok().filter(|socket| socket.set_nonblocking(true).is_ok());
        }
        match socket.as_ref().and_then(|socket| socket.accept().ok()) {
            Some((stream, _)) => {
                let app = app.clone();
                std::thread::spawn(move || answer(stream, &app));
            }
            None => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

fn answer(stream: TcpStream, app: &Mutex<App>) {
    stream.set_nonblocking(false).unwrap();
    let mut stream = BufReader::new(stream);
    let Some(request) = wire::read(&mut stream) else { return };
    let mode = app.lock().unwrap().mode;
    if request.start.starts_with("POST") && mode != Mode::BadGateway {
        let (path, body) = (request.start.split(' ').nth(1).unwrap(), request.json());
        let resource = body["data"]["object"]["id"].as_str().map_or_else(|| body["id"].to_string(), str::to_owned);
        app.lock().unwrap().done.push((path.to_owned(), resource));
    }
    let status = match mode {
        Mode::Well | Mode::Refusing => 200,
        Mode::BadGateway => 502,
        Mode::Crashing => 500,
        Mode::Hanging => return drop(wire::read(&mut stream)),
    };
    wire::answer(stream.get_mut(), status, "Connection: close\r\n", "");
}

fn soak(sandbox: Sandbox, replicas: usize) {
    let seed = std::env::var("SOAK_SEED").map_or(17, |seed| seed.parse().unwrap());
    let (mut random, port) = (fastrand::Rng::with_seed(seed), free_port());
    let app = Arc::new(Mutex::new(App { mode: Mode::Well, done: Vec::new() }));
    let served = app.clone();
    std::thread::spawn(move || serve(port, served));
    let configure = |width: u8| {
        let routes =
            PATHS.into_iter().zip([("stripe", ""), ("stripe", "key = 'grant:{resource}'"), ("woocommerce", "")]);
        let mut tables = routes.map(|(path, (provider, key))| {
            let options = format!("timeout = '1s'\nconcurrency = {width}\n{key}");
            route(path, provider, &format!("http://127.0.0.1:{port}{path}"), &options)
        });
        sandbox.write("gateway.toml", tables.join(""));
    };
    configure(4);
    let start = || Listener::start(&sandbox, "--config gateway.toml");
    let mut listeners = (0..replicas).map(|_| start()).collect_vec();

    let mut acknowledged = BTreeSet::new();
    let mut modes = [Mode::Refusing, Mode::BadGateway, Mode::Crashing, Mode::Hanging];
    random.shuffle(&mut modes);
    let mut modes = modes.into_iter().cycle();
    for round in 0..ROUNDS {
        app.lock().unwrap().mode = if round % 3 == 1 { modes.next().unwrap() } else { Mode::Well };
        for (number, path) in (round * EACH_ROUND..(round + 1) * EACH_ROUND).cartesian_product(PATHS) {
            let (resource, delivery) = match path {
                "/woo" => (number.to_string(), woo(1, number as f64, order(number, "processing", 0.0))),
                "/retried" => (format!("in_{number}"), event(number, "invoice.paid", &format!("in_{number}"))),
                // Two events for each key.
                _ => (
                    format!("sub_{}", number / 2),
                    event(1000 + number, "invoice.paid", &format!("sub_{}", number / 2)),
                ),
            };
            for _ in 0..random.usize(1..=2) {
                let port = listeners[random.usize(..replicas)].port;
                if wire::post(port, path, &delivery.headers, delivery.body.as_bytes()) == Some(200) {
                    acknowledged.insert((path.to_owned(), resource.clone()));
                }
            }
        }
        let chosen = random.usize(..replicas);
        match random.u8(..3) {
            0 => {
                listeners[chosen] = {
                    listeners[chosen].process.signal(Signal::KILL);
                    start()
                }
            }
            1 => {
                configure(random.u8(1..8));
                listeners[chosen].process.signal(Signal::HUP);
            }
            _ => {}
        }
        std::thread::sleep(Duration::from_millis(random.u64(200..700)));
    }
    app.lock().unwrap().mode = Mode::Well;
    wait_until("nothing is queued", || listeners[0].health()["queued"] == 0);
    listeners.into_iter().for_each(Listener::stop);

    let status: Value = serde_json::from_str(&sandbox.run("status --json").stdout).unwrap();
    let troubled = status["groups"].as_array().unwrap().iter().filter(|group| group["state"] != "withheld");
    let named = troubled.flat_map(|group| group["resources"].as_array().unwrap()).collect_vec();
    let done = app.lock().unwrap().done.iter().cloned().counts();
    assert!(acknowledged.len() > 200, "seed {seed}: only {} were acknowledged", acknowledged.len());
    for change @ (path, resource) in &acknowledged {
        let times = done.get(change).copied().unwrap_or_default();
        match path.as_str() {
            "/retried" => assert!(times >= 1, "seed {seed}: {change:?} was not retried"),
            _ => assert!(
                times == 1 || (times == 0 && named.contains(&&json!(resource))),
                "seed {seed}: {change:?} {times}"
            ),
        }
    }
}

#[test]
fn every_acknowledged_change_is_delivered_or_named() {
    soak(Sandbox::new(), 1);
}

#[test]
#[ignore = "needs PostgreSQL; see .ci/with-postgres"]
fn so_it_is_with_two_replicas() {
    soak(Sandbox::on(postgres::Database::create()), 2);
}
