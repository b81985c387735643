//! Tells a file's format from its content, and hands it to that format's reader.

mod curl;
mod dialect;
mod http;
mod json_stream;
mod lines;
mod lookalike;
mod nginx;
mod payload;
mod pull;
mod sqlite;
mod stripe_listen;
mod table;
mod woocommerce_log;

use std::io::{self, Cursor, Read};

use super::chunk::Sink;
use super::container::OpenedInput;
use super::copied::{self, LineFeeds};
use super::frame::{self, Reader};
use super::limits::Exceeded;
use super::options::Options;
use super::remedy::{EFFECT_COLUMNS, READABLE};
use crate::delivery::Spot;
use crate::text;

/// How much of a file the formats see in order to recognise it.
const HEAD: usize = 1 << 20;

/// Gives a reader if the head of the file is in its format.
type Recognise = fn(&[u8], &Options) -> Option<Reader>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum LineEnds {
    /// Line ends are left alone, since they may be part of a body, or the reader knows each kind itself.
    AsWritten,
    /// Line ends only separate lines, so in a file with no line feed each carriage return is turned into one.
    Any,
}

const FORMATS: [(Recognise, LineEnds); 15] = [
    (payload::recognise, LineEnds::AsWritten),
    (sqlite::recognise, LineEnds::AsWritten),
    (pull::recognise, LineEnds::AsWritten),
    (lookalike::recognise, LineEnds::AsWritten),
    (http::recognise, LineEnds::AsWritten),
    (woocommerce_log::recognise, LineEnds::Any),
    (curl::recognise, LineEnds::AsWritten),
    (stripe_listen::recognise, LineEnds::Any),
    (lines::recognise_json, LineEnds::Any),
    (json_stream::recognise, LineEnds::AsWritten),
    (nginx::recognise, LineEnds::Any),
    (table::recognise_by_header, LineEnds::AsWritten),
    (lines::recognise_requests, LineEnds::Any),
    (table::recognise, LineEnds::AsWritten),
    (lines::recognise_text, LineEnds::Any),
];

pub fn read(stream: OpenedInput, sink: &mut Sink) {
    // An empty chunk, so that even an empty file is accounted for.
    sink.submit(|_| ());
    if let Err(error) = stream.and_then(|stream| dispatch(stream, sink)) {
        match Exceeded::of(&error).map(Exceeded::to_string) {
            // This is only a stray, since a large file that is no evidence at all can pass a limit too.
            Some(cause) => sink.submit(move |chunk| chunk.stray(Spot::Whole, cause)),
            None => sink.problem(Spot::Whole, format!("cannot read it to the end: {error}")),
        }
    }
}

fn dispatch(stream: &mut dyn Read, sink: &mut Sink) -> io::Result<()> {
    let mut input = text::decode(stream);
    let mut head = Vec::with_capacity(frame::CHUNK / 4);
    // What came before a break in the stream is still read.
    let filled = input.by_ref().take(HEAD as u64).read_to_end(&mut head);
    if frame::first_lines(&head).next().is_none() && head.len() < HEAD {
        return filled.map(drop);
    }
    let mended = if copied::has_only_returns(&head) { Some(text::replace(&head, b"\r", b"\n")) } else { None };
    let found = FORMATS.iter().find_map(|(recognise, line_ends)| match (&mended, line_ends) {
        (Some(mended), LineEnds::Any) => Some((recognise(mended, sink.options)?, true)),
        _ => Some((recognise(&head, sink.options)?, false)),
    });
    let Some((reader, needs_line_feeds)) = found else {
        let remedy = if sink.options.effects { EFFECT_COLUMNS } else { READABLE };
        sink.stray(Spot::Whole, format!("not in a format that is read here; {remedy}"));
        return filled.map(drop);
    };
    let mut whole = Cursor::new(head).chain(input.take(if filled.is_ok() { u64::MAX } else { 0 }));
    if needs_line_feeds {
        reader(&mut LineFeeds(whole), sink)?;
    } else {
        reader(&mut whole, sink)?;
    }
    filled.map(drop)
}
