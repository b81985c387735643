//! Reads and verifies requests, in bounded time and memory, and answers once they are stored.

use std::convert::Infallible;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use hyper::{Method, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::{Arrived, Decision, Log, Message, Settings};
use crate::capture;
use crate::decision::State;
use crate::delivery::{Answer, Arrival, Delivery, Fidelity, Headers, Place, Request, Spot, Witness};
use crate::identity::{Fingerprint, Fingerprinter, Role};
use crate::provider::Verdict;
use crate::time::Time;

const MAX_CONNECTIONS: usize = 4096;
const MAX_HEAD: usize = 32 << 10;
/// For all the bodies being read or stored at once.
const MEMORY: usize = 96 << 20;
/// Of which large bodies may not take the last part, so that they cannot starve the usual ones.
const RESERVED: usize = 32 << 20;
const USUAL_BODY: usize = 64 << 10;
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const BODY_TIMEOUT: Duration = Duration::from_secs(20);

struct Server {
    settings: Settings,
    clerk: mpsc::Sender<Message>,
    log: Log,
    memory: Arc<Semaphore>,
    place: Place,
}

type Refusal = (StatusCode, &'static str);

const TOO_LARGE: Refusal = (StatusCode::PAYLOAD_TOO_LARGE, "the body is too large");
const BUSY: Refusal = (StatusCode::SERVICE_UNAVAILABLE, "too many requests are under way");

pub async fn serve(
    listener: TcpListener,
    settings: Settings,
    clerk: mpsc::Sender<Message>,
    log: Log,
    mut stopped: oneshot::Receiver<()>,
) {
    let place = Place { file: "listen".into(), spot: Spot::Whole };
    let server = Arc::new(Server { settings, clerk, log, memory: Semaphore::new(MEMORY).into(), place });
    let (seats, graceful) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), GracefulShutdown::new());
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD).half_close(true);
    loop {
        let next = async { (seats.clone().acquire_owned().await, listener.accept().await) };
        let (seat, accepted) = tokio::select! {
            next = next => next,
            _ = &mut stopped => break,
        };
        let Ok((stream, _)) = accepted else {
            // Out of file descriptors, most likely, until some connection ends.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let server = server.clone();
        let service = hyper::service::service_fn(move |request| server.clone().answer(request));
        let connection = graceful.watch(http.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(async move {
            let _ = connection.await;
            drop(seat);
        });
    }
    drop(listener);
    let _ = tokio::time::timeout(Duration::from_secs(5), graceful.shutdown()).await;
    let _ = server.clerk.send(Message::Closed);
}

fn respond(status: StatusCode, text: impl Into<Bytes>) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(text.into()));
    *response.status_mut() = status;
    if status == StatusCode::SERVICE_UNAVAILABLE {
        response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("5"));
    }
    response
}

impl Server {
    async fn answer(self: Arc<Self>, request: hyper::Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
        if request.uri().path() == "/healthz" && matches!(*request.method(), Method::GET | Method::HEAD) {
            return Ok(self.health().await);
        }
        Ok(match self.receive(request).await {
            Ok(()) => respond(StatusCode::OK, "OK"),
            Err((status, why)) => {
                if status != StatusCode::UNAUTHORIZED {
                    (self.log)(Decision::Rejected(why));
                }
                respond(status, why)
            }
        })
    }

    async fn receive(&self, request: hyper::Request<Incoming>) -> Result<(), Refusal> {
        let (head, body) = request.into_parts();
        let read = tokio::time::timeout(BODY_TIMEOUT, self.read(body)).await;
        let (body, mut memory) = read.map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the body came too slowly"))??;
        let headers: Headers =
            head.headers.iter().map(|(name, value)| (name, String::from_utf8_lossy(value.as_bytes()))).collect();
        let url =
            capture::absolute_url(head.uri.path_and_query().map_or("/", |target| target.as_str()), None, &headers);
        let mut request = Request {
            method: head.method.as_str().into(),
            url,
            headers,
            body,
            fidelity: Fidelity::Exact,
            ..Request::default()
        };
        capture::inflate(&mut request, self.settings.max_body).map_err(|_| TOO_LARGE)?;
        if request.compressed.is_some() {
            memory.merge(self.reserve(request.body.len(), request.body.len())?);
        }
        let (arrival, answer) =
            (Some(Arrival::exactly(Time::now())), Answer { status: Some(200), ..Answer::default() });
        let mut delivery =
            Delivery { request, arrival, answer, witness: Witness::Listener, place: self.place.clone(), stated: None };

        let Settings { providers, rules, trust, .. } = self.settings;
        let fingerprint = Fingerprinter::new(providers, trust.keys, rules).take(&mut delivery);
        if !self.admits(&fingerprint, &delivery.request) {
            (self.log)(Decision::Refused { provider: fingerprint.provider, verdict: fingerprint.signature.verdict });
            return Err((StatusCode::UNAUTHORIZED, "the signature is invalid, stale or missing"));
        }
        trust.tokens.mask(fingerprint.provider, &mut delivery.request, &mut Default::default());
        let (stored, on_disk) = oneshot::channel();
        let _ = self
            .clerk
            .send(Message::Arrived(Arrived { fingerprint, request: delivery.request, stored, _memory: memory }.into()));
        on_disk.await.map_err(|_| (StatusCode::SERVICE_UNAVAILABLE, "it could not be stored"))
    }

    fn admits(&self, d: &Fingerprint, request: &Request) -> bool {
        // WooCommerce never signs its ping, and repeats it until it gets 200.
        let plain_ping = d.role == Role::Ping && d.provider.sending.pings_until.is_some() && request.body.len() <= 64;
        let verdict = d.signature.verdict;
        self.settings.filter.selects(d)
            && verdict != Verdict::Stale
            && (plain_ping && verdict == Verdict::Unsigned || self.settings.trust.admits_verdict(verdict))
    }

    /// Takes memory as the bytes come, since a declared length costs the sender nothing.
    async fn read(&self, mut body: Incoming) -> Result<(Bytes, OwnedSemaphorePermit), Refusal> {
        if body.size_hint().lower() > self.settings.max_body as u64 {
            return Err(TOO_LARGE);
        }
        let (mut bytes, mut memory) = (Vec::new(), self.reserve(1024, 0)?);
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|_| (StatusCode::BAD_REQUEST, "the body was cut short"))?;
            let Some(data) = frame.data_ref() else { continue };
            if bytes.len() + data.len() > self.settings.max_body {
                return Err(TOO_LARGE);
            }
            memory.merge(self.reserve(data.len(), bytes.len() + data.len())?);
            bytes.extend_from_slice(data);
        }
        Ok((bytes.into(), memory))
    }

    fn reserve(&self, bytes: usize, body_so_far: usize) -> Result<OwnedSemaphorePermit, Refusal> {
        if body_so_far > USUAL_BODY && self.memory.available_permits() < RESERVED + bytes {
            return Err(BUSY);
        }
        self.memory.clone().try_acquire_many_owned(bytes as u32).map_err(|_| BUSY)
    }

    async fn health(&self) -> Response<Full<Bytes>> {
        let (reply, health) = oneshot::channel();
        let _ = self.clerk.send(Message::Health(reply));
        let Ok(health) = health.await else {
            return respond(StatusCode::SERVICE_UNAVAILABLE, r#"{"status":"the ledger cannot be used"}"#);
        };
        let count =
            |wanted| health.stuck.iter().filter(|(state, _)| *state == wanted).map(|(_, count)| count).sum::<u32>();
        let [uncertain, held, failed] = [State::Uncertain, State::Held, State::TerminalFailed].map(count);
        let report = serde_json::json!({
            "status": "ok",
            "target": if health.target_down { "paused" } else { "ok" },
            "needs_person": uncertain + held + failed,
            "uncertain": uncertain,
            "held": held,
            "failed": failed,
        });
        let mut response = respond(StatusCode::OK, format!("{report}\n"));
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        response
    }
}
