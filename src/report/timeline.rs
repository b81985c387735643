//! One resource's deliveries in order: why each came, what it changed, and what was done about it.

use anyhow::Result;
use compact_str::ToCompactString;
use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;

use super::changes::{self, Changed};
use super::fingerprint::{self, FingerprintRow, TimeColumn};
use super::table::Fit;
use super::{Page, Table};
use crate::delivery::Text;
use crate::forensics::{Case, Relation};
use crate::identity::{Fingerprint, RequestPair};
use crate::parallel;
use crate::spool::Bodies;

#[derive(Serialize)]
pub struct Moment<'a> {
    #[serde(flatten)]
    row: FingerprintRow<'a>,
    pub relation: String,
    /// Against the change before it. `None` for a copy, or where a body is missing.
    pub changed: Option<Vec<Changed>>,
    #[serde(skip)]
    pub delivery: &'a Fingerprint,
}

pub fn moments<'a>(
    case: &Case<'a>,
    selected: &[usize],
    bodies: &mut dyn Bodies,
    reveal: bool,
) -> Result<Vec<Moment<'a>>> {
    const AT_ONCE: usize = 512;
    let evidence = case.evidence;
    let mut before = HashMap::default();
    for history in evidence.histories.iter().filter(|history| (*history).clone().any(|change| case.is_selected(change)))
    {
        before.extend(history.clone().skip(1).map(|change| (change, change - 1)));
    }
    // For the first copy of a change: the delivery that stands for the change before it.
    let earlier = |at: usize| {
        if case.relations[at] != Relation::First {
            return None;
        }
        let change = evidence.change_of(at)?;
        Some(&evidence.deliveries[evidence.best(*before.get(&change)?)])
    };
    let copied: HashMap<u32, u32> = case.bodiless_copies().map(|(earlier, copy)| (copy.n, earlier.n)).collect();
    let moment = |(at, pair): &(usize, Option<RequestPair>)| {
        let (at, d, change) = (*at, &evidence.deliveries[*at], evidence.change_of(*at));
        let relation = match (earlier(at), change.and_then(|change| evidence.changes[change].doubt)) {
            _ if evidence.is_forged(at) => "not a change: its signature is invalid".to_owned(),

            _ if d.is_opaque() && case.relations[at] == Relation::First => match copied.get(&d.n) {
                Some(earlier) => format!("a copy of {earlier} from another webhook"),
                None => "new or a repeat: it has no body".to_owned(),
            },
            (_, Some(doubt)) if case.relations[at] == Relation::First => {
                format!("new or a repeat: {}", doubt.explain())
            }
            (None, _) if case.relations[at] == Relation::First => "the first change".to_owned(),
            _ => case.relations[at].describe(evidence),
        };
        let changed = pair.as_ref().and_then(RequestPair::differences).map(|found| changes::masked(found, reveal));
        Moment { row: fingerprint::row(evidence, at), relation, changed, delivery: d }
    };
    let mut moments = Vec::with_capacity(selected.len());
    for chunk in selected.chunks(AT_ONCE) {
        let fetch = |&at: &usize| {
            let pair = earlier(at).map(|earlier| RequestPair::fetch(bodies, earlier, &evidence.deliveries[at]));
            Ok((at, pair.transpose()?.flatten()))
        };
        let pairs = chunk.iter().map(fetch).collect::<Result<Vec<_>>>()?;
        let pieces = parallel::map(pairs.chunks(32).collect(), |pairs| pairs.iter().map(moment).collect_vec());
        moments.extend(pieces.into_iter().flatten());
    }
    Ok(moments)
}

pub fn table(moments: &[Moment]) -> (Table, String) {
    let clock = TimeColumn::new(moments.iter().map(|moment| moment.delivery));
    let several = !moments.iter().map(|Moment { delivery: d, .. }| (&d.resource, &d.kind, d.shop())).all_equal();
    let mut table = Table::new([
        ("#", Fit::Whole),
        ("time", Fit::Drop),
        ("resource", Fit::Shorten(10)),
        ("webhook", Fit::Shorten(7)),
        ("topic", Fit::Shorten(13)),
        ("answer", Fit::Drop),
        ("what happened", Fit::Wrap(26)),
    ]);
    for Moment { delivery: d, relation, changed, .. } in moments {
        let what = match changed.as_deref().map(changes::in_brief) {
            Some(fields) if fields.is_empty() => {
                format!("{relation}, with the content of the one before")
            }
            Some(fields) if relation == Relation::NEW_CHANGE => format!("changed {fields}"),
            Some(fields) => format!("{relation}; changed {fields}"),
            None => relation.clone(),
        };
        let resource = if several { [d.shop(), d.resource.as_deref()] } else { [None; 2] };
        table.add([
            d.n.to_compact_string(),
            clock.show(d),
            resource.into_iter().flatten().join(" ").into(),
            d.registration.as_deref().unwrap_or_default().into(),
            d.topic.as_deref().unwrap_or_default().into(),
            if d.answer.is_known() { d.answer.to_compact_string() } else { Text::default() },
            what.into(),
        ]);
    }
    (table, clock.legend())
}

pub fn add_to(page: &mut Page, moments: &[Moment]) {
    if !moments.is_empty() {
        let (table, legend) = table(moments);
        page.heading("Timeline");
        page.table(table);
        if moments.iter().any(|moment| moment.delivery.arrival.is_some()) {
            page.text(legend);
        }
    }
}
