//! Reads and verifies requests, in bounded time and memory, and answers once they are stored.

use std::convert::Infallible;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER, X_CONTENT_TYPE_OPTIONS};
use hyper::http::request::Parts;
use hyper::{Method, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot, watch};
use tokio::time::timeout;

use super::health::Health;
use super::message::{Arrived, Handling, HandlingLog, Message};
use super::metrics::{self, Metrics};
use super::refusals::{NO_ROUTE, RefusalCounter};
use super::seats::{Seat, Seats, Stage};
use super::settings::{HEALTH_PATH, METRICS_PATH, Route, Settings};
use crate::capture;
use crate::delivery::{Answer, Arrival, Delivery, Fidelity, Place, Request, Spot, Witness};
use crate::identity::{Fingerprint, Fingerprinter, Role};
use crate::provider::{Challenge, Providers, Reply, Verdict};
use crate::template::View;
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
/// How long the ledger may take to store a request, and to say how it is.
const STORE_TIMEOUT: Duration = Duration::from_secs(8);
const HEALTH_TIMEOUT: Duration = Duration::from_secs(5);

pub struct HttpServer {
    settings: watch::Receiver<&'static Settings>,
    writer: mpsc::Sender<Message>,
    log: HandlingLog,
    metrics: Arc<Metrics>,
    refusals: Arc<RefusalCounter>,
    seats: Seats,
    memory: Arc<Semaphore>,
    place: Place,
}

type Refusal = (StatusCode, &'static str);

const NOT_FOUND: Refusal = (StatusCode::NOT_FOUND, "no route has this path");
const TOO_LARGE: Refusal = (StatusCode::PAYLOAD_TOO_LARGE, "the body is too large");
const BUSY: Refusal = (StatusCode::SERVICE_UNAVAILABLE, "too many requests are under way");
const UNVERIFIED: Refusal = (StatusCode::UNAUTHORIZED, "the signature is invalid, stale or missing");

fn respond(status: StatusCode, content_type: &'static str, body: impl Into<Bytes>) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    let headers = response.headers_mut();
    // A definition's own type may be no valid header.
    if let Ok(value) = HeaderValue::from_str(content_type) {
        headers.insert(CONTENT_TYPE, value);
    }
    // The answer to a challenge repeats the sender's text.
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if status == StatusCode::SERVICE_UNAVAILABLE {
        headers.insert(RETRY_AFTER, HeaderValue::from_static("5"));
    }
    response
}

impl HttpServer {
    pub fn new(
        settings: watch::Receiver<&'static Settings>,
        writer: mpsc::Sender<Message>,
        log: HandlingLog,
        metrics: Arc<Metrics>,
        refusals: Arc<RefusalCounter>,
    ) -> Arc<HttpServer> {
        let (seats, memory) = (Seats::default(), Semaphore::new(MEMORY).into());
        let place = Place { file: "listen".into(), spot: Spot::Whole };
        HttpServer { settings, writer, log, metrics, refusals, seats, memory, place }.into()
    }

    pub async fn serve(self: Arc<Self>, listener: TcpListener, mut stopped: oneshot::Receiver<()>) {
        let (room, graceful) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), GracefulShutdown::new());
        let mut http = hyper::server::conn::http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD).half_close(true);
        loop {
            let next = async {
                let accepted = listener.accept().await;
                // An error is for lack of file descriptors, most likely.
                if room.available_permits() == 0 || accepted.is_err() {
                    self.seats.evict_any();
                }
                (accepted, room.clone().acquire_owned().await)
            };
            let (accepted, permit) = tokio::select! {
                next = next => next,
                _ = &mut stopped => break,
            };
            let Ok((stream, _)) = accepted else {
                tokio::time::sleep(Duration::from_millis(1)).await;
                continue;
            };
            let _ = stream.set_nodelay(true);
            let (server, seat) = (self.clone(), self.seats.take());
            let service = {
                let (server, seat) = (server.clone(), seat.clone());
                hyper::service::service_fn(move |request| server.clone().answer(request, seat.clone()))
            };
            let connection = graceful.watch(http.serve_connection(TokioIo::new(stream), service));
            tokio::spawn(async move {
                tokio::select! { _ = connection => {}, () = seat.evicted.notified() => {} }
                server.seats.leave(&seat);
                drop(permit);
            });
        }
        drop(listener);
        let _ = timeout(Duration::from_secs(5), graceful.shutdown()).await;
        let _ = self.writer.send(Message::Closed);
    }

    async fn answer(
        self: Arc<Self>,
        request: hyper::Request<Incoming>,
        seat: Arc<Seat>,
    ) -> Result<Response<Full<Bytes>>, Infallible> {
        seat.enter(Stage::Served);
        let only_reads = matches!(*request.method(), Method::GET | Method::HEAD);
        let response = match request.uri().path() {
            HEALTH_PATH if only_reads => match self.health().await {
                Some(health) => respond(StatusCode::OK, "application/json", format!("{}\n", health.json())),
                None => {
                    let body = "{\"status\":\"the ledger cannot be used\"}\n";
                    respond(StatusCode::SERVICE_UNAVAILABLE, "application/json", body)
                }
            },
            METRICS_PATH if only_reads => {
                respond(StatusCode::OK, metrics::CONTENT_TYPE, self.metrics.text(self.health().await.as_ref()))
            }
            _ => self.answer_webhook(request, &seat).await,
        };
        seat.enter(Stage::Idle(Instant::now()));
        Ok(response)
    }

    async fn health(&self) -> Option<Health> {
        let (reply, health) = oneshot::channel();
        let _ = self.writer.send(Message::Health(reply));
        let health = timeout(HEALTH_TIMEOUT, health).await.ok()?.ok()?;
        Some(Health { refused: self.metrics.refused(), refusing: self.refusals.runs(), ..health })
    }

    async fn answer_webhook(&self, request: hyper::Request<Incoming>, seat: &Seat) -> Response<Full<Bytes>> {
        let (settings, (head, body)): (&'static Settings, _) = (*self.settings.borrow(), request.into_parts());
        let route = settings.route(head.uri.path());
        let taken = match route {
            Some(route) => self.receive(settings, route, &head, body, seat).await,
            None => Err(NOT_FOUND),
        };
        let (status, why) = match taken {
            Ok(Reply { status, content_type, body }) => {
                return respond(StatusCode::from_u16(status).unwrap_or(StatusCode::OK), content_type, body);
            }
            Err(refusal) => refusal,
        };
        let label = route.map(|route| route.label.as_str());
        if (status, why) != UNVERIFIED {
            (self.log)(label, Handling::Rejected(why));
        }
        // A mistyped URL loses a provider's events as surely as a wrong secret.
        if [NOT_FOUND, TOO_LARGE].contains(&(status, why))
            && let Some(provider) = settings.providers.recognise(View::new(&request_of(&head, Bytes::new()), None))
        {
            self.refusals.refuse(label.unwrap_or(NO_ROUTE), provider, None, Time::now());
        }
        respond(status, "text/plain", why)
    }

    async fn receive(
        &self,
        settings: &'static Settings,
        route: &'static Route,
        head: &Parts,
        body: Incoming,
        seat: &Seat,
    ) -> Result<Reply, Refusal> {
        seat.enter(Stage::Sending(Instant::now()));
        let read = timeout(BODY_TIMEOUT, self.read(body, settings.max_body)).await;
        seat.enter(Stage::Served);
        let (body, mut memory) = read.map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the body came too slowly"))??;
        let mut request = request_of(head, body);
        capture::inflate(&mut request, settings.max_body).map_err(|_| TOO_LARGE)?;
        if request.compressed.is_some() {
            memory.merge(self.reserve(request.body.len(), request.body.len()).await?);
        }
        let (now, answer) = (Time::now(), Answer { status: Some(200), ..Answer::default() });
        let (arrival, place) = (Some(Arrival::exactly(now)), self.place.clone());
        let mut delivery = Delivery { request, arrival, answer, witness: Witness::Listener, place, stated: None };
        let fingerprint = Fingerprinter::new(settings.providers, route.trust.keys, route.rules).take(&mut delivery);
        let (mut request, provider, signature) = (delivery.request, fingerprint.provider, &fingerprint.signature);

        if signature.verdict == Verdict::Unsigned
            && let Some(answered) = self.meet_challenge(route, &request)
        {
            return answered;
        }
        if !admits(route, &fingerprint, &request) {
            (self.log)(Some(&route.label), Handling::Refused { provider, verdict: signature.verdict });
            if provider != Providers::unknown() {
                self.refusals.refuse(&route.label, provider, Some(&fingerprint), now);
            }
            return Err(UNVERIFIED);
        }
        if fingerprint.role != Role::Ping {
            self.refusals.take(&route.label, &fingerprint, now);
        }
        let signer = route.trust.keys.secrets.iter().find(|secret| Some(&*secret.name) == signature.secret.as_deref());
        let reply = provider.reply(&request, signer);
        route.trust.tokens.mask(provider, &mut request);
        let (stored, on_disk) = oneshot::channel();
        let arrived = Arrived { settings, route, fingerprint, request, stored, _memory: memory };
        let _ = self.writer.send(Message::Arrived(arrived.into()));
        match timeout(STORE_TIMEOUT, on_disk).await {
            Ok(Ok(())) => Ok(reply),
            _ => Err((StatusCode::SERVICE_UNAVAILABLE, "it could not be stored")),
        }
    }

    fn meet_challenge(&self, route: &'static Route, request: &Request) -> Option<Result<Reply, Refusal>> {
        route.senders.iter().find_map(|provider| {
            Some(match provider.unsigned_challenge(request, route.verify_token.as_ref())? {
                Challenge::Met(reply) => {
                    (self.log)(Some(&route.label), Handling::Challenged(provider));
                    Ok(reply)
                }
                Challenge::WrongToken => Err((StatusCode::FORBIDDEN, "the verify token is wrong, or none is set")),
            })
        })
    }

    /// Takes memory as the bytes come, since a declared length costs the sender nothing.
    async fn read(&self, mut body: Incoming, max_body: usize) -> Result<(Bytes, OwnedSemaphorePermit), Refusal> {
        if body.size_hint().lower() > max_body as u64 {
            return Err(TOO_LARGE);
        }
        let (mut bytes, mut memory) = (Vec::new(), self.reserve(1024, 0).await?);
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|_| (StatusCode::BAD_REQUEST, "the body was cut short"))?;
            let Some(data) = frame.data_ref() else { continue };
            if bytes.len() + data.len() > max_body {
                return Err(TOO_LARGE);
            }
            memory.merge(self.reserve(data.len(), bytes.len() + data.len()).await?);
            bytes.extend_from_slice(data);
        }
        Ok((bytes.into(), memory))
    }

    async fn reserve(&self, bytes: usize, body_so_far: usize) -> Result<OwnedSemaphorePermit, Refusal> {
        const TRIES: usize = 100;
        let kept_free = if body_so_far > USUAL_BODY { RESERVED } else { 0 };
        for _ in 0..TRIES {
            if self.memory.available_permits() >= kept_free + bytes
                && let Ok(memory) = self.memory.clone().try_acquire_many_owned(bytes as u32)
            {
                return Ok(memory);
            }
            if !self.seats.evict_slow_sender() && kept_free > 0 {
                break;
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Err(BUSY)
    }
}

fn request_of(head: &Parts, body: Bytes) -> Request {
    let headers = head.headers.iter().map(|(name, value)| (name, crate::text::lossy(value.as_bytes()))).collect();
    let url = capture::absolute_url(head.uri.path_and_query().map_or("/", |target| target.as_str()), None, &headers);
    Request { method: head.method.as_str().into(), url, headers, body, fidelity: Fidelity::Exact, ..Request::default() }
}

fn admits(route: &Route, d: &Fingerprint, request: &Request) -> bool {
    // WooCommerce never signs its ping, and repeats it until it gets 200.
    let plain_ping = d.role == Role::Ping && d.provider.sending.pings_until.is_some() && request.body.len() <= 64;
    let verdict = d.signature.verdict;
    route.senders.contains(&d.provider)
        && verdict != Verdict::Stale
        && (plain_ping && verdict == Verdict::Unsigned || route.trust.admits_verdict(verdict))
}
