//! Takes a delivery's fingerprint, in one pass over its body.

use std::cell::{Cell, OnceCell};

use foldhash::HashMap;
use itertools::Itertools;
use sha2::{Digest, Sha256};
use xxhash_rust::xxh3::xxh3_64;

use super::fingerprint::quick_hash;
use super::{BodyHash, Details, Element, Fingerprint, Payment, Role, Rules, Sameness, Signature};
use crate::delivery::{Delivery, Fidelity, Request, Stated, Text};
use crate::document::Document;
use crate::provider::{Cause, Check, Keys, Provider, Providers, Verdict};
use crate::receiver::Receiver;
use crate::shared_text::SharedText;
use crate::template::{Choices, Condition, View};
use crate::time::Time;

/// How much effort goes into explaining a signature that does not match.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Diagnose {
    Never,
    /// Diagnose the first mismatch of each registration in a chunk of the input.
    Samples,
    /// Diagnose every mismatch, but give up on a registration that never verifies after several in a row show no cause.
    Every,
}

impl Diagnose {
    /// How many of a sender's signatures are diagnosed before giving up. A diagnosis takes thirty times as long as a
    /// check.
    fn patience(self) -> u8 {
        match self {
            Diagnose::Never => 0,
            Diagnose::Samples => 1,
            Diagnose::Every => 8,
        }
    }
}

/// A body, and what has been worked out from it.
struct Body<'b> {
    bytes: &'b [u8],
    document: Option<Document<'b>>,
    hash: OnceCell<BodyHash>,
    content: Cell<Option<(&'static Provider, u64)>>,
}

impl<'b> Body<'b> {
    fn new(bytes: &'b [u8]) -> Body<'b> {
        Body { bytes, document: Document::body(bytes), hash: OnceCell::new(), content: Cell::default() }
    }

    fn content(&self, provider: &'static Provider) -> u64 {
        let Some(root) = self.document.as_ref().map(Document::root) else { return xxh3_64(self.bytes) };
        if let Some((_, content)) = self.content.get().filter(|(known, _)| *known == provider) {
            return content;
        }
        let part = provider.identity.content.as_ref().and_then(|path| path.first(root));
        let content = provider.volatile.hash(part.unwrap_or(root));
        self.content.set(Some((provider, content)));
        content
    }
}

/// Each thread has a clone of its own, since it remembers what worked for the deliveries before.
#[derive(Clone)]
pub struct Fingerprinter<'a> {
    pub providers: &'a Providers,
    pub keys: &'a Keys,
    rules: &'a Rules,
    /// The provider of payloads that come with no headers.
    pub fallback: Option<&'static Provider>,
    pub reveal: bool,
    pub diagnose: Diagnose,
    pub reads_details: bool,
    pub hash_body: fn(&[u8]) -> BodyHash,
    /// By the hash of a sender: the index of the secret that last matched.
    last_secret: HashMap<u64, usize>,
    /// By the hash of a sender: how much of [`Diagnose::patience`] it has used up.
    diagnosed: HashMap<u64, u8>,
    last_receiver: LastReceiver,
}

/// The receiver of the latest request, since the next mostly has the same URL.
#[derive(Clone, Default)]
struct LastReceiver {
    url: String,
    receiver: Receiver,
    /// The address as the request wrote it, if the receiver writes it otherwise.
    spelling: Option<SharedText>,
}

impl<'a> Fingerprinter<'a> {
    pub fn new(providers: &'a Providers, keys: &'a Keys, rules: &'a Rules) -> Fingerprinter<'a> {
        Fingerprinter {
            providers,
            keys,
            rules,
            fallback: None,
            reveal: false,
            diagnose: Diagnose::Never,
            reads_details: false,
            hash_body: BodyHash::sha256,
            last_secret: HashMap::default(),
            diagnosed: HashMap::default(),
            last_receiver: LastReceiver::default(),
        }
    }

    /// Takes a fingerprint. If the evidence rewrote the body and the signed bytes can be recovered, it puts them back
    /// in `delivery`.
    pub fn take(&mut self, delivery: &mut Delivery) -> Fingerprint {
        let bytes = delivery.request.body.clone();
        self.take_with(delivery, &Body::new(&bytes))
    }

    /// Like `take` on each, but neighbours with equal bodies, such as two webhooks' copies, are parsed only once.
    pub fn take_all(&mut self, deliveries: &mut [Delivery]) -> Vec<Fingerprint> {
        let mut fingerprints = Vec::with_capacity(deliveries.len());
        for alike in deliveries.chunk_by_mut(|a, b| a.request.body == b.request.body) {
            let bytes = alike[0].request.body.clone();
            let body = Body::new(&bytes);
            fingerprints.extend(alike.iter_mut().map(|delivery| self.take_with(delivery, &body)));
        }
        fingerprints
    }

    fn take_with(&mut self, delivery: &mut Delivery, body: &Body) -> Fingerprint {
        let (mut fingerprint, repaired) = self.examine(delivery, body);
        if let Some(body) = repaired {
            delivery.request.body = body.into();
            (fingerprint, _) = self.examine(delivery, &Body::new(&delivery.request.body));
        }
        delivery.request.fidelity = fingerprint.body;
        if fingerprint.signature.cause != Some(Cause::Compressed) {
            delivery.request.compressed = None;
        }
        fingerprint
    }

    fn examine(&mut self, delivery: &Delivery, body: &Body) -> (Fingerprint, Option<Vec<u8>>) {
        let request = &delivery.request;
        let stated = delivery.stated.as_deref();
        let outer = View::new(request, body.document.as_ref());
        let provider = self.provider(outer, stated);
        let unwrapped = provider.unwrap(outer);
        let inner = unwrapped.as_deref().map(Body::new).filter(|inner| inner.document.is_some());
        let payload = inner.as_ref().unwrap_or(body);
        let view = View::new(request, payload.document.as_ref());

        let receiver = self.receiver(provider, request);
        let mut fingerprint = identify(provider, view, delivery, receiver, payload.content(provider));
        fingerprint.url = self.last_receiver.spelling.clone();
        fingerprint.elements = elements(provider, view, delivery);
        fingerprint.details = if self.reads_details {
            Details::read(&fingerprint, view, delivery)
        } else {
            Details::read_occasions(&fingerprint, view)
        };
        if request.fidelity != Fidelity::Absent {
            fingerprint.body_hash = Some(*body.hash.get_or_init(|| (self.hash_body)(body.bytes)));
        }
        let (mut check, repaired) = self.check(outer, &fingerprint);
        if stated.is_some_and(|stated| stated.sealed) && !check.verdict.matched() {
            (check.verdict, check.cause) = (Verdict::Sealed, None);
        }
        // A pulled state's `arrival` is its modified time, but it must sort after all that arrived before the pull.
        if let Some(observed) = stated.and_then(|stated| stated.observed)
            && fingerprint.is_state()
        {
            fingerprint.order = observed;
        }
        // Some providers sign no ping, and a list of events shows no request.
        if check.cause == Some(Cause::NoSignature) && (fingerprint.role != Role::Event || fingerprint.is_listed()) {
            check.cause = None;
        }
        if check.proves_body || (check.verdict.matched() && inner.is_some() && request.body.is_empty()) {
            fingerprint.body = Fidelity::Exact;
        }
        fingerprint.signature = Signature {
            verdict: check.verdict,
            secret: check.secret.map(|index| self.keys.secrets[index].name.as_str().into()),
            cause: check.cause,
            digest: check.digest,
        };
        fingerprint.given = Some(check.verdict);
        if !self.rules.is_empty() {
            fingerprint.ruling = Some(self.rules.judge(&fingerprint, view).into());
        }
        (fingerprint, repaired)
    }

    /// Whether the evidence itself shows the delivery's provider, and not only `--provider`.
    pub fn recognises(&self, d: &Fingerprint, delivery: &Delivery) -> bool {
        if self.fallback != Some(d.provider) {
            return d.provider != Providers::unknown();
        }
        let (request, stated) = (&delivery.request, delivery.stated.as_deref());
        // Headers mostly tell, and then the body need not be parsed again.
        self.shown_provider(View::new(request, None), stated).is_some()
            || self.shown_provider(View::new(request, Document::body(&request.body).as_ref()), stated).is_some()
    }

    fn shown_provider(&self, view: View, stated: Option<&Stated>) -> Option<&'static Provider> {
        self.providers.recognise(view).or_else(|| self.providers.find(stated?.provider.as_ref()?))
    }

    fn provider(&self, view: View, stated: Option<&Stated>) -> &'static Provider {
        let is_bare_payload = || view.request.partial_headers && view.request.headers.get("user-agent").is_none();
        match (self.shown_provider(view, stated), self.fallback) {
            (Some(shown), _) => shown,
            (None, Some(given)) if is_bare_payload() => given,
            _ => Providers::unknown(),
        }
    }

    fn receiver(&mut self, provider: &Provider, request: &Request) -> Receiver {
        if self.last_receiver.url != request.url {
            let url = address(provider, request);
            let receiver = if self.reveal { Receiver::revealed(&url) } else { Receiver::new(&url) };
            let spelling = if url != receiver.url() { Some(url.as_str().into()) } else { None };
            self.last_receiver = LastReceiver { url: request.url.clone(), receiver, spelling };
        }
        self.last_receiver.receiver.clone()
    }

    /// The verdict, and the signed bytes if the evidence rewrote them and a repair finds them.
    fn check(&mut self, view: View, fingerprint: &Fingerprint) -> (Check, Option<Vec<u8>>) {
        let (provider, keys, request) = (fingerprint.provider, self.keys, view.request);
        let sender = quick_hash(fingerprint.sender());
        let arrived = fingerprint.arrival.map(|arrival| arrival.start(&fingerprint.answer));
        let mut check = provider.verify(view, keys, arrived, self.last_secret.get(&sender).copied());
        if check.verdict == Verdict::Invalid
            && let Some(compressed) = request.compressed.clone()
        {
            let request = Request { body: compressed, ..request.clone() };
            let on_the_wire = provider.verify(View::new(&request, None), keys, arrived, None);
            if on_the_wire.verdict.matched() {
                check = Check { cause: Some(Cause::Compressed), ..on_the_wire };
            }
        }
        let refused = matches!(fingerprint.answer.status, Some(400 | 401 | 403));
        match check.verdict {
            Verdict::Valid if refused && !request.body.is_ascii() => {
                check.cause = check.cause.or(Some(Cause::RefusedNonAscii))
            }
            Verdict::Unverifiable if check.cause == Some(Cause::BodyRewritten) => {
                return (check, provider.repair_body(view, keys).map(|(_, body)| body));
            }
            Verdict::Invalid if *self.diagnosed.entry(sender).or_default() < self.diagnose.patience() => {
                let found = Some(provider.diagnose(view, keys)).filter(|cause| *cause != Cause::Unexplained);
                let goes_on =
                    self.diagnose == Diagnose::Every && (found.is_some() || self.last_secret.contains_key(&sender));
                self.diagnosed.entry(sender).and_modify(|tried| *tried = if goes_on { 0 } else { *tried + 1 });
                check.cause = found.or(check.cause).or(Some(Cause::Unexplained));
            }
            _ => {}
        }
        if let Some(index) = check.secret {
            self.last_secret.insert(sender, index);
        }
        (check, None)
    }
}

/// Identifies each element of a batch as though it had come alone.
fn elements(provider: &'static Provider, view: View, delivery: &Delivery) -> Box<[Element]> {
    let Some(root) = view.body.filter(|_| delivery.request.fidelity.is_whole()) else { return Box::default() };
    let element = |bytes: &Vec<u8>| {
        let body = Body::new(bytes);
        let request = Request { body: bytes.clone().into(), ..delivery.request.clone() };
        let view = View::new(&request, body.document.as_ref());
        let alone = identify(provider, view, delivery, Receiver::default(), body.content(provider));
        Element {
            source: alone.source,
            registration: alone.registration,
            event: alone.event,
            topic: alone.topic,
            kind: alone.kind,
            resource: alone.resource,
            property: alone.property,
            modified: alone.modified,
            sameness: alone.sameness,
            content: alone.content,
            sha256: Some(Sha256::digest(bytes).into()),
            marked_retry: alone.marked_retry,
            payment: alone.payment,
        }
    };
    provider.each_alone(root).iter().map(element).collect()
}

fn identify(
    provider: &'static Provider,
    view: View,
    delivery: &Delivery,
    receiver: Receiver,
    content: u64,
) -> Fingerprint {
    let (ids, request) = (&provider.identity, &delivery.request);
    let stated = |pick: fn(&Stated) -> &Option<Text>| pick(delivery.stated.as_deref()?).clone();
    let items = provider.items(view).into_iter().map(|item| View { item: Some(item), ..view }).collect_vec();
    // A batch takes the ids of its element with the lowest resource and event id, so that their order does not matter.
    let lead =
        items.iter().copied().min_by_key(|item| (read(ids.resource_in(*item).id, *item), read(&ids.event, *item)));
    let view = lead.unwrap_or(view);

    let has_event = ids.event_when.holds(|location| view.get(location));
    let event = if has_event { read(&ids.event, view) } else { None };
    let event = event.or_else(|| stated(|stated| &stated.event));
    let change = change_id(provider, view, &items, event.as_ref());
    let fields = ids.resource_in(view);
    let resource = read(fields.id, view);
    let hash = |text: Text| xxh3_64(text.as_bytes());
    let sameness = match change {
        Some(change) => Sameness::Event(hash(change)),
        None if !request.fidelity.is_whole() => Sameness::Opaque,
        None if provider.snapshots.is_some() && resource.is_some() => Sameness::Snapshot,
        None => Sameness::Request(read(&ids.repeat, view).map(hash)),
    };
    Fingerprint {
        n: 0,
        provider,
        role: role(provider, view, delivery, &receiver, resource.is_some()),
        source: read(&ids.source, view).map(SharedText::from),
        test: any_holds(&ids.test, view),
        registration: read(&ids.registration, view)
            .or_else(|| stated(|stated| &stated.registration))
            .map(SharedText::from),
        receiver,
        url: None,
        delivery: read(&ids.delivery, view),
        event,
        topic: read(&ids.topic, view).or_else(|| stated(|stated| &stated.topic)).map(SharedText::from),
        kind: read(fields.kind, view).map(SharedText::from),
        resource,
        property: read(&ids.property, view).map(SharedText::from),
        modified: read(fields.modified, view).and_then(|text| Time::parse(&text)),
        sameness,
        content,
        body: request.fidelity,
        body_hash: None,
        signature: Signature::default(),
        marked_retry: read(&ids.attempt, view).is_some_and(|count| count != "0"),
        retry_reason: read(&ids.retry_reason, view).map(Box::new),
        payment: payment(provider, view).map(Box::new),
        details: None,
        elements: Box::default(),
        element: 0,
        element_sha256: None,
        ruling: None,
        arrival: delivery.arrival,
        order: delivery.arrival.map(|arrival| arrival.at).unwrap_or_default(),
        answer: delivery.answer,
        witness: delivery.witness,
        forward: delivery.stated.as_ref().and_then(|stated| stated.forward),
        place: delivery.place.clone(),
        ambiguous: false,
        slot: None,
        row: None,
        given: None,
        improved: false,
    }
}

/// The id that all deliveries of one change share, if the provider has one. For a batch it is that of all its `items`.
fn change_id(provider: &Provider, view: View, items: &[View], event: Option<&Text>) -> Option<Text> {
    let ids = &provider.identity;
    if items.len() > 1 {
        let each = items.iter().map(|item| read(ids.change.as_ref().unwrap_or(&ids.event), *item));
        return each.collect::<Option<Vec<_>>>().map(|ids| ids.into_iter().sorted().dedup().join("\n").into());
    }
    match &ids.change {
        // The change's id is in the body. Where a log kept no body, the event id that it states stands in.
        Some(change) if ids.change_spans_topics => read(change, view).or_else(|| event.cloned()),
        Some(change) => read(change, view),
        None => event.cloned(),
    }
}

fn role(provider: &Provider, view: View, delivery: &Delivery, receiver: &Receiver, has_resource: bool) -> Role {
    let (ids, request) = (&provider.identity, &delivery.request);
    if any_holds(&ids.ping, view) {
        Role::Ping
    } else if any_holds(&ids.unsent, view) && !delivery.answer.acknowledged() && !receiver.is_known() {
        Role::Unsent
    } else if !has_resource && any_holds(&ids.api_error, view) {
        Role::ApiError
    } else if ids.topic.0.is_empty()
        && request.body.is_empty()
        && !matches!(request.method.as_str(), "POST" | "PUT" | "PATCH")
    {
        Role::Other
    } else {
        Role::Event
    }
}

fn payment(provider: &Provider, view: View) -> Option<Payment> {
    let mut rules = provider.payments.iter();
    let rule = rules.find(|rule| rule.when.holds(|location| view.get(location)) && !any_holds(&rule.unless, view))?;
    Some(Payment { order: read(&rule.order, view)?, amount: read(&rule.amount, view) })
}

fn any_holds(conditions: &[Condition], view: View) -> bool {
    conditions.iter().any(|when| when.holds(|location| view.get(location)))
}

/// A request's URL, less the parameters that its provider adds to each.
pub fn address(provider: &Provider, request: &Request) -> String {
    let base = request.url.split('?').next().unwrap_or_default();
    let query = request.query().split('&').filter(|pair| !provider.adds_to_query(pair)).join("&");
    if query.is_empty() { base.to_owned() } else { format!("{base}?{query}") }
}

/// Reads an id. One that is too long for a database's index, or holds a NUL, is cut short and ends in its hash.
fn read(choices: &Choices, view: View) -> Option<Text> {
    const MAX_ID: usize = 400;
    let text = choices.render(|location| view.get(location))?;
    if text.len() <= MAX_ID && !text.contains('\0') {
        return Some(text);
    }
    let start: String = text.chars().filter(|c| *c != '\0').take(64).collect();
    Some(format!("{start}…{}", hex::encode(&Sha256::digest(&text)[..16])).into())
}
