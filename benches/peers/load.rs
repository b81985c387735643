//! Sends distinct signed requests over kept-open connections, and times each answer.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::evidence::{Delivery, mac};

pub struct Load {
    pub per_second: f64,
    pub p99: Duration,
}

/// With a hex signature too, which is the kind that adnanh/webhook checks.
pub fn wire(delivery: &Delivery) -> String {
    let Delivery { headers, body, .. } = delivery;
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let (length, digest) = (body.len(), hex::encode(mac(body)));
    format!(
        "POST /hooks/a HTTP/1.1\r\nHost: a\r\n{headers}X-Digest: {digest}\r\nContent-Length: {length}\r\n\r\n{body}"
    )
}

async fn converse(port: u16, requests: impl Iterator<Item = &String>) -> Result<Vec<Duration>> {
    let mut stream = tokio::net::TcpStream::connect(("127.0.0.1", port)).await?;
    stream.set_nodelay(true)?;
    let (mut waits, mut answer) = (Vec::new(), Vec::with_capacity(1024));
    for request in requests {
        let start = Instant::now();
        stream.write_all(request.as_bytes()).await?;
        answer.clear();
        while !is_whole(&answer)? {
            ensure!(stream.read_buf(&mut answer).await? > 0, "the server hung up");
        }
        ensure!(answer.starts_with(b"HTTP/1.1 200"), "refused: {}", String::from_utf8_lossy(&answer));
        waits.push(start.elapsed());
    }
    Ok(waits)
}

fn is_whole(answer: &[u8]) -> Result<bool> {
    let mut headers = [httparse::EMPTY_HEADER; 16];
    let mut response = httparse::Response::new(&mut headers);
    let httparse::Status::Complete(head) = response.parse(answer)? else { return Ok(false) };
    let length = response.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
    Ok(answer.len() >= head + std::str::from_utf8(length.map_or(b"0", |header| header.value))?.parse::<usize>()?)
}

pub fn send(port: u16, requests: &[String], width: usize) -> Result<Load> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let start = Instant::now();
    // The connections take turns, so that requests arrive about in the order in which they were made.
    let connections = (0..width).map(|first| converse(port, requests[first..].iter().step_by(width)));
    let mut waits = runtime.block_on(futures_util::future::try_join_all(connections))?.concat();
    let per_second = waits.len() as f64 / start.elapsed().as_secs_f64();
    waits.sort();
    Ok(Load { per_second, p99: waits[waits.len() * 99 / 100] })
}
