//! A real server on loopback, which records what it gets.

use std::io::{BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use super::wire::{self, Message};

#[derive(Clone)]
pub enum Reply {
    Status(u16),
    /// With header lines, and a body.
    Full(u16, String, String),
    HangUp,
}

type Decide = dyn Fn(&Message, usize) -> Reply + Send + Sync;

pub struct Receiver {
    pub url: String,
    got: Arc<Mutex<Vec<Message>>>,
}

impl Receiver {
    pub fn accepting() -> Receiver {
        Receiver::new(|_, _| Reply::Status(200))
    }

    /// Gives these replies in turn, and then 200.
    pub fn scripted(replies: &[Reply]) -> Receiver {
        let replies = replies.to_vec();
        Receiver::new(move |_, number| replies.get(number).cloned().unwrap_or(Reply::Status(200)))
    }

    /// `decide` gets each request, once it is recorded, with the number of those before it.
    pub fn new(decide: impl Fn(&Message, usize) -> Reply + Send + Sync + 'static) -> Receiver {
        Receiver::start(0, None, Arc::new(decide))
    }

    pub fn start(port: u16, tls: Option<Arc<rustls::ServerConfig>>, decide: Arc<Decide>) -> Receiver {
        let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
        let url =
            format!("{}://{}/replayed", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
        let receiver = Receiver { url, got: Arc::default() };
        let got = receiver.got.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (got, decide, tls) = (got.clone(), decide.clone(), tls.clone());
                std::thread::spawn(move || match tls {
                    Some(tls) => serve(
                        rustls::StreamOwned::new(rustls::ServerConnection::new(tls).unwrap(), stream),
                        &got,
                        &*decide,
                    ),
                    None => serve(stream, &got, &*decide),
                });
            }
        });
        receiver
    }

    pub fn got(&self) -> Vec<Message> {
        self.got.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.got.lock().unwrap().len()
    }

    /// Such as `1 processing`, in order of arrival.
    pub fn orders(&self) -> Vec<String> {
        self.got()
            .iter()
            .map(Message::json)
            .map(|order| format!("{} {}", order["id"], order["status"].as_str().unwrap()))
            .collect()
    }
}

fn serve(stream: impl Read + Write, got: &Mutex<Vec<Message>>, decide: &Decide) {
    let mut stream = BufReader::new(stream);
    while let Some(request) = wire::read(&mut stream) {
        // A probe asks for no work.
        if request.start.starts_with("HEAD ") {
            wire::answer(stream.get_mut(), 405, "", "");
            continue;
        }
        let number = {
            let mut got = got.lock().unwrap();
            got.push(request.clone());
            got.len() - 1
        };
        match decide(&request, number) {
            Reply::Status(status) => wire::answer(stream.get_mut(), status, "", ""),
            Reply::Full(status, headers, body) => wire::answer(stream.get_mut(), status, &headers, &body),
            Reply::HangUp => return,
        }
    }
}
