//! Request lines and collectors' prefixes, which patterns.toml lists and `--pattern` adds to.

use std::str::FromStr;
use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;
use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};
use serde::Deserialize;

use super::address::METHODS;
use super::field::MappedTo;

/// A regular expression whose named groups are fields.
#[derive(Clone, Debug)]
pub struct Pattern {
    regex: Regex,
    /// The field that each group fills, by the group's number.
    targets: Vec<Option<MappedTo>>,
}

pub struct Match<'p, 'l> {
    /// Tells one pattern's lines from another's.
    pub pattern: &'p str,
    pub start: usize,
    pub end: usize,
    pub fields: Vec<(&'p MappedTo, &'l [u8])>,
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Pattern, String> {
        Pattern::new(Regex::new(text).map_err(|error| error.to_string())?)
    }
}

impl Pattern {
    fn new(regex: Regex) -> Result<Pattern, String> {
        // A group's name cannot hold a hyphen.
        let target = |name: &str| match name.parse()? {
            MappedTo::Header(name) => Ok::<_, String>(MappedTo::Header(name.replace('_', "-"))),
            field => Ok(field),
        };
        let targets: Vec<_> = regex.capture_names().map(|name| name.map(target).transpose()).try_collect()?;
        if targets.iter().all(Option::is_none) {
            return Err(r"it has no named group; name each field, as in (?<url>\S+) (?<status>\d+)".to_owned());
        }
        Ok(Pattern { regex, targets })
    }

    pub fn find<'p, 'l>(&'p self, line: &'l [u8]) -> Option<Match<'p, 'l>> {
        let groups = self.regex.captures(line)?;
        let named = self.targets.iter().zip(groups.iter());
        let fields = named.filter_map(|(target, group)| Some((target.as_ref()?, group?.as_bytes())));
        let fields = fields.filter(|(_, text)| !matches!(text, [] | [b'-'])).collect();
        let whole = groups.get(0)?;
        Some(Match { pattern: self.regex.as_str(), start: whole.start(), end: whole.end(), fields })
    }
}

#[derive(Deserialize)]
struct PatternFile {
    request: Vec<PatternText>,
    prefix: Vec<PatternText>,
}

/// An entry of patterns.toml. Its `name` there is only for people, and its `example` for the test below.
#[derive(Deserialize)]
struct PatternText {
    #[serde(default)]
    words: Vec<String>,
    pattern: String,
    #[cfg(test)]
    example: String,
    #[serde(skip)]
    compiled: OnceLock<Pattern>,
}

const TESTED: &str = "a test uses every pattern";

static FILE: LazyLock<PatternFile> = LazyLock::new(|| toml::from_str(include_str!("patterns.toml")).expect(TESTED));

fn with_methods(pattern: &str) -> String {
    pattern.replace("METHOD", &METHODS.join("|"))
}

/// For the project's own expressions, which are about bytes and never about Unicode.
pub fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect(TESTED)
}

/// The built-in pattern that fits the line.
pub fn request_line(line: &[u8]) -> Option<Match<'static, '_>> {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        let mut words = FILE.request.iter().flat_map(|entry| &entry.words).unique().map(|word| regex::escape(word));
        compile(&with_methods(&words.join("|")))
    });
    static ALL: LazyLock<RegexSet> = LazyLock::new(|| {
        let patterns = FILE.request.iter().map(|entry| with_methods(&entry.pattern));
        RegexSetBuilder::new(patterns).unicode(false).build().expect(TESTED)
    });
    if !WORDS.is_match(line) {
        return None;
    }
    let entry = &FILE.request[ALL.matches(line).iter().next()?];
    entry.compiled.get_or_init(|| Pattern::new(compile(&with_methods(&entry.pattern))).expect(TESTED)).find(line)
}

/// The length of what a collector put before the line.
pub fn prefix(line: &[u8]) -> Option<usize> {
    static ANY: LazyLock<Regex> =
        LazyLock::new(|| compile(&format!("^(?:{})", FILE.prefix.iter().map(|entry| &entry.pattern).join("|"))));
    ANY.find(line).map(|found| found.end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_fits_its_own_pattern_first() {
        for PatternText { pattern, example, .. } in &FILE.request {
            let found = request_line(example.as_bytes()).expect(example);
            assert_eq!(found.pattern, with_methods(pattern), "{example}");
            assert!(!found.fields.is_empty(), "{example}");
        }
        for PatternText { example, .. } in &FILE.prefix {
            assert_eq!(prefix(format!("{example}{{").as_bytes()), Some(example.len()), "{example}");
        }
    }
}
