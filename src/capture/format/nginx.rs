//! Access logs in which every line has one layout: the combined format, or any that `--log-format` gives.

use std::sync::Arc;

use crate::capture::chunk::ParsedChunk;
use crate::capture::frame::{self, Reader};
use crate::capture::layout::LogFormat;
use crate::capture::options::Options;
use crate::capture::record::mapper::{Origin, Record};
use crate::capture::record::request;
use crate::delivery::Spot;
use crate::document::Document;

const COMBINED: &str = r#"$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"$rest"#;

pub fn recognise(head: &[u8], options: &Options) -> Option<Reader> {
    let fits = |format: &Arc<LogFormat>| frame::first_lines(head).take(3).any(|line| format.split(line).is_some());
    // Every line must fit, since access lines among an application's own are left to the log reader. The head's last
    // line may be cut, and is not checked.
    let whole_lines = &head[..memchr::memrchr(b'\n', head).unwrap_or(head.len())];
    let fits_all = |format: &Arc<LogFormat>| {
        let is_access = |line: &[u8]| format.split(line).is_some_and(|values| !values[0].1.contains(&b' '));
        options.patterns.is_empty() && frame::split_lines(whole_lines).all(|line| line.is_empty() || is_access(line))
    };
    let combined = || COMBINED.parse().ok().map(Arc::new).filter(fits_all);
    let format = options.log_format.clone().filter(fits).or_else(combined)?;
    Some(Box::new(move |input, sink| {
        frame::lines(input, sink, move |text, spot, chunk| {
            let lines = frame::split(text, format.line_end()).filter(|line| !line.is_empty());
            lines.for_each(|line| read(&format, line, spot, chunk))
        })
    }))
}

fn read(format: &LogFormat, line: &[u8], spot: Spot, chunk: &mut ParsedChunk) {
    if chunk.is_full() {
        return;
    }
    let Some(values) = format.split(line) else {
        return chunk
            .problem(spot, "the line does not fit the log's format; pass its log_format with --log-format FILE");
    };
    if values.last().is_some_and(|(name, rest)| *name == "rest" && rest.len() > 64) && chunk.found.notices.is_empty() {
        chunk.notice("its lines hold more than nginx's combined format; to read the rest, pass --log-format FILE");
    }
    let present = values.into_iter().filter(|(_, value)| !matches!(value, [] | [b'-']));
    let row = Document::from_pairs(present.map(|(name, value)| (name, format.unescape(value))));
    let record = Record::generic(row.root(), Origin::AccessLog, chunk.options);
    if let Some(delivery) = request::build(&record, None, spot, chunk) {
        chunk.deliver(spot, delivery);
    }
}
