//! Replaces the values in a body that may be about a customer. Equal values stay equal.

use std::borrow::Cow;

use foldhash::HashSet;
use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::document::{Document, Kind, Path, Style, Value};
use crate::mask;

pub struct Pseudonyms {
    /// Secret, or a guessed name could be tested against its pseudonym.
    pub key: [u8; 32],
}

impl Pseudonyms {
    fn digest(&self, value: &[u8]) -> u64 {
        let digest = Sha256::new_with_prefix(self.key).chain_update(value).finalize();
        u64::from_be_bytes(digest[..8].try_into().expect("eight bytes"))
    }

    pub fn text(&self, value: &[u8]) -> String {
        let name = format!("x{:011x}", self.digest(value) >> 20);
        if value.contains(&b'@') { name + "@example.invalid" } else { name }
    }

    /// `needed` are the paths that the provider and the rules read. They stay, unless personal.
    pub fn body(&self, body: &[u8], document: Option<&Document>, needed: &[Path]) -> Vec<u8> {
        let Some(document) = document else {
            return if body.is_empty() { Vec::new() } else { self.text(body).into() };
        };
        let root = document.root();
        let needed: HashSet<_> =
            needed.iter().flat_map(|path| path.all(root)).map(|value| value.range().start).collect();
        if document.is_form() {
            let pairs = root.children().map(|field| {
                let name = self.name(field);
                let value = self
                    .replacement(field, std::slice::from_ref(&name), &needed)
                    .map_or(String::from_utf8_lossy(field.bytes()), Cow::Owned);
                (name, value)
            });
            return form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish().into();
        }
        let mut out = Vec::with_capacity(body.len());
        self.write(root, &mut Vec::new(), &needed, &mut out);
        out
    }

    fn name<'d>(&self, member: Value<'d>) -> Cow<'d, str> {
        Some(member.name()).filter(|name| mask::is_field_name(name)).unwrap_or_else(|| self.text(member.key()).into())
    }

    fn replacement(&self, value: Value, path: &[Cow<str>], needed: &HashSet<usize>) -> Option<String> {
        let text = value.text()?;
        let stays = value.kind() == Kind::Bool
            || (needed.contains(&value.range().start) && !mask::is_personal(path))
            || mask::is_plain(path, &text);
        match value.kind() {
            _ if stays => None,
            Kind::Number => Some(
                (100_000_000
                    + self.digest(text.parse::<f64>().unwrap_or_default().to_string().as_bytes()) % 900_000_000)
                    .to_string(),
            ),
            _ => Some(self.text(value.bytes())),
        }
    }

    fn write<'d>(&self, value: Value<'d>, path: &mut Vec<Cow<'d, str>>, needed: &HashSet<usize>, out: &mut Vec<u8>) {
        let brackets = match (value.kind(), self.replacement(value, path, needed)) {
            (Kind::Object, _) => b"{}",
            (Kind::Array, _) => b"[]",
            (Kind::String, Some(text)) => return Style::default().string(text.as_bytes(), out),
            (_, Some(number)) => return out.extend_from_slice(number.as_bytes()),
            (_, None) => return out.extend_from_slice(value.raw()),
        };
        out.push(brackets[0]);
        for (position, child) in value.children().with_position() {
            if !position.is_first() {
                out.push(b',');
            }
            path.push(if value.kind() == Kind::Object { self.name(child) } else { "0".into() });
            if let (Kind::Object, Some(name)) = (value.kind(), path.last()) {
                [b"\"", name.as_bytes(), b"\":"].iter().for_each(|part| out.extend_from_slice(part));
            }
            self.write(child, path, needed, out);
            path.pop();
        }
        out.push(brackets[1]);
    }
}
