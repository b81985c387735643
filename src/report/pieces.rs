//! Renders a long list in pieces on every core, and writes them in order.

use std::io::{self, Write};

use crate::parallel;

const PIECE: usize = 512;

pub fn in_pieces<T: Sync>(
    out: &mut dyn Write,
    items: &[T],
    render: impl Fn(&[T], &mut Vec<u8>) -> io::Result<()> + Sync,
) -> io::Result<()> {
    let piece = |items: &[T]| {
        let mut text = Vec::new();
        render(items, &mut text).map(|()| text)
    };
    for group in items.chunks(32 * PIECE) {
        parallel::map(group.chunks(PIECE).collect(), piece).into_iter().try_for_each(|text| out.write_all(&text?))?;
    }
    Ok(())
}
