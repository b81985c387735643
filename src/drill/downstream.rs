//! Stands in for the shipping or payment API that a receiver calls.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use foldhash::HashMap;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use super::writes::{DownstreamWrite, Writes};
use crate::identity::quick_hash;

/// What a call meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It takes effect at once, and is answered late.
    Slow(Duration),
    /// This status, and no effect.
    Refuse(u16),
    HangBeforeEffect,
    HangAfterEffect,
}

#[derive(Default)]
pub struct DownstreamState {
    pub effects: u64,
    pub fault: Option<Fault>,
    /// How many calls go through before the fault.
    spared: u64,
    /// Added to every call, which widens the window of a race.
    pub latency: Duration,
    /// The effect that each Idempotency-Key has had.
    pub keys: HashMap<String, u64>,
    pub writes: Writes,
}

#[derive(Clone)]
pub struct Downstream(Arc<Mutex<DownstreamState>>);

impl Downstream {
    pub async fn start(address: SocketAddr) -> Result<Downstream> {
        let listener = TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot stand in for the downstream API at {address}"))?;
        let downstream = Downstream(Arc::default());
        let own = downstream.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let own = own.clone();
                let service = hyper::service::service_fn(move |request| own.clone().answer(request));
                tokio::spawn(
                    hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service),
                );
            }
        });
        Ok(downstream)
    }

    pub fn state(&self) -> MutexGuard<'_, DownstreamState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn plan(&self, fault: Fault, spared: u64) {
        let mut state = self.state();
        state.fault = Some(fault);
        state.spared = spared;
    }

    /// Answers every call at once again.
    pub fn behave(&self) {
        let mut state = self.state();
        state.fault = None;
        state.spared = 0;
        state.latency = Duration::ZERO;
    }

    async fn answer(self, request: Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
        let respond = |status: u16, body: String| {
            let response = Response::builder().status(status).header("content-type", "application/json");
            let response = if status == 429 { response.header("retry-after", "1") } else { response };
            Ok(response.body(Full::from(body)).unwrap_or_default())
        };
        let reads = matches!(*request.method(), Method::GET | Method::HEAD | Method::OPTIONS);
        let key =
            request.headers().get("idempotency-key").map(|key| String::from_utf8_lossy(key.as_bytes()).into_owned());
        let (method, url) = (request.method().clone(), request.uri().to_string());
        // A kill may cut a call short, and no API acts on half a request.
        let Ok(body) = http_body_util::Limited::new(request.into_body(), 64 << 20).collect().await else {
            return respond(400, r#"{"error":"incomplete request"}"#.to_owned());
        };
        let write = DownstreamWrite { method, url, body_hash: quick_hash(body.to_bytes()) };
        if reads {
            return respond(200, "{}".to_owned());
        }
        let (fault, latency, effect) = {
            let mut state = self.state();
            let fault = if state.spared == 0 { state.fault.take() } else { None };
            state.spared = state.spared.saturating_sub(1);
            let repeated = state.writes.repeats(&write);
            state.writes.repeated += u64::from(repeated.is_some());
            let earlier = key.as_ref().and_then(|key| state.keys.get(key)).copied().or(repeated);
            let takes_effect = earlier.is_none() && !matches!(fault, Some(Fault::Refuse(_) | Fault::HangBeforeEffect));
            state.effects += u64::from(takes_effect);
            let effect = earlier.unwrap_or(state.effects);
            if takes_effect {
                state.writes.record(write, effect);
                if let Some(key) = key {
                    state.keys.insert(key, effect);
                }
            }
            (fault, state.latency, effect)
        };
        match fault {
            Some(Fault::Refuse(status)) => {
                return respond(status, r#"{"error":"try again"}"#.to_owned());
            }
            Some(Fault::HangBeforeEffect | Fault::HangAfterEffect) => std::future::pending().await,
            Some(Fault::Slow(delay)) => tokio::time::sleep(delay).await,
            None => tokio::time::sleep(latency).await,
        }
        respond(200, format!(r#"{{"id":"effect_{effect}"}}"#))
    }
}
