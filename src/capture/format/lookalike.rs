//! Files that hold pieces of requests, which another reader would take for records.

use crate::capture::frame::{self, Reader};
use crate::capture::options::Options;
use crate::capture::remedy::READABLE;
use crate::delivery::Spot;
use crate::text;

const DRAWN: &str =
    "it is a table drawn for the screen, which changes the bodies; export it with psql --csv or mysql --batch";

pub fn recognise(head: &[u8], _: &Options) -> Option<Reader> {
    let mut lines = frame::first_lines(head).take(3);
    let is_ruler = |line: &[u8]| {
        let ruled = |start: &[u8], within| line.starts_with(start) && text::contains(line, within);
        ruled(b"-[ ", "RECORD") || ruled(b"***", " 1. row ") || ruled(b"--", "-+-") || line.starts_with(b"+--")
    };
    let cause = match lines.clone().next()? {
        _ if lines.any(is_ruler) => DRAWN,
        first if first.starts_with(b"log_format ") => "it is nginx's setting, not a log; pass it as --log-format",
        first if first.starts_with(b"--") && (first.ends_with(b"-A--") || first.ends_with(b"--A--")) => {
            "it is a ModSecurity audit log, which is not read"
        }
        first if first.ends_with(b"interactions:") || lines_say(head, "http_interactions:") => {
            "it is a recording of requests that a test made, which is not read"
        }
        first if first.starts_with(b"curl ") && text::contains(first, " ^\"") => {
            "it is quoted for cmd.exe, which changes the bodies; copy it for bash"
        }
        _ if ["=> Send header", "* Connected to ", ": Flags [S"].iter().any(|sign| lines_say(head, sign)) => {
            "it is a trace for the screen, which changes the bodies"
        }
        _ => return None,
    };
    Some(Box::new(move |_, sink| {
        sink.stray(Spot::Whole, format!("{cause}. {READABLE}"));
        Ok(())
    }))
}

fn lines_say(head: &[u8], sign: &str) -> bool {
    frame::first_lines(head).take(6).any(|line| !line.contains(&b'{') && text::contains(line, sign))
}
