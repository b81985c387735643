//! Go's `map[key:value …]`, which quotes nothing. Its keys are sorted, and that mostly shows where a text ends.

use super::cursor::{Broken, Cursor, Read};

/// Starts after `map[`.
pub fn map(cursor: &mut Cursor) -> Read {
    cursor.container(true, |cursor, members| {
        while !cursor.eat("]") {
            let name = key(cursor.rest()).ok_or(Broken)?;
            cursor.at += name.len() + 1;
            cursor.member(members, Some(name), |cursor| value(cursor, Some(name)))?;
            cursor.eat(" ");
        }
        Ok(())
    })
}

fn key(text: &[u8]) -> Option<&[u8]> {
    let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(byte)).count();
    if length > 0 && text.get(length) == Some(&b':') { Some(&text[..length]) } else { None }
}

/// Reads a value, whose key is `name`. In a list, `[x y]` is read as the one text "x y", since nothing shows where an
/// element ends. That is right for headers.
fn value(cursor: &mut Cursor, name: Option<&[u8]>) -> Read {
    if cursor.eat("map[") {
        return map(cursor);
    }
    if cursor.eat("[") {
        return cursor.container(false, |cursor, members| {
            while !cursor.eat("]") {
                cursor.member(members, None, |cursor| value(cursor, None))?;
                cursor.eat(" ");
            }
            Ok(())
        });
    }
    let (start, mut brackets) = (cursor.at, 0usize);
    loop {
        cursor.take_while(|byte| !b" []\n".contains(&byte));
        match cursor.rest() {
            [b']', ..] if brackets == 0 => break,
            [b']', ..] => brackets -= 1,
            [b'[', ..] => brackets += 1,
            [b' ', next @ ..] if name.zip(key(next)).is_some_and(|(name, next)| next > name) => break,
            [b' ', ..] => {}
            _ => return Err(Broken),
        }
        cursor.at += 1;
    }
    match &cursor.text[start..cursor.at] {
        b"<nil>" => cursor.out.extend_from_slice(b"null"),
        word @ (b"true" | b"false") => cursor.out.extend_from_slice(word),
        text => cursor.unquoted(text),
    }
    Ok(())
}
