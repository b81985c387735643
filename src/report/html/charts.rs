//! The geometry of the report's two pictures.

use itertools::Itertools;

use super::shown;
use crate::forensics::Case;
use crate::report::table::shorten;
use crate::time::{self, Time};

pub const WIDTH: f64 = 900.0;

pub struct Histogram {
    pub bars: Vec<Bar>,
    pub first: String,
    pub last: String,
    pub step: String,
    pub most: usize,
}

pub struct Bar {
    pub x: String,
    pub y: String,
    pub height: String,
    pub class: &'static str,
    pub count: usize,
}

fn class(case: &Case, at: usize) -> &'static str {
    let d = &case.evidence.deliveries[at];
    match case.evidence.change_of(at) {
        _ if d.answer.is_known() && !d.answer.acknowledged() => "failed",
        None => "other",
        Some(_) if case.relations[at].is_repeat() => "repeat",
        Some(_) => "first",
    }
}

impl Histogram {
    pub fn new(case: &Case, selected: &[usize]) -> Option<Histogram> {
        const BUCKETS: usize = 60;
        const CLASSES: [&str; 4] = ["first", "repeat", "failed", "other"];
        let timed = || selected.iter().filter_map(|at| Some((*at, case.evidence.deliveries[*at].at()?)));
        let (first, last) = timed().map(|(_, time)| time).minmax().into_option()?;
        let step = (last.0 - first.0) / BUCKETS as i64 + 1;
        let mut counts = [[0; CLASSES.len()]; BUCKETS];
        for (at, time) in timed() {
            let kind = CLASSES.iter().position(|name| *name == class(case, at))?;
            counts[((time.0 - first.0) / step) as usize][kind] += 1;
        }
        let most: usize = counts.iter().map(|bucket| bucket.iter().sum()).max()?;
        let mut bars = Vec::new();
        for (bucket, counts) in counts.into_iter().enumerate() {
            let mut top = 120.0;
            for (count, class) in counts.into_iter().zip(CLASSES).filter(|(count, _)| *count > 0) {
                let height = 100.0 * count as f64 / most as f64;
                top -= height;
                bars.push(Bar {
                    x: format!("{}", bucket * 15),
                    y: format!("{top:.1}"),
                    height: format!("{height:.1}"),
                    class,
                    count,
                });
            }
        }
        Some(Histogram {
            bars,
            first: first.spoken(),
            last: last.spoken(),
            step: time::spoken(Time(0).distance(Time(step))),
            most,
        })
    }
}

pub struct Lanes {
    pub height: usize,
    /// Each lane's name, and its height on the page.
    pub lanes: Vec<(String, usize)>,
    pub dots: Vec<Dot>,
    /// From one copy of a change to the next.
    pub links: Vec<(String, &'static str)>,
    pub first: u32,
    pub last: u32,
}

pub struct Dot {
    pub x: usize,
    pub y: usize,
    pub class: &'static str,
    pub title: String,
}

impl Lanes {
    /// In order of arrival, not to scale: copies come milliseconds apart, and changes hours.
    pub fn new(case: &Case, window: &[usize]) -> Option<Lanes> {
        const LANES: usize = 12;
        let deliveries = &case.evidence.deliveries;
        let sender = |at: usize| {
            let d = &deliveries[at];
            (d.provider.title(), d.registration.as_deref().or(d.signature.secret.as_deref()), &d.receiver)
        };
        let senders = window.iter().map(|at| sender(*at)).unique().take(LANES);
        let senders = senders
            .sorted_by(|a, b| a.2.cmp(b.2).then(natord::compare(a.1.unwrap_or(a.0), b.1.unwrap_or(b.0))))
            .collect_vec();
        let spacing = (WIDTH as usize - 20) / window.len().max(12);
        let spot = |at: usize| {
            Some((
                12 + spacing * window.binary_search(&at).ok()?,
                36 + 52 * senders.iter().position(|own| *own == sender(at))?,
            ))
        };
        let (mut dots, mut links) = (Vec::new(), Vec::new());
        for (&at, (x, y)) in window.iter().filter_map(|at| Some((at, spot(*at)?))) {
            let (d, relation) = (&deliveries[at], case.relations[at]);
            let names = [&d.topic, &d.resource].into_iter().flatten().join(" ");
            dots.push(Dot {
                x,
                y,
                class: class(case, at),
                title: shown(&format!("Delivery {}: {names}, {}", d.n, relation.describe(case.evidence))),
            });
            if let Some((from_x, from_y)) = relation.earlier().and_then(spot) {
                let bend = if from_y == y { y + 26 } else { (from_y + y) / 2 };
                links.push((
                    format!("M{from_x} {from_y}Q{} {bend} {x} {y}", (from_x + x) / 2),
                    if relation.is_repeat() { "copy" } else { "elsewhere" },
                ));
            }
        }
        let name = |(provider, id, receiver): &(&str, Option<&str>, &crate::receiver::Receiver)| {
            shorten(
                &shown(&format!("{} → {receiver}", id.map_or(provider.to_string(), |id| format!("Webhook {id}")))),
                110,
            )
            .into_owned()
        };
        Some(Lanes {
            height: 8 + 52 * senders.len(),
            lanes: senders.iter().zip((36..).step_by(52)).map(|(sender, y)| (name(sender), y)).collect(),
            dots,
            links,
            first: deliveries[*window.first()?].n,
            last: deliveries[*window.last()?].n,
        })
    }
}
