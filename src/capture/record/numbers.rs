//! Numbers as people and spreadsheets write them.

use crate::delivery::Text;
use itertools::Itertools;

pub fn number(text: &[u8]) -> Option<f64> {
    let text = str::from_utf8(text).ok()?.trim();
    text.parse().ok().or_else(|| {
        let text = text.trim_end_matches("ms").replace([' ', '\'', '\u{a0}', '\u{202f}'], "");
        let decimal_comma = text.rfind(',').is_some_and(|at| text.len() - at != 4 && !text[at..].contains('.'));
        if decimal_comma { text.replace('.', "").replace(',', ".") } else { text.replace(',', "") }.parse().ok()
    })
}

/// An id as it was before a spreadsheet showed it as #18452, 18,452 or 18452.0.
pub fn whole_number(id: &str) -> Text {
    let id = id.trim_start_matches('#');
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    let whole = id
        .rsplit_once(['.', ','])
        .filter(|(_, fraction)| matches!(*fraction, "0" | "00"))
        .map_or(id, |(whole, _)| whole);
    let groups = whole.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']).collect_vec();
    let grouped = groups.iter().all(|group| is_digits(group))
        && groups[1..].iter().all(|group| group.len() == 3)
        && (groups.len() == 1 || groups[0].len() <= 3);
    if grouped { groups.into_iter().collect() } else { id.into() }
}

pub fn status(text: &[u8]) -> Option<u16> {
    const LONGEST: usize = 32;
    let word = text.trim_ascii().split(|b| *b == b' ').next()?;
    if word.len() > LONGEST {
        return None;
    }
    let code = number(word)?;
    if (100.0..600.0).contains(&code) && code.fract() == 0.0 { Some(code as u16) } else { None }
}

/// The ways that programs write "nothing".
pub fn is_blank(text: &[u8]) -> bool {
    ["", "-", "0", "f", "false", "no", "none", "null", "nil", "{}", "[]"]
        .iter()
        .any(|blank| blank.as_bytes().eq_ignore_ascii_case(text.trim_ascii()))
}
