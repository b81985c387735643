//! Dotted paths into a document.

use compact_str::CompactString;
use serde::Deserialize;

use super::Value;

/// `line_items.0.sku`. A step may hold `*`, which stands for any text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "String")]
pub struct Path(Vec<CompactString>);

impl From<&str> for Path {
    fn from(text: &str) -> Path {
        Path(text.split('.').filter(|step| !step.is_empty()).map(Into::into).collect())
    }
}

impl From<String> for Path {
    fn from(text: String) -> Path {
        text.as_str().into()
    }
}

impl std::fmt::Display for Path {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0.join("."))
    }
}

impl Path {
    pub fn steps(&self) -> &[CompactString] {
        &self.0
    }

    pub fn first<'d>(&self, root: Value<'d>) -> Option<Value<'d>> {
        find(root, &self.0, &mut Some)
    }

    pub fn all<'d>(&self, root: Value<'d>) -> Vec<Value<'d>> {
        let mut found = Vec::new();
        find(root, &self.0, &mut |value| {
            found.push(value);
            None
        });
        found
    }
}

fn find<'d>(
    value: Value<'d>,
    steps: &[CompactString],
    visit: &mut impl FnMut(Value<'d>) -> Option<Value<'d>>,
) -> Option<Value<'d>> {
    match steps.split_first() {
        None => visit(value),
        Some((step, rest)) if step.contains('*') => value
            .children()
            .filter(|child| glob(step.as_bytes(), child.key()))
            .find_map(|child| find(child, rest, visit)),
        Some((step, rest)) => find(value.get(step)?, rest, visit),
    }
}

/// Whether `text` fits a pattern whose first `*` stands for any text.
#[inline]
pub fn glob(pattern: &[u8], text: &[u8]) -> bool {
    if pattern.first().is_some_and(|first| *first != b'*' && text.first() != Some(first)) {
        return false;
    }
    match pattern.iter().position(|b| *b == b'*') {
        None => pattern == text,
        Some(star) => text.strip_prefix(&pattern[..star]).is_some_and(|rest| rest.ends_with(&pattern[star + 1..])),
    }
}
