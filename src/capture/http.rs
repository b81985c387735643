//! One HTTP message as it travelled, or as an editor left it.

use itertools::Itertools;

use super::address::{METHODS, absolute_url};
use super::body;
use crate::delivery::{Fidelity, MAX_BODY, MAX_HEADERS, Request};

pub enum Start<'a> {
    Request { method: &'a str, target: &'a str },
    Response { status: u16 },
}

pub fn start_line(text: &[u8]) -> Option<Start<'_>> {
    let end = memchr::memchr(b'\n', &text[..text.len().min(16 << 10)])?;
    let mut words = text[..end].trim_ascii_end().splitn(3, |b| *b == b' ').map(str::from_utf8);
    match (words.next()?.ok()?, words.next()?.ok()?, words.next()) {
        (method, target, Some(Ok("HTTP/1.1" | "HTTP/1.0" | "HTTP/2" | "HTTP/2.0"))) => {
            if METHODS.contains(&method) {
                Some(Start::Request { method, target })
            } else {
                None
            }
        }
        (version, status, _) if version.starts_with("HTTP/") => Some(Start::Response { status: status.parse().ok()? }),
        _ => None,
    }
}

/// Where the next message starts. That may be right after the body before it, with no line end between.
pub fn next_start(text: &[u8]) -> Option<usize> {
    memchr::memmem::find_iter(text, b"HTTP/").find_map(|version| {
        let target = text[..version].strip_suffix(b" ").and_then(|before| memchr::memrchr(b' ', before));
        let method = target.and_then(|end| METHODS.iter().find_map(|name| text[..end].strip_suffix(name.as_bytes())));
        method.map(<[u8]>::len).into_iter().chain([version]).find(|at| start_line(&text[*at..]).is_some())
    })
}

/// One whole request, as ngrok keeps it.
pub fn request(text: &[u8]) -> Option<Request> {
    message(text, true).ok()?.map(|(request, ..)| request)
}

/// A message, its status if it is a response, and its length. `None` if more must be read.
pub fn message(text: &[u8], last: bool) -> Result<Option<(Request, Option<u16>, usize)>, String> {
    let cut_short = "the message ends inside its headers; capture it again, or remove it";
    let Some(line_end) = memchr::memchr(b'\n', text) else {
        return if last { Err(cut_short.into()) } else { Ok(None) };
    };
    let start = start_line(text).ok_or("expected a line like \"POST /path HTTP/1.1\"; remove the stray text")?;
    let mut fields = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let (head_length, fields) = match httparse::parse_headers(&text[line_end + 1..], &mut fields) {
        Ok(httparse::Status::Complete((length, fields))) => (line_end + 1 + length, fields),
        Ok(httparse::Status::Partial) => {
            return if last { Err(cut_short.into()) } else { Ok(None) };
        }
        Err(httparse::Error::TooManyHeaders) => return Err(body::too_many_headers()),
        Err(error) => {
            return Err(format!("{error}; write each header as \"Name: value\", then a blank line"));
        }
    };
    let headers = fields.iter().map(|field| (field.name, String::from_utf8_lossy(field.value))).collect();
    let mut request = Request { headers, fidelity: Fidelity::Exact, ..Request::default() };
    let Some(length) = read_body(&mut request, &text[head_length..], last)? else {
        return Ok(None);
    };
    let status = match start {
        Start::Response { status } => Some(status),
        Start::Request { method, target } => {
            request.method = method.into();
            request.url = absolute_url(target, None, &request.headers);
            None
        }
    };
    Ok(Some((request, status, head_length + length)))
}

fn read_body(request: &mut Request, text: &[u8], last: bool) -> Result<Option<usize>, String> {
    // Enough to see what follows a body.
    const LOOKAHEAD: usize = 16 << 10;
    let declared = body::declared_length(request);
    if declared.is_some_and(|length| length > MAX_BODY) {
        return Err(body::too_large());
    }
    let framed = match declared {
        Some(length) => text.get(..length).map(|body| (body.to_vec(), length)).ok_or(Incomplete),
        None if request.headers.get("transfer-encoding").is_some() => unchunk(text),
        None => Ok((Vec::new(), 0)),
    };
    match framed {
        Ok((_, length)) if !last && text.len() < length + LOOKAHEAD => return Ok(None),
        Err(Incomplete) if !last => return Ok(None),
        Ok((body, length)) => {
            let after = text[length..].trim_ascii_start();
            let splits_line_end = body.ends_with(b"\r") && text.get(length) == Some(&b'\n');
            if (after.is_empty() || start_line(after).is_some()) && !splits_line_end {
                request.body = body.into();
                return Ok(Some(length));
            }
        }
        Err(Incomplete) => {}
    }
    // The framing does not hold, so an editor or a tool has touched the body.
    let end = match next_start(text) {
        Some(end) => end,
        None if last => text.len(),
        None => return Ok(None),
    };
    let original = declared.and_then(|length| {
        let fits = |body: &Vec<u8>| body.get(length..).is_some_and(|rest| rest.trim_ascii().is_empty());
        body::line_ends(&text[..end]).find(fits).map(|body| body[..length].to_vec())
    });
    if original.is_none() && declared.is_none() {
        let chunked =
            text.first().is_some_and(u8::is_ascii_hexdigit) && request.headers.get("transfer-encoding").is_some();
        request.fidelity = if chunked { Fidelity::Truncated } else { Fidelity::Rewritten };
    }
    request.body = original.unwrap_or_else(|| text[..end].trim_ascii_end().to_vec()).into();
    Ok(Some(end))
}

struct Incomplete;

/// The body and the length of its framing. Text that is not chunked gives an empty body.
fn unchunk(text: &[u8]) -> Result<(Vec<u8>, usize), Incomplete> {
    let line = |at: usize| {
        let end = at + memchr::memchr(b'\n', text.get(at..).ok_or(Incomplete)?).ok_or(Incomplete)?;
        Ok((text[at..end].trim_ascii(), end + 1))
    };
    let (mut body, mut at) = (Vec::new(), 0);
    loop {
        let (size, start) = line(at)?;
        let digits = size.iter().take_while(|b| **b != b';').take(64).map(|b| char::from(*b)).collect_vec();
        let size = usize::from_str_radix(&String::from_iter(digits), 16).ok().filter(|size| *size <= MAX_BODY);
        let Some(size) = size else { return Ok((Vec::new(), 0)) };
        if size == 0 {
            at = start;
            while let Ok((trailer, next)) = line(at) {
                at = next;
                if trailer.is_empty() {
                    break;
                }
            }
            return Ok((body, at));
        }
        body.extend_from_slice(text.get(start..start + size).ok_or(Incomplete)?);
        match line(start + size)? {
            ([], next) => at = next,
            _ => return Ok((Vec::new(), 0)),
        }
    }
}
