//! A WooCommerce receiver with one chosen fault: `faulty-receiver FAULT PORT DOWNSTREAM_PORT FOLDER`.

#[path = "../cli/support/wire.rs"]
mod wire;

use std::io::BufReader;
use std::net::TcpListener;
use std::path::Path;
use std::sync::Mutex;

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

fn handle(fault: &str, downstream: u16, folder: &Path, request: &wire::Message) -> u16 {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let mac = Hmac::<Sha256>::new_from_slice(b"drill-secret").unwrap().chain_update(&request.body).finalize();
    let signature = base64::Engine::encode(&base64::engine::general_purpose::STANDARD, mac.into_bytes());
    if fault != "no-signature" && request.header("x-wc-webhook-signature") != Some(&signature) {
        return 401;
    }
    if fault == "naive-queue" {
        std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(400));
            wire::post(downstream, "/shipments", &[], b"{}")
        });
        return 200;
    }
    let key = match fault {
        "order-id" => request.json()["id"].to_string(),
        "delivery-id" => request.header("x-wc-webhook-delivery-id").unwrap().to_owned(),
        _ => hex::encode(Sha256::digest(&request.body)),
    };
    let _guard = (!matches!(fault, "check-then-act" | "naive")).then(|| ONE_AT_A_TIME.lock());
    let record = folder.join(&key);
    if fault != "naive" && record.exists() {
        return if fault == "500-to-repeats" { 500 } else { 200 };
    }
    if fault == "claims-and-forgets" {
        std::fs::write(&record, "").unwrap();
    }
    let protected = matches!(fault, "correct" | "no-signature" | "500-to-repeats" | "claims-and-forgets");
    let headers = [("Idempotency-Key".to_owned(), key)];
    if wire::post(downstream, "/shipments", &headers[..usize::from(protected)], b"{}") != Some(200) {
        return 503;
    }
    std::fs::write(record, "").unwrap();
    200
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [fault, port, downstream, folder] = &arguments[..] else { panic!("expected four arguments") };
    let listener = TcpListener::bind(format!("127.0.0.1:{port}")).unwrap();
    std::thread::scope(|scope| {
        for stream in listener.incoming() {
            scope.spawn(|| {
                let mut stream = BufReader::new(stream.unwrap());
                while let Some(request) = wire::read(&mut stream) {
                    let status = handle(fault, downstream.parse().unwrap(), Path::new(folder), &request);
                    wire::answer(stream.get_mut(), status, "", "");
                }
            });
        }
    });
}
