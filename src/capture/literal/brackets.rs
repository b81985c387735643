//! Literals whose strings are quoted. The languages differ so little that one grammar takes them all,
//! and a paste may mix them.

use super::cursor::{Broken, Cursor, Read};
use super::go;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Usual,
    /// PHP's `var_export`, whose strings hold line ends as they are.
    Export,
    /// PHP's `var_dump`, which has no commas, and keys in brackets.
    Dump,
}

pub fn read(cursor: &mut Cursor) -> Read {
    value(cursor, Syntax::Usual, false)
}

fn value(cursor: &mut Cursor, syntax: Syntax, has_key: bool) -> Read {
    cursor.skip_space();
    let _ = cursor.eat("[Object: null prototype] ") || cursor.eat("(object) ") || cursor.eat("%");
    if ["[Object]", "[Array]"].iter().any(|mark| cursor.eat(mark)) {
        cursor.left_out();
        return Ok(());
    }
    match cursor.rest() {
        [b'\'' | b'"' | b'`', ..] | [b'b' | b'u', b'\'' | b'"', ..] => {
            let text = joined_string(cursor, syntax)?;
            // Rails hides the parameters that it takes for secrets.
            cursor.abridged |= text == b"[FILTERED]";
            cursor.string(&text);
            Ok(())
        }
        rest if ["[Circular", "[Function", "[Getter", "[class "].iter().any(|m| rest.starts_with(m.as_bytes())) => {
            cursor.take_while(|byte| byte != b']' && byte != b'\n');
            cursor.left_out();
            cursor.expect("]")
        }
        [b'{', ..] => members(cursor, "}", syntax, false),
        [b'[', ..] => members(cursor, "]", syntax, false),
        [b'(', ..] => members(cursor, ")", syntax, false),
        [b'<', ..] | [b'#', b'<', ..] => cursor.deeper(inspected),
        _ => word(cursor, syntax, has_key),
    }
}

/// With `is_call`, a single argument stands for the whole, as in `Decimal('1.5')`.
fn members(cursor: &mut Cursor, closing: &str, syntax: Syntax, is_call: bool) -> Read {
    cursor.at += 1;
    let mut only_value = None;
    cursor.container(closing == "}" && syntax != Syntax::Dump, |cursor, members| {
        loop {
            skip_filler(cursor);
            if cursor.eat(closing) {
                only_value = members.only_value();
                return Ok(());
            }
            let key = key(cursor, syntax);
            if key.is_none() && closing == "}" {
                return Err(Broken);
            }
            cursor.member(members, key.as_deref(), |cursor| value(cursor, syntax, key.is_some()))?;
            let was_left_out = skip_filler(cursor);
            let goes_on = cursor.eat(",") || was_left_out || syntax == Syntax::Dump;
            if !goes_on && !cursor.rest().starts_with(closing.as_bytes()) {
                return Err(Broken);
            }
        }
    })?;
    if is_call && let Some(opening) = only_value {
        cursor.out[opening] = b' ';
        cursor.out.pop();
    }
    Ok(())
}

/// Skips white space, comments, and the dots that stand for what was left out. Says whether there were dots.
fn skip_filler(cursor: &mut Cursor) -> bool {
    let mut dots = false;
    loop {
        cursor.skip_space();
        if cursor.eat("//") {
            cursor.take_while(|byte| byte != b'\n');
        } else if cursor.eat("...") || cursor.eat("…") {
            cursor.take_while(|byte| byte.is_ascii_alphanumeric() || b" .".contains(&byte));
            cursor.eat(",");
            cursor.abridged = true;
            dots = true;
        } else {
            return dots;
        }
    }
}

/// Reads a member's name and the `:`, `=` or `=>` after it. If there is none, the cursor does not move.
fn key(cursor: &mut Cursor, syntax: Syntax) -> Option<Vec<u8>> {
    let start = cursor.at;
    let bracketed = (syntax == Syntax::Dump || cursor.rest().starts_with(b"[Symbol(")) && cursor.eat("[");
    let is_quoted = matches!(cursor.rest(), [b'\'' | b'"', ..]);
    let name = if is_quoted {
        quoted(cursor, syntax).ok()
    } else {
        cursor.eat(":");
        let name = cursor.take_while(|byte| byte.is_ascii_alphanumeric() || b"_-$.".contains(&byte));
        if !name.is_empty() { Some(name.to_vec()) } else { None }
    };
    if bracketed {
        cursor.take_while(|byte| byte != b']' && byte != b'\n');
        cursor.eat("]");
    }
    cursor.take_while(|byte| byte == b' ');
    // Without a space after it, a colon may be that of a clock or a URL.
    let is_colon = is_quoted || !name.as_ref().is_some_and(|name| name[0].is_ascii_digit());
    let has_sign = cursor.eat("=>") || cursor.eat("=") || cursor.eat(": ") || (is_colon && cursor.eat(":"));
    if name.is_none() || !has_sign {
        cursor.at = start;
        return None;
    }
    name
}

/// A long string is broken into several: by Node with a `+` after each, and by Python's `pprint` with nothing.
fn joined_string(cursor: &mut Cursor, syntax: Syntax) -> Result<Vec<u8>, Broken> {
    let mut text = quoted(cursor, syntax)?;
    while cursor.eat(" +") || is_continued(cursor.rest()) {
        cursor.skip_space();
        text.extend(quoted(cursor, syntax)?);
    }
    Ok(text)
}

/// Whether the line ends here, and the next is indented and starts with a string.
fn is_continued(rest: &[u8]) -> bool {
    let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
    rest[blanks..].starts_with(b"\n ")
        && matches!(rest.trim_ascii_start(), [b'\'' | b'"', ..] | [b'b', b'\'' | b'"', ..])
}

fn quoted(cursor: &mut Cursor, syntax: Syntax) -> Result<Vec<u8>, Broken> {
    let is_bytes = cursor.eat("b");
    cursor.eat("u");
    let Some(&quote @ (b'\'' | b'"' | b'`')) = cursor.rest().first() else { return Err(Broken) };
    cursor.at += 1;
    let (mut text, is_literal) = (Vec::new(), syntax == Syntax::Export);
    loop {
        text.extend(cursor.take_while(|byte| byte != quote && byte != b'\\' && (byte != b'\n' || is_literal)));
        match *cursor.rest() {
            [b'\\', next, ..] if is_literal && next != quote && next != b'\\' => {
                cursor.at += 1;
                text.push(b'\\');
            }
            [b'\\', letter, ..] if letter != b'\n' => {
                cursor.at += 2;
                escape(cursor, letter, is_bytes, &mut text)?;
            }
            [end, ..] if end == quote => {
                cursor.at += 1;
                return Ok(text);
            }
            _ => return Err(Broken),
        }
    }
}

fn escape(cursor: &mut Cursor, letter: u8, is_bytes: bool, text: &mut Vec<u8>) -> Read {
    let code = match letter {
        b'x' => digits(cursor, 2)?,
        b'U' => digits(cursor, 8)?,
        b'u' if cursor.eat("{") => {
            let length = cursor.rest().iter().take(6).take_while(|byte| byte.is_ascii_hexdigit()).count();
            let code = digits(cursor, length)?;
            cursor.expect("}")?;
            code
        }
        b'u' => match digits(cursor, 4)? {
            high @ 0xd800..0xdc00 if cursor.eat("\\u") => {
                0x10000 + ((high & 0x3ff) << 10) + (digits(cursor, 4)? & 0x3ff)
            }
            code => code,
        },
        b'n' => 10,
        b'r' => 13,
        b't' => 9,
        b'b' => 8,
        b'f' => 12,
        _ => {
            text.push(letter);
            return Ok(());
        }
    };
    if is_bytes && letter == b'x' {
        text.push(code as u8);
    } else {
        let letter = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
        text.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
    }
    Ok(())
}

fn digits(cursor: &mut Cursor, count: usize) -> Result<u32, Broken> {
    let digits = cursor.rest().get(..count).and_then(|digits| str::from_utf8(digits).ok());
    let code = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()).ok_or(Broken)?;
    cursor.at += count;
    Ok(code)
}

/// `#<Parameters {…} permitted: false>`, `<QueryDict: {…}>`, `<Buffer 7b 7d>`, or an object that shows nothing.
fn inspected(cursor: &mut Cursor) -> Read {
    let name = cursor.take_while(|byte| !b"{>\n".contains(&byte));
    if cursor.rest().starts_with(b"{") {
        read(cursor)?;
        cursor.take_while(|byte| !b">\n".contains(&byte));
    } else {
        let digits = name.strip_prefix(b"<Buffer ").map(|digits| crate::text::replace(digits, b" ", b""));
        match digits.and_then(|digits| hex::decode(digits).ok()) {
            Some(bytes) => cursor.string(&bytes),
            None => cursor.left_out(),
        }
    }
    cursor.expect(">")
}

/// A constant, a number, a symbol, or the name before a container.
fn word(cursor: &mut Cursor, syntax: Syntax, has_key: bool) -> Read {
    if cursor.eat("map[") {
        return go::map(cursor);
    }
    cursor.eat(":");
    let start = cursor.at;
    let name = cursor.take_while(|byte| !byte.is_ascii_whitespace() && !b",(){}[]".contains(&byte));
    if name.is_empty() {
        return Err(Broken);
    }
    if syntax == Syntax::Dump && name == b"string" {
        return counted_string(cursor);
    }
    let is_dumped = name == b"object" || (name == b"array" && matches!(cursor.rest(), [b'(', b'0'..=b'9', ..]));
    if is_dumped && cursor.rest().starts_with(b"(") {
        cursor.take_while(|byte| byte != b'{' && byte != b'\n');
        return if cursor.rest().starts_with(b"{") { members(cursor, "}", Syntax::Dump, false) } else { Err(Broken) };
    }
    if matches!(cursor.rest(), [b' ', b'{', ..]) || (name == b"array" && cursor.rest().starts_with(b" (")) {
        cursor.at += 1;
    }
    match cursor.rest() {
        [b'(', ..] if name == b"array" => return members(cursor, ")", Syntax::Export, false),
        [b'(', ..] => return members(cursor, ")", Syntax::Usual, true),
        [b'{', ..] => return members(cursor, "}", Syntax::Usual, false),
        _ => {}
    }
    // Java prints a map's texts without quotes.
    if has_key && syntax == Syntax::Usual && cursor.text[..start].ends_with(b"=") {
        cursor.take_while(|byte| !b",}])\n".contains(&byte));
    }
    match cursor.text[start..cursor.at].trim_ascii_end() {
        b"true" | b"True" | b"TRUE" => cursor.out.extend_from_slice(b"true"),
        b"false" | b"False" | b"FALSE" => cursor.out.extend_from_slice(b"false"),
        b"null" | b"None" | b"NULL" | b"nil" | b"undefined" => cursor.out.extend_from_slice(b"null"),
        text => cursor.unquoted(text),
    }
    Ok(())
}

/// `string(3) "abc"`, which escapes nothing.
fn counted_string(cursor: &mut Cursor) -> Read {
    cursor.expect("(")?;
    let length = str::from_utf8(cursor.take_while(|byte| byte.is_ascii_digit())).ok();
    let length: usize = length.and_then(|digits| digits.parse().ok()).ok_or(Broken)?;
    cursor.expect(") \"")?;
    let text = &cursor.rest()[..length.min(cursor.rest().len())];
    cursor.at += text.len();
    cursor.string(text);
    cursor.expect("\"")
}
