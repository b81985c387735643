//! The layout of an nginx log, as its `log_format` directive gives it.

use std::borrow::Cow;
use std::str::FromStr;

use memchr::memmem;

use super::shell;
use crate::document::Document;

#[derive(Debug)]
pub struct LogFormat {
    opening: String,
    /// Each variable's name, and the text that follows it.
    variables: Vec<(String, String)>,
    escape: Escape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Escape {
    Default,
    Json,
    None,
}

impl FromStr for LogFormat {
    type Err = String;

    /// Takes a whole `log_format` directive, or just its layout.
    fn from_str(text: &str) -> Result<LogFormat, String> {
        let (layout, escape) = match text.find("log_format") {
            Some(at) => directive(&text[at..]),
            None => (text.trim().to_owned(), Escape::Default),
        };
        let mut parts = layout.split('$');
        let opening = parts.next().unwrap_or_default().to_owned();
        let variable = |part: &str| {
            let braced = part.strip_prefix('{').and_then(|part| part.split_once('}'));
            let end = part.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(part.len());
            let (name, after) = braced.unwrap_or(part.split_at(end));
            (name.to_owned(), after.to_owned())
        };
        let variables: Vec<_> = parts.map(variable).collect();
        if variables.is_empty() {
            return Err("it names no $variable; copy the log_format directive from nginx.conf".into());
        }
        Ok(LogFormat { opening, variables, escape })
    }
}

/// Joins the quoted strings of `log_format NAME [escape=…] '…' '…';`.
fn directive(text: &str) -> (String, Escape) {
    let (mut layout, mut bare, mut quote) = (String::new(), String::new(), None);
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            (';', None) => break,
            ('\'' | '"', None) => quote = Some(letter),
            (_, None) => bare.push(letter),
            (_, Some(open)) if letter == open => quote = None,
            ('\\', _) => match letters.next() {
                Some('t') => layout.push('\t'),
                Some(next) => layout.push(next),
                None => {}
            },
            _ => layout.push(letter),
        }
    }
    let escape = match bare.split_whitespace().find_map(|word| word.strip_prefix("escape=")) {
        Some("json") => Escape::Json,
        Some("none") => Escape::None,
        _ => Escape::Default,
    };
    (layout, escape)
}

impl LogFormat {
    pub fn split<'l>(&self, line: &'l [u8]) -> Option<Vec<(&str, &'l [u8])>> {
        let mut rest = line.strip_prefix(self.opening.as_bytes())?;
        let mut values = Vec::with_capacity(self.variables.len());
        for (index, (name, after)) in self.variables.iter().enumerate() {
            let end = if index + 1 == self.variables.len() {
                rest.strip_suffix(after.trim_end().as_bytes())?.len()
            } else {
                let escaped = |at: &usize| rest[..*at].iter().rev().take_while(|b| **b == b'\\').count() % 2 == 1;
                memmem::find_iter(rest, after).find(|at| self.escape != Escape::Json || !escaped(at))?
            };
            values.push((name.as_str(), &rest[..end]));
            rest = rest.get(end + after.len()..).unwrap_or_default();
        }
        Some(values)
    }

    pub fn unescape<'l>(&self, value: &'l [u8]) -> Cow<'l, [u8]> {
        let mut plain = Vec::new();
        match self.escape {
            Escape::Default if value.contains(&b'\\') => drop(shell::ansi_c(value, None, &mut plain)),
            Escape::Json if value.contains(&b'\\') => {
                let quoted = [b"\"", value, b"\""].concat();
                plain = Document::json(&quoted).map_or(value.to_vec(), |text| text.root().bytes().to_vec());
            }
            _ => return value.into(),
        }
        plain.into()
    }

    /// The byte at which a line is split further. Where nginx escapes values, a bare carriage return is an editor's
    /// line end.
    pub fn line_end(&self) -> u8 {
        if self.escape == Escape::None { b'\n' } else { b'\r' }
    }
}
