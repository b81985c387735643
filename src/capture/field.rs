//! The fields of a record, and the names that they usually go by.

use std::str::FromStr;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use compact_str::CompactString;
use foldhash::HashMap;
use serde::Deserialize;
use smallvec::SmallVec;
use strum::{EnumCount, EnumString, VariantNames};

use crate::document::Value;
use crate::text;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Deserialize,
    EnumCount,
    EnumString,
    VariantNames,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Field {
    #[strum(to_string = "received_at", serialize = "time")]
    Time,
    Method,
    Url,
    Host,
    Query,
    Headers,
    Body,
    BodyBase64,
    /// A flag that `body` is in base64.
    IsBase64,
    /// A whole HTTP request, in base64.
    RawBase64,
    /// `POST /path HTTP/1.1`
    RequestLine,
    #[strum(to_string = "response_status", serialize = "status")]
    Status,
    ResponseHeaders,
    DurationMs,
    DurationS,
    DurationNs,
    Error,
    /// The sender's own description of an attempt. Where that says that no answer came, the status beside it is made
    /// up.
    SenderError,
    /// The receiver's own word for what became of the request, such as "processed".
    Outcome,
    Provider,
    Registration,
    Event,
    Topic,
    Action,
    /// How exact the body is, as `export` records it.
    BodyState,
    Witness,
    /// The time is that of the request's end.
    TimeIsEnd,
    // The rest are fields of a table of effects.
    Key,
    Resource,
    ExternalId,
}

/// Each field's names, best first, in lower case and without punctuation.
const NAMES: [(Field, &str); 23] = [
    (
        Field::Time,
        "receivedat received receivedon receivedtime receivetime arrivedat deliveredat msec sorting \
        timestamp createdat insertedat loggedat datetime timeiso8601 timelocal ts timeutc startutc datecreated createdon created \
        time requesttime date processedat processedon handledat completedat succeededat dateprocessed",
    ),
    (Field::Method, "method httpmethod requestmethod reqmethod verb"),
    (
        Field::Url,
        "url requesturl fullurl originalurl requesturi uri path requestpath urlfull urloriginal urlpath endpoint route",
    ),
    (Field::Host, "host requesthost hostname servername"),
    (Field::Query, "querystring rawquerystring args query"),
    (Field::Headers, "headers requestheaders reqheaders httpheaders rawheaders headersjson hdrs"),
    (
        Field::Body,
        "rawbody bodyraw rawpayload rawrequestbody body requestbody reqbody payload requestpayload \
        payloadjson bodyjson bodytext postdata eventpayload webhookpayload content",
    ),
    (Field::BodyBase64, "bodybase64 bodyb64 payloadbase64 payloadb64 base64body rawbodybase64"),
    (Field::IsBase64, "isbase64encoded isbase64"),
    (Field::RequestLine, "request requestline"),
    (
        Field::Status,
        "responsestatus responsestatuscode responsecode statuscode httpstatus httpstatuscode \
        httpcode downstreamstatus respstatus respcode status code",
    ),
    (Field::ResponseHeaders, "responseheaders"),
    (
        Field::DurationMs,
        "durationms responsetimems latencyms elapsedms tookms timems processingms responsetime service",
    ),
    (Field::DurationS, "durations durationsec durationseconds requesttime"),
    (Field::DurationNs, "durationns"),
    (Field::Error, "error"),
    (Field::Provider, "provider"),
    (Field::BodyState, "bodystate"),
    (Field::Witness, "witness"),
    (Field::TimeIsEnd, "timeisend"),
    (Field::Event, "statedevent"),
    (Field::Topic, "statedtopic"),
    (Field::Registration, "statedregistration"),
];

pub const EFFECT_NAMES: [(Field, &str); 5] = [
    (Field::Key, "operationkey key idempotencykey dedupekey operation eventid webhookeventid"),
    (Field::Resource, "resource resourceid orderid order ordernumber orderno objectid entityid reference"),
    (Field::ExternalId, "externalid shipmentid chargeid refundid paymentid trackingnumber tracking transactionid id"),
    (Field::Time, "createdat processedat shippedat completedat timestamp time at created date receivedat updatedat"),
    (Field::Status, "status state"),
];

/// A name in lower case and without punctuation, so that `X-Request_ID` and `xRequestId` are equal.
pub fn normal(name: &[u8]) -> CompactString {
    text::lossy(&letters(name).collect::<SmallVec<[u8; 32]>>()).into()
}

pub fn is_same_name(a: &[u8], b: &[u8]) -> bool {
    letters(a).eq(letters(b))
}

fn letters(name: &[u8]) -> impl Iterator<Item = u8> {
    name.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
}

/// The fields that a name may stand for, each with the name's rank.
pub fn meanings(name: &str) -> &'static [(Field, u8)] {
    static MEANINGS: LazyLock<HashMap<&str, Vec<(Field, u8)>>> = LazyLock::new(|| {
        let mut meanings = HashMap::<_, Vec<_>>::default();
        for (field, names) in NAMES {
            for (name, rank) in names.split_whitespace().zip(1..) {
                meanings.entry(name).or_default().push((field, rank));
            }
        }
        meanings
    });
    MEANINGS.get(name).map_or(&[], Vec::as_slice)
}

pub fn is_known_name(name: &[u8], mappings: &[Mapping]) -> bool {
    let name = normal(name);
    let of_effects = || EFFECT_NAMES.iter().flat_map(|(_, names)| names.split_whitespace()).any(|known| known == name);
    let mapped = mappings.iter().any(|mapping| normal(mapping.column.as_bytes()) == name);
    mapped
        || !meanings(&name).is_empty()
        || of_effects()
        || matches!(name.as_str(), "topic" | "deliveryurl" | "message")
}

/// Renames each column that `--map` gives by number to that number, so that the mapping finds it.
pub fn number_columns(columns: &mut [Vec<u8>], mappings: &[Mapping]) {
    for Mapping { column, .. } in mappings {
        if columns.iter().all(|name| name != column.as_bytes())
            && let Ok(number @ 1..) = column.parse::<usize>()
            && let Some(name) = columns.get_mut(number - 1)
        {
            *name = column.clone().into();
        }
    }
}

/// `--map FIELD=COLUMN`
#[derive(Clone, Debug)]
pub struct Mapping {
    pub text: String,
    pub(super) target: MappedTo,
    /// A column's name or number, or a dotted path.
    pub(super) column: String,
    /// Set once some record has had the column.
    pub found: Arc<AtomicBool>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MappedTo {
    Field(Field),
    Header(String),
}

impl FromStr for Mapping {
    type Err = String;

    fn from_str(text: &str) -> Result<Mapping, String> {
        let (field, column) = text.split_once('=').ok_or("write FIELD=COLUMN, such as body=raw_json")?;
        Ok(Mapping { text: text.to_owned(), target: field.parse()?, column: column.to_owned(), found: Arc::default() })
    }
}

impl FromStr for MappedTo {
    type Err = String;

    fn from_str(field: &str) -> Result<MappedTo, String> {
        let target = match field.strip_prefix("header.") {
            Some(name) => MappedTo::Header(name.to_owned()),
            None => MappedTo::Field(field.parse().map_err(|_| {
                format!("unknown field {field:?}; use header.NAME or one of {}", Field::VARIANTS.join(", "))
            })?),
        };
        Ok(target)
    }
}

/// A member by its path, or by its name in any spelling.
pub fn column<'d>(record: Value<'d>, column: &str) -> Option<Value<'d>> {
    record.at(column).or_else(|| record.children().find(|child| is_same_name(child.key(), column.as_bytes())))
}

/// `--done-when COLUMN=VALUE`
#[derive(Clone, Debug)]
pub struct DoneWhen {
    pub column: String,
    /// `*` is any value at all.
    pub value: String,
    /// Set once some record has had the column.
    pub found: Arc<AtomicBool>,
}

impl FromStr for DoneWhen {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<DoneWhen, Self::Err> {
        let (column, value) = text.split_once('=').ok_or("write COLUMN=VALUE, such as status=shipped")?;
        Ok(DoneWhen { column: column.to_owned(), value: value.trim().to_owned(), found: Arc::default() })
    }
}
