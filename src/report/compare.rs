//! Two deliveries in two columns.

use anyhow::Result;
use serde_json::{Value, json};

use super::changes::{self, Changed};
use super::table::{self, Fit};
use super::{Page, Table, fingerprint};
use crate::forensics::Case;
use crate::identity::{self, Evidence};
use crate::shelf::Bodies;

pub struct Comparison<'a> {
    evidence: &'a Evidence,
    pair: [usize; 2],
    relation: (&'static str, String),
    changed: Option<Vec<Changed>>,
}

impl<'a> Comparison<'a> {
    pub fn new(case: &Case<'a>, pair: [usize; 2], bodies: &mut dyn Bodies, reveal: bool) -> Result<Comparison<'a>> {
        let [a, b] = pair.map(|at| &case.evidence.deliveries[at]);
        let changed = identity::differences(bodies, a, b)?.map(|found| changes::masked(found, reveal));
        Ok(Comparison { evidence: case.evidence, pair, relation: case.relation_between(pair), changed })
    }

    pub fn json(&self) -> Value {
        let [a, b] = self.pair.map(|at| fingerprint::row(self.evidence, at));
        json!({ "a": a, "b": b, "relation": self.relation.0, "summary": self.relation.1, "differences": self.changed })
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
        let rows = self.pair.map(|at| json!(fingerprint::row(self.evidence, at)));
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
            // Columns of two widths would make equal hashes look different.
            let shown = |text| if field == "body_sha256" { table::shorten(text, 25) } else { text.into() };
            table.add([label, &shown(&a), if a == b { "=" } else { "≠" }, &shown(&b)]);
        }
        let mut page = Page::default();
        page.text(&self.relation.1);
        page.table(table);
        let [a, b] = self.pair.map(|at| &self.evidence.deliveries[at]);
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
