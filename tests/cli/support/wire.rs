//! Just enough HTTP/1.1 to see exactly what is on the wire.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

#[derive(Clone, Debug)]
pub struct Message {
    pub start: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Message {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

/// `None` once the peer has hung up.
pub fn read(stream: &mut impl BufRead) -> Option<Message> {
    let mut line = || {
        let mut line = String::new();
        stream.read_line(&mut line).ok().filter(|_| line.ends_with('\n')).map(|_| line.trim_end().to_owned())
    };
    let mut message = Message { start: line()?, headers: Vec::new(), body: Vec::new() };
    while let Some((name, value)) = line()?.split_once(':') {
        message.headers.push((name.to_owned(), value.trim().to_owned()));
    }
    message.body.resize(message.header("content-length").map_or(0, |length| length.parse().unwrap()), 0);
    stream.read_exact(&mut message.body).ok().map(|()| message)
}

pub fn answer(stream: &mut impl Write, status: u16, headers: &str, body: &str) {
    let text = format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
    let _ = stream.write_all(text.as_bytes()).and_then(|()| stream.flush());
}

pub fn exchange(port: u16, start: &str, headers: &[(String, String)], body: &[u8]) -> Option<Message> {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).ok()?;
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!("{start} HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {}\r\n\r\n", body.len());
    // A server may answer, and hang up, before it has read everything.
    let _ = stream.write_all(&[head.as_bytes(), body].concat());
    read(&mut BufReader::new(stream))
}

pub fn post(port: u16, path: &str, headers: &[(String, String)], body: &[u8]) -> Option<u16> {
    exchange(port, &format!("POST {path}"), headers, body)?.start.split(' ').nth(1)?.parse().ok()
}
