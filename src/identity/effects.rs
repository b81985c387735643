//! Joins what was really done (shipments, charges, refunds) to the operations that asked for it.

use std::ops::RangeInclusive;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::capture::Effect;
use crate::time::{MINUTE, Time};

/// How far the clock that stamped an effect may be behind the one that stamped its delivery.
const SLACK: Duration = Duration::from_secs(2);

/// An operation, as far as a table of effects could name it.
pub struct Subject<'a> {
    /// Its key, and the ids of its events.
    pub names: Vec<&'a str>,
    /// `None` for an operation that only its key or event id can name.
    pub resource: Option<&'a str>,
    /// The resources of the changes that a rule folds into it.
    pub folded: Vec<&'a str>,
    /// Provider, source and mode, which a table does not name.
    pub scope: String,
    pub at: Option<Time>,
}

pub struct Join<'e> {
    /// For each subject, its effects, oldest first.
    pub effects: Vec<Vec<&'e Effect>>,
    /// For each subject: some row may be its effect, but its status or its ids do not settle that.
    pub unclear: Vec<bool>,
    period: Option<RangeInclusive<Time>>,
    /// Some row has a key that is one of ours.
    keyed: bool,
    /// Some row has a resource that is one of ours, and no key that is.
    by_resource: bool,
}

/// A key without its ids.
fn shape(key: &str) -> Vec<Option<&str>> {
    key.split(':').map(|part| Some(part).filter(|part| !part.contains(|c: char| c.is_ascii_digit()))).collect()
}

impl<'e> Join<'e> {
    pub fn new(subjects: &[Subject], rows: &'e [Effect]) -> Join<'e> {
        let period = rows.iter().filter_map(|row| row.at).minmax().into_option().map(|(first, last)| first..=last);
        let mut join = Join {
            effects: vec![Vec::new(); subjects.len()],
            unclear: vec![false; subjects.len()],
            period,
            keyed: false,
            by_resource: false,
        };
        let listed: HashSet<&str> = rows.iter().filter_map(|row| row.resource.as_deref()).collect();
        let mut by_name = HashMap::<&str, Vec<usize>>::default();
        let mut by_resource = HashMap::<&str, (Vec<usize>, Vec<&Effect>)>::default();
        for (at, subject) in subjects.iter().enumerate().sorted_by_key(|(_, subject)| subject.at) {
            subject.names.iter().unique().for_each(|name| by_name.entry(name).or_default().push(at));
            // A payment's key may end in the order's id, which is what the table knows it by.
            let in_key = subject.names.first().and_then(|key| key.rsplit(':').next()).filter(|id| listed.contains(id));
            let other = subject.folded.iter().copied().find(|id| listed.contains(id)).or(in_key);
            let resource = subject.resource.map(|own| other.filter(|_| !listed.contains(own)).unwrap_or(own));
            resource.into_iter().for_each(|resource| by_resource.entry(resource).or_default().0.push(at));
        }
        // One row exported twice is still one effect.
        let done = rows.iter().enumerate().filter(|(_, row)| row.done != Some(false));
        let distinct = done.unique_by(|(at, row)| (&row.key, &row.resource, row.external_id.as_ref().ok_or(*at)));
        let shapes: HashSet<_> = subjects.iter().map(|subject| shape(subject.names[0])).collect();
        // The table may have no row for any operation at hand, and still name each as the rules do.
        let is_ours = |row: &Effect, key: &str| {
            let names_resource = row.resource.as_ref().is_some_and(|id| key.split(':').skip(1).contains(&id.as_str()));
            by_name.contains_key(key) || (names_resource && shapes.contains(&shape(key)))
        };
        let keyed = rows.iter().any(|row| row.key.as_deref().is_some_and(|key| is_ours(row, key)));
        (join.keyed, join.by_resource) = (
            keyed,
            rows.iter().any(|row| {
                row.resource.as_deref().is_some_and(|id| by_resource.contains_key(id)) && (!keyed || row.key.is_none())
            }),
        );
        for (_, row) in distinct.sorted_by_key(|(_, row)| row.at) {
            match row.key.as_deref().and_then(|key| by_name.get(key)).map(Vec::as_slice) {
                Some([only]) => join.effects[*only].push(row),
                // The same key in two shops.
                Some(several) => several.iter().for_each(|at| join.unclear[*at] = true),
                // Where the file's keys are ours, a row with another key is of another operation.
                None if keyed && row.key.is_some() => {}
                None => row
                    .resource
                    .as_deref()
                    .and_then(|id| by_resource.get_mut(id))
                    .into_iter()
                    .for_each(|(_, rows)| rows.push(row)),
            }
        }
        for (candidates, rows) in by_resource.into_values().filter(|(_, rows)| !rows.is_empty()) {
            match candidates.iter().map(|at| &subjects[*at].scope).all_equal() {
                true => join.share(subjects, &candidates, &rows),
                false => candidates.into_iter().for_each(|at| join.unclear[at] = true),
            }
        }
        for (effects, unclear) in join.effects.iter_mut().zip(&mut join.unclear) {
            let rows = effects.len();
            effects.retain(|effect| effect.done.is_some());
            *unclear |= effects.is_empty() && rows > 0;
        }
        join
    }

    /// Shares the rows that name only a resource among its operations, by time.
    fn share(&mut self, subjects: &[Subject], candidates: &[usize], rows: &[&'e Effect]) {
        let before = |row: &Effect| match row.at {
            Some(done) => candidates.partition_point(|at| subjects[*at].at <= Some(done.plus(SLACK))).max(1),
            None => candidates.len(),
        };
        let eligible = &candidates[..rows.iter().map(|row| before(row)).max().unwrap_or(1)];
        let follows_one = |row: &&Effect| {
            let recent =
                |at: &&usize| subjects[**at].at.zip(row.at).is_some_and(|(asked, done)| asked.distance(done) <= MINUTE);
            candidates[..before(row)].iter().rev().take(2).filter(recent).count() == 1
        };
        let mut spare = Vec::new();
        for row in rows {
            let latest = candidates[before(row) - 1];
            match self.effects[latest].is_empty() || follows_one(row) {
                true => self.effects[latest].push(row),
                false => spare.push((latest, *row)),
            }
        }
        let mut without = eligible.iter().copied().filter(|at| self.effects[*at].is_empty()).collect_vec();
        for (latest, row) in spare {
            self.effects[without.pop().unwrap_or(latest)].push(row);
        }
        // A row from before the first is its effect only if its key allows the resource no other.
        let first = &subjects[candidates[0]];
        let is_early = |row: &&Effect| row.at.zip(first.at).is_some_and(|(done, asked)| done.plus(MINUTE) < asked);
        let once = rows[0]
            .resource
            .as_deref()
            .is_some_and(|id| first.names[0].split(':').skip_while(|part| *part != id).count() == 1);
        self.unclear[candidates[0]] |=
            !once && !self.effects[candidates[0]].is_empty() && self.effects[candidates[0]].iter().all(is_early);
        if !without.is_empty() && !rows.iter().all(follows_one) {
            eligible.iter().for_each(|at| self.unclear[*at] = true);
        }
    }

    /// Whether any row is about any of the operations. If none is, the ids may be of another kind.
    pub fn is_joined(&self) -> bool {
        self.keyed || self.by_resource
    }

    pub fn is_keyed(&self) -> bool {
        self.keyed
    }

    /// Whether the file's rows name operations in a way that this one could be named.
    pub fn can_name(&self, subject: &Subject) -> bool {
        self.keyed || (self.by_resource && subject.resource.is_some())
    }

    /// Whether an operation of this time would show in the file, had it been done.
    pub fn covers(&self, at: Option<Time>) -> bool {
        self.period.as_ref().zip(at).is_some_and(|(period, at)| period.contains(&at))
    }
}
