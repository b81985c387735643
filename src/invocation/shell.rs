//! Any bytes as one word of a POSIX shell command.

use std::borrow::Cow;

use crate::text::shell_word;

/// A terminal or a page would show a line break or a stray byte as something else, so `printf` spells those.
pub fn word(bytes: &[u8]) -> Cow<'_, str> {
    let is_visible = |c: char| matches!(c, ' '..='~') || c.escape_debug().len() == 1;
    match str::from_utf8(bytes) {
        Ok(text) if text.chars().all(is_visible) => shell_word(text),
        _ => {
            let spell = |(at, byte): (usize, &u8)| match byte {
                b'-' if at == 0 => r"\055".to_owned(),
                b' '..=b'~' if !br"'\%".contains(byte) => char::from(*byte).to_string(),
                _ => format!("\\{byte:03o}"),
            };
            format!("\"$(printf '{}')\"", bytes.iter().enumerate().map(spell).collect::<String>()).into()
        }
    }
}
