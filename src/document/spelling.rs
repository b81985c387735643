//! How two bodies that say the same are written differently.

use itertools::Itertools;

use super::{Document, Kind, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Respelling {
    #[strum(serialize = "key order")]
    KeyOrder,
    Escapes,
    Whitespace,
    #[strum(serialize = "the form of numbers")]
    Numbers,
}

/// The pieces of a body as they are written. Each list is sorted, so that key order does not show in it.
#[derive(Default)]
struct WrittenPieces<'a> {
    texts: Vec<&'a [u8]>,
    spaces: Vec<&'a [u8]>,
    /// Numbers, and the words `true`, `false` and `null`.
    bare: Vec<&'a [u8]>,
}

impl<'a> WrittenPieces<'a> {
    fn of(body: &'a [u8], document: &Document) -> WrittenPieces<'a> {
        let mut tokens = if document.is_form() { WrittenPieces::of_form(body) } else { WrittenPieces::of_json(body) };
        for list in [&mut tokens.texts, &mut tokens.spaces, &mut tokens.bare] {
            list.sort_unstable();
        }
        tokens
    }

    fn of_form(body: &'a [u8]) -> WrittenPieces<'a> {
        WrittenPieces { texts: body.split(|b| *b == b'&').collect(), ..WrittenPieces::default() }
    }

    fn of_json(mut rest: &'a [u8]) -> WrittenPieces<'a> {
        let is_bare = |b: &u8| b.is_ascii_alphanumeric() || b"+-.".contains(b);
        let mut tokens = WrittenPieces::default();
        while let Some(first) = rest.first() {
            let (list, length) = if *first == b'"' {
                (&mut tokens.texts, string_length(rest))
            } else if first.is_ascii_whitespace() {
                (&mut tokens.spaces, rest.len() - rest.trim_ascii_start().len())
            } else if is_bare(first) {
                (&mut tokens.bare, rest.iter().take_while(|b| is_bare(b)).count())
            } else {
                rest = &rest[1..];
                continue;
            };
            list.push(&rest[..length]);
            rest = &rest[length..];
        }
        tokens
    }
}

/// Of the JSON string that `text` starts with, quotes included.
fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != b'"' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

/// `None` unless both are JSON, or both are forms, with the same values.
pub fn respellings(a: &[u8], b: &[u8]) -> Option<Vec<Respelling>> {
    let (first, second) = (Document::body(a)?, Document::body(b)?);
    let mut reordered = false;
    if first.is_form() != second.is_form() || !say_the_same(first.root(), second.root(), &mut reordered) {
        return None;
    }
    let (mine, theirs) = (WrittenPieces::of(a, &first), WrittenPieces::of(b, &second));
    let (escaped, renumbered) = (mine.texts != theirs.texts, mine.bare != theirs.bare);
    // With nothing else to tell them apart, the same spaces stand in other places.
    let respaced = mine.spaces != theirs.spaces || (a != b && !reordered && !escaped && !renumbered);
    let found = [
        (reordered, Respelling::KeyOrder),
        (escaped, Respelling::Escapes),
        (respaced, Respelling::Whitespace),
        (renumbered, Respelling::Numbers),
    ];
    Some(found.into_iter().filter(|(differs, _)| *differs).map(|(_, how)| how).collect())
}

fn say_the_same(a: Value, b: Value, reordered: &mut bool) -> bool {
    match (a.kind(), b.kind()) {
        (mine, theirs) if mine != theirs => false,
        (Kind::Object | Kind::Array, _) => {
            *reordered |= !a.children().map(Value::key).eq(b.children().map(Value::key));
            // The sort is stable, and an array's elements have no keys, so they keep their order.
            let (mine, theirs) = (a.children().sorted_by_key(|v| v.key()), b.children().sorted_by_key(|v| v.key()));
            mine.len() == theirs.len()
                && mine.zip(theirs).all(|(a, b)| a.key() == b.key() && say_the_same(a, b, reordered))
        }
        (Kind::Number, _) => a.bytes() == b.bytes() || exact_number(a).is_some_and(|a| Some(a) == exact_number(b)),
        _ => a.bytes() == b.bytes(),
    }
}

/// `None` from 2^53 up, where two different ids would round to one number.
fn exact_number(value: Value) -> Option<f64> {
    value.text()?.parse::<f64>().ok().filter(|number| number.abs() < (1u64 << 53) as f64)
}

#[cfg(test)]
mod tests {
    use super::Respelling::*;
    use super::*;

    fn between(a: &str, b: &str) -> Option<Vec<Respelling>> {
        respellings(a.as_bytes(), b.as_bytes())
    }

    #[test]
    fn each_way_of_writing_is_named_alone() {
        let plain = r#"{"a":"x/é \"","b":[{"c":1,"d":2}]}"#;
        assert_eq!(between(plain, plain), Some(vec![]));
        assert_eq!(between(plain, r#"{"a":"x/é \"","b":[{"d":2,"c":1}]}"#), Some(vec![KeyOrder]));
        assert_eq!(between(plain, r#"{"a":"x\/\u00e9 \"","b":[{"c":1,"d":2}]}"#), Some(vec![Escapes]));
        assert_eq!(between(plain, &format!("{plain}\n")), Some(vec![Whitespace]));
        assert_eq!(between(plain, r#"{"a":"x/é \"","b":[{"c":1.0,"d":2}]}"#), Some(vec![Numbers]));
        assert_eq!(between(r#"{"a" :1}"#, r#"{"a": 1}"#), Some(vec![Whitespace]));
        assert_eq!(between("a=x+y&b=2", "b=2&a=x%20y"), Some(vec![KeyOrder, Escapes]));
    }

    #[test]
    fn other_values_are_no_respelling() {
        assert_eq!(between("[1,2]", "[2,1]"), None);
        assert_eq!(between(r#"{"a":1}"#, r#"{"a":"1"}"#), None);
        assert_eq!(between(r#"{"id":9007199254740993}"#, r#"{"id":9007199254740992}"#), None);
    }
}
