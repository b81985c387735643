//! Reads a delivery's [`Details`], and answers questions from them.

use std::cmp::Ordering;

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::details::{Details, Fields, Occasion};
use super::{Fingerprint, quick_hash};
use crate::delivery::{Delivery, Request, Text};
use crate::document::{Kind, Value, glob};
use crate::parallel;
use crate::provider::OrderRule;
use crate::spool::Bodies;
use crate::template::{Template, View};

impl Details {
    /// `None` where a delivery has no details, which is usual.
    pub(super) fn read(d: &Fingerprint, view: View, delivery: &Delivery) -> Option<Box<Details>> {
        let mut details = Details::of_payload(d, view);
        details.redirect = delivery.stated.as_ref().and_then(|stated| stated.redirect.clone());
        if details == Details::default() { None } else { Some(details.into()) }
    }

    /// Only the occasions, under which a ledger lists the delivery.
    pub(super) fn read_occasions(d: &Fingerprint, view: View) -> Option<Box<Details>> {
        let occasions = occasions(d, view);
        if occasions.is_empty() { None } else { Some(Details { occasions, ..Details::default() }.into()) }
    }

    /// Gives a ledger's deliveries the details that findings rest on, so that they are judged as files would be.
    pub fn recall_all(deliveries: &mut [Fingerprint], bodies: &mut dyn Bodies) -> anyhow::Result<()> {
        const AT_ONCE: usize = 2048;
        let may_have_any = |d: &Fingerprint| d.payment.is_some() || d.provider.details.may_apply_to_any_event();
        // An element starts with the details of its whole batch.
        let is_unread = |d: &Fingerprint| d.details.is_none() || d.element > 0;
        let mut unread = deliveries.iter_mut().filter(|d| d.body.is_whole() && may_have_any(d) && is_unread(d));
        loop {
            let mut work = Vec::new();
            for d in unread.by_ref().take(AT_ONCE) {
                work.push((bodies.request(d.slot)?, d));
            }
            if work.is_empty() {
                return Ok(());
            }
            parallel::map(work.chunks_mut(64).collect(), |share| {
                for (request, d) in share {
                    d.details = request.take().map(|request| Details::of_request(d, request).into());
                }
            });
        }
    }

    /// The details that the body shows, from the kept request or else from when its file was read. `None` where the
    /// body is missing or was pruned.
    pub fn recall(d: &Fingerprint, bodies: &mut dyn Bodies) -> anyhow::Result<Option<Details>> {
        if !d.body.is_whole() {
            return Ok(None);
        }
        Ok(match bodies.request(d.slot)? {
            Some(request) => Some(Details::of_request(d, request)),
            None if d.row.is_some() => None,
            None => Some(d.details.as_deref().cloned().unwrap_or_default()),
        })
    }

    fn of_request(d: &Fingerprint, request: Request) -> Details {
        d.provider.with_payload(&d.own_part(request), |view| Details::of_payload(d, view))
    }

    fn of_payload(d: &Fingerprint, view: View) -> Details {
        let rules = &d.provider.details;
        let look_up = |location: &_| view.get(location);
        let numbers = d.provider.identity.number.0.iter().filter_map(|number| number.render(look_up));
        Details {
            installation: rules.installation.render(look_up),
            is_shared: rules.shared.as_ref().is_some_and(|when| when.holds(look_up)),
            occasions: occasions(d, view),
            numbers: numbers.filter(|number| Some(number) != d.resource.as_ref()).collect(),
            payer: if d.payment.is_some() { payer(d, view) } else { Vec::new() },
            fields: match (&rules.order, view.body) {
                (Some(rule), Some(body)) => Fields::read(rule, body, d.carries_state()),
                _ => None,
            },
            ..Details::default()
        }
    }

    /// The details of two records of one request.
    pub(super) fn of_both(a: &Fingerprint, b: &Fingerprint) -> Option<Box<Details>> {
        let (Some(a), Some(b)) = (a.details.clone(), b.details.clone()) else {
            return a.details.clone().or_else(|| b.details.clone());
        };
        Some(Box::new(Details {
            redirect: a.redirect.or(b.redirect),
            installation: a.installation.or(b.installation),
            is_shared: a.is_shared || b.is_shared,
            occasions: if a.occasions.is_empty() { b.occasions } else { a.occasions },
            numbers: if a.numbers.is_empty() { b.numbers } else { a.numbers },
            payer: if a.payer.is_empty() { b.payer } else { a.payer },
            fields: a.fields.or(b.fields),
        }))
    }
}

fn occasions(d: &Fingerprint, view: View) -> Vec<Occasion> {
    let look_up = |location: &_| view.get(location);
    let rules = d.provider.details.occasions.iter().filter(|rule| rule.when.holds(look_up));
    let ids = rules.filter_map(|rule| Some((&rule.noun, rule.id.render(look_up)?)));
    ids.map(|(noun, id)| Occasion { noun, id: xxh3_64_with_seed(id.as_bytes(), 3) }).collect()
}

fn payer(d: &Fingerprint, view: View) -> Vec<Option<u64>> {
    // The elements of a batch share its details, so only a batch of one can name its payer here.
    let view = View { item: d.provider.items(view).into_iter().exactly_one().ok(), ..view };
    let hash = |field: &Template| Some(quick_hash(field.render(|location| view.get(location))?.to_lowercase()));
    d.provider.details.payer.0.iter().map(hash).collect()
}

impl Fields {
    fn read(rule: &OrderRule, body: Value, carries_state: bool) -> Option<Fields> {
        let previous = rule.previous.first(body);
        if previous.is_none() && !carries_state {
            return None;
        }
        Some(Fields { after: values(rule.object.first(body)?), before: previous.map(values).unwrap_or_default() })
    }

    /// Whether this event came after the other: the values that it says it replaced are those that the other left.
    fn follows(&self, other: &Fields) -> bool {
        !self.before.is_empty() && self.before.iter().all(|value| other.after.contains(value))
    }
}

/// A hash of each value in the object with its path. Nulls are left out, because an added field has the previous value
/// `null`, while the earlier event simply lacks it.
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
        if self.answer.is_redirect() { self.details.as_ref()?.redirect.as_deref() } else { None }
    }

    pub fn installation(&self) -> Option<&str> {
        self.details.as_ref()?.installation.as_deref()
    }

    pub fn is_of_shared_registration(&self) -> bool {
        self.details.as_ref().is_some_and(|details| details.is_shared)
    }

    pub fn occasions(&self) -> &[Occasion] {
        self.details.as_ref().map_or(&[], |details| &details.occasions)
    }

    /// Whether two payments were made by different people, by the first of the payer's fields that both have.
    pub fn has_other_payer(&self, other: &Fingerprint) -> bool {
        let (Some(mine), Some(theirs)) = (&self.details, &other.details) else { return false };
        let mut shared = mine.payer.iter().zip(&theirs.payer).filter_map(|(a, b)| a.zip(*b));
        shared.next().is_some_and(|(a, b)| a != b)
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
