//! Makes deliveries, registrations and effects of records, be they JSON objects or a table's rows.

mod answer;
mod chatter;
mod effect;
mod field;
mod guess;
mod headers;
mod mapper;
mod numbers;
mod queue;
mod registration;
mod request;
mod shape;
mod state;

pub use chatter::is_chatter;
pub use effect::Effect;
pub use field::{Mapping, is_known_name, number_columns};
pub use guess::name_columns;
pub use headers::{absolute_url, with_host_header};
pub use queue::{QueueRow, QueueTime, is_row as is_queue_row, unwritten_header};
pub use registration::{Registration, SwitchedOff};

use super::Bare;
use super::format::http::METHODS;
use super::format::{EFFECT_COLUMNS, READABLE, woocommerce_log};
use super::harvest::Harvest;
use super::limits::MAX_COLUMNS;
use super::omissions::{Listing, Page};
use crate::delivery::{Delivery, Fidelity, Request, Spot, Witness};
use crate::document::{Document, Kind, ParseError, Value};
use chatter::{is_log_line, may_be_log_line};
use field::Field;
use mapper::{Origin, Record};

const LISTS: [&str; 19] = [
    "data",
    "entries",
    "requests",
    "events",
    "models",
    "results",
    "items",
    "records",
    "rows",
    "deliveries",
    "webhooks",
    "subscriptions",
    "edges",
    "nodes",
    "hits",
    "logs",
    "logEvents",
    "log",
    "webhookSubscriptions",
];

/// What a page says when others exist.
const MORE_PAGES: [&str; 10] = [
    "has_more=true",
    "is_last_page=false",
    "done=false",
    "meta.pagination.has_more=true",
    "pageInfo.hasNextPage=true",
    "pagination.next",
    "next_page_url",
    "nextToken",
    "cursor",
    "prev_page_url",
];

pub fn is_list_name(name: &[u8]) -> bool {
    LISTS.iter().any(|list| list.as_bytes().eq_ignore_ascii_case(name))
}

pub fn read_json(text: &[u8], spot: Spot, harvest: &mut Harvest) {
    read_document(text, spot, 0, harvest);
}

/// `before` counts the elements of its list that were already read.
pub fn read_document(text: &[u8], spot: Spot, before: u32, harvest: &mut Harvest) {
    match Document::json(text) {
        Ok(document) => {
            let mut walk = Walk { harvest, spot, number: before, time: None };
            if !walk.value(document.root()) {
                walk.unknown(document.root());
            }
        }
        Err(error @ ParseError::TooWide) => harvest.problem(spot, format!("{error}; split or remove the record")),
        Err(error) => harvest.problem(spot, format!("not valid JSON: {error}; mend or remove the record")),
    }
}

/// A log message, which may have a record at its end. Says whether it had.
pub fn read_message(message: &[u8], time: Option<&[u8]>, spot: Spot, harvest: &mut Harvest) -> bool {
    let Some(start) = memchr::memchr(b'{', message) else { return false };
    // Monolog puts an empty list after its context.
    let text = message[start..].trim_ascii_end();
    let text = text.strip_suffix(b" []").unwrap_or(text);
    let Ok(document) = Document::json(text) else {
        let damaged =
            text.starts_with(b"{\"") && crate::text::contains(text, "eaders\"") && !message[..start].contains(&b'\t');
        if damaged || text.ends_with(b"[TRUNCATED]") {
            harvest.stray(spot, "the logged request is cut off or is not valid JSON; remove the line");
        }
        return false;
    };
    let prefix = String::from_utf8_lossy(&message[..start]);
    let time = time.or_else(|| Some(leading_time(&prefix)?.as_bytes()));
    let mut walk = Walk { harvest, spot, number: 0, time };
    walk.record(document.root(), Origin::Message)
}

/// The time that a logger put at the start of a line.
fn leading_time(prefix: &str) -> Option<&str> {
    let prefix = prefix.trim_start_matches('[');
    let mut ends = prefix.match_indices([' ', '\t', ']']).map(|(at, _)| at).take(3).collect::<Vec<_>>();
    ends.reverse();
    ends.into_iter()
        .map(|end| &prefix[..end])
        .find(|text| text.contains(':') && crate::time::Time::parse(text).is_some())
}

pub fn read_row(row: Value, spot: Spot, harvest: &mut Harvest) {
    let mut walk = Walk { harvest, spot, number: 0, time: None };
    if !walk.record(row, Origin::Table) {
        walk.unknown(row);
    }
}

pub fn read_log_line(row: Value, spot: Spot, harvest: &mut Harvest) {
    request::read(&Record::generic(row, Origin::AccessLog, harvest.options), None, spot, harvest);
}

struct Walk<'w, 'o> {
    harvest: &'w mut Harvest<'o>,
    spot: Spot,
    number: u32,
    /// The time of the log entry that the record stands in.
    time: Option<&'w [u8]>,
}

impl Walk<'_, '_> {
    /// Reads a record, or the records of a list or page. Says whether it was any of these.
    fn value(&mut self, value: Value) -> bool {
        match value.kind() {
            Kind::Array if value.at("0.field").is_some() => {
                // CloudWatch Logs Insights gives each result as a list of fields.
                let pairs =
                    value.children().filter_map(|pair| Some((pair.get("field")?.bytes(), pair.get("value")?.bytes())));
                self.record(Document::from_pairs(pairs).root(), Origin::Json);
                true
            }
            Kind::Array if self.harvest.options.bare == Bare::Batches && !self.is_record(value.get("0")) => false,
            Kind::Array => self.list(value),
            Kind::Object if value.raw().len() > MAX_COLUMNS && value.children().nth(MAX_COLUMNS).is_some() => {
                let cause = format!("the record has more than the limit of {MAX_COLUMNS} fields; remove it");
                self.harvest.stray(self.spot, cause);
                true
            }
            Kind::Object => self.record(value, Origin::Json) || self.page(value),
            _ => false,
        }
    }

    fn is_record(&self, value: Option<Value>) -> bool {
        let mut trial = Harvest::new(self.harvest.options, "");
        value.is_some_and(|value| Walk { harvest: &mut trial, spot: Spot::Whole, number: 0, time: None }.value(value))
    }

    fn list(&mut self, list: Value) -> bool {
        let registrations = self.harvest.registrations.len();
        for element in list.children() {
            if self.harvest.is_full() {
                break;
            }
            self.number += 1;
            if !matches!(self.spot, Spot::Line(2..)) {
                self.spot = Spot::Record(self.number);
            }
            if !self.state(element) && !self.value(element) {
                self.unknown(element);
            }
        }
        let listed = self.harvest.registrations.len() - registrations;
        // These APIs tell of a next page only in a header, which a saved body has lost.
        let (listed, listing, page_sizes): (_, _, &[usize]) = match list.key() {
            b"" if list.at("0.guid").is_some() => (list.children().count(), Listing::Deliveries, &[30, 100]),
            b"" => (listed, Listing::Registrations, &[10, 20, 30, 100]),
            b"webhooks" => (listed, Listing::Registrations, &[50, 250]),
            _ => return true,
        };
        if listed > 0 {
            let notice = page_sizes.contains(&listed).then(|| {
                format!("exactly {listed} {listing} is a full page; the list may go on, so pass the next page too")
            });
            self.harvest.page(Page { listing, number: None, is_last: notice.is_none() }, notice.as_deref());
        }
        true
    }

    /// Outside a list a resource is a payload or a logger's remark, and so it is wherever `--provider` says so.
    fn state(&mut self, element: Value) -> bool {
        let options = self.harvest.options;
        if options.effects || options.bare != Bare::Refuse {
            return false;
        }
        let Some(shape) = shape::find_state(element) else { return false };
        shape.read(element, self.spot, self.harvest);
        true
    }

    fn page(&mut self, page: Value) -> bool {
        let (registrations, pages) = (self.harvest.registrations.len(), self.harvest.omissions.pages.len());
        let mut lists = page.children().filter(|child| child.is_container() && is_list_name(child.key()));
        let found = lists.any(|child| match child.kind() {
            Kind::Array if self.harvest.options.bare == Bare::Refuse || self.is_record(child.get("0")) => {
                // Many documents have a list called "requests"; ours show headers or a time.
                let foreign = child.children().next().is_some()
                    && !child.children().take(50).any(|element| self.is_evidence(element));
                !foreign && self.list(child)
            }
            Kind::Object => self.page(child),
            _ => false,
        });
        let later_page = page.get("current_page").is_some_and(|number| number.bytes() != b"1");
        let is_last = !MORE_PAGES.iter().any(|sign| shape::has(page, sign));
        // The object around a page is no further page, unless it is what tells of the others.
        if found && self.harvest.omissions.pages.len() > pages && (later_page || !is_last) {
            self.harvest.omissions.pages.truncate(pages);
        }
        if found && self.harvest.omissions.pages.len() == pages {
            let notice = (later_page || !is_last).then_some("this is one page of several; pass the others too");
            let has_registrations = self.harvest.registrations.len() > registrations;
            let listing = if has_registrations { Listing::Registrations } else { Listing::Deliveries };
            let number = page.get("current_page").and_then(|number| number.text()?.parse().ok());
            self.harvest.page(Page { listing, number, is_last }, notice);
        }
        found
    }

    fn is_evidence(&self, element: Value) -> bool {
        let record = Record::generic(element, Origin::Json, self.harvest.options);
        let only_a_body = record.is_delivery() && record.has_only_body();
        !only_a_body && (self.is_record(Some(element)) || may_be_log_line(element))
    }

    fn record(&mut self, value: Value, origin: Origin) -> bool {
        let (spot, options) = (self.spot, self.harvest.options);
        if options.effects {
            return effect::read(value, spot, self.harvest);
        }
        if queue::is_row(value) {
            queue::read(value, spot, self.harvest);
            return true;
        }
        if let Some((shape, value)) = shape::find(value) {
            shape.read(value, origin, self.time, spot, self.harvest);
            return true;
        }
        let mut record = Record::generic(value, origin, options);
        if !record.has_headers()
            && let Some(message) =
                ["message", "@message", "msg", "log"].into_iter().find_map(|name| value.get(name)?.scalar())
        {
            if woocommerce_log::is_dump(message) {
                match request::arrival(&record, None, options) {
                    Ok(arrival) => woocommerce_log::dump(
                        message,
                        arrival.map(|a| crate::delivery::Arrival { at_end: true, ..a }),
                        spot,
                        self.harvest,
                    ),
                    Err(error) => self.harvest.problem(spot, error),
                }
                return true;
            }
            if read_message(message, record.bytes(Field::Time), spot, self.harvest) {
                return true;
            }
        }
        if origin != Origin::Table {
            guess::fill(&mut record, value);
        }
        if origin != Origin::Table && record.is_only_text() && is_log_line(value) {
            return false;
        }
        let is_payload = options.bare != Bare::Refuse && record.may_be_payload() && !is_log_line(value);
        let found = record.is_delivery() && !is_payload && !(origin == Origin::Message && record.has_only_body());
        if found {
            request::read(&record, self.time, spot, self.harvest);
        }
        found
    }

    fn unknown(&mut self, value: Value) {
        let options = self.harvest.options;
        if options.effects {
            self.harvest.stray(self.spot, format!("the record names no operation; {EFFECT_COLUMNS}"));
            return;
        }
        let takes_payloads = options.bare != Bare::Refuse && value.is_container() && !value.raw().is_empty();
        if is_log_line(value) || (!takes_payloads && may_be_log_line(value)) {
            self.harvest.log_lines += 1;
            return;
        }
        let record = Record::generic(value, Origin::Json, options);
        let addressed = record.get(Field::Method).and_then(|_| request::request(&record).ok());
        let addressed = addressed.filter(|request| !request.url.is_empty() && METHODS.contains(&&*request.method));
        if takes_payloads && addressed.is_none() {
            // Whether an editor or a pretty-printer has been over it, only a signature could tell.
            let request = Request {
                body: value.raw().to_vec().into(),
                fidelity: Fidelity::Rewritten,
                partial_headers: true,
                ..Request::default()
            };
            self.harvest.deliver(self.spot, Delivery { request, witness: Witness::Receiver, ..Delivery::default() });
            return;
        }
        self.harvest.stray(self.spot, format!("the record has neither headers nor a body; {READABLE}"));
        if let Some(request) = addressed {
            self.harvest.concerns(request);
        }
    }
}
