//! Says what a path is, where it was given as evidence and is something else that people often have at hand.

use std::io::Read;
use std::path::Path;

use super::reading::Reading;
use crate::capture::{self, Digested, Problem};
use crate::delivery::Spot;
use crate::document::{Document, Value};
use crate::mask;
use crate::text::shell_word;

/// A larger file is no API error, and is not read a second time to see if it is a table of effects.
const LARGEST: u64 = 16 << 20;

/// Puts a better cause in each problem that is about a whole path of such a kind.
pub fn explain(problems: &mut [Problem], paths: &[std::path::PathBuf], reading: &Reading) {
    for path in paths {
        let name = path.to_string_lossy();
        let mut own = problems.iter_mut().filter(|problem| *problem.place.file == *name);
        let (Some(problem), None) = (own.next(), own.next()) else { continue };
        let cause = if name.starts_with("http://") || name.starts_with("https://") {
            problem.place.file = mask::url(&name).into();
            Some("it is a URL, and evidence is read from files. To ask a shop or a provider, use `hooksleuth pull`; to name a receiver, pass it as --to or --receiver".to_owned())
        } else if problem.stray && path.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST) {
            api_error(path).or_else(|| effects(path, reading))
        } else {
            None
        };
        if let Some(cause) = cause {
            problem.cause = cause;
            problem.place.spot = Spot::Whole;
        }
    }
}

fn api_error(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    crate::text::decode(std::fs::File::open(path).ok()?).take(64 << 10).read_to_end(&mut bytes).ok()?;
    let document = Document::json(&bytes).ok()?;
    let root = document.root();
    let has = |name| root.get(name).is_some();
    let is_error =
        has("error") || has("errors") || (has("code") && (has("message") || has("detail"))) || has("documentation_url");
    // Its message may quote the key that was refused, so only its code is repeated.
    let code =
        ["code", "error.code", "error.type", "status"].iter().find_map(|place| root.at(place).and_then(Value::text));
    let code = code.filter(|code| mask::is_plain(&["error_code"], code)).map(|code| format!(" ({code})"));
    if !is_error || root.children().count() > 6 {
        return None;
    }
    Some(format!(
        "it is an API's error message{}, saved in place of the records. Check the key, its permissions and the address, and fetch them again",
        code.unwrap_or_default()
    ))
}

fn effects(path: &Path, reading: &Reading) -> Option<String> {
    let options = capture::Options { effects: true, ..reading.options().ok()? };
    let captured: capture::Captured<()> =
        capture::read(&[path.to_owned()], &options, |_, _| Digested::default()).ok()?;
    if captured.found.effects.is_empty() {
        return None;
    }
    let option = format!("--effects {}", shell_word(&path.to_string_lossy()));
    Some(format!(
        "it has no requests. If it is a table of what was done, such as shipments, pass it as {option}, beside a log or a capture"
    ))
}
