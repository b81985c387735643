//! Splits bash text into words. Nothing is ever expanded or run.

/// Far more words than the largest allowed set of headers needs. Words past this limit are dropped.
pub const MAX_WORDS: usize = 10_000;

#[derive(Default)]
pub struct ShellCommand {
    pub words: Vec<Vec<u8>>,
    /// A shell would have replaced part of it, so its words are not what was sent.
    pub expands: bool,
    pub length: usize,
}

/// The first command. `None` if the text ends inside it.
pub fn command(text: &[u8], last: bool) -> Option<ShellCommand> {
    let mut command = ShellCommand::default();
    let mut word: Option<Vec<u8>> = None;
    let mut rest = text;
    loop {
        rest = match rest {
            [] if !last => return None,
            [] => break,
            [b'\n' | b'\r' | b';' | b'&' | b'|', after @ ..] => {
                rest = after;
                break;
            }
            [b'\\', b'\r', b'\n', after @ ..] | [b'\\', b'\n' | b'\r', after @ ..] => after,
            [b' ' | b'\t', after @ ..] => {
                if let Some(word) = word.take() {
                    command.words.push(word);
                }
                command.words.truncate(MAX_WORDS + 1);
                after
            }
            [b'#', ..] if word.is_none() => &rest[memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())..],
            [b'\'', after @ ..] => {
                let end = memchr::memchr(b'\'', after)?;
                word.get_or_insert_default().extend_from_slice(&after[..end]);
                &after[end + 1..]
            }
            [b'$', b'\'', after @ ..] => ansi_c(after, Some(b'\''), word.get_or_insert_default())?,
            [b'"', after @ ..] => double_quoted(after, word.get_or_insert_default(), &mut command.expands)?,
            [b'\\', byte, after @ ..] | [byte, after @ ..] => {
                command.expands |= expands(rest);
                word.get_or_insert_default().push(*byte);
                after
            }
        };
    }
    if let Some(word) = word {
        command.words.push(word);
    }
    Some(ShellCommand { length: text.len() - rest.len(), ..command })
}

fn expands(text: &[u8]) -> bool {
    matches!(text, [b'`', ..] | [b'$', b'(' | b'{' | b'_' | b'A'..=b'Z' | b'a'..=b'z', ..])
}

fn double_quoted<'a>(mut rest: &'a [u8], word: &mut Vec<u8>, expanded: &mut bool) -> Option<&'a [u8]> {
    loop {
        rest = match rest {
            [] => return None,
            [b'"', after @ ..] => return Some(after),
            [b'\\', b'\n', after @ ..] => after,
            [b'\\', byte @ (b'"' | b'\\' | b'$' | b'`'), after @ ..] | [byte, after @ ..] => {
                *expanded |= expands(rest);
                word.push(*byte);
                after
            }
        };
    }
}

/// Decodes the escapes of `$'…'` up to `close`, or to the end of the text if there is none.
pub fn ansi_c<'a>(mut rest: &'a [u8], close: Option<u8>, word: &mut Vec<u8>) -> Option<&'a [u8]> {
    let number = |text: &'a [u8], radix: u32, most: usize| {
        let digits = text.iter().take(most).map_while(|b| char::from(*b).to_digit(radix));
        let (value, length) = digits.fold((0, 0), |(value, length), digit| (value * radix + digit, length + 1));
        if length > 0 { Some((value, &text[length..])) } else { None }
    };
    loop {
        let (byte, after) = match rest {
            [] if close.is_none() => return Some(rest),
            [] => return None,
            [byte, after @ ..] if Some(*byte) == close => return Some(after),
            [b'\\', letter @ (b'u' | b'U'), digits @ ..] => {
                match number(digits, 16, if *letter == b'u' { 4 } else { 8 }) {
                    Some((code, after)) => {
                        let c = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
                        word.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
                        rest = after;
                        continue;
                    }
                    None => (b'\\', &rest[1..]),
                }
            }
            [b'\\', letter, after @ ..] => {
                let coded = match letter {
                    b'x' => number(after, 16, 2),
                    b'0'..=b'7' => number(&rest[1..], 8, 3),
                    b'\\' | b'\'' | b'"' | b'?' => Some((u32::from(*letter), after)),
                    _ => memchr::memchr(*letter, b"abtnvfr").map(|at| (7 + at as u32, after)),
                };
                coded.map_or((b'\\', &rest[1..]), |(code, after)| (code as u8, after))
            }
            [byte, after @ ..] => (*byte, after),
        };
        word.push(byte);
        rest = after;
    }
}
