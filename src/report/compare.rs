//! Two deliveries in two columns.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::changes::{self, Changed};
use super::escape::shorten;
use super::fingerprint::Listing;
use super::table::Fit;
use super::{Page, Table};
use crate::document::Respelling;
use crate::forensics::{Case, PairRelation};
use crate::identity::{Evidence, RequestPair};
use crate::provider::Keys;
use crate::spool::Bodies;
use crate::text::list;

pub struct Comparison<'a> {
    evidence: &'a Evidence,
    listing: &'a Listing<'a>,
    pair: [usize; 2],
    relation: PairRelation,
    changed: Option<Vec<Changed>>,
    /// Empty unless the bodies say the same in different bytes.
    respellings: Vec<Respelling>,
    /// For each body, whether a signature on record verifies it.
    verifying: [bool; 2],
    has_secret: bool,
}

impl<'a> Comparison<'a> {
    pub fn new(
        case: &Case<'a>,
        listing: &'a Listing<'a>,
        pair: [usize; 2],
        bodies: &mut dyn Bodies,
        keys: &Keys,
        reveal: bool,
    ) -> Result<Comparison<'a>> {
        let [a, b] = pair.map(|at| &case.evidence.deliveries[at]);
        let requests = RequestPair::fetch(bodies, a, b)?;
        Ok(Comparison {
            evidence: case.evidence,
            listing,
            pair,
            relation: case.relation_between(pair),
            changed: requests.as_ref().and_then(RequestPair::differences).map(|found| changes::masked(found, reveal)),
            respellings: requests.as_ref().and_then(RequestPair::respellings).unwrap_or_default(),
            verifying: requests.map(|requests| requests.verifying(keys)).unwrap_or_default(),
            has_secret: !keys.secrets.is_empty(),
        })
    }

    pub fn json(&self) -> Value {
        let [a, b] = self.pair.map(|at| self.listing.row(at));
        let verifying = self.numbers().into_iter().zip(self.verifying).filter(|(_, verifies)| *verifies);
        let summary = [self.relation.sentence.clone()].into_iter().chain(self.spelling()).join(" ");
        json!({
            "a": a,
            "b": b,
            "relation": self.relation.word,
            "summary": summary,
            "differences": self.changed,
            "spelling": self.respellings.iter().map(Respelling::to_string).collect_vec(),
            "verifying": verifying.map(|(n, _)| n).collect_vec(),
        })
    }

    fn numbers(&self) -> [u32; 2] {
        self.pair.map(|at| self.evidence.deliveries[at].n)
    }

    /// How two spellings of one body differ, and which is the one that was signed.
    fn spelling(&self) -> Option<String> {
        if self.respellings.is_empty() {
            return None;
        }
        let [a, b] = self.numbers();
        let only = |signed, other| {
            format!("That of delivery {signed} verifies, and that of {other} does not: verify the bytes as they came.")
        };
        let signed = match self.verifying {
            [true, true] => "Each verifies.".to_owned(),
            [true, false] => only(a, b),
            [false, true] => only(b, a),
            _ if self.has_secret => "Neither verifies by a signature on record and a given secret.".to_owned(),
            _ => "To learn which one verifies, give the request with its headers, and --secret.".to_owned(),
        };
        Some(format!("The bodies say the same, and differ in {}. {signed}", list(&self.respellings)))
    }

    pub fn page(&self) -> Page {
        const FIELDS: [(&str, &str); 15] = [
            ("received", "received_at"),
            ("provider", "provider"),
            ("source", "source"),
            ("receiver", "receiver"),
            ("webhook", "registration"),
            ("delivery", "delivery"),
            ("event", "event"),
            ("topic", "topic"),
            ("resource", "resource"),
            ("operation", "operation_key"),
            ("body", "body"),
            ("SHA-256", "body_sha256"),
            ("signature", "signature"),
            ("secret", "secret"),
            ("answer", "response_status"),
        ];
        let names = self.pair.map(|at| format!("delivery {}", self.evidence.deliveries[at].n));
        let rows = self.pair.map(|at| json!(self.listing.row(at)));
        let mut table = Table::new([
            ("", Fit::Whole),
            (&names[0], Fit::Shorten(20)),
            ("", Fit::Whole),
            (&names[1], Fit::Shorten(20)),
        ]);
        for (label, field) in FIELDS.into_iter().filter(|(_, field)| rows.iter().any(|row| !row[field].is_null())) {
            let [a, b] = rows.each_ref().map(|row| match &row[field] {
                Value::Null => "-".to_owned(),
                Value::String(text) => text.clone(),
                other => other.to_string(),
            });
            // Both hashes are cut alike, or columns of different widths would make equal ones look different.
            let shown = |text| if field == "body_sha256" { shorten(text, 25) } else { text.into() };
            table.add([label, &shown(&a), if a == b { "=" } else { "≠" }, &shown(&b)]);
        }
        let mut page = Page::default();
        page.text(&self.relation.sentence);
        page.table(table);
        let [a, b] = self.pair.map(|at| &self.evidence.deliveries[at]);
        if let Some(spelling) = self.spelling() {
            page.text(spelling);
            return page;
        }
        match self.changed.as_deref() {
            _ if a.body_sha256().is_some() && a.body_sha256() == b.body_sha256() => {
                page.text("The bodies are identical, byte for byte.")
            }
            Some([]) => page.text("The bodies differ only in how they are written."),
            Some(changed) => page.table(changes::table(changed, [&names[0], &names[1]])),
            None => page.text("The bodies cannot be compared: one is missing, or is neither JSON nor a form."),
        }
        page
    }
}
