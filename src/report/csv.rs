//! Rows as CSV, with the same fields as their JSON, in the same order.

use super::escape;
use super::pieces::in_pieces;
use crate::document::{Document, Kind};
use itertools::Itertools;
use std::io::{self, Write};

pub fn write<T: Sync, V: serde::Serialize>(
    out: &mut dyn Write,
    items: &[T],
    make: impl Fn(&T) -> V + Sync,
) -> io::Result<()> {
    let lines = |items: &[T], text: &mut Vec<u8>, names: bool| {
        let mut writer = csv::Writer::from_writer(text);
        for item in items {
            let json = serde_json::to_vec(&make(item))?;
            let record = Document::json(&json).map_err(io::Error::other)?;
            for member in record.root().children() {
                let cell = match member.kind() {
                    _ if names => member.name(),
                    Kind::Array => member.children().filter_map(|element| element.text()).join(" ").into(),
                    _ => member.text().unwrap_or_default(),
                };
                writer.write_field(&*escape::csv(&cell))?;
            }
            writer.write_record(None::<&[u8]>)?;
        }
        writer.flush()
    };
    in_pieces(out, &items[..items.len().min(1)], |first, text| lines(first, text, true))?;
    in_pieces(out, items, |items, text| lines(items, text, false))
}
