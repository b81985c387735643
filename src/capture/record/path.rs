//! The notation of shapes.toml and envelopes.toml. `a.b|c` is the first of two paths that has a value. A *sign* is a
//! path that must not be empty, or `path=glob`.

use crate::capture::field;
use crate::document::{Kind, Value};

/// A member by its path. A table's column may be in any letter case.
pub fn at<'d>(value: Value<'d>, paths: &str) -> Option<Value<'d>> {
    let is_row = value.raw().is_empty();
    let one = |path: &str| match path {
        "." => Some(value),
        _ if is_row => value.children().find(|cell| field::is_same_name(cell.key(), path.as_bytes())),
        _ => value.at(path),
    };
    paths.split('|').filter_map(one).find(|found| found.kind() != Kind::Null)
}

pub fn has(value: Value, sign: &str) -> bool {
    match sign.split_once('=') {
        Some((path, wanted)) => {
            at(value, path).is_some_and(|found| crate::document::glob(wanted.as_bytes(), found.bytes()))
        }
        None => at(value, sign).is_some_and(|found| !found.bytes().is_empty()),
    }
}
