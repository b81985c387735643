//! Finds the values in a line of text, and turns them into JSON: JSON itself, and the literals that
//! PHP, Python, Ruby, Node, Go and Elixir print.

mod brackets;
mod cursor;
mod go;
mod print_r;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::document::{Document, Style};
use cursor::Cursor;

pub struct Literal<'t> {
    /// The value as JSON. For a broken literal, it is as much as could be read.
    pub json: Cow<'t, [u8]>,
    /// Where it ends, or where it broke. That is the end of the text if more of it may follow.
    pub length: usize,
    pub state: Wholeness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wholeness {
    Whole,
    /// The printer left something out, as Node does with `[Object]`.
    Abridged,
    Broken,
}

const OPENING: &str = r#"(?-u)\{|\[ ?(?:\{|\[?\(?['"])|\[\s*$|\bmap\[|\barray ?\(|\bArray(?:\s*$| \( \[)|\b[\w\\]{1,80} Object(?:\s*$| \( \[)|\bobject\(|\bb['"]\{"#;

/// Where the first thing that may be a literal starts.
pub fn start(line: &[u8]) -> Option<usize> {
    static START: LazyLock<Regex> = LazyLock::new(|| Regex::new(OPENING).expect("the tests use it"));
    START.find(line).map(|found| found.start())
}

/// The literal at the start of `text`. It takes time in proportion to the `length` that it returns.
pub fn parse(text: &[u8]) -> Literal<'_> {
    let mut json = jiter::Jiter::new(text);
    if json.next_skip().is_ok() {
        let length = json.current_index();
        return Literal { json: text[..length].into(), length, state: Wholeness::Whole };
    }
    let mut cursor = Cursor::new(text);
    let read = if print_r::opens(text) { print_r::read(&mut cursor) } else { brackets::read(&mut cursor) };
    let compact = Document::json(&cursor.out).map(|document| Style::default().encode(document.root()));
    let state = match (read, &compact) {
        (Ok(()), Ok(_)) if cursor.abridged => Wholeness::Abridged,
        (Ok(()), Ok(_)) => Wholeness::Whole,
        _ => Wholeness::Broken,
    };
    Literal { json: compact.unwrap_or_default().into(), length: cursor.at, state }
}

/// The literal that is all of `text`, such as a table's cell.
pub fn whole(text: &[u8]) -> Option<Literal<'_>> {
    let text = text.trim_ascii();
    let first_line = &text[..memchr::memchr(b'\n', text).unwrap_or(text.len())];
    // A constructor's name may come first, as in `Headers({…})`.
    let opening = start(first_line)?;
    let is_name = text[..opening].iter().all(|b| b.is_ascii_alphanumeric() || b"_(<#:% ".contains(b));
    let literal = parse(text);
    if is_name && literal.state != Wholeness::Broken && literal.length == text.len() { Some(literal) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRINTED: [&str; 11] = [
        "{'id': 7,\n 'note': 'it'\n         \"'s\",\n 'tags': ['a',\n          'b'],\n 'to': {'city': 'Zoë'}}",
        "{'id': 7, 'note': \"it's\", 'tags': ['a', 'b'], 'to': {'city': 'Zo\\xeb'}}",
        "OrderedDict({'id': 7, 'note': 'it\\'s', 'tags': ('a', 'b'), 'to': {'city': 'Zoë'}})",
        r#"{"id"=>7, "note"=>"it's", "tags"=>["a", "b"], "to"=>#<ActionController::Parameters {"city"=>"Zoë"} permitted: false>}"#,
        r#"{:id => 7, note: "it's", tags: [:a, :b], to: {city: "Zo\u{eb}"}}"#,
        "{\n  id: 7,\n  note: \"it\" +\n    \"'s\",\n  tags: [ 'a', 'b' ],\n  to: [Object: null prototype] { city: 'Zoë' }\n}",
        r#"%{"id" => 7, "note" => "it's", "tags" => ["a", "b"], "to" => %{"city" => "Zoë"}}"#,
        "array (\n  'id' => 7,\n  'note' => 'it\\'s',\n  'tags' => \n  array (\n    0 => 'a',\n    1 => 'b',\n  ),\n  'to' => \n  (object) array(\n     'city' => 'Zoë',\n  ),\n)",
        "array(4) {\n  [\"id\"]=>\n  int(7)\n  [\"note\"]=>\n  string(4) \"it's\"\n  [\"tags\"]=>\n  array(2) {\n    [0]=>\n    string(1) \"a\"\n    [1]=>\n    string(1) \"b\"\n  }\n  [\"to\"]=>\n  object(stdClass)#3 (1) {\n    [\"city\"]=>\n    string(4) \"Zoë\"\n  }\n}",
        "Array\n(\n    [id] => 7\n    [note] => it's\n    [tags] => Array\n        (\n            [0] => a\n            [1] => b\n        )\n\n    [to] => stdClass Object\n        (\n            [city] => Zoë\n        )\n\n)",
        "Array ( [id] => 7 [note] => it's [tags] => Array ( [0] => a [1] => b ) [to] => Array ( [city] => Zoë ) )",
    ];

    fn json(text: &str) -> String {
        String::from_utf8(whole(text.as_bytes()).expect(text).json.into_owned()).unwrap()
    }

    #[test]
    fn every_language_gives_the_same_json() {
        for text in PRINTED {
            assert_eq!(json(text), r#"{"id":7,"note":"it's","tags":["a","b"],"to":{"city":"Zoë"}}"#, "{text}");
            assert_eq!(json(&text.replace('\n', "\r\n")), json(text), "{text}");
        }
        // A terminal pads each line that is copied from it.
        assert_eq!(json(&PRINTED[0].replace('\n', "  \n")), json(PRINTED[0]));
        assert_eq!(json("map[A-B:[x y] C:[z]]"), r#"{"A-B":["x y"],"C":["z"]}"#);
        assert_eq!(json("map[a:[map[b:1]] m:see a:b t:true]"), r#"{"a":[{"b":1}],"m":"see a:b","t":true}"#);
        assert_eq!(json("{a=1, b={c=x y}, d=None}"), r#"{"a":1,"b":{"c":"x y"},"d":null}"#);
    }

    #[test]
    fn what_a_printer_left_out_is_known() {
        for text in ["{ a: [Object] }", "{ a: [ 1, ... 9 more items ] }", "{ a: 'b'... 9 more characters }"] {
            assert_eq!(parse(text.as_bytes()).state, Wholeness::Abridged, "{text}");
        }
        let broken = parse(br#"{"id":"evt_1","data":{"a":1,"b":"cu"#);
        assert_eq!((broken.state, &*broken.json), (Wholeness::Broken, &br#"{"id":"evt_1","data":{"a":1}}"#[..]));
    }

    #[test]
    fn a_dump_inside_a_dumps_text_stays_text() {
        let text = "Array\n(\n    [note] => hi\n2026-01-02 10:00:00 Array\n(\n    [id] => 2\n)\nbye\n    [id] => 1\n)";
        assert_eq!(json(text), r#"{"note":"hi\n2026-01-02 10:00:00 Array\n(\n    [id] => 2\n)\nbye","id":1}"#);
    }

    #[test]
    fn damage_gives_json_or_nothing() {
        let mut random = fastrand::Rng::with_seed(18);
        for round in 0..5_000 {
            let mut text = PRINTED[round % PRINTED.len()].as_bytes().to_vec();
            for _ in 0..random.usize(1..4) {
                let other = PRINTED[random.usize(..PRINTED.len())].as_bytes();
                let (at, from) = (random.usize(..=text.len()), random.usize(..other.len()));
                let inserted = other[from..].iter().copied().take(random.usize(..12));
                text.splice(at..text.len().min(at + random.usize(..12)), inserted);
            }
            let literal = parse(&text);
            assert!(literal.length <= text.len());
            assert!(literal.state == Wholeness::Broken || Document::json(&literal.json).is_ok());
        }
    }
}
