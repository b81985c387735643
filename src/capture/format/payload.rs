//! A file that is one body, whose headers the user gave separately.

use std::io::Read;

use crate::capture::frame::Reader;
use crate::capture::options::Options;
use crate::capture::record::logged;
use crate::delivery::{Fidelity, MAX_BODY, Spot};

pub fn recognise(_: &[u8], options: &Options) -> Option<Reader> {
    if options.headers.is_empty() {
        return None;
    }
    Some(Box::new(|input, sink| {
        let mut body = Vec::new();
        input.take(MAX_BODY as u64 + 1).read_to_end(&mut body)?;
        // An editor may have added a final line feed, so only the signature can tell whether it was sent.
        let fidelity = if body.ends_with(b"\n") { Fidelity::Rewritten } else { Fidelity::Exact };
        sink.submit(move |chunk| {
            chunk.deliver(Spot::Whole, logged::bare(&body, fidelity, chunk.options.headers.clone()))
        });
        Ok(())
    }))
}
