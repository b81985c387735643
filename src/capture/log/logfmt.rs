//! `name=value name="a value"`. A value may also be a literal, as structlog prints it.

use crate::capture::field::{self, Field};
use crate::capture::literal::{self, Wholeness};
use crate::capture::record::numbers;
use crate::document::Style;
use crate::text;

pub struct Pairs {
    /// All the pairs as one JSON object.
    pub json: Vec<u8>,
    /// Where the first pair starts.
    pub start: usize,
    pub is_cut_off: bool,
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-@".contains(&byte)
}

/// The pairs of a line, if the first starts before `limit`, and one of them may hold something of a request.
pub fn read(line: &[u8], limit: usize) -> Option<Pairs> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(sign) = memchr::memchr(b'=', &line[at..]).map(|sign| at + sign) {
        let start = sign - line[at..sign].iter().rev().take_while(|byte| is_name(**byte)).count();
        // A literal that is no pair's value ends the pairs, so that nothing in it is taken for one.
        if (found.is_empty() && start > limit) || (!found.is_empty() && line[at..start].contains(&b'{')) {
            break;
        }
        at = sign + 1;
        if start < sign && (start == 0 || b" \t,[(".contains(&line[start - 1])) {
            let (length, is_whole) = value_length(&line[at..]);
            found.push((start..sign, at..at + length, is_whole));
            at += length;
        }
    }
    let has = |test: fn(&[u8], &[u8]) -> bool| {
        found.iter().any(|(name, value, _)| test(&line[name.clone()], &line[value.clone()]))
    };
    let tells = has(may_tell) || (has(is_status) && has(names_an_event));
    if !tells {
        return None;
    }
    let mut pairs = Pairs { json: vec![b'{'], start: found[0].0.start, is_cut_off: false };
    for (name, value, is_whole) in found {
        if pairs.json.len() > 1 {
            pairs.json.push(b',');
        }
        Style::default().string(&line[name], &mut pairs.json);
        pairs.json.push(b':');
        let value = &line[value];
        if is_quoted(value) && is_whole {
            pairs.json.extend_from_slice(&literal::parse(value).json);
        } else {
            let text = value.strip_suffix(b",").unwrap_or(value);
            match literal::whole(text).filter(|literal| literal.state == Wholeness::Whole) {
                Some(literal) => pairs.json.extend_from_slice(&literal.json),
                None => Style::default().string(text, &mut pairs.json),
            }
        }
        pairs.is_cut_off |= !is_whole;
    }
    pairs.json.push(b'}');
    Some(pairs)
}

fn is_quoted(value: &[u8]) -> bool {
    matches!(value, [b'"' | b'\'', ..] | [b'b', b'\'', ..])
}

fn value_length(text: &[u8]) -> (usize, bool) {
    let word = memchr::memchr2(b' ', b'\t', text).unwrap_or(text.len());
    if !is_quoted(text) && !text[..word].iter().any(|byte| b"{[".contains(byte)) {
        return (word, true);
    }
    let literal = literal::parse(text);
    match literal.state {
        Wholeness::Broken if is_quoted(text) || text.starts_with(b"{") => (text.len(), false),
        _ => (literal.length.max(if is_quoted(text) { 0 } else { word }), true),
    }
}

fn is_status(name: &[u8], value: &[u8]) -> bool {
    numbers::status(value.strip_suffix(b",").unwrap_or(value)).is_some()
        && field::meanings(&field::normal(name)).iter().any(|(field, _)| *field == Field::Status)
}

fn names_an_event(name: &[u8], _: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    name == b"id" || ["event", "delivery", "hook"].iter().any(|word| text::contains(&name, word))
}

fn may_tell(name: &[u8], value: &[u8]) -> bool {
    let last_step = name.rsplit(|byte| *byte == b'.').next().unwrap_or(name);
    let is_of_a_request = |(field, _): &(Field, u8)| {
        matches!(field, Field::Headers | Field::Body | Field::BodyBase64 | Field::Url | Field::Method)
    };
    value.contains(&b'{')
        || (is_quoted(value) && matches!(name, b"msg" | b"message") && value.contains(&b'/'))
        || field::meanings(&field::normal(last_step)).iter().any(is_of_a_request)
}
