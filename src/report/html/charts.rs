//! The geometry of the report's two pictures.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;
use jiff::tz::TimeZone;

use crate::forensics::{Case, Proof, Relation};
use crate::report::escape::{for_html, shorten};

use crate::receiver::Receiver;
use crate::time::{self, Time};

pub const WIDTH: f64 = 900.0;

pub struct Histogram {
    pub bars: Vec<Bar>,
    pub classes: Vec<Class>,
    pub first: String,
    pub last: String,
    pub step: String,
    pub most: usize,
}

pub struct Bar {
    pub x: String,
    pub y: String,
    pub height: String,
    pub class: Class,
    pub count: usize,
}

/// How a delivery is drawn, from the bottom of a bar up. Its name is its class on the page.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    First,
    Unsure,
    Repeat,
    Failed,
    Other,
}

impl Class {
    pub fn meaning(&self) -> &'static str {
        match self {
            Class::First => "first copy",
            Class::Unsure => "first copy or repeat: the evidence cannot tell",
            Class::Repeat => "repeat",
            Class::Failed => "not acknowledged",
            Class::Other => "not a change",
        }
    }
}

/// How deliveries relate, with the copies that are known although a body is missing.
pub struct Copies<'a, 'e> {
    case: &'a Case<'e>,
    /// From each such copy to the delivery that it repeats.
    bodiless: HashMap<usize, usize>,
}

impl<'a, 'e> Copies<'a, 'e> {
    pub fn new(case: &'a Case<'e>) -> Copies<'a, 'e> {
        let pairs = case.bodiless_copies().filter_map(|(earlier, copy)| case.index(copy).zip(case.index(earlier)));
        Copies { case, bodiless: pairs.collect() }
    }

    fn relation(&self, at: usize) -> Relation {
        let copy = self.bodiless.get(&at).map(|earlier| Relation::OtherRegistration(*earlier as u32, Proof::Ids));
        copy.unwrap_or(self.case.relations[at])
    }

    fn class(&self, at: usize) -> Class {
        let evidence = self.case.evidence;
        let d = &evidence.deliveries[at];
        match evidence.change_of(at) {
            _ if d.answer.is_known() && !d.answer.acknowledged() => Class::Failed,
            None => Class::Other,
            Some(_) if self.relation(at).is_repeat() => Class::Repeat,
            Some(change) if !evidence.is_countable(change) || evidence.changes[change].doubt.is_some() => Class::Unsure,
            Some(_) => Class::First,
        }
    }
}

impl Histogram {
    pub fn new(copies: &Copies, selected: &[usize], zone: &TimeZone) -> Option<Histogram> {
        const BUCKETS: usize = 60;
        let case = copies.case;
        let timed = || selected.iter().filter_map(|at| Some((*at, case.evidence.deliveries[*at].at()?)));
        let (first, last) = timed().map(|(_, time)| time).minmax().into_option()?;
        let step = (last.0 - first.0) / BUCKETS as i64 + 1;
        let mut counts = vec![BTreeMap::<Class, usize>::new(); BUCKETS];
        for (at, time) in timed() {
            *counts[((time.0 - first.0) / step) as usize].entry(copies.class(at)).or_default() += 1;
        }
        let most: usize = counts.iter().map(|bucket| bucket.values().sum()).max()?;
        let mut bars = Vec::new();
        for (bucket, counts) in counts.into_iter().enumerate() {
            let mut top = 120.0;
            for (class, count) in counts {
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
            classes: bars.iter().map(|bar| bar.class).sorted().dedup().collect(),
            bars,
            first: first.spoken_in(zone),
            last: last.spoken_in(zone),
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
    pub classes: Vec<Class>,
    /// From one copy of a change to the next.
    pub links: Vec<(String, &'static str)>,
    pub first: u32,
    pub last: u32,
}

pub struct Dot {
    pub x: usize,
    pub y: usize,
    pub class: Class,
    pub title: String,
}

/// Whose deliveries one lane shows.
#[derive(Clone, PartialEq, Eq, Hash)]
struct LaneSender<'a> {
    provider: &'a str,
    /// The registration's id, or else the name of the secret that signed for it.
    webhook: Option<&'a str>,
    receiver: &'a Receiver,
}

impl LaneSender<'_> {
    fn compare(&self, other: &Self) -> std::cmp::Ordering {
        let [own, others] = [self, other].map(|sender| sender.webhook.unwrap_or(sender.provider));
        self.receiver.cmp(other.receiver).then(natord::compare(own, others))
    }

    fn name(&self) -> String {
        let from = self.webhook.map_or(self.provider.to_owned(), |id| format!("Webhook {id}"));
        shorten(&for_html(&format!("{from} → {}", self.receiver)), 110).into_owned()
    }
}

impl Lanes {
    /// In order of arrival, not to scale: copies come milliseconds apart, and changes hours.
    pub fn new(copies: &Copies, window: &[usize]) -> Option<Lanes> {
        const LANES: usize = 12;
        let case = copies.case;
        let deliveries = &case.evidence.deliveries;
        let sender = |at: usize| {
            let d = &deliveries[at];
            let webhook = d.registration.as_deref().or(d.signature.secret.as_deref());
            LaneSender { provider: d.provider.title(), webhook, receiver: &d.receiver }
        };
        let senders = window.iter().map(|at| sender(*at)).unique().take(LANES);
        let senders = senders.sorted_by(LaneSender::compare).collect_vec();
        let spacing = (WIDTH as usize - 20) / window.len().max(12);
        let spot = |at: usize| {
            Some((
                12 + spacing * window.binary_search(&at).ok()?,
                36 + 52 * senders.iter().position(|own| *own == sender(at))?,
            ))
        };
        let (mut dots, mut links) = (Vec::new(), Vec::new());
        for (&at, (x, y)) in window.iter().filter_map(|at| Some((at, spot(*at)?))) {
            let (d, relation) = (&deliveries[at], copies.relation(at));
            let class = copies.class(at);
            let what = if d.is_opaque() && !relation.is_repeat() {
                class.meaning().to_owned()
            } else {
                relation.describe(case.evidence)
            };
            let names = [d.topic.as_deref(), d.resource.as_deref()].into_iter().flatten().join(" ");
            dots.push(Dot { x, y, class, title: for_html(&format!("Delivery {}: {names}, {what}", d.n)) });
            if let Some((from_x, from_y)) = relation.earlier().and_then(spot) {
                let bend = if from_y == y { y + 26 } else { (from_y + y) / 2 };
                links.push((
                    format!("M{from_x} {from_y}Q{} {bend} {x} {y}", (from_x + x) / 2),
                    if relation.is_repeat() { "copy" } else { "elsewhere" },
                ));
            }
        }
        Some(Lanes {
            height: 8 + 52 * senders.len(),
            lanes: senders.iter().zip((36..).step_by(52)).map(|(sender, y)| (sender.name(), y)).collect(),
            classes: dots.iter().map(|dot| dot.class).sorted().dedup().collect(),
            dots,
            links,
            first: deliveries[*window.first()?].n,
            last: deliveries[*window.last()?].n,
        })
    }
}
