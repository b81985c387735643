//! Takes a batch apart, and puts some of it together again, leaving every other byte as it was.
//!
//! Each `*` of the batch's path that stands on a list is a level of the batch. An element is a member of
//! the deepest such list, or a member of an outer one under which the path finds nothing.

use compact_str::CompactString;

use super::{Kind, Path, Value, glob};

impl Path {
    /// For each element, the body with that element alone.
    pub fn each_alone(&self, root: Value) -> Vec<Vec<u8>> {
        alone(root, self.steps())
    }

    /// The body with only the elements whose numbers, from 1, are wanted.
    pub fn keeping(&self, root: Value, mut wanted: impl FnMut(u32) -> bool) -> Vec<u8> {
        let mut number = 0;
        let mut is_kept = || {
            number += 1;
            wanted(number)
        };
        narrow(root, self.steps(), &mut is_kept).text
    }
}

/// The members of an object that a step leads to.
pub(super) fn members<'d>(value: Value<'d>, step: &str) -> Vec<Value<'d>> {
    let is_object = value.kind() == Kind::Object;
    value.children().filter(|member| is_object && glob(step.as_bytes(), member.key())).collect()
}

fn is_level(value: Value, step: &str) -> bool {
    step == "*" && value.kind() == Kind::Array
}

/// The text of `value`, with some of its members, which are in order, written anew.
pub(super) fn replaced<'d>(value: Value<'d>, members: impl Iterator<Item = (Value<'d>, Vec<u8>)>) -> Vec<u8> {
    let (raw, start) = (value.raw(), value.range().start);
    let (mut text, mut done) = (Vec::new(), 0);
    for (member, new) in members {
        text.extend(&raw[done..member.range().start - start]);
        text.extend(new);
        done = member.range().end - start;
    }
    text.extend(&raw[done..]);
    text
}

pub(super) fn list(members: &[Vec<u8>]) -> Vec<u8> {
    [b"[", &members.join(&b',')[..], b"]"].concat()
}

fn alone(value: Value, steps: &[CompactString]) -> Vec<Vec<u8>> {
    let Some((step, rest)) = steps.split_first() else { return Vec::new() };
    let mut found = Vec::new();
    if is_level(value, step) {
        for child in value.children() {
            let mut inner = alone(child, rest);
            if inner.is_empty() {
                inner.push(child.raw().to_vec());
            }
            found.extend(inner.into_iter().map(|text| list(&[text])));
        }
        return found;
    }
    let members = members(value, step);
    let emptied: Vec<_> = members.iter().map(|member| narrow(*member, rest, &mut || false).text).collect();
    for (at, member) in members.iter().enumerate() {
        for text in alone(*member, rest) {
            let mut texts = emptied.clone();
            texts[at] = text;
            found.push(replaced(value, members.iter().copied().zip(texts)));
        }
    }
    found
}

#[derive(Default)]
struct Narrowed {
    text: Vec<u8>,
    /// How many elements it had, and how many of them are left.
    found: usize,
    kept: usize,
}

fn narrow(value: Value, steps: &[CompactString], is_kept: &mut dyn FnMut() -> bool) -> Narrowed {
    let mut whole = Narrowed::default();
    let Some((step, rest)) = steps.split_first() else { return Narrowed { text: value.raw().to_vec(), ..whole } };
    let mut texts = Vec::new();
    if is_level(value, step) {
        for child in value.children() {
            let mut inner = narrow(child, rest, is_kept);
            if inner.found == 0 {
                (inner.found, inner.kept) = (1, usize::from(is_kept()));
            }
            (whole.found, whole.kept) = (whole.found + inner.found, whole.kept + inner.kept);
            if inner.kept > 0 {
                texts.push(inner.text);
            }
        }
        return Narrowed { text: list(&texts), ..whole };
    }
    let members = members(value, step);
    for member in &members {
        let inner = narrow(*member, rest, is_kept);
        (whole.found, whole.kept) = (whole.found + inner.found, whole.kept + inner.kept);
        texts.push(inner.text);
    }
    Narrowed { text: replaced(value, members.into_iter().zip(texts)), ..whole }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Document;

    #[test]
    fn elements_of_nested_lists_come_apart_and_together() {
        let body = br#"{"n": 1, "entry":[{"id":"a","v":{"notes":[1, 2],"c":[0]}},{"id":"b"},{"v":{"notes":[3]}}]}"#;
        let (document, path) = (Document::json(body).unwrap(), Path::from("entry.*.v.*es.*"));
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let alone: Vec<String> = path.each_alone(document.root()).into_iter().map(text).collect();
        assert_eq!(
            alone,
            [
                r#"{"n": 1, "entry":[{"id":"a","v":{"notes":[1],"c":[0]}}]}"#,
                r#"{"n": 1, "entry":[{"id":"a","v":{"notes":[2],"c":[0]}}]}"#,
                r#"{"n": 1, "entry":[{"id":"b"}]}"#,
                r#"{"n": 1, "entry":[{"v":{"notes":[3]}}]}"#,
            ]
        );
        for (number, expected) in (1..).zip(&alone) {
            assert_eq!(&text(path.keeping(document.root(), |wanted| wanted == number)), expected);
        }
        assert_eq!(
            text(path.keeping(document.root(), |number| number % 2 == 0)),
            r#"{"n": 1, "entry":[{"id":"a","v":{"notes":[2],"c":[0]}},{"v":{"notes":[3]}}]}"#
        );
    }
}
