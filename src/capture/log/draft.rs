//! A request while its entries are being joined, and which entries can be of the same one.

use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use crate::capture::record::part::{Part, Tag, Wording};
use crate::delivery::{Answer, Arrival, Delivery, Fidelity, Headers, Request, Text};
use crate::time::Time;

const MAX_WORDINGS: usize = 64;
/// No provider waits longer for an answer.
pub const ANSWERED_WITHIN: Duration = Duration::from_secs(35);

/// The answer that a payload would get if the log turns out to have each answer before its payload.
#[derive(Clone)]
pub struct EarlierAnswer {
    /// The server's line before the payload.
    pub line: Option<Delivery>,
    /// If there are any, the answer is one of these, and the log does not say which.
    pub rivals: Vec<Answer>,
    /// The time of the payload's own entry.
    pub arrival: Option<Arrival>,
    /// The payload was logged with headers. Otherwise any that its draft has came from the server's line after it.
    pub has_own_headers: bool,
}

impl EarlierAnswer {
    pub fn status(&self) -> Option<u16> {
        if self.rivals.is_empty() { self.line.as_ref()?.answer.status } else { None }
    }
}

/// What a payload took from a server's line that it shares no id with. That is dropped if the pairing proves doubtful.
#[derive(Clone, Copy, Default)]
pub struct Borrowed {
    pub headers: bool,
    pub event: bool,
}

/// The headers that all these requests share, which a payload therefore had whichever of them was its own.
pub fn common_headers<'h>(mut all: impl Iterator<Item = &'h Headers> + Clone) -> Headers {
    let Some(first) = all.next() else { return Headers::default() };
    first.iter().filter(|(name, value)| all.clone().all(|other| other.get(name) == Some(value))).collect()
}

/// A request, as far as it is known.
#[derive(Clone)]
pub struct RequestDraft {
    pub part: Part,
    /// The number of its first part, in the order written.
    pub order: u64,
    /// The number of the last part that its answer may depend on.
    pub latest: u64,
    /// It came from a record of a whole delivery. Other entries can add only an error or a noted answer for its event.
    pub is_finished: bool,
    /// Only time can tie it to a server's line: it has a time to the millisecond, but no address, headers or id in
    /// common with one.
    pub is_loose: bool,
    pub event: Option<Text>,
    pub borrowed: Borrowed,
    /// The distinct wordings of the entries that were joined into it.
    pub wordings: Vec<Wording>,
    /// Requests whose answers came while this one waited, and may have been its own.
    pub overlapping: Vec<RequestDraft>,
    /// It was logged as it came, and nothing but order ties it to the server's line that it took.
    pub is_paired_by_order: bool,
    /// It came while another like it waited, so the answer that it got may be that one's.
    pub was_contested: bool,
    /// What it may have got instead of its answer, if the log has each payload first. It may be no answer at all.
    pub rival_answer: Option<Answer>,
    /// The wording of the latest entry that named its event again, as a program does while it works.
    pub last_mention: Option<Wording>,
    /// The status that the program logged beside the event's id. The server's own line may follow, and outranks it.
    pub noted_answer: Option<Answer>,
    /// Set only for a payload that was logged with no address.
    pub earlier_answer: Option<Box<EarlierAnswer>>,
    /// Some entry tells of an error in it.
    pub has_error: bool,
}

impl RequestDraft {
    pub fn new(part: Part, event: Option<Text>) -> RequestDraft {
        let mut draft = RequestDraft {
            wordings: vec![part.wording],
            has_error: false,
            part,
            order: 0,
            latest: 0,
            is_finished: false,
            is_loose: false,
            event,
            borrowed: Borrowed::default(),
            overlapping: Vec::new(),
            is_paired_by_order: false,
            was_contested: false,
            rival_answer: None,
            last_mention: None,
            noted_answer: None,
            earlier_answer: None,
        };
        let Part { is_error, says_failed, subject, .. } = &draft.part;
        let tells_of_it = match draft.event {
            Some(_) => *is_error || *says_failed,
            None => *is_error && (draft.has_request_id() || subject.is_some()),
        };
        draft.has_error = tells_of_it && (draft.is_only_an_id() || !draft.delivery().answer.is_known());
        draft
    }

    pub fn has_request_id(&self) -> bool {
        matches!(self.part.tag, Some(Tag::Request(_)))
    }

    pub fn delivery(&self) -> &Delivery {
        &self.part.delivery
    }

    pub fn request(&self) -> &Request {
        &self.part.delivery.request
    }

    pub fn time(&self) -> Option<Time> {
        self.delivery().arrival.map(|arrival| arrival.at)
    }

    pub fn is_near(&self, other: &RequestDraft, limit: Duration) -> bool {
        self.time().zip(other.time()).is_none_or(|(a, b)| a.distance(b) <= limit)
    }

    pub fn path(&self) -> Option<&str> {
        let url = self.request().url.split('?').next().filter(|url| !url.is_empty())?;
        Some(url.split_once("://").map_or(url, |(_, rest)| rest.find('/').map_or("/", |at| &rest[at..])))
    }

    /// Its path, unless it is known to be no POST.
    pub fn posted_to(&self) -> Option<&str> {
        if matches!(&*self.request().method, "POST" | "") { self.path() } else { None }
    }

    pub fn has_body(&self) -> bool {
        self.request().fidelity != Fidelity::Absent
    }

    /// Whether it has the request's headers. A single one beside an answer does not count: that is an access log's user
    /// agent.
    pub fn has_headers(&self) -> bool {
        self.request().headers.iter().nth(usize::from(self.delivery().answer.is_known())).is_some()
    }

    pub fn has_content(&self) -> bool {
        self.has_body() || self.has_headers() || self.event.is_some()
    }

    /// Whether it shows an event's id, and nothing else of the request.
    pub fn is_only_an_id(&self) -> bool {
        self.event.is_some() && self.path().is_none() && !self.has_body() && !self.has_headers()
    }

    /// A request that is refused, as for its signature, often has no payload in the log.
    pub fn is_refusal(&self) -> bool {
        matches!(self.delivery().answer.status, Some(300..500))
    }

    /// Whether it shows an error and what that is about, and nothing else.
    pub fn is_only_an_error(&self) -> bool {
        self.has_error && !self.has_content() && self.path().is_none() && self.noted_answer.is_none()
    }

    /// Whether a later entry that has no request id may still be of this request. Once the program has noted an answer,
    /// only an entry with the same event, and no other status, can be.
    pub fn is_open_to(&self, later: &RequestDraft) -> bool {
        let Some(noted) = self.noted_answer else { return true };
        self.event == later.event && later.noted_answer.is_none_or(|other| other.status == noted.status)
    }

    /// Whether an id shows the two to be of one request.
    pub fn shares_an_id(&self, other: &RequestDraft) -> bool {
        (self.event.is_some() && self.event == other.event)
            || (self.part.tag.is_some() && self.part.tag == other.part.tag)
    }

    /// Whether the requests in `overlapping` were answered out of order, and so really overlapped. Otherwise this one
    /// may just have had no answer.
    pub fn shows_overlap(&self) -> bool {
        !self.overlapping.is_sorted_by_key(|other| other.order)
    }

    /// Takes what another entry noted of the same event.
    pub fn take_notes(&mut self, other: &RequestDraft) {
        self.has_error |= other.has_error;
        if other.noted_answer.is_some() {
            self.latest = self.latest.max(other.latest);
            // Of two answers that a program notes for one request, a failure is never hidden.
            self.noted_answer = self.noted_answer.filter(|noted| !noted.acknowledged()).or(other.noted_answer);
        }
    }

    /// Equal for the entries that show one event, or one payload.
    pub fn identity(&self) -> Option<u64> {
        match &self.event {
            Some(event) => Some(xxh3_64(event.as_bytes())),
            None if self.has_body() => Some(xxh3_64(&self.request().body)),
            None => None,
        }
    }

    /// Whether the two say things that cannot both be true of one request.
    pub fn contradicts(&self, other: &RequestDraft) -> bool {
        fn differ<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.zip(b).is_some_and(|(a, b)| a != b)
        }
        let method = |draft: &RequestDraft| Some(draft.request().method.clone()).filter(|method| !method.is_empty());
        let is_read = |a: &RequestDraft, b: &RequestDraft| {
            matches!(&*a.request().method, "GET" | "HEAD" | "OPTIONS") && b.has_body()
        };
        let tags = self.part.tag.as_ref().zip(other.part.tag.as_ref());
        differ(self.path(), other.path())
            || differ(method(self), method(other))
            || differ(self.event.as_ref(), other.event.as_ref())
            || tags.is_some_and(|(a, b)| a != b && std::mem::discriminant(a) == std::mem::discriminant(b))
            || (self.has_headers() && other.has_headers() && self.request().headers != other.request().headers)
            || is_read(self, other)
            || is_read(other, self)
    }

    /// Whether `later` gives something that this already has, such as headers, and so must be of the next request.
    pub fn is_repeated_by(&self, later: &RequestDraft) -> bool {
        let is_same_payload = self.identity() == later.identity() && !self.wordings.contains(&later.part.wording);
        let only_an_id = |draft: &RequestDraft| draft.event.is_some() && !draft.has_body() && !draft.has_headers();
        let starts = !later.delivery().answer.is_known() && !later.has_content();
        // A payload with no address still waits for its server's line, however often its event has been named since.
        let is_awaited_line = later.delivery().answer.is_known() && self.path().is_none();
        let has = |field: fn(&Request) -> bool| field(self.request()) && field(later.request());
        (self.has_headers() && later.has_headers())
            || (self.has_body() && later.has_body() && !is_same_payload)
            || (only_an_id(later) && self.wordings.contains(&later.part.wording))
            || (starts && (self.has_body() || has(|r| !r.url.is_empty()) || has(|r| !r.method.is_empty())))
            || (later.has_headers() && self.has_body() && self.wordings.len() > 1 && !is_awaited_line)
    }

    /// Drops what it took from a server's line that may be another request's. Only the `common` headers stay.
    pub fn return_borrowed(&mut self, common: &Headers) {
        let (Borrowed { headers, event }, delivery) = (std::mem::take(&mut self.borrowed), &mut self.part.delivery);
        if headers {
            (delivery.request.headers, delivery.request.partial_headers) = (common.clone(), true);
        }
        if event {
            self.noted_answer = None;
            if let Some(stated) = &mut delivery.stated {
                (stated.event, stated.topic) = (None, None);
            }
        }
    }

    pub fn absorb(&mut self, later: RequestDraft) {
        let has_headers = self.has_headers();
        if later.delivery().answer.is_known() && self.has_content() && !self.shares_an_id(&later) {
            // A program may log a payload only when it fails, and then no success has one.
            self.is_paired_by_order |= self.path().is_none() && !self.part.is_error;
            self.borrowed.headers |= !has_headers && later.has_headers();
            self.borrowed.event |= self.event.is_none() && later.event.is_some();
        }
        if later.is_only_an_id() && self.event.is_some() && !later.part.says_arrived {
            self.last_mention = Some(later.part.wording);
        }
        self.take_notes(&later);
        if later.delivery().answer.is_known() {
            self.is_loose &= !self.shares_an_id(&later);
        } else {
            self.is_loose &= later.path().is_none() && !later.has_headers();
        }
        self.latest = self.latest.max(later.latest);
        if let Some(earlier) = &mut self.earlier_answer {
            earlier.has_own_headers |= later.has_headers() && !later.delivery().answer.is_known();
        }
        let RequestDraft { part: Part { delivery: from, tag, stands_alone, .. }, event, wordings, overlapping, .. } =
            later;
        let (into, request) = (&mut self.part.delivery, from.request);
        if into.request.method.is_empty() {
            into.request.method = request.method;
        }
        if request.url.len() > into.request.url.len() {
            into.request.url = request.url;
        }
        if !has_headers && !request.headers.is_empty() {
            (into.request.headers, into.request.partial_headers) = (request.headers, request.partial_headers);
        }
        if request.fidelity < into.request.fidelity {
            (into.request.body, into.request.fidelity) = (request.body, request.fidelity);
        }
        if !into.answer.is_known() {
            into.answer = from.answer;
        }
        into.arrival = into.arrival.or(from.arrival);
        into.stated = into.stated.take().or(from.stated);
        self.part.tag = self.part.tag.take().or(tag);
        self.part.stands_alone |= stands_alone;
        self.event = self.event.take().or(event);
        for wording in wordings {
            if self.wordings.len() < MAX_WORDINGS && !self.wordings.contains(&wording) {
                self.wordings.push(wording);
            }
        }
        self.overlapping.extend(overlapping);
    }
}
