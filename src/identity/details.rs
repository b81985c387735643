//! What a delivery shows beyond its identities. Only forensics asks for it, and no ledger stores it.

use std::cmp::Ordering;

use super::{Fingerprint, quick_hash};
use crate::delivery::{Delivery, Forward, Text};
use crate::document::{Kind, Value, glob};
use crate::provider::OrderRule;
use crate::template::View;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Details {
    /// The `Location` of the answer. It may hold a credential.
    pub redirect: Option<Text>,
    pub forward: Option<Forward>,
    pub installation: Option<Text>,
    pub occasions: Vec<Occasion>,
    fields: Option<Fields>,
}

/// One thing that several events may tell of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Occasion {
    pub noun: &'static str,
    id: u64,
}

/// A resource's values before and after an event, each as a hash of its path and itself.
#[derive(Clone, Debug, PartialEq)]
struct Fields {
    after: Box<[u32]>,
    /// Only those that the event changed.
    before: Box<[u32]>,
}

impl Details {
    /// `None` where there are none, as for most deliveries.
    pub(super) fn read(d: &Fingerprint, view: View, delivery: &Delivery) -> Option<Box<Details>> {
        let (rules, stated) = (&d.provider.details, delivery.stated.as_deref());
        let look_up = |location: &_| view.get(location);
        let occasions = rules.occasions.iter().filter(|rule| rule.when.holds(look_up));
        let occasions =
            occasions.filter_map(|rule| Some(Occasion { noun: &rule.noun, id: quick_hash(rule.id.render(look_up)?) }));
        let details = Details {
            redirect: stated.and_then(|stated| stated.redirect.clone()),
            forward: stated.and_then(|stated| stated.forward),
            installation: rules.installation.render(look_up),
            occasions: occasions.collect(),
            fields: match (&rules.order, view.body) {
                (Some(rule), Some(body)) => Fields::read(rule, body, d.carries_state()),
                _ => None,
            },
        };
        (details != Details::default()).then(|| details.into())
    }

    /// The details of two records of one request.
    pub(super) fn of_both(a: &Fingerprint, b: &Fingerprint) -> Option<Box<Details>> {
        let (Some(a), Some(b)) = (a.details.clone(), b.details.clone()) else {
            return a.details.clone().or_else(|| b.details.clone());
        };
        Some(Box::new(Details {
            redirect: a.redirect.or(b.redirect),
            forward: a.forward.or(b.forward),
            installation: a.installation.or(b.installation),
            occasions: if a.occasions.is_empty() { b.occasions } else { a.occasions },
            fields: a.fields.or(b.fields),
        }))
    }
}

impl Fields {
    fn read(rule: &OrderRule, body: Value, carries_state: bool) -> Option<Fields> {
        let previous = rule.previous.first(body);
        if previous.is_none() && !carries_state {
            return None;
        }
        Some(Fields { after: values(rule.object.first(body)?), before: previous.map(values).unwrap_or_default() })
    }

    /// Whether what this event replaced is what the other left.
    fn follows(&self, other: &Fields) -> bool {
        !self.before.is_empty() && self.before.iter().all(|value| other.after.contains(value))
    }
}

/// A field that was added has the previous value `null`, and is absent from the state before. So nulls are left out.
fn values(object: Value) -> Box<[u32]> {
    fn walk(value: Value, path: u64, found: &mut Vec<u32>) {
        for (index, child) in value.children().enumerate() {
            let path = quick_hash((path, child.key(), if value.kind() == Kind::Array { index } else { 0 }));
            match child.scalar() {
                Some(text) => found.push(quick_hash((path, text)) as u32),
                None => walk(child, path, found),
            }
        }
    }
    let mut found = Vec::new();
    walk(object, 0, &mut found);
    found.into()
}

impl Fingerprint {
    pub fn redirect(&self) -> Option<&str> {
        self.details.as_ref()?.redirect.as_deref().filter(|_| self.answer.is_redirect())
    }

    pub fn forward(&self) -> Option<Forward> {
        self.details.as_ref()?.forward
    }

    pub fn installation(&self) -> Option<&str> {
        self.details.as_ref()?.installation.as_deref()
    }

    pub fn occasions(&self) -> &[Occasion] {
        self.details.as_ref().map_or(&[], |details| &details.occasions)
    }

    /// Which of a resource's two events of one second happened first, where their topics or bodies show it.
    pub fn order_within_second(&self, other: &Fingerprint) -> Option<Ordering> {
        let rule = self.provider.details.order.as_ref()?;
        let stage = |d: &Fingerprint| {
            let is = |pattern: &Text| d.topic.as_ref().is_some_and(|topic| glob(pattern.as_bytes(), topic.as_bytes()));
            i8::from(is(&rule.last)) - i8::from(is(&rule.first))
        };
        if stage(self) != stage(other) {
            return Some(stage(self).cmp(&stage(other)));
        }
        let (mine, theirs) = (self.details.as_ref()?.fields.as_ref()?, other.details.as_ref()?.fields.as_ref()?);
        match (mine.follows(theirs), theirs.follows(mine)) {
            (true, false) => Some(Ordering::Greater),
            (false, true) => Some(Ordering::Less),
            _ => None,
        }
    }
}
