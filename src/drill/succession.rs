//! Which fixtures can be two changes to one resource, and which of the two comes first.

use std::cmp::Ordering;

use super::fixtures::Fixture;
use super::mint::time_locations;
use crate::fixture::edit;
use crate::identity::{Rules, Sameness};
use crate::time::Time;

/// How sure it is that one fixture follows another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    /// They are about one resource, and their topics or times say so.
    Shown,
    /// They are about two resources of one kind, and the first is a creation or the second a deletion.
    Plausible,
    /// They are about one resource, and nothing says which is first.
    Unknown,
}

/// Where in a resource's life a topic lies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LifeStage {
    Birth,
    Life,
    End,
}

fn stage(fixture: &Fixture) -> LifeStage {
    match fixture.noun_and_verb().1.to_ascii_lowercase().as_str() {
        "create" | "created" | "opened" => LifeStage::Birth,
        "delete" | "deleted" => LifeStage::End,
        _ => LifeStage::Life,
    }
}

fn by_time(a: &Fixture, b: &Fixture) -> Ordering {
    let time = |fixture: &Fixture, location| {
        Time::parse(&edit::read(&fixture.request, fixture.fingerprint.provider, location)?)
    };
    let locations = time_locations(a);
    let modified = locations.iter().map(|location| time(a, location).zip(time(b, location)));
    let times = modified.chain([a.fingerprint.at().zip(b.fingerprint.at())]).flatten();
    times.map(|(a, b)| a.cmp(&b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// Which of two fixtures comes first in a resource's life.
pub fn by_age(a: &Fixture, b: &Fixture) -> Ordering {
    stage(a).cmp(&stage(b)).then_with(|| by_time(a, b))
}

/// Whether two bare payloads of one topic and status are a history, and do not only share a placeholder for an id.
/// A later modified time shows that, except for what happens only once, such as an invoice being paid.
fn has_recurred(older: &Fixture, newer: &Fixture) -> bool {
    let says = |words: &[&str]| words.iter().any(|word| newer.noun_and_verb().1.contains(word));
    says(&["update", "edit", "change", "refund", "sync"])
        || (by_time(older, newer).is_lt()
            && !says(&["paid", "succeeded", "completed", "fulfilled", "cancel", "expired"]))
}

/// `None` if `newer` cannot be a later change to the resource of `older`.
pub fn order(older: &Fixture, newer: &Fixture, rules: &Rules) -> Option<Precedence> {
    let (a, b) = (&older.fingerprint, &newer.fingerprint);
    let is_one_kind =
        if a.kind.is_some() { a.kind == b.kind } else { older.noun_and_verb().0 == newer.noun_and_verb().0 };
    let says_the_same = a.content == b.content && (a.topic == b.topic || a.sameness == Sameness::Snapshot);
    if a.resource.is_none() || b.resource.is_none() || a.scope() != b.scope() || !is_one_kind || says_the_same {
        return None;
    }
    let [from, to] = [a, b].map(|d| d.ruling.as_ref().and_then(|ruling| ruling.status.as_deref()));
    if let Some((lifecycle, (from, to))) = rules.lifecycle.as_ref().zip(from.zip(to))
        && !lifecycle.allows(from, to)
    {
        return None;
    }
    if a.resource != b.resource {
        let can_follow = stage(older) < stage(newer);
        return if can_follow { Some(Precedence::Plausible) } else { None };
    }
    // A resource is created once and deleted once, so two such payloads only share a placeholder.
    if stage(older) == stage(newer) && stage(older) != LifeStage::Life {
        return None;
    }
    if a.topic == b.topic && older.statuses == newer.statuses && a.at().is_none() && !has_recurred(older, newer) {
        return None;
    }
    match by_age(older, newer) {
        Ordering::Less => Some(Precedence::Shown),
        Ordering::Equal => Some(Precedence::Unknown),
        Ordering::Greater => None,
    }
}
