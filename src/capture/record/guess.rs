//! Recognises a field by its content, where its name says nothing.

use itertools::Itertools;

use super::content::field;
use super::mapper::{Origin, Record};
use super::{numbers, outcome};
use crate::capture::field::{self, Field};
use crate::capture::options::Options;
use crate::document::{Document, Kind, Value};

/// Whether a name is about something other than the request, such as its answer or an error. Those hold JSON too.
fn is_of_the_answer(name: &[u8]) -> bool {
    let name = field::normal(name);
    ["resp", "result", "answer", "reply", "error", "exception", "context", "meta", "query", "param", "updated", "refer"]
        .iter()
        .any(|word| name.contains(word))
}

/// Completes a JSON record that shows headers under any name.
pub fn fill<'d>(record: &mut Record<'d>, object: Value<'d>) {
    // A record in the native format may lack any field, and is not searched for it.
    if record.get(Field::Headers).is_some() && (record.has_body() || object.children().all(|child| record.uses(child)))
    {
        return;
    }
    let unused = object.children().filter(|child| !record.uses(*child) && !is_of_the_answer(child.key()));
    let guesses = unused.filter_map(|child| Some((field(child)?, child))).collect_vec();
    if record.has_headers() || guesses.iter().any(|(field, _)| *field == Field::Headers) {
        // An object beside the headers may be anything; a string of JSON is a body.
        let candidates = guesses.iter().filter(|(field, _)| *field == Field::Body).count();
        for (field, value) in guesses {
            if field != Field::Body
                || (!record.has_body()
                    && candidates == 1
                    && (value.kind() == Kind::String
                        || value.key() == b"data"
                        || record.get(Field::Headers).is_none_or(|h| h.key() != b"headers")))
            {
                record.offer(field, u8::MAX, value);
            }
        }
    }
}

/// Gives the usual name to each column of a table that plainly holds a field which no name claims.
pub fn name_columns(columns: &mut [Vec<u8>], sample: &[Document], options: &Options) {
    if options.effects {
        return;
    }
    let records = sample.iter().map(|row| Record::generic(row.root(), Origin::Table, options)).collect_vec();
    let cells = |name: &[u8]| {
        sample
            .iter()
            .filter_map(|row| row.root().children().find(|cell| cell.key() == name && cell.kind() != Kind::Null))
            .collect_vec()
    };
    let guesses = columns.iter().map(|name| {
        let cells = cells(name);
        let free = !is_of_the_answer(name)
            && !name.ends_with(b"message")
            && !outcome::is_time_of_outcome(name)
            && !cells.iter().any(|cell| records.iter().any(|record| record.uses(*cell)));
        let hinted = ["status", "code", "http", "resp", "result", "answer", "repl"]
            .iter()
            .any(|word| field::normal(name).contains(word));
        let is_status = hinted && cells.iter().all(|cell| numbers::status(cell.bytes()).is_some());
        let (field, votes) =
            cells.iter().map(|cell| field(*cell)).counts().into_iter().max_by_key(|(field, votes)| (*votes, *field))?;
        if is_status {
            Some(Field::Status)
        } else if free && votes * 2 > cells.len() {
            field
        } else {
            None
        }
    });
    let guesses = guesses.collect_vec();
    let shows_headers = guesses.contains(&Some(Field::Headers))
        || records.iter().any(|record| record.has_headers() || record.has_body());
    name_http_statuses(columns, sample, options);
    if !shows_headers {
        return;
    }
    for field in guesses.iter().flatten().unique() {
        let claimed =
            records.iter().any(|record| record.get(*field).is_some() || (*field == Field::Body && record.has_body()));
        let mut candidates = guesses.iter().positions(|guess| *guess == Some(*field));
        // Of two columns that could be the body, neither is taken: --map must say.
        if !claimed
            && let Some(first) = candidates.next()
            && (*field == Field::Time || candidates.next().is_none())
        {
            columns[first] = <&str>::from(field).into();
        }
    }
}

/// A column called `status` holds either the application's own states or HTTP statuses, where 0 means no answer.
/// One row cannot tell which.
fn name_http_statuses(columns: &mut [Vec<u8>], sample: &[Document], options: &Options) {
    let is_named = |name: &[u8]| {
        let by_rule = options.done_when.iter().map(|rule| &rule.column);
        by_rule
            .chain(options.mappings.iter().map(|mapping| &mapping.column))
            .any(|column| column.as_bytes().eq_ignore_ascii_case(name))
    };
    let has_statuses =
        |name: &Vec<u8>| field::meanings(&field::normal(name)).iter().any(|(field, _)| *field == Field::Status);
    let Ok(at) = columns.iter().positions(has_statuses).exactly_one() else { return };
    let name = &columns[at];
    let cells = sample.iter().flat_map(|row| row.root().children()).filter(|cell| cell.key() == name);
    let filled = cells.map(|cell| cell.bytes().trim_ascii()).filter(|text| !numbers::is_blank(text)).collect_vec();
    if !is_named(name) && !filled.is_empty() && filled.iter().all(|text| numbers::status(text).is_some()) {
        columns[at] = <&str>::from(Field::Status).into();
    }
}
