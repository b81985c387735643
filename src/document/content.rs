//! What a body says, apart from how it is spelled: a hash of it, and how two bodies differ.

use compact_str::CompactString;
use foldhash::HashMap;
use serde::Deserialize;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Kind, Path, Value, glob};

/// The parts of a body that vary although nothing changed.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Volatile {
    pub ignore: Vec<Path>,
    /// Arrays that come shuffled.
    pub unordered: Vec<Path>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub path: Vec<String>,
    pub before: Option<String>,
    pub after: Option<String>,
    pub volatile: bool,
}

/// What is left of a volatile path, part of the way down a document.
#[derive(Clone, Copy)]
struct RemainingPath<'v> {
    steps: &'v [CompactString],
    ignore: bool,
}

impl Volatile {
    fn rules(&self) -> Vec<RemainingPath<'_>> {
        let ignored = self.ignore.iter().map(|path| RemainingPath { steps: path.steps(), ignore: true });
        let unordered = self.unordered.iter().map(|path| RemainingPath { steps: path.steps(), ignore: false });
        ignored.chain(unordered).collect()
    }

    /// Equal for bodies that differ only in key order, spacing, escapes or volatile parts.
    /// Ledgers store it, so it must never change.
    pub fn hash(&self, value: Value) -> u64 {
        hash(value, &self.rules(), 0)
    }

    pub fn differences(&self, before: Value, after: Value) -> Vec<Difference> {
        let mut found = Vec::new();
        compare([Some(before), Some(after)], &self.rules(), false, &mut Vec::new(), &mut found);
        found
    }
}

#[inline]
fn descend<'v>(rules: &[RemainingPath<'v>], key: &[u8]) -> Vec<RemainingPath<'v>> {
    let mut inner = Vec::new();
    for rule in rules {
        if let Some((step, steps)) = rule.steps.split_first()
            && glob(step.as_bytes(), key)
        {
            inner.push(RemainingPath { steps, ..*rule });
        }
    }
    inner
}

fn ends_here(rules: &[RemainingPath], ignore: bool) -> bool {
    rules.iter().any(|rule| rule.steps.is_empty() && rule.ignore == ignore)
}

#[inline(always)]
fn hash(value: Value, rules: &[RemainingPath], seed: u64) -> u64 {
    let seed = seed.wrapping_add(value.kind() as u64);
    match value.kind() {
        Kind::Array | Kind::Object => xxh3_64_with_seed(&sum_of_members(value, rules).to_le_bytes(), seed),
        Kind::Number => xxh3_64_with_seed(plain_number(value.bytes()), seed),
        _ => xxh3_64_with_seed(value.bytes(), seed),
    }
}

fn sum_of_members(value: Value, rules: &[RemainingPath]) -> u64 {
    let ordered = value.kind() == Kind::Array && !ends_here(rules, false);
    let (mut sum, mut inner) = (0u64, Vec::new());
    for (position, child) in value.children().enumerate() {
        if !rules.is_empty() {
            inner = descend(rules, child.key());
        }
        if !ends_here(&inner, true) {
            let place = if ordered { position as u64 * 8 } else { xxh3_64(child.key()) };
            sum = sum.wrapping_add(hash(child, &inner, place));
        }
    }
    sum
}

/// `1.50` is `1.5`, and `1.0` is `1`: a round trip through most parsers makes them so.
#[inline]
fn plain_number(mut text: &[u8]) -> &[u8] {
    if text.contains(&b'.') && !text.iter().any(|b| b.eq_ignore_ascii_case(&b'e')) {
        while let Some(shorter) = text.strip_suffix(b"0") {
            text = shorter;
        }
        text = text.strip_suffix(b".").unwrap_or(text);
    }
    text
}

fn compare(
    pair: [Option<Value>; 2],
    rules: &[RemainingPath],
    mut volatile: bool,
    path: &mut Vec<String>,
    found: &mut Vec<Difference>,
) {
    volatile |= ends_here(rules, true);
    if let [Some(a), Some(b)] = pair {
        if hash(a, &[], 0) == hash(b, &[], 0) {
            return;
        }
        let shuffled = ends_here(rules, false) && hash(a, rules, 0) == hash(b, rules, 0);
        volatile |= shuffled;
        if a.is_container() && a.kind() == b.kind() && !shuffled {
            for (name, pair) in align(a, b) {
                let inner = descend(rules, name.as_bytes());
                path.push(name);
                compare(pair, &inner, volatile, path, found);
                path.pop();
            }
            return;
        }
    }
    let [before, after] = pair.map(|value| value.map(summary));
    found.push(Difference { path: path.clone(), before, after, volatile });
}

/// Pairs the children of two containers. Elements with ids pair by id, so that one new refund at
/// the top of a list is one difference.
fn align<'d>(a: Value<'d>, b: Value<'d>) -> Vec<(String, [Option<Value<'d>>; 2])> {
    let mut pairs: Vec<(String, [Option<Value>; 2])> = Vec::new();
    let mut places: HashMap<Vec<u8>, usize> = HashMap::default();
    for (side, parent) in [(1, b), (0, a)] {
        for (position, child) in parent.children().enumerate() {
            let (name, identity) = match (parent.kind(), child.get("id")) {
                (Kind::Object, _) => (child.name().into_owned(), child.key().to_vec()),
                (_, Some(id)) => (position.to_string(), [b"#", id.raw()].concat()),
                (_, None) => (position.to_string(), position.to_string().into_bytes()),
            };
            let mut place = *places.entry(identity).or_insert(pairs.len());
            if pairs.get(place).is_none_or(|(_, pair)| pair[side].is_some()) {
                place = pairs.len();
                pairs.push((name, [None, None]));
            }
            pairs[place].1[side] = Some(child);
        }
    }
    pairs
}

fn summary(value: Value) -> String {
    match value.kind() {
        Kind::Object => "{…}".to_owned(),
        Kind::Array => "[…]".to_owned(),
        _ => String::from_utf8_lossy(value.bytes()).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::Document;
    use super::*;

    fn content(text: &str) -> u64 {
        let volatile = Volatile { ignore: vec!["seen*".into()], unordered: vec!["tags".into()] };
        volatile.hash(Document::json(text.as_bytes()).unwrap().root())
    }

    #[test]
    fn spelling_and_volatile_parts_do_not_count() {
        assert_eq!(
            content(r#"{"a":"\u00e9\/","n":1.50,"tags":[1,2],"seen_at":1}"#),
            content(r#"{ "tags": [2,1], "n": 1.5, "a": "é/", "seen_at": 2 }"#)
        );
    }

    #[test]
    fn every_real_difference_counts() {
        let bodies = [
            r#"{"a":1,"b":2}"#,
            r#"{"a":2,"b":1}"#,
            r#"{"a":"1","b":2}"#,
            r#"{"a":10,"b":2}"#,
            r#"{"a":[1,2]}"#,
            r#"{"a":[2,1]}"#,
            r#"{"a":[]}"#,
            r#"{"a":{}}"#,
            r#"{"a":{"seen":1}}"#,
            r#"{"a":{"seen":2}}"#,
            r#"{"a":9007199254740993}"#,
            r#"{"a":9007199254740992}"#,
        ];
        assert!(itertools::Itertools::all_unique(&mut bodies.into_iter().map(content)));
    }
}
