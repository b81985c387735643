//! Puts the chunks together again, and judges each file as a whole. A file with no record at all is skipped, or gets
//! one error, and not an error for each line.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::chunk::{Found, Problem};
use super::options::Options;
use super::walk::Input;
use super::{pages, remedy};
use crate::delivery::{Place, Spot};
use crate::text;

const GAPS_SHOWN: usize = 10;

pub struct Captured<T> {
    /// What the caller made of each chunk's deliveries, in the order written, with the number of its capture.
    pub chunks: Vec<(usize, T)>,
    /// All else that the files held.
    pub found: Found,
}

/// A chunk whose deliveries have gone to the caller.
pub struct DigestedChunk<T> {
    /// Which file it is from.
    pub input: usize,
    pub order: usize,
    pub deliveries: usize,
    /// How many of the deliveries were not recorded by their receiver, such as those in a provider's own log.
    pub reported: usize,
    pub digested: T,
    pub found: Found,
}

pub fn gather<T>(
    inputs: &[Input],
    chunks: Vec<DigestedChunk<T>>,
    problems: Vec<Problem>,
    options: &Options,
) -> Captured<T> {
    let (mut digests, mut all) = (Vec::new(), Found::default());
    all.problems = problems;
    let (mut captures, mut skipped, mut empty) = (HashMap::default(), Vec::new(), Vec::new());
    for (input, chunks) in &chunks.into_iter().chunk_by(|chunk| chunk.input) {
        let (input, mut found, mut own_digests) = (&inputs[input], Found::default(), Vec::new());
        let (mut deliveries, mut reported) = (0, 0);
        for chunk in chunks {
            deliveries += chunk.deliveries;
            reported += chunk.reported;
            found.append(chunk.found);
            own_digests.push(chunk.digested);
        }
        if deliveries + found.recognised() > 0 {
            if found.queue_rows_seen > 0 && found.queue.is_empty() && found.problems.iter().all(|problem| problem.stray)
            {
                all.notices.push(format!("{}: none of the queue's rows is a completed delivery", input.name));
            }
            let next = captures.len();
            let capture = *captures.entry(input.capture(deliveries == 1 && reported == 0)).or_insert(next);
            digests.extend(own_digests.into_iter().map(|digested| (capture, digested)));
            all.append(found);
            continue;
        }
        // A table of effects with only a header is valid, and says that nothing was done. It is known by its second
        // chunk: every file gets an empty one, and a table's reader adds another.
        let is_table_of_no_effects = options.effects && own_digests.len() > 1;
        if !input.named {
            skipped.push(input.name.clone());
        } else if let Some(problem) = why_no_evidence(&input.name, &found, options) {
            all.problems.push(problem);
        } else if !is_table_of_no_effects {
            let is_list = !found.pages.is_empty();
            let cause =
                if is_list { "it holds a list with no record" } else { "it is empty: there is no record in it" };
            empty.push(of_whole_file(&input.name, cause.to_owned()));
        }
        all.pages.append(&mut found.pages);
    }
    if !skipped.is_empty() {
        all.notices.push(skipped_notice(&skipped, options));
    }
    for problem in empty {
        // An empty file is no error if others hold evidence, since a log that was just rotated is empty.
        if captures.is_empty() {
            all.problems.push(problem.with("check that the export or download finished"));
        } else {
            all.notices.push(problem.to_string());
        }
    }
    all.gaps = shortened(all.gaps);
    all.gaps.extend(pages::missing(&all.pages));
    all.notices = all.notices.into_iter().unique().collect();
    Captured { chunks: digests, found: all }
}

fn skipped_notice(skipped: &[Arc<str>], options: &Options) -> String {
    let files = text::count(skipped.len(), "file");
    if options.names_skipped {
        format!("skipped {files} with no evidence: {}", skipped.join(", "))
    } else {
        format!("skipped {files} with no evidence; --verbose names them")
    }
}

/// Each gap once, and only a count of those past the first few.
fn shortened(gaps: Vec<String>) -> Vec<String> {
    let mut gaps = gaps.into_iter().unique().collect_vec();
    if gaps.len() > GAPS_SHOWN + 1 {
        let more = gaps.drain(GAPS_SHOWN..).count();
        gaps.push(format!("The evidence has {more} more such gaps."));
    }
    gaps
}

/// What a file with no record held instead, if anything.
fn why_no_evidence(file: &Arc<str>, found: &Found, options: &Options) -> Option<Problem> {
    // Prefer a problem that lists the formats that can be read, since it helps most.
    if let Some(problem) = found.problems.iter().min_by_key(|problem| !problem.cause.contains(remedy::READABLE)) {
        return Some(Problem { request: None, ..problem.clone() });
    }
    if found.log_lines == 0 {
        return None;
    }
    let lines = text::count(found.log_lines, "log line");
    let cause = format!("it holds {lines}, and no request, event id or payload that shows its sender");
    Some(of_whole_file(file, cause).with(if options.effects { remedy::EFFECT_COLUMNS } else { remedy::READABLE }))
}

fn of_whole_file(file: &Arc<str>, cause: String) -> Problem {
    Problem { place: Place { file: file.clone(), spot: Spot::Whole }, cause, stray: true, request: None }
}
