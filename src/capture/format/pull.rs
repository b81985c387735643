//! A file that `pull` wrote: JSON Lines between a heading and a seal.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use crate::capture::chunk::Sink;
use crate::capture::frame::{self, Reader};
use crate::capture::options::Options;
use crate::capture::record::part::Tally;
use crate::capture::record::walk;
use crate::delivery::Spot;
use crate::seal::{self, Ending, Heading, Seal};
use crate::time::Time;

enum Integrity {
    Sealed,
    /// `pull` wrote no seal, because it read over plain HTTP.
    NeverSealed,
    Broken,
    CutShort,
}

pub fn recognise(head: &[u8], options: &Options) -> Option<Reader> {
    if options.effects || !seal::begins_a_pull(head) {
        return None;
    }
    let heading = serde_json::from_slice::<Heading>(frame::first_lines(head).next()?).ok();
    Some(Box::new(move |input, sink| match heading.filter(|heading| heading.format == seal::FORMAT) {
        Some(heading) => read(heading, input, sink),
        None => {
            sink.problem(Spot::Line(1), "this pull's heading is damaged, or is a newer version's; pull again");
            Ok(())
        }
    }))
}

fn read(heading: Heading, input: &mut dyn Read, sink: &mut Sink) -> io::Result<()> {
    let (mut copy, integrity) = copy_and_check(input)?;
    let (sealed, observed) = (matches!(integrity, Integrity::Sealed), Time::parse(&heading.pulled_at));
    sink.submit(move |chunk| {
        heading.gaps.iter().for_each(|gap| chunk.omission(gap.trim_end_matches('.')));
        match integrity {
            Integrity::Sealed => {}
            Integrity::NeverSealed => chunk.notice("it was pulled over plain HTTP, so its records are unverified"),
            Integrity::Broken => chunk.notice(
                "its seal does not match, so its records are unverified. It was edited, or pulled by another user \
                 or machine; pull again here, and select with filters",
            ),
            Integrity::CutShort => chunk.problem(Spot::Whole, "this pull has lost its end; copy or pull it again"),
        }
    });
    frame::lines(&mut copy, sink, move |line, spot, chunk| {
        if seal::begins_a_pull(line) || Ending::parse(line).is_some() {
            return;
        }
        let (deliveries, registrations) = (chunk.found.deliveries.len(), chunk.found.registrations.len());
        walk::read_json(line, spot, &mut Tally::default(), chunk);
        for delivery in &mut chunk.found.deliveries[deliveries..] {
            let stated = delivery.stated.get_or_insert_default();
            (stated.sealed, stated.observed) = (sealed, observed);
        }
        for entry in &mut chunk.found.registrations[registrations..] {
            entry.known_at = observed;
        }
    })
}

/// The seal is at the end, and must be known before the first record is judged. Reading from a copy
/// also makes sure that what is read is what was checked.
fn copy_and_check(input: &mut dyn Read) -> io::Result<(File, Integrity)> {
    let (mut input, mut copy) = (BufReader::new(input), BufWriter::new(tempfile::tempfile()?));
    let (mut seal, mut integrity, mut line) = (Seal::for_checking(), Integrity::CutShort, Vec::new());
    while input.by_ref().take(frame::MAX_RECORD as u64).read_until(b'\n', &mut line)? > 0 {
        copy.write_all(&line)?;
        if !line.trim_ascii().is_empty() {
            integrity = match (integrity, Ending::parse(&line)) {
                (Integrity::CutShort, None) => {
                    if let Some(seal) = &mut seal {
                        seal.add(&line);
                    }
                    Integrity::CutShort
                }
                (Integrity::CutShort, Some(Ending { seal: None })) => Integrity::NeverSealed,
                (Integrity::CutShort, Some(Ending { seal: Some(written) })) => {
                    let matches = seal.take().is_some_and(|seal| seal.matches(&written));
                    if matches { Integrity::Sealed } else { Integrity::Broken }
                }
                // Something follows the seal.
                _ => Integrity::Broken,
            };
        }
        line.clear();
    }
    let mut copy = copy.into_inner()?;
    copy.rewind()?;
    Ok((copy, integrity))
}
