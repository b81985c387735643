//! PHP's `print_r`, which quotes nothing. Only the indentation tells a member from a line of some text.

use super::cursor::{Broken, Cursor, Members, Read};

/// No key or class has a longer name. It bounds each look ahead.
const LONGEST_NAME: usize = 200;

pub fn opens(text: &[u8]) -> bool {
    heading(text).is_some()
}

/// The length of `Array` or `Name Object`, where a bracket or the end of the text follows.
fn heading(text: &[u8]) -> Option<usize> {
    let name = text.iter().take(LONGEST_NAME).take_while(|b| b.is_ascii_alphanumeric() || b"_\\".contains(b)).count();
    let length = match &text[..name] {
        b"Array" => name,
        _ if text[name..].starts_with(b" Object") => name + " Object".len(),
        _ => return None,
    };
    let after = &text[length..text.len().min(length + 4 * LONGEST_NAME)];
    if matches!(after.trim_ascii_start(), [] | [b'(', ..]) { Some(length) } else { None }
}

pub fn read(cursor: &mut Cursor) -> Read {
    cursor.at += heading(cursor.rest()).ok_or(Broken)?;
    let space = cursor.take_while(|byte| byte.is_ascii_whitespace());
    cursor.expect("(")?;
    match memchr::memrchr(b'\n', space) {
        Some(at) => cursor.container(false, |cursor, members| on_lines(cursor, members, space.len() - at - 1)),
        None => cursor.container(false, on_one_line),
    }
}

/// The key in `[key] => `, and the length of that whole prefix.
fn key(text: &[u8]) -> Option<(&[u8], usize)> {
    let near = text[..text.len().min(LONGEST_NAME)].strip_prefix(b"[")?;
    let end = memchr::memchr2(b']', b'\n', near).filter(|at| near[*at..].starts_with(b"] =>"))?;
    let name = &near[..end];
    let space = usize::from(text.get(end + 5) == Some(&b' '));
    Some((name.strip_suffix(b":protected").unwrap_or(name), end + 5 + space))
}

fn indentation(line: &[u8]) -> usize {
    line.iter().take_while(|byte| b" \t".contains(byte)).count()
}

/// `margin` is the indentation of the brackets.
fn on_lines(cursor: &mut Cursor, members: &mut Members, margin: usize) -> Read {
    loop {
        let space = cursor.take_while(|byte| byte.is_ascii_whitespace());
        if cursor.eat(")") {
            return Ok(());
        }
        let indented = space.len() - memchr::memrchr(b'\n', space).map_or(0, |at| at + 1);
        let (name, length) = key(cursor.rest()).ok_or(Broken)?;
        cursor.at += length;
        cursor.member(members, Some(name), |cursor| {
            if opens(cursor.rest()) { read(cursor) } else { text_on_lines(cursor, indented, margin) }
        })?;
    }
}

/// Goes on to the next key or the closing bracket. A whole dump within the text is passed over.
fn text_on_lines(cursor: &mut Cursor, keys: usize, margin: usize) -> Read {
    let (start, mut quoted_dumps) = (cursor.at, 0usize);
    loop {
        cursor.take_while(|byte| byte != b'\n');
        let end = cursor.at;
        cursor.expect("\n")?;
        let indented = indentation(cursor.rest());
        let line = &cursor.rest()[indented..];
        let is_bracket = |bracket| indented == margin && line.first() == Some(&bracket);
        if is_bracket(b'(') && matches!(line[1..], [b'\r' | b'\n', ..] | [b' ', b'\r' | b'\n', ..]) {
            quoted_dumps += 1;
        } else if quoted_dumps > 0 {
            quoted_dumps -= usize::from(is_bracket(b')'));
        } else if is_bracket(b')') || (indented == keys && key(line).is_some()) {
            cursor.unquoted(cursor.text[start..end].trim_ascii_end());
            cursor.at = end;
            return Ok(());
        }
    }
}

/// Reads a dump that is all on one line, as when it was copied from a web page.
fn on_one_line(cursor: &mut Cursor, members: &mut Members) -> Read {
    loop {
        cursor.take_while(|byte| byte == b' ');
        if cursor.eat(")") {
            return Ok(());
        }
        let (name, length) = key(cursor.rest()).ok_or(Broken)?;
        cursor.at += length;
        cursor.member(members, Some(name), |cursor| {
            if opens(cursor.rest()) {
                return read(cursor);
            }
            let start = cursor.at;
            loop {
                let rest = cursor.rest();
                if key(rest).is_some() || matches!(rest, [b')'] | [b')', b' ' | b'\r' | b'\n', ..]) {
                    cursor.unquoted(cursor.text[start..cursor.at].trim_ascii_end());
                    return Ok(());
                }
                cursor.take_while(|byte| byte != b' ' && byte != b'\n');
                cursor.expect(" ")?;
            }
        })?;
    }
}
