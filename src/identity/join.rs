//! Joins the rows of a table of effects to the operations that asked for them.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::effects::{Effects, without_label};
use crate::capture::Effect;
use crate::delivery::Text;
use crate::time::{MINUTE, Time};

/// How far the clock that stamped an effect may be behind the one that stamped its delivery.
const SLACK: Duration = Duration::from_secs(2);

/// The pattern of an id. `18452` and `7` have one form, as do `pi_3Ab` and `pi_9Zz`, but `7` and `SO-7` do not.
#[derive(PartialEq, Eq, Hash)]
struct Form<'a> {
    prefix: Option<&'a str>,
    separators: String,
    ends_in_number: bool,
}

impl Form<'_> {
    fn of(id: &str) -> Form<'_> {
        let is_separator = |c: char| !c.is_alphanumeric();
        let prefix = id.split_once(is_separator).map(|(prefix, _)| prefix);
        Form {
            prefix: prefix.filter(|prefix| prefix.chars().all(char::is_alphabetic)),
            separators: id.matches(is_separator).collect(),
            ends_in_number: id.rsplit(is_separator).take(1).all(|last| last.bytes().all(|byte| byte.is_ascii_digit())),
        }
    }
}

/// Whether most of a table's `ids` have the form of some id in the evidence.
fn are_alike<'a>(ids: impl Iterator<Item = &'a str>, ours: impl Iterator<Item = &'a str>) -> bool {
    let form = |id: &'a str| (Form::of(id), if id.contains(':') { shape(id) } else { Vec::new() });
    let forms: HashSet<_> = ours.map(form).collect();
    let alike = ids.map(|id| forms.contains(&form(id))).counts();
    alike.get(&true) > alike.get(&false)
}

/// An operation that rows are joined to, with every name by which a table of effects may know it.
pub struct JoinSubject<'a> {
    /// Its key first, then any other name that a row may have as its key, such as the ids of its events.
    pub names: Vec<&'a str>,
    /// `None` for an operation that only its key or event id can name.
    pub resource: Option<&'a str>,
    /// Other ids that a table may know it by: the resources of its changes, and the orders that they pay for.
    pub other_ids: Vec<&'a str>,
    /// Provider, source and mode, which a table does not name.
    pub scope: String,
    pub at: Option<Time>,
    /// Its key comes from a rule, and is not a default key.
    pub declared: bool,
}

impl<'a> JoinSubject<'a> {
    /// The id by which a table that lists these resources knows it: its own resource if that is there, or else
    /// another of its ids. A payment's key may end in the id of its order, for instance.
    fn id_among(&self, listed: &HashSet<&str>) -> Option<&'a str> {
        let own = without_label(self.resource?);
        let others = self.other_ids.iter().copied().chain(self.end_of_key()).map(without_label);
        Some([own].into_iter().chain(others).find(|id| listed.contains(id)).unwrap_or(own))
    }

    fn end_of_key(&self) -> Option<&'a str> {
        self.names.first()?.rsplit(':').next()
    }
}

/// One resource's subjects, oldest first, and the rows that name only that resource.
#[derive(Default)]
struct OfResource<'e> {
    subjects: Vec<usize>,
    rows: Vec<&'e Effect>,
}

/// Which rows of a table belong to which operation. Its lists run in step with the subjects that it was given.
pub struct Join<'e> {
    /// For each subject, its effects, oldest first.
    pub effects: Vec<Vec<&'e Effect>>,
    /// For each subject: some row may be its effect, but its status or its ids do not settle that.
    pub unclear: Vec<bool>,
    /// For each subject, a row of its own that says pending or failed.
    pub undone: Vec<Option<&'e Effect>>,
    /// For each subject: some operation of its resource has a row.
    pub has_rows: Vec<bool>,
    /// The forms of the table's resources.
    forms: HashSet<Form<'e>>,
    unnumbered: &'e HashSet<Text>,
    /// For each subject: no rule gave it its key, and some row names only its resource.
    guessed: Vec<bool>,
    /// The table names operations by key: some row has the key of a subject, or one that the same rules could have
    /// made.
    keyed: bool,
    /// The table names operations by resource: some row has a subject's resource, and no usable key.
    by_resource: bool,
}

/// A key with each part that holds an id blanked out, so that `ship:7` and `ship:8` have one shape.
fn shape(key: &str) -> Vec<Option<&str>> {
    key.split(':').map(|part| if part.contains(|c: char| c.is_ascii_digit()) { None } else { Some(part) }).collect()
}

impl<'e> Join<'e> {
    /// Like `new`, but safe for deciding what to send: a row that names only a resource leaves that resource's
    /// operations unclear, unless a rule gave them keys. The row's time would suggest one of them, but an order's
    /// shipment may be written just after its cancellation arrived.
    pub fn strict(subjects: &[JoinSubject], table: &'e Effects) -> Join<'e> {
        let mut join = Join::new(subjects, table);
        for (at, subject) in subjects.iter().enumerate() {
            if join.guessed[at] {
                join.effects[at].retain(|row| row.key.as_deref().is_some_and(|key| subject.names.contains(&key)));
                join.unclear[at] = join.effects[at].is_empty();
            }
        }
        join
    }

    pub fn new(subjects: &[JoinSubject], table: &'e Effects) -> Join<'e> {
        let rows = &table.rows;
        let mut join = Join {
            effects: vec![Vec::new(); subjects.len()],
            unclear: vec![false; subjects.len()],
            undone: vec![None; subjects.len()],
            has_rows: vec![false; subjects.len()],
            forms: rows.iter().filter_map(|row| row.resource.as_deref()).map(Form::of).collect(),
            unnumbered: &table.unnumbered,
            guessed: vec![false; subjects.len()],
            keyed: false,
            by_resource: false,
        };
        let listed: HashSet<&str> = rows.iter().filter_map(|row| row.resource.as_deref()).collect();
        let mut by_name = HashMap::<&str, Vec<usize>>::default();
        let mut by_resource = HashMap::<&str, OfResource>::default();
        for (at, subject) in subjects.iter().enumerate().sorted_by_key(|(_, subject)| subject.at) {
            subject.names.iter().unique().for_each(|name| by_name.entry(name).or_default().push(at));
            if let Some(resource) = subject.id_among(&listed) {
                by_resource.entry(resource).or_default().subjects.push(at);
            }
        }
        let shapes: HashSet<_> = subjects.iter().map(|subject| shape(subject.names[0])).collect();
        // A table may have no row for any of these operations, and still have keys that the same rules made for other
        // resources.
        let is_ours = |row: &Effect, key: &str| {
            let names_resource = row.resource.as_ref().is_some_and(|id| key.split(':').skip(1).contains(&id.as_str()));
            by_name.contains_key(key) || (names_resource && shapes.contains(&shape(key)))
        };
        let keyed = rows.iter().any(|row| row.key.as_deref().is_some_and(|key| is_ours(row, key)));
        // Where the table has our keys, a row with any other key is about another operation, whatever its resource.
        let resource_of = |row: &'e Effect| if keyed && row.key.is_some() { None } else { row.resource.as_deref() };
        join.keyed = keyed;
        join.by_resource = rows.iter().filter_map(resource_of).any(|id| by_resource.contains_key(id));
        // With --effects-as-of the user vouches for a table in which no row joins, unless its ids show that it is the
        // wrong table.
        if table.as_of.is_some() && !join.is_joined() {
            let (keys, resources) = (rows.iter().filter_map(|row| row.key.as_deref()), listed.iter().copied());
            join.keyed = rows.is_empty() || are_alike(keys, by_name.keys().copied());
            join.by_resource = are_alike(resources, by_resource.keys().copied());
        }
        for row in rows.iter().filter(|row| row.done == Some(false)) {
            let by_key = row.key.as_deref().and_then(|key| by_name.get(key));
            if let Some(owners) = by_key.or_else(|| Some(&by_resource.get(resource_of(row)?)?.subjects)) {
                join.mark_undone(owners, row);
            }
        }
        for row in table.distinct().sorted_by_key(|row| row.at) {
            match row.key.as_deref().and_then(|key| by_name.get(key)).map(Vec::as_slice) {
                Some([only]) => join.effects[*only].push(row),
                // The same key in two shops.
                Some(several) => several.iter().for_each(|at| join.unclear[*at] = true),
                None => {
                    if let Some(of_resource) = resource_of(row).and_then(|id| by_resource.get_mut(id)) {
                        of_resource.rows.push(row);
                    }
                }
            }
        }
        for of_resource in by_resource.into_values() {
            join.join_resource(subjects, of_resource);
        }
        join.drop_undecided_rows();
        join
    }

    /// A row whose status may mean done or not done is no effect, but leaves its subject unclear.
    fn drop_undecided_rows(&mut self) {
        for (effects, unclear) in self.effects.iter_mut().zip(&mut self.unclear) {
            let rows = effects.len();
            effects.retain(|effect| effect.done.is_some());
            *unclear |= effects.is_empty() && rows > 0;
        }
    }

    fn mark_undone(&mut self, owners: &[usize], row: &'e Effect) {
        for at in owners {
            // A pending row outweighs a failed one, since the work may yet be done.
            if !self.undone[*at].is_some_and(|earlier| earlier.pending) {
                self.undone[*at] = Some(row);
            }
        }
    }

    /// Gives a resource's operations the rows that name only the resource. Rows with a key must be joined first.
    fn join_resource(&mut self, subjects: &[JoinSubject], OfResource { subjects: candidates, rows }: OfResource<'e>) {
        let has_rows = !rows.is_empty() || candidates.iter().any(|at| !self.effects[*at].is_empty());
        candidates.iter().for_each(|at| self.has_rows[*at] = has_rows);
        if rows.is_empty() {
            return;
        }
        candidates.iter().for_each(|at| self.guessed[*at] = !subjects[*at].declared);
        if candidates.iter().map(|at| &subjects[*at].scope).all_equal() {
            self.share(subjects, &candidates, &rows);
        } else {
            // Two shops have this id, and a row does not say whose it is.
            candidates.into_iter().for_each(|at| self.unclear[at] = true);
        }
    }

    /// Shares out the rows that name only a resource among its operations, the `candidates`, which are oldest first. A
    /// row goes to the last operation that was asked for before it. If that has a row already, it goes to an earlier
    /// one that has none.
    fn share(&mut self, subjects: &[JoinSubject], candidates: &[usize], rows: &[&'e Effect]) {
        // How many of the candidates were asked for before the row was written. The first always counts.
        let before = |row: &Effect| match row.at {
            Some(done) => candidates.partition_point(|at| subjects[*at].at <= Some(done.plus(SLACK))).max(1),
            None => candidates.len(),
        };
        let eligible = &candidates[..rows.iter().map(|row| before(row)).max().unwrap_or(1)];
        // Whether exactly one operation was asked for in the minute before the row, and so surely caused it.
        let follows_one = |row: &&Effect| {
            let recent =
                |at: &&usize| subjects[**at].at.zip(row.at).is_some_and(|(asked, done)| asked.distance(done) <= MINUTE);
            candidates[..before(row)].iter().rev().take(2).filter(recent).count() == 1
        };
        let mut spare = Vec::new();
        for row in rows {
            let latest = candidates[before(row) - 1];
            if self.effects[latest].is_empty() || follows_one(row) {
                self.effects[latest].push(row);
            } else {
                spare.push((latest, *row));
            }
        }
        let mut without = eligible.iter().copied().filter(|at| self.effects[*at].is_empty()).collect_vec();
        for (latest, row) in spare {
            self.effects[without.pop().unwrap_or(latest)].push(row);
        }
        // A row from well before the first operation may be the effect of an earlier one that the evidence lacks. That
        // is ruled out only if the key ends in the resource's id, so that the resource has just one such operation.
        let first = &subjects[candidates[0]];
        let is_early = |row: &&Effect| row.at.zip(first.at).is_some_and(|(done, asked)| done.plus(MINUTE) < asked);
        let once = rows[0]
            .resource
            .as_deref()
            .is_some_and(|id| first.names[0].split(':').skip_while(|part| *part != id).count() == 1);
        self.unclear[candidates[0]] |=
            !once && !self.effects[candidates[0]].is_empty() && self.effects[candidates[0]].iter().all(is_early);
        // With fewer rows than operations, and times that do not pair them, any of the operations may be the undone one.
        if !without.is_empty() && !rows.iter().all(follows_one) {
            eligible.iter().for_each(|at| self.unclear[*at] = true);
        }
    }

    /// Whether any row is about any of the operations, or the table is vouched for. If not, its ids may be of
    /// another kind.
    pub fn is_joined(&self) -> bool {
        self.keyed || self.by_resource
    }

    pub fn is_keyed(&self) -> bool {
        self.keyed
    }

    /// Whether the table would have a row that names this subject, had its work been done.
    pub fn can_name(&self, subject: &JoinSubject) -> bool {
        let in_key = if subject.declared { subject.end_of_key() } else { None };
        let mut ids = subject.resource.iter().chain(&subject.other_ids).copied().chain(in_key);
        let has_form = |id| self.forms.iter().any(|form| *form == Form::of(without_label(id)));
        self.keyed
            || (self.by_resource
                && subject.resource.is_some_and(|id| !self.unnumbered.contains(id))
                && ids.any(has_form))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_alike_by_their_form() {
        for (listed, ours, alike) in [
            ("7", "18452", true),
            ("pi_3Ab", "pi_9Zz", true),
            ("ship:7", "ship:101", true),
            ("A/7", "101", false),
            ("A7", "101", false),
            ("ch_3Ab", "pi_9Zz", false),
            ("shipment:cancel:7", "shipment:create:8", false),
        ] {
            assert_eq!(are_alike([listed].into_iter(), [ours].into_iter()), alike, "{listed} and {ours}");
        }
    }
}
